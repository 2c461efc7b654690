package gojob

import (
	"strings"

	"mapreduce/mr/internal/display"
	"mapreduce/mr/internal/job"
	"mapreduce/mr/internal/output"
	"mapreduce/mr/internal/shuffle"
)

func (f *funcs[V]) Reduce(a *job.Attempt, in *shuffle.Stream, out *output.Writer) error {
	calls := &reduceCalls[V]{in: in, parse: f.codec.parse, grouped: f.group != nil}
	if !f.traits.Reduces {
		return writeValues(in, out, calls.grouped)
	}
	a.Position = func() string { return "key " + display.Excerpt(calls.key) }
	emit := func(value string) {
		out.WriteOrdered(calls.order, calls.key, value)
		in.Fail(a.Meter.Step())
	}
	// Each call gets its own part of a larger array, which keeps the earlier calls' text in memory.
	const maxKeptBytes = 256 << 10
	var unused []V
	for calls.next() {
		if f.reduceEach != nil {
			f.reduceEach(calls.key, calls.iterator(), emit)
			continue
		}
		if cap(unused) < 16 || calls.bytes > maxKeptBytes {
			unused, calls.bytes = make([]V, 0, 1024), 0
		}
		values := unused
		for v, ok := calls.value(); ok; v, ok = calls.value() {
			if len(values) == cap(values) {
				values = append(make([]V, 0, 2*len(values)), values...)
			}
			values = append(values, v)
		}
		if in.Err() == nil {
			unused = values[len(values):]
			emit(f.reduceAll(calls.key, values[:len(values):len(values)]))
		}
	}
	a.Position = nil
	return in.Err()
}

// reduceCalls cuts a stream into the calls of Reduce: one a key, or one a group.
type reduceCalls[V value] struct {
	in      *shuffle.Stream
	parse   func(string) (V, error)
	grouped bool

	number  int    // of the current call, from 1
	key     string // what Reduce is given
	order   string // the key, or the group's prefix
	bytes   int    // of text read, since Reduce last set it to zero
	drained bool   // the group has no more values
	more    bool   // and the stream is at the first key of the next
}

func (c *reduceCalls[V]) next() bool {
	c.number++
	if !c.grouped {
		more := c.in.NextKey()
		c.key, c.order = c.in.Key(), c.in.Key()
		return more
	}
	for !c.drained {
		c.nextKeyOfGroup()
	}
	if !c.more || c.in.Err() != nil {
		return false
	}
	c.order, c.drained = job.GroupPrefix(c.in.Key()), false
	c.key, _ = job.SplitGrouped(c.order)
	return true
}

func (c *reduceCalls[V]) nextKeyOfGroup() {
	c.more = c.in.NextKey()
	c.drained = !c.more || c.order == "" || !strings.HasPrefix(c.in.Key(), c.order)
}

func (c *reduceCalls[V]) value() (v V, ok bool) {
	for !c.drained {
		if text, ok := c.in.NextValue(); ok {
			c.bytes += len(text) + len(c.in.Key())
			v, err := c.parse(text)
			if err != nil {
				c.in.Fail(err)
			}
			return v, err == nil
		}
		if !c.grouped {
			break
		}
		c.nextKeyOfGroup()
	}
	return v, false
}

// iterator is single-pass: a second loop goes on where the first one stopped.
func (c *reduceCalls[V]) iterator() func(yield func(V) bool) {
	number := c.number
	return func(yield func(V) bool) {
		for number == c.number {
			if v, ok := c.value(); !ok || !yield(v) {
				return
			}
		}
	}
}

// writeValues writes every value under its key, for a job with no reduce step.
func writeValues(in *shuffle.Stream, out *output.Writer, grouped bool) error {
	for in.NextKey() {
		order, key := in.Key(), in.Key()
		if grouped {
			_, key = job.SplitGrouped(order)
		}
		for value, ok := in.NextValue(); ok; value, ok = in.NextValue() {
			out.WriteOrdered(order, key, value)
		}
	}
	return in.Err()
}
