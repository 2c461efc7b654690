package table

import (
	"math/rand/v2"
	"regexp"
	"testing"

	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/data/number"
)

func TestPlainNumbersAreWhatTheirCommentSays(t *testing.T) {
	plain := regexp.MustCompile(`^-?(0|[1-9][0-9]*)(\.[0-9]*)?$`)
	r := rand.New(rand.NewPCG(1, 1))
	found := 0
	for range 20_000 {
		const others = ".-,e /:\x00\xb0\xff"
		page := make([]byte, 40)
		for i := range page {
			page[i] = byte('0' + r.IntN(10))
			if r.IntN(8) == 0 {
				page[i] = others[r.IntN(1+r.IntN(len(others)))]
			}
		}
		text := string(page)[:1+r.IntN(16)]
		got := plainNumbers([]string{text}, number.Point) == 1
		isLoadable := sys.CanLoad16(text) && sys.CanLoad16(text[min(1, len(text)-1):])
		if want := plain.MatchString(text); got && !want || want && !got && isLoadable {
			t.Fatalf("%q is plain: %v, want %v", text, got, want)
		}
		if plain.MatchString(text) {
			found++
		}
	}
	if found < 1000 {
		t.Errorf("only %d texts were plain", found)
	}
}
