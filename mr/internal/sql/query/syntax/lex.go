package syntax

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	endToken    tokenKind = iota
	wordToken             // a keyword, or a name with no quotes
	nameToken             // in double quotes
	textToken             // in single quotes
	numberToken           // with no sign
	symbolToken
)

type token struct {
	kind       tokenKind
	text       string // without its quotes
	start, end int
}

// keyword returns a word in lower case or a symbol, and "" for any other token.
func (t token) keyword() string {
	if t.kind == wordToken || t.kind == symbolToken {
		return strings.ToLower(t.text)
	}
	return ""
}

var numberPattern = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?`)

// twoCharSymbols includes some operators that are not supported, so that the parser can refuse them by name.
var twoCharSymbols = []string{"<=", ">=", "<>", "!=", "==", "||", "::", "//", "**", "->"}

func isWordPart(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

// lex returns a query's tokens, of which the last is an endToken.
func lex(query string) (tokens []token) {
	for pos := skipBlank(query, 0); pos < len(query); {
		rest := query[pos:]
		first, size := utf8.DecodeRuneInString(rest)
		t := token{kind: symbolToken, text: rest[:size], start: pos}
		switch number := numberPattern.FindString(rest); {
		case first == '\'' || first == '"':
			t, size = lexQuoted(rest, pos)
		case number != "":
			t.kind, t.text, size = numberToken, number, len(number)
			if next, _ := utf8.DecodeRuneInString(rest[size:]); isWordPart(next) {
				Fail(pos, "this is no number; put a name that starts with a digit in double quotes")
			}
		case isWordPart(first):
			size = len(rest) - len(strings.TrimLeftFunc(rest, isWordPart))
			t.kind, t.text = wordToken, rest[:size]
		case len(rest) > 1 && slices.Contains(twoCharSymbols, rest[:2]):
			t.text, size = rest[:2], 2
		}
		t.end = pos + size
		tokens = append(tokens, t)
		pos = skipBlank(query, t.end)
	}
	end := len(strings.TrimRightFunc(query, unicode.IsSpace))
	return append(tokens, token{start: end, end: end})
}

// lexQuoted reads the text or name that rest starts with. Within it, a quote is doubled.
func lexQuoted(rest string, start int) (t token, size int) {
	quote := rest[:1]
	for size == 0 || strings.HasPrefix(rest[size:], quote) {
		closing := strings.Index(rest[size+1:], quote)
		if closing < 0 {
			Fail(start, "this quote is never closed")
		}
		size += closing + 2
	}
	t = token{kind: textToken, text: strings.ReplaceAll(rest[1:size-1], quote+quote, quote), start: start}
	if quote == `"` {
		t.kind = nameToken
	}
	return t, size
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
			if _, rest, closed = strings.Cut(rest[2:], "*/"); !closed {
				Fail(pos, "this comment is never closed")
			}
		default:
			return pos
		}
		pos = len(query) - len(rest)
	}
}
