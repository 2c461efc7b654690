package logical

import (
	"slices"

	"mapreduce/mr/internal/sql/expr"
)

// pushFilters returns a node that gives the rows of n for which some conditions are true. It tests each condition as
// early as it can. Conditions that meet again keep their order, since an earlier one may guard a later one.
func (o *optimizer) pushFilters(n Node, conditions []*expr.Expr) Node {
	var kept []*expr.Expr
	switch n := n.(type) {
	case *Filter:
		return o.pushFilters(n.Input, append(o.simplify(n.Conditions), conditions...))
	case *Join:
		return o.pushIntoJoin(n, conditions)
	case *Union:
		for i, input := range n.Inputs {
			n.Inputs[i] = o.pushFilters(input, substitute(conditions, renaming(n.Outputs, n.Sources[i])))
		}
		return n
	case *Scan, *Single, *Reuse:
		return filtered(n, conditions)
	case *Project:
		conditions, kept = pushThroughProject(n, conditions)
	case *Aggregate:
		conditions, kept = leading(conditions, expr.SetOf(ColumnsOf(n.Keys)...))
	case *Window:
		conditions, kept = leading(conditions, expr.SetOf(ColumnsOf(n.Partition)...))
	case *Expand, *Unnest:
		conditions, kept = leading(conditions, ColumnSet(*n.inputs()[0]))
	case *Limit:
		conditions, kept = nil, conditions
	}
	input := n.inputs()[0]
	*input = o.pushFilters(*input, conditions)
	return filtered(n, kept)
}

// leading returns the conditions that use some columns and no others, and the rest. A condition stays with the rest
// if an earlier one of those uses one of its columns, and so may be its guard.
func leading(conditions []*expr.Expr, columns expr.Set) (covered, rest []*expr.Expr) {
	guarded := expr.Set{}
	for _, c := range conditions {
		if columns.Covers(c) && columns.Touches(c) && !guarded.Touches(c) {
			covered = append(covered, c)
		} else {
			rest = append(rest, c)
			guarded.Add(c)
		}
	}
	return covered, rest
}

func substitute(exprs []*expr.Expr, values map[expr.ColumnID]*expr.Expr) (substituted []*expr.Expr) {
	for _, e := range exprs {
		substituted = append(substituted, e.Substitute(values))
	}
	return substituted
}

// pushThroughProject writes conditions in terms of a Project's input, until one would grow too large.
func pushThroughProject(p *Project, conditions []*expr.Expr) (pushed, kept []*expr.Expr) {
	const mostGrowth = 200
	if len(conditions) == 0 {
		return nil, nil
	}
	values := map[expr.ColumnID]*expr.Expr{}
	for _, a := range p.Values {
		values[a.Column.ID] = a.Value
	}
	for i, c := range conditions {
		substituted := c.Substitute(values)
		if substituted.Size() > mostGrowth && substituted.Size() > c.Size() {
			return pushed, conditions[i:]
		}
		pushed = append(pushed, substituted.Operands(expr.And)...)
	}
	return pushed, nil
}

func (o *optimizer) pushIntoJoin(j *Join, conditions []*expr.Expr) Node {
	lefts, rights := ColumnSet(j.Left), ColumnSet(j.Right)
	if j.Kind == Mark {
		conditions = useMark(j, conditions)
	}
	var above Node = j
	if j.Kind != Inner && j.Mark != nil && j.Kind != Mark {
		mark := Assignment{j.Mark, expr.BooleanOf(j.Kind == Semi, j.Mark.Place)}
		above, j.Mark = &Project{Unary{j}, []Assignment{mark}}, nil
	}
	if j.Kind == Left && slices.ContainsFunc(conditions, func(c *expr.Expr) bool { return rejectsNulls(c, rights) }) {
		j.Kind = Inner
	}
	var toLeft, toRight, kept []*expr.Expr
	j.On = o.simplify(j.On)
	if j.Kind == Inner {
		toLeft, j.On = partition(append(j.On, conditions...), lefts.Covers)
		toRight, j.On = partition(j.On, rights.Covers)
		toLeft = append(toLeft, o.implied(j.On, lefts)...)
		toRight = append(toRight, o.implied(j.On, rights)...)
	} else {
		toLeft, kept = partition(conditions, lefts.Covers)
		toRight, j.On = partition(j.On, rights.Covers)
	}
	j.Left, j.Right = o.pushFilters(j.Left, toLeft), o.pushFilters(j.Right, toRight)
	return filtered(above, kept)
}

