package gojob

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"mapreduce/mr/internal/job"
)

// Symbols returns a function of the job by name, or nil.
type Symbols func(name string) any

// Bind returns the job that a plugin's functions make. traits has its name and digest.
func Bind(lookup Symbols, traits job.Traits) (job.Job, error) {
	traits = takingLines(traits)
	switch mapLine := lookup("Map").(type) {
	case func(string, string, func(string, string)):
		return bindRest(lookup, &funcs[string]{traits: traits, codec: stringCodec, mapLine: mapLine})
	case func(string, string, func(string, int64)):
		return bindRest(lookup, &funcs[int64]{traits: traits, codec: intCodec, mapLine: mapLine})
	case func(string, string, func(string, float64)):
		return bindRest(lookup, &funcs[float64]{traits: traits, codec: floatCodec, mapLine: mapLine})
	}
	if mapFile := asFileMap(lookup("Map")); mapFile != nil {
		traits = takingFiles(traits)
		return bindRest(lookup, &funcs[string]{traits: traits, codec: stringCodec, mapFile: mapFile})
	}
	return nil, wrongSignature(lookup, "Map",
		"(filename, contents string) []mr.KeyValue",
		"(filename, line string, emit func(key string, value V)), where V is string, int64 or float64")
}

func bindRest[V value](lookup Symbols, f *funcs[V]) (job.Job, error) {
	v := reflect.TypeFor[V]().String()
	var errs []error
	check := func(name string, bound bool, accepted ...string) bool {
		if !bound && lookup(name) != nil {
			errs = append(errs, wrongSignature(lookup, name, accepted...))
		}
		return bound
	}
	f.traits.Combines = check("Combine", bindTo(&f.combine, lookup("Combine")), "(a, b "+v+") "+v)
	f.traits.Reduces = check("Reduce", bindTo(&f.reduceAll, lookup("Reduce")) || bindTo(&f.reduceEach, lookup("Reduce")),
		"(key string, values []"+v+") string", "(key string, values iter.Seq["+v+"], emit func(string))")
	f.traits.Partitions = check("Partition", bindTo(&f.partition, lookup("Partition")), "(key string, n int) int")
	f.traits.Groups = check("Group", bindTo(&f.group, lookup("Group")), "(key string) string")
	check("Setup", bindTo(&f.setup, lookup("Setup")), "(params map[string]string, count func(name string, delta int64)) error")
	for _, names := range [][2]string{{"Combiner", "Combine"}, {"Reducer", "Reduce"}, {"Partitioner", "Partition"}} {
		if lookup(names[0]) != nil && lookup(names[1]) == nil {
			errs = append(errs, fmt.Errorf("its %s would never be called; name it %s", names[0], names[1]))
		}
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	return f, nil
}

func bindTo[F any](field *F, symbol any) (ok bool) {
	*field, ok = symbol.(F)
	return ok
}

func wrongSignature(lookup Symbols, name string, accepted ...string) error {
	found := "it has no exported function " + name
	if symbol := lookup(name); symbol != nil {
		found = fmt.Sprintf("its %s is %T", name, symbol)
	}
	prefix := "\n  func " + name
	return fmt.Errorf("%s; accepted:%s%s", found, prefix, strings.Join(accepted, prefix))
}

// asFileMap accepts a Map that returns a slice of any struct of the two strings
// Key and Value, since each lab checkout declares its own.
func asFileMap(symbol any) func(string, string) []KeyValue {
	if mapFile, ok := symbol.(func(string, string) []KeyValue); ok || symbol == nil {
		return mapFile
	}
	function, text := reflect.ValueOf(symbol), reflect.TypeFor[string]()
	t := function.Type()
	if t.Kind() != reflect.Func || t.NumIn() != 2 || t.In(0) != text || t.In(1) != text || t.NumOut() != 1 ||
		t.Out(0).Kind() != reflect.Slice || t.Out(0).Elem().Kind() != reflect.Struct || t.Out(0).Elem().NumField() != 2 {
		return nil
	}
	key, hasKey := t.Out(0).Elem().FieldByName("Key")
	value, hasValue := t.Out(0).Elem().FieldByName("Value")
	if !hasKey || !hasValue || key.Type != text || value.Type != text || len(key.Index)+len(value.Index) != 2 {
		return nil
	}
	return func(filename, contents string) []KeyValue {
		slice := function.Call([]reflect.Value{reflect.ValueOf(filename), reflect.ValueOf(contents)})[0]
		records := make([]KeyValue, slice.Len())
		for i := range records {
			record := slice.Index(i)
			records[i] = KeyValue{Key: record.Field(key.Index[0]).String(), Value: record.Field(value.Index[0]).String()}
		}
		return records
	}
}
