package bind

import (
	"slices"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/record"
	"mapreduce/mr/internal/sql/expr"
	"mapreduce/mr/internal/sql/logical"
	"mapreduce/mr/internal/sql/syntax"
	"mapreduce/mr/internal/sql/table"
)

// A source is one table of a FROM.
type source struct {
	name    string // empty if it has none
	names   []string
	index   *record.NameIndex
	columns []*expr.Expr
	// scan is set for a table of files. Each of columns is then nil until the query uses it.
	scan     *logical.Scan
	fileName *expr.Expr

	// These are for USING. isMerged has the columns that only the table's name leads to, and merged has other
	// values for those that stand for both sides.
	isMerged map[int]bool
	merged   map[int]*expr.Expr
}

func newSource(name string, r Relation) *source {
	return &source{
		name: name, names: r.Names, index: record.NewNameIndex(r.Names...), columns: r.Columns,
		isMerged: map[int]bool{}, merged: map[int]*expr.Expr{},
	}
}

// A match is one column of a source.
type match struct {
	*source
	index int
}

// column returns a column, which it adds to its scan if need be.
func (b *binder) column(m match) *expr.Expr {
	if m.columns[m.index] == nil {
		found := m.scan.Table.Columns[m.index]
		m.columns[m.index] = b.NewColumn(found.Type, expr.Place{Source: found.Name})
		m.scan.Outputs = append(m.scan.Outputs, m.columns[m.index])
		m.scan.Fields = append(m.scan.Fields, table.Field{Name: found.Name, Type: found.Type})
	}
	return m.columns[m.index]
}

// unqualified returns what a column's name stands for if no table's name comes before it.
func (b *binder) unqualified(m match) *expr.Expr {
	if merged := m.merged[m.index]; merged != nil {
		return merged
	}
	return b.column(m)
}

// findIn looks for a name in some tables. A column with exactly that name comes before those that match loosely.
// The query then relies on the other tables not having such a field, so their scans will watch for one.
func (b *binder) findIn(sources []*source, name string, start int, isQualified bool) (_ match, found bool) {
	var exact, loose []match
	for _, s := range sources {
		places := s.index.Find(name)
		if places == nil {
			watchFor(s, name)
		}
		for _, place := range places {
			switch {
			case s.isMerged[place] && !isQualified:
			case s.names[place] == name:
				exact = append(exact, match{s, place})
			default:
				loose = append(loose, match{s, place})
			}
		}
	}
	if exact == nil {
		exact = loose
	}
	if len(exact) > 1 {
		refuseAmbiguity(name, start, exact[0], exact[1])
	}
	if exact == nil {
		return match{}, false
	}
	return exact[0], true
}

func watchFor(s *source, name string) {
	if s.scan != nil && s.scan.Table.IsOpen && !slices.Contains(s.scan.Absent, name) {
		s.scan.Absent = append(s.scan.Absent, name)
	}
}

func refuseAmbiguity(name string, start int, x, y match) {
	name = display.Line(name)
	switch {
	case x.source == y.source:
		syntax.Fail(start, "the name %s matches both %s and %s; write one of them exactly", name,
			display.Excerpt(x.names[x.index]), display.Excerpt(y.names[y.index]))
	case x.name == "" || y.name == "" || x.name == y.name:
		syntax.Fail(start, "the name %s is ambiguous, since two tables have such a column; "+
			"give them aliases, and write one before it", name)
	}
	syntax.Fail(start, "the name %s is ambiguous; write %s.%[1]s or %[3]s.%[1]s", name,
		display.Line(x.name), display.Line(y.name))
}

// doubt stops the binding if a name that was not found may yet be a field of some table.
func (b *binder) doubt(sources []*source, name string) {
	for _, scan := range b.scans {
		isInScope := slices.ContainsFunc(sources, func(s *source) bool { return s.scan == scan })
		if (isInScope || scan.IsWhole) && scan.Table.MayHave(name) {
			panic(abort{Doubt{scan.Table}})
		}
	}
}

// expand returns the columns that * stands for in some tables. isQualified is for the form t.*.
func (b *binder) expand(sources []*source, isQualified bool) (r Relation) {
	for _, s := range sources {
		if s.scan != nil {
			s.scan.IsWhole = true
			if len(s.names) == 0 && !s.scan.Table.IsProven {
				panic(abort{Doubt{s.scan.Table}})
			}
		}
		for i, name := range s.names {
			switch {
			case s.scan != nil && s.scan.Table.Columns[i].IsHidden || s.isMerged[i] && !isQualified:
				continue
			case isQualified:
				r.Columns = append(r.Columns, b.column(match{s, i}))
			default:
				r.Columns = append(r.Columns, b.unqualified(match{s, i}))
			}
			r.Names = append(r.Names, name)
		}
	}
	return r
}

// named returns the table that has a name, or nil.
func named(sources []*source, name string, start int) *source {
	var found []*source
	for _, s := range sources {
		if s.name == name && len(found) == 1 && found[0].name != name {
			found = nil
		}
		if s.name != "" && record.SameName(s.name, name) && (found == nil || found[0].name != name || s.name == name) {
			found = append(found, s)
		}
	}
	if len(found) > 1 {
		syntax.Fail(start, "two tables are called %s; give them aliases", display.Line(name))
	}
	if found == nil {
		return nil
	}
	return found[0]
}

func namesIn(sources []*source) (names []string) {
	for _, s := range sources {
		names = append(names, s.names...)
	}
	return names
}

// listColumns returns the end of the message for a name that no table has.
func listColumns(name string, sources []*source) string {
	return display.Suggestion(name, namesIn(sources)) + "\nIts columns are " + record.ListNames(namesIn(sources)) + "."
}
