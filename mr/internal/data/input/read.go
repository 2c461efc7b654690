package input

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/base/progress"
	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/data/lines"
)

const blockSize = 128 << 10

// A Block is whole lines, with their ends.
type Block struct {
	Text   string
	Offset int64 // in the file's text, after decompression
	// Line is the number of its first line, from 1, or 0 if that is not known.
	Line int64
}

// A Note is something that the user should know about a file.
type Note struct {
	Text string
	Rows int64 // how many rows the note is about, or 0
	// Caution says that something was passed over or assumed, which even a quiet run tells.
	Caution bool
}

// A Reader reads one piece. A fault of the file is an *Error.
type Reader struct {
	Piece
	Store Store
	Meter *progress.Meter
	Options
	// Note, if set, is told what the user should know about the file.
	Note func(Note)
	// Seen, if set, accumulates a checksum of the bytes read. The caller must first set Seen.End to the piece's
	// Start.
	Seen *Seen

	// Overrun makes Blocks go on past the piece's end, for a record that starts in it and spans lines.
	Overrun bool
	// Transient says that no block is kept once it has been visited, so that its memory can be used again.
	Transient bool
	// Ahead says that there is a core to spare for decompressing.
	Ahead bool
}

// Tell passes a note to r.Note, if that is set.
func (r Reader) Tell(note Note) {
	if r.Note != nil {
		r.Note(note)
	}
}

// Aside returns a reader for another range of the same file. What it reads is no part of the task's progress
// or checksums.
func (r Reader) Aside(start, end int64) Reader {
	piece := Piece{File: r.File, Start: start, End: end}
	aside := Reader{Piece: piece, Store: r.Store, Meter: progress.NewMeter(), Options: r.Options}
	aside.Header, aside.Transient = false, true
	return aside
}

// ErrEnough is what a visitor returns to stop the reading. Blocks then returns nil.
var ErrEnough = errors.New("enough has been read")

// Between returns the lines of a block that start in a range of the file.
func (r Reader) Between(b Block, start, end int64) Block {
	from := r.Ends.StartFrom(b.Text, start-b.Offset)
	to := r.Ends.StartFrom(b.Text, end-b.Offset)
	return r.From(Block{b.Text[:max(from, to)], b.Offset, b.Line}, from)
}

// From returns a block without its first n bytes, which are whole lines.
func (r Reader) From(b Block, n int) Block {
	if b.Line > 0 {
		b.Line += r.Ends.Count(b.Text[:n])
	}
	return Block{b.Text[n:], b.Offset + int64(n), b.Line}
}

// Blocks visits the piece's lines in order, until visit fails.
func (r Reader) Blocks(visit func(Block) error) error {
	return r.WithFile(func(h Handle) error {
		switch {
		case r.File.IsSequential() && r.Every > 0:
			return r.scan(h, 0, math.MaxInt64, func(b Block) error { return r.visitSample(b, visit) })
		case r.File.IsSequential():
			return r.scan(h, 0, math.MaxInt64, visit)
		}
		for shift := int64(0); r.Start+shift < r.File.Size; shift += cmp.Or(r.Every, r.File.Size) {
			end := min(r.End+shift, r.File.Size)
			start, err := r.firstLine(h, r.Start+shift, end)
			if err != nil {
				return blame(r.File.Name, err)
			}
			if r.Overrun && start < end {
				end = r.File.Size
			}
			if err := r.scan(h, start, end, visit); err != nil {
				return err
			}
		}
		return nil
	})
}

// A Head is a window on the start of a file's text. It need not end with a line.
type Head struct {
	Text   string
	Offset int64
	Whole  bool // no text follows it
	src    io.Reader
}

// Fill reads on until the window has size bytes, or the text ends.
func (h *Head) Fill(size int) error {
	if h.Whole || len(h.Text) >= size {
		return nil
	}
	text, err := readUpTo(h.src, append(sys.Unzeroed(size), h.Text...))
	h.Text = sys.String(text)
	h.Whole = err == io.EOF
	if h.Whole {
		return nil
	}
	return explainCutOff(err)
}

// Drop moves the start of the window on by n bytes.
func (h *Head) Drop(n int) {
	h.Text = h.Text[n:]
	h.Offset += int64(n)
}

