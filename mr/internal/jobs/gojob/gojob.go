// Package gojob runs Go functions as a job, whether they come from a plugin or
// from the program that this is part of.
//
// It sees each function through package adapt, as variables to fill and read.
// Package codec turns those into the shuffle's text and back.
package gojob

import (
	"fmt"
	"maps"
	"reflect"
	"runtime"
	"slices"

	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/data/parquet"
	"mapreduce/mr/internal/data/record"
	"mapreduce/mr/internal/data/shuffle"
	"mapreduce/mr/internal/jobs/adapt"
	"mapreduce/mr/internal/jobs/codec"
	"mapreduce/mr/internal/jobs/decode"
	"mapreduce/mr/internal/task/job"
)

// KeyValue is one record of a file job.
type KeyValue = struct{ Key, Value string }

// A Func is one of a job's functions. The zero Func is one that the job lacks.
type Func struct {
	Value any // the function itself
	Bind  adapt.Binder
}

// Funcs are a job's functions. It has Map or MapFile, and all else is optional.
type Funcs struct {
	Map, Combine, Reduce, Partition, Group Func

	MapFile func(filename, contents string) []KeyValue
	// MapFor, if set, builds a new Map for each attempt. The field Map then serves only to give the types.
	MapFor func(count func(string, int64)) Func
	Origin any // the user's function behind MapFor
	Setup  func(params map[string]string, count func(string, int64)) error
	// IgnoresNames says that Map is known not to use its first parameter.
	IgnoresNames bool
	// Sealed says that the functions are known to see nothing but their input and parameters.
	Sealed bool
}

// Names returns the functions' names as the compiler knows them, with Map's first. It fails for a nil function.
func (f Funcs) Names() (names []string, err error) {
	first := f.Map.Value
	if f.MapFor != nil {
		first = f.Origin
	} else if f.MapFile != nil || first == nil {
		first = f.MapFile
	}
	for i, function := range []any{first, f.Combine.Value, f.Reduce.Value, f.Partition.Value, f.Group.Value} {
		if function == nil {
			continue
		}
		v := reflect.ValueOf(function)
		if v.IsNil() {
			role := [...]string{"Map", "Combine", "Reduce", "Partition", "Group"}[i]
			return nil, fmt.Errorf("the job's %s is a nil function", role)
		}
		names = append(names, runtime.FuncForPC(v.Pointer()).Name())
	}
	return names, nil
}

// A goJob is Funcs whose types have been checked.
type goJob struct {
	Funcs
	traits job.Traits

	key, group *codec.Key // group is the key that Reduce and Partition get
	value      *codec.Value
	values     shuffle.ValueType
	// packed says that values are combined as raw memory, and encoded as JSON only when they are written.
	packed bool
	// keyCells and valueCells format the output. isText says that a line can take the key and value as they are.
	keyCells, valueCells *codec.Cells
	isText               bool
}

// New checks that the functions fit each other, and that their types lose no data. The digest may be empty.
func New(name, digest string, funcs Funcs) (job.Job, error) {
	j := &goJob{Funcs: funcs, traits: job.Traits{
		About: job.About{Name: name, Kind: "line"},
		Code:  job.Code{Digest: digest, Sealed: funcs.Sealed, IgnoresNames: funcs.IgnoresNames},
		Input: job.Input{SharesTasks: true, SkipsBad: true},
		Shuffle: job.Shuffle{
			Combines: funcs.Combine.Value != nil, Reduces: funcs.Reduce.Value != nil,
			Partitions: funcs.Partition.Value != nil, Groups: funcs.Group.Value != nil,
		},
		Output: job.Output{Layout: output.Layout{Format: output.Text, Lab: funcs.MapFile != nil}},
	}}
	if funcs.MapFile != nil {
		j.traits.About.Kind = "file"
		j.traits.Input = job.Input{WholeFiles: true}
	}
	t, err := funcs.types()
	if err != nil {
		return nil, err
	}
	shuffling := &j.traits.Shuffle
	shuffling.KeepsKeys = !shuffling.Reduces || !shuffling.Groups && t.reducesAll
	shuffling.Condenses = shuffling.Combines
	shuffling.Rounds = shuffling.Combines && mayHoldFloats(t.value, map[reflect.Type]bool{})
	j.traits.About.SkewAdvice = skewAdvice(*shuffling)
	if err := j.makeCodecs(t); err != nil {
		return nil, err
	}
	return j, nil
}

// skewAdvice returns what to tell the user when one reduce gets far more work than the others.
func skewAdvice(s job.Shuffle) string {
	switch {
	case s.Groups:
		return "A finer Group would spread the work."
	case s.Combines:
		return "A larger -split would let Combine fold more of them."
	}
	return "A Combine function or a finer key would spread the work."
}

