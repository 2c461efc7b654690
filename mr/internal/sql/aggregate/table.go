package aggregate

import (
	"encoding/binary"
	"math"
	"math/bits"

	"mapreduce/mr/internal/base/keyhash"
	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/data/number"
	"mapreduce/mr/internal/sql/value"
	"mapreduce/mr/internal/sql/vector"
)

// A tag is one key of a group in two words. The top four bits of Hi say what it holds:
//
//	1 + a Mark   a text of up to 15 bytes, in the rest of the tag, with its length in the next four bits
//	smallNumber  the digits in Lo, and the scale in the low byte of Hi
//	floatNumber  the float's bits in Lo
//	longText     a hash in Lo, the Mark in the next four bits, and the text's offset in table.texts below them
//
// A number of more digits is tagged as its text. Zeros at the end of a fraction are dropped, since a vector's scale
// depends on its other rows, and first and last need each group in one piece. A float and an exact number that are
// equal are still two groups in a map, which the reduce puts together.
type tag = keyhash.Tag

const (
	smallNumber = 0xd << 60
	floatNumber = 0xe << 60
	longText    = 0xf << 60
	offsetMask  = 1<<56 - 1
)

func shortTag(lo, hi uint64, length int, mark vector.Mark) tag {
	return keyhash.Short(lo, hi, length, uint64(mark+1)<<4|uint64(length))
}

func textTag(text string, mark vector.Mark) tag {
	if len(text) > keyhash.MaxShort {
		return tag{Lo: keyhash.Long(text), Hi: longText | uint64(mark)<<56}
	}
	lo, hi := sys.Copy16(text)
	return shortTag(lo, hi, len(text), mark)
}

// withoutOffset returns a stored tag as textTag made it.
func withoutOffset(stored tag) tag {
	if stored.Hi >= longText {
		stored.Hi &^= offsetMask
	}
	return stored
}

// A slot holds a group's number plus 1 in its low bits, and part of the group's hash in its high bits. An empty
// slot is 0.
type slot = uint32

const (
	groupMask  = 1<<22 - 1
	firstSlots = 1 << 12
	// sparseSlots is the size up to which a table is kept nearly empty, since a probe that misses its first slot
	// costs a branch misprediction.
	sparseSlots = 1 << 17
	// cachedTags is how many tags fit in the processor's cache, and so need no prefetching.
	cachedTags  = 8 << 10
	cachedBytes = 16 * cachedTags
	noGroup     = -1
)

func fingerprint(hash uint64) slot { return slot(hash) &^ groupMask }

// A table numbers the distinct keys that it is given, from 0. It works on a batch at a time, in short loops whose
// cache misses overlap.
type table struct {
	types  []vector.Type // of the keys
	groups int
	stored []tag // the keys of each group
	slots  []slot
	texts  []byte // the texts too long for a tag, each after its length

	// The remaining fields are scratch space for the current batch.
	tags    [][]tag
	sources [][]string // for each key, the texts that its long tags stand for
	hashes  []uint64
	found   []int32
	touched uint64
}

func newTable(types []vector.Type) *table {
	return &table{
		types: types, slots: make([]slot, firstSlots), found: make([]int32, vector.MaxRows),
		hashes: make([]uint64, vector.MaxRows), tags: make([][]tag, len(types)), sources: make([][]string, len(types)),
	}
}

func (t *table) size() int { return 16*len(t.stored) + 4*len(t.slots) + len(t.texts) }

func (t *table) isFull() bool { return t.groups+vector.MaxRows > groupMask }

// reset forgets all groups. If shrinks is set, the table also becomes small again.
func (t *table) reset(shrinks bool) {
	if shrinks {
		t.slots = t.slots[:firstSlots]
	}
	clear(t.slots)
	t.groups, t.stored, t.texts = 0, t.stored[:0], t.texts[:0]
}

func (t *table) shift() uint { return uint(65-bits.Len(uint(len(t.slots)))) & 63 }

