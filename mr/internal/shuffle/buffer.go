package shuffle

import (
	"encoding/binary"
	"math/bits"
	"sort"
	"strings"

	"mapreduce/mr/internal/progress"
	"mapreduce/mr/internal/sys"
)

// A record is its key's length and bytes, then a chain of items. Each starts
// with a varint: one of these marks, or valueMark plus the length of the value that follows.
const (
	endMark   = 0
	linkMark  = 1 // the chain goes on at the 32-bit offset that follows
	valueMark = 2

	linkSize = 5
)

// A buffer holds records until they are sorted and written.
type buffer struct {
	*Memory
	rules    *Rules
	used     int // bytes of records
	low, top int // the entries are Memory.entries[low:top], newest first
}

func (b *buffer) reset() { b.used, b.low, b.top = 0, len(b.entries), len(b.entries) }

// free returns the bytes between the records and the sort's working space.
func (b *buffer) free() int { return (2*b.low-b.top)*entrySize - b.used }

func varintSize(n int) int { return (bits.Len(uint(n)|1) + 6) / 7 }

func keySize(key string) int     { return varintSize(len(key)) + len(key) }
func valueSize(value string) int { return varintSize(len(value)+valueMark) + len(value) }

// put writes a varint and text at pos, and returns the place after them.
func (b *buffer) put(pos, varint int, text string) int {
	if varint < 0x80 {
		b.bytes[pos] = byte(varint)
		pos++
	} else {
		pos += binary.PutUvarint(b.bytes[pos:], uint64(varint))
	}
	return pos + copy(b.bytes[pos:], text)
}

func (b *buffer) varintAt(pos int) (varint, next int) {
	if first := b.bytes[pos]; first < 0x80 {
		return int(first), pos + 1
	}
	return b.longVarintAt(pos)
}

func (b *buffer) longVarintAt(pos int) (varint, next int) {
	n, size := binary.Uvarint(b.bytes[pos:])
	return int(n), pos + size
}

// keyAt returns a record's key, valid until reset, and the place of its chain.
func (b *buffer) keyAt(record uint32) (key string, chain int) {
	length, pos := b.varintAt(int(record))
	return sys.String(b.bytes[pos : pos+length]), pos + length
}

// add stores a record of one value, if there is room.
func (b *buffer) add(key, value string) bool {
	if keySize(key)+valueSize(value)+1+2*entrySize > b.free() {
		return false
	}
	record := b.used
	end := b.put(b.put(record, len(key), key), len(value)+valueMark, value)
	b.bytes[end], b.used = endMark, end+1
	b.addEntry(key, uint32(record))
	return true
}

func (b *buffer) addEntry(key string, record uint32) {
	b.low--
	b.entries[b.low] = entry{prefixOf(key), record, uint32(b.rules.partitionOf(key))}
}

// partitionOf leaves every key in partition 0 for Ranges, which cut the keys once they are sorted.
func (r *Rules) partitionOf(key string) int {
	switch {
	case r.Partition != nil:
		return r.Partition(strings.Clone(key), r.Partitions)
	case r.Ranged:
		return 0
	}
	return Hash(key, r.Partitions)
}

func (b *buffer) cutRanges(sorted []entry) {
	for partition, limit := range b.rules.Ranges {
		n := sort.Search(len(sorted), func(i int) bool {
			key, _ := b.keyAt(sorted[i].record)
			return key >= limit
		})
		for i := range sorted[:n] {
			sorted[i].partition = uint32(partition)
		}
		sorted = sorted[n:]
	}
	for i := range sorted {
		sorted[i].partition = uint32(len(b.rules.Ranges))
	}
}

// writeSorted writes every record, and returns the number of distinct keys.
func (b *buffer) writeSorted(w *writer, meter *progress.Meter) (keys int, err error) {
	sorted := b.sort(meter)
	if b.rules.Ranged {
		b.cutRanges(sorted)
	}
	var folded *fold
	if b.rules.Combines() {
		folded = &fold{rules: b.rules, packed: b.rules.Packed}
	}
	meanSize := uint64(b.used / max(len(sorted), 1))
	for i, e := range sorted {
		if i%prefetchAhead == 0 {
			if err := meter.Step(); err != nil || w.err != nil {
				return keys, err
			}
			b.prefetch(sorted[min(i+3*prefetchAhead, len(sorted)):], meanSize)
		}
		key, chain := b.keyAt(e.record)
		if i == 0 || key != w.current {
			if keys > 0 && keys == b.rules.MostKeys {
				break
			}
			if folded != nil && i > 0 {
				w.value(folded.result())
			}
			w.key(int(e.partition), key)
			keys++
		}
		if err := b.writeChain(w, folded, chain, meter); err != nil {
			return keys, err
		}
	}
	if folded != nil && len(sorted) > 0 {
		w.value(folded.result())
	}
	return keys, nil
}

const prefetchAhead = 4

// prefetch asks for the start of the first records among entries.
func (b *buffer) prefetch(entries []entry, meanSize uint64) {
	var offsets [3 * prefetchAhead]uint64
	entries = entries[:min(len(entries), prefetchAhead)]
	for i, e := range entries {
		start := uint64(e.record)
		offsets[3*i], offsets[3*i+1], offsets[3*i+2] = start, start+min(meanSize, 64), start+min(meanSize, 128)
	}
	sys.Prefetch(b.bytes, offsets[:3*len(entries)])
}

func (b *buffer) writeChain(w *writer, folded *fold, pos int, meter *progress.Meter) error {
	for {
		var item int
		switch item, pos = b.varintAt(pos); item {
		case endMark:
			return nil
		case linkMark:
			pos = int(binary.LittleEndian.Uint32(b.bytes[pos:]))
			if err := meter.Step(); err != nil {
				return err
			}
			continue
		}
		value := sys.String(b.bytes[pos : pos+item-valueMark])
		pos += len(value)
		if folded == nil {
			w.value(value)
		} else if err := folded.add(value); err != nil {
			return err
		}
	}
}
