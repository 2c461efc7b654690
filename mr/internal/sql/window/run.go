package window

import (
	"errors"
	"strconv"

	"mapreduce/mr/internal/sql/aggregate"
	"mapreduce/mr/internal/sql/order"
	"mapreduce/mr/internal/sql/vector"
)

// A computer computes one call.
type computer interface {
	// compute returns the results for the batch's rows from first on. It may stop early if the results are long, but
	// not before one row. The next call is then for the rest.
	compute(b *batch, first int) (*vector.Vector, error)
	close() error
}

// inMemory is embedded by a computer that has nothing to close.
type inMemory struct{}

func (inMemory) close() error { return nil }

// A setting is what a computer is made from.
type setting struct {
	*Window
	aggregate.Env
	sorted *order.Reader // at the first record; it is only cloned
}

// blockSize is about the most bytes in one block of rows or results.
func (s setting) blockSize() int { return min(s.Memory/32, 256<<10) }

func (s setting) part(name string, parts int) setting {
	s.Space = s.Part(name, parts)
	return s
}

func (s setting) newComputer(c *Call) (computer, error) {
	switch c.Name {
	case "row_number", "rank", "dense_rank", "percent_rank", "cume_dist", "ntile":
		return &ranker{call: c}, nil
	case "lag", "lead", "first_value", "last_value", "nth_value":
		return s.newPicker(c), nil
	}
	return s.newAggregator(c)
}

// A column is a call's latest results, which are for the batch's rows from start up to end.
type column struct {
	computer
	results    *vector.Vector
	start, end int
	part       vector.Vector
}

// Run reads records that are sorted as Layout says. It emits the same rows in that order, each with all its columns
// and then the result of each call.
func (w *Window) Run(env aggregate.Env, sorted *order.Reader, emit func(*vector.Batch) error) (err error) {
	s := setting{Window: w, Env: env, sorted: sorted.Clone()}
	out := output{emit: emit}
	defer func() {
		if closeErr := out.close(); err == nil {
			err = closeErr
		}
	}()
	for i := range w.Calls {
		c, err := s.part(strconv.Itoa(i), len(w.Calls)).newComputer(&w.Calls[i])
		if err != nil {
			return err
		}
		out.columns = append(out.columns, &column{computer: c})
	}
	b := s.newBatch(sorted)
	for b.next() {
		if err := out.write(b); err != nil {
			return err
		}
	}
	return b.err
}

// An output emits each batch with its results.
type output struct {
	columns  []*column
	emit     func(*vector.Batch) error
	selector vector.Selector
	batch    vector.Batch
}

// write emits a batch, in several pieces if any call gives its results in pieces.
func (o *output) write(b *batch) error {
	for start, end := 0, 0; start < b.Rows; start = end {
		end = b.Rows
		for _, c := range o.columns {
			if start == 0 || start == c.end {
				results, err := c.compute(b, start)
				if err != nil {
					return err
				}
				c.results, c.start, c.end = results, start, start+results.Len()
			}
			end = min(end, c.end)
		}
		if b.err != nil {
			return b.err
		}
		if err := o.emit(o.piece(b, start, end)); err != nil {
			return err
		}
	}
	return nil
}

func (o *output) piece(b *batch, start, end int) *vector.Batch {
	input := b.Batch
	if end-start < b.Rows {
		input = o.selector.Select(input, vector.Range(start, end))
	}
	o.batch.Rows, o.batch.Columns = input.Rows, append(o.batch.Columns[:0], input.Columns...)
	for _, c := range o.columns {
		results := c.results
		if c.end-c.start > end-start {
			c.part.Gather(results, vector.Range(start-c.start, end-c.start))
			results = &c.part
		}
		o.batch.Columns = append(o.batch.Columns, results)
	}
	return &o.batch
}

func (o *output) close() (err error) {
	for _, c := range o.columns {
		err = errors.Join(err, c.close())
	}
	return err
}
