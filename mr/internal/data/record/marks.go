package record

import (
	"math/bits"
	"slices"

	"mapreduce/mr/internal/base/sys"
)

// marks has a bit for each byte of a text that may end a field or a string, so that a scanner can leap from
// one to the next.
type marks []uint64

// find marks the bytes a and b, and those up to low. The end of the text is marked too.
func (m *marks) find(text string, a, b, low byte) {
	words := len(text)/64 + 1
	*m = append(slices.Grow((*m)[:0], words+1)[:words], 0) // next looks one word ahead.
	sys.Mark(*m, text, a, b, low)
	(*m)[words-1] |= 1 << (len(text) % 64)
}

// next returns the first mark at or after pos, which is not past the end.
func (m marks) next(pos int) int {
	for ; ; pos += 64 {
		// Joining two words spares a branch that no processor could guess.
		if word := m[pos>>6]>>(pos&63) | m[pos>>6+1]<<1<<(^pos&63); word != 0 {
			return pos + bits.TrailingZeros64(word)
		}
	}
}
