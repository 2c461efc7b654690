package table

import (
	"slices"

	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/record"
	"mapreduce/mr/internal/sql/expr"
	"mapreduce/mr/internal/sql/kernel"
	"mapreduce/mr/internal/sql/vector"
)

// This file spares the files that the names of their folders rule out.

// noteOverrides notes each folder's column that a record of the sample has as a field of its own, as one of JSON may.
// Such a folder says nothing certain about the records below it, even if the first ones agree with it.
func (t *Table) noteOverrides(b *record.Batch) {
	if !b.Layout.IsOpen() {
		return
	}
	for _, folder := range b.Layout.Folders {
		isOwn := func(f record.Field) bool { return !f.IsFolder && record.SameName(f.Name, folder.Name) }
		for row := range b.Rows {
			if slices.ContainsFunc(b.Fields(row), isOwn) {
				t.overridden[record.Fold(folder.Name)] = true
			}
		}
	}
}

// FilesFor returns the files in which a scan may find a row that meets some conditions, whose column ids are indexes
// in its fields. If there is none it returns the first, so that the step still has a map.
func (t *Table) FilesFor(s *Scan, conditions []*expr.Expr, env kernel.Env) *input.Listing {
	named := expr.Set{}
	for i, field := range s.Fields {
		named[expr.ColumnID(i)] = field.Use != FileName && t.mayBeFolder(field.Name)
	}
	var tests []folderTest
	for _, c := range conditions {
		if named.Covers(c) && named.Touches(c) {
			tests = append(tests, newFolderTest(s, c, env))
		}
	}
	if tests == nil || len(t.Listing.Files) == 0 {
		return &t.Listing
	}
	listing := t.Listing
	listing.Files = slices.DeleteFunc(slices.Clone(listing.Files), func(file input.File) bool {
		layout, _ := record.Prepare(&file, t.Store, t.Options, record.Request{}) // The sample has stored it in the file.
		return layout != nil && slices.ContainsFunc(tests, func(f folderTest) bool { return f.rulesOut(&file, layout) })
	})
	if len(listing.Files) == 0 {
		listing.Files = t.Listing.Files[:1]
	}
	return &listing
}

func (t *Table) mayBeFolder(name string) bool {
	for declared, d := range t.declared {
		if d.isFolder && record.SameName(declared, name) {
			return !t.overridden[record.Fold(name)] && !slices.Contains(t.census.Distinct, name)
		}
	}
	return false
}

// A folderTest tries a condition on the one row that a file's folders make.
type folderTest struct {
	scanner *Scanner // of the condition's columns alone
	program *expr.Program
}

func newFolderTest(s *Scan, condition *expr.Expr, env kernel.Env) folderTest {
	own := &Scan{Style: s.Style}
	renamed := map[expr.ColumnID]*expr.Expr{}
	for column := range condition.Columns {
		if renamed[column.ID] == nil {
			renamed[column.ID] = &expr.Expr{Op: expr.Column, Type: column.Type, ID: expr.ColumnID(len(own.Fields))}
			own.Fields = append(own.Fields, s.Fields[column.ID])
		}
	}
	return folderTest{own.NewScanner(env.Zone), expr.Compile(env, condition.Substitute(renamed))}
}

// rulesOut is false if the file's folders lack a column or have a bad value, which is then left to the maps.
func (f folderTest) rulesOut(file *input.File, layout *record.Layout) bool {
	row := &record.Batch{Layout: layout, Rows: 1}
	for _, want := range f.scanner.request.Columns {
		place := slices.IndexFunc(layout.Folders, func(f record.Folder) bool { return record.SameName(f.Name, want.Name) })
		if place < 0 {
			return false
		}
		text, kind := layout.CellOf(layout.Folders[place])
		row.Columns = append(row.Columns, record.Column{Text: []string{text}, Kinds: []record.Kind{kind}})
	}
	if f.scanner.convert(row, file) != nil {
		return false
	}
	kept := f.program.Select(&f.scanner.batch, slices.Clone(vector.Range(0, 1)))
	return len(kept) == 0 && len(f.program.Faults) == 0
}
