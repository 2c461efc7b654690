// Package query turns a parsed SELECT into one or two jobs for the engine.
//
// The shuffle is the only way to sort or group, so the plan depends on what must be sorted:
//
//	nothing                          maps alone
//	rows, for ORDER BY               map → sort by the order → reduce prints
//	groups                           map and combine → sort by the keys → reduce merges
//	groups, and then their results   as for groups, then a second step sorts the result rows
package query

import (
	"cmp"
	"math/big"
	"slices"
	"strconv"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/record"
	"mapreduce/mr/internal/sql/query/aggregate"
	"mapreduce/mr/internal/sql/query/eval"
	"mapreduce/mr/internal/sql/query/syntax"
)

// fileColumn names the virtual column that holds each record's file name. A real column of the same name hides it.
const fileColumn = "filename"

var aggregates = map[string]aggregate.Function{
	"count": aggregate.Count, "sum": aggregate.Sum, "avg": aggregate.Average, "min": aggregate.Min, "max": aggregate.Max,
	"stddev": aggregate.Deviation, "median": aggregate.Quantile, "quantile_cont": aggregate.Quantile,
}

func isAggregate(e *syntax.Expr) bool {
	_, is := aggregates[e.Name]
	return is && e.Kind == syntax.Call
}

func isColumn(e *syntax.Expr) bool { return e.Kind == syntax.Column }

// A Plan is a query with its names resolved: every name refers to an input column, and aliases
// and positions such as GROUP BY 1 have been replaced by the expressions that they stand for.
type Plan struct {
	text   string
	schema Schema
	names  *record.NameIndex // indexes schema.Names
	read   *record.NameIndex // indexes the names in columns

	columns      []*syntax.Expr // the input columns that the query reads, each at its first mention
	star         bool
	usesFileName bool
	where        *syntax.Expr
	items        []syntax.Item // the result's columns, each with a name
	order        []syntax.Order
	limit        int
	distinct     bool // duplicate rows must still be removed from the result

	grouped bool
	keys    []syntax.Order
	calls   []*syntax.Expr // the distinct aggregate calls
	having  *syntax.Expr
}

// NewPlan returns a query's plan, or a [syntax.Mistake].
func NewPlan(text string, schema Schema) (*Plan, error) {
	s, err := syntax.Parse(text)
	if err != nil {
		return nil, err
	}
	p := &Plan{text: text, schema: schema, names: record.NewNameIndex(schema.Names...), read: record.NewNameIndex(), limit: s.Limit, distinct: s.Distinct}
	return p, syntax.Catch(text, func() {
		p.planItems(s.Items)
		p.where = p.resolve(s.Where, nil)
		refuseAggregate(p.where, "WHERE looks at one row at a time; test an aggregate in HAVING")
		p.planKeys(s)
		p.having = p.resolve(s.Having, p.isKey)
		p.planOrder(s.OrderBy)
		p.planGroups()
		p.usesFileName = p.compile().usesFileName // Compiling also finds the last mistakes.
	})
}

func refuseAggregate(e *syntax.Expr, why string) {
	if call := e.Find(isAggregate); call != nil {
		syntax.Fail(call.Start, "an aggregate cannot stand here: %s", why)
	}
}

func (p *Plan) source(e *syntax.Expr) string {
	if e.Kind == syntax.Column {
		return e.Name
	}
	return p.text[e.Start:e.End]
}

func (p *Plan) planItems(written []syntax.Item) {
	var items []syntax.Item // p.items is set last, since no item may use another's alias.
	for _, item := range written {
		if item.Kind != syntax.Star {
			items = append(items, syntax.Item{Expr: p.resolve(item.Expr, nil), Alias: cmp.Or(item.Alias, p.source(item.Expr))})
			continue
		}
		if p.star = true; len(p.schema.Star) == 0 {
			syntax.Fail(item.Start, "the input has no rows, so * stands for no columns")
		}
		for _, name := range p.schema.Star {
			items = append(items, syntax.Item{Expr: p.resolve(&syntax.Expr{Name: name, Start: item.Start, End: item.End}, nil), Alias: name})
		}
	}
	p.items = items
}

