package number

import (
	"math/rand/v2"
	"testing"

	"mapreduce/mr/internal/base/sys"
)

func TestARunReadsWhatShortDoes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	read, loadable := 0, 0
	for range 50_000 {
		const others = "..-,/:\x00\xb0\xff"
		page := make([]byte, 40)
		for i := range page {
			page[i] = byte('0' + r.IntN(10))
			if r.IntN(7) == 0 {
				page[i] = others[r.IntN(1+r.IntN(len(others)))]
			}
		}
		text, scale := string(page)[:1+r.IntN(18)], r.IntN(10)
		if sys.CanLoad16(text) {
			loadable++
		}
		var got [1]int64
		if Point.Run(got[:], []string{text}, scale) == 0 {
			continue
		}
		read++
		want, places, ok := Point.shortByBytes(text)
		if !ok || places > scale || got[0] != want*powersOfTen[scale-places] {
			t.Fatalf("%q at the scale %d is %d, but by bytes %d at the scale %d (%v)", text, scale, got[0], want, places, ok)
		}
	}
	if read < loadable/5 {
		t.Errorf("only %d of %d texts were read", read, loadable)
	}
}
