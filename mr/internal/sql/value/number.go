// Package value has the single values that a query computes with and that Go lacks: exact decimals, and intervals.
package value

import (
	"cmp"
	"errors"
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"strings"

	"mapreduce/mr/internal/data/number"
)

// MaxDigits is how many digits an exact number may have.
const MaxDigits = 38

// ErrOverflow says that an exact number is too long. Its text ends a sentence about the number.
var ErrOverflow = errors.New("has more than the limit of 38 digits")

// A Number is exact, a float or NULL. An exact one is the 128-bit integer of
// Hi and Lo, divided by ten to the power of Scale: 1.50 has Lo 150 and Scale 2.
// The zero Number is an exact 0.
type Number struct {
	Lo    uint64 // for a float, its bits
	Hi    int64
	Scale int8 // the digits after the point, or else floatScale or nullScale
}

const (
	floatScale = -1
	nullScale  = -2
)

// NullNumber is SQL's NULL.
var NullNumber = Number{Scale: nullScale}

// Exact returns digits over ten to the power of scale.
func Exact(digits int64, scale int) Number { return Number{uint64(digits), digits >> 63, int8(scale)} }

// None stands for a text that is compared with numbers and is no number. It sorts after them all, NaN too, and so
// equals none of them.
var None = Number{Lo: math.MaxInt64, Scale: floatScale}

// Inexact returns a float as a Number.
func Inexact(f float64) Number { return Number{Lo: math.Float64bits(f), Scale: floatScale} }

// IsNull reports whether n is NULL. Such a Number may be formatted, but not used in arithmetic or compared.
func (n Number) IsNull() bool { return n.Scale == nullScale }

// IsSmall reports whether n is exact, with digits that an int64 holds.
func (n Number) IsSmall() bool { return n.Scale >= 0 && n.Hi == int64(n.Lo)>>63 }

// IsFloat reports whether n is a float.
func (n Number) IsFloat() bool { return n.Scale == floatScale }

// Parse reads a number. Plain decimals are exact; one with an exponent is a float. Spaces alone are NULL.
func Parse(text string, notation number.Notation) (Number, error) {
	if digits, scale, ok := notation.Short(text); ok {
		return Exact(digits, scale), nil
	}
	x, err := notation.Parse(text)
	switch digits := strings.TrimLeft(x.Whole+x.Fraction, "0"); {
	case err == number.ErrBlank && text != "":
		return NullNumber, nil
	case err != nil:
		return NullNumber, err
	case x.Exponent != "" || x.Special != "":
		f, err := x.Float(64)
		return Inexact(f), err
	case len(digits) > MaxDigits || len(x.Fraction) > MaxDigits:
		return NullNumber, ErrOverflow
	default:
		var n Number
		for _, digit := range []byte(digits) {
			n, _ = n.scaledTo(1)
			n.Scale = 0
			n, _ = n.Add(Exact(int64(digit-'0'), 0))
		}
		n.Scale = int8(len(x.Fraction))
		if x.Negative {
			return n.Negate(), nil
		}
		return n, nil
	}
}

// Append appends n as decimal text. It appends nothing for NULL.
func (n Number) Append(dst []byte) []byte {
	switch {
	case n.IsNull():
		return dst
	case n.IsFloat():
		switch f := n.Float(); {
		case f != f:
			return append(dst, "nan"...)
		case math.IsInf(f, 1):
			return append(dst, "inf"...)
		case math.IsInf(f, -1):
			return append(dst, "-inf"...)
		default:
			return number.AppendFloat(dst, f+0, 64) // Adding 0 turns -0 into 0.
		}
	case n.Hi < 0:
		dst = append(dst, '-')
		n = n.Negate()
	}
	if n.Scale == 0 && n.Hi == 0 {
		if n.Lo < 10 {
			return append(dst, '0'+byte(n.Lo))
		}
		return strconv.AppendUint(dst, n.Lo, 10)
	}
	var room [MaxDigits + 2]byte
	var digits []byte
	if n.Hi == 0 {
		digits = strconv.AppendUint(room[:0], n.Lo, 10)
	} else {
		digits = []byte(n.Big().String())
	}
	whole := len(digits) - int(n.Scale)
	switch {
	case n.Scale == 0:
		return append(dst, digits...)
	case whole > 0:
		return append(append(append(dst, digits[:whole]...), '.'), digits[whole:]...)
	}
	return append(append(append(dst, "0."...), strings.Repeat("0", -whole)...), digits...)
}

// Float returns the nearest float.
func (n Number) Float() float64 {
	if n.IsFloat() {
		return math.Float64frombits(n.Lo)
	}
	return n.Over(1)
}

