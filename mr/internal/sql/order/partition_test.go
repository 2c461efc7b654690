package order

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestRangesCountTheBoundsUpToAKey(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	key := func() string {
		return []string{"", "a", "a\x00", "b", "commonword"}[r.IntN(5)] + "\x00ab\xff"[r.IntN(4):][:r.IntN(2)]
	}
	for count := range 40 {
		bounds := make([]string, count)
		for i := range bounds {
			bounds[i] = key()
		}
		slices.Sort(bounds)
		ranges := NewRanges(bounds)
		for range 50 {
			k := key()
			want := len(slices.DeleteFunc(slices.Clone(bounds), func(bound string) bool { return bound > k }))
			if got := ranges.Find(k); got != want {
				t.Fatalf("%q is in range %d of %q, want %d", k, got, bounds, want)
			}
		}
	}
}

func TestHashSpreadsNumbersEvenly(t *testing.T) {
	for _, step := range []int64{1, 10, 1 << 20, 1e9} {
		var counts [10]int
		for i := range int64(10_000) {
			counts[Hash(string(appendDecimal(nil, i*step, 0)), len(counts))]++
			counts[Hash(string(binary.BigEndian.AppendUint64(nil, uint64(i*step))), len(counts))]++
		}
		if slices.Max(counts[:]) > 2200 {
			t.Errorf("multiples of %d are spread as %v", step, counts)
		}
	}
}
