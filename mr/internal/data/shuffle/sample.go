package shuffle

import (
	"math/rand/v2"
	"slices"
	"sort"
	"strings"

	"mapreduce/mr/internal/base/keyhash"
)

const (
	// maxSampledKey is the length to which sampled keys are truncated. A prefix of a
	// key still works as a partition boundary.
	maxSampledKey  = 1 << 10
	maxSampleBytes = 2 << 20
)

// A Sample is a uniform random sample of the keys that a job emitted.
type Sample struct {
	Keys []string
	Seen int64 // the number of keys that Keys was drawn from
}

// A Sampler draws a Sample by reservoir sampling. The same keys in the same order always give the same sample.
type Sampler struct {
	Sample
	size   int
	bytes  int // the total length of Keys
	random *rand.PCG
	known  map[uint64]bool // hashes of the keys seen; nil unless a repeated key counts only once
}

// NewSampler returns a sampler for a job with the given rules.
func NewSampler(rules *Rules) *Sampler {
	s := &Sampler{size: min(max(200*rules.Partitions, 2000), 100_000), random: rand.NewPCG(1, 1)}
	if rules.Combines() {
		s.known = map[uint64]bool{}
	}
	return s
}

// Add offers a key to the reservoir.
func (s *Sampler) Add(key string) {
	const maxKnown = 1 << 18
	key = key[:min(len(key), maxSampledKey)]
	if s.known != nil {
		hash := keyhash.Long(key)
		if s.known[hash] {
			return
		}
		if len(s.known) < maxKnown {
			s.known[hash] = true
		}
	}
	if s.Seen++; len(s.Keys) < s.size {
		s.Keys, s.bytes = append(s.Keys, strings.Clone(key)), s.bytes+len(key)
	} else if i := s.random.Uint64() % uint64(s.Seen); i < uint64(s.size) {
		s.bytes += len(key) - len(s.Keys[i])
		s.Keys[i] = strings.Clone(key)
	}
	for s.bytes > maxSampleBytes {
		s.shrink()
	}
}

// shrink makes the reservoir one key smaller. It drops a random key, so that the sample stays uniform.
func (s *Sampler) shrink() {
	i, last := s.random.Uint64()%uint64(len(s.Keys)), len(s.Keys)-1
	s.bytes -= len(s.Keys[i])
	s.Keys[i] = s.Keys[last]
	s.Keys, s.size = s.Keys[:last], last
}

// Ranges returns partition boundaries, for [Rules], that divide the sampled keys evenly among the partitions.
func Ranges(samples []Sample, partitions int) []string {
	type weighted struct {
		key    string
		weight float64
	}
	var keys []weighted
	var total float64
	for _, sample := range samples {
		for _, key := range sample.Keys {
			keys = append(keys, weighted{key, float64(sample.Seen) / float64(len(sample.Keys))})
		}
		total += float64(sample.Seen)
	}
	slices.SortStableFunc(keys, func(a, b weighted) int { return strings.Compare(a.key, b.key) })
	var ranges []string
	var filled float64 // the weight in the open partition
	for i, k := range keys {
		// Each partition aims at an equal share of the remaining weight, not of the
		// original total, so that a hot key does not leave the partitions after it empty.
		left := partitions - len(ranges)
		if i > 0 && k.key != keys[i-1].key && left > 1 && filled >= total/float64(left) {
			ranges, total, filled = append(ranges, k.key), total-filled, 0
		}
		filled += k.weight
	}
	return ranges
}

func rangeOf(ranges []string, key string) int {
	return sort.Search(len(ranges), func(i int) bool { return key < ranges[i] })
}
