package input

import (
	"bufio"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strings"

	"mapreduce/mr/internal/display"
)

const byteOrderMark = "\xef\xbb\xbf"

func hasExtension(name, extension string) bool {
	return strings.EqualFold(name[max(len(name)-len(extension), 0):], extension)
}

// compressed files can only be read from their start.
func (f File) compressed() bool { return hasExtension(f.Name, ".gz") || hasExtension(f.Name, ".bz2") }

// guessedSize is about how much text the file holds.
func (f File) guessedSize() int64 {
	if f.compressed() {
		return 4 * f.Size
	}
	return f.Size
}

func (f File) decompress(r io.Reader) (io.Reader, error) {
	switch {
	case f.Size == 0 || !f.compressed():
		return r, nil
	case hasExtension(f.Name, ".gz"):
		return gzip.NewReader(bufio.NewReaderSize(r, 128<<10))
	}
	return bzip2.NewReader(bufio.NewReaderSize(r, 128<<10)), nil
}

// explain words the error of a decompressor that ran out of data.
func explain(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("the compressed data is cut off (%w)", err)
	}
	return err
}

// HeadSize is how much of a file's start CheckFormat needs.
const HeadSize = 512

// unreadable lists formats that would pass for lines and give a wrong result.
var unreadable = []struct {
	what       string
	offset     int
	magic      string
	extensions []string
	converter  string
}{
	{"UTF-32 text", 0, "\xff\xfe\x00\x00", nil, "iconv -f UTF-32 -t UTF-8"},
	{"UTF-32 text", 0, "\x00\x00\xfe\xff", nil, "iconv -f UTF-32 -t UTF-8"},
	{"UTF-16 text", 0, "\xff\xfe", nil, "iconv -f UTF-16 -t UTF-8"},
	{"UTF-16 text", 0, "\xfe\xff", nil, "iconv -f UTF-16 -t UTF-8"},
	{"zstd data", 0, "\x28\xb5\x2f\xfd", []string{".zst"}, "zstd -dc"},
	{"xz data", 0, "\xfd7zXZ\x00", []string{".xz"}, "xz -dc"},
	{"lz4 data", 0, "\x04\x22\x4d\x18", []string{".lz4"}, "lz4 -dc"},
	{"a zip archive", 0, "PK\x03\x04", []string{".zip"}, "unzip -p"},
	{"a 7z archive", 0, "7z\xbc\xaf\x27\x1c", []string{".7z"}, "7z x -so"},
	{"a tar archive", 257, "ustar  \x00", []string{".tar", ".tgz", ".tar.gz", ".tar.bz2"}, "tar -xOf"},
	{"a tar archive", 257, "ustar\x0000", nil, "tar -xOf"},
	{"gzip data with no .gz name of its own", 0, "\x1f\x8b\x08", nil, "gzip -dc"},
	{"bzip2 data with no .bz2 name of its own", 4, "1AY&SY", nil, "bzip2 -dc"},
}

// CheckFormat refuses a file whose name or first stored bytes show that it is not text.
func (f File) CheckFormat(head string) error {
	if f.compressed() {
		head = "" // Its text is checked when it is read.
	}
	return blame(f.Name, f.checkText(head))
}

func (f File) checkText(head string) error {
	for _, format := range unreadable {
		matches := strings.HasPrefix(head[min(format.offset, len(head)):], format.magic)
		for _, extension := range format.extensions {
			matches = matches || f.Size > 0 && hasExtension(f.Name, extension)
		}
		if !matches {
			continue
		}
		command := format.converter + " " + display.ShellWord(f.Name)
		if f.compressed() && head != "" {
			tool := "bzip2"
			if hasExtension(f.Name, ".gz") {
				tool = "gzip"
			}
			command = tool + " -dc " + display.ShellWord(f.Name) + " | " + format.converter + " -"
		}
		return fmt.Errorf("it is %s, which cannot be read as lines; convert it with: %s > plain.txt", format.what, command)
	}
	return nil
}
