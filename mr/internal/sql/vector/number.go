package vector

import (
	"math"

	"mapreduce/mr/internal/data/number"
	"mapreduce/mr/internal/sql/value"
)

// PowersOfTen has every power of ten that fits in an int64.
var PowersOfTen = func() (powers [19]int64) {
	powers[0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = 10 * powers[i-1]
	}
	return powers
}()

// Rescaled returns digits times ten to the power of by, and whether that fits in an int64.
func Rescaled(digits int64, by int8) (int64, bool) {
	if by == 0 {
		return digits, true
	}
	if int(by) >= len(PowersOfTen) {
		return 0, digits == 0
	}
	limit := rescaleLimits[by]
	return digits * PowersOfTen[by], -limit <= digits && digits <= limit
}

var rescaleLimits = func() (limits [len(PowersOfTen)]int64) {
	for i, power := range PowersOfTen {
		limits[i] = math.MaxInt64 / power
	}
	return limits
}()

// Number returns a row of a vector of numbers, in any form.
func (v *Vector) Number(row int) value.Number {
	switch {
	case v.IsNull(row):
		return value.NullNumber
	case v.Form == Ints:
		return value.Exact(v.Ints[row], int(v.Scale))
	case v.Form == Floats:
		return value.Inexact(v.Floats[row])
	}
	return v.Wides[row]
}

// rescale raises the scale of Ints. If a value would overflow, it changes nothing and returns false.
func (v *Vector) rescale(scale int8) bool {
	if scale == v.Scale {
		return true
	}
	if !rescaleAll(v.Ints, scale-v.Scale) {
		return false
	}
	v.Scale = scale
	return true
}

func rescaleAll(ints []int64, by int8) bool {
	for _, digits := range ints {
		if _, fits := Rescaled(digits, by); !fits {
			return false
		}
	}
	for i, digits := range ints {
		ints[i], _ = Rescaled(digits, by)
	}
	return true
}

// widen changes the form of a vector of numbers to Wides.
func (v *Vector) widen() {
	if v.Form == Wides {
		return
	}
	v.Wides = resize(v.Wides, v.Len())
	for row := range v.Wides {
		v.Wides[row] = v.Number(row)
	}
	v.Form = Wides
	v.Scale = 0
}

// Narrow changes the form of a vector of Wides to Ints or Floats, if all its values fit. It also marks the rows
// that hold [value.NullNumber]. It does nothing to a vector of another form.
func (v *Vector) Narrow() {
	if v.Form != Wides {
		return
	}
	areSmall, areFloats, scale := true, true, int8(0)
	for row, n := range v.Wides {
		if n.IsNull() || v.IsNull(row) {
			v.SetNull(row)
			v.Wides[row] = value.Number{}
			continue
		}
		areSmall = areSmall && n.IsSmall()
		areFloats = areFloats && n.IsFloat() && n != value.None
		scale = max(scale, n.Scale)
	}
	switch {
	case areSmall:
		v.narrowToInts(scale)
	case areFloats:
		v.Floats = resize(v.Floats, len(v.Wides))
		for row, n := range v.Wides {
			v.Floats[row] = math.Float64frombits(n.Lo)
		}
		v.Form = Floats
	}
}

func (v *Vector) narrowToInts(scale int8) {
	v.Ints = resize(v.Ints, len(v.Wides))
	for row, n := range v.Wides {
		digits, fits := Rescaled(int64(n.Lo), scale-n.Scale)
		if !fits {
			return
		}
		v.Ints[row] = digits
	}
	v.Form = Ints
	v.Scale = scale
}

// ParseNumbers makes v the numbers that the texts of from stand for. A text that is none becomes what onError
// returns for it.
func (v *Vector) ParseNumbers(from *Vector, t Type, onError func(row int, cause error) value.Number) {
	done := v.parseShortNumbers(from, t.Notation)
	if done == len(from.Texts) {
		return
	}
	v.widen()
	for row := done; row < len(from.Texts); row++ {
		n, err := from.ParseNumber(row, t)
		if err != nil {
			n = onError(row, err)
		}
		v.Wides[row] = n
	}
	v.Narrow()
}

// parseShortNumbers is the quick way through plain decimals that fit in Ints with one scale. It returns how many
// rows it has read, and leaves the rest arbitrary.
func (v *Vector) parseShortNumbers(from *Vector, notation number.Notation) (done int) {
	ints := v.MakeInts(len(from.Texts), 0)
	v.AddNulls(from)
	for row := 0; row < len(ints); row++ {
		row += notation.Run(ints[row:], from.Texts[row:], int(v.Scale))
		if row == len(ints) {
			break
		}
		digits, scale, ok := notation.Short(from.Texts[row])
		switch by := v.Scale - int8(scale); {
		case !ok:
			ok = from.IsNull(row)
		case by > 0:
			digits, ok = Rescaled(digits, by)
		case by < 0 && rescaleAll(ints[:row], -by):
			v.Scale = int8(scale)
		case by < 0:
			ok = false
		}
		if !ok {
			return row
		}
		ints[row] = digits
	}
	return len(ints)
}

// ParseNumber reads one text of v, which has the type t, as a number.
func (v *Vector) ParseNumber(row int, t Type) (value.Number, error) {
	switch v.Mark(row) {
	case IsNull:
		return value.NullNumber, nil
	case Literal: // JSON's own numbers have a point, whatever -decimal says.
		return value.Parse(v.Texts[row], number.Point)
	}
	n, err := value.Parse(v.Texts[row], t.Notation)
	if err == number.ErrAmbiguous && t.Kind == Number {
		// The value was proven to be a number, so it came from a file in which only a point is a decimal mark.
		return value.Parse(v.Texts[row], number.Point)
	}
	return n, err
}
