package record

import (
	"encoding/json"
	"strings"

	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/lines"
)

// These notes tell the user what was done with a last line that has no line end and may be incomplete.
var (
	leftUnended = input.Note{
		Text:    "left its last line for the next run, since it is still being written",
		Caution: true,
	}
	readUnended = input.Note{
		Text:    "read its last line, though that has no end and may be cut off",
		Caution: true,
	}
)

// guardLastLine wraps the scanner of a format that programs append to. A writer may flush its buffer at any byte,
// so the last line may be incomplete: `200 35` may be the start of `200 35276`. If the file is still growing, such
// a line is left for the next run, unless isWhole shows that it is complete.
func (b *batcher) guardLastLine(scan func(input.Block) error, isWhole func(line string) bool) func(input.Block) error {
	in := b.at.Reader
	return func(block input.Block) error {
		last := in.From(input.Block{Text: block.Text, Offset: block.Offset}, in.Ends.WholeLines(block.Text))
		hasEnd := strings.HasSuffix(last.Text, "\r") && in.Ends == lines.AnyEnd
		if hasEnd || isBlankOrComment(last.Text, in.Options) || isWhole(last.Text) {
			return scan(block)
		}
		last = in.From(block, len(block.Text)-len(last.Text))
		block.Text = block.Text[:len(block.Text)-len(last.Text)]
		if err := scan(block); err != nil {
			return err
		}
		if b.leavesLastLine(true) {
			return nil
		}
		if err := b.flush(); err != nil {
			return err
		}
		b.endsInLine = true
		return scan(last)
	}
}

// leavesLastLine decides whether a last line that may be incomplete is left for the next run. If it is the piece's
// own, the user is told what is done.
func (b *batcher) leavesLastLine(isOwn bool) bool {
	in := b.at.Reader
	isLeft := in.File.Compression == "" && (in.File.MayGrow || in.File.HasGrown())
	switch {
	case isOwn && isLeft:
		in.Tell(leftUnended)
	case isOwn:
		in.Tell(readUnended)
	}
	return isLeft
}

func isWholeJSON(line string) bool {
	return json.Valid([]byte(strings.TrimPrefix(line, input.ByteOrderMark)))
}
