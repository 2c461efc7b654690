package shuffle

import (
	"math/rand/v2"
	"slices"
	"sort"
	"strings"

	"mapreduce/mr/internal/base/keyhash"
)

const (
	// maxSampledKey cuts long keys; any prefix of a key serves as a boundary.
	maxSampledKey  = 1 << 10
	maxSampleBytes = 2 << 20
)

// A Sample is keys drawn evenly from what a job emitted.
type Sample struct {
	Keys []string
	Seen int64 // how many they were drawn from
}

// A Sampler draws a sample. The same keys in the same order give the same one.
type Sampler struct {
	Sample
	size   int
	bytes  int // of Keys
	random *rand.PCG
	known  map[uint64]bool // by hash; nil unless a repeated key counts once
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

// shrink gives up a random place in the reservoir, which keeps the sample even.
func (s *Sampler) shrink() {
	i, last := s.random.Uint64()%uint64(len(s.Keys)), len(s.Keys)-1
	s.bytes -= len(s.Keys[i])
	s.Keys[i] = s.Keys[last]
	s.Keys, s.size = s.Keys[:last], last
}

// Ranges returns the boundaries, for [Rules], that share the sampled keys evenly.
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
		// Sharing what is left keeps a hot key from emptying the partitions after it.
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
