// Package zstd decompresses Zstandard data, as RFC 8878 specifies it. A Decoder fills a buffer whose size is known,
// such as a Parquet page, and a Reader reads a stream of any length. Neither supports dictionaries.
//
// The data is a series of independent frames. A frame is a header, blocks of up to 128 KiB of text, and an optional
// checksum (frame.go). A compressed block has two sections. The first holds all of its literal bytes, usually in a
// Huffman code (literals.go, huffman.go). The second holds sequences, each of which says "take so many literals, then
// repeat so many bytes from this distance back" (sequences.go). Their numbers are in a finite state entropy code, or
// FSE (fse.go). Carrying out the sequences gives the text (window.go).
package zstd

import (
	"errors"
	"fmt"
	"io"
)

var (
	errCutOff   = fmt.Errorf("the zstd data is cut off (%w)", io.ErrUnexpectedEOF)
	errNotFrame = errors.New("it is not zstd data: a frame's magic number is missing")
	errTooLong  = errors.New("the zstd data holds more bytes than expected")
)

// A damage is an error that says which rule of the format the data breaks.
type damage string

func (d damage) Error() string { return "the zstd data is damaged: " + string(d) }

// A Decoder decompresses data that is in memory. The zero value is ready. Its first call allocates 300 KiB of working
// space, which later calls reuse, so keep one for each goroutine.
type Decoder struct {
	frame frameDecoder
	src   sliceSource
}

// Decode decompresses the frames in src, whose text must fill dst exactly. The two must not overlap.
func (d *Decoder) Decode(dst, src []byte) error {
	d.src = src
	defer func() { d.src = nil }()
	filled := 0
	for len(d.src) > 0 {
		if err := d.frame.start(&d.src); err != nil {
			return err
		}
		w := window{text: dst[filled:]}
		for d.frame.open {
			if err := d.frame.decodeBlock(&w, &d.src); err != nil {
				return err
			}
		}
		filled += w.at
	}
	if filled < len(dst) {
		return fmt.Errorf("the zstd data holds %d bytes, where %d are expected", filled, len(dst))
	}
	return nil
}

// A sliceSource is the unread part of data that is in memory.
type sliceSource []byte

func (s *sliceSource) take(n int) ([]byte, error) {
	if n > len(*s) {
		return nil, errCutOff
	}
	taken := (*s)[:n]
	*s = (*s)[n:]
	return taken, nil
}
