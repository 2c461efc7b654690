package inflate

import (
	"bufio"
	"bytes"
	"compress/flate"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"testing"
	"testing/iotest"
)

// randomText mixes what makes each kind of block and code: noise, runs, near and far repeats, and rare bytes.
func randomText(r *rand.Rand, size int) (text []byte) {
	for len(text) < size {
		switch n := 1 + r.IntN(1<<r.IntN(11)); r.IntN(4) {
		case 0:
			for range n {
				text = append(text, byte(r.Uint32()))
			}
		case 1:
			for range n {
				text = append(text, byte(r.ExpFloat64()*3))
			}
		default:
			for distance := 1 + r.IntN(1<<r.IntN(17)); n > 0 && distance <= len(text); n-- {
				text = append(text, text[len(text)-distance])
			}
		}
	}
	return text[:size]
}

func compress(r *rand.Rand, text []byte) []byte {
	var zipped bytes.Buffer
	w, _ := gzip.NewWriterLevel(&zipped, r.IntN(12)-2)
	if r.IntN(2) == 0 {
		w.Name, w.Comment, w.Extra = "name", "comment", make([]byte, r.IntN(300))
	}
	cut := r.IntN(len(text) + 1)
	_, _ = w.Write(text[:cut])
	_ = w.Flush()
	_, _ = w.Write(text[cut:])
	_ = w.Close()
	return zipped.Bytes()
}

// checkDeflate holds the decoder to compress/flate, on data that may be anything.
func checkDeflate(t *testing.T, data []byte) {
	const most = 8 << 20
	want, wantErr := io.ReadAll(io.LimitReader(flate.NewReader(bytes.NewReader(data)), most))
	d := &decoder{bitReader: bitReader{src: bytes.NewReader(data)}}
	var got []byte
	var err error
	for err == nil && len(got) <= most {
		var text []byte
		text, err = d.decode()
		got = append(got, text...)
	}
	// Before an error, the two may stop a few symbols apart.
	shared := min(len(got), len(want))
	if !bytes.Equal(got[:shared], want[:shared]) || len(want) < most && ((err == io.EOF) != (wantErr == nil) || wantErr == nil && len(got) != len(want)) {
		t.Fatalf("got %d bytes and %v, want %d and %v", len(got), err, len(want), wantErr)
	}
}

// checkGzip holds the reader to compress/gzip, one member at a time.
func checkGzip(t *testing.T, data []byte) {
	var want bytes.Buffer
	src := bufio.NewReader(bytes.NewReader(data))
	var wantErr error
	for more := true; more && wantErr == nil; {
		var member *gzip.Reader
		if member, wantErr = gzip.NewReader(src); wantErr == nil {
			member.Multistream(false)
			_, wantErr = want.ReadFrom(member)
		}
		next, _ := src.Peek(2)
		more = string(next) == Magic[:2]
	}
	r := NewReader(bytes.NewReader(data))
	got, err := io.ReadAll(r)
	if errors.Is(wantErr, gzip.ErrHeader) && len(data) > 512 {
		return // That package also refuses a long name, which the format allows.
	}
	if (err == nil) != (wantErr == nil) || err == nil && !bytes.Equal(got, want.Bytes()) {
		t.Fatalf("got %d bytes and %v, want %d and %v", len(got), err, want.Len(), wantErr)
	}
	if rest, _ := io.ReadAll(r.Rest()); err == nil && !holds(src, rest) {
		t.Fatalf("the rest is %q", rest)
	}
}

func holds(src io.Reader, want []byte) bool {
	got, _ := io.ReadAll(src)
	return bytes.Equal(got, want)
}

