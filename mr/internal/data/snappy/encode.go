package snappy

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"mapreduce/mr/internal/data/lz77"
)

const (
	// Text is compressed in independent fragments, so that every position and distance fits in 16 bits.
	fragmentSize = 1 << 16
	maxTableLog  = 14
	// No match starts in a fragment's last bytes, so that loads of whole words stay inside it.
	tailSize = 16
)

// Append appends src to dst as one block. The format limits src to less than 4 GiB.
// It may overwrite dst's spare capacity past the block.
func Append(dst, src []byte) []byte {
	dst = binary.AppendUvarint(dst, uint64(len(src)))
	for fragment := range slices.Chunk(src, fragmentSize) {
		// A match saves at least a byte, which pays for the tag of the literal before it. Only a literal of more than
		// 60 bytes costs more, by one or two bytes.
		dst = slices.Grow(dst, len(fragment)+len(fragment)/30+32)
		dst = dst[:len(dst)+encodeFragment(dst[len(dst):cap(dst)], fragment)]
	}
	return dst
}

// encodeFragment writes the elements of src to dst, and returns their size. It takes the first match that it finds in
// a table of where each hash of four bytes was last seen.
func encodeFragment(dst, src []byte) int {
	var lastSeen [1 << maxTableLog]uint16
	slot := func(word uint32) *uint16 { return &lastSeen[word*0x9e3779b1>>(32-maxTableLog)] }
	d := 0
	written := 0 // src[:written] is encoded
	limit := len(src) - tailSize
	for s := 1; s < limit; {
		word := load32(src, s)
		seen := slot(word)
		from := int(*seen)
		*seen = uint16(s)
		if load32(src, from) != word {
			// The longer the search has failed, the more it skips, so that noise passes quickly.
			s += 1 + (s-written)>>5
			continue
		}
		if n := s - written; n > 16 {
			d += putLiteral(dst[d:], src[written:s])
		} else if n > 0 {
			dst[d] = byte(n-1)<<2 | literal
			lz77.Move16(dst, d+1, src, written)
			d += 1 + n
		}
		length := 4 + matchLength(src, from+4, s+4)
		d = putMatch(dst, d, s-from, length)
		s += length
		written = s
		if s < limit {
			*slot(load32(src, s-1)) = uint16(s - 1)
		}
	}
	if written < len(src) {
		d += putLiteral(dst[d:], src[written:])
	}
	return d
}

func load32(b []byte, at int) uint32 { return binary.LittleEndian.Uint32(b[at : at+4 : at+4]) }
func load64(b []byte, at int) uint64 { return binary.LittleEndian.Uint64(b[at : at+8 : at+8]) }

// matchLength returns how many bytes of src[at:] equal those at the earlier position from. It compares whole words,
// and so may miss the last few bytes of src.
func matchLength(src []byte, from, at int) int {
	n := 0
	for ; at+n+8 <= len(src); n += 8 {
		if difference := load64(src, from+n) ^ load64(src, at+n); difference != 0 {
			return n + bits.TrailingZeros64(difference)>>3
		}
	}
	return n
}

// putLiteral writes a literal of 1 to fragmentSize bytes, and returns the size of the element.
func putLiteral(dst, text []byte) int {
	n := len(text) - 1
	if n < maxTagLiteral {
		dst[0] = byte(n)<<2 | literal
		return 1 + copy(dst[1:], text)
	}
	extra := (bits.Len(uint(n)) + 7) / 8
	dst[0] = byte(maxTagLiteral+extra-1)<<2 | literal
	binary.LittleEndian.PutUint16(dst[1:], uint16(n))
	return 1 + extra + copy(dst[1+extra:], text)
}

// putMatch writes a match of at least 4 bytes at dst[d:], as several elements if it is long, and returns the new d.
func putMatch(dst []byte, d, distance, length int) int {
	for length > maxMatch {
		part := min(maxMatch, length-4) // The rest must be long enough for a match1.
		binary.LittleEndian.PutUint32(dst[d:], uint32(distance<<8|(part-1)<<2|match2))
		d += 3
		length -= part
	}
	element := distance<<8 | (length-1)<<2 | match2
	size := 3
	if (length-4)>>3|distance>>11 == 0 {
		element = distance&0xff<<8 | distance>>8<<5 | (length-4)<<2 | match1
		size = 2
	}
	binary.LittleEndian.PutUint32(dst[d:d+4:d+4], uint32(element))
	return d + size
}
