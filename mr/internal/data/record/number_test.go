package record

import (
	"math/rand/v2"
	"testing"
)

func TestShortAgreesWithReadingByBytes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	const alphabet = "0123456789012345678901234567899999..-/:, \x80\xb9\xff"
	text := make([]byte, 40)
	for range 300_000 {
		for i := range text {
			text[i] = alphabet[r.IntN(len(alphabet)-9*r.IntN(2))]
		}
		cell, n := string(text)[:r.IntN(20)], Numbers(r.IntN(4))
		digits, scale, ok := n.Short(cell)
		if wantDigits, wantScale, wantOK := n.shortByBytes(cell); digits != wantDigits || scale != wantScale || ok != wantOK {
			t.Fatalf("%q gives %d, %d, %v", cell, digits, scale, ok)
		}
	}
}
