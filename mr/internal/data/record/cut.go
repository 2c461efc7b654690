package record

import (
	"cmp"
	"errors"

	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/lines"
)

// A CSV row may span lines, so a piece's first line may be the rest of a row that
// belongs to the piece before, and its last row may run on past its end.

func readCSV(in input.Reader, out *batcher) error { return newTableScanner(out).readCSV(in) }

// readCSV takes the rows that start in the piece.
func (s *tableScanner) readCSV(in input.Reader) error {
	if in.Every > 0 {
		return s.sampleCSV(in)
	}
	var (
		pending      input.Block // a row whose quote is still open
		carried      []byte      // its text, and the blocks since
		started      bool
		inEarlierRow bool // the text so far is the end of a row that belongs to the previous piece
	)
	end := max(in.End, s.Layout.First+1)
	if in.File.IsSequential() {
		end = 1 << 62
	}
	take := func(b input.Block) error {
		s.load(b)
		if inEarlierRow {
			// The piece that owns this row reports any fault in it.
			s.needMarks()
			next, fault := s.row(0)
			s.fields = s.fields[:0]
			if fault == errLongQuote {
				return input.ErrEnough
			} else if fault == errOpenQuote {
				carried = []byte(b.Text)
				pending = b
				return nil
			}
			inEarlierRow = false
			b = in.From(b, next)
			s.load(b)
		}
		pos, err := s.scan(0, int(min(end-b.Offset, int64(len(b.Text)))))
		if err = cmp.Or(err, s.flush()); err != nil || b.Offset+int64(pos) >= end {
			return cmp.Or(err, input.ErrEnough)
		}
		pending = in.From(b, pos)
		carried = nil
		if len(pending.Text) > lines.MaxLength {
			return s.fail(pos, errors.New("the row is longer than the limit of 256 MiB"))
		}
		carried = append(carried, pending.Text...)
		return nil
	}

	in.Overrun = true
	finished := false
	err := in.Blocks(func(b input.Block) (err error) {
		defer func() { finished = err != nil }()
		b = in.Between(b, s.Layout.Start, b.Offset+int64(len(b.Text)))
		if b.Text == "" {
			return nil
		}
		if !started && b.Offset >= end {
			return input.ErrEnough
		}
		if !started {
			started = true
			if inEarlierRow, err = s.startsInQuotes(in, b.Offset); err != nil {
				return err
			} else if inEarlierRow { // With its opening quote put back, it reads as a row.
				return take(input.Block{Text: `"` + b.Text, Offset: b.Offset - 1})
			}
		}
		if len(carried) == 0 {
			return take(b)
		}
		// A long row is scanned again only when it has doubled, so that the work stays linear.
		carried = append(carried, b.Text...)
		if len(carried) < 2*len(pending.Text) {
			return nil
		}
		return take(input.Block{Text: sys.String(carried), Offset: pending.Offset, Line: pending.Line})
	})
	if err != nil || finished || len(carried) == 0 {
		return err
	}
	err = take(input.Block{Text: sys.String(carried), Offset: pending.Offset, Line: pending.Line})
	if err == nil && len(carried) > 0 && !inEarlierRow {
		return s.fail(int(pending.Offset-s.at.Block.Offset), s.withAdvice(errOpenQuote, pending.Text))
	}
	if errors.Is(err, input.ErrEnough) {
		return nil
	}
	return err
}

// sampleCSV takes each window's lines for rows. A sample only balances partitions, so it may be wrong now and then.
func (s *tableScanner) sampleCSV(in input.Reader) error {
	return in.Blocks(func(b input.Block) error {
		s.load(in.Between(b, s.Layout.Start, b.Offset+int64(len(b.Text))))
		_, err := s.scan(0, len(s.text))
		return cmp.Or(err, s.flush())
	})
}
