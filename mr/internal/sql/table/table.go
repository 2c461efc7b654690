// Package table presents files as a table whose columns have types.
//
// A column's type is the narrowest that fits all of its values, and the only way to know that is to read them all.
// To spare a query that extra pass, it goes by a guess and checks it on the way:
//
//  1. [Open] takes a sample of the first rows, which proposes the types.
//  2. The query's own maps read the table through a [Scanner], which notes the kinds of value that each column has.
//  3. [Table.Verify] compares those notes with the guess, before anything uses the step's result.
//
// Only if the guess was wrong does a [Survey] read the whole table, after which the query starts again.
//
// A column that Parquet files declare needs none of that. It has a computed type, and its values are never text.
package table

import (
	"path/filepath"
	"slices"
	"strings"

	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/parquet"
	"mapreduce/mr/internal/data/record"
	"mapreduce/mr/internal/sql/vector"
)

// A Table is some files that are read in one way.
type Table struct {
	Name    string // for messages
	Listing input.Listing
	Options input.Options
	Store   input.Store
	Style

	Columns []Column
	// IsOpen says that a record may have fields that no other has, as in JSON.
	IsOpen bool
	// IsProven says that Columns come from all the rows, and not from a sample.
	IsProven bool
	// Rows is an estimate, unless the table is proven.
	Rows float64

	asked    []string // the names in the query
	headers  census   // what the layouts say
	declared map[string]declaration
	// overridden has the folded names of the folders' columns to which a sampled record gives a value of its own.
	overridden map[string]bool
	census     census
	names      *record.NameIndex // of Columns
	absent     []string          // names that no record had in an earlier run
	surveyed   bool              // in this run or an earlier one
}

// A Column is a field of a table's records. A dot in its name may lead into a JSON object.
type Column struct {
	Name string
	Type vector.Type
	// IsHidden says that * leaves it out.
	IsHidden bool

	stored   parquet.Type // what its files declare, if they all do
	isFixed  bool         // its type needs no proof
	isFolder bool         // all its values come from the names of folders
}

// Open finds the layouts of some files, and samples up to sampleSize bytes of their rows. asked has every name in
// the query that may be a column's. Open refuses files that have no column in common.
func Open(t Table, asked []string, sampleSize int64) (*Table, error) {
	t.asked, t.overridden = asked, map[string]bool{}
	t.MonthFirst, t.DayFirst = t.Options.Dates == "mdy", t.Options.Dates == "dmy"
	if err := t.sample(sampleSize); err != nil {
		return nil, err
	}
	t.describe()
	return &t, nil
}

// describe derives the columns from the census.
func (t *Table) describe() {
	t.Columns, t.names = nil, record.NewNameIndex()
	declarationOf := t.declarations()
	for _, found := range t.census.united() {
		if found.IsLine {
			found.Evidence = hasText
		}
		column := Column{Name: found.Name, Type: t.typeOf(found.Evidence), IsHidden: found.IsHidden}
		d := declarationOf(found.Name)
		column.isFixed, column.isFolder = found.IsLine, d.isFolder && !d.needsRows
		if d.isStored && !d.needsRows {
			column.Type, _ = typeOfStored(d.stored)
			column.stored, column.isFixed = d.stored, true
		}
		t.Columns = append(t.Columns, column)
		t.names.Add(found.Name)
	}
}

// Find returns the indexes of the columns that a name matches. If one has that very name, it is the only one.
func (t *Table) Find(name string) []int { return t.names.Find(name) }

// Names returns the names of all the columns.
func (t *Table) Names() []string {
	names := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		names[i] = column.Name
	}
	return names
}

// MayHave reports whether a row outside the sample may have a field that Find does not know.
func (t *Table) MayHave(name string) bool {
	return t.IsOpen && !t.IsProven && !slices.Contains(t.absent, name)
}

// Widest returns a copy of the table in which every column that is not proven is text. A query that is mistaken
// even then cannot be saved by a survey.
func (t *Table) Widest() *Table {
	widest := *t
	widest.Columns = slices.Clone(t.Columns)
	for i := 0; i < len(t.Columns) && !t.IsProven; i++ {
		if !t.Columns[i].isFixed {
			widest.Columns[i].Type = t.typeOf(hasText)
		}
	}
	return &widest
}

// NameOf returns the name by which a query knows a file, a folder or a pattern: orders for data/orders.csv.gz.
func NameOf(path string) string {
	if strings.ContainsAny(filepath.Base(path), "*?[") {
		path = filepath.Dir(path)
	}
	name, _, _ := strings.Cut(filepath.Base(path), ".")
	return name
}
