package eval

import (
	"errors"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/sql/query/syntax"
	"mapreduce/mr/internal/sql/query/value"
)

// A Signature says how many arguments a function takes, and shows them for a message.
type Signature struct {
	Least, Most int
	Arguments   string
}

// Check calls [syntax.Fail] for a call that does not fit.
func (s Signature) Check(call *syntax.Expr) {
	if len(call.Args) < s.Least || len(call.Args) > s.Most {
		syntax.Fail(call.Start, "this function is called as %s(%s)", call.Name, s.Arguments)
	}
	if call.Distinct && call.Name != "count" {
		syntax.Refuse(call.Start, "DISTINCT in any function but count")
	}
}

var functions = map[string]Signature{
	"coalesce":       {1, math.MaxInt, "value, ..."},
	"lower":          {1, 1, "text"},
	"upper":          {1, 1, "text"},
	"length":         {1, 1, "text"},
	"trim":           {1, 2, "text[, characters]"},
	"substr":         {2, 3, "text, start[, length]"},
	"replace":        {3, 3, "text, old, new"},
	"split_part":     {3, 3, "text, separator, index"},
	"regexp_matches": {2, 2, "text, 'pattern'"},
	"regexp_extract": {2, 3, "text, 'pattern'[, group]"},
	"round":          {1, 2, "number[, places]"},
	"floor":          {1, 1, "number"},
	"abs":            {1, 1, "number"},
}

// Functions returns the sorted names of the scalar functions, which excludes the aggregates.
func Functions() []string { return slices.Sorted(maps.Keys(functions)) }

func plain(text string) value.Cell { return value.Cell{Text: text} }

func (e *Expr) call(args []*Expr) *Expr {
	functions[e.node.Name].Check(e.node)
	first := args[0]
	switch e.node.Name {
	case "coalesce":
		return e.choice(args, func(i int) bool { return !args[i].isNull() })
	case "lower":
		return e.ofTexts(args, func(t []string) value.Cell { return plain(mapLetters(t[0], strings.ToLower)) })
	case "upper":
		return e.ofTexts(args, func(t []string) value.Cell { return plain(mapLetters(t[0], strings.ToUpper)) })
	case "trim":
		return e.ofTexts(args, func(t []string) value.Cell {
			if len(t) == 2 {
				return plain(strings.Trim(t[0], t[1]))
			}
			return plain(strings.TrimFunc(t[0], func(r rune) bool { return unicode.Is(unicode.Zs, r) }))
		})
	case "replace":
		return e.ofTexts(args, func(t []string) value.Cell {
			if t[1] == "" {
				return plain(t[0])
			}
			return plain(strings.ReplaceAll(t[0], t[1], t[2]))
		})
	case "substr":
		return e.ofTextsAndIntegers(args[:1], args[1:], func(t []string, n []int) string {
			return substr(t[0], n[0], n[1:])
		})
	case "split_part":
		return e.ofTextsAndIntegers(args[:2], args[2:], func(t []string, n []int) string {
			return splitPart(t[0], t[1], n[0])
		})
	case "length":
		return e.givesNumbers(func() value.Number {
			if c := first.cell(); c.Form != value.Null {
				return value.Exact(int64(utf8.RuneCountInString(c.Text)), 0)
			}
			return value.NullNumber
		})
	case "regexp_matches":
		return e.matches(first, args[1].pattern().MatchString)
	case "regexp_extract":
		return e.extract(first, args[1].pattern(), args[2:])
	case "floor":
		return e.ofNumber(first, value.Number.Floor)
	case "abs":
		return e.ofNumber(first, value.Number.Abs)
	}
	// The only function left is round, whose places default to 0.
	places := (&Expr{env: e.env, node: e.node}).givesNumbers(func() value.Number { return value.Number{} })
	if len(args) == 2 {
		places = args[1]
	}
	return e.ofTwoNumbers(first, places, func(n, m value.Number) (value.Number, bool) {
		return n.Round(places.integer(m))
	})
}

// mapLetters changes the case of text. It keeps bytes that are not UTF-8, which package strings would replace.
func mapLetters(text string, change func(string) string) string {
	if utf8.ValidString(text) {
		return change(text)
	}
	var changed strings.Builder
	for _, character := range strings.Split(text, "") {
		if utf8.ValidString(character) {
			character = change(character)
		}
		changed.WriteString(character)
	}
	return changed.String()
}

// ofTexts makes a function of texts, which is NULL if any of them is.
func (e *Expr) ofTexts(args []*Expr, f func([]string) value.Cell) *Expr {
	texts := make([]string, len(args))
	return e.givesCells(Text, func() value.Cell {
		for i, arg := range args {
			c := arg.cell()
			texts[i] = c.Text
			if c.Form == value.Null {
				return c
			}
		}
		return f(texts)
	})
}

