package aggregate

import (
	"slices"

	"mapreduce/mr/internal/data/shuffle"
	"mapreduce/mr/internal/sql/rows"
	"mapreduce/mr/internal/sql/vector"
)

// A Combiner is the map side of a GROUP BY: it folds rows into groups, and emits the rows of [Grouping.Layout].
type Combiner struct {
	keys   int
	memory int
	emit   func(stream int, b *vector.Batch) error
	groups trial
	folds  []*fold
	piles  []*piler
	// sizes counts each group's rows, to detect skew. It is nil unless the query has keys and piles, since only then
	// is a large group costly.
	sizes   *counter
	largest []shuffle.Hot // the largest group of each flush

	keyVectors []*vector.Vector
	out        vector.Batch
}

// A trial is a table that notices when it does not pay. If its first groups have almost no repeats, the input has
// more than any table could hold. It is then emptied after each batch, so that it stays in the cache.
type trial struct {
	*table
	rows      int // since it was emptied
	scattered bool
}

func (t *trial) note(rows int) {
	const trialGroups = 1 << 16
	t.rows += rows
	if t.scattered {
		t.scattered = t.rows-t.groups <= rows/8
	} else {
		t.scattered = t.groups >= trialGroups && t.rows-t.groups < t.groups/64
	}
}

func (t *trial) empty() {
	t.reset(t.scattered)
	t.rows = 0
}

// A feed picks a call's columns out of a batch, and the rows that pass its filter.
type feed struct {
	columns  []int
	filter   int
	picked   vector.Batch
	rows     []int32
	groups   []int32
	selector vector.Selector
}

// take returns the columns. It also returns which rows they have, unless they have all. It leaves out the rows
// that are NULL in required.
func (f *feed) take(b *vector.Batch, required *vector.Vector) (_ *vector.Batch, rows []int32) {
	f.picked.Rows, f.picked.Columns = b.Rows, f.picked.Columns[:0]
	for _, column := range f.columns {
		f.picked.Columns = append(f.picked.Columns, b.Columns[column])
	}
	if f.filter == NoFilter && len(required.Marks) == 0 {
		return &f.picked, nil
	}
	f.rows = append(f.rows[:0], vector.Range(0, b.Rows)...)
	if f.filter != NoFilter {
		passed, count := b.Columns[f.filter].Ints[:b.Rows], 0
		for row, passes := range passed {
			f.rows[count] = int32(row)
			if passes != 0 {
				count++
			}
		}
		f.rows = withoutNulls(f.rows[:count], b.Columns[f.filter])
	}
	f.rows = withoutNulls(f.rows, required)
	if len(f.rows) == b.Rows {
		return &f.picked, nil
	}
	return f.selector.Select(&f.picked, f.rows), f.rows
}

// takeGrouped is take for rows whose groups are known. It returns the groups of the rows that it has taken.
func (f *feed) takeGrouped(b *vector.Batch, required *vector.Vector, groups []int32) ([]int32, []*vector.Vector) {
	picked, rows := f.take(b, required)
	if rows == nil {
		return groups, picked.Columns
	}
	f.groups = f.groups[:0]
	for _, row := range rows {
		f.groups = append(f.groups, groups[row])
	}
	return f.groups, picked.Columns
}

func withoutNulls(rows []int32, v *vector.Vector) []int32 {
	if len(v.Marks) == 0 {
		return rows
	}
	return slices.DeleteFunc(rows, func(row int32) bool { return v.IsNull(int(row)) })
}

// neverNull is given to feed.take if no column is required.
var neverNull = &vector.Vector{}

// A fold is a call whose rows are folded in the map.
type fold struct {
	folder
	feed
}

// A piler passes on the rows of a pile.
type piler struct {
	pile
	feed
	packer   *packer // nil unless the pile is packed
	seen     trial   // for DISTINCT, the rows that have been passed on
	fresh    []int32
	selector vector.Selector
}

func (p *piler) rowsOf(b *vector.Batch) *vector.Batch {
	required := neverNull
	if !Lookup(p.Name).keepsNulls {
		required = b.Columns[p.Args[0]]
	}
	picked, _ := p.take(b, required)
	if !p.Distinct {
		return picked
	}
	next := int32(p.seen.groups)
	p.fresh = p.fresh[:0]
	for row, group := range p.seen.find(picked.Columns, picked.Rows) {
		if group == next {
			p.fresh = append(p.fresh, int32(row))
			next++
		}
	}
	p.seen.note(picked.Rows)
	if p.seen.scattered || p.seen.isFull() {
		p.seen.empty()
	}
	if len(p.fresh) == picked.Rows {
		return picked
	}
	return p.selector.Select(picked, p.fresh)
}

func (p *piler) size() int {
	if p.packer != nil {
		return p.packer.size()
	}
	return p.seen.size()
}

