package logline

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mapreduce/mr/internal/base/display"
)

// A Template reads lines by a layout of literal text and variables, such as `$day $clock [$level] $message`.
//
// A variable ends where the text that follows it in the layout first appears, and the last one takes the rest of the
// line. Within quotes, an escaped quote ends nothing.
type Template struct {
	prefix string
	slots  []slot
	names  []string
}

// A slot is the place between two literal texts. It mostly has one variable, but `$host$request_uri` has two.
type slot struct {
	variables []variable
	after     string // the literal text that ends it, which only the last slot may lack
	isQuoted  bool
	isPadded  bool // a space comes before it, so more spaces may
	isPlain   bool // it ends at the first byte of after, wherever that is
}

// A variable is one column of a layout.
type variable struct {
	name   string
	kind   variableKind
	column int
}

type variableKind uint8

const (
	anyText   variableKind = iota
	localTime              // as in the Common Log Format, with a space within it
	commaList              // such as "10.0.0.1:80, 10.0.0.2:80 : 10.0.0.3:80"
	byteCount              // Apache's %b, in which a dash is 0
	urlPath                // starts with a slash
	urlQuery               // is empty, or starts with a question mark
	queryMark              // is empty, or a question mark
)

var errNotLayout = errors.New("it does not match -layout")

// NewTemplate compiles nginx's log_format or Apache's LogFormat: the whole directive, its quoted strings, or just the
// text within those.
func NewTemplate(layout string) (*Template, error) {
	literals, variables, err := parseLayout(layout)
	if err != nil {
		return nil, err
	}
	if len(variables) == 0 {
		return nil, errors.New("want at least one variable, such as $status or %s; a shell keeps them only in ' quotes")
	}
	t := &Template{prefix: literals[0]}
	for i, v := range variables {
		v.column = len(t.names)
		t.addName(v.name)
		before := literals[i]
		if i == 0 || before != "" {
			isQuoted, isPadded := strings.HasSuffix(before, `"`), strings.HasSuffix(before, " ")
			t.slots = append(t.slots, slot{isQuoted: isQuoted, isPadded: isPadded})
		} else if earlier := variables[i-1]; v.kind < urlPath && earlier.kind != queryMark {
			return nil, fmt.Errorf("nothing stands between %s and %s, so it is not known where one ends",
				earlier.name, v.name)
		}
		s := &t.slots[len(t.slots)-1]
		s.variables = append(s.variables, v)
		s.after = literals[i+1]
	}
	for i := range t.slots {
		s := &t.slots[i]
		kind := s.variables[0].kind
		s.isPlain = i < len(t.slots)-1 && kind != localTime && kind != commaList
	}
	return t, nil
}

// addName adds a column. A second a becomes a_2.
func (t *Template) addName(name string) {
	unique := name
	for n := 2; slices.Contains(t.names, unique); n++ {
		unique = fmt.Sprint(name, "_", n)
	}
	t.names = append(t.names, unique)
}

// Names implements [Parser].
func (t *Template) Names() []string { return t.names }

// IsWhole reports whether the layout ends with a quote, and the line has got to it.
func (t *Template) IsWhole(line string) bool {
	last := t.slots[len(t.slots)-1]
	return last.isQuoted && last.after != "" && t.Parse(line, NewRow(t)) == nil
}

// Parse implements [Parser]. Several spaces in a row are mostly padding, as in "INFO  started". If the line does not
// match that way, they are taken to have an empty variable between them.
func (t *Template) Parse(line string, row *Row) error {
	_, _, err := t.match(line, row, true)
	if err == errNotLayout && strings.Contains(line, "  ") {
		_, _, err = t.match(line, row, false)
	}
	return err
}

// Explain implements [Explainer].
func (t *Template) Explain(line string) Stop {
	row := NewRow(t)
	for i := range row.Wanted {
		row.Wanted[i] = true
	}
	pos, index, _ := t.match(line, row, true)
	if index < 0 {
		return Stop{pos, display.Excerpt(t.prefix)}
	}
	s := t.slots[min(index, len(t.slots)-1)]
	wanted := s.variables[0].name
	if s.variables[0].kind == localTime {
		wanted += ", in the form " + logTimeLayout + ","
	}
	switch {
	case index < len(t.slots)-1:
		wanted += " and then " + display.Excerpt(s.after)
	case s.after != "":
		wanted += " and then " + display.Excerpt(s.after) + " at the end of the line"
	}
	return Stop{pos, wanted}
}

