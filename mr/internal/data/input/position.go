package input

import (
	"fmt"

	"mapreduce/mr/internal/base/display"
)

// A Position is a line of a piece, as a message names it. It only moves
// forwards, so naming many lines takes no more than reading them once.
type Position struct {
	Reader Reader
	Block  Block
	Offset int // in Block

	counted, linesBefore int64 // an offset in the file's text, and the lines that end before it
}

// String gives the file, the line's number and offset, and the start of its text.
func (p *Position) String() string {
	where := display.Line(p.Reader.File.Name)
	if p.Reader.File.Columnar { // Its block has no text, and counts rows in place of lines and bytes.
		return fmt.Sprint(where, ", row ", p.Block.Line+int64(p.Offset))
	}
	if p.count() {
		where += fmt.Sprint(":", p.linesBefore+1)
	}
	where += fmt.Sprint(", offset ", p.Block.Offset+int64(p.Offset))
	for _, line := range p.Reader.Ends.All(p.Block.Text[p.Offset:]) {
		return where + ": " + display.Excerpt(line)
	}
	return where
}

// count brings linesBefore up to date, unless that takes too much reading.
func (p *Position) count() bool {
	const mostToRead = 1 << 30
	switch b := p.Block; {
	case p.counted > b.Offset:
	case b.Line > 0:
		p.counted = b.Offset
		p.linesBefore = b.Line - 1
	case b.Offset-p.counted > mostToRead || p.countUpTo(b.Offset) != nil:
		return false
	}
	p.linesBefore += p.Reader.Ends.Count(p.Block.Text[p.counted-p.Block.Offset : p.Offset])
	p.counted = p.Block.Offset + int64(p.Offset)
	return true
}

func (p *Position) countUpTo(offset int64) error {
	r, count := p.Reader.Aside(p.counted, offset), p.linesBefore
	err := r.WithFile(func(h Handle) error {
		return r.scan(h, p.counted, offset, func(b Block) error {
			if b.Offset < offset { // A byte order mark alone is no line.
				count += r.Ends.Count(b.Text)
			}
			return nil
		})
	})
	if err == nil {
		p.counted, p.linesBefore = offset, count
	}
	return err
}
