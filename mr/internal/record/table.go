package record

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"mapreduce/mr/internal/display"
	"mapreduce/mr/internal/input"
	"mapreduce/mr/internal/lines"
	"mapreduce/mr/internal/sys"
)

// marks has a bit for each byte of a text that may end a field or a string, so that a scanner can leap from one to the next.
type marks []uint64

// find marks the bytes a and b, and those up to low. The end of the text is marked too.
func (m *marks) find(text string, a, b, low byte) {
	words := len(text)/64 + 1
	*m = append(slices.Grow((*m)[:0], words+1)[:words], 0) // next looks one word ahead.
	sys.Mark(*m, text, a, b, low)
	(*m)[words-1] |= 1 << (len(text) % 64)
}

// next returns the first mark at or after pos, which is not past the end.
func (m marks) next(pos int) int {
	for ; ; pos += 64 {
		// Joining two words spares a branch that no processor could guess.
		if word := m[pos>>6]>>(pos&63) | m[pos>>6+1]<<1<<(^pos&63); word != 0 {
			return pos + bits.TrailingZeros64(word)
		}
	}
}

// A tableScanner cuts CSV or TSV into rows.
type tableScanner struct {
	*batcher
	delimiter byte
	crEnds    bool
	width     int
	wanted    []int32 // for each place in the header, the first column that takes it, or -1
	text      string
	marks     marks
}

func newTableScanner(out *batcher) *tableScanner {
	l := out.Layout
	s := &tableScanner{batcher: out, delimiter: l.delimiter, crEnds: out.at.Reader.Ends == lines.AnyEnd, width: len(l.Names)}
	s.wanted = slices.Repeat([]int32{-1}, len(l.Names))
	for column, place := range l.places {
		switch {
		case place < 0:
			for row := range BatchRows {
				out.Columns[column].Kinds[row] = Missing
			}
		case s.wanted[place] >= 0: // Two names lead to one place, so they share its cells.
			out.Columns[column] = out.Columns[s.wanted[place]]
		default:
			s.wanted[place] = int32(column)
		}
	}
	return s
}

func (s *tableScanner) load(b input.Block) {
	s.at.Block, s.text = b, b.Text
	s.marks.find(b.Text, s.delimiter, s.delimiter, '\r')
}

var (
	errOpenQuote  = errors.New("a quote opens here and is never closed")
	errLongQuote  = fmt.Errorf("a quote opens here and is not closed within the limit of %s", display.Bytes(MaxQuoted))
	errAfterQuote = errors.New(`text follows the closing quote of a field; a quote within quotes is written ""`)
)

// scan takes the rows that start before limit, and returns where it stopped.
// That is before limit only at a row whose quote the text does not close.
func (s *tableScanner) scan(pos, limit int) (int, error) {
	for pos < limit {
		if s.request.Shape == Named {
			if pos = s.plainRows(pos, limit); s.Rows == BatchRows {
				if err := s.flush(); err != nil {
					return pos, err
				}
				continue
			}
			if pos >= limit {
				break
			}
		}
		kept := len(s.fields)
		next, fault := s.row(pos)
		var err error
		switch {
		case fault == errOpenQuote:
			s.fields = s.fields[:kept]
			return pos, nil
		case fault == errLongQuote:
			return pos, s.fail(pos, fault)
		case s.isEmpty(pos, next):
			s.fields = s.fields[:kept]
		case fault != nil:
			err = s.reject(pos, fault)
		default:
			err = s.keep(pos)
		}
		if pos = next; err != nil {
			return pos, err
		}
	}
	return pos, nil
}

