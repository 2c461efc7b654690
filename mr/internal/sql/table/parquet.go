package table

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"mapreduce/mr/internal/data/datetime"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/number"
	"mapreduce/mr/internal/data/parquet"
	"mapreduce/mr/internal/data/record"
	"mapreduce/mr/internal/sql/value"
	"mapreduce/mr/internal/sql/vector"
)

// isTyped reports whether a field's values come from its files as they are stored, and not as text.
func (f Field) isTyped() bool { return f.Use != FileName && !f.Type.Field }

// HasTypedFields reports whether a lazy scanner would leave any column for later.
func (s *Scan) HasTypedFields() bool { return slices.ContainsFunc(s.Fields, Field.isTyped) }

// A typedColumn turns the stored values of one field into vectors.
type typedColumn struct {
	Field
	location *time.Location
	zone     *datetime.Zone // made when it is first needed
	// shared is a view of the reader's memory. own has the values that had to be converted.
	shared, own vector.Vector
	// entries are those of dictionary, in shared or in own. decoded has what the codes of a batch stand for.
	dictionary *parquet.Vector
	entries    *vector.Vector
	decoded    vector.Vector
	isLoaded   bool // for the current batch
	// cut counts the times that have lost a fraction of a microsecond.
	cut int64
}

// Load makes some rows of one column of the current batch valid, if the scanner is lazy. The rows are in ascending
// order, and a later call for that column and batch may only ask for some of them again.
func (r *Scanner) Load(column int, rows []int32) (err error) {
	c := r.typed[column]
	if c == nil || c.isLoaded {
		return nil
	}
	c.isLoaded = true
	if err := r.records.Load(r.places[column]); err != nil {
		return err
	}
	r.batch.Columns[column], err = c.convert(&r.records.Columns[r.places[column]], r.batch.Rows, rows)
	if err != nil {
		return &input.Error{Name: r.file.Name, Err: err}
	}
	return nil
}

// Coded returns one column of the current batch as its file has it, if that is the codes of a dictionary. Otherwise
// it returns nil.
func (r *Scanner) Coded(column int) (*parquet.Batch, error) {
	if r.typed[column] == nil {
		return nil, nil
	}
	err := r.records.Load(r.places[column])
	if stored := r.records.Columns[r.places[column]].Typed; err == nil && stored != nil && stored.OnlyCodes {
		return stored, nil
	}
	return nil, err
}

// convert returns a vector of n rows, of which at least the wanted ones are valid. A file that lacks the column gives
// NULLs.
func (c *typedColumn) convert(column *record.Column, n int, wanted []int32) (_ *vector.Vector, err error) {
	from := column.Typed
	switch {
	case from == nil:
		c.decoded.MakeNulls(n, c.Type)
		return &c.decoded, nil
	case !from.OnlyCodes:
		c.dictionary = nil
		return c.vectorOf(&from.Vector, column.Type)
	case from.Dictionary != c.dictionary:
		c.dictionary = from.Dictionary
		c.entries, err = c.vectorOf(from.Dictionary, column.Type)
		if err != nil {
			return nil, err
		}
	}
	v := &c.decoded
	switch c.entries.Form {
	case vector.Texts:
		lookUp(v.MakeTexts(n), c.entries.Texts, from.Codes, wanted)
	case vector.Floats:
		lookUp(v.MakeFloats(n), c.entries.Floats, from.Codes, wanted)
	default:
		lookUp(v.MakeInts(n, c.entries.Scale), c.entries.Ints, from.Codes, wanted)
	}
	for row, isNull := range from.Nulls {
		if isNull {
			v.SetNull(row)
		}
	}
	return v, nil
}

// lookUp sets some rows to the entries that their codes stand for.
func lookUp[T int64 | float64 | string](values, entries []T, codes []uint32, rows []int32) {
	values = values[:len(codes)]
	if len(rows) < len(codes) {
		for _, row := range rows {
			values[row] = entries[codes[row]]
		}
		return
	}
	for row, code := range codes {
		values[row] = entries[code]
	}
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

// placeInZone finds the instants at which the column's zone has some local times.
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
