package record

import (
	"fmt"
	"slices"
	"strings"

	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/number"
)

// A tableHead is the first lines of a table, from which its layout is found in three steps:
// the delimiter (this file), the rows above the header (title.go), and whether there is a header (header.go).
type tableHead struct {
	file    *input.File
	text    string
	isWhole bool // the file has no more
	options input.Options
	request Request
}

// A headRow is one of a file's first rows that is not empty.
type headRow struct {
	cells       []headCell
	start, next int  // the offsets of this row and the next, in the head
	filled      int  // how many of its cells are not blank
	extent      int  // how many cells it has up to the last of those
	afterGap    bool // an empty row comes before it
	isSpaced    bool // each delimiter in it has a space after it, unless the line ends there
	isBroken    bool // text follows a closing quote
}

type headCell struct {
	text     string // with no spaces around it
	isQuoted bool
}

func (c headCell) isValue() bool { return kindOf(c.text) >= numberCell }

// isQuotedByChoice reports whether the cell is quoted though it holds no delimiter.
func (c headCell) isQuotedByChoice() bool { return c.isQuoted && !strings.ContainsAny(c.text, "\t;|,") }

// A cutHead is a table's first rows under one dialect.
type cutHead struct {
	Dialect
	rows []headRow
	// stopsInQuotes says that a quote opens after those rows, and is not closed in the head.
	stopsInQuotes bool
}

// cut parses at most the given number of rows under dialect d, starting at offset pos of the head.
func (t tableHead) cut(d Dialect, pos, most int) cutHead {
	c, head := newCutter(d, t.options), cutHead{Dialect: d}
	c.setText(t.text)
	for afterGap := false; pos < len(t.text) && len(head.rows) < most; {
		if t.text[pos] == '\n' {
			pos = len(t.text) - len(strings.TrimLeft(t.text[pos:], "\n"))
			afterGap = true
			continue
		}
		pos = c.rowStart(pos)
		if next, isEmpty := c.emptyRow(pos); isEmpty {
			pos, afterGap = next, true
			continue
		}
		if c.isComment(pos) {
			pos = c.lineAfter(pos)
			continue
		}
		row, isClosed := c.headRow(pos)
		if !isClosed {
			head.stopsInQuotes = true
			break
		}
		row.afterGap = afterGap
		head.rows = append(head.rows, row)
		pos, afterGap = row.next, false
	}
	return head
}

func (c *cutter) headRow(pos int) (row headRow, isClosed bool) {
	row.start = pos
	spaced, unspaced := 0, 0
	for wasLast := false; !wasLast; {
		text, end, fault := c.field(pos)
		if fault == errOpenQuote || fault == errLongQuote {
			return row, false
		}
		cell := headCell{strings.TrimSpace(text), len(text) < end-pos}
		row.isBroken = row.isBroken || fault != nil
		if len(row.cells) <= MaxColumns {
			row.cells = append(row.cells, cell)
		}
		if cell.text != "" {
			row.filled++
			row.extent = len(row.cells)
		}
		pos, wasLast = c.advance(end)
		switch {
		case wasLast:
		case strings.HasPrefix(c.text[end+1:], " "):
			spaced++
		case pos < len(c.text) && !c.isLineEnd(c.text[pos]):
			unspaced++
		}
	}
	row.next = pos
	row.isSpaced = spaced > 0 && unspaced == 0 && c.Delimiter != ' '
	return row, true
}

// delimiters returns the candidates for the table's delimiter. The last one is used for a table of one column.
func (t tableHead) delimiters() string {
	switch {
	case t.options.Delimiter != 0:
		return string(t.options.Delimiter)
	case Format(t.options.Format) == TSV:
		return "\t"
	case Format(t.options.Format) == CSV:
		return ";|,"
	}
	return "\t;|,"
}

// cutWith reads the first rows with a delimiter. Whether spaces after it count is not known yet, and matters
// only before a quote.
func (t tableHead) cutWith(delimiter byte) cutHead {
	format := Format(t.options.Format)
	isTSV := format == TSV || format == "" && delimiter == '\t'
	d := Dialect{Delimiter: delimiter, OneLine: isTSV, Spaced: delimiter != ' '}
	head := t.cut(d, 0, headRows)
	if head.stopsInQuotes {
		d.Spaced = false
		if unspaced := t.cut(d, 0, headRows); len(unspaced.rows) > len(head.rows) {
			return unspaced
		}
	}
	if !d.OneLine || format != "" || !slices.ContainsFunc(head.rows, headRow.hasLooseQuote) {
		return head
	}
	// A spreadsheet's TSV has tabs and line ends within quotes, and so may a CSV file.
	d.OneLine = false
	quoted := t.cut(d, 0, headRows)
	startsAsTSV := len(head.rows[0].cells) > 1 && !head.rows[0].hasLooseQuote()
	isQuotedTSV := (head.misfits() > 0 || !startsAsTSV) && t.isSound(quoted) && quoted.misfits() == 0
	if isQuotedTSV || !startsAsTSV && t.options.Delimiter == 0 && t.isSound(t.cutWith(',')) {
		return quoted
	}
	return head
}

