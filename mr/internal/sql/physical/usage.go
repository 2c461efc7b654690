package physical

import (
	"maps"

	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/sql/expr"
	"mapreduce/mr/internal/sql/logical"
	"mapreduce/mr/internal/sql/table"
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
	copies, computed := logical.CopiesIn(q.Root)
	u := usage{isComputed: computed, isRanked: expr.Set{}, shared: map[*logical.Shared]expr.Set{}}
	logical.Walk(q.Root, u.note)
	if q.Format != output.CSV && q.Format != output.TSV && q.Format != output.Excel {
		u.isComputed.Add(q.Columns...)
	}
	copies.Spread(u.isComputed)
	copies.Spread(u.isRanked)
	return u
}

func (u *usage) note(n logical.Node) {
	switch n := n.(type) {
	case *logical.Scan:
		u.scans++
		maps.Copy(u.isComputed, n.MustProve)
	case *logical.Reuse:
		if u.shared[n.Shared] == nil {
			u.shared[n.Shared] = expr.Set{}
		}
		for _, a := range n.Outputs {
			u.shared[n.Shared].Add(a.Value)
		}
	case *logical.Union: // Had its sides other types, as dates and times are, they would be converted.
		u.isComputed.Add(logical.Uses(n)...)
	case *logical.Aggregate:
		for _, call := range n.Calls {
			u.noteCall(call)
		}
	case *logical.Window:
		for _, call := range n.Calls {
			u.noteCall(call.Call)
		}
	}
}

func (u *usage) noteCall(call logical.Call) {
	if call.Name == "min" || call.Name == "max" {
		u.isRanked.Add(call.Args...)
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
