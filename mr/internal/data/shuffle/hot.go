package shuffle

import (
	"hash/crc32"
	"strings"
)

// Hot describes the key with the most values in one or more sorted files. It is used to warn the user of skew.
type Hot struct {
	Key   string // truncated to maxSampledKey bytes
	Sum   uint32 // the checksum of the untruncated key
	Count int64  // a lower bound on the key's number of values
	Rival int64  // an upper bound on any other key's number of values
	// Rows is the total number of input rows over all keys, if the job counted rows
	// instead of values. Otherwise it is 0.
	Rows int64 `json:",omitempty"`
}

// NewHot returns a Hot for key. It copies the key, so the caller may reuse the key's memory.
func NewHot(key string, count, rival int64) Hot {
	start := key[:min(len(key), maxSampledKey)]
	return Hot{Key: strings.Clone(start), Sum: crc32.Checksum([]byte(key), castagnoli), Count: count, Rival: rival}
}

// Hottest combines the Hot of each of several files into one Hot for all the files together.
func Hottest(parts []Hot) (all Hot) {
	counts := map[uint32]int64{}
	for _, part := range parts {
		if counts[part.Sum] += part.Count; counts[part.Sum] > all.Count {
			all.Key, all.Sum, all.Count = part.Key, part.Sum, counts[part.Sum]
		}
	}
	for _, part := range parts {
		all.Rows += part.Rows
		if part.Sum == all.Sum {
			all.Rival += part.Rival
		} else {
			all.Rival += part.Count
		}
	}
	return all
}

// A census finds the key with the most values, among keys that arrive in sorted order.
type census struct {
	Hot
	groupOf func(key string) string // if set, keys with the same groupOf count as one key
	current string
	values  int64 // how many values the current key has had
}

func (c *census) enter(key string) {
	if c.groupOf != nil {
		if key = c.groupOf(key); key == c.current {
			return
		}
	}
	if c.values > c.Rival { // A count of at most Rival changes neither Count nor Rival.
		c.leave()
	}
	c.current, c.values = key, 0
}

func (c *census) leave() {
	if c.values > c.Count {
		c.Hot = NewHot(c.current, c.values, c.Count)
	} else {
		c.Rival = max(c.Rival, c.values)
	}
}
