package window

import (
	"cmp"

	"mapreduce/mr/internal/base/progress"
	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/sql/order"
	"mapreduce/mr/internal/sql/rows"
	"mapreduce/mr/internal/sql/vector"
)

// A batch is the rows whose results are being computed, and what is known of their places.
type batch struct {
	*vector.Batch
	start, end        int // the indexes of its first record, and of the one after its last
	widest            int // the length of its longest row
	partitions, peers stretches
	// err is the first failure to read. Places that are found after it are wrong, but lie within the records.
	err error

	sorted    *order.Reader
	scout     *order.Reader // looks beyond the batch
	meter     *progress.Meter
	blockSize int
	decoder   *rows.Decoder
	text      []byte
	lastKey   []byte
	lastGroup int
}

// stretches has, for each row of a batch, the range of records that are in its partition, or that are its peers.
type stretches struct {
	starts  [vector.MaxRows]int
	ends    [vector.MaxRows]int
	hasEnds bool
	open    int // where the stretch of the last row starts
	scouted int // where the last stretch that the scout has followed ends
}

func (s setting) newBatch(sorted *order.Reader) *batch {
	return &batch{
		sorted: sorted, scout: sorted.Clone(), meter: s.Meter, blockSize: s.blockSize(),
		decoder: rows.NewDecoder(s.Types, rows.Span(0, len(s.Types))), end: sorted.Index(),
		partitions: stretches{open: sorted.Index()}, peers: stretches{open: sorted.Index()},
	}
}

// next reads the next rows, and reports whether there are any. If not, see err.
func (b *batch) next() bool {
	b.start, b.widest, b.text = b.end, 0, b.text[:0]
	for row := 0; row < vector.MaxRows && len(b.text) <= b.blockSize; row++ {
		record, ok := b.sorted.Next()
		if !ok {
			break
		}
		if record.Key != sys.String(b.lastKey) {
			if record.Key[:record.Group] != sys.String(b.lastKey[:b.lastGroup]) {
				b.partitions.open = b.end
			}
			b.peers.open = b.end
			b.lastKey, b.lastGroup = append(b.lastKey[:0], record.Key...), record.Group
		}
		b.partitions.starts[row], b.peers.starts[row] = b.partitions.open, b.peers.open
		b.text = append(b.text, record.Row...)
		b.widest = max(b.widest, len(record.Row))
		b.end++
	}
	b.partitions.hasEnds, b.peers.hasEnds = false, false
	b.Batch = b.decoder.Decode(sys.String(b.text))
	b.check(b.sorted)
	return b.Rows > 0 && b.err == nil
}

// check notes a reader's failure, or that the task has been stopped.
func (b *batch) check(r *order.Reader) { b.err = cmp.Or(b.err, r.Err(), b.meter.Step()) }

func (b *batch) partitionStarts() []int { return b.partitions.starts[:b.Rows] }
func (b *batch) peerStarts() []int      { return b.peers.starts[:b.Rows] }
func (b *batch) partitionEnds() []int   { return b.ends(&b.partitions, b.lastKey[:b.lastGroup]) }
func (b *batch) peerEnds() []int        { return b.ends(&b.peers, b.lastKey) }

// ends finds where stretches end. That is done only on demand, since the last may take a long look ahead. All the
// keys of that one start with prefix.
func (b *batch) ends(s *stretches, prefix []byte) []int {
	if s.hasEnds {
		return s.ends[:b.Rows]
	}
	if s.scouted < b.end {
		s.scouted = b.follow(sys.String(prefix))
	}
	end := s.scouted
	for row := b.Rows - 1; row >= 0; row-- {
		s.ends[row] = end
		if s.starts[row] == b.start+row {
			end = b.start + row
		}
	}
	s.hasEnds = true
	return s.ends[:b.Rows]
}

// follow returns the index of the first record after the batch whose key does not start with prefix.
func (b *batch) follow(prefix string) int {
	b.scout.MoveTo(b.end)
	for index := b.end; ; index++ {
		record, ok := b.scout.Next()
		if !ok || len(record.Key) < len(prefix) || record.Key[:len(prefix)] != prefix || b.meter.Step() != nil {
			b.check(b.scout)
			return index
		}
	}
}
