package shuffle

import (
	"mapreduce/mr/internal/base/keyhash"
	"mapreduce/mr/internal/base/sys"
)

const (
	batchSize = 32
	// stringBatch is the batch for values that are no numbers. Each needs twice the
	// prefetches, and a processor drops those for which its queue has no room.
	stringBatch = 8
	// cachedBytes of records stay in the cache without help.
	cachedBytes = 256 << 10
	// trialGroups is how many keys are seen before judging whether they repeat. Unless
	// values combine, little is lost by judging wrongly, and so it is done sooner.
	trialGroups, shortTrialGroups = 1 << 16, 1 << 13
	// tooManyKeys is the number of distinct keys at which a hash table stops paying, since few records would find their key in it.
	tooManyKeys = 1 << 21
	// largeRecord bytes are too many to keep a ring full of.
	largeRecord = 64 << 10
)

// MostHeld is how many records a collector holds at most, before it has copied their strings.
const MostHeld = 2 * batchSize

// A pair is an emitted record on its way to the table.
type pair struct {
	key    string
	number Number
	hash   uint64
	tag
	value string // unless the table combines
}

// A Collector takes one map task's records, and spills them when memory is
// full. Emitting cannot fail: an error stops the workspace's meter instead.
//
// A probe of a large table misses the cache. So records wait in a ring of two
// batches: when one is full its slots are prefetched, and it goes into the table
// only after the job has filled the other. A value that is no number lies behind
// its slot, and is prefetched halfway through that wait.
type Collector struct {
	ring    [MostHeld]pair
	emitted uint              // records, since the ring was last empty
	turned  uint              // those of them that turnRing has taken
	offsets [batchSize]uint64 // of the newest batch's slots
	waiting []pair            // the batch that is being prefetched
	keyBuf  [16]byte          // room to put together a short key that does not fit in its tag
	table   table
	buffer  buffer
	ws      *Workspace

	trial   int64 // how many groups end the trial, or 0 once a sort has shown whether keys repeat
	held    int   // records taken since the last spill
	spilled int64 // and before it
	spills  []File
	tiers   []int // of each spill: how often its records have been merged
}

// NewCollector returns a collector that has the workspace's memory until Finish.
func (ws *Workspace) NewCollector(rules *Rules) *Collector {
	c := &Collector{ws: ws, trial: shortTrialGroups, buffer: buffer{Memory: ws.Memory, rules: rules}}
	if rules.Combines() {
		c.trial = trialGroups
	}
	c.table = table{buffer: &c.buffer, combine: rules.CombineNumbers, packed: rules.Packed}
	c.buffer.reset()
	c.table.open()
	return c
}

// Records returns how many records the collector has taken, once it has finished.
func (c *Collector) Records() int64 { return c.spilled + int64(c.held) }

// EmitString takes a record of a job whose values are strings.
func (c *Collector) EmitString(key, value string) {
	if c.table.slots == nil && c.emitted > 0 {
		c.Settle()
	}
	if c.table.slots == nil {
		if runsJobCode := c.buffer.rules.Partition != nil; runsJobCode && c.addGuarded(key, value) || !runsJobCode && c.buffer.add(key, value) {
			c.held++
			return
		}
	}
	p := &c.ring[c.emitted%uint(len(c.ring))]
	p.key, p.value = key, value
	if c.emitted++; c.emitted%stringBatch == 0 {
		c.turnRing()
	} else if c.emitted%stringBatch == stringBatch/2 {
		c.prefetchRecords(c.waiting)
	}
	if len(key)+len(value) >= largeRecord {
		c.Settle()
	}
}

func (c *Collector) addGuarded(key, value string) bool {
	defer stopOnPanic(c.ws.Meter)
	return c.buffer.add(key, value)
}

// NumberEmitter returns the function that takes the records of a job whose values are numbers.
// It leaves a short key out of the ring, since its tag says all.
// Were this inlined, the compiler would copy that function, and inline nothing into the copy.
//
//go:noinline
func (c *Collector) NumberEmitter() func(key string, value Number) {
	if c.table.combine == nil {
		return func(key string, value Number) { c.EmitString(key, c.buffer.rules.Values.Format(value)) }
	}
	return func(key string, value Number) {
		var t tag
		if uint(len(key)-1) < keyhash.MaxShort && sys.CanLoad16(key) {
			lo, hi := sys.Load16(key)
			t = shortTag(lo, hi, len(key))
		} else {
			t = tagOf(key)
			c.ring[c.emitted%MostHeld].key = key
		}
		p, hash := &c.ring[c.emitted%MostHeld], t.Mix(0)
		p.tag, p.hash, p.number = t, hash, value
		c.offsets[c.emitted%batchSize] = hash >> (c.table.shift & 63) * slotSize
		if c.emitted++; c.emitted%batchSize == 0 {
			c.turnRing()
		}
	}
}

