package codec

import (
	"bytes"
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/data/jsonstring"
	"mapreduce/mr/internal/task/job"
)

// maxDepth is how many pointers, slices and maps a value may nest. It stops a cyclic value from overflowing the stack.
const maxDepth = 10_000

// A Value encodes the values of one type as JSON. NaN and the infinities are
// strings, a nil is null, and a map's keys are sorted strings.
type Value struct {
	Type  reflect.Type
	write func(dst []byte, v reflect.Value, depth int) []byte
	read  func(in *jsonReader, v reflect.Value)
}

// NewValue fails for a type that would lose data.
func NewValue(t reflect.Type) (*Value, error) {
	return (&builder{exact: true, made: map[reflect.Type]*Value{}}).value(t, t.String())
}

// Append appends the encoding of the value that v holds.
func (c *Value) Append(dst []byte, v reflect.Value) []byte { return c.write(dst, v, 0) }

// Set decodes a value that Append encoded into v. The result shares no memory
// with v's previous value, but its strings may share memory with text.
func (c *Value) Set(text string, v reflect.Value) error {
	in := &jsonReader{rest: text}
	c.read(in, v)
	if in.malformed || in.rest != "" {
		return fmt.Errorf("the intermediate value %s is malformed", display.Excerpt(text))
	}
	return nil
}

// A builder makes the Value of a type, and of each type within it.
type builder struct {
	// exact distinguishes a nil pointer (null) from a pointer to a nil ([null]).
	// It is off for the output, where the extra brackets would surprise people.
	exact bool
	made  map[reflect.Type]*Value // so that a type may refer to itself
}

func (b *builder) value(t reflect.Type, path string) (c *Value, err error) {
	if c = b.made[t]; c != nil {
		return c, nil
	}
	c = &Value{Type: t}
	b.made[t] = c
	switch kind := t.Kind(); {
	case kind == reflect.Int || kind == reflect.Int64: // the commonest by far
		c.write = func(dst []byte, v reflect.Value, _ int) []byte { return strconv.AppendInt(dst, v.Int(), 10) }
		c.read = func(in *jsonReader, v reflect.Value) { v.SetInt(in.integer()) }
	case IsScalar(t):
		c.write, c.read = writeScalar, readScalar
	case isBytes(t):
		c.write = func(dst []byte, v reflect.Value, _ int) []byte {
			return jsonstring.Append(dst, sys.String(v.Bytes()))
		}
		c.read = func(in *jsonReader, v reflect.Value) { v.SetBytes(append([]byte{}, in.token()...)) }
	case kind == reflect.Struct:
		err = b.structure(c, path)
	case kind == reflect.Slice || kind == reflect.Array:
		err = b.list(c, path)
	case kind == reflect.Map:
		err = b.dictionary(c, path)
	case kind == reflect.Pointer:
		err = b.pointer(c, path)
	default:
		err = fmt.Errorf("%s is of type %v, which cannot be written to a file and read back; "+
			"use strings, numbers, bools, times, and structs, slices, maps and pointers of those", path, t)
	}
	if isNullable(t) {
		c.allowNil()
	}
	return c, err
}

func isNullable(t reflect.Type) bool {
	return t.Kind() == reflect.Slice || t.Kind() == reflect.Map || t.Kind() == reflect.Pointer
}

// allowNil wraps the codec's functions so that they handle nil, and limit the depth of nesting.
func (c *Value) allowNil() {
	write, read := c.write, c.read
	c.write = func(dst []byte, v reflect.Value, depth int) []byte {
		if v.IsNil() {
			return append(dst, "null"...)
		}
		if depth == maxDepth {
			panic(job.ContractError(fmt.Sprintf(
				"a value of type %v is nested more than %s deep; does it point to itself?",
				c.Type, display.Number(maxDepth))))
		}
		return write(dst, v, depth+1)
	}
	c.read = func(in *jsonReader, v reflect.Value) {
		v.SetZero()
		if !in.skip("null") {
			read(in, v)
		}
	}
}

func writeScalar(dst []byte, v reflect.Value, _ int) []byte {
	switch kind := v.Kind(); {
	case kind == reflect.String:
		return jsonstring.Append(dst, v.String())
	case kind == reflect.Struct || v.CanFloat() && !isFinite(v.Float()):
		return append(appendScalar(append(dst, '"'), v), '"')
	}
	return appendScalar(dst, v)
}

func readScalar(in *jsonReader, v reflect.Value) {
	if parseScalar(in.token(), v) != nil {
		in.malformed = true
	}
}

