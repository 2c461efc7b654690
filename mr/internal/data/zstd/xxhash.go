package zstd

import (
	"encoding/binary"
	"math/bits"
)

const (
	prime1 uint64 = 0x9e3779b185ebca87
	prime2 uint64 = 0xc2b2ae3d27d4eb4f
	prime3 uint64 = 0x165667b19e3779f9
	prime4 uint64 = 0x85ebca77c2b2ae63
	prime5 uint64 = 0x27d4eb2f165667c5

	stripeSize = 32
)

// An xxhash computes XXH64 with the seed 0. A frame's checksum is the low half of that hash of its text.
type xxhash struct {
	lanes   [4]uint64 // Each takes in one word of every stripe.
	size    uint64
	partial [stripeSize]byte // holds the last size%stripeSize bytes
}

func (h *xxhash) reset() {
	*h = xxhash{lanes: [4]uint64{prime1, prime2, 0, 0}}
	h.lanes[0] += prime2
	h.lanes[3] -= prime1
}

func mix(lane, word uint64) uint64 { return bits.RotateLeft64(lane+word*prime2, 31) * prime1 }

func (h *xxhash) write(text []byte) {
	held := int(h.size % stripeSize)
	h.size += uint64(len(text))
	if held > 0 {
		n := copy(h.partial[held:], text)
		if held+n < stripeSize {
			return
		}
		h.writeStripes(h.partial[:])
		text = text[n:]
	}
	h.writeStripes(text)
	copy(h.partial[:], text[len(text)-len(text)%stripeSize:])
}

// writeStripes takes in the whole stripes of text, and ignores the rest.
func (h *xxhash) writeStripes(text []byte) {
	a, b, c, d := h.lanes[0], h.lanes[1], h.lanes[2], h.lanes[3]
	for ; len(text) >= stripeSize; text = text[stripeSize:] {
		a = mix(a, binary.LittleEndian.Uint64(text))
		b = mix(b, binary.LittleEndian.Uint64(text[8:]))
		c = mix(c, binary.LittleEndian.Uint64(text[16:]))
		d = mix(d, binary.LittleEndian.Uint64(text[24:]))
	}
	h.lanes = [4]uint64{a, b, c, d}
}

func (h *xxhash) sum() uint64 {
	sum := prime5
	if h.size >= stripeSize {
		sum = 0
		for i, rotation := range [4]int{1, 7, 12, 18} {
			sum += bits.RotateLeft64(h.lanes[i], rotation)
		}
		for _, lane := range h.lanes {
			sum = (sum^mix(0, lane))*prime1 + prime4
		}
	}
	sum += h.size
	rest := h.partial[:h.size%stripeSize]
	for ; len(rest) >= 8; rest = rest[8:] {
		sum = bits.RotateLeft64(sum^mix(0, binary.LittleEndian.Uint64(rest)), 27)*prime1 + prime4
	}
	if len(rest) >= 4 {
		sum = bits.RotateLeft64(sum^uint64(binary.LittleEndian.Uint32(rest))*prime1, 23)*prime2 + prime3
		rest = rest[4:]
	}
	for _, c := range rest {
		sum = bits.RotateLeft64(sum^uint64(c)*prime5, 11) * prime1
	}
	sum = (sum ^ sum>>33) * prime2
	sum = (sum ^ sum>>29) * prime3
	return sum ^ sum>>32
}
