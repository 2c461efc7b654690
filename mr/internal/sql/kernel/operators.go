package kernel

import (
	"math"
	"math/bits"
	"slices"

	"mapreduce/mr/internal/sql/value"
	"mapreduce/mr/internal/sql/vector"
)

var operators = slices.Concat(arithmeticOperators, comparisonOperators, conversions, casts)

var arithmeticOperators = []Function{
	{Names: []string{"+"}, Overloads: ofNumbers(2, addition.kernel)},
	{Names: []string{"-"}, Overloads: ofNumbers(2, subtraction.kernel)},
	{Names: []string{"*"}, Overloads: ofNumbers(2, multiplication.kernel)},
	{Names: []string{"/"}, Overloads: ofNumbers(2, division.kernel)},
	{Names: []string{"%"}, Overloads: ofNumbers(2, modulo.kernel)},
	{Names: []string{"//"}, Overloads: ofNumbers(2, wholeDivision.kernel)},
	{Names: []string{"sign -"}, Overloads: ofNumbers(1, plain(negateNumbers))},
	{Names: []string{"sign +"}, Overloads: ofNumbers(1, plain(copyArgument))},
	{Names: []string{"not"}, Overloads: []Overload{
		{Takes: takes(vector.Boolean), Gives: vector.Computed(vector.Boolean), Make: plain(negateBooleans)},
	}},
}

// ofNumbers returns the only overload of a function that takes count numbers and gives one.
func ofNumbers(count int, makeKernel func(Call) (Kernel, error)) []Overload {
	kinds := slices.Repeat(takes(vector.Number), count)
	return []Overload{{Takes: kinds, Gives: vector.Computed(vector.Number), Make: makeKernel}}
}

// An arithmetic is an operator on two numbers. The general function defines it. The other two are quicker ways to
// the very same values, since which of the three a row takes depends on the rows beside it.
type arithmetic struct {
	general func(a, b value.Number) (value.Number, bool)
	// ints takes two vectors of Ints. It returns false, with out in any state, if a result may not fit.
	ints func(out, a, b *vector.Vector) bool
	// floats, which may be nil, is used when one operand is all floats.
	floats func(out, a, b []float64)
}

var (
	addition       = arithmetic{value.Number.Add, addInts, addFloats}
	subtraction    = arithmetic{value.Number.Subtract, subtractInts, subtractFloats}
	multiplication = arithmetic{value.Number.Multiply, multiplyInts, multiplyFloats}
	division       = arithmetic{value.Number.Divide, divideInts, divideFloats}
	modulo         = arithmetic{value.Number.Remainder, remainderOfInts, nil}
	wholeDivision  = arithmetic{value.Number.Quotient, quotientOfInts, nil}
)

func (op arithmetic) kernel(Call) (Kernel, error) {
	var left, right floatBuffer
	return func(f *Frame) {
		a, b := f.Args[0], f.Args[1]
		switch {
		case a.Form == vector.Ints && b.Form == vector.Ints && op.ints(f.Out, a, b):
		case (a.Form == vector.Floats || b.Form == vector.Floats) && op.floats != nil:
			op.floats(f.Out.MakeFloats(f.Rows), left.of(a), right.of(b))
		default:
			mapNumbers(f, func(row int, x value.Number) value.Number {
				if b.IsNull(row) {
					return value.NullNumber
				}
				result, fits := op.general(x, b.Number(row))
				if !fits {
					f.Fail(row, Result, value.ErrOverflow)
					return value.NullNumber
				}
				return result
			})
		}
	}, nil
}

// mapNumbers is the general way through a function of numbers. It calls compute for each row in which the first
// argument is not NULL.
func mapNumbers(f *Frame, compute func(row int, n value.Number) value.Number) {
	out := f.Out.MakeWides(f.Rows)
	for row := range out {
		n := f.Args[0].Number(row)
		if !n.IsNull() {
			n = compute(row, n)
		}
		out[row] = n
	}
	f.Out.Narrow()
}

// magnitudeBits returns a value with at least as many bits as the magnitude of x needs, but for a power of two
// below zero, which gets one fewer. So if the OR of many such values has n bits, no magnitude is above 2^n.
func magnitudeBits(x int64) uint64 { return uint64(x ^ x>>63) }

// alignmentFactors returns what the digits of two vectors of Ints must be multiplied by to have the same scale.
func alignmentFactors(a, b *vector.Vector) (aFactor, bFactor int64, ok bool) {
	scale := max(a.Scale, b.Scale)
	aFactor, aFits := vector.Rescaled(1, scale-a.Scale)
	bFactor, bFits := vector.Rescaled(1, scale-b.Scale)
	return aFactor, bFactor, aFits && bFits
}

// staysSmall reports whether values with those magnitudeBits, times a factor, can be added to others like them.
func staysSmall(magnitudes uint64, factor int64) bool {
	return bits.Len64(magnitudes)+bits.Len64(uint64(factor-1)) <= 61
}

func addInts(out, a, b *vector.Vector) bool { return addSignedInts(out, a, b, 1) }

func subtractInts(out, a, b *vector.Vector) bool { return addSignedInts(out, a, b, -1) }

