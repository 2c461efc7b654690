package record

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"mapreduce/mr/internal/display"
	"mapreduce/mr/internal/input"
)

// headRows is how many of a file's first rows decide its format and hold its header.
const headRows = 20

// A Layout is what a file's first lines say about all of it.
type Layout struct {
	Format Format
	// Names are the columns. For JSON Lines they are not known, and for rows by position there are none.
	Names   []string
	Numbers Numbers

	delimiter byte
	places    []int // of each wanted column among Names, or -1
	first     int64 // the offset of the file's first line
	start     int64 // and of the first that may hold a record
	above     int   // rows that are passed over, before the header
}

// String is what the summary says of the file.
func (l *Layout) String() string {
	text := map[Format]string{CSV: fmt.Sprintf("CSV with %q", l.delimiter), TSV: "TSV", JSONL: "JSON Lines", Access: "an access log"}[l.Format]
	if l.above > 0 {
		text += ", passing over " + display.Count(l.above, "row") + " above the header"
	}
	return "read as " + text
}

// Fingerprint is the same for two layouts only if they read a file alike. It is empty for nil.
func (l *Layout) Fingerprint() string {
	if l == nil {
		return ""
	}
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%#v", *l)))
}

// Has reports whether the file has a wanted column. For JSON Lines, only the records can tell.
func (l *Layout) Has(column int) bool { return l.Format != JSONL && l.places[column] >= 0 }

// Detect finds the layout of a piece's file. It is nil for a file with no rows.
func Detect(in input.Reader, request Request) (*Layout, error) {
	head, err := readHead(in)
	if err != nil {
		return nil, err
	}
	var first []string
	for _, line := range in.Ends.All(head.Text) {
		if line = strings.Trim(line, " \t\r"); line != "" {
			if first = append(first, line); len(first) == headRows {
				break
			}
		}
	}
	if len(first) == 0 {
		return nil, nil
	}
	l := &Layout{Format: Format(in.Format), first: head.Offset, start: head.Offset, Numbers: NumbersFor(in.Decimal, 0)}
	if l.Format == "" && in.Delimiter == 0 || l.Format == JSONL {
		if l.Format, err = lineFormat(l.Format, head.Text, first); err != nil {
			return nil, &input.Error{Name: in.File.Name, Err: fmt.Errorf("%w %s > lines.jsonl", err, display.ShellWord(in.File.Name))}
		}
	}
	switch {
	case l.Format != JSONL && l.Format != Access:
		l, err = detectTable(in, head, request)
	case request.Shape == Positional:
		err = fmt.Errorf("it is %v, whose fields have names and no positions; take a struct or a map, or give -in csv", l)
	case l.Format == Access:
		l.Names = accessNames
		err = l.place(request)
	}
	if err != nil {
		return nil, &input.Error{Name: in.File.Name, Err: err}
	}
	return l, nil
}

// readHead returns enough lines to hold the first rows, by a rule that depends on nothing but the file.
func readHead(in input.Reader) (input.Block, error) {
	for size := 32 << 10; ; size *= 8 {
		head, whole, err := in.Head(size)
		filled := 0
		for _, line := range in.Ends.All(head.Text) {
			if strings.Trim(line, " \t\r,;|") != "" {
				filled++
			}
		}
		if err != nil || whole || filled > headRows || filled > 0 && size >= MaxQuoted {
			return head, err
		}
	}
}

