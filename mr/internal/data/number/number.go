// Package number reads numbers as people and programs write them: with a point or a comma, with
// thousands grouped or not, and with an exponent. It also writes floats so that they read back exactly.
package number

import (
	"cmp"
	"errors"
	"math"
	"math/bits"
	"strconv"
	"strings"

	"mapreduce/mr/internal/base/sys"
)

// A Notation is how a file writes its numbers. A number may have spaces around it, a sign, leading zeros and
// an exponent.
type Notation uint8

// The notations.
const (
	Point        Notation = iota // 1234.5, as in JSON
	Either                       // 1234.5 or 1234,5, in a file that semicolons separate
	GroupedPoint                 // also 1,234.5
	GroupedComma                 // 1234,5 or 1.234,5
)

// NotationFor returns the notation that -decimal names, or else the one that goes with a delimiter.
func NotationFor(decimal, delimiter byte) Notation {
	switch {
	case decimal == '.':
		return GroupedPoint
	case decimal == ',':
		return GroupedComma
	case delimiter == ';':
		return Either
	}
	return Point
}

// These errors are worded to complete a message such as `the column n is "x", which ...`.
var (
	ErrNotNumber = errors.New("is not a number")
	// ErrBlank is returned for a text that is empty or all spaces.
	ErrBlank = errors.New("is blank")
	// ErrAmbiguous is for 1.200 and 1,200, where either mark may be the decimal one.
	//
	//lint:ignore ST1005 The dot is a value of the flag.
	ErrAmbiguous = errors.New("is ambiguous, since its mark may separate thousands; " +
		"name the decimal mark with -decimal , or -decimal .")
	//lint:ignore ST1005 The dot is a value of the flag.
	errOtherMark = errors.New("is not a number unless another mark is the decimal one; " +
		"name it with -decimal , or -decimal .")
	errNotWhole = errors.New("is not a whole number")
	errRange    = errors.New("is out of range")
)

// Short is the fast path for the usual number: an optional minus, then at most 18 bytes of digits and an optional
// point. The value is digits / 10^scale. If ok is false, the text may still be a number that Parse accepts.
func (n Notation) Short(text string) (digits int64, scale int, ok bool) {
	if uint(len(text)-1) >= 16 || !sys.CanLoad16(text) {
		return n.shortByBytes(text)
	}
	// Up to eight digits on each side of the point are read a word at a time, with no branch on how many they are.
	lo, hi := sys.Load16(text)
	lo, hi = lo^zeros, hi^zeros
	whole := min(leadingDigits(lo), len(text))
	if whole == len(text) {
		return valueOf(lo, whole), 0, true
	}
	fraction, scale := lo>>(8*whole+8)|hi<<uint(56-8*whole), len(text)-whole-1
	if uint(whole-1) >= 7 || text[whole] != '.' || scale == 0 || leadingDigits(fraction) < scale ||
		n != Point && n != GroupedPoint {
		return n.shortByBytes(text)
	}
	return valueOf(lo, whole)*powersOfTen[scale] + valueOf(fraction, scale), scale, true
}

// zeros is eight '0' bytes. XORing a word of text with it turns each digit into its value.
const zeros = 0x3030303030303030

var powersOfTen = [...]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

// leadingDigits counts the first bytes of a word that are at most 9.
func leadingDigits(word uint64) int {
	return bits.TrailingZeros64((word|(word+0x7676767676767676))&0x8080808080808080) / 8
}

// valueOf returns the number whose digits are the first count bytes of word, where count is from 1 to 8. Each
// multiplication joins neighbouring groups: digits into pairs, pairs into fours, and fours into eight.
func valueOf(word uint64, count int) int64 {
	word <<= (64 - 8*count) & 63
	word = word * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	word = word * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return int64(word * (10000<<32 + 1) >> 32)
}

