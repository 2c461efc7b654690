package expr

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/record"
	"mapreduce/mr/internal/sql/kernel"
	"mapreduce/mr/internal/sql/vector"
)

// A Program computes some expressions for a batch. It belongs to one goroutine.
//
// It is a list of steps, one for each distinct part of the expressions, so a part that they share is computed once.
// A part that only some rows need, such as a branch of a CASE, is a program of its own.
type Program struct {
	// Faults lists the rows of the last run that are bad, perhaps more than once. The part that failed is NULL.
	Faults []Fault

	env     kernel.Env
	steps   []func()
	known   map[signature]*result
	results []*result
	outputs []*vector.Vector

	// These describe the current run.
	batch *vector.Batch
	rows  []int32 // nil for all
	n     int
}

// A Fault says why a row is bad.
type Fault struct {
	Row   int32 // in the batch
	Cause error
}

// A result is where a step leaves its vector.
type result struct {
	*vector.Vector
	index int
}

// A signature is equal for two parts only if they have the same value.
type signature struct {
	op         Op
	id         ColumnID
	t          vector.Type
	name, cell string
	overload   int
	try        bool
	args       string
}

// Compile returns the program for some expressions whose column ids are indexes in the batch.
func Compile(env kernel.Env, exprs ...*Expr) *Program {
	p := &Program{env: env, known: map[signature]*result{}, outputs: make([]*vector.Vector, len(exprs))}
	for _, e := range exprs {
		p.results = append(p.results, p.compile(e))
	}
	return p
}

// Run returns a vector for each expression, with its value for the given rows of the batch, or for all if rows is
// nil. The vectors are valid until the next run.
func (p *Program) Run(batch *vector.Batch, rows []int32) []*vector.Vector {
	p.batch, p.rows, p.n = batch, rows, len(rows)
	if rows == nil || len(rows) == batch.Rows {
		p.rows, p.n = nil, batch.Rows
	}
	p.Faults = p.Faults[:0]
	for _, step := range p.steps {
		step()
	}
	for i, r := range p.results {
		p.outputs[i] = r.Vector
	}
	return p.outputs
}

// Select runs a program of one condition on some rows, which are in ascending order, and returns those for which it
// is true. The result overwrites rows.
func (p *Program) Select(batch *vector.Batch, rows []int32) []int32 {
	if len(rows) == 0 { // Run would take nil for all rows.
		p.Faults = p.Faults[:0]
		return rows
	}
	holds := p.Run(batch, rows)[0]
	truths, kept := holds.Ints[:len(rows)], 0
	if len(holds.Marks) == 0 {
		for i, row := range rows { // This loop has no branch that depends on the data.
			rows[kept] = row
			kept += int(truths[i])
		}
		return rows[:kept]
	}
	for i, row := range rows {
		if truths[i] != 0 && !holds.IsNull(i) {
			rows[kept] = row
			kept++
		}
	}
	return rows[:kept]
}

// rowAt returns the row of the batch that an index in the program's vectors stands for.
func (p *Program) rowAt(index int) int32 {
	if p.rows == nil {
		return int32(index)
	}
	return p.rows[index]
}

func (p *Program) compile(e *Expr) *result {
	if e.Op == And || e.Op == Or || e.Op == Case || e.Op == Coalesce {
		return p.compileChoice(e)
	}
	var args []*result
	var indexes []byte
	for _, arg := range e.Args {
		args = append(args, p.compile(arg))
		indexes = append(strconv.AppendInt(indexes, int64(args[len(args)-1].index), 10), ' ')
	}
	s := signature{e.Op, e.ID, e.Type, e.Name, e.Cell, e.Overload, e.Try, string(indexes)}
	if p.known[s] == nil {
		out := p.newResult()
		p.steps = append(p.steps, p.stepFor(e, args, out))
		p.known[s] = out
	}
	return p.known[s]
}

// newResult returns the result of the step that is added next.
func (p *Program) newResult() *result { return &result{&vector.Vector{}, len(p.steps)} }

func (p *Program) stepFor(e *Expr, args []*result, out *result) func() {
	switch e.Op {
	case Column:
		return p.columnStep(e.ID, out)
	case Constant:
		return p.constantStep(e.Value(), out)
	case Null:
		return func() { out.MakeNulls(p.n, e.Type) }
	case IsNull:
		return func() { testNulls(out.MakeInts(p.n, 0), args[0].Marks) }
	case In:
		return p.inStep(e, args[0], out)
	case Same:
		return p.sameStep(e.Args[0].Type, args, out)
	}
	return p.callStep(e, args, out)
}

func (p *Program) columnStep(id ColumnID, out *result) func() {
	selected := out.Vector
	return func() {
		out.Vector = p.batch.Columns[id]
		if p.rows != nil {
			selected.Gather(out.Vector, p.rows)
			out.Vector = selected
		}
	}
}

func (p *Program) constantStep(value *vector.Vector, out *result) func() {
	var repeated vector.Vector
	return func() {
		if repeated.Len() < p.n || p.n == 0 {
			repeated.Repeat(value, p.n)
		}
		*out.Vector = repeated.Head(p.n)
	}
}

func testNulls(truths []int64, marks []vector.Mark) {
	clear(truths)
	for row, mark := range marks {
		if mark == vector.IsNull {
			truths[row] = 1
		}
	}
}

func (p *Program) callStep(e *Expr, args []*result, out *result) func() {
	k, err := kernelFor(e, p.env)
	if err != nil {
		panic(err) // The builder has made the same kernel.
	}
	seesNulls := kernel.Overloads(e.Name)[e.Overload].SeesNulls
	f := &kernel.Frame{Args: make([]*vector.Vector, len(args)), Out: out.Vector}
	return func() {
		f.Rows, f.Failures = p.n, f.Failures[:0]
		for i, arg := range args {
			f.Args[i] = arg.Vector
		}
		k(f)
		for _, failure := range f.Failures {
			hasNull := slices.ContainsFunc(f.Args, func(v *vector.Vector) bool { return v.IsNull(failure.Row) })
			if !e.Try && (seesNulls || !hasNull) {
				p.Faults = append(p.Faults, Fault{p.rowAt(failure.Row), describeFailure(e, f, failure)})
			}
			out.SetNull(failure.Row)
		}
		for i := 0; !seesNulls && i < len(args); i++ {
			out.AddNulls(f.Args[i])
		}
	}
}

func describeFailure(e *Expr, f *kernel.Frame, failure kernel.Failure) error {
	if failure.Argument == kernel.Result {
		return fmt.Errorf("%s %w", display.Line(e.Source), failure.Cause)
	}
	arg, v := e.Args[failure.Argument], f.Args[failure.Argument]
	switch {
	case v.Form == vector.Texts:
		return valueError(arg, v.Texts[failure.Row], failure.Cause)
	case arg.Type.Kind == vector.Number:
		return valueError(arg, string(v.Number(failure.Row).Trim().Append(nil)), failure.Cause)
	}
	return fmt.Errorf("%s %w", display.Line(arg.Source), failure.Cause)
}

var errHasClock = errors.New("has a time of day")

// valueError says what is wrong with one value of an expression.
func valueError(e *Expr, text string, cause error) error {
	switch e.Op {
	case Column:
		return record.ColumnError(e.Source, text, cause)
	case Constant:
		return fmt.Errorf("%s %w", display.Line(e.Source), cause)
	}
	return fmt.Errorf("%s is %s, which %w", display.Line(e.Source), display.Excerpt(text), cause)
}
