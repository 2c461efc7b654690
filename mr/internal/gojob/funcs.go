// Package gojob runs Go functions as a job.
package gojob

import (
	"fmt"
	"iter"
	"maps"
	"math"

	"mapreduce/mr/internal/display"
	"mapreduce/mr/internal/job"
	"mapreduce/mr/internal/output"
	"mapreduce/mr/internal/shuffle"
)

// KeyValue is one record of a file job.
type KeyValue = struct{ Key, Value string }

type value interface{ string | int64 | float64 }

// funcs is a job written in Go, whose values are V. It has one of the two maps;
// all else is optional.
type funcs[V value] struct {
	traits     job.Traits
	codec      codec[V]
	mapFile    func(filename, contents string) []KeyValue
	mapLine    func(filename, line string, emit func(string, V))
	combine    func(a, b V) V
	reduceAll  func(key string, values []V) string
	reduceEach func(key string, values iter.Seq[V], emit func(string))
	partition  func(key string, n int) int
	group      func(key string) string
	setup      func(params map[string]string, count func(string, int64)) error
}

// FromLab returns the job of the lab's two functions. Its code has no digest.
func FromLab(mapf func(filename, contents string) []KeyValue, reducef func(key string, values []string) string) job.Job {
	traits := takingFiles(job.Traits{Name: "job", Reduces: reducef != nil})
	return &funcs[string]{traits: traits, codec: stringCodec, mapFile: mapf, reduceAll: reducef}
}

func takingLines(t job.Traits) job.Traits {
	t.Kind, t.Format, t.WholeFiles, t.SharesTasks, t.SkipsBad = "line", output.Text, false, true, true
	return t
}

func takingFiles(t job.Traits) job.Traits {
	t.Kind, t.Format, t.WholeFiles, t.SharesTasks, t.SkipsBad = "file", output.Text, true, false, false
	return t
}

// A codec adapts values of type V to the shuffle.
type codec[V value] struct {
	valueType  shuffle.ValueType
	emitter    func(job.Sink) func(string, V)
	setCombine func(*shuffle.Rules, func(a, b V) V)
	parse      func(string) (V, error)
}

var stringCodec = codec[string]{
	valueType:  shuffle.String,
	emitter:    func(sink job.Sink) func(string, string) { return sink.String },
	setCombine: func(rules *shuffle.Rules, combine func(a, b string) string) { rules.CombineStrings = combine },
	parse:      func(text string) (string, error) { return text, nil },
}

var intCodec = codec[int64]{
	valueType:  shuffle.Int64,
	emitter:    func(sink job.Sink) func(string, int64) { return sink.Number },
	setCombine: func(rules *shuffle.Rules, combine func(a, b int64) int64) { rules.CombineNumbers = combine },
	parse:      shuffle.Int64.Parse,
}

var floatCodec = codec[float64]{
	valueType: shuffle.Float64,
	emitter: func(sink job.Sink) func(string, float64) {
		return func(key string, f float64) { sink.Number(key, floatBits(f)) }
	},
	setCombine: func(rules *shuffle.Rules, combine func(a, b float64) float64) {
		rules.CombineNumbers = func(a, b shuffle.Number) shuffle.Number { return floatBits(combine(floatOf(a), floatOf(b))) }
	},
	parse: func(text string) (float64, error) {
		n, err := shuffle.Float64.Parse(text)
		return floatOf(n), err
	},
}

func floatBits(f float64) shuffle.Number { return shuffle.Number(math.Float64bits(f)) }
func floatOf(n shuffle.Number) float64   { return math.Float64frombits(uint64(n)) }

func (f *funcs[V]) Traits() job.Traits { return f.traits }

func (f *funcs[V]) ResultType() shuffle.ValueType {
	if f.traits.Reduces {
		return shuffle.String
	}
	return f.codec.valueType
}

func (f *funcs[V]) Rules(partitions int, ranged bool, ranges []string) *shuffle.Rules {
	rules := &shuffle.Rules{Values: f.codec.valueType, Partitions: partitions, Ranged: ranged, Ranges: ranges}
	if f.combine != nil {
		f.codec.setCombine(rules, f.combine)
	}
	if ranged || f.partition == nil && f.group == nil {
		return rules
	}
	place := f.partition
	if place == nil {
		place = shuffle.Hash
	}
	rules.Partition = func(key string) int {
		if f.group != nil {
			key, _ = job.SplitGrouped(key)
		}
		p := place(key, partitions)
		if p < 0 || p >= partitions {
			panic(job.ContractError(fmt.Sprintf("Partition(%s, %d) returned %d, which is not from 0 to %d",
				display.Excerpt(key), partitions, p, partitions-1)))
		}
		return p
	}
	return rules
}

func (f *funcs[V]) Setup(a *job.Attempt) error {
	if f.setup == nil {
		return nil
	}
	params := map[string]string{}
	maps.Copy(params, a.Params)
	if err := f.setup(params, a.Count); err != nil {
		return fmt.Errorf("the job's Setup failed: %w", err)
	}
	return nil
}
