package job

import "strings"

// A job with Group is sorted by group, then key. The shuffle needs no second
// order for that: each key travels behind its group and groupEnd. A zero byte
// in the group is escaped so that it sorts after groupEnd.
const (
	groupEnd    = "\x00\x01"
	escapedZero = "\x00\x02"
)

// JoinGrouped encodes a group and a key as the single key that the shuffle sorts.
func JoinGrouped(group, key string) string {
	return strings.ReplaceAll(group, "\x00", escapedZero) + groupEnd + key
}

// SplitGrouped undoes JoinGrouped.
func SplitGrouped(joined string) (group, key string) {
	group, key, _ = strings.Cut(joined, groupEnd)
	return strings.ReplaceAll(group, escapedZero, "\x00"), key
}

// GroupPrefix returns the group part of a key made by JoinGrouped, with its terminator. All keys of that group
// start with it, and no other key does.
func GroupPrefix(joined string) string {
	return joined[:strings.Index(joined, groupEnd)+len(groupEnd)]
}
