package record

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/logline"
)

// This file tells a table from prose, or from a log of no known format, which have commas too.

var tableName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\.[ct]sv(\.(gz|bz2|zst|xz|lz4))?$`)
})

// isSaidToBeTable reports whether the file's name, a flag that only tables have, or the job's type makes it a table.
// What a job has written is a table too.
func (s *sample) isSaidToBeTable() bool {
	o, file := s.in.Options, s.in.File
	return s.wrapper == "" && (tableName().MatchString(path.Base(file.Name)) || file.IsResultPart() ||
		o.Delimiter != 0 || o.Columns != nil || o.Header || o.Escape != 0 || s.request.Shape == Positional)
}

// isLines reports whether a file of no known format is read as lines, and not as a table.
func (s *sample) isLines() (bool, error) {
	switch {
	case s.wrapper != "" || s.in.Multiline:
		return true, nil
	case s.isSaidToBeTable():
		return false, nil
	}
	isTimed := mostLines(s.lines, startsAsLog)
	if isTimed && startsAsLog(s.lines[0]) {
		return true, nil
	}
	t := tableHead{file: s.in.File, text: s.text, isWhole: s.head.Whole, options: s.in.Options, request: s.request}
	if s.text == "" {
		t.text, t.isWhole = s.head.Text[:min(len(s.head.Text), firstHead)], true
	}
	for _, delimiter := range []byte(",\t;|") {
		if strings.IndexByte(t.text, delimiter) < 0 {
			continue
		}
		// Above lines that look like a log, only a header that fits them all makes a table.
		head := t.cutWith(delimiter)
		if t.hasTable(head) && (!isTimed || head.misfits() == 0 && separatesFields(s.lines[0], delimiter)) {
			return false, nil
		}
	}
	if isTimed {
		return true, nil
	}
	return t.isLinesOfOneColumn()
}

// startsAsLog reports whether a line starts with a time and goes on with words. The comma in 10:00:00,123 is no
// delimiter, though that in 10:00:00,5 may be.
func startsAsLog(line string) bool {
	end := logline.LeadingTime(line)
	if end == 0 || end+1 >= len(line) || line[end] != ' ' && line[end] != ']' && line[end] != ')' {
		return false
	}
	comma := strings.LastIndexByte(line[:end], ',')
	word, _, _ := strings.Cut(line[end+1:], " ")
	zone, _, isField := strings.Cut(word, ",") // The rest of a time such as "10:00:00 +01,5" is no word.
	return (comma < 0 || end-comma > 3) && (!isField || len(zone) > len("+01:00") || line[end] != ' ')
}

// hasTable reports whether the rows from one of the first on are a table of several columns.
func (t tableHead) hasTable(head cutHead) bool {
	if len(head.rows) == 0 { // A quote opens in the first row, and the table's rules can say more of that.
		first, _, _ := strings.Cut(t.text, "\n")
		return separatesFields(first, head.Delimiter)
	}
	separated := make([]bool, len(head.rows))
	for i, row := range head.rows {
		separated[i] = len(row.cells) > 1 && !row.isBroken && !row.isWithinBrackets() &&
			separatesFields(t.text[row.start:row.next], head.Delimiter)
	}
	for i, row := range head.rows[:min(len(head.rows), maxTitleRows+1)] {
		isWide := row.filled > 1 || i == 0 && len(row.cells) > 1 && (separated[0] || row.cells[0].text != "")
		isDrawn := i > 0 && head.Delimiter == '|' && (row.cells[0].text == "" || row.isSpaced) // as in a manual
		if isWide && !isDrawn && startsTable(head.rows[i:], separated[i:], i) {
			return true
		}
	}
	return false
}

// startsTable reports whether a table starts at the first of some rows, given which of them have their delimiter as
// more than punctuation, and how many rows are above.
func startsTable(rows []headRow, separated []bool, above int) bool {
	first, below := rows[0], rows[1:]
	var fields, even, evenFields, sentences int // of the rows below
	for i, row := range below {
		isEven := len(row.cells) == len(first.cells)
		fields += oneIf(separated[i+1])
		even += oneIf(isEven)
		evenFields += oneIf(isEven && separated[i+1])
		sentences += oneIf(!row.isTerse(4))
	}
	isTyped := len(below) > 0 && first.isTerse(4) && 2*even > len(below) && len(typedColumns(first, below)) > 0
	switch {
	case len(below) == 0 && above > 0: // It may be the header of a report that has no rows.
		return separated[0] && first.isTerse(4) && first.afterGap && above <= 3
	case len(below) == 0:
		return separated[0] || first.isTerse(1)
	case isTyped:
		return true
	case above > 0:
		return separated[0] && 3*evenFields >= 2*len(below) && (first.isTerse(4) || len(rows) > above) ||
			first.isTerse(1) && even == len(below) && first.afterGap
	case separated[0]:
		return first.isTerse(1) || first.isTerse(4) && 2*max(fields, even) >= len(below) || 3*evenFields >= 2*len(below)
	}
	// Each of its delimiters has a space after it, as in prose.
	return first.isTerse(1) && (2*even > len(below) || len(first.cells) > 2) || first.isTerse(4) &&
		(2*evenFields > len(below) || 4*even > 3*len(below) && 2*sentences < len(below))
}

// separatesFields reports whether a line has a delimiter that is not punctuation, as in "so, then" or "1,200 miles".
func separatesFields(line string, delimiter byte) bool {
	if delimiter == '\t' || delimiter == '|' {
		isIndented := strings.Contains(line, " ") && !strings.Contains(strings.TrimLeft(line, " \t"), "\t")
		return strings.IndexByte(line, delimiter) >= 0 && (delimiter == '|' || !isIndented)
	}
	line = strings.TrimRight(line, " \r\n")
	if startsAsLog(line) {
		line = line[logline.LeadingTime(line):]
	}
	line = groupedNumber().ReplaceAllLiteralString(line[:min(len(line), firstHead)], " ")
	for pos := 0; pos+1 < len(line); pos++ {
		next := line[pos+1]
		endsSpeech := next == '"' && (pos+2 == len(line) || line[pos+2] == ' ')
		if line[pos] == delimiter && next != ' ' && !endsSpeech {
			return true
		}
	}
	return false
}

var groupedNumber = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(^| )\p{Sc}?\d{1,3}(,\d{3})+(\.\d*)?( |, |\.$)`)
})

