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
	a, at := s.attempt, &input.Position{Reader: in}
	var mapLine func(name, line string)
	if !s.guarded() {
		mapLine = s.lineMapper(s.grouping(sink))
	} else {
		guard := job.NewGuard(a, sink, at.String)
		unguarded := s.lineMapper(s.grouping(guard.Sink()))
		mapLine = func(name, line string) { guard.Try(func() { unguarded(name, line) }) }
	}
	return in.Blocks(func(b input.Block) error {
		at.Block, a.Position = b, at.String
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
	// Nearly always every line ends in an LF alone, and those are found in a third of the instructions.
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

// lineMapper hands the sink's own function to a Map whose types are the shuffle's, which is as fast as can be.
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
		key   keySpeller
		value reflect.Value
		// A packed value goes only to a collector, which soon lets go of it. So a
		// few places can take turns, and stay in the cache.
		bytes, places []byte
		next          int
	)
	call := s.mapFunc.Bind(nil, func() {
		switch key := key.spell(); {
		case places != nil:
			if next == len(places) {
				next = 0
			}
			place := places[next : next+len(bytes)]
			next += copy(place, bytes)
			sink.String(key, sys.String(place))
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
	if key, value = s.newKeySpeller(s.key, variable(call.Out[0])), variable(call.Out[1]); s.packed {
		if bytes = sys.BytesOf(value); !s.guarded() { // A guard holds on to any number.
			places = make([]byte, (shuffle.MostHeld+1)*len(bytes))
		}
	}
	return call
}

// A keySpeller spells whatever key a variable holds.
type keySpeller struct {
	text  *string // if the key is a string
	typed *codec.KeyVar
	arena *arena
}

func (s *steps) newKeySpeller(c *codec.Key, v reflect.Value) keySpeller {
	if c.IsString() {
		return keySpeller{text: v.Addr().Convert(reflect.TypeFor[*string]()).Interface().(*string)}
	}
	return keySpeller{typed: c.Bind(v), arena: &s.arena}
}

func (k *keySpeller) spell() string {
	if k.text != nil {
		return *k.text
	}
	return k.spellTyped()
}

func (k *keySpeller) spellTyped() string { return k.arena.keep(k.typed.Append(k.arena.room())) }

// grouping returns a sink that puts each key behind its group. Group is given
// the key as Reduce would see it, so equal keys always fall in one group.
func (s *steps) grouping(sink job.Sink) job.Sink {
	if !s.traits.Shuffle.Groups {
		return sink
	}
	call := s.Group.Bind(nil, nil)
	key, group := s.key.Bind(variable(call.In[0])), s.newKeySpeller(s.group, variable(call.Out[0]))
	join := func(text string) string {
		if err := key.Set(text); err != nil {
			panic(err) // The text has only just been spelt.
		}
		call.Do()
		return job.JoinGrouped(group.spell(), text)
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
