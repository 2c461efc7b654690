package lz77

import (
	"bytes"
	"testing"
)

func TestAMatchEqualsCopyingByteByByte(t *testing.T) {
	const start = "0123456789abcdefghijklmnopqrstuvwxyzABCD"
	for distance := 1; distance <= len(start); distance++ {
		want := []byte(start)
		for length := range 100 {
			exact := append([]byte(start), make([]byte, length)...)
			Repeat(exact, len(start), distance, length)
			roomy := append([]byte(start), make([]byte, length+16)...)
			RepeatShort(roomy, len(start), distance, length)
			if !bytes.Equal(exact, want) || !bytes.HasPrefix(roomy, want) {
				t.Fatalf("distance %d, length %d: got %q and %q, want %q", distance, length, exact, roomy, want)
			}
			want = append(want, want[len(want)-distance])
		}
	}
}
