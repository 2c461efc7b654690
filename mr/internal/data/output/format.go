// Package output writes a job's results, and publishes them all or not at all.
package output

import (
	"bytes"
	"fmt"
	"strings"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/lines"
	"mapreduce/mr/internal/data/parquet"
	"mapreduce/mr/internal/data/shuffle"
)

// A Format says how a key and a value make a line.
type Format string

// The formats.
const (
	Text      Format = "text"
	TSV       Format = "tsv"
	CSV       Format = "csv"
	Excel     Format = "excel" // CSV that a spreadsheet opens safely
	JSONL     Format = "jsonl"
	ValueOnly Format = "value"
	Parquet   Format = "parquet" // typed columns, and no lines
	// Aligned is for a table on its way to a reader. In a part, its cells have tabs between them, and are never quoted.
	Aligned Format = "table"
	// No task writes these two. They are made from the parts, in the end.
	JSON     Format = "json" // one array
	Markdown Format = "markdown"
)

// OfParts returns the format that the tasks must write for a result to have this one.
func (f Format) OfParts() Format {
	switch f {
	case JSON:
		return JSONL
	case Markdown:
		return Aligned
	}
	return f
}

// Formats lists the formats that a job of keys and values may have.
var Formats = []Format{Text, TSV, CSV, Excel, JSONL, ValueOnly, Parquet}

func (f Format) isCSV() bool { return f == CSV || f == Excel }

func (f Format) separator() byte {
	switch {
	case f.isCSV():
		return ','
	case f == TSV || f == Aligned:
		return '\t'
	}
	return ' '
}

// A Layout is a format as one job uses it.
type Layout struct {
	Format Format
	Values shuffle.ValueType
	// Columns names the cells of a row. It is nil if they are key and value.
	Columns []string
	// Fields are the columns in Parquet. They are nil for a job whose output has no types.
	Fields []parquet.Field
	// Table says that rows are cells with no key, and have a header in TSV too.
	Table      bool
	TabsInKeys bool // are allowed in TSV
	// Ends are those of the job's input, which a job that reads this output is likely to share.
	Ends     lines.Ends
	Compress bool // with gzip
	// Lab selects the output rules of file jobs: a line has the separator even if its value is empty, and keys and
	// values are written without quoting.
	Lab bool

	// These are derived from Columns when they are first needed.
	header    []byte
	jsonNames []string

	marks []uint64 // scratch space for AppendPlainRows
}

// An UnwritableError says that a record would be misread in the chosen format.
type UnwritableError struct {
	Format Format
	What   string
}

func (e *UnwritableError) Error() string {
	if e.Format == Parquet {
		return "-format parquet cannot hold the result: " + e.What
	}
	return fmt.Sprintf("%s, which -format %s cannot hold; -format jsonl keeps it exactly, and so does csv",
		e.What, e.Format)
}

func (l *Layout) appendLine(dst []byte, key, value string) ([]byte, error) {
	separator := byte(' ')
	switch l.Format {
	case ValueOnly:
		return append(append(dst, value...), '\n'), nil
	case JSONL:
		dst = shuffle.String.AppendJSON(append(dst, `{"Key":`...), key)
		dst = l.Values.AppendJSON(append(dst, `,"Value":`...), value)
		return append(dst, "}\n"...), nil
	case CSV, Excel:
		return l.appendCSV(dst, key, value), nil
	case TSV:
		separator = '\t'
		if !l.TabsInKeys && strings.IndexByte(key, '\t') >= 0 {
			return dst, &UnwritableError{l.Format, "the key " + display.Excerpt(key) + " has a tab"}
		}
	}
	start := len(dst)
	dst = append(dst, key...)
	// Keys and values are quoted only in TSV, and not for a command or a file job, which format their own lines. A
	// value that holds tabs is several fields, and is not quoted either.
	hasCells := l.Format == TSV && !l.TabsInKeys && !l.Lab
	if hasCells {
		dst = l.protect(dst, start)
	}
	if value != "" || l.Lab {
		dst = append(append(dst, separator), value...)
	}
	if hasCells && strings.IndexByte(value, '\t') < 0 {
		dst = l.protect(dst, len(dst)-len(value))
	}
	if (!l.Lab || l.Format != Text) && l.hasLineEnd(dst[start:]) {
		what := "the key " + display.Excerpt(key)
		if !l.hasLineEnd([]byte(key)) {
			what = "a value of " + what
		}
		return dst[:start], &UnwritableError{l.Format, what + " has a newline (LF or CR)"}
	}
	return append(dst, '\n'), nil
}

// joinsCells reports whether a line is only a key, a separator and a value, if they hold no control character.
func (l *Layout) joinsCells() bool { return l.Format == Text || l.Format == TSV }

// hasLineEnd counts a CR too, since a job that reads this output would.
func (l *Layout) hasLineEnd(text []byte) bool {
	return bytes.IndexByte(text, '\n') >= 0 || l.Ends == lines.AnyEnd && bytes.IndexByte(text, '\r') >= 0
}