// addSignedInts computes a + sign*b.
func addSignedInts(out, a, b *vector.Vector, sign int64) bool {
	aFactor, bFactor, ok := alignmentFactors(a, b)
	xs := a.Ints
	ys := b.Ints[:len(xs)]
	sums := out.MakeInts(len(xs), max(a.Scale, b.Scale))[:len(xs)]
	signedFactor := sign * bFactor
	var xBits, yBits uint64
	for i, x := range xs {
		y := ys[i]
		xBits |= magnitudeBits(x)
		yBits |= magnitudeBits(y)
		sums[i] = x*aFactor + y*signedFactor
	}
	return ok && staysSmall(xBits, aFactor) && staysSmall(yBits, bFactor)
}

func multiplyInts(out, a, b *vector.Vector) bool {
	xs := a.Ints
	ys := b.Ints[:len(xs)]
	products := out.MakeInts(len(xs), a.Scale+b.Scale)[:len(xs)]
	var xBits, yBits uint64
	for i, x := range xs {
		y := ys[i]
		xBits |= magnitudeBits(x)
		yBits |= magnitudeBits(y)
		products[i] = x * y
	}
	return out.Scale <= value.MaxDigits && bits.Len64(xBits)+bits.Len64(yBits) <= 62
}

// exactFloatBits is how many bits of a whole number a float holds.
const exactFloatBits = 53

// divideInts follows [value.Number.Divide] while floats hold all the digits exactly.
func divideInts(out, a, b *vector.Vector) bool {
	if int(max(a.Scale, b.Scale)) >= len(vector.PowersOfTen) {
		return false
	}
	aPower := float64(vector.PowersOfTen[a.Scale])
	bPower := float64(vector.PowersOfTen[b.Scale])
	quotients := out.MakeFloats(len(a.Ints))
	var magnitudes uint64
	for i, x := range a.Ints {
		y := b.Ints[i]
		magnitudes |= magnitudeBits(x) | magnitudeBits(y)
		switch divisor := float64(y) / bPower; {
		case divisor <= 0 || divisor != math.Trunc(divisor):
			quotients[i] = float64(x) / aPower / divisor
		case divisor*aPower < 1<<exactFloatBits:
			quotients[i] = float64(x) / (divisor * aPower)
		default:
			return false
		}
	}
	return bits.Len64(magnitudes) <= exactFloatBits
}

func remainderOfInts(out, a, b *vector.Vector) bool {
	return divideAligned(out, a, b, max(a.Scale, b.Scale), func(x, y int64) int64 { return x % y })
}

func quotientOfInts(out, a, b *vector.Vector) bool {
	return divideAligned(out, a, b, 0, func(x, y int64) int64 { return x / y })
}

// divideAligned gives divide the digits of each row at one scale. A row whose divisor is 0 is NULL.
func divideAligned(out, a, b *vector.Vector, resultScale int8, divide func(x, y int64) int64) bool {
	aFactor, bFactor, ok := alignmentFactors(a, b)
	results := out.MakeInts(len(a.Ints), resultScale)
	var xBits, yBits uint64
	for i, x := range a.Ints {
		y := b.Ints[i]
		xBits |= magnitudeBits(x)
		yBits |= magnitudeBits(y)
		if y*bFactor == 0 {
			out.SetNull(i)
		} else {
			results[i] = divide(x*aFactor, y*bFactor)
		}
	}
	return ok && staysSmall(xBits, aFactor) && staysSmall(yBits, bFactor)
}

func addFloats(out, a, b []float64) {
	for i := range out {
		out[i] = a[i] + b[i]
	}
}

func subtractFloats(out, a, b []float64) {
	for i := range out {
		out[i] = a[i] - b[i]
	}
}

func multiplyFloats(out, a, b []float64) {
	for i := range out {
		out[i] = a[i] * b[i]
	}
}

func divideFloats(out, a, b []float64) {
	for i := range out {
		out[i] = a[i] / b[i]
	}
}

// A floatBuffer turns vectors of numbers into floats. The zero floatBuffer is ready for use.
type floatBuffer struct{ floats vector.Vector }

// of returns the nearest float to each row of v. The result lasts until the next call, and must not be changed.
func (b *floatBuffer) of(v *vector.Vector) []float64 {
	if v.Form == vector.Floats {
		return v.Floats
	}
	floats := b.floats.MakeFloats(v.Len())
	if v.Form == vector.Ints && int(v.Scale) < len(vector.PowersOfTen) {
		// Floats hold these powers exactly, so if they hold the digits too, a quotient is rounded just once.
		power := float64(vector.PowersOfTen[v.Scale])
		var magnitudes uint64
		for i, digits := range v.Ints {
			magnitudes |= magnitudeBits(digits)
			floats[i] = float64(digits) / power
		}
		if v.Scale == 0 || bits.Len64(magnitudes) <= exactFloatBits {
			return floats
		}
	}
	for row := range floats {
		floats[row] = 0
		if !v.IsNull(row) {
			floats[row] = v.Number(row).Float()
		}
	}
	return floats
}

func negateNumbers(f *Frame) {
	in := f.Args[0]
	if in.Form != vector.Ints || slices.Contains(in.Ints, math.MinInt64) {
		mapNumbers(f, func(_ int, n value.Number) value.Number { return n.Negate() })
		return
	}
	out := f.Out.MakeInts(f.Rows, in.Scale)
	for i, x := range in.Ints {
		out[i] = -x
	}
}

func negateBooleans(f *Frame) {
	out := f.Out.MakeInts(f.Rows, 0)
	for i, x := range f.Args[0].Ints {
		out[i] = x ^ 1
	}
}

// copyArgument is the kernel that gives its first argument, marks and all.
func copyArgument(f *Frame) { f.Out.Gather(f.Args[0], vector.Range(0, f.Rows)) }
