package bind

import (
	"slices"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/sql/expr"
	"mapreduce/mr/internal/sql/logical"
	"mapreduce/mr/internal/sql/syntax"
	"mapreduce/mr/internal/sql/vector"
)

// A grouping is the GROUP BY and the aggregates of a block.
type grouping struct {
	keys  []key
	calls []logical.Call
	// itemKeys has the key of each item that GROUP BY names by its position or alias, or by ALL.
	itemKeys map[*item]*expr.Expr
	// sets has the indexes of the keys in each grouping set. If there are several, set is the column that tells
	// which of them a group belongs to.
	sets [][]int
	set  *expr.Expr
}

// A key is one term of GROUP BY.
type key struct {
	value  *expr.Expr // computed from a row
	input  *expr.Expr // the column that has that value
	output *expr.Expr // the column that has it in a group
}

// groupBy binds GROUP BY, and reports whether the block groups its rows.
func (k *block) groupBy(s *syntax.Select, orderBy []syntax.Order) bool {
	c := context{block: k, stage: &k.rows, noWindows: true, noAggregates: "it cannot be a key of GROUP BY"}
	k.itemKeys = map[*item]*expr.Expr{}
	keyOfItem := map[*item]int{}
	for _, written := range s.GroupBy {
		set := []int{}
		for _, e := range written {
			if index := k.positioned(e); index >= 0 {
				keyOfItem[k.items[index]] = c.addKey(c.item(k.items[index]))
				set = append(set, keyOfItem[k.items[index]])
				continue
			}
			set = append(set, c.addKey(c.bind(e)))
			if e.Kind == syntax.Column && c.findAlias(e) != nil && c.findColumn(e) == nil {
				keyOfItem[c.findAlias(e)] = set[len(set)-1]
			}
		}
		k.sets = append(k.sets, set)
	}
	for _, it := range k.items {
		if s.GroupAll && k.isKeyOfAll(it) {
			keyOfItem[it] = c.addKey(c.item(it))
		}
	}
	if len(k.sets) > 1 {
		k.set = k.NewColumn(vector.Computed(vector.Number), expr.Place{Source: "the grouping set"})
		for i := range k.keys {
			k.keys[i].output = k.ColumnFor(k.keys[i].input)
		}
	}
	for it, index := range keyOfItem {
		k.itemKeys[it] = k.keys[index].output
	}
	return k.keys != nil || k.sets != nil || s.Having != nil || slices.ContainsFunc(laterClauses(s, orderBy), hasAggregate)
}

// laterClauses returns the expressions that see groups, if the SELECT has any.
func laterClauses(s *syntax.Select, orderBy []syntax.Order) []*syntax.Expr {
	all := append([]*syntax.Expr{s.Qualify}, s.DistinctOn...)
	for _, item := range s.Items {
		all = append(all, item.Expr)
		for _, replacement := range item.Replace {
			all = append(all, replacement.Expr)
		}
	}
	for _, term := range orderBy {
		all = append(all, term.Expr)
	}
	return all
}

func hasAggregate(e *syntax.Expr) bool { return e.Find(isAggregate) != nil }

// isKeyOfAll reports whether GROUP BY ALL takes an item: one that uses a column, and no aggregate or window.
func (k *block) isKeyOfAll(it *item) bool {
	if it.written == nil {
		return true
	}
	c := context{block: k}
	it.isOpen = true
	defer func() { it.isOpen = false }()
	isOnGroups := func(e *syntax.Expr) bool {
		if e.Kind == syntax.Column && c.findAlias(e) != nil && k.findColumn(e) == nil {
			return !k.isKeyOfAll(c.findAlias(e))
		}
		return isAggregate(e) || e.Over != nil
	}
	return it.written.Find(isOnGroups) == nil && it.written.Find(k.usesRow) != nil
}

// usesRow reports whether a part of an expression is a name, or a subquery that uses the block's columns.
func (k *block) usesRow(e *syntax.Expr) bool {
	if e.Query == nil {
		return e.Kind == syntax.Column
	}
	trial := &context{block: k, stage: &stage{}}
	return logical.Free(k.query(e.Query, surroundings{trial, k.around.common}, forExistence).Node) != nil
}

// addKey returns the index of a key, which it adds if it is new.
func (c *context) addKey(value *expr.Expr) int {
	index := slices.IndexFunc(c.keys, func(k key) bool { return k.value.Equal(value) })
	if index < 0 {
		index = len(c.keys)
		column := c.columnFor(c.stage, value)
		c.keys = append(c.keys, key{value, column, column})
	}
	return index
}

// keyFor returns the key that has an expression's value, or nil. Parts of the expression may be keys already.
func (k *block) keyFor(e *expr.Expr) *key {
	if e.Op == expr.Constant {
		return nil
	}
	var values map[expr.ColumnID]*expr.Expr
	for i, candidate := range k.keys {
		if candidate.value.Equal(e) {
			return &k.keys[i]
		}
		if candidate.value != candidate.output {
			if values == nil {
				values = map[expr.ColumnID]*expr.Expr{}
			}
			values[candidate.output.ID] = candidate.value
		}
	}
	if values == nil {
		return nil
	}
	written := e.Substitute(values)
	for i, candidate := range k.keys {
		if candidate.value.Equal(written) {
			return &k.keys[i]
		}
	}
	return nil
}

// grouped returns a key's column in place of an expression that has its value, if the context sees groups.
func (c *context) grouped(e *expr.Expr) *expr.Expr {
	if c.isGrouped {
		if key := c.keyFor(e); key != nil {
			return key.output.At(e.Place)
		}
	}
	return e
}

