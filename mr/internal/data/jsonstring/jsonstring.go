// Package jsonstring writes any bytes as a JSON string, and reads them back exactly.
//
// A byte that is not part of valid UTF-8 becomes one of \udc80 to \udcff, as in
// Python's surrogateescape. Text never holds those code points, so any bytes survive.
package jsonstring

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"mapreduce/mr/internal/base/sys"
)

// Append appends any bytes as a JSON string.
func Append(dst []byte, s string) []byte {
	start := len(dst) + 1
	dst = slices.Grow(dst, len(s)+2+sys.PlainSlack)[:start+len(s)+1]
	dst[start-1] = '"'
	if n := sys.CopyPlain(dst[start:], s); n < len(s) {
		return append(appendEscaped(dst[:start+n], s[n:]), '"')
	}
	dst[start+len(s)] = '"'
	return dst
}

// The bytes with a two-character escape, and the second character of each.
const (
	shortEscaped = "\"\\\n\r\t"
	shortEscapes = `"\nrt`
)

func appendEscaped(dst []byte, s string) []byte {
	const hex = "0123456789abcdef"
	for s != "" {
		c, n := s[0], 0
		if c < utf8.RuneSelf {
			dst = slices.Grow(dst, len(s)+sys.PlainSlack)
			n = sys.CopyPlain(dst[len(dst):], s)
			dst = dst[:len(dst)+n]
		} else if n = nonASCIILength(s); n > 0 {
			dst = append(dst, s[:n]...)
		}
		s = s[max(n, 1):]
		if n > 0 {
			continue
		}
		if short := strings.IndexByte(shortEscaped, c); short >= 0 {
			dst = append(dst, '\\', shortEscapes[short])
		} else if c < ' ' {
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		} else {
			dst = append(dst, '\\', 'u', 'd', 'c', hex[c>>4], hex[c&15])
		}
	}
	return dst
}

// nonASCIILength returns the length in bytes of the run of valid multi-byte characters at the start of s.
func nonASCIILength(s string) (n int) {
	for {
		_, size := utf8.DecodeRuneInString(s[n:])
		if size <= 1 {
			return n
		}
		n += size
	}
}

// Cut reads a string that Append wrote from the start of s.
// mayEscape is false only if s is known to hold no backslash.
func Cut(s string, mayEscape bool) (value, rest string, ok bool) {
	if len(s) < 2 || s[0] != '"' {
		return "", "", false
	}
	s = s[1:]
	end := strings.IndexByte(s, '"')
	if end < 0 {
		return "", "", false
	}
	if mayEscape && strings.IndexByte(s[:end], '\\') >= 0 {
		return cutEscaped(s, end)
	}
	return s[:end], s[end+1:], true
}

// cutEscaped is the slow half of Cut; quote is the place of the first quote in s.
func cutEscaped(s string, quote int) (value, rest string, ok bool) {
	var b strings.Builder
	b.Grow(quote + 128) // That quote may be an escaped one.
	for quote >= 0 {
		slash := strings.IndexByte(s[:quote], '\\')
		if slash < 0 {
			b.WriteString(s[:quote])
			return b.String(), s[quote+1:], true
		}
		c, size := unescape(s[slash:])
		if size == 0 {
			break
		}
		b.WriteString(s[:slash])
		b.WriteByte(c)
		s = s[slash+size:]
		quote = quote - slash - size
		if quote < 0 {
			quote = strings.IndexByte(s, '"')
		}
	}
	return "", "", false
}

// unescape decodes the escape at the start of s, and returns its byte and its length. The length is 0 if the escape
// is invalid.
func unescape(s string) (c byte, size int) {
	if short := strings.IndexByte(shortEscapes, s[1]); short >= 0 {
		return shortEscaped[short], 2
	}
	if len(s) >= 6 && s[1] == 'u' {
		code, err := strconv.ParseUint(s[2:6], 16, 16)
		if err == nil && (code < ' ' || code >= 0xdc80 && code <= 0xdcff) {
			return byte(code), 6
		}
	}
	return 0, 0
}
