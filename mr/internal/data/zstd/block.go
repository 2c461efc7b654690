package zstd

import (
	"encoding/binary"
	"math/bits"
)

const errBlockSize = damage("a block is larger than 128 KiB")

// A blockDecoder holds the working space for a block, and what a block inherits from earlier blocks of its frame.
// Its buffers are arrays, so that the inner loops reach them all from one pointer and need few bounds checks.
type blockDecoder struct {
	// Inherited:
	huffman    huffmanTable
	hasHuffman bool
	tables     [fieldCount]fseTable
	hasTables  bool
	recent     [3]uint32 // the latest distances, newest first

	data     blockData
	literals [maxBlockSize + slack]byte
	unused   span // the literals that no sequence has taken yet
	position int  // of the sequences' bit stream
	states   [fieldCount]uint32
	batch    [256]sequence
}

// A span is the range [start, end) of a buffer.
type span struct{ start, end int }

func (s span) size() int { return s.end - s.start }

// reset prepares for the first block of a frame.
func (b *blockDecoder) reset() {
	b.hasHuffman = false
	b.hasTables = false
	b.recent = [3]uint32{1, 4, 8}
}

// decode reads the content of a block whose header gives the kind and the size, and adds its text to w.
func (b *blockDecoder) decode(w *window, src source, kind, size int) error {
	if size > maxBlockSize {
		return errBlockSize
	}
	if kind > compressedBlock {
		return damage("a block is of the reserved kind")
	}
	stored := size
	if kind == runBlock {
		stored = 1
	}
	content, err := src.take(stored)
	if err != nil {
		return err
	}
	w.limit = w.at + maxBlockSize
	if kind == compressedBlock {
		copy(b.data[padding:], content)
		literalsEnd, err := b.readLiterals(size)
		if err != nil {
			return err
		}
		return b.runSequences(w, span{literalsEnd, size})
	}
	if err := w.checkRoom(size); err != nil {
		return err
	}
	if kind == runBlock {
		fill(w.text[w.at:w.at+size], content[0])
	} else {
		copy(w.text[w.at:], content)
	}
	w.at += size
	return nil
}

func fill(text []byte, c byte) {
	for n := copy(text, []byte{c}); n < len(text); {
		n += copy(text[n:], text[:n])
	}
}

const padding = 8

// blockData holds a compressed block, with padding on both sides so that a word can be loaded around any of its bits.
//
// The bit streams in a block are read from their end to their start. A position counts bits from the start of the
// block, and falls as a stream is read. A damaged stream may run past its start, even below zero. Loads then give
// arbitrary bits, and the damage is found when the stream does not finish exactly at its start.
type blockData [padding + maxBlockSize + padding]byte

func (d *blockData) bytes(s span) []byte { return d[padding+s.start : padding+s.end] }

// open returns the position at which reading a stream begins. The highest set bit of the last byte marks it.
func (d *blockData) open(stream span) (int, error) {
	if stream.size() <= 0 || d[padding+stream.end-1] == 0 {
		return 0, damage("a bit stream has no end mark")
	}
	return 8*(stream.end-1) + bits.Len8(d[padding+stream.end-1]) - 1, nil
}

// wordBits is how many bits of the result of bitsFrom are always valid.
const wordBits = 57

// bitsFrom returns the bits from a position upward, in the low end of a word.
func (d *blockData) bitsFrom(position int) uint64 {
	at := padding + position>>3&(maxBlockSize-1)
	return binary.LittleEndian.Uint64(d[at:at+8:at+8]) >> (position & 7)
}

// longBitsFrom is bitsFrom with all 64 bits valid.
func (d *blockData) longBitsFrom(position int) uint64 {
	return d.bitsFrom(position) | d.bitsFrom(position+32)<<32
}

// read takes n bits from a stream, and lowers its position.
func (d *blockData) read(position *int, n uint8) uint32 {
	*position -= int(n)
	return uint32(d.bitsFrom(*position) & (1<<n - 1))
}

// bitsBelow returns at least 56 bits from below a position, in the high end of a word. A single set bit follows them,
// from which positionAfter can tell how far the word has since been shifted left.
func (d *blockData) bitsBelow(position int) uint64 {
	at := padding - 7 + (position-1)>>3&(maxBlockSize-1)
	return (binary.LittleEndian.Uint64(d[at:at+8:at+8]) | 1) << (-position & 7)
}

// positionAfter returns a stream's new position, given what is left of the word from bitsBelow(position).
func positionAfter(position int, word uint64) int {
	return (position+7)&^7 - bits.TrailingZeros64(word)
}
