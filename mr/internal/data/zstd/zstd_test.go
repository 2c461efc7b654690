package zstd

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"hash/crc32"
	"io"
	"math/big"
	"math/rand/v2"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"mapreduce/mr/internal/data/lz77/lz77test"
)

var rounds = flag.Int("rounds", 1, "how many times to repeat the comparisons with the zstd program")

func compress(t testing.TB, text []byte, options ...string) []byte {
	return lz77test.Pipe(t, text, "zstd", append([]string{"-c", "--single-thread"}, options...)...)
}

// randomOptions picks a level by its number, and at random the options that change the shape of a frame.
func randomOptions(r *rand.Rand, number, size int) []string {
	options := []string{"--ultra", fmt.Sprint(-(number % 23))}
	if number%23 == 0 {
		options = []string{fmt.Sprint("--fast=", 1+r.IntN(9))}
	}
	for _, option := range []string{"--no-check", "--no-content-size", "--no-compress-literals", "--zstd=mml=3",
		fmt.Sprint("--zstd=wlog=", 10+r.IntN(12)), "--target-compressed-block-size=1400"} {
		if r.IntN(5) == 0 {
			options = append(options, option)
		}
	}
	// Without the size, the highest levels spend a second on setting up tables.
	return append(options, fmt.Sprint("--stream-size=", size))
}

// readAll returns the text that a Reader gives. Bytes after the last frame are an error, as they are for a Decoder.
func readAll(data []byte, limit int64) ([]byte, error) {
	r := NewReader(iotest.HalfReader(bytes.NewReader(data)))
	text, err := io.ReadAll(io.LimitReader(r, limit))
	if rest, _ := io.ReadAll(r.Rest()); err == nil && len(rest) > 0 {
		err = errNotFrame
	}
	return text, err
}

// checkText checks that both a Decoder and a Reader turn data into want.
func checkText(t *testing.T, name any, d *Decoder, data, want []byte) {
	t.Helper()
	got := make([]byte, len(want))
	if err := d.Decode(got, data); err != nil || !bytes.Equal(got, want) {
		t.Fatalf("%v: the Decoder's text differs, with the error %v", name, err)
	}
	if got, err := readAll(data, int64(len(want))+1); err != nil || !bytes.Equal(got, want) {
		t.Fatalf("%v: the Reader's text differs, with the error %v", name, err)
	}
}

func TestEveryLevelOfTheProgramIsRead(t *testing.T) {
	var d Decoder
	for seed := range 5 * 23 * *rounds {
		r := rand.New(rand.NewPCG(uint64(seed), 0))
		text := lz77test.Text(r, r.IntN(1<<[]int{6, 10, 14, 18, 20}[seed%5]))
		options := randomOptions(r, seed, len(text))
		data := compress(t, text, options...)
		checkText(t, fmt.Sprint("seed ", seed, options), &d, data, text)
		if d.Decode(make([]byte, len(text)+1), data) == nil || len(text) > 0 && d.Decode(text[1:], data) == nil {
			t.Fatalf("seed %d: a wrong length is accepted", seed)
		}
	}
}

func TestDamagedDataIsRefusedOrReadAsTheProgramReadsIt(t *testing.T) {
	var d Decoder
	for seed := range 23 * *rounds {
		r := rand.New(rand.NewPCG(uint64(seed), 1))
		text := lz77test.Text(r, r.IntN(1<<(8+r.IntN(8))))
		data := compress(t, text, append(randomOptions(r, seed, len(text)), "--no-check")...)
		for range 20 {
			cut := data[:1+r.IntN(len(data)-1)]
			_, err := readAll(cut, 1<<20)
			if !errors.Is(err, io.ErrUnexpectedEOF) || !errors.Is(d.Decode(text, cut), io.ErrUnexpectedEOF) {
				t.Fatalf("seed %d: data that is cut off gives the error %v", seed, err)
			}
			damaged := lz77test.Damage(r, data)
			got, err := readAll(damaged, 1<<20)
			if err != nil {
				continue
			}
			program := exec.Command("zstd", "-dc", "--long=31")
			program.Stdin = bytes.NewReader(damaged)
			if want, err := program.Output(); err != nil || !bytes.Equal(got, want) {
				t.Fatalf("seed %d: damaged data is accepted, but the program's text differs (error %v)", seed, err)
			}
		}
	}
}

