// Package decode puts records into the Go variable that a Map takes.
//
// New inspects the variable's type once and builds a setter for each field, so
// that decoding a row needs little reflection.
package decode

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/datetime"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/number"
	"mapreduce/mr/internal/data/record"
	"mapreduce/mr/internal/jobs/codec"
)

// A Decoder puts rows into a Go variable: a struct, a map[string]string or a []string.
type Decoder struct {
	// Request tells the record reader which columns the variable needs.
	Request record.Request
	// Set makes the variable hold one row of a batch, or says why that is a bad record.
	Set setter

	times datetime.Parser
}

type setter func(b *record.Batch, row int) error

// New returns a Decoder that fills the addressable variable v. It fails for a type that no record fits.
// The options say how times are read.
func New(v reflect.Value, options input.RecordOptions) (*Decoder, error) {
	zone, err := time.LoadLocation(options.Zone)
	if err != nil {
		return nil, fmt.Errorf("-tz: %w", err)
	}
	d := &Decoder{times: datetime.Parser{
		Zone: zone, MonthFirst: options.Dates == "mdy", DayFirst: options.Dates == "dmy",
	}}
	switch t := v.Type(); {
	case t.Kind() == reflect.Struct && !codec.IsTime(t):
		d.Set, err = d.structure(v, t.String(), "", false, nil)
	case t.Kind() == reflect.Map && t.ConvertibleTo(reflect.TypeFor[map[string]string]()):
		target := pointerTo[map[string]string](v)
		d.Request.Shape = record.AllNamed
		d.Set = func(b *record.Batch, row int) error {
			*target = make(map[string]string, len(b.Fields(row)))
			for _, f := range b.Fields(row) {
				(*target)[f.Name] = f.Text
			}
			return nil
		}
	case t.Kind() == reflect.Slice && t.Elem() == reflect.TypeFor[string]():
		target := pointerTo[[]string](v)
		var free []string // Rows are cut from this, since Map may keep them and one allocation a row is slow.
		d.Request.Shape = record.Positional
		d.Set = func(b *record.Batch, row int) error {
			fields := b.Fields(row)
			if len(free) < len(fields) {
				free = make([]string, max(len(fields), 256))
			}
			*target = free[:len(fields):len(fields)]
			free = free[len(fields):]
			for i, f := range fields {
				(*target)[i] = f.Text
			}
			return nil
		}
	default:
		err = fmt.Errorf("it is a %v, and may be a string for a line, "+
			"or a struct, a map[string]string or a []string for a record", t)
	}
	return d, err
}

// pointerTo returns the address of a variable whose underlying type is T.
func pointerTo[T string | int64 | float64 | map[string]string | []string](v reflect.Value) *T {
	return v.Addr().Convert(reflect.TypeFor[*T]()).Interface().(*T)
}

// structure adds a struct's fields to the request, and returns a setter for all of them.
// path is the struct's name in messages, and prefix starts the names of its columns.
// enclosing lists the struct types that contain it, to detect a recursive type.
func (d *Decoder) structure(
	v reflect.Value, path, prefix string, optional bool, enclosing []reflect.Type,
) (setter, error) {
	if slices.Contains(enclosing, v.Type()) {
		return nil, fmt.Errorf("the field %s holds its own type, so it has no end of columns", path)
	}
	fields, err := codec.Fields(v.Type(), path)
	var setters []setter
	for _, f := range fields {
		if err != nil || f.Tag.Get("json") == "-" && f.Tag.Get("mr") == "" {
			continue
		}
		var set setter
		set, err = d.field(v.FieldByIndex(f.Index), f, path+"."+f.Name, prefix,
			optional || f.Optional, append(enclosing, v.Type()))
		setters = append(setters, set)
	}
	return func(b *record.Batch, row int) error {
		for _, set := range setters {
			if err := set(b, row); err != nil {
				return err
			}
		}
		return nil
	}, err
}

// field adds the columns of one struct field to the request, and returns its setter.
// A pointer field is decoded into a scratch variable, target, and then pointed at a copy of that.
func (d *Decoder) field(
	v reflect.Value, f codec.Field, path, prefix string, optional bool, enclosing []reflect.Type,
) (setter, error) {
	target, name := v, prefix+f.Label
	if v.Kind() == reflect.Pointer {
		target = reflect.New(v.Type().Elem()).Elem()
	}
	setPointer := pointerSetter(v, target)
	if target.Kind() != reflect.Struct || codec.IsTime(target.Type()) {
		return d.cell(v, target, setPointer, f, path, name, optional)
	}
	if !f.Anonymous || f.Label != f.Name { // An embedded struct's fields get no prefix, as in encoding/json.
		prefix = name + "."
	}
	first := len(d.Request.Columns)
	set, err := d.structure(target, path, prefix, false, enclosing)
	last := len(d.Request.Columns)
	if !optional && v == target {
		return set, err
	}
	for i := first; i < last; i++ {
		d.Request.Columns[i].Optional = true
	}
	// A struct is absent if all its fields are.
	return func(b *record.Batch, row int) error {
		if !slices.ContainsFunc(b.Columns[first:last], func(c record.Column) bool { return !c.IsAbsent(row) }) {
			v.SetZero()
			return nil
		}
		err := set(b, row)
		setPointer()
		return err
	}, err
}