// turnRing prefetches for the newest batch, and stores the one before it.
func (c *Collector) turnRing() {
	batch := c.ring[c.turned%uint(len(c.ring)):][:c.emitted-c.turned]
	c.turned = c.emitted
	if c.table.combine == nil {
		c.hashKeys(batch)
	}
	if slots := c.table.slots; slots != nil {
		sys.Prefetch(slots, c.offsets[:len(batch)])
		sys.Prefetch(slots[1:], c.offsets[:len(batch)]) // A probe that passes its first slot mostly ends at the next.
	}
	c.storeWaiting()
	c.waiting = batch
}

func (c *Collector) hashKeys(batch []pair) {
	for i := range batch {
		p := &batch[i]
		var t tag
		if uint(len(p.key)-1) < keyhash.MaxShort && sys.CanLoad16(p.key) {
			lo, hi := sys.Load16(p.key)
			t = shortTag(lo, hi, len(p.key))
		} else {
			t = tagOf(p.key)
		}
		p.tag, p.hash = t, t.Mix(0)
		c.offsets[i] = p.hash >> (c.table.shift & 63) * slotSize
	}
}

// Settle stores every record that has been emitted, and lets go of its strings.
// A short key may be all that keeps a long line in memory.
func (c *Collector) Settle() {
	if c.emitted > c.turned {
		c.turnRing()
	}
	c.prefetchRecords(c.waiting)
	c.storeWaiting()
	clear(c.ring[:min(c.emitted, uint(len(c.ring)))])
	c.emitted, c.turned = 0, 0
}

func (c *Collector) storeWaiting() {
	defer stopOnPanic(c.ws.Meter)
	batch := c.waiting
	c.waiting = nil
	if c.table.combine != nil {
		c.storeNumbers(batch)
	} else {
		c.store(batch)
	}
}

func (c *Collector) prefetchRecords(batch []pair) {
	if t := &c.table; t.slots != nil && t.buffer.used > cachedBytes {
		t.prefetchRecords(batch)
	}
}

func (c *Collector) storeNumbers(batch []pair) {
	c.prefetchRecords(batch) // for long keys
	for t := &c.table; len(batch) > 0; batch = batch[1:] {
		found := t.combineFound(batch)
		if c.held, batch = c.held+found, batch[found:]; len(batch) == 0 {
			return
		}
		if p := &batch[0]; p.Hi != longKey {
			p.key = shortKey(p.tag, &c.keyBuf)
		}
		c.add(&batch[0])
	}
}

func (c *Collector) store(batch []pair) {
	t := &c.table
	for i := range batch {
		p := &batch[i]
		if index := p.hash >> (t.shift & 63); index < uint64(len(t.slots)) {
			if s := &t.slots[index]; s.Lo == p.Lo && s.Hi == p.Hi && p.Hi != longKey {
				if t.packed != nil {
					t.combinePacked(s, p.value)
					c.held++
					continue
				}
				if t.extend(s, p.value) {
					c.held++
					continue
				}
			}
		}
		c.add(p)
	}
}

// add is the general way in for a pair.
func (c *Collector) add(p *pair) {
	key, value := p.key, p.value
	for {
		if c.table.slots != nil && c.addGrouped(p) {
			return
		}
		if c.table.combine != nil {
			value = c.table.formatNumber(p.number)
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

func (c *Collector) addGrouped(p *pair) bool {
	t := &c.table
	s := t.find(p)
	switch {
	case s.Hi == 0:
		if !t.insert(s, p) {
			return false
		}
	case t.combine != nil:
		s.value = t.combine(s.value, p.number)
	case t.packed != nil:
		t.combinePacked(s, p.value)
	case !t.extend(s, p.value):
		return false
	}
	c.held++
	// Among n keys drawn from k, about n*n/2k repeat.
	if n := int64(t.groups); n == c.trial && int64(c.held)-n < n*n/(2*tooManyKeys) {
		t.drain()
	} else if t.crowded() {
		t.grow()
	}
	return true
}
