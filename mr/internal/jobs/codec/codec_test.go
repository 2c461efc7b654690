package codec

import (
	"bytes"
	"cmp"
	"encoding/json"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"mapreduce/mr/internal/jobs/codec/codectest"
)

type (
	name string
	day  time.Time
)

var keyTypes = []reflect.Type{
	reflect.TypeFor[string](), reflect.TypeFor[name](),
	reflect.TypeFor[int8](), reflect.TypeFor[int64](), reflect.TypeFor[uint64](),
	reflect.TypeFor[float32](), reflect.TypeFor[float64](), reflect.TypeFor[bool](),
	reflect.TypeFor[time.Time](), reflect.TypeFor[day](),
}

// randomKeyType returns a scalar, or a struct of up to three keys of which any may be reversed.
func randomKeyType(r *rand.Rand, depth int) reflect.Type {
	if depth == 2 || r.IntN(4-3*min(depth, 1)+depth) < 1+depth {
		return keyTypes[r.IntN(len(keyTypes))]
	}
	var fields []reflect.StructField
	for i := range 1 + r.IntN(3) {
		fields = append(fields, reflect.StructField{
			Name: "F" + string(rune('0'+i)),
			Type: randomKeyType(r, depth+r.IntN(2)*(1-depth)+1),
			Tag:  []reflect.StructTag{"", `mr:",desc"`}[r.IntN(2)],
		})
	}
	return reflect.StructOf(fields)
}

// compareKeys is the order that the docs promise.
func compareKeys(a, b reflect.Value) int {
	switch {
	case a.Kind() == reflect.String:
		return strings.Compare(a.String(), b.String())
	case a.Kind() == reflect.Bool:
		return cmp.Compare(map[bool]int{true: 1}[a.Bool()], map[bool]int{true: 1}[b.Bool()])
	case a.CanInt():
		return cmp.Compare(a.Int(), b.Int())
	case a.CanUint():
		return cmp.Compare(a.Uint(), b.Uint())
	case a.CanFloat():
		return cmp.Compare(a.Float(), b.Float())
	case IsTime(a.Type()):
		return TimeIn(a).Compare(*TimeIn(b))
	}
	for i := range a.NumField() {
		if order := compareKeys(a.Field(i), b.Field(i)); order != 0 && a.Type().Field(i).Tag != "" {
			return -order
		} else if order != 0 {
			return order
		}
	}
	return 0
}

func TestKeysSortAsTheirValuesDoAndComeBack(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		keyType := randomKeyType(r, 0)
		c, err := NewKey(keyType)
		if err != nil {
			t.Fatal(err)
		}
		var keys []reflect.Value
		var encodings [][]byte
		for range 40 {
			key, back := reflect.New(keyType).Elem(), reflect.New(keyType).Elem()
			codectest.Fill(r, key)
			encoding := c.Bind(key).Append(nil)
			if err := c.Bind(back).Set(string(encoding)); err != nil || compareKeys(key, back) != 0 {
				t.Fatalf("seed %d: %#v is encoded %q, and comes back as %#v (%v)", seed, key, encoding, back, err)
			}
			for i, other := range keys {
				if want := compareKeys(key, other); bytes.Compare(encoding, encodings[i]) != want {
					t.Fatalf("seed %d: %#v and %#v compare as %d, but not %q and %q",
						seed, key, other, want, encoding, encodings[i])
				}
			}
			keys, encodings = append(keys, key), append(encodings, encoding)
		}
	}
}

func TestAKeyIsShortAndReadable(t *testing.T) {
	key := struct {
		City  string
		Year  int
		Delta float64
		At    time.Time
		Rest  string
	}{"New York", -42, 1.25, time.Date(2026, 1, 2, 10, 0, 0, 0, time.FixedZone("", 3600)), "as it is"}
	c, err := NewKey(reflect.TypeOf(key))
	bound := c.Bind(reflect.ValueOf(&key).Elem())
	const want = "New!_York Y57p500125 d2026-01-02T09:00:00 as it is"
	if got := string(bound.Append(nil)); got != want || err != nil {
		t.Errorf("it is encoded %q (%v)", got, err)
	}
	if err := bound.Set(want); err != nil || key.At.Location() != time.UTC {
		t.Errorf("the time comes back as %v (%v)", key.At, err)
	}
}

func TestValuesComeBackExactly(t *testing.T) {
	c, err := NewValue(reflect.TypeFor[codectest.Everything]())
	if err != nil {
		t.Fatal(err)
	}
	var back codectest.Everything // It is used again, as in a job.
	for seed := range uint64(1000) {
		var value codectest.Everything
		codectest.Fill(rand.New(rand.NewPCG(seed, 0)), reflect.ValueOf(&value).Elem())
		text := c.Append(nil, reflect.ValueOf(&value).Elem())
		err := c.Set(string(text), reflect.ValueOf(&back).Elem())
		if err != nil || !json.Valid(text) || codectest.Dump(&back) != codectest.Dump(&value) {
			t.Fatalf("seed %d: %s gave %v\n got %s\nwant %s",
				seed, text, err, codectest.Dump(&back), codectest.Dump(&value))
		}
	}
}

func TestAValueIsPlainJSON(t *testing.T) {
	value := struct {
		Hits  int64 `json:"hits"`
		Mean  float32
		Bytes []byte `mr:"raw" json:"no"`
		By    map[int]*string
	}{1 << 62, float32(math.Inf(1)), []byte("a\xff"), map[int]*string{2: nil, 1: new("x")}}
	c, err := NewValue(reflect.TypeOf(value))
	const want = `{"hits":4611686018427387904,"Mean":"+Inf","raw":"a\udcff","By":{"1":"x","2":null}}`
	if got := string(c.Append(nil, reflect.ValueOf(&value).Elem())); got != want || err != nil {
		t.Errorf("it is encoded %s (%v)", got, err)
	}
}
