package kernel

import (
	"errors"
	"math"

	"mapreduce/mr/internal/sql/value"
	"mapreduce/mr/internal/sql/vector"
)

var numberFunctions = []Function{
	{Names: []string{"round"}, Usage: "number[, places]", Topic: Numbers, Overloads: roundingToPlaces(value.Nearest),
		About: "the nearest number with so many decimal places, or none; a half goes away from 0"},
	{Names: []string{"trunc"}, Usage: "number[, places]", Topic: Numbers, Overloads: roundingToPlaces(value.TowardZero),
		About: "the number cut off after so many decimal places, or none"},
	{Names: []string{"floor"}, Usage: "number", Topic: Numbers, Overloads: ofNumbers(1, roundingKernel(value.Down)),
		About: "the greatest whole number that is not above it"},
	{Names: []string{"ceil", "ceiling"}, Usage: "number", Topic: Numbers,
		Overloads: ofNumbers(1, roundingKernel(value.Up)),
		About:     "the least whole number that is not below it"},
	{Names: []string{"abs"}, Usage: "number", Topic: Numbers, Overloads: ofNumbers(1, plain(absoluteNumbers)),
		About: "the number without its sign"},
	{Names: []string{"sign"}, Usage: "number", Topic: Numbers, Overloads: ofNumbers(1, plain(signsOfNumbers)),
		About: "-1, 0 or 1"},
	{Names: []string{"mod"}, Usage: "a, b", Topic: Numbers, Overloads: ofNumbers(2, modulo.kernel),
		About: "`a % b`: the remainder, with the sign of a"},
	{Names: []string{"sqrt"}, Usage: "number", Topic: Numbers, Overloads: ofFloat(math.Sqrt, checkSquareRoot),
		About: "the square root"},
	{Names: []string{"cbrt"}, Usage: "number", Topic: Numbers, Overloads: ofFloat(math.Cbrt, nil),
		About: "the cube root"},
	{Names: []string{"pow", "power"}, Usage: "base, exponent", Topic: Numbers, Overloads: ofNumbers(2, powerKernel),
		About: "the base to that power, as a float"},
	{Names: []string{"exp"}, Usage: "number", Topic: Numbers, Overloads: ofFloat(math.Exp, nil),
		About: "e to that power"},
	{Names: []string{"ln"}, Usage: "number", Topic: Numbers, Overloads: ofFloat(math.Log, checkLogarithm),
		About: "the natural logarithm"},
	{Names: []string{"log"}, Usage: "[base, ]number", Topic: Numbers,
		Overloads: append(ofFloat(commonLogarithm, checkLogarithm), ofNumbers(2, logarithmKernel)...),
		About:     "the logarithm to that base, or to 10"},
	{Names: []string{"log10"}, Usage: "number", Topic: Numbers, Overloads: ofFloat(commonLogarithm, checkLogarithm),
		About: "the logarithm to the base 10"},
	{Names: []string{"log2"}, Usage: "number", Topic: Numbers, Overloads: ofFloat(math.Log2, checkLogarithm),
		About: "the logarithm to the base 2"},
	{Names: []string{"pi"}, Topic: Numbers, Overloads: ofNumbers(0, plain(repeatPi)),
		About: "3.141592653589793"},
	{Names: []string{"isnan"}, Usage: "number", Topic: Numbers, Overloads: floatTest(math.IsNaN),
		About: "whether it is `nan`, as 0 / 0 is"},
	{Names: []string{"isinf"}, Usage: "number", Topic: Numbers,
		Overloads: floatTest(func(x float64) bool { return math.IsInf(x, 0) }),
		About:     "whether it is `inf` or `-inf`, as 1 / 0 is"},
	{Names: []string{"isfinite"}, Usage: "number", Topic: Numbers, Overloads: floatTest(isFiniteFloat),
		About: "whether it is neither infinite nor `nan`"},
	{Names: []string{"greatest"}, Usage: "value, ...", Topic: Numbers, Overloads: extremeOverloads(1),
		About: "the greatest of the values that are not NULL; they may also be times or texts"},
	{Names: []string{"least"}, Usage: "value, ...", Topic: Numbers, Overloads: extremeOverloads(-1),
		About: "the least of the values that are not NULL; they may also be times or texts"},

	// These have no kernels. The planner builds them, since they compute an argument only for the rows that need it.
	{Names: []string{"coalesce"}, Usage: "value, ...", Topic: Numbers,
		About: "the first of the values, of any type, that is not NULL"},
	{Names: []string{"ifnull"}, Usage: "a, b", Topic: Numbers, About: "a, or b if a is NULL"},
	{Names: []string{"nullif"}, Usage: "a, b", Topic: Numbers, About: "a, or NULL if a equals b"},
	{Names: []string{"if"}, Usage: "condition, a, b", Topic: Numbers, About: "a if the condition is true, or else b"},
}

var (
	errPlacesNotWhole = errors.New("is not a whole number")
	errNoSquareRoot   = errors.New("is negative, and so has no square root")
	errNoLogarithm    = errors.New("is not above 0, and so has no logarithm")
	errBadBase        = errors.New("cannot be the base of a logarithm")
)

func roundingToPlaces(r value.Rounding) []Overload {
	overloads := ofNumbers(2, roundingKernel(r))
	overloads[0].Optional = 1
	return overloads
}

