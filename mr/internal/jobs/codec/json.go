package codec

import (
	"strings"

	"mapreduce/mr/internal/data/jsonstring"
)

// A jsonReader reads the JSON that a Value wrote, which has no spaces and its fields in order.
type jsonReader struct {
	rest      string
	malformed bool
}

func (r *jsonReader) skip(text string) (found bool) {
	r.rest, found = strings.CutPrefix(r.rest, text)
	return found
}

func (r *jsonReader) expect(text string) {
	if !r.skip(text) {
		r.malformed = true
	}
}

// more reports whether a list or a map has another element. If not, it consumes the closing bracket.
func (r *jsonReader) more(closing string) bool {
	r.skip(",")
	return !r.malformed && !r.skip(closing)
}

// token returns a string's contents, or the text of a number or a bool.
func (r *jsonReader) token() string {
	if text, rest, ok := jsonstring.Cut(r.rest, true); ok {
		r.rest = rest
		return text
	}
	end := 0
	for end < len(r.rest) && r.rest[end] != ',' && r.rest[end] != ']' && r.rest[end] != '}' {
		end++
	}
	text := r.rest[:end]
	r.rest = r.rest[end:]
	r.malformed = r.malformed || end == 0
	return text
}

// integer reads a decimal integer. It does not check for overflow, since the text was encoded from the same type.
func (r *jsonReader) integer() (n int64) {
	negative := r.skip("-")
	i := 0
	for ; i < len(r.rest) && r.rest[i]-'0' <= 9; i++ {
		n = 10*n + int64(r.rest[i]-'0')
	}
	r.rest = r.rest[i:]
	r.malformed = r.malformed || i == 0
	if negative {
		return -n
	}
	return n
}
