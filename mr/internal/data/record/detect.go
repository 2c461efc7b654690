package record

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/lines"
	"mapreduce/mr/internal/data/logline"
	"mapreduce/mr/internal/data/number"
)

const (
	// headRows is how many of a file's first rows decide its layout.
	headRows = 50
	// The head that is read starts at firstHead bytes, and grows eightfold until it has headRows lines. Once it has
	// wideHead bytes, three lines are enough.
	firstHead, wideHead = 32 << 10, 2 << 20
	// lastHead is the most that is read, whatever the length of the lines. It is the limit on a header.
	lastHead = MaxQuoted
)

// errShortHead says that the head of a file stops before the end of its first row.
var errShortHead = fmt.Errorf("its first row is longer than the limit of %s, or has a quote that is never closed",
	display.Bytes(lastHead))

// detect finds a file's layout by a rule that depends only on the file and the flags. The request can
// only settle what would otherwise be refused as ambiguous. The layout is nil for a file with no rows.
func detect(h *input.Head, in input.Reader, request Request) (*Layout, error) {
	if err := in.Check(); err != nil {
		return nil, err
	}
	l := &Layout{Format: givenFormat(in.RecordOptions), First: h.Offset, Notation: number.NotationFor(in.Decimal, 0)}
	options := in.Options
	if options.Header && (l.Format == Lines || l.Format.isUsers()) {
		options.Skip = max(options.Skip, 1) + 1
	}
	above, err := dropPreamble(h, options)
	if err != nil || h.Text == "" && (l.Format != Lines || h.Offset == above.skipped) {
		return nil, err
	}
	l.Start = h.Offset
	for size := firstHead; ; size *= 8 {
		if err := h.Fill(size); err != nil {
			return nil, err
		}
		text := wholeLines(h, in.Ends)
		first := firstLines(text, in.Options)
		isLast := h.Whole || size >= lastHead
		isArray := strings.HasPrefix(h.Text, `[{"`) // It may be all one line, of any length.
		if !isLast && !isArray && len(first) < headRows && (size < wideHead || len(first) < 3) {
			continue
		}
		if len(first) == 0 { // The start of a very long line must do, or else separators are all there is.
			first = []string{strings.TrimLeft(h.Text, " \t\r")}
		}
		s := &sample{in: in, request: request, head: h, text: text, first: first, preamble: above}
		found, err := s.layout(*l)
		if isLast || err != errShortHead {
			return found, err
		}
	}
}

func givenFormat(options input.RecordOptions) Format {
	switch {
	case options.Template != "":
		return byTemplate
	case options.Pattern != "":
		return byPattern
	}
	return Format(options.Format)
}

// A preamble is what comes before a file's first record, as offsets in the file.
type preamble struct {
	skipped int64 // after the lines of -skip
	lineEnd int64 // after its last LF, where a log's first line starts
}

// dropPreamble moves the head past the lines of -skip, and then past blank lines and comments.
func dropPreamble(h *input.Head, options input.Options) (preamble, error) {
	skip := max(options.Skip-1, 0)
	p := preamble{h.Offset, h.Offset}
	drop := func(n int) {
		if end := lines.OnlyLF.WholeLines(h.Text[:n]); end > 0 {
			p.lineEnd = h.Offset + int64(end)
		}
		h.Drop(n)
	}
	for size := firstHead; ; {
		if err := h.Fill(size); err != nil {
			return p, err
		}
		text := wholeLines(h, options.Ends)
		for offset, line := range options.Ends.All(text) {
			if skip == 0 && !isBlankOrComment(line, options) {
				drop(offset)
				return p, nil
			}
			if skip > 0 {
				p.skipped = h.Offset + int64(options.Ends.StartFrom(text, int64(offset+len(line)+1)))
				skip--
			}
		}
		drop(len(text))
		switch {
		case h.Whole:
			return p, nil
		case text != "":
		case size < lastHead:
			size *= 8
		case skip > 0 || isBlankOrComment(h.Text, options):
			return p, fmt.Errorf("a line above its first record is longer than the limit of %s",
				display.Bytes(lastHead))
		default:
			return p, nil
		}
	}
}

// wholeLines returns the head's text without a last line that goes on past it.
func wholeLines(h *input.Head, ends lines.Ends) string {
	if h.Whole {
		return h.Text
	}
	return h.Text[:ends.WholeLines(h.Text)]
}

func isBlankOrComment(line string, options input.Options) bool {
	return strings.Trim(line, " \t\r") == "" || options.Comment != 0 && line[0] == options.Comment
}

