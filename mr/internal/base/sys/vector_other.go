//go:build !linux || !amd64 || purego

package sys

func markWords(marks []uint64, text string, a, b, low byte) {
	for i := range marks {
		marks[i] = markWord(text[64*i:64*i+64], a, b, low)
	}
}

func copyPlain(dst []byte, text string) int { return copyPlainWords(dst, text) }

func (s *Separators) findInWords(string, int, int, byte) int { return 0 }
