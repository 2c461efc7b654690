package record

import (
	"encoding/json"
	"path"
	"slices"
	"strconv"
	"strings"

	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/number"
	"mapreduce/mr/internal/data/parquet"
)

// A Folder is the column that a folder named like day=2026-01-05 gives to every record below it.
type Folder struct {
	Name, Text string
	Kind       Kind // Cell or Null
}

// nullFolder is the value that Hive and Spark put in a folder's name for NULL.
const nullFolder = "__HIVE_DEFAULT_PARTITION__"

// FoldersOf returns the columns that the folders in a file's name give, from the outermost on. Of two that match,
// the inner one counts. A file's own column hides one that matches it, so see also [Layout.Folders].
//
// Every folder in the name counts, and none that the name leaves out. A shell expands a pattern before the program
// sees it, so there is no telling which part of a name was typed.
func FoldersOf(name string) (folders []Folder) {
	if !strings.Contains(name, "=") {
		return nil
	}
	for part := range strings.SplitSeq(path.Dir(name), "/") {
		column, value, found := strings.Cut(part, "=")
		if !found || column == "" {
			continue
		}
		f := Folder{Name: unescapeFolder(column), Text: unescapeFolder(value)}
		if value == nullFolder {
			f.Text, f.Kind = "", Null
		}
		folders = slices.DeleteFunc(folders, func(outer Folder) bool { return SameName(outer.Name, f.Name) })
		folders = append(folders, f)
	}
	return folders
}

// unescapeFolder replaces each % and two hexadecimal digits with that byte. Any other % stands for itself.
func unescapeFolder(escaped string) string {
	var text []byte
	for i := 0; i < len(escaped); i++ {
		c := escaped[i]
		if c == '%' && i+2 < len(escaped) {
			if code, err := strconv.ParseUint(escaped[i+1:i+3], 16, 8); err == nil {
				c = byte(code)
				i += 2
			}
		}
		text = append(text, c)
	}
	return string(text)
}

// withFolders returns the layout, which may be nil, with the columns of a file's folders after its own starred ones.
func (l *Layout) withFolders(file *input.File, shape Shape) *Layout {
	folders := FoldersOf(file.Name)
	if l == nil || l.Format == "" || folders == nil || shape == Positional {
		return l
	}
	own := NewNameIndex(l.Names...)
	wider := *l
	wider.Folders = slices.DeleteFunc(folders, func(f Folder) bool { return own.Alike(f.Name) != nil })
	starred := l.Starred()
	wider.Names = slices.Clone(starred)
	for _, f := range wider.Folders {
		wider.Names = append(wider.Names, f.Name)
	}
	wider.Names = append(wider.Names, l.Names[len(starred):]...)
	if l.Types != nil {
		wider.Types = slices.Insert(slices.Clone(l.Types), len(starred), make([]parquet.Type, len(wider.Folders))...)
	}
	return &wider
}

// withoutFolders returns the request for a file's own columns, which need not include those of its folders.
func (r Request) withoutFolders(file *input.File) Request {
	folders := FoldersOf(file.Name)
	if folders == nil {
		return r
	}
	r.Columns = slices.Clone(r.Columns)
	for i, want := range r.Columns {
		r.Columns[i].Optional = want.Optional || folderNamed(folders, want.Name) >= 0
	}
	return r
}

func folderNamed(folders []Folder, name string) int {
	return slices.IndexFunc(folders, func(f Folder) bool { return SameName(f.Name, name) })
}

// A folderFiller adds the columns of a file's folders to each batch on its way to the visitor. It leaves the
// scanner's own cells and fields as they were, since a scanner may count on finding them so.
type folderFiller struct {
	layout *Layout // with the folders
	shape  Shape
	visit  func(*Batch) error

	columns []folderColumn
	fields  []Field
	ends    []int
}

// A folderColumn is a wanted column that a folder gives.
type folderColumn struct {
	Folder
	index int // among the wanted columns
	cells Column
}

// fillFolders returns a visitor that passes each batch on with the folders of a layout.
func fillFolders(layout *Layout, request Request, visit Visitor) Visitor {
	if len(layout.Folders) == 0 {
		return visit
	}
	f := &folderFiller{layout: layout, shape: request.Shape, visit: visit.Rows}
	rows := BatchRowsFor(len(request.Columns))
	for i, want := range request.Columns {
		if place := folderNamed(layout.Folders, want.Name); place >= 0 {
			folder := f.asCell(layout.Folders[place])
			cells := Column{
				Text: slices.Repeat([]string{folder.Text}, rows), Kinds: slices.Repeat([]Kind{folder.Kind}, rows),
			}
			f.columns = append(f.columns, folderColumn{folder, i, cells})
		}
	}
	visit.Rows = f.rows
	return visit
}

// CellOf returns the cell that a folder gives. A folder's 1.5 is not read by the rules of a table that has decimal
// commas.
func (l *Layout) CellOf(folder Folder) (string, Kind) {
	if l.Notation != number.Point && strings.Trim(folder.Text, "-0123456789") == "." &&
		json.Valid([]byte(folder.Text)) {
		return folder.Text, Literal
	}
	return folder.Text, folder.Kind
}

func (f *folderFiller) asCell(folder Folder) Folder {
	_, folder.Kind = f.layout.CellOf(folder)
	return folder
}

func (f *folderFiller) rows(b *Batch) error {
	if f.layout.IsOpen() {
		f.preferOwnCells(b)
	}
	if f.shape.hasAllNames() {
		f.listFields(b)
	}
	f.swap(b)
	defer f.swap(b)
	return f.visit(b)
}

// swap exchanges what the filler holds with what the batch does.
func (f *folderFiller) swap(b *Batch) {
	b.Layout, f.layout = f.layout, b.Layout
	b.fields, f.fields = f.fields, b.fields
	b.ends, f.ends = f.ends, b.ends
	for i := range f.columns {
		c := &f.columns[i]
		b.Columns[c.index], c.cells = c.cells, b.Columns[c.index]
	}
}

// preferOwnCells gives the folder's value only to those records that lack the field.
func (f *folderFiller) preferOwnCells(b *Batch) {
	for _, c := range f.columns {
		own := &b.Columns[c.index]
		for row, kind := range own.Kinds[:b.Rows] {
			c.cells.Text[row], c.cells.Kinds[row] = own.Text[row], kind
			if kind == Missing {
				c.cells.Text[row], c.cells.Kinds[row] = c.Text, c.Kind
			}
		}
	}
}

func (f *folderFiller) listFields(b *Batch) {
	f.fields, f.ends = f.fields[:0], f.ends[:0]
	isOpen := f.layout.IsOpen()
	for row := range b.Rows {
		own := b.Fields(row)
		f.fields = append(f.fields, own...)
		for _, folder := range f.layout.Folders {
			isHidden := isOpen && slices.ContainsFunc(own, func(field Field) bool {
				return SameName(field.Name, folder.Name)
			})
			if !isHidden && (folder.Kind != Null || f.shape == Surveyed) {
				kind := f.asCell(folder).Kind
				f.fields = append(f.fields, Field{Name: folder.Name, Text: folder.Text, Kind: kind, IsFolder: true})
			}
		}
		f.ends = append(f.ends, len(f.fields))
	}
}
