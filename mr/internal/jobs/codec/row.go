package codec

import (
	"reflect"

	"mapreduce/mr/internal/data/parquet"
)

// Cells formats a key or a value as its part of an output row.
type Cells struct {
	// Labels names the columns: a struct's fields, or else one column.
	Labels []string
	Types  []parquet.Type // of each column
	whole  *Value
	fields []int // nil unless the type is a struct, or a pointer to one
	cells  []*Value
}

// NewCells fails for the same types as NewValue. label names the one column of a type that is not a struct.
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
		c.Types = []parquet.Type{columnType(whole.Type)}
		return c, nil
	}
	fields, err := Fields(t, t.String())
	c.fields = []int{}
	for _, f := range fields {
		c.Labels = append(c.Labels, f.Label)
		c.Types = append(c.Types, columnType(f.Type))
		c.fields = append(c.fields, f.Index[0])
		c.cells = append(c.cells, b.made[f.Type])
	}
	return c, err
}

// Bind returns functions that format whatever v holds when they are called.
func (c *Cells) Bind(v reflect.Value) BoundCells {
	bound := BoundCells{JSON: func(dst []byte) []byte { return c.whole.Append(dst, v) }, Scalar: c.fields == nil}
	if bound.Scalar {
		bound.Cells = append(bound.Cells, func(dst []byte) []byte { return appendCell(dst, c.whole, v) })
		bound.Values = append(bound.Values, valueAppender(c.whole, func() reflect.Value { return v }))
	}
	for i, index := range c.fields {
		bound.Cells = append(bound.Cells, func(dst []byte) []byte {
			if holder := reflect.Indirect(v); holder.IsValid() {
				return appendCell(dst, c.cells[i], holder.Field(index))
			}
			return dst
		})
		bound.Values = append(bound.Values, valueAppender(c.cells[i], func() reflect.Value {
			if holder := reflect.Indirect(v); holder.IsValid() {
				return holder.Field(index)
			}
			return reflect.Value{}
		}))
	}
	return bound
}

// appendCell formats a scalar or bytes as plain text, a nil pointer as nothing, and all else as JSON.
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
	// Values append the cells as typed values.
	Values []func(*parquet.Vector)
	// Scalar says that the variable is not a struct, and so has exactly one cell.
	Scalar bool
}
