package journal

import (
	"fmt"
	"reflect"
	"testing"

	"mapreduce/mr/internal/data/shuffle"
	"mapreduce/mr/internal/task/ids"
)

// fill gives every field that can be reached from a value something other than its zero, and no two the same.
func fill(t *testing.T, v reflect.Value, next *int, depth int) {
	*next++
	switch v.Kind() {
	case reflect.Bool:
		v.SetBool(true)
	case reflect.String:
		v.SetString(fmt.Sprint("text-", *next))
	case reflect.Int, reflect.Int64:
		v.SetInt(int64(*next))
	case reflect.Uint8, reflect.Uint32, reflect.Uint64:
		v.SetUint(uint64(*next))
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(t, v.Elem(), next, depth)
	case reflect.Struct:
		for _, field := range v.Fields() {
			fill(t, field, next, depth)
		}
	case reflect.Slice:
		if depth < 3 { // A file holds earlier files.
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
			fill(t, v.Index(0), next, depth+1)
		}
	case reflect.Map:
		key, element := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		if v.Type().Key() != reflect.TypeFor[ids.TaskID]() {
			fill(t, key, next, depth)
		}
		fill(t, element, next, depth)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, element)
	default:
		t.Fatalf("this test cannot fill a %v", v.Type())
	}
}

func TestEveryFieldSurvivesTheJournal(t *testing.T) {
	var want State
	fill(t, reflect.ValueOf(&want).Elem(), new(0), 0)
	want.Header.Version = Version
	got, err := Replay(want.Encode())
	if err != nil {
		t.Fatal(err)
	}

	// These alone are left out on purpose. A sample is stored as the ranges that it led to, a map's
	// hot key beside its file, and a later run checks an output's bytes, not its time.
	result := want.Finished[ids.TaskID{}]
	result.Sample, result.Part.ChangeTime = shuffle.Sample{}, 0
	for file := &result.Intermediate; file.Hot != nil; file = &file.Earlier[0] {
		if file.Hot = nil; file.Earlier == nil {
			break
		}
	}
	if !reflect.DeepEqual(*got, want) {
		t.Errorf("got  %+v\n%+v\nwant %+v\n%+v", *got.Header, got.Finished[ids.TaskID{}], *want.Header, result)
	}
}
