package codec

import (
	"fmt"
	"math"
	"reflect"
	"strconv"
	"time"

	"mapreduce/mr/internal/data/parquet"
	"mapreduce/mr/internal/task/job"
)

// This file gives the cells of a row as typed values, for Parquet.

// columnType returns the type of the column that holds every value of a Go type.
func columnType(t reflect.Type) parquet.Type {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch kind := t.Kind(); {
	case kind == reflect.Bool:
		return parquet.Type{Kind: parquet.Boolean}
	case kind == reflect.Uint || kind == reflect.Uint64 || kind == reflect.Uintptr:
		return parquet.Type{Kind: parquet.Decimal, Precision: 20}
	case reflect.Int <= kind && kind <= reflect.Uint32:
		return parquet.Type{Kind: parquet.Integer}
	case kind == reflect.Float32 || kind == reflect.Float64:
		return parquet.Type{Kind: parquet.Float}
	case kind == reflect.String:
		return parquet.Type{Kind: parquet.Text}
	case IsTime(t):
		return parquet.Type{Kind: parquet.Timestamp, UTC: true}
	case isBytes(t):
		return parquet.Type{Kind: parquet.Binary}
	}
	return parquet.Type{Kind: parquet.JSON}
}

// valueAppender returns a function that appends to a vector the value that get returns. That is NULL if it is nil
// or not valid.
func valueAppender(c *Value, get func() reflect.Value) func(*parquet.Vector) {
	t := columnType(c.Type)
	form := t.Form()
	if t.Kind == parquet.Decimal {
		form = parquet.Texts
	}
	var text []byte
	return func(dst *parquet.Vector) {
		whole := get()
		v := reflect.Indirect(whole)
		isNull := !v.IsValid() || isNullable(v.Type()) && v.IsNil()
		dst.Form = form
		dst.Nulls = append(dst.Nulls, isNull)
		switch {
		case form == parquet.Ints && isNull:
			dst.Ints = append(dst.Ints, 0)
		case form == parquet.Ints:
			dst.Ints = append(dst.Ints, intOf(v))
		case form == parquet.Floats && isNull:
			dst.Floats = append(dst.Floats, 0)
		case form == parquet.Floats:
			dst.Floats = append(dst.Floats, floatOf(v))
		case isNull:
			dst.Texts = append(dst.Texts, "")
		default:
			text = appendCell(text[:0], c, whole)
			dst.Texts = append(dst.Texts, string(text))
		}
	}
}

// The range of the times that a count of microseconds can hold.
var firstTime, lastTime = time.UnixMicro(math.MinInt64), time.UnixMicro(math.MaxInt64)

// intOf returns an integer, a bool as 0 or 1, or a time in whole microseconds.
func intOf(v reflect.Value) int64 {
	switch {
	case v.CanInt():
		return v.Int()
	case v.CanUint():
		return int64(v.Uint())
	case v.Kind() == reflect.Bool && v.Bool():
		return 1
	case v.Kind() == reflect.Bool:
		return 0
	}
	t := TimeIn(v)
	if t.Before(firstTime) || t.After(lastTime) {
		panic(job.ContractError(fmt.Sprintf("a time in the year %d is beyond what -format parquet holds", t.Year())))
	}
	return t.UnixMicro()
}

// floatOf returns a float32 as the float64 that its shortest text means, as the other formats do.
func floatOf(v reflect.Value) float64 {
	if v.Kind() == reflect.Float64 {
		return v.Float()
	}
	f, _ := strconv.ParseFloat(strconv.FormatFloat(v.Float(), 'e', -1, 32), 64) // The text is valid.
	return f
}
