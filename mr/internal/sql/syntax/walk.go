package syntax

import "slices"

// Walk visits every expression of the statement at any depth, in subqueries too, each before those within it.
// An expression that several grouping sets or windows share is visited once.
func (s *Statement) Walk(visit func(*Expr)) {
	w := walker{visitExpr: visit, visitTable: func(*Table) {}, seen: map[*Expr]bool{}}
	w.query(s.Query)
}

// Tables visits every table of the statement at any depth, in subqueries too. A join or a subquery is visited
// before the tables within it, and the tables of one FROM are visited from left to right.
func (s *Statement) Tables(visit func(*Table)) {
	w := walker{visitExpr: func(*Expr) {}, visitTable: visit, seen: map[*Expr]bool{}}
	w.query(s.Query)
}

// CommonNames returns the names that WITH gives anywhere in the statement.
func (s *Statement) CommonNames() []string {
	w := walker{visitExpr: func(*Expr) {}, visitTable: func(*Table) {}, seen: map[*Expr]bool{}}
	w.query(s.Query)
	return w.commonNames
}

// HasLimit reports whether any query of the statement has a LIMIT.
func (s *Statement) HasLimit() bool {
	w := walker{visitExpr: func(*Expr) {}, visitTable: func(*Table) {}, seen: map[*Expr]bool{}}
	w.query(s.Query)
	return w.sawLimit
}

// A walker goes through a tree. Its methods accept nil.
type walker struct {
	visitExpr   func(*Expr)
	visitTable  func(*Table)
	seen        map[*Expr]bool
	commonNames []string
	sawLimit    bool
}

func (w *walker) query(q *Query) {
	if q == nil {
		return
	}
	for _, table := range q.With {
		w.commonNames = append(w.commonNames, table.Name.Text)
		w.query(table.Query)
	}
	if q.Select != nil {
		w.selectClauses(q.Select)
	}
	for _, row := range q.Values {
		w.expressions(row...)
	}
	if q.Set != nil {
		w.query(q.Set.Left)
		w.query(q.Set.Right)
	}
	w.query(q.Inner)
	for _, term := range q.OrderBy {
		w.expressions(term.Expr)
	}
	w.sawLimit = w.sawLimit || q.Limit != nil
	w.expressions(q.Limit, q.Offset)
}

func (w *walker) selectClauses(s *Select) {
	w.expressions(s.DistinctOn...)
	for _, item := range s.Items {
		w.expressions(item.Expr)
		w.expressions(item.Exclude...)
		for _, replacement := range item.Replace {
			w.expressions(replacement.Expr)
		}
	}
	w.table(s.From)
	w.expressions(s.Where)
	for _, set := range s.GroupBy {
		w.expressions(set...)
	}
	w.expressions(s.Having, s.Qualify)
}

// table loops down the left side of a chain of joins, whose length has no limit.
func (w *walker) table(t *Table) {
	if t == nil {
		return
	}
	var joins []*Join
	for ; t.Join != nil; t = t.Join.Left {
		w.visitTable(t)
		joins = append(joins, t.Join)
	}
	w.visitTable(t)
	w.query(t.Query)
	w.expressions(t.Unnest)
	for _, join := range slices.Backward(joins) {
		w.table(join.Right)
		w.expressions(join.On)
	}
}

func (w *walker) expressions(all ...*Expr) {
	for _, e := range all {
		if e == nil || w.seen[e] {
			continue
		}
		w.seen[e] = true
		w.visitExpr(e)
		w.expressions(e.allParts()...)
		w.query(e.Query)
	}
}

// allParts returns the parts of e, and the offsets of its window's frame. Some may be nil.
func (e *Expr) allParts() []*Expr {
	if e.Over == nil || e.Over.Frame == nil {
		return e.parts()
	}
	return append(e.parts(), e.Over.Frame.From.Offset, e.Over.Frame.To.Offset)
}
