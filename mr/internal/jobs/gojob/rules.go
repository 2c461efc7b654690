package gojob

import (
	"fmt"
	"math"
	"reflect"
	"strings"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/data/shuffle"
	"mapreduce/mr/internal/jobs/codec"
	"mapreduce/mr/internal/task/job"
)

func (s *steps) Rules() shuffle.Rules {
	rules := shuffle.Rules{Values: s.values}
	if s.traits.Shuffle.Combines {
		s.addCombine(&rules)
	}
	if s.traits.Shuffle.Partitions || s.traits.Shuffle.Groups {
		rules.Partition = s.partitioner()
	}
	return rules
}

// addCombine gives the rules the job's Combine, in the form that suits its values.
// A Combine of the shuffle's own types is called directly, and any other through its adapter.
func (s *steps) addCombine(rules *shuffle.Rules) {
	switch combine := s.Combine.Value.(type) {
	case func(a, b string) string:
		rules.CombineStrings = combine
		return
	case func(a, b int64) int64:
		rules.CombineNumbers = combine
		return
	case func(a, b float64) float64:
		rules.CombineNumbers = func(a, b shuffle.Number) shuffle.Number {
			return floatBits(combine(floatOf(a), floatOf(b)))
		}
		return
	}
	call := s.Combine.Bind(nil, nil)
	a, b := variable(call.In[0]).Elem(), variable(call.In[1]).Elem()
	switch s.values {
	case shuffle.String:
		rules.CombineStrings = func(x, y string) string {
			a.SetString(x)
			b.SetString(y)
			call.Do()
			return a.String()
		}
	case shuffle.Int64:
		rules.CombineNumbers = func(x, y shuffle.Number) shuffle.Number {
			a.SetInt(x)
			b.SetInt(y)
			call.Do()
			return a.Int()
		}
	case shuffle.Float64:
		rules.CombineNumbers = func(x, y shuffle.Number) shuffle.Number {
			a.SetFloat(floatOf(x))
			b.SetFloat(floatOf(y))
			call.Do()
			return floatBits(a.Float())
		}
	default:
		rules.CombineJSON = &accumulator{codec: s.value, a: a, b: b, combine: call.Do, hasStrings: !s.packed}
	}
	if s.packed {
		inPlace := s.Combine.Bind(nil, nil)
		aBytes := sys.BytesOf(a)
		first, second := sys.AimOf(variable(inPlace.In[0])), sys.AimOf(variable(inPlace.In[1]))
		rules.Packed = &shuffle.Packed{
			Combine: func(into []byte, next string) {
				first.At(sys.String(into))
				second.At(next)
				inPlace.Do()
			},
			AppendJSON: func(dst []byte, value string) []byte {
				copy(aBytes, value)
				return s.value.Append(dst, a)
			},
		}
	}
}

func floatBits(f float64) shuffle.Number { return shuffle.Number(math.Float64bits(f)) }
func floatOf(n shuffle.Number) float64   { return math.Float64frombits(uint64(n)) }

// An accumulator holds the value so far as a Go value, so that each of a key's values is read only once.
type accumulator struct {
	codec      *codec.Value
	a, b       reflect.Value
	combine    func()
	hasStrings bool
}

func (c *accumulator) set(v reflect.Value, text string) error {
	if c.hasStrings { // The job may keep the value's strings, so they must not share the shuffle's memory.
		text = strings.Clone(text)
	}
	return c.codec.Set(text, v)
}

func (c *accumulator) Start(text string) error { return c.set(c.a, text) }

func (c *accumulator) Add(text string) error {
	err := c.set(c.b, text)
	if err == nil {
		c.combine()
	}
	return err
}

func (c *accumulator) Result() string { return sys.String(c.codec.Append(make([]byte, 0, 64), c.a)) }

// partitioner returns the function that picks a key's partition. If the job has Group, only the group counts.
func (s *steps) partitioner() func(key string, n int) int {
	place := shuffle.Hash
	if s.traits.Shuffle.Partitions {
		call := s.Partition.Bind(nil, nil)
		key := s.group.Bind(variable(call.In[0]))
		count := call.In[1].(*int)
		partition := call.Out[0].(*int)
		place = func(text string, n int) int {
			if err := key.Set(text); err != nil {
				panic(err) // This process encoded the text itself, so this is a bug.
			}
			*count = n
			call.Do()
			if *partition < 0 || *partition >= n {
				panic(job.ContractError(fmt.Sprintf("Partition(%s, %d) returned %d, which is not from 0 to %d",
					describe(variable(call.In[0])), n, *partition, n-1)))
			}
			return *partition
		}
	}
	if !s.traits.Shuffle.Groups {
		return place
	}
	return func(key string, n int) int {
		group, _ := job.SplitGrouped(key)
		return place(group, n)
	}
}

// describe formats a key for a message.
func describe(key reflect.Value) string {
	if key.Kind() == reflect.String {
		return display.Excerpt(key.String())
	}
	return strings.ReplaceAll(display.Excerpt(fmt.Sprintf("%+v", key)), `"`, "")
}

func (s *steps) NameKey(key string) string {
	if s.traits.Shuffle.Groups {
		key, _ = job.SplitGrouped(key)
	}
	v := reflect.New(s.group.Type).Elem()
	if s.group.Bind(v).Set(key) != nil {
		return "" // The caller had only the start of the key.
	}
	return describe(v)
}
