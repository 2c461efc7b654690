// Package sortkey encodes scalars so that comparing the encodings as bytes compares the values.
//
// No encoding is a prefix of another of its type, so a concatenation of them sorts field by field. Encodings are
// printable, so that a person can make out the keys of an intermediate file:
//
//	"New York"    New!_York␣       a space ends it, and ! escapes what would sort before that
//	42            b42              the letter tells the number of digits
//	-42           Y57              the same for a negative number, with both turned round
//	1.25          p500125␣         positive, the exponent plus 500, and the digits
//	a time        d2026-01-02T09:00:00␣
//
// [Reverse] turns any of them into one that sorts the other way.
package sortkey

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	end    = ' '
	escape = '!'
	// escapeShift moves an escaped byte, from 0 to '!', among the printable ones.
	escapeShift = '_' - ' '
	// highEscape comes before two hexadecimal digits in a reversed encoding, for a byte from '~' on.
	highEscape = '~'
	// mirror reverses the order of the printable bytes: mirror-c maps ' ' to '~', and '~' to ' '.
	mirror = ' ' + '~'

	exponentBias = 500
	timeLayout   = "-01-02T15:04:05.999999999"
)

// AppendString appends the encoding of a string.
func AppendString(dst []byte, s string) []byte {
	copied := 0
	for i := range len(s) {
		if s[i] <= escape {
			dst = append(append(dst, s[copied:i]...), escape, s[i]+escapeShift)
			copied = i + 1
		}
	}
	return append(append(dst, s[copied:]...), end)
}

// AppendUint appends the encoding of n. It agrees with AppendInt on every value that both accept.
func AppendUint(dst []byte, n uint64) []byte {
	if n < 10 {
		return append(dst, 'a', '0'+byte(n))
	}
	start := len(dst)
	dst = strconv.AppendUint(append(dst, 0), n, 10)
	dst[start] = 'a' + byte(len(dst)-start-2)
	return dst
}

// AppendInt appends the encoding of a number.
func AppendInt(dst []byte, n int64) []byte {
	if n >= 0 {
		return AppendUint(dst, uint64(n))
	}
	start := len(dst)
	dst = AppendUint(dst, -uint64(n))
	dst[start] = 'Z' - (dst[start] - 'a')
	complement(dst[start+1:])
	return dst
}

// complement replaces each digit d with 9-d, which reverses the order of numbers of equal length.
func complement(digits []byte) {
	for i, c := range digits {
		digits[i] = '9' - (c - '0')
	}
}

// The first byte of a float's encoding. The order is that of cmp.Compare, in which -0 is 0 and NaN comes first.
const (
	notANumber    = 'l'
	minusInfinity = 'm'
	negative      = 'n'
	zero          = 'o'
	positive      = 'p'
	plusInfinity  = 'q'

	// negativeEnd ends a negative number. It sorts after every digit, because -1.2 must come after -1.25.
	negativeEnd = ':'
)

// AppendFloat appends the encoding of a float of 32 or 64 bits.
func AppendFloat(dst []byte, f float64, bits int) []byte {
	switch {
	case f != f:
		return append(dst, notANumber)
	case math.IsInf(f, -1):
		return append(dst, minusInfinity)
	case math.IsInf(f, 1):
		return append(dst, plusInfinity)
	case f == 0:
		return append(dst, zero)
	}
	var buf [32]byte
	text := strconv.AppendFloat(buf[:0], math.Abs(f), 'e', -1, bits) // such as 1.25e+00
	e := bytes.IndexByte(text, 'e')
	exponent, _ := strconv.Atoi(string(text[e+1:]))
	start := len(dst)
	dst = strconv.AppendInt(append(dst, positive), int64(exponent+exponentBias), 10)
	dst = append(append(dst, text[0]), text[min(2, e):e]...)
	if f > 0 {
		return append(dst, end)
	}
	dst[start] = negative
	complement(dst[start+1:])
	return append(dst, negativeEnd)
}

// Significant drops the leading zeros of a decimal, given as the digits before and after its point. It returns the
// position of the point relative to the first remaining digit, and the remaining digits of each part. For example,
// 012.5 gives (2, "12", "5"), and 0.05 gives (-1, "", "5").
func Significant(whole, fraction string) (point int, _, _ string) {
	whole = strings.TrimLeft(whole, "0")
	if whole != "" {
		return len(whole), whole, fraction
	}
	digits := strings.TrimLeft(fraction, "0")
	return len(digits) - len(fraction), "", digits
}

// AppendMagnitude appends the encoding of a positive decimal of any length. Its arguments are the results of
// Significant.
func AppendMagnitude(dst []byte, point int, whole, fraction string) []byte {
	dst = append(AppendInt(dst, int64(point)), whole...)
	if fraction != "" {
		dst = append(dst, fraction...)
	}
	for dst[len(dst)-1] == '0' {
		dst = dst[:len(dst)-1]
	}
	return append(dst, end)
}

// AppendTime appends the encoding of an instant.
func AppendTime(dst []byte, t time.Time) []byte {
	t = t.UTC()
	return append(t.AppendFormat(AppendInt(dst, int64(t.Year())), timeLayout), end)
}

// Reverse rewrites dst[start:], which must be a single encoded value, so that it sorts in descending order.
func Reverse(dst []byte, start int) []byte {
	if slices.ContainsFunc(dst[start:], func(c byte) bool { return c >= highEscape }) {
		const hex = "0123456789abcdef"
		encoding := string(dst[start:])
		dst = dst[:start]
		for _, c := range []byte(encoding) {
			if c < highEscape {
				dst = append(dst, c)
			} else {
				dst = append(dst, highEscape, hex[c>>4], hex[c&15])
			}
		}
	}
	for i := start; i < len(dst); i++ {
		dst[i] = mirror - dst[i]
	}
	return dst
}
