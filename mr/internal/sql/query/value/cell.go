// Package value defines the values that a query computes with, and their order.
//
// A Cell is a value as text, and a Number is an exact decimal or a float. Both have two
// encodings for the shuffle: an order key, whose bytes sort as the value does, and a
// word, which keeps the exact text and form.
package value

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/data/number"
	"mapreduce/mr/internal/data/sortkey"
)

// A Form says how to interpret a cell's text. The first four are the values of
// [number.Notation], for text that may or may not be a number.
type Form uint8

// These are the named forms. Those between Plain and Literal are the other values of number.Notation.
const (
	Plain        = Form(number.Point)
	Literal Form = Form(number.GroupedComma) + iota // JSON's own text, or an exact result
	Float                                           // the shortest text that identifies a float64
	Null
)

// A Cell is a value as text: a field as it was typed, or a result as it is printed.
type Cell struct {
	Text string
	Form Form
}

// NullCell is SQL's NULL.
var NullCell = Cell{Form: Null}

func (c Cell) notation() number.Notation {
	if c.Form >= Literal {
		return number.Point
	}
	return number.Notation(c.Form)
}

// Short is [number.Notation.Short] for a cell.
func (c Cell) Short() (digits int64, scale int, ok bool) { return c.notation().Short(c.Text) }

// numeral returns a cell's parts if it sorts as a number. A name such as Nan does not.
func (c Cell) numeral() (x number.Numeral, ok bool) {
	// Addresses and versions are common keys, and Parse would take long to explain what is wrong with them.
	if c.Form != Float && !c.mayBeNumber() || c.notation() != number.GroupedComma && strings.Count(c.Text, ".") > 1 {
		return x, false
	}
	x, err := c.notation().Parse(c.Text)
	return x, err == nil && (x.Special == "" || c.Form == Float)
}

func (c Cell) mayBeNumber() bool {
	return c.Text != "" && (c.Text[0] <= '9' || strings.HasPrefix(c.Text, "\u00a0"))
}

// IsAmbiguous reports whether a cell is a number whose value cannot be told, and so has no place in the order.
func (c Cell) IsAmbiguous() bool {
	if c.notation() != number.Either || !c.mayBeNumber() {
		return false
	}
	_, err := number.Either.Parse(c.Text)
	return errors.Is(err, number.ErrAmbiguous)
}

// isInteger reports whether text is a whole number above 0, with no sign and no leading zero.
func isInteger(text string) bool {
	for i := range len(text) {
		if text[i]-'0' > 9 {
			return false
		}
	}
	return text != "" && text[0] != '0'
}

// These start a cell's order key, and sort in this order.
const (
	minusInfinity = 'm'
	negative      = 'n'
	zero          = 'o'
	positive      = 'p'
	plusInfinity  = 'q'
	notANumber    = 'r'
	text          = 't'
	null          = '~'
)

// AppendOrder appends the cell's order key: bytes that sort numbers by value, and then text
// by its bytes. NULL is last in both directions. No order key is a prefix of another.
// shared says that the key may also belong to another text, as 7.0 has the key of 7.
func (c Cell) AppendOrder(dst []byte, descending bool) (_ []byte, shared bool) {
	start := len(dst)
	if c.Form == Null {
		return append(dst, null), false
	}
	if isInteger(c.Text) {
		dst = sortkey.AppendMagnitude(append(dst, positive), len(c.Text), c.Text, "")
	} else if x, ok := c.numeral(); ok {
		dst = appendNumeral(dst, x)
		shared = true
	} else {
		dst = sortkey.AppendString(append(dst, text), c.Text)
	}
	if descending {
		dst = sortkey.Reverse(dst, start)
	}
	return dst, shared
}

