package codec

import (
	"reflect"
)

// Cells spells a key or a value as its part of an output row.
type Cells struct {
	// Labels names the columns: a struct's fields, or else one column.
	Labels []string
	whole  *Value
	fields []int // nil unless the type is a struct, or a pointer to one
	cells  []*Value
}

// NewCells fails as NewValue does. label is for a type that is not a struct.
func NewCells(t reflect.Type, label string) (*Cells, error) {
	b := &builder{made: map[reflect.Type]*Value{}}
	whole, err := b.value(t, t.String())
	if err != nil {
		return nil, err
	}
	c := &Cells{whole: whole}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct || IsTime(t) {
		c.Labels = []string{label}
		return c, nil
	}
	fields, err := Fields(t, t.String())
	c.fields = []int{}
	for _, f := range fields {
		c.Labels, c.fields, c.cells = append(c.Labels, f.Label), append(c.fields, f.Index[0]), append(c.cells, b.made[f.Type])
	}
	return c, err
}

// Bind returns the cells of whatever a variable holds at the time.
func (c *Cells) Bind(v reflect.Value) BoundCells {
	bound := BoundCells{JSON: func(dst []byte) []byte { return c.whole.Append(dst, v) }, Scalar: c.fields == nil}
	if bound.Scalar {
		bound.Cells = append(bound.Cells, func(dst []byte) []byte { return appendCell(dst, c.whole, v) })
	}
	for i, index := range c.fields {
		bound.Cells = append(bound.Cells, func(dst []byte) []byte {
			if holder := reflect.Indirect(v); holder.IsValid() {
				return appendCell(dst, c.cells[i], holder.Field(index))
			}
			return dst
		})
	}
	return bound
}

// appendCell spells a scalar or bytes as they are, a nil pointer as nothing, and all else as JSON.
func appendCell(dst []byte, c *Value, v reflect.Value) []byte {
	switch target := reflect.Indirect(v); {
	case !target.IsValid():
		return dst
	case IsScalar(target.Type()):
		return appendScalar(dst, target)
	case isBytes(target.Type()):
		return append(dst, target.Bytes()...)
	}
	return c.Append(dst, v)
}

// BoundCells are the cells of one variable. Each function appends the text of what the variable holds at the time.
type BoundCells = struct {
	Cells []func([]byte) []byte
	JSON  func([]byte) []byte
	// Scalar says that the one cell is no field of a struct.
	Scalar bool
}
