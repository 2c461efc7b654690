package logical

import (
	"cmp"
	"slices"

	"mapreduce/mr/internal/sql/expr"
)

// orderJoins chooses the order of each run of inner joins. It is greedy: of all the pairs of inputs that a
// condition links, it joins the one with the smallest result, and then looks again. So it makes a cross product only
// when no condition is left that would link two inputs.
func (o *optimizer) orderJoins(n Node) Node {
	g := &joinGraph{optimizer: o}
	j, isJoin := n.(*Join)
	_, isFilter := n.(*Filter)
	switch {
	case isJoin && (j.Kind == Inner || j.Kind == Semi):
		g.add(j)
	case isFilter:
		g.addOrdered(rewriteInputs(n, o.orderJoins))
	default:
		return rewriteInputs(n, o.orderJoins)
	}
	g.seeThroughProjects()
	for len(g.inputs) > 1 {
		g.attachOuterJoins()
		g.join(g.cheapestPair())
	}
	n = g.inputs[0]
	for _, layer := range g.layers {
		n = Stack(filtered(n, g.takeConditions(n)), layer)
	}
	return filtered(n, g.conditions)
}

// A joinGraph is some inputs that have yet to be joined, and the conditions between them.
type joinGraph struct {
	*optimizer
	inputs     []Node
	conditions []*expr.Expr
	// layers wait to be stacked on the result, in order. They are semi joins, and what addOrdered has taken off.
	layers []Node
}

// takeConditions removes the conditions that a node has all the columns for, and returns them.
func (g *joinGraph) takeConditions(n Node) (taken []*expr.Expr) {
	taken, g.conditions = partition(g.conditions, ColumnSet(n).Covers)
	return taken
}

func (g *joinGraph) add(n Node) {
	j, ok := n.(*Join)
	switch {
	case ok && j.Kind == Inner:
		g.add(j.Left)
		g.add(j.Right)
		g.conditions = append(g.conditions, j.On...)
	case ok && j.Kind == Semi:
		g.add(j.Left)
		j.Right = g.orderJoins(j.Right)
		g.addSemi(j)
	default:
		g.addOrdered(g.orderJoins(n))
	}
}

// addSemi applies a semi join to one input at once, if it needs no other and has few rows to match.
func (g *joinGraph) addSemi(j *Join) {
	for i, input := range g.inputs {
		if needsOnly(j, input) && 2*g.sizes.Rows(j.Right) < g.sizes.Rows(input) {
			g.inputs[i] = Stack(input, j)
			return
		}
	}
	g.layers = append(g.layers, j)
}

// needsOnly reports whether a node has all the columns that a join needs of its left side.
func needsOnly(j *Join, left Node) bool {
	columns := expr.SetOf(append(left.Columns(), j.Right.Columns()...)...)
	_, others := partition(j.On, columns.Covers)
	return others == nil
}

// A pair is the indexes of two inputs, the lower first.
type pair [2]int

// links returns the conditions that each pair of inputs could test.
func (g *joinGraph) links() map[pair][]*expr.Expr {
	owners, available := map[expr.ColumnID]int{}, expr.Set{}
	for i, input := range g.inputs {
		for _, column := range input.Columns() {
			owners[column.ID], available[column.ID] = i, true
		}
	}
	links := map[pair][]*expr.Expr{}
	for _, c := range g.conditions {
		if !available.Covers(c) {
			continue
		}
		var used []int
		for column := range c.Columns {
			used = append(used, owners[column.ID])
		}
		slices.Sort(used)
		used = slices.Compact(used)
		if len(used) == 2 {
			links[pair(used)] = append(links[pair(used)], c)
		}
	}
	return links
}

func (g *joinGraph) cheapestPair() (best pair) {
	if len(g.inputs) == 2 {
		return pair{0, 1}
	}
	links := g.links()
	bestTier, fewest := -1, 0.0
	for x := range g.inputs {
		for y := x + 1; y < len(g.inputs); y++ {
			on, left, right := links[pair{x, y}], g.sizes.Rows(g.inputs[x]), g.sizes.Rows(g.inputs[y])
			tier := 0
			switch {
			case on == nil:
				tier = 2
			case !slices.ContainsFunc(on, IsEquality) && min(left, right) > 1:
				tier = 1 // With no key, every pair of rows has to be tried.
			}
			rows := left * right * g.sizes.shareOfPairs(on, left, right)
			if bestTier < 0 || cmp.Or(tier-bestTier, cmp.Compare(rows, fewest)) < 0 {
				best, bestTier, fewest = pair{x, y}, tier, rows
			}
		}
	}
	return best
}

// join replaces two inputs with their join. The smaller goes to the right, where a map may hold it in memory. But
// small tables keep their sides, so that their rows come in the order that one would expect.
func (g *joinGraph) join(p pair) {
	const few = 10_000
	j := &Join{Left: g.inputs[p[0]], Right: g.inputs[p[1]]}
	_, isSingle := j.Left.(*Single)
	if isSingle || g.sizes.Rows(j.Right) > max(g.sizes.Rows(j.Left), few) {
		j.Left, j.Right = j.Right, j.Left
	}
	j.On = g.takeConditions(j)
	g.inputs[p[0]] = j
	if _, isSingle := j.Right.(*Single); isSingle {
		g.inputs[p[0]] = filtered(j.Left, j.On)
	}
	g.inputs = slices.Delete(g.inputs, p[1], p[1]+1)
}
