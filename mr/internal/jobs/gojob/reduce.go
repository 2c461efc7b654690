package gojob

import (
	"cmp"
	"reflect"
	"strings"

	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/data/shuffle"
	"mapreduce/mr/internal/task/job"
)

func (s *steps) Reduce(in *shuffle.Stream, out *output.Writer) error {
	if !s.traits.Shuffle.Reduces {
		return s.writeValues(in, out)
	}
	calls := &reduceCalls{in: in, grouped: s.traits.Shuffle.Groups}
	var setValue func(text string) error
	var write func()
	call := s.Funcs.Reduce.Bind(func() bool {
		text, ok := calls.value()
		if ok {
			in.Fail(setValue(text))
		}
		if err := in.Err(); err != nil {
			// Stop the attempt, or Reduce's result for only some of the key's values would pass as complete.
			s.attempt.Meter.Stop(err)
			return false
		}
		return ok
	}, func() {
		write()
		in.Fail(s.attempt.Meter.Step())
	})
	keyVar, result := variable(call.In[0]), variable(call.Out[0])
	key := s.group.Bind(keyVar)
	setValue = s.valueSetter(variable(call.In[1]))
	if s.writesText(out) {
		write = func() { out.WriteOrdered(calls.order, calls.key, result.String()) }
	} else {
		row := &output.Row{Key: s.keyCells.Bind(keyVar), Value: s.valueCells.Bind(result)}
		write = func() { out.WriteRow(calls.order, row) }
	}

	s.attempt.Position = func() string { return "key " + describe(keyVar) }
	for !out.Full() && calls.next() {
		in.Fail(key.Set(calls.key))
		if in.Err() == nil {
			call.Do()
		}
	}
	s.attempt.Position = nil
	return in.Err()
}

// writesText reports whether out can take keys and values as the shuffle holds them.
func (s *steps) writesText(out *output.Writer) bool { return s.isText && !out.TakesVectors() }

// valueSetter returns a function that puts one of the shuffle's values in a variable.
func (s *steps) valueSetter(v reflect.Value) func(text string) error {
	switch s.values {
	case shuffle.String:
		return func(text string) error { v.SetString(text); return nil }
	case shuffle.JSON:
		return func(text string) error { return s.value.Set(text, v) }
	}
	return func(text string) error {
		n, err := s.values.Parse(text)
		if s.values == shuffle.Int64 {
			v.SetInt(n)
		} else {
			v.SetFloat(floatOf(n))
		}
		return err
	}
}

// recordWriter returns a function that writes one of the shuffle's records to the output, without reducing it.
func (s *steps) recordWriter(out *output.Writer) func(order, key, value string) {
	if s.writesText(out) {
		return out.WriteOrdered
	}
	keyVar, valueVar := reflect.New(s.key.Type).Elem(), reflect.New(s.value.Type).Elem()
	key, setValue := s.key.Bind(keyVar), s.valueSetter(valueVar)
	row := &output.Row{Key: s.keyCells.Bind(keyVar), Value: s.valueCells.Bind(valueVar)}
	return func(order, keyText, value string) {
		if err := cmp.Or(key.Set(keyText), setValue(value)); err != nil {
			s.attempt.Meter.Stop(err)
		} else {
			out.WriteRow(order, row)
		}
	}
}

func (s *steps) Direct(out *output.Writer) job.Sink {
	write := s.recordWriter(out)
	return job.Sink{
		String: func(key, value string) { write(key, key, value) },
		Number: func(key string, n shuffle.Number) { write(key, key, s.values.Format(n)) },
	}
}

// writeValues writes every value under its key, for a job with no Reduce.
func (s *steps) writeValues(in *shuffle.Stream, out *output.Writer) error {
	if s.writesText(out) && !s.traits.Shuffle.Groups {
		return out.Copy(in)
	}
	write := s.recordWriter(out)
	for !out.Full() && in.NextKey() {
		order, key := in.Key(), in.Key()
		if s.traits.Shuffle.Groups {
			_, key = job.SplitGrouped(order)
		}
		for value, ok := in.NextValue(); ok; value, ok = in.NextValue() {
			write(order, key, value)
		}
	}
	return in.Err()
}

// reduceCalls divides a stream into the calls of Reduce: one for each key, or for each group if the job has Group.
type reduceCalls struct {
	in      *shuffle.Stream
	grouped bool

	key     string // the encoded key or group that Reduce is given
	order   string // what the output is sorted by: the key, or the prefix that the group's keys share
	drained bool   // the group has no more values
	more    bool   // once drained, whether the stream is at the first key of another group
}

// next moves to the next call, past any values that Reduce left unread. It returns false at the end.
func (c *reduceCalls) next() bool {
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
	c.order = job.GroupPrefix(c.in.Key())
	c.drained = false
	c.key, _ = job.SplitGrouped(c.order)
	return true
}

func (c *reduceCalls) nextKeyOfGroup() {
	c.more = c.in.NextKey()
	c.drained = !c.more || c.order == "" || !strings.HasPrefix(c.in.Key(), c.order)
}

// value returns the next value of the current call.
func (c *reduceCalls) value() (text string, ok bool) {
	for !c.drained {
		if text, ok = c.in.NextValue(); ok || !c.grouped {
			return text, ok
		}
		c.nextKeyOfGroup()
	}
	return "", false
}