// find returns the group of each of n rows, whose keys are the first columns. New groups are numbered in the order
// of their first rows.
func (t *table) find(columns []*vector.Vector, n int) []int32 {
	hashes, found := t.hashes[:n], t.found[:n]
	if len(t.types) == 0 {
		t.groups = 1
		return found
	}
	for 2*(t.groups+n) > len(t.slots) || 8*t.groups > len(t.slots) && len(t.slots) < sparseSlots {
		t.grow()
	}
	if most := len(t.stored) + n*len(t.types); most > cap(t.stored) {
		t.stored = extend(t.stored, most)[:len(t.stored)]
	}
	clear(hashes)
	for k := range t.types {
		t.tags[k] = extend(t.tags[k], n)
		t.sources[k] = makeTags(t.tags[k][:n], hashes, columns[k])
	}
	t.guess(hashes, found)
	stored, width := t.stored, len(t.types)
	for k, tags := range t.tags {
		for i, group := range found {
			if group != noGroup && stored[int(group)*width+k] != tags[i] && !t.hasLongKey(group, k, i) {
				found[i] = noGroup
			}
		}
	}
	for i, group := range found {
		if group == noGroup {
			found[i] = t.findOrAdd(i)
		}
	}
	return found
}

// makeTags sets the tag of each row, and mixes it into the row's hash. It returns the texts of any long tags.
func makeTags(tags []tag, hashes []uint64, v *vector.Vector) []string {
	hashes = hashes[:len(tags)]
	if v.Form != vector.Texts {
		return makeNumberTags(tags, hashes, v)
	}
	for i, text := range v.Texts[:len(tags)] {
		var g tag
		if uint(len(text)-1) < keyhash.MaxShort && sys.CanLoad16(text) {
			lo, hi := sys.Load16(text)
			g = shortTag(lo, hi, len(text), v.Mark(i))
		} else {
			g = textTag(text, v.Mark(i))
		}
		tags[i], hashes[i] = g, g.Mix(hashes[i])
	}
	return v.Texts
}

func makeNumberTags(tags []tag, hashes []uint64, v *vector.Vector) (texts []string) {
	for i := range tags {
		var g tag
		if v.Form == vector.Ints && !v.IsNull(i) {
			digits, scale := v.Ints[i], v.Scale
			for scale > 0 && digits%10 == 0 {
				digits, scale = digits/10, scale-1
			}
			g = tag{Lo: uint64(digits), Hi: smallNumber | uint64(scale)}
		} else if n := v.Number(i).Trim(); n.IsNull() {
			g = textTag("", vector.IsNull)
		} else if n.IsFloat() {
			g = tag{Lo: n.Lo, Hi: floatNumber}
		} else if n.IsSmall() {
			g = tag{Lo: n.Lo, Hi: smallNumber | uint64(n.Scale)}
		} else {
			texts = extend(texts, len(tags))
			texts[i] = string(n.Append(nil))
			g = textTag(texts[i], vector.Plain)
		}
		tags[i], hashes[i] = g, g.Mix(hashes[i])
	}
	return texts
}

// guess sets found[i] to the first group whose fingerprint matches hashes[i], or to noGroup, and loads that group's
// keys into the cache. The caller must still compare them.
func (t *table) guess(hashes []uint64, found []int32) {
	slots, shift := t.slots, t.shift()
	isLarge, touched := len(t.stored) > cachedTags, uint64(0)
	for i := 0; isLarge && i < len(hashes); i++ {
		touched += uint64(slots[hashes[i]>>shift])
	}
	for i, hash := range hashes {
		index := int(hash >> shift)
		for slots[index]&^groupMask != fingerprint(hash) && slots[index] != 0 {
			index = (index + 1) & (len(slots) - 1)
		}
		found[i] = int32(slots[index]&groupMask) - 1
	}
	for i := 0; isLarge && i < len(found); i++ {
		touched += t.stored[int(max(found[i], 0))*len(t.types)].Lo
	}
	t.touched = touched // The compiler would drop the loads if their sum were unused.
}

