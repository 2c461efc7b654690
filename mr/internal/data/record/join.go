package record

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/lines"
	"mapreduce/mr/internal/data/logline"
)

// A record of a log may take several lines of its file, for two reasons. A container runtime cuts a long line into
// fragments, and -multiline adds a stack trace to the line before it. So lines pass through two joiners:
//
//	in the file                 after the first joiner    after the second
//	stdout P 10:00:00 fai       10:00:00 failed           "10:00:00 failed\n  at main"
//	stderr F 10:00:01 ready     10:00:01 ready            "10:00:01 ready"
//	stdout F led
//	stdout F   at main            at main
//
// Each source, a stream or a service, is joined on its own. A record belongs to the piece in which it starts, and
// records come out in the order of their starts. Whether a line starts one depends only on itself and on the
// source's line before it, so a piece looks back no further than maxGap.

// maxGap is how far apart two lines of one record may start, when other sources have lines between them.
const maxGap = 1 << 20

var errLongRecord = fmt.Errorf("the record's lines span more than the limit of %s", display.Bytes(MaxJoined))

// An entry is a line of the file, or several that have been joined.
type entry struct {
	logline.Fragment
	more   []byte // the text so far, once a second line has come
	first  int    // the length of the first line, under -multiline
	fault  error
	isCut  bool // the file ends within it
	isOpen bool // more may be joined to it

	// isNear says that the source has a line within maxGap before it, and goesOn that this line was partial.
	isNear, goesOn bool

	block       input.Block
	start, last int64 // the offsets in the file of its first and last lines
}

// An entryPool holds entries that are no longer in use, which spares an allocation for each line.
type entryPool []*entry

func (p *entryPool) put(e *entry) { *p = append(*p, e) }

// get returns an entry that the caller must overwrite.
func (p *entryPool) get() *entry {
	if len(*p) == 0 {
		return new(entry)
	}
	e := (*p)[len(*p)-1]
	*p = (*p)[:len(*p)-1]
	return e
}

// A joiner joins entries to the open one of their source, and passes the results on in the order of their starts.
type joiner struct {
	separator string
	gap       int64
	pass      func(*entry) error
	spare     *entryPool

	open  map[string]*entry
	queue []*entry
}

// add takes the next entry. One that continues a record of an earlier piece, or a bad one, is dropped.
func (j *joiner) add(e *entry, continues, staysOpen bool) error {
	if !continues && !staysOpen && len(j.queue) == 0 { // Most lines are whole, and wait for nothing.
		return j.pass(e)
	}
	start := e.start
	earlier := j.open[e.Source]
	switch {
	case continues && earlier != nil:
		j.extend(earlier, e)
		if !staysOpen || earlier.fault != nil {
			j.close(earlier)
		}
	case !continues:
		if earlier != nil {
			j.close(earlier)
		}
		e.isOpen = staysOpen && e.fault == nil
		if e.isOpen {
			j.open[e.Source] = e
		}
		j.queue = append(j.queue, e)
	}
	if continues {
		j.spare.put(e)
	}
	return j.drain(start)
}

func (j *joiner) extend(e, next *entry) {
	if next.last-e.start > MaxJoined || max(len(e.Text), len(e.more))+len(next.Text) > MaxJoined {
		e.fault = errLongRecord
		return
	}
	if e.more == nil {
		e.more = []byte(e.Text)
	}
	e.more = append(append(e.more, j.separator...), next.Text...)
	e.IsPartial, e.isCut, e.last = next.IsPartial, next.isCut, next.last
}

func (j *joiner) close(e *entry) {
	if e.isOpen {
		e.isOpen = false
		delete(j.open, e.Source)
	}
}

// drain passes on the entries that nothing at or after an offset can be joined to.
func (j *joiner) drain(offset int64) error {
	for len(j.queue) > 0 && (!j.queue[0].isOpen || offset-j.queue[0].last > j.gap) {
		e := j.queue[0]
		j.queue[0] = nil
		if len(j.queue) == 1 {
			j.queue = j.queue[:0] // The usual queue of one needs no new memory.
		} else {
			j.queue = j.queue[1:]
		}
		j.close(e)
		if e.more != nil {
			e.Text, e.more = sys.String(e.more), nil
		}
		if err := j.pass(e); err != nil {
			return err
		}
	}
	return nil
}

// holdsBefore reports whether an entry that starts before an offset is still to be passed on.
func (j *joiner) holdsBefore(offset int64) bool { return len(j.queue) > 0 && j.queue[0].start < offset }

// A joiningReader reads a log that has a wrapper, or is read with -multiline.
type joiningReader struct {
	*logReader
	fragments, records joiner
	spare              entryPool
	sources            map[string]*lastLine
	end                int64 // a record that starts here or later is another piece's
	isAtEnd            bool  // of the file
}

// A lastLine is the latest line of a source.
type lastLine struct {
	start     int64
	isPartial bool
}

func newJoiningReader(log *logReader) *joiningReader {
	r := &joiningReader{logReader: log, sources: map[string]*lastLine{}, end: max(log.in.End, log.Layout.First+1)}
	if r.in.File.IsSequential() || r.in.Every > 0 {
		r.end = math.MaxInt64
	}
	r.fragments = joiner{gap: maxGap, pass: r.takeLine, spare: &r.spare, open: map[string]*entry{}}
	r.records = joiner{separator: "\n", gap: maxGap, pass: r.takeRecord, spare: &r.spare, open: map[string]*entry{}}
	if r.Layout.Wrapper == "" {
		r.records.gap = math.MaxInt64 / 2 // Nothing comes between its lines, however long they are.
	}
	return r
}

