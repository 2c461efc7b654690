package shuffle

import (
	"encoding/binary"
	"math/bits"

	"mapreduce/mr/internal/base/keyhash"
	"mapreduce/mr/internal/base/sys"
)

// A tag is a key in two words: the bytes of a short key, or the hash of a long key. Its last
// byte is a short key's length plus one, or all ones for a long key, so no tag is zero.
type tag = keyhash.Tag

// longKey is the high word of every long key's tag.
const longKey = 0xff << 56

func shortTag(lo, hi uint64, length int) tag { return keyhash.Short(lo, hi, length, uint64(length+1)) }

func tagOf(key string) tag {
	if len(key) > keyhash.MaxShort {
		return tag{Lo: keyhash.Long(key), Hi: longKey}
	}
	lo, hi := sys.Copy16(key)
	return shortTag(lo, hi, len(key))
}

// shortKey writes the key of a short tag in buf, and returns it.
func shortKey(t tag, buf *[16]byte) string {
	binary.LittleEndian.PutUint64(buf[:], t.Lo)
	binary.LittleEndian.PutUint64(buf[8:], t.Hi)
	return sys.String(buf[:buf[keyhash.MaxShort]-1])
}

// A slot is one key's group, in half a cache line. The zero slot is empty.
type slot struct {
	tag
	// value is the combined number, if the table combines numbers. Otherwise its high half is the
	// length of the chain's last chunk, and its low half is the offset at which that chunk ends.
	value  Number
	record uint32 // the record's offset; unused for a short key whose numbers are combined
	tail   uint32 // where the chain's next item goes
}

const (
	slotSize   = 32
	firstSlots = 1 << 10
	maxChunk   = 4 << 10
)

// A table groups values by key in front of a buffer, so that a repeated key is
// stored, partitioned and sorted once. It probes linearly. While it is open the
// buffer has no entries; drain makes one for each group.
type table struct {
	buffer  *buffer
	slots   []slot // at the end of memory, with a power-of-two length; nil when the table is closed
	shift   uint   // turns a hash into an index
	groups  int
	combine func(a, b Number) Number // if nil, values are kept in chains
	packed  *Packed                  // if set, a chain holds one value, and later values are combined into it
	// groupCost is the room that drain and the sort will need for each group.
	groupCost int
	keyBuf    [16]byte
	numberBuf [maxNumberLength]byte
}

func (t *table) open() {
	t.groups, t.groupCost = 0, 2*entrySize
	if t.combine != nil {
		t.groupCost += 1 + keyhash.MaxShort + 1 + maxNumberLength + 1
	}
	t.resize(min(firstSlots, 1<<(bits.Len(uint(len(t.buffer.slots)))-3)))
}

func (t *table) resize(size int) {
	start := len(t.buffer.slots) - size
	t.slots, t.shift = t.buffer.slots[start:], uint(65-bits.Len(uint(size)))
	clear(t.slots)
	t.buffer.top = start * slotSize / entrySize
	t.buffer.low = t.buffer.top
}

func (t *table) free() int { return t.buffer.free() - (t.groups+1)*t.groupCost }

// crowded reports whether probes are getting long.
func (t *table) crowded() bool { return 2*t.groups >= len(t.slots) }

// grow doubles the table, if that leaves room for more groups. It copies the occupied slots to
// the buffer's free space, and reinserts them in hash order, so the writes are nearly sequential.
func (t *table) grow() bool {
	if t.free() < len(t.slots)*slotSize+t.groups*t.groupCost/4 {
		return false
	}
	waiting := t.buffer.slots[(t.buffer.used+slotSize-1)/slotSize:][:0]
	for i := range t.slots {
		if t.slots[i].Hi != 0 {
			waiting = append(waiting, t.slots[i])
		}
	}
	t.resize(2 * len(t.slots))
	for _, s := range waiting {
		i := s.Mix(0) >> t.shift
		for t.slots[i].Hi != 0 {
			i = (i + 1) & uint64(len(t.slots)-1)
		}
		t.slots[i] = s
	}
	return true
}

// prefetchRecords prefetches the records of pairs whose slots are already in the cache, so that these second cache
// misses overlap. It fetches each record's key, which must be compared if it is long, and the end of its chain.
func (t *table) prefetchRecords(batch []pair) {
	var offsets [2 * batchSize]uint64
	for i := range batch {
		// Move the key's slot to the start of its probe sequence, where the next lookup tries first.
		p := &batch[i]
		index := p.hash >> (t.shift & 63)
		s := &t.slots[index]
		for other := s; other.Hi != 0; other = &t.slots[index] {
			if other.Lo == p.Lo && other.Hi == p.Hi {
				*s, *other = *other, *s
				break
			}
			index = (index + 1) & uint64(len(t.slots)-1)
		}
		offsets[2*i], offsets[2*i+1] = uint64(s.record), uint64(s.tail)
	}
	sys.Prefetch(t.buffer.bytes, offsets[:2*len(batch)])
}

