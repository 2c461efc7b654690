package physical

import (
	"fmt"
	"maps"
	"slices"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/sql/exec"
	"mapreduce/mr/internal/sql/expr"
	"mapreduce/mr/internal/sql/logical"
)

// joinBudget returns how many bytes the joins of one step may hold in memory. A tiny budget has none to spare.
func (p *planner) joinBudget() int64 {
	const reserved = 1 << 20
	return min(max(p.Memory/2-reserved, 0), exec.MaxTableSize)
}

// A join is a [logical.Join] with its conditions sorted out.
type join struct {
	*logical.Join
	// leftKeys and rightKeys are the sides of the equalities. isStrict is false for one under which NULL matches NULL.
	leftKeys, rightKeys []*expr.Expr
	isStrict            []bool
	others              []*expr.Expr
	// needed has the columns that a pair must have.
	needed expr.Set
}

func analyse(n *logical.Join, needed expr.Set) *join {
	j := &join{Join: n, needed: maps.Clone(needed)}
	lefts, rights := logical.ColumnSet(n.Left), logical.ColumnSet(n.Right)
	for _, c := range n.On {
		switch {
		case logical.IsEquality(c) && lefts.Covers(c.Args[0]) && rights.Covers(c.Args[1]):
			j.leftKeys, j.rightKeys = append(j.leftKeys, c.Args[0]), append(j.rightKeys, c.Args[1])
		case logical.IsEquality(c) && lefts.Covers(c.Args[1]) && rights.Covers(c.Args[0]):
			j.leftKeys, j.rightKeys = append(j.leftKeys, c.Args[1]), append(j.rightKeys, c.Args[0])
		default:
			j.others = append(j.others, c)
			j.needed.Add(c)
			continue
		}
		j.isStrict = append(j.isStrict, c.Op != expr.Same)
	}
	return j
}

// join first stores the right side, and so learns its size. If that fits in memory, the maps of the left side do the
// join. Otherwise both sides are shuffled.
func (p *planner) join(n *logical.Join, needed, below expr.Set, filters []keyFilter) *pipeline {
	j := analyse(n, needed)
	toLeft := within(filters, logical.ColumnSet(n.Left))
	var toRight []keyFilter
	if n.Kind == logical.Inner {
		toRight = within(filters, logical.ColumnSet(n.Right))
	}
	var left *pipeline
	if p.prefersLeftFirst(j) {
		left = p.plan(n.Left, below, toLeft)
		p.leadWithKeys(left, j.leftKeys, j.needed)
		rows := p.store(left, n.Left)
		left, toRight = p.read(rows), append(toRight, newKeyFilter(nil, rows, j.rightKeys))
	}
	right := p.storeRight(j, p.plan(n.Right, below, toRight))
	size := p.size(right)
	held := exec.TableSize(size.Bytes, size.Records, len(j.leftKeys))
	if left == nil {
		if n.Kind == logical.Inner || n.Kind == logical.Semi {
			toLeft = append(toLeft, newKeyFilter(n, right, j.leftKeys))
		}
		left = p.plan(n.Left, below, toLeft)
		p.leadWithKeys(left, j.leftKeys, j.needed)
	}
	if held < p.joinBudget() {
		return p.joinInMap(j, left, right, held, needed)
	}
	return p.joinInReduce(j, left, right, held, needed)
}

// prefersLeftFirst reports whether a join that must keep its left rows has few of them, so that their keys can rule
// out most of the right side.
func (p *planner) prefersLeftFirst(j *join) bool {
	const many = 100_000
	if j.Kind == logical.Inner || j.leftKeys == nil || p.Estimator.Rows(j.Right) < many {
		return false
	}
	return p.isSelective(p.Estimator.Rows(j.Left), j.rightKeys) && p.Estimator.Rows(j.Left) < p.Estimator.Rows(j.Right)
}

// leadWithKeys computes a side's keys as its first columns, and keeps the needed ones after them.
func (p *planner) leadWithKeys(pipe *pipeline, keys []*expr.Expr, needed expr.Set) {
	var columns []*expr.Expr
	for _, key := range keys {
		columns = append(columns, p.Builder.ColumnFor(key))
	}
	rest := pipe.among(needed)
	pipe.project(slices.Concat(keys, rest), slices.Concat(columns, rest))
}

