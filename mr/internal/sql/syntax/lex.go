package syntax

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	endToken       tokenKind = iota
	wordToken                // a keyword, or a name with no quotes
	nameToken                // in double quotes
	textToken                // in single quotes
	numberToken              // with no sign
	parameterToken           // $name, $1 or ?
	symbolToken
)

type token struct {
	kind tokenKind
	// opensQuery and opensRow say what an opening parenthesis holds: a query, or values with commas between them.
	opensQuery, opensRow bool

	text       string // without its quotes
	keyword    string // a word in lower case or a symbol, and "" for any other token
	start, end int
}

// isIdentifier reports whether the token is a name where no keyword can stand, as after a dot or AS.
func (t token) isIdentifier() bool { return t.kind == wordToken || t.kind == nameToken }

var numberPattern = regexp.MustCompile(`^(\d+(_\d+)*(\.(\d+(_\d+)*)?)?|\.\d+(_\d+)*)([eE][-+]?\d+)?`)

// longSymbols includes some operators that are not supported, so that the parser can refuse them by name.
// A symbol comes before those that it starts with.
var longSymbols = strings.Fields(`->> !~~ <= >= <> != == || :: // ** -> := => !~ ~~ ~* << >> && ^@ @> <@`)

func isWordPart(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

// leadingWord returns the word that text starts with, or "".
func leadingWord(text string) string {
	return text[:len(text)-len(strings.TrimLeftFunc(text, isWordPart))]
}

// lex returns a query's tokens, of which the last is an endToken.
func lex(query string) []token {
	var tokens []token
	questionMarks := 0
	for pos := skipBlank(query, 0); pos < len(query); {
		t := lexToken(query[pos:], pos)
		if t.keyword == "?" {
			questionMarks++
			t = token{kind: parameterToken, text: strconv.Itoa(questionMarks), start: t.start, end: t.end}
		}
		tokens = append(tokens, t)
		pos = skipBlank(query, t.end)
	}
	end := len(strings.TrimRightFunc(query, unicode.IsSpace))
	tokens = append(tokens, token{start: end, end: end})
	markParentheses(tokens)
	return tokens
}

// lexToken reads the token that rest starts with. start is the offset of rest in the query.
func lexToken(rest string, start int) token {
	first, size := utf8.DecodeRuneInString(rest)
	number := ""
	if first == '.' || unicode.IsDigit(first) {
		number = numberPattern.FindString(rest)
	}
	switch {
	case first == '\'' || first == '"':
		return lexQuoted(rest, start)
	case number != "":
		if leadingWord(rest[len(number):]) != "" {
			Fail(start, "this is no number; put a path in single quotes, and a name that starts with a digit in double ones")
		}
		digits := strings.ReplaceAll(number, "_", "")
		return token{kind: numberToken, text: digits, start: start, end: start + len(number)}
	case isWordPart(first):
		word := leadingWord(rest)
		return token{kind: wordToken, text: word, keyword: strings.ToLower(word), start: start, end: start + len(word)}
	case first == '$' && leadingWord(rest[1:]) != "":
		name := leadingWord(rest[1:])
		return token{kind: parameterToken, text: name, start: start, end: start + 1 + len(name)}
	}
	symbol := rest[:size]
	if i := slices.IndexFunc(longSymbols, func(long string) bool { return strings.HasPrefix(rest, long) }); i >= 0 {
		symbol = longSymbols[i]
	}
	return token{kind: symbolToken, text: symbol, keyword: symbol, start: start, end: start + len(symbol)}
}

// lexQuoted reads the text or name that rest starts with. Within it, a quote is doubled.
func lexQuoted(rest string, start int) token {
	quote := rest[:1]
	size := 0
	for size == 0 || strings.HasPrefix(rest[size:], quote) {
		closing := strings.Index(rest[size+1:], quote)
		if closing < 0 {
			Fail(start, "this quote is never closed")
		}
		size += closing + 2
	}
	text := strings.ReplaceAll(rest[1:size-1], quote+quote, quote)
	t := token{kind: textToken, text: text, start: start, end: start + size}
	if quote == `"` {
		t.kind = nameToken
	}
	return t
}

// skipBlank passes over spaces and comments.
func skipBlank(query string, pos int) int {
	for {
		rest := strings.TrimLeftFunc(query[pos:], func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' })
		pos = len(query) - len(rest)
		switch {
		case strings.HasPrefix(rest, "--"):
			_, rest, _ = strings.Cut(rest, "\n")
		case strings.HasPrefix(rest, "/*"):
			var closed bool
			_, rest, closed = strings.Cut(rest[2:], "*/")
			if !closed {
				Fail(pos, "this comment is never closed")
			}
		default:
			return pos
		}
		pos = len(query) - len(rest)
	}
}

// afterQuery lists what may follow a query in parentheses that is the start of a larger query.
var afterQuery = wordSet(`) union intersect except order limit offset fetch`)

// markParentheses notes what each parenthesis holds, so that the parser never has to backtrack. The first tokens
// do not tell: ((SELECT 1) UNION SELECT 2) is a query, and ((SELECT 1) + 2) is a sum. It goes from the last token to
// the first, so that the inner parenthesis is known before the outer.
func markParentheses(tokens []token) {
	type group struct {
		closer   int // the index of its closing token
		hasComma bool
	}
	// The first group stands for the whole text, and ends those that are never closed.
	groups := []group{{closer: len(tokens) - 1}}
	lastCloser := 0 // of the group that was finished last
	for i := len(tokens) - 1; i >= 0; i-- {
		t := &tokens[i]
		innermost := &groups[len(groups)-1]
		switch t.keyword {
		case ")", "]":
			groups = append(groups, group{closer: i})
		case ",":
			innermost.hasComma = true
		case "(", "[":
			wrapsQuery := tokens[i+1].opensQuery && afterQuery[tokenAt(tokens, lastCloser+1).keyword]
			t.opensQuery = t.keyword == "(" && (wrapsQuery || startsQuery(tokens[i+1:]))
			t.opensRow = t.keyword == "(" && !t.opensQuery && innermost.hasComma && len(groups) > 1
			lastCloser = innermost.closer
			groups = groups[:max(1, len(groups)-1)]
		}
	}
}

// startsQuery reports whether the tokens start with the first keyword of a query, and not with a column that is
// called "with" or "values".
func startsQuery(tokens []token) bool {
	second, third := tokenAt(tokens, 1), tokenAt(tokens, 2)
	switch tokens[0].keyword {
	case "select", "from":
		return true
	case "values":
		return second.keyword == "("
	case "with":
		return second.keyword == "recursive" || isName(second) && (third.keyword == "as" || third.keyword == "(")
	}
	return false
}

// tokenAt returns a token by its index, or the last one if there are too few.
func tokenAt(tokens []token, i int) token { return tokens[min(i, len(tokens)-1)] }

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}
