package sys

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSeparatorsAreFoundAtEveryDensity(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	var s Separators
	for range 2000 {
		const special = ",\t\n\r\"\x00\xff"
		text, rarity, delimiter := make([]byte, r.IntN(400)), 1+r.IntN(12), special[r.IntN(2)]
		for i := range text {
			text[i] = 'a'
			if r.IntN(rarity) == 0 {
				text[i] = special[r.IntN(1+rarity*rarity%len(special))]
			}
		}
		start := r.IntN(len(text)/4 + 1)
		end := len(text) - r.IntN(len(text)/4+1)
		ends, others := []uint32{uint32(start - 1)}, []uint32{}
		for i := start; i < end; i++ {
			if text[i] == delimiter || text[i] == '\n' {
				ends = append(ends, uint32(i))
			}
			if text[i] == '"' || text[i] == '\r' || text[i] == '\n' {
				others = append(others, uint32(i))
			}
		}
		s.Find(string(text), start, end, delimiter)
		if !slices.Equal(s.Ends, ends) || !slices.Equal(s.Others, others) {
			t.Fatalf("in %q from %d to %d, found %v, want %v and %v", text, start, end, s, ends, others)
		}
	}
}
