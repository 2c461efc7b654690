package output

import (
	"bytes"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/parquet"
)

// A Row is a record whose key or value is more than one text.
type Row struct{ Key, Value Fields }

// Fields are a row's key or its value. Each of Cells appends the text of one cell, and JSON appends the whole key
// or value as JSON.
type Fields struct {
	Cells []func([]byte) []byte
	JSON  func([]byte) []byte
	// Values are Cells for Parquet. Each appends one row to its column's vector.
	Values []func(*parquet.Vector)
	// Scalar says that the key or value is a single value and not a struct, so Cells has one element.
	Scalar bool
}

func (l *Layout) appendRow(dst []byte, row *Row) ([]byte, error) {
	if l.Format == JSONL {
		dst = row.Value.JSON(append(row.Key.JSON(append(dst, `{"Key":`...)), `,"Value":`...))
		return append(dst, "}\n"...), nil
	}
	separator := l.Format.separator()
	start := len(dst)
	cells := 0
	for _, fields := range [...]*Fields{&row.Key, &row.Value} {
		if fields == &row.Key && l.Format == ValueOnly {
			continue
		}
		// As for an untyped job, a value that is one text may hold tabs, or be left out if it is empty.
		free := fields == &row.Value && fields.Scalar
		for _, appendCell := range fields.Cells {
			cells++
			if cells > 1 {
				dst = append(dst, separator)
			}
			cellStart := len(dst)
			dst = appendCell(dst)
			switch cell := dst[cellStart:]; {
			case l.Format.isCSV():
				dst = l.protect(dst, cellStart)
			case l.Format == ValueOnly:
			case l.hasLineEnd(cell):
				what := "the field " + display.Excerpt(string(cell)) + " has a newline (LF or CR)"
				return dst[:start], &UnwritableError{l.Format, what}
			case l.Format == TSV && !free && bytes.IndexByte(cell, '\t') >= 0:
				what := "the field " + display.Excerpt(string(cell)) + " has a tab"
				return dst[:start], &UnwritableError{l.Format, what}
			case l.Format == TSV && len(cell) > 0 && bytes.IndexByte(cell, '\t') < 0:
				dst = l.protect(dst, cellStart)
			case free && len(cell) == 0 && cells > 1:
				dst = dst[:cellStart-1]
			}
		}
	}
	return l.endRow(dst, start), nil
}

func (l *Layout) appendCSV(dst []byte, cells ...string) []byte {
	start := len(dst)
	for i, cell := range cells {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = l.protect(append(dst, cell...), len(dst))
	}
	return l.endRow(dst, start)
}
