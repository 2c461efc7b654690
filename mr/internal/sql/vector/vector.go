package vector

import (
	"slices"

	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/sql/value"
)

// MaxRows is the most rows in a vector. It keeps a batch in the processor's nearest caches.
const MaxRows = 512

// A Form says which of a vector's slices holds its values.
type Form uint8

// The forms.
const (
	Texts Form = iota
	Ints
	Floats
	Wides // numbers that do not fit in Ints with one scale, or a mix of exact numbers and floats
)

// A Mark tells what is special about one row of a vector.
type Mark uint8

// The marks.
const (
	Plain Mark = iota
	// IsNull marks NULL. Its text is empty, unless it is a field such as NA, which is still printed as it was typed.
	// Its number is arbitrary.
	IsNull
	// Literal marks a text that is JSON's own for a number, a boolean, an array or an object, and not a string.
	Literal
)

// A Vector is one column of a batch.
//
// It belongs to whoever filled it, who will fill it again for the next batch. Others must not change it, and must
// copy what they keep, the bytes of its texts too. The zero Vector is ready to be filled.
type Vector struct {
	Form Form
	// Scale is how many of the digits of Ints lie after the point: 1.50 is 150 with a scale of 2.
	Scale int8
	// The slice that Form names has a value for each row. The others are spare memory.
	Texts  []string
	Ints   []int64
	Floats []float64
	Wides  []value.Number
	// Marks has a mark for each row, or is empty if all are Plain.
	Marks []Mark

	bytes []byte // holds the texts that were made for this vector
}

func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

func (v *Vector) reset(form Form) {
	v.Form = form
	v.Scale = 0
	v.Marks = v.Marks[:0]
	v.bytes = v.bytes[:0]
}

// MakeTexts makes v a vector of n texts with no marks, and returns them for the caller to set.
func (v *Vector) MakeTexts(n int) []string {
	v.reset(Texts)
	v.Texts = resize(v.Texts, n)
	return v.Texts
}

// MakeInts is MakeTexts for Ints.
func (v *Vector) MakeInts(n int, scale int8) []int64 {
	v.reset(Ints)
	v.Scale = scale
	v.Ints = resize(v.Ints, n)
	return v.Ints
}

// MakeFloats is MakeTexts for Floats.
func (v *Vector) MakeFloats(n int) []float64 {
	v.reset(Floats)
	v.Floats = resize(v.Floats, n)
	return v.Floats
}

// MakeWides is MakeTexts for Wides. Call [Vector.Narrow] once they are set.
func (v *Vector) MakeWides(n int) []value.Number {
	v.reset(Wides)
	v.Wides = resize(v.Wides, n)
	return v.Wides
}

// MakeNulls makes v a vector of n NULLs of a type.
func (v *Vector) MakeNulls(n int, t Type) {
	if t.IsHeldAsText() {
		clear(v.MakeTexts(n))
	} else {
		clear(v.MakeInts(n, 0))
	}
	v.Marks = resize(v.Marks, n)
	for i := range v.Marks {
		v.Marks[i] = IsNull
	}
}

// Len returns the number of rows.
func (v *Vector) Len() int {
	switch v.Form {
	case Texts:
		return len(v.Texts)
	case Ints:
		return len(v.Ints)
	case Floats:
		return len(v.Floats)
	}
	return len(v.Wides)
}

// Head returns a vector of the first n rows, which shares v's memory.
func (v *Vector) Head(n int) Vector {
	return Vector{
		Form: v.Form, Scale: v.Scale, Marks: head(v.Marks, n),
		Texts: head(v.Texts, n), Ints: head(v.Ints, n), Floats: head(v.Floats, n), Wides: head(v.Wides, n),
	}
}

func head[T any](s []T, n int) []T { return s[:min(n, len(s))] }

// Mark returns a row's mark.
func (v *Vector) Mark(row int) Mark {
	if len(v.Marks) == 0 {
		return Plain
	}
	return v.Marks[row]
}

// IsNull reports whether a row is NULL.
func (v *Vector) IsNull(row int) bool { return v.Mark(row) == IsNull }

// SetMark sets a row's mark.
func (v *Vector) SetMark(row int, mark Mark) {
	if len(v.Marks) == 0 {
		if mark == Plain {
			return
		}
		v.Marks = resize(v.Marks, v.Len())
		clear(v.Marks)
	}
	v.Marks[row] = mark
}

// SetNull makes a row NULL.
func (v *Vector) SetNull(row int) {
	v.SetMark(row, IsNull)
	if v.Form == Texts {
		v.Texts[row] = ""
	}
}

