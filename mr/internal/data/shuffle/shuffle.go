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
// Between the Collector and the Stream every value is text: a number travels as its decimal digits.
package shuffle

import (
	"fmt"
	"math"
	"strconv"

	"mapreduce/mr/internal/base/progress"
	"mapreduce/mr/internal/data/number"
)

// A ValueType is the type of the values that a job emits.
type ValueType uint8

// The value types.
const (
	String ValueType = iota
	Int64
	Float64
	JSON // any other value, which the job encodes as JSON itself
)

// A Number is an int64, or the bits of a float64.
type Number = int64

// Append formats n so that Parse gives it back exactly.
func (t ValueType) Append(dst []byte, n Number) []byte {
	if t == Int64 {
		return strconv.AppendInt(dst, n, 10)
	}
	return number.AppendFloat(dst, math.Float64frombits(uint64(n)), 64)
}

// Format returns the text that Append writes for n, as a new string.
func (t ValueType) Format(n Number) string {
	var buf [maxNumberLength]byte
	return string(t.Append(buf[:0], n))
}

// maxNumberLength is more than the length of any number's text.
const maxNumberLength = 26

// Parse reads what Append wrote.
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
	// At most one of the three Combine fields is set, and it must match the type in Values.
	CombineNumbers func(a, b Number) Number
	CombineStrings func(a, b string) string
	CombineJSON    Accumulator
	// Packed may be set beside CombineJSON.
	Packed *Packed

	Partitions int
	// Partition returns which of n partitions a key belongs to. If it is nil, Ranges
	// decides when Ranged is set, and Hash otherwise.
	Partition func(key string, n int) int
	// Ranged says that partition i ends before the key Ranges[i].
	Ranged bool
	Ranges []string
	// GroupOf, if set, returns the part of a key that names its group. All keys of a
	// group must go to the same reduce.
	GroupOf func(key string) string
	// MostKeys, if not 0, lets a map keep only its MostKeys smallest keys. It requires a single partition.
	MostKeys int
}

// An Accumulator combines the values of one key, and is then reused for the next
// key. It must not retain the strings passed to it.
type Accumulator interface {
	Start(first string) error
	Add(next string) error
	Result() string
}

// Packed handles values that a job emits in a fixed-length binary form. They are combined
// in place in the buffer, and converted to JSON only when they are written to a file.
type Packed struct {
	Combine    func(into []byte, next string)
	AppendJSON func(dst []byte, value string) []byte
}

// Combines reports whether each key's values are folded into one.
func (r *Rules) Combines() bool {
	return r.CombineNumbers != nil || r.CombineStrings != nil || r.CombineJSON != nil
}

// stopOnPanic fails the attempt if the job's Combine or Partition panics, and then panics
// again. Defer it wherever the job's Map or Reduce is further up the stack: the job could
// recover from the panic and carry on, although the records in flight have been lost.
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
