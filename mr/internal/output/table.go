package output

import (
	"encoding/json"
	"strings"

	"mapreduce/mr/internal/display"
	"mapreduce/mr/internal/shuffle"
)

// A Cell is one of a table's row.
type Cell struct {
	Text string
	Null bool
	// Literal says that the text is a number or other JSON, not a string.
	Literal bool
}

// AppendCells adds a row of a table, in CSV, TSV, Excel's CSV or JSON Lines.
func (l Layout) AppendCells(dst []byte, cells []Cell) ([]byte, error) {
	if l.Format == JSONL {
		return l.appendObject(dst, cells), nil
	}
	start := len(dst)
	for i, cell := range cells {
		if i > 0 {
			dst = append(dst, l.Format.separator())
		}
		switch {
		case cell.Null:
		case l.Format == TSV && strings.ContainsAny(cell.Text, "\t\r\n"):
			return dst[:start], &UnwritableError{l.Format, "the field " + display.Excerpt(cell.Text) + " has a tab or a newline"}
		case l.Format == TSV:
			dst = append(dst, cell.Text...)
		case cell.Text == "":
			dst = append(dst, `""`...)
		default:
			dst = l.protect(append(dst, cell.Text...), len(dst))
		}
	}
	return l.endRow(dst, start), nil
}

func (l Layout) appendObject(dst []byte, cells []Cell) []byte {
	separator := byte('{')
	for i, cell := range cells {
		dst, separator = append(shuffle.AppendString(append(dst, separator), l.Columns[i]), ':'), ','
		switch {
		case cell.Null:
			dst = append(dst, "null"...)
		case cell.Literal && json.Valid([]byte(cell.Text)): // JSON has no inf and no nan.
			dst = append(dst, cell.Text...)
		default:
			dst = shuffle.AppendString(dst, cell.Text)
		}
	}
	return append(dst, "}\n"...)
}

// WriteLine adds a row that [Layout.AppendCells] has spelt.
func (w *Writer) WriteLine(line string) {
	if !w.Full() {
		w.add("", append(w.buf, line...), nil)
	}
}
