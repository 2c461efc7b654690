package logical

import (
	"slices"

	"mapreduce/mr/internal/sql/expr"
)

// This file keeps a cross product out of a plan when the condition that links its tables stands some way off:
//
//	FROM a CROSS JOIN b LEFT JOIN c ON c.k = a.k JOIN d ON d.x = a.x AND d.y = b.y
//	WHERE EXISTS (SELECT * FROM b, c WHERE b.x = a.x AND c.y = a.y)

// addOrdered adds a node whose own joins have been ordered. If a cross product lies in it, under operators that take
// one row at a time, it takes those off, so that the graph's conditions can link the product's tables.
func (g *joinGraph) addOrdered(n Node) {
	if !g.hasCrossProduct(n) {
		g.inputs = append(g.inputs, n)
		return
	}
	delete(g.sizes.rows, n)
	g.addOrdered(*n.inputs()[0])
	j, isJoin := n.(*Join)
	filter, isFilter := n.(*Filter)
	switch {
	case isJoin && j.Kind == Inner:
		g.addOrdered(j.Right)
		g.conditions = append(g.conditions, j.On...)
	case isFilter:
		g.conditions = append(g.conditions, filter.Conditions...)
	default:
		g.layers = append(g.layers, n)
	}
}

// hasCrossProduct reports whether addOrdered can reach a join that has no key, and several rows on each side.
func (o *optimizer) hasCrossProduct(n Node) bool {
	switch n := n.(type) {
	case *Filter, *Project:
		return o.hasCrossProduct(*n.inputs()[0])
	case *Join:
		if n.Kind != Inner {
			return o.hasCrossProduct(n.Left)
		}
		isProduct := !slices.ContainsFunc(n.On, IsEquality) && min(o.sizes.Rows(n.Left), o.sizes.Rows(n.Right)) > 1
		return isProduct || o.hasCrossProduct(n.Left) || o.hasCrossProduct(n.Right)
	}
	return false
}

// seeThroughProjects writes the conditions in terms of the inputs. The Projects themselves stay above the joins, since
// a row that a join drops must not make them fail.
func (g *joinGraph) seeThroughProjects() {
	for _, layer := range slices.Backward(g.layers) {
		if project, ok := layer.(*Project); ok {
			pushed, kept := pushThroughProject(project, g.conditions)
			g.conditions = append(pushed, kept...)
		}
	}
}

// attachOuterJoins stacks each waiting left or mark join on an input that is enough for it. A condition may need the
// columns that it adds.
func (g *joinGraph) attachOuterJoins() {
	var waiting []Node
	for _, layer := range g.layers {
		place := -1
		if j, ok := layer.(*Join); ok && (j.Kind == Left || j.Kind == Mark) {
			place = slices.IndexFunc(g.inputs, func(input Node) bool { return needsOnly(j, input) })
		}
		if place < 0 {
			waiting = append(waiting, layer)
		} else {
			g.inputs[place] = Stack(g.inputs[place], layer)
		}
	}
	g.layers = waiting
}

// outerRowLinksTables reports whether a subquery has tables that only its conditions on the outer row link. Taking
// those conditions out would leave a cross product.
func outerRowLinksTables(subquery Node, outer expr.Set) bool {
	linked, compared := islands{}, expr.Set{}
	walkTree(subquery, func(n Node) {
		switch n := n.(type) {
		case *Filter, *Join:
			correlated, own := partition(Uses(n), outer.Touches)
			compared.Add(correlated...)
			for _, condition := range own {
				linked.unite(condition)
			}
		case *Project:
			for _, a := range n.Values {
				linked.unite(a.Column, a.Value)
			}
		default:
			linked.unite(slices.Concat(defined(n), Uses(n))...)
		}
	})
	roots := expr.Set{}
	for id := range compared {
		if !outer[id] {
			roots[linked.root(id)] = true
		}
	}
	return len(roots) > 1
}

// islands sorts columns into disjoint sets. It maps a column to another of its set, unless it is that set's root.
type islands map[expr.ColumnID]expr.ColumnID

func (s islands) root(id expr.ColumnID) expr.ColumnID {
	for s[id] != 0 {
		id = s[id]
	}
	return id
}

// unite puts all the columns of some expressions in one set.
func (s islands) unite(exprs ...*expr.Expr) {
	var first expr.ColumnID
	for id := range expr.SetOf(exprs...) {
		switch root := s.root(id); {
		case first == 0:
			first = root
		case root != first:
			s[root] = first
		}
	}
}