// WithHead calls look with the start of the file, past any leading NULs (see skipHole) and byte order mark. An
// error from look is reported as a fault of the file.
func (r Reader) WithHead(look func(*Head) error) error {
	return r.Aside(0, r.File.Size).Stream(func(head *Head) error { return blame(r.File.Name, look(head)) })
}

// Stream calls use with a window on the file's text, which use may move through all of it. It is for a format that
// has no lines. The window starts as that of [Reader.WithHead] does.
func (r Reader) Stream(use func(*Head) error) error {
	return r.WithFile(func(h Handle) error {
		src, err := r.File.openText(r.section(h, 0, r.File.Size))
		if err != nil {
			return blame(r.File.Name, explainCutOff(err))
		}
		defer src.Close() // only read
		head := &Head{}
		if head.src, head.Offset, err = r.skipHole(src); err == nil {
			err = head.Fill(len(ByteOrderMark))
		}
		if err != nil {
			return blame(r.File.Name, explainCutOff(err))
		}
		if strings.HasPrefix(head.Text, ByteOrderMark) {
			head.Drop(len(ByteOrderMark))
		}
		return use(head)
	})
}

// Contents visits the exact text of the whole file.
func (r Reader) Contents(visit func(string)) error {
	return r.WithFile(func(h Handle) error {
		var text strings.Builder
		src, err := r.File.openText(r.section(h, 0, r.File.Size))
		if err == nil {
			text.Grow(int(r.File.Size))
			_, err = io.Copy(&text, io.LimitReader(src, MaxWholeFile+1))
			err = cmp.Or(err, src.Close())
		}
		if err == nil && text.Len() > MaxWholeFile {
			err = errTooLargeForFileJob
		}
		if err == nil {
			err = r.File.checkText(text.String(), true)
		}
		if err != nil {
			return blame(r.File.Name, explainCutOff(err))
		}
		contents := text.String()
		if r.Header {
			contents = contents[r.Ends.StartFrom(contents, 1):]
		}
		if err := r.Meter.Step(); err != nil {
			return err
		}
		visit(contents)
		return nil
	})
}

// WithFile opens the piece's file and calls use. If the file changed meanwhile, it reports that in place of use's
// error, which the change may have caused.
func (r Reader) WithFile(use func(Handle) error) (err error) {
	h, err := r.Store.Open(*r.File)
	if err != nil {
		return blame(r.File.Name, err)
	}
	defer func() { err = cmp.Or(blame(r.File.Name, h.Close()), err) }()
	if err = use(h); errors.Is(err, ErrEnough) {
		return nil
	}
	return err
}

// firstLine finds the first line that starts at or after start. It looks no
// further than end, so that a long line is not searched by each piece within it.
func (r Reader) firstLine(h Handle, start, end int64) (int64, error) {
	if start <= 0 {
		return 0, nil
	}
	src := bufio.NewReader(r.section(h, start-1, 0))
	for pos := start; pos < end; pos++ {
		c, err := src.ReadByte()
		if err != nil || c == '\n' {
			return pos, err
		}
		if c == '\r' && r.Ends == lines.AnyEnd {
			if c, err = src.ReadByte(); c == '\n' {
				pos++
			}
			return pos, err
		}
	}
	return end, nil
}

