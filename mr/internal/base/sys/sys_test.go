package sys

import (
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"syscall"
	"testing"
)

// guardedPage returns memory that an unreadable page follows, so a stray load or store would crash.
func guardedPage(t *testing.T) []byte {
	page := os.Getpagesize()
	mem, err := Reserve(2 * page)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = Release(mem) })
	if err := syscall.Mprotect(mem[page:], syscall.PROT_NONE); err != nil {
		t.Fatal(err)
	}
	return mem[:page:page]
}

func TestCopyPlainStopsAtEachSpecialByteUpToTheEndOfMemory(t *testing.T) {
	src, dst := guardedPage(t), guardedPage(t)
	r := rand.New(rand.NewPCG(1, 1))
	for range 200_000 {
		tail := src[len(src)-100:]
		for i := range tail {
			tail[i] = 'a' + byte(i%26)
		}
		tail[r.IntN(100)], tail[r.IntN(100)] = byte(r.IntN(256)), byte(r.IntN(256))
		start := r.IntN(101)
		text := tail[start : start+r.IntN(101-start)]
		want := slices.IndexFunc(text, func(c byte) bool { return c < ' ' || c > 0x7f || c == '"' || c == '\\' })
		if want < 0 {
			want = len(text)
		}
		room := dst[len(dst)-len(text)-PlainSlack:]
		for twin, copyPlain := range []func([]byte, string) int{CopyPlain, copyPlainWords} {
			clear(room)
			if n := copyPlain(room, String(text)); n != want || !slices.Equal(room[:n], text[:n]) {
				t.Fatalf("of %q, twin %d copied %q, want %d bytes", text, twin, room[:n], want)
			}
		}
	}
}

// Copy16 is what the portable twin does.
func TestLoad16AgreesWithItsTwinUpToTheEndOfMemory(t *testing.T) {
	mem := guardedPage(t)
	page := len(mem)
	_, _ = rand.NewChaCha8([32]byte{}).Read(mem[:page])
	compared := 0
	for start := page - 64; start < page; start++ {
		for end := start + 1; end <= min(start+20, page); end++ {
			s := String(mem[start:end])
			if s != string(mem[start:end]) {
				t.Fatalf("String gave %q", s)
			}
			if !CanLoad16(s) {
				continue
			}
			lo, hi := Load16(s)
			lo, hi = lo&(1<<(8*min(len(s), 8))-1), hi&(1<<(8*max(len(s)-8, 0))-1)
			if wantLo, wantHi := Copy16(s); lo != wantLo || hi != wantHi {
				t.Fatalf("%q loads as %x %x, want %x %x", s, lo, hi, wantLo, wantHi)
			}
			compared++
		}
	}
	if compared < 900 {
		t.Errorf("only %d strings could be loaded", compared)
	}
}

func TestPrefetchChangesNothingWhateverTheOffsets(t *testing.T) {
	mem, offsets := []uint32{1, 2, 3}, []uint64{0, 5, 1 << 40, math.MaxUint64}
	Prefetch(mem, offsets)
	Prefetch[byte](nil, offsets)
	Prefetch(mem, nil)
	if !slices.Equal(mem, []uint32{1, 2, 3}) || !slices.Equal(offsets, []uint64{0, 5, 1 << 40, math.MaxUint64}) {
		t.Errorf("they became %v and %v", mem, offsets)
	}
}

func TestMark(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for length := range 300 {
		text, a, b, low := make([]byte, length), byte(r.IntN(256)), byte(r.IntN(256)), byte(r.IntN(128))
		for i := range text {
			text[i] = []byte{a, b, low, low + 1, byte(r.IntN(256)), byte(r.IntN(256))}[r.IntN(6)]
		}
		marks := slices.Repeat([]uint64{math.MaxUint64}, length/64+1)
		Mark(marks, string(text), a, b, low)
		for i := range 64 * len(marks) {
			if want := i < length && (text[i] == a || text[i] == b || text[i] <= low); marks[i/64]>>(i%64)&1 == 1 != want {
				t.Fatalf("byte %d of %q, for %q, %q and up to %q", i, text, a, b, low)
			}
		}
	}
}