// combineFound is the fast path for numbers. It combines pairs from the start of batch until one has
// a long key, or a key that is not in the first slot probed. It returns how many pairs it combined.
func (t *table) combineFound(batch []pair) int {
	for i := range batch {
		p := &batch[i]
		index := p.hash >> (t.shift & 63)
		if index >= uint64(len(t.slots)) {
			return i
		}
		s := &t.slots[index]
		if s.Lo != p.Lo || s.Hi != p.Hi || p.Hi == longKey {
			return i
		}
		s.value = t.combine(s.value, p.number)
	}
	return len(batch)
}

// find returns the key's slot, or the empty slot where the key belongs. It moves a key that it
// finds to the start of its probe sequence, so that a frequent key is found on the first probe.
func (t *table) find(p *pair) *slot {
	first := p.hash >> t.shift
	for i := first; ; i = (i + 1) & uint64(len(t.slots)-1) {
		s := &t.slots[i]
		if s.Hi == 0 {
			return s
		}
		if s.tag != p.tag {
			continue
		}
		if s.Hi == longKey {
			if stored, _ := t.buffer.keyAt(s.record); stored != p.key {
				continue
			}
		}
		if i != first {
			*s, t.slots[first] = t.slots[first], *s
		}
		return &t.slots[first]
	}
}

// insert starts a group in an empty slot, if there is room.
func (t *table) insert(s *slot, p *pair) bool {
	key, value := p.key, p.value
	chunk := valueSize(value) + linkSize
	if t.combine != nil {
		chunk = 1 + maxNumberLength + 1
	}
	if keySize(key)+chunk > t.free() || 4*t.groups >= 3*len(t.slots) {
		return false
	}
	t.groups++
	*s = slot{tag: p.tag, value: p.number}
	if t.combine != nil && p.Hi != longKey {
		return true
	}
	b := t.buffer
	s.record, s.tail = uint32(b.used), uint32(b.put(b.used, len(key), key))
	b.used = int(s.tail) + chunk
	if t.combine == nil {
		s.value = Number(chunk)<<32 | Number(b.used)
		s.tail = uint32(b.put(int(s.tail), len(value)+valueMark, value))
	}
	return true
}

func (t *table) combinePacked(s *slot, value string) {
	t.packed.Combine(t.buffer.bytes[int(s.tail)-len(value):s.tail], value)
}

// extend adds a value to a group's chain, if there is room. Chunks double, so
// a long chain is mostly sequential.
func (t *table) extend(s *slot, value string) bool {
	b, need := t.buffer, valueSize(value)+linkSize
	if need > int(uint32(s.value)-s.tail) {
		chunk := max(min(2*int(uint32(s.value>>32)), maxChunk), need)
		if chunk > t.free() {
			return false
		}
		b.bytes[s.tail] = linkMark
		binary.LittleEndian.PutUint32(b.bytes[s.tail+1:], uint32(b.used))
		s.tail = uint32(b.used)
		b.used += chunk
		s.value = Number(chunk)<<32 | Number(b.used)
	}
	s.tail = uint32(b.put(int(s.tail), len(value)+valueMark, value))
	return true
}

// drain turns every group into a record with an entry, and closes the table.
func (t *table) drain() {
	b := t.buffer
	for i := range t.slots {
		s := &t.slots[i]
		if s.Hi == 0 {
			continue
		}
		var key string
		if s.Hi == longKey {
			key, _ = b.keyAt(s.record)
		} else {
			key = shortKey(s.tag, &t.keyBuf)
		}
		if t.combine != nil {
			value := t.formatNumber(s.value)
			if s.Hi != longKey {
				b.add(key, value) // This cannot fail, since groupCost reserved the room.
				continue
			}
			s.tail = uint32(b.put(int(s.tail), len(value)+valueMark, value))
		}
		b.bytes[s.tail] = endMark
		b.addEntry(key, s.record)
	}
	t.slots, t.groups = nil, 0
}

// formatNumber returns a number's text, valid until the next call.
func (t *table) formatNumber(n Number) string {
	return sys.String(t.buffer.rules.Values.Append(t.numberBuf[:0], n))
}
