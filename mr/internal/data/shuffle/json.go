package shuffle

import "mapreduce/mr/internal/data/jsonstring"

// A line of a shuffle file is keyOpening, the key as a JSON string, valuesOpening,
// the values separated by commas, and lineClosing.
const (
	keyOpening    = `{"Key":`
	valuesOpening = `,"Values":[`
	lineClosing   = "]}\n"
)

// AppendJSON appends a value as JSON. NaN and the infinities, which JSON
// lacks, become strings.
func (t ValueType) AppendJSON(dst []byte, value string) []byte {
	if t == JSON || t != String && value[len(value)-1] <= '9' {
		return append(dst, value...)
	}
	return jsonstring.Append(dst, value)
}

func littleEndian(s string) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

// valueLength returns the length of the JSON value at the start of s. The value
// must be followed by a comma or a closing bracket; otherwise the result is 0.
func valueLength(s string) int {
	depth := 0
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case '"':
			for i++; i < len(s) && s[i] != '"'; i++ {
				if s[i] == '\\' {
					i++
				}
			}
		case '[', '{':
			depth++
		case ']', '}':
			if depth--; depth < 0 {
				return i
			}
		case ',':
			if depth == 0 {
				return i
			}
		}
	}
	return 0
}
