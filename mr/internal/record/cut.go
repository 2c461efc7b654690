package record

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	"mapreduce/mr/internal/input"
	"mapreduce/mr/internal/lines"
	"mapreduce/mr/internal/sys"
)

// A CSV row may span lines, so a piece's first line may be the rest of a row that
// belongs to the piece before, and its last row may run on past its end.

// readCSV takes the rows that start in the piece.
func (s *tableScanner) readCSV(in input.Reader) error {
	if in.Every > 0 {
		return s.sampleCSV(in)
	}
	var (
		pending input.Block // a row whose quote is still open
		carried []byte      // its text, and the blocks since
		started bool
		foreign bool // pending is the rest of a row of the piece before
	)
	end := max(in.End, s.Layout.first+1)
	if in.File.Compression != "" {
		end = 1 << 62
	}
	take := func(b input.Block) error {
		if s.load(b); foreign {
			// Any fault in it is for its own piece to tell.
			next, fault := s.row(0)
			if s.fields = s.fields[:0]; fault == errLongQuote {
				return input.ErrEnough
			} else if fault == errOpenQuote {
				carried, pending = []byte(b.Text), b
				return nil
			}
			foreign, b = false, in.From(b, next)
			s.load(b)
		}
		pos, err := s.scan(0, int(min(end-b.Offset, int64(len(b.Text)))))
		if err = cmp.Or(err, s.flush()); err != nil || b.Offset+int64(pos) >= end {
			return cmp.Or(err, input.ErrEnough)
		}
		if pending, carried = in.From(b, pos), nil; len(pending.Text) > lines.MaxLength {
			return s.fail(pos, errors.New("the row is longer than the limit of 256 MiB"))
		}
		carried = append(carried, pending.Text...)
		return nil
	}

	in.Overrun = true
	finished := false
	err := in.Blocks(func(b input.Block) (err error) {
		defer func() { finished = err != nil }()
		if b = in.Between(b, s.Layout.start, b.Offset+int64(len(b.Text))); b.Text == "" {
			return nil
		}
		if !started && b.Offset >= end {
			return input.ErrEnough
		}
		if !started {
			started = true
			if foreign, err = s.startsInQuotes(in, b.Offset); err != nil {
				return err
			} else if foreign { // With its opening quote put back, it reads as a row.
				return take(input.Block{Text: `"` + b.Text, Offset: b.Offset - 1})
			}
		}
		if len(carried) == 0 {
			return take(b)
		}
		// A long row is scanned again only when it has doubled, so that the work stays linear.
		if carried = append(carried, b.Text...); len(carried) < 2*len(pending.Text) {
			return nil
		}
		return take(input.Block{Text: sys.String(carried), Offset: pending.Offset, Line: pending.Line})
	})
	if err != nil || finished || len(carried) == 0 {
		return err
	}
	if err = take(input.Block{Text: sys.String(carried), Offset: pending.Offset, Line: pending.Line}); err == nil && len(carried) > 0 && !foreign {
		return s.fail(int(pending.Offset-s.at.Block.Offset), errOpenQuote)
	}
	if errors.Is(err, input.ErrEnough) {
		return nil
	}
	return err
}

// sampleCSV takes each window's lines for rows. A sample only balances partitions, so it may be wrong now and then.
func (s *tableScanner) sampleCSV(in input.Reader) error {
	return in.Blocks(func(b input.Block) error {
		s.load(in.Between(b, s.Layout.start, b.Offset+int64(len(b.Text))))
		_, err := s.scan(0, len(s.text))
		return cmp.Or(err, s.flush())
	})
}

// A quoting is what one reading of the bytes so far says of the next.
type quoting struct {
	inside bool
	// closed is the offset of the last closing quote. Another right after it makes the two a doubled quote.
	closed int64
	opened int64 // the offset of the opening one
	// refuted says that this reading has a field past the limit. If it is the true one, the job fails anyway.
	refuted bool
}

// startsInQuotes decides exactly whether the line at an offset is part of a quoted field.
//
// It starts some way back, where it cannot know the state, and so follows every
// possible one. They mostly agree after the first quoted field. Where there are no
// quotes, the reading that is within them ends when it passes MaxQuoted. If the
// readings still differ at the offset, it starts further back, and at worst at the first row.
func (s *tableScanner) startsInQuotes(in input.Reader, offset int64) (inside bool, err error) {
	const near = 16 << 10
	if offset <= s.Layout.start {
		return false, nil
	}
	err = in.WithFile(func(file input.Handle) error {
		for back := int64(near); ; back = max(4*back, MaxQuoted+near) {
			from := max(offset-back, s.Layout.start)
			readings := []quoting{{closed: -2}, {inside: true, opened: from}, {closed: from - 1, opened: from}}
			if from == s.Layout.start {
				readings = readings[:1]
			}
			if err := s.follow(in, file, from, offset, readings); err != nil {
				return &input.Error{Name: in.File.Name, Err: err}
			}
			readings = slices.DeleteFunc(readings, func(q quoting) bool { return q.refuted || q.inside && offset-q.opened > MaxQuoted })
			inside = len(readings) > 0 && readings[0].inside
			if !slices.ContainsFunc(readings, func(q quoting) bool { return q.inside != inside }) {
				return nil
			}
		}
	})
	return inside, err
}

// follow takes each reading through the quotes in a range of the file.
func (s *tableScanner) follow(in input.Reader, file input.Handle, from, to int64, readings []quoting) error {
	buf := make([]byte, min(to-from, 128<<10)+1)
	for from < to {
		// Each chunk starts with the byte before it, which tells whether a quote starts a field.
		chunk, skip := buf[:min(int64(len(buf)), to-from+1)], int64(0)
		if from == s.Layout.start {
			chunk[0], skip = '\n', 1
		}
		if _, err := file.ReadAt(chunk[skip:], from-1+skip); cmp.Or(err, in.Meter.Step()) != nil {
			return cmp.Or(err, in.Meter.Err())
		}
		for i := 1; ; i++ {
			quote := bytes.IndexByte(chunk[i:], '"')
			if quote < 0 {
				break
			}
			i += quote
			at, before := from-1+int64(i), chunk[i-1]
			for r := range readings {
				switch q := &readings[r]; {
				case q.inside:
					q.inside, q.closed, q.refuted = false, at, q.refuted || at-q.opened > MaxQuoted
				case q.closed == at-1:
					q.inside = true
				case before == s.delimiter || before == '\n' || before == '\r' && s.crEnds:
					q.inside, q.opened = true, at
				}
			}
		}
		from += int64(len(chunk) - 1)
	}
	return nil
}
