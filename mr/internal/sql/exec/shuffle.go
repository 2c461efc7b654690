package exec

import (
	"cmp"
	"encoding/hex"
	"strconv"
	"strings"

	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/data/shuffle"
	"mapreduce/mr/internal/sql/order"
	"mapreduce/mr/internal/sql/rows"
	"mapreduce/mr/internal/sql/vector"
	"mapreduce/mr/internal/task/job"
)

// A sender sorts a map's rows into a block for each partition and stream, and emits a block when it is full:
//
//	{"Key":"3","Value":"0:Oslo|2|Rome|7|"}
//
// The key stands for the partition, and the value starts with the stream. If the shuffle is ranged, the key is the
// least that the partition may hold, in hexadecimal.
type sender struct {
	sink     job.Sink
	isSample bool
	keys     *order.Encoder
	cells    rows.Encoder
	names    []string      // each partition's key
	ranges   *order.Ranges // nil unless the shuffle is ranged
	finder   *hotFinder    // nil if there is one reduce, or the rows have been combined and no longer show a hot key

	blocks    [][][]byte // by stream and partition
	blockSize int
}

func (t *task) newSender(sink job.Sink) *sender {
	layout := t.Reducer.layout()
	s := &sender{sink: sink, isSample: t.attempt.Sample, blocks: make([][][]byte, len(layout.Streams))}
	// Values that are equal meet in one reduce, however they were typed.
	mode := order.ByValue
	if layout.Mode == order.ByBytes {
		mode = order.ByBytes
	}
	s.keys = order.NewEncoder(layout.Group, mode, t.env.Zone)
	if t.IsRanged {
		s.names = append([]string{""}, t.attempt.Ranges...)
		var bounds []string
		for _, name := range t.attempt.Ranges {
			bound, _ := hex.DecodeString(name) // A sample has emitted it.
			bounds = append(bounds, string(bound))
		}
		s.ranges = order.NewRanges(bounds)
	}
	for len(s.names) < t.attempt.Reduces && !t.IsRanged {
		s.names = append(s.names, strconv.Itoa(len(s.names)))
	}
	s.blockSize = min(t.Memory/8/len(s.names)/len(s.blocks), 32<<10)
	return s
}

func (s *sender) send(stream int, b *vector.Batch) error {
	if b.Rows == 0 {
		return nil
	}
	if len(s.names) > 1 || s.isSample || s.finder != nil {
		s.keys.Encode(b.Columns, b.Rows)
	}
	if s.isSample {
		for row := range b.Rows {
			s.sink.String(hex.EncodeToString([]byte(s.keys.Key(row))), "")
		}
		return nil
	}
	if s.blocks[stream] == nil {
		s.blocks[stream] = make([][]byte, len(s.names))
	}
	s.cells.Encode(b.Columns, b.Rows)
	if s.finder != nil {
		s.finder.add(s.keys, &s.cells, b.Rows)
	}
	if len(s.names) == 1 {
		s.add(stream, 0, s.cells.Text())
		return nil
	}
	for row := range b.Rows {
		s.add(stream, s.partitionOf(s.keys.Key(row)), s.cells.Row(row))
	}
	return nil
}

func (s *sender) partitionOf(key string) int {
	if s.ranges != nil {
		return s.ranges.Find(key)
	}
	return order.Hash(key, len(s.names))
}

func (s *sender) add(stream, partition int, text string) {
	block := s.blocks[stream][partition]
	if len(block) == 0 {
		block = append(strconv.AppendInt(block, int64(stream), 10), ':')
	}
	block = sys.Append(block, text)
	if len(block) >= s.blockSize {
		s.emit(partition, block)
		block = block[:0]
	}
	s.blocks[stream][partition] = block
}

func (s *sender) emit(partition int, block []byte) {
	s.sink.String(s.names[partition], sys.String(block))
	s.sink.EndBlock()
}

func (s *sender) flush() error {
	for _, blocks := range s.blocks {
		for partition, block := range blocks {
			if len(block) > 0 {
				s.emit(partition, block)
			}
		}
	}
	return nil
}

// receive sorts all the rows of a reduce. Those that tie stay in the order of the maps.
func (t *task) receive(stream *shuffle.Stream) (*order.Reader, error) {
	sorter, err := t.newSorter(2)
	if err != nil {
		return nil, err
	}
	loader := order.NewLoader(t.Reducer.layout(), t.env.Zone)
	stream.Drain(func(_, value string, _ bool) bool {
		number, block, _ := strings.Cut(value, ":")
		index, _ := strconv.Atoi(number) // A sender has written it.
		err = cmp.Or(loader.Load(sorter, index, block), t.attempt.Meter.Step())
		return err == nil
	})
	if err := cmp.Or(err, stream.Err()); err != nil {
		return nil, err
	}
	return sorter.Sort()
}

// mostBlockBytes bounds the text of a batch of long rows.
const mostBlockBytes = 256 << 10

// pushSorted passes on up to count of the rows that a reader has left.
func (t *task) pushSorted(sorted *order.Reader, decoder *rows.Decoder, count int64, next consumer) error {
	var text []byte
	for count > 0 {
		text = text[:0]
		for n := 0; n < vector.MaxRows && count > 0 && len(text) < mostBlockBytes; n++ {
			record, ok := sorted.Next()
			if !ok {
				count = 0
				break
			}
			text = sys.Append(text, record.Row)
			count--
		}
		if len(text) == 0 {
			break
		}
		if err := cmp.Or(next.push(decoder.Decode(sys.String(text))), t.attempt.Meter.Step()); err != nil {
			return err
		}
	}
	return sorted.Err()
}
