package snappy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"mapreduce/mr/internal/data/lz77"
)

const (
	// history is how much of the text a Reader keeps for matches to repeat. Most encoders look no further back.
	history = fragmentSize
	// ReaderSize is about how many bytes a Reader holds.
	ReaderSize = inputSize + textSize

	inputSize = 32 << 10
	textSize  = 3 * history
	// longestHead is the most bytes in a tag with its length or distance, or in the length of a block.
	longestHead = 5
)

// ErrFarMatch says that a block may be sound, but needs more history than a Reader keeps. Decode can read it.
var ErrFarMatch = errors.New("the Snappy data has a match that starts too far back to be read in pieces")

// A Reader decompresses one block a piece at a time, for a block that is too large to hold.
type Reader struct {
	src     io.Reader
	isAtEnd bool   // src has no more
	input   []byte // what is read of src and not yet decoded, within buffer
	buffer  []byte

	text    []byte // the history, and then what has not been handed out
	next    int    // the offset of the latter
	left    int    // the bytes of the block's text that are not yet decoded
	literal int    // how many of those belong to a literal that has begun
	err     error
}

// NewReader returns a reader of the block in src, whose text must have the given size.
func NewReader(src io.Reader, size int) *Reader {
	r := &Reader{src: src, buffer: make([]byte, inputSize), text: make([]byte, 0, textSize), left: size}
	r.err = r.refill()
	stated, n := binary.Uvarint(r.input)
	if r.err == nil && (n <= 0 || stated != uint64(size)) {
		r.err = fmt.Errorf("the Snappy data does not hold the %d bytes that are expected", size)
	}
	r.input = r.input[max(n, 0):]
	return r
}

func (r *Reader) Read(p []byte) (int, error) {
	for r.next == len(r.text) {
		if r.err != nil {
			return 0, r.err
		}
		r.err = r.decodePiece()
	}
	n := copy(p, r.text[r.next:])
	r.next += n
	return n, nil
}

// refill reads more of src, unless there is enough input for the head of an element.
func (r *Reader) refill() error {
	if r.isAtEnd || len(r.input) >= longestHead {
		return nil
	}
	kept := copy(r.buffer, r.input)
	n, err := io.ReadFull(r.src, r.buffer[kept:])
	r.input = r.buffer[:kept+n]
	r.isAtEnd = err == io.EOF || err == io.ErrUnexpectedEOF
	if r.isAtEnd {
		return nil
	}
	return err
}

// decodePiece drops all of the text but its history, and decodes as much as then has room.
func (r *Reader) decodePiece() error {
	r.text = r.text[:copy(r.text, r.text[max(len(r.text)-history, 0):])]
	r.next = len(r.text)
	for len(r.text)+maxMatch <= textSize {
		if err := r.refill(); err != nil {
			return err
		}
		switch {
		case len(r.input) == 0 && r.left == 0:
			return io.EOF
		case len(r.input) == 0:
			return errCutOff
		case r.literal > 0:
			n := min(r.literal, len(r.input), textSize-len(r.text))
			r.literal -= n
			r.advance(copy(r.text[len(r.text):textSize], r.input[:n]), n)
			continue
		}
		end, used := decodeCommon(r.text[:min(textSize, len(r.text)+r.left)], len(r.text), r.input, 0)
		if used > 0 {
			r.advance(end-len(r.text), used)
		} else if err := r.decodeElement(); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reader) advance(written, read int) {
	r.text = r.text[:len(r.text)+written]
	r.left -= written
	r.input = r.input[read:]
}

// decodeElement decodes a match, or begins a literal.
func (r *Reader) decodeElement() error {
	e, err := parseElement(r.input)
	switch {
	case err != nil:
		return err
	case e.length > uint64(r.left):
		return errTooLong
	case e.isLiteral:
		r.literal = int(e.length)
		r.advance(0, e.headSize)
	case e.distance > uint64(len(r.text)) && len(r.text) >= history:
		return ErrFarMatch
	case e.distance == 0 || e.distance > uint64(len(r.text)):
		return errDistance
	default:
		lz77.Repeat(r.text[:textSize], len(r.text), int(e.distance), int(e.length))
		r.advance(int(e.length), e.headSize)
	}
	return nil
}
