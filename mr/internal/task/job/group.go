package job

import "strings"

// A job with Group is sorted by group, then key. The shuffle needs no second
// order for that: each key travels behind its group and groupEnd. A zero byte
// in the group is escaped so that it sorts after groupEnd.
const (
	groupEnd    = "\x00\x01"
	escapedZero = "\x00\x02"
)

// JoinGrouped returns a key as it travels.
func JoinGrouped(group, key string) string {
	return strings.ReplaceAll(group, "\x00", escapedZero) + groupEnd + key
}

// SplitGrouped undoes JoinGrouped.
func SplitGrouped(joined string) (group, key string) {
	group, key, _ = strings.Cut(joined, groupEnd)
	return strings.ReplaceAll(group, escapedZero, "\x00"), key
}

// GroupPrefix returns the start that a key of a job with Group shares with the
// rest of its group, and with no other key.
func GroupPrefix(joined string) string {
	return joined[:strings.Index(joined, groupEnd)+len(groupEnd)]
}
