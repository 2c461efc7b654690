package output

import (
	"bytes"
	"slices"
	"strings"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/record"
)

// This file quotes whatever a reader, and above all package record, would otherwise take for something else.

// Header returns what comes before the first row of each file.
func (l *Layout) Header() []byte {
	if !l.hasHeader() {
		return nil
	}
	var header []byte
	if l.Format == Excel {
		header = []byte(input.ByteOrderMark)
	}
	return l.endLine(append(header, l.headerText()...))
}

func (l *Layout) hasHeader() bool {
	return l.Format.isCSV() || l.Table && (l.Format == TSV || l.Format == Aligned)
}

// headerText returns the header's line without its end.
func (l *Layout) headerText() []byte {
	if l.header != nil {
		return l.header
	}
	names := l.Columns
	if names == nil {
		names = []string{"key", "value"}
	}
	for i, name := range names {
		if i > 0 {
			l.header = append(l.header, l.Format.separator())
		}
		if !l.Format.isCSV() {
			name = display.Line(name)
		}
		start := len(l.header)
		l.header = l.guard(append(l.header, name...), start)
		if l.Format != Aligned && (l.needsQuotes(string(l.header[start:])) || l.hidesHeader(name)) {
			l.header = quote(l.header, start)
		}
	}
	return l.header
}

// hidesHeader reports whether a name that is not quoted could make the header look like data, or like that of
// another format.
func (l *Layout) hidesHeader(name string) bool {
	delimiters := `"`
	if l.Format.isCSV() {
		delimiters = ";|\t"
	}
	return record.LooksLikeValue(name) || strings.ContainsAny(name, delimiters) || strings.IndexAny(name, "{[# ") == 0
}

// protect turns dst[start:] into a cell of CSV or TSV, by guarding and quoting it where needed.
func (l *Layout) protect(dst []byte, start int) []byte {
	dst = l.guard(dst, start)
	if l.needsQuotes(sys.String(dst[start:])) {
		return quote(dst, start)
	}
	return dst
}

// guard keeps a spreadsheet from running the text from start on as a formula.
func (l *Layout) guard(dst []byte, start int) []byte {
	if l.Format == Excel && record.NeedsGuard(sys.String(dst[start:])) {
		return slices.Insert(dst, start, '\'')
	}
	return dst
}

func (l *Layout) needsQuotes(cell string) bool {
	switch {
	case cell == "":
		return false
	case strings.HasPrefix(cell, input.ByteOrderMark):
		return true
	case len(l.Columns) == 1 && isSplittable(cell):
		return true
	case l.Format == TSV:
		return len(cell) > 1 && cell[0] == '"' && cell[len(cell)-1] == '"'
	}
	return cell[0] == ' ' || strings.ContainsAny(cell, ",\"\n\r") // Some readers drop a space at the start.
}

// isSplittable reports whether a cell needs quotes in a table of one column. Such a table's header shows no
// delimiter, so a reader could take a usual delimiter in the cell for the file's own, or take the cell for a line
// of JSON or of a log.
func isSplittable(cell string) bool { return cell[0] == '{' || strings.ContainsAny(cell, ",;|\t\"") }

// quote puts the text from start on in quotes.
func quote(dst []byte, start int) []byte {
	inner := strings.ReplaceAll(string(dst[start:]), `"`, `""`)
	return append(append(append(dst[:start], '"'), inner...), '"')
}

// endRow ends the row at dst[start:]. A reader skips a row that looks empty, as a row of NULLs would, and a row
// that repeats the header. To keep such a row, endRow quotes its first cell, or adds an empty field if that cell is
// quoted already.
func (l *Layout) endRow(dst []byte, start int) []byte {
	row, separator := dst[start:], l.Format.separator()
	switch {
	case l.Format == Aligned || !l.hasHeader() || !looksEmpty(row, separator) && !bytes.Equal(row, l.headerText()):
	case bytes.HasPrefix(row, []byte(`"`)) && len(l.Columns) == 1: // A single column is read as CSV.
		dst = append(dst, ',')
	case bytes.HasPrefix(row, []byte(`"`)):
		dst = append(dst, separator) // One more field is ignored if it is empty.
	default:
		first, _, _ := bytes.Cut(row, []byte{separator})
		rest := string(row[len(first):])
		dst = append(quote(dst[:start+len(first)], start), rest...)
	}
	return l.endLine(dst)
}

func looksEmpty(row []byte, separator byte) bool {
	return !slices.ContainsFunc(row, func(c byte) bool { return c != separator && c != ' ' && c != '\t' })
}

func (l *Layout) endLine(dst []byte) []byte {
	if l.Format == Excel {
		dst = append(dst, '\r')
	}
	return append(dst, '\n')
}
