package record

import (
	"slices"
	"strings"

	"mapreduce/mr/internal/data/input"
)

// A quoteGuess is one hypothesis about whether the text so far ends within a quoted field.
type quoteGuess struct {
	inside bool
	opened int64 // the offset of that field's opening quote
	// refuted says that under this guess a field is longer than MaxQuoted. The guess can be dropped, since the job
	// fails anyway if it is right.
	refuted bool
}

// startsInQuotes decides exactly whether the line at an offset is part of a quoted field.
//
// It scans from some lines back. The state there is unknown too, so it follows two guesses: inside quotes and
// outside. They usually agree after the first quoted field. In text with no quotes, the inside guess is refuted
// once it has run for MaxQuoted bytes. If both guesses survive and differ, it starts again further back, at worst
// from the first row.
func (s *tableScanner) startsInQuotes(in input.Reader, offset int64) (bool, error) {
	const near = 16 << 10
	for back := int64(near); offset > s.Layout.Start; back = max(4*back, MaxQuoted+near) {
		from := max(offset-back, s.Layout.Start)
		guesses := []quoteGuess{{}, {inside: true, opened: from}}
		if from == s.Layout.Start {
			guesses = guesses[:1]
		}
		c := newCutter(s.Dialect, in.Options)
		before := in.Aside(from, offset)
		if from == s.Layout.First {
			before.Start = 0 // The first line starts there, though its text comes after a hole or a byte order mark.
		}
		err := before.Blocks(func(b input.Block) error {
			c.text = b.Text
			for i := range guesses {
				c.follow(&guesses[i], b.Offset)
			}
			return in.Meter.Step()
		})
		guesses = slices.DeleteFunc(guesses, func(q quoteGuess) bool {
			return q.refuted || q.inside && offset-q.opened > MaxQuoted
		})
		if err != nil || len(guesses) < 2 || guesses[0].inside == guesses[1].inside {
			return len(guesses) > 0 && guesses[0].inside, err
		}
	}
	return false, nil
}

// follow updates a guess for each quote in the cutter's text. offset is the position of that text in the file.
func (c *cutter) follow(q *quoteGuess, offset int64) {
	for pos := 0; pos < len(c.text); {
		if q.inside {
			closing := c.closingQuote(c.text, pos)
			if closing == len(c.text) {
				return
			}
			q.refuted = q.refuted || offset+int64(closing)-q.opened > MaxQuoted
			q.inside = false
			pos = closing + 1
			continue
		}
		distance := strings.IndexByte(c.text[pos:], '"')
		if distance < 0 {
			return
		}
		quote := pos + distance
		if c.isInComment(pos, quote) {
			pos = c.lineAfter(quote)
			continue
		}
		q.inside = c.startsField(quote)
		q.opened = offset + int64(quote)
		pos = quote + 1
	}
}

// isInComment reports whether a comment starts between two places that are outside quotes, and reaches the second.
func (c *cutter) isInComment(from, to int) bool {
	for pos := to; c.comment != 0 && pos >= from; pos-- {
		if pos == 0 || c.isLineEnd(c.text[pos-1]) {
			return c.isComment(c.rowStart(pos))
		}
	}
	return false
}

// startsField reports whether a place that is outside quotes is the start of a field.
func (c *cutter) startsField(pos int) bool {
	before := c.text[:pos]
	if line := strings.TrimSuffix(before, input.ByteOrderMark); line == "" || c.isLineEnd(line[len(line)-1]) {
		return true
	}
	if c.Spaced {
		before = strings.TrimRight(before, " ")
	}
	return before != "" && before[len(before)-1] == c.Delimiter
}