func (b *builder) structure(c *Value, path string) error {
	type member struct {
		*Value
		index   int
		opening string // a comma if need be, the name, and a colon
	}
	var members []member
	fields, err := Fields(c.Type, path)
	if err != nil {
		return err
	}
	for i, f := range fields {
		value, err := b.value(f.Type, path+"."+f.Name)
		if err != nil {
			return err
		}
		opening := string(jsonstring.Append(nil, f.Label)) + ":"
		if i > 0 {
			opening = "," + opening
		}
		members = append(members, member{value, f.Index[0], opening})
	}
	c.write = func(dst []byte, v reflect.Value, depth int) []byte {
		dst = append(dst, '{')
		for i := range members {
			m := &members[i]
			dst = m.write(append(dst, m.opening...), v.Field(m.index), depth)
		}
		return append(dst, '}')
	}
	c.read = func(in *jsonReader, v reflect.Value) {
		in.expect("{")
		for i := range members {
			in.expect(members[i].opening)
			members[i].read(in, v.Field(members[i].index))
		}
		in.expect("}")
	}
	return nil
}

func (b *builder) list(c *Value, path string) error {
	element, err := b.value(c.Type.Elem(), path+"[…]")
	c.write = func(dst []byte, v reflect.Value, depth int) []byte {
		dst = append(dst, '[')
		for i := range v.Len() {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = element.write(dst, v.Index(i), depth)
		}
		return append(dst, ']')
	}
	c.read = func(in *jsonReader, v reflect.Value) {
		in.expect("[")
		isSlice := v.Kind() == reflect.Slice
		for i := 0; in.more("]"); i++ {
			if isSlice {
				v.Grow(1)
				v.SetLen(i + 1)
			}
			element.read(in, v.Index(i))
		}
		if isSlice && v.IsNil() {
			v.Set(reflect.MakeSlice(c.Type, 0, 0))
		}
	}
	return err
}

func (b *builder) pointer(c *Value, path string) error {
	target, err := b.value(c.Type.Elem(), path)
	var opening, closing string
	if b.exact && isNullable(c.Type.Elem()) {
		opening, closing = "[", "]"
	}
	c.write = func(dst []byte, v reflect.Value, depth int) []byte {
		return append(target.write(append(dst, opening...), v.Elem(), depth), closing...)
	}
	c.read = func(in *jsonReader, v reflect.Value) {
		v.Set(reflect.New(c.Type.Elem()))
		in.expect(opening)
		target.read(in, v.Elem())
		in.expect(closing)
	}
	return err
}

// dictionary builds the codec of a map. JSON allows only strings as keys, so any other key's JSON is quoted.
func (b *builder) dictionary(c *Value, path string) error {
	keyType := c.Type.Key()
	if holdsPointer(keyType) {
		return fmt.Errorf("%s is a map whose keys hold pointers, which would point elsewhere when read back; "+
			"use the values that they point to", path)
	}
	keys, keyErr := b.value(keyType, "a key of "+path)
	elements, err := b.value(c.Type.Elem(), path+"[…]")
	c.write = func(dst []byte, v reflect.Value, depth int) []byte {
		key, element := reflect.New(keyType).Elem(), reflect.New(c.Type.Elem()).Elem()
		entries := make([][]byte, 0, v.Len())
		var text []byte
		for each := v.MapRange(); each.Next(); {
			key.SetIterKey(each)
			element.SetIterValue(each)
			start := len(text)
			text = keys.write(text, key, depth)
			if text[start] != '"' {
				text = jsonstring.Append(text[:start], string(text[start:]))
			}
			text = elements.write(append(text, ':'), element, depth)
			entries = append(entries, text[start:])
		}
		slices.SortFunc(entries, bytes.Compare) // The same map must give the same bytes each time.
		return append(append(append(dst, '{'), bytes.Join(entries, []byte(","))...), '}')
	}
	c.read = func(in *jsonReader, v reflect.Value) {
		v.Set(reflect.MakeMap(c.Type))
		key, element := reflect.New(keyType).Elem(), reflect.New(c.Type.Elem()).Elem()
		in.expect("{")
		for in.more("}") {
			if IsScalar(keyType) {
				readScalar(in, key)
			} else if keys.Set(in.token(), key) != nil {
				in.malformed = true
			}
			in.expect(":")
			elements.read(in, element)
			v.SetMapIndex(key, element)
		}
	}
	return cmp.Or(keyErr, err)
}

// holdsPointer reports whether a map's key type is or contains a pointer. A time does not count.
func holdsPointer(t reflect.Type) bool {
	if t.Kind() == reflect.Struct && !IsTime(t) {
		return slices.ContainsFunc(slices.Collect(t.Fields()), func(f reflect.StructField) bool {
			return holdsPointer(f.Type)
		})
	}
	return t.Kind() == reflect.Pointer || t.Kind() == reflect.Array && holdsPointer(t.Elem())
}