func TestMatchesReachAcrossManySegments(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	noise := make([]byte, 3<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	text := slices.Concat(noise, lz77test.Text(r, 2<<20), noise[1:], noise)
	for _, option := range []string{"--long=22", "--long=28", "--long=31"} {
		checkText(t, option, new(Decoder), compress(t, text, "-1", option), text)
	}
}

// The tests below write frames by hand, for what the program seldom or never writes.
const (
	magic      = "\x28\xb5\x2f\xfd"
	frameStart = magic + "\x00\x38" // with a window of 128 KiB, and no size or checksum
	skippable  = "\x5a\x2a\x4d\x18\x03\x00\x00\x00abc"
)

func blockHeader(kind, size int, last bool) string {
	header := size<<3 | kind<<1
	if last {
		header++
	}
	return string([]byte{byte(header), byte(header >> 8), byte(header >> 16)})
}

func lastBlock(content string) string {
	return blockHeader(compressedBlock, len(content), true) + content
}

func TestUnusualFramesAreRead(t *testing.T) {
	hello := frameStart + blockHeader(rawBlock, 5, true) + "hello"
	for name, c := range map[string]struct{ data, want string }{
		"several frames":    {skippable + hello + skippable + skippable + hello + skippable, "hellohello"},
		"only skippable":    {skippable, ""},
		"long skippable":    {skippable[:4] + "\x00\x00\x05\x00" + strings.Repeat("x", 5<<16) + hello, "hello"},
		"dictionary 0":      {magic + "\x03\x00\x00\x00\x00\x00" + hello[len(frameStart):], "hello"},
		"size in 8 bytes":   {magic + "\xe0\x05\x00\x00\x00\x00\x00\x00\x00" + hello[len(frameStart):], "hello"},
		"run of literals":   {frameStart + lastBlock("\x29z\x00"), "zzzzz"},
		"one-symbol tables": {frameStart + lastBlock("\x08a\x01\x54\x01\x00\x02\x01"), "aaaaaa"},
		"three-byte count": {frameStart + lastBlock("\x0d\xf0\x07a\xff\x00\x00\x54\x01\x00\x00\x01"),
			strings.Repeat("a", 4*0x7f00)},
	} {
		checkText(t, name, new(Decoder), []byte(c.data), []byte(c.want))
		if got := lz77test.Pipe(t, []byte(c.data), "zstd", "-dc"); string(got) != c.want {
			t.Errorf("%s: the program reads another text", name)
		}
	}
}

func TestTheWholeWindowIsKeptAsItSlides(t *testing.T) {
	const windowSize = 36 << 20
	// With a one-symbol table for offsets of 25 extra bits, the end mark and those bits read as the offset itself.
	match := binary.LittleEndian.AppendUint32([]byte("\x00\x01\x54\x00\x19\x00"), windowSize+3)
	data := []byte(magic + "\x00\x79")
	want := make([]byte, 0, 2*windowSize)
	for c := byte(0); len(want)+maxBlockSize+3 <= cap(want); c++ {
		data = append(append(data, blockHeader(runBlock, maxBlockSize, false)...), c)
		want = append(want, bytes.Repeat([]byte{c}, maxBlockSize)...)
		if len(want) >= windowSize {
			data = append(append(data, blockHeader(compressedBlock, len(match), false)...), match...)
			want = append(want, want[len(want)-windowSize:][:3]...)
		}
	}
	data = append(data, blockHeader(rawBlock, 0, true)...)
	got := crc32.NewIEEE()
	if _, err := io.Copy(got, NewReader(bytes.NewReader(data))); err != nil || got.Sum32() != crc32.ChecksumIEEE(want) {
		t.Errorf("the text differs, with the error %v", err)
	}
}

// A sequence with long codes takes more bits than one load gives.
func TestASequenceOfVeryManyBitsIsRead(t *testing.T) {
	data := magic + "\x00\x68" // a window of 8 MiB
	var want []byte
	for i := range 40 {
		data += blockHeader(runBlock, maxBlockSize, false) + string(rune('A'+i))
		want = append(want, bytes.Repeat([]byte{byte('A' + i)}, maxBlockSize)...)
	}
	stream := big.NewInt(1)
	push := func(value, width int) { stream.Lsh(stream, uint(width)).Add(stream, big.NewInt(int64(value))) }
	// Start in the default tables' states that have 15, 22 and 15 extra bits. They need 17 more for the next states.
	for field, extraBits := range [fieldCount]uint8{15, 22, 15} {
		a := &alphabets[field]
		var table fseTable
		table.build(a, a.defaultCounts, a.defaultLog)
		state := slices.IndexFunc(table.states[:], func(s fseState) bool { return s.extraBits == extraBits })
		push(state, int(a.defaultLog))
	}
	push(1<<19+3, 22)
	push(5, 15)
	push(7, 15)
	push(0, 17) // State 0 of each table makes a second sequence: no literals, and 3 bytes from the distance before.
	want = append(want, bytes.Repeat([]byte{'z'}, 1<<15+7)...)
	for range 1<<15 + 3 + 5 {
		want = append(want, want[len(want)-(1<<22+1<<19)])
	}
	want = append(want, bytes.Repeat(want[len(want)-1:], 3)...)
	bits := stream.Bytes()
	slices.Reverse(bits)
	data += lastBlock("\x7d\x00\x08z" + "\x02\x00" + string(bits))
	checkText(t, "long sequence", new(Decoder), []byte(data), want)
	if !bytes.Equal(lz77test.Pipe(t, []byte(data), "zstd", "-dc"), want) {
		t.Error("the program reads another text")
	}
}

func TestErrorsNameWhatIsWrong(t *testing.T) {
	empty := blockHeader(rawBlock, 0, true)
	abcd := frameStart + blockHeader(rawBlock, 4, true) + "abcd"
	for _, c := range []struct{ data, want string }{
		{"plain text", "not zstd data"},
		{skippable[:9], "unexpected EOF"},
		{magic + "\x08\x00" + empty, "reserved bit"},
		{magic + "\x01\x00\x07" + empty, "needs a dictionary (number 7)"},
		{magic + "\x20\x01" + empty, "stated length"},
		{magic + "\x04\x00" + empty + "abcd", "checksum"},
		{frameStart + blockHeader(3, 0, true), "reserved kind"},
		{frameStart + blockHeader(runBlock, maxBlockSize+1, true) + "a", "larger than 128 KiB"},
		{frameStart + lastBlock("\x08a\x01\x54\x01\x00\x34\xff\xff\x01"), "larger than 128 KiB"},
		{frameStart + lastBlock("\x28abc"), "literals do not fit"},
		{frameStart + lastBlock("\x13\x40\x00\x01\x00"), "Huffman code that was never given"},
		{frameStart + lastBlock("\x12\xc0\x00\x80\x00\x01\x00"), "Huffman code is invalid"},
		{frameStart + lastBlock("\x12\xc0\x00\x80\x10\x04\x00"), "literals has the wrong length"},
		{frameStart + lastBlock("\x00\x01\xfc\x01"), "FSE table that was never given"},
		{frameStart + lastBlock("\x00\x01\x54\x24\x00\x00\x01"), "FSE table is invalid"},
		{frameStart + lastBlock("\x08a\x01\x54\x01\x00\x02\x00"), "no end mark"},
		{frameStart + lastBlock("\x08a\x01\x54\x01\x00\x02\x02"), "sequences do not have their stated length"},
		{frameStart + lastBlock("\x08a\x01\x54\x02\x00\x02\x01"), "more literals"},
		{frameStart + lastBlock("\x00\x01\x54\x00\x01\x00\x03"), "outside the window"},        // a distance of 0
		{abcd + frameStart + lastBlock("\x00\x01\x54\x00\x00\x00\x01"), "outside the window"}, // in the frame before
	} {
		_, readErr := readAll([]byte(c.data), 1<<20)
		for _, err := range []error{readErr, new(Decoder).Decode(make([]byte, 1<<20), []byte(c.data))} {
			if !strings.Contains(fmt.Sprint(err), c.want) {
				t.Errorf("%q: got %v, want %q", c.data, err, c.want)
			}
		}
	}
}

func TestReaderPassesOnItsSourcesErrorAndLeavesTheRest(t *testing.T) {
	data := frameStart + blockHeader(rawBlock, 2, true) + "hi"
	broken := errors.New("broken")
	for n := range len(data) + 1 {
		src := io.MultiReader(strings.NewReader(data[:n]), iotest.ErrReader(broken))
		if _, err := io.ReadAll(NewReader(src)); err != broken {
			t.Errorf("after %d bytes: got the error %v", n, err)
		}
	}
	r := NewReader(strings.NewReader(data + "more"))
	text, err := io.ReadAll(r)
	rest, restErr := io.ReadAll(r.Rest())
	if string(text) != "hi" || string(rest) != "more" || cmp.Or(err, restErr) != nil {
		t.Errorf("got %q, then %q, with the errors %v and %v", text, rest, err, restErr)
	}
}

func TestReaderTakesMemoryOnlyForTheWindowThatIsUsed(t *testing.T) {
	run := blockHeader(runBlock, maxBlockSize, false) + "x"
	end := blockHeader(rawBlock, 0, true)
	for name, c := range map[string]struct {
		data  string
		limit uint64
		want  string
	}{
		"long text, 1 MiB window":  {magic + "\x00\x50" + strings.Repeat(run, 1000) + end, 12 << 20, "<nil>"},
		"short text, 2 GiB window": {magic + "\x00\xa8" + run + end, 1 << 20, "<nil>"},
		"larger window":            {magic + "\x00\xa9" + run + end, 1 << 20, "the limit is 2 GiB"},
		"enormous size":            {magic + "\xe0" + strings.Repeat("\xff", 8) + end, 1 << 20, "the limit is 2 GiB"},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := io.Copy(io.Discard, NewReader(strings.NewReader(c.data)))
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; used > c.limit || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: allocated %d bytes, with the error %v", name, used, err)
		}
	}
}

// FuzzDecode checks that nothing panics, and that a Decoder which has seen other data agrees with a fresh Reader.
func FuzzDecode(f *testing.F) {
	r := rand.New(rand.NewPCG(1, 3))
	for number := range 46 {
		text := lz77test.Text(r, r.IntN(3000))
		f.Add(compress(f, text, append(randomOptions(r, number, len(text)), "--no-check")...))
	}
	f.Add([]byte(skippable + frameStart + lastBlock("\x08a\x01\x54\x01\x00\x02\x01")))
	var d Decoder
	buffer := make([]byte, 1<<18)
	f.Fuzz(func(t *testing.T, data []byte) {
		want, err := readAll(data, int64(len(buffer)))
		if err != nil || len(want) == len(buffer) {
			_ = d.Decode(buffer[:min(len(want)+len(data), len(buffer))], data)
			return
		}
		if err := d.Decode(buffer[:len(want)], data); err != nil || !bytes.HasPrefix(buffer, want) {
			t.Fatalf("the Decoder's text differs, with the error %v", err)
		}
	})
}
