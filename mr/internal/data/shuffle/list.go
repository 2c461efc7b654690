package shuffle

import (
	"encoding/binary"
	"iter"
)

// A SegmentList is a compact encoding of segments, since a reduce has a segment for each of perhaps
// hundreds of thousands of maps. A segment is encoded as seven varints followed by its path.
type SegmentList []byte

// Append adds a segment.
func (l SegmentList) Append(s Segment) SegmentList {
	for _, n := range [...]int64{int64(len(s.Path)), s.FileSize, int64(s.Partition), s.Offset, s.Length, int64(s.Checksum), int64(s.Longest)} {
		l = binary.AppendUvarint(l, uint64(n))
	}
	return append(l, s.Path...)
}

// All yields the segments in order.
func (l SegmentList) All() iter.Seq[Segment] {
	return func(yield func(Segment) bool) {
		for rest := l; len(rest) > 0; {
			var n [7]int64
			for i := range n {
				value, size := binary.Uvarint(rest)
				n[i], rest = int64(value), rest[size:]
			}
			if !yield(Segment{string(rest[:n[0]]), n[1], Span{int(n[2]), n[3], n[4], uint32(n[5]), int(n[6])}}) {
				return
			}
			rest = rest[n[0]:]
		}
	}
}
