package logical

import (
	"slices"

	"mapreduce/mr/internal/sql/expr"
	"mapreduce/mr/internal/sql/vector"
)

// decorrelate turns each dependent join into a plain one, so that a subquery runs once and not once for each row.
//
// Mostly the subquery uses the outer row only in its WHERE, and those conditions can move up into the join:
//
//	EXISTS (SELECT * FROM b WHERE b.k = a.k)   becomes   a MARK JOIN b ON b.k = a.k
//
// Any other subquery is joined with the outer values; see domain.go. The outermost join comes first, so that its
// left side never depends on anything.
func (o *optimizer) decorrelate(n Node) Node {
	j, ok := n.(*Join)
	if !ok || !j.IsDependent {
		return rewriteInputs(n, o.decorrelate)
	}
	if project, ok := j.Right.(*Project); ok && j.Kind == Left {
		// A scalar subquery has one row, so its value can as well be computed after the join.
		j.Right, project.Input = project.Input, j
		return o.decorrelate(project)
	}
	j.IsDependent = false
	outer := expr.SetOf(Free(j.Right)...)
	var result Node = j
	switch total, _ := j.Right.(*Aggregate); {
	case len(outer) == 0 && j.Kind == Left:
		j.Kind = Inner
	case len(outer) == 0:
	case j.Kind == Left:
		result = o.groupByOuter(j, total, outer)
	case canPull(j.Right, outer) && !outerRowLinksTables(j.Right, outer):
		j.On = append(pull(&j.Right, outer), j.On...)
	default:
		o.joinWithDomain(j, func(d *domain) (Node, []*expr.Expr) { return d.push(j.Right) })
	}
	rewriteInputs(j, o.decorrelate)
	return result
}

// groupByOuter decorrelates a scalar subquery, which is an aggregate with no keys. The aggregate is grouped by what
// the subquery compares with the outer row.
func (o *optimizer) groupByOuter(j *Join, total *Aggregate, outer expr.Set) Node {
	onlyFilters := !slices.ContainsFunc(Uses(total), outer.Touches) && canPull(total.Input, outer)
	if onlyFilters && pullsKeys(total.Input, outer) && !outerRowLinksTables(total, outer) {
		keys := &Project{}
		for _, condition := range pull(&total.Input, outer) {
			j.On = append(j.On, condition.Rewrite(func(side *expr.Expr) *expr.Expr {
				switch {
				case side == condition:
					return nil
				case outer.Touches(side):
					return side
				}
				keys.Values = append(keys.Values, Assignment{o.ColumnFor(side), side})
				return keys.Values[len(keys.Values)-1].Column
			}))
		}
		total.Input, total.Keys = Stack(total.Input, keys), Ascending(assigned(nil, keys.Values)...)
	} else {
		o.joinWithDomain(j, func(d *domain) (Node, []*expr.Expr) { return total, d.pushIntoGroups(total) })
	}
	return o.countNothingAsZero(j, total)
}

// countNothingAsZero mends the counts of an aggregate that has been given keys, above the left join that reads it.
// An outer row that has no group gets NULLs from that join, but a count of no rows is 0.
func (o *optimizer) countNothingAsZero(j *Join, total *Aggregate) Node {
	counts := &Project{Unary: Unary{j}}
	for i, call := range total.Calls {
		if call.Name == "count" {
			total.Calls[i].Column = o.ColumnFor(call.Column)
			zero := expr.IntOf(0, vector.Number, call.Column.Place)
			value := o.Coalesce(call.Column.Place, total.Calls[i].Column, zero)
			counts.Values = append(counts.Values, Assignment{call.Column, value})
		}
	}
	return counts
}

// conditionsOf returns the place of a node's conditions if they only filter its rows, and the inputs whose own
// such conditions could as well be tested after it.
func conditionsOf(n Node) (conditions *[]*expr.Expr, transparent []*Node) {
	switch n := n.(type) {
	case *Filter:
		return &n.Conditions, n.inputs()
	case *Project, *Unnest:
		return nil, n.inputs()
	case *Join:
		if n.Kind == Inner && !n.IsDependent {
			return &n.On, n.inputs()
		}
		if n.Kind != Full {
			return nil, n.inputs()[:1]
		}
	}
	return nil, nil
}

// canPull reports whether a subquery uses the outer columns only in conditions that pull can take out.
func canPull(n Node, outer expr.Set) bool {
	conditions, transparent := conditionsOf(n)
	if conditions == nil && slices.ContainsFunc(Uses(n), outer.Touches) {
		return false
	}
	for i, input := range n.inputs() {
		if i < len(transparent) && !canPull(*input, outer) || i >= len(transparent) && dependsOn(*input, outer) {
			return false
		}
	}
	return true
}

// pullsKeys reports whether every condition that pull would return equates an inner value with an outer one.
func pullsKeys(n Node, outer expr.Set) bool {
	conditions, transparent := conditionsOf(n)
	if conditions != nil {
		for _, c := range *conditions {
			if outer.Touches(c) && !(IsEquality(c) && isOuterKey(c.Args[0], c.Args[1], outer)) {
				return false
			}
		}
	}
	return !slices.ContainsFunc(transparent, func(input *Node) bool { return !pullsKeys(*input, outer) })
}

func isOuterKey(x, y *expr.Expr, outer expr.Set) bool {
	return outer.Covers(x) && !outer.Touches(y) || outer.Covers(y) && !outer.Touches(x)
}

// pull removes the conditions that use outer columns from a subquery, and returns them.
func pull(place *Node, outer expr.Set) (pulled []*expr.Expr) {
	conditions, transparent := conditionsOf(*place)
	for _, input := range transparent {
		pulled = append(pulled, pull(input, outer)...)
	}
	if conditions != nil {
		var own []*expr.Expr
		own, *conditions = partition(*conditions, outer.Touches)
		pulled = append(pulled, own...)
	}
	return pulled
}

func dependsOn(root Node, outer expr.Set) (depends bool) {
	walkTree(root, func(n Node) { depends = depends || slices.ContainsFunc(Uses(n), outer.Touches) })
	return depends
}

// IsEquality reports whether a condition is true just when its two arguments have equal keys, so that a hash table
// or a shuffle can bring them together.
func IsEquality(e *expr.Expr) bool { return e.Op == expr.Same || e.Op == expr.Call && e.Name == "=" }
