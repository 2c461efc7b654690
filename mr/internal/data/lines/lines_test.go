package lines

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

var lineEnd = regexp.MustCompile("\r\n|\r|\n")

func readAll(src io.Reader, blockSize, maxLength int) (got []string, normal string, err error) {
	r := AnyEnd.NewReader(src, blockSize, maxLength)
	for {
		block, err := r.Next()
		if err != nil {
			return got, normal, err
		}
		normal += AnyEnd.Normalize(block)
		for offset, line := range AnyEnd.All(block) {
			if AnyEnd.StartFrom(block, int64(offset)) != offset {
				return nil, "", errors.New("StartFrom and All disagree")
			}
			got = append(got, line) // kept, so that a later write to the block would show
		}
	}
}

func FuzzReader(f *testing.F) {
	for _, text := range []string{"", "\n", "a\r\nb\r\nc", "a\rb\r", "\r\r\n\n\r", "long line with no end", "\xff\x00\n\xfe"} {
		for size := range uint8(5) {
			f.Add(text, size, size*5)
		}
	}
	f.Fuzz(func(t *testing.T, text string, blockSize, limit uint8) {
		want := lineEnd.Split(text, -1)
		if n := len(want); n > 0 && want[n-1] == "" {
			want = want[:n-1]
		}
		size, maxLength := int(blockSize)+1, int(limit)+int(blockSize)+2
		wantErr := io.EOF
		if i := slices.IndexFunc(want, func(line string) bool { return len(line) > maxLength }); i >= 0 {
			want, wantErr = want[:i], ErrTooLong
		}
		for _, src := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text)), iotest.DataErrReader(strings.NewReader(text))} {
			got, normal, err := readAll(src, size, maxLength)
			if !slices.Equal(got, want) || err != wantErr || normal != strings.Join(append(want[:len(want):len(want)], ""), "\n") {
				t.Fatalf("got %q, %q and %v; want %q and %v", got, normal, err, want, wantErr)
			}
		}
	})
}

func TestALineThatAnErrorCutsShortIsNotReturned(t *testing.T) {
	got, _, err := readAll(io.MultiReader(strings.NewReader("whole\nhal"), iotest.ErrReader(io.ErrUnexpectedEOF)), 64, 64)
	if !slices.Equal(got, []string{"whole"}) || err != io.ErrUnexpectedEOF {
		t.Errorf("got %q and %v", got, err)
	}
}
