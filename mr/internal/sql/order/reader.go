package order

import (
	"encoding/binary"
	"slices"

	"mapreduce/mr/internal/base/sys"
)

// A Reader goes through sorted records. Several may read one sorter, each at its own place.
type Reader struct {
	next int // the index of the next record

	// A reader of records in memory has the sorter.
	sorter *Sorter

	// A reader of a run has its file, the bytes that it has read ahead, and the range that follows those.
	file      *runFile
	buffer    []byte
	ahead     []byte
	rest      run
	blockSize int
	err       error
}

// Next returns the next record, which is valid until the reader is used again. When it returns false, see Err.
func (r *Reader) Next() (Record, bool) { return r.read(true) }

// Peek is Next, but does not move on.
func (r *Reader) Peek() (Record, bool) { return r.read(false) }

// read sets its result field by field, since copying a Record costs more than finding one.
func (r *Reader) read(movesOn bool) (record Record, ok bool) {
	var stored []byte
	switch s := r.sorter; {
	case s != nil && r.next < len(s.entries):
		stored = s.stored[s.entries[r.next].offset:]
		if r.next%prefetched == 0 {
			r.prefetch()
		}
	case s == nil && r.fill(headerSize) && r.fill(storedSize(r.ahead)):
		stored = r.ahead
		if movesOn {
			r.ahead = stored[storedSize(stored):]
		}
	default:
		return record, false
	}
	if movesOn {
		r.next++
	}
	keyEnd := headerSize + int(binary.LittleEndian.Uint32(stored))
	record.Key = sys.String(stored[headerSize:keyEnd])
	record.Row = sys.String(stored[keyEnd:storedSize(stored)])
	record.Group = int(binary.LittleEndian.Uint32(stored[8:]))
	return record, true
}

// Index returns how many records lie before the reader's place.
func (r *Reader) Index() int { return r.next }

// MoveTo puts the reader before the record of an index, which is at most the number of records. In a file, a move
// in either direction costs about as much as reading a few kilobytes.
func (r *Reader) MoveTo(index int) {
	if r.sorter != nil || index == r.next {
		r.next = index
		return
	}
	if post := r.file.signposts.before(index); index < r.next || post.index > r.next {
		r.jump(post)
	}
	for ok := true; ok && r.next < index; {
		_, ok = r.Next()
	}
}

func (r *Reader) jump(to signpost) {
	r.next = to.index
	if back := r.rest.start - to.offset; r.err == nil && 0 <= back && back <= int64(len(r.buffer)) {
		r.ahead = r.buffer[len(r.buffer)-int(back):]
		return
	}
	r.buffer, r.ahead, r.rest.start = r.buffer[:0], nil, to.offset
}

// prefetched is how many records are fetched into the cache at once. In sorted order they lie all over memory.
const prefetched = 8

func (r *Reader) prefetch() {
	var offsets [2 * prefetched]uint64
	entries := r.sorter.entries[min(r.next+2*prefetched, len(r.sorter.entries)):]
	for i, e := range entries[:min(len(entries), prefetched)] {
		offsets[2*i] = uint64(e.offset)
		offsets[2*i+1] = uint64(e.offset + e.length + 32)
	}
	sys.Prefetch(r.sorter.stored, offsets[:])
}

// fill reads on until size bytes lie ahead, and reports whether they do.
func (r *Reader) fill(size int) bool { return len(r.ahead) >= size || r.readMore(size) }

func (r *Reader) readMore(size int) bool {
	more := int(min(int64(max(size-len(r.ahead), r.blockSize)), r.rest.end-r.rest.start))
	if more == 0 || r.err != nil {
		return false
	}
	kept := len(r.ahead)
	r.buffer = slices.Grow(append(r.buffer[:0], r.ahead...), more)[:kept+more]
	_, r.err = r.file.file.ReadAt(r.buffer[kept:], r.rest.start)
	r.rest.start += int64(more)
	r.ahead = r.buffer
	if r.err != nil {
		r.ahead = nil
	}
	return len(r.ahead) >= size
}

// Err returns the error that ended the reading early, if any.
func (r *Reader) Err() error { return r.err }

// Clone returns another reader at the same place.
func (r *Reader) Clone() *Reader {
	clone := *r
	clone.rest.start -= int64(len(r.ahead))
	clone.buffer, clone.ahead = nil, nil
	return &clone
}
