package output

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"mapreduce/mr/internal/display"
	"mapreduce/mr/internal/sys"
)

// A Row is a record whose key or value is more than one text.
type Row struct{ Key, Value Fields }

// Fields are a row's key or its value. Each function appends a spelling.
type Fields struct {
	Cells []func([]byte) []byte
	JSON  func([]byte) []byte
	// Scalar says that the one cell is no field of a struct.
	Scalar bool
}

func (l *Layout) appendRow(dst []byte, row *Row) ([]byte, error) {
	if l.Format == JSONL {
		dst = row.Value.JSON(append(row.Key.JSON(append(dst, `{"Key":`...)), `,"Value":`...))
		return append(dst, "}\n"...), nil
	}
	separator, start, cells := l.Format.separator(), len(dst), 0
	for _, fields := range [...]*Fields{&row.Key, &row.Value} {
		if fields == &row.Key && l.Format == ValueOnly {
			continue
		}
		// As for an untyped job, a value that is one text may hold tabs, or be left out if it is empty.
		free := fields == &row.Value && fields.Scalar
		for _, appendCell := range fields.Cells {
			if cells++; cells > 1 {
				dst = append(dst, separator)
			}
			cellStart := len(dst)
			dst = appendCell(dst)
			switch cell := dst[cellStart:]; {
			case l.Format.isCSV():
				dst = l.protect(dst, cellStart)
			case l.Format == ValueOnly:
			case l.hasLineEnd(cell):
				return dst[:start], &UnwritableError{l.Format, "the field " + display.Excerpt(string(cell)) + " has a newline (LF or CR)"}
			case l.Format == TSV && !free && bytes.IndexByte(cell, '\t') >= 0:
				return dst[:start], &UnwritableError{l.Format, "the field " + display.Excerpt(string(cell)) + " has a tab"}
			case free && len(cell) == 0 && cells > 1:
				dst = dst[:cellStart-1]
			}
		}
	}
	return l.endRow(dst, start), nil
}

// endRow keeps a CSV row of one empty cell from being an empty line, which readers pass over.
func (l *Layout) endRow(dst []byte, start int) []byte {
	if l.Format.isCSV() && len(dst) == start {
		dst = append(dst, `""`...)
	}
	if l.Format == Excel {
		dst = append(dst, '\r')
	}
	return append(dst, '\n')
}

// Header returns what comes before the first row of each file.
func (l *Layout) Header() []byte {
	if l.Table && l.Format == TSV {
		var names []string
		for _, name := range l.Columns {
			names = append(names, display.Line(name))
		}
		return []byte(strings.Join(names, "\t") + "\n")
	}
	if !l.Format.isCSV() {
		return nil
	}
	var header []byte
	if l.Format == Excel {
		header = []byte("\ufeff")
	}
	if l.Columns == nil {
		return l.appendCSV(header, "key", "value")
	}
	return l.appendCSV(header, l.Columns...)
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

// protect makes the text from start on into a CSV cell.
func (l *Layout) protect(dst []byte, start int) []byte {
	if l.Format == Excel && looksLikeFormula(sys.String(dst[start:])) {
		dst = slices.Insert(dst, start, '\'')
	}
	for i, c := range dst[start:] {
		// Some readers drop a space or a byte order mark at the start, unless it is quoted.
		if c == ',' || c == '"' || c == '\n' || c == '\r' || i == 0 && (c == ' ' || bytes.HasPrefix(dst[start:], []byte("\ufeff"))) {
			quoted := strings.ReplaceAll(string(dst[start:]), `"`, `""`)
			return append(append(append(dst[:start], '"'), quoted...), '"')
		}
	}
	return dst
}

var plainNumber = regexp.MustCompile(`^[-+]\d+(\.\d+)?(e[-+]?\d+)?$`)

// looksLikeFormula is false for a signed number, which a spreadsheet takes for that number.
func looksLikeFormula(cell string) bool {
	trimmed := strings.TrimLeft(cell, " \n")
	return trimmed != "" && strings.IndexByte("=+-@\t\r", trimmed[0]) >= 0 && !plainNumber.MatchString(cell)
}
