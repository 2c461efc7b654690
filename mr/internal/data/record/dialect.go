package record

import (
	"errors"
	"fmt"
	"strings"

	"mapreduce/mr/internal/base/arena"
	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/lines"
)

// A Dialect is how a table's text is cut into fields.
type Dialect struct {
	Delimiter byte
	// OneLine says that a row is a line, as in TSV, so a quote is text unless it wraps a whole field.
	OneLine bool
	// Spaced says that the spaces after a delimiter belong to no field.
	Spaced bool
	// Guarded says that a cell which a spreadsheet would take for a formula has an apostrophe before it, as in
	// -format excel.
	Guarded bool
}

var (
	errOpenQuote  = errors.New("a quote opens here and is never closed")
	errLongQuote  = fmt.Errorf("a quote opens here and is not closed within the limit of %s", display.Bytes(MaxQuoted))
	errAfterQuote = errors.New(`text follows the closing quote of a field; a quote within quotes is written ""`)
)

// A cutter cuts some whole lines of a table into fields.
type cutter struct {
	Dialect
	escape, comment byte // 0 for none
	crEnds          bool // a CR alone ends a line
	cells           arena.Arena

	text  string
	marks marks // of delimiters and control bytes
}

func newCutter(d Dialect, options input.Options) cutter {
	return cutter{Dialect: d, escape: options.Escape, comment: options.Comment, crEnds: options.Ends == lines.AnyEnd}
}

func (c *cutter) setText(text string) {
	c.text = text
	c.marks.find(text, c.Delimiter, c.Delimiter, '\r')
}

// field returns the cell at pos, and the place of the delimiter or line end after it.
func (c *cutter) field(pos int) (cell string, end int, fault error) {
	text := c.text
	if pos == len(text) || text[pos] != '"' {
		end = c.fieldEnd(pos)
		return text[pos:end], end, nil
	}
	if c.OneLine {
		end = c.fieldEnd(pos)
		cell = text[pos:end]
		if c.closingQuote(cell, 1) == len(cell)-1 {
			cell = c.unquote(cell[1 : len(cell)-1])
		}
		return cell, end, nil
	}
	closing := c.closingQuote(text, pos+1)
	switch {
	case closing-pos > MaxQuoted:
		return "", pos, errLongQuote
	case closing == len(text):
		return "", pos, errOpenQuote
	}
	end = c.fieldEnd(closing + 1)
	if end > closing+1 && (!c.Spaced || strings.Trim(text[closing+1:end], " ") != "") {
		fault = errAfterQuote
	}
	return c.unquote(text[pos+1 : closing]), end, fault
}

// advance returns where the next field starts, given where one ends. If that was the row's last, it is where
// the next row starts.
func (c *cutter) advance(end int) (next int, wasLast bool) {
	switch {
	case end == len(c.text):
		return end, true
	case strings.HasPrefix(c.text[end:], "\r\n"):
		return end + 2, true
	case c.text[end] != c.Delimiter:
		return end + 1, true
	}
	for next = end + 1; c.Spaced && next < len(c.text) && c.text[next] == ' '; {
		next++
	}
	return next, false
}

func (c *cutter) isLineEnd(b byte) bool { return b == '\n' || b == '\r' && c.crEnds }

func (c *cutter) fieldEnd(pos int) int {
	for ; ; pos++ {
		pos = c.marks.next(pos)
		if pos == len(c.text) || c.text[pos] == c.Delimiter || c.isLineEnd(c.text[pos]) {
			return pos
		}
	}
}

// lineAfter returns where the line after the one at pos starts.
func (c *cutter) lineAfter(pos int) int {
	for pos < len(c.text) && !c.isLineEnd(c.text[pos]) {
		pos++
	}
	next, _ := c.advance(pos)
	return next
}

// closingQuote returns the place of the first quote from pos on that is neither doubled nor escaped, or the
// length of the text.
func (c *cutter) closingQuote(text string, pos int) int {
	for {
		i := strings.IndexByte(text[pos:], '"')
		if i < 0 {
			return len(text)
		}
		quote := pos + i
		switch {
		case c.escape != 0 && trailing(text[pos:quote], c.escape)%2 == 1:
			pos = quote + 1
		case strings.HasPrefix(text[quote+1:], `"`):
			pos = quote + 2
		default:
			return quote
		}
	}
}

// trailing counts how often a byte stands at the end of a text.
func trailing(text string, b byte) (n int) {
	for n < len(text) && text[len(text)-1-n] == b {
		n++
	}
	return n
}

// unquote returns the text that stands between a field's quotes.
func (c *cutter) unquote(inner string) string {
	if strings.IndexByte(inner, '"') < 0 && (c.escape == 0 || strings.IndexByte(inner, c.escape) < 0) {
		return inner
	}
	cell := c.cells.Room(len(inner))
	for i := 0; i < len(inner); i++ {
		isEscape := inner[i] == '"' || inner[i] == c.escape && c.escape != 0
		if isEscape && i+1 < len(inner) && (inner[i+1] == '"' || inner[i+1] == inner[i]) {
			i++
		}
		cell = append(cell, inner[i])
	}
	return c.cells.Seal(cell)
}

// rowStart passes over a byte order mark, which cat leaves at the start of each file that it joins.
func (c *cutter) rowStart(pos int) int {
	if strings.HasPrefix(c.text[pos:], input.ByteOrderMark) {
		return pos + len(input.ByteOrderMark)
	}
	return pos
}

func (c *cutter) isComment(pos int) bool {
	return c.comment != 0 && pos < len(c.text) && c.text[pos] == c.comment
}

// emptyRow reports whether the line at pos has only delimiters and spaces, as a spreadsheet
// writes for a blank row. If so, it returns where the next line starts.
func (c *cutter) emptyRow(pos int) (next int, isEmpty bool) {
	for ; pos < len(c.text) && !c.isLineEnd(c.text[pos]); pos++ {
		if b := c.text[pos]; b != c.Delimiter && b != ' ' && b != '\t' && b != '\r' {
			return 0, false
		}
	}
	next, _ = c.advance(pos)
	return next, true
}

// withoutLineEnd returns a row's text, given where it and the next row start.
func (c *cutter) withoutLineEnd(start, next int) string {
	return strings.TrimSuffix(strings.TrimSuffix(c.text[start:next], "\n"), "\r")
}
