// Package window computes window functions in a reduce.
//
// A window is a secondary sort. The shuffle brings all rows of a partition to one reduce, which sorts them by the
// partition's keys and then by the window's ORDER BY. Each row then leaves with one more column for each call.
//
// No partition is held in memory. The sorted records are read a batch at a time, and a row is known by its index
// among them. A call that needs rows outside the batch reads them again, through a reader of its own.
package window

import (
	"mapreduce/mr/internal/sql/aggregate"
	"mapreduce/mr/internal/sql/order"
	"mapreduce/mr/internal/sql/syntax"
	"mapreduce/mr/internal/sql/vector"
)

// A Window is the calls that share one PARTITION BY and ORDER BY. The columns of its input start with those of
// Partition, and go on with those of Order.
type Window struct {
	Partition, Order []order.Term
	Types            []vector.Type // of all the input's columns
	Calls            []Call
}

// A Call is an aggregate, or one of [Functions], over a frame.
type Call struct {
	aggregate.Call
	// Count is the offset of lag and lead, the number of tiles of ntile, and the place of nth_value.
	Count int64
	Frame Frame
}

// A Frame is the rows around the current one that a call sees.
type Frame struct {
	IsRange  bool
	From, To Bound
}

// A Bound is one end of a frame.
type Bound struct {
	Kind syntax.BoundKind
	// Rows is the offset in a ROWS frame.
	Rows int64
	// Column stands for the offset in a RANGE frame. It has the value of the only term of Order at which each row's
	// frame ends, and is a number or a timestamp as that term is.
	Column int
}

// A Function is a window function that is not an aggregate.
type Function struct {
	// Name, Usage and About are for the manual.
	Name, Usage, About string
	// HasValue says that the first argument is a value of any type, which is also the type of the result. Otherwise
	// the result is a number.
	HasValue bool
	// LeastCount is the least that the next argument may be, if HasCount is set. It is a constant.
	HasCount   bool
	LeastCount int64
	// HasDefault says that the count may be left out, and is then 1, and that a value for a missing row may follow.
	HasDefault bool
}

// Functions is the table of window functions, in the manual's order.
var Functions = []Function{
	{Name: "row_number", About: "the row's place in its partition, from 1"},
	{Name: "rank", About: "the place of the first row that ties with this one"},
	{Name: "dense_rank", About: "the rank, with no gaps after ties"},
	{Name: "percent_rank", About: "the rank, on a scale from 0 to 1"},
	{Name: "cume_dist", About: "the share of rows that come before this one or tie with it"},
	{Name: "ntile", Usage: "count", HasCount: true, LeastCount: 1, About: "which of that many equal parts has the row"},
	{
		Name: "lag", Usage: "value[, offset[, default]]", About: "the value in an earlier row",
		HasValue: true, HasCount: true, LeastCount: -1 << 62, HasDefault: true,
	},
	{
		Name: "lead", Usage: "value[, offset[, default]]", About: "the value in a later row",
		HasValue: true, HasCount: true, LeastCount: -1 << 62, HasDefault: true,
	},
	{Name: "first_value", Usage: "value", HasValue: true, About: "the value in the frame's first row"},
	{Name: "last_value", Usage: "value", HasValue: true, About: "the value in the frame's last row"},
	{
		Name: "nth_value", Usage: "value, place", About: "the value in that row of the frame",
		HasValue: true, HasCount: true, LeastCount: 1,
	},
}

// Layout describes the rows that cross the window's shuffle.
func (w *Window) Layout() order.Layout {
	stream := order.Stream{Types: w.Types, Order: w.Order, Mode: order.ByValue}
	return order.Layout{Group: w.Partition, Mode: order.AsTyped, Streams: []order.Stream{stream}}
}
