// Package value has what a query computes with: cells of text, exact decimals, and the order of both.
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

// A Form says how a cell's text is to be taken. The first four are the values of
// [number.Notation], for text that may or may not be a number.
type Form uint8

// The forms, beside the other ways of number.Notation.
const (
	Plain        = Form(number.Point)
	Literal Form = Form(number.GroupedComma) + iota // JSON's own text, or an exact result
	Float                                           // the shortest spelling of a float64
	Null
)

// A Cell is a value as text: a field as it was typed, or a result as it is printed.
type Cell struct {
	Text string
	Form Form
}

// NullCell is SQL's NULL.
var NullCell = Cell{Form: Null}

func (c Cell) way() number.Notation {
	if c.Form >= Literal {
		return number.Point
	}
	return number.Notation(c.Form)
}

// Short is [number.Notation.Short] for a cell.
func (c Cell) Short() (digits int64, scale int, ok bool) { return c.way().Short(c.Text) }

// numeral returns a cell's parts if it sorts as a number. A name such as Nan does not.
func (c Cell) numeral() (x number.Numeral, ok bool) {
	// Addresses and versions are common keys, and Parse would take long to explain what is wrong with them.
	if c.Form != Float && !c.mayBeNumber() || c.way() != number.GroupedComma && strings.Count(c.Text, ".") > 1 {
		return x, false
	}
	x, err := c.way().Parse(c.Text)
	return x, err == nil && (x.Special == "" || c.Form == Float)
}

func (c Cell) mayBeNumber() bool {
	return c.Text != "" && (c.Text[0] <= '9' || strings.HasPrefix(c.Text, "\u00a0"))
}

// IsAmbiguous reports whether a cell is a number whose value cannot be told, and so has no place in the order.
func (c Cell) IsAmbiguous() bool {
	if c.way() != number.Either || !c.mayBeNumber() {
		return false
	}
	_, err := number.Either.Parse(c.Text)
	return errors.Is(err, number.ErrAmbiguous)
}

// isInteger reports whether a text is a whole number above 0 in its one usual spelling.
func isInteger(text string) bool {
	for i := range len(text) {
		if text[i]-'0' > 9 {
			return false
		}
	}
	return text != "" && text[0] != '0'
}

// The first byte of a cell's place in the order.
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

// AppendOrder adds bytes that sort as the cell does: numbers by value, then text by
// its bytes. NULL is last in both directions. No such spelling starts another.
// shared says that another text has the same spelling, as 7.0 has that of 7.
func (c Cell) AppendOrder(dst []byte, descending bool) (_ []byte, shared bool) {
	start := len(dst)
	if c.Form == Null {
		return append(dst, null), false
	}
	if isInteger(c.Text) {
		dst = sortkey.AppendMagnitude(append(dst, positive), len(c.Text), c.Text, "")
	} else if x, ok := c.numeral(); ok {
		dst, shared = appendNumeral(dst, x), true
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
		exponent, _ := strconv.ParseInt(x.Exponent, 10, 32) // One that is out of range comes back as the furthest.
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

// CompareCells is the order of [Cell.AppendOrder], for cells that are not NULL.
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

// CutOrder undoes an AppendOrder that was upwards and not shared, at the start of a key. It may spell the text at the end of room.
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
	for *room = append(*room, digits...); len(*room) < start+length; {
		*room = append(*room, '0')
	}
	return sys.String((*room)[start:]), rest
}

// DescribeOrder spells for people the cell whose AppendOrder starts a key.
func DescribeOrder(key string, descending bool) string {
	if strings.HasPrefix(key, string(null)) {
		return "NULL"
	}
	r, sign := sortkey.Reader{Rest: key, Reversed: descending}, ""
	switch r.Byte() {
	case text:
		return display.Excerpt(r.String())
	case zero:
		return "0"
	case negative:
		r.Reversed, sign = !descending, "-"
	case positive:
	default:
		return "no finite number"
	}
	point := r.Int()
	f, _ := strconv.ParseFloat(fmt.Sprintf("%s0.%se%d", sign, r.String(), point), 64) // One that is too large is infinite.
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

// AppendWord adds a cell to a text of words, from which [CutWord] takes it back. A word is a mark for its form, its text and a space.
func (c Cell) AppendWord(dst []byte) []byte {
	return sortkey.AppendString(append(dst, c.Form.Mark()), c.Text)
}

// CutWord returns the first of some words, and the others.
func CutWord(words string) (c Cell, rest string) {
	c.Text, rest = sortkey.CutString(words[1:])
	c.Form = FormOf(words[0])
	return c, rest
}

// CutNumber is CutWord for a word that [Number.AppendWord] spelt.
func CutNumber(words string) (n Number, rest string) {
	if words[0] == Literal.Mark() && words[2] == ' ' { // One digit, as most counts have.
		return Exact(int64(words[1]-'0'), 0), words[3:]
	}
	c, rest := CutWord(words)
	n, _ = c.Number()
	return n, rest
}
