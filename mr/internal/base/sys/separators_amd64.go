//go:build linux && !purego

package sys

var hasWideVectors = checkWideVectors()

// checkWideVectors reports whether the processor has AVX2 and BMI1, and the system saves their registers.
func checkWideVectors() bool

// listSeparators appends to both lists for so many times 64 bytes, whose first has the given offset. It returns how
// many entries it has added to each.
//
//go:noescape
func listSeparators(ends, others []uint32, text string, words, offset int, delimiter byte) (moreEnds, moreOthers int)

// findInWords is Find for as many whole words of 64 bytes as there are. It returns how many bytes it has covered.
func (s *Separators) findInWords(text string, start, end int, delimiter byte) int {
	if !hasWideVectors {
		return 0
	}
	words := (end - start) / 64
	ends, others := listSeparators(s.Ends[1:], s.Others, text[start:], words, start, delimiter)
	s.Ends, s.Others = s.Ends[:1+ends], s.Others[:others]
	return 64 * words
}
