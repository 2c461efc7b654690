package logical

import "mapreduce/mr/internal/sql/expr"

// An optimizer holds what the rewrites of one query share.
type optimizer struct {
	*expr.Builder
	sizes *Estimator
}

// Optimize returns a tree that gives the same rows, with at least the wanted columns. It has no dependent join and
// no full join. The Estimator is for the new tree.
func Optimize(b *expr.Builder, root Node, wanted []*expr.Expr) (Node, *Estimator) {
	o := &optimizer{Builder: b}
	each := func(rewrite func(Node) Node) {
		root = rewriteTrees(root, func(n Node, _ *Shared) Node { return rewrite(n) })
	}
	noteFieldsToProve(root)
	inlineSingleUses(&root)
	each(o.decorrelate)
	each(o.splitFullJoins)
	each(func(n Node) Node { return o.pushFilters(n, nil) })
	root = prune(root, wanted)
	o.sizes = newEstimator(b.Env, root)
	each(o.orderJoins)
	each(sortGroups)
	return root, o.sizes
}

// inlineSingleUses puts the input of each Shared that is read only once in the place of its Reuse, where filters
// can reach it.
func inlineSingleUses(root *Node) {
	uses := map[*Shared]int{}
	Walk(*root, func(n Node) {
		if reuse, ok := n.(*Reuse); ok {
			uses[reuse.Shared]++
		}
	})
	isSeen := map[*Shared]bool{}
	var inline func(*Node)
	inline = func(place *Node) {
		reuse, ok := (*place).(*Reuse)
		if ok && uses[reuse.Shared] == 1 {
			*place = &Project{Unary{reuse.Shared.Input}, reuse.Outputs}
		} else if ok && !isSeen[reuse.Shared] {
			isSeen[reuse.Shared] = true
			inline(&reuse.Shared.Input)
		}
		for _, input := range (*place).inputs() {
			inline(input)
		}
	}
	inline(root)
}

// rewriteInputs applies a rewrite to each input of a node, and returns the node.
func rewriteInputs(n Node, rewrite func(Node) Node) Node {
	for _, input := range n.inputs() {
		*input = rewrite(*input)
	}
	return n
}
