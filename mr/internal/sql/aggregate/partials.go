package aggregate

import (
	"strings"
	"time"

	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/sql/vector"
)

// Partials holds partial results of an aggregate that folds, in numbered slots. A window builds the result for
// each frame from a few of them. It ignores the call's Filter and Distinct.
type Partials struct{ folder folder }

// NewPartials returns Partials with no slots, or nil if the call's function needs a [Collector].
func (c *Call) NewPartials(zone *time.Location) *Partials {
	if f := Lookup(c.Name); f.newFolder != nil {
		return &Partials{f.newFolder(c, zone)}
	}
	return nil
}

// Grow adds empty slots until there are at least n.
func (p *Partials) Grow(n int) { p.folder.grow(n) }

// Load sets the arguments from which Add takes its rows. They must not change while they are in use.
func (p *Partials) Load(args []*vector.Vector) { p.folder.load(args) }

// Add adds a row to a slot, after those that it has.
func (p *Partials) Add(slot, row int) error { return p.folder.addRow(slot, row) }

// Clear empties a slot.
func (p *Partials) Clear(slot int) { p.folder.clear(slot) }

// Copy makes one slot the same as another.
func (p *Partials) Copy(into, from int) { p.folder.copy(into, from) }

// Append adds the rows of one slot to another, after those that it has.
func (p *Partials) Append(into, from int) error { return p.folder.append(into, from) }

// KeepsRows reports whether a slot holds a copy of one row's arguments, and so has no fixed size.
func (p *Partials) KeepsRows() bool {
	_, is := p.folder.(*chooser)
	return is
}

// Results returns the results of the first n slots, of which there are at most [vector.MaxRows].
func (p *Partials) Results(n int) (*vector.Vector, error) { return p.folder.results(n) }

// A stepper is the part of a folder that works on one group at a time. Its methods are those of [Partials].
type stepper interface {
	load(args []*vector.Vector)
	addRow(group, row int) error
	clear(group int)
	copy(into, from int)
	append(into, from int) error
}

// loaded is embedded by a stepper.
type loaded struct{ args []*vector.Vector }

func (l *loaded) load(args []*vector.Vector) { l.args = args }

func (c *counter) clear(group int)     { c.counts[group] = 0 }
func (c *counter) copy(into, from int) { c.counts[into] = c.counts[from] }

func (c *counter) addRow(group, row int) error {
	if len(c.args) == 0 || !c.args[0].IsNull(row) {
		c.counts[group]++
	}
	return nil
}

func (c *counter) append(into, from int) error {
	c.counts[into] += c.counts[from]
	return nil
}

func (s *summer) addRow(group, row int) error {
	v := s.args[0]
	if v.IsNull(row) || v.Form == vector.Ints && s.sums[group].addDigits(v.Ints[row], v.Scale) {
		return nil
	}
	return s.addNumber(int32(group), v.Number(row))
}

func (s *summer) clear(group int) {
	s.sums[group] = sum{}
	if s.hasFloats(group) {
		s.floats[group] = floatSum{}
	}
}

func (s *summer) copy(into, from int) {
	s.clear(into)
	s.sums[into] = s.sums[from]
	if s.hasFloats(from) {
		*s.floatsOf(int32(into)) = s.floats[from]
	}
}

func (s *summer) append(into, from int) error {
	total, other := &s.sums[into], &s.sums[from]
	if n := other.number(); !n.IsSmall() || !total.addDigits(int64(n.Lo), n.Scale) {
		if err := s.addExact(total, n); err != nil {
			return err
		}
	}
	total.tally += (other.count() - 1) * oneValue // The other sum has been counted as one value.
	if s.hasFloats(from) {
		s.floatsOf(int32(into)).addSum(&s.floats[from])
	}
	return nil
}

func (m *moments) addRow(group, row int) error {
	m.addValues(group, m.args, row)
	return nil
}

func (m *moments) clear(group int) {
	m.counts[group] = 0
	clear(m.sumsOf(group))
}

func (m *moments) copy(into, from int) {
	m.counts[into] = m.counts[from]
	copy(m.sumsOf(into), m.sumsOf(from))
}

func (m *moments) append(into, from int) error {
	m.counts[into] += m.counts[from]
	for place := range m.width {
		m.sumsOf(into)[place].addSum(&m.sumsOf(from)[place])
	}
	return nil
}

func (c *chooser) load(args []*vector.Vector) {
	c.args = args
	c.keys.Encode(args[c.keyStart:], args[0].Len())
	c.encoder.Encode(args, args[0].Len())
}

func (c *chooser) addRow(group, row int) error {
	if c.keepsNulls || !c.args[0].IsNull(row) && !c.args[c.arguments-1].IsNull(row) {
		c.offer(&c.choices[group], c.keys.Key(row), c.encoder.Row(row))
	}
	return nil
}

// clear lets go of a long row's memory, so that the slots do not all grow to the size of the longest.
func (c *chooser) clear(group int) {
	const mostKept = 256
	kept := &c.choices[group]
	*kept = choice{stored: kept.stored[:0]}
	if cap(kept.stored) > mostKept {
		kept.stored = nil
	}
}

func (c *chooser) copy(into, from int) {
	c.clear(into)
	kept, other := &c.choices[into], &c.choices[from]
	*kept = choice{stored: append(kept.stored, other.stored...), keyLength: other.keyLength}
}

func (c *chooser) append(into, from int) error {
	if other := &c.choices[from]; len(other.stored) > 0 {
		stored := sys.String(other.stored)
		c.offer(&c.choices[into], stored[:other.keyLength], stored[other.keyLength:])
	}
	return nil
}

func (c *chooser) offer(kept *choice, key, row string) {
	if len(kept.stored) == 0 || c.prefer.prefers(strings.Compare(key, sys.String(kept.stored[:kept.keyLength]))) {
		*kept = choice{stored: append(append(kept.stored[:0], key...), row...), keyLength: int32(len(key))}
	}
}

// A Collector computes an aggregate that does not fold, for one set of rows at a time. It ignores the call's Filter
// and Distinct.
type Collector struct {
	sequence *sequence
	values   *vector.Vector
}

// NewCollector returns an empty collector for a call that has no [Partials]. The caller must Close it.
func (c *Call) NewCollector(env Env) (*Collector, error) {
	s, err := Lookup(c.Name).newCollector(c, env)
	if err != nil {
		return nil, err
	}
	return &Collector{sequence: s}, nil
}

// Load is as for [Partials].
func (c *Collector) Load(args []*vector.Vector) {
	c.values = args[0]
	c.sequence.load(c.values)
}

// Add adds a row, after the others.
func (c *Collector) Add(row int) error {
	if c.values.IsNull(row) && !c.sequence.keepsNulls {
		return nil
	}
	c.sequence.isEmpty = false
	return c.sequence.collector.add(row)
}

// Result returns the result so far, as a cell of package rows. It is valid until the collector is used again.
func (c *Collector) Result() (string, error) { return c.sequence.openResult() }

// Clear forgets the rows that have been added.
func (c *Collector) Clear() error { return c.sequence.reset() }

// Close releases the collector's memory and files.
func (c *Collector) Close() error { return c.sequence.close() }
