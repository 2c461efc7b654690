// Package thrift reads and writes Thrift's compact protocol, in which Parquet stores its footer and page headers.
//
// A struct is a series of numbered fields that ends with a zero byte. Each field states its type, so a reader can
// pass over those that it does not know. There is no generated code: the caller ranges over a struct's field
// numbers, and asks for the values that it wants.
package thrift

import (
	"encoding/binary"
	"errors"
	"iter"
	"math"
)

// A Type is the protocol's code for the type of a field or of a list's elements.
type Type uint8

// A boolean field has no bytes of its own: its type is its value.
const (
	stop Type = iota
	isTrue
	isFalse
	I8
	I16
	I32
	I64
	Double
	Binary
	List
	set
	mapping
	Struct
	uuid
)

// maxDepth bounds the recursion that skips unknown values.
const maxDepth = 32

var (
	// ErrShort means that the bytes end within a value, so that more of them might be valid.
	ErrShort     = errors.New("it ends too soon")
	errMalformed = errors.New("it is not valid Thrift")
)

// A Reader decodes one struct. After its first error, values are zero and loops end, so one check of Err suffices.
type Reader struct {
	data []byte
	next Type // of the value that data starts with, or stop once that value is consumed
	err  error
}

// NewReader returns a reader of the struct at the start of data.
func NewReader(data []byte) *Reader { return &Reader{data: data, next: Struct} }

// Err returns the first error.
func (r *Reader) Err() error { return r.err }

// Len returns the number of unread bytes.
func (r *Reader) Len() int { return len(r.data) }

// Fail stops the reader with err, unless it has already failed.
func (r *Reader) Fail(err error) {
	if r.err == nil {
		r.err = err
	}
	r.data = nil
}

// Fields yields the number of each field of a struct. A field that the loop's body does not read is skipped.
// The loop must run to its end.
func (r *Reader) Fields() iter.Seq[int] {
	return func(yield func(int) bool) {
		r.consume(Struct, Struct)
		for id := r.field(0); r.next != stop && yield(id); id = r.field(id) {
			r.skip(0)
		}
	}
}

// Elements yields the index of each element of a list. An element that the loop's body does not read is skipped.
// The loop must run to its end.
func (r *Reader) Elements() iter.Seq[int] {
	return func(yield func(int) bool) {
		r.consume(List, set)
		element, count := r.listHeader()
		for i := 0; i < count && r.err == nil; i++ {
			r.next = element
			if !yield(i) {
				return
			}
			r.skip(0)
		}
	}
}

// Bool reads a boolean field.
func (r *Reader) Bool() bool { return r.consume(isTrue, isFalse) == isTrue }

// Int64 reads an integer of any width.
func (r *Reader) Int64() int64 {
	if r.consume(I8, I64) == I8 {
		return int64(int8(r.byte()))
	}
	return r.varint()
}

// Int32 reads an integer that must fit in 32 bits.
func (r *Reader) Int32() int32 {
	n := r.Int64()
	if n != int64(int32(n)) {
		r.Fail(errMalformed)
	}
	return int32(n)
}

// Bytes reads a string. The result is part of the reader's data.
func (r *Reader) Bytes() []byte {
	r.consume(Binary, Binary)
	return r.take(r.count())
}

// consume marks the next value as read, and returns its type, which must lie between first and last.
func (r *Reader) consume(first, last Type) Type {
	found := r.next
	r.next = stop
	if found < first || found > last {
		r.Fail(errMalformed)
	}
	return found
}

// field reads a field's header, whose number is usually stored as a step from the previous one.
func (r *Reader) field(previous int) int {
	header := r.byte()
	r.next = Type(header & 15)
	if header>>4 == 0 && r.next != stop {
		return int(r.varint())
	}
	return previous + int(header>>4)
}

func (r *Reader) listHeader() (element Type, count int) {
	header := r.byte()
	count = int(header >> 4)
	if count == 15 {
		count = r.count()
	}
	if count == 0 {
		return stop, 0
	}
	return r.elementType(header & 15), count
}

// elementType returns the type of a container's elements. There, unlike in a struct, a boolean takes a byte.
func (r *Reader) elementType(code byte) Type {
	switch Type(code) {
	case stop:
		r.Fail(errMalformed)
	case isTrue, isFalse:
		return I8
	}
	return Type(code)
}

// skip passes over the next value, if it is still unread.
func (r *Reader) skip(depth int) {
	if depth > maxDepth {
		r.Fail(errMalformed)
		return
	}
	switch r.consume(stop, uuid) {
	case I8:
		r.take(1)
	case I16, I32, I64:
		r.varint()
	case Double:
		r.take(8)
	case uuid:
		r.take(16)
	case Binary:
		r.take(r.count())
	case List, set:
		element, count := r.listHeader()
		r.skipElements(count, depth, element)
	case mapping:
		if count := r.count(); count > 0 {
			types := r.byte()
			r.skipElements(count, depth, r.elementType(types>>4), r.elementType(types&15))
		}
	case Struct:
		for r.field(0); r.next != stop; r.field(0) {
			r.skip(depth + 1)
		}
	}
}

func (r *Reader) skipElements(count, depth int, parts ...Type) {
	for ; count > 0 && r.err == nil; count-- {
		for _, part := range parts {
			r.next = part
			r.skip(depth + 1)
		}
	}
}

func (r *Reader) take(n int) []byte {
	if n > len(r.data) {
		r.Fail(ErrShort)
		return nil
	}
	taken := r.data[:n:n]
	r.data = r.data[n:]
	return taken
}

func (r *Reader) byte() byte {
	if taken := r.take(1); taken != nil {
		return taken[0]
	}
	return 0
}

func (r *Reader) uvarint() uint64 {
	n, size := binary.Uvarint(r.data)
	switch {
	case size == 0:
		r.Fail(ErrShort)
	case size < 0:
		r.Fail(errMalformed)
	default:
		r.data = r.data[size:]
	}
	return n
}

func (r *Reader) varint() int64 {
	zigzag := r.uvarint()
	return int64(zigzag>>1) ^ -int64(zigzag&1)
}

func (r *Reader) count() int {
	n := r.uvarint()
	if n > math.MaxInt32 {
		r.Fail(errMalformed)
		return 0
	}
	return int(n)
}