func (r *joiningReader) read() error {
	in := r.in
	in.Transient = false // Entries wait in the queues while later blocks are read.
	in.Overrun = in.Every == 0
	hasStarted, isDone := false, false
	err := in.Blocks(func(block input.Block) error {
		block = r.fromStart(block)
		if !hasStarted && block.Text != "" && in.Every == 0 {
			hasStarted = true
			if err := r.lookBack(block.Offset); err != nil {
				return err
			}
		}
		err := r.scan(block)
		if in.Every > 0 && err == nil { // A sample's windows do not follow each other.
			err = r.finish()
		}
		isDone = err != nil
		return err
	})
	if err == nil && !isDone {
		if in.Seen != nil && r.isWaiting() {
			in.Seen.Unended = true // What is appended may belong to one of its records.
		}
		r.isAtEnd = true
		err = r.finish()
	}
	if errors.Is(err, input.ErrEnough) {
		return nil
	}
	return err
}

func (r *joiningReader) fromStart(block input.Block) input.Block {
	return r.in.Between(block, r.Layout.Start, block.Offset+int64(len(block.Text)))
}

func (r *joiningReader) isWaiting() bool {
	return r.fragments.holdsBefore(r.end) || r.records.holdsBefore(r.end)
}

func (r *joiningReader) finish() error {
	if err := r.fragments.drain(math.MaxInt64); err != nil {
		return err
	}
	if err := r.records.drain(math.MaxInt64); err != nil {
		return err
	}
	return r.flush()
}

// lookBack finds the last line that each source has shortly before the piece's first.
func (r *joiningReader) lookBack(offset int64) error {
	hasJoins := r.in.Multiline || r.Layout.Wrapper != logline.Compose
	if r.Layout.Wrapper == "" || !hasJoins || r.in.Start <= 0 {
		return nil
	}
	before := r.in.Aside(offset-maxGap, offset)
	if before.Start <= r.Layout.First {
		before.Start = 0 // The first line starts there, though its text comes after a hole or a byte order mark.
	}
	return before.Blocks(func(block input.Block) error {
		block = r.fromStart(block)
		for pos, line := range lines.OnlyLF.All(block.Text) {
			e := entry{start: block.Offset + int64(pos)}
			r.unwrap(&e, r.trim(line))
		}
		return r.in.Meter.Step()
	})
}

// unwrap fills an entry from its line, and notes that as the latest of its source.
func (r *joiningReader) unwrap(e *entry, line string) {
	if r.Layout.Wrapper == "" {
		e.Text = line
		e.isNear = e.start > r.Layout.Start
		return
	}
	if e.Fragment, e.fault = r.Layout.Wrapper.Unwrap(line, &r.Arena); e.fault != nil {
		e.Fragment = logline.Fragment{}
		return
	}
	last := r.sources[e.Source]
	if last == nil {
		last = &lastLine{start: -maxGap - 1}
		r.sources[strings.Clone(e.Source)] = last
	}
	e.isNear = e.start-last.start <= maxGap
	e.goesOn = e.isNear && last.isPartial
	*last = lastLine{e.start, e.IsPartial}
}

func (r *joiningReader) scan(block input.Block) error {
	wrapper := r.Layout.Wrapper
	for pos, raw := range lines.OnlyLF.All(block.Text) {
		start := block.Offset + int64(pos)
		if start >= r.end && !r.isWaiting() {
			return cmp.Or(r.flush(), input.ErrEnough)
		}
		line := r.trim(raw)
		if r.isComment(line) || wrapper != "" && strings.TrimSpace(line) == "" {
			continue
		}
		e := r.spare.get()
		*e = entry{block: block, start: start, last: start}
		if pos+len(raw) == len(block.Text) {
			e.isCut = wrapper == "" && !r.scanner.isWhole(line) || wrapper != "" && !wrapper.IsWhole(line)
		}
		if e.isCut && r.leavesLastLine(start < r.end) {
			return nil
		}
		r.unwrap(e, line)
		if e.fault == logline.ErrRemark {
			r.remarks += int64(oneIf(start < r.end))
			continue
		}
		if err := r.fragments.add(e, e.goesOn, e.IsPartial); err != nil {
			return err
		}
	}
	return nil
}

// takeLine takes a line as its program printed it.
func (r *joiningReader) takeLine(e *entry) error {
	if e.IsPartial && e.fault == nil && r.isAtEnd && !e.isCut {
		if r.leavesLastLine(e.start < r.end) {
			return nil
		}
		e.isCut = true
	}
	if r.Layout.Wrapper != "" {
		e.Text = r.trim(e.Text)
	}
	e.first = len(e.Text)
	if !r.in.Multiline {
		return r.takeRecord(e)
	}
	return r.records.add(e, e.fault == nil && e.isNear && !r.scanner.starts(e.Text), true)
}

func (r *joiningReader) takeRecord(e *entry) error {
	defer r.spare.put(e)
	if e.start >= r.end {
		return nil
	}
	if e.block.Offset != r.at.Block.Offset || r.at.Block.Text == "" { // A batch's positions are within one block.
		if err := r.flush(); err != nil {
			return err
		}
		r.at.Block = e.block
	}
	offset := int(e.start - e.block.Offset)
	r.endsInLine = e.isCut
	if e.fault != nil {
		return r.reject(offset, e.fault)
	}
	r.fragment = e.Fragment
	length := max(len(strings.TrimRight(e.Text, "\n")), e.first) // Empty lines at its end only set it apart.
	return r.take(e.Text[:length], e.first, offset)
}
