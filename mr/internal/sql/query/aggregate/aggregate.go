// Package aggregate computes GROUP BY in two halves, with the shuffle between them.
//
// In a map, a [Combiner] folds records into a table of groups. When the table is full, and at
// the end, it emits a partial result, called a part, for each group. In a reduce, a [Merger]
// adds up each group's parts. For SELECT city, avg(age), median(age), count(DISTINCT job):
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
	"mapreduce/mr/internal/sql/query/eval"
	"mapreduce/mr/internal/sql/query/value"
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

// HasSubkeys reports whether a group may have several shuffle keys, as it does for
// count(DISTINCT). Every shuffle key then has the format of [job.JoinGrouped].
func (g *Grouping) HasSubkeys() bool {
	for _, a := range g.Aggregates {
		if a.Function == CountDistinct {
			return true
		}
	}
	return false
}

// pilesUp reports whether a group's individual values go to its reduce, and not only a summary from each map.
func (g *Grouping) pilesUp() bool {
	return slices.ContainsFunc(g.Aggregates, func(a Aggregate) bool { return a.Function == CountDistinct || a.Function == Quantile })
}

// AppendKey appends a sort key for cells. Keys compare bytewise in the order of their cells, and are
// equal only if the cells' texts are equal. Cells past the end of descending sort in ascending order.
func AppendKey(dst []byte, cells []value.Cell, descending []bool) []byte {
	dst, _ = appendKey(dst, cells, descending)
	return dst
}

// speltOut is the first byte of a part whose GROUP BY values can be decoded from
// the shuffle key. One byte for the form of each value follows. Any other part
// starts with the values themselves, each encoded by [value.Cell.AppendWord].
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
	// Cells such as 7 and 7.0 sort as equal but are different groups. Their texts go at the
	// end of the key, so that they break a tie only after all the cells have been compared.
	for _, i := range shared {
		dst = sortkey.AppendString(appendIndex(dst, i), cells[i].Text)
	}
	return dst, len(shared) == 0 && !slices.Contains(descending, true)
}

func appendIndex(dst []byte, i int) []byte { return append(strconv.AppendInt(dst, int64(i), 10), ' ') }