// useMark makes a mark join a semi or an anti join, if one of the conditions is its mark or the opposite. It returns
// the other conditions.
func useMark(j *Join, conditions []*expr.Expr) []*expr.Expr {
	for i, c := range conditions {
		switch {
		case c.Equal(j.Mark):
			j.Kind = Semi
		case c.Op == expr.Call && c.Name == "not" && c.Args[0].Equal(j.Mark):
			j.Kind = Anti
		default:
			continue
		}
		return slices.Concat(conditions[:i], conditions[i+1:])
	}
	return conditions
}

var comparisons = []string{"=", "<>", "<", "<=", ">", ">=", "like", "ilike"}

// rejectsNulls reports whether a condition is sure not to be true when all of some columns are NULL.
func rejectsNulls(e *expr.Expr, columns expr.Set) bool {
	isNullThen := func(arg *expr.Expr) bool {
		for arg.Op == expr.Call && arg.Name == "as "+arg.Type.Kind.String() {
			arg = arg.Args[0]
		}
		return arg.Op == expr.Column && columns[arg.ID]
	}
	isStrict := e.Op == expr.In || e.Op == expr.Call && slices.Contains(comparisons, e.Name)
	return isStrict && slices.ContainsFunc(e.Args, isNullThen)
}

// simplify splits conditions at each AND, drops those that are true, and takes out of an OR what all its branches
// have in common. That may be a join's key.
func (o *optimizer) simplify(conditions []*expr.Expr) (simple []*expr.Expr) {
	isTrue := expr.BooleanOf(true, expr.Place{}).Equal
	for _, whole := range conditions {
		for _, c := range whole.Operands(expr.And) {
			if c.Op == expr.Or {
				simple = append(simple, o.factor(c)...)
			} else if !isTrue(c) {
				simple = append(simple, c)
			}
		}
	}
	return simple
}

func (o *optimizer) factor(or *expr.Expr) []*expr.Expr {
	branches := or.Operands(expr.Or)
	common, _ := partition(branches[0].Operands(expr.And), func(c *expr.Expr) bool {
		lacks := func(branch *expr.Expr) bool { return !slices.ContainsFunc(branch.Operands(expr.And), c.Equal) }
		return !slices.ContainsFunc(branches, lacks)
	})
	if common == nil {
		return []*expr.Expr{or}
	}
	var rests []*expr.Expr
	for _, branch := range branches {
		_, rest := partition(branch.Operands(expr.And), func(c *expr.Expr) bool { return slices.ContainsFunc(common, c.Equal) })
		if rest == nil {
			return common
		}
		rests = append(rests, o.Joined(expr.And, rest...))
	}
	return append(common, o.Joined(expr.Or, rests...))
}

// implied returns conditions on one side of a join that follow from those on both:
// (a.x = 1 AND b.y = 2) OR (a.x = 3 AND b.y = 4) implies a.x = 1 OR a.x = 3.
func (o *optimizer) implied(conditions []*expr.Expr, side expr.Set) (implied []*expr.Expr) {
	for _, c := range conditions {
		branches := c.Operands(expr.Or)
		var parts []*expr.Expr
		for _, branch := range branches {
			if own, _ := partition(branch.Operands(expr.And), side.Covers); own != nil {
				parts = append(parts, o.Joined(expr.And, own...))
			}
		}
		if len(parts) == len(branches) {
			implied = append(implied, o.Joined(expr.Or, parts...))
		}
	}
	return implied
}
