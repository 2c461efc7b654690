package record

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/lines"
)

// isDocument reports whether a file is JSON that does not have one object on each line. It is if reading it as one
// value gets past the first line, or to the end of an array.
func isDocument(s *sample) bool {
	if s.wrapper != "" || len(s.lines) == 0 {
		return false
	}
	first := strings.TrimSpace(s.lines[0])
	if first == "" || first[0] != '{' && first[0] != '[' || isObject(first) {
		return false
	}
	const enough = 1 << 20
	text := strings.TrimSpace(s.head.Text)
	decoder := json.NewDecoder(strings.NewReader(text[:min(len(text), enough)]))
	err := decoder.Decode(new(json.RawMessage))
	reached, isCutOff := int(decoder.InputOffset()), errors.Is(err, io.ErrUnexpectedEOF)
	if first[0] == '[' { // A fault further on in a list of objects is told best by reading it.
		inside := strings.TrimSpace(text[1:])
		hasObject := strings.HasPrefix(inside, "{") && strings.HasPrefix(strings.TrimSpace(inside[1:]), `"`)
		return hasObject || isCutOff || err == nil && reached >= len(first)
	}
	return first == "{" && strings.HasPrefix(strings.TrimSpace(text[1:]), `"`) ||
		isCutOff && len(s.lines) > 1 || err == nil && reached > len(first)
}

// A place says where a document's reader is, between its records.
type place uint8

const (
	atTop        place = iota // outside any array
	atArrayStart              // after [
	afterElement
	afterComma
)

// A documentReader reads JSON that is arrays of objects, or objects one after another, wherever its lines end.
// It keeps only a window of the file in memory.
type documentReader struct {
	*jsonScanner
	in     input.Reader
	window *input.Head
	line   int64 // the number of the window's first line
	place  place
}

// documentWindow is the least size of the window. It grows for a record that does not fit.
const documentWindow = 128 << 10

var (
	errShortWindow = errors.New("the window ends within the record")
	errLongElement = fmt.Errorf("the record is longer than the limit of %s", display.Bytes(lines.MaxLength))
	errCutDocument = errors.New("the file ends within its JSON, so it may be cut off")
)

func readDocument(in input.Reader, out *batcher) error {
	out.at.Reader.Ends = lines.OnlyLF
	r := &documentReader{jsonScanner: newJSONScanner(out), in: in, line: 1}
	return in.Stream(func(window *input.Head) error {
		r.window = window
		return r.read()
	})
}

func (r *documentReader) read() error {
	for size := documentWindow; ; {
		if err := r.window.Fill(size); err != nil {
			return &input.Error{Name: r.in.File.Name, Err: err}
		}
		if err := r.in.Meter.Step(); err != nil {
			return err
		}
		r.at.Block = input.Block{Text: r.window.Text, Offset: r.window.Offset, Line: r.line}
		r.load(r.window.Text)
		pos, err := r.scan(int(min(max(r.Layout.Start-r.window.Offset, 0), int64(len(r.text)))))
		if err != nil {
			return err
		}
		left := len(r.text) - pos
		switch {
		case r.window.Whole && r.place == atTop && (left == 0 || r.leavesLastLine(true)):
			return r.flush()
		case r.window.Whole:
			return r.fail(pos, errCutDocument)
		case left > lines.MaxLength:
			return r.fail(pos, errLongElement)
		}
		if err := r.flush(); err != nil || r.in.Every > 0 && r.window.Offset >= r.in.End {
			return err
		}
		r.line += int64(strings.Count(r.text[:pos], "\n"))
		r.window.Drop(pos)
		size = min(max(documentWindow, 2*left), lines.MaxLength+1)
	}
}

// scan takes the records that end in the window, and returns where the rest starts.
func (r *documentReader) scan(pos int) (int, error) {
	for pos = r.space(pos); pos < len(r.text); pos = r.space(pos) {
		switch c := r.text[pos]; {
		case c == '[' && r.place == atTop:
			r.place = atArrayStart
		case c == ']' && (r.place == atArrayStart || r.place == afterElement):
			r.place = atTop
		case c == ',' && r.place == afterElement:
			r.place = afterComma
		case r.place == afterElement:
			return pos, r.failAt(pos)
		default:
			end, err := r.element(pos)
			if err == errShortWindow {
				return pos, nil
			} else if err != nil {
				return pos, err
			}
			if r.place != atTop {
				r.place = afterElement
			}
			pos = end
			continue
		}
		pos++
	}
	return pos, nil
}

// element takes or rejects the value at a place, and returns its end. A syntax error fails the job, since nothing
// then says where the next record starts.
func (r *documentReader) element(start int) (end int, err error) {
	firstField := len(r.fields)
	r.begin()
	if r.text[start] == '{' {
		end = r.object(start, r.top, 1)
	} else {
		r.fault = errNotObject
	}
	fault := r.end()
	if fault != nil { // The scanner has stopped short, so the end is still to be found.
		r.fields, r.fault = r.fields[:firstField], nil
		end = r.value(start, nil, 0)
	}
	const longestToken = len(`\u0000`) // An error that is nearer than this to the end may be none.
	where, isSyntax := r.fault.(syntaxError)
	switch {
	case isSyntax && (int(where) >= len(r.text) || !r.window.Whole && int(where)+longestToken > len(r.text)):
		return start, errShortWindow
	case isSyntax:
		return start, r.failAt(int(where))
	case r.fault == errTooDeep:
		return start, r.fail(start, r.fault)
	case fault != nil && end == len(r.text) && !r.window.Whole: // A number may go on.
		return start, errShortWindow
	case r.hasBadText && !utf8.ValidString(r.text[start:end]):
		return end, r.reject(start, errNotUTF8)
	case fault != nil:
		return end, r.reject(start, fault)
	}
	r.addTo(r.batcher, r.text[start:end], firstField)
	return end, r.keep(start)
}

func (r *documentReader) failAt(pos int) error {
	return r.fail(pos, errors.New("it is not valid JSON from here on"))
}
