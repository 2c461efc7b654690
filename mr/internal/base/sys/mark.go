package sys

import "encoding/binary"

// Mark sets bit i%64 of marks[i/64] if byte i of the text is a, is b, or is at most
// low, and clears all others. marks must have len(text)/64 + 1 words, and low be below 0x80.
func Mark(marks []uint64, text string, a, b, low byte) {
	whole := len(text) / 64
	markWords(marks[:whole], text, a, b, low)
	marks[whole] = markWord(text[64*whole:], a, b, low)
}

// markWord returns the marks of up to 64 bytes of text. It tests eight bytes at a time while that many remain.
func markWord(text string, a, b, low byte) (marks uint64) {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	// above sets the top bit of each byte that is above a limit.
	above := func(w uint64, limit byte) uint64 { return w | (w&^tops + ones*uint64(0x7f-limit)) }
	i := 0
	for ; i+8 <= len(text); i += 8 {
		w := binary.LittleEndian.Uint64([]byte(text[i : i+8]))
		found := tops &^ (above(w^ones*uint64(a), 0) & above(w^ones*uint64(b), 0) & above(w, low))
		marks |= (found >> 7) * 0x0102040810204080 >> 56 << i // The product gathers the eight bits in its top byte.
	}
	for ; i < len(text); i++ {
		if c := text[i]; c == a || c == b || c <= low {
			marks |= 1 << i
		}
	}
	return marks
}
