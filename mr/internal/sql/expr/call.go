package expr

import (
	"slices"
	"strings"
	"unicode"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/sql/kernel"
	"mapreduce/mr/internal/sql/syntax"
	"mapreduce/mr/internal/sql/vector"
)

// Call returns the call of a function or an operator in the table of package kernel.
func (b *Builder) Call(name string, place Place, args ...*Expr) *Expr {
	if null := b.untypedNull(name, place, args); null != nil {
		return null.At(place)
	}
	return b.finish(b.call(name, place, args))
}

// TryCall is Call, except that a row on which the kernel fails is NULL.
func (b *Builder) TryCall(name string, place Place, args ...*Expr) *Expr {
	e := b.call(name, place, args)
	e.Try = true
	return b.finish(e)
}

func (b *Builder) call(name string, place Place, args []*Expr) *Expr {
	index := b.chooseOverload(name, place, args)
	overload := kernel.Overloads(name)[index]
	e := &Expr{Op: Call, Type: overload.Gives, Name: name, Overload: index, Place: place}
	for i, arg := range args {
		e.Args = append(e.Args, b.Convert(arg, kindOf(overload, i)))
	}
	return e
}

// untypedNull returns a NULL of no kind if the call is always NULL, and its kind would only be a guess. In a table
// with no rows, day + 1 may as well be a date as a number. Otherwise it returns nil.
func (b *Builder) untypedNull(name string, place Place, args []*Expr) *Expr {
	isNull := func(e *Expr) bool { return e.Type.Kind == vector.Null }
	if !slices.ContainsFunc(args, isNull) {
		return nil
	}
	overloads := kernel.Overloads(name)
	chosen := overloads[b.chooseOverload(name, place, args)]
	isRival := func(o kernel.Overload) bool {
		return o.Gives != chosen.Gives && accepts(o, args) && b.totalCost(o, args) == b.totalCost(chosen, args)
	}
	switch {
	case !slices.ContainsFunc(overloads, isRival) || b.totalCost(chosen, args) >= never:
		return nil
	case !chosen.SeesNulls:
		return b.asNull(b.finish(b.call(name, place, args)), vector.Computed(vector.Null))
	case !slices.ContainsFunc(args, func(e *Expr) bool { return !isNull(e) }):
		return b.Coalesce(args[0].Place, args...)
	}
	return nil
}

func accepts(o kernel.Overload, args []*Expr) bool {
	return len(args) >= len(o.Takes)-o.Optional && (len(args) <= len(o.Takes) || o.Variadic)
}

func (b *Builder) totalCost(o kernel.Overload, args []*Expr) (total cost) {
	for i, arg := range args {
		total += b.cost(arg, kindOf(o, i))
	}
	return total
}

func kindOf(o kernel.Overload, argument int) vector.Kind {
	return o.Takes[min(argument, len(o.Takes)-1)]
}

// chooseOverload returns the overload that the arguments fit best. Even that may not fit them all.
func (b *Builder) chooseOverload(name string, place Place, args []*Expr) int {
	best, least, candidates := -1, cost(0), 0
	for i, o := range kernel.Overloads(name) {
		if !accepts(o, args) {
			continue
		}
		candidates++
		if total := b.totalCost(o, args); best < 0 || total < least {
			best, least = i, total
		}
	}
	if best < 0 {
		FailOnUsage(name, usageOf(name), place)
	}
	isOperator := !strings.ContainsFunc(name, unicode.IsLetter)
	hasKind := func(e *Expr) bool { return e.Type.Kind != vector.Boolean && !e.isQuoted() }
	isBinary := isOperator && len(args) == 2
	if isBinary && candidates > 1 && hasKind(args[0]) && hasKind(args[1]) && !b.fits(name, best, args) {
		syntax.Fail(place.Start, "%s cannot stand between %s and %s%s", name, nouns[args[0].Type.Kind],
			nouns[args[1].Type.Kind], operatorAdvice(args))
	}
	return best
}

func (b *Builder) fits(name string, overload int, args []*Expr) bool {
	for i, arg := range args {
		if b.cost(arg, kindOf(kernel.Overloads(name)[overload], i)) == never {
			return false
		}
	}
	return true
}

func operatorAdvice(args []*Expr) string {
	if args[0].Type.Kind == vector.Timestamp && args[1].Type.Kind == vector.Number {
		return "; a length of time is written as in INTERVAL 1 DAY"
	}
	return ""
}

func usageOf(name string) string {
	for _, function := range kernel.All() {
		if slices.Contains(function.Names, name) {
			return function.Usage
		}
	}
	return ""
}

// FailOnUsage reports that a function was given too few or too many arguments.
func FailOnUsage(name, usage string, place Place) {
	syntax.Fail(place.Start, "this function is called as %s(%s)", display.Line(name), usage)
}

// kernelFor returns a new kernel for a Call.
func kernelFor(e *Expr, env kernel.Env) (kernel.Kernel, error) {
	call := kernel.Call{Env: env, Types: Types(e.Args), Constants: make([]*vector.Vector, len(e.Args))}
	for i, arg := range e.Args {
		if arg.Op == Constant {
			call.Constants[i] = arg.Value()
		}
	}
	return kernel.Overloads(e.Name)[e.Overload].Make(call)
}
