// Package lz4 reads raw LZ4 blocks, as Parquet stores them. It does not know the frames of .lz4 files.
//
// A block is a series of sequences: a token byte, some literals, and a match with a two-byte distance. The token's
// upper half counts the literals, and its lower half is the match's length less 4. A half of 15 is continued in further
// bytes. The last sequence has no match. There is no checksum.
package lz4

import (
	"encoding/binary"
	"errors"
	"fmt"

	"mapreduce/mr/internal/data/lz77"
)

const (
	minMatch  = 4
	continued = 15
)

var (
	errCutOff   = errors.New("the LZ4 data is cut off")
	errTooLong  = errors.New("the LZ4 data holds more bytes than expected")
	errDistance = errors.New("the LZ4 data is damaged: a match starts outside the text")
)

// Decode decompresses the block src, whose text must fill dst exactly. The two must not overlap.
func Decode(dst, src []byte) error {
	var d, s int
	for {
		d, s = decodeCommon(dst, d, src, s)
		if s == len(src) {
			return errCutOff
		}
		token := src[s]
		var length uint64
		length, s = readLength(token>>4, src, s+1)
		if length > uint64(len(src)-s) {
			return errCutOff
		}
		if length > uint64(len(dst)-d) {
			return errTooLong
		}
		d += copy(dst[d:], src[s:s+int(length)])
		s += int(length)
		if s == len(src) {
			break
		}

		if s+2 > len(src) {
			return errCutOff
		}
		distance := int(binary.LittleEndian.Uint16(src[s:]))
		if distance == 0 || distance > d {
			return errDistance
		}
		length, s = readLength(token&15, src, s+2)
		length += minMatch
		if length > uint64(len(dst)-d) {
			return errTooLong
		}
		lz77.Repeat(dst, d, distance, int(length))
		d += int(length)
	}
	if d < len(dst) {
		return fmt.Errorf("the LZ4 data holds %d bytes, where %d are expected", d, len(dst))
	}
	return nil
}

// readLength returns the length that starts as half of a token and may continue at src[s:], and the new s.
// A length that is cut off leaves s at the end of src, where the caller finds the rest of the block missing.
func readLength(half byte, src []byte, s int) (uint64, int) {
	length := uint64(half)
	for more := half == continued; more && s < len(src); s++ {
		length += uint64(src[s])
		more = src[s] == 255
	}
	return length, s
}

// decodeCommon decodes sequences from src[s:] to dst[d:], and returns the new d and s. It copies in whole words, so it
// stops near the end of either slice. It also stops before a long sequence and before anything invalid.
func decodeCommon(dst []byte, d int, src []byte, s int) (int, int) {
	const (
		maxLength = 96
		inRoom    = 32
		outRoom   = 16 + maxLength + 16
	)
	for s+inRoom <= len(src) && d+outRoom <= len(dst) {
		in := (*[inRoom]byte)(src[s : s+inRoom : s+inRoom])
		literals := int(in[0] >> 4)
		if literals == continued {
			break
		}
		lz77.Move16(dst, d, in[:], 1)
		at := d + literals
		distance := int(binary.LittleEndian.Uint16(in[1+literals:]))
		length := int(in[0]&15) + minMatch
		size := 3 + literals
		if length == continued+minMatch {
			length += int(in[size])
			size++
		}
		if length > maxLength || uint(distance-1) >= uint(at) {
			break
		}
		if length <= min(16, distance) {
			lz77.Move16(dst, at, dst, at-distance)
		} else {
			lz77.RepeatShort(dst, at, distance, length)
		}
		d = at + length
		s += size
	}
	return d, s
}
