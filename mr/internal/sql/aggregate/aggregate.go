// Package aggregate computes GROUP BY in two halves, with the shuffle between them.
//
// In a map, a [Combiner] folds records into a table of groups. When the table is
// full, and at the end, it emits what it has of each group. In a reduce, a [Merger]
// adds those parts up. For SELECT city, avg(age), median(age), count(DISTINCT job):
//
//	key                 value
//	tOslo␣              ='#2 #71         the form of each key, then the count and the sum
//	tOslo␣              1 30 41          the values for aggregate 1, the median
//	tOslo␣ then 2 cook                   a key of its own for each value of aggregate 2
//
// So no group need fit in memory: the shuffle's sort finds the distinct values,
// and a median's values go to a file if they are many.
package aggregate

import (
	"fmt"
	"slices"
	"strconv"

	"mapreduce/mr/internal/data/record"
	"mapreduce/mr/internal/data/sortkey"
	"mapreduce/mr/internal/sql/eval"
	"mapreduce/mr/internal/sql/value"
)

const batchRows = record.BatchRows

// A Function is a kind of aggregate.
type Function uint8

// The functions.
const (
	CountRows Function = iota
	Count
	CountDistinct
	Sum
	Average
	Min
	Max
	Deviation
	Quantile
)

// An Aggregate is one call in a query.
type Aggregate struct {
	Function Function
	Argument *eval.Expr // nil for CountRows
	Fraction string     // of a Quantile, as a decimal from 0 to 1
	Source   string     // the call's text, for messages
}

func (a *Aggregate) overflow() error { return fmt.Errorf("%s %w", a.Source, value.ErrOverflow) }

// A Grouping is what a query asks for.
type Grouping struct {
	Keys       []*eval.Expr
	Descending []bool // for each key
	Aggregates []Aggregate
	// Budget is about how many bytes a Combiner or a Merger may hold.
	Budget int
}

// HasSubkeys reports whether a group may have several keys in the shuffle. All are then as [job.JoinGrouped] makes them.
func (g *Grouping) HasSubkeys() bool {
	for _, a := range g.Aggregates {
		if a.Function == CountDistinct {
			return true
		}
	}
	return false
}

// pilesUp reports whether a group's values go to its reduce, and not only a summary from each map.
func (g *Grouping) pilesUp() bool {
	return slices.ContainsFunc(g.Aggregates, func(a Aggregate) bool { return a.Function == CountDistinct || a.Function == Quantile })
}

// AppendKey adds bytes that sort as the cells do, and are the same only if the
// cells' texts are. Cells past the end of descending go upwards.
func AppendKey(dst []byte, cells []value.Cell, descending []bool) []byte {
	dst, _ = appendKey(dst, cells, descending)
	return dst
}

// speltOut starts a part whose key holds its cells' texts. The marks of their forms follow. Any other part starts with a word for each.
const speltOut = '='

func appendKey(dst []byte, cells []value.Cell, descending []bool) (_ []byte, spelt bool) {
	var room [16]int
	shared := room[:0]
	for i := range cells {
		var isShared bool
		if dst, isShared = cells[i].AppendOrder(dst, i < len(descending) && descending[i]); isShared {
			shared = append(shared, i)
		}
	}
	// 7 and 7.0 are two groups, but in the order they differ only after all keys have been compared.
	for _, i := range shared {
		dst = sortkey.AppendString(appendIndex(dst, i), cells[i].Text)
	}
	return dst, len(shared) == 0 && !slices.Contains(descending, true)
}

func appendIndex(dst []byte, i int) []byte { return append(strconv.AppendInt(dst, int64(i), 10), ' ') }
