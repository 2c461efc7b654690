package record

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"mapreduce/mr/internal/data/number"
)

// A cellKind is what a cell looks like. It is used only to tell a header from data.
type cellKind uint8

const (
	blankCell cellKind = iota // or a usual way to write NULL
	wordCell
	numberCell // or true or false
	timeCell
)

var (
	usualNulls = []string{"", "-", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "NaN", `\N`}

	looksLikeTime = sync.OnceValue(func() *regexp.Regexp {
		const month = `(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?`
		const date = `\d{1,4}[-/:]\d\d?(?:[-/:]\d{1,4})?|\d{1,4}\.\d\d?\.\d{2,4}|` +
			`\d\d?[-/ ]` + month + `[-/ ]\d{2,4}|` + month + ` \d\d?,? \d{4}`
		return regexp.MustCompile(`^(?:` + date + `)(?:[T :]\d\d?:\d\d.*|[.,]\d+| ?[APap][Mm])?$`)
	})
	looksLikeNumber = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[-+(]?\p{Sc}?[-+]?[.,]?\d[\d.,']*(?:[eE][-+]?\d+)? ?(?:%|\p{Sc})?[-)]?$`)
	})
)

func kindOf(text string) cellKind {
	const longestValue = 60
	switch {
	case slices.Contains(usualNulls, text):
		return blankCell
	case number.IsDigits(text) || strings.EqualFold(text, "true") || strings.EqualFold(text, "false"):
		return numberCell
	case len(text) > longestValue || !strings.ContainsAny(text, "0123456789"):
		return wordCell
	case looksLikeTime().MatchString(text):
		return timeCell
	case looksLikeNumber().MatchString(text):
		return numberCell
	}
	return wordCell
}

// LooksLikeValue reports whether a reader could take a name for a number, a time or a NULL, unless it is quoted.
func LooksLikeValue(name string) bool {
	return name != "" && kindOf(strings.TrimSpace(name)) != wordCell
}

func isYear(text string) bool {
	return len(text) == 4 && number.IsDigits(text) && "1900" <= text && text <= "2100"
}

// A census counts the cells of one column.
type census struct {
	kinds         [timeCell + 1]int
	years, quoted int // among the numbers and times
}

func takeCensus(rows []headRow, column int) (c census) {
	for _, row := range rows {
		if column >= len(row.cells) {
			continue
		}
		cell := row.cells[column]
		kind := kindOf(cell.text)
		c.kinds[kind]++
		if kind >= numberCell && cell.isQuotedByChoice() {
			c.quoted++
		}
		if isYear(cell.text) {
			c.years++
		}
	}
	return c
}

// isMostly reports whether at least half of the cells that are not blank are of a kind.
func (c census) isMostly(kind cellKind) bool {
	return 2*c.kinds[kind] >= c.kinds[wordCell]+c.kinds[numberCell]+c.kinds[timeCell]
}

// typedColumns finds the columns in which row has a word and the rows below have mostly numbers or mostly times, as
// with a header. It maps the index of each such column to numberCell or timeCell.
func typedColumns(row headRow, below []headRow) map[int]cellKind {
	typed := map[int]cellKind{}
	for column, cell := range row.cells {
		if kindOf(cell.text) != wordCell || takeCensus(below[:min(len(below), 1)], column).kinds[wordCell] > 0 {
			continue
		}
		c := takeCensus(below, column)
		for _, kind := range []cellKind{numberCell, timeCell} {
			if c.kinds[kind] > c.kinds[wordCell] && c.isMostly(kind) {
				typed[column] = kind
			}
		}
	}
	return typed
}

// A role is what a table's first row is.
type role uint8

const (
	headerRow role = iota
	dataRow
	ambiguousRow
)

// valueColumns returns the columns in which a row has a number or a time, and the rows below have such values too.
// A number that is quoted is a name, unless its file quotes values anyway.
func valueColumns(row headRow, below []headRow) (columns []int) {
	quotesAll := slices.ContainsFunc(row.cells, func(cell headCell) bool {
		return cell.isQuoted && len(below) == 0 && kindOf(cell.text) == wordCell &&
			!strings.ContainsFunc(cell.text, isNoLetter)
	})
	for column, cell := range row.cells {
		kind := kindOf(cell.text)
		if kind < numberCell {
			continue
		}
		c := takeCensus(below, column)
		if c.isMostly(kind) && (!cell.isQuotedByChoice() || quotesAll || c.quoted > 0) {
			columns = append(columns, column)
		}
	}
	return columns
}

func isNoLetter(r rune) bool { return !unicode.IsLetter(r) }

// roleOf decides whether a row is a header or data. It is data if it has a number or a time in a column of such
// values. It is ambiguous if it also has a word above such a column, or if its numbers are years and the numbers
// below are not. Consecutive years, as in land,2019,2020, are column names.
func roleOf(row headRow, below []headRow) role {
	columns := valueColumns(row, below)
	if len(columns) == 0 {
		if hasNullAboveValues(row, below) && len(typedColumns(row, below)) == 0 {
			return ambiguousRow
		}
		return headerRow
	}
	areLabels := !slices.ContainsFunc(columns, func(column int) bool {
		c := takeCensus(below, column)
		return !isYear(row.cells[column].text) || 2*c.years >= max(c.kinds[numberCell], 1)
	})
	switch {
	case areLabels && hasConsecutiveYears(row):
		return headerRow
	case areLabels || len(typedColumns(row, below)) > 0:
		return ambiguousRow
	}
	return dataRow
}

// hasNullAboveValues reports whether a row has a text such as NA above a column of numbers.
func hasNullAboveValues(row headRow, below []headRow) bool {
	for column, cell := range row.cells {
		if cell.text == "" || cell.isQuoted || kindOf(cell.text) != blankCell {
			continue
		}
		if c := takeCensus(below, column); c.kinds[numberCell] > c.kinds[wordCell] {
			return true
		}
	}
	return false
}

// hasConsecutiveYears reports whether a row has several years, each one more or one less than the last.
func hasConsecutiveYears(row headRow) bool {
	last, count := 0, 0
	for _, cell := range row.cells {
		if !isYear(cell.text) {
			continue
		}
		year, _ := strconv.Atoi(cell.text)
		if count > 0 && year != last+1 && year != last-1 {
			return false
		}
		last = year
		count++
	}
	return count > 1
}
