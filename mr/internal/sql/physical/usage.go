package physical

import (
	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/sql/expr"
	"mapreduce/mr/internal/sql/logical"
	"mapreduce/mr/internal/sql/table"
	"maps"
	"slices"
)

// usage says what the whole query does with each column. A field that is only copied to a result of text is the same
// whatever its type, so its scan need not look at it.
type usage struct {
	isComputed, isRanked expr.Set
	// shared has the columns of each Shared that are read.
	shared map[*logical.Shared]expr.Set
	scans  int
}

func usageOf(q Query) usage {
	u := usage{isComputed: expr.Set{}, isRanked: expr.Set{}, shared: map[*logical.Shared]expr.Set{}}
	copiedFrom := map[expr.ColumnID][]expr.ColumnID{}
	assign := func(column, value *expr.Expr) {
		if value.Op == expr.Column {
			copiedFrom[column.ID] = append(copiedFrom[column.ID], value.ID)
		} else {
			u.isComputed.Add(value)
		}
	}
	logical.Walk(q.Root, func(n logical.Node) { u.note(n, assign) })
	if q.Format != output.CSV && q.Format != output.TSV && q.Format != output.Excel {
		u.isComputed.Add(q.Columns...)
	}
	spread(u.isComputed, copiedFrom)
	spread(u.isRanked, copiedFrom)
	return u
}

func (u *usage) note(n logical.Node, assign func(column, value *expr.Expr)) {
	switch n := n.(type) {
	case *logical.Scan:
		u.scans++
	case *logical.Project:
		for _, a := range n.Values {
			assign(a.Column, a.Value)
		}
		return
	case *logical.Reuse:
		if u.shared[n.Shared] == nil {
			u.shared[n.Shared] = expr.Set{}
		}
		for _, a := range n.Outputs {
			assign(a.Column, a.Value)
			u.shared[n.Shared].Add(a.Value)
		}
	case *logical.Union:
		for _, sources := range n.Sources {
			for i, source := range sources {
				assign(n.Outputs[i], source)
			}
		}
		return
	case *logical.Aggregate:
		for _, call := range n.Calls {
			u.noteCall(call)
		}
	case *logical.Window:
		for _, call := range n.Calls {
			u.noteCall(call.Call)
		}
	}
	u.isComputed.Add(logical.Uses(n)...)
}

func (u *usage) noteCall(call logical.Call) {
	if call.Name == "min" || call.Name == "max" {
		u.isRanked.Add(call.Args...)
	}
}

// spread adds to a set every column that one of its own is a copy of.
func spread(set expr.Set, copiedFrom map[expr.ColumnID][]expr.ColumnID) {
	for pending := slices.Collect(maps.Keys(set)); len(pending) > 0; pending = pending[1:] {
		for _, source := range copiedFrom[pending[0]] {
			if !set[source] {
				set[source] = true
				pending = append(pending, source)
			}
		}
	}
}

func (u *usage) of(column *expr.Expr) table.Use {
	switch {
	case u.isRanked[column.ID]:
		return table.Ranked
	case u.isComputed[column.ID]:
		return table.Computed
	}
	return table.Copied
}
