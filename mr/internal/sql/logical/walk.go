package logical

import (
	"slices"

	"mapreduce/mr/internal/sql/expr"
)

func (n *Join) inputs() []*Node  { return []*Node{&n.Left, &n.Right} }
func (n *Union) inputs() []*Node { return placesOf(n.Inputs) }

func (n *Filter) uses() []**expr.Expr  { return placesOf(n.Conditions) }
func (n *Join) uses() []**expr.Expr    { return placesOf(n.On) }
func (n *Project) uses() []**expr.Expr { return valuePlaces(n.Values) }
func (n *Unnest) uses() []**expr.Expr  { return valuePlaces(n.Lists) }
func (n *Expand) uses() []**expr.Expr  { return placesOf(n.Rows...) }
func (n *Union) uses() []**expr.Expr   { return placesOf(n.Sources...) }
func (n *Sort) uses() []**expr.Expr    { return termPlaces(n.Terms) }
func (n *Limit) uses() []**expr.Expr   { return nil }

func (n *Aggregate) uses() []**expr.Expr {
	places := termPlaces(n.Keys)
	for i := range n.Calls {
		places = append(places, n.Calls[i].uses()...)
	}
	return places
}

func (n *Window) uses() []**expr.Expr {
	places := append(termPlaces(n.Partition), termPlaces(n.Order)...)
	for i := range n.Calls {
		call := &n.Calls[i]
		places = append(append(places, call.uses()...), &call.From, &call.To)
	}
	return slices.DeleteFunc(places, isEmpty)
}

func (c *Call) uses() []**expr.Expr {
	return slices.DeleteFunc(slices.Concat(placesOf(c.Args), termPlaces(c.OrderBy), []**expr.Expr{&c.Filter}), isEmpty)
}

func isEmpty(place **expr.Expr) bool { return *place == nil }

func placesOf[T any](lists ...[]T) (places []*T) {
	for _, list := range lists {
		for i := range list {
			places = append(places, &list[i])
		}
	}
	return places
}

func valuePlaces(assignments []Assignment) (places []**expr.Expr) {
	for i := range assignments {
		places = append(places, &assignments[i].Value)
	}
	return places
}

func termPlaces(terms []Term) (places []**expr.Expr) {
	for i := range terms {
		places = append(places, &terms[i].Column)
	}
	return places
}

// Uses returns the expressions that a node computes from the columns of its inputs.
func Uses(n Node) (uses []*expr.Expr) {
	for _, place := range n.uses() {
		uses = append(uses, *place)
	}
	return uses
}

// Stack makes base the first input of the first layer, and each layer that of the next. It returns the last.
func Stack(base Node, layers ...Node) Node {
	for _, layer := range layers {
		*layer.inputs()[0] = base
		base = layer
	}
	return base
}

// Walk visits a node and all below it, each before its inputs. It goes into each Shared once.
func Walk(root Node, visit func(Node)) {
	isSeen := map[*Shared]bool{}
	var walk func(Node)
	walk = func(n Node) {
		if n == nil { // A layer has no first input until it is stacked.
			return
		}
		visit(n)
		if reuse, ok := n.(*Reuse); ok && !isSeen[reuse.Shared] {
			isSeen[reuse.Shared] = true
			walk(reuse.Shared.Input)
		}
		for _, input := range n.inputs() {
			walk(*input)
		}
	}
	walk(root)
}

// walkTree is Walk, except that it goes into no Shared.
func walkTree(n Node, visit func(Node)) {
	if n == nil {
		return
	}
	visit(n)
	for _, input := range n.inputs() {
		walkTree(*input, visit)
	}
}

