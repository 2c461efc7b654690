package logical

import (
	"slices"

	"mapreduce/mr/internal/sql/expr"
	"mapreduce/mr/internal/sql/syntax"
	"mapreduce/mr/internal/sql/vector"
)

// A domain is the distinct values of the outer columns that a subquery uses.
//
// Joining the subquery's tables with the domain runs the subquery for all of those values at once. The method is
// that of Neumann and Kemper, "Unnesting Arbitrary Queries" (2015).
type domain struct {
	*optimizer
	outer   []*expr.Expr
	isOuter expr.Set
	shared  *Shared
	columns []*expr.Expr // those of shared, for each of outer
}

// joinWithDomain makes a dependent join plain. push returns the new right side, and its copy of each outer column.
func (o *optimizer) joinWithDomain(j *Join, push func(*domain) (Node, []*expr.Expr)) {
	d := &domain{optimizer: o, outer: Free(j.Right)}
	d.isOuter = expr.SetOf(d.outer...)
	left := share(j.Left, "the outer rows")
	values := NewReuse(o.Builder, left.Shared, d.outer)
	d.columns = values.Columns()
	d.shared = &Shared{&Aggregate{Unary: Unary{values}, Keys: Ascending(d.columns...)}, "the outer values"}
	right, copies := push(d)
	j.Left, j.Right = left, right
	j.On = append(d.same(d.outer, copies), j.On...)
}

func (d *domain) same(xs, ys []*expr.Expr) (conditions []*expr.Expr) {
	for i := range xs {
		conditions = append(conditions, d.Same(xs[i], ys[i]))
	}
	return conditions
}

// push returns a node that gives, for each value of the domain, the rows of n beside that value. It also returns
// the columns that hold the value.
func (d *domain) push(n Node) (Node, []*expr.Expr) {
	if !dependsOn(n, d.isOuter) {
		values := NewReuse(d.Builder, d.shared, d.columns)
		return &Join{Left: n, Right: values}, values.Columns()
	}
	switch n := n.(type) {
	case *Join:
		return n, d.pushIntoJoin(n)
	case *Aggregate:
		return d.pushIntoAggregate(n)
	case *Union:
		return n, d.pushIntoUnion(n)
	case *Limit:
		return d.push(d.limitByWindow(n))
	}
	copies := d.pushBelow(n)
	if w, ok := n.(*Window); ok {
		w.Partition = append(w.Partition, Ascending(copies...)...)
	}
	return n, copies
}

// pushBelow pushes the domain into a node's first input, and has the node use the copies.
func (d *domain) pushBelow(n Node) (copies []*expr.Expr) {
	input := n.inputs()[0]
	*input, copies = d.push(*input)
	Rename(n, d.outer, copies)
	return copies
}

func (d *domain) pushIntoJoin(j *Join) (copies []*expr.Expr) {
	if j.Kind == Full {
		syntax.Refuse(d.outer[0].Start, "a FULL JOIN that uses a column of an outer query")
	}
	if j.Kind == Inner && !j.IsDependent && !dependsOn(j.Left, d.isOuter) {
		j.Left, j.Right = j.Right, j.Left
	}
	copies = d.pushBelow(j)
	switch {
	case j.IsDependent:
		walkTree(j.Right, func(n Node) { Rename(n, d.outer, copies) })
	case dependsOn(j.Right, d.isOuter):
		right, others := d.push(j.Right)
		j.Right, j.On = right, append(d.same(copies, others), j.On...)
	}
	return copies
}

func (d *domain) pushIntoGroups(a *Aggregate) []*expr.Expr {
	copies := d.pushBelow(a)
	a.Keys, a.IsWritten = append(a.Keys, Ascending(copies...)...), false
	return copies
}

func (d *domain) pushIntoAggregate(a *Aggregate) (Node, []*expr.Expr) {
	if len(a.Keys) > 0 {
		return a, d.pushIntoGroups(a)
	}
	// An aggregate with no keys has a row even for a value that has no input.
	values := NewReuse(d.Builder, d.shared, d.columns)
	j := &Join{Kind: Left, Left: values, Right: a, On: d.same(values.Columns(), d.pushIntoGroups(a))}
	return d.countNothingAsZero(j, a), values.Columns()
}

func (d *domain) pushIntoUnion(u *Union) (copies []*expr.Expr) {
	for i := range u.Inputs {
		input, own := d.push(u.Inputs[i])
		u.Inputs[i], u.Sources[i] = input, slices.Concat(u.Sources[i], own)
	}
	for _, column := range d.outer {
		copies = append(copies, d.ColumnFor(column))
	}
	u.Outputs = slices.Concat(u.Outputs, copies)
	return copies
}

// limitByWindow rewrites a limit as a test of row_number, which can then count for each outer value.
func (d *domain) limitByWindow(l *Limit) Node {
	place := expr.Place{Source: "the row's place"}
	number := d.NewColumn(vector.Computed(vector.Number), place)
	w := &Window{Unary: l.Unary, Calls: []WindowCall{{Call: Call{Column: number, Name: "row_number"}}}}
	if sort, ok := l.Input.(*Sort); ok {
		w.Input, w.Order = sort.Input, sort.Terms
	}
	first, last := expr.IntOf(l.Offset+1, vector.Number, place), expr.IntOf(l.Offset+l.Count, vector.Number, place)
	return filtered(w, []*expr.Expr{
		d.Compare(">=", expr.Place{Source: "it is past OFFSET"}, number, first),
		d.Compare("<=", expr.Place{Source: "it is within LIMIT"}, number, last),
	})
}