func (n Notation) shortByBytes(text string) (digits int64, scale int, ok bool) {
	negative := text != "" && text[0] == '-'
	if negative {
		text = text[1:]
	}
	if uint(len(text)-1) >= 18 {
		return 0, 0, false
	}
	for i := range len(text) {
		if c := text[i] - '0'; c <= 9 {
			digits = 10*digits + int64(c)
		} else if text[i] == '.' && scale == 0 && i+1 < len(text) && (n == Point || n == GroupedPoint) {
			scale = len(text) - 1 - i
		} else {
			return 0, 0, false
		}
	}
	if negative {
		digits = -digits
	}
	return digits, scale, true
}

// A Numeral is the parts of any number's text.
type Numeral struct {
	Negative        bool
	Whole, Fraction string // digits; either may be empty
	Exponent        string // with its sign, or empty
	Special         string // "inf" or "nan", in place of all but the sign
}

// Parse cuts a number into its parts.
func (n Notation) Parse(text string) (x Numeral, err error) {
	text = strings.Trim(text, " \t\u00a0")
	if text == "" {
		return x, ErrBlank
	}
	x.Negative = text[0] == '-'
	if x.Negative || text[0] == '+' {
		text = text[1:]
	}
	end := 0
	for end < len(text) && (text[end]-'0' <= 9 || text[end] == '.' || text[end] == ',') {
		end++
	}
	mantissa, rest := text[:end], text[end:]
	switch {
	case strings.EqualFold(text, "inf") || strings.EqualFold(text, "infinity") || strings.EqualFold(text, "nan"):
		x.Special = strings.ToLower(text[:3])
		return x, nil
	case strings.Trim(mantissa, ".,") == "":
		return x, ErrNotNumber
	case rest != "":
		x.Exponent = rest[1:]
		unsigned := strings.TrimPrefix(strings.TrimPrefix(x.Exponent, "+"), "-")
		if rest[0]|0x20 != 'e' || !IsDigits(unsigned) || strings.HasPrefix(x.Exponent, "+-") {
			return x, ErrNotNumber
		}
	}
	x.Whole, x.Fraction, err = n.cutAtMark(mantissa)
	return x, err
}

// cutAtMark returns the digits before and after the decimal mark, without thousands separators.
func (n Notation) cutAtMark(mantissa string) (whole, fraction string, err error) {
	mark, other := ".", ","
	if n == GroupedComma || n == Either && !strings.Contains(mantissa, ".") {
		mark, other = ",", "."
	}
	whole, fraction, _ = strings.Cut(mantissa, mark)
	if n >= GroupedPoint && isGrouped(whole, other) {
		whole = strings.ReplaceAll(whole, other, "")
	}
	switch {
	case IsDigits(whole + fraction):
		if n == Either && isGrouped(mantissa, mark) {
			return "", "", ErrAmbiguous
		}
		return whole, fraction, nil
	case n != GroupedPoint && n != GroupedComma &&
		(parsesIn(GroupedPoint, mantissa) || parsesIn(GroupedComma, mantissa)):
		return "", "", errOtherMark
	}
	return "", "", ErrNotNumber
}

// parsesIn reports whether a mantissa is valid in a notation.
func parsesIn(n Notation, mantissa string) bool {
	_, _, err := n.cutAtMark(mantissa)
	return err == nil
}

// IsDigits reports whether a text is one or more digits and nothing else.
func IsDigits(text string) bool {
	for i := range len(text) {
		if text[i]-'0' > 9 {
			return false
		}
	}
	return text != ""
}

// isGrouped reports whether text is one to three digits, and then groups of three, each after the mark.
func isGrouped(text, mark string) bool {
	first, rest, found := strings.Cut(text, mark)
	if !found || len(first) > 3 || !IsDigits(first) || first[0] == '0' {
		return false
	}
	for group := range strings.SplitSeq(rest, mark) {
		if len(group) != 3 || !IsDigits(group) {
			return false
		}
	}
	return true
}

