package sqldriver

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"reflect"
	"strings"
	"time"

	engine "mapreduce/mr/internal/sql"
	"mapreduce/mr/internal/sql/vector"
)

// A columnType says which Go type a column's values have.
type columnType struct {
	name string
	// scansInto can hold any of the values, and NULL.
	scansInto reflect.Type
	// valueOf converts a value that is not NULL. What it returns shares no memory with the vector.
	valueOf func(v *vector.Vector, row int, zone *time.Location) driver.Value
}

var (
	bigint = &columnType{"BIGINT", reflect.TypeFor[sql.NullInt64](),
		func(v *vector.Vector, row int, _ *time.Location) driver.Value {
			n, _ := v.Number(row).Int64() // widenNumbers has seen that it fits.
			return n
		}}
	decimal = &columnType{"DECIMAL", reflect.TypeFor[sql.NullString](),
		func(v *vector.Vector, row int, _ *time.Location) driver.Value {
			return string(v.Number(row).Trim().Append(nil))
		}}
	double = &columnType{"DOUBLE", reflect.TypeFor[sql.NullFloat64](),
		func(v *vector.Vector, row int, _ *time.Location) driver.Value { return v.Number(row).Float() }}
)

// typeOfKind has the types of columns. That of numbers is only the narrowest.
var typeOfKind = map[vector.Kind]*columnType{
	vector.Null:      {"NULL", reflect.TypeFor[any](), textOf},
	vector.Boolean:   {"BOOLEAN", reflect.TypeFor[sql.NullBool](), booleanOf},
	vector.Number:    bigint,
	vector.Date:      {"DATE", reflect.TypeFor[sql.NullTime](), timeOf},
	vector.Timestamp: {"TIMESTAMP", reflect.TypeFor[sql.NullTime](), timeOf},
	vector.Interval:  {"INTERVAL", reflect.TypeFor[sql.NullString](), textOf},
	vector.JSON:      {"JSON", reflect.TypeFor[[]byte](), bytesOf},
	vector.Text:      {"TEXT", reflect.TypeFor[sql.NullString](), textOf},
}

func textOf(v *vector.Vector, row int, _ *time.Location) driver.Value {
	return strings.Clone(v.Texts[row])
}
func bytesOf(v *vector.Vector, row int, _ *time.Location) driver.Value   { return []byte(v.Texts[row]) }
func booleanOf(v *vector.Vector, row int, _ *time.Location) driver.Value { return v.Ints[row] != 0 }

func timeOf(v *vector.Vector, row int, zone *time.Location) driver.Value {
	return time.UnixMicro(v.Ints[row]).In(zone)
}

// rows implements driver.Rows.
type rows struct {
	answer *engine.Rows
	types  []*columnType
	cursor *engine.Cursor
	batch  *vector.Batch // nil before the first
	next   int           // the row of the batch
}

// newRows takes over an answer, and closes it if it fails.
func newRows(ctx context.Context, answer *engine.Rows) (driver.Rows, error) {
	r := &rows{answer: answer}
	var all, numbers []int
	for i, column := range answer.Columns {
		r.types, all = append(r.types, typeOfKind[column.Kind]), append(all, i)
		if column.Kind == vector.Number {
			numbers = append(numbers, i)
		}
	}
	if err := r.widenNumbers(ctx, numbers); err != nil {
		return nil, errors.Join(err, answer.Close())
	}
	r.cursor = answer.Read(all)
	return r, nil
}

// widenNumbers reads some columns of numbers, and gives each the narrowest type that holds all its values.
func (r *rows) widenNumbers(ctx context.Context, columns []int) (err error) {
	if len(columns) == 0 {
		return nil
	}
	cursor := r.answer.Read(columns)
	defer func() { err = cmp.Or(err, cursor.Close()) }()
	for ctx.Err() == nil {
		batch, err := cursor.Next()
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		for i, column := range columns {
			r.types[column] = widened(r.types[column], batch.Columns[i])
		}
	}
	return ctx.Err()
}

func widened(t *columnType, v *vector.Vector) *columnType {
	if t == double || v.Form == vector.Ints && v.Scale == 0 {
		return t
	}
	for row := range v.Len() {
		if v.IsNull(row) {
			continue
		}
		n := v.Number(row)
		if n.IsFloat() {
			return double
		}
		if _, fits := n.Int64(); !fits {
			t = decimal
		}
	}
	return t
}

// Columns implements driver.Rows.
func (r *rows) Columns() (names []string) {
	for _, column := range r.answer.Columns {
		names = append(names, column.Name)
	}
	return names
}

// ColumnTypeDatabaseTypeName implements driver.RowsColumnTypeDatabaseTypeName.
func (r *rows) ColumnTypeDatabaseTypeName(column int) string { return r.types[column].name }

// ColumnTypeScanType implements driver.RowsColumnTypeScanType.
func (r *rows) ColumnTypeScanType(column int) reflect.Type { return r.types[column].scansInto }

// Next implements driver.Rows.
func (r *rows) Next(values []driver.Value) error {
	if r.batch == nil || r.next == r.batch.Rows {
		batch, err := r.cursor.Next()
		if err != nil {
			return err
		}
		r.batch, r.next = batch, 0
	}
	for i, v := range r.batch.Columns {
		values[i] = nil
		if !v.IsNull(r.next) {
			values[i] = r.types[i].valueOf(v, r.next, r.answer.Zone)
		}
	}
	r.next++
	return nil
}

// Close implements driver.Rows.
func (r *rows) Close() error { return errors.Join(r.cursor.Close(), r.answer.Close()) }