// match fills the row. If it fails, it returns the place in the line and the index of the slot, or -1 for the prefix.
func (t *Template) match(line string, row *Row, skipsPadding bool) (pos, index int, err error) {
	if !strings.HasPrefix(line, t.prefix) {
		return 0, -1, errNotLayout
	}
	pos = len(t.prefix)
	for index := range t.slots {
		s := &t.slots[index]
		for skipsPadding && pos < len(line) && line[pos] == ' ' && s.isPadded {
			pos++
		}
		rest := line[pos:]
		length := -1
		if s.isPlain { // The first byte of what follows is nearly always the start of all of it.
			length = indexByte(rest, s.after[0])
		}
		if length <= 0 || !startsWith(rest[length:], s.after) || rest[length-1] == '\\' {
			length = s.length(rest, index == len(t.slots)-1)
		}
		if length < 0 {
			return pos, index, errNotLayout
		}
		if len(s.variables) > 1 || row.Wanted[s.variables[0].column] {
			if err := s.fill(rest[:length], row, skipsPadding); err != nil {
				return pos, index, err
			}
		}
		pos += length + len(s.after)
	}
	return pos, len(t.slots), nil
}

// indexByte is strings.IndexByte for a byte that is often the second, as after the dash of a field with no value.
func indexByte(text string, c byte) int {
	if len(text) > 1 && text[1] == c && text[0] != c {
		return 1
	}
	return strings.IndexByte(text, c)
}

// length returns the length of the slot's text, given the rest of the line from its start, or -1.
func (s *slot) length(rest string, isLast bool) int {
	kind := s.variables[0].kind
	length := len(rest) - len(s.after)
	switch {
	case kind == localTime:
		length = len(logTimeLayout)
		if len(rest) < length || rest[2] != '/' || rest[11] != ':' {
			return -1
		}
	case s.isQuoted && strings.HasPrefix(s.after, `"`):
		length = indexUnescaped(rest, s.after)
	case isLast:
	case kind == commaList && s.after[0] == ' ':
		list := listLength(rest)
		if length = strings.Index(rest[list:], s.after); length >= 0 {
			length += list
		}
	default:
		return strings.Index(rest, s.after)
	}
	if length < 0 || !strings.HasPrefix(rest[length:], s.after) || isLast && length+len(s.after) < len(rest) {
		return -1
	}
	return length
}

// indexUnescaped returns the first place of a literal text that no backslash escapes, or -1.
func indexUnescaped(text, literal string) int {
	for pos := 0; ; pos++ {
		distance := strings.Index(text[pos:], literal)
		if distance < 0 {
			return -1
		}
		pos += distance
		if !isEscaped(text, pos) {
			return pos
		}
	}
}

// listLength returns the length of a list up to the start of its last element.
func listLength(text string) (length int) {
	for {
		word, rest, found := strings.Cut(text[length:], " ")
		switch {
		case found && strings.HasSuffix(word, ","):
			length += len(word) + 1
		case strings.HasPrefix(rest, ": "):
			length += len(word) + len(" : ")
		default:
			return length
		}
	}
}

// fill gives the slot's text to its variables.
func (s *slot) fill(text string, row *Row, skipsPadding bool) error {
	if s.isQuoted {
		text = row.unescape(text)
	} else if skipsPadding && s.after != "" && strings.HasSuffix(text, " ") {
		text = strings.TrimRight(text, " ")
	}
	for i, v := range s.variables {
		own := text
		if i < len(s.variables)-1 {
			own = text[:v.lengthBefore(s.variables[i+1], text)]
		}
		text = text[len(own):]
		switch {
		case v.kind == localTime:
			var isValid bool
			if own, isValid = row.inUTC(own); !isValid {
				return errLogTime
			}
		case v.kind == byteCount && own == absent:
			own = "0"
		}
		row.Cells[v.column] = logged(own)
	}
	return nil
}

// lengthBefore returns how much of a text is the variable's, when the next follows with nothing between them.
func (v variable) lengthBefore(next variable, text string) int {
	if v.kind == queryMark {
		return len(text) - len(strings.TrimPrefix(text, "?"))
	}
	opening := "?"
	if next.kind == urlPath {
		opening = "/"
	}
	before, _, _ := strings.Cut(text, opening)
	return len(before)
}
