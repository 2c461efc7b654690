package codec

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/sortkey"
)

// A Key encodes the keys of one type, so that their order as bytes is their order as values.
// A struct sorts by its fields in turn, and a field tagged mr:",desc" sorts in reverse.
type Key struct {
	Type   reflect.Type
	leaves []leaf
}

// A leaf is one scalar of a key.
type leaf struct {
	index []int // empty if the key is that scalar
	desc  bool
}

// NewKey fails for a type that is neither a scalar nor a struct of them.
func NewKey(t reflect.Type) (*Key, error) {
	k := &Key{Type: t}
	return k, k.add(t, t.String(), leaf{})
}

// add appends the leaves of t, which is the part of the key that at locates. path names it in messages.
func (k *Key) add(t reflect.Type, path string, at leaf) error {
	if IsScalar(t) {
		k.leaves = append(k.leaves, at)
		return nil
	}
	if t.Kind() != reflect.Struct {
		what := path
		if len(at.index) > 0 {
			what = fmt.Sprintf("the field %s, a %v,", path, t)
		}
		return fmt.Errorf("%s has no order; use a string, a number, a bool, a time.Time or a struct of those", what)
	}
	fields, err := Fields(t, path)
	for _, f := range fields {
		if f.Tag.Get("mr") == "desc" && !strings.HasPrefix(f.Name, "Desc") {
			return fmt.Errorf(`the tag of the field %s.%s names it "desc"; to reverse its order, write mr:",desc"`,
				path, f.Name)
		}
		if err == nil {
			err = k.add(f.Type, path+"."+f.Name, leaf{slices.Concat(at.index, f.Index), at.desc != f.Desc})
		}
	}
	return err
}

// IsString reports whether the key is a string, which needs no encoding.
func (k *Key) IsString() bool { return k.Type.Kind() == reflect.String }

// A KeyVar is a variable that holds a key.
type KeyVar struct {
	leaves []boundLeaf
}

type boundLeaf struct {
	reflect.Value
	desc bool
	// bare is set for an ascending string at the end of the key. It needs no escaping and no terminator.
	bare bool
}

// Bind locates the scalars in the variable v once, so that encoding each record's key need not.
func (k *Key) Bind(v reflect.Value) *KeyVar {
	bound := &KeyVar{}
	for i, l := range k.leaves {
		b := boundLeaf{Value: v, desc: l.desc}
		if len(l.index) > 0 {
			b.Value = v.FieldByIndex(l.index)
		}
		b.bare = b.Kind() == reflect.String && i == len(k.leaves)-1 && !l.desc
		bound.leaves = append(bound.leaves, b)
	}
	return bound
}

// Append appends the encoding of the key that the variable holds.
func (v *KeyVar) Append(dst []byte) []byte {
	for i := range v.leaves {
		l, start := &v.leaves[i], len(dst)
		switch kind := l.Kind(); {
		case l.bare:
			dst = append(dst, l.String()...)
		case kind == reflect.String:
			dst = sortkey.AppendString(dst, l.String())
		case l.CanInt():
			dst = sortkey.AppendInt(dst, l.Int())
		case l.CanUint():
			dst = sortkey.AppendUint(dst, l.Uint())
		case l.CanFloat():
			dst = sortkey.AppendFloat(dst, l.Float(), l.Type().Bits())
		case kind == reflect.Bool && l.Bool():
			dst = append(dst, 't')
		case kind == reflect.Bool:
			dst = append(dst, 'f')
		default:
			dst = sortkey.AppendTime(dst, *TimeIn(l.Value))
		}
		if l.desc {
			dst = sortkey.Reverse(dst, start)
		}
	}
	return dst
}

// Set decodes a key that Append encoded into the variable. Its strings may share memory with text.
func (v *KeyVar) Set(text string) error {
	in := sortkey.Reader{Rest: text}
	for i := range v.leaves {
		l := &v.leaves[i]
		in.Reversed = l.desc
		switch {
		case l.bare:
			l.SetString(in.Rest)
			in.Rest = ""
		case l.Kind() == reflect.String:
			l.SetString(in.String())
		case l.CanInt():
			l.SetInt(in.Int())
		case l.CanUint():
			l.SetUint(in.Uint())
		case l.CanFloat():
			l.SetFloat(in.Float(l.Type().Bits()))
		case l.Kind() == reflect.Bool:
			l.SetBool(in.Byte() == 't')
		default:
			*TimeIn(l.Value) = in.Time()
		}
	}
	if in.Malformed || in.Rest != "" {
		return fmt.Errorf("the intermediate key %s is malformed", display.Excerpt(text))
	}
	return nil
}
