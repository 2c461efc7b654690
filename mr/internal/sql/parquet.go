package sql

import (
	"errors"
	"fmt"
	"slices"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/parquet"
	"mapreduce/mr/internal/data/record"
	"mapreduce/mr/internal/sql/exec"
	"mapreduce/mr/internal/sql/logical"
	"mapreduce/mr/internal/sql/value"
	"mapreduce/mr/internal/sql/vector"
)

// This file chooses the types of a result that is written as Parquet. All its files must have the same ones, but how
// wide a number is shows only when every row is written. So the first rows of the tables propose the widths, the
// writers measure them, and if they call for other types the last step starts again.

// errOtherWidths is the error of a step whose result needs other types than it was written with.
var errOtherWidths = errors.New("the result's numbers are not as its first rows suggested")

// measures are the widths that the writers of a query's result have found.
type measures struct {
	widths []value.Width
	isOwn  bool // they come from this run, and not from an earlier one
}

// A resultColumn is what is known of a column of the result before the query runs.
type resultColumn struct {
	name   string
	t      vector.Type
	stored parquet.Type // that of the Parquet column of which it is a copy, if any
	guess  value.Width
}

// proposeFields sets the columns with which a query writes Parquet.
func (r *run) proposeFields(q *query) {
	lineage := logical.NewLineage(q.Root, q.Estimator)
	for i, name := range record.UniqueNames(q.Names) {
		c := resultColumn{name: name, t: q.Columns[i].Type, stored: lineage.Stored(q.Columns[i])}
		if c.t.Kind == vector.Number {
			c.guess = lineage.Width(q.Columns[i])
		}
		q.result = append(q.result, c)
	}
	if len(r.measured.widths) != len(q.result) {
		r.measured = measures{}
	}
	q.Fields = fieldsOf(q.result, r.measured.widths)
}

// checkFields compares the columns that a result was written with, and those that its numbers call for.
func (r *run) checkFields(q *query, widths []value.Width) error {
	if r.measured.isOwn { // From now on they only grow, so that the query ends even if its input keeps changing.
		for i := range widths {
			widths[i] = widths[i].With(r.measured.widths[i])
		}
	}
	fields := fieldsOf(q.result, widths)
	for i, w := range widths {
		if fields[i].Type.Kind == parquet.Decimal && !exec.Holds(fields[i].Type, w) {
			return fmt.Errorf("the column %s has numbers with %d digits before the point and others with %d after it, "+
				"but Parquet's decimals have %d in all.\nRound it, or cast it to double or text",
				display.Line(fields[i].Name), w.Whole, w.Scale, value.MaxDigits)
		}
	}
	if slices.Equal(fields, q.Fields) {
		return nil
	}
	r.measured = measures{widths, true}
	return errOtherWidths
}

// fieldsOf returns the columns of a result, given the widths of its numbers if those are known.
func fieldsOf(columns []resultColumn, widths []value.Width) (fields []parquet.Field) {
	if widths == nil {
		widths = make([]value.Width, len(columns))
	}
	for i, c := range columns {
		fields = append(fields, parquet.Field{Name: c.name, Type: c.typeFor(widths[i])})
	}
	return fields
}

func (c resultColumn) typeFor(measured value.Width) parquet.Type {
	switch kind := c.t.Kind; {
	case c.t.Quoted:
	case kind == vector.Number:
		return c.numberType(measured)
	case kind == vector.Boolean:
		return parquet.Type{Kind: parquet.Boolean}
	case kind == vector.Date:
		return parquet.Type{Kind: parquet.Date}
	case c.stored.Kind == parquet.Timestamp, c.stored.Kind == parquet.TimeOfDay, c.stored.Kind == parquet.UUID,
		c.stored.Kind == parquet.Binary:
		return c.stored
	case kind == vector.Timestamp:
		return parquet.Type{Kind: parquet.Timestamp, UTC: true}
	case kind == vector.JSON:
		return parquet.Type{Kind: parquet.JSON}
	}
	return parquet.Type{Kind: parquet.Text}
}

func (c resultColumn) numberType(measured value.Width) parquet.Type {
	const digitsInInt64 = 18
	w := c.guess.With(measured)
	switch {
	case c.stored.Kind != 0 && exec.Holds(c.stored, measured):
		return c.stored
	case measured.HasFloat || w.HasFloat && !measured.HasExact:
		return parquet.Type{Kind: parquet.Float}
	case w.Whole+w.Scale > value.MaxDigits:
		w = measured
	}
	switch {
	case w.Scale == 0 && !w.IsHuge:
		return parquet.Type{Kind: parquet.Integer}
	case w.Whole+w.Scale <= digitsInInt64:
		return parquet.Type{Kind: parquet.Decimal, Precision: digitsInInt64, Scale: w.Scale}
	}
	return parquet.Type{Kind: parquet.Decimal, Precision: value.MaxDigits, Scale: w.Scale}
}
