package kernel

import (
	"errors"
	"strings"
	"unicode/utf8"

	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/sql/vector"
)

// likeOverloads gives LIKE or ILIKE for two arguments, or for three, of which the last is the escape.
func likeOverloads(arguments int, ignoresCase bool) []Overload {
	overloads := ofTexts(arguments, vector.Boolean, nil)
	overloads[0].Make = func(c Call) (Kernel, error) {
		escape, err := c.constantText(2, "escape")
		if err != nil {
			return nil, err
		}
		if countCharacters(escape) > 1 {
			return nil, &ArgumentError{2, errors.New("the escape must be one character, or empty")}
		}
		patterns, err := parseArgument(c, 1, "pattern", func(text string) (likePattern, error) {
			return parseLike(text, escape, ignoresCase)
		})
		var lowered []byte
		return func(f *Frame) {
			out := f.Out.MakeInts(f.Rows, 0)
			for row, text := range f.Args[0].Texts[:f.Rows] {
				if ignoresCase {
					lowered = lowerCase.append(lowered[:0], text)
					text = sys.String(lowered)
				}
				pattern, ok := patterns.at(f, row)
				out[row] = oneIfTrue(ok && pattern.matches(text))
			}
		}, err
	}
	return overloads
}

// A likePattern is the pieces of a pattern that lie between its % signs. It has at least one.
type likePattern []likePiece

// A likePiece is the literal texts that lie between the _ signs of a piece. It has at least one.
// So a%b_c is {{"a"}, {"b", "c"}}, and %a is {{""}, {"a"}}.
type likePiece []string

var errEndsWithEscape = errors.New("ends with its escape character")

func parseLike(text, escape string, ignoresCase bool) (likePattern, error) {
	var pattern likePattern
	var piece likePiece
	var literal []byte
	isEscaped := false
	for character := range strings.SplitSeq(text, "") {
		switch {
		case !isEscaped && character == escape:
			isEscaped = true
			continue
		case !isEscaped && character == "%":
			pattern = append(pattern, append(piece, string(literal)))
			piece = nil
			literal = literal[:0]
		case !isEscaped && character == "_":
			piece = append(piece, string(literal))
			literal = literal[:0]
		case ignoresCase:
			literal = lowerCase.append(literal, character)
		default:
			literal = append(literal, character...)
		}
		isEscaped = false
	}
	if isEscaped {
		return nil, errEndsWithEscape
	}
	return append(pattern, append(piece, string(literal))), nil
}

// matches ties the first piece to the start and the last to the end. Each piece between them takes its earliest
// place, which leaves the most room for the others, so no choice is ever undone.
func (p likePattern) matches(text string) bool {
	text, ok := p[0].cutPrefix(text)
	if !ok || len(p) == 1 {
		return ok && text == ""
	}
	text, ok = p[len(p)-1].cutSuffix(text)
	for i := 1; ok && i < len(p)-1; i++ {
		text, ok = p[i].cutThrough(text)
	}
	return ok
}

func (p likePiece) cutPrefix(text string) (rest string, ok bool) {
	text, ok = strings.CutPrefix(text, p[0])
	for i := 1; ok && i < len(p); i++ {
		_, size := utf8.DecodeRuneInString(text)
		text, ok = strings.CutPrefix(text[size:], p[i])
		ok = ok && size > 0
	}
	return text, ok
}

func (p likePiece) cutSuffix(text string) (rest string, ok bool) {
	text, ok = strings.CutSuffix(text, p[len(p)-1])
	for i := len(p) - 2; ok && i >= 0; i-- {
		_, size := utf8.DecodeLastRuneInString(text)
		text, ok = strings.CutSuffix(text[:len(text)-size], p[i])
		ok = ok && size > 0
	}
	return text, ok
}

// cutThrough returns what follows the piece's first match in text.
func (p likePiece) cutThrough(text string) (rest string, ok bool) {
	for {
		at := strings.Index(text, p[0])
		if at < 0 {
			return "", false
		}
		if len(p) == 1 {
			return text[at+len(p[0]):], true
		}
		if rest, ok := p.cutPrefix(text[at:]); ok || text == "" {
			return rest, ok
		}
		_, size := utf8.DecodeRuneInString(text[at:])
		text = text[at+size:]
	}
}
