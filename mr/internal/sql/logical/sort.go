package logical

import "slices"

// sortGroups drops a Sort of an aggregate's keys. The shuffle that brings each group together can sort them too.
func sortGroups(n Node) Node {
	sort, ok := rewriteInputs(n, sortGroups).(*Sort)
	if !ok {
		return n
	}
	groups := aggregateBelow(sort.Input)
	if groups == nil {
		return n
	}
	if len(groups.Keys) == 0 {
		return sort.Input
	}
	var keys []Term
	for i, term := range slices.Concat(sort.Terms, groups.Keys) {
		isThis := func(key Term) bool { return key.Column.ID == term.Column.ID }
		switch {
		case i < len(sort.Terms) && !slices.ContainsFunc(groups.Keys, isThis):
			return n
		case !slices.ContainsFunc(keys, isThis):
			keys = append(keys, term)
		}
	}
	groups.Keys, groups.IsSorted = keys, true
	return sort.Input
}

// aggregateBelow returns the aggregate whose groups a node passes on in their order, or nil.
func aggregateBelow(n Node) *Aggregate {
	switch n := n.(type) {
	case *Aggregate:
		return n
	case *Filter:
		return aggregateBelow(n.Input)
	case *Project:
		return aggregateBelow(n.Input)
	}
	return nil
}
