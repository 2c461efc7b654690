package encoding

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestHybridRoundTrip(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for width := range 33 {
		var values []uint32
		for range 1000 {
			repeats := 1 + rng.IntN(60)*(rng.IntN(20)/19)
			values = append(values, slices.Repeat([]uint32{uint32(rng.Uint64N(1 << width))}, repeats)...)
		}
		h := NewHybrid(AppendHybrid(nil, values, width), width)
		for len(values) > 0 {
			got := make([]uint32, min(rng.IntN(70), len(values)))
			want := values[:len(got)]
			values = values[len(got):]
			if rng.IntN(3) == 0 {
				if err := h.Skip(len(got)); err != nil {
					t.Fatal(err)
				}
			} else if err := h.Decode(got); err != nil || !slices.Equal(got, want) {
				t.Fatalf("width %d: %v (%v), want %v", width, got, err, want)
			}
		}
		if err := h.Skip(8); err != ErrDamaged {
			t.Errorf("width %d, past the end: %v", width, err)
		}
	}
}

func TestBitOrders(t *testing.T) {
	for name, h := range map[string]Hybrid{
		"lowest first":  NewHybrid([]byte{3, 0b00_001_110, 0b0000000_1}, 3), // with no padding
		"highest first": NewBitPacked([]byte{0b110_001_10, 0b0_0000000}, 3, 3),
	} {
		got := make([]uint32, 3)
		if err := h.Decode(got); err != nil || !slices.Equal(got, []uint32{6, 1, 4}) {
			t.Errorf("%s: %v, %v", name, got, err)
		}
	}
}

// deltas encodes a first value, and then values that each differ from the one before by step.
func deltas(count, zigzagStep byte, zigzagFirst ...byte) []byte {
	return slices.Concat([]byte{0x80, 1, 4, count}, zigzagFirst, []byte{zigzagStep, 0, 0, 0, 0})
}

func TestDeltaIntsWrapAround(t *testing.T) {
	d, err := NewDeltaInts(deltas(2, 2, 0xfe, 0xff, 0xff, 0xff, 0x0f), 4)
	if err != nil {
		t.Fatal(err)
	}
	got := make([]int64, 2)
	if err := d.Decode(got); err != nil || !slices.Equal(got, []int64{math.MaxInt32, math.MinInt32}) {
		t.Errorf("%v, %v", got, err)
	}
	if err := d.Skip(1); err != ErrDamaged {
		t.Errorf("past the end: %v", err)
	}
}

func TestDeltaArraysKeepToTheirLimit(t *testing.T) {
	data := slices.Concat(deltas(3, 2, 0), deltas(3, 0, 2), []byte("abc"))
	for limit, want := range map[int]error{6: nil, 5: ErrTooLarge} {
		d, err := NewDeltaArrays(data, 0, limit)
		if err != nil {
			t.Fatal(err)
		}
		got := make([]string, 3)
		err = d.Decode(got)
		if err != want || err == nil && !slices.Equal(got, []string{"a", "ab", "abc"}) {
			t.Errorf("limit %d: %q, %v", limit, got, err)
		}
	}
}
