package bind

import (
	"slices"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/record"
	"mapreduce/mr/internal/sql/expr"
	"mapreduce/mr/internal/sql/logical"
	"mapreduce/mr/internal/sql/syntax"
	"mapreduce/mr/internal/sql/vector"
)

// maxQueries bounds the work on a short text whose subqueries must be bound once for each use.
const maxQueries = 20_000

// A purpose says what is wanted of a query's rows.
type purpose uint8

const (
	forRows      purpose = iota // the rows, in any order
	forResult                   // the rows, with groups in the order of their keys
	forExistence                // only whether there are any
)

// surroundings are the names that a query takes from those around it.
type surroundings struct {
	outer  *context // of the expression that it is a subquery of, or nil
	common *commonTable
}

// A commonTable is a query that WITH has named.
type commonTable struct {
	syntax.CommonTable
	around surroundings // its common is the table that was named before this one
	bound  Relation
	shared *logical.Shared // nil until it is used, and for good if it uses an outer query's columns
}

func (b *binder) query(q *syntax.Query, around surroundings, why purpose) Relation {
	b.queries++
	if b.queries > maxQueries {
		syntax.Fail(q.Start, "the query has more than the limit of %s, once each use is written out",
			display.Count(maxQueries, "SELECT"))
	}
	for _, named := range q.With {
		around.common = &commonTable{CommonTable: named, around: around}
	}
	if q.Limit != nil || q.Offset != nil {
		why = forResult
	}
	var r Relation
	switch {
	case q.Select != nil:
		r = b.selectFrom(q.Select, b.fromClause(q, around), q.OrderBy, around, why)
	case q.Values != nil:
		r = b.values(q.Values, around)
	case q.Set != nil:
		r = b.setOperation(q.Set, around, why == forResult && q.OrderBy == nil)
	default:
		r = b.query(q.Inner, around, why)
	}
	if q.Select == nil && q.OrderBy != nil {
		all := &syntax.Select{Items: []syntax.Item{{Expr: &syntax.Expr{Kind: syntax.Star}}}}
		r = b.selectFrom(all, from{r.Node, []*source{newSource("", r)}}, q.OrderBy, around, why)
	}
	if q.Limit != nil || q.Offset != nil {
		limit := &logical.Limit{Count: b.count(q.Limit, logical.NoLimit, "LIMIT"), Offset: b.count(q.Offset, 0, "OFFSET")}
		r.Node = logical.Stack(r.Node, limit)
	}
	return r
}

// constant binds an expression that may not depend on any row.
func (b *binder) constant(e *syntax.Expr, what string) *expr.Expr {
	varies := func(part *syntax.Expr) bool {
		return part.Kind == syntax.Column || part.Query != nil || part.Over != nil || isAggregate(part)
	}
	if e.Find(varies) == nil {
		c := &context{block: &block{binder: b}, stage: &stage{}}
		if bound := c.bind(e); bound.Op == expr.Constant {
			return bound
		}
	}
	syntax.Fail(e.Start, "%s must be a constant", what)
	return nil
}

// integer binds a constant whole number that is no less than least.
func (b *binder) integer(e *syntax.Expr, least int64, what string) int64 {
	number := b.Convert(b.constant(e, what), vector.Number).Value().Number(0)
	n, isWhole := number.Int64()
	if number.IsNull() || !isWhole || n < least {
		if least < 0 {
			syntax.Fail(e.Start, "%s must be a whole number", what)
		}
		syntax.Fail(e.Start, "%s must be a whole number, from %d up", what, least)
	}
	return min(n, logical.NoLimit)
}

// count binds a number of rows. It returns otherwise if that is left out or NULL.
func (b *binder) count(e *syntax.Expr, otherwise int64, what string) int64 {
	if e == nil || b.constant(e, what).IsNullConstant() {
		return otherwise
	}
	return b.integer(e, 0, what)
}

func (b *binder) values(written [][]*syntax.Expr, around surroundings) Relation {
	c := &context{block: &block{binder: b, around: around}, stage: &stage{}}
	c.noAggregates, c.noWindows = "VALUES has no rows to work on", true
	table := &logical.Expand{Rows: make([][]*expr.Expr, len(written))}
	var r Relation
	for i := range written[0] {
		var cells []*expr.Expr
		for _, row := range written {
			cells = append(cells, c.bind(row[i]))
		}
		cells = b.Unify(cells, true)
		for row, cell := range cells {
			table.Rows[row] = append(table.Rows[row], cell)
		}
		r.Names = append(r.Names, "col"+display.Number(int64(i)))
		r.Columns = append(r.Columns, b.NewColumn(cells[0].Type, expr.Place{Source: r.Names[i], Start: cells[0].Start}))
	}
	table.Outputs = slices.Clone(r.Columns)
	r.Node = logical.Stack(&logical.Single{}, append(c.stage.layers, table)...)
	return r
}

// find returns the common table of a name, or nil.
func (t *commonTable) find(name string) *commonTable {
	for t != nil && !record.SameName(t.Name.Text, name) {
		t = t.around.common
	}
	return t
}

// use returns the rows of a common table, under new ids.
func (b *binder) use(t *commonTable) Relation {
	if t.shared == nil {
		t.bound = rename(b.query(t.Query, t.around, forRows), t.Columns)
		if logical.Free(t.bound.Node) != nil {
			return t.bound
		}
		t.shared = &logical.Shared{Input: t.bound.Node, Name: t.Name.Text}
	}
	return b.reuse(t.shared, t.bound)
}

func (b *binder) reuse(shared *logical.Shared, r Relation) Relation {
	node := logical.NewReuse(b.Builder, shared, r.Columns)
	return Relation{node, r.Names, node.Columns()}
}

// twice returns two copies of a query's rows. They are computed once, unless they depend on an outer row.
func (b *binder) twice(bind func() Relation) (_, _ Relation) {
	r := bind()
	if logical.Free(r.Node) != nil {
		return r, bind()
	}
	shared := &logical.Shared{Input: r.Node, Name: "the subquery"}
	return b.reuse(shared, r), b.reuse(shared, r)
}

// rename gives a relation's first columns the names of an alias's list.
func rename(r Relation, names []syntax.Name) Relation {
	if len(names) > len(r.Names) {
		syntax.Fail(names[len(r.Names)].Start, "this name is one too many, since the table has %s",
			display.Count(len(r.Names), "column"))
	}
	r.Names = slices.Clone(r.Names)
	for i, name := range names {
		r.Names[i] = name.Text
	}
	return r
}
