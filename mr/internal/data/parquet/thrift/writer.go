package thrift

import "encoding/binary"

// A Writer appends the fields of a struct, or the elements of a list, to Data.
type Writer struct {
	Data     []byte
	previous int // the number of the last field written in the innermost open struct
}

// Element stands in place of a field's number to write an element of the list that was just begun, or the
// outermost struct.
const Element = 0

// Bool writes a boolean field.
func (w *Writer) Bool(id int, value bool) {
	if value {
		w.field(id, isTrue)
	} else {
		w.field(id, isFalse)
	}
}

// Int32 writes a 32-bit integer or an enum.
func (w *Writer) Int32(id int, value int32) {
	w.field(id, I32)
	w.Data = binary.AppendVarint(w.Data, int64(value))
}

// Int64 writes a 64-bit integer.
func (w *Writer) Int64(id int, value int64) {
	w.field(id, I64)
	w.Data = binary.AppendVarint(w.Data, value)
}

// Bytes writes a string.
func (w *Writer) Bytes(id int, value []byte) {
	w.field(id, Binary)
	w.Data = binary.AppendUvarint(w.Data, uint64(len(value)))
	w.Data = append(w.Data, value...)
}

// Struct writes a struct with the fields that the function writes. A nil function gives an empty struct.
func (w *Writer) Struct(id int, fields func()) {
	w.field(id, Struct)
	outer := w.previous
	w.previous = 0
	if fields != nil {
		fields()
	}
	w.Data = append(w.Data, byte(stop))
	w.previous = outer
}

// List begins a list. The caller must then write exactly count elements.
func (w *Writer) List(id int, element Type, count int) {
	w.field(id, List)
	w.Data = append(w.Data, byte(min(count, 15))<<4|byte(element))
	if count >= 15 {
		w.Data = binary.AppendUvarint(w.Data, uint64(count))
	}
}

func (w *Writer) field(id int, t Type) {
	if id == Element {
		return
	}
	if step := id - w.previous; step > 0 && step <= 15 {
		w.Data = append(w.Data, byte(step)<<4|byte(t))
	} else {
		w.Data = binary.AppendVarint(append(w.Data, byte(t)), int64(id))
	}
	w.previous = id
}
