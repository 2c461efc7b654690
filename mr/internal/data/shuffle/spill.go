package shuffle

import (
	"cmp"
	"slices"
)

// mostEarlier is how many spills a map may leave unmerged. Unless values combine,
// merging so few spills would copy every record and save the reduces very little.
const mostEarlier = 3

// Finish writes the task's output file at path. Any spills are either merged into
// that file, or listed in its Earlier field.
func (c *Collector) Finish(path string) (file File, err error) {
	c.Settle()
	if len(c.spills) == 0 || len(c.spills) <= mostEarlier && !c.buffer.rules.Combines() {
		if file, _, err = c.writeHeld(path); err == nil {
			file.Earlier, c.spills = c.spills, nil
		}
		return file, err
	}
	if c.held > 0 {
		c.spill()
	}
	defer func() { err = cmp.Or(err, c.Discard()) }()
	return c.mergeSpills(path, c.spills)
}

func (c *Collector) mergeSpills(path string, spills []File) (File, error) {
	rules := c.buffer.rules
	return c.ws.writeFile(path, rules, func(w *writer) error {
		for partition := range rules.Partitions {
			if err := c.ws.copyMerged(w, rules, Segments(spills, partition)); err != nil {
				return err
			}
		}
		return c.ws.Meter.Err()
	})
}

// Discard removes the spills.
func (c *Collector) Discard() error { return c.removeSpills(0) }

func (c *Collector) removeSpills(from int) error {
	var paths []string
	for _, spill := range c.spills[from:] {
		paths = append(paths, spill.Path)
	}
	c.spills, c.tiers = slices.Delete(c.spills, from, len(c.spills)), c.tiers[:from]
	return removeAll(paths)
}

func (c *Collector) writeHeld(path string) (file File, keys int, err error) {
	if err := c.ws.Meter.Err(); err != nil {
		return File{}, 0, err
	}
	c.table.drain()
	file, err = c.ws.writeFile(path, c.buffer.rules, func(w *writer) (err error) {
		keys, err = c.buffer.writeSorted(w, c.ws.Meter)
		return cmp.Or(err, c.ws.Meter.Err())
	})
	return file, keys, err
}

// spill writes the records in memory to a temporary file, and empties the buffer. Later
// records are grouped in the hash table only if the keys in this spill repeated enough.
func (c *Collector) spill() {
	file, keys, err := c.writeHeld(c.ws.tempPath())
	c.keep(file, err)
	repeated := 4*keys < 3*c.held
	c.spilled += int64(c.held)
	c.held, c.trial, c.table.slots = 0, 0, nil
	c.buffer.reset()
	if repeated {
		c.table.open()
	}
}

// spillAlone writes a record that is too large for the buffer to a spill file of its own.
func (c *Collector) spillAlone(key, value string) {
	rules := c.buffer.rules
	if c.spilled++; rules.Packed != nil {
		value = string(rules.Packed.AppendJSON(nil, value))
	}
	c.keep(c.ws.writeFile(c.ws.tempPath(), rules, func(w *writer) error {
		w.key(rules.partitionOf(key)+rangeOf(rules.Ranges, key), key)
		w.value(value)
		return c.ws.Meter.Err()
	}))
}

// keep records a new spill, or stops the meter if err is set. Once a tier has as many
// spills as one merge can read, keep merges them into one spill of the next tier. This
// bounds the number of spills, whose partition indexes take memory outside the budget.
func (c *Collector) keep(spill File, err error) {
	for tier := 0; err == nil; tier++ {
		c.spills, c.tiers = append(c.spills, spill), append(c.tiers, tier)
		first := len(c.spills) - c.ws.Memory.fanIn
		if first < 0 || c.tiers[first] != tier {
			return
		}
		if spill, err = c.mergeSpills(c.ws.tempPath(), c.spills[first:]); err == nil {
			err = c.removeSpills(first)
		}
	}
	c.ws.Meter.Stop(err)
}
