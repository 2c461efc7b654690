// Package aggregate computes GROUP BY in two halves, with the shuffle between them.
//
// In a map, a [Combiner] folds rows into a table of groups. When the table is full, and at the end, it emits a
// partial result for each group. In a reduce, a [Merger] adds up each group's partial results.
//
// Some aggregates cannot be folded, since they need the values themselves. Each of those has a stream of its own
// in the shuffle, called a pile. For SELECT city, count(*), median(age), count(DISTINCT job), a reduce reads:
//
//	stream 0   Oslo|2|      Oslo|1|                  a partial count from each map
//	stream 1   Oslo|30 41|  Oslo|35|                 every age, in a pack from each map
//	stream 2   Oslo|cook|   Oslo|cook|   Oslo|vet|   the jobs, sorted, so that repeats are neighbours
//
// So no group need fit in memory.
package aggregate

import (
	"slices"
	"time"

	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/sql/order"
	"mapreduce/mr/internal/sql/vector"
)

// NoFilter is the Filter of a call that has none.
const NoFilter = -1

// A Call is one aggregate in a query. It names columns by their indexes in the input.
type Call struct {
	Name     string
	Args     []int
	Types    []vector.Type // of Args
	OrderBy  []int
	Order    []order.Term // for each of OrderBy
	Filter   int          // a boolean column, or NoFilter
	Distinct bool
	Constant string // a quantile's fraction, or the separator of string_agg
	Source   string // the call's text, for messages
}

// An Env is what an aggregate needs beside its rows.
type Env struct {
	Zone *time.Location
	order.Space
}

func (e Env) part(name string, parts int) Env { return Env{e.Zone, e.Part(name, parts)} }

// An accumulator computes one aggregate for groups that are numbered from 0.
type accumulator interface {
	// grow makes room for n groups. A new group has no rows.
	grow(n int)
	// add takes some rows. groups has the group of each.
	add(groups []int32, args []*vector.Vector) error
	// results returns the result of each of the first n groups.
	results(n int) (*vector.Vector, error)
	// reset forgets all groups.
	reset() error
	close() error
}

// A folder is an accumulator whose state for a group is small, and can be merged with another.
type folder interface {
	accumulator
	stepper
	partTypes() []vector.Type
	// parts returns the state of a range of groups, as columns of those types.
	parts(start, end int) []*vector.Vector
	// merge takes rows that parts has made.
	merge(groups []int32, parts []*vector.Vector) error
	// size returns about how many bytes the state takes.
	size() int
}

// Folds reports whether a map can fold the call's rows into a partial result.
func (c *Call) Folds() bool {
	f := Lookup(c.Name)
	return f.newFolder != nil && (!c.Distinct || f.IgnoresRepeats)
}

func (c *Call) newAccumulator(env Env) (accumulator, error) {
	f := Lookup(c.Name)
	if f.newFolder != nil {
		return f.newFolder(c, env.Zone), nil
	}
	return f.newCollector(c, env)
}

// A Grouping is what a GROUP BY asks for. The keys are the first columns of its input. Its result has the keys,
// and then a column for each call.
type Grouping struct {
	Keys  []order.Term
	Calls []Call
}

// A pile is the rows that some calls need unfolded.
type pile struct {
	*Call       // the first of them
	calls []int // their indexes
}

func (g *Grouping) piles() (piles []pile) {
	for i := range g.Calls {
		c := &g.Calls[i]
		if c.Folds() {
			continue
		}
		index := slices.IndexFunc(piles, func(p pile) bool { return p.hasRowsOf(c) })
		if index < 0 {
			index = len(piles)
			piles = append(piles, pile{Call: c})
		}
		piles[index].calls = append(piles[index].calls, i)
	}
	return piles
}

func (p pile) hasRowsOf(c *Call) bool {
	return slices.Equal(p.Args, c.Args) && slices.Equal(p.OrderBy, c.OrderBy) && slices.Equal(p.Order, c.Order) &&
		p.Filter == c.Filter && p.Distinct == c.Distinct && Lookup(p.Name).keepsNulls == Lookup(c.Name).keepsNulls &&
		p.isPacked() == c.isPacked()
}

// isPacked reports whether the call's pile goes through a [packer].
func (c *Call) isPacked() bool {
	return Lookup(c.Name).takesFloats && !c.Distinct && len(c.OrderBy) == 0
}

func typesOf(terms []order.Term) []vector.Type {
	types := make([]vector.Type, len(terms))
	for i, term := range terms {
		types[i] = term.Type
	}
	return types
}

func termsOf(types []vector.Type) []order.Term {
	terms := make([]order.Term, len(types))
	for i, t := range types {
		terms[i].Type = t
	}
	return terms
}

// Layout describes the rows that a Combiner emits. Each starts with the keys. Those of stream 0 go on with the
// partial results, and those of a pile with what it is ordered by, and then the arguments or their pack.
func (g *Grouping) Layout() order.Layout {
	folded := order.Stream{Types: typesOf(g.Keys)}
	for i := range g.Calls {
		if c := &g.Calls[i]; c.Folds() {
			folded.Types = append(folded.Types, Lookup(c.Name).newFolder(c, time.UTC).partTypes()...)
		}
	}
	layout := order.Layout{Group: g.Keys, Mode: order.AsTyped, Streams: []order.Stream{folded}}
	for _, p := range g.piles() {
		stream := order.Stream{Types: slices.Concat(typesOf(g.Keys), typesOf(p.Order), p.Types), Order: p.Order}
		if p.Distinct {
			stream.Order, stream.Mode = slices.Concat(p.Order, termsOf(p.Types)), order.AsTyped
		} else if p.isPacked() {
			stream.Types = append(typesOf(g.Keys), textType)
		}
		layout.Streams = append(layout.Streams, stream)
	}
	return layout
}

// extend returns s with zero values added, so that it has at least n.
func extend[T any](s []T, n int) []T {
	if n > cap(s) {
		return append(sys.Scattered[T](max(n, 2*cap(s)))[:0], s...)[:n]
	}
	return append(s, make([]T, max(n-len(s), 0))...)
}
