package parquet

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"strconv"
	"strings"
)

// A decimal that is stored in a byte array is a big-endian integer in two's complement.

const (
	maxDecimalBytes = 64
	maxReadDigits   = 153 // the most that always fit in maxDecimalBytes
	maxWriteDigits  = 38
	wideDecimalSize = 16 // the bytes that a Writer gives a decimal of more than 18 digits
)

// decimalToInt returns the value of a stored decimal, if that fits in an int64.
func decimalToInt(stored string) (n int64, fits bool) {
	if stored == "" {
		return 0, true
	}
	head := max(len(stored)-8, 0)
	n = int64(int8(stored[head]))
	for i := head + 1; i < len(stored); i++ {
		n = n<<8 | int64(stored[i])
	}
	for i := range head {
		if stored[i] != byte(n>>63) {
			return 0, false
		}
	}
	return n, true
}

// appendDecimal appends n divided by 10 to the power of scale.
func appendDecimal(dst []byte, n int64, scale int) []byte {
	magnitude := uint64(n)
	if n < 0 {
		dst = append(dst, '-')
		magnitude = -magnitude
	}
	var digits [20]byte
	return appendScaled(dst, strconv.AppendUint(digits[:0], magnitude, 10), scale)
}

// appendScaled appends digits, with a point before the last scale of them.
func appendScaled(dst, digits []byte, scale int) []byte {
	whole := max(len(digits)-scale, 0)
	dst = append(dst, digits[:whole]...)
	if whole == 0 {
		dst = append(dst, '0')
	}
	if scale > 0 {
		dst = append(dst, '.')
	}
	for range scale - len(digits) {
		dst = append(dst, '0')
	}
	return append(dst, digits[whole:]...)
}

// appendStoredDecimal appends the text of a stored decimal of at most maxDecimalBytes.
func appendStoredDecimal(dst []byte, stored string, scale int) []byte {
	if n, fits := decimalToInt(stored); fits {
		return appendDecimal(dst, n, scale)
	}
	var room [maxDecimalBytes / 8]uint64
	words := room[:(len(stored)+7)/8] // lowest first
	sign := byte(int8(stored[0]) >> 7)
	for i := range len(stored) {
		words[i/8] |= uint64(stored[len(stored)-1-i]^sign) << (i % 8 * 8)
	}
	if sign != 0 {
		dst = append(dst, '-')
		carry := uint64(1)
		for i := range words {
			words[i], carry = bits.Add64(words[i], 0, carry)
		}
	}

	// Each long division by 10^18 yields that many digits, from the right.
	var digits [maxReadDigits + 18]byte
	start := len(digits)
	for more := true; more; {
		more = false
		var remainder uint64
		for i := len(words) - 1; i >= 0; i-- {
			words[i], remainder = bits.Div64(remainder, words[i], 1e18)
			more = more || words[i] != 0
		}
		for n := 0; n < 18 && (more || remainder > 0); n++ {
			start--
			digits[start] = '0' + byte(remainder%10)
			remainder /= 10
		}
	}
	return appendScaled(dst, digits[start:], scale)
}

// An int128 is a decimal of up to 38 digits without its point, in two's complement.
type int128 struct{ high, low uint64 }

func (n int128) appendTo(dst []byte) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, n.high), n.low)
}

// parseDecimal reads text such as -12.50, which the type must hold exactly.
func parseDecimal(text string, t Type) (int128, error) {
	unsigned, isNegative := strings.CutPrefix(text, "-")
	if !isNegative {
		unsigned = strings.TrimPrefix(text, "+")
	}
	whole, fraction, _ := strings.Cut(unsigned, ".")
	isValid := whole != "" || fraction != ""
	whole = strings.TrimLeft(whole, "0")
	fraction = strings.TrimRight(fraction, "0")
	isValid = isValid && len(whole) <= t.Precision-t.Scale && len(fraction) <= t.Scale
	var n int128
	for i := 0; isValid && i < len(whole)+t.Scale; i++ {
		var digit byte
		if i < len(whole) {
			digit = whole[i] - '0'
		} else if i-len(whole) < len(fraction) {
			digit = fraction[i-len(whole)] - '0'
		}
		isValid = digit <= 9
		overflow, product := bits.Mul64(n.low, 10)
		low, carry := bits.Add64(product, uint64(digit), 0)
		n = int128{n.high*10 + overflow + carry, low}
	}
	if !isValid {
		return n, fmt.Errorf("%.60q is not a %v", text, t)
	}
	if isNegative {
		low, borrow := bits.Sub64(0, n.low, 0)
		n = int128{-n.high - borrow, low}
	}
	return n, nil
}
