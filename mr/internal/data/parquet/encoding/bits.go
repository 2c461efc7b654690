package encoding

import "encoding/binary"

// unpack fills dst with numbers of up to 32 bits each, which start at bit position pos of src, lowest bit first.
// A load of eight bytes holds at least 57 wanted bits, so narrow numbers are taken several at a time.
func unpack(dst []uint32, src []byte, pos, width uint) {
	mask := uint32(1)<<width - 1
	w := width & 63
	switch {
	case width <= 7:
		for ; len(dst) >= 8 && pos/8+8 <= uint(len(src)); dst = dst[8:] {
			word := binary.LittleEndian.Uint64(src[pos/8:]) >> (pos % 8)
			word = unpackFour((*[4]uint32)(dst), word, w, mask)
			unpackFour((*[4]uint32)(dst[4:]), word, w, mask)
			pos += 8 * width
		}
	case width <= 14:
		for ; len(dst) >= 4 && pos/8+8 <= uint(len(src)); dst = dst[4:] {
			unpackFour((*[4]uint32)(dst), binary.LittleEndian.Uint64(src[pos/8:])>>(pos%8), w, mask)
			pos += 4 * width
		}
	}
	for i := range dst {
		dst[i] = uint32(load(src, pos/8)>>(pos%8)) & mask
		pos += width
	}
}

// unpackFour takes four numbers from the low end of word, and returns the rest of it.
func unpackFour(dst *[4]uint32, word uint64, width uint, mask uint32) uint64 {
	dst[0] = uint32(word) & mask
	word >>= width
	dst[1] = uint32(word) & mask
	word >>= width
	dst[2] = uint32(word) & mask
	word >>= width
	dst[3] = uint32(word) & mask
	return word >> width
}

// load returns the eight bytes at an offset as a little-endian word, with zeros for those past the end.
func load(src []byte, offset uint) uint64 {
	if offset+8 <= uint(len(src)) {
		return binary.LittleEndian.Uint64(src[offset:])
	}
	var word [8]byte
	copy(word[:], src[min(offset, uint(len(src))):])
	return binary.LittleEndian.Uint64(word[:])
}

// bitsAt returns the number of up to 64 bits that starts at bit position pos.
func bitsAt(src []byte, pos, width uint) uint64 {
	word := load(src, pos/8) >> (pos % 8)
	if pos%8+width > 64 {
		word |= load(src, pos/8+8) << (64 - pos%8)
	}
	return word & (1<<width - 1)
}

// AppendPacked appends numbers of a given width, lowest bit first, and fills the last byte with zeros.
func AppendPacked(dst []byte, values []uint32, width int) []byte {
	var word uint64
	var filled uint
	for _, value := range values {
		word |= uint64(value) << (filled & 63)
		filled += uint(width)
		if filled >= 32 {
			dst = binary.LittleEndian.AppendUint32(dst, uint32(word))
			word >>= 32
			filled -= 32
		}
	}
	for range (filled + 7) / 8 {
		dst = append(dst, byte(word))
		word >>= 8
	}
	return dst
}
