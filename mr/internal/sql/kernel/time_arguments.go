package kernel

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"mapreduce/mr/internal/sql/value"
	"mapreduce/mr/internal/sql/vector"
)

var (
	errTimeFraction = errors.New("is not a whole number")
	errTimeAmount   = errors.New("is out of range for a time")
)

// withTimeConstant makes the kernel of a function that needs one argument, a unit or a format, to be a constant text.
// An error from makeKernel is blamed on that argument.
func withTimeConstant(c Call, argument int, what string, makeKernel func(text string) (Kernel, error)) (Kernel, error) {
	constant := c.Constants[argument]
	if constant == nil {
		return nil, &ArgumentError{argument, fmt.Errorf("the %s must be the same for all rows", what)}
	}
	if constant.IsNull(0) {
		return nil, &ArgumentError{argument, fmt.Errorf("the %s is NULL", what)}
	}
	k, err := makeKernel(strings.Clone(constant.Texts[0]))
	if err != nil {
		return nil, &ArgumentError{argument, err}
	}
	return k, nil
}

// An intervalArgument parses the intervals of one argument, and does so only once if it is a constant.
type intervalArgument struct {
	argument   int
	isConstant bool
	parsed     []value.Interval
}

func newIntervalArgument(c Call, argument int) *intervalArgument {
	return &intervalArgument{argument: argument, isConstant: c.Constants[argument] != nil}
}

// read returns an interval for each row. That of a NULL is zero.
func (a *intervalArgument) read(f *Frame) []value.Interval {
	if !a.isConstant {
		a.parsed = a.parsed[:0]
	}
	texts := f.Args[a.argument].Texts
	for row := len(a.parsed); row < f.Rows; row++ {
		v, err := value.ParseInterval(texts[row])
		if err != nil {
			f.Fail(row, a.argument, err)
		}
		a.parsed = append(a.parsed, v)
	}
	return a.parsed[:f.Rows]
}

// timeCount returns a row of a number argument, which must be whole and at most limit in size. Otherwise it fails the
// row and returns 0.
func timeCount(f *Frame, argument, row int, limit int64) int64 {
	v := f.Args[argument]
	var n float64
	if v.Form == vector.Ints && v.Scale == 0 {
		n = float64(v.Ints[row])
	} else if !v.IsNull(row) {
		n = v.Number(row).Float()
	}
	switch {
	case n != math.Trunc(n):
		f.Fail(row, argument, errTimeFraction)
	case math.Abs(n) > float64(limit):
		f.Fail(row, argument, errTimeAmount)
	default:
		return int64(n)
	}
	return 0
}

// timeAmount returns a row of a number argument times a unit, rounded to a whole number. If that overflows, it fails
// the row and returns 0.
func timeAmount(f *Frame, argument, row int, unit int64) int64 {
	v := f.Args[argument]
	if v.Form == vector.Ints && v.Scale <= 6 {
		const safe = math.MaxInt64 / 1_000_000
		digits, power := v.Ints[row], vector.PowersOfTen[v.Scale]
		if unit%power == 0 && digits > -safe && digits < safe {
			return digits * (unit / power)
		}
	}
	if v.IsNull(row) {
		return 0
	}
	n, fits := v.Number(row).Multiply(value.Exact(unit, 0))
	if fits && n.IsFloat() && math.Abs(n.Float()) < math.MaxInt64 {
		return int64(math.RoundToEven(n.Float()))
	}
	if fits {
		n, fits = n.Round(0, value.Nearest)
	}
	if n = n.Trim(); !fits || !n.IsSmall() {
		f.Fail(row, argument, errTimeAmount)
		return 0
	}
	return int64(n.Lo)
}
