package output

import (
	"bytes"
	"encoding/json"
	"math/bits"
	"slices"
	"strings"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/data/jsonstring"
	"mapreduce/mr/internal/data/record"
)

// A Cell is one value in a row of a table.
type Cell struct {
	Text string
	Null bool
	// Literal says that the text is a number or other JSON, not a string.
	Literal bool
}

// AppendCells adds a row of a table, in CSV, TSV, Excel's CSV or JSON Lines.
func (l *Layout) AppendCells(dst []byte, cells []Cell) ([]byte, error) {
	switch l.Format {
	case JSONL:
		return l.appendObject(dst, cells), nil
	case CSV:
		line, isPlain := appendPlainCSV(dst, cells)
		if isPlain && (len(cells) > 1 || !isSplittable(cells[0].Text)) &&
			!bytes.Equal(line[len(dst):len(line)-1], l.headerText()) {
			return line, nil
		}
	}
	start := len(dst)
	for i, cell := range cells {
		if i > 0 {
			dst = append(dst, l.Format.separator())
		}
		switch {
		case cell.Null:
		case l.Format == TSV && strings.ContainsAny(cell.Text, "\t\r\n"):
			what := "the field " + display.Excerpt(cell.Text) + " has a tab or a newline"
			return dst[:start], &UnwritableError{l.Format, what}
		case l.Format == Aligned:
			dst = append(dst, cell.Text...)
		case cell.Text == "" && l.Format != TSV:
			dst = append(dst, `""`...)
		default:
			dst = l.protect(append(dst, cell.Text...), len(dst))
		}
	}
	return l.endRow(dst, start), nil
}

// appendPlainCSV adds a row in which no cell needs quotes. One look at the whole line costs far less than one
// at each cell.
func appendPlainCSV(dst []byte, cells []Cell) (_ []byte, ok bool) {
	start := len(dst)
	for i := range cells {
		text := cells[i].Text
		if text == "" || cells[i].Null || text[0] == ' ' || text[0] == "\ufeff"[0] {
			return nil, false
		}
		dst = append(append(dst, text...), ',')
	}
	var marks [4]uint64
	line, found := sys.String(dst[start:]), 0
	if len(line) >= 64*len(marks) {
		return nil, false
	}
	sys.Mark(marks[:], line, ',', '"', '\r')
	for _, word := range marks {
		found += bits.OnesCount64(word)
	}
	dst[len(dst)-1] = '\n'
	return dst, found == len(cells)
}

func (l *Layout) appendObject(dst []byte, cells []Cell) []byte {
	if l.jsonNames == nil {
		l.jsonNames = record.UniqueNames(l.Columns) // Of two equal keys, a reader would keep only one.
	}
	separator := byte('{')
	for i, cell := range cells {
		dst = append(jsonstring.Append(append(dst, separator), l.jsonNames[i]), ':')
		separator = ','
		switch {
		case cell.Null:
			dst = append(dst, "null"...)
		case cell.Literal && json.Valid([]byte(cell.Text)): // JSON has no inf and no nan.
			dst = append(dst, cell.Text...)
		default:
			dst = jsonstring.Append(dst, cell.Text)
		}
	}
	return append(dst, "}\n"...)
}

// AppendPlainRows adds the rows of some columns if the format is CSV, and no cell is empty or needs quotes. Otherwise
// it adds nothing. One look at all the lines costs far less than one at each.
func (l *Layout) AppendPlainRows(dst []byte, columns [][]string) (_ []byte, ok bool) {
	if l.Format != CSV {
		return dst, false
	}
	start, header, rows := len(dst), l.headerText(), len(columns[0])
	for row := range rows {
		lineStart := len(dst)
		for _, column := range columns {
			text := column[row]
			if text == "" || text[0] == ' ' || text[0] == "\ufeff"[0] {
				return dst[:start], false
			}
			dst = append(append(dst, text...), ',')
		}
		dst[len(dst)-1] = '\n'
		line := dst[lineStart : len(dst)-1]
		if bytes.Equal(line, header) || len(columns) == 1 && isSplittable(columns[0][row]) {
			return dst[:start], false
		}
	}
	words := (len(dst)-start)/64 + 1
	l.marks = slices.Grow(l.marks[:0], words)[:words]
	sys.Mark(l.marks, sys.String(dst[start:]), ',', '"', '\r')
	found := 0
	for _, word := range l.marks {
		found += bits.OnesCount64(word)
	}
	if found != rows*len(columns) {
		return dst[:start], false
	}
	return dst, true
}

// WriteLines adds some rows that are formatted already. It does not heed Limit.
func (w *Writer) WriteLines(lines string, rows int) {
	w.Lines += int64(rows - 1)
	w.add("", append(w.buf, lines...), nil)
}
