// Package shuffle carries records from Map to Reduce in bounded memory.
//
// A [Collector] groups what one map task emits, sorts it, and writes a [File]
// of JSON Lines, ordered by partition and then by key:
//
//	{"Key":"pear","Values":[2]}
//	{"Key":"plum","Values":[5]}
//
// A [Stream] merges one partition's [Segment] from each of those files. Sorts
// and merges are stable, so a key's values stay in input order.
//
// Between the two, a value is text: a number travels as its decimal spelling.
package shuffle

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"mapreduce/mr/internal/progress"
)

// A ValueType is the type of the values that a job emits.
type ValueType uint8

// The value types.
const (
	String ValueType = iota
	Int64
	Float64
)

// A Number is an int64, or the bits of a float64.
type Number = int64

// Append spells n so that Parse gives it back exactly.
func (t ValueType) Append(dst []byte, n Number) []byte {
	if t == Int64 {
		return strconv.AppendInt(dst, n, 10)
	}
	f := math.Float64frombits(uint64(n))
	if size := math.Abs(f); size != 0 && size < 1e-6 || size >= 1e21 {
		return strconv.AppendFloat(dst, f, 'e', -1, 64)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, 64)
}

// Format is Append to a new string.
func (t ValueType) Format(n Number) string {
	var buf [maxNumberLength]byte
	return string(t.Append(buf[:0], n))
}

// maxNumberLength is more than the length of any number's spelling.
const maxNumberLength = 26

// Parse reads a number's spelling.
func (t ValueType) Parse(text string) (Number, error) {
	if t == Int64 {
		return strconv.ParseInt(text, 10, 64)
	}
	f, err := strconv.ParseFloat(text, 64)
	return Number(math.Float64bits(f)), err
}

// Rules are what the shuffle needs to know of a job.
type Rules struct {
	Values ValueType
	// At most one of these is set, the one that suits Values.
	CombineNumbers func(a, b Number) Number
	CombineStrings func(a, b string) string

	Partitions int
	// Partition places a key. If it is nil, Ranges or else Hash does.
	Partition func(key string) int
	// Ranged says that partition i ends before the key Ranges[i].
	Ranged bool
	Ranges []string
}

// Combines reports whether each key's values are folded into one.
func (r *Rules) Combines() bool { return r.CombineNumbers != nil || r.CombineStrings != nil }

// stopOnPanic is deferred where the rules are called with job code above them on
// the stack. That code may recover their panic, but the records that it cut off are gone.
func stopOnPanic(meter *progress.Meter) {
	if cause := recover(); cause != nil {
		meter.Stop(fmt.Errorf("panic in Combine or Partition, which a job cannot recover from: %v", cause))
		panic(cause)
	}
}

// Hash is the default partition: the 31 low bits of FNV-1a 32, modulo n.
func Hash(key string, n int) int {
	hash := uint32(2166136261)
	for i := range len(key) {
		hash = (hash ^ uint32(key[i])) * 16777619
	}
	return int(hash & math.MaxInt32 % uint32(n))
}

// A fold combines one key's values, in order. A lone value is never parsed.
type fold struct {
	rules  *Rules
	count  int
	text   string
	number Number
}

// add takes a value that stays valid until result. The job gets a copy of its own.
func (f *fold) add(value string) error {
	f.count++
	if f.count == 1 {
		f.text = value
		return nil
	}
	if combine := f.rules.CombineStrings; combine != nil {
		if f.count == 2 {
			f.text = strings.Clone(f.text)
		}
		f.text = combine(f.text, strings.Clone(value))
		return nil
	}
	number, err := f.rules.Values.Parse(value)
	if err == nil && f.count == 2 {
		f.number, err = f.rules.Values.Parse(f.text)
	}
	if err != nil {
		return fmt.Errorf("intermediate value: %w", err)
	}
	f.number = f.rules.CombineNumbers(f.number, number)
	return nil
}

// result returns the combined value, and readies f for the next key.
func (f *fold) result() string {
	if f.count > 1 && f.rules.CombineNumbers != nil {
		f.text = f.rules.Values.Format(f.number)
	}
	f.count = 0
	return f.text
}