// aliased returns the expression of the SELECT item whose alias e names, or nil.
func (p *Plan) aliased(e *syntax.Expr) *syntax.Expr {
	for _, same := range []func(a, b string) bool{func(a, b string) bool { return a == b }, record.SameName} {
		for _, item := range p.items {
			if isColumn(e) && same(item.Alias, e.Name) {
				return item.Expr
			}
		}
	}
	return nil
}

// resolve returns a copy of an expression in which every name refers to an input column. If a name
// is both a column and an alias, the column wins, unless usable is given and rejects the column.
func (p *Plan) resolve(e *syntax.Expr, usable func(*syntax.Expr) bool) *syntax.Expr {
	if e == nil {
		return nil
	}
	resolved := *e
	if isColumn(e) {
		return p.resolveName(&resolved, usable)
	}
	if isAggregate(e) {
		usable = nil
	} else if e.Kind == syntax.Call && !slices.Contains(eval.Functions(), e.Name) {
		known := eval.Functions()
		for name := range aggregates {
			known = append(known, name)
		}
		slices.Sort(known)
		syntax.Fail(e.Start, "there is no function %s%s\nThe functions are listed in docs/sql.md; for any other, write a Go job.", display.Line(e.Name), display.Suggestion(e.Name, known))
	}
	resolved.Args = nil
	for _, arg := range e.Args {
		resolved.Args = append(resolved.Args, p.resolve(arg, usable))
	}
	return &resolved
}

func (p *Plan) resolveName(e *syntax.Expr, usable func(*syntax.Expr) bool) *syntax.Expr {
	alias, matches := p.aliased(e), p.names.Find(e.Name)
	switch earlier := p.read.Alike(e.Name); {
	case len(matches) > 1 && alias == nil:
		syntax.Fail(e.Start, "the name %s matches both %s and %s; write one of them exactly", display.Line(e.Name),
			display.Excerpt(p.schema.Names[matches[0]]), display.Excerpt(p.schema.Names[matches[1]]))
	case len(matches) == 1:
		e.Name = p.schema.Names[matches[0]]
	case record.SameName(e.Name, fileColumn):
		e.Name = fileColumn
	// The schema lacks this JSON field, but the query has already named it in another form, so use that name.
	case len(matches) == 0 && earlier != nil:
		e.Name = p.columns[earlier[0]].Name
	}
	isRead := p.read.Has(e.Name)
	found := len(matches) == 1 || isRead
	switch {
	case alias != nil && (!found || usable != nil && !usable(e)):
		return alias
	case isRead || !found && e.Name == fileColumn:
	case found || p.schema.Open:
		p.columns = append(p.columns, e)
		p.read.Add(e.Name)
	default:
		p.failOnColumn(e, "the input has no column")
	}
	return e
}

func (p *Plan) failOnColumn(e *syntax.Expr, what string) {
	hint := display.Suggestion(e.Name, p.schema.Names)
	if slices.Contains(p.schema.Names, "c1") && record.LooksLikeValue(e.Name) {
		hint = "; a first row with such a value is data, unless -header is given"
	} else if hint == "" && p.text[e.Start] == '"' {
		hint = "; a text goes in single quotes"
	}
	syntax.Fail(e.Start, "%s %s%s\nIts columns are %s. %s", what, display.Line(e.Name), hint, record.ListNames(p.schema.Names), record.LayoutAdvice)
}

// positioned returns the item that a number stands for in GROUP BY or ORDER BY, or nil.
func (p *Plan) positioned(e *syntax.Expr) *syntax.Expr {
	if e.Kind == syntax.Text {
		syntax.Fail(e.Start, "this is a text, which is the same for every row; a column's name goes in double quotes")
	}
	if e.Kind != syntax.Number {
		return nil
	}
	position, err := strconv.Atoi(e.Name)
	if err != nil || position < 1 || position > len(p.items) {
		syntax.Fail(e.Start, "a position must be from 1 to %d, since the result has no more columns", len(p.items))
	}
	return p.items[position-1].Expr
}