// lineFormat returns "" for a table, unless the user gave the format. An error ends with a command that lacks its file.
func lineFormat(given Format, head string, first []string) (Format, error) {
	isObject := func(line string) bool { return line[0] == '{' && json.Valid([]byte(line)) }
	if opening := first[0][0]; (opening == '{' || opening == '[') && !isObject(first[0]) {
		// It is one JSON value if reading it as such gets past the first line, or to the end of it.
		decoder := json.NewDecoder(strings.NewReader(strings.TrimSpace(head)))
		err := decoder.Decode(new(json.RawMessage))
		syntax, isSyntax := errors.AsType[*json.SyntaxError](err)
		reached := decoder.InputOffset()
		if isSyntax {
			reached = syntax.Offset
		}
		switch cutOff := errors.Is(err, io.ErrUnexpectedEOF); {
		case opening == '[' && (cutOff || err == nil && reached >= int64(len(first[0]))):
			return "", errors.New("it is a JSON array, and records need one object on each line; convert it with: jq -c '.[]'")
		case opening == '{' && (cutOff && len(first) > 1 || err == nil && reached > int64(len(first[0]))):
			//lint:ignore ST1005 The dot is the filter for jq.
			return "", errors.New("it is JSON with an object over several lines, and records need one on each; convert it with: jq -c .")
		}
	}
	most := func(is func(string) bool) bool {
		return is(first[0]) || 2*len(slices.DeleteFunc(slices.Clone(first), is)) < len(first)
	}
	switch {
	case given != "" || most(isObject) || strings.HasPrefix(first[0], `{"`):
		return JSONL, nil
	case most(isAccessLine):
		return Access, nil
	}
	return "", nil
}

// A candidate is one row of a file as its header, under one delimiter.
type candidate struct {
	*Layout
	named   int // how many of the job's columns it has
	lacking int // and how many that the job needs it has not
	fitting int // rows from it on that have its width, if that is above 1
}

func detectTable(in input.Reader, head input.Block, request Request) (*Layout, error) {
	delimiters := []byte(",\t;|")
	switch {
	case in.Delimiter != 0:
		delimiters = []byte{in.Delimiter}
	case Format(in.Format) == TSV:
		delimiters = []byte{'\t'}
	case Format(in.Format) == CSV:
		delimiters = []byte(",;|")
	case in.Decimal == ',': // In one column of such numbers, the comma separates nothing.
		delimiters = []byte(";,\t|")
	}
	var all []candidate
	for _, delimiter := range delimiters {
		l := Layout{Format: cmp.Or(Format(in.Format), CSV), delimiter: delimiter, first: head.Offset, start: head.Offset, Numbers: NumbersFor(in.Decimal, delimiter)}
		if delimiter == '\t' && in.Format == "" {
			l.Format = TSV
		}
		all = append(all, l.candidates(in, head, request)...)
	}
	if len(all) == 0 {
		return nil, nil
	}
	// Of equals, the first delimiter in the list wins.
	best := slices.MinFunc(all, func(a, b candidate) int {
		byName := cmp.Or(a.lacking-b.lacking, b.named-a.named)
		if byName == 0 && a.named > 0 {
			// A title may happen to hold the names, but rows of its width do not follow it.
			byName = cmp.Or(min(b.fitting, 2)-min(a.fitting, 2), a.above-b.above)
		}
		return cmp.Or(byName, b.fitting-a.fitting, a.above-b.above)
	})
	if len(best.Names) > MaxColumns {
		return nil, fmt.Errorf("its header has more than the limit of %s", display.Count(MaxColumns, "column"))
	}
	return best.Layout, best.place(request)
}

// A headRow is one of a file's first rows, and the offset of the next.
type headRow struct {
	cells []string
	next  int64
}

func (l Layout) headRows(in input.Reader, head input.Block) (rows []headRow) {
	s := newTableScanner(&batcher{Batch: Batch{Layout: &l, at: input.Position{Reader: in}}, request: Request{Shape: Positional}})
	s.load(head)
	for pos := 0; pos < len(head.Text) && len(rows) < headRows; s.fields = s.fields[:0] {
		next, fault := s.row(pos)
		if fault == errOpenQuote || fault == errLongQuote {
			if len(rows) == 0 { // The file's reader will come to it, and say so.
				rows = append(rows, headRow{[]string{""}, head.Offset + int64(pos)})
			}
			break
		}
		if !s.isEmpty(pos, next) {
			row := headRow{next: head.Offset + int64(next)}
			for _, f := range s.fields {
				row.cells = append(row.cells, f.Text)
			}
			if fault != nil && fault != errAfterQuote {
				row.cells = append(row.cells, "") // It is past the limit.
			}
			rows = append(rows, row)
		}
		pos = next
	}
	return rows
}

