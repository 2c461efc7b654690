package record

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/number"
)

// layout completes the layout of a table, whose Start is the offset of the head. It is nil if the file has
// only empty rows.
func (t tableHead) layout(l Layout) (*Layout, error) {
	head, above, err := t.findTable()
	if err != nil {
		return nil, err
	}
	l.Format = CSV
	l.Dialect = head.Dialect
	l.Notation = number.NotationFor(t.options.Decimal, head.Delimiter)
	l.Spaced = false
	if l.OneLine {
		l.Format = TSV
	}
	needsHeader := t.options.Header || t.request.Shape != Positional && t.options.Columns == nil
	switch {
	case len(head.rows) > 0:
		return &l, t.readFirstRow(&l, head.rows[above:], above)
	case t.isWhole && !head.stopsInQuotes:
		return nil, nil
	case t.isWhole && needsHeader:
		return nil, errors.New("a quote opens in its first row and is never closed")
	case needsHeader:
		return nil, errShortHead
	}
	l.Names = t.options.Columns
	l.Needed = len(t.options.Columns)
	return &l, nil
}

// findTable returns the first rows, and how many of them are above the table.
func (t tableHead) findTable() (head cutHead, above int, err error) {
	if head, err = t.chooseDelimiter(); err != nil {
		return head, 0, err
	}
	if t.options.Skip > 0 { // The user has said where the table starts.
		if head.isMostlyOneColumn() {
			head = t.oneColumn()
		}
		return head, 0, nil
	}
	above, possibleTitle := findTitle(head.rows)
	switch {
	case above == 0 && head.isMostlyOneColumn() && (possibleTitle == 0 || len(head.rows[possibleTitle].cells) > 1):
		return t.oneColumn(), 0, nil
	case t.request.Shape == Positional:
		return head, 0, nil
	case t.options.Columns != nil: // Only a header with those very names shows that the rows above it are no data.
		for _, candidate := range []int{possibleTitle, above} {
			if candidate > 0 && t.isGivenHeader(head.rows[candidate]) {
				return head, candidate, nil
			}
		}
		if above > 0 && t.options.Header {
			return head, above, nil
		}
		return head, 0, nil
	case possibleTitle == 0:
		return head, above, nil
	}
	upper, lower := head.rows[above], head.rows[possibleTitle]
	switch namesUpper, namesLower := t.wantsAnyOf(upper.texts()), t.wantsAnyOf(lower.texts()); {
	case namesLower && !namesUpper && t.hasRequiredColumns(lower.texts()):
		return head, possibleTitle, nil
	case namesUpper && len(upper.cells) == 1 && above == 0:
		return t.oneColumn(), 0, nil
	case namesUpper || t.options.Header || t.wantsAnyOf(positionalNames(len(upper.cells))):
		return head, above, nil
	}
	return head, 0, fmt.Errorf("it is ambiguous whether its table starts at %s, or at %s below a title.\n"+
		"Say how many lines are above the table with -skip N, which may be 0; see also -header, -columns and -delim",
		t.excerpt(upper), t.excerpt(lower))
}

// readFirstRow finds the names of a table that starts with these rows, and where its records start.
func (t tableHead) readFirstRow(l *Layout, rows []headRow, above int) error {
	first := rows[0]
	if t.request.Shape == Positional && !t.options.Header {
		return nil
	}
	text := strings.TrimRight(t.text[first.start:first.next], "\r\n")
	l.Spaced = first.isSpaced
	if !l.Spaced && strings.Contains(text, ` "`) { // The row was cut as if it were.
		recut := t.cut(l.Dialect, first.start, 1)
		if len(recut.rows) == 0 {
			return errShortHead
		}
		first = recut.rows[0]
		text = strings.TrimRight(t.text[first.start:first.next], "\r\n")
	}
	if len(first.cells) > MaxColumns {
		return fmt.Errorf("its first row has more than the limit of %s", display.Count(MaxColumns, "column"))
	}
	hasHeader, err := t.isHeader(first, rows[1:])
	if err != nil {
		return err
	}
	if above > 0 {
		l.Assumed = append(l.Assumed, "passing over "+display.Count(above, "row")+" above the header")
	}
	if hasHeader || above > 0 {
		l.Start += int64(first.start)
	}
	if hasHeader {
		if err := t.checkEncoding(text); err != nil {
			return err
		}
		l.Guarded = l.Start == l.First && l.First == int64(len(input.ByteOrderMark)) && l.Delimiter == ',' &&
			strings.HasSuffix(t.text[:first.next], "\r\n")
		l.Header = strings.Clone(text)
		l.HeaderMayBeValue = len(first.cells) == 1 && len(typedColumns(first, rows[1:])) == 0
		if !t.options.Header && len(valueColumns(first, rows[1:])) > 0 {
			l.Assumed = append(l.Assumed, "taking the numbers in its first row for names")
		}
		l.Start += int64(first.next - first.start)
	}
	t.nameColumns(l, first, rows[1:], hasHeader)
	l.Usual = max(len(l.Names), min(len(rows[len(rows)-1].cells), len(first.cells)))
	return nil
}

