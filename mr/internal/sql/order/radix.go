package order

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"mapreduce/mr/internal/base/sys"
)

// An entry stands for a stored record while it is sorted.
type entry struct {
	word   uint64 // the eight bytes of the key that are being compared
	offset uint32 // of the record
	length uint32 // of its key
}

const entrySize = 16

// wordOf returns eight bytes of a key, with zeros past its end.
func wordOf(key string, depth int) uint64 {
	if depth+8 <= len(key) {
		return binary.BigEndian.Uint64([]byte(key[depth : depth+8]))
	}
	var room [8]byte
	copy(room[:], key[min(depth, len(key)):])
	return binary.BigEndian.Uint64(room[:])
}

// A radixSort sorts entries by the first word of their keys, and then each run of equal words by the next word.
// It is stable, and it leaves each entry's word as it found it.
type radixSort struct{ stored []byte }

// sort sorts entries whose keys agree in their first depth bytes, and whose words are the eight bytes after those.
func (r radixSort) sort(entries, spare []entry, depth int) {
	sortByWord(entries, spare)
	for start, end := 0, 0; start < len(entries); start = end {
		first := entries[start]
		for end = start + 1; end < len(entries) && entries[end].word == first.word; end++ {
		}
		// No key is a prefix of another, so if one of the run ends here then all are equal.
		if end-start > 1 && int(first.length) > depth+8 {
			r.sortTies(entries[start:end], spare[start:end], depth+8)
		}
	}
}

func (r radixSort) sortTies(ties, spare []entry, depth int) {
	word := ties[0].word
	for ; depth < int(ties[0].length); depth += 8 {
		if r.loadWords(ties, depth) {
			r.sort(ties, spare, depth)
			break
		}
	}
	for i := range ties {
		ties[i].word = word
	}
}

// loadWords sets the entries' words to those at a depth, and reports whether any two differ.
func (r radixSort) loadWords(entries []entry, depth int) (differ bool) {
	// The loop has no branch that waits for a record, so the processor fetches many of them at once.
	room := r.stored[:cap(r.stored)]
	for i := range entries {
		e := &entries[i]
		at := int(e.offset) + headerSize + depth
		if at+8 > len(room) {
			e.word = wordOf(sys.String(r.stored[e.offset+headerSize:][:e.length]), depth)
			continue
		}
		left := uint(min(max(int(e.length)-depth, 0), 8))
		e.word = binary.BigEndian.Uint64(room[at:]) &^ (math.MaxUint64 >> (8 * left))
	}
	return slices.ContainsFunc(entries, func(e entry) bool { return e.word != entries[0].word })
}

// sortByWord deals the entries into buckets by the highest bits in which their words differ, and sorts each bucket.
func sortByWord(entries, spare []entry) {
	const fewEntries, mostBits = 32, 11
	if len(entries) <= fewEntries {
		insertionSort(entries)
		return
	}
	least, greatest := entries[0].word, entries[0].word
	for _, e := range entries {
		least, greatest = min(least, e.word), max(greatest, e.word)
	}
	if least == greatest {
		return
	}
	bucketBits := min(bits.Len(uint(len(entries)))-1, mostBits)
	shift := max(bits.Len64(greatest-least)-bucketBits, 0) & 63
	var room [1 << mostBits]uint32
	ends := room[:1<<bucketBits]
	for _, e := range entries {
		ends[(e.word-least)>>shift]++
	}
	var total uint32
	for bucket, count := range ends {
		ends[bucket] = total
		total += count
	}
	for _, e := range entries {
		end := &ends[(e.word-least)>>shift]
		spare[*end] = e
		*end++
	}
	copy(entries, spare)
	var start uint32
	for _, end := range ends {
		if end-start > fewEntries {
			sortByWord(entries[start:end], spare[start:end])
		} else if end-start > 1 {
			insertionSort(entries[start:end])
		}
		start = end
	}
}

func insertionSort(entries []entry) {
	for i := 1; i < len(entries); i++ {
		e, place := entries[i], i
		for ; place > 0 && entries[place-1].word > e.word; place-- {
			entries[place] = entries[place-1]
		}
		entries[place] = e
	}
}
