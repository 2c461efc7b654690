package record

import (
	"fmt"
	"math/bits"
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
	// plainStart is true for each byte with which a row may start if plainRows is to handle it.
	plainStart [256]bool
	// isPlain says that plainRows may be used on the text.
	isPlain bool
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
	for b := range s.plainStart {
		s.plainStart[b] = b > ' ' && !slices.Contains([]byte{l.Delimiter, s.comment, input.ByteOrderMark[0]}, byte(b))
	}
	return s
}

func (s *tableScanner) load(b input.Block) {
	s.enter(b)
	s.setText(b.Text)
	s.isPlain = s.request.Shape == Named && !s.Spaced && !s.hasBadText
}

// scan takes the rows that start before limit, and returns where it stopped.
// That is before limit only at a row whose quote the text does not close.
func (s *tableScanner) scan(pos, limit int) (int, error) {
	for pos < limit {
		if s.isPlain {
			pos = s.plainRows(pos, limit)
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

// anyRow takes, rejects or passes over the row at pos, and returns where the next starts.
// For a quote that the text does not close, it returns pos and errOpenQuote.
func (s *tableScanner) anyRow(pos int) (next int, err error) {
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

// plainRows is the quick way through rows of the usual width that have no quoted field, do not
// start empty and are not the header. It stops at any other row, or when the batch is full.
func (s *tableScanner) plainRows(pos, limit int) int {
	text, marks, wanted, delimiter, header := s.text, s.marks, s.wanted, s.Delimiter, s.Layout.Header
	row, capacity := s.Rows, s.capacity
	// The marks are taken off one word at a time, so that finding a field does not wait for the one before.
	index := pos >> 6
	word := marks[index] &^ (1<<(pos&63) - 1)
rows:
	for ; pos < limit && row < capacity && s.plainStart[text[pos]]; row++ {
		start, end := pos, 0
		for place, column := range wanted {
			for word == 0 {
				index++
				word = marks[index]
			}
			end = index<<6 + bits.TrailingZeros64(word)
			word &= word - 1
			if end >= len(text) || text[start] == '"' || text[end] != delimiter && place < len(wanted)-1 {
				break rows
			}
			if column >= 0 {
				s.Columns[column].Text[row] = text[start:end]
			} else if column == padding && end > start {
				break rows
			}
			start = end + 1
		}
		if end-pos == len(header) && text[end-1] == header[len(header)-1] && text[pos:end] == header {
			break
		}
		if text[end] != '\n' {
			if text[end] != '\r' || !s.crEnds || start == len(text) || text[start] != '\n' {
				break
			}
			if word == 0 {
				index++
				word = marks[index]
			}
			start, word = start+1, word&(word-1)
		}
		s.offsets[row], pos = pos, start
	}
	s.Rows = row
	return pos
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
