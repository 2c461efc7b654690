package table

import (
	"slices"
	"strings"

	"mapreduce/mr/internal/data/parquet"
	"mapreduce/mr/internal/data/record"
	"mapreduce/mr/internal/sql/value"
	"mapreduce/mr/internal/sql/vector"
)

// A declaration is what the layouts of a table's files say of one name, before any row is read.
type declaration struct {
	// stored is the type that the files give it, or the widest of them.
	stored parquet.Type
	// isStored and isFolder say that it is a column of some Parquet file, and that some folder gives it.
	isStored, isFolder bool
	// needsRows says that only the rows can tell its type, as for a CSV file or for types that disagree.
	needsRows bool
}

// declare adds the columns that a file names before its first row.
func (t *Table) declare(layout *record.Layout) {
	if t.declared == nil {
		t.declared = map[string]declaration{}
	}
	firstFolder := len(layout.Starred()) - len(layout.Folders)
	for i, name := range layout.Names {
		d := declaration{needsRows: true}
		switch {
		case i >= firstFolder && i < len(layout.Starred()):
			d = declaration{isFolder: true}
		case layout.Types != nil:
			_, isKnown := typeOfStored(layout.Types[i])
			d = declaration{stored: layout.Types[i], isStored: true, needsRows: !isKnown}
		}
		t.declared[name] = t.declared[name].with(d)
	}
}

// with returns the declaration of a column that two others declare.
func (d declaration) with(other declaration) declaration {
	both := declaration{
		stored: d.stored, isStored: d.isStored || other.isStored, isFolder: d.isFolder || other.isFolder,
		needsRows: d.needsRows || other.needsRows,
	}
	agree := true
	switch {
	case d.isStored && other.isStored:
		both.stored, agree = widerStored(d.stored, other.stored)
	case other.isStored:
		both.stored = other.stored
	}
	both.needsRows = both.needsRows || !agree || both.isStored && both.isFolder
	return both
}

// widerStored returns a type that holds the values of two others, and whether they are of one kind. All exact
// numbers are, and so are all timestamps.
func widerStored(x, y parquet.Type) (_ parquet.Type, agree bool) {
	isExact := func(t parquet.Type) bool { return t.Kind == parquet.Integer || t.Kind == parquet.Decimal }
	switch {
	case x == y:
		return x, true
	case isExact(x) && isExact(y):
		scale := max(x.Scale, y.Scale)
		precision := min(max(x.Precision-x.Scale, y.Precision-y.Scale)+scale, value.MaxDigits)
		return parquet.Type{Kind: parquet.Decimal, Precision: precision, Scale: scale}, true
	}
	wider := parquet.Type{Kind: x.Kind, UTC: x.UTC || y.UTC, Nanos: x.Nanos || y.Nanos}
	return wider, x.Kind == y.Kind && x.Kind != parquet.JSON && (!wider.Nanos || x.UTC == y.UTC)
}

// typeOfStored returns the type that a query gives to a stored column, and false if that depends on its values.
func typeOfStored(t parquet.Type) (_ vector.Type, isKnown bool) {
	switch t.Kind {
	case parquet.Boolean:
		return vector.Computed(vector.Boolean), true
	case parquet.Integer, parquet.Decimal, parquet.Float:
		return vector.Computed(vector.Number), t.Precision <= value.MaxDigits
	case parquet.Date:
		return vector.Computed(vector.Date), true
	case parquet.Timestamp: // A computed time has no room for nanoseconds, but a field keeps them.
		return vector.Type{Kind: vector.Timestamp, Field: t.Nanos}, true
	case parquet.JSON: // A stored document may be a number or a string.
		return vector.Computed(vector.JSON), t.Nested
	}
	return vector.Computed(vector.Text), true
}

// Stored returns the type that all the files declare for a field. It is zero if they do not.
func (t *Table) Stored(f Field) parquet.Type {
	if f.Use == FileName {
		return parquet.Type{}
	}
	return t.Columns[t.Find(f.Name)[0]].stored
}

// declarations returns a function that gives a column's declaration, to which all the names that match it have added.
func (t *Table) declarations() func(name string) declaration {
	loose := map[string]declaration{}
	for name, d := range t.declared {
		if !slices.Contains(t.census.Distinct, name) {
			loose[record.Fold(name)] = loose[record.Fold(name)].with(d)
		}
	}
	return func(name string) declaration {
		d := t.declared[name].with(loose[record.Fold(name)])
		d.needsRows = d.needsRows || t.IsOpen || !d.isStored && !d.isFolder
		return d
	}
}

// isDeclared reports whether the layouts give the type of every column that the query may use.
func (t *Table) isDeclared() bool {
	of := t.declarations()
	var nested []string
	for name := range t.declared {
		d := of(name)
		if d.needsRows {
			return false
		}
		if d.stored.Kind == parquet.JSON {
			nested = append(nested, name)
		}
	}
	// The keys of a map are columns too, which only the rows can show.
	holders := record.NewNameIndex(nested...)
	names := record.NewNameIndex(t.headers.names()...)
	return len(t.declared) > 0 && !slices.ContainsFunc(t.asked, func(name string) bool {
		holder, _, hasDot := strings.Cut(name, ".")
		return hasDot && holders.Alike(holder) != nil && names.Alike(name) == nil
	})
}

func (c *census) names() (names []string) {
	for _, t := range c.Columns {
		names = append(names, t.Name)
	}
	return names
}
