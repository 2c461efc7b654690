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

// list returns the places of all marks in order, in the memory of an earlier list. A scanner that stops at every mark
// is quicker with this, since finding one then need not wait for the one before.
func (m marks) list(places []int32) []int32 {
	const stride = 8 // So many places are written at once, needed or not, which spares a branch for each.
	places = places[:0]
	for i, word := range m {
		end := len(places) + bits.OnesCount64(word)
		places = slices.Grow(places, 64)
		for base, n := int32(64*i), len(places); n < end; n += stride {
			next := func() int32 {
				place := base + int32(bits.TrailingZeros64(word))
				word &= word - 1
				return place
			}
			to := (*[stride]int32)(places[n : n+stride])
			to[0], to[1], to[2], to[3] = next(), next(), next(), next()
			to[4], to[5], to[6], to[7] = next(), next(), next(), next()
		}
		places = places[:end]
	}
	return places
}
