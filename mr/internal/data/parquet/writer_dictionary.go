package parquet

import (
	"hash/maphash"
	"math/bits"

	"mapreduce/mr/internal/data/parquet/encoding"
)

// A dictionaryBuilder numbers the distinct values of a chunk in the order in which they appear. It is a hash table
// with linear probing. It holds integers or byte arrays, never both.
type dictionaryBuilder struct {
	slots []uint32 // an entry's code plus one, or zero; the length is a power of two
	// recent has the code that was last given to an integer with the same low bits. Most columns that repeat have a
	// narrow range, so it spares nearly every search, and with that the branches that a processor cannot predict.
	recent []uint16
	keys   []uint64 // by code: the integer, or the arrayKey of the array
	bytes  []byte   // the arrays, end to end
	ends   []uint32 // by code: where the array ends in bytes
}

var (
	hashSeed = maphash.MakeSeed()
	// hashFactor is random, so that no input can be made to collide. Codes do not depend on it.
	hashFactor = maphash.String(hashSeed, "") | 1
)

func (d *dictionaryBuilder) reset() {
	clear(d.slots)
	d.keys = d.keys[:0]
	d.bytes = d.bytes[:0]
	d.ends = d.ends[:0]
}

// size returns about the number of bytes in the dictionary's page.
func (d *dictionaryBuilder) size() int { return 8*len(d.keys) + len(d.bytes) }

// codeWidth returns the bits that a code needs. Not every reader accepts zero.
func (d *dictionaryBuilder) codeWidth() int { return bits.Len(uint(max(len(d.keys), 2) - 1)) }

// reserve makes sure that n more entries would leave the table at least half empty.
func (d *dictionaryBuilder) reserve(n int) {
	needed := 2 * (len(d.keys) + n)
	if needed <= len(d.slots) {
		return
	}
	d.slots = make([]uint32, 1<<bits.Len(uint(needed)))
	mask := uint64(len(d.slots) - 1)
	for code, key := range d.keys {
		slot := mix(key) & mask
		for d.slots[slot] != 0 {
			slot = (slot + 1) & mask
		}
		d.slots[slot] = uint32(code) + 1
	}
}

func mix(key uint64) uint64 {
	high, low := bits.Mul64(key, hashFactor)
	return (high ^ low) * 0x9e3779b97f4a7c15 >> 32
}

// appendIntCodes appends the code of each value, and adds those that are new.
func (d *dictionaryBuilder) appendIntCodes(codes []uint32, values []int64) []uint32 {
	d.reserve(len(values))
	slots := d.slots
	mask := uint64(len(slots) - 1)
	if len(d.recent) != len(slots) {
		d.recent = make([]uint16, len(slots))
	}
	recent := d.recent
	for _, value := range values {
		guess := &recent[uint64(value)&mask]
		if int(*guess) < len(d.keys) && d.keys[*guess] == uint64(value) {
			codes = append(codes, uint32(*guess))
			continue
		}
		slot := mix(uint64(value)) & mask
		for slots[slot] != 0 && d.keys[slots[slot]-1] != uint64(value) {
			slot = (slot + 1) & mask
		}
		if slots[slot] == 0 {
			d.keys = append(d.keys, uint64(value))
			slots[slot] = uint32(len(d.keys))
		}
		*guess = uint16(slots[slot] - 1)
		codes = append(codes, slots[slot]-1)
	}
	return codes
}

// appendArrayCodes appends the code of each value, and adds those that are new.
func (d *dictionaryBuilder) appendArrayCodes(codes []uint32, values []string) []uint32 {
	d.reserve(len(values))
	slots := d.slots
	mask := uint64(len(slots) - 1)
	for _, value := range values {
		key := arrayKey(value)
		slot := mix(key) & mask
		for slots[slot] != 0 && (d.keys[slots[slot]-1] != key || key >= hashed && d.array(slots[slot]-1) != value) {
			slot = (slot + 1) & mask
		}
		if slots[slot] == 0 {
			d.keys = append(d.keys, key)
			d.bytes = append(d.bytes, value...)
			d.ends = append(d.ends, uint32(len(d.bytes)))
			slots[slot] = uint32(len(d.keys))
		}
		codes = append(codes, slots[slot]-1)
	}
	return codes
}

// hashed is the bit that marks a key as a hash, which different arrays may share.
const hashed = 1 << 63

// arrayKey returns the hash of a long array. The key of a short one is its length and its bytes, and so is unique.
func arrayKey(value string) uint64 {
	if len(value) >= 8 {
		return maphash.String(hashSeed, value) | hashed
	}
	key := uint64(len(value))
	for i := range len(value) {
		key = key<<8 | uint64(value[i])
	}
	return key
}

func (d *dictionaryBuilder) array(code uint32) string {
	var start uint32
	if code > 0 {
		start = d.ends[code-1]
	}
	return encoding.View(d.bytes[start:d.ends[code]])
}

// appendEntry appends an entry in the plain encoding. The size is a value's in bytes, or zero if that varies.
func (d *dictionaryBuilder) appendEntry(dst []byte, code uint32, size int) []byte {
	if len(d.ends) > 0 {
		return appendPlainArrays(dst, []string{d.array(code)}, size)
	}
	return appendPlainInts(dst, []int64{int64(d.keys[code])}, size)
}

// appendEntries appends the body of the dictionary's page.
func (d *dictionaryBuilder) appendEntries(dst []byte, size int) []byte {
	for code := range d.keys {
		dst = d.appendEntry(dst, uint32(code), size)
	}
	return dst
}