// AddNulls makes each row NULL that is NULL in other.
func (v *Vector) AddNulls(other *Vector) {
	for row, mark := range other.Marks {
		if mark == IsNull {
			v.SetNull(row)
		}
	}
}

// Room returns an empty slice to which the text of one row can be appended. Pass the result to Keep.
func (v *Vector) Room() []byte { return v.bytes[len(v.bytes):] }

// Keep returns text, which was appended to the result of Room, as a string that lasts until v is filled again.
func (v *Vector) Keep(text []byte) string {
	if cap(text) == cap(v.bytes)-len(v.bytes) {
		v.bytes = v.bytes[:len(v.bytes)+len(text)]
		return sys.String(text)
	}
	// The text outgrew the room, and append has moved it. Earlier texts keep the old memory alive.
	const mostRoom = 1 << 20
	v.bytes = make([]byte, 0, min(2*(cap(v.bytes)+len(text)), mostRoom))
	return sys.String(text)
}

// Gather makes v the given rows of from, in that order. A negative row gives NULL. Texts are shared, not copied.
func (v *Vector) Gather(from *Vector, rows []int32) {
	var hasNegative bool
	switch from.Form {
	case Texts:
		hasNegative = gather(v.MakeTexts(len(rows)), from.Texts, rows)
	case Ints:
		hasNegative = gather(v.MakeInts(len(rows), from.Scale), from.Ints, rows)
	case Floats:
		hasNegative = gather(v.MakeFloats(len(rows)), from.Floats, rows)
	case Wides:
		hasNegative = gather(v.MakeWides(len(rows)), from.Wides, rows)
	}
	if len(from.Marks) > 0 {
		v.Marks = resize(v.Marks, len(rows))
		gather(v.Marks, from.Marks, rows)
	}
	for i := 0; hasNegative && i < len(rows); i++ {
		if rows[i] < 0 {
			v.SetNull(i)
		}
	}
}

func gather[T any](into, from []T, rows []int32) (hasNegative bool) {
	into = into[:len(rows)]
	for i, row := range rows {
		if uint(row) < uint(len(from)) {
			into[i] = from[row]
		} else {
			into[i] = *new(T)
			hasNegative = true
		}
	}
	return hasNegative
}

// Scatter sets the given rows of v to the rows of from, in order. Both must be of one type, and v must have been
// made by [Vector.MakeNulls] and changed only by Scatter. Texts are shared, not copied.
func (v *Vector) Scatter(from *Vector, rows []int32) {
	switch {
	case from.Form == Texts:
		scatter(v.Texts, from.Texts, rows)
	case from.Form == Ints && v.Form == Ints && v.rescale(max(v.Scale, from.Scale)) && v.Scale == from.Scale:
		scatter(v.Ints, from.Ints, rows)
	default:
		v.widen()
		for i, row := range rows {
			v.Wides[row] = from.Number(i)
		}
	}
	for i, row := range rows {
		v.Marks[row] = from.Mark(i)
	}
}

func scatter[T any](into, from []T, rows []int32) {
	for i, row := range rows {
		into[row] = from[i]
	}
}

// A Batch is some rows, by column. It is valid only during the call that receives it.
type Batch struct {
	Rows    int
	Columns []*Vector
	// Origins has, for each row, the index of the input record that it came from, within that record's own batch.
	// It lets a message name the record. It is nil for rows that came through a shuffle or from an earlier step.
	Origins []int32
}

// A Selector picks some rows of a batch. It owns the batch that it returns. The zero Selector is ready for use.
type Selector struct {
	batch   Batch
	columns []*Vector
	origins []int32
}

// Select returns the given rows of a batch, in that order.
func (s *Selector) Select(from *Batch, rows []int32) *Batch {
	for len(s.columns) < len(from.Columns) {
		s.columns = append(s.columns, &Vector{})
	}
	s.batch.Columns = slices.Clip(s.columns[:len(from.Columns)])
	for i, column := range from.Columns {
		s.batch.Columns[i].Gather(column, rows)
	}
	s.batch.Rows = len(rows)
	s.batch.Origins = nil
	if from.Origins != nil {
		s.origins = resize(s.origins, len(rows))
		gather(s.origins, from.Origins, rows)
		s.batch.Origins = s.origins
	}
	return &s.batch
}

var sequence = func() (rows [MaxRows]int32) {
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}()

// Range returns the rows from start up to end. The caller must not change them.
func Range(start, end int) []int32 { return sequence[start:end:end] }

var zeros [MaxRows]int32

// Repeat makes v n copies of the first row of from.
func (v *Vector) Repeat(from *Vector, n int) { v.Gather(from, zeros[:n]) }
