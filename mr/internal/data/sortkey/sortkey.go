// Package sortkey spells scalars so that their order as bytes is their order as values.
//
// No spelling starts another, so a row of them sorts field by field. Each is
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
	// highEscape comes before two hexadecimal digits in a reversed spelling, for a byte from '~' on.
	highEscape = '~'
	// mirror less a byte from ' ' to '~' is the byte in the same place from the other end.
	mirror = ' ' + '~'

	exponentBias = 500
	timeLayout   = "-01-02T15:04:05.999999999"
)

// AppendString adds the spelling of a string.
func AppendString(dst []byte, s string) []byte {
	copied := 0
	for i := range len(s) {
		if s[i] <= escape {
			dst, copied = append(append(dst, s[copied:i]...), escape, s[i]+escapeShift), i+1
		}
	}
	return append(append(dst, s[copied:]...), end)
}

// AppendUint adds the spelling of a number, which is the same as that of AppendInt.
func AppendUint(dst []byte, n uint64) []byte {
	if n < 10 {
		return append(dst, 'a', '0'+byte(n))
	}
	start := len(dst)
	dst = strconv.AppendUint(append(dst, 0), n, 10)
	dst[start] = 'a' + byte(len(dst)-start-2)
	return dst
}

// AppendInt adds the spelling of a number.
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

// complement replaces each digit by what it lacks to nine.
func complement(digits []byte) {
	for i, c := range digits {
		digits[i] = '9' - (c - '0')
	}
}

// The first byte of a float's spelling. The order is that of cmp.Compare, in which -0 is 0 and NaN comes first.
const (
	notANumber    = 'l'
	minusInfinity = 'm'
	negative      = 'n'
	zero          = 'o'
	positive      = 'p'
	plusInfinity  = 'q'

	// negativeEnd follows the digits of a negative number, where fewer must sort later.
	negativeEnd = ':'
)

// AppendFloat adds the spelling of a float of 32 or 64 bits.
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
	if dst = append(append(dst, text[0]), text[min(2, e):e]...); f > 0 {
		return append(dst, end)
	}
	dst[start] = negative
	complement(dst[start+1:])
	return append(dst, negativeEnd)
}

// Significant drops the leading zeros of a decimal's digits, and returns how many of the rest are before its point.
func Significant(whole, fraction string) (point int, _, _ string) {
	if whole = strings.TrimLeft(whole, "0"); whole != "" {
		return len(whole), whole, fraction
	}
	digits := strings.TrimLeft(fraction, "0")
	return len(digits) - len(fraction), "", digits
}

// AppendMagnitude adds the spelling of a decimal above zero, of any length, as Significant gives it.
func AppendMagnitude(dst []byte, point int, whole, fraction string) []byte {
	if dst = append(AppendInt(dst, int64(point)), whole...); fraction != "" {
		dst = append(dst, fraction...)
	}
	for dst[len(dst)-1] == '0' {
		dst = dst[:len(dst)-1]
	}
	return append(dst, end)
}

// AppendTime adds the spelling of an instant.
func AppendTime(dst []byte, t time.Time) []byte {
	t = t.UTC()
	return append(t.AppendFormat(AppendInt(dst, int64(t.Year())), timeLayout), end)
}

// Reverse turns the one spelling from start on into one that sorts the other way.
func Reverse(dst []byte, start int) []byte {
	if slices.ContainsFunc(dst[start:], func(c byte) bool { return c >= highEscape }) {
		const hex = "0123456789abcdef"
		spelling := string(dst[start:])
		dst = dst[:start]
		for _, c := range []byte(spelling) {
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
