package expr

import (
	"strings"

	"mapreduce/mr/internal/sql/order"
	"mapreduce/mr/internal/sql/rows"
	"mapreduce/mr/internal/sql/vector"
)

func (p *Program) newKeys(t vector.Type) *order.Encoder {
	return order.NewEncoder([]order.Term{{Type: t}}, order.ByBytes, p.env.Zone)
}

func (p *Program) inStep(e *Expr, arg, out *result) func() {
	t := e.Args[0].Type
	keys := p.newKeys(t)
	// keysOf returns the key of each row of a vector. A text is its own key.
	keysOf := func(v *vector.Vector) func(int) string {
		if v.Form == vector.Texts {
			return func(row int) string { return v.Texts[row] }
		}
		keys.Encode([]*vector.Vector{v}, v.Len())
		return keys.Key
	}
	set := map[string]int64{}
	list := rows.NewDecoder([]vector.Type{t}, []int{0})
	list.Load(e.Cell)
	for b := list.Next(); b != nil; b = list.Next() {
		keyOf := keysOf(b.Columns[0])
		for row := range b.Rows {
			set[strings.Clone(keyOf(row))] = 1
		}
	}
	return func() {
		truths, keyOf := out.MakeInts(p.n, 0), keysOf(arg.Vector)
		for row := range truths {
			truths[row] = set[keyOf(row)]
		}
		out.AddNulls(arg.Vector)
	}
}

func (p *Program) sameStep(t vector.Type, args []*result, out *result) func() {
	left, right := p.newKeys(t), p.newKeys(t)
	return func() {
		left.Encode([]*vector.Vector{args[0].Vector}, p.n)
		right.Encode([]*vector.Vector{args[1].Vector}, p.n)
		truths := out.MakeInts(p.n, 0)
		for row := range truths {
			truths[row] = 0
			if left.Key(row) == right.Key(row) {
				truths[row] = 1
			}
		}
	}
}
