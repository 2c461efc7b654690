package input

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"math"
	"strings"

	"mapreduce/mr/internal/lines"
	"mapreduce/mr/internal/progress"
)

const blockSize = 128 << 10

// A Block is whole lines, with their ends.
type Block struct {
	Text   string
	Offset int64 // in the file's text, after decompression
	// Line is the number of its first line, from 1, or 0 if the file was not read from its start.
	Line int64
}

// between returns the lines that start in a range of the file.
func (b Block) between(start, end int64) Block {
	from, to := lines.StartFrom(b.Text, start-b.Offset), lines.StartFrom(b.Text, end-b.Offset)
	if b.Line > 0 {
		b.Line += lines.Count(b.Text[:from])
	}
	return Block{b.Text[from:to], b.Offset + int64(from), b.Line}
}

// A Reader reads one piece. A fault of the file is an *Error.
type Reader struct {
	Piece
	Store Store
	Meter *progress.Meter
	Options
}

// Options are the flags that say how files are read.
type Options struct {
	// Header drops each file's first line.
	Header bool
}

// Blocks visits the piece's lines in order, until visit fails.
func (r Reader) Blocks(visit func(Block) error) error {
	return r.withFile(func(h Handle) error {
		switch {
		case r.File.compressed() && r.Every > 0:
			return r.scan(h, 0, math.MaxInt64, func(b Block) error { return r.visitSample(b, visit) })
		case r.File.compressed():
			return r.scan(h, 0, math.MaxInt64, visit)
		}
		for shift := int64(0); r.Start+shift < r.File.Size; shift += cmp.Or(r.Every, r.File.Size) {
			end := min(r.End+shift, r.File.Size)
			start, err := r.firstLine(h, r.Start+shift, end)
			if err != nil {
				return blame(r.File.Name, err)
			}
			if err := r.scan(h, start, end, visit); err != nil {
				return err
			}
		}
		return nil
	})
}

// Contents visits the exact text of the whole file.
func (r Reader) Contents(visit func(string)) error {
	return r.withFile(func(h Handle) error {
		var text strings.Builder
		src, err := r.File.decompress(r.section(h, 0, r.File.Size))
		if err == nil {
			text.Grow(int(r.File.Size))
			_, err = io.Copy(&text, io.LimitReader(src, MaxWholeFile+1))
		}
		if err == nil && text.Len() > MaxWholeFile {
			err = errTooLargeForFileJob
		}
		if err == nil {
			err = r.File.checkText(text.String())
		}
		if err != nil {
			return blame(r.File.Name, explain(err))
		}
		contents := text.String()
		if r.Header {
			contents = contents[lines.StartFrom(contents, 1):]
		}
		if err := r.Meter.Step(); err != nil {
			return err
		}
		visit(contents)
		return nil
	})
}

// withFile blames a change to the file before any error that the change may have caused.
func (r Reader) withFile(use func(Handle) error) (err error) {
	h, err := r.Store.Open(r.File)
	if err != nil {
		return blame(r.File.Name, err)
	}
	defer func() { err = cmp.Or(blame(r.File.Name, h.Close()), err) }()
	return use(h)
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
		if c == '\r' {
			if c, err = src.ReadByte(); c == '\n' {
				pos++
			}
			return pos, err
		}
	}
	return end, nil
}

// scan visits the lines from offset, where one starts, that start before end.
func (r Reader) scan(h Handle, offset, end int64, visit func(Block) error) error {
	if offset >= end {
		return nil
	}
	src, err := r.File.decompress(r.section(h, offset, end))
	if err != nil {
		return blame(r.File.Name, explain(err))
	}
	expected := min(end, r.File.guessedSize()) - offset
	blocks := lines.NewReader(src, int(min(expected+1024, blockSize)), lines.MaxLength)
	var line int64 // Counting costs little beside decompressing, and spares a message from doing that again.
	if r.File.compressed() {
		line = 1
	}
	for offset < end {
		text, err := blocks.Next()
		switch {
		case err == io.EOF:
			return nil
		case err == lines.ErrTooLong:
			return blame(r.File.Name, fmt.Errorf("at offset %d: %w", offset, err))
		case err != nil:
			return blame(r.File.Name, explain(err))
		}
		b := Block{text, offset, line}.between(offset, end)
		if offset == 0 {
			if err := r.File.checkText(text); err != nil {
				return blame(r.File.Name, err)
			}
			b = r.dropPreamble(b)
		}
		if err := cmp.Or(r.Meter.Step(), visit(b)); err != nil {
			return err
		}
		if offset += int64(len(text)); line > 0 {
			line += lines.Count(text)
		}
	}
	return nil
}

func (r Reader) dropPreamble(first Block) Block {
	if r.Header {
		return first.between(1, math.MaxInt64)
	}
	if text, found := strings.CutPrefix(first.Text, byteOrderMark); found {
		return Block{text, int64(len(byteOrderMark)), first.Line}
	}
	return first
}

func (r Reader) visitSample(b Block, visit func(Block) error) error {
	shift := max(b.Offset-r.Start, 0) / r.Every * r.Every
	for ; r.Start+shift < b.Offset+int64(len(b.Text)); shift += r.Every {
		if err := visit(b.between(r.Start+shift, r.End+shift)); err != nil {
			return err
		}
	}
	return nil
}

// A section reads a file from an offset to its listed size, and meters what lies before meterEnd.
type section struct {
	file                   Handle
	meter                  *progress.Meter
	offset, size, meterEnd int64
}

func (r Reader) section(h Handle, offset, meterEnd int64) *section {
	return &section{h, r.Meter, offset, r.File.Size, meterEnd}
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
	s.offset += int64(n)
	return n, err
}
