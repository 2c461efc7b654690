package aggregate

import (
	"encoding/binary"
	"errors"
	"math/bits"

	"mapreduce/mr/internal/base/keyhash"
	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/sql/query/value"
)

// A tag represents a cell in two words. Up to 15 bytes of text are stored in the tag itself, and
// its last byte then holds the cell's form plus one, and the text's length. For a longer text,
// Lo is the text's hash, and Hi holds longMark, the form, and the text's offset in table.texts.
type tag = keyhash.Tag

const (
	tagWords = 2
	longMark = 0xf << 60
	// A text too long to fit in its tag is stored in table.texts. placeBits selects the bits of the
	// tag's high word that hold the text's offset there. They are 0 until the text is stored.
	placeBits = 1<<56 - 1
)

func shortTag(lo, hi uint64, c *value.Cell) tag {
	return keyhash.Short(lo, hi, len(c.Text), uint64(c.Form+1)<<4|uint64(len(c.Text)))
}

func tagOf(c *value.Cell) tag {
	if len(c.Text) > keyhash.MaxShort {
		return tag{Lo: keyhash.Long(c.Text), Hi: longMark | uint64(c.Form)<<56}
	}
	lo, hi := sys.Copy16(c.Text)
	return shortTag(lo, hi, c)
}

// A slot holds a group's number in its low bits, and part of the group's hash in its high bits. An empty slot is 0.
type slot = uint32

const (
	groupBits  = 22
	groupMask  = 1<<groupBits - 1
	firstSlots = 1 << 12
	// sparseSlots is the size up to which a table is kept nearly empty, since a probe
	// that misses its first slot costs a branch misprediction.
	sparseSlots = 1 << 17
	// cachedWords is how many words of rows fit in the processor's cache, and so need no prefetching.
	cachedWords = 32 << 10
)

func fingerprint(hash uint64) slot { return slot(hash) &^ groupMask }

// A table is a hash table from a group's keys to its row. A row is a run of words with no pointers: a tag for each
// key, and then the aggregates' states, which start as zeros. Row 0 is unused, so that offset 0 can mean "not found".
//
// It works on a batch at a time, in short loops whose cache misses overlap.
type table struct {
	keys, width int // width is in words
	rows        []uint64
	groups      int
	slots       []slot
	texts       []byte // the texts too long for a tag, each preceded by its length

	// The remaining fields are scratch space for the current batch.
	tags    [][]tag
	hashes  []uint64
	found   []int // the offset of each record's row
	touched uint64
}

// regions are memory outside Go's heap, which costs nothing until it is used, and has huge pages.
type regions struct {
	all [][]byte
	err error // set if any reservation failed
}

// reserve returns an empty slice with a capacity of size bytes. On failure it sets r.err and returns nil.
func reserve[T uint64 | slot | sample](r *regions, size int) []T {
	region, err := sys.Reserve(size)
	if err != nil {
		r.err = err
		return nil
	}
	r.all = append(r.all, region)
	return sys.View[T](region)[:0]
}

func (r *regions) release() (err error) {
	for _, region := range r.all {
		err = errors.Join(err, sys.Release(region))
	}
	return err
}

// newTable returns a table with room for budget bytes of rows, and one batch more. The caller must check r.err.
func newTable(r *regions, keys, stateWords, budget int) *table {
	t := &table{keys: keys, width: keys*tagWords + stateWords, hashes: make([]uint64, batchRows), found: make([]int, batchRows)}
	for range keys {
		t.tags = append(t.tags, make([]tag, batchRows))
	}
	most := min(budget/(8*t.width), groupMask) + batchRows + 2
	if t.rows, t.slots = reserve[uint64](r, 8*most*t.width), reserve[slot](r, 4*max(4*most, min(32*most, sparseSlots))); r.err == nil {
		t.rows, t.slots = t.rows[:cap(t.rows)], t.slots[:firstSlots]
	}
	return t
}

func (t *table) size() int { return 8*t.groups*t.width + 4*len(t.slots) + 2*len(t.texts) }

func (t *table) isFull() bool { return t.groups+batchRows > groupMask }

func (t *table) row(group int) []uint64 { return t.rows[group*t.width:][:t.width] }

func (t *table) empty(shrink bool) {
	clear(t.rows[:(t.groups+1)*t.width])
	if clear(t.slots); shrink {
		t.slots = t.slots[:firstSlots]
	}
	t.groups, t.texts = 0, t.texts[:0]
}

func (t *table) shift() uint { return uint(65-bits.Len(uint(len(t.slots)))) & 63 }

