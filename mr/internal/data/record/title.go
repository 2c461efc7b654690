package record

import (
	"maps"
	"slices"
	"strings"
)

// maxTitleRows is how many rows above a header are found without -skip.
const maxTitleRows = 30

// A verdict says whether the rows above one are a title.
type verdict uint8

const (
	noTitle verdict = iota
	perhapsTitle
	title
)

// findTitle returns how many of the first rows are certainly a title above the table. If a longer title is
// possible, it also returns that title's number of rows. Otherwise possible is 0.
func findTitle(rows []headRow) (certain, possible int) {
	for i := 1; i < len(rows) && i <= maxTitleRows; i++ {
		if hasNamesOf(rows[i], rows[certain]) {
			continue // It repeats the header, or is that of a second table with more columns.
		}
		switch (candidate{above: rows[:i], headRow: rows[i], below: rows[i+1:]}).judge() {
		case title:
			certain, possible = i, 0
		case perhapsTitle:
			possible = i
		}
	}
	return certain, possible
}

// A candidate is a row that may be the header, in which case all above it is a title.
type candidate struct {
	headRow
	above, below []headRow
	typed        map[int]cellKind // the columns in which it has a word above numbers or times
}

// judge decides whether the rows above the candidate are a title. There are three signs: the rows above are
// narrower, an empty row separates them from the candidate, and the candidate has a word above a column of numbers
// or times. Two signs settle it, unless the rows above could be data.
func (c candidate) judge() verdict {
	isApart := c.isApart()
	isNarrower := c.isNarrower()
	isLone := c.isBelowLoneCells()
	role := roleOf(c.headRow, c.below)
	switch {
	case c.isBroken || role == dataRow || role == ambiguousRow && !(isNarrower && (isLone || isApart)):
		return noTitle
	case len(c.below) == 0 && isLone && isApart && c.filled > 2:
		return title
	case len(c.below) == 0 && isNarrower && (isLone || isApart):
		return perhapsTitle
	case !c.couldBeHeaderOf(c.below):
		return noTitle
	}
	c.typed = typedColumns(c.headRow, c.below)
	isTyped := len(c.typed) > 0
	hasTwoSigns := oneIf(isNarrower)+oneIf(isApart)+oneIf(isTyped) >= 2
	switch {
	case !isNarrower && c.continuesTable():
		return noTitle
	case hasTwoSigns && !c.mayBeBelowData(isApart):
		return title
	case hasTwoSigns || isLone || c.rivalsFirstRow():
		return perhapsTitle
	}
	return noTitle
}

// extentOf returns the extent of a row above. A comment counts as one cell, and so
// does a sentence with commas in it, unless the candidate too has a space after each delimiter.
func (c candidate) extentOf(row headRow) int {
	if row.isComment() || row.isSpaced && !c.isSpaced {
		return 1
	}
	return row.extent
}

func (r headRow) isComment() bool {
	return !r.cells[0].isQuoted && strings.HasPrefix(r.cells[0].text, "# ")
}

func (c candidate) isNarrower() bool {
	return !slices.ContainsFunc(c.above, func(row headRow) bool {
		// A title with a page number at its far end is wide, but mostly empty.
		isSparse := c.afterGap && 2*row.filled <= c.filled && c.filled > 2
		return c.extentOf(row) >= c.extent && !isSparse
	})
}

func (c candidate) isBelowLoneCells() bool {
	return c.extent > 1 && !slices.ContainsFunc(c.above, func(row headRow) bool {
		return row.extent > 1 && !row.isComment()
	})
}

// isApart reports whether a gap separates the candidate from the rows above. The empty cells with which a
// spreadsheet pads a title count as a gap. In a file with a blank line after every row, a gap means nothing.
func (c candidate) isApart() bool {
	isPadded := c.isBelowLoneCells() && c.filled > 2 && len(c.above[0].cells) == len(c.cells)
	isDoubleSpaced := len(c.below) >= 2 && c.below[0].afterGap && c.below[1].afterGap
	return isPadded || c.afterGap && !isDoubleSpaced
}

// continuesTable reports whether the candidate is just a data row with a word in place of a number. The sign is
// that the row above it has the same width, and has values in those columns.
func (c candidate) continuesTable() bool {
	last := c.above[len(c.above)-1]
	return len(c.above) > 1 && last.hasValuesIn(c.typed) && len(last.cells) == len(c.cells)
}

// rivalsFirstRow reports whether the candidate, with no other sign, would make a better header than the first row.
func (c candidate) rivalsFirstRow() bool {
	first := c.above[0]
	kinds := slices.Collect(maps.Values(c.typed))
	switch {
	case len(kinds) == 0 || c.extent == 1:
		return false
	case roleOf(first, slices.Concat(c.above[1:], c.below)) == dataRow:
		return true
	case first.filled < c.filled:
		return len(kinds) > 1
	}
	// A bank's export may have two tables with no gap between them: the account's details, and then its transactions.
	// The second one's header stands above dates and amounts, and right below a row of values that has no date.
	last := c.above[len(c.above)-1]
	isAfterOtherValues := last.count(headCell.isValue) > 0 &&
		!slices.ContainsFunc(last.cells, func(cell headCell) bool {
			return kindOf(cell.text) == timeCell
		})
	return isAfterOtherValues && slices.Contains(kinds, timeCell) && slices.Contains(kinds, numberCell)
}

// mayBeBelowData reports whether the rows above could be part of this table, or a table of their own.
func (c candidate) mayBeBelowData(isApart bool) bool {
	wide := slices.DeleteFunc(slices.Clone(c.above), func(row headRow) bool {
		return c.extentOf(row) < min(2, c.extent)
	})
	isOfThisTable := func(row headRow) bool {
		return row.extent == c.extent && row.filled >= c.filled || !isApart && row.hasValuesIn(c.typed)
	}
	switch {
	case len(wide) == 0:
		return false
	case slices.ContainsFunc(wide, isOfThisTable):
		return true
	case c.isBelowLabels(wide):
		return false
	case len(wide) == 1: // It may be a header whose rows all have a field too many.
		return !isApart && wide[0].count(headCell.isValue) == 0
	}
	return len(c.typed) == 0 || wide[0].cells[0].isValue() || len(typedColumns(wide[0], wide[1:])) > 0
}

// isBelowLabels reports whether some rows are each a label and a value, as above a bank's statement.
func (c candidate) isBelowLabels(rows []headRow) bool {
	hasDates := slices.Contains(slices.Collect(maps.Values(c.typed)), timeCell)
	return !slices.ContainsFunc(rows, func(row headRow) bool {
		label := row.cells[0]
		return !strings.HasSuffix(label.text, ":") && (!hasDates || row.filled > 2 || label.isValue())
	})
}

// couldBeHeaderOf reports whether r has the right width to be the header of the rows below. The first of them must
// fit, and so must at least half of them all.
func (r headRow) couldBeHeaderOf(below []headRow) bool {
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

// hasValuesIn reports whether the row's cell in each column of typed is of that column's kind. It is false if typed
// is empty.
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
