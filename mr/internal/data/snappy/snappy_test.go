package snappy

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"mapreduce/mr/internal/data/lz77/lz77test"
)

// reference applies a function of the reference library, compress or uncompress, to each input.
func reference(t *testing.T, function string, inputs [][]byte) (outputs [][]byte) {
	const python = "/usr/bin/python3" // Debian's modules are installed for this one, which may not be first on PATH.
	if exec.Command(python, "-c", "import snappy").Run() != nil {
		t.Skip("python3-snappy is not installed")
	}
	const script = `
import snappy, sys
while size := sys.stdin.buffer.read(4):
    output = getattr(snappy, sys.argv[1])(sys.stdin.buffer.read(int.from_bytes(size, "little")))
    sys.stdout.buffer.write(len(output).to_bytes(4, "little") + output)
`
	var stream []byte
	for _, input := range inputs {
		stream = binary.LittleEndian.AppendUint32(stream, uint32(len(input)))
		stream = append(stream, input...)
	}
	stream = lz77test.Pipe(t, stream, python, "-c", script, function)
	for range inputs {
		end := 4 + binary.LittleEndian.Uint32(stream)
		outputs = append(outputs, stream[4:end])
		stream = stream[end:]
	}
	return outputs
}

func randomTexts() (texts [][]byte) {
	r := rand.New(rand.NewPCG(1, 0))
	for range 400 {
		texts = append(texts, lz77test.Text(r, r.IntN(1<<r.IntN(20))))
	}
	return texts
}

func TestDecodeReadsWhatTheReferenceWrites(t *testing.T) {
	texts := randomTexts()
	for i, block := range reference(t, "compress", texts) {
		got := make([]byte, len(texts[i]))
		if err := Decode(got, block); err != nil || !bytes.Equal(got, texts[i]) {
			t.Fatalf("text %d differs, with the error %v", i, err)
		}
	}
}

func TestAppendIsReadByTheReferenceAndIsAboutAsSmall(t *testing.T) {
	texts := randomTexts()
	var blocks [][]byte
	for _, text := range texts {
		block, kept := bytes.CutPrefix(Append([]byte("before"), text), []byte("before"))
		if !kept {
			t.Fatal("Append changed the start of dst")
		}
		blocks = append(blocks, block)
	}
	for i, got := range reference(t, "uncompress", blocks) {
		if !bytes.Equal(got, texts[i]) {
			t.Fatalf("text %d differs", i)
		}
	}
	ours := len(bytes.Join(blocks, nil))
	theirs := len(bytes.Join(reference(t, "compress", texts), nil))
	if ours > theirs+theirs/20 {
		t.Errorf("the blocks take %d bytes, and the reference's %d", ours, theirs)
	}
}

func TestDecodeReadsElementsThatEncodersSeldomWrite(t *testing.T) {
	const elements = "\xf8\x01\x00\x00ab" + "\xfc\x00\x00\x00\x00c" + "\x13\x03\x00\x00\x00" + "\x02\x01\x00"
	want := strings.Repeat("abcabcabb", 20)
	got := make([]byte, len(want))
	block := append(binary.AppendUvarint(nil, uint64(len(want))), strings.Repeat(elements, 20)...)
	if err := Decode(got, block); err != nil || string(got) != want {
		t.Errorf("got %q and the error %v", got, err)
	}
}

func TestDecodeNamesWhatIsWrong(t *testing.T) {
	for _, c := range []struct {
		block string
		size  int
		want  string
	}{
		{"", 0, "does not start with a length"},
		{"\xff\xff\xff\xff\x0f", 1, "holds 4294967295 bytes, where 1"},
		{"\x02\x00a", 2, "cut off"},
		{"\x02\x04a", 2, "cut off"},
		{"\x05\x00a\x01", 5, "cut off"},
		{"\x01\xfc\xff\xff\xff\xff", 1, "more than its stated length"},
		{"\x02\x00a\x01\x01", 2, "more than its stated length"},
		{"\x05\x00a\x01\x00", 5, "outside the text"},
		{"\x05\x00a\x01\x02", 5, "outside the text"},
	} {
		if err := Decode(make([]byte, c.size), []byte(c.block)); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%q: got %v, want %q", c.block, err, c.want)
		}
	}
}

func TestAReaderGivesTheTextOfALongBlockAndNoticesACut(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for range 8 {
		text := lz77test.Text(r, r.IntN(1<<20))
		block := Append(nil, text)
		if got, err := io.ReadAll(NewReader(bytes.NewReader(block), len(text))); err != nil || !bytes.Equal(got, text) {
			t.Fatalf("a text of %d bytes differs, with the error %v", len(text), err)
		}
		if _, err := io.ReadAll(NewReader(bytes.NewReader(block[:r.IntN(len(block))]), len(text))); err == nil {
			t.Fatal("a block that was cut off gave no error")
		}
	}
}

// FuzzDecode takes its input once as a text, which must survive both directions, and once as a block, which must
// either be refused or decide every byte of its text.
func FuzzDecode(f *testing.F) {
	r := rand.New(rand.NewPCG(1, 0))
	for range 50 {
		block := Append(nil, lz77test.Text(r, r.IntN(2000)))
		f.Add(block)
		f.Add(lz77test.Damage(r, block))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		got := make([]byte, len(data))
		if err := Decode(got, Append(nil, data)); err != nil || !bytes.Equal(got, data) {
			t.Fatalf("the text differs, with the error %v", err)
		}
		size, _ := binary.Uvarint(data)
		zeros := make([]byte, min(size, 1<<16))
		ones := bytes.Repeat([]byte{1}, len(zeros))
		if Decode(zeros, data) == nil && (Decode(ones, data) != nil || !bytes.Equal(zeros, ones)) {
			t.Fatal("the text depends on what the buffer held before")
		}
		streamed, err := io.ReadAll(NewReader(bytes.NewReader(data), len(zeros)))
		if isSound := Decode(zeros, data) == nil; isSound != (err == nil) || isSound && !bytes.Equal(streamed, zeros) {
			t.Fatalf("a Reader disagrees with Decode, with the error %v", err)
		}
	})
}
