package bind

import (
	"mapreduce/mr/internal/sql/expr"
	"mapreduce/mr/internal/sql/logical"
	"mapreduce/mr/internal/sql/syntax"
	"mapreduce/mr/internal/sql/vector"
)

// Each subquery in an expression becomes a join that adds columns to the rows: a mark join for EXISTS and IN, and a
// left join with an aggregate for a scalar.

func (c *context) subquery(e *syntax.Expr, why purpose) Relation {
	r := c.query(e.Query, surroundings{c, c.around.common}, why)
	if why != forExistence && len(r.Columns) != 1 {
		syntax.Fail(e.Query.Start, "this subquery gives %d columns, where one is needed", len(r.Columns))
	}
	return r
}

// mark returns a column that tells whether any row of a subquery meets the conditions.
func (c *context) mark(e *syntax.Expr, r Relation, conditions ...*expr.Expr) *expr.Expr {
	mark := c.NewColumn(vector.Computed(vector.Boolean), c.placeOf(e))
	c.stage.add(&logical.Join{Kind: logical.Mark, Right: r.Node, On: conditions, Mark: mark, IsDependent: true})
	return mark
}

// hasMatch returns a column that tells whether a subquery has a value. It is never NULL.
func (c *context) hasMatch(e *syntax.Expr, value *expr.Expr, r Relation) *expr.Expr {
	place := expr.Place{Source: value.Source + " = " + r.Columns[0].Source, Start: e.Start}
	return c.mark(e, r, c.Compare("=", place, value, r.Columns[0]))
}

// inQuery binds IN with SQL's rule for NULL: a value that has no match may still equal a NULL on either side, and
// then the answer is unknown.
func (c *context) inQuery(e *syntax.Expr) *expr.Expr {
	place := c.placeOf(e)
	value := c.checked(c.bind(e.Args[0]))
	r, again := c.twice(func() Relation { return c.subquery(e, forRows) })
	matches := c.hasMatch(e, value, r)
	rows, values := c.counter("count(*)"), c.counter("count("+again.Columns[0].Source+")", again.Columns[0])
	c.joinTotal(logical.Stack(again.Node, &logical.Aggregate{Calls: []logical.Call{rows, values}}))
	yes, no := expr.BooleanOf(true, place), expr.BooleanOf(false, place)
	isEmpty := c.Compare("=", place, rows.Column, expr.IntOf(0, vector.Number, place))
	hasNull := c.Logic(expr.Or, place, c.IsNull(place, value), c.Compare("<", place, values.Column, rows.Column))
	return c.Case(place, matches, yes, isEmpty, no, hasNull, expr.NullOf(no.Type, place), no)
}

func (b *binder) counter(source string, args ...*expr.Expr) logical.Call {
	column := b.NewColumn(vector.Computed(vector.Number), expr.Place{Source: source})
	return logical.Call{Column: column, Name: "count", Args: args}
}

// joinTotal adds the columns of a node for which isTotal holds.
func (c *context) joinTotal(total logical.Node) {
	c.stage.add(&logical.Join{Kind: logical.Left, Right: total, IsDependent: true})
}

// isTotal reports whether a node is an aggregate with no keys, or computes from one. It then has exactly one row.
func isTotal(n logical.Node) bool {
	switch n := n.(type) {
	case *logical.Project:
		return isTotal(n.Input)
	case *logical.Aggregate:
		return len(n.Keys) == 0
	}
	return false
}

func (c *context) scalar(e *syntax.Expr) *expr.Expr {
	place := c.placeOf(e)
	r := c.subquery(e, forRows)
	if isTotal(r.Node) {
		c.joinTotal(r.Node)
		return r.Columns[0].At(place)
	}
	rows := c.counter("count(*)")
	first := logical.Call{Name: "first", Args: []*expr.Expr{r.Columns[0]}}
	first.Column = c.NewColumn(r.Columns[0].Type, expr.Place{Source: "first(" + r.Columns[0].Source + ")"})
	c.joinTotal(logical.Stack(r.Node, &logical.Aggregate{Calls: []logical.Call{rows, first}}))
	isSingle := c.Call("at most one row", place, rows.Column, expr.TextOf(syntax.PointAt(c.text, e.Start), place))
	return c.Case(place, isSingle, first.Column, expr.NullOf(first.Column.Type, place))
}