// plainRows is the quick way through rows of the header's width that have no
// quoted field and do not start empty. It stops at any other, or when the batch is full.
func (s *tableScanner) plainRows(pos, limit int) int {
	text, marks, wanted, delimiter, row := s.text, s.marks, s.wanted, s.delimiter, s.Rows
	// The marks are taken off one word at a time, so that finding a field does not wait for the one before.
	index := pos >> 6
	word := marks[index] &^ (1<<(pos&63) - 1)
rows:
	for ; pos < limit && row < BatchRows && text[pos] > ' ' && text[pos] != delimiter; row++ {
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
			}
			start = end + 1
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

// row reads any row, and returns where the next starts.
func (s *tableScanner) row(pos int) (next int, fault error) {
	place, excess := 0, false
	for last := false; !last; place++ {
		var cell string
		var err error
		if cell, pos, err = s.field(pos); err == errOpenQuote || err == errLongQuote {
			return pos, err
		} else if err != nil {
			fault = err
		}
		switch shape := s.request.Shape; {
		case shape == Positional && place < MaxColumns:
			s.fields = append(s.fields, Field{Text: cell})
		case place >= s.width:
			excess = excess || cell != ""
		case shape == AllNamed:
			s.fields = append(s.fields, Field{s.Layout.Names[place], cell})
		case s.wanted[place] >= 0:
			s.Columns[s.wanted[place]].Text[s.Rows] = cell
		}
		last = pos == len(s.text) || s.text[pos] != s.delimiter
		if pos++; strings.HasPrefix(s.text[pos-1:], "\r\n") {
			pos++
		}
	}
	switch {
	case fault != nil:
	case s.request.Shape == Positional && place > MaxColumns:
		fault = fmt.Errorf("the row has more than the limit of %s", display.Count(MaxColumns, "field"))
	case s.request.Shape != Positional && (place < s.width || excess):
		fault = fmt.Errorf("the row has %s, and the header %d, with %q between them (see -delim)", display.Count(place, "field"), s.width, s.delimiter)
	}
	return min(pos, len(s.text)), fault
}

// field returns the cell at pos, and the place of the delimiter or line end after it.
func (s *tableScanner) field(pos int) (cell string, end int, fault error) {
	text := s.text
	if pos == len(text) || text[pos] != '"' {
		end = s.fieldEnd(pos)
		return text[pos:end], end, nil
	}
	if s.Layout.Format == TSV {
		end = s.fieldEnd(pos)
		if cell = text[pos:end]; closingQuote(cell, 1) == len(cell)-1 {
			cell = s.unquote(cell[1 : len(cell)-1])
		}
		return cell, end, nil
	}
	switch closing := closingQuote(text, pos+1); {
	case closing-pos > MaxQuoted:
		return "", pos, errLongQuote
	case closing == len(text):
		return "", pos, errOpenQuote
	default:
		if end = s.fieldEnd(closing + 1); end > closing+1 {
			fault = errAfterQuote
		}
		return s.unquote(text[pos+1 : closing]), end, fault
	}
}

func (s *tableScanner) fieldEnd(pos int) int {
	for ; ; pos++ {
		if pos = s.marks.next(pos); pos == len(s.text) {
			return pos
		}
		if c := s.text[pos]; c == s.delimiter || c == '\n' || c == '\r' && s.crEnds {
			return pos
		}
	}
}

// closingQuote returns the place of the first quote from pos on that is not doubled, or the length of the text.
func closingQuote(text string, pos int) int {
	for {
		i := strings.IndexByte(text[pos:], '"')
		if i < 0 {
			return len(text)
		}
		if pos += i + 1; pos == len(text) || text[pos] != '"' {
			return pos - 1
		}
		pos++
	}
}

// unquote makes each doubled quote one.
func (s *tableScanner) unquote(inner string) string {
	quote := strings.IndexByte(inner, '"')
	if quote < 0 {
		return inner
	}
	cell := s.room(len(inner))
	for ; quote >= 0; quote = strings.IndexByte(inner, '"') {
		cell, inner = append(cell, inner[:quote+1]...), inner[quote+2:]
	}
	return s.seal(append(cell, inner...))
}

// isEmpty reports whether a row has nothing but delimiters and spaces, as spreadsheets write for a blank one.
func (s *tableScanner) isEmpty(start, end int) bool {
	for _, c := range []byte(s.text[start:end]) {
		if c != s.delimiter && c != ' ' && c != '\t' && c != '\r' && c != '\n' {
			return false
		}
	}
	return true
}

func (s *tableScanner) scanTSV(b input.Block) error {
	s.load(b)
	_, err := s.scan(0, len(b.Text))
	return err
}
