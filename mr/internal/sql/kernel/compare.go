package kernel

import (
	"cmp"
	"strings"

	"mapreduce/mr/internal/sql/value"
	"mapreduce/mr/internal/sql/vector"
)

var comparisonOperators = []Function{
	comparison{}.entry("="),
	comparison{invert: 1}.entry("<>"),
	comparison{less: true}.entry("<"),
	comparison{less: true, invert: 1}.entry(">="),
	comparison{less: true, swap: true}.entry(">"),
	comparison{less: true, swap: true, invert: 1}.entry("<="),
}

// A comparison is one of the six operators, in terms of = and <. For example, a <= b is not (b < a).
type comparison struct {
	less   bool  // the test is < and not =
	swap   bool  // the operands change places
	invert int64 // 1 if the result is negated
}

func (c comparison) entry(name string) Function {
	entry := Function{Names: []string{name}}
	for _, kind := range takes(vector.Number, vector.Timestamp, vector.Boolean, vector.Interval, vector.Text) {
		entry.Overloads = append(entry.Overloads, Overload{
			Takes: takes(kind, kind),
			Gives: vector.Computed(vector.Boolean),
			Make:  func(Call) (Kernel, error) { return c.kernel(kind), nil },
		})
	}
	return entry
}

func (c comparison) kernel(kind vector.Kind) Kernel {
	var left, right floatBuffer
	return func(f *Frame) {
		a, b := f.Args[0], f.Args[1]
		if c.swap {
			a, b = b, a
		}
		out := f.Out.MakeInts(f.Rows, 0)
		switch {
		case kind == vector.Text:
			compareSlices(c, out, a.Texts, b.Texts)
		case kind == vector.Interval:
			c.byOrder(out, a, b, func(row int) int { return orderOfIntervals(a.Texts[row], b.Texts[row]) })
		case a.Form == vector.Ints && b.Form == vector.Ints && c.ints(out, a, b):
		case a.Form == vector.Floats && b.Form != vector.Wides, b.Form == vector.Floats && a.Form != vector.Wides:
			c.floats(out, left.of(a), right.of(b))
		default:
			c.byOrder(out, a, b, func(row int) int { return value.Compare(a.Number(row), b.Number(row)) })
		}
	}
}

// oneIf returns a boolean as a vector holds it. It compiles to code without a branch.
func oneIf(condition bool) int64 {
	if condition {
		return 1
	}
	return 0
}

func compareSlices[T int64 | string](c comparison, out []int64, a, b []T) {
	a = a[:len(out)]
	b = b[:len(out)]
	if c.less {
		for i := range out {
			out[i] = oneIf(a[i] < b[i]) ^ c.invert
		}
		return
	}
	for i := range out {
		out[i] = oneIf(a[i] == b[i]) ^ c.invert
	}
}

// ints compares two vectors of Ints. It returns false if their digits do not fit in int64s at one scale.
func (c comparison) ints(out []int64, a, b *vector.Vector) bool {
	switch {
	case a.Scale < b.Scale:
		if !rescaleInto(out, a, b.Scale) {
			return false
		}
		compareSlices(c, out, out, b.Ints)
	case a.Scale > b.Scale:
		if !rescaleInto(out, b, a.Scale) {
			return false
		}
		compareSlices(c, out, a.Ints, out)
	default:
		compareSlices(c, out, a.Ints, b.Ints)
	}
	return true
}

// rescaleInto sets out to the digits of v at a greater scale. It returns false if they may not fit.
func rescaleInto(out []int64, v *vector.Vector, scale int8) bool {
	factor, fits := vector.Rescaled(1, scale-v.Scale)
	var magnitudes uint64
	for i, digits := range v.Ints[:len(out)] {
		magnitudes |= magnitudeBits(digits)
		out[i] = digits * factor
	}
	return fits && staysSmall(magnitudes, factor)
}

// floats compares as [value.Compare] does: NaN equals NaN, and is above all other floats.
func (c comparison) floats(out []int64, a, b []float64) {
	for i := range out {
		x, y := a[i], b[i]
		if c.less {
			out[i] = oneIf(!(x >= y))&oneIf(x == x) ^ c.invert
		} else {
			out[i] = (oneIf(x == y) | oneIf(x != x)&oneIf(y != y)) ^ c.invert
		}
	}
}

// byOrder is the general way through a comparison. It calls order for the rows in which neither operand is NULL.
func (c comparison) byOrder(out []int64, a, b *vector.Vector, order func(row int) int) {
	for row := range out {
		switch {
		case a.IsNull(row) || b.IsNull(row):
			out[row] = 0
		case c.less:
			out[row] = oneIf(order(row) < 0) ^ c.invert
		default:
			out[row] = oneIf(order(row) == 0) ^ c.invert
		}
	}
}

// orderOfIntervals orders two computed intervals by their lengths.
func orderOfIntervals(a, b string) int {
	x, _ := value.ParseInterval(a) // A computed interval always parses.
	y, _ := value.ParseInterval(b)
	return cmp.Compare(x.TotalMicros(), y.TotalMicros())
}

// extremeOverloads returns the overloads of greatest, for a sign of 1, or of least, for -1.
func extremeOverloads(sign int) []Overload {
	var overloads []Overload
	kinds := takes(vector.Number, vector.Date, vector.Timestamp, vector.Interval, vector.Boolean, vector.Text)
	for _, kind := range kinds {
		kernel := func(f *Frame) { extremeNumbers(f, sign) }
		switch kind {
		case vector.Interval:
			kernel = func(f *Frame) { extremeTexts(f, sign, orderOfIntervals) }
		case vector.Text:
			kernel = func(f *Frame) { extremeTexts(f, sign, strings.Compare) }
		}
		overloads = append(overloads, Overload{
			Takes: takes(kind), Variadic: true, Gives: vector.Computed(kind), SeesNulls: true, Make: plain(kernel),
		})
	}
	return overloads
}

// extremeNumbers also serves times and booleans, which are held as whole numbers.
func extremeNumbers(f *Frame, sign int) {
	out := f.Out.MakeWides(f.Rows)
	for row := range out {
		best := value.NullNumber
		for _, arg := range f.Args {
			n := arg.Number(row)
			if best.IsNull() || !n.IsNull() && sign*value.Compare(n, best) > 0 {
				best = n
			}
		}
		out[row] = best
	}
	f.Out.Narrow()
}

func extremeTexts(f *Frame, sign int, order func(a, b string) int) {
	out := f.Out.MakeTexts(f.Rows)
	for row := range out {
		found := false
		for _, arg := range f.Args {
			if !arg.IsNull(row) && (!found || sign*order(arg.Texts[row], out[row]) > 0) {
				out[row] = arg.Texts[row]
				found = true
			}
		}
		if !found {
			f.Out.SetNull(row)
		}
	}
}
