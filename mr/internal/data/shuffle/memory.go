package shuffle

import (
	"fmt"

	"mapreduce/mr/internal/base/sys"
)

// The bounds of a memory budget. Records are addressed with 32 bits, so more
// than maxBuffer is accepted but not used.
const (
	MinMemory = 4 << 10
	maxBuffer = 4<<30 - 4<<20
)

// Memory is a worker's budget. Its attempts use it one at a time.
//
// Most of it is one region outside the Go heap, which holds no pointer:
//
//	| records →        free        ← sort entries | hash table |
//
// The free part is kept large enough for the sort to work in.
type Memory struct {
	bytes   []byte
	entries []entry // the same region, as entries
	slots   []slot  // the same region, as hash table slots

	writeBuffer []byte
	mergeBytes  int // for the blocks of all of a merge's cursors
	fanIn       int
}

// NewMemory reserves a budget. Pages become resident only as they are used.
// peers is how many other budgets share this process's limit on open files.
func NewMemory(budget int64, peers int) (*Memory, error) {
	if budget < MinMemory {
		return nil, fmt.Errorf("a memory budget of %d bytes is below the least, %d", budget, MinMemory)
	}
	openFiles, err := sys.OpenFileLimit()
	if err != nil {
		return nil, err
	}
	// Merge blocks live on the Go heap, where garbage multiplies their cost.
	mergeBytes := int(min(budget/16, 8<<20))
	size := int(min(budget-4*int64(mergeBytes), maxBuffer))
	if size > 4<<20 {
		size &^= 2<<20 - 1 // whole huge pages
	}
	region, err := sys.Reserve(size &^ (slotSize - 1))
	if err != nil {
		return nil, err
	}
	const filesForOtherUses = 32
	return &Memory{
		bytes: region, entries: sys.View[entry](region), slots: sys.View[slot](region),
		writeBuffer: make([]byte, 2*writeSize),
		mergeBytes:  mergeBytes,
		fanIn:       max(min(mergeBytes/lineSize, 256, (openFiles-filesForOtherUses)/(1+peers)), 4),
	}, nil
}

// Close releases the memory, which no attempt may be using.
func (m *Memory) Close() error { return sys.Release(m.bytes) }

// mergeable returns how many of the leading segments one merge can read at once: at
// least two, if there are two. Each cursor holds a whole line in memory, so the count
// is limited by the sum of the segments' longest lines, leaving out the single longest.
func (m *Memory) mergeable(segments []Segment) int {
	const longLineBytes = 4 << 20
	segments = segments[:min(len(segments), m.fanIn)]
	var sum, longest int
	for i, s := range segments {
		if sum, longest = sum+s.Longest, max(longest, s.Longest); i >= 2 && sum-longest > longLineBytes {
			return i
		}
	}
	return len(segments)
}

// blockSize returns how many bytes each cursor of a merge reads at a time. It is
// capped so that the blocks of a small merge fit in the processor's cache.
func (m *Memory) blockSize(cursors int) int { return min(max(m.mergeBytes/cursors, 1<<10), 32<<10) }
