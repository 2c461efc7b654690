package order

import (
	"math/bits"
	"sort"
)

// Ranges cut all keys into partitions that follow each other.
type Ranges struct {
	bounds []string // the least key of each partition after the first
	words  []uint64 // the first word of each bound
}

// NewRanges returns the ranges that start at each of some sorted keys, after one that ends at the first.
func NewRanges(bounds []string) *Ranges {
	r := &Ranges{bounds: bounds}
	for _, bound := range bounds {
		r.words = append(r.words, wordOf(bound, 0))
	}
	return r
}

// Find returns the partition of a key.
func (r *Ranges) Find(key string) int {
	// This binary search counts the bounds that have a lesser word, with no branch on what it finds.
	word, less := wordOf(key, 0), 0
	for n := len(r.words); n > 0; n /= 2 {
		_, isLess := bits.Sub64(r.words[less+(n-1)/2], word, 0)
		less += (n + 1) / 2 & -int(isLess)
	}
	if less == len(r.words) || r.words[less] != word {
		return less
	}
	rest := r.bounds[less:]
	return less + sort.Search(len(rest), func(i int) bool { return key < rest[i] })
}

// Hash returns one of n partitions for a key, and the same one in every process.
func Hash(key string, n int) int {
	const odd = 0x9e3779b97f4a7c15
	var hash uint64
	for depth := 0; depth < len(key); depth += 8 {
		hi, lo := bits.Mul64(hash^wordOf(key, depth), odd)
		hash = hi ^ lo
	}
	partition, _ := bits.Mul64(hash*odd, uint64(n))
	return int(partition)
}
