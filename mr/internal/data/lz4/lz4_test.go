package lz4

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"mapreduce/mr/internal/data/lz77/lz77test"
)

// compress returns the raw block that the lz4 program makes of up to 8 MiB of text. The program's legacy format is
// a magic number, then each block after its size.
func compress(t testing.TB, text []byte, level int) []byte {
	file := lz77test.Pipe(t, text, "lz4", "-c", "-l", fmt.Sprint(-level))
	if len(file) != 8+int(binary.LittleEndian.Uint32(file[4:])) {
		t.Fatal("lz4 did not write exactly one block")
	}
	return file[8:]
}

func TestDecodeReadsWhatTheProgramWrites(t *testing.T) {
	for seed := range 96 {
		r := rand.New(rand.NewPCG(uint64(seed), 0))
		text := lz77test.Text(r, 1+r.IntN(1<<(4+r.IntN(15))))
		block := compress(t, text, 1+seed%12)
		got := make([]byte, len(text))
		if err := Decode(got, block); err != nil || !bytes.Equal(got, text) {
			t.Fatalf("seed %d: the text differs, with the error %v", seed, err)
		}
		if Decode(got[1:], block) == nil || Decode(append(got, 0), block) == nil {
			t.Fatalf("seed %d: a wrong length is accepted", seed)
		}
		for range 20 {
			if Decode(got, block[:r.IntN(len(block))]) == nil {
				t.Fatalf("seed %d: a block that is cut off is accepted", seed)
			}
			checkIgnoresOldBytes(t, lz77test.Damage(r, block), len(text))
		}
	}
}

func TestDecodeNamesWhatIsWrong(t *testing.T) {
	for _, c := range []struct {
		block string
		size  int
		want  string
	}{
		{"\x00", 0, "<nil>"},
		{"", 0, "cut off"},
		{"\xf0\xff", 300, "cut off"},
		{"\x10a\x01", 5, "cut off"},
		{"\x1fa\x01\x00\xff", 275, "cut off"},
		{"\x10a\x00\x00\x00", 5, "outside the text"},
		{"\x10a\x02\x00\x00", 5, "outside the text"},
		{"\x10a\x01\x00\x00", 4, "more bytes than expected"},
		{"\x10a", 2, "holds 1 bytes, where 2"},
	} {
		if err := Decode(make([]byte, c.size), []byte(c.block)); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%q: got %v, want %q", c.block, err, c.want)
		}
	}
}

// checkIgnoresOldBytes checks that any block is either refused or decides every byte of its text.
func checkIgnoresOldBytes(t *testing.T, block []byte, size int) {
	zeros := make([]byte, size)
	ones := bytes.Repeat([]byte{1}, size)
	if Decode(zeros, block) == nil && (Decode(ones, block) != nil || !bytes.Equal(zeros, ones)) {
		t.Fatal("the text depends on what the buffer held before")
	}
}

func FuzzDecode(f *testing.F) {
	r := rand.New(rand.NewPCG(1, 0))
	for range 10 {
		text := lz77test.Text(r, 1+r.IntN(2000))
		f.Add(compress(f, text, 1), uint16(len(text)))
	}
	f.Fuzz(func(t *testing.T, block []byte, size uint16) { checkIgnoresOldBytes(t, block, int(size)) })
}
