package zstd

import (
	"encoding/binary"
	"fmt"
)

const (
	frameMagic     = 0xfd2fb528
	skippableMagic = 0x184d2a50 // with any value in the low four bits
	maxBlockSize   = 128 << 10  // of a block's text, and of its compressed form
)

// The bits of a frame's descriptor byte. The top two and the bottom two give the widths of later fields.
const (
	singleSegmentFlag = 1 << 5 // The window is the whole text, and is not stated.
	reservedFlag      = 1 << 3
	checksumFlag      = 1 << 2
)

// The kinds of block.
const (
	rawBlock = iota
	runBlock // one byte, repeated
	compressedBlock
)

// A source gives the compressed data.
type source interface {
	// take returns the next n bytes, for n up to maxBlockSize. They are valid until the next call.
	take(n int) ([]byte, error)
}

// takeNumber reads a little-endian number of up to 8 bytes.
func takeNumber(src source, width int) (uint64, error) {
	b, err := src.take(width)
	return littleEndian(b), err
}

// littleEndian returns the number in the first 8 bytes of b, with zeros for those that are missing.
func littleEndian(b []byte) uint64 {
	var word [8]byte
	copy(word[:], b)
	return binary.LittleEndian.Uint64(word[:])
}

func isMagic(number uint64) bool { return number == frameMagic || number&^15 == skippableMagic }

// A frameDecoder decodes one frame after another, a block at a time.
type frameDecoder struct {
	open        bool   // whether the frame has blocks left
	windowSize  uint64 // how far back a match may reach
	hasSize     bool
	size        uint64 // of the text, as the header states it
	decoded     uint64 // how much of the text the blocks have given
	hasChecksum bool
	checksum    xxhash
	blocks      *blockDecoder
}

// start reads a frame's header. It passes over the whole of a skippable frame, which leaves f.open false.
func (f *frameDecoder) start(src source) error {
	f.open = false
	magic, err := takeNumber(src, 4)
	switch {
	case err != nil:
		return err
	case !isMagic(magic):
		return errNotFrame
	case magic != frameMagic:
		return skipFrame(src)
	}
	if err := f.readHeader(src); err != nil {
		return err
	}
	if f.blocks == nil {
		f.blocks = new(blockDecoder)
	}
	f.blocks.reset()
	f.checksum.reset()
	f.decoded = 0
	f.open = true
	return nil
}

func skipFrame(src source) error {
	size, err := takeNumber(src, 4)
	for err == nil && size > 0 {
		n := min(size, maxBlockSize)
		_, err = src.take(int(n))
		size -= n
	}
	return err
}

func (f *frameDecoder) readHeader(src source) error {
	descriptor, err := takeNumber(src, 1)
	if err != nil {
		return err
	}
	if descriptor&reservedFlag != 0 {
		return damage("a frame's header sets the reserved bit")
	}
	singleSegment := descriptor&singleSegmentFlag != 0
	windowWidth := 1
	dictionaryWidth := [4]int{0, 1, 2, 4}[descriptor&3]
	sizeWidth := [4]int{0, 2, 4, 8}[descriptor>>6]
	if singleSegment {
		windowWidth = 0
		sizeWidth = max(sizeWidth, 1)
	}
	fields, err := src.take(windowWidth + dictionaryWidth + sizeWidth)
	if err != nil {
		return err
	}
	if id := littleEndian(fields[windowWidth:][:dictionaryWidth]); id != 0 {
		return fmt.Errorf("the zstd data needs a dictionary (number %d), and dictionaries are not supported", id)
	}
	f.hasChecksum = descriptor&checksumFlag != 0
	f.hasSize = sizeWidth > 0
	f.size = littleEndian(fields[windowWidth+dictionaryWidth:])
	if sizeWidth == 2 {
		f.size += 256
	}
	f.windowSize = f.size
	if !singleSegment { // The byte holds a power of two from 1 KiB up, and how many eighths of it to add.
		f.windowSize = uint64(8+fields[0]&7) << (7 + fields[0]>>3)
	}
	return nil
}

// decodeBlock adds the text of the open frame's next block to w. After the last block, it checks the whole frame.
func (f *frameDecoder) decodeBlock(w *window, src source) error {
	header, err := takeNumber(src, 3)
	if err != nil {
		return err
	}
	start := w.at
	if err := f.blocks.decode(w, src, int(header>>1&3), int(header>>3)); err != nil {
		return err
	}
	f.open = header&1 == 0
	f.decoded += uint64(w.at - start)
	if f.hasSize && (f.decoded > f.size || !f.open && f.decoded < f.size) {
		return damage("a frame's text does not have its stated length")
	}
	if !f.hasChecksum {
		return nil
	}
	f.checksum.write(w.text[start:w.at])
	if f.open {
		return nil
	}
	stored, err := takeNumber(src, 4)
	if err == nil && uint32(stored) != uint32(f.checksum.sum()) {
		return damage("the checksum does not match")
	}
	return err
}
