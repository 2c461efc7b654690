// Package order puts rows in order.
//
// An [Encoder] turns the values that a row is sorted by into a key: bytes that compare as the row should. A
// [Sorter] then needs to know nothing of types, and neither does a hash table that tests keys for equality.
package order

import (
	"encoding/binary"
	"math"
	"strings"
	"time"

	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/data/datetime"
	"mapreduce/mr/internal/data/number"
	"mapreduce/mr/internal/sql/value"
	"mapreduce/mr/internal/sql/vector"
)

// A Term is one column of a key.
type Term struct {
	Type                   vector.Type
	Descending, NullsFirst bool
}

// A Mode says which values get the same key.
type Mode uint8

// The modes.
const (
	// ByValue orders numbers by value, times as instants, and text by its bytes after any numbers among it.
	// The fields 7 and 7.0 are equal.
	ByValue Mode = iota
	// AsTyped is ByValue, except that fields which were typed differently are different, as groups are. Their
	// texts come at the end of the key, and so break a tie only once all the values have been compared.
	AsTyped
	// ByBytes takes fields and texts by their bytes. It is for testing equality.
	ByBytes
)

// These start the key of a text. That of NULL starts with 0 or 0xff.
const (
	numeral = 1
	word    = 2
)

// An Encoder makes the keys of one batch at a time.
type Encoder struct {
	mode    Mode
	columns []column
	bytes   []byte
	ends    []int // ends[i] is where key i starts, and ends[i+1] where it ends
	values  []int // the length of each key without its texts
}

// A column is one term, with its values in the current batch.
type column struct {
	Term
	given  *vector.Vector
	values *vector.Vector // given, or converted
	style  style
	parser datetime.Parser

	converted vector.Vector
	// words has the key of each value, if all of those are one word long.
	words []uint64
}

// A style is a way of encoding a value.
type style uint8

const (
	numberStyle style = iota
	integerStyle
	naturalStyle // text, with numbers first
	bytesStyle
)

// NewEncoder returns an encoder. zone is that of times that name none.
func NewEncoder(terms []Term, mode Mode, zone *time.Location) *Encoder {
	e := &Encoder{mode: mode, columns: make([]column, len(terms))}
	for i, term := range terms {
		t := term.Type
		c := &e.columns[i]
		c.Term = term
		c.parser = datetime.Parser{Zone: t.Location(zone), MonthFirst: t.MonthFirst, DayFirst: t.DayFirst}
		switch {
		case t.Kind == vector.JSON || t.Kind == vector.Null || mode == ByBytes && (t.Field || t.Kind == vector.Text):
			c.style = bytesStyle
		case t.Kind == vector.Text:
			c.style = naturalStyle
		case t.Kind != vector.Number:
			c.style = integerStyle
		}
	}
	return e
}

// Encode makes the keys of n rows, from the first columns.
func (e *Encoder) Encode(columns []*vector.Vector, n int) {
	for i := range e.columns {
		e.columns[i].prepare(columns[i])
		e.columns[i].makeWords(n)
	}
	if e.encodeWords(n) {
		return
	}
	bytes := e.bytes[:0]
	e.ends = append(e.ends[:0], 0)
	e.values = e.values[:0]
	for row := range n {
		start := len(bytes)
		for i := range e.columns {
			bytes = e.columns[i].appendValue(bytes, row)
		}
		e.values = append(e.values, len(bytes)-start)
		for i := 0; e.mode == AsTyped && i < len(e.columns); i++ {
			bytes = e.columns[i].appendSpelling(bytes, row)
		}
		e.ends = append(e.ends, len(bytes))
	}
	e.bytes = bytes
}

// Key returns a row's key, which is valid until the next call of Encode. No key is a prefix of another.
func (e *Encoder) Key(row int) string { return sys.String(e.bytes[e.ends[row]:e.ends[row+1]]) }

// ValueKey returns the part of a row's key that the mode ByValue would give.
func (e *Encoder) ValueKey(row int) string { return e.Key(row)[:e.values[row]] }

// prepare converts the fields of a batch to the values that they are ordered by. Their types have been proven, so
// no conversion fails.
func (c *column) prepare(v *vector.Vector) {
	c.given, c.values = v, v
	if v.Form != vector.Texts || c.style >= naturalStyle {
		return
	}
	c.values = &c.converted
	if c.style == numberStyle {
		c.converted.ParseNumbers(v, c.Type, func(int, error) value.Number { return value.None })
		return
	}
	ints := c.converted.MakeInts(len(v.Texts), 0)
	c.converted.AddNulls(v)
	for row, text := range v.Texts {
		switch {
		case v.IsNull(row):
		case c.Type.Kind == vector.Boolean:
			ints[row] = 1 + int64(strings.IndexAny(text, "tT"))>>63 // Only "false" has no t, which gives -1.
		case c.Type.Kind == vector.Interval:
			interval, _ := value.ParseInterval(text)
			ints[row] = min(interval.TotalMicros(), math.MaxInt64-1) // The greatest would have the key of NULL.
		default:
			ints[row], _ = c.parser.Micros(text)
		}
	}
}

func (c *column) appendValue(dst []byte, row int) []byte {
	v, start := c.values, len(dst)
	switch {
	case len(c.words) > 0:
		return binary.BigEndian.AppendUint64(dst, c.words[row])
	case v.IsNull(row):
		return c.appendNull(dst, row)
	case c.style == numberStyle && v.Form == vector.Ints:
		dst = appendDecimal(dst, v.Ints[row], int(v.Scale))
	case c.style == numberStyle:
		dst = appendNumber(dst, v.Number(row))
	case c.style == naturalStyle && mayBeNumber(v.Texts[row]):
		dst = appendNatural(dst, v.Texts[row], c.notation(row))
	case c.Type.Kind == vector.JSON: // Its text follows, since groups keep apart what was typed differently.
		dst = appendText(AppendJSON(append(dst, word), v.Texts[row]), v.Texts[row])
	default:
		dst = appendText(append(dst, word), v.Texts[row])
	}
	if c.Descending {
		invert(dst[start:])
	}
	return dst
}

func (c *column) notation(row int) number.Notation {
	if c.given.Mark(row) == vector.Literal {
		return number.Point
	}
	return c.Type.Notation
}

func (c *column) appendNull(dst []byte, row int) []byte {
	null := c.nullWord()
	switch c.style {
	case naturalStyle:
		return append(dst, byte(null))
	case bytesStyle: // A NULL that was typed as NA is a group of its own.
		return appendText(append(dst, byte(null)), c.values.Texts[row])
	}
	return binary.BigEndian.AppendUint64(dst, null)
}

// appendSpelling appends what tells a field from others of the same value. A plain integer comes before them.
func (c *column) appendSpelling(dst []byte, row int) []byte {
	if c.style == bytesStyle || c.style != naturalStyle && !c.Type.Field {
		return dst
	}
	text := c.given.Texts[row]
	if !mayBeNumber(text) && c.style == naturalStyle && !c.given.IsNull(row) || isPlainInteger(text) {
		return append(dst, 0)
	}
	return appendText(dst, text)
}

func isPlainInteger(text string) bool { return number.IsDigits(text) && text[0] != '0' }

// appendText ends the text with a 0, and escapes the bytes 0 and 1 within it.
func appendText(dst []byte, text string) []byte {
	copied := 0
	for i := range len(text) {
		if text[i] <= 1 {
			dst = append(append(dst, text[copied:i]...), 1, text[i]+1)
			copied = i + 1
		}
	}
	return append(append(dst, text[copied:]...), 0)
}

func invert(key []byte) {
	for i, c := range key {
		key[i] = ^c
	}
}
