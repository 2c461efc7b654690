// Package snappy reads and writes raw Snappy blocks, as Parquet stores them. It does not know Snappy's framed format.
//
// A block is the length of its text as a varint, followed by elements. An element starts with a tag byte, whose low
// two bits say whether it is a literal or a match, and how many bytes hold the match's distance. There is no checksum.
package snappy

import (
	"encoding/binary"
	"errors"
	"fmt"

	"mapreduce/mr/internal/data/lz77"
)

// The kinds of element.
const (
	literal = 0 // The tag's upper six bits hold the length less 1, or from 60 on how many bytes hold it.
	match1  = 1 // The tag holds a length of 4 to 11 and the top three bits of an 11-bit distance.
	match2  = 2 // The tag holds a length of 1 to 64, and two bytes hold the distance.
	match4  = 3 // The same, with four bytes.
)

const (
	maxTagLiteral = 60 // the longest literal whose length fits in its tag
	maxMatch      = 64
)

var (
	errCutOff   = errors.New("the Snappy data is cut off")
	errTooLong  = errors.New("the Snappy data is damaged: it holds more than its stated length")
	errDistance = errors.New("the Snappy data is damaged: a match starts outside the text")
)

// A tagInfo is what a tag says of its element. Looking it up spares a branch that the processor cannot predict.
type tagInfo struct {
	length   uint8  // of the text; for a literal with extra bytes, the amount to add to their value
	extra    uint8  // how many bytes of length or distance follow the tag
	distance uint16 // the part of the distance that is in the tag
	mask     uint32 // selects the extra bytes from the four that follow the tag
}

var tags = func() (tags [256]tagInfo) {
	for tag := range tags {
		upper := uint8(tag >> 2)
		info := tagInfo{length: upper + 1}
		switch tag & 3 {
		case literal:
			if upper >= maxTagLiteral {
				info = tagInfo{length: 1, extra: upper - maxTagLiteral + 1}
			}
		case match1:
			info = tagInfo{length: 4 + upper&7, extra: 1, distance: uint16(upper>>3) << 8}
		case match2:
			info.extra = 2
		case match4:
			info.extra = 4
		}
		info.mask = uint32(uint64(1)<<(8*info.extra) - 1)
		tags[tag] = info
	}
	return tags
}()

// Decode decompresses the block src, whose text must fill dst exactly. The two must not overlap.
func Decode(dst, src []byte) error {
	size, s := binary.Uvarint(src)
	if s <= 0 {
		return errors.New("the Snappy data is damaged: it does not start with a length")
	}
	if size != uint64(len(dst)) {
		return fmt.Errorf("the Snappy data holds %d bytes, where %d are expected", size, len(dst))
	}
	d := 0
	for {
		d, s = decodeCommon(dst, d, src, s)
		if s == len(src) {
			break
		}
		e, err := parseElement(src[s:])
		s += e.headSize
		switch {
		case err != nil:
			return err
		case e.length > uint64(len(dst)-d):
			return errTooLong
		case e.isLiteral && e.length > uint64(len(src)-s):
			return errCutOff
		case e.isLiteral:
			s += copy(dst[d:], src[s:s+int(e.length)])
		case e.distance == 0 || e.distance > uint64(d):
			return errDistance
		default:
			lz77.Repeat(dst, d, int(e.distance), int(e.length))
		}
		d += int(e.length)
	}
	if d < len(dst) {
		return errCutOff
	}
	return nil
}

// An element is a literal or a match, as its tag and the bytes after that describe it.
type element struct {
	isLiteral        bool
	length, distance uint64
	headSize         int // the bytes that describe it, after which a literal has its text
}

// parseElement reads the head of the element at the start of src, which is not empty.
func parseElement(src []byte) (element, error) {
	info := tags[src[0]]
	var extra [8]byte
	if copy(extra[:info.extra], src[1:]) < int(info.extra) {
		return element{}, errCutOff
	}
	value := binary.LittleEndian.Uint64(extra[:])
	e := element{isLiteral: src[0]&3 == literal, length: uint64(info.length), headSize: 1 + int(info.extra)}
	if e.isLiteral {
		e.length += value
	} else {
		e.distance = value + uint64(info.distance)
	}
	return e, nil
}

// decodeCommon decodes elements from src[s:] to dst[d:], and returns the new d and s. It copies in whole words, so it
// stops near the end of either slice. It also stops before a long literal and before anything invalid.
func decodeCommon(dst []byte, d int, src []byte, s int) (int, int) {
	const room = maxMatch + 16
	for s+room <= len(src) && d+room <= len(dst) {
		in := (*[room]byte)(src[s : s+room : s+room])
		out := (*[room]byte)(dst[d : d+room : d+room])
		tag := in[0]
		if tag&3 == literal {
			length := int(tag>>2) + 1
			lz77.Move16(out[:], 0, in[:], 1)
			if length > 16 {
				if length > maxTagLiteral {
					break
				}
				lz77.Move16(out[:], 16, in[:], 17)
				lz77.Move16(out[:], 32, in[:], 33)
				lz77.Move16(out[:], 48, in[:], 49)
			}
			s += 1 + length
			d += length
			continue
		}
		info := &tags[tag]
		length := int(info.length)
		distance := int(binary.LittleEndian.Uint32(in[1:])&info.mask) + int(info.distance)
		if uint(distance-1) >= uint(d) {
			break
		}
		from := dst[d-distance : d-distance+maxMatch : d-distance+maxMatch]
		lz77.Move16(out[:], 0, from, 0)
		if length > distance {
			lz77.RepeatShort(dst, d, distance, length)
		} else if length > 16 {
			lz77.Move16(out[:], 16, from, 16)
			lz77.Move16(out[:], 32, from, 32)
			lz77.Move16(out[:], 48, from, 48)
		}
		// This is 1 + info.extra, without making the next tag wait for a load.
		s += 1 + 1<<(tag&3)>>1
		d += length
	}
	return d, s
}
