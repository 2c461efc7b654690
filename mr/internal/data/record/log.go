package record

import (
	"errors"
	"slices"
	"strings"

	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/lines"
	"mapreduce/mr/internal/data/logline"
)

// A logScanner turns the text of one record into a row. Each format of log has one, and a logReader finds the texts.
type logScanner interface {
	// fill writes the cells and the fields of the batcher's next row, or says why the record is bad. It marks as
	// Missing the columns that the format does not have. more is the lines that -multiline adds, each after an LF.
	fill(first, more string) error
	// starts reports whether a line begins a record, under -multiline.
	starts(line string) bool
	// isWhole reports whether a line that has no end yet shows that its writer has finished it.
	isWhole(line string) bool
}

// A quickScanner is a logScanner with a quick way through the usual lines of a block.
type quickScanner interface {
	load(block string)
	// fillUsual is fill for the line between two places in the block. If it returns false, fill must do the work.
	fillUsual(start, end int) bool
}

// errNoRecord is what fill returns for a line that is sound, but no record.
var errNoRecord = errors.New("it is no record")

// A logReader finds the records of a log, has a scanner fill their rows, and adds the columns that any log has.
type logReader struct {
	*batcher
	addedColumns
	in      input.Reader
	scanner logScanner
	keepsCR bool // before an LF
}

// readLog returns the read function of a driver.
func readLog(newScanner func(*batcher) (logScanner, error)) func(input.Reader, *batcher) error {
	return func(in input.Reader, out *batcher) error {
		r := &logReader{batcher: out, addedColumns: newAddedColumns(out), keepsCR: in.Ends == lines.OnlyLF}
		in.Ends = lines.OnlyLF // Otherwise a CR that a visitor sends could forge a record.
		r.in, out.at.Reader = in, in
		var err error
		if r.scanner, err = newScanner(out); err != nil {
			return &input.Error{Name: in.File.Name, Err: err}
		}
		if out.Layout.Wrapper != "" || in.Multiline {
			return newJoiningReader(r).read()
		}
		return out.eachBlock(in, r.scan)
	}
}

// scan takes the lines of a block in which each record is one line.
func (r *logReader) scan(block input.Block) error {
	r.at.Block = block
	quick, hasQuick := r.scanner.(quickScanner)
	hasQuick = hasQuick && r.request.Shape == Named && r.added == nil && r.in.Comment == 0
	if hasQuick {
		quick.load(block.Text)
	}
	for offset, raw := range lines.OnlyLF.All(block.Text) {
		if end := offset + len(raw); hasQuick && end < len(block.Text) && quick.fillUsual(offset, end) {
			if err := r.keep(offset); err != nil {
				return err
			}
			continue
		}
		line := r.trim(raw)
		if offset+len(raw) == len(block.Text) && !r.isIgnored(line) && !r.scanner.isWhole(line) {
			if r.leavesLastLine(true) {
				return nil
			}
			if err := r.flush(); err != nil {
				return err
			}
			r.endsInLine = true
		}
		if err := r.take(line, len(line), offset); err != nil {
			return err
		}
	}
	return nil
}

// trim takes off the CR of a CRLF, and the byte order mark that cat leaves at the start of each file that it joins.
func (r *logReader) trim(line string) string {
	if !r.keepsCR {
		line = strings.TrimSuffix(line, "\r")
	}
	return strings.TrimPrefix(line, input.ByteOrderMark)
}

func (r *logReader) isComment(line string) bool {
	return r.in.Comment != 0 && line != "" && line[0] == r.in.Comment
}

// isIgnored reports whether a text is a comment, or is blank in a format where that is no record.
func (r *logReader) isIgnored(text string) bool {
	if text != "" && text[0] > ' ' {
		return text[0] == r.in.Comment
	}
	keepsBlanks := r.Layout.Format == Lines && !r.in.Multiline
	return r.isComment(text) || !keepsBlanks && strings.TrimSpace(text) == ""
}