// Float returns the nearest float of 32 or 64 bits.
func (x Numeral) Float(bits int) (float64, error) {
	text := x.Special
	if text == "" {
		text = x.Whole + "." + x.Fraction + "e" + cmp.Or(x.Exponent, "0")
	}
	f, err := strconv.ParseFloat(text, bits)
	if err != nil {
		return 0, errRange
	}
	if x.Negative {
		return -f, nil
	}
	return f, nil
}

// magnitude returns the absolute value of x. It fails if x is not a whole number, or does not fit in 64 bits.
func (x Numeral) magnitude() (uint64, error) {
	digits := strings.TrimLeft(x.Whole+x.Fraction, "0")
	significant := strings.TrimRight(digits, "0")
	// ParseInt clamps an exponent that is out of range, which gives the right error below.
	exponent, _ := strconv.ParseInt(cmp.Or(x.Exponent, "0"), 10, 32)
	switch padding := int(exponent) - len(x.Fraction) + len(digits) - len(significant); {
	case x.Special == "" && significant == "":
		return 0, nil
	case x.Special != "" || padding < 0:
		return 0, errNotWhole
	case padding < 20:
		if n, err := strconv.ParseUint(significant+strings.Repeat("0", padding), 10, 64); err == nil {
			return n, nil
		}
	}
	return 0, errRange
}

// Int reads a whole number, such as 12, 12.0 or 1.2e1, that fits in so many bits.
func (n Notation) Int(text string, bits int) (int64, error) {
	if digits, scale, ok := n.Short(text); ok && scale == 0 && digits == digits<<(64-bits)>>(64-bits) {
		return digits, nil
	}
	x, err := n.Parse(text)
	if err != nil {
		return 0, err
	}
	magnitude, err := x.magnitude()
	switch limit := uint64(1) << (bits - 1); {
	case magnitude > limit || magnitude == limit && !x.Negative:
		return 0, errRange
	case x.Negative:
		return -int64(magnitude), err
	}
	return int64(magnitude), err
}

// Uint is Int for a number that may not be negative.
func (n Notation) Uint(text string, bits int) (uint64, error) {
	if digits, scale, ok := n.Short(text); ok && scale == 0 && digits >= 0 && uint64(digits)>>bits == 0 {
		return uint64(digits), nil
	}
	x, err := n.Parse(text)
	if err != nil {
		return 0, err
	}
	magnitude, err := x.magnitude()
	if magnitude>>bits != 0 || x.Negative && magnitude != 0 {
		return 0, errRange
	}
	return magnitude, err
}

// Float reads any number, as the nearest float of so many bits.
func (n Notation) Float(text string, bits int) (float64, error) {
	// Both operands are exact, so the quotient is rounded just once.
	if digits, scale, ok := n.Short(text); ok && bits == 64 && digits != 0 && max(digits, -digits) <= 1<<53 {
		return float64(digits) / math.Pow10(scale), nil
	}
	x, err := n.Parse(text)
	if err != nil {
		return 0, err
	}
	return x.Float(bits)
}

// LeadingDigits counts the digits at the start of eight bytes of text, given as a little-endian word.
func LeadingDigits(word uint64) int { return leadingDigits(word ^ zeros) }

// ShortFloat reads a number above zero that has few enough digits for one division to give the nearest float.
func (n Notation) ShortFloat(text string) (f float64, ok bool) {
	digits, scale, ok := n.Short(text)
	if !ok || digits <= 0 || digits > 1<<53 || scale >= len(powersOfTen) {
		return 0, false
	}
	return float64(digits) / float64(powersOfTen[scale]), true
}

// AppendFloat formats a float of 32 or 64 bits with the fewest digits that read back exactly.
func AppendFloat(dst []byte, f float64, bits int) []byte {
	if size := math.Abs(f); size != 0 && size < 1e-6 || size >= 1e21 {
		return strconv.AppendFloat(dst, f, 'e', -1, bits)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, bits)
}
