// Package encoding holds the ways in which Parquet packs a series of values into the bytes of a page.
//
// It knows nothing of what values mean. Booleans, integers and the bits of floats all decode to int64, and byte
// arrays to string. A decoder does not know how many values its bytes hold: the caller does, and gets ErrDamaged
// if the bytes run out first.
package encoding

import (
	"errors"
	"unsafe"
)

// ErrDamaged means that the bytes do not hold the values that were asked for.
var ErrDamaged = errors.New("a page's values are cut short or malformed")

// A Decoder yields the values of one page in order.
type Decoder[T int64 | string] interface {
	// Decode fills dst. Strings share memory with the page or the decoder, and last until the next call.
	Decode(dst []T) error
	// Skip passes over n values.
	Skip(n int) error
}

// View returns the bytes as a string without copying them. The string changes if they do.
func View(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// skipByDecoding serves the encodings in which each value depends on the one before.
func skipByDecoding[T int64 | string](d Decoder[T], scratch []T, n int) error {
	for ; n > 0; n -= len(scratch) {
		if err := d.Decode(scratch[:min(n, len(scratch))]); err != nil {
			return err
		}
	}
	return nil
}
