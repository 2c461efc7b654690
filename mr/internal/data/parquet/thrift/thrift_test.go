package thrift

import (
	"bytes"
	"math"
	"slices"
	"testing"
)

func sample() []byte {
	var w Writer
	w.Struct(Element, func() {
		w.Bool(1, true)
		w.Struct(2, func() { w.Bytes(9, []byte("unread")) })
		w.List(3, I32, 20)
		for i := range 20 {
			w.Int32(Element, int32(-i))
		}
		w.Int64(100, math.MinInt64)
		w.Bytes(4, []byte("x"))
	})
	return w.Data
}

func TestRoundTrip(t *testing.T) {
	r := NewReader(sample())
	var ids []int
	for id := range r.Fields() {
		ids = append(ids, id)
		isRight := true
		switch id {
		case 1:
			isRight = r.Bool()
		case 3:
			for i := range r.Elements() {
				isRight = r.Int32() == int32(-i) && isRight
			}
		case 100:
			isRight = r.Int64() == math.MinInt64
		case 4:
			isRight = string(r.Bytes()) == "x"
		}
		if !isRight {
			t.Errorf("field %d has the wrong value", id)
		}
	}
	if r.Err() != nil || r.Len() != 0 || !slices.Equal(ids, []int{1, 2, 3, 100, 4}) {
		t.Errorf("fields %v, %d bytes left, error %v", ids, r.Len(), r.Err())
	}
}

func skipAll(data []byte) error {
	r := NewReader(data)
	for range r.Fields() {
	}
	return r.Err()
}

func TestSkipping(t *testing.T) {
	for name, c := range map[string]struct {
		data []byte
		want error
	}{
		"a list of booleans":    {[]byte{0x19, 0x21, 1, 2, 0}, nil},
		"a map and a double":    {[]byte{0x1b, 1, 0x85, 1, 'k', 2, 0x17, 1, 2, 3, 4, 5, 6, 7, 8, 0}, nil},
		"an enormous list":      {[]byte{0x19, 0xfc, 0xff, 0xff, 0xff, 0xff, 7, 0}, ErrShort},
		"an enormous string":    {[]byte{0x18, 0xff, 0xff, 0xff, 0xff, 0x7f, 0}, errMalformed},
		"a list with no type":   {[]byte{0x19, 0xf0, 0xff, 0xff, 0xff, 0xff, 7, 0}, errMalformed},
		"an unknown type":       {[]byte{0x1e, 0}, errMalformed},
		"structs without limit": {bytes.Repeat([]byte{0x1c}, 1000), errMalformed},
	} {
		if err := skipAll(c.data); err != c.want {
			t.Errorf("%s: %v, want %v", name, err, c.want)
		}
	}
	data := sample()
	for n := range len(data) {
		if err := skipAll(data[:n]); err != ErrShort {
			t.Errorf("the first %d bytes: %v", n, err)
		}
	}
}

func TestWrongTypeFails(t *testing.T) {
	r := NewReader(sample())
	for range r.Fields() {
		r.Bytes()
	}
	if r.Err() != errMalformed {
		t.Errorf("reading a boolean as a string: %v", r.Err())
	}
}
