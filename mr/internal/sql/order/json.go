package order

import (
	"encoding/json"
	"strings"

	"mapreduce/mr/internal/data/number"
)

// These start the parts of a JSON value's key, beside numeral and word. So a list comes before any that continues it,
// and null after any other element.
const (
	closing  = 0
	keyword  = 3 // true or false
	opening  = 4 // and one more for an object
	jsonNull = 6
)

// AppendJSON appends a key that orders lists element by element, and objects member by member. It does not depend on
// spaces, or on how numbers and strings are written. The key of one valid text is no prefix of another's.
func AppendJSON(dst []byte, text string) []byte {
	for text != "" {
		length := 1
		switch text[0] {
		case ' ', '\t', '\r', '\n', ',', ':':
		case '[':
			dst = append(dst, opening)
		case '{':
			dst = append(dst, opening+1)
		case ']', '}':
			dst = append(dst, closing)
		case '"':
			for length < len(text) && text[length] != '"' {
				if text[length] == '\\' {
					length++
				}
				length++
			}
			length = min(length+1, len(text))
			dst = appendText(append(dst, word), unquoted(text[:length]))
		default:
			length = strings.IndexAny(text, " \t\r\n,]}")
			if length < 0 {
				length = len(text)
			}
			dst = appendLiteral(dst, text[:length])
		}
		text = text[length:]
	}
	return dst
}

func unquoted(quoted string) (text string) {
	if strings.Contains(quoted, `\`) && json.Unmarshal([]byte(quoted), &text) == nil {
		return text
	}
	return strings.TrimSuffix(quoted[1:], `"`)
}

func appendLiteral(dst []byte, literal string) []byte {
	switch literal {
	case "null":
		return append(dst, jsonNull)
	case "true", "false":
		return append(dst, keyword, literal[0])
	}
	return appendNatural(dst, literal, number.Point)
}
