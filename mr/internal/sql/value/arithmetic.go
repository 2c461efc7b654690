package value

import (
	"math"
	"math/big"
	"math/bits"
)

// A result is exact if its operands are, except for a quotient. Where an operation
// returns a bool, that is false if the exact result has more than MaxDigits.

// Negate returns -n.
func (n Number) Negate() Number {
	if n.IsFloat() {
		return Inexact(-n.Float())
	}
	lo, borrow := bits.Sub64(0, n.Lo, 0)
	return Number{lo, -n.Hi - int64(borrow), n.Scale}
}

// Abs returns n without its sign.
func (n Number) Abs() Number {
	if Compare(n, Number{}) < 0 {
		return n.Negate()
	}
	return n
}

// Add returns n + m.
func (n Number) Add(m Number) (Number, bool) {
	if n.IsFloat() || m.IsFloat() {
		return Inexact(n.Float() + m.Float()), true
	}
	n, nFits := n.scaledTo(m.Scale)
	m, mFits := m.scaledTo(n.Scale)
	lo, carry := bits.Add64(n.Lo, m.Lo, 0)
	sum := Number{lo, n.Hi + m.Hi + int64(carry), n.Scale}
	wrapped := (n.Hi^sum.Hi)&(m.Hi^sum.Hi) < 0
	return sum, nFits && mFits && !wrapped && sum.Fits()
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
		if product, ok := fromBig(new(big.Int).Mul(n.Big(), m.Big()), scale); ok || scale == 0 {
			return product, ok
		}
	}
	return Inexact(n.Float() * m.Float()), true
}

// Divide returns n / m, which is infinite or NaN if m is 0.
func (n Number) Divide(m Number) (Number, bool) {
	if m.IsSmall() && m.Scale == 0 && int64(m.Lo) > 0 {
		return Inexact(n.Over(int64(m.Lo))), true
	}
	return Inexact(n.Float() / m.Float()), true
}

// Remainder returns n % m, which has the sign of n. For an exact m of 0 it is NULL.
func (n Number) Remainder(m Number) (Number, bool) {
	if n.IsFloat() || m.IsFloat() {
		return Inexact(math.Mod(n.Float(), m.Float())), true
	}
	n, nFits := n.scaledTo(m.Scale)
	m, mFits := m.scaledTo(n.Scale)
	switch {
	case !nFits || !mFits:
		return n, false
	case m.Lo == 0 && m.Hi == 0:
		return NullNumber, true
	case n.IsSmall() && m.IsSmall():
		return Exact(int64(n.Lo)%int64(m.Lo), int(n.Scale)), true
	}
	return fromBig(new(big.Int).Rem(n.Big(), m.Big()), int(n.Scale))
}

// Floor returns the greatest whole number that is not above n.
func (n Number) Floor() Number {
	if n.IsFloat() {
		return Inexact(math.Floor(n.Float()))
	}
	whole := n.dropDigits(int(n.Scale))
	if Compare(whole, n) > 0 {
		whole, _ = whole.Add(Exact(-1, 0)) // This cannot overflow, since a digit has just been dropped.
	}
	return whole
}

// dropDigits cuts an exact number's last digits off, and lowers its scale by as many, but not below 0.
func (n Number) dropDigits(count int) Number {
	scale := max(int(n.Scale)-count, 0)
	if n.IsSmall() && count <= 18 {
		return Exact(int64(n.Lo)/int64(math.Pow10(count)), scale)
	}
	n, _ = fromBig(new(big.Int).Quo(n.Big(), bigPower(count)), scale)
	return n
}

// Round rounds n to a number of decimal places; -2 places means to hundreds. A half rounds away from 0.
func (n Number) Round(places int) (Number, bool) {
	if n.IsFloat() {
		power := math.Pow10(max(places, -places))
		rounded := math.Round(n.Float()*power) / power
		if places < 0 {
			rounded = math.Round(n.Float()/power) * power
		}
		if math.IsInf(rounded, 0) || math.IsNaN(rounded) {
			return n, true
		}
		return Inexact(rounded), true
	}
	if places = max(places, -MaxDigits-1); places >= int(n.Scale) {
		return n, true
	}
	// One digit more than is wanted decides the rounding.
	kept := n.dropDigits(int(n.Scale) - places - 1)
	kept.Scale = 0
	kept, ok := kept.Add(Exact(5*(n.Hi>>63|1), 0)) // This adds 5 with the sign of n.
	kept = kept.dropDigits(1)
	if places >= 0 {
		kept.Scale = int8(places)
		return kept, ok
	}
	kept, fits := kept.scaledTo(int8(-places))
	kept.Scale = 0
	return kept, ok && fits && kept.Fits()
}

// Trim drops the zeros that end an exact number's fraction, so that equal numbers are formatted alike.
func (n Number) Trim() Number {
	if n.IsSmall() {
		digits, scale := int64(n.Lo), int(n.Scale)
		for ; scale > 0 && digits%10 == 0; scale-- {
			digits /= 10
		}
		return Exact(digits, scale)
	}
	for n.Scale > 0 && Compare(n.dropDigits(1), n) == 0 {
		n = n.dropDigits(1)
	}
	return n
}
