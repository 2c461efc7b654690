package kernel

import "strings"

// maxJSONDepth is how deeply arrays and objects may nest in valid JSON. Package encoding/json has the same limit.
const maxJSONDepth = 10_000

// IsValidJSON reports whether text is one JSON value, by RFC 8259. Strings may hold bytes that are not UTF-8.
// It gives the answers of json.Valid, which would take most of the time of a query on text that holds JSON.
func IsValidJSON(text string) bool {
	end := checkJSONValue(text, skipJSONSpace(text, 0), 0)
	return end >= 0 && skipJSONSpace(text, end) == len(text)
}

// checkJSONValue returns the offset just past the value that starts at an offset, or -1 if it is not valid. So do
// the other check functions.
func checkJSONValue(text string, at, depth int) int {
	if at == len(text) {
		return -1
	}
	word := "null"
	switch text[at] {
	case '"':
		return checkJSONString(text, at)
	case '[':
		return checkJSONMembers(text, at, ']', depth+1)
	case '{':
		return checkJSONMembers(text, at, '}', depth+1)
	case 't':
		word = "true"
	case 'f':
		word = "false"
	case 'n':
	default:
		return checkJSONNumber(text, at)
	}
	if !strings.HasPrefix(text[at:], word) {
		return -1
	}
	return at + len(word)
}

func hasByteAt(text string, at int, b byte) bool { return at < len(text) && text[at] == b }

func checkJSONMembers(text string, at int, closing byte, depth int) int {
	if depth > maxJSONDepth {
		return -1
	}
	at = skipJSONSpace(text, at+1)
	if hasByteAt(text, at, closing) {
		return at + 1
	}
	for {
		if closing == '}' {
			at = checkJSONKey(text, at)
		}
		if at >= 0 {
			at = checkJSONValue(text, skipJSONSpace(text, at), depth)
		}
		if at < 0 {
			return -1
		}
		at = skipJSONSpace(text, at)
		switch {
		case hasByteAt(text, at, closing):
			return at + 1
		case !hasByteAt(text, at, ','):
			return -1
		}
		at = skipJSONSpace(text, at+1)
	}
}

// checkJSONKey checks a key and its colon.
func checkJSONKey(text string, at int) int {
	if !hasByteAt(text, at, '"') {
		return -1
	}
	at = checkJSONString(text, at)
	if at < 0 {
		return -1
	}
	at = skipJSONSpace(text, at)
	if !hasByteAt(text, at, ':') {
		return -1
	}
	return at + 1
}

func checkJSONString(text string, at int) int {
	for at++; at < len(text) && text[at] >= ' '; at++ {
		switch {
		case text[at] == '"':
			return at + 1
		case text[at] != '\\':
		case at+1 < len(text) && strings.IndexByte(`"\/bfnrt`, text[at+1]) >= 0, unicodeEscapeAt(text[at:]) >= 0:
			at++
		default:
			return -1
		}
	}
	return -1
}

func checkJSONNumber(text string, at int) int {
	whole, rest := cutLeadingDigits(strings.TrimPrefix(text[at:], "-"))
	if whole == "" || len(whole) > 1 && whole[0] == '0' {
		return -1
	}
	if len(rest) > 1 && rest[0] == '.' && rest[1]-'0' <= 9 {
		_, rest = cutLeadingDigits(rest[1:])
	}
	return len(text) - len(rest) + exponentLength(rest)
}
