package gojob

import (
	"errors"
	"fmt"
	"iter"
	"reflect"

	"mapreduce/mr/internal/jobs/adapt"
	"mapreduce/mr/internal/task/job"
)

// Bind returns the job of a plugin. lookup finds one of the plugin's symbols by name, or returns nil.
// rebuild is the command that compiles the plugin with its adapters.
func Bind(name, digest string, lookup func(string) any, rebuild string) (job.Job, error) {
	var adapters map[string]adapt.Binder
	if generated, ok := lookup(adapt.Symbol).(*map[string]adapt.Binder); ok {
		adapters = *generated
	}
	funcs := Funcs{IgnoresNames: lookup(adapt.IgnoresNames) != nil, Sealed: lookup(adapt.Sealed) != nil}
	var unadapted []string
	find := func(name string) Func {
		f := Func{lookup(name), adapters[name]}
		for _, untyped := range []func(any) adapt.Binder{untyped[string], untyped[int64], untyped[float64]} {
			if f.Bind == nil {
				f.Bind = untyped(f.Value)
			}
		}
		if f.Value != nil && f.Bind == nil {
			unadapted = append(unadapted, name)
		}
		return f
	}
	if funcs.MapFile = asFileMap(lookup("Map")); funcs.MapFile == nil {
		funcs.Map = find("Map")
	}
	funcs.Combine = find("Combine")
	funcs.Reduce = find("Reduce")
	funcs.Partition = find("Partition")
	funcs.Group = find("Group")

	var errs []error
	if setup := lookup("Setup"); setup != nil {
		if funcs.Setup, _ = setup.(func(map[string]string, func(string, int64)) error); funcs.Setup == nil {
			errs = append(errs, wrongSignature("Setup", setup,
				"(params map[string]string, count func(name string, delta int64)) error"))
		}
	}
	for _, names := range [][2]string{{"Combiner", "Combine"}, {"Reducer", "Reduce"}, {"Partitioner", "Partition"}} {
		if lookup(names[0]) != nil && lookup(names[1]) == nil {
			errs = append(errs, fmt.Errorf("its %s would never be called; name it %s", names[0], names[1]))
		}
	}
	bound, err := New(name, digest, funcs)
	if err = errors.Join(append(errs, err)...); err != nil {
		return nil, err
	}
	if len(unadapted) > 0 {
		return nil, fmt.Errorf("the types of its %s need code that go build does not add; build it with: %s",
			unadapted[0], rebuild)
	}
	return bound, nil
}

// untyped adapts a function whose keys are strings and whose values are V. A host
// knows those types, so such a plugin needs no adapters of its own.
func untyped[V string | int64 | float64](function any) adapt.Binder {
	switch f := function.(type) {
	case func(string, string, func(string, V)):
		return adapt.Map(f)
	case func(V, V) V:
		return adapt.Combine(f)
	case func(string, []V) string:
		return adapt.ReduceAll(f)
	case func(string, iter.Seq[V], func(string)):
		return adapt.ReduceEach(f)
	case func(string, int) int:
		return adapt.Partition(f)
	case func(string) string:
		return adapt.Group(f)
	}
	return nil
}

// asFileMap returns symbol as the Map of a file job, or nil if it is not one. The Map may return a
// slice of any struct with just the strings Key and Value, since each lab checkout declares its own.
func asFileMap(symbol any) func(string, string) []KeyValue {
	if mapFile, ok := symbol.(func(string, string) []KeyValue); ok || symbol == nil {
		return mapFile
	}
	function := reflect.ValueOf(symbol)
	text := reflect.TypeFor[string]()
	t := function.Type()
	if t.Kind() != reflect.Func || t.NumIn() != 2 || t.In(0) != text || t.In(1) != text || t.NumOut() != 1 ||
		t.Out(0).Kind() != reflect.Slice {
		return nil
	}
	pair := t.Out(0).Elem()
	if pair.Kind() != reflect.Struct || pair.NumField() != 2 {
		return nil
	}
	key, hasKey := pair.FieldByName("Key")
	value, hasValue := pair.FieldByName("Value")
	if !hasKey || !hasValue || key.Type != text || value.Type != text || len(key.Index)+len(value.Index) != 2 {
		return nil
	}
	return func(filename, contents string) []KeyValue {
		slice := function.Call([]reflect.Value{reflect.ValueOf(filename), reflect.ValueOf(contents)})[0]
		records := make([]KeyValue, slice.Len())
		for i := range records {
			record := slice.Index(i)
			records[i].Key = record.Field(key.Index[0]).String()
			records[i].Value = record.Field(value.Index[0]).String()
		}
		return records
	}
}
