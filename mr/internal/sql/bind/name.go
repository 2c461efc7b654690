package bind

import (
	"slices"
	"strings"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/record"
	"mapreduce/mr/internal/sql/expr"
	"mapreduce/mr/internal/sql/syntax"
	"mapreduce/mr/internal/sql/vector"
)

// name binds a name. It may be, in this order: a column of the SELECT's tables, the alias of one of its items, a
// column or an alias of an outer query, or filename. Any further parts of a dotted name lead into a JSON object.
func (c *context) name(e *syntax.Expr) *expr.Expr {
	column := c.findColumn(e)
	alias := c.findAlias(e)
	switch {
	case alias != nil && (column == nil || c.prefersAliases && c.isGrouped && c.keyFor(column) == nil):
		return c.item(alias)
	case column != nil:
		return column
	}
	for outer := c.around.outer; outer != nil; outer = outer.around.outer {
		if column := outer.findColumn(e); column != nil {
			column = outer.checked(outer.grouped(column))
			c.borrowed = append(c.borrowed, column)
			return column
		}
		if alias := outer.findAlias(e); alias != nil {
			return c.borrow(outer, outer.checked(outer.item(alias)))
		}
	}
	return c.unknown(e)
}

// borrow returns a column of an outer query that has the value of one of its expressions.
func (c *context) borrow(outer *context, e *expr.Expr) *expr.Expr {
	column := outer.columnFor(outer.stage, e)
	c.borrowed = append(c.borrowed, column)
	return column
}

// qualified splits a dotted name into the tables that it may belong to, and the rest.
func (k *block) qualified(e *syntax.Expr) (_ []*source, path []string, isQualified bool) {
	if len(e.Path) > 1 {
		s := named(k.sources, e.Path[0], e.Start)
		// The name of a file, as user.jsonl has, must not hide a field such as user.id.
		if s != nil && (s.index.Find(e.Path[1]) != nil || s.index.Find(e.Path[0]) == nil) {
			return []*source{s}, e.Path[1:], true
		}
	}
	return k.sources, e.Path, false
}

// findColumn returns the column of the SELECT's own tables that a name stands for, or nil.
func (k *block) findColumn(e *syntax.Expr) *expr.Expr {
	sources, path, isQualified := k.qualified(e)
	for length := len(path); length > 0; length-- {
		name := strings.Join(path[:length], ".")
		found, ok := k.findIn(sources, name, e.Start, isQualified)
		if !ok {
			continue
		}
		column := k.column(found)
		if !isQualified {
			column = k.unqualified(found)
		}
		column = column.At(expr.Place{Source: found.names[found.index], Start: e.Start})
		if length < len(path) {
			k.doubt([]*source{found.source}, strings.Join(path, "."))
		}
		if length < len(path) && found.scan != nil && found.scan.Table.IsOpen && column.Type.Kind != vector.Text {
			return nil // The field would be a column of its own, if any record had it.
		}
		for _, key := range path[length:] {
			column = k.Call("element", k.placeOf(e), column, expr.TextOf(key, k.placeOf(e)))
		}
		return column
	}
	return nil
}

// findAlias returns the item that a name is the alias of, or nil. An item cannot use its own alias.
func (c *context) findAlias(e *syntax.Expr) *item {
	if len(e.Path) > 1 || len(c.items) == 0 {
		return nil
	}
	places := c.aliases.Find(e.Path[0])
	if places == nil || c.items[places[0]].isOpen {
		return nil
	}
	return c.items[places[0]]
}

// unknown binds a name that is no column and no alias.
func (c *context) unknown(e *syntax.Expr) *expr.Expr {
	sources, path, _ := c.qualified(e)
	for outer := c.around.outer; outer != nil && len(path) == len(e.Path) && len(path) > 1; outer = outer.around.outer {
		if found, rest, isQualified := outer.qualified(e); isQualified {
			sources, path = found, rest
		}
	}
	name := strings.Join(path, ".")
	scans := slices.DeleteFunc(slices.Clone(sources), func(s *source) bool { return s.scan == nil })
	if isFileColumn(name) && len(scans) > 1 {
		refuseAmbiguity(name, e.Start, match{source: scans[0]}, match{source: scans[1]})
	}
	if isFileColumn(name) && len(scans) == 1 {
		return c.fileName(scans[0]).At(expr.Place{Source: fileColumn, Start: e.Start})
	}
	for k := c; k != nil; k = k.around.outer {
		c.doubt(k.sources, name)
	}
	open := slices.IndexFunc(scans, func(s *source) bool { return s.scan.Table.IsOpen })
	names := namesIn(sources)
	if open < 0 || display.Suggestion(name, names) != "" {
		c.refuseName(e, name, sources, open >= 0)
	}
	caution := "no record has the field " + display.Line(name) + ", so it is NULL"
	if len(names) > 0 && !slices.Contains(c.cautions, caution) {
		c.cautions = append(c.cautions, caution)
	}
	return expr.NullOf(vector.Computed(vector.Null), c.placeOf(e))
}

func (c *context) refuseName(e *syntax.Expr, name string, sources []*source, isOpen bool) {
	names := namesIn(sources)
	what, whose, advice := "the input has no column", "Its", ""
	switch {
	case len(sources) == 0:
		syntax.Fail(e.Start, "there is no column %s, since this SELECT has no input; "+
			"write FROM 'file', or name files after the query, or - for standard input", display.Line(name))
	case !isOpen && len(e.Path) > 1 && name == strings.Join(e.Path, ".") && !hasPrefix(names, e.Path[0]+"."):
		syntax.Fail(e.Start, "no table here is called %s; an alias takes the place of a table's name, "+
			"and a subquery in FROM cannot see the tables beside it", display.Line(e.Path[0]))
	case isOpen:
		what = "no record of the input has the field"
	case len(sources) > 1:
		what, whose = "no table here has a column", "Their"
	case len(c.sources) > 1 && sources[0].name != "":
		what = display.Line(sources[0].name) + " has no column"
	}
	if slices.ContainsFunc(sources, func(s *source) bool { return s.scan != nil }) {
		advice = " " + record.LayoutAdvice
	}
	hint := display.Suggestion(name, names)
	if slices.Contains(names, "c1") && record.LooksLikeValue(name) {
		hint = "; a first row with such a value is data, unless -header is given"
	} else if hint == "" && c.text[e.Start] == '"' {
		hint = "; a text goes in single quotes"
	}
	syntax.Fail(e.Start, "%s %s%s\n%s columns are %s.%s", what, display.Line(name), hint, whose,
		record.ListNames(names), advice)
}

func hasPrefix(names []string, prefix string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, prefix) })
}
