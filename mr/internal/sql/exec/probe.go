package exec

import (
	"encoding/binary"
	"math/bits"

	"mapreduce/mr/internal/base/keyhash"
	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/sql/order"
	"mapreduce/mr/internal/sql/rows"
	"mapreduce/mr/internal/sql/vector"
	"mapreduce/mr/internal/task/job"
)

// A Probe is a join whose right side fits in memory. Each process loads that side into a hash table once, so the
// left rows need no shuffle.
type Probe struct {
	Join
	Side Stored // its Wanted is not used

	table job.SideInput[*hashTable]
}

// MaxTableSize is the most bytes that a Probe's table may take.
const MaxTableSize = 2 << 30

// TableSize returns about how many bytes a Probe needs for a right side of some size.
func TableSize(bytes, rows int64, keys int) int64 {
	const slots = 3 // for each row, at most
	return bytes + rows*int64(entryHeader+8*keys+8*slots)
}

// A hashTable finds the right rows of a key.
type hashTable struct {
	// entries has each row as a header, its key and its payload. The header is three 32-bit numbers: the offset of
	// the next entry with that key, and the lengths of the key and the payload. A key's entries form a ring.
	entries []byte
	// slots are open-addressed. One that is used has 32 bits of the key's hash above the offset of its last entry.
	// No entry is at offset 0.
	slots []uint64
	shift uint
	// hasRepeats says that some key has more than one entry.
	hasRepeats bool
}

const entryHeader = 12

// hashOf is quick for keys of one or two numbers, which are most.
func hashOf(key string) uint64 {
	switch len(key) {
	case 8:
		return keyhash.Tag{Lo: word(key)}.Mix(0)
	case 16:
		return keyhash.Tag{Lo: word(key), Hi: word(key[8:])}.Mix(0)
	}
	return keyhash.Long(key)
}

func word(s string) uint64 { return binary.LittleEndian.Uint64([]byte(s[:8])) }

func (h *hashTable) field(entry uint32, index int) uint32 {
	return binary.LittleEndian.Uint32(h.entries[int(entry)+4*index:])
}

func (h *hashTable) next(entry uint32) uint32 { return h.field(entry, 0) }

func (h *hashTable) setNext(entry, next uint32) {
	binary.LittleEndian.PutUint32(h.entries[entry:], next)
}

func (h *hashTable) key(entry uint32) string {
	return sys.String(h.entries[entry+entryHeader:][:h.field(entry, 1)])
}

func (h *hashTable) payload(entry uint32) string {
	return sys.String(h.entries[entry+entryHeader+h.field(entry, 1):][:h.field(entry, 2)])
}

// find returns the slot of a key, or the empty one that it would take.
func (h *hashTable) find(key string, hash uint64) *uint64 {
	for i := hash >> h.shift; ; i = (i + 1) & uint64(len(h.slots)-1) {
		slot := &h.slots[i]
		if *slot == 0 || uint32(*slot>>32) == uint32(hash>>8) && h.key(uint32(*slot)) == key {
			return slot
		}
	}
}

func (h *hashTable) add(slot *uint64, key string, hash uint64, payload string) {
	entry := uint32(len(h.entries))
	h.entries = binary.LittleEndian.AppendUint32(h.entries, entry)
	h.entries = binary.LittleEndian.AppendUint64(h.entries, uint64(len(key))|uint64(len(payload))<<32)
	h.entries = sys.Append(sys.Append(h.entries, key), payload)
	if last := uint32(*slot); last != 0 {
		h.setNext(entry, h.next(last))
		h.setNext(last, entry)
		h.hasRepeats = true
	}
	*slot = uint64(uint32(hash>>8))<<32 | uint64(entry)
}

// A hasher makes the keys of a batch, and their hashes.
type hasher struct {
	*order.Encoder
	hashes, offsets []uint64
}