// isWithinBrackets reports whether the row's first delimiter stands in brackets, as in "INFO [web,7f3a] started".
func (r headRow) isWithinBrackets() bool {
	cell := r.cells[0]
	return !cell.isQuoted && strings.LastIndexAny(cell.text, "[({") > strings.LastIndexAny(cell.text, "])}")
}

// isTerse reports whether each of the row's cells is quoted, a value, or at most so many words and no sentence.
func (r headRow) isTerse(words int) bool {
	return !r.isBroken && !slices.ContainsFunc(r.cells, func(cell headCell) bool {
		return !cell.isQuoted && !isTerse(cell.text, words) && !cell.isValue()
	})
}

func isTerse(text string, words int) bool {
	first, _, hasMore := strings.Cut(text, " ")
	isMessage := hasMore && first == strings.ToUpper(first) && logline.IsLevel(strings.Trim(first, "[]:"))
	isAbbreviation := len(text) <= len("No.") && !hasMore
	endsSentence := strings.TrimRight(text, ".!") != text && !isAbbreviation
	return strings.Count(text, " ") < words && !isMessage && !endsSentence
}

// couldBeName reports whether the first line of a file could be the name of its only column.
func couldBeName(cell headCell) bool {
	const longestName = 60
	if cell.isQuoted {
		return len(cell.text) <= longestName
	}
	isOdd := func(r rune) bool { return strings.ContainsRune(`:=,;?"<>{}\`, r) || unicode.IsControl(r) }
	return len(cell.text) <= longestName && isTerse(cell.text, 4) && kindOf(cell.text) == wordCell &&
		strings.ContainsFunc(cell.text, unicode.IsLetter) && !strings.ContainsFunc(cell.text, isOdd) &&
		!strings.ContainsAny(cell.text[:1], "#[/")
}

// isLinesOfOneColumn decides for a file that has no table of several columns.
func (t tableHead) isLinesOfOneColumn() (bool, error) {
	head := t.oneColumn()
	rows := head.rows
	if len(rows) == 0 {
		return strings.Trim(t.text, " \t\r\n,;|"+input.ByteOrderMark) != "", nil
	}
	isSplit := func(row headRow) bool {
		return row.isBroken || row.extent > 1 || len(row.cells) > 1 && !row.cells[0].isQuoted
	}
	for i, row := range rows[:min(len(rows), maxTitleRows+1)] {
		isName := !isSplit(row) && (i == 0 || row.afterGap && couldBeName(row.cells[0]))
		if isName && len(typedColumns(row, rows[i+1:])) > 0 {
			return false, nil
		}
	}
	if !slices.ContainsFunc(rows, isSplit) && t.isQuotedAsWritten(rows) {
		return false, nil
	}
	isTitle := len(rows) > 1 && rows[1].afterGap && !rows[1].isTerse(4)
	if isTitle || slices.ContainsFunc(rows, isSplit) || !couldBeName(rows[0].cells[0]) {
		return true, nil
	}
	name := rows[0].cells[0].text
	switch {
	case t.wantsAnyOf([]string{name}):
		return false, nil
	case t.wantsAnyOf([]string{LineColumn}):
		return true, nil
	}
	return false, fmt.Errorf("it is ambiguous whether its first line, %s, is the name of its only column.\n"+
		"Give -header if it is, or -in lines if not", display.Excerpt(name))
}

// isQuotedAsWritten reports whether a column has its quotes where mr puts them: around a name that would otherwise
// look like data, and below that only where a cell needs them. A list of quoted words has quotes that it does not need.
func (t tableHead) isQuotedAsWritten(rows []headRow) bool {
	needsQuotes := func(text string) bool {
		return text == "" || text[0] == '{' || strings.HasPrefix(text, input.ByteOrderMark) ||
			strings.ContainsAny(text, ",;|\t\"\r\n")
	}
	name := rows[0].cells[0]
	if !name.isQuoted || !needsQuotes(name.text) && !LooksLikeValue(name.text) && strings.IndexAny(name.text, "[#") != 0 {
		return false
	}
	return !slices.ContainsFunc(rows[1:], func(row headRow) bool {
		cell := row.cells[0]
		isPadded := strings.HasPrefix(t.text[row.start:], `" `)
		return cell.isQuoted && !needsQuotes(cell.text) && !isPadded && cell.text != name.text
	})
}
