// Package keyhash packs keys into two words and hashes them, for the engine's two hash tables.
//
// The hash is seeded anew in each process. Keys come from strangers, such as the paths in an
// access log, and with a known seed they could be chosen to collide, which makes a table quadratic.
// No result depends on the seed, since both tables are sorted before anybody sees their keys.
package keyhash

import (
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
)

// MaxShort is the length of the longest key that fits in a tag, beside one byte that describes it.
const MaxShort = 15

// A Tag is a key as a table compares it. A short key is its own tag. A longer key's tag
// holds the result of [Long], so a match must be checked against the key itself.
type Tag struct{ Lo, Hi uint64 }

var (
	textSeed       = maphash.MakeSeed()
	loSeed, hiSeed = rand.Uint64(), rand.Uint64()
)

// masks[n] keeps the first n bytes of a tag.
var masks = func() (masks [MaxShort + 1]Tag) {
	for n := range masks {
		masks[n] = Tag{1<<(8*min(n, 8)) - 1, 1<<(8*max(n-8, 0)) - 1}
	}
	return masks
}()

// Short returns the tag of a key of at most MaxShort bytes. lo and hi are 16 bytes that start with the key, and
// whatever follows the key in them is masked off. last becomes the tag's last byte.
func Short(lo, hi uint64, length int, last uint64) Tag {
	mask := &masks[length&MaxShort]
	return Tag{lo & mask.Lo, hi&mask.Hi | last<<56}
}

// Long returns the hash of a key of any length.
func Long(key string) uint64 { return maphash.String(textSeed, key) }

// Mix folds the tag into a running hash, which is 0 for the first tag of a key. Only the high bits of the result
// are well mixed, so a table must take its index from them.
func (t Tag) Mix(hash uint64) uint64 {
	hi, lo := bits.Mul64(t.Lo^hash^loSeed, t.Hi^hiSeed)
	return (hi ^ lo) * 0xbf58476d1ce4e5b9
}