// NewCombiner returns a Combiner that passes its rows to emit.
func (g *Grouping) NewCombiner(env Env, emit func(stream int, b *vector.Batch) error) *Combiner {
	c := &Combiner{keys: len(g.Keys), memory: env.Memory, emit: emit, groups: trial{table: newTable(typesOf(g.Keys))}}
	for range g.Keys {
		c.keyVectors = append(c.keyVectors, &vector.Vector{})
	}
	for i := range g.Calls {
		if call := &g.Calls[i]; call.Folds() {
			inputs := feed{columns: slices.Concat(call.Args, call.OrderBy), filter: call.Filter}
			c.folds = append(c.folds, &fold{folder: Lookup(call.Name).newFolder(call, env.Zone), feed: inputs})
		}
	}
	streams := g.Layout().Streams[1:]
	for i, p := range g.piles() {
		inputs := feed{columns: slices.Concat(rows.Span(0, c.keys), p.OrderBy, p.Args), filter: p.Filter}
		c.piles = append(c.piles, &piler{pile: p, feed: inputs, seen: trial{table: newTable(streams[i].Types)}})
		if p.isPacked() {
			c.piles[i].columns, c.piles[i].packer = p.Args, &packer{}
		}
	}
	if c.keys > 0 && c.piles != nil {
		c.sizes = &counter{}
	}
	return c
}

// Add takes a batch of the grouping's input.
func (c *Combiner) Add(b *vector.Batch) error {
	groups := c.groups.find(b.Columns, b.Rows)
	c.groups.note(b.Rows)
	size := c.groups.size()
	for _, f := range c.folds {
		f.grow(c.groups.groups)
		if err := f.add(f.takeGrouped(b, neverNull, groups)); err != nil {
			return err
		}
		size += f.size()
	}
	if c.sizes != nil {
		c.sizes.grow(c.groups.groups)
		_ = c.sizes.add(groups, nil) // Counting cannot fail.
	}
	for i, p := range c.piles {
		if err := c.pileUp(i, b, groups); err != nil {
			return err
		}
		size += p.size()
	}
	// Slices that grow leave garbage behind, so they may fill only half of the memory.
	if 2*size > c.memory {
		return c.freeMemory()
	}
	if c.groups.isFull() || c.groups.scattered {
		return c.Flush()
	}
	return nil
}

// pileUp gives a batch to the pile with an index.
func (c *Combiner) pileUp(index int, b *vector.Batch, groups []int32) error {
	p := c.piles[index]
	if p.packer == nil {
		return c.emit(1+index, p.rowsOf(b))
	}
	groups, args := p.takeGrouped(b, b.Columns[p.Args[0]], groups)
	p.packer.add(groups, args[0])
	if p.packer.isFull(c.groups.groups) {
		return c.emitPacks(index)
	}
	return nil
}

// emitPacks empties the packer of the pile with an index, if it has one.
func (c *Combiner) emitPacks(index int) error {
	packer := c.piles[index].packer
	if packer == nil {
		return nil
	}
	packer.sort(c.groups.groups)
	return c.eachBatchOfKeys(func(start int, keys *vector.Batch) error {
		return packer.emitPacks(start, keys, func(packs *vector.Batch) error { return c.emit(1+index, packs) })
	})
}

// eachBatchOfKeys visits the keys of all groups. start is the number of the batch's first group.
func (c *Combiner) eachBatchOfKeys(visit func(start int, keys *vector.Batch) error) error {
	for start := 0; start < c.groups.groups; start += vector.MaxRows {
		end := min(start+vector.MaxRows, c.groups.groups)
		c.groups.keys(c.keyVectors, start, end)
		c.out.Rows, c.out.Columns = end-start, append(c.out.Columns[:0], c.keyVectors...)
		if err := visit(start, &c.out); err != nil {
			return err
		}
	}
	return nil
}

// freeMemory is Flush, except that it also shrinks the tables whose slots alone would soon fill the memory again.
func (c *Combiner) freeMemory() error {
	err := c.Flush()
	share := c.memory / (4 * (1 + len(c.piles)))
	c.groups.reset(c.groups.size() > share)
	for _, p := range c.piles {
		p.seen.empty()
		p.seen.reset(p.seen.size() > share)
	}
	return err
}

// Flush emits every group so far, and forgets them.
func (c *Combiner) Flush() error {
	err := c.eachBatchOfKeys(func(start int, b *vector.Batch) error {
		for _, f := range c.folds {
			b.Columns = append(b.Columns, f.parts(start, start+b.Rows)...)
		}
		return c.emit(0, b)
	})
	if err != nil {
		return err
	}
	for index := range c.piles {
		if err := c.emitPacks(index); err != nil {
			return err
		}
	}
	if c.sizes != nil && c.groups.groups > 0 {
		c.noteLargestGroup()
	}
	c.groups.empty()
	for _, f := range c.folds {
		if err := f.reset(); err != nil {
			return err
		}
	}
	return nil
}

func (c *Combiner) noteLargestGroup() {
	var largest int
	var most, rival int64
	for group, size := range c.sizes.counts {
		if size > most {
			largest, most, rival = group, size, most
		} else {
			rival = max(rival, size)
		}
	}
	var encoder rows.Encoder
	c.groups.keys(c.keyVectors, largest, largest+1)
	encoder.Encode(c.keyVectors, 1)
	hot := shuffle.NewHot(encoder.Text(), most, rival)
	hot.Rows = int64(c.groups.rows)
	c.largest = append(c.largest, hot)
	c.sizes.counts = c.sizes.counts[:0]
}

// Hot returns the group with the most rows among those flushed so far, with its keys as a row of package rows. It
// returns nil if nothing was flushed, or if a large group costs its reduce no more than a small one.
func (c *Combiner) Hot() *shuffle.Hot {
	if c.largest == nil {
		return nil
	}
	return new(shuffle.Hottest(c.largest))
}
