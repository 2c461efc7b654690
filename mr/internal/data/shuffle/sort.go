package shuffle

import (
	"math/bits"
	"slices"
	"strings"

	"mapreduce/mr/internal/base/keyhash"
	"mapreduce/mr/internal/base/progress"
	"mapreduce/mr/internal/base/sys"
)

// An entry represents a record during the sort. It carries a prefix of the key, so
// the sort rarely has to read the key itself.
type entry struct {
	prefix    uint64
	record    uint32
	partition uint32
}

const (
	entrySize   = 16
	prefixBytes = 7
)

// prefixOf packs the first seven bytes of a key above its length, capped at
// eight. Prefixes order as their keys do: "a" is 61 00 00 00 00 00 00 01, and
// so precedes "a\x00", which ends in 02.
func prefixOf(key string) uint64 {
	if len(key) > prefixBytes {
		return bits.ReverseBytes64(littleEndian(key))&^0xff | (prefixBytes + 1)
	}
	return shortPrefixOf(key)
}

func shortPrefixOf(key string) uint64 {
	var word uint64
	if key != "" && sys.CanLoad16(key) {
		word, _ = sys.Load16(key)
	} else {
		word, _ = sys.Copy16(key)
	}
	return prefixOfWord(word, len(key))
}

// prefixOfWord computes prefixOf for a key, given the key's length and its first bytes as a little-endian word.
func prefixOfWord(word uint64, length int) uint64 {
	return bits.ReverseBytes64(keyhash.Short(word, 0, min(length, prefixBytes), 0).Lo) | uint64(min(length, prefixBytes+1))
}

// isWholeKey reports whether keys with this prefix are all equal.
func isWholeKey(prefix uint64) bool { return byte(prefix) <= prefixBytes }

// sort returns the entries ordered by partition, then by key, then by insertion order.
func (b *buffer) sort(meter *progress.Meter) []entry {
	entries := b.entries[b.low:b.top]
	sorted := b.entries[b.low-len(entries) : b.low]
	s := sorter{records: b, meter: meter}
	if b.rules.Ranged || b.rules.Partitions == 1 { // Every entry is in the first partition.
		slices.Reverse(entries)
		s.sort(entries, sorted, 0, 0)
		return entries
	}
	next := make([]int, b.rules.Partitions+1)
	for _, e := range entries {
		next[e.partition+1]++
	}
	for p := range b.rules.Partitions {
		next[p+1] += next[p]
	}
	for i := len(entries) - 1; i >= 0; i-- {
		e := entries[i]
		sorted[next[e.partition]] = e
		next[e.partition]++
	}
	start := 0
	for _, end := range next {
		s.sort(sorted[start:end], entries[:end-start], 0, 0)
		start = end
	}
	return sorted
}

// A sorter is a stable radix sort, most significant bits first.
type sorter struct {
	records *buffer
	meter   *progress.Meter
	touched byte
}

const (
	insertionSize = 24
	maxDigitBits  = 11
	// maxLevel bounds the recursion depth, for inputs in which each radix pass splits off only a few keys.
	maxLevel = 48
)

// sort orders entries whose keys agree in their first depth bytes. Each entry's prefix must be taken
// from the bytes of its key after depth. spare is scratch space of the same length as entries.
func (s *sorter) sort(entries, spare []entry, depth, level int) {
	switch {
	case len(entries) <= insertionSize:
		s.insertionSort(entries, depth)
		return
	case level > maxLevel:
		slices.SortStableFunc(entries, func(a, b entry) int { return s.compareKeys(a, b, depth) })
		return
	case s.meter.Step() != nil:
		return // The meter keeps its error, so the caller sees it at its next Step.
	}
	var differing uint64
	for _, e := range entries {
		differing |= e.prefix ^ entries[0].prefix
	}
	if differing != 0 {
		s.distribute(entries, spare, bits.Len64(differing), depth, level)
	} else if !isWholeKey(entries[0].prefix) {
		s.sort(entries, spare, s.deepen(entries, depth+prefixBytes), level+1)
	}
}

// distribute buckets the entries by the radix digit that starts at the highest bit
// in which their prefixes differ, and then sorts each bucket.
func (s *sorter) distribute(entries, spare []entry, highBit, depth, level int) {
	width := min(bits.Len(uint(len(entries))), maxDigitBits, highBit)
	shift, mask := uint(highBit-width)&63, uint64(1<<width-1)&(1<<maxDigitBits-1)
	var next [1 << maxDigitBits]uint32
	for _, e := range entries {
		next[e.prefix>>shift&mask]++
	}
	var sum, most uint32
	for digit, count := range next[:mask+1] {
		next[digit], sum, most = sum, sum+count, max(most, count)
	}
	for _, e := range entries {
		digit := e.prefix >> shift & mask
		spare[next[digit]] = e
		next[digit]++
	}
	copy(entries, spare)
	if most <= insertionSize { // Every bucket is small, so one insertion sort finishes them all.
		s.insertionSort(entries, depth)
		return
	}
	var start uint32
	for _, end := range next[:mask+1] {
		if end-start > 1 {
			s.sort(entries[start:end], spare[:end-start], depth, level+1)
		}
		start = end
	}
}

// deepen advances depth past the bytes that all the keys share, and reloads each
// entry's prefix from the rest of its key. It returns the new depth.
func (s *sorter) deepen(entries []entry, depth int) int {
	s.touch(entries)
	shared := s.key(entries[0])[depth:]
	for _, e := range entries[1:] {
		if shared == "" {
			break
		}
		if key := s.key(e)[depth:]; !strings.HasPrefix(key, shared) {
			n := 0
			for n < len(key) && key[n] == shared[n] {
				n++
			}
			shared = shared[:n]
		}
	}
	depth += len(shared)
	for i := range entries {
		entries[i].prefix = prefixOf(s.key(entries[i])[depth:])
	}
	return depth
}

// touch brings the entries' keys into the cache, in a loop so short that the misses overlap.
func (s *sorter) touch(entries []entry) {
	records, sum := s.records.bytes, byte(0)
	for _, e := range entries[:min(len(entries), 1<<16)] {
		// The second load stays in bounds, since the sort's entries follow the last record in the same region.
		sum += records[e.record] + records[e.record+2*entrySize]
	}
	s.touched = sum // The compiler would drop the loads if their sum were unused.
}

func (s *sorter) insertionSort(entries []entry, depth int) {
	for i := 1; i < len(entries); i++ {
		e, j := entries[i], i
		for ; j > 0; j-- {
			before := entries[j-1]
			if before.prefix < e.prefix ||
				before.prefix == e.prefix && (isWholeKey(e.prefix) || s.compareKeys(before, e, depth) <= 0) {
				break
			}
			entries[j] = before
		}
		entries[j] = e
	}
}

func (s *sorter) key(e entry) string {
	key, _ := s.records.keyAt(e.record)
	return key
}

func (s *sorter) compareKeys(a, b entry, depth int) int {
	return strings.Compare(s.key(a)[depth:], s.key(b)[depth:])
}
