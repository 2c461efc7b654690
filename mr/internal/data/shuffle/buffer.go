package shuffle

import (
	"encoding/binary"
	"math/bits"
	"sort"
	"strings"

	"mapreduce/mr/internal/base/keyhash"
	"mapreduce/mr/internal/base/progress"
	"mapreduce/mr/internal/base/sys"
)

// A record in the buffer is its key's length and bytes, followed by a chain of items. Each item
// starts with a varint: endMark, linkMark, or valueMark plus the length of the value that follows.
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

// put writes a varint and then text at pos, and returns the offset just past the text.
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

// keyAt returns a record's key, valid until reset, and the offset of the record's chain of values.
func (b *buffer) keyAt(record uint32) (key string, chain int) {
	length, pos := b.varintAt(int(record))
	return sys.String(b.bytes[pos : pos+length]), pos + length
}

// firstAt returns a record's key and first value, both valid until reset, and the
// offset of the rest of the record's chain.
func (b *buffer) firstAt(record uint32) (key, value string, rest int) {
	keyLength, keyStart := int(b.bytes[record]), int(record)+1
	if keyLength >= 0x80 {
		keyLength, keyStart = b.longVarintAt(int(record))
	}
	keyEnd := keyStart + keyLength
	item, valueStart := int(b.bytes[keyEnd]), keyEnd+1
	if item >= 0x80 {
		item, valueStart = b.longVarintAt(keyEnd)
	}
	rest = valueStart + item - valueMark
	return sys.String(b.bytes[keyStart:keyEnd]), sys.String(b.bytes[valueStart:rest]), rest
}

// add stores a record of one value, if there is room.
func (b *buffer) add(key, value string) bool {
	const fixed = 1 + 2*entrySize // endMark, and room for the sort
	if free := b.free() - fixed; len(key)+len(value)+2*binary.MaxVarintLen32 > free && keySize(key)+valueSize(value) > free {
		return false
	}
	record, end, prefix := b.used, 0, uint64(0)
	// A short key is loaded as two words, which serve both to copy it and to compute its sort prefix.
	if uint(len(key)-1) < keyhash.MaxShort && sys.CanLoad16(key) {
		lo, hi := sys.Load16(key)
		room := b.bytes[record:][:17]
		room[0] = byte(len(key))
		binary.LittleEndian.PutUint64(room[1:], lo)
		binary.LittleEndian.PutUint64(room[9:], hi)
		end, prefix = record+1+len(key), prefixOfWord(lo, len(key))
	} else {
		end, prefix = b.put(record, len(key), key), prefixOf(key)
	}
	end = b.put(end, len(value)+valueMark, value)
	b.bytes[end], b.used = endMark, end+1
	partition := 0
	if !b.rules.Ranged {
		partition = b.rules.partitionOf(key)
	}
	b.low--
	b.entries[b.low] = entry{prefix, uint32(record), uint32(partition)}
	return true
}

func (b *buffer) addEntry(key string, record uint32) {
	b.low--
	b.entries[b.low] = entry{prefixOf(key), record, uint32(b.rules.partitionOf(key))}
}

// partitionOf returns a key's partition. With range partitioning it returns 0 for
// every key, since cutRanges assigns the partitions after the sort.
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
			b.prefetch(sorted[min(i+8*prefetchAhead, len(sorted)):], meanSize)
		}
		key, value, rest := b.firstAt(e.record)
		isNew := i == 0 || differ(key, w.current)
		if isNew {
			if keys > 0 && keys == b.rules.MostKeys {
				break
			}
			keys++
		}
		switch {
		case folded == nil && isNew:
			w.keyAndValue(int(e.partition), key, value)
		case folded == nil:
			w.value(value)
		case isNew:
			if i > 0 {
				w.value(folded.result())
			}
			w.key(int(e.partition), key)
			fallthrough
		default:
			err = folded.add(value)
		}
		if err == nil && b.bytes[rest] != endMark {
			err = b.writeChain(w, folded, rest, meter)
		}
		if err != nil {
			return keys, err
		}
	}
	if folded != nil && len(sorted) > 0 {
		w.value(folded.result())
	}
	return keys, nil
}

// differ reports whether a != b. It compares the last bytes first, since
// neighbours in sorted order often share a prefix.
func differ(a, b string) bool {
	return len(a) != len(b) || a != "" && a[len(a)-1] != b[len(a)-1] || a != b
}

const prefetchAhead = 4

// prefetch starts loading into the cache the beginning of each of the first prefetchAhead records in entries.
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
