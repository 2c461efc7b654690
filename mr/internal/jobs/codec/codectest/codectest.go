// Package codectest makes awkward values of any type, for tests of what must carry them exactly.
package codectest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"time"
)

// Everything holds each kind of type that a value may have.
type Everything struct {
	Text     string
	Flat     Flat
	Time     time.Time
	Bytes    []byte
	Lists    [][]float32
	Pointer  **[]int
	ByName   map[string]*Flat
	ByStruct map[struct{ A, B int8 }][]string
	ByFloat  map[float64]bool
	Empty    struct{}
	Next     *Everything
}

// Flat holds no pointer.
type Flat struct {
	Int   int64
	Small int8
	Uint  uint64
	Float float64
	Pair  [2]float32
	Bool  bool
}

var (
	pieces = []string{
		"", "a", "a", "b", " ", "!", "\x00", "\x01", "\"", "\\", "\n", ",", "]", "}", "~",
		"\x7f", "é", "\xff", "\xc3", "null",
	}
	integers = []int64{0, 1, -1, 9, 10, -9, -10, 99, 100, 1<<53 + 1, math.MaxInt64, math.MinInt64}
	floats   = []float64{
		0, math.Copysign(0, -1), 1, -1, 1.5, 1.25, -1.5, -1.25, 10, 0.1, 1e21, 1e-7, 5e-324,
		math.MaxFloat64, math.Inf(1), math.Inf(-1), math.NaN(),
	}
	timeType = reflect.TypeFor[time.Time]()
)

// Fill gives a variable a random value, in which edge cases and ties are common.
func Fill(r *rand.Rand, v reflect.Value) {
	switch kind, rare := v.Kind(), r.IntN(4) == 0; {
	case kind == reflect.String:
		var text string
		for range r.IntN(4) {
			text += pieces[r.IntN(len(pieces))]
		}
		v.SetString(text)
	case kind == reflect.Bool:
		v.SetBool(r.IntN(2) == 0)
	case v.CanInt() || v.CanUint():
		n := integers[r.IntN(len(integers))]
		if rare {
			n = int64(r.Uint64()) >> r.IntN(64)
		}
		v.Set(reflect.ValueOf(n).Convert(v.Type()))
	case v.CanFloat() && rare:
		v.SetFloat(r.NormFloat64() * math.Pow10(r.IntN(60)-30))
	case v.CanFloat():
		v.SetFloat(floats[r.IntN(len(floats))])
	case kind == reflect.Struct && v.Type().ConvertibleTo(timeType):
		year := []int{-12, 0, 1, 1969, 2024, 2024, 12345}[r.IntN(7)]
		zone := time.FixedZone("", []int{0, 0, 3600, -5400, 1172}[r.IntN(5)])
		t := time.Date(year, 2, 28+r.IntN(2), r.IntN(2), 0, r.IntN(2), []int{0, 1, 5e8, 55e7}[r.IntN(4)], zone)
		v.Set(reflect.ValueOf(t).Convert(v.Type()))
	case kind == reflect.Struct:
		for i := range v.NumField() {
			Fill(r, v.Field(i))
		}
	case kind != reflect.Array && r.IntN(5) < 2:
		v.SetZero()
	default:
		fillContainer(r, v)
	}
}

func fillContainer(r *rand.Rand, v reflect.Value) {
	t := v.Type()
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(t.Elem()))
		Fill(r, v.Elem())
	case reflect.Map:
		v.Set(reflect.MakeMap(t))
		for range r.IntN(3) {
			key, element := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
			Fill(r, key)
			Fill(r, element)
			v.SetMapIndex(key, element)
		}
	case reflect.Slice:
		v.Set(reflect.MakeSlice(t, r.IntN(3), 2))
		fallthrough
	default:
		for i := range v.Len() {
			Fill(r, v.Index(i))
		}
	}
}

// Dump formats the value behind a pointer, so that two values are the same exactly if their dumps are.
func Dump[T any](pointer *T) string { return dump(reflect.ValueOf(pointer)) }

func dump(v reflect.Value) string {
	var parts []string
	switch kind := v.Kind(); {
	case v.Type() == timeType:
		t := v.Interface().(time.Time)
		_, offset := t.Zone()
		return fmt.Sprint(t.Unix(), t.Nanosecond(), offset)
	case (kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map) && v.IsNil():
		return "nil"
	case kind == reflect.Pointer:
		return "&" + dump(v.Elem())
	case kind == reflect.Struct:
		for _, field := range v.Fields() {
			parts = append(parts, dump(field))
		}
	case kind == reflect.Slice || kind == reflect.Array || kind == reflect.Map:
		for key, element := range v.Seq2() {
			parts = append(parts, dump(key)+":"+dump(element))
		}
		slices.Sort(parts)
	default:
		return fmt.Sprintf("%#v", v)
	}
	return "{" + strings.Join(parts, " ") + "}"
}
