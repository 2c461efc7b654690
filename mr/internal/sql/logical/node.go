// Package logical is a query as a tree of relational operators, and the rewrites that make it cheaper to run.
//
// Every column has an id that is unique in the query, so an expression means the same wherever a rewrite moves it.
// [Optimize] applies the rewrites, each of which has a file of its own.
package logical

import (
	"slices"

	"mapreduce/mr/internal/sql/expr"
	"mapreduce/mr/internal/sql/table"
	"mapreduce/mr/internal/sql/window"
)

// A Node is an operator. Rewrites change nodes in place.
type Node interface {
	// Columns returns the columns of its rows.
	Columns() []*expr.Expr
	// inputs returns the places that hold the nodes that it reads.
	inputs() []*Node
	// uses returns the places that hold the expressions that it computes from their columns.
	uses() []**expr.Expr
}

// An Assignment gives a column its values.
type Assignment struct{ Column, Value *expr.Expr }

// A Term is a column to sort by.
type Term struct {
	Column                 *expr.Expr
	Descending, NullsFirst bool
}

type leaf struct{}

func (leaf) inputs() []*Node     { return nil }
func (leaf) uses() []**expr.Expr { return nil }

// Unary is embedded by the operators that have one input.
type Unary struct{ Input Node }

func (u *Unary) inputs() []*Node { return []*Node{&u.Input} }

// A Scan reads a table.
type Scan struct {
	leaf
	Table   *table.Table
	Outputs []*expr.Expr
	Fields  []table.Field // for each of Outputs
	// Absent and IsWhole are the arguments of [table.Table.NewScan].
	Absent  []string
	IsWhole bool
	// MustProve has the fields that the query computes with, as it was written. Even if the result of that is not
	// needed, another type might have made the query a mistake.
	MustProve expr.Set
}

// Single gives one row with no columns, for a SELECT with no FROM.
type Single struct{ leaf }

// A Shared is rows that are computed once, and read by several Reuses.
type Shared struct {
	Input Node
	Name  string // for EXPLAIN
}

// A Reuse reads a Shared. The value of each output is one of the shared columns.
type Reuse struct {
	leaf
	Shared  *Shared
	Outputs []Assignment
}

// A Filter keeps the rows for which all its conditions are true. It tests them in order.
type Filter struct {
	Unary
	Conditions []*expr.Expr
}

// A Project adds computed columns to each row.
type Project struct {
	Unary
	Values []Assignment
}

// An Expand gives each row several times, with other values in some new columns. It serves VALUES and grouping sets.
type Expand struct {
	Unary
	Outputs []*expr.Expr
	Rows    [][]*expr.Expr
}

// An Unnest gives each row once for each element of its longest list, and adds each list's element as a column.
type Unnest struct {
	Unary
	Lists []Assignment
}

// A JoinKind says what a join gives.
type JoinKind uint8

// The kinds of join.
const (
	Inner JoinKind = iota // the pairs that match
	Left                  // those, and each left row that has no match, beside NULLs
	Full                  // those, and each right row that has no match
	Semi                  // the left rows that have a match
	Anti                  // the left rows that have none
	Mark                  // every left row, with a column that tells whether it has a match
)

// HasPairs reports whether the join's rows have the right side's columns.
func (k JoinKind) HasPairs() bool { return k <= Full }

// A Join matches the rows of two inputs for which all its conditions are true.
type Join struct {
	Kind        JoinKind
	Left, Right Node
	On          []*expr.Expr
	Mark        *expr.Expr
	// IsDependent says that Right is a subquery, which may use the columns of Left.
	IsDependent bool
}

// A Call is an aggregate or a window function. Its arguments, its order and its filter are columns.
type Call struct {
	Column   *expr.Expr // its result
	Name     string
	Args     []*expr.Expr
	OrderBy  []Term
	Filter   *expr.Expr // or nil
	Distinct bool
	Constant string
}

// An Aggregate gives a row for each group. With no keys it gives exactly one.
type Aggregate struct {
	Unary
	Keys  []Term
	Calls []Call
	// IsSorted says that the groups must come in the order of Keys.
	IsSorted bool
	// IsWritten says that the keys are those of the query's own GROUP BY.
	IsWritten bool
}

// A Window adds the results of the window functions that share one partitioning and order.
type Window struct {
	Unary
	Partition, Order []Term
	Calls            []WindowCall
}

// A WindowCall is a Call over a frame.
type WindowCall struct {
	Call
	Count int64
	Frame window.Frame
	// From and To, if not nil, are the columns that the bounds of a RANGE frame refer to.
	From, To *expr.Expr
}

// A Sort orders rows. Those that tie stay in the order of its input.
type Sort struct {
	Unary
	Terms []Term
	// IsOfGroups says that the terms end with the keys of an aggregate, so that no rows may tie.
	IsOfGroups bool
}

// NoLimit is the Count of a Limit that only has an offset.
const NoLimit = 1 << 61

// A Limit passes over Offset rows, and keeps the next Count.
type Limit struct {
	Unary
	Count, Offset int64
}

// A Union gives the rows of each input in turn. Sources has, for each input, the column that fills each output.
type Union struct {
	Inputs  []Node
	Outputs []*expr.Expr
	Sources [][]*expr.Expr
}

// Columns implements Node.
func (n *Scan) Columns() []*expr.Expr { return slices.Clip(n.Outputs) }

// Columns implements Node.
func (n *Single) Columns() []*expr.Expr { return nil }

// Columns implements Node.
func (n *Reuse) Columns() []*expr.Expr { return assigned(nil, n.Outputs) }

// Columns implements Node, for the operators that add no column.
func (u *Unary) Columns() []*expr.Expr { return u.Input.Columns() }

// Columns implements Node.
func (n *Project) Columns() []*expr.Expr { return assigned(n.Input.Columns(), n.Values) }

// Columns implements Node.
func (n *Expand) Columns() []*expr.Expr { return append(n.Input.Columns(), n.Outputs...) }

// Columns implements Node.
func (n *Unnest) Columns() []*expr.Expr { return assigned(n.Input.Columns(), n.Lists) }

// Columns implements Node.
func (n *Union) Columns() []*expr.Expr { return slices.Clip(n.Outputs) }

// Columns implements Node.
func (n *Join) Columns() []*expr.Expr {
	switch {
	case n.Kind.HasPairs():
		return append(n.Left.Columns(), n.Right.Columns()...)
	case n.Kind == Mark:
		return append(n.Left.Columns(), n.Mark)
	}
	return n.Left.Columns()
}

// Columns implements Node.
func (n *Aggregate) Columns() []*expr.Expr {
	columns := ColumnsOf(n.Keys)
	for _, call := range n.Calls {
		columns = append(columns, call.Column)
	}
	return columns
}

// Columns implements Node.
func (n *Window) Columns() []*expr.Expr {
	columns := n.Input.Columns()
	for _, call := range n.Calls {
		columns = append(columns, call.Column)
	}
	return columns
}

func assigned(columns []*expr.Expr, assignments []Assignment) []*expr.Expr {
	for _, a := range assignments {
		columns = append(columns, a.Column)
	}
	return columns
}

// ColumnsOf returns the column of each term.
func ColumnsOf(terms []Term) (columns []*expr.Expr) {
	for _, term := range terms {
		columns = append(columns, term.Column)
	}
	return columns
}

// Ascending returns a term for each column.
func Ascending(columns ...*expr.Expr) (terms []Term) {
	for _, column := range columns {
		terms = append(terms, Term{Column: column})
	}
	return terms
}