// firstLines returns up to headRows lines, trimmed, that hold more than a spreadsheet writes for an empty row.
func firstLines(text string, options input.Options) (first []string) {
	for _, line := range options.Ends.All(strings.TrimRight(text, "\r\n")) {
		if line == "" || isBlankOrComment(line, options) || strings.Trim(line, " \t\r,;|") == "" {
			continue
		}
		first = append(first, strings.Trim(line, " \t\r"))
		if len(first) == headRows {
			break
		}
	}
	return first
}

// A sample is the start of a file, from which its format and layout are found.
type sample struct {
	in      input.Reader
	request Request
	head    *input.Head
	text    string   // the head's whole lines
	first   []string // the first of those lines that are not empty, trimmed; there is at least one

	preamble preamble
	// lines are the first lines as a log has them, without the wrapper. There may be none.
	lines   []string
	wrapper logline.Wrapper
}

// layout chooses the format, unless a flag has, and lets its driver complete the layout.
func (s *sample) layout(l Layout) (*Layout, error) {
	s.lines = s.logLines(headRows)
	if !l.Format.IsTable() && !l.Format.driver().isSequential && !s.isSaidToBeTable() {
		s.findWrapper()
	}
	for _, d := range drivers {
		if l.Format == "" && s.in.Delimiter == 0 && d.detect != nil && d.detect(s) {
			l.Format = d.format
		}
	}
	// Half of a first line may be the start of any log.
	isHalfLine := s.head.Whole && s.in.File.MayGrow && s.in.Ends.Count(s.text) == 0
	if l.Format == "" {
		isLines, err := s.isLines()
		switch {
		case isHalfLine && (isLines || err != nil):
			return &Layout{}, nil
		case err != nil:
			return nil, err
		case isLines:
			l.Format = Lines
		default:
			l.Format = CSV
		}
	}
	switch {
	case !l.Format.IsTable() && s.request.Shape == Positional:
		return nil, fmt.Errorf("it is %v, whose fields have names and no positions; "+
			"take a struct or a map, or give -in csv", &l)
	case s.in.Multiline && l.IsSequential():
		return nil, fmt.Errorf("it is %v, to which -multiline does not apply", &l)
	}
	found, err := l.Format.driver().describe(s, l)
	isHalfDocument := isHalfLine && l.Format == JSON && !json.Valid([]byte(s.text)) && !strings.HasPrefix(s.text, "[{")
	if isHalfLine && err != nil && !l.Format.IsTable() || isHalfDocument {
		return &Layout{}, nil
	}
	return found, err
}

func describeTable(s *sample, l Layout) (*Layout, error) {
	in, request, h, text := s.in, s.request, s.head, s.text
	t := tableHead{file: in.File, text: text, isWhole: h.Whole, options: in.Options, request: request}
	if text == "" && (request.Shape == Positional && !in.Header || in.Columns != nil) {
		t.text, t.isWhole = h.Text, true // No header need be found in that line.
	}
	table, err := t.layout(l)
	isHalfLine := h.Whole && in.File.MayGrow && in.Ends.Count(text) == 0
	if isHalfLine && err == nil && table != nil && (table.Header != "" || table.Usual == 1) && in.Given() == "" {
		return &Layout{}, nil // It may as well be the start of a log.
	}
	return table, err
}

func isObject(line string) bool { return strings.HasPrefix(line, "{") && json.Valid([]byte(line)) }

// mostly reports whether the first of some lines fits, or else most do. A first line that does not fit may be cut
// short. But if it has a tab, it is the header of a TSV file that holds such lines.
func mostly(first []string, fits func(string) bool) bool {
	misfits := slices.DeleteFunc(slices.Clone(first), fits)
	return len(first) > 0 && (fits(first[0]) || !strings.Contains(first[0], "\t") && 2*len(misfits) < len(first))
}

func isJSONLines(s *sample) bool {
	if s.wrapper != "" {
		return isLogOf(isObject)(s)
	}
	return mostly(s.first, isObject) || strings.HasPrefix(s.first[0], `{"`)
}

func describeJSONLines(s *sample, l Layout) (*Layout, error) {
	if isDocument(s) {
		return nil, errors.New("it is JSON that does not have one object on each line; give -in json")
	}
	start := l.Start
	s.nameLogColumns(&l, nil)
	if s.wrapper == "" && !s.in.Multiline { // No object can hold a CR, so one may end a line.
		l.Start = start
	}
	return &l, nil
}
