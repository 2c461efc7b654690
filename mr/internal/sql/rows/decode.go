package rows

import (
	"math"
	"strings"

	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/data/record"
	"mapreduce/mr/internal/sql/value"
	"mapreduce/mr/internal/sql/vector"
)

// A Decoder reads rows of known types.
type Decoder struct {
	types    []vector.Type
	wanted   []int
	cells    []*vector.Vector // for each cell of a row: its texts, or nil if it is not wanted
	capacity int
	batch    vector.Batch

	text       string
	hasEscapes bool
	// bars has the offsets of the bars that have been found and not passed. It starts with the one before the last
	// batch, whose cells end at the next taken ones.
	bars   []uint32
	taken  int
	listed int // where the search for bars goes on
	finder sys.Separators
}

// NewDecoder returns a decoder whose batches have the wanted columns of the rows, in that order.
func NewDecoder(types []vector.Type, wanted []int) *Decoder {
	d := &Decoder{types: types, wanted: wanted, capacity: record.BatchRowsFor(len(wanted))}
	d.Load("")
	d.cells = make([]*vector.Vector, max(len(types), 1))
	for _, column := range wanted {
		if d.cells[column] == nil {
			d.cells[column] = &vector.Vector{}
		}
		if types[column].IsHeldAsText() {
			d.batch.Columns = append(d.batch.Columns, d.cells[column])
		} else {
			d.batch.Columns = append(d.batch.Columns, &vector.Vector{})
		}
	}
	return d
}

// Span returns the column indexes from start up to end.
func Span(start, end int) []int {
	span := make([]int, end-start)
	for i := range span {
		span[i] = start + i
	}
	return span
}

// Load makes text, which is whole rows, the next to be read. Batches share its bytes.
func (d *Decoder) Load(text string) {
	d.text = text
	d.bars = append(d.bars[:0], math.MaxUint32) // One past this is 0.
	d.taken, d.listed = 0, 0
	d.hasEscapes = strings.IndexByte(text, escape) >= 0
}

// Next returns the next batch of the text, or nil at its end.
func (d *Decoder) Next() *vector.Batch {
	if int(d.bars[d.taken]+1) == len(d.text) {
		return nil
	}
	return d.read(d.capacity)
}

// Decode returns the batch of a text that has at most [vector.MaxRows] rows.
func (d *Decoder) Decode(text string) *vector.Batch {
	d.Load(text)
	return d.read(vector.MaxRows)
}

// Row returns the text of one row of the last batch.
func (d *Decoder) Row(row int) string {
	return d.text[d.bars[row*len(d.cells)]+1 : d.bars[(row+1)*len(d.cells)]+1]
}

func (d *Decoder) read(most int) *vector.Batch {
	n := d.findBars(most)
	for place, cells := range d.cells {
		if cells == nil {
			continue
		}
		sys.Cut(cells.MakeTexts(n), d.text, d.bars[min(place, d.taken):], len(d.cells))
		if d.hasEscapes {
			unescape(cells)
		}
	}
	for i, column := range d.wanted {
		if !d.types[column].IsHeldAsText() {
			d.batch.Columns[i].ParseNumbers(d.cells[column], vector.Type{}, asNone)
		}
	}
	d.batch.Rows = n
	return &d.batch
}

func asNone(int, error) value.Number { return value.None }

// findBars finds the cells of up to most rows, and returns how many rows there were.
func (d *Decoder) findBars(most int) (n int) {
	const stretch = 2 << 10
	width := len(d.cells)
	d.bars = append(d.bars[:0], d.bars[d.taken:]...)
	for len(d.bars) <= most*width && d.listed < len(d.text) {
		end := min(d.listed+stretch, len(d.text))
		d.finder.Find(d.text, d.listed, end, cellEnd)
		d.bars, d.listed = append(d.bars, d.finder.Ends[1:]...), end
	}
	n = min(most, (len(d.bars)-1)/width)
	d.taken = n * width
	return n
}

func unescape(v *vector.Vector) {
	for row, text := range v.Texts {
		if len(text) >= 2 && text[0] == escape && text[1] < controlShift {
			v.SetMark(row, vector.Mark(text[1]-markShift))
			text = text[2:]
		}
		if strings.IndexByte(text, escape) >= 0 {
			text = v.Keep(appendUnescaped(v.Room(), text))
		}
		v.Texts[row] = text
	}
}

func appendUnescaped(dst []byte, text string) []byte {
	for {
		plain, rest, found := strings.Cut(text, string(escape))
		dst = append(dst, plain...)
		switch {
		case !found:
			return dst
		case rest[0] == escapedEnd:
			dst = append(dst, cellEnd)
		case rest[0] == escapedEscape:
			dst = append(dst, escape)
		default:
			dst = append(dst, rest[0]-controlShift)
		}
		text = rest[1:]
	}
}

// Prefix returns the first count cells of a row.
func Prefix(row string, count int) string {
	end := 0
	for range count {
		end += strings.IndexByte(row[end:], cellEnd) + 1
	}
	return row[:end]
}
