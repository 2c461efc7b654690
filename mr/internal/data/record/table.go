package record

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/input"
)

// A tableScanner cuts CSV or TSV into rows.
type tableScanner struct {
	*batcher
	cutter
	// wanted has, for each field of a usual row, the first column that takes it, or else unwanted or padding.
	wanted []int32
	usual  usualScanner
	// isUsual says that the usual scanner may be used on the text.
	isUsual bool
}

// These values in tableScanner.wanted mark a field that no column takes. A padding field lies past the named
// columns, and must be empty.
const unwanted, padding = -1, -2

func newTableScanner(out *batcher) *tableScanner {
	l := out.Layout
	s := &tableScanner{batcher: out, cutter: newCutter(l.Dialect, out.at.Reader.Options)}
	s.wanted = slices.Repeat([]int32{unwanted}, len(l.Names))
	for len(s.wanted) < l.Usual {
		s.wanted = append(s.wanted, padding)
	}
	for column, place := range out.places {
		switch {
		case place < 0:
			for row := range out.Columns[column].Kinds {
				out.Columns[column].Kinds[row] = Missing
			}
		case s.wanted[place] >= 0: // Two names lead to one place, so they share its cells.
			out.Columns[column] = out.Columns[s.wanted[place]]
			out.isShared[column] = true
		default:
			s.wanted[place] = int32(column)
		}
	}
	s.usual = newUsualScanner(s)
	return s
}

func (s *tableScanner) load(b input.Block) {
	s.enter(b)
	s.text, s.marks = b.Text, s.marks[:0] // Most blocks have only usual rows, and need no marks.
	s.usual.forget()
	s.isUsual = s.request.Shape == Named && !s.Spaced && !s.hasBadText
}

// scan takes the rows that start before limit, and returns where it stopped.
// That is before limit only at a row whose quote the text does not close.
func (s *tableScanner) scan(pos, limit int) (int, error) {
	for pos < limit {
		if s.isUsual {
			pos = s.usual.rows(pos, limit)
		}
		var err error
		if s.Rows == s.capacity {
			err = s.flush()
		} else if pos < limit {
			pos, err = s.anyRow(pos)
		}
		if err == errOpenQuote {
			return pos, nil
		} else if err != nil {
			return pos, err
		}
	}
	return pos, nil
}

func (s *tableScanner) needMarks() {
	if len(s.marks) == 0 {
		s.setText(s.text)
	}
}

// anyRow takes, rejects or passes over the row at pos, and returns where the next starts.
// For a quote that the text does not close, it returns pos and errOpenQuote.
func (s *tableScanner) anyRow(pos int) (next int, err error) {
	s.needMarks()
	start := s.rowStart(pos)
	if next, isEmpty := s.emptyRow(start); isEmpty {
		s.emptyRows++
		return next, nil
	}
	if s.isComment(start) {
		return s.lineAfter(start), nil
	}
	kept := len(s.fields)
	next, fault := s.row(start)
	isHeaderText := s.withoutLineEnd(start, next) == s.Layout.Header
	switch {
	case fault == errOpenQuote:
		s.fields = s.fields[:kept]
		return pos, fault
	case fault == errLongQuote:
		return pos, s.fail(pos, s.withAdvice(fault, s.text[start:]))
	case isHeaderText && s.Layout.HeaderMayBeValue && start == pos: // After a byte order mark, it is a header.
		s.keptHeaders++
	case isHeaderText:
		s.fields = s.fields[:kept]
		s.repeatedHeaders++
		return next, nil
	case s.hasBadText && !utf8.ValidString(s.text[start:next]):
		return next, s.reject(pos, errNotUTF8)
	case fault != nil:
		return next, s.reject(pos, s.withAdvice(fault, s.text[start:next]))
	}
	return next, s.keep(pos)
}

// withAdvice adds the flag that would read a bad row, if the row's text points to one.
func (s *tableScanner) withAdvice(fault error, row string) error {
	switch {
	case strings.HasPrefix(row, "#"):
		return fmt.Errorf("%w; if the line is a comment, give -comment '#'", fault)
	case s.escape == 0 && strings.Contains(row, `\"`):
		return fmt.Errorf(`%w; if \" stands for a quote, give -escape '\'`, fault)
	case s.OneLine && strings.Count(row, `"`)%2 == 1:
		return fmt.Errorf("%w; if a quoted field may span lines, give -in csv -delim tab", fault)
	}
	return fault
}

// row reads the fields of any row, and returns where the next row starts.
func (s *tableScanner) row(pos int) (next int, fault error) {
	l := s.Layout
	place := 0
	hasExcess := false
	for wasLast := false; !wasLast; place++ {
		cell, end, err := s.field(pos)
		if err == errOpenQuote || err == errLongQuote {
			return end, err
		}
		if err != nil {
			fault = err
		}
		hasExcess = hasExcess || place >= len(l.Names) && cell != ""
		s.put(place, cell)
		pos, wasLast = s.advance(end)
	}
	switch {
	case fault != nil:
	case s.request.Shape == Positional && place > MaxColumns:
		fault = fmt.Errorf("the row has more than the limit of %s", display.Count(MaxColumns, "field"))
	case s.request.Shape != Positional && (place < l.Needed || hasExcess):
		fault = fmt.Errorf("the row has %s, and the %s %d, with %q between them (see -delim and -skip)",
			display.Count(place, "field"), map[bool]string{true: "header", false: "table"}[l.Header != ""],
			len(l.Names), s.Delimiter)
	}
	for ; fault == nil && place < len(l.Names); place++ {
		s.put(place, "")
	}
	return pos, fault
}

// put gives a field of the current row to whoever wants it.
func (s *tableScanner) put(place int, cell string) {
	switch shape := s.request.Shape; {
	case shape == Positional && place < MaxColumns:
		s.fields = append(s.fields, Field{Text: cell})
	case place >= len(s.Layout.Names):
	case shape.hasAllNames():
		s.fields = append(s.fields, Field{Name: s.Layout.Names[place], Text: cell})
	case s.wanted[place] >= 0:
		s.Columns[s.wanted[place]].Text[s.Rows] = cell
	}
}

func readTSV(in input.Reader, out *batcher) error {
	s := newTableScanner(out)
	return out.eachBlock(in, func(b input.Block) error {
		s.load(b)
		_, err := s.scan(0, len(b.Text))
		return err
	})
}
