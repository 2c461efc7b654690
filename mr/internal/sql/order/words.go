package order

import (
	"encoding/binary"
	"math"
	"slices"

	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/data/number"
	"mapreduce/mr/internal/sql/vector"
)

// The key of a time, and that of nearly any number, is one word. This file makes such keys a column at a time.

func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

func (c *column) nullWord() uint64 {
	if c.NullsFirst {
		return 0
	}
	return math.MaxUint64
}

// Words returns an integer for each of n values, such that the integers sort as the values do in the encoder's first
// column. It returns nil if some value, such as a text, needs more than 64 bits for that. The result is valid until
// the encoder is used again.
func (e *Encoder) Words(v *vector.Vector, n int) []uint64 {
	c := &e.columns[0]
	c.prepare(v)
	c.makeWords(n)
	if len(c.words) == 0 {
		return nil
	}
	return c.words
}

// makeWords sets c.words, or leaves it empty if any of n keys is not one word long.
func (c *column) makeWords(n int) {
	v, words := c.values, resize(c.words, n)
	c.words = words[:0]
	switch {
	case c.style == integerStyle && v.Form == vector.Ints:
		for row := range words {
			words[row] = uint64(v.Ints[row]) + zero
		}
	case c.style != numberStyle || v.Form != vector.Ints || !decimalWords(words, v.Ints, int(v.Scale)):
		return
	}
	for row := 0; c.Descending && row < n; row++ {
		words[row] = ^words[row]
	}
	for row, mark := range v.Marks[:min(n, len(v.Marks))] {
		if mark == vector.IsNull {
			words[row] = c.nullWord()
		}
	}
	c.words = words
}

// isPlain reports whether all that a column adds to the end of each key, in the mode AsTyped, is one zero.
func (c *column) isPlain(n int) bool {
	const ones = 0x0101010101010101
	for _, text := range c.given.Texts[:n] {
		if uint(len(text)-1) >= 8 || !sys.CanLoad16(text) {
			if !isPlainInteger(text) {
				return false
			}
			continue
		}
		word, _ := sys.Load16(text)
		digits := (word ^ '0'*ones) << ((64 - 8*len(text)) & 63)
		if !number.AreDigits(digits) || uint8(word) == '0' {
			return false
		}
	}
	return true
}

// encodeWords is the rest of Encode if all the keys have one length. It reports whether they do.
func (e *Encoder) encodeWords(n int) bool {
	values, spellings := 8*len(e.columns), 0
	for i := range e.columns {
		c := &e.columns[i]
		isSpelt := e.mode == AsTyped && c.Type.Field
		if len(c.words) == 0 || isSpelt && !c.isPlain(n) {
			return false
		}
		if isSpelt {
			spellings++
		}
	}
	width := values + spellings
	bytes := resize(e.bytes, n*width)
	if spellings > 0 {
		clear(bytes)
	}
	for i := range e.columns {
		for row, word := range e.columns[i].words {
			binary.BigEndian.PutUint64(bytes[row*width+8*i:], word)
		}
	}
	ends, lengths := resize(e.ends, n+1), resize(e.values, n)
	ends[0] = 0
	for row := range lengths {
		ends[row+1], lengths[row] = (row+1)*width, values
	}
	e.bytes, e.ends, e.values = bytes, ends, lengths
	return true
}
