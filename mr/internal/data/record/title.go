package record

import (
	"slices"
	"strings"
)

// mostTitleRows is how many rows above a header are found without -skip.
const mostTitleRows = 30

// A verdict says whether the rows above one are a title.
type verdict uint8

const (
	noTitle verdict = iota
	perhapsTitle
	title
)

// findTitle returns how many of the first rows are a title. If more might be, doubtful is how many, and else 0.
func findTitle(rows []headRow) (certain, doubtful int) {
	startsWithData := len(rows) > 0 && roleOf(rows[0], rows[1:]) == dataRow
	for i := 1; i < len(rows) && i <= mostTitleRows; i++ {
		if hasNamesOf(rows[i], rows[certain]) {
			continue // It repeats the header, or is that of a second table with more columns.
		}
		switch judgeTitle(rows[:i], rows[i], rows[i+1:], startsWithData && certain == 0) {
		case title:
			certain, doubtful = i, 0
		case perhapsTitle:
			doubtful = i
		}
	}
	return certain, doubtful
}

// judgeTitle weighs three signs that a row is the header, and all above it a title. The rows above
// are narrower. An empty row sets it apart from them. It has a word above a column of numbers or times.
// Two signs are evidence, unless a row above could belong to the table.
func judgeTitle(above []headRow, row headRow, below []headRow, startsWithData bool) verdict {
	isNarrower := !slices.ContainsFunc(above, func(r headRow) bool { return r.titleExtent() >= row.extent })
	isLone := isNarrower && !slices.ContainsFunc(above, func(r headRow) bool { return r.titleExtent() > 1 })
	// A spreadsheet pads a title to the table's width. In a file with a blank line after every row, a gap means nothing.
	isPadded := isLone && row.filled > 2 && len(above[0].cells) == len(row.cells)
	isApart := isPadded || row.afterGap && (len(below) < 2 || !below[0].afterGap || !below[1].afterGap)
	if row.extent < 2 || row.isBroken || !isNarrower && !isApart && !startsWithData {
		return noTitle
	}
	if role := roleOf(row, below); role == dataRow || role == doubtfulRow && !(isNarrower && (isLone || isApart)) {
		return noTitle
	}
	if len(below) == 0 && isNarrower && (isLone || isApart) {
		return perhapsTitle
	}
	if !row.heads(below) {
		return noTitle
	}
	typed := typedColumns(row, below)
	couldBelong := func(r headRow) bool {
		return r.titleExtent() == row.extent && r.filled >= row.filled || !isApart && r.hasValuesIn(typed)
	}
	switch hasTwoSigns := isNarrower && isApart || (isNarrower || isApart) && len(typed) > 0; {
	case hasTwoSigns && !slices.ContainsFunc(above, couldBelong):
		return title
	case hasTwoSigns || isLone || startsWithData && len(typed) > 0:
		return perhapsTitle
	}
	return noTitle
}

// titleExtent is the row's extent, but a line that looks like a comment counts as one cell, whatever it holds.
func (r headRow) titleExtent() int {
	if first := r.cells[0]; !first.isQuoted && strings.HasPrefix(first.text, "# ") {
		return 1
	}
	return r.extent
}

// heads reports whether the next row, and at least half of those below, have the fields that this one would need as their header.
func (r headRow) heads(below []headRow) bool {
	fitting := 0
	for i, row := range below {
		if len(row.cells) >= r.extent && row.extent <= len(r.cells) {
			fitting++
		} else if i == 0 {
			return false
		}
	}
	return fitting > 0 && 2*fitting >= len(below)
}

// hasValuesIn reports whether the row has a number or a time in each of some columns, as those columns have.
func (r headRow) hasValuesIn(typed map[int]cellKind) bool {
	for column, kind := range typed {
		if column >= len(r.cells) || kindOf(r.cells[column].text) != kind {
			return false
		}
	}
	return len(typed) > 0
}

// hasNamesOf reports whether a row has every cell of another, which has at least two.
func hasNamesOf(row, other headRow) bool {
	if other.filled < 2 || row.filled < other.filled {
		return false
	}
	texts := map[string]bool{"": true}
	for _, cell := range row.cells {
		texts[cell.text] = true
	}
	return !slices.ContainsFunc(other.cells, func(cell headCell) bool { return !texts[cell.text] })
}
