package encoding

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// A Hybrid decodes the encoding called RLE, which holds levels, dictionary codes and booleans. It is a series of
// runs. Each is either one number with a count, or groups of eight bit-packed numbers.
type Hybrid struct {
	data  []byte
	width uint
	next  uint // the offset of the next run's header

	left     int // numbers that remain in the current run
	packed   bool
	value    uint32 // of a repeated run
	pos      uint   // the bit position within data, in a packed run
	reversed bool   // whether each packed number has its bits in reverse order

	// window, if set, fills data for each run. groups counts those of a long packed run that are still in it.
	window *Window
	groups int
}

// NewHybrid returns a decoder of numbers that are width bits wide, at most 32.
func NewHybrid(data []byte, width int) Hybrid { return Hybrid{data: data, width: uint(width)} }

// NewBitPacked returns a decoder of count levels in the deprecated encoding BIT_PACKED, which is one packed run with
// no header, highest bit first. It overwrites data, which must hold that many levels.
func NewBitPacked(data []byte, width, count int) Hybrid {
	for i, b := range data {
		data[i] = bits.Reverse8(b)
	}
	return Hybrid{data: data, width: uint(width), next: uint(len(data)), left: count, packed: true, reversed: true}
}

// Decode fills dst.
func (h *Hybrid) Decode(dst []uint32) error {
	for len(dst) > 0 {
		if h.left == 0 && !h.startRun() {
			return h.failure()
		}
		part := dst[:min(len(dst), h.left)]
		if h.packed {
			unpack(part, h.data, h.pos, h.width)
		} else {
			value := h.value
			for i := range part {
				part[i] = value
			}
		}
		if h.reversed {
			for i, value := range part {
				part[i] = bits.Reverse32(value) >> (32 - h.width)
			}
		}
		h.advance(len(part))
		dst = dst[len(part):]
	}
	return nil
}

// Skip passes over n numbers without unpacking them.
func (h *Hybrid) Skip(n int) error {
	for n > 0 {
		if h.left == 0 && !h.startRun() {
			return h.failure()
		}
		step := min(n, h.left)
		h.advance(step)
		n -= step
	}
	return nil
}

// SkipRepeats passes over the next n numbers if one run says that they all equal value, and reports whether it did.
func (h *Hybrid) SkipRepeats(value uint32, n int) bool {
	if h.left == 0 && !h.startRun() {
		return false
	}
	if h.packed || h.value != value || h.left < n {
		return false
	}
	h.left -= n
	return true
}

func (h *Hybrid) advance(n int) {
	h.left -= n
	h.pos += uint(n) * h.width
}

// failure returns the reason why a run could not be started.
func (h *Hybrid) failure() error {
	if h.window != nil && h.window.err != nil {
		return h.window.err
	}
	return ErrDamaged
}

// startRun reads the next run's header. If it fails, it changes nothing but a window.
func (h *Hybrid) startRun() bool {
	if h.window != nil {
		return h.startRunInWindow()
	}
	header, headerSize := binary.Uvarint(h.data[h.next:])
	if headerSize <= 0 || header < 2 || header > math.MaxUint32 {
		return false
	}
	start := h.next + uint(headerSize)
	count := uint(header / 2)
	available := uint(len(h.data)) - start
	packed := header%2 == 1
	size := (h.width + 7) / 8
	if packed {
		size = count * h.width
		count *= 8
		if size > available { // Some writers leave out the padding of the last run.
			size = available
			count = size * 8 / h.width
		}
	}
	if size > available || count == 0 {
		return false
	}
	h.packed = packed
	h.left = int(count)
	h.pos = start * 8
	h.value = uint32(bitsAt(h.data, h.pos, (h.width+7)&^7))
	h.next = start + size
	return true
}

// minRepeats is the shortest repetition for which it pays to interrupt a packed run.
const minRepeats = 24

// AppendHybrid appends numbers of a given width in the encoding that Hybrid reads.
func AppendHybrid(dst []byte, values []uint32, width int) []byte {
	// Only the last packed run may be padded, so a repeated run starts a multiple of eight numbers after another.
	written := 0
	for i := 0; i+minRepeats <= len(values); {
		end := i + 1
		if values[i] == values[i+minRepeats-1] {
			for end < len(values) && values[end] == values[i] {
				end++
			}
		}
		if end-i < minRepeats {
			i += 8
			continue
		}
		dst = AppendPackedRun(dst, values[written:i], width)
		dst = AppendRepeats(dst, values[i], end-i, width)
		written = end
		i = end
	}
	return AppendPackedRun(dst, values[written:], width)
}

// AppendRepeats appends a run that repeats one number.
func AppendRepeats(dst []byte, value uint32, count, width int) []byte {
	dst = binary.AppendUvarint(dst, uint64(count)*2)
	end := len(dst) + (width+7)/8
	return binary.LittleEndian.AppendUint32(dst, value)[:end]
}

// AppendPackedRun appends a run of bit-packed numbers, padded with zeros to a multiple of eight.
func AppendPackedRun(dst []byte, values []uint32, width int) []byte {
	if len(values) == 0 {
		return dst
	}
	groups := (len(values) + 7) / 8
	dst = binary.AppendUvarint(dst, uint64(groups)*2+1)
	end := len(dst) + groups*width
	dst = AppendPacked(dst, values, width)
	return append(dst, make([]byte, end-len(dst))...)
}

// Booleans decodes booleans as 0 and 1.
type Booleans struct {
	bits    Hybrid
	scratch [64]uint32
}

// NewPlainBooleans returns a decoder of one bit for each value.
func NewPlainBooleans(data []byte) *Booleans {
	return &Booleans{bits: Hybrid{data: data, width: 1, next: uint(len(data)), left: 8 * len(data), packed: true}}
}

// NewHybridBooleans returns a decoder of booleans in runs.
func NewHybridBooleans(data []byte) *Booleans { return &Booleans{bits: NewHybrid(data, 1)} }

func (d *Booleans) Decode(dst []int64) error {
	for len(dst) > 0 {
		part := d.scratch[:min(len(dst), len(d.scratch))]
		if err := d.bits.Decode(part); err != nil {
			return err
		}
		for i, bit := range part {
			dst[i] = int64(bit & 1)
		}
		dst = dst[len(part):]
	}
	return nil
}

func (d *Booleans) Skip(n int) error { return d.bits.Skip(n) }