// Over returns the float that is nearest to n divided by a count.
func (n Number) Over(count int64) float64 {
	if n.IsFloat() {
		return n.Float() / float64(count)
	}
	// If both operands are exact, the quotient is rounded just once.
	const exact = 1 << 53
	digits := int64(n.Lo)
	divisor := math.Pow10(int(n.Scale)) * float64(count)
	if n.IsSmall() && -exact < digits && digits < exact && divisor < exact {
		return float64(digits) / divisor
	}
	if trimmed := n.Trim(); trimmed != n {
		return trimmed.Over(count)
	}
	if n.IsSmall() && divisor == 1 {
		return float64(digits)
	}
	f, _ := new(big.Rat).SetFrac(n.Big(), new(big.Int).Mul(bigPower(int(n.Scale)), big.NewInt(count))).Float64()
	return f
}

// Big returns the digits of an exact number, without its scale.
func (n Number) Big() *big.Int {
	b := big.NewInt(n.Hi)
	return b.Add(b.Lsh(b, 64), new(big.Int).SetUint64(n.Lo))
}

func bigPower(exponent int) *big.Int {
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(exponent)), nil)
}

// FromBig returns digits over ten to the power of scale, and whether that fits in MaxDigits once the zeros at the
// end of its fraction are dropped.
func FromBig(digits *big.Int, scale int) (Number, bool) {
	for ; ; scale-- {
		if digits.BitLen() <= 127 && scale <= MaxDigits {
			lo := new(big.Int).And(digits, new(big.Int).SetUint64(math.MaxUint64))
			n := Number{lo.Uint64(), new(big.Int).Rsh(digits, 64).Int64(), int8(scale)}
			if n.Fits() {
				return n, true
			}
		}
		tenth, rest := new(big.Int).QuoRem(digits, big.NewInt(10), new(big.Int))
		if scale == 0 || rest.Sign() != 0 {
			return Number{}, false
		}
		digits = tenth
	}
}

// Int64 returns n as an int64, and whether it is a whole number in that range.
func (n Number) Int64() (int64, bool) {
	if n.IsFloat() {
		f := n.Float()
		return int64(f), f == math.Trunc(f) && -(1<<63) <= f && f < 1<<63
	}
	n = n.Trim()
	return int64(n.Lo), n.Scale == 0 && n.IsSmall()
}

// Fits reports whether n has at most MaxDigits.
func (n Number) Fits() bool {
	const limitHi, limitLo = 0x4b3b4ca85a86c47a, 0x098a224000000000 // ten to the power of MaxDigits
	if n.Hi < 0 {
		n = n.Negate()
	}
	return n.Scale < 0 || uint64(n.Hi) < limitHi || n.Hi == limitHi && n.Lo < limitLo
}

// scaledTo returns the exact number n with at least scale digits after its point. ok is false on overflow.
func (n Number) scaledTo(scale int8) (_ Number, ok bool) {
	if n.Lo == 0 && n.Hi == 0 {
		return Number{Scale: max(n.Scale, scale)}, true
	}
	if n.Hi < 0 {
		n, ok = n.Negate().scaledTo(scale)
		return n.Negate(), ok
	}
	for n.Scale < scale {
		step := min(scale-n.Scale, 18)
		factor := uint64(math.Pow10(int(step)))
		carry, lo := bits.Mul64(n.Lo, factor)
		beyond, hi := bits.Mul64(uint64(n.Hi), factor)
		hi, out := bits.Add64(hi, carry, 0)
		n = Number{lo, int64(hi), n.Scale + step}
		if beyond|out|hi>>63 != 0 {
			return n, false
		}
	}
	return n, true
}

// Compare orders two numbers. NaN is above all others, as in DuckDB.
func Compare(a, b Number) int {
	if a.IsFloat() || b.IsFloat() {
		if a == None || b == None {
			return compareBooleans(a == None, b == None)
		}
		return -cmp.Compare(-a.Float(), -b.Float())
	}
	if a.Scale > b.Scale {
		return -Compare(b, a)
	}
	if a.Scale < b.Scale {
		scaled, ok := a.scaledTo(b.Scale)
		if !ok { // Scaling overflowed, so a is further from 0 than b can be, and its sign decides.
			return int(a.Hi>>63) | 1
		}
		a = scaled
	}
	if a.Hi != b.Hi {
		return cmp.Compare(a.Hi, b.Hi)
	}
	return cmp.Compare(a.Lo, b.Lo)
}

func compareBooleans(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

// AppendDecimal appends digits over ten to the power of scale, with no zeros at the end of its fraction.
// It is a quicker Exact(digits, scale).Trim().Append(dst).
func AppendDecimal(dst []byte, digits int64, scale int) []byte {
	magnitude := uint64(digits)
	if digits < 0 {
		dst = append(dst, '-')
		magnitude = -magnitude
	}
	for ; scale > 0 && magnitude%10 == 0; scale-- {
		magnitude /= 10
	}
	if scale == 0 {
		return strconv.AppendUint(dst, magnitude, 10)
	}
	var fraction [MaxDigits]byte
	for i := scale - 1; i >= 0; i-- {
		fraction[i] = '0' + byte(magnitude%10)
		magnitude /= 10
	}
	return append(append(strconv.AppendUint(dst, magnitude, 10), '.'), fraction[:scale]...)
}
