package table

import (
	"cmp"
	"errors"
	"time"

	"mapreduce/mr/internal/data/datetime"
	"mapreduce/mr/internal/data/number"
	"mapreduce/mr/internal/data/parquet"
	"mapreduce/mr/internal/data/record"
	"mapreduce/mr/internal/sql/value"
	"mapreduce/mr/internal/sql/vector"
)

// isTyped reports whether a field's values come from its files as they are stored, and not as text.
func (f Field) isTyped() bool { return f.Use != FileName && !f.Type.Field }

// A typedColumn turns the stored values of one field into vectors.
type typedColumn struct {
	Field
	location *time.Location
	zone     *datetime.Zone // made when it is first needed
	// shared is a view of the reader's memory. own has the values that had to be converted.
	shared, own vector.Vector
	// cut counts the times that have lost a fraction of a microsecond.
	cut int64
}

// convert returns the vector of a batch's rows. A file that lacks the column gives NULLs.
func (c *typedColumn) convert(column *record.Column, rows int) (*vector.Vector, error) {
	if column.Typed == nil {
		c.own.MakeNulls(rows, c.Type)
		return &c.own, nil
	}
	return c.vectorOf(&column.Typed.Vector, column.Type)
}

func (c *typedColumn) vectorOf(from *parquet.Vector, t parquet.Type) (*vector.Vector, error) {
	v := &c.shared
	switch {
	case from.Form == parquet.Texts && !c.Type.IsHeldAsText():
		return &c.own, c.parse(from)
	case from.Form == parquet.Texts:
		*v = vector.Vector{Form: vector.Texts, Texts: from.Texts, Marks: v.Marks[:0]}
	case from.Form == parquet.Floats:
		*v = vector.Vector{Form: vector.Floats, Floats: from.Floats, Marks: v.Marks[:0]}
	case c.Type.Kind.IsTime() && !t.UTC && c.location != time.UTC:
		v = &c.own
		c.placeInZone(from.Ints)
	default:
		*v = vector.Vector{Form: vector.Ints, Scale: int8(t.Scale), Ints: from.Ints, Marks: v.Marks[:0]}
	}
	for row, isNull := range from.Nulls {
		if isNull {
			v.SetMark(row, vector.IsNull)
		}
	}
	return v, nil
}

// placeInZone finds the instants at which the query's zone has some local times.
func (c *typedColumn) placeInZone(locals []int64) {
	if c.zone == nil {
		c.zone = datetime.NewZone(c.location)
	}
	instants := c.own.MakeInts(len(locals), 0)
	for row, local := range locals {
		instants[row] = c.zone.Instant(local)
	}
}

var errFarTime = errors.New("is too far away for a query to hold")

// parse reads the numbers or times that the reader gave as text, since one of them does not fit in an int64.
func (c *typedColumn) parse(from *parquet.Vector) error {
	parser := datetime.Parser{Zone: c.location}
	numbers := c.own.MakeWides(len(from.Texts))
	for row, text := range from.Texts {
		var err error
		switch {
		case from.IsNull(row):
			numbers[row] = value.NullNumber
		case c.Type.Kind == vector.Number:
			numbers[row], err = value.Parse(text, number.Point)
		default:
			numbers[row], err = c.parseTime(&parser, text)
		}
		if err != nil {
			return record.ColumnError(c.Name, text, err)
		}
	}
	c.own.Narrow()
	return nil
}

func (c *typedColumn) parseTime(parser *datetime.Parser, text string) (value.Number, error) {
	instant, err := parser.Time(text)
	if err != nil {
		return value.NullNumber, errFarTime
	}
	c.cut += int64(cmp.Compare(instant.Nanosecond()%1000, 0))
	return value.Exact(instant.UnixMicro(), 0), nil
}