// take adds a record, given the length of its first line and its offset in the current block.
func (r *logReader) take(text string, firstLength, offset int) error {
	if r.isIgnored(text) {
		return nil
	}
	firstField := len(r.fields)
	switch fault := r.scanner.fill(text[:firstLength], text[firstLength:]); fault {
	case nil:
		if firstLength < len(text) {
			r.joinedTimes += linesWithTimes(text[firstLength:])
		}
		if r.added != nil {
			r.addTo(r.batcher, text, firstField)
		}
		return r.keep(offset)
	case errNoRecord:
		return nil
	default:
		// Rotation and tail can cut a file within a stack trace, and some programs start with a banner.
		if r.in.Multiline && !r.endsInLine && !r.scanner.starts(text[:firstLength]) && linesWithTimes(text) == 0 {
			r.strayLines += int64(strings.Count(text, "\n")) + 1
			return nil
		}
		return r.reject(offset, fault)
	}
}

func linesWithTimes(text string) (count int64) {
	for line := range strings.Lines(text) {
		if logline.StartsWithTime(line) {
			count++
		}
	}
	return count
}

// addedColumns are those that a record does not name itself: its wrapper's, and [LineColumn].
type addedColumns struct {
	// fragment is what the wrapper says of the current record.
	fragment logline.Fragment
	added    []addedColumn // only those that the request needs
}

type addedColumn struct {
	name     string
	columns  []int // the wanted columns that it fills
	isListed bool  // it is among a row's fields
}

func newAddedColumns(b *batcher) (a addedColumns) {
	l, wants := b.Layout, newWantIndex(b.request)
	for _, name := range l.Added {
		place := slices.Index(l.Names, name)
		c := addedColumn{name: name, isListed: b.listsPlace(place)}
		if l.IsOpen() {
			c.columns = wants.columnsOf(name)
		}
		for column, wanted := range b.places {
			if wanted == place {
				c.columns = append(c.columns, column)
			}
		}
		if c.columns != nil || c.isListed {
			a.added = append(a.added, c)
		}
	}
	return a
}

// listsPlace reports whether the column at a place among the layout's names is one of each row's fields. A survey
// gets the unstarred ones too, unless the layout is open, since they would then pass for the record's own.
func (b *batcher) listsPlace(place int) bool {
	l, shape := b.Layout, b.request.Shape
	return shape.hasAllNames() && place < len(l.Starred()) || shape == Surveyed && !l.IsOpen()
}

// addTo completes the batcher's next row, whose fields start at an index. A record's own field hides an added one.
func (a *addedColumns) addTo(b *batcher, record string, firstField int) {
	for i := range a.added {
		c := &a.added[i]
		text := a.fragment.Source
		switch c.name {
		case LineColumn:
			text = record
		case logline.TimeColumn:
			text = a.fragment.Time
		}
		for _, column := range c.columns {
			if cells := &b.Columns[column]; cells.Kinds[b.Rows] == Missing {
				cells.Text[b.Rows], cells.Kinds[b.Rows] = text, String
			}
		}
		isOwn := func(f Field) bool { return f.Name == c.name }
		if c.isListed && !slices.ContainsFunc(b.fields[firstField:], isOwn) {
			b.fields = append(b.fields, Field{Name: c.name, Text: text, Kind: String})
		}
	}
}

// markMissing starts the next row with no cells.
func (b *batcher) markMissing() {
	for c := range b.Columns {
		b.Columns[c].Text[b.Rows], b.Columns[c].Kinds[b.Rows] = "", Missing
	}
}

// concat returns a cell with the lines that -multiline adds to it.
func (b *batcher) concat(cell, more string) string {
	if cell == "" {
		return strings.TrimPrefix(more, "\n")
	}
	return b.Seal(append(append(b.Room(len(cell)+len(more)), cell...), more...))
}

// A linesScanner reads text of no other format. Its only columns are the added ones.
type linesScanner struct{ *batcher }

func newLinesScanner(out *batcher) (logScanner, error) { return linesScanner{out}, nil }

func (s linesScanner) fill(string, string) error {
	s.markMissing()
	return nil
}

func (linesScanner) starts(line string) bool { return logline.StartsWithTime(line) }

// isWhole is true since the last line of plain text always counts. -multiline shows that it is a log.
func (s linesScanner) isWhole(string) bool { return !s.at.Reader.Multiline }
