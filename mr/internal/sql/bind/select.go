package bind

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/record"
	"mapreduce/mr/internal/sql/expr"
	"mapreduce/mr/internal/sql/logical"
	"mapreduce/mr/internal/sql/syntax"
	"mapreduce/mr/internal/sql/vector"
)

// A block is one SELECT while it is being bound.
//
// Its clauses are not bound in the order in which they run: an aggregate in ORDER BY adds work for the rows before
// they are grouped. So each clause adds operators to a stage, and the stages are stacked at the end:
//
//	FROM, rows, GROUP BY, groups, the windows, results
type block struct {
	*binder
	around  surroundings
	sources []*source
	items   []*item
	aliases *record.NameIndex // of items
	// borrowed has the columns of outer queries that it uses.
	borrowed []*expr.Expr

	rows, groups, results stage
	grouping
	windows []*logical.Window
	lists   []logical.Assignment // those that it unnests
}

// An item is one column of a SELECT's result.
type item struct {
	name    string
	written *syntax.Expr
	column  *expr.Expr // set in place of written for a column of *
	isOpen  bool       // it is being bound
	bound   map[*stage]*expr.Expr
}

// A context says where in a block an expression stands.
type context struct {
	*block
	stage *stage // gets the operators that the expression needs
	// isGrouped says that the expression sees groups, and not rows.
	isGrouped bool
	// noAggregates, if set, says why an aggregate cannot stand here.
	noAggregates       string
	noWindows, noLists bool
	// prefersAliases says that an alias comes before a column that is no key of GROUP BY.
	prefersAliases bool
}

func (b *binder) selectFrom(s *syntax.Select, f from, orderBy []syntax.Order, around surroundings, why purpose) Relation {
	k := &block{binder: b, around: around, sources: f.sources, aliases: record.NewNameIndex()}
	if why != forExistence || len(s.Items) > 1 || s.Items[0].Kind != syntax.Star || s.Distinct || orderBy != nil {
		k.listItems(s.Items)
	}
	rows := context{block: k, stage: &k.rows, noWindows: true, noLists: true}
	rows.noAggregates = "WHERE looks at one row at a time; test an aggregate in HAVING"
	rows.where(s.Where)
	isGrouped := k.groupBy(s, orderBy)
	having := context{block: k, stage: &k.groups, isGrouped: true, noWindows: true, noLists: true, prefersAliases: true}
	having.where(s.Having)
	results := context{block: k, stage: &k.results, isGrouped: isGrouped}
	later := results
	later.prefersAliases = true
	later.where(s.Qualify)

	var r Relation
	for _, it := range k.items {
		r.Names = append(r.Names, it.name)
		r.Columns = append(r.Columns, results.output(it))
	}
	terms := later.orderBy(orderBy, r.Columns)
	ties := k.groupOrder()
	switch {
	case s.DistinctOn != nil:
		ties = later.distinctOn(s.DistinctOn, r.Columns, terms)
	case s.Distinct:
		ties = k.distinct(r.Columns, terms, orderBy)
	}
	if why == forResult || terms != nil {
		k.sort(terms, ties)
	}

	r.Node = logical.Stack(f.node, k.rows.layers...)
	if isGrouped {
		r.Node = k.group(r.Node)
	}
	r.Node = logical.Stack(r.Node, k.groups.layers...)
	for _, w := range k.windows {
		r.Node = logical.Stack(r.Node, w)
	}
	r.Node = logical.Stack(r.Node, k.results.layers...)
	return r
}

// sort orders the result by some terms, and then by the keys of its groups.
func (k *block) sort(terms, keys []logical.Term) {
	terms = slices.Clone(terms)
	for _, key := range keys {
		if !slices.ContainsFunc(terms, func(t logical.Term) bool { return t.Column.ID == key.Column.ID }) {
			terms = append(terms, key)
		}
	}
	if terms != nil {
		k.results.add(&logical.Sort{Terms: terms, IsOfGroups: keys != nil})
	}
}