// checked returns a whole expression, having checked that it uses no column that the groups have lost.
func (c *context) checked(e *expr.Expr) *expr.Expr {
	if !c.isGrouped {
		return e
	}
	for column := range e.Columns {
		isKey := slices.ContainsFunc(c.keys, func(k key) bool { return k.output.ID == column.ID })
		if !isKey && slices.ContainsFunc(c.sources, func(s *source) bool { return s.has(column.ID) }) {
			syntax.Fail(column.Start, "the column %s must be in GROUP BY, or inside an aggregate such as min",
				display.Line(column.Source))
		}
	}
	return e
}

func (s *source) has(id expr.ColumnID) bool {
	uses := func(e *expr.Expr) bool { return e != nil && (expr.Set{id: true}).Touches(e) }
	return uses(s.fileName) || slices.ContainsFunc(s.columns, uses)
}

// groupOrder returns the terms that put the groups in the order of their keys.
func (k *block) groupOrder() (terms []logical.Term) {
	for _, key := range k.keys {
		terms = append(terms, logical.Term{Column: key.output})
	}
	if k.set != nil {
		terms = append(terms, logical.Term{Column: k.set})
	}
	return terms
}

// group returns the aggregate of some rows.
func (k *block) group(rows logical.Node) logical.Node {
	groups := &logical.Aggregate{Keys: k.groupOrder(), Calls: k.calls, IsWritten: k.set == nil}
	if k.set == nil {
		return logical.Stack(rows, groups)
	}
	// Each row is given once for each set, with NULL for the keys that the set lacks.
	copies := &logical.Expand{Outputs: logical.ColumnsOf(groups.Keys)}
	var totals [][]*expr.Expr
	for number, set := range k.sets {
		var row []*expr.Expr
		for i, key := range k.keys {
			row = append(row, key.input)
			if !slices.Contains(set, i) {
				row[i] = expr.NullOf(key.input.Type, key.input.Place)
			}
		}
		row = append(row, expr.IntOf(int64(number), vector.Number, k.set.Place))
		copies.Rows = append(copies.Rows, row)
		if len(set) == 0 {
			totals = append(totals, row)
		}
	}
	if totals == nil {
		return logical.Stack(rows, copies, groups)
	}
	return k.groupWithTotals(logical.Stack(rows, copies), copies, groups, totals)
}

// groupWithTotals is for grouping sets of which some have no keys. Such a set has a group even if there are no
// rows, so it gets one more row, which every aggregate's filter leaves out.
func (k *block) groupWithTotals(rows logical.Node, copies *logical.Expand, groups *logical.Aggregate,
	totals [][]*expr.Expr) logical.Node {
	var real stage
	var used []*expr.Expr
	for i := range groups.Calls {
		if groups.Calls[i].Filter == nil {
			groups.Calls[i].Filter = k.columnFor(&real, expr.BooleanOf(true, expr.Place{Source: "the row is real"}))
		}
	}
	for _, column := range logical.Uses(groups) {
		if !slices.ContainsFunc(used, column.Equal) {
			used = append(used, column)
		}
	}
	padding := &logical.Expand{}
	union := &logical.Union{Sources: [][]*expr.Expr{used, nil}}
	for _, column := range used {
		padding.Outputs = append(padding.Outputs, k.ColumnFor(column))
		union.Outputs = append(union.Outputs, k.ColumnFor(column))
	}
	for _, total := range totals {
		row := slices.Clone(total)
		for _, column := range used[len(total):] {
			row = append(row, expr.NullOf(column.Type, column.Place))
		}
		padding.Rows = append(padding.Rows, row)
	}
	// The keys keep their ids above the union, since the rest of the query has been bound to them.
	for i, column := range copies.Outputs {
		copies.Outputs[i], used[i], union.Outputs[i] = union.Outputs[i], union.Outputs[i], column
	}
	logical.Rename(groups, used[len(copies.Outputs):], union.Outputs[len(copies.Outputs):])
	union.Sources[1] = slices.Clone(padding.Outputs)
	union.Inputs = []logical.Node{logical.Stack(rows, real.layers...), logical.Stack(&logical.Single{}, padding)}
	return logical.Stack(union, groups)
}

// groupingBits binds grouping(a, b, ...), which has a bit for each key that the group's set lacks.
func (c *context) groupingBits(e *syntax.Expr) *expr.Expr {
	place := c.placeOf(e)
	if !c.isGrouped || len(e.Args) == 0 || len(e.Args) > 60 {
		syntax.Fail(e.Start, "%s takes some keys of GROUP BY", e.Name)
	}
	bits := make([]int64, max(len(c.sets), 1))
	for _, arg := range e.Args {
		bound := c.bind(arg)
		index := slices.IndexFunc(c.keys, func(k key) bool { return k.output.Equal(bound) })
		if index < 0 {
			syntax.Fail(arg.Start, "this is no key of GROUP BY")
		}
		for number, set := range c.sets {
			bits[number] *= 2
			if !slices.Contains(set, index) {
				bits[number]++
			}
		}
	}
	var parts []*expr.Expr
	for number, value := range bits {
		if number < len(bits)-1 {
			parts = append(parts, c.Compare("=", place, c.set, expr.IntOf(int64(number), vector.Number, place)))
		}
		parts = append(parts, expr.IntOf(value, vector.Number, place))
	}
	return c.Case(place, parts...)
}
