package window

import (
	"cmp"
	"slices"

	"mapreduce/mr/internal/base/progress"
	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/sql/aggregate"
	"mapreduce/mr/internal/sql/order"
	"mapreduce/mr/internal/sql/rows"
	"mapreduce/mr/internal/sql/vector"
)

// A feed gives the arguments of an aggregate for any record. It holds one block of records at a time, which is the
// current batch wherever that has them.
type feed struct {
	columns   []int // the arguments, and then any filter
	arguments int
	onLoad    func(args []*vector.Vector)
	reader    *order.Reader
	decoder   *rows.Decoder
	meter     *progress.Meter
	blockSize int

	batch  *batch
	block  span
	filter *vector.Vector // of the block, or nil
	widest int            // the length of the block's longest row
	text   []byte
	shared []*vector.Vector
}

func (s setting) newFeed(c *Call, onLoad func(args []*vector.Vector)) *feed {
	columns := c.Args
	if c.Filter != aggregate.NoFilter {
		columns = append(slices.Clip(columns), c.Filter)
	}
	return &feed{
		columns: columns, arguments: len(c.Args), onLoad: onLoad, reader: s.sorted.Clone(),
		decoder: rows.NewDecoder(s.Types, columns), meter: s.Meter, blockSize: s.blockSize(),
	}
}

// use takes the arguments of compute, so as to let go of a batch that has been replaced.
func (f *feed) use(b *batch, first int) {
	if first == 0 {
		f.batch, f.block = b, span{}
	}
}

// reach makes sure that the block has a record. If it must read, it reads no further than horizon.
func (f *feed) reach(index, horizon int) error {
	if f.block.start <= index && index < f.block.end {
		return nil
	}
	return f.load(index, horizon)
}

// passes reports whether the call's filter keeps a row of the block.
func (f *feed) passes(row int) bool {
	return f.filter == nil || f.filter.Ints[row] != 0 && !f.filter.IsNull(row)
}

func (f *feed) load(index, horizon int) error {
	b := f.batch
	switch {
	case index < b.start:
		return f.read(index, min(horizon, b.start))
	case index >= b.end:
		return f.read(index, horizon)
	}
	f.shared = f.shared[:0]
	for _, column := range f.columns {
		f.shared = append(f.shared, b.Columns[column])
	}
	f.widest = b.widest
	f.hold(span{b.start, b.end}, f.shared)
	return nil
}

// read makes the block as many of the records from start up to end as it can hold.
func (f *feed) read(start, end int) error {
	f.reader.MoveTo(start)
	f.text, f.widest = f.text[:0], 0
	for f.reader.Index() < min(end, start+vector.MaxRows) && len(f.text) <= f.blockSize {
		record, ok := f.reader.Next()
		if !ok {
			break
		}
		f.text = append(f.text, record.Row...)
		f.widest = max(f.widest, len(record.Row))
	}
	f.hold(span{start, f.reader.Index()}, f.decoder.Decode(sys.String(f.text)).Columns)
	return cmp.Or(f.reader.Err(), f.meter.Step())
}

func (f *feed) hold(block span, columns []*vector.Vector) {
	f.block = block
	if len(columns) > f.arguments {
		f.filter = columns[f.arguments]
	}
	f.onLoad(columns[:f.arguments])
}
