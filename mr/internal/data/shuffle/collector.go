package shuffle

import (
	"mapreduce/mr/internal/base/keyhash"
	"mapreduce/mr/internal/base/sys"
)

const (
	batchSize = 32
	// stringBatch is the batch size for values that are not combined as numbers. It is smaller because each
	// such record needs twice the prefetches, and a processor drops prefetches when its queue is full.
	stringBatch = 8
	// cachedBytes is how many bytes of records fit in the processor's cache, and so need no prefetching.
	cachedBytes = 256 << 10
	// trialGroups is how many distinct keys the collector sees before it decides
	// whether keys repeat enough to be worth a hash table. A job that does not combine
	// loses little by a wrong decision, so it decides sooner, at shortTrialGroups.
	trialGroups, shortTrialGroups = 1 << 16, 1 << 13
	// tooManyKeys is the number of distinct keys at which a hash table stops paying,
	// since few records would find their key in it.
	tooManyKeys = 1 << 21
	// largeRecord is the size in bytes from which a record is stored at once, since a
	// ring full of such records would keep too much memory alive.
	largeRecord = 64 << 10
)

// MostHeld is the most emitted records whose strings a collector may still refer to without having copied them.
const MostHeld = 2 * batchSize

// A pair is an emitted record on its way to the table.
type pair struct {
	key    string
	number Number
	hash   uint64
	tag
	value string // unused if the table combines numbers
}

// A Collector takes one map task's records, and spills them when memory is
// full. Emitting cannot fail: an error stops the workspace's meter instead.
//
// A probe of a large hash table misses the cache. So records wait in a ring of two batches: when a batch is full
// its table slots are prefetched, and it is inserted only after the job has filled the other batch. A non-numeric
// value is stored in a record that the slot points to, and that record is prefetched halfway through the wait.
type Collector struct {
	ring    [MostHeld]pair
	emitted uint              // records emitted since the ring was last empty
	turned  uint              // how many of the emitted records turnRing has taken
	offsets [batchSize]uint64 // byte offsets of the newest batch's table slots, to prefetch
	waiting []pair            // the batch that is being prefetched
	keyBuf  [16]byte          // scratch space to rebuild a short key from its tag
	table   table
	buffer  buffer
	ws      *Workspace

	trial   int64 // the group count at which to judge whether keys repeat; 0 after the first spill
	held    int   // records taken since the last spill
	spilled int64 // records already written to spills
	spills  []File
	tiers   []int // for each spill, how many times its records have been merged
}

// NewCollector returns a collector that has sole use of the workspace's memory until Finish.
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

// NumberEmitter returns the function that takes the records of a job whose values are numbers. That function
// need not store a short key in the ring, since the key's tag holds all of its bytes. NumberEmitter must not
// be inlined: the compiler would copy the closure, and inline no calls within the copy.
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

// turnRing prefetches the table slots of the newest batch, and stores the previous batch.
func (c *Collector) turnRing() {
	batch := c.ring[c.turned%uint(len(c.ring)):][:c.emitted-c.turned]
	c.turned = c.emitted
	if c.table.combine == nil {
		c.hashKeys(batch)
	}
	if slots := c.table.slots; slots != nil {
		sys.Prefetch(slots, c.offsets[:len(batch)])
		// A probe that misses its first slot usually ends at the second, so prefetch the second too.
		sys.Prefetch(slots[1:], c.offsets[:len(batch)])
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

// Settle stores every record emitted so far, and drops the collector's references to the emitted
// strings. Otherwise a short key could keep the long input line that it was sliced from in memory.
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
	c.prefetchRecords(batch) // A long key must be compared with the copy in its record.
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

// add stores any pair, and spills first if memory is full. It is the slow path behind store and storeNumbers.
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
	// Among n keys drawn at random from k distinct keys, about n*n/2k are repeats. Fewer repeats
	// than expected for k = tooManyKeys mean that the table will not pay, so it is closed.
	if n := int64(t.groups); n == c.trial && int64(c.held)-n < n*n/(2*tooManyKeys) {
		t.drain()
	} else if t.crowded() {
		t.grow()
	}
	return true
}