func (e *Expr) ofTextsAndIntegers(texts, numbers []*Expr, f func([]string, []int) string) *Expr {
	integers := make([]int, len(numbers))
	for _, arg := range numbers {
		arg.AsNumber()
	}
	return e.ofTexts(texts, func(t []string) value.Cell {
		for i, arg := range numbers {
			n := arg.number()
			if n.IsNull() {
				return value.NullCell
			}
			integers[i] = arg.integer(n)
		}
		return plain(f(t, integers))
	})
}

var errNotInteger = errors.New("is not a whole number of at most 32 bits")

// integer returns the expression's value n as an index or a length.
func (e *Expr) integer(n value.Number) int {
	f := n.Float()
	if f != math.Trunc(f) || math.Abs(f) > math.MaxInt32 {
		e.fail(e.env.Format(n).Text, errNotInteger)
		return 0
	}
	return int(f)
}

// substr counts characters from 1, or from the end if start is negative. length holds the optional
// third argument; if that is negative, the characters before start are taken.
func substr(text string, start int, length []int) string {
	count := utf8.RuneCountInString(text)
	from, to := start-1, count
	if start < 0 {
		from = count + start
	}
	if len(length) > 0 {
		from, to = from+min(length[0], 0), from+max(length[0], 0)
	}
	from, to = min(max(from, 0), count), min(max(to, 0), count)
	if count < len(text) {
		from, to = offsetOf(text, from), offsetOf(text, to)
	}
	return text[from:to]
}

func offsetOf(text string, character int) int {
	for offset := range text {
		if character--; character < 0 {
			return offset
		}
	}
	return len(text)
}

// splitPart counts parts from 1, or from the end if index is negative.
func splitPart(text, separator string, index int) string {
	if index < 0 {
		for range strings.SplitSeq(text, separator) {
			index++
		}
		index++
	}
	for part := range strings.SplitSeq(text, separator) {
		if index--; index == 0 {
			return part
		}
	}
	return ""
}

func (e *Expr) pattern() *regexp.Regexp {
	if e.node.Kind != syntax.Text {
		syntax.Fail(e.node.Start, "the pattern must be a text in single quotes")
	}
	pattern, err := regexp.Compile(e.node.Name)
	if err != nil {
		syntax.Fail(e.node.Start, "%s", display.Line(err.Error()))
	}
	return pattern
}

func (e *Expr) matches(text *Expr, match func(string) bool) *Expr {
	return e.givesTruths(func() truth {
		if c := text.cell(); c.Form != value.Null {
			return truthOf(match(c.Text))
		}
		return unknown
	})
}

func (e *Expr) extract(text *Expr, pattern *regexp.Regexp, given []*Expr) *Expr {
	group := 0
	for _, arg := range given {
		var err error
		group, err = strconv.Atoi(arg.node.Name)
		if err != nil || arg.node.Kind != syntax.Number || group > pattern.NumSubexp() {
			syntax.Fail(arg.node.Start, "the group must be a number from 0 to %d, since the pattern has no more",
				pattern.NumSubexp())
		}
	}
	return e.ofTexts([]*Expr{text}, func(t []string) value.Cell {
		if found := pattern.FindStringSubmatch(t[0]); found != nil {
			return plain(found[group])
		}
		return plain("")
	})
}

func (e *Expr) like(text, pattern *Expr) *Expr {
	// The common pattern '%word%' needs only a substring search.
	literal := pattern.node.Name
	if pattern.node.Kind == syntax.Text && len(literal) > 2 && literal[0] == '%' && literal[len(literal)-1] == '%' {
		if inner := literal[1 : len(literal)-1]; !strings.ContainsAny(inner, "%_") {
			return e.matches(text, func(text string) bool { return strings.Contains(text, inner) })
		}
	}
	return e.givesTruths(func() truth {
		if t, p := text.cell(), pattern.cell(); t.Form != value.Null && p.Form != value.Null {
			return truthOf(isLike(t.Text, p.Text))
		}
		return unknown
	})
}

// isLike reports whether text matches a LIKE pattern, where % is any characters and _ is one.
// After a mismatch it backtracks only to the latest %, and lets that match one more character.
func isLike(text, pattern string) bool {
	var retryText, retryPattern string
	for text != "" {
		switch {
		case pattern == "%":
			return true
		case pattern != "" && pattern[0] == '%':
			pattern = pattern[1:]
			retryText, retryPattern = text, pattern
		case pattern != "" && pattern[0] == '_':
			_, size := utf8.DecodeRuneInString(text)
			text, pattern = text[size:], pattern[1:]
		case pattern != "" && pattern[0] == text[0]:
			text, pattern = text[1:], pattern[1:]
		case retryText == "":
			return false
		default:
			_, size := utf8.DecodeRuneInString(retryText)
			retryText = retryText[size:]
			text, pattern = retryText, retryPattern
		}
	}
	return strings.Trim(pattern, "%") == ""
}
