package exec

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/sql/aggregate"
	"mapreduce/mr/internal/sql/order"
	"mapreduce/mr/internal/sql/rows"
	"mapreduce/mr/internal/sql/value"
	"mapreduce/mr/internal/sql/vector"
	"mapreduce/mr/internal/sql/window"
	"mapreduce/mr/internal/task/job"
)

// A Sort orders rows by their first columns.
type Sort struct {
	Terms []order.Term
	Mode  order.Mode
	Types []vector.Type // of all columns
}

func (s *Sort) layout() order.Layout {
	return order.Layout{Group: s.Terms, Mode: s.Mode, Streams: []order.Stream{{Types: s.Types}}}
}

func (s *Sort) newDecoder() *rows.Decoder {
	return rows.NewDecoder(s.Types, rows.Span(0, len(s.Types)))
}

func (s *Sort) reduce(t *task, sorted *order.Reader, next consumer) error {
	return t.pushSorted(sorted, s.newDecoder(), math.MaxInt64, next)
}

// A Window computes window functions.
type Window struct{ window.Window }

func (w *Window) layout() order.Layout { return w.Layout() }

func (w *Window) reduce(t *task, sorted *order.Reader, next consumer) error {
	return asFault(w.Run(t.aggregateEnv(4), sorted, next.push))
}

// asFault marks the errors of an aggregate that every attempt would meet.
func asFault(err error) error {
	if errors.Is(err, value.ErrOverflow) || errors.Is(err, aggregate.ErrTooLong) {
		return job.Fault{Err: err}
	}
	return err
}

// A Group computes aggregates. Its maps combine their rows before they send them.
type Group struct {
	aggregate.Grouping
	Names []string // of the keys
	// IsWritten says that the user chose the keys, and should hear of groups that only differ in how they were typed.
	IsWritten bool
}

func (g *Group) layout() order.Layout { return g.Layout() }

func (g *Group) combine(t *task, s *sender) outlet {
	combiner := g.NewCombiner(t.aggregateEnv(2), s.send)
	return outlet{
		push: func(_ int, b *vector.Batch) error { return asFault(combiner.Add(b)) },
		end: func() error {
			err := asFault(combiner.Flush())
			t.hot = combiner.Hot()
			if t.hot != nil {
				t.hot.Key = t.describeKey(t.hot.Key)
			}
			return cmp.Or(err, s.flush())
		},
	}
}

func (g *Group) reduce(t *task, sorted *order.Reader, next consumer) error {
	emit := next.push
	if g.IsWritten && slices.ContainsFunc(g.Keys, func(key order.Term) bool { return key.Type.Field }) {
		twins := &twinFinder{Group: g, attempt: t.attempt, keys: order.NewEncoder(g.Keys, order.ByValue, t.env.Zone)}
		emit = func(b *vector.Batch) error {
			twins.look(b)
			return next.push(b)
		}
	}
	merger, err := g.NewMerger(t.aggregateEnv(4), emit)
	if err != nil {
		return err
	}
	t.closers = append(t.closers, merger.Close)
	return asFault(merger.Merge(sorted))
}

// A twinFinder notices groups that have one value, as 1.1 and 1.10 do. They are neighbours in a reduce.
type twinFinder struct {
	*Group
	attempt *job.Attempt
	keys    *order.Encoder
	last    string // the key of the last group of the batch before
	isTold  bool
}

func (f *twinFinder) look(b *vector.Batch) {
	if f.isTold {
		return
	}
	f.keys.Encode(b.Columns, b.Rows)
	for row := range b.Rows {
		hasNull := func(v *vector.Vector) bool { return v.IsNull(row) }
		if f.keys.Key(row) == f.last && !slices.ContainsFunc(b.Columns[:len(f.Keys)], hasNull) {
			f.isTold = true
			f.attempt.Caution("some groups by " + display.Line(strings.Join(f.Names, ", ")) +
				" are one value that was typed in two ways, as 1.1 and 1.10 are; a cast would join them")
		}
		f.last = f.keys.Key(row)
	}
	f.last = strings.Clone(f.last)
}