// find returns the offset of a row for each of n records, given the cells of each key.
func (t *table) find(keys [][]value.Cell, n int) []int {
	for 2*(t.groups+n) > len(t.slots) || 8*t.groups > len(t.slots) && len(t.slots) < sparseSlots {
		t.grow()
	}
	hashes, found := t.hashes[:n], t.found[:n]
	clear(hashes)
	for k, cells := range keys {
		tags := t.tags[k][:n]
		for i := range cells[:n] {
			var g tag
			if c := &cells[i]; uint(len(c.Text)-1) < keyhash.MaxShort && sys.CanLoad16(c.Text) {
				lo, hi := sys.Load16(c.Text)
				g = shortTag(lo, hi, c)
			} else {
				g = tagOf(c)
			}
			tags[i], hashes[i] = g, g.Mix(hashes[i])
		}
	}
	t.guess(hashes, found)
	rows := t.rows
	for k := range keys {
		tags := t.tags[k][:n]
		for i, at := range found {
			if rows[at+k*tagWords] != tags[i].Lo || rows[at+k*tagWords+1] != tags[i].Hi {
				found[i] = 0
			}
		}
	}
	for i, at := range found {
		if at == 0 {
			found[i] = t.findOrAdd(keys, i)
		}
	}
	return found
}

// guess sets found[i] to the offset of the first row whose fingerprint matches hashes[i], or to
// 0 if none does, and loads that row into the cache. The caller must still compare the keys.
func (t *table) guess(hashes []uint64, found []int) {
	slots, shift, width := t.slots, t.shift(), t.width
	large, touched := t.groups*width > cachedWords, uint64(0)
	for i := 0; large && i < len(hashes); i++ {
		touched += uint64(slots[hashes[i]>>shift])
	}
	for i, hash := range hashes {
		index := int(hash >> shift)
		for slots[index]&^groupMask != fingerprint(hash) && slots[index] != 0 {
			index = (index + 1) & (len(slots) - 1)
		}
		found[i] = int(slots[index]&groupMask) * width
	}
	if rows := t.rows; large {
		for _, at := range found {
			touched += rows[at] + rows[at+width/2] + rows[at+width-1]
		}
		t.touched = touched // The compiler would drop the loads if their sum were unused.
	}
}

// findOrAdd returns the offset of record i's row, and adds the row if the group is
// new. It is the slow path, for a new group, a long key or a wrong guess.
func (t *table) findOrAdd(keys [][]value.Cell, i int) int {
	hash := t.hashes[i]
	index := int(hash >> t.shift())
	for ; t.slots[index] != 0; index = (index + 1) & (len(t.slots) - 1) {
		if group := int(t.slots[index] & groupMask); t.slots[index]&^groupMask == fingerprint(hash) && t.hasKeys(t.row(group), keys, i) {
			return group * t.width
		}
	}
	t.groups++
	t.slots[index] = fingerprint(hash) | slot(t.groups)
	for k, cells := range keys {
		t.keep(t.row(t.groups)[k*tagWords:], t.tags[k][i], cells[i].Text)
	}
	return t.groups * t.width
}

func (t *table) hasKeys(row []uint64, keys [][]value.Cell, i int) bool {
	for k, cells := range keys {
		stored := row[k*tagWords:]
		if placeless(stored) != t.tags[k][i] || stored[1] >= longMark && t.longText(stored) != cells[i].Text {
			return false
		}
	}
	return true
}

// placeless returns a stored tag without its text's offset, so that it can be compared with a tag from tagOf.
func placeless(stored []uint64) tag {
	if stored[1] >= longMark {
		return tag{Lo: stored[0], Hi: stored[1] &^ placeBits}
	}
	return tag{Lo: stored[0], Hi: stored[1]}
}

// keep stores a tag in the first two words of into. A text too long for the tag is copied to t.texts.
func (t *table) keep(into []uint64, g tag, text string) {
	if into[0], into[1] = g.Lo, g.Hi; g.Hi >= longMark {
		t.texts = binary.LittleEndian.AppendUint32(t.texts, uint32(len(text)))
		into[1] |= uint64(len(t.texts))
		t.texts = append(t.texts, text...)
	}
}

func (t *table) longText(stored []uint64) string {
	start := stored[1] & placeBits
	return sys.String(t.texts[start:][:binary.LittleEndian.Uint32(t.texts[start-4:])])
}

// cell rebuilds the cell that keep stored. A short text is written to room, and is valid only until room is reused.
func (t *table) cell(stored []uint64, room *[16]byte) value.Cell {
	if stored[1] >= longMark {
		return value.Cell{Text: t.longText(stored), Form: value.Form(stored[1] >> 56 & 0xf)}
	}
	binary.LittleEndian.PutUint64(room[:], stored[0])
	binary.LittleEndian.PutUint64(room[8:], stored[1])
	return value.Cell{Text: sys.String(room[:room[15]&keyhash.MaxShort]), Form: value.Form(room[15]>>4) - 1}
}

func (t *table) grow() {
	clear(t.slots)
	t.slots = t.slots[:2*len(t.slots)]
	shift := t.shift()
	for group := 1; group <= t.groups; group++ {
		var hash uint64
		for k := range t.keys {
			hash = placeless(t.row(group)[k*tagWords:]).Mix(hash)
		}
		index := int(hash >> shift)
		for t.slots[index] != 0 {
			index = (index + 1) & (len(t.slots) - 1)
		}
		t.slots[index] = fingerprint(hash) | slot(group)
	}
}
