package value

import (
	"math"
	"math/big"
	"math/bits"
)

// A result is exact if its operands are, except that of Divide. Where an operation returns a bool, that is false if
// the exact result has more than MaxDigits. Zeros at the end of a fraction never count: a vector may hold 2 as 2.00
// because of its other rows, and every operation gives the same value for both.

// Negate returns -n.
func (n Number) Negate() Number {
	if n.IsFloat() {
		return Inexact(-n.Float())
	}
	lo, borrow := bits.Sub64(0, n.Lo, 0)
	return Number{lo, -n.Hi - int64(borrow), n.Scale}
}

// Sign returns -1, 0 or 1. The sign of NaN is 0.
func (n Number) Sign() int {
	switch {
	case n.IsFloat():
		return compareBooleans(n.Float() > 0, n.Float() < 0)
	case n.Lo == 0 && n.Hi == 0:
		return 0
	}
	return int(n.Hi>>63) | 1
}

// Abs returns n without its sign.
func (n Number) Abs() Number {
	switch {
	case n.IsFloat():
		return Inexact(math.Abs(n.Float()))
	case n.Hi < 0:
		return n.Negate()
	}
	return n
}

// Add returns n + m.
func (n Number) Add(m Number) (Number, bool) {
	if n.IsFloat() || m.IsFloat() {
		return Inexact(n.Float() + m.Float()), true
	}
	a, aFits := n.scaledTo(m.Scale)
	b, bFits := m.scaledTo(n.Scale)
	lo, carry := bits.Add64(a.Lo, b.Lo, 0)
	sum := Number{lo, a.Hi + b.Hi + int64(carry), a.Scale}
	wrapped := (a.Hi^sum.Hi)&(b.Hi^sum.Hi) < 0
	if aFits && bFits && !wrapped && sum.Fits() {
		return sum, true
	}
	x, y, scale := alignBig(n, m)
	return FromBig(x.Add(x, y), scale)
}

// alignBig returns the digits of two exact numbers at the greater of their scales.
func alignBig(n, m Number) (x, y *big.Int, scale int) {
	scale = int(max(n.Scale, m.Scale))
	x = new(big.Int).Mul(n.Big(), bigPower(scale-int(n.Scale)))
	y = new(big.Int).Mul(m.Big(), bigPower(scale-int(m.Scale)))
	return x, y, scale
}

// Subtract returns n - m.
func (n Number) Subtract(m Number) (Number, bool) { return n.Add(m.Negate()) }

// Multiply returns n * m. A product of fractions that is too long to be exact is a float.
func (n Number) Multiply(m Number) (Number, bool) {
	switch scale := int(n.Scale) + int(m.Scale); {
	case n.IsSmall() && m.IsSmall() && scale <= MaxDigits:
		hi, lo := bits.Mul64(n.Lo, m.Lo)
		return Number{lo, int64(hi) - n.Hi&int64(m.Lo) - m.Hi&int64(n.Lo), int8(scale)}, true
	case !n.IsFloat() && !m.IsFloat():
		product, fits := FromBig(new(big.Int).Mul(n.Big(), m.Big()), scale)
		if fits || n.Trim().Scale == 0 && m.Trim().Scale == 0 {
			return product, fits
		}
	}
	return Inexact(n.Float() * m.Float()), true
}

// Divide returns n / m, which is infinite or NaN if m is 0. A division by a count is rounded only once.
func (n Number) Divide(m Number) (Number, bool) {
	if count, ok := m.Int64(); ok && count > 0 && !m.IsFloat() {
		return Inexact(n.Over(count)), true
	}
	return Inexact(n.Float() / m.Float()), true
}

// Quotient returns n / m without its fraction. It is NULL if m is 0.
func (n Number) Quotient(m Number) (Number, bool) {
	switch {
	case Compare(m, Number{}) == 0:
		return NullNumber, true
	case n.IsFloat() || m.IsFloat():
		return Inexact(math.Trunc(n.Float() / m.Float())), true
	}
	// The least int64 over -1 is the one quotient of two int64s that is not an int64.
	if a, b, ok := alignSmall(n, m); ok && a != math.MinInt64 {
		return Exact(a/b, 0), true
	}
	x, y, _ := alignBig(n, m)
	return FromBig(x.Quo(x, y), 0)
}

// Remainder returns n % m, which has the sign of n. For an exact m of 0 it is NULL.
func (n Number) Remainder(m Number) (Number, bool) {
	switch {
	case n.IsFloat() || m.IsFloat():
		return Inexact(math.Mod(n.Float(), m.Float())), true
	case m.Sign() == 0:
		return NullNumber, true
	}
	if a, b, ok := alignSmall(n, m); ok {
		return Exact(a%b, int(max(n.Scale, m.Scale))), true
	}
	x, y, scale := alignBig(n, m)
	return FromBig(x.Rem(x, y), scale)
}

// alignSmall is alignBig for digits that int64s hold.
func alignSmall(n, m Number) (a, b int64, ok bool) {
	x, xFits := n.scaledTo(m.Scale)
	y, yFits := m.scaledTo(n.Scale)
	return int64(x.Lo), int64(y.Lo), xFits && yFits && x.IsSmall() && y.IsSmall()
}

// Trim drops the zeros that end an exact number's fraction, so that equal numbers are formatted alike.
func (n Number) Trim() Number {
	for n.Scale > 0 && !n.IsSmall() {
		magnitude := n.Abs()
		lo, rest := bits.Div64(uint64(magnitude.Hi%10), magnitude.Lo, 10)
		if rest != 0 {
			return n
		}
		tenth := Number{lo, magnitude.Hi / 10, n.Scale - 1}
		if n.Hi < 0 {
			tenth = tenth.Negate()
		}
		n = tenth
	}
	if n.Scale <= 0 {
		return n
	}
	digits, scale := int64(n.Lo), int(n.Scale)
	for ; scale > 0 && digits%10 == 0; scale-- {
		digits /= 10
	}
	return Exact(digits, scale)
}
