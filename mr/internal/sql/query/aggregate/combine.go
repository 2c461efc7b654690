package aggregate

import (
	"errors"
	"slices"

	"mapreduce/mr/internal/data/shuffle"
	"mapreduce/mr/internal/sql/query/value"
	"mapreduce/mr/internal/task/job"
)

// A Combiner is the map side of a GROUP BY: it folds records into groups, and emits each group's partial results.
type Combiner struct {
	*Grouping
	memory regions
	table  *table
	keys   [][]value.Cell // each GROUP BY key's values for the current batch
	states []*state
	emit   func(key, value []byte)
	rows   int // input rows added since the last flush
	// scattered says that groups hardly repeat. Each batch is then flushed by itself, while it is in the cache.
	scattered bool
	// sizes counts each group's input rows, to detect skew. It is nil unless the query has keys and
	// sends a group's individual values to its reduce, since only then is a large group costly.
	sizes   *state
	largest []shuffle.Hot // the largest group of each flush

	// The remaining fields are scratch space for Flush.
	cells      []value.Cell
	rooms      [][16]byte
	key, words []byte
}

// NewCombiner returns a Combiner that passes its partial results to emit, which
// must not retain its arguments. The caller must Close the Combiner.
func (g *Grouping) NewCombiner(emit func(key, value []byte)) (*Combiner, error) {
	c := &Combiner{Grouping: g, emit: emit, cells: make([]value.Cell, len(g.Keys)+1), rooms: make([][16]byte, len(g.Keys)+1)}
	for range g.Keys {
		c.keys = append(c.keys, make([]value.Cell, batchRows))
	}
	offset := len(g.Keys) * tagWords
	for i := range g.Aggregates {
		s := newState(&g.Aggregates[i], offset)
		switch room := g.Budget/sampleSize*sampleSize + batchRows*sampleSize; s.Function {
		case CountDistinct:
			s.distinct = newTable(&c.memory, len(g.Keys)+1, 0, g.Budget)
		case Quantile:
			s.samples, s.sorted = reserve[sample](&c.memory, room), reserve[sample](&c.memory, room)
		}
		c.states, offset = append(c.states, s), offset+stateWords[s.Function]
	}
	if len(g.Keys) > 0 && g.pilesUp() {
		c.sizes = newState(&Aggregate{Function: CountRows}, offset)
		offset += stateWords[CountRows]
	}
	if c.table = newTable(&c.memory, len(g.Keys), max(offset, 1)-len(g.Keys)*tagWords, g.Budget); c.memory.err != nil {
		return nil, errors.Join(c.memory.err, c.Close())
	}
	return c, nil
}

func (c *Combiner) tables(visit func(*table)) {
	visit(c.table)
	for _, s := range c.states {
		if s.distinct != nil {
			visit(s.distinct)
		}
	}
}

// Close releases the combiner's memory.
func (c *Combiner) Close() error { return c.memory.release() }

// Read evaluates the keys and arguments for some rows of the batch. It changes no
// group, so if some rows turn out to be bad it can be called again without them.
func (c *Combiner) Read(rows []int) {
	for k, key := range c.Keys {
		key.Cells(rows, c.keys[k])
	}
	for _, s := range c.states {
		if s.numbers != nil {
			s.Argument.Numbers(rows, s.numbers)
		} else if s.cells != nil {
			s.Argument.Cells(rows, s.cells)
		}
	}
}

// Add folds the n rows that were read last into their groups.
func (c *Combiner) Add(n int) error {
	found, size, full := c.table.find(c.keys, n), 0, false
	for _, s := range c.states {
		if s.distinct != nil {
			s.distinct.find(append(slices.Clip(c.keys), s.cells), n)
		} else if !s.update(c.table, found) {
			return s.overflow()
		}
		size += 2 * len(s.samples) * sampleSize
	}
	if c.sizes != nil {
		c.sizes.update(c.table, found)
	}
	c.tables(func(t *table) { size, full = size+t.size(), full || t.isFull() })
	// If the first trialGroups groups have almost no repeats, the input has more groups than any table could hold.
	const trialGroups = 1 << 16
	if c.rows += n; c.scattered {
		c.scattered = c.rows-c.table.groups <= batchRows/8
	} else {
		c.scattered = c.table.groups >= trialGroups && c.rows-c.table.groups < trialGroups/64
	}
	if size > c.Budget || full || c.scattered {
		return c.Flush()
	}
	return nil
}

