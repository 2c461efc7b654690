// Package logline cuts one line of a log into its fields. It knows nothing of files: package record finds the lines,
// chooses their format, and gathers the fields into batches.
//
// A format whose columns are known beforehand is a [Parser]: [Access], [Syslog], [ALB], [S3], a user's [Template] or
// a user's [Pattern]. A container runtime puts a [Wrapper] around each line, which must come off first.
//
// A field is a substring of its line, unless it had to be unescaped or converted. Times become RFC 3339.
package logline

import "mapreduce/mr/internal/base/arena"

// A Parser reads the lines of one format. It may remember things from line to line to save work, so it is for
// one goroutine.
type Parser interface {
	// Names returns the columns. The caller must not change them.
	Names() []string
	// Parse sets the wanted cells of a row, or says why the line is not of this format.
	Parse(line string, row *Row) error
	// IsWhole reports whether a line that has no line end yet shows that its writer has finished it.
	IsWhole(line string) bool
}

// ExtraColumn is the last column of a format to which servers may add fields. It has those as a JSON array.
const ExtraColumn = "extra"

// A Cell is one field of a line.
type Cell struct {
	Text   string
	IsNull bool
}

// absent is what a log writes for a field that has no value.
const absent = "-"

var null = Cell{IsNull: true}

// logged returns the cell of a field in which a dash stands for no value.
func logged(text string) Cell {
	if text == absent {
		return null
	}
	return Cell{Text: text}
}

// A Row takes the fields of one line after another. Both slices have an element for each of the parser's names.
type Row struct {
	Cells []Cell
	// Wanted says which cells matter. A parser may leave anything in the others.
	Wanted []bool

	arena.Arena
	clock clock
	list  []byte // where the text of ExtraColumn is built
}

// NewRow returns a row for a parser, in which no cell is wanted yet.
func NewRow(p Parser) *Row {
	return &Row{Cells: make([]Cell, len(p.Names())), Wanted: make([]bool, len(p.Names()))}
}
