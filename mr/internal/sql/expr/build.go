package expr

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/number"
	"mapreduce/mr/internal/sql/kernel"
	"mapreduce/mr/internal/sql/rows"
	"mapreduce/mr/internal/sql/syntax"
	"mapreduce/mr/internal/sql/value"
	"mapreduce/mr/internal/sql/vector"
)

// MaxSize is the most nodes in an expression. A short text can pass it, since an alias or a BETWEEN repeats its parts.
const MaxSize = 200_000

// A Builder makes the expressions of one query. Its methods call [syntax.Fail] for a mistake.
type Builder struct {
	Env    kernel.Env
	lastID ColumnID
}

// NewColumn returns a column that is unlike any other.
func (b *Builder) NewColumn(t vector.Type, place Place) *Expr {
	b.lastID++
	return &Expr{Op: Column, ID: b.lastID, Type: t, Place: place}
}

// ColumnFor returns a new column that can hold the values of an expression.
func (b *Builder) ColumnFor(e *Expr) *Expr { return b.NewColumn(e.Type, e.Place) }

func constant(v *vector.Vector, t vector.Type, place Place) *Expr {
	var encoder rows.Encoder
	encoder.Encode([]*vector.Vector{v}, 1)
	return &Expr{Op: Constant, Type: t, Cell: encoder.Text(), Place: place}
}

// Value returns a constant as a vector of one row.
func (e *Expr) Value() *vector.Vector {
	return rows.NewDecoder([]vector.Type{e.Type}, []int{0}).Decode(e.Cell).Columns[0]
}

// NullOf returns the constant NULL of a type.
func NullOf(t vector.Type, place Place) *Expr {
	return &Expr{Op: Constant, Type: t, Cell: rows.Null, Place: place}
}

// TextOf returns a constant text.
func TextOf(text string, place Place) *Expr {
	return constant(&vector.Vector{Texts: []string{text}}, vector.Computed(vector.Text), place)
}

// IntOf returns a constant of a kind that is held as Ints.
func IntOf(n int64, kind vector.Kind, place Place) *Expr {
	return &Expr{Op: Constant, Type: vector.Computed(kind), Cell: strconv.FormatInt(n, 10) + "|", Place: place}
}

// BooleanOf returns the constant true or false.
func BooleanOf(is bool, place Place) *Expr {
	if is {
		return IntOf(1, vector.Boolean, place)
	}
	return IntOf(0, vector.Boolean, place)
}

// NumberOf returns the constant that a numeral stands for.
func NumberOf(numeral string, place Place) *Expr {
	n, err := value.Parse(numeral, number.Point)
	if err != nil {
		syntax.Fail(place.Start, "this number %v", err)
	}
	return constant(&vector.Vector{Form: vector.Wides, Wides: []value.Number{n}}, vector.Computed(vector.Number), place)
}

// IsNullConstant reports whether the expression is the constant NULL.
func (e *Expr) IsNullConstant() bool { return e.Op == Constant && e.Cell == rows.Null }

// isQuoted reports whether the expression is a constant text, which takes the type of what stands beside it.
func (e *Expr) isQuoted() bool {
	return e.Op == Constant && e.Type == vector.Computed(vector.Text) && !e.IsNullConstant()
}

// finish checks a new node, and computes it at once if all its arguments are constants.
func (b *Builder) finish(e *Expr) *Expr {
	folded, fault := b.fold(e)
	if fault != nil {
		syntax.Fail(e.Start, "%v", fault)
	}
	return folded
}

// fold is finish, except that it returns the error of a constant that cannot be computed.
func (b *Builder) fold(e *Expr) (*Expr, error) {
	e.measure()
	if e.size > MaxSize {
		syntax.Fail(e.Start, "this expression has more than the limit of %s, once its aliases are written out",
			display.Count(MaxSize, "part"))
	}
	if e.Op == Call {
		b.checkCall(e)
	}
	if slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.Op != Constant }) {
		return e, nil
	}
	program := Compile(b.Env, e)
	result := program.Run(&vector.Batch{Rows: 1}, nil)[0]
	if len(program.Faults) > 0 {
		return nil, program.Faults[0].Cause
	}
	return constant(result, e.Type, e.Place), nil
}

func (b *Builder) checkCall(e *Expr) {
	_, err := kernelFor(e, b.Env)
	if wrong, ok := errors.AsType[*kernel.ArgumentError](err); ok && wrong.Argument >= 0 {
		syntax.Fail(e.Args[wrong.Argument].Start, "%s", display.Text(err.Error()))
	}
	if err != nil {
		syntax.Fail(e.Start, "%s", display.Text(err.Error()))
	}
}

// Logic returns the And or the Or of one or more conditions.
func (b *Builder) Logic(op Op, place Place, operands ...*Expr) *Expr {
	e := &Expr{Op: op, Type: vector.Computed(vector.Boolean), Place: place}
	for _, operand := range operands {
		e.Args = append(e.Args, b.Convert(operand, vector.Boolean))
	}
	if len(e.Args) == 1 {
		return e.Args[0]
	}
	return b.finish(e)
}

// Joined is Logic for conditions that the planner has put together, and that have no text of their own.
func (b *Builder) Joined(op Op, operands ...*Expr) *Expr {
	var sources []string
	for _, operand := range operands {
		sources = append(sources, operand.Source)
	}
	source := strings.Join(sources, " and ")
	if op == Or {
		source = "(" + strings.Join(sources, " or ") + ")"
	}
	return b.Logic(op, Place{source, operands[0].Start}, operands...)
}

// Not returns the opposite of a condition.
func (b *Builder) Not(place Place, condition *Expr) *Expr {
	return b.Call("not", place, b.Convert(condition, vector.Boolean))
}

// IsNull returns the test of whether a value is NULL.
func (b *Builder) IsNull(place Place, e *Expr) *Expr {
	return b.finish(&Expr{Op: IsNull, Type: vector.Computed(vector.Boolean), Args: []*Expr{e}, Place: place})
}

// Same returns the test of whether two values of one type would be in one group.
func (b *Builder) Same(x, y *Expr) *Expr {
	place := Place{x.Source + " is the same", x.Start}
	return b.finish(&Expr{Op: Same, Type: vector.Computed(vector.Boolean), Args: []*Expr{x, y}, Place: place})
}

// Case returns the first result whose condition is true. parts has conditions and results in turn, and then the
// result for the remaining rows.
func (b *Builder) Case(place Place, parts ...*Expr) *Expr {
	e := &Expr{Op: Case, Args: slices.Clone(parts), Place: place}
	var results []*Expr
	for i, part := range parts {
		if e.isResult(i) {
			results = append(results, part)
		} else {
			e.Args[i] = b.Convert(part, vector.Boolean)
		}
	}
	results = b.Unify(results, true)
	for i := range parts {
		if e.isResult(i) {
			e.Args[i] = results[i/2]
		}
	}
	e.Type = results[0].Type
	return b.finish(e)
}

// isResult reports whether an argument of a Case or a Coalesce may become its value.
func (e *Expr) isResult(argument int) bool {
	return e.Op == Coalesce || argument%2 == 1 || argument == len(e.Args)-1
}

// Coalesce returns the first of some values that is not NULL.
func (b *Builder) Coalesce(place Place, values ...*Expr) *Expr {
	values = b.Unify(values, true)
	return b.finish(&Expr{Op: Coalesce, Type: values[0].Type, Args: values, Place: place})
}
