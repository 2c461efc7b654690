package record

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/lines"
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
	l := &Layout{Format: Format(in.Format), First: h.Offset, Notation: number.NotationFor(in.Decimal, 0)}
	if err := dropPreamble(h, in.Options); err != nil || h.Text == "" {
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
		if !isLast && len(first) < headRows && (size < wideHead || len(first) < 3) {
			continue
		}
		if len(first) == 0 { // The start of a very long line must do, or else separators are all there is.
			first = []string{strings.TrimLeft(h.Text, " \t\r")}
		}
		s := &sample{in: in, request: request, head: h, text: text, first: first}
		found, err := s.layout(*l)
		if isLast || err != errShortHead {
			return found, err
		}
	}
}

// dropPreamble moves the head past the lines of -skip, and then past blank lines and comments.
func dropPreamble(h *input.Head, options input.Options) error {
	skip := max(options.Skip-1, 0)
	for size := firstHead; ; {
		if err := h.Fill(size); err != nil {
			return err
		}
		text := wholeLines(h, options.Ends)
		for offset, line := range options.Ends.All(text) {
			if skip == 0 && !isBlankOrComment(line, options) {
				h.Drop(offset)
				return nil
			}
			skip = max(skip-1, 0)
		}
		h.Drop(len(text))
		switch {
		case h.Whole:
			return nil
		case text != "":
		case size < lastHead:
			size *= 8
		case skip > 0 || isBlankOrComment(h.Text, options):
			return fmt.Errorf("a line above its first record is longer than the limit of %s", display.Bytes(lastHead))
		default:
			return nil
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
}

// layout chooses the format, unless -in has, and lets its driver complete the layout.
func (s *sample) layout(l Layout) (*Layout, error) {
	for _, d := range drivers {
		if l.Format == "" && s.in.Delimiter == 0 && d.detect != nil && d.detect(s) {
			l.Format = d.format
		}
	}
	l.Format = cmp.Or(l.Format, CSV)
	if !l.Format.IsTable() && s.request.Shape == Positional {
		return nil, fmt.Errorf("it is %v, whose fields have names and no positions; "+
			"take a struct or a map, or give -in csv", &l)
	}
	return l.Format.driver().describe(s, l)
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

func isObject(line string) bool { return line[0] == '{' && json.Valid([]byte(line)) }

// refuseDocument refuses JSON that is not one object a line. The error ends with a jq command, to which the caller
// appends the file's name.
func (s *sample) refuseDocument() error {
	head, first := cmp.Or(s.text, s.head.Text), s.first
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
			return errors.New("it is a JSON array, and records need one object on each line; " +
				"convert it with: jq -c '.[]'")
		case opening == '{' && (cutOff && len(first) > 1 || err == nil && reached > int64(len(first[0]))):
			//lint:ignore ST1005 The dot is the filter for jq.
			return errors.New("it is JSON with an object over several lines, and records need one on each; " +
				"convert it with: jq -c .")
		}
	}
	return nil
}

// mostly reports whether the first line fits, or else most lines do. A first line that does not fit may be cut short.
// But if it has a tab, it is the header of a TSV file that holds such lines.
func (s *sample) mostly(fits func(string) bool) bool {
	misfits := slices.DeleteFunc(slices.Clone(s.first), fits)
	return fits(s.first[0]) || !strings.Contains(s.first[0], "\t") && 2*len(misfits) < len(s.first)
}

func isJSONLines(s *sample) bool {
	return s.refuseDocument() != nil || s.mostly(isObject) || strings.HasPrefix(s.first[0], `{"`)
}

func describeJSONLines(s *sample, l Layout) (*Layout, error) {
	if err := s.refuseDocument(); err != nil {
		return nil, fmt.Errorf("%w %s > lines.jsonl", err, display.ShellWord(s.in.File.Name))
	}
	return &l, nil
}

func isAccessLog(s *sample) bool { return s.mostly(isAccessLine) }

func describeAccess(_ *sample, l Layout) (*Layout, error) {
	l.Names = accessNames
	return &l, nil
}