func (p *Plan) keyIndex(e *syntax.Expr) int {
	return slices.IndexFunc(p.keys, func(key syntax.Order) bool { return key.Equal(e) })
}

func (p *Plan) isKey(e *syntax.Expr) bool { return p.keyIndex(e) >= 0 }

func (p *Plan) addKey(key syntax.Order) {
	if !p.isKey(key.Expr) {
		p.keys = append(p.keys, key)
	}
}

func (p *Plan) planKeys(s *syntax.Select) {
	for _, written := range s.GroupBy {
		key := p.positioned(written)
		if key == nil {
			key = p.resolve(written, nil)
		}
		if key.Find(isAggregate) != nil {
			syntax.Fail(written.Start, "an aggregate cannot be a key of GROUP BY")
		}
		p.addKey(syntax.Order{Expr: key})
	}
	for _, item := range p.items {
		if s.GroupAll && item.Find(isAggregate) == nil && item.Find(isColumn) != nil {
			p.addKey(syntax.Order{Expr: item.Expr})
		}
	}
}

func (p *Plan) planOrder(written []syntax.Order) {
	for _, order := range written {
		e := cmp.Or(p.positioned(order.Expr), p.aliased(order.Expr))
		if e == nil {
			e = p.resolve(order.Expr, func(column *syntax.Expr) bool { return p.keys == nil || p.isKey(column) })
		}
		if p.distinct && !slices.ContainsFunc(p.items, func(item syntax.Item) bool { return item.Equal(e) }) {
			syntax.Fail(order.Start, "with SELECT DISTINCT, ORDER BY takes only columns of the result")
		}
		p.order = append(p.order, syntax.Order{Expr: e, Descending: order.Descending})
	}
}

// planGroups collects the aggregate calls and decides whether the query groups. If ORDER BY uses
// only GROUP BY keys, it reorders the keys so that the grouping shuffle also sorts the result.
func (p *Plan) planGroups() {
	for _, e := range expressions(&syntax.Select{Items: p.items, Having: p.having, OrderBy: p.order}) {
		e.Find(func(call *syntax.Expr) bool {
			if isAggregate(call) && !slices.ContainsFunc(p.calls, call.Equal) {
				p.calls = append(p.calls, call)
			}
			return false
		})
	}
	if p.grouped = p.keys != nil || p.calls != nil || p.having != nil; p.distinct && !p.grouped {
		for _, item := range p.items {
			p.addKey(syntax.Order{Expr: item.Expr})
		}
		p.grouped, p.distinct = true, false
	}
	if p.ordersKeys() {
		keys := slices.Concat(p.order, p.keys)
		p.keys = nil
		for _, key := range keys {
			p.addKey(key)
		}
	}
}

// ordersKeys reports whether the groups come out of the shuffle in the query's order.
func (p *Plan) ordersKeys() bool {
	return p.grouped && !p.distinct && !slices.ContainsFunc(p.order, func(o syntax.Order) bool { return !p.isKey(o.Expr) })
}

// Steps returns 1, or 2 if the groups' results must be sorted again.
func (p *Plan) Steps() int {
	if p.grouped && p.keys != nil && !p.ordersKeys() {
		return 2
	}
	return 1
}

// fraction returns the fraction, from 0 to 1, that a call of median or quantile_cont asks for, as decimal text.
func fraction(call *syntax.Expr) string {
	if len(call.Args) == 1 {
		return "0.5"
	}
	given := call.Args[1]
	if f, err := strconv.ParseFloat(given.Name, 64); err == nil && given.Kind == syntax.Number && f <= 1 && (f > 1e-30 || len(given.Name) < 4) {
		if exact, ok := new(big.Rat).SetString(given.Name); ok && exact.Cmp(big.NewRat(1, 1)) <= 0 {
			return given.Name
		}
	}
	syntax.Fail(given.Start, "the fraction must be a number from 0 to 1")
	return ""
}