// roundingKernel makes the kernel that rounds its first argument to the places in its second, or to none.
func roundingKernel(r value.Rounding) func(Call) (Kernel, error) {
	return func(call Call) (Kernel, error) {
		fixedPlaces, isFixed := int64(0), len(call.Types) == 1
		if !isFixed && call.Constants[1] != nil {
			fixedPlaces, isFixed = call.Constants[1].Number(0).Int64()
		}
		return func(f *Frame) {
			if isFixed && roundInts(f.Out, f.Args[0], fixedPlaces, r) {
				return
			}
			mapNumbers(f, func(row int, n value.Number) value.Number {
				places, isWhole := fixedPlaces, isFixed
				if !isFixed {
					places, isWhole = f.Args[1].Number(row).Int64()
				}
				if !isWhole {
					f.Fail(row, 1, errPlacesNotWhole)
					return value.NullNumber
				}
				rounded, fits := n.Round(int(places), r)
				if !fits {
					f.Fail(row, Result, value.ErrOverflow)
				}
				return rounded
			})
		}, nil
	}
}

// roundInts is the quick way to round. It returns false for the cases that it does not cover.
func roundInts(out, in *vector.Vector, places int64, r value.Rounding) bool {
	if in.Form != vector.Ints || places < 0 || int(in.Scale) >= len(vector.PowersOfTen) {
		return false
	}
	if places >= int64(in.Scale) {
		copy(out.MakeInts(len(in.Ints), in.Scale), in.Ints)
		return true
	}
	unit := vector.PowersOfTen[int64(in.Scale)-places]
	rounded := out.MakeInts(len(in.Ints), int8(places))
	for i, digits := range in.Ints {
		rounded[i] = r.Divide(digits, unit)
	}
	return true
}

func absoluteNumbers(f *Frame) {
	if in := f.Args[0]; in.Form == vector.Ints {
		out := f.Out.MakeInts(f.Rows, in.Scale)
		var signs int64
		for i, x := range in.Ints {
			out[i] = max(x, -x)
			signs |= out[i]
		}
		if signs >= 0 { // Only the least int64 stays negative.
			return
		}
	}
	mapNumbers(f, func(_ int, n value.Number) value.Number { return n.Abs() })
}

func signsOfNumbers(f *Frame) {
	out := f.Out.MakeInts(f.Rows, 0)
	for row := range out {
		out[row] = int64(f.Args[0].Number(row).Sign())
	}
}

// ofFloat returns the overload of a function of one float. check, which may be nil, refuses an argument.
func ofFloat(compute func(float64) float64, check func(float64) error) []Overload {
	return ofNumbers(1, func(Call) (Kernel, error) {
		var buffer floatBuffer
		return func(f *Frame) {
			in := buffer.of(f.Args[0])
			if check != nil {
				checkFloats(f, 0, in, check)
			}
			out := f.Out.MakeFloats(f.Rows)
			for i, x := range in {
				out[i] = compute(x)
			}
		}, nil
	})
}

func checkFloats(f *Frame, argument int, floats []float64, check func(float64) error) {
	for row, x := range floats {
		if err := check(x); err != nil {
			f.Fail(row, argument, err)
		}
	}
}

func checkSquareRoot(x float64) error {
	if x < 0 {
		return errNoSquareRoot
	}
	return nil
}

func checkLogarithm(x float64) error {
	if x <= 0 {
		return errNoLogarithm
	}
	return nil
}

// commonLogarithm is exact for the powers of ten, where math.Log10 can fall just short and so mislead floor.
func commonLogarithm(x float64) float64 {
	logarithm := math.Log10(x)
	if whole := math.Round(logarithm); isFiniteFloat(whole) && math.Pow10(int(whole)) == x {
		return whole
	}
	return logarithm
}

func logarithmKernel(Call) (Kernel, error) {
	var left, right floatBuffer
	return func(f *Frame) {
		bases, numbers := left.of(f.Args[0]), right.of(f.Args[1])
		out := f.Out.MakeFloats(f.Rows)
		for row, base := range bases {
			switch {
			case base <= 0 || base == 1:
				f.Fail(row, 0, errBadBase)
			case numbers[row] <= 0:
				f.Fail(row, 1, errNoLogarithm)
			}
			out[row] = commonLogarithm(numbers[row]) / commonLogarithm(base)
		}
	}, nil
}

func powerKernel(Call) (Kernel, error) {
	var left, right floatBuffer
	return func(f *Frame) {
		bases, exponents := left.of(f.Args[0]), right.of(f.Args[1])
		out := f.Out.MakeFloats(f.Rows)
		for i := range out {
			out[i] = math.Pow(bases[i], exponents[i])
		}
	}, nil
}

func repeatPi(f *Frame) {
	out := f.Out.MakeFloats(f.Rows)
	for i := range out {
		out[i] = math.Pi
	}
}

func isFiniteFloat(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// floatTest returns the overload of a function that says whether a number passes a test.
func floatTest(test func(float64) bool) []Overload {
	overloads := ofNumbers(1, func(Call) (Kernel, error) {
		var buffer floatBuffer
		return func(f *Frame) {
			out := f.Out.MakeInts(f.Rows, 0)
			for i, x := range buffer.of(f.Args[0]) {
				out[i] = oneIf(test(x))
			}
		}, nil
	})
	overloads[0].Gives = vector.Computed(vector.Boolean)
	return overloads
}