func appendNumeral(dst []byte, x number.Numeral) []byte {
	point, whole, fraction := sortkey.Significant(x.Whole, x.Fraction)
	if x.Exponent != "" {
		exponent, _ := strconv.ParseInt(x.Exponent, 10, 32) // An exponent that is out of range is clamped.
		point += int(exponent)
	}
	switch {
	case x.Special == "nan":
		return append(dst, notANumber)
	case x.Special != "" && x.Negative:
		return append(dst, minusInfinity)
	case x.Special != "":
		return append(dst, plusInfinity)
	case whole == "" && fraction == "":
		return append(dst, zero)
	case x.Negative:
		return sortkey.Reverse(sortkey.AppendMagnitude(append(dst, negative), point, whole, fraction), len(dst)+1)
	}
	return sortkey.AppendMagnitude(append(dst, positive), point, whole, fraction)
}

// CompareCells compares two cells that are not NULL, in the order of [Cell.AppendOrder].
func CompareCells(a, b Cell) int {
	if a.Form != Float && b.Form != Float && !a.mayBeNumber() && !b.mayBeNumber() {
		return strings.Compare(a.Text, b.Text)
	}
	if x, xScale, ok := a.Short(); ok {
		if y, yScale, ok := b.Short(); ok && xScale == yScale {
			return cmp.Compare(x, y)
		}
	}
	var aRoom, bRoom [64]byte
	x, _ := a.AppendOrder(aRoom[:0], false)
	y, _ := b.AppendOrder(bRoom[:0], false)
	return bytes.Compare(x, y)
}

// CutOrder decodes the order key at the start of key, and returns the cell's text and the rest of key.
// The order key must be ascending and not shared. The text may be stored by appending it to *room.
func CutOrder(key string, room *[]byte) (_, rest string) {
	switch key[0] {
	case null:
		return "", key[1:]
	case text:
		return sortkey.CutString(key[1:])
	}
	point, key := sortkey.CutUint(key[1:])
	length := int(point)
	digits, rest := sortkey.CutString(key)
	if len(digits) == length {
		return digits, rest
	}
	start := len(*room)
	*room = append(*room, digits...)
	for len(*room) < start+length {
		*room = append(*room, '0')
	}
	return sys.String((*room)[start:]), rest
}

// DescribeOrder formats, for a message, the cell whose order key starts key.
func DescribeOrder(key string, descending bool) string {
	if strings.HasPrefix(key, string(null)) {
		return "NULL"
	}
	r := sortkey.Reader{Rest: key, Reversed: descending}
	sign := ""
	switch r.Byte() {
	case text:
		return display.Excerpt(r.String())
	case zero:
		return "0"
	case negative:
		r.Reversed = !descending
		sign = "-"
	case positive:
	default:
		return "no finite number"
	}
	point := r.Int()
	// The error is ignored, since a number that is too large is returned as infinity.
	f, _ := strconv.ParseFloat(fmt.Sprintf("%s0.%se%d", sign, r.String(), point), 64)
	return string(Inexact(f).Append(nil))
}

// formMarks has the byte that stands for each form in a word.
const formMarks = "':;,#~-"

// Mark returns the byte that stands for a form.
func (f Form) Mark() byte { return formMarks[f] }

// FormOf undoes Mark.
func FormOf(mark byte) (f Form) {
	for formMarks[f] != mark {
		f++
	}
	return f
}

// AppendWord appends the cell as a word, which [CutWord] decodes.
// A word is the mark of the cell's form, its escaped text, and a space.
func (c Cell) AppendWord(dst []byte) []byte {
	return sortkey.AppendString(append(dst, c.Form.Mark()), c.Text)
}

// CutWord decodes the first word in words, and returns the remaining words.
func CutWord(words string) (c Cell, rest string) {
	c.Text, rest = sortkey.CutString(words[1:])
	c.Form = FormOf(words[0])
	return c, rest
}

// CutNumber is CutWord for a word that [Number.AppendWord] encoded.
func CutNumber(words string) (n Number, rest string) {
	if words[0] == Literal.Mark() && words[2] == ' ' { // One digit, as most counts have.
		return Exact(int64(words[1]-'0'), 0), words[3:]
	}
	c, rest := CutWord(words)
	n, _ = c.Number()
	return n, rest
}
