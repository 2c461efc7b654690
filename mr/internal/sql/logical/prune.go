package logical

import (
	"maps"
	"slices"

	"mapreduce/mr/internal/sql/expr"
)

// noteFieldsToProve sets each scan's MustProve.
func noteFieldsToProve(root Node) {
	copies, computed := CopiesIn(root)
	copies.Spread(computed)
	Walk(root, func(n Node) {
		if scan, ok := n.(*Scan); ok {
			scan.MustProve = expr.Set{}
			for _, column := range scan.Outputs {
				if computed[column.ID] && column.Type.Field {
					scan.MustProve.Add(column)
				}
			}
		}
	})
}

// prune removes every value, call and field that the wanted columns do not depend on, but for the fields to prove.
func prune(root Node, wanted []*expr.Expr) Node {
	needs := map[*Shared]expr.Set{nil: expr.SetOf(wanted...)}
	return rewriteTrees(root, func(n Node, of *Shared) Node { return pruneTree(n, needs[of], needs) })
}

// pruneTree adds to needed what each node uses, on its way down. One set serves a whole tree, since a column that
// one branch uses is never made in another.
func pruneTree(n Node, needed expr.Set, needs map[*Shared]expr.Set) Node {
	isUnneeded := func(a Assignment) bool { return !needed[a.Column.ID] }
	switch n := n.(type) {
	case *Scan:
		maps.Copy(needed, n.MustProve)
		n.Fields, n.Outputs = kept(n.Fields, n.Outputs, needed), kept(n.Outputs, n.Outputs, needed)
	case *Reuse:
		n.Outputs = slices.DeleteFunc(slices.Clone(n.Outputs), isUnneeded)
		if needs[n.Shared] == nil {
			needs[n.Shared] = expr.Set{}
		}
		for _, a := range n.Outputs {
			needs[n.Shared].Add(a.Value)
		}
	case *Project:
		n.Values = slices.DeleteFunc(slices.Clone(n.Values), isUnneeded)
		if len(n.Values) == 0 {
			return pruneTree(n.Input, needed, needs)
		}
	case *Expand:
		n.Rows, n.Outputs = keptInEach(n.Rows, n.Outputs, needed), kept(n.Outputs, n.Outputs, needed)
	case *Union:
		n.Sources, n.Outputs = keptInEach(n.Sources, n.Outputs, needed), kept(n.Outputs, n.Outputs, needed)
	case *Aggregate:
		n.Calls = slices.DeleteFunc(n.Calls, func(c Call) bool { return !needed[c.Column.ID] })
	case *Window:
		n.Calls = slices.DeleteFunc(n.Calls, func(c WindowCall) bool { return !needed[c.Column.ID] })
		if len(n.Calls) == 0 {
			return pruneTree(n.Input, needed, needs)
		}
	}
	needed.Add(Uses(n)...)
	return rewriteInputs(n, func(input Node) Node { return pruneTree(input, needed, needs) })
}

// kept returns the items whose column, at the same index, is needed.
func kept[T any](items []T, columns []*expr.Expr, needed expr.Set) (kept []T) {
	for i, column := range columns {
		if needed[column.ID] {
			kept = append(kept, items[i])
		}
	}
	return kept
}

func keptInEach(lists [][]*expr.Expr, columns []*expr.Expr, needed expr.Set) [][]*expr.Expr {
	for i := range lists {
		lists[i] = kept(lists[i], columns, needed)
	}
	return lists
}