// scan visits the lines that start in the range [offset, end). A line must start at offset.
func (r Reader) scan(h Handle, offset, end int64, visit func(Block) error) error {
	if offset >= end {
		return nil
	}
	src, err := r.File.openText(r.section(h, offset, end))
	if err != nil {
		return blame(r.File.Name, explainCutOff(err))
	}
	if r.Ahead {
		src = readAhead(src)
	}
	defer src.Close() // only read
	text, first := io.Reader(src), offset == 0
	if first {
		if text, offset, err = r.skipHole(src); err != nil {
			return blame(r.File.Name, explainCutOff(err))
		}
		end = max(end, offset+1) // The first line belongs to the first piece, wherever its text starts.
	}
	var line int64 // Counting costs little beside decompressing, and spares a message from doing that again.
	if r.File.IsSequential() {
		line = 1
	}
	expected := max(min(end, r.File.guessedSize())-offset, 0)
	blocks := r.Ends.NewReader(text, int(min(expected+1024, blockSize)), lines.MaxLength)
	for blocks.Reuse = r.Transient; offset < end; first = false {
		text, err := blocks.Next()
		switch {
		case err == io.EOF:
			if first { // Whatever comes after a hole will be the first line.
				r.Seen.sawNoEnd()
			}
			return nil
		case err == lines.ErrTooLong:
			return blame(r.File.Name, fmt.Errorf("at offset %d: %w", offset, err))
		case err != nil:
			return blame(r.File.Name, explainCutOff(err))
		}
		if text[len(text)-1] != '\n' && offset+int64(len(text)) == r.File.Size {
			r.Seen.sawNoEnd()
		}
		b := r.Between(Block{text, offset, line}, offset, end)
		if first {
			b = r.dropPreamble(b)
		}
		if err := cmp.Or(r.Meter.Step(), visit(b)); err != nil {
			return err
		}
		offset += int64(len(text))
		if line > 0 {
			line += r.Ends.Count(text)
		}
	}
	return nil
}

// skipHole checks that a file starts as text, and passes over the NULs that
// logrotate's copytruncate leaves there when the writer keeps its offset.
func (r Reader) skipHole(src io.Reader) (rest io.Reader, hole int64, err error) {
	const leastHole = 8 // Fewer may be a line's own.
	head, err := readUpTo(src, make([]byte, 0, sniffSize))
	if err := r.File.checkText(string(head), false); err != nil {
		return nil, 0, err
	}
	if len(head)-len(bytes.TrimLeft(head, "\x00")) < leastHole {
		return resume(head, src, err), 0, nil
	}
	for buf := make([]byte, blockSize); ; {
		text := bytes.TrimLeft(head, "\x00")
		hole += int64(len(head) - len(text))
		if len(text) > 0 || err != nil {
			r.Tell(Note{
				Text: "passed over a hole of " + display.Number(hole) +
					" NUL bytes at the start, such as copytruncate leaves",
				Caution: true,
			})
			return resume(text, src, err), hole, nil
		}
		var n int
		n, err = src.Read(buf)
		head = buf[:n]
		err = cmp.Or(r.Meter.Step(), err)
	}
}

// resume returns a reader of the bytes already read from src, followed by the rest of src. If reading those bytes
// ended with an error, the reader returns that error in place of the rest.
func resume(ahead []byte, src io.Reader, err error) io.Reader {
	if err != nil {
		src = failedReader{err}
	}
	return io.MultiReader(bytes.NewReader(ahead), src)
}

type failedReader struct{ err error }

func (r failedReader) Read([]byte) (int, error) { return 0, r.err }

func (r Reader) dropPreamble(first Block) Block {
	if r.Header {
		return r.Between(first, first.Offset+1, math.MaxInt64)
	}
	if text, found := strings.CutPrefix(first.Text, ByteOrderMark); found {
		return Block{text, first.Offset + int64(len(ByteOrderMark)), first.Line}
	}
	return first
}

func (r Reader) visitSample(b Block, visit func(Block) error) error {
	shift := max(b.Offset-r.Start, 0) / r.Every * r.Every
	for ; r.Start+shift < b.Offset+int64(len(b.Text)); shift += r.Every {
		if err := visit(r.Between(b, r.Start+shift, r.End+shift)); err != nil {
			return err
		}
	}
	return nil
}

// A section reads a file from an offset to its listed size, and meters what lies before meterEnd.
type section struct {
	file                   Handle
	meter                  *progress.Meter
	seen                   *Seen
	offset, size, meterEnd int64
}

func (r Reader) section(h Handle, offset, meterEnd int64) *section {
	return &section{h, r.Meter, r.Seen, offset, r.File.Size, meterEnd}
}

func (s *section) Read(p []byte) (int, error) {
	if s.offset == s.size {
		return 0, io.EOF
	}
	n, err := s.file.ReadAt(p[:min(int64(len(p)), s.size-s.offset)], s.offset)
	if err == io.EOF {
		err = errShortened
	}
	s.meter.AddBytes(min(int64(n), max(s.meterEnd-s.offset, 0)))
	s.seen.saw(p[:n], s.offset)
	s.offset += int64(n)
	return n, err
}
