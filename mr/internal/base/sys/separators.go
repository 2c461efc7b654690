package sys

import (
	"math/bits"
	"slices"
)

// Separators are the places in a table's text at which a field may end, or at which a row needs a closer look.
type Separators struct {
	// Ends has the offset of each delimiter and LF, in order. Its first entry is the offset just before the text, so
	// that a field always starts one past an entry.
	Ends []uint32
	// Others has the offset of each quote, CR and LF. So a row in which the next of these is its LF is plain.
	Others []uint32
}

// Find lists the separators of text[start:end].
func (s *Separators) Find(text string, start, end int, delimiter byte) {
	const slack = 80 // The vector code writes whole groups of entries, past those that count.
	s.Ends = append(slices.Grow(s.Ends[:0], end-start+slack), uint32(start-1))
	s.Others = slices.Grow(s.Others[:0], end-start+slack)
	for start += s.findInWords(text, start, end, delimiter); start < end; start += 64 {
		for word := markWord(text[start:min(start+64, end)], delimiter, '"', '\r'); word != 0; word &= word - 1 {
			at := start + bits.TrailingZeros64(word)
			c := text[at]
			if c == delimiter || c == '\n' {
				s.Ends = append(s.Ends, uint32(at))
			}
			if c == '"' || c == '\r' || c == '\n' {
				s.Others = append(s.Others, uint32(at))
			}
		}
	}
}

// Cut sets each cell to the text between two neighbours in a list of ends. Those of the next cell lie width entries on.
func Cut(cells []string, text string, ends []uint32, width int) {
	at := 0
	for row := range cells {
		cells[row] = text[ends[at]+1 : ends[at+1]]
		at += width
	}
}
