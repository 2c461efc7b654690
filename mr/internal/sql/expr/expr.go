// Package expr has typed expressions: how they are built from operands of any type, and how they are evaluated.
//
// A [Builder] applies the language's rules of conversion, so that every conversion in the result is explicit. An
// [Expr] is plain data that a planner can rewrite and send to a worker. There a [Program] computes it for a batch
// at a time, with the kernels of package kernel.
package expr

import (
	"slices"

	"mapreduce/mr/internal/sql/vector"
)

// A ColumnID names a column. In a logical plan it is unique in the whole query. In an operator it is the column's
// index in the batch.
type ColumnID int

// An Op is a kind of expression.
type Op uint8

// The kinds of expression. And, Or, Case and Coalesce evaluate an argument only for the rows that need it.
const (
	Column   Op = iota
	Constant    // has its value in Cell
	Call        // of the kernel that Name and Overload pick
	And
	Or
	Case     // has conditions and results in turn, and then the result of ELSE
	Coalesce // gives its first argument that is not NULL
	In       // tells whether its argument is among the rows of Cell
	IsNull
	// Same tells whether two values of one type are the same, as two keys of GROUP BY are. It is never NULL.
	Same
	// Null is always NULL. It keeps its argument, a column that has had no value so far, in the plan, so that a scan
	// notices if the column has one after all.
	Null
)

// An Expr is a node of an expression. It is never changed once it is built, so nodes may be shared.
type Expr struct {
	Op   Op
	Type vector.Type
	Args []*Expr `json:",omitempty"`

	ID       ColumnID `json:",omitempty"`
	Cell     string   `json:",omitempty"` // as package rows writes it
	Name     string   `json:",omitempty"`
	Overload int      `json:",omitempty"`
	// Try says that a row on which the kernel fails is NULL, and not bad.
	Try bool `json:",omitempty"`

	Place
	size int // how many nodes lie below it, counting a shared one each time
}

// A Place ties an expression to the query's text, for messages and for EXPLAIN.
type Place struct {
	Source string // the text as it was written, or a column's name
	Start  int    // its offset in the query
}

// At returns the expression with another place.
func (e *Expr) At(place Place) *Expr {
	moved := *e
	moved.Place = place
	return &moved
}

// Equal reports whether two expressions are the same, wherever they stand.
func (e *Expr) Equal(other *Expr) bool {
	if e == other || e == nil || other == nil {
		return e == other
	}
	return e.Op == other.Op && e.ID == other.ID && e.Name == other.Name && e.Cell == other.Cell &&
		e.Type == other.Type && e.Overload == other.Overload && e.Try == other.Try &&
		slices.EqualFunc(e.Args, other.Args, (*Expr).Equal)
}

// Columns yields each mention of a column in the expression.
func (e *Expr) Columns(yield func(*Expr) bool) { e.columns(yield) }

func (e *Expr) columns(yield func(*Expr) bool) bool {
	if e.Op == Column {
		return yield(e)
	}
	for _, arg := range e.Args {
		if !arg.columns(yield) {
			return false
		}
	}
	return true
}

// Rewrite returns the expression with some parts replaced. It calls replace for each node, outermost first, and
// looks inside a node only if replace returns nil.
func (e *Expr) Rewrite(replace func(*Expr) *Expr) *Expr {
	if replacement := replace(e); replacement != nil {
		return replacement
	}
	args := make([]*Expr, len(e.Args))
	for i, arg := range e.Args {
		args[i] = arg.Rewrite(replace)
	}
	if slices.Equal(args, e.Args) {
		return e
	}
	rewritten := *e
	rewritten.Args = args
	rewritten.measure()
	return &rewritten
}

// Substitute returns the expression with some of its columns replaced.
func (e *Expr) Substitute(values map[ColumnID]*Expr) *Expr {
	return e.Rewrite(func(part *Expr) *Expr {
		if part.Op == Column {
			return values[part.ID]
		}
		return nil
	})
}

// Size returns how many nodes the expression has, counting a shared one each time.
func (e *Expr) Size() int { return 1 + e.size }

func (e *Expr) measure() {
	e.size = 0
	for _, arg := range e.Args {
		e.size += arg.Size()
	}
}

// Operands returns the operands of a chain of And or of Or. Any other expression is its own only operand.
func (e *Expr) Operands(op Op) []*Expr {
	if e.Op != op {
		return []*Expr{e}
	}
	var operands []*Expr
	for _, arg := range e.Args {
		operands = append(operands, arg.Operands(op)...)
	}
	return operands
}

// Types returns the type of each expression.
func Types(exprs []*Expr) []vector.Type {
	types := make([]vector.Type, len(exprs))
	for i, e := range exprs {
		types[i] = e.Type
	}
	return types
}

// A Set is a set of columns.
type Set map[ColumnID]bool

// Add adds the columns that some expressions use. It passes over nil.
func (s Set) Add(exprs ...*Expr) {
	for _, e := range exprs {
		if e == nil {
			continue
		}
		for column := range e.Columns {
			s[column.ID] = true
		}
	}
}

// SetOf returns the columns that some expressions use.
func SetOf(exprs ...*Expr) Set {
	s := Set{}
	s.Add(exprs...)
	return s
}

// Covers reports whether the set has every column that an expression uses.
func (s Set) Covers(e *Expr) bool {
	return e.columns(func(column *Expr) bool { return s[column.ID] })
}

// Touches reports whether the set has any column that an expression uses.
func (s Set) Touches(e *Expr) bool {
	return !e.columns(func(column *Expr) bool { return !s[column.ID] })
}
