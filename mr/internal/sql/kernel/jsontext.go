package kernel

import (
	"iter"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/data/jsonstring"
	"mapreduce/mr/internal/sql/vector"
)

// This file reads and writes JSON in place, without building a tree. A "raw" value is its JSON text, with no space
// around it. The readers expect valid JSON. On other text their results mean nothing, but they do not panic.

// Elements yields the elements of a JSON array as [vector.Dynamic] values, and nothing for other JSON.
func Elements(list string) iter.Seq2[string, vector.Mark] {
	return func(yield func(string, vector.Mark) bool) {
		list := trimJSONSpace(list)
		if !isRawArray(list) {
			return
		}
		for _, raw := range rawMembers(list) {
			if !yield(dynamicOfRaw(nil, raw)) {
				return
			}
		}
	}
}

// AppendJSON appends a [vector.Dynamic] value as JSON. A Literal that JSON spells otherwise, such as +5, .5 or True,
// is respelled. One that JSON lacks, such as inf, becomes a string.
func AppendJSON(dst []byte, text string, mark vector.Mark) []byte {
	if mark == vector.IsNull {
		return append(dst, "null"...)
	}
	if mark != vector.Literal {
		return jsonstring.Append(dst, text)
	}
	raw := trimJSONSpace(text)
	switch {
	case isRawArray(raw) || isRawObject(raw) || isRawString(raw):
		return append(dst, raw...)
	case strings.EqualFold(raw, "true"):
		return append(dst, "true"...)
	case strings.EqualFold(raw, "false"):
		return append(dst, "false"...)
	}
	if extended, ok := appendJSONNumber(dst, raw); ok {
		return extended
	}
	return jsonstring.Append(dst, text)
}

// appendJSONNumber appends a decimal number in JSON's spelling, or returns false if text is none.
func appendJSONNumber(dst []byte, text string) ([]byte, bool) {
	text, isNegative := strings.CutPrefix(text, "-")
	if isNegative {
		dst = append(dst, '-')
	} else {
		text = strings.TrimPrefix(text, "+")
	}
	whole, exponent := cutLeadingDigits(text)
	fraction := ""
	if strings.HasPrefix(exponent, ".") {
		fraction, exponent = cutLeadingDigits(exponent[1:])
	}
	if whole == "" && fraction == "" || exponent != "" && exponentLength(exponent) != len(exponent) {
		return nil, false
	}
	for len(whole) > 1 && whole[0] == '0' {
		whole = whole[1:]
	}
	if whole == "" {
		whole = "0"
	}
	dst = append(dst, whole...)
	if fraction != "" {
		dst = append(append(dst, '.'), fraction...)
	}
	return append(dst, exponent...), true
}

func cutLeadingDigits(text string) (digits, rest string) {
	n := 0
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return text[:n], text[n:]
}

// exponentLength returns the length of an exponent, such as e-5, at the start of text, or else 0.
func exponentLength(text string) int {
	if len(text) < 2 || text[0] != 'e' && text[0] != 'E' {
		return 0
	}
	n := 1
	if text[n] == '+' || text[n] == '-' {
		n++
	}
	if digits, _ := cutLeadingDigits(text[n:]); digits != "" {
		return n + len(digits)
	}
	return 0
}

// appendListComma appends the comma that an element needs, unless list is just its opening bracket.
func appendListComma(list []byte) []byte {
	if len(list) > 1 {
		return append(list, ',')
	}
	return list
}

func isRawArray(raw string) bool  { return raw != "" && raw[0] == '[' }
func isRawObject(raw string) bool { return raw != "" && raw[0] == '{' }
func isRawString(raw string) bool { return len(raw) >= 2 && raw[0] == '"' }

func isJSONSpace(b byte) bool { return b <= ' ' && (b == ' ' || b == '\n' || b == '\t' || b == '\r') }

func skipJSONSpace(text string, at int) int {
	for at < len(text) && isJSONSpace(text[at]) {
		at++
	}
	return at
}

func trimJSONSpace(text string) string {
	for text != "" && isJSONSpace(text[len(text)-1]) {
		text = text[:len(text)-1]
	}
	return text[skipJSONSpace(text, 0):]
}

// endOfRawString returns the offset just past the string that starts at an offset.
func endOfRawString(text string, at int) int {
	for at++; at < len(text); at++ {
		switch text[at] {
		case '"':
			return at + 1
		case '\\':
			at++
		}
	}
	return len(text)
}

// endOfRaw returns the offset just past the value that starts at an offset.
func endOfRaw(text string, at int) int {
	for depth := 0; at < len(text); at++ {
		switch text[at] {
		case '"':
			at = endOfRawString(text, at) - 1
		case '[', '{':
			depth++
		case ']', '}':
			if depth == 0 {
				return at
			}
			depth--
		case ',', ':', ' ', '\n', '\t', '\r':
			if depth == 0 {
				return at
			}
		}
	}
	return len(text)
}

