package value

import (
	"math"
	"math/big"
)

// A Rounding says which way a number goes when it loses digits.
type Rounding uint8

// The roundings.
const (
	Nearest    Rounding = iota // a half goes away from 0
	Down                       // towards minus infinity
	Up                         // towards plus infinity
	TowardZero                 // the digits are cut off
)

// Divide returns digits over a unit that is above 0, rounded to a whole number.
func (r Rounding) Divide(digits, unit int64) int64 {
	rest := digits % unit
	magnitude := max(rest, -rest)
	sign := int64(compareBooleans(rest > 0, rest < 0))
	return digits/unit + r.step(sign, magnitude >= unit-magnitude)
}

// step returns what to add to a quotient whose fraction, which had the given sign, has been cut off.
func (r Rounding) step(sign int64, wasHalfOrMore bool) int64 {
	if r == Nearest && wasHalfOrMore || r == Down && sign < 0 || r == Up && sign > 0 {
		return sign
	}
	return 0
}

func (r Rounding) wholeFloat(f float64) float64 {
	switch r {
	case Nearest:
		return math.Round(f)
	case Down:
		return math.Floor(f)
	case Up:
		return math.Ceil(f)
	}
	return math.Trunc(f)
}

func (r Rounding) float(f float64, places int) float64 {
	power := math.Pow10(max(places, -places))
	rounded := r.wholeFloat(f*power) / power
	if places < 0 {
		rounded = r.wholeFloat(f/power) * min(power, math.MaxFloat64) // 0 times infinity would be NaN.
	}
	if math.IsInf(rounded, 0) || math.IsNaN(rounded) {
		return f
	}
	return rounded
}

// Round rounds n to a number of decimal places; -2 places means to hundreds. The bool is false if the result has
// more than MaxDigits.
func (n Number) Round(places int, r Rounding) (Number, bool) {
	if n.IsFloat() {
		const beyondFloats = 400
		return Inexact(r.float(n.Float(), max(places, -beyondFloats))), true
	}
	places = max(places, -MaxDigits-1)
	if places >= int(n.Scale) {
		return n, true
	}
	dropped := int(n.Scale) - places
	if n.IsSmall() && dropped <= 18 {
		kept := r.Divide(int64(n.Lo), int64(math.Pow10(dropped)))
		if places >= 0 {
			return Exact(kept, places), true
		}
		return Exact(kept, 0).Multiply(Exact(int64(math.Pow10(-places)), 0))
	}
	unit := bigPower(dropped)
	kept, rest := new(big.Int).QuoRem(n.Big(), unit, new(big.Int))
	step := r.step(int64(rest.Sign()), rest.Lsh(rest, 1).CmpAbs(unit) >= 0)
	kept.Add(kept, big.NewInt(step))
	return FromBig(kept.Mul(kept, bigPower(max(-places, 0))), max(places, 0))
}