// isHeader reports whether a table's first row is its header. It fails if that is ambiguous.
func (t tableHead) isHeader(first headRow, below []headRow) (bool, error) {
	role := roleOf(first, below)
	switch {
	case t.options.Header || t.isGivenHeader(first):
		return true, nil
	case t.options.Columns != nil:
		if role == headerRow && t.options.Skip == 0 && len(below) > 1 && len(typedColumns(first, below)) > 0 {
			return false, fmt.Errorf("its first row, %s, looks like a header, but not with the names of -columns.\n"+
				"Give -header to replace it, or -skip 0 if it is data", t.excerpt(first))
		}
		return false, nil
	case len(below) == 0 && first.isAllQuotedValues():
		if t.file.IsResultPart() { // It has no rows, and its names are numbers.
			return true, nil
		}
	case role != ambiguousRow:
		return role == headerRow, nil
	}
	var values []string
	for _, cell := range first.cells {
		if kindOf(cell.text) != wordCell {
			values = append(values, cell.text)
		}
	}
	if namesValue := t.wantsAnyOf(values); namesValue != t.wantsAnyOf(positionalNames(len(first.cells))) {
		return namesValue, nil
	}
	return false, fmt.Errorf("it is ambiguous whether its first row, %s, is a header or data.\n"+
		"Give -header, or name the columns with -columns; -skip N passes over lines above the table", t.excerpt(first))
}

func (t tableHead) nameColumns(l *Layout, first headRow, below []headRow, hasHeader bool) {
	switch {
	case t.request.Shape == Positional:
	case t.options.Columns != nil:
		l.Names = UniqueNames(t.options.Columns)
		l.Needed = len(t.options.Columns)
	case !hasHeader:
		l.Names = positionalNames(len(first.cells))
		l.Needed = len(first.cells)
		l.Assumed = append(l.Assumed, "with no header, so the columns are c1, c2 and so on (see -header and -columns)")
	default:
		// Blank names at the end, with nothing below them, are only a spreadsheet's padding.
		width := max(first.extent, 1)
		for _, row := range below {
			width = max(width, min(row.extent, len(first.cells)))
		}
		names := first.texts()[:width]
		for i := 0; l.Guarded && i < width; i++ {
			names[i], _ = withoutGuard(names[i])
		}
		l.Names = UniqueNames(names)
		l.Needed = max(first.extent, 1)
		if !slices.Equal(l.Names, names) {
			l.Assumed = append(l.Assumed, "giving a blank name the form c3, and a repeated one the form a_2")
		}
	}
}

// checkEncoding refuses a header that is not UTF-8.
func (t tableHead) checkEncoding(header string) error {
	switch {
	case !t.options.MustBeUTF8(t.file):
		return nil
	case 3*strings.Count(header, "\x00") > len(header):
		return errors.New("its header is full of NUL bytes, as UTF-16 with no byte order mark is; " +
			"give -encoding UTF-16LE or UTF-16BE")
	case !utf8.ValidString(header):
		return fmt.Errorf("in its header line, %s, %w", display.Excerpt(header), errNotUTF8)
	}
	return nil
}

// isGivenHeader reports whether a row has the names of -columns.
func (t tableHead) isGivenHeader(row headRow) bool {
	return t.options.Columns != nil && slices.EqualFunc(row.texts()[:row.extent], t.options.Columns, SameName)
}

// wantsAnyOf reports whether the job asks for a column with one of the given names.
func (t tableHead) wantsAnyOf(names []string) bool {
	index := NewNameIndex(names...)
	return slices.ContainsFunc(t.request.Columns, func(want Want) bool { return index.Alike(want.Name) != nil })
}

// hasRequiredColumns reports whether the given names include every column that the job requires.
func (t tableHead) hasRequiredColumns(names []string) bool {
	index := NewNameIndex(names...)
	return !slices.ContainsFunc(t.request.Columns, func(want Want) bool {
		return !want.Optional && index.Alike(want.Name) == nil
	})
}

func (r headRow) isAllQuotedValues() bool {
	return r.count(func(cell headCell) bool { return cell.isQuoted && cell.isValue() }) == len(r.cells)
}

func (r headRow) texts() []string {
	texts := make([]string, len(r.cells))
	for i, cell := range r.cells {
		texts[i] = strings.Clone(cell.text)
	}
	return texts
}

func positionalNames(width int) []string { return UniqueNames(make([]string, width)) }

func (t tableHead) excerpt(row headRow) string {
	return display.Excerpt(strings.TrimSpace(t.text[row.start:row.next]))
}