// hash also starts to fetch the word of a table that the high bits of each hash lead to.
func (h *hasher) hash(columns []*vector.Vector, n int, words []uint64, shift uint) {
	h.Encode(columns, n)
	h.hashes, h.offsets = h.hashes[:0], h.offsets[:0]
	for row := range n {
		hash := hashOf(h.Key(row))
		h.hashes, h.offsets = append(h.hashes, hash), append(h.offsets, 8*(hash>>shift))
	}
	sys.Prefetch(words, h.offsets)
}

// prefetchEntries starts to fetch the entry in the first slot of each key.
func (h *hashTable) prefetchEntries(keys *hasher) {
	for row, hash := range keys.hashes {
		keys.offsets[row] = uint64(uint32(h.slots[hash>>h.shift]))
	}
	sys.Prefetch(h.entries, keys.offsets)
}

// prefetchRings goes on from prefetchEntries to the other entries of those keys. Each entry leads to the next, so one
// key's cannot be fetched together. Here all keys take a step at once.
func (h *hashTable) prefetchRings(entries []uint64) {
	const cached, mostSteps = 1 << 20, 24
	if !h.hasRepeats || len(h.entries) < cached {
		return
	}
	for step := 0; step < mostSteps && len(entries) > 0; step++ {
		kept := entries[:0]
		for _, entry := range entries {
			if entry == 0 {
				continue
			}
			// A ring only leads back from its last entry, which is where the walk starts.
			if next := uint64(h.next(uint32(entry))); next > entry || step == 0 {
				kept = append(kept, next)
			}
		}
		entries = kept
		sys.Prefetch(h.entries, entries)
	}
}

// newWords returns a table of at least n words, and the shift that turns a hash into an index in it.
func newWords(n int64) (_ []uint64, shift uint) {
	size := bits.Len64(uint64(max(n, 2) - 1))
	return sys.Scattered[uint64](1 << size), uint(64 - size)
}

func (p *Probe) load(t *task, files []input.Reader) (*hashTable, error) {
	h := &hashTable{entries: sys.Scattered[byte](int(1 + p.Side.Bytes + p.Side.Rows*int64(entryHeader+8*p.Keys)))[:1]}
	h.slots, h.shift = newWords(p.Side.Rows*3/2 + 1)
	decoder := rows.NewDecoder(p.Right, rows.Span(0, p.Keys))
	keys := hasher{Encoder: order.NewEncoder(p.keyTerms(), order.ByBytes, t.env.Zone)}
	return h, eachBlock(files, func(block string) error {
		decoder.Load(block)
		for b := decoder.Next(); b != nil; b = decoder.Next() {
			keys.hash(b.Columns, b.Rows, h.slots, h.shift)
			h.prefetchEntries(&keys)
			for row, hash := range keys.hashes {
				if slot := h.find(keys.Key(row), hash); *slot == 0 || !p.needsOneMatch() {
					h.add(slot, keys.Key(row), hash, p.payload(decoder.Row(row)))
				}
			}
		}
		return t.attempt.Meter.Step()
	})
}

type prober struct {
	*matcher
	table *hashTable
	keys  hasher
}

func (p *Probe) open(t *task, next consumer) (consumer, error) {
	table, err := p.table.Get(t.attempt, p.Side.Tag, func(files []input.Reader) (*hashTable, error) { return p.load(t, files) })
	keys := hasher{Encoder: order.NewEncoder(p.keyTerms(), order.ByBytes, t.env.Zone)}
	return &prober{p.newMatcher(t, next), table, keys}, err
}

func (p *prober) push(b *vector.Batch) error {
	h := p.table
	p.keys.hash(b.Columns, b.Rows, h.slots, h.shift)
	h.prefetchEntries(&p.keys)
	h.prefetchRings(p.keys.offsets)
	p.begin(b)
	for row, hash := range p.keys.hashes {
		last := uint32(*h.find(p.keys.Key(row), hash))
		for entry := last; entry != 0 && p.wants(row); {
			entry = h.next(entry)
			p.pair(row, h.payload(entry))
			if entry == last {
				break
			}
		}
		p.finish(row)
	}
	return p.conclude()
}
