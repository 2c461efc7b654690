package shuffle

import (
	"hash/crc32"
	"strings"
)

// Hot is the key with the most values in some sorted files, by which a user is told of skew.
type Hot struct {
	Key   string // or its start
	Sum   uint32 // of the whole key
	Count int64  // at least
	Rival int64  // no other key has more than so many
	// Rows is not 0 if the job has counted rows of its input instead of values. It is how many all keys have together.
	Rows int64 `json:",omitempty"`
}

// NewHot returns the Hot of a key, which it does not keep.
func NewHot(key string, count, rival int64) Hot {
	start := key[:min(len(key), maxSampledKey)]
	return Hot{Key: strings.Clone(start), Sum: crc32.Checksum([]byte(key), castagnoli), Count: count, Rival: rival}
}

// Hottest returns the Hot of several files together, from that of each.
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

// A census finds the Hot of keys that come in order.
type census struct {
	Hot
	groupOf func(key string) string // if set, keys count by what it returns
	current string
	values  int64 // of current
}

func (c *census) enter(key string) {
	if c.groupOf != nil {
		if key = c.groupOf(key); key == c.current {
			return
		}
	}
	if c.values > c.Rival { // Any smaller count would change nothing.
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