func TestAnyTextComesBackHoweverItArrives(t *testing.T) {
	for seed := range uint64(120) {
		r := rand.New(rand.NewPCG(seed, 1))
		var text, data []byte
		for range 1 + r.IntN(3) {
			member := randomText(r, r.IntN(1<<r.IntN(20)))
			text, data = append(text, member...), append(data, compress(r, member)...)
		}
		arrive := []func(io.Reader) io.Reader{iotest.OneByteReader, iotest.HalfReader, iotest.DataErrReader}[seed%3]
		if got, err := io.ReadAll(NewReader(arrive(bytes.NewReader(data)))); err != nil || !bytes.Equal(got, text) {
			t.Fatalf("seed %d: got %d of %d bytes, and %v", seed, len(got), len(text), err)
		}
	}
}

func TestDamageIsJudgedAsTheStandardLibraryDoes(t *testing.T) {
	for seed := range uint64(60) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 2))
			whole := compress(r, randomText(r, r.IntN(1<<r.IntN(14))))
			for range 20 {
				data := append(bytes.Clone(whole), "\x00more"[:r.IntN(3)]...)
				data[r.IntN(min(len(data), 20<<r.IntN(10)))] ^= 1 << r.IntN(8)
				checkGzip(t, data)
				checkDeflate(t, data[10:])
			}
		})
	}
}

func TestACutIsAnErrorAfterOnlyTrueText(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for range 8 {
		text := randomText(r, 400)
		data := compress(r, text)
		for cut := range data {
			broken := errors.New("the disk broke")
			for end, want := range map[error]error{io.EOF: io.ErrUnexpectedEOF, broken: broken} {
				got, err := io.ReadAll(NewReader(io.MultiReader(bytes.NewReader(data[:cut]), iotest.ErrReader(end))))
				if err != want || !bytes.HasPrefix(text, got) {
					t.Fatalf("cut at %d of %d: got %d bytes and %v", cut, len(data), len(got), err)
				}
			}
		}
	}
}

func TestEveryChecksumIsChecked(t *testing.T) {
	const hasSum = 2
	header := []byte(Magic + string(rune(hasSum)) + "\x00\x00\x00\x00\x00\x03")
	member := binary.LittleEndian.AppendUint16(header, uint16(crc32.ChecksumIEEE(header)))
	member = append(member, "\x01\x01\x00\xfe\xffx"...) // one stored byte
	member = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(member, crc32.ChecksumIEEE([]byte("x"))), 1)
	for at, want := range map[int]error{-1: nil, 4: gzip.ErrHeader, 17: gzip.ErrChecksum, len(member) + 18: gzip.ErrChecksum, len(member) + 22: gzip.ErrChecksum} {
		data := bytes.Repeat(member, 3)
		if at >= 0 {
			data[at]++
		}
		if _, err := io.ReadAll(NewReader(bytes.NewReader(data))); err != want {
			t.Errorf("a change at %d gave %v, want %v", at, err, want)
		}
	}
}

func FuzzInflate(f *testing.F) {
	for seed := range uint64(24) {
		r := rand.New(rand.NewPCG(seed, 4))
		f.Add(compress(r, randomText(r, r.IntN(1<<r.IntN(12)))))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		checkGzip(t, data)
		checkDeflate(t, data[min(len(data), 10):])
	})
}

func BenchmarkAgainstTheStandardLibrary(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 1))
	var zipped bytes.Buffer
	w, size := gzip.NewWriter(&zipped), 0
	for size < 16<<20 {
		n, _ := fmt.Fprintf(w, "10.0.%d.%d [%02d:%02d] \"GET /items/%d HTTP/1.1\" 200 %d\n", r.IntN(99), r.IntN(256), r.IntN(24), r.IntN(60), r.IntN(999), r.IntN(50_000))
		size += n
	}
	_ = w.Close()
	for name, open := range map[string]func(io.Reader) io.Reader{
		"inflate": func(src io.Reader) io.Reader { return NewReader(src) },
		"gzip":    func(src io.Reader) io.Reader { text, _ := gzip.NewReader(src); return text },
	} {
		b.Run(name, func(b *testing.B) {
			for b.SetBytes(int64(size)); b.Loop(); {
				if _, err := io.Copy(io.Discard, open(bytes.NewReader(zipped.Bytes()))); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