// candidates returns each way in which the head could start a table with this layout's delimiter.
func (l Layout) candidates(in input.Reader, head input.Block, request Request) (all []candidate) {
	rows := l.headRows(in, head)
	fitting := func(width int, rows []headRow) (n int) {
		for _, row := range rows {
			if width > 1 && len(row.cells) >= width && strings.Join(row.cells[width:], "") == "" {
				n++
			}
		}
		return n
	}
	for i, row := range rows {
		l, c := l, candidate{fitting: fitting(len(row.cells), rows[i:])}
		switch {
		case request.Shape == Positional:
			if in.Header {
				l.start = rows[0].next
			}
		case in.Columns != nil:
			if l.Names, c.fitting = in.Columns, fitting(len(in.Columns), rows); slices.EqualFunc(rows[0].cells, in.Columns, SameName) {
				l.start = rows[0].next // This file has the header after all.
			}
		default:
			l.Names, l.start, l.above = trimNames(row.cells), row.next, i
			// A spreadsheet pads a title to the table's width.
			if isWide := func(r headRow) bool { return strings.Join(r.cells[1:], "") != "" }; !isWide(row) && slices.ContainsFunc(rows[i:], isWide) {
				c.fitting = 0
			}
		}
		for _, want := range request.Columns {
			if slices.ContainsFunc(l.Names, func(name string) bool { return SameName(name, want.Name) }) {
				c.named++
			} else if !want.Optional {
				c.lacking++
			}
		}
		c.Layout = &l
		all = append(all, c)
	}
	return all
}

// trimNames drops the spaces around each name.
func trimNames(cells []string) (names []string) {
	for _, cell := range cells {
		names = append(names, strings.Clone(strings.TrimSpace(cell)))
	}
	return names
}

// place finds each wanted column among the names.
func (l *Layout) place(request Request) error {
	if request.Shape == AllNamed {
		seen := map[string]bool{}
		for _, name := range l.Names {
			if seen[name] && name != "" {
				return fmt.Errorf("two of its columns are named %s; rename one, or read rows by position", display.Excerpt(name))
			}
			seen[name] = true
		}
	}
	for _, want := range request.Columns {
		var exact, alike []int
		for place, name := range l.Names {
			if name == want.Name {
				exact = append(exact, place)
			} else if SameName(name, want.Name) {
				alike = append(alike, place)
			}
		}
		if exact != nil {
			alike = exact
		}
		switch {
		case len(alike) > 1:
			return fmt.Errorf("the name %s matches both %s and %s, columns %d and %d", display.Line(want.Name),
				display.Excerpt(l.Names[alike[0]]), display.Excerpt(l.Names[alike[1]]), alike[0]+1, alike[1]+1)
		case len(alike) == 0 && !want.Optional:
			return fmt.Errorf("it has no column %s%s\n%v, its columns are: %s\nIf that is wrong, see -in, -delim and, for a file with no header, -columns.", //lint:ignore ST1005 The last line is a sentence.
				display.Line(want.Name), display.Suggestion(want.Name, l.Names), strings.Replace(l.String(), "read", "Read", 1), ListNames(l.Names))
		}
		l.places = append(l.places, append(alike, -1)[0])
	}
	return nil
}

// ListNames spells some columns for a message.
func ListNames(names []string) string {
	const most = 40
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, display.Excerpt(name))
	}
	if len(names) > most {
		quoted = append(quoted, "and "+display.Number(int64(len(names)-most))+" more")
	}
	return strings.Join(quoted, ", ")
}

// SameName reports whether two names match: whatever their letter case, spaces, _ and -.
func SameName(a, b string) bool { return Fold(a) == Fold(b) }

// Fold returns what all names that match each other have in common.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, name)
}
