// Package arena makes many short strings with few allocations.
//
// A reader hands out most fields as substrings of the text that it read. The others had to be unescaped or
// converted, and are written one after another into the blocks of an [Arena].
package arena

import "mapreduce/mr/internal/base/sys"

// An Arena holds strings. It never overwrites one, so they may be kept. The zero value is ready for use.
type Arena struct{ free []byte }

// Room returns an empty slice with capacity for n bytes. The caller appends a text to it, and passes it to Seal.
func (a *Arena) Room(n int) []byte {
	if cap(a.free) < n {
		a.free = make([]byte, 0, max(n, 16<<10))
	}
	return a.free
}

// Seal turns a slice from Room into a string, and keeps later strings from overwriting it.
func (a *Arena) Seal(text []byte) string {
	a.free = text[len(text):]
	return sys.String(text)
}
