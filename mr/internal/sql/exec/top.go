package exec

import (
	"cmp"
	"strings"

	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/sql/order"
	"mapreduce/mr/internal/sql/rows"
	"mapreduce/mr/internal/sql/vector"
)

// A Top keeps the first Count rows in some order, so that a task need not send on any others.
type Top struct {
	Sort
	Count int64
}

type topper struct {
	link
	*Top
	kept, spare *order.Sorter
	// Once Count rows are known, bound is the key of the last of them, and firstBound that of its first term alone.
	// Most rows can then be dropped by their first term.
	bound, firstBound string
	firsts, keys      *order.Encoder
	cells             rows.Encoder
	rows              []int32
}

func (top *Top) open(t *task, next consumer) (_ consumer, err error) {
	o := &topper{link: link{task: t, next: next}, Top: top}
	o.firsts = order.NewEncoder(top.Terms[:1], order.ByValue, t.env.Zone)
	o.keys = order.NewEncoder(top.Terms, top.Mode, t.env.Zone)
	o.kept, err = t.newSorter(8)
	if err == nil {
		o.spare, err = t.newSorter(8)
	}
	return o, err
}

func (o *topper) push(b *vector.Batch) error {
	o.firsts.Encode(b.Columns, b.Rows)
	o.rows = o.rows[:0]
	for row := range b.Rows {
		if o.bound == "" || o.firsts.Key(row) <= o.firstBound {
			o.rows = append(o.rows, int32(row))
		}
	}
	if len(o.rows) == 0 {
		return nil
	}
	b = o.selector.Select(b, o.rows)
	o.keys.Encode(b.Columns, b.Rows)
	o.cells.Encode(b.Columns, b.Rows)
	for i, row := range o.rows {
		if o.bound != "" && o.keys.Key(i) >= o.bound {
			continue
		}
		record := order.Record{Key: o.keys.Key(i), Row: o.cells.Row(i), Group: len(o.firsts.Key(int(row)))}
		if err := o.kept.Add(record); err != nil {
			return err
		}
	}
	if int64(o.kept.Len()) < 2*o.Count {
		return nil
	}
	return o.trim()
}

// trim drops all but the first Count rows.
func (o *topper) trim() error {
	sorted, err := o.kept.Sort()
	for n := int64(1); err == nil && n <= o.Count; n++ {
		record, ok := sorted.Next()
		if !ok {
			return sorted.Err()
		}
		if n == o.Count {
			o.bound = strings.Clone(record.Key)
			o.firstBound = o.bound[:record.Group]
		}
		err = o.spare.Add(record)
	}
	o.kept, o.spare = o.spare, o.kept
	return cmp.Or(err, o.spare.Reset())
}

func (o *topper) end() error {
	sorted, err := o.kept.Sort()
	if err == nil {
		err = o.task.pushSorted(sorted, o.newDecoder(), o.Count, o.next)
	}
	if err != nil && err != input.ErrEnough {
		return err
	}
	return o.next.end()
}
