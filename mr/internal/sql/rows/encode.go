// Package rows writes batches as text, and reads them back.
//
// It is the form in which rows cross a shuffle, pass from one step to the next, and wait in a sorter or a join's
// table. Each cell ends with a bar, and the reader knows how many cells make a row. These are two rows of three:
//
//	Oslo|12.5|~0|Rome|7|a~pb|
//
// A cell that starts with ~0 is NULL, and one that starts with ~1 has the mark Literal. Elsewhere a tilde escapes
// the bar, itself and the line ends. So rows can be joined end to end, and never hold a line end.
package rows

import (
	"math/bits"
	"slices"
	"strconv"

	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/sql/value"
	"mapreduce/mr/internal/sql/vector"
)

const (
	cellEnd = '|'
	escape  = '~'
	// lastControl is the highest of the control bytes that are escaped. They include both line ends.
	lastControl = '\r'

	// These follow an escape. A control byte is moved up among the capital letters.
	escapedEnd    = 'p'
	escapedEscape = 't'
	controlShift  = 'A'
	markShift     = '0' - byte(vector.IsNull)
)

// Null is the text of a NULL cell.
const Null = "~0|"

// An Encoder holds the text of one batch. The zero Encoder is ready for use.
type Encoder struct {
	text  []byte
	ends  []int // ends[i] is where row i starts, and ends[i+1] where it ends
	marks []uint64
}

// Encode replaces the encoder's text with that of n rows. A row with no columns is one empty cell.
func (e *Encoder) Encode(columns []*vector.Vector, n int) {
	// Hardly any text needs an escape, and one look at the whole batch costs far less than one at each cell.
	written := e.encode(columns, n, false)
	e.marks = slices.Grow(e.marks[:0], len(e.text)/64+1)[:len(e.text)/64+1]
	sys.Mark(e.marks, sys.String(e.text), cellEnd, escape, lastControl)
	found := 0
	for _, word := range e.marks {
		found += bits.OnesCount64(word)
	}
	if found != written {
		e.encode(columns, n, true)
	}
}

// encode returns how many bars and tildes it has written itself, if it does not escape.
func (e *Encoder) encode(columns []*vector.Vector, n int, escapes bool) (written int) {
	text := e.text[:0]
	e.ends = append(e.ends[:0], 0)
	for row := range n {
		for _, v := range columns {
			mark := v.Mark(row)
			if mark != vector.Plain {
				text = append(text, escape, byte(mark)+markShift)
				written++
			}
			switch {
			case v.Form == vector.Texts && escapes:
				text = appendEscaped(text, v.Texts[row])
			case v.Form == vector.Texts:
				text = sys.Append(text, v.Texts[row])
			case mark == vector.IsNull:
			case v.Form == vector.Ints && v.Scale == 0:
				text = strconv.AppendInt(text, v.Ints[row], 10)
			default:
				text = appendNumber(text, v.Number(row))
			}
			text = append(text, cellEnd)
		}
		if len(columns) == 0 {
			text = append(text, cellEnd)
		}
		e.ends = append(e.ends, len(text))
	}
	e.text = text
	return written + n*max(len(columns), 1)
}

func appendNumber(dst []byte, n value.Number) []byte {
	switch {
	case n == value.None:
		return append(dst, "none"...)
	case n.IsFloat(): // The exponent tells the reader that the number is a float.
		return strconv.AppendFloat(dst, n.Float(), 'e', -1, 64)
	}
	return n.Trim().Append(dst)
}

func appendEscaped(dst []byte, text string) []byte {
	for _, c := range []byte(text) {
		switch {
		case c == cellEnd:
			dst = append(dst, escape, escapedEnd)
		case c == escape:
			dst = append(dst, escape, escapedEscape)
		case c <= lastControl:
			dst = append(dst, escape, c+controlShift)
		default:
			dst = append(dst, c)
		}
	}
	return dst
}

// Row returns the text of one row. It is valid until the next call of Encode.
func (e *Encoder) Row(row int) string { return sys.String(e.text[e.ends[row]:e.ends[row+1]]) }

// Text returns the text of all the rows. It is valid until the next call of Encode.
func (e *Encoder) Text() string { return sys.String(e.text) }
