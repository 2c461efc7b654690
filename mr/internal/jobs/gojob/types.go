package gojob

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

var (
	stringType = reflect.TypeFor[string]()
	intType    = reflect.TypeFor[int]()
)

// types are the types that a job's functions must agree on.
type types struct {
	record, key, value reflect.Type // from Map
	group              reflect.Type // the key, unless the job has Group
	result             reflect.Type // the value, unless the job has Reduce
	reducesAll         bool         // Reduce returns one result for each call
}

// types takes the key and value types from Map, and checks every other function's signature against them.
func (f Funcs) types() (t types, err error) {
	t.record, t.key, t.value = stringType, stringType, stringType
	if f.MapFile == nil {
		m := reflect.TypeOf(f.Map.Value)
		if !hasSignature(m, list{stringType, nil, nil}, nil) || !hasSignature(m.In(2), list{nil, nil}, nil) {
			return t, wrongSignature("Map", f.Map.Value,
				"(filename, line string, emit func(key K, value V))",
				"(filename string, record R, emit func(key K, value V)), where R is a struct",
				"(filename, contents string) []mr.KeyValue")
		}
		t.record, t.key, t.value = m.In(1), m.In(2).In(0), m.In(2).In(1)
	}
	t.group, t.result = t.key, t.value
	if g := reflect.TypeOf(f.Group.Value); hasSignature(g, list{t.key}, list{nil}) {
		t.group = g.Out(0)
	} else if g != nil {
		return t, wrongSignature("Group", f.Group.Value, fmt.Sprintf("(key %v) G", t.key))
	}

	if c := reflect.TypeOf(f.Combine.Value); c != nil && !hasSignature(c, list{t.value, t.value}, list{t.value}) {
		err = wrongSignature("Combine", f.Combine.Value, fmt.Sprintf("(a, b %v) %[1]v", t.value))
	}
	switch r := reflect.TypeOf(f.Reduce.Value); {
	case hasSignature(r, list{t.group, reflect.SliceOf(t.value)}, list{nil}):
		t.result = r.Out(0)
		t.reducesAll = true
	case hasSignature(r, list{t.group, nil, nil}, nil) &&
		isSeqOf(r.In(1), t.value) && hasSignature(r.In(2), list{nil}, nil):
		t.result = r.In(2).In(0)
	case r != nil:
		err = errors.Join(err, wrongSignature("Reduce", f.Reduce.Value,
			fmt.Sprintf("(key %v, values []%v) O", t.group, t.value),
			fmt.Sprintf("(key %v, values iter.Seq[%v], emit func(O))", t.group, t.value)))
	}
	p := reflect.TypeOf(f.Partition.Value)
	if p != nil && !hasSignature(p, list{t.group, intType}, list{intType}) {
		accepted := fmt.Sprintf("(key %v, n int) int", t.group)
		err = errors.Join(err, wrongSignature("Partition", f.Partition.Value, accepted))
	}
	return t, err
}

// A list is the types of parameters or results. A nil in it stands for any type.
type list []reflect.Type

// hasSignature reports whether t is a plain function type with such parameters and results.
func hasSignature(t reflect.Type, in, out list) bool {
	matches := func(got reflect.Type, want reflect.Type) bool { return want == nil || got == want }
	return t != nil && t.Kind() == reflect.Func && t.Name() == "" && !t.IsVariadic() &&
		slices.EqualFunc(slices.Collect(t.Ins()), in, matches) &&
		slices.EqualFunc(slices.Collect(t.Outs()), out, matches)
}

func isSeqOf(t, element reflect.Type) bool {
	return t.PkgPath() == "iter" && strings.HasPrefix(t.Name(), "Seq[") && t.In(0).In(0) == element
}

func wrongSignature(name string, function any, accepted ...string) error {
	found := "it has no exported function " + name
	if function != nil {
		found = fmt.Sprintf("its %s is %T", name, function)
	}
	prefix := "\n  func " + name
	return fmt.Errorf("%s; accepted:%s%s", found, prefix, strings.Join(accepted, prefix))
}

// mayHoldFloats reports whether a value of type t may contain a float, whose rounding depends on
// the order of combining. Strings and bytes count too, since a job may keep numbers in them.
func mayHoldFloats(t reflect.Type, seen map[reflect.Type]bool) bool {
	if seen[t] {
		return false
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Struct:
		return slices.ContainsFunc(slices.Collect(t.Fields()), func(f reflect.StructField) bool {
			return (f.IsExported() || f.Anonymous) && mayHoldFloats(f.Type, seen)
		})
	case reflect.Slice, reflect.Array, reflect.Map, reflect.Pointer:
		return t.Elem().Kind() == reflect.Uint8 || mayHoldFloats(t.Elem(), seen)
	}
	return t.Kind() > reflect.Uintptr
}
