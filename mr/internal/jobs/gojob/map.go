package gojob

import (
	"reflect"
	"strings"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/shuffle"
	"mapreduce/mr/internal/jobs/adapt"
	"mapreduce/mr/internal/jobs/codec"
	"mapreduce/mr/internal/task/job"
)

func (s *steps) Map(in input.Reader, sink job.Sink) error {
	if s.MapFile != nil {
		return s.mapWholeFile(in, s.grouping(sink))
	}
	if s.traits.Input.Records {
		return s.mapRecords(in, sink)
	}
	a := s.attempt
	at := &input.Position{Reader: in}
	var mapLine func(name, line string)
	if !s.guarded() {
		mapLine = s.lineMapper(s.grouping(sink))
	} else {
		guard := job.NewGuard(a, sink, at.String)
		unguarded := s.lineMapper(s.grouping(guard.Sink()))
		mapLine = func(name, line string) { guard.Try(func() { unguarded(name, line) }) }
	}
	return in.Blocks(func(b input.Block) error {
		at.Block = b
		a.Position = at.String
		if err := mapLines(a, at, mapLine); err != nil {
			return err
		}
		sink.EndBlock()
		a.Position = nil
		return nil
	})
}

// mapLines calls mapLine on each line of a position's block, and moves the position along.
func mapLines(a *job.Attempt, at *input.Position, mapLine func(name, line string)) error {
	name, text := at.Reader.File.Name, at.Block.Text
	at.Offset = 0
	// Fast path: nearly always each line ends in a bare LF, and this loop takes a third of the instructions.
	for plain := at.Reader.Ends.AreLF(text); plain; {
		length := strings.IndexByte(text[at.Offset:], '\n')
		if length < 0 {
			break
		}
		mapLine(name, text[at.Offset:][:length])
		a.RecordsIn++
		if err := a.Meter.Step(); err != nil {
			return err
		}
		at.Offset += length + 1
	}
	start := at.Offset
	for offset, line := range at.Reader.Ends.All(text[start:]) {
		at.Offset = start + offset
		mapLine(name, line)
		a.RecordsIn++
		if err := a.Meter.Step(); err != nil {
			return err
		}
	}
	return nil
}

// lineMapper returns a function that calls Map on one line. If Map emits the shuffle's
// own types, it is given the sink's function as its emit, with no adapter between.
func (s *steps) lineMapper(sink job.Sink) func(name, line string) {
	switch mapLine := s.mapFunc.Value.(type) {
	case func(string, string, func(string, string)):
		return func(name, line string) { mapLine(name, line, sink.String) }
	case func(string, string, func(string, int64)):
		return func(name, line string) { mapLine(name, line, sink.Number) }
	}
	return s.bindMap(sink).Line
}

// bindMap returns a call of Map whose records go to the sink.
func (s *steps) bindMap(sink job.Sink) adapt.Call {
	var (
		key   keyEncoder
		value reflect.Value
		// A packed value goes only to a collector, which holds at most shuffle.MostHeld of
		// them before it copies them. So a small ring of slots is enough, and stays in the CPU's cache.
		bytes, ring []byte
		next        int
	)
	call := s.mapFunc.Bind(nil, func() {
		switch key := key.encode(); {
		case ring != nil:
			if next == len(ring) {
				next = 0
			}
			slot := ring[next : next+len(bytes)]
			next += copy(slot, bytes)
			sink.String(key, sys.String(slot))
		case s.packed:
			sink.String(key, s.arena.keep(append(s.arena.room(), bytes...)))
		case s.values == shuffle.String:
			sink.String(key, value.String())
		case s.values == shuffle.Int64:
			sink.Number(key, value.Int())
		case s.values == shuffle.Float64:
			sink.Number(key, floatBits(value.Float()))
		default:
			sink.String(key, s.arena.keep(s.value.Append(s.arena.room(), value)))
		}
	})
	key = s.newKeyEncoder(s.key, variable(call.Out[0]))
	value = variable(call.Out[1])
	if s.packed {
		bytes = sys.BytesOf(value)
		if !s.guarded() { // A guard may hold any number of values, so it cannot use the ring.
			ring = make([]byte, (shuffle.MostHeld+1)*len(bytes))
		}
	}
	return call
}

// A keyEncoder encodes whatever key a variable holds.
type keyEncoder struct {
	text  *string // if the key is a string
	typed *codec.KeyVar
	arena *arena
}

func (s *steps) newKeyEncoder(c *codec.Key, v reflect.Value) keyEncoder {
	if c.IsString() {
		return keyEncoder{text: v.Addr().Convert(reflect.TypeFor[*string]()).Interface().(*string)}
	}
	return keyEncoder{typed: c.Bind(v), arena: &s.arena}
}

func (k *keyEncoder) encode() string {
	if k.text != nil {
		return *k.text
	}
	return k.encodeTyped()
}

func (k *keyEncoder) encodeTyped() string { return k.arena.keep(k.typed.Append(k.arena.room())) }

// grouping returns a sink that prefixes each key with its group. Group is given
// the key as Reduce would see it, so equal keys always fall in one group.
func (s *steps) grouping(sink job.Sink) job.Sink {
	if !s.traits.Shuffle.Groups {
		return sink
	}
	call := s.Group.Bind(nil, nil)
	key := s.key.Bind(variable(call.In[0]))
	group := s.newKeyEncoder(s.group, variable(call.Out[0]))
	join := func(text string) string {
		if err := key.Set(text); err != nil {
			panic(err) // The text was encoded a moment ago, so this is a bug.
		}
		call.Do()
		return job.JoinGrouped(group.encode(), text)
	}
	return job.Sink{
		String: func(key, value string) { sink.String(join(key), value) },
		Number: func(key string, value shuffle.Number) { sink.Number(join(key), value) },
	}
}

func (s *steps) mapWholeFile(in input.Reader, sink job.Sink) error {
	a := s.attempt
	var records []KeyValue
	err := in.Contents(func(contents string) {
		a.Position = func() string { return display.Line(in.File.Name) }
		records = s.MapFile(in.File.Name, contents)
	})
	if err != nil {
		return err
	}
	a.RecordsIn++
	for i := range records {
		sink.String(records[i].Key, records[i].Value)
		if err := a.Meter.Step(); err != nil {
			return err
		}
	}
	a.Position = nil
	return nil
}
