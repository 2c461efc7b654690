package logical

import (
	"slices"

	"mapreduce/mr/internal/sql/expr"
)

// splitFullJoins turns each full join into the union of a left join, and of the right rows that match nothing.
// After that no join has to remember which of its right rows have matched, which no one map could know.
func (o *optimizer) splitFullJoins(n Node) Node {
	j, ok := rewriteInputs(n, o.splitFullJoins).(*Join)
	if !ok || j.Kind != Full {
		return n
	}
	lefts, rights := j.Left.Columns(), j.Right.Columns()
	left, right := &Shared{j.Left, "the left side"}, &Shared{j.Right, "the right side"}
	outputs := slices.Concat(lefts, rights)
	newJoin := func(kind JoinKind) *Join {
		copied := &Join{Kind: kind, Left: NewReuse(o.Builder, left, lefts), Right: NewReuse(o.Builder, right, rights)}
		renamed := renaming(outputs, append(copied.Left.Columns(), copied.Right.Columns()...))
		for _, condition := range j.On {
			copied.On = append(copied.On, condition.Substitute(renamed))
		}
		return copied
	}
	matched, unmatched := newJoin(Left), newJoin(Anti)
	unmatched.Left, unmatched.Right = unmatched.Right, unmatched.Left
	padded := &Project{Unary: Unary{unmatched}}
	for _, column := range lefts {
		padded.Values = append(padded.Values, Assignment{o.ColumnFor(column), expr.NullOf(column.Type, column.Place)})
	}
	sources := [][]*expr.Expr{matched.Columns(), append(assigned(nil, padded.Values), unmatched.Columns()...)}
	return &Union{[]Node{matched, padded}, outputs, sources}
}

// renaming maps each of some columns to the expression at the same index.
func renaming(columns, values []*expr.Expr) map[expr.ColumnID]*expr.Expr {
	renamed := map[expr.ColumnID]*expr.Expr{}
	for i, column := range columns {
		renamed[column.ID] = values[i]
	}
	return renamed
}
