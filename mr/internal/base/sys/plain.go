package sys

import "encoding/binary"

// PlainSlack is how many bytes CopyPlain may overwrite beyond the length of its text.
const PlainSlack = 16

// CopyPlain copies text up to its first byte that is a control, a quote, a backslash or not ASCII,
// and returns how many bytes precede that. It may leave anything in the rest of dst[:len(text)+PlainSlack].
func CopyPlain(dst []byte, text string) int { return copyPlain(dst[:len(text)+PlainSlack], text) }

// copyPlainWords is CopyPlain eight bytes at a time. The assembly jumps to it near the end of a page.
func copyPlainWords(dst []byte, text string) int {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	n := 0
	for ; n+8 <= len(text); n += 8 {
		// Some top bit is set if any byte is special. Flipping bit 1 moves the quote next to the controls.
		w := binary.LittleEndian.Uint64([]byte(text[n : n+8]))
		if (w|(w^0x02*ones-0x21*ones)|(w^'\\'*ones-ones))&tops != 0 {
			break
		}
	}
	for n < len(text) && text[n]-' ' < 0x80-' ' && text[n] != '"' && text[n] != '\\' {
		n++
	}
	return copy(dst, text[:n])
}