// FromLab returns the job of the lab's two functions. Its code has no digest.
func FromLab(
	mapf func(filename, contents string) []KeyValue, reducef func(key string, values []string) string,
) (job.Job, error) {
	funcs := Funcs{MapFile: mapf}
	if reducef != nil {
		funcs.Reduce = Func{reducef, adapt.ReduceAll(reducef)}
	}
	return New("job", "", funcs)
}

// makeCodecs sets the job's codecs, and the traits that follow from its types.
func (j *goJob) makeCodecs(t types) (err error) {
	blame := func(what string, err error) error { return fmt.Errorf("%s: %w", what, err) }
	if t.record != stringType {
		decoder, err := decode.New(reflect.New(t.record).Elem(), input.RecordOptions{})
		if err != nil {
			return blame("the record that Map takes", err)
		}
		j.traits.About.Kind = "record"
		j.traits.Input.Records = true
		j.traits.Input.Request = decoder.Request
	}
	if j.key, err = codec.NewKey(t.key); err != nil {
		return blame("the key that Map emits", err)
	}
	if j.group, err = codec.NewKey(t.group); err != nil {
		return blame("the result of Group", err)
	}
	if j.value, err = codec.NewValue(t.value); err != nil {
		return blame("the value that Map emits", err)
	}
	j.values = valueType(t.value)
	const maxPackedSize = 4 << 10
	j.packed = j.traits.Shuffle.Combines && j.values == shuffle.JSON && sys.HasBytesOf &&
		codec.HasNoPointers(t.value) && 0 < t.value.Size() && t.value.Size() <= maxPackedSize

	outKey := t.key
	if j.traits.Shuffle.Reduces {
		outKey = t.group
	}
	j.traits.Output.Values = valueType(t.result)
	valueIsText := j.traits.Output.Values == shuffle.String || !j.traits.Shuffle.Reduces && j.values != shuffle.JSON
	j.isText = outKey.Kind() == reflect.String && valueIsText
	if j.keyCells, err = codec.NewCells(outKey, "key"); err != nil {
		return err
	}
	if j.valueCells, err = codec.NewCells(t.result, "value"); err != nil {
		return blame("the result of Reduce", err)
	}
	labels := slices.Concat(j.keyCells.Labels, j.valueCells.Labels)
	if !j.isText {
		j.traits.Output.Columns = labels
	}
	if !j.traits.Output.Lab {
		j.traits.Output.Fields = fieldsOf(labels, slices.Concat(j.keyCells.Types, j.valueCells.Types))
	}
	return nil
}

// fieldsOf returns the columns of a Parquet file, whose names must all differ.
func fieldsOf(labels []string, types []parquet.Type) (fields []parquet.Field) {
	for i, name := range record.UniqueNames(labels) {
		fields = append(fields, parquet.Field{Name: name, Type: types[i]})
	}
	return fields
}

// valueType returns how the shuffle carries values of type t: as strings or numbers if it can, or else as JSON.
func valueType(t reflect.Type) shuffle.ValueType {
	switch t.Kind() {
	case reflect.String:
		return shuffle.String
	case reflect.Int, reflect.Int64:
		return shuffle.Int64
	case reflect.Float64:
		return shuffle.Float64
	}
	return shuffle.JSON
}

func (j *goJob) Traits() job.Traits { return j.traits }

// steps are a job's functions as one attempt calls them. Nothing in them is
// shared, so several attempts may run at once in one process.
type steps struct {
	*goJob
	attempt *job.Attempt
	mapFunc Func
	arena   arena
}

func (j *goJob) Begin(a *job.Attempt) (job.Steps, error) {
	s := &steps{goJob: j, attempt: a, mapFunc: j.Funcs.Map}
	if j.Setup != nil {
		params := map[string]string{}
		maps.Copy(params, a.Params)
		if err := j.Setup(params, a.Count); err != nil {
			return nil, fmt.Errorf("the job's Setup failed: %w", err)
		}
	}
	if j.MapFor != nil && a.IsMap {
		s.mapFunc = j.MapFor(a.Count)
	}
	return s, nil
}

// variable returns what one of a call's pointers points to.
func variable(pointer any) reflect.Value { return reflect.ValueOf(pointer).Elem() }

// An arena makes many short strings out of few allocations. It never reuses memory, so the strings stay valid.
type arena struct{ chunk []byte }

// room returns an empty slice to append the next string to.
func (a *arena) room() []byte {
	const size, least = 16 << 10, 256
	if cap(a.chunk) < least {
		a.chunk = make([]byte, 0, size)
	}
	return a.chunk
}

// keep takes the slice that room returned, with text appended, and returns that text as a string.
func (a *arena) keep(text []byte) string {
	a.chunk = text[len(text):]
	return sys.String(text)
}
