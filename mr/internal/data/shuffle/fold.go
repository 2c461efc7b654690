package shuffle

import (
	"fmt"
	"strings"

	"mapreduce/mr/internal/base/sys"
)

// A fold combines one key's values, in order. A lone value is never parsed.
type fold struct {
	rules  *Rules
	count  int
	text   string
	number Number
	// packed is set if the values arrive in Packed form. buf then holds the combined
	// value so far, and result appends the value's JSON to it.
	packed *Packed
	buf    []byte
}

// add folds in a value, which must stay valid until result is called.
// CombineStrings is given copies, so the job may retain them.
func (f *fold) add(value string) error {
	f.count++
	switch {
	case f.packed != nil && f.count == 1:
		f.buf = append(f.buf[:0], value...)
		return nil
	case f.packed != nil:
		f.packed.Combine(f.buf, value)
		return nil
	case f.count == 1:
		f.text = value
		return nil
	}
	if sum := f.rules.CombineJSON; sum != nil {
		if f.count == 2 {
			if err := sum.Start(f.text); err != nil {
				return err
			}
		}
		return sum.Add(value)
	}
	if combine := f.rules.CombineStrings; combine != nil {
		if f.count == 2 {
			f.text = strings.Clone(f.text)
		}
		f.text = combine(f.text, strings.Clone(value))
		return nil
	}
	number, err := f.rules.Values.Parse(value)
	if err == nil && f.count == 2 {
		f.number, err = f.rules.Values.Parse(f.text)
	}
	if err != nil {
		return fmt.Errorf("intermediate value: %w", err)
	}
	f.number = f.rules.CombineNumbers(f.number, number)
	return nil
}

// result returns the combined value, valid until the next add, and readies f for the next key.
func (f *fold) result() string {
	switch size := len(f.buf); {
	case f.packed != nil:
		f.buf = f.packed.AppendJSON(f.buf, sys.String(f.buf))
		f.text = sys.String(f.buf[size:])
	case f.count > 1 && f.rules.CombineNumbers != nil:
		f.text = f.rules.Values.Format(f.number)
	case f.count > 1 && f.rules.CombineJSON != nil:
		f.text = f.rules.CombineJSON.Result()
	}
	f.count = 0
	return f.text
}
