package mr

import (
	"iter"

	"mapreduce/mr/internal/jobs/adapt"
	"mapreduce/mr/internal/jobs/gojob"
)

// A Job is a Map function that emits keys of type K and values of type V, and
// whatever follows it. Make one with [NewJob], and then set any of its fields.
//
// K is a string, a number, a bool, a time.Time, or a struct of those. Keys sort
// by value, a struct's field by field, and the tag `mr:",desc"` reverses a field.
// V may also be or hold slices, arrays, maps and pointers. [Run] refuses a type
// that would lose data, such as a struct with an unexported field.
type Job[K, V any] struct {
	// Combine folds two values of one key into one, where a precedes b in the
	// input. It must be associative. Reduce then gets one value for each key.
	Combine func(a, b V) V
	// Reduce turns a key's values into output. Without it, each value is written under its key.
	Reduce Reducer[V]
	// Group makes one call of Reduce take the values of several keys, in the order of those keys.
	Group Grouper
	// Partition chooses the output file of a key, in place of a hash.
	Partition Partitioner

	maps gojob.Funcs
}

// NewJob returns the job of a Map function. If R is string, Map is called for each line of the input.
//
// Otherwise it is called for each record of CSV, TSV, JSON Lines or an access log.
// R is then a struct, whose fields are found by their names; a map[string]string;
// or a []string, for the rows of a table by position.
func NewJob[R, K, V any](mapf func(filename string, record R, emit func(K, V))) *Job[K, V] {
	return &Job[K, V]{maps: gojob.Funcs{Map: gojob.Func{Value: mapf, Bind: adapt.Map(mapf)}}}
}

// NewJobWith is [NewJob] for a Map that counts, or that keeps state of its own.
//
// A task may be attempted more than once, and several run at a time. build is
// called at the start of each attempt, so what it declares belongs to that
// attempt alone. Only the counts of each task's winning attempt reach the [Summary].
func NewJobWith[R, K, V any](build func(count func(name string, delta int64)) func(filename string, record R, emit func(K, V))) *Job[K, V] {
	job := NewJob[R, K, V](nil)
	job.maps.MapFor = func(count func(string, int64)) gojob.Func { return NewJob(build(count)).maps.Map }
	job.maps.Origin = build
	return job
}

// NewFileJob returns the job of a Map function in the lab's form, which is called once for each whole file.
func NewFileJob(mapf func(filename, contents string) []KeyValue) *Job[string, string] {
	return &Job[string, string]{maps: gojob.Funcs{MapFile: mapf}}
}

// A Reducer is a Reduce function for values of type V. Its key is the job's K,
// or the result of the job's Group. [Run] checks that before it starts.
type Reducer[V any] struct{ f gojob.Func }

// ReduceAll returns a Reducer that gets all of a key's values, in input order, and returns one result.
func ReduceAll[K, V, O any](reduce func(key K, values []V) O) Reducer[V] {
	return Reducer[V]{gojob.Func{Value: reduce, Bind: adapt.ReduceAll(reduce)}}
}

// ReduceEach returns a Reducer whose values need not fit in memory, and which
// emits any number of results. The iterator is single-pass, and may be left early.
func ReduceEach[K, V, O any](reduce func(key K, values iter.Seq[V], emit func(O))) Reducer[V] {
	return Reducer[V]{gojob.Func{Value: reduce, Bind: adapt.ReduceEach(reduce)}}
}

// A Grouper is a Group function.
type Grouper struct{ f gojob.Func }

// GroupBy returns a Grouper. Reduce and Partition then take G as their key.
func GroupBy[K, G any](group func(key K) G) Grouper {
	return Grouper{gojob.Func{Value: group, Bind: adapt.Group(group)}}
}

// A Partitioner is a Partition function.
type Partitioner struct{ f gojob.Func }

// PartitionBy returns a Partitioner. The function returns a number from 0 to n-1.
func PartitionBy[K any](partition func(key K, n int) int) Partitioner {
	return Partitioner{gojob.Func{Value: partition, Bind: adapt.Partition(partition)}}
}

func (j *Job[K, V]) funcs() gojob.Funcs {
	funcs := j.maps
	funcs.Reduce, funcs.Group, funcs.Partition = j.Reduce.f, j.Group.f, j.Partition.f
	if j.Combine != nil {
		funcs.Combine = gojob.Func{Value: j.Combine, Bind: adapt.Combine(j.Combine)}
	}
	return funcs
}
