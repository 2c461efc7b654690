package kernel

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/jsonstring"
	"mapreduce/mr/internal/sql/vector"
)

// regexpOptions are the letters of a function's last argument, and what the function itself implies.
type regexpOptions struct {
	ignoresCase, dotMatchesNewline, isLiteral, isGlobal bool
	isWhole                                             bool // a match must cover the text
}

// readRegexpOptions reads the optional argument at an index. Of two letters that disagree, the later counts.
func readRegexpOptions(c Call, argument int, mayBeGlobal bool) (regexpOptions, error) {
	var o regexpOptions
	letters, err := c.constantText(argument, "options")
	for _, letter := range letters {
		switch {
		case letter == 'i' || letter == 'c':
			o.ignoresCase = letter == 'i'
		case strings.ContainsRune("smnp", letter):
			o.dotMatchesNewline = letter == 's'
		case letter == 'l':
			o.isLiteral = true
		case letter == 'g' && mayBeGlobal:
			o.isGlobal = true
		case letter != ' ':
			const known = "the options are c, i, l, m, n, p and s, and g for regexp_replace"
			return o, &ArgumentError{argument, fmt.Errorf("%q is no option here; %s", letter, known)}
		}
	}
	return o, err
}

func (o regexpOptions) compile(pattern string) (*matcher, error) {
	if o.isLiteral {
		pattern = regexp.QuoteMeta(pattern)
	}
	m, err := newMatcher(pattern, o)
	if err != nil {
		cause := strings.TrimPrefix(err.Error(), "error parsing regexp: ")
		return nil, errors.New("is not a regular expression: " + display.Line(cause))
	}
	return m, nil
}

func regexpTestOverloads(isWhole bool) []Overload {
	makeKernel := func(c Call) (Kernel, error) {
		options, err := readRegexpOptions(c, 2, false)
		if err != nil {
			return nil, err
		}
		options.isWhole = isWhole
		patterns, err := parseArgument(c, 1, "pattern", options.compile)
		return func(f *Frame) {
			out := f.Out.MakeInts(f.Rows, 0)
			for row, text := range f.Args[0].Texts[:f.Rows] {
				m, ok := patterns.at(f, row)
				out[row] = oneIfTrue(ok && m.matches(text))
			}
		}, err
	}
	return []Overload{{
		Takes: takes(vector.Text, vector.Text, vector.Text), Optional: 1,
		Gives: vector.Computed(vector.Boolean), Make: makeKernel,
	}}
}

// A groupExtractor computes one row's result from a group of a pattern's matches in text.
type groupExtractor func(out *vector.Vector, m *matcher, text string, group int) string

func regexpExtractOverloads(gives vector.Kind, extract groupExtractor) []Overload {
	makeKernel := func(c Call) (Kernel, error) {
		options, err := readRegexpOptions(c, 3, false)
		if err != nil {
			return nil, err
		}
		patterns, err := parseArgument(c, 1, "pattern", options.compile)
		if err != nil {
			return nil, err
		}
		if patterns.isFixed && len(c.Types) > 2 && c.Constants[2] != nil {
			constants := Frame{Args: c.Constants}
			group, most := constants.indexAt(0, 2), patterns.value.groups
			if group < 0 || group > most || len(constants.Failures) > 0 {
				const format = "the group must be a number from 0 to %d, since the pattern has no more"
				return nil, &ArgumentError{2, fmt.Errorf(format, most)}
			}
		}
		return func(f *Frame) { extractGroups(f, patterns, extract) }, nil
	}
	return []Overload{{
		Takes: takes(vector.Text, vector.Text, vector.Number, vector.Text), Optional: 2,
		Gives: vector.Computed(gives), Make: makeKernel,
	}}
}

var errNoSuchGroup = errors.New("is not a group of the pattern")

func extractGroups(f *Frame, patterns *parsedArgument[*matcher], extract groupExtractor) {
	out := f.Out.MakeTexts(f.Rows)
	for row, text := range f.Args[0].Texts[:f.Rows] {
		group := 0
		if len(f.Args) > 2 {
			group = f.indexAt(row, 2)
		}
		out[row] = ""
		m, ok := patterns.at(f, row)
		switch {
		case !ok:
		case group < 0 || group > m.groups:
			f.Fail(row, 2, errNoSuchGroup)
		default:
			out[row] = extract(f.Out, m, text, group)
		}
	}
}

func extractFirstMatch(_ *vector.Vector, m *matcher, text string, group int) string {
	found := m.find(text, false)
	if len(found) == 0 || found[2*group] < 0 {
		return ""
	}
	return text[found[2*group]:found[2*group+1]]
}

func extractAllMatches(out *vector.Vector, m *matcher, text string, group int) string {
	list := append(out.Room(), '[')
	for found := m.find(text, true); len(found) > 0; found = found[m.width():] {
		list = appendListComma(list)
		if start, end := found[2*group], found[2*group+1]; start >= 0 {
			list = jsonstring.Append(list, text[start:end])
		} else {
			list = append(list, "null"...)
		}
	}
	return out.Keep(append(list, ']'))
}

// A rewritePart is a literal text of a replacement, and the group that follows it, or -1.
type rewritePart struct {
	literal string
	group   int
}

var errBadRewrite = errors.New("has a backslash that is followed by neither a digit nor a backslash")

func parseRewrite(text string) (parts []rewritePart, err error) {
	for {
		literal, rest, found := strings.Cut(text, `\`)
		switch {
		case !found:
			return append(parts, rewritePart{literal, -1}), nil
		case strings.HasPrefix(rest, `\`):
			parts = append(parts, rewritePart{literal + `\`, -1})
		case rest != "" && rest[0]-'0' <= 9:
			parts = append(parts, rewritePart{literal, int(rest[0] - '0')})
		default:
			return nil, errBadRewrite
		}
		text = rest[1:]
	}
}

func makeRegexpReplace(c Call) (Kernel, error) {
	options, err := readRegexpOptions(c, 3, true)
	if err != nil {
		return nil, err
	}
	patterns, err := parseArgument(c, 1, "pattern", options.compile)
	if err != nil {
		return nil, err
	}
	rewrites, err := parseArgument(c, 2, "replacement", parseRewrite)
	return func(f *Frame) {
		out := f.Out.MakeTexts(f.Rows)
		for row, text := range f.Args[0].Texts[:f.Rows] {
			out[row] = text
			m, isPattern := patterns.at(f, row)
			rewrite, isRewrite := rewrites.at(f, row)
			if isPattern && isRewrite {
				replaceMatches(f, row, m, rewrite, options.isGlobal)
			}
		}
	}, err
}

// replaceMatches changes one row of f.Out. As in DuckDB, it leaves the row alone if the rewrite names a group that
// the pattern lacks.
func replaceMatches(f *Frame, row int, m *matcher, rewrite []rewritePart, all bool) {
	text := f.Out.Texts[row]
	replaced, done := f.Out.Room(), 0
	found := m.find(text, all)
	if len(found) == 0 {
		return
	}
	for ; len(found) > 0; found = found[m.width():] {
		replaced = append(replaced, text[done:found[0]]...)
		done = found[1]
		for _, part := range rewrite {
			if part.group > m.groups {
				return
			}
			replaced = append(replaced, part.literal...)
			if part.group >= 0 && found[2*part.group] >= 0 {
				replaced = append(replaced, text[found[2*part.group]:found[2*part.group+1]]...)
			}
			if len(replaced) > maxGrownText {
				f.Fail(row, Result, errGrownTooLong)
				return
			}
		}
	}
	f.Out.Texts[row] = f.Out.Keep(append(replaced, text[done:]...))
}
