package aggregate

import (
	"math"
	"slices"
	"strings"
	"time"

	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/sql/order"
	"mapreduce/mr/internal/sql/rows"
	"mapreduce/mr/internal/sql/vector"
)

// A preference says which row of a group a chooser keeps. least and greatest go by the last argument, and first and
// last by the call's ORDER BY, and then by the order of the input.
type preference uint8

const (
	least preference = iota
	greatest
	first
	last
)

func (p preference) String() string { return [...]string{"least", "greatest", "first", "last"}[p] }

// prefers reports whether a later row replaces the one that is kept, given how their keys compare.
func (p preference) prefers(order int) bool {
	switch p {
	case greatest:
		return order > 0
	case last:
		return order >= 0
	}
	return order < 0
}

// A chooser keeps one row of each group. Its result is that row's first argument, as it was typed.
type chooser struct {
	inMemory
	loaded
	prefer     preference
	keepsNulls bool
	types      []vector.Type // of the arguments, and then of the call's ORDER BY
	arguments  int
	keyStart   int // the first of those columns that the key is made of
	keys       *order.Encoder
	firsts     *order.Encoder // for the key's first column alone; nil if there is none

	choices []choice
	bytes   int // held by the choices

	// These are scratch space for one batch.
	contenders       []int32
	theirGroups      []int32
	narrower         vector.Selector
	changed, winners []int32
	selector         vector.Selector
	encoder          rows.Encoder
	text             []byte
	decoder          *rows.Decoder
	isChosen         vector.Vector
}

// A choice is the row that a group has chosen so far.
type choice struct {
	stored    []byte // its key, and then the row; empty if there is none
	keyLength int32
	pending   int32 // if not 0, a row of the current batch has won, and this is its index plus 1
	// best is the highest score that the group has had; see narrow.
	best uint64
}

const choiceSize = 40

func chooserFor(prefer preference, keepsNulls bool) func(*Call, *time.Location) folder {
	return func(call *Call, zone *time.Location) folder {
		c := &chooser{prefer: prefer, keepsNulls: keepsNulls, arguments: len(call.Types), keyStart: len(call.Types)}
		c.types = slices.Concat(call.Types, typesOf(call.Order))
		terms, mode := call.Order, order.ByValue
		if prefer < first {
			c.keyStart--
			terms, mode = termsOf(c.types[c.keyStart:]), order.AsTyped
		}
		c.keys = order.NewEncoder(terms, mode, zone)
		if len(terms) > 0 {
			c.firsts = order.NewEncoder(terms[:1], order.ByValue, zone)
		}
		c.decoder = rows.NewDecoder(c.types, rows.Span(0, len(c.types)))
		return c
	}
}

func (c *chooser) grow(n int) { c.choices = extend(c.choices, n) }
func (c *chooser) size() int  { return choiceSize*len(c.choices) + c.bytes }

// partTypes ends with a boolean, which is NULL for a group that has chosen no row.
func (c *chooser) partTypes() []vector.Type {
	return append(slices.Clip(c.types), vector.Computed(vector.Boolean))
}

func (c *chooser) reset() error {
	c.choices, c.bytes = c.choices[:0], 0
	return nil
}

func (c *chooser) add(groups []int32, args []*vector.Vector) error {
	if c.keepsNulls {
		c.choose(c.narrow(groups, args, neverNull, neverNull))
	} else {
		c.choose(c.narrow(groups, args, args[0], args[c.arguments-1]))
	}
	return nil
}

func (c *chooser) merge(groups []int32, parts []*vector.Vector) error {
	isChosen := parts[len(c.types)]
	c.choose(c.narrow(groups, parts[:len(c.types)], isChosen, isChosen))
	return nil
}

// narrow leaves out the rows that are NULL in x or y. If the key starts with a number or a time, that gives each row
// a score, and the rows that another has beaten by score are left out too. Few are then left to be compared in full.
func (c *chooser) narrow(groups []int32, columns []*vector.Vector, x, y *vector.Vector) ([]int32, []*vector.Vector) {
	var words []uint64
	if c.firsts != nil {
		words = c.firsts.Words(columns[c.keyStart], len(groups))
	}
	var flip uint64
	if c.prefer == least || c.prefer == first {
		flip = math.MaxUint64
	}
	c.contenders = c.contenders[:0]
	for row, group := range groups {
		if x.IsNull(row) || y.IsNull(row) || words != nil && words[row]^flip < c.choices[group].best {
			continue
		}
		if words != nil {
			c.choices[group].best = words[row] ^ flip
		}
		c.contenders = append(c.contenders, int32(row))
	}
	c.contenders = slices.DeleteFunc(c.contenders, func(row int32) bool {
		return words != nil && words[row]^flip < c.choices[groups[row]].best
	})
	if len(c.contenders) == len(groups) {
		return groups, columns
	}
	c.theirGroups = c.theirGroups[:0]
	for _, row := range c.contenders {
		c.theirGroups = append(c.theirGroups, groups[row])
	}
	return c.theirGroups, c.narrower.Select(&vector.Batch{Columns: columns}, c.contenders).Columns
}

// choose offers each row to its group.
func (c *chooser) choose(groups []int32, columns []*vector.Vector) {
	c.keys.Encode(columns[c.keyStart:], len(groups))
	c.changed = c.changed[:0]
	for row, group := range groups {
		kept := &c.choices[group]
		switch {
		case kept.pending != 0:
			if !c.prefer.prefers(strings.Compare(c.keys.Key(row), c.keys.Key(int(kept.pending-1)))) {
				continue
			}
		case len(kept.stored) > 0 &&
			!c.prefer.prefers(strings.Compare(c.keys.Key(row), sys.String(kept.stored[:kept.keyLength]))):
			continue
		default:
			c.changed = append(c.changed, group)
		}
		kept.pending = int32(row) + 1
	}
	c.storeWinners(columns)
}

func (c *chooser) storeWinners(columns []*vector.Vector) {
	c.winners = c.winners[:0]
	for _, group := range c.changed {
		c.winners = append(c.winners, c.choices[group].pending-1)
	}
	c.encoder.Encode(c.selector.Select(&vector.Batch{Columns: columns}, c.winners).Columns, len(c.winners))
	for i, group := range c.changed {
		kept, key := &c.choices[group], c.keys.Key(int(c.winners[i]))
		stored := append(slices.Grow(kept.stored[:0], len(key)+len(c.encoder.Row(i))), key...)
		c.bytes += cap(stored) - cap(kept.stored)
		*kept = choice{stored: append(stored, c.encoder.Row(i)...), keyLength: int32(len(key)), best: kept.best}
	}
}

func (c *chooser) parts(start, end int) []*vector.Vector {
	clear(c.isChosen.MakeInts(end-start, 0))
	c.text = c.text[:0]
	for i, kept := range c.choices[start:end] {
		c.text = append(c.text, kept.stored[kept.keyLength:]...)
		if len(kept.stored) == 0 {
			c.text = append(c.text, strings.Repeat(rows.Null, len(c.types))...)
			c.isChosen.SetNull(i)
		}
	}
	return append(slices.Clip(c.decoder.Decode(sys.String(c.text)).Columns), &c.isChosen)
}

func (c *chooser) results(n int) (*vector.Vector, error) { return c.parts(0, n)[0], nil }
