// Package bind gives a parsed query its meaning. It looks up each name, gives each expression a type, and builds
// the tree of package logical just as the query is written. Every mistake is reported at its place in the text.
package bind

import (
	"time"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/sql/expr"
	"mapreduce/mr/internal/sql/kernel"
	"mapreduce/mr/internal/sql/logical"
	"mapreduce/mr/internal/sql/syntax"
	"mapreduce/mr/internal/sql/table"
	"mapreduce/mr/internal/sql/vector"
)

// A Catalog finds a query's tables.
type Catalog interface {
	// Table returns the table that a path or a name in FROM stands for. It may call [syntax.Fail].
	Table(*syntax.Table) (*table.Table, error)
	// Default returns the table of a SELECT that has no FROM, or nil if there is none.
	Default() (*table.Table, error)
}

// A Param is the value of a parameter. A text is treated as a quoted literal is.
type Param struct {
	Kind vector.Kind
	Text string
}

// A World is all that a query's meaning depends on, beside its text.
type World struct {
	Catalog
	kernel.Env
	Params map[string]Param
	Now    time.Time
}

// A Query is a statement with its meaning.
type Query struct {
	Relation
	Builder *expr.Builder
	// Cautions tell the user what was assumed.
	Cautions []string
	// Expires is when the clock may have changed the answer, or zero if the query does not read it.
	Expires time.Time
}

// A Relation is rows whose columns have names. Its node may have further columns.
type Relation struct {
	Node    logical.Node
	Names   []string
	Columns []*expr.Expr
}

// A Doubt says that the query cannot be understood from a sample of a table, which must be surveyed first.
type Doubt struct{ Table *table.Table }

func (d Doubt) Error() string { return display.Line(d.Table.Name) + " must be surveyed" }

// A binder binds one statement.
type binder struct {
	*expr.Builder
	world    World
	text     string
	cautions []string
	expires  time.Time
	scans    []*logical.Scan
	queries  int // how many have been bound
}

// An abort carries an error that is no mistake out of the binder.
type abort struct{ err error }

// Bind returns a statement's meaning. Its error is a [syntax.Mistake], a [Doubt], or one from the catalog.
func Bind(text string, statement *syntax.Statement, world World) (q *Query, err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case abort:
			err = cause.err
		default:
			panic(cause)
		}
	}()
	b := &binder{Builder: &expr.Builder{Env: world.Env}, world: world, text: text}
	err = syntax.Catch(text, func() {
		var r Relation
		switch statement.Verb {
		case syntax.Describe:
			r = b.describe(b.query(statement.Query, surroundings{}, forRows))
		case syntax.Summarize:
			r = b.summarize(b.query(statement.Query, surroundings{}, forRows))
		default:
			r = b.query(statement.Query, surroundings{}, forResult)
		}
		q = &Query{r, b.Builder, b.cautions, b.expires}
	})
	return q, err
}

func (b *binder) expireBy(t time.Time) {
	if b.expires.IsZero() || t.Before(b.expires) {
		b.expires = t
	}
}

func (b *binder) placeOf(e *syntax.Expr) expr.Place {
	return expr.Place{Source: b.text[e.Start:e.End], Start: e.Start}
}

// A stage is operators that will be stacked on some rows, in order, once all of a SELECT has been bound.
type stage struct {
	layers   []logical.Node
	computed []logical.Assignment
}

func (s *stage) add(layers ...logical.Node) { s.layers = append(s.layers, layers...) }

// filter adds a filter, if there are any conditions.
func (s *stage) filter(conditions ...*expr.Expr) {
	if len(conditions) > 0 {
		s.add(&logical.Filter{Conditions: conditions})
	}
}

// columnFor returns a column that has an expression's value from this stage on.
func (b *binder) columnFor(s *stage, e *expr.Expr) *expr.Expr {
	if e.Op == expr.Column {
		return e
	}
	for _, a := range s.computed {
		if a.Value.Equal(e) {
			return a.Column
		}
	}
	return b.compute(s, e)
}

// compute returns a new column that has an expression's value from this stage on.
func (b *binder) compute(s *stage, e *expr.Expr) *expr.Expr {
	a := logical.Assignment{Column: b.ColumnFor(e), Value: e}
	s.computed = append(s.computed, a)
	if len(s.layers) > 0 {
		last, ok := s.layers[len(s.layers)-1].(*logical.Project)
		if ok && !usesAnyOf(e, last.Values) {
			last.Values = append(last.Values, a)
			return a.Column
		}
	}
	s.add(&logical.Project{Values: []logical.Assignment{a}})
	return a.Column
}

func usesAnyOf(e *expr.Expr, assignments []logical.Assignment) bool {
	used := expr.SetOf(e)
	for _, a := range assignments {
		if used[a.Column.ID] {
			return true
		}
	}
	return false
}
