package shuffle

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"math/bits"
	"os"
	"strings"

	"mapreduce/mr/internal/base/progress"
	"mapreduce/mr/internal/data/jsonstring"
	"mapreduce/mr/internal/data/lines"
)

// A DamageError says that a segment is not as it was written.
type DamageError struct {
	Path  string
	Cause string
}

func (e *DamageError) Error() string { return "intermediate file " + e.Path + " " + e.Cause }

// A segmentReader reads a segment's bytes. If the segment's checksum is wrong, the
// final Read returns an error instead of data.
type segmentReader struct {
	Segment
	file *os.File
	read int64
	sum  uint32
}

func openSegment(s Segment) (*segmentReader, error) {
	file, err := os.Open(s.Path)
	if errors.Is(err, os.ErrNotExist) {
		return nil, &DamageError{s.Path, "is missing"}
	}
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil && info.Size() != s.FileSize {
		err = &DamageError{s.Path, fmt.Sprintf("has %d bytes, not %d", info.Size(), s.FileSize)}
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &segmentReader{Segment: s, file: file}, nil
}

func (r *segmentReader) Read(p []byte) (int, error) {
	n, err := r.file.ReadAt(p[:min(int64(len(p)), r.Length-r.read)], r.Offset+r.read)
	if err != nil {
		return 0, &DamageError{r.Path, "cannot be read: " + err.Error()}
	}
	r.sum = crc32.Update(r.sum, castagnoli, p[:n])
	if r.read += int64(n); r.read < r.Length {
		return n, nil
	}
	if r.sum != r.Checksum {
		return 0, &DamageError{r.Path, "fails its checksum"}
	}
	return n, io.EOF
}

// Verify reads a segment, and returns a *DamageError if it is damaged.
func (s Segment) Verify(meter *progress.Meter) error {
	r, err := openSegment(s)
	if err != nil {
		return err
	}
	buf := make([]byte, min(s.Length, writeSize))
	for err == nil {
		if err = meter.Step(); err == nil {
			_, err = r.Read(buf)
		}
	}
	if err == io.EOF {
		err = nil
	}
	return errors.Join(err, r.file.Close())
}

// A cursor parses one segment, a key or a value at a time.
type cursor struct {
	key       string
	prefix    uint64 // of key, or endedPrefix
	rest      string // the unparsed part of the block
	hasValue  bool   // rest starts with a value of key
	mayEscape bool   // the block holds a backslash
	raw       bool   // values are JSON, and are taken as they are
	ended     bool
	err       error
	source    *segmentReader
	blocks    *lines.Reader
	meter     *progress.Meter // counts the bytes read; may be nil
}

func newCursor(source *segmentReader, values ValueType, blockSize int, meter *progress.Meter) *cursor {
	blocks := lines.OnlyLF.NewReader(source, int(min(source.Length, int64(blockSize))), math.MaxInt/2)
	return &cursor{source: source, blocks: blocks, raw: values == JSON, meter: meter}
}

// nextLine moves to the next line and parses its key. Every value of the current line must have been taken.
func (c *cursor) nextLine() {
	if c.rest == "" && !c.nextBlock() {
		return
	}
	// Fast path: the closing quote of a short key with no escapes is found by scanning two 8-byte words.
	const opening, middle = keyOpening + `"`, `"` + valuesOpening
	if line := c.rest; !c.mayEscape && len(line) > len(opening)+16+len(middle) && line[:len(opening)] == opening {
		text := line[len(opening):]
		word := littleEndian(text)
		n := beforeQuote(word)
		n += beforeQuote(littleEndian(text[8:])) & -(n >> 3)
		if text[n:][:len(middle)] == middle {
			c.key, c.prefix, c.rest, c.hasValue = text[:n], prefixOfWord(word, n), text[n+len(middle):], true
			return
		}
	}
	if len(c.rest) > len(keyOpening) && c.rest[:len(keyOpening)] == keyOpening {
		key, rest, ok := jsonstring.Cut(c.rest[len(keyOpening):], c.mayEscape)
		if ok && len(rest) > len(valuesOpening) && rest[:len(valuesOpening)] == valuesOpening {
			c.key, c.prefix, c.rest, c.hasValue = key, prefixOf(key), rest[len(valuesOpening):], true
			return
		}
	}
	c.fail()
}

// beforeQuote returns how many bytes of a little-endian word precede its first quote, which is 8 if it has none.
func beforeQuote(word uint64) int {
	const ones = 0x0101010101010101
	word ^= '"' * ones
	return bits.TrailingZeros64((word-ones)&^word&(0x80*ones)) / 8
}

func (c *cursor) nextBlock() bool {
	if c.ended {
		return false
	}
	block, err := c.blocks.Next()
	if err != nil {
		if c.ended, c.prefix = true, endedPrefix; err != io.EOF {
			c.err = err
		}
		return false
	}
	if c.meter != nil {
		c.meter.AddBytes(int64(len(block)))
	}
	c.rest, c.mayEscape = block, strings.IndexByte(block, '\\') >= 0
	return true
}

// takeValue returns the current key's next value, or false if the line is
// malformed. Call it only while hasValue is set.
func (c *cursor) takeValue() (string, bool) {
	var value, rest string
	var ok bool
	switch text := c.rest; {
	case c.raw:
	case c.mayEscape:
		value, rest, ok = jsonstring.Cut(text, true)
	case text[0] == '"':
		if end := 1 + strings.IndexByte(text[1:], '"'); end > 0 {
			value, rest, ok = text[1:end], text[end+1:], true
		}
	}
	if !ok {
		end := valueLength(c.rest)
		value, rest, ok = c.rest[:end], c.rest[end:], end > 0
	}
	switch {
	case ok && len(rest) > 1 && rest[0] == ',':
		c.rest = rest[1:]
	case ok && len(rest) >= len(lineClosing) && rest[:len(lineClosing)] == lineClosing:
		c.rest, c.hasValue = rest[len(lineClosing):], false
	default:
		c.fail()
		return "", false
	}
	return value, true
}

func (c *cursor) fail() {
	c.rest, c.hasValue, c.ended, c.prefix = "", false, true, endedPrefix
	c.err = &DamageError{c.source.Path, "holds a malformed line"}
}