// Flush emits every group so far, and forgets them.
func (c *Combiner) Flush() error {
	t := c.table
	for _, s := range c.states {
		s.sortSamples(t)
	}
	for group := 1; group <= t.groups; group++ {
		row := t.row(group)
		words, ok := c.appendKeyWords(c.words[:0], c.encodeKey(t, row)), true
		for _, s := range c.states {
			if words, ok = s.appendWords(words, t, row); !ok {
				return s.overflow()
			}
		}
		c.words = words
		c.emit(c.key, words)
		for i, s := range c.states {
			if s.Function == Quantile {
				c.emitSamples(i, s.takeSamples(row))
			}
		}
	}
	for i, s := range c.states {
		if s.distinct != nil {
			c.emitDistinct(i, s.distinct)
		}
	}
	if c.sizes != nil && t.groups > 0 {
		c.largest = append(c.largest, c.largestGroup())
	}
	c.tables(func(t *table) { t.empty(c.scattered) })
	c.rows = 0
	return nil
}

// largestGroup returns the group with the most rows since the last flush.
func (c *Combiner) largestGroup() shuffle.Hot {
	var largest []uint64
	var most, rival int64
	for group := 1; group <= c.table.groups; group++ {
		row := c.table.row(group)
		if size := int64(row[c.sizes.offset]); size > most {
			largest, most, rival = row, size, most
		} else {
			rival = max(rival, size)
		}
	}
	c.encodeKey(c.table, largest)
	hot := shuffle.NewHot(string(c.key), most, rival)
	hot.Rows = int64(c.rows)
	return hot
}

// Hot returns the group with the most rows among the groups flushed so far. It returns nil
// if nothing was flushed, or if a large group costs its reduce no more than a small group.
func (c *Combiner) Hot() *shuffle.Hot {
	if c.largest == nil {
		return nil
	}
	return new(shuffle.Hottest(c.largest))
}

// appendKeyWords appends what a reduce needs to rebuild the group's key cells: only their
// forms if their texts can be decoded from the shuffle key, and otherwise the whole cells.
func (c *Combiner) appendKeyWords(words []byte, decodable bool) []byte {
	if decodable {
		words = append(words, speltOut)
	}
	for _, cell := range c.cells[:len(c.Keys)] {
		if decodable {
			words = append(words, cell.Form.Mark())
		} else {
			words = cell.AppendWord(words)
		}
	}
	return words
}

// encodeKey sets c.cells to the key cells of a row, and c.key to the shuffle key of the
// row's group. It reports whether [value.CutOrder] can decode the cells from c.key.
func (c *Combiner) encodeKey(t *table, row []uint64) (decodable bool) {
	for k := range t.keys {
		c.cells[k] = t.cell(row[k*tagWords:], &c.rooms[k])
	}
	if c.key, decodable = appendKey(c.key[:0], c.cells[:len(c.Keys)], c.Descending); c.HasSubkeys() {
		c.key = append(c.key, job.JoinGrouped("", "")...) // The key has no zero byte to escape.
	}
	return decodable
}

func (c *Combiner) emitSamples(index int, samples []sample) {
	const perValue = 1024
	for chunk := range slices.Chunk(samples, perValue) {
		c.words = appendIndex(c.words[:0], index)
		for _, s := range chunk {
			c.words = append(s.number().Append(c.words), ' ')
		}
		c.emit(c.key, c.words)
	}
}

func (c *Combiner) emitDistinct(index int, t *table) {
	for group := 1; group <= t.groups; group++ {
		c.encodeKey(t, t.row(group))
		if cell := c.cells[len(c.Keys)]; cell.Form != value.Null {
			c.key = append(appendIndex(c.key, index), cell.Text...)
			c.emit(c.key, nil)
		}
	}
}