func (p *planner) storeRight(j *join, right *pipeline) stored {
	p.leadWithKeys(right, j.rightKeys, j.needed)
	var canMatch []*expr.Expr
	for i, isStrict := range j.isStrict {
		if key := right.columns[i]; isStrict {
			canMatch = append(canMatch, p.Builder.Not(key.Place, p.Builder.IsNull(key.Place, key)))
		}
	}
	if canMatch != nil {
		right.filter(canMatch, expr.SetOf(right.columns...), "")
	}
	return p.store(right, j.Right)
}

// operator returns the join for a left and a right side with the given columns, and the columns of its output.
func (j *join) operator(left, right []*expr.Expr, needed expr.Set) (exec.Join, []*expr.Expr) {
	pair := slices.Concat(left, right[len(j.leftKeys):])
	output := pair
	switch {
	case j.Kind == logical.Mark:
		output = slices.Concat(left, []*expr.Expr{j.Mark})
	case !j.Kind.HasPairs():
		output = left
	}
	kept := (&pipeline{columns: output}).among(needed)
	return exec.Join{
		Kind: j.Kind, Keys: len(j.leftKeys), Left: expr.Types(left), Right: expr.Types(right),
		Conditions: logical.NewRow(pair).Bind(j.others...), Output: logical.NewRow(output).Indexes(kept...),
	}, kept
}

func (p *planner) joinInMap(j *join, left *pipeline, right stored, held int64, needed expr.Set) *pipeline {
	// A key filter would only do what the probe is about to.
	for _, b := range left.branches {
		if !left.isClosed {
			b.links = slices.DeleteFunc(b.links, func(l link) bool { return l.filters == j.Join })
		}
	}
	if left.held()+held*int64(max(len(left.branches), 1)) > p.joinBudget() {
		left = p.read(p.store(left, j.Left))
	}
	operator, columns := j.operator(left.columns, right.columns, needed)
	says := fmt.Sprintf("join with step %d here, since its rows take about %s of the %s that joins may hold",
		right.step, display.Bytes(held), display.Bytes(p.joinBudget()))
	left.add(link{Operator: &exec.Probe{Join: operator, Side: p.describe(right)}, says: says, side: right.step, held: held})
	left.add(link{says: j.describe()})
	left.columns = columns
	return left
}

func (p *planner) joinInReduce(j *join, left *pipeline, right stored, held int64, needed expr.Set) *pipeline {
	left = p.opened(left, j.Left)
	operator, columns := j.operator(left.columns, right.columns, needed)
	keys := len(j.leftKeys)
	emits := func(pipe *pipeline, stream int, side string) {
		pipe.add(link{says: "emit key " + tuple(pipe.columns[:keys]) + ", value the " + side + " row " + tuple(pipe.columns[keys:])})
		for _, b := range pipe.branches {
			b.Stream = stream
		}
	}
	other := p.read(right)
	emits(left, exec.LeftStream, "left")
	emits(other, exec.RightStream, "right")
	left.branches = append(left.branches, other.branches...)
	left.shuffle(&operator, keys, false, "joins")
	left.about += " with that of step " + Tag(right.step)
	left.say("shuffle", "")
	left.say("reduce", fmt.Sprintf("join here, since the rows of step %d take about %s, and joins may hold only %s",
		right.step, display.Bytes(held), display.Bytes(p.joinBudget())))
	left.say("reduce", j.describe())
	left.columns = columns
	return left
}

func (j *join) describe() string {
	matches := "a match"
	if len(j.On) > 0 {
		matches += " where " + conjunction(j.On)
	}
	switch {
	case j.Kind == logical.Semi:
		return "keep the rows that have " + matches
	case j.Kind == logical.Anti:
		return "drop the rows that have " + matches
	case j.Kind == logical.Mark:
		return "note of each row whether it has " + matches
	case len(j.On) == 0:
		return "pair each row with all of those"
	case j.Kind == logical.Left:
		return "pair the rows where " + conjunction(j.On) + ", and keep a left row that has no match"
	}
	return "pair the rows where " + conjunction(j.On)
}