// rawMembers yields the raw keys and values of an object, or the elements of an array with empty keys. It yields
// nothing for other values.
func rawMembers(raw string) iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		isObject := isRawObject(raw)
		if !isObject && !isRawArray(raw) {
			return
		}
		// Each round starts at the opening bracket or at a comma.
		for at := 0; at == 0 || at < len(raw) && raw[at] == ','; {
			start, key := skipJSONSpace(raw, at+1), ""
			if isObject {
				end := endOfRawString(raw, start)
				key = raw[start:end]
				start = min(skipJSONSpace(raw, skipJSONSpace(raw, end)+1), len(raw))
			}
			end := endOfRaw(raw, start)
			if end == start || !yield(key, raw[start:end]) {
				return
			}
			at = skipJSONSpace(raw, end)
		}
	}
}

func countRawMembers(raw string) (count int) {
	for range rawMembers(raw) {
		count++
	}
	return count
}

// rawElement returns an array's element by its index from 0, or from the end if that is negative. It returns ""
// if there is none.
func rawElement(raw string, index int) string {
	if !isRawArray(raw) {
		return ""
	}
	if index < 0 {
		index += countRawMembers(raw)
	}
	for _, element := range rawMembers(raw) {
		if index == 0 {
			return element
		}
		index--
	}
	return ""
}

// rawField returns the value of an object's first member with a key, or "" if there is none.
func rawField(raw, key string) string {
	if !isRawObject(raw) {
		return ""
	}
	for rawKey, member := range rawMembers(raw) {
		// Escapes only make a key longer.
		if len(rawKey) >= len(key)+2 && unquoteRaw(nil, rawKey) == key {
			return member
		}
	}
	return ""
}

// dynamicOfRaw returns a raw value as a [vector.Dynamic] one. An empty text, for a value that is absent, is NULL.
func dynamicOfRaw(out *vector.Vector, raw string) (string, vector.Mark) {
	switch {
	case raw == "" || raw == "null":
		return "", vector.IsNull
	case isRawString(raw):
		return unquoteRaw(out, raw), vector.Plain
	}
	return raw, vector.Literal
}

// unquoteRaw returns the text of a raw string. If that needs memory, it uses out's, unless out is nil.
func unquoteRaw(out *vector.Vector, raw string) string {
	text := raw[1 : len(raw)-1]
	switch {
	case strings.IndexByte(text, '\\') < 0:
		return text
	case out == nil:
		return sys.String(appendUnescapedJSON(make([]byte, 0, len(text)), text))
	}
	return out.Keep(appendUnescapedJSON(out.Room(), text))
}

func appendUnescapedJSON(dst []byte, text string) []byte {
	for {
		at := strings.IndexByte(text, '\\')
		if at < 0 || at == len(text)-1 {
			return append(dst, text...)
		}
		dst = append(dst, text[:at]...)
		text = text[at:]
		r, size := unicodeEscapeAt(text), len(`\u0000`)
		switch pair := utf16.DecodeRune(r, unicodeEscapeAt(text[min(size, len(text)):])); {
		case r < 0:
			size = 2
			dst = append(dst, text[1])
			if short := strings.IndexByte("bfnrt", text[1]); short >= 0 {
				dst[len(dst)-1] = "\b\f\n\r\t"[short]
			}
		case pair != utf8.RuneError:
			size *= 2
			dst = utf8.AppendRune(dst, pair)
		case 0xdc80 <= r && r <= 0xdcff: // Package jsonstring writes a byte that is not UTF-8 so.
			dst = append(dst, byte(r))
		default:
			dst = utf8.AppendRune(dst, r)
		}
		text = text[size:]
	}
}

// unicodeEscapeAt returns the code in an escape such as \u00e9 at the start of text, or else -1.
func unicodeEscapeAt(text string) rune {
	if len(text) < len(`\u0000`) || !strings.HasPrefix(text, `\u`) {
		return -1
	}
	code, err := strconv.ParseUint(text[2:6], 16, 16)
	if err != nil {
		return -1
	}
	return rune(code)
}

// compactRaw returns a raw value without the spaces between its tokens, using out's memory if there are any.
func compactRaw(out *vector.Vector, raw string) string {
	if !isRawArray(raw) && !isRawObject(raw) {
		return raw
	}
	compact, done := out.Room(), 0
	for at := 0; at < len(raw); at++ {
		if raw[at] == '"' {
			at = endOfRawString(raw, at) - 1
		} else if isJSONSpace(raw[at]) {
			compact = append(compact, raw[done:at]...)
			done = at + 1
		}
	}
	if done == 0 {
		return raw
	}
	return out.Keep(append(compact, raw[done:]...))
}
