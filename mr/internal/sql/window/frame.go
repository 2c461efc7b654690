package window

import (
	"sort"
	"strings"

	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/sql/order"
	"mapreduce/mr/internal/sql/syntax"
	"mapreduce/mr/internal/sql/vector"
)

// A span is the records from one index up to another.
type span struct{ start, end int }

// A framer finds the frame of each row.
type framer struct {
	from, to edge
	frames   []span
}

func (s setting) newFramer(f Frame) *framer {
	return &framer{from: s.newEdge(f.From, f.IsRange, false), to: s.newEdge(f.To, f.IsRange, true)}
}

// find returns the frames of the batch's rows from first on. A frame lies within its partition, and may be empty.
func (f *framer) find(b *batch, first int) []span {
	if first == 0 {
		f.frames = f.frames[:0]
		ends := f.to.find(b)
		for row, start := range f.from.find(b) {
			f.frames = append(f.frames, span{start, max(start, ends[row])})
		}
	}
	return f.frames[first:]
}

// An edge finds the first record of each row's frame, or if isEnd is set, the one after its last.
type edge struct {
	Bound
	isRange, isEnd bool
	found          []int

	// These are for a RANGE with an offset.
	keys      *order.Encoder
	reader    *order.Reader // at the edge that was found last
	lastLimit []byte
}

func (s setting) newEdge(bound Bound, isRange, isEnd bool) edge {
	e := edge{Bound: bound, isRange: isRange, isEnd: isEnd, found: make([]int, vector.MaxRows)}
	if isRange && (bound.Kind == syntax.Preceding || bound.Kind == syntax.Following) {
		term := s.Order[0]
		term.Type = s.Types[bound.Column]
		e.keys, e.reader = order.NewEncoder([]order.Term{term}, order.ByValue, s.Zone), s.sorted.Clone()
	}
	return e
}

func (e *edge) find(b *batch) []int {
	switch {
	case e.Kind == syntax.UnboundedPreceding:
		return b.partitionStarts()
	case e.Kind == syntax.UnboundedFollowing:
		return b.partitionEnds()
	case !e.isRange:
		return e.countRows(b)
	case e.Kind != syntax.CurrentRow:
		return e.searchKeys(b)
	case e.isEnd:
		return b.peerEnds()
	}
	return b.peerStarts()
}

// clamp brings an offset within a range that no input can fill, and in which adding an index cannot overflow.
func clamp(offset int64) int { return int(min(max(offset, -1<<61), 1<<61)) }

func (e *edge) countRows(b *batch) []int {
	offset := 0
	switch e.Kind {
	case syntax.Preceding:
		offset = -clamp(e.Rows)
	case syntax.Following:
		offset = clamp(e.Rows)
	}
	if e.isEnd {
		offset++
	}
	for row, start := range b.partitionStarts() {
		e.found[row] = max(b.start+row+offset, start)
	}
	if offset > 1 { // The row after the current one is at most the partition's end.
		for row, end := range b.partitionEnds() {
			e.found[row] = min(e.found[row], end)
		}
	}
	return e.found[:b.Rows]
}

func (e *edge) searchKeys(b *batch) []int {
	e.keys.Encode(b.Columns[e.Column:], b.Rows)
	starts := b.partitionStarts()
	for row, end := range b.partitionEnds() {
		limit := e.keys.Key(row)
		if starts[row] == b.start+row {
			e.reader.MoveTo(starts[row])
		} else if limit < sys.String(e.lastLimit) {
			e.goBack(starts[row], limit)
		}
		for e.reader.Index() < end && e.isBefore(limit) && b.meter.Step() == nil {
			e.reader.Next()
		}
		e.found[row] = min(max(e.reader.Index(), starts[row]), end)
		e.lastLimit = append(e.lastLimit[:0], limit...)
	}
	b.check(e.reader)
	return e.found[:b.Rows]
}

// goBack is for the few limits that fall as the rows rise. A month after 30 January at noon is later than a month
// after 31 January at dawn.
func (e *edge) goBack(start int, limit string) {
	e.reader.MoveTo(start + sort.Search(e.reader.Index()-start, func(i int) bool {
		e.reader.MoveTo(start + i)
		return !e.isBefore(limit)
	}))
}

// isBefore reports whether the reader's next record lies before the edge.
func (e *edge) isBefore(limit string) bool {
	record, ok := e.reader.Peek()
	order := strings.Compare(record.Key[record.Group:], limit)
	return ok && (order < 0 || order == 0 && e.isEnd)
}
