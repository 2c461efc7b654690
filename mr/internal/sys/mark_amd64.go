//go:build linux && !purego

package sys

// markWords is Mark for a text of 64 bytes for each word. It needs only SSE2, which every amd64 has.
//
//go:noescape
func markWords(marks []uint64, text string, a, b, low byte)