// hasLongKey reports whether key k of a group is a long text, and that of row i.
func (t *table) hasLongKey(group int32, k, i int) bool {
	stored := t.stored[int(group)*len(t.types)+k]
	return stored.Hi >= longText && withoutOffset(stored) == t.tags[k][i] && t.textOf(stored) == t.sources[k][i]
}

func (t *table) hasKeys(group int32, i int) bool {
	for k, tags := range t.tags {
		if t.stored[int(group)*len(t.types)+k] != tags[i] && !t.hasLongKey(group, k, i) {
			return false
		}
	}
	return true
}

// findOrAdd returns the group of row i. It is the slow path, for a new group or a wrong guess.
func (t *table) findOrAdd(i int) int32 {
	hash := t.hashes[i]
	index := int(hash >> t.shift())
	for ; t.slots[index] != 0; index = (index + 1) & (len(t.slots) - 1) {
		group := int32(t.slots[index]&groupMask) - 1
		if t.slots[index]&^groupMask == fingerprint(hash) && t.hasKeys(group, i) {
			return group
		}
	}
	t.groups++
	t.slots[index] = fingerprint(hash) | slot(t.groups)
	for k, tags := range t.tags {
		g := tags[i]
		if g.Hi >= longText {
			t.texts = binary.LittleEndian.AppendUint32(t.texts, uint32(len(t.sources[k][i])))
			g.Hi |= uint64(len(t.texts))
			t.texts = append(t.texts, t.sources[k][i]...)
		}
		t.stored = append(t.stored, g)
	}
	return int32(t.groups - 1)
}

func (t *table) textOf(stored tag) string {
	start := stored.Hi & offsetMask
	return sys.String(t.texts[start:][:binary.LittleEndian.Uint32(t.texts[start-4:])])
}

func (t *table) grow() {
	t.slots = extend(t.slots[:0], 2*len(t.slots))
	shift, width := t.shift(), len(t.types)
	for group := range t.groups {
		var hash uint64
		for _, stored := range t.stored[group*width:][:width] {
			hash = withoutOffset(stored).Mix(hash)
		}
		index := int(hash >> shift)
		for t.slots[index] != 0 {
			index = (index + 1) & (len(t.slots) - 1)
		}
		t.slots[index] = fingerprint(hash) | slot(group+1)
	}
}

// keys fills a vector for each key, with its values for a range of groups.
func (t *table) keys(into []*vector.Vector, start, end int) {
	for k, v := range into {
		if t.types[k].IsHeldAsText() {
			v.MakeTexts(end - start)
		} else {
			v.MakeWides(end - start)
		}
		for i := range end - start {
			t.restore(v, i, t.stored[(start+i)*len(t.types)+k])
		}
		v.Narrow()
	}
}

// restore sets a row of v to the value of a stored tag.
func (t *table) restore(v *vector.Vector, row int, stored tag) {
	var text string
	switch stored.Hi &^ (1<<60 - 1) {
	case smallNumber:
		v.Wides[row] = value.Exact(int64(stored.Lo), int(int8(stored.Hi)))
		return
	case floatNumber:
		v.Wides[row] = value.Inexact(math.Float64frombits(stored.Lo))
		return
	case longText:
		text = t.textOf(stored)
		v.SetMark(row, vector.Mark(stored.Hi>>56&0xf))
	default:
		bytes := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(v.Room(), stored.Lo), stored.Hi)
		text = v.Keep(bytes[:stored.Hi>>56&keyhash.MaxShort])
		v.SetMark(row, vector.Mark(stored.Hi>>60)-1)
	}
	if v.Form == vector.Texts {
		v.Texts[row] = text
	} else {
		v.Wides[row], _ = value.Parse(text, number.Point) // It is a long number, or else NULL.
	}
}
