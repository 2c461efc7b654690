package order

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
	"strings"

	"mapreduce/mr/internal/data/number"
	"mapreduce/mr/internal/sql/value"
	"mapreduce/mr/internal/sql/vector"
)

// A number's key is the same whatever its scale, and whether it is exact or a float. It is the word zero plus or
// minus a magnitude, which has these bits, from high to low:
//
//	10   the place of the decimal point, plus pointBias
//	50   the first 15 significant digits, as an integer
//	 1   set if there are more, which then follow the word as text
const (
	zero       = 1 << 63
	headDigits = 15
	pointBias  = 512
	infinity   = 1 << 61
	notANumber = infinity + 1
	none       = infinity + 2
)

func appendMagnitude(dst []byte, isNegative bool, magnitude uint64) []byte {
	if isNegative {
		magnitude = -magnitude
	}
	return binary.BigEndian.AppendUint64(dst, zero+magnitude)
}

func magnitudeOf(point int, head uint64) uint64 { return uint64(point+pointBias)<<51 | head<<1 }

// appendDecimal appends the key of digits over ten to the power of scale.
func appendDecimal(dst []byte, digits int64, scale int) []byte {
	var word [1]uint64
	if decimalWords(word[:], []int64{digits}, scale) {
		return binary.BigEndian.AppendUint64(dst, word[0])
	}
	var room [20]byte
	text := strconv.AppendUint(room[:0], uint64(max(digits, -digits)), 10)
	return appendDigits(dst, digits < 0, string(text), len(text)-scale)
}

// decimalWords sets the keys of some decimals, and reports false if one has more than headDigits digits. It does not
// branch on their lengths or signs, which no processor could foresee.
func decimalWords(words []uint64, ints []int64, scale int) bool {
	for i, digits := range ints[:len(words)] {
		sign := uint64(digits >> 63)
		size := (uint64(digits) ^ sign) - sign
		if size >= 1e15 {
			return false
		}
		count := bits.Len64(size) * 1233 >> 12 // 1233/4096 is about log10(2), so this is at most one too few.
		count += int((uint64(vector.PowersOfTen[count]) - 1 - size) >> 63)
		head := size * uint64(vector.PowersOfTen[headDigits-count])
		magnitude := magnitudeOf(count-scale, head) & uint64(-int64(size)>>63)
		words[i] = zero + (magnitude ^ sign) - sign
	}
	return true
}

// appendDigits appends the key of a number of any length. point is how many of the digits lie before its point.
func appendDigits(dst []byte, isNegative bool, digits string, point int) []byte {
	significant := strings.TrimLeft(digits, "0")
	point = min(max(point-(len(digits)-len(significant)), 1-pointBias), pointBias-1)
	significant = strings.TrimRight(significant, "0")
	if significant == "" {
		return appendMagnitude(dst, false, 0)
	}
	var head uint64
	for i := range headDigits {
		head *= 10
		if i < len(significant) {
			head += uint64(significant[i] - '0')
		}
	}
	if len(significant) <= headDigits {
		return appendMagnitude(dst, isNegative, magnitudeOf(point, head))
	}
	dst = appendMagnitude(dst, isNegative, magnitudeOf(point, head)+1)
	start := len(dst)
	dst = appendText(dst, significant[headDigits:])
	if isNegative {
		invert(dst[start:])
	}
	return dst
}

func appendNumber(dst []byte, n value.Number) []byte {
	var room [64]byte
	switch {
	case n.IsSmall():
		return appendDecimal(dst, int64(n.Lo), int(n.Scale))
	case !n.IsFloat():
		digits, isNegative := strings.CutPrefix(n.Big().String(), "-")
		return appendDigits(dst, isNegative, digits, len(digits)-int(n.Scale))
	case n == value.None:
		return appendMagnitude(dst, false, none)
	case math.IsNaN(n.Float()):
		return appendMagnitude(dst, false, notANumber)
	case math.IsInf(n.Float(), 0):
		return appendMagnitude(dst, n.Float() < 0, infinity)
	}
	// A float counts as its shortest decimal, so that the float 0.1 equals the exact 0.1.
	text := strconv.AppendFloat(room[:0], math.Abs(n.Float()), 'e', -1, 64)
	if text[1] == '.' {
		text[1] = text[0]
		text = text[1:]
	}
	digits, exponent, _ := strings.Cut(string(text), "e")
	power, _ := strconv.Atoi(exponent) // AppendFloat has written it.
	return appendDigits(dst, n.Float() < 0, digits, power+1)
}

// mayBeNumber is false for most words, at the cost of one comparison.
func mayBeNumber(text string) bool {
	return text != "" && (text[0] <= '9' && text[0] != '/' || strings.HasPrefix(text, "\u00a0"))
}

// appendNatural appends the key of a text, which sorts by its value if it is a number.
func appendNatural(dst []byte, text string, notation number.Notation) []byte {
	if digits, scale, ok := notation.Short(text); ok {
		return appendDecimal(append(dst, numeral), digits, scale)
	}
	// Addresses and versions are common keys, and Parse would take long to explain what is wrong with them.
	if notation != number.GroupedComma && strings.Count(text, ".") > 1 {
		return appendText(append(dst, word), text)
	}
	x, err := notation.Parse(text)
	if err != nil || x.Special != "" {
		return appendText(append(dst, word), text)
	}
	exponent, _ := strconv.ParseInt(x.Exponent, 10, 32) // It is 0 if there is none, and clamped if it is too large.
	return appendDigits(append(dst, numeral), x.Negative, x.Whole+x.Fraction, len(x.Whole)+int(exponent))
}
