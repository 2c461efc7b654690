//go:build linux && !purego

// These need only SSE2, which every amd64 has.

package sys

// markWords is Mark for a text of 64 bytes for each word.
//
//go:noescape
func markWords(marks []uint64, text string, a, b, low byte)

//go:noescape
func copyPlain(dst []byte, text string) int