// where binds a condition, which may be nil, and adds its filter to the stage. The parts that have no subquery are
// tested first, so that fewer rows meet the subqueries.
func (c *context) where(e *syntax.Expr) {
	var plain []*expr.Expr
	parts := conjuncts(e)
	for _, part := range parts {
		if !hasSubquery(part) {
			plain = append(plain, c.condition(part))
		}
	}
	c.stage.filter(plain...)
	for _, part := range parts {
		if part.Kind == syntax.InQuery { // A filter drops the row whether IN is false or NULL.
			c.stage.filter(c.hasMatch(part, c.checked(c.bind(part.Args[0])), c.subquery(part, forRows)))
		} else if hasSubquery(part) {
			c.stage.filter(c.condition(part))
		}
	}
}

func conjuncts(e *syntax.Expr) (parts []*syntax.Expr) {
	switch {
	case e == nil:
		return nil
	case e.Kind != syntax.Operator || e.Name != "and":
		return []*syntax.Expr{e}
	}
	for _, arg := range e.Args {
		parts = append(parts, conjuncts(arg)...)
	}
	return parts
}

func hasSubquery(e *syntax.Expr) bool {
	return e.Find(func(part *syntax.Expr) bool { return part.Query != nil }) != nil
}

func (c *context) condition(e *syntax.Expr) *expr.Expr {
	return c.Convert(c.checked(c.bind(e)), vector.Boolean)
}

func (k *block) listItems(written []syntax.Item) {
	for _, w := range written {
		if w.Kind == syntax.Star {
			k.items = append(k.items, k.star(w)...)
		} else {
			k.items = append(k.items, &item{name: cmp.Or(w.Alias, k.defaultName(w.Expr)), written: w.Expr})
		}
	}
	for _, it := range k.items {
		k.aliases.Add(it.name)
	}
}

// defaultName returns the name of an item that has no alias: its text, less the name of a table before a column.
func (k *block) defaultName(e *syntax.Expr) string {
	if e.Kind != syntax.Column {
		return k.text[e.Start:e.End]
	}
	_, path, _ := k.qualified(e)
	return strings.Join(path, ".")
}

func (k *block) star(w syntax.Item) (items []*item) {
	sources := k.sources
	if w.Path != nil {
		name := strings.Join(w.Path, ".")
		sources = []*source{named(k.sources, name, w.Start)}
		if sources[0] == nil {
			syntax.Fail(w.Start, "no table here is called %s", display.Line(name))
		}
	}
	all := k.expand(sources, w.Path != nil)
	switch {
	case len(sources) == 0:
		syntax.Fail(w.Start, "the query has no input; write FROM 'file', or name files after the query, "+
			"or - for standard input")
	case len(all.Columns) == 0:
		syntax.Fail(w.Start, "the input has no rows, so * stands for no columns")
	}
	for i, column := range all.Columns {
		items = append(items, &item{name: all.Names[i], column: column.At(expr.Place{Source: all.Names[i], Start: w.Start})})
	}
	for _, replacement := range w.Replace {
		name := &syntax.Expr{Kind: syntax.Column, Path: []string{replacement.Alias}, Start: replacement.Start}
		for _, it := range k.starred(items, sources, name) {
			it.written, it.column = replacement.Expr, nil
		}
	}
	for _, name := range w.Exclude {
		excluded := k.starred(items, sources, name)
		items = slices.DeleteFunc(items, func(it *item) bool { return slices.Contains(excluded, it) })
	}
	if len(items) == 0 {
		syntax.Fail(w.Start, "EXCLUDE leaves no column")
	}
	return items
}

// starred returns the columns of a * that a name in EXCLUDE or REPLACE stands for.
func (k *block) starred(items []*item, sources []*source, e *syntax.Expr) (found []*item) {
	name := strings.Join(e.Path, ".")
	if _, _, isQualified := k.qualified(e); isQualified {
		column := k.findColumn(e)
		found = slices.DeleteFunc(slices.Clone(items), func(it *item) bool { return column == nil || !column.Equal(it.column) })
	}
	for _, matches := range []func(string, string) bool{func(x, y string) bool { return x == y }, record.SameName} {
		if len(found) == 0 {
			found = slices.DeleteFunc(slices.Clone(items), func(it *item) bool { return !matches(it.name, name) })
		}
	}
	if len(found) == 0 {
		k.doubt(sources, name)
		syntax.Fail(e.Start, "* has no column %s%s", display.Line(name), listColumns(name, sources))
	}
	return found
}

