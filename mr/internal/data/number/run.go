package number

import "mapreduce/mr/internal/base/sys"

// Run is [Notation.Short] for a column. It reads the texts at the start of a list for as long as they are short, have
// no sign, and have at most scale digits after the point. It sets each one's digits at that scale, and returns how many
// it has read.
func (n Notation) Run(digits []int64, texts []string, scale int) (count int) {
	switch {
	case scale == 0:
		return runOfIntegers(digits[:len(texts)], texts)
	case scale <= 8 && (n == Point || n == GroupedPoint):
		return runOfDecimals(digits[:len(texts)], texts, scale)
	}
	return 0
}

// AreDigits reports whether all bytes of a word are at most 9, as those of eight digits are once each has lost its '0'.
func AreDigits(word uint64) bool { return (word|(word+0x7676767676767676))&0x8080808080808080 == 0 }

func runOfIntegers(digits []int64, texts []string) (count int) {
	for i, text := range texts {
		if uint(len(text)-1) >= 8 || !sys.CanLoad16(text) {
			return i
		}
		word, _ := sys.Load16(text)
		word = (word ^ zeros) << ((64 - 8*len(text)) & 63)
		if !AreDigits(word) {
			return i
		}
		digits[i] = valueOf(word, 8)
	}
	return len(texts)
}

// firstBytes has, for each count, the mask that keeps so many bytes of a word.
var firstBytes = [16]uint64{0, 1<<8 - 1, 1<<16 - 1, 1<<24 - 1, 1<<32 - 1, 1<<40 - 1, 1<<48 - 1, 1<<56 - 1, 1<<64 - 1}

func runOfDecimals(digits []int64, texts []string, scale int) (count int) {
	unit := powersOfTen[scale]
	for i, text := range texts {
		if text == "" || !sys.CanLoad16(text) {
			return i
		}
		lo, hi := sys.Load16(text)
		lo, hi = lo^zeros, hi^zeros
		whole := min(leadingDigits(lo), len(text))
		places := max(len(text)-whole-1, 0)
		fromPoint := lo >> (8 * whole & 63)
		fraction := (fromPoint>>8 | hi<<((56-8*whole)&63)) & firstBytes[places&15]
		hasPoint := uint8(fromPoint) == '.'^'0' && places > 0
		if uint(whole-1) >= 7 || places > scale || !AreDigits(fraction) || !hasPoint && whole < len(text) {
			return i
		}
		digits[i] = valueOf(lo, whole)*unit + valueOf(fraction, scale)
	}
	return len(texts)
}
