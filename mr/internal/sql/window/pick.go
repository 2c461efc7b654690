package window

import (
	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/sql/order"
	"mapreduce/mr/internal/sql/rows"
	"mapreduce/mr/internal/sql/vector"
)

// A picker computes the functions that give the value in another row.
type picker struct {
	inMemory
	call      *Call
	valueType vector.Type
	framer    *framer
	reader    *order.Reader
	decoder   *rows.Decoder
	blockSize int

	// These are scratch space for one batch.
	wanted              []int
	text                []byte
	near                []int32 // for each result, a row of the batch, or missing
	far, defaults       picks
	gathered, scattered vector.Vector
}

// picks says which results come from which rows of some vector.
type picks struct{ results, rows []int32 }

func (p *picks) clear() { p.results, p.rows = p.results[:0], p.rows[:0] }

func (p *picks) add(result, row int) {
	p.results, p.rows = append(p.results, int32(result)), append(p.rows, int32(row))
}

// missing stands for the index of a row that does not exist.
const missing = -1

func (s setting) newPicker(c *Call) *picker {
	return &picker{
		call: c, valueType: s.Types[c.Args[0]], framer: s.newFramer(c.Frame), reader: s.sorted.Clone(),
		decoder: rows.NewDecoder(s.Types, c.Args[:1]), blockSize: s.blockSize(),
	}
}

// findWanted sets wanted to the index of the record that each row takes its value from.
func (p *picker) findWanted(b *batch) {
	p.wanted = p.wanted[:0]
	switch p.call.Name {
	case "lag":
		p.findShifted(b, -clamp(p.call.Count))
		return
	case "lead":
		p.findShifted(b, clamp(p.call.Count))
		return
	}
	isLast, skipped := p.call.Name == "last_value", 0
	if p.call.Name == "nth_value" {
		skipped = clamp(p.call.Count) - 1
	}
	for _, frame := range p.framer.find(b, 0) {
		switch {
		case frame.start+skipped >= frame.end:
			p.wanted = append(p.wanted, missing)
		case isLast:
			p.wanted = append(p.wanted, frame.end-1)
		default:
			p.wanted = append(p.wanted, frame.start+skipped)
		}
	}
}

func (p *picker) findShifted(b *batch, offset int) {
	limits := b.partitionStarts()
	if offset > 0 {
		limits = b.partitionEnds()
	}
	for row, limit := range limits {
		index := b.start + row + offset
		if offset > 0 && index >= limit || offset <= 0 && index < limit {
			index = missing
		}
		p.wanted = append(p.wanted, index)
	}
}

func (p *picker) compute(b *batch, first int) (*vector.Vector, error) {
	if first == 0 {
		p.findWanted(b)
	}
	p.locate(b, first)
	if b.check(p.reader); b.err != nil {
		return nil, b.err
	}
	p.gathered.Gather(b.Columns[p.call.Args[0]], p.near)
	if len(p.far.rows) == 0 && len(p.defaults.rows) == 0 {
		return &p.gathered, nil
	}
	p.scattered.MakeNulls(len(p.near), p.valueType)
	p.scattered.Scatter(&p.gathered, vector.Range(0, len(p.near)))
	p.scatter(p.decoder.Decode(sys.String(p.text)).Columns[0], p.far)
	p.scatter(b.Columns[p.call.Args[len(p.call.Args)-1]], p.defaults)
	p.scattered.Narrow()
	return &p.scattered, nil
}

// locate sorts the results by where they come from, and reads the rows that lie outside the batch into text.
func (p *picker) locate(b *batch, first int) {
	p.near, p.text = p.near[:0], p.text[:0]
	p.far.clear()
	p.defaults.clear()
	fetched, last := 0, missing
	for result, index := range p.wanted[first:] {
		row := missing
		switch {
		case b.start <= index && index < b.end:
			row = index - b.start
		case index == missing && len(p.call.Args) > 1:
			p.defaults.add(result, first+result)
		case index == missing:
		case index == last:
			p.far.add(result, fetched-1)
		case len(p.text) > p.blockSize:
			return
		default:
			p.reader.MoveTo(index)
			record, _ := p.reader.Next() // The caller checks the reader.
			p.text = append(p.text, record.Row...)
			p.far.add(result, fetched)
			fetched, last = fetched+1, index
		}
		p.near = append(p.near, int32(row))
	}
}

func (p *picker) scatter(from *vector.Vector, picked picks) {
	if len(picked.rows) > 0 {
		p.gathered.Gather(from, picked.rows)
		p.scattered.Scatter(&p.gathered, picked.results)
	}
}
