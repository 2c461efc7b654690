package kernel

import (
	"encoding/hex"
	"errors"
	"strings"

	"mapreduce/mr/internal/data/number"
	"mapreduce/mr/internal/sql/order"
	"mapreduce/mr/internal/sql/value"
	"mapreduce/mr/internal/sql/vector"
)

// This file has the planner's kernels for lists and their elements, whose kinds only the rows show.

// makeComparableJSON gives a text that compares as a list or an object should.
func makeComparableJSON(Call) (Kernel, error) {
	var key []byte
	return func(f *Frame) {
		texts := f.Out.MakeTexts(f.Rows)
		for row := range texts {
			key = order.AppendJSON(key[:0], f.Args[0].Texts[row])
			texts[row] = f.Out.Keep(hex.AppendEncode(f.Out.Room(), key))
		}
	}, nil
}

// makeOrderBesideNumeral compares a field of text with a quoted numeral, and gives -1, 0 or 1. It compares a JSON
// number by value, and anything else by its bytes.
func makeOrderBesideNumeral(c Call) (Kernel, error) {
	numeral := c.Constants[1].Texts[0]
	bound, err := value.Parse(numeral, number.Point)
	return func(f *Frame) {
		orders := f.Out.MakeInts(f.Rows, 0)
		for row := range orders {
			text := f.Args[0].Texts[row]
			orders[row] = int64(strings.Compare(text, numeral))
			if f.Args[0].Mark(row) != vector.Literal {
				continue
			}
			if n, err := value.Parse(text, number.Point); err == nil {
				orders[row] = int64(value.Compare(n, bound))
			}
		}
	}, err
}

// extremeField returns greatest, for a sign of 1, or least, for -1, of fields of text. Their order is that of max.
func extremeField(sign int) []Overload {
	newKernel := func(c Call) (Kernel, error) {
		var keys []*order.Encoder
		for _, t := range c.Types {
			keys = append(keys, order.NewEncoder([]order.Term{{Type: t}}, order.AsTyped, c.Zone))
		}
		return func(f *Frame) {
			for i, encoder := range keys {
				encoder.Encode(f.Args[i:], f.Rows)
			}
			texts := f.Out.MakeTexts(f.Rows)
			for row := range texts {
				best := 0
				for i, arg := range f.Args {
					isBetter := sign*strings.Compare(keys[i].Key(row), keys[best].Key(row)) > 0
					if !arg.IsNull(row) && (isBetter || f.Args[best].IsNull(row)) {
						best = i
					}
				}
				texts[row] = f.Args[best].Texts[row]
				f.Out.SetMark(row, f.Args[best].Mark(row))
			}
		}, nil
	}
	return []Overload{{Takes: takes(Any), Variadic: true, Gives: vector.Dynamic, SeesNulls: true, Make: newKernel}}
}

var errObject = errors.New("is an object, and unnest takes a list; json_keys gives an object's keys")

// checkList gives its argument, or fails if that is an object.
func checkList(f *Frame) {
	texts := f.Out.MakeTexts(f.Rows)
	for row := range texts {
		texts[row] = f.Args[0].Texts[row]
		if isRawObject(trimJSONSpace(texts[row])) {
			f.Fail(row, 0, errObject)
		}
	}
}
