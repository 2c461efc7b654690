package record

import (
	"slices"
	"strings"

	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/data/input"
)

// A usualScanner is the quick way through a table's usual rows: those that are one line, have the usual number of
// fields, do not start empty, are not the header, and have no quote within quotes.
//
// It first lists the separators of a few thousand bytes at once. A row with no quote then needs one comparison to
// prove its shape, and a field that nobody wants costs nothing more.
type usualScanner struct {
	table *tableScanner
	taken []takenField
	// mayStart is true for each byte with which a usual row may start.
	mayStart [256]bool

	sys.Separators
	windowEnd int // where the listed text ends
	// end is the index in Ends of the LF before the current row, and other that of the first of Others after it.
	end, other int
}

// A takenField is a field that some column takes.
type takenField struct {
	place int
	cells []string
}

// window is how much text is listed at a time. Its lists stay in the processor's cache.
const window = 16 << 10

func newUsualScanner(s *tableScanner) usualScanner {
	u := usualScanner{table: s}
	for place, column := range s.wanted {
		if column >= 0 {
			u.taken = append(u.taken, takenField{place, s.Columns[column].Text})
		}
	}
	for b := range u.mayStart {
		u.mayStart[b] = b > ' ' && !slices.Contains([]byte{s.Delimiter, s.comment, input.ByteOrderMark[0]}, byte(b))
	}
	return u
}

// forget is called when the table has a new text.
func (u *usualScanner) forget() { u.windowEnd = 0 }

func (u *usualScanner) list(pos int) {
	text := u.table.text
	u.windowEnd = min(pos+max(window, 64*len(u.table.wanted)), len(text))
	u.Find(text, pos, u.windowEnd, u.table.Delimiter)
	u.end, u.other = 0, 0
}

// moveTo makes the row at pos the current one. That may be past rows that the table has read in the slow way.
func (u *usualScanner) moveTo(pos int) {
	if pos >= u.windowEnd {
		u.list(pos)
	}
	for u.end+1 < len(u.Ends) && int(u.Ends[u.end+1]) < pos {
		u.end++
	}
	for u.other < len(u.Others) && int(u.Others[u.other]) < pos {
		u.other++
	}
	u.Ends[u.end] = uint32(pos - 1) // The last row may have ended with a CR.
}

// rows takes the usual rows that start from pos on and before limit, until the batch is full. It returns where it
// has stopped.
func (u *usualScanner) rows(pos, limit int) int {
	s := u.table
	u.moveTo(pos)
	hasPadding := s.wanted[len(s.wanted)-1] == padding
	for {
		if !hasPadding {
			pos = u.plainRows(pos, limit)
		}
		if pos >= limit || s.Rows == s.capacity || !u.mayStart[s.text[pos]] {
			return pos
		}
		if u.end+len(s.wanted) >= len(u.Ends) && u.windowEnd < len(s.text) && u.end > 0 {
			u.list(pos)
			continue
		}
		next, isUsual := u.otherRow(pos)
		if !isUsual {
			return pos
		}
		s.offsets[s.Rows] = pos
		s.Rows++
		pos = next
	}
}

// plainRows takes usual rows that have no quote and no CR.
func (u *usualScanner) plainRows(pos, limit int) int {
	s := u.table
	text, header, width := s.text, s.Layout.Header, len(s.wanted)
	ends, others, offsets := u.Ends[u.end:], u.Others[u.other:], s.offsets[s.Rows:s.capacity]
	count := 0
	for most := min(len(offsets), len(others), (len(ends)-1)/width); count < most && pos < limit; count++ {
		end := others[count]
		if ends[(count+1)*width] != end || text[end] != '\n' || !u.mayStart[text[pos]] {
			break
		}
		// The first byte tells nearly all rows from the header, at less cost than a branch on their length.
		if header != "" && text[pos] == header[0] && text[end-1] == header[len(header)-1] && text[pos:end] == header {
			break
		}
		offsets[count], pos = pos, int(end)+1
	}
	for _, field := range u.taken {
		sys.Cut(field.cells[s.Rows:][:count], text, ends[min(field.place, len(ends)):], width)
	}
	s.Rows, u.end, u.other = s.Rows+count, u.end+count*width, u.other+count
	return pos
}

// otherRow reads a row field by field, and returns where the next starts if it is a usual one.
func (u *usualScanner) otherRow(pos int) (next int, isUsual bool) {
	s := u.table
	text, ends, others := s.text, u.Ends, u.Others
	at, other, start := u.end, u.other, pos
	for place, column := range s.wanted {
		at++
		if at >= len(ends) || other >= len(others) {
			return pos, false
		}
		end := int(ends[at])
		cell := text[start:end]
		if int(others[other]) <= end { // The field has a quote or a CR, or is the last.
			var ok bool
			cell, at, other, ok = u.oddField(start, at, other)
			if !ok || (text[ends[at]] == '\n') != (place == len(s.wanted)-1) {
				return pos, false
			}
			end = int(ends[at])
		} else if place == len(s.wanted)-1 {
			return pos, false
		}
		if column >= 0 {
			s.Columns[column].Text[s.Rows] = cell
		} else if column == padding && cell != "" {
			return pos, false
		}
		start = end + 1
	}
	if strings.TrimSuffix(text[pos:start-1], "\r") == s.Layout.Header {
		return pos, false
	}
	u.end, u.other = at, other
	return start, true
}

// oddField reads the field at start, given the indexes of the first separators from there on. It returns the index
// of the field's end, and that of the first of Others after it.
func (u *usualScanner) oddField(start, at, other int) (cell string, end, nextOther int, ok bool) {
	s := u.table
	text, ends, others := s.text, u.Ends, u.Others
	closing := -1
	if text[start] == '"' {
		if s.escape != 0 || other+1 >= len(others) || text[others[other+1]] != '"' {
			return "", 0, 0, false
		}
		closing, other = int(others[other+1]), other+2
		for !s.OneLine && at+1 < len(ends) && int(ends[at]) < closing {
			at++
		}
	}
	stop := int(ends[at])
	if text[stop] == '\n' && stop > start && text[stop-1] == '\r' && s.crEnds {
		stop--
	}
	for ; other < len(others) && others[other] <= ends[at]; other++ {
		if int(others[other]) < stop && text[others[other]] != '"' {
			return "", 0, 0, false
		}
	}
	if closing < 0 {
		return text[start:stop], at, other, true
	}
	return text[start+1 : closing], at, other, stop == closing+1
}
