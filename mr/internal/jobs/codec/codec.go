// Package codec encodes a job's keys and values as text, and decodes them again.
//
// The shuffle sees only bytes. A key is encoded so that its bytes sort as the key
// does (key.go). A value is encoded as JSON that loses nothing (value.go). For the
// output, both are formatted as the cells of a row (row.go).
//
// A codec is made once for a type, and then works on variables of that type.
// Making one fails if values of the type could not be decoded exactly.
package codec

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"mapreduce/mr/internal/data/number"
)

var (
	timeType    = reflect.TypeFor[time.Time]()
	timePointer = reflect.TypeFor[*time.Time]()
)

// IsTime reports whether t is time.Time, or a named type of it.
func IsTime(t reflect.Type) bool { return t.Kind() == reflect.Struct && t.ConvertibleTo(timeType) }

// TimeIn returns the time that a variable holds, to read or to set.
func TimeIn(v reflect.Value) *time.Time {
	return v.Addr().Convert(timePointer).Interface().(*time.Time)
}

// IsScalar reports whether t is a string, a number, a bool or a time.
func IsScalar(t reflect.Type) bool {
	k := t.Kind()
	return k == reflect.String || reflect.Bool <= k && k <= reflect.Float64 || IsTime(t)
}

func isBytes(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8
}

// HasNoPointers reports whether t holds only numbers and bools, so that a copy of a value's bytes is a full copy.
func HasNoPointers(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return HasNoPointers(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if !HasNoPointers(field.Type) {
				return false
			}
		}
		return true
	}
	return reflect.Bool <= t.Kind() && t.Kind() <= reflect.Float64
}

// A Field is a struct's field with what its tags say.
type Field struct {
	reflect.StructField
	// Label is the name of the field's column: its mr tag, else its json tag, else its Go name.
	Label          string
	Desc, Optional bool
}

// Fields returns a struct's fields. path is what messages call the struct.
func Fields(t reflect.Type, path string) (fields []Field, err error) {
	for f := range t.Fields() {
		if f.Name == "_" {
			continue
		}
		if !f.IsExported() {
			return nil, fmt.Errorf("the field %s.%s is unexported, so its data would be lost; "+
				"start its name with a capital letter, or use a type without it", path, f.Name)
		}
		options := strings.Split(f.Tag.Get("mr"), ",")
		jsonName, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		if jsonName == "-" {
			jsonName = ""
		}
		for _, option := range options[1:] {
			if option != "desc" && option != "optional" {
				return nil, fmt.Errorf(`the field %s.%s has the option %q in its tag; `+
					`there are only mr:",desc" and mr:",optional"`, path, f.Name, option)
			}
		}
		fields = append(fields, Field{
			StructField: f,
			Label:       cmp.Or(options[0], jsonName, f.Name),
			Desc:        slices.Contains(options[1:], "desc"),
			Optional:    slices.Contains(options[1:], "optional"),
		})
	}
	return fields, nil
}

// appendScalar formats a scalar for people to read.
func appendScalar(dst []byte, v reflect.Value) []byte {
	switch kind := v.Kind(); {
	case kind == reflect.String:
		return append(dst, v.String()...)
	case kind == reflect.Bool:
		return strconv.AppendBool(dst, v.Bool())
	case v.CanInt():
		return strconv.AppendInt(dst, v.Int(), 10)
	case v.CanUint():
		return strconv.AppendUint(dst, v.Uint(), 10)
	case v.CanFloat():
		return number.AppendFloat(dst, v.Float(), v.Type().Bits())
	}
	t, layout := *TimeIn(v), time.RFC3339Nano
	if _, offset := t.Zone(); offset%60 != 0 {
		layout += ":00"
	}
	return t.AppendFormat(dst, layout)
}

// parseScalar undoes appendScalar.
func parseScalar(text string, v reflect.Value) error {
	switch kind := v.Kind(); {
	case kind == reflect.String:
		v.SetString(text)
		return nil
	case kind == reflect.Bool:
		v.SetBool(text == "true")
		return nil
	case v.CanInt():
		n, err := strconv.ParseInt(text, 10, 64)
		v.SetInt(n)
		return err
	case v.CanUint():
		n, err := strconv.ParseUint(text, 10, 64)
		v.SetUint(n)
		return err
	case v.CanFloat():
		f, err := strconv.ParseFloat(text, v.Type().Bits())
		v.SetFloat(f)
		return err
	}
	t, err := parseTime(text)
	*TimeIn(v) = t
	return err
}

// parseTime parses a time that appendScalar formatted. It parses the year and the zone offset
// itself, because Go formats years such as -12 and 12345, and odd offsets, that time.Parse rejects.
func parseTime(text string) (time.Time, error) {
	month := 1 + strings.IndexByte(text[min(len(text), 1):], '-')
	zone := strings.LastIndexAny(text, "Z+-")
	if month == 0 || zone < month {
		return time.Time{}, fmt.Errorf("%q is no time", text)
	}
	year, err := strconv.Atoi(text[:month])
	if err != nil {
		return time.Time{}, err
	}
	const leapYear = "2000"
	t, err := time.Parse("2006-01-02T15:04:05", leapYear+text[month:zone])
	location := time.UTC
	if text[zone] != 'Z' {
		seconds, unit := 0, 3600
		for part := range strings.SplitSeq(text[zone+1:], ":") {
			n, partErr := strconv.Atoi(strings.TrimPrefix(part, "-"))
			err = cmp.Or(err, partErr)
			seconds += n * unit
			unit /= 60
		}
		if text[zone] == '-' {
			seconds = -seconds
		}
		location = time.FixedZone("", seconds)
	}
	return time.Date(year, t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), location), err
}

func isFinite(f float64) bool { return !math.IsNaN(f) && !math.IsInf(f, 0) }
