package kernel

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"mapreduce/mr/internal/sql/vector"
)

// This file has the adaptors that turn a function of one row's texts into a kernel.

// ofTexts is the overload of a function that takes count texts.
func ofTexts(count int, gives vector.Kind, k Kernel) []Overload {
	kinds := make([]vector.Kind, count)
	for i := range kinds {
		kinds[i] = vector.Text
	}
	return []Overload{{Takes: kinds, Gives: vector.Computed(gives), Make: plain(k)}}
}

// textToText is the overload of a function whose result is a part of its argument, or is kept in out.
func textToText(change func(out *vector.Vector, text string) string) []Overload {
	return ofTexts(1, vector.Text, func(f *Frame) {
		out := f.Out.MakeTexts(f.Rows)
		for row, text := range f.Args[0].Texts[:f.Rows] {
			out[row] = change(f.Out, text)
		}
	})
}

func textToInt(measure func(string) int) []Overload {
	return ofTexts(1, vector.Number, func(f *Frame) {
		out := f.Out.MakeInts(f.Rows, 0)
		for row, text := range f.Args[0].Texts[:f.Rows] {
			out[row] = int64(measure(text))
		}
	})
}

func textsToBoolean(test func(a, b string) bool) []Overload {
	return ofTexts(2, vector.Boolean, func(f *Frame) {
		out := f.Out.MakeInts(f.Rows, 0)
		for row, text := range f.Args[0].Texts[:f.Rows] {
			out[row] = oneIfTrue(test(text, f.Args[1].Texts[row]))
		}
	})
}

func oneIfTrue(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

var errNotAnIndex = errors.New("is not a whole number of at most 32 bits")

// indexAt reads one row of a numeric argument as a position or a count. If it is none, the row fails, and the
// result is 0.
func (f *Frame) indexAt(row, argument int) int {
	v := f.Args[argument]
	if v.Form == vector.Ints && v.Scale == 0 && v.Ints[row] == int64(int32(v.Ints[row])) {
		return int(v.Ints[row])
	}
	if v.IsNull(row) {
		return 0
	}
	n := v.Number(row).Float()
	if n != math.Trunc(n) || math.Abs(n) > math.MaxInt32 {
		f.Fail(row, argument, errNotAnIndex)
		return 0
	}
	return int(n)
}

// constantText returns an optional argument that must be the same in all rows. It is empty if left off or NULL.
func (c Call) constantText(argument int, noun string) (string, error) {
	switch {
	case argument >= len(c.Types):
		return "", nil
	case c.Constants[argument] == nil:
		return "", &ArgumentError{argument, fmt.Errorf("the %s must be a text in single quotes", noun)}
	}
	return c.Constants[argument].Texts[0], nil
}

// A parsedArgument is a text argument, such as a pattern, that has to be parsed before it is used. A constant is
// parsed once, and any other whenever it differs from the row before.
type parsedArgument[T any] struct {
	argument int
	parse    func(string) (T, error) // its error completes a sentence about the text
	isFixed  bool
	text     string
	value    T
	err      error
}

// parseArgument returns an [*ArgumentError], which names the argument by noun, for a constant that does not parse.
func parseArgument[T any](
	c Call, argument int, noun string, parse func(string) (T, error),
) (*parsedArgument[T], error) {
	p := &parsedArgument[T]{argument: argument, parse: parse}
	if constant := c.Constants[argument]; constant != nil && !constant.IsNull(0) {
		p.isFixed = true
		p.text = strings.Clone(constant.Texts[0])
	}
	p.value, p.err = parse(p.text)
	if p.isFixed && p.err != nil {
		return nil, &ArgumentError{argument, fmt.Errorf("the %s %w", noun, p.err)}
	}
	return p, nil
}

// at returns the argument's value in a row. If it has none, the row fails, and the result is false.
func (p *parsedArgument[T]) at(f *Frame, row int) (T, bool) {
	if p.isFixed {
		return p.value, true
	}
	if text := f.Args[p.argument].Texts[row]; text != p.text {
		p.text = strings.Clone(text)
		p.value, p.err = p.parse(p.text)
	}
	if p.err != nil {
		f.Fail(row, p.argument, p.err)
	}
	return p.value, p.err == nil
}

// withPrintedArguments returns o with a kernel that gets each argument of kind Any as a [vector.Dynamic] value: the
// printed text, marked Literal unless it is a string. A field stays as it was typed.
func withPrintedArguments(o Overload) Overload {
	return withDynamicArguments(o, func(t vector.Type) bool { return t.Field && t.Kind != vector.JSON })
}

// withJSONArguments is withPrintedArguments, except that a field such as +5 or TRUE gets JSON's spelling and mark.
func withJSONArguments(o Overload) Overload {
	return withDynamicArguments(o, func(vector.Type) bool { return false })
}

func withDynamicArguments(o Overload, staysAsTyped func(vector.Type) bool) Overload {
	kinds, makeKernel := o.Takes, o.Make
	o.Make = func(c Call) (Kernel, error) {
		k, err := makeKernel(c)
		if err != nil {
			return nil, err
		}
		printers := make([]Kernel, len(c.Types))
		for i, t := range c.Types {
			if kinds[min(i, len(kinds)-1)] != Any || t.Kind == vector.Text || staysAsTyped(t) {
				continue
			}
			conversion := Call{Env: c.Env, Types: c.Types[i : i+1], Constants: c.Constants[i : i+1]}
			printers[i], err = convertToDynamic(conversion)
			if err != nil {
				return nil, err
			}
		}
		return printThen(printers, k), nil
	}
	return o
}

// printThen runs k on the results of printers. An argument whose printer is nil is passed as it is.
func printThen(printers []Kernel, k Kernel) Kernel {
	printed := make([]vector.Vector, len(printers))
	args := make([]*vector.Vector, len(printers))
	var inner Frame
	return func(f *Frame) {
		given := f.Args
		copy(args, given)
		for i, printer := range printers {
			if printer != nil {
				inner = Frame{Rows: f.Rows, Args: given[i : i+1], Out: &printed[i]}
				printer(&inner)
				printed[i].AddNulls(given[i])
				args[i] = &printed[i]
			}
		}
		f.Args = args
		k(f)
		f.Args = given
	}
}
