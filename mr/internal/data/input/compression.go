package input

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/inflate"
	"mapreduce/mr/internal/data/zstd"
)

// A Compression is named as the program that undoes it. A compressed file can only be read from its start.
type Compression string

// gzip, bzip2 and zstd are decompressed in this process. The others are piped through the program of that name.
const (
	gzipped   Compression = "gzip"
	bzipped   Compression = "bzip2"
	zstandard Compression = "zstd"
	xz        Compression = "xz"
	lz4       Compression = "lz4"
)

// bzip2's magic number is plain text, so it counts only if the magic number of a block or of the stream's end
// follows.
var bzip2Start = regexp.MustCompile(`^BZh[1-9](1AY&SY|\x17rE8P)`)

// compressionOf trusts the first bytes over the name. A name alone also counts,
// so that a damaged start is an error and not a file of strange lines.
func compressionOf(name, head string) Compression {
	// zstd and lz4 data may both start with a skippable frame.
	skippable := len(head) >= 4 && head[0]&0xf0 == 0x50 && head[1:4] == "\x2a\x4d\x18"
	switch {
	case head == "" || columnar.MatchString(head): // A name such as a.parquet.gz tells how the pages are compressed.
		return ""
	case strings.HasPrefix(head, inflate.Magic):
		return gzipped
	case bzip2Start.MatchString(head):
		return bzipped
	case strings.HasPrefix(head, "\x28\xb5\x2f\xfd") || skippable && !hasExtension(name, ".lz4"):
		return zstandard
	case strings.HasPrefix(head, "\xfd7zXZ\x00"):
		return xz
	case strings.HasPrefix(head, "\x04\x22\x4d\x18") || strings.HasPrefix(head, "\x02\x21\x4c\x18"):
		return lz4
	}
	return compressionByName(name)
}

func compressionByName(name string) Compression {
	byExtension := map[string]Compression{".gz": gzipped, ".bz2": bzipped, ".zst": zstandard, ".xz": xz, ".lz4": lz4}
	for extension, c := range byExtension {
		if hasExtension(name, extension) {
			return c
		}
	}
	return ""
}

// open returns the text of some stored bytes. It gives io.EOF only if they were all sound.
func (c Compression) open(stored io.Reader) (io.ReadCloser, error) {
	const bufferSize = 128 << 10
	switch c {
	case "":
		return io.NopCloser(stored), nil
	case gzipped:
		return io.NopCloser(paddedReader{inflate.NewReader(stored)}), nil
	case bzipped:
		src := &bzip2Source{Reader: bufio.NewReaderSize(stored, bufferSize)}
		return io.NopCloser(bzip2Reader{src, bzip2.NewReader(src)}), nil
	case zstandard:
		return io.NopCloser(paddedReader{zstd.NewReader(stored)}), nil
	}
	return startProgram(string(c)+" data", stored, string(c), "-dc")
}

// explainCutOff rewords the error of a decompressor that ran out of data. It returns other errors unchanged.
func explainCutOff(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("the compressed data is cut off (%w)", err)
	}
	return err
}

// checkPadding returns io.EOF if all that follows the compressed data is zeros, as tapes and some copies leave.
func checkPadding(rest io.Reader) error {
	buf := make([]byte, 32<<10)
	for {
		n, err := io.ReadFull(rest, buf)
		if other := bytes.TrimLeft(buf[:n], "\x00"); len(other) > 0 {
			return fmt.Errorf("other bytes follow the end of the compressed data: %s",
				display.Excerpt(string(other[:min(len(other), 20)])))
		}
		if err == io.ErrUnexpectedEOF {
			return io.EOF
		} else if err != nil {
			return err
		}
	}
}

// A decompressor stops at the end of its format's data. Rest then returns the bytes that follow.
type decompressor interface {
	io.Reader
	Rest() io.Reader
}

// A paddedReader makes it an error for anything but zeros to follow the compressed data.
type paddedReader struct{ decompressor }

func (r paddedReader) Read(p []byte) (int, error) {
	n, err := r.decompressor.Read(p)
	if err == io.EOF {
		err = checkPadding(r.Rest())
	}
	return n, err
}

// A bzip2Source remembers the last bytes that were read from it.
type bzip2Source struct {
	*bufio.Reader
	high, low uint64
}

func (s *bzip2Source) ReadByte() (byte, error) {
	c, err := s.Reader.ReadByte()
	if err == nil {
		s.high = s.high<<8 | s.low>>56
		s.low = s.low<<8 | uint64(c)
	}
	return c, err
}

// overread returns the one or two bytes that were read past the end of a stream, in search of another.
// A stream ends with a mark of 48 bits, a checksum of 32, and up to 7 to fill the byte.
func (s *bzip2Source) overread() []byte {
	const endMark = 0x177245385090
	for past := 8; past < 24; past++ {
		if shift := 32 + past; (s.high<<(64-shift)|s.low>>shift)&(1<<48-1) == endMark {
			return []byte{byte(s.low >> 8), byte(s.low)}[2-past/8:]
		}
	}
	return nil
}

type bzip2Reader struct {
	src  *bzip2Source
	text io.Reader
}

func (r bzip2Reader) Read(p []byte) (int, error) {
	n, err := r.text.Read(p)
	if past := r.src.overread(); err != nil && err != io.EOF && past != nil && string(past) != "BZ" {
		err = checkPadding(io.MultiReader(bytes.NewReader(past), r.src.Reader))
	}
	return n, err
}