// pointerSetter returns a function that points v at a new copy of target. The copies are
// allocated in batches. If v is target, the field is no pointer and the function does nothing.
func pointerSetter(v, target reflect.Value) func() {
	if v == target {
		return func() {}
	}
	const many = 64
	var copies reflect.Value
	used := many
	return func() {
		if used == many {
			copies = reflect.New(reflect.ArrayOf(many, target.Type())).Elem()
			used = 0
		}
		copies.Index(used).Set(target)
		v.Set(copies.Index(used).Addr())
		used++
	}
}

// cell adds one column to the request, and returns the setter of the field that holds it.
func (d *Decoder) cell(
	v, target reflect.Value, setPointer func(), f codec.Field, path, name string, optional bool,
) (setter, error) {
	parse, err := d.parser(target, f.Tag.Get("layout"), path)
	column := len(d.Request.Columns)
	isString := target.Kind() == reflect.String
	isPointer := v != target
	d.Request.Columns = append(d.Request.Columns, record.Want{Name: name, Optional: optional || isPointer})
	general := func(b *record.Batch, row int) error {
		c := &b.Columns[column]
		text, kind := c.Text[row], c.Kinds[row]
		err := number.ErrBlank
		if text != "" || kind == record.String || kind == record.Cell && isString {
			err = parse(text, b.Layout.NotationOf(kind))
		}
		switch {
		case err == nil:
			if isPointer {
				setPointer()
			}
			return nil
		case err != number.ErrBlank || kind == record.String:
			return record.ColumnError(name, text, err)
		case !optional && !isPointer:
			return fmt.Errorf(
				`the column %s is absent; to allow that, make the field %s a pointer, or tag it mr:",optional"`,
				display.Line(name), path)
		}
		v.SetZero()
		return nil
	}
	return quickSetter(v, column, general), err
}

// quickSetter adds a fast path for ordinary cells of the commonest types: string, int64 and float64.
// Any other cell or type goes to the general setter.
func quickSetter(v reflect.Value, column int, general setter) setter {
	switch v.Kind() {
	case reflect.String:
		target := pointerTo[string](v)
		return func(b *record.Batch, row int) error {
			if *target = b.Columns[column].Text[row]; *target != "" {
				return nil
			}
			return general(b, row)
		}
	case reflect.Int64:
		target := pointerTo[int64](v)
		return func(b *record.Batch, row int) error {
			if digits, scale, ok := number.Point.Short(b.Columns[column].Text[row]); ok && scale == 0 {
				*target = digits
				return nil
			}
			return general(b, row)
		}
	case reflect.Float64:
		target := pointerTo[float64](v)
		return func(b *record.Batch, row int) error {
			if f, ok := b.Layout.Notation.ShortFloat(b.Columns[column].Text[row]); ok {
				*target = f
				return nil
			}
			return general(b, row)
		}
	}
	return general
}

// parser returns a function that parses a cell's text into v. layout is the field's tag for a time.
func (d *Decoder) parser(v reflect.Value, layout, path string) (func(string, number.Notation) error, error) {
	switch t := v.Type(); {
	case t.Kind() == reflect.String:
		return func(text string, _ number.Notation) error { v.SetString(text); return nil }, nil
	case v.CanInt():
		bits := t.Bits()
		return func(text string, n number.Notation) error {
			i, err := n.Int(text, bits)
			v.SetInt(i)
			return err
		}, nil
	case v.CanUint():
		bits := t.Bits()
		return func(text string, n number.Notation) error {
			u, err := n.Uint(text, bits)
			v.SetUint(u)
			return err
		}, nil
	case v.CanFloat():
		bits := t.Bits()
		return func(text string, n number.Notation) error {
			f, err := n.Float(text, bits)
			v.SetFloat(f)
			return err
		}, nil
	case t.Kind() == reflect.Bool:
		return func(text string, _ number.Notation) error {
			is, err := record.ParseBool(text)
			v.SetBool(is)
			return err
		}, nil
	case codec.IsTime(t):
		return d.timeParser(codec.TimeIn(v), layout), nil
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return func(text string, _ number.Notation) error { v.SetBytes([]byte(text)); return nil }, nil
	}
	_, err := codec.NewValue(v.Type())
	if err != nil {
		err = fmt.Errorf("the field %s: %w", path, err)
	}
	// A slice or a map is JSON text, as in the engine's own output. Few jobs have one, so it need not be quick.
	return func(text string, _ number.Notation) error {
		v.SetZero()
		if err := json.Unmarshal([]byte(text), v.Addr().Interface()); err != nil {
			return fmt.Errorf("is not JSON for a %v (%w)", v.Type(), err)
		}
		return nil
	}, err
}

// timeParser returns a function that parses a time into target, in UTC. With a layout it reads only that spelling.
func (d *Decoder) timeParser(target *time.Time, layout string) func(string, number.Notation) error {
	if layout != "" {
		return layoutParser(target, layout, d.times.Zone)
	}
	return func(text string, _ number.Notation) (err error) {
		*target, err = d.times.Time(text)
		if err == datetime.ErrNotTime {
			return fmt.Errorf(`%w; give any other form in a tag, such as layout:"02/01/06"`, err)
		}
		return err
	}
}

func layoutParser(target *time.Time, layout string, zone *time.Location) func(string, number.Notation) error {
	return func(text string, _ number.Notation) error {
		text = strings.Trim(text, " \t")
		if text == "" {
			return number.ErrBlank
		}
		t, err := time.ParseInLocation(layout, text, zone)
		if err != nil {
			return fmt.Errorf("is not a time of the layout %q", layout)
		}
		*target = t.UTC()
		return nil
	}
}