// isSound reports whether every quote that opens in the head also closes, at the end of its field.
func (t tableHead) isSound(head cutHead) bool {
	return !(head.stopsInQuotes && t.isWhole) &&
		!slices.ContainsFunc(head.rows, func(row headRow) bool { return row.isBroken })
}

// oneColumn reads the first rows of a table that seems to have no delimiter.
func (t tableHead) oneColumn() cutHead {
	delimiters := t.delimiters()
	if t.options.Decimal == ',' && len(delimiters) > 1 {
		return t.cutWith(';')
	}
	return t.cutWith(delimiters[len(delimiters)-1])
}

// chooseDelimiter returns the first rows, cut with the delimiter that scores best. It fails if two delimiters tie
// and the job's column names do not decide between them.
func (t tableHead) chooseDelimiter() (cutHead, error) {
	var best []cutHead
	var bestScore []int
	for _, delimiter := range []byte(t.delimiters()) {
		if strings.IndexByte(t.text, delimiter) < 0 {
			continue
		}
		head := t.cutWith(delimiter)
		if delimiter == ',' && t.options.Decimal == ',' && t.options.Delimiter == 0 && t.hasOnlyDecimalCommas(head) {
			continue
		}
		score := t.score(head)
		switch order := slices.Compare(score, bestScore); {
		case order > 0:
			best = []cutHead{head}
			bestScore = score
		case order == 0 && score != nil && !head.isMostlyOneColumn():
			best = append(best, head)
		}
	}
	named := slices.DeleteFunc(slices.Clone(best), func(head cutHead) bool {
		return !t.wantsAnyOf(head.rows[0].texts())
	})
	switch {
	case len(best) == 0:
		return t.oneColumn(), nil
	case len(best) == 1:
		return best[0], nil
	case len(named) == 1:
		return named[0], nil
	}
	return cutHead{}, fmt.Errorf("it is ambiguous whether %q or %q separates its fields; name one with -delim",
		best[0].Delimiter, best[1].Delimiter)
}

func (t tableHead) hasOnlyDecimalCommas(head cutHead) bool {
	return !slices.ContainsFunc(head.rows, func(row headRow) bool {
		_, err := number.GroupedComma.Parse(strings.TrimSpace(t.text[row.start:row.next]))
		return len(row.cells) > 1 && err != nil
	})
}

// score rates a delimiter, as a list to be compared element by element. It is nil if the delimiter splits no row.
// In order of weight, a delimiter is better if it splits every row alike, if it does so and is a tab, if it splits
// a longer run of rows, if fewer cells hold another delimiter, if more cells are numbers or times, and if it gives
// more columns.
func (t tableHead) score(head cutHead) []int {
	var run, longest []headRow
	for _, row := range head.rows {
		if len(row.cells) == 1 || row.isBroken {
			run = nil
		} else if run = append(run, row); len(run) > len(longest) {
			longest = run
		}
	}
	if longest == nil {
		return nil
	}
	first, last := longest[0], longest[len(longest)-1]
	isEven := len(longest) == len(head.rows) && head.misfits() == 0 && !first.hasLooseQuote() && t.isSound(head)
	isMixed := func(cell headCell) bool {
		return !cell.isQuoted && strings.ContainsAny(cell.text, "\t;|,\"") && kindOf(cell.text) != numberCell
	}
	return []int{
		oneIf(isEven), oneIf(isEven && head.Delimiter == '\t'), len(longest),
		-first.count(isMixed), -last.count(isMixed), last.count(headCell.isValue), len(first.cells),
	}
}

func (r headRow) count(is func(headCell) bool) (n int) {
	for _, cell := range r.cells {
		n += oneIf(is(cell))
	}
	return n
}

func oneIf(is bool) int {
	if is {
		return 1
	}
	return 0
}

func (r headRow) hasLooseQuote() bool {
	return slices.ContainsFunc(r.cells, func(cell headCell) bool {
		return !cell.isQuoted && strings.Count(cell.text, `"`)%2 == 1
	})
}

// misfits counts the rows that are broken, or that differ in width from the first row that the delimiter splits.
func (h cutHead) misfits() (n int) {
	width := 1
	for _, row := range h.rows {
		if width == 1 {
			width = len(row.cells)
		}
		if row.isBroken || len(row.cells) != width {
			n++
		}
	}
	return n
}

// isMostlyOneColumn reports whether the delimiter splits neither the first row nor most of the others. It is false
// if the first row that is split follows an empty row, since that may be a header below a title.
func (h cutHead) isMostlyOneColumn() bool {
	split := 0
	for _, row := range h.rows {
		if len(row.cells) > 1 {
			split++
			if row.afterGap && split == 1 {
				return false
			}
		}
	}
	return len(h.rows) > 0 && len(h.rows[0].cells) == 1 && 2*split < len(h.rows)
}
