package logical

import (
	"maps"
	"slices"

	"mapreduce/mr/internal/sql/expr"
)

// Copies maps a column to those whose values it takes unchanged. The output of a union has several.
type Copies map[expr.ColumnID][]expr.ColumnID

// CopiesIn returns a tree's copies, and the columns that it does anything else with.
func CopiesIn(root Node) (_ Copies, computed expr.Set) {
	copies, computed := Copies{}, expr.Set{}
	assign := func(assignments ...Assignment) {
		for _, a := range assignments {
			if a.Value.Op == expr.Column {
				copies[a.Column.ID] = append(copies[a.Column.ID], a.Value.ID)
			} else {
				computed.Add(a.Value)
			}
		}
	}
	Walk(root, func(n Node) {
		switch n := n.(type) {
		case *Project:
			assign(n.Values...)
		case *Reuse:
			assign(n.Outputs...)
		case *Union:
			for _, sources := range n.Sources {
				for i, source := range sources {
					assign(Assignment{n.Outputs[i], source})
				}
			}
		default:
			computed.Add(Uses(n)...)
		}
	})
	return copies, computed
}

// Spread adds to a set every column that one of its own is a copy of.
func (c Copies) Spread(set expr.Set) {
	for pending := slices.Collect(maps.Keys(set)); len(pending) > 0; pending = pending[1:] {
		for _, source := range c[pending[0]] {
			if !set[source] {
				set[source] = true
				pending = append(pending, source)
			}
		}
	}
}
