package exec

import (
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/sql/expr"
	"mapreduce/mr/internal/sql/order"
	"mapreduce/mr/internal/sql/vector"
	"mapreduce/mr/internal/task/job"
)

// A KeyFilter drops most of the rows that a later join would find no match for, long before that join. It is a
// Bloom filter of the keys of the join's other side.
type KeyFilter struct {
	Keys []*expr.Expr
	Side Stored // its wanted columns are the keys
	// Size is about how many bytes the filter takes.
	Size int64 `json:"-"`

	filter job.SideInput[*bloomFilter]
}

// A bloomFilter sets four bits of one word for each key.
type bloomFilter struct {
	words []uint64
	shift uint
}

func bitsOf(hash uint64) uint64 {
	return 1<<(hash>>8&63) | 1<<(hash>>14&63) | 1<<(hash>>20&63) | 1<<(hash>>26&63)
}

func (k *KeyFilter) newHasher(t *task) hasher {
	var terms []order.Term
	for _, key := range k.Keys {
		terms = append(terms, order.Term{Type: key.Type})
	}
	return hasher{Encoder: order.NewEncoder(terms, order.ByBytes, t.env.Zone)}
}

func (k *KeyFilter) load(t *task, files []input.Reader) (*bloomFilter, error) {
	f := &bloomFilter{}
	f.words, f.shift = newWords(k.Size / 16)
	decoder, keys := k.Side.newDecoder(), k.newHasher(t)
	return f, eachBlock(files, func(block string) error {
		decoder.Load(block)
		for b := decoder.Next(); b != nil; b = decoder.Next() {
			keys.hash(b.Columns, b.Rows, f.words, f.shift)
			for _, hash := range keys.hashes {
				f.words[hash>>f.shift] |= bitsOf(hash)
			}
		}
		return t.attempt.Meter.Step()
	})
}

type keyFilter struct {
	link
	*bloomFilter
	program *expr.Program
	keys    hasher
	rows    []int32
}

func (k *KeyFilter) open(t *task, next consumer) (consumer, error) {
	filter, err := k.filter.Get(t.attempt, k.Side.Tag, func(files []input.Reader) (*bloomFilter, error) { return k.load(t, files) })
	return &keyFilter{link{task: t, next: next}, filter, expr.Compile(t.env, k.Keys...), k.newHasher(t), nil}, err
}

func (f *keyFilter) push(b *vector.Batch) error {
	keys := f.program.Run(b, nil)
	if len(f.program.Faults) > 0 { // The join will report those of the rows that reach it.
		return f.next.push(b)
	}
	f.keys.hash(keys, b.Rows, f.words, f.shift)
	f.rows = f.rows[:0]
	for row, hash := range f.keys.hashes {
		if wanted := bitsOf(hash); f.words[hash>>f.shift]&wanted == wanted {
			f.rows = append(f.rows, int32(row))
		}
	}
	return f.pushRows(b, f.rows)
}