// rewriteTrees applies a rewrite to the root, and then to the input of each Shared that the result reads. A Shared
// comes after all that read it.
func rewriteTrees(root Node, rewrite func(Node, *Shared) Node) Node {
	root = rewrite(root, nil)
	isDone := map[*Shared]bool{}
	for {
		all := sharedInOrder(root)
		next := slices.IndexFunc(all, func(s *Shared) bool { return !isDone[s] })
		if next < 0 {
			return root
		}
		isDone[all[next]] = true
		all[next].Input = rewrite(all[next].Input, all[next])
	}
}

// sharedInOrder returns every Shared below a node, each before those that it reads.
func sharedInOrder(root Node) (all []*Shared) {
	isSeen := map[*Shared]bool{}
	var visit func(Node)
	visit = func(n Node) {
		if reuse, ok := n.(*Reuse); ok && !isSeen[reuse.Shared] {
			isSeen[reuse.Shared] = true
			walkTree(reuse.Shared.Input, visit)
			all = append(all, reuse.Shared)
		}
	}
	walkTree(root, visit)
	slices.Reverse(all)
	return all
}

// Free returns the columns that a subquery takes from the queries around it, in the order of their first use.
func Free(root Node) (free []*expr.Expr) {
	known := expr.Set{}
	var uses []*expr.Expr
	walkTree(root, func(n Node) {
		known.Add(defined(n)...)
		uses = append(uses, Uses(n)...)
	})
	for _, e := range uses {
		for column := range e.Columns {
			if !known[column.ID] {
				known[column.ID] = true
				free = append(free, column)
			}
		}
	}
	return free
}

// defined returns the columns that a node adds to those of its inputs.
func defined(n Node) (columns []*expr.Expr) {
	switch n := n.(type) {
	case *Scan, *Reuse, *Union:
		return n.Columns()
	case *Project:
		return assigned(nil, n.Values)
	case *Unnest:
		return assigned(nil, n.Lists)
	case *Expand:
		return n.Outputs
	case *Join:
		return []*expr.Expr{n.Mark}
	case *Aggregate:
		return n.Columns()[len(n.Keys):]
	case *Window:
		for _, call := range n.Calls {
			columns = append(columns, call.Column)
		}
	}
	return columns
}

// ColumnSet returns the columns of a node's rows.
func ColumnSet(n Node) expr.Set { return expr.SetOf(n.Columns()...) }

// NewReuse returns a Reuse of some shared columns, which it gives under new ids.
func NewReuse(b *expr.Builder, shared *Shared, columns []*expr.Expr) *Reuse {
	reuse := &Reuse{Shared: shared}
	for _, column := range columns {
		reuse.Outputs = append(reuse.Outputs, Assignment{b.ColumnFor(column), column})
	}
	return reuse
}

// share makes a node a Shared, and returns a Reuse that can take its place.
func share(n Node, name string) *Reuse {
	reuse := &Reuse{Shared: &Shared{n, name}}
	for _, column := range n.Columns() {
		reuse.Outputs = append(reuse.Outputs, Assignment{column, column})
	}
	return reuse
}

// filtered returns a node with a Filter above it, if there are any conditions.
func filtered(n Node, conditions []*expr.Expr) Node {
	if len(conditions) == 0 {
		return n
	}
	return &Filter{Unary{n}, slices.Clone(conditions)}
}

// partition returns the expressions for which a test holds, and the others.
func partition(exprs []*expr.Expr, test func(*expr.Expr) bool) (yes, no []*expr.Expr) {
	for _, e := range exprs {
		if test(e) {
			yes = append(yes, e)
		} else {
			no = append(no, e)
		}
	}
	return yes, no
}

// Rename has a node use other columns in place of some.
func Rename(n Node, columns, others []*expr.Expr) {
	renamed := renaming(columns, others)
	for _, place := range n.uses() {
		*place = (*place).Substitute(renamed)
	}
}

// Defines reports whether a node, which need not have its first input yet, makes a column that an expression uses.
func Defines(root Node, e *expr.Expr) (defines bool) {
	walkTree(root, func(n Node) { defines = defines || expr.SetOf(defined(n)...).Touches(e) })
	return defines
}
