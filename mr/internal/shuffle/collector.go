package shuffle

import "mapreduce/mr/internal/sys"

const (
	batchSize = 64
	// trialGroups is how many keys are seen before judging whether they repeat.
	trialGroups = 1 << 16
)

// A pair is an emitted record on its way to the table.
type pair struct {
	tag
	hash   uint64
	number Number
}

// A Collector takes one map task's records, and spills them when memory is
// full. Emitting cannot fail: an error stops the workspace's meter instead.
type Collector struct {
	batch   [batchSize]pair
	keys    [batchSize]string // of the pairs with long keys
	values  [batchSize]string // unless the table combines
	batched int
	table   table
	buffer  buffer
	ws      *Workspace

	onTrial bool  // no sort has shown yet whether keys repeat
	held    int   // records taken since the last spill
	spilled int64 // and before it
	spills  []File
	keyBuf  [16]byte
	touched uint64
}

// NewCollector returns a collector that has the workspace's memory until Finish.
func (ws *Workspace) NewCollector(rules *Rules) *Collector {
	c := &Collector{ws: ws, onTrial: true, buffer: buffer{Memory: ws.Memory, rules: rules}}
	c.table = table{buffer: &c.buffer, combine: rules.CombineNumbers}
	c.buffer.reset()
	c.table.open()
	return c
}

// Records returns how many records the collector has taken, once it has finished.
func (c *Collector) Records() int64 { return c.spilled + int64(c.held) }

// EmitString takes a record of a job whose values are strings.
func (c *Collector) EmitString(key, value string) {
	if c.table.slots == nil && c.batched == 0 && c.buffer.add(key, value) {
		c.held++
		return
	}
	c.values[c.batched%batchSize] = value
	c.enqueue(key, 0)
}

// NumberEmitter returns the function that takes the records of a job whose values are numbers.
func (c *Collector) NumberEmitter() func(key string, value Number) {
	if c.table.combine != nil {
		return c.enqueue
	}
	return func(key string, value Number) { c.EmitString(key, c.buffer.rules.Values.Format(value)) }
}

func (c *Collector) enqueue(key string, number Number) {
	i := uint(c.batched) % batchSize
	var t tag
	if uint(len(key)-1) < maxShortKey && sys.CanLoad16(key) {
		lo, hi := sys.Load16(key)
		t = shortTag(lo, hi, len(key))
	} else {
		t, c.keys[i] = tagOf(key), key
	}
	c.batch[i] = pair{t, t.hash(), number}
	if c.batched++; c.batched == batchSize {
		c.flushBatch()
	}
}

// flushBatch first loads each pair's slot in a loop that waits for none of
// them, so that the cache misses overlap.
func (c *Collector) flushBatch() {
	batch := c.batch[:c.batched]
	c.batched = 0
	slots, shift, combine := c.table.slots, c.table.shift&63, c.table.combine
	if slots != nil {
		sum := c.touched
		for i := range batch {
			sum += slots[batch[i].hash>>shift].hi
		}
		c.touched = sum
	}
	for i := range batch {
		p := &batch[i]
		if index := p.hash >> shift; index < uint64(len(slots)) {
			if s := &slots[index]; s.lo == p.lo && s.hi == p.hi && p.hi != longKey {
				if combine != nil {
					s.value = combine(s.value, p.number)
					c.held++
					continue
				}
				if c.table.extend(s, c.values[i]) {
					c.held++
					continue
				}
			}
		}
		c.add(p, c.keys[i], c.values[i])
		slots, shift = c.table.slots, c.table.shift&63
	}
}

// add is the general way in for a pair. key is set only if it is long.
func (c *Collector) add(p *pair, key, value string) {
	if p.hi != longKey {
		key = p.shortKey(&c.keyBuf)
	}
	for {
		if c.table.slots != nil && c.addGrouped(p, key, value) {
			return
		}
		if c.table.combine != nil {
			value = c.table.spell(p.number)
		}
		if c.table.slots == nil && c.buffer.add(key, value) {
			c.held++
			return
		}
		if c.held == 0 {
			c.spillAlone(key, value)
			return
		}
		c.spill()
	}
}

func (c *Collector) addGrouped(p *pair, key, value string) bool {
	t := &c.table
	s := t.find(p, key)
	switch {
	case s.hi == 0:
		if !t.insert(s, p, key, value) {
			return false
		}
	case t.combine != nil:
		s.value = t.combine(s.value, p.number)
	case !t.extend(s, value):
		return false
	}
	c.held++
	if c.onTrial && t.groups == trialGroups && c.held-t.groups < trialGroups/64 {
		// So few repeats mean more distinct keys than any table would hold.
		t.drain()
	} else if t.crowded() {
		t.grow()
	}
	return true
}