// item binds an item, as its own column or where its alias or position stands for it.
func (c *context) item(it *item) *expr.Expr {
	if it.written == nil {
		return c.grouped(it.column)
	}
	if it.bound[c.stage] == nil {
		own := *c
		own.prefersAliases = false
		it.isOpen = true
		bound := own.bind(it.written)
		it.isOpen = false
		if it.bound == nil {
			it.bound = map[*stage]*expr.Expr{}
		}
		it.bound[c.stage] = bound
	}
	return it.bound[c.stage]
}

// output returns the column that has an item's value.
func (c *context) output(it *item) *expr.Expr {
	var e *expr.Expr
	if key := c.itemKeys[it]; key != nil {
		e = key
	} else {
		e = c.checked(c.item(it))
	}
	if slices.ContainsFunc(c.borrowed, e.Equal) {
		return c.compute(c.stage, e)
	}
	return c.columnFor(c.stage, e)
}

// positioned returns the index of the item that a number stands for in GROUP BY or ORDER BY, or -1.
func (k *block) positioned(e *syntax.Expr) int {
	if e.Kind == syntax.Text {
		syntax.Fail(e.Start, "this is a text, which is the same for every row; a column's name goes in double quotes")
	}
	if e.Kind != syntax.Number {
		return -1
	}
	position, err := strconv.Atoi(e.Name)
	if err != nil || position < 1 || position > len(k.items) {
		syntax.Fail(e.Start, "a position must be from 1 to %d, since the result has no more columns", len(k.items))
	}
	return position - 1
}

// resultTerm binds a term of ORDER BY or DISTINCT ON. There a whole term is an alias before it is a column.
func (c *context) resultTerm(e *syntax.Expr, outputs []*expr.Expr) *expr.Expr {
	index := c.positioned(e)
	if e.Kind == syntax.Column {
		name := strings.Join(e.Path, ".")
		places := c.aliases.Find(name)
		// An alias that only matches loosely does not hide a column that has exactly this name.
		hasColumn := func(s *source) bool { return s.index.Has(name) }
		if places != nil && (strings.EqualFold(c.items[places[0]].name, name) || !slices.ContainsFunc(c.sources, hasColumn)) {
			index = places[0]
		}
	}
	if index >= 0 {
		return outputs[index].At(expr.Place{Source: outputs[index].Source, Start: e.Start})
	}
	return c.columnFor(c.stage, c.checked(c.bind(e)))
}

func (c *context) orderBy(written []syntax.Order, outputs []*expr.Expr) (terms []logical.Term) {
	for _, o := range written {
		columns := outputs
		if o.Kind != syntax.Star {
			columns = []*expr.Expr{c.resultTerm(o.Expr, outputs)}
		}
		for _, column := range columns {
			terms = append(terms, logical.Term{Column: expr.Ordered(column), Descending: o.Descending, NullsFirst: o.NullsFirst})
		}
	}
	return terms
}

// distinct groups the result by all its columns, and returns them as keys.
func (k *block) distinct(outputs []*expr.Expr, terms []logical.Term, written []syntax.Order) (keys []logical.Term) {
	isKey := expr.Set{}
	for _, column := range outputs {
		if !isKey[column.ID] {
			isKey.Add(column)
			keys = append(keys, logical.Term{Column: column})
		}
	}
	for i, term := range terms {
		if !isKey[term.Column.ID] {
			syntax.Fail(written[min(i, len(written)-1)].Start, "with SELECT DISTINCT, ORDER BY takes only columns of the result")
		}
	}
	k.results.add(&logical.Aggregate{Keys: slices.Clone(keys), IsWritten: true})
	return keys
}

// distinctOn keeps the first row for each value of some terms, and returns those as keys.
func (c *context) distinctOn(written []*syntax.Expr, outputs []*expr.Expr, order []logical.Term) (keys []logical.Term) {
	for _, e := range written {
		keys = append(keys, logical.Term{Column: c.resultTerm(e, outputs)})
	}
	place := expr.Place{Source: "the row is its key's first", Start: written[0].Start}
	number := c.NewColumn(vector.Computed(vector.Number), expr.Place{Source: "row_number()"})
	c.stage.add(&logical.Window{
		Partition: slices.Clone(keys), Order: slices.Concat(order, c.groupOrder()),
		Calls: []logical.WindowCall{{Call: logical.Call{Column: number, Name: "row_number"}}},
	})
	c.stage.filter(c.Compare("=", place, number, expr.IntOf(1, vector.Number, place)))
	return keys
}
