package physical

import (
	"maps"
	"slices"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/sql/aggregate"
	"mapreduce/mr/internal/sql/exec"
	"mapreduce/mr/internal/sql/expr"
	"mapreduce/mr/internal/sql/logical"
	"mapreduce/mr/internal/sql/order"
	"mapreduce/mr/internal/sql/window"
)

// shuffle closes an open pipeline, whose rows start with the given number of keys. verb says what the step does.
func (pipe *pipeline) shuffle(reducer exec.Reducer, keys int, isRanged bool, verb string) {
	pipe.about = verb + " " + pipe.source()
	pipe.isClosed, pipe.reducer, pipe.isRanged, pipe.oneTask = true, reducer, isRanged && keys > 0, keys == 0
	if keys > 0 {
		pipe.keyName = pipe.columns[0].Source
	}
}

func (pipe *pipeline) say(phase, text string) { pipe.lines = append(pipe.lines, line{phase, text}) }

func termsOf(terms []logical.Term) (converted []order.Term) {
	for _, t := range terms {
		converted = append(converted, order.Term{Type: t.Column.Type, Descending: t.Descending, NullsFirst: t.NullsFirst})
	}
	return converted
}

func callOf(c logical.Call, row logical.Row) aggregate.Call {
	call := aggregate.Call{
		Name: c.Name, Args: row.Indexes(c.Args...), Types: expr.Types(c.Args),
		OrderBy: row.Indexes(logical.ColumnsOf(c.OrderBy)...), Order: termsOf(c.OrderBy),
		Filter: aggregate.NoFilter, Distinct: c.Distinct, Constant: c.Constant, Source: display.Line(c.Column.Source),
	}
	if c.Filter != nil {
		call.Filter = row.Index(c.Filter)
	}
	return call
}

func (p *planner) aggregate(n *logical.Aggregate, filters []keyFilter) *pipeline {
	keys, used := logical.ColumnsOf(n.Keys), expr.SetOf(logical.Uses(n)...)
	pipe := p.opened(p.plan(n.Input, used, within(filters, expr.SetOf(keys...))), n.Input)
	pipe.lead(keys, used)
	group := &exec.Group{Grouping: aggregate.Grouping{Keys: termsOf(n.Keys)}, Names: sourcesOf(keys), IsWritten: n.IsWritten}
	row := logical.NewRow(pipe.columns)
	for _, call := range n.Calls {
		group.Calls = append(group.Calls, callOf(call, row))
	}
	pipe.shuffle(group, len(keys), n.IsSorted, "groups")
	pipe.explainGroups(n, group.Calls)
	pipe.columns = n.Columns()
	return pipe
}

func (p *planner) window(pipe *pipeline, n *logical.Window, needed expr.Set) *pipeline {
	kept := expr.SetOf(logical.Uses(n)...)
	maps.Copy(kept, needed)
	pipe.extend(kept, nil)
	pipe = p.opened(pipe, n.Input)
	pipe.lead(logical.ColumnsOf(slices.Concat(n.Partition, n.Order)), kept)
	w := &exec.Window{Window: window.Window{
		Partition: termsOf(n.Partition), Order: termsOf(n.Order), Types: expr.Types(pipe.columns),
	}}
	pipe.say("map", "emit key "+terms(n.Partition)+", value the row "+tuple(pipe.columns))
	row := logical.NewRow(pipe.columns)
	var results []*expr.Expr
	for _, c := range n.Calls {
		call := window.Call{Call: callOf(c.Call, row), Count: c.Count, Frame: c.Frame}
		if c.From != nil {
			call.Frame.From.Column = row.Index(c.From)
		}
		if c.To != nil {
			call.Frame.To.Column = row.Index(c.To)
		}
		w.Calls, results = append(w.Calls, call), append(results, c.Column)
	}
	pipe.shuffle(w, len(n.Partition), false, "computes windows over")
	pipe.say("shuffle", "")
	if n.Order != nil {
		pipe.say("reduce", "sort each key's rows by "+terms(n.Order))
	}
	pipe.say("reduce", "add "+tuple(results)+" to each row")
	pipe.columns = slices.Concat(pipe.columns, results)
	return pipe
}

// sort orders a pipeline's rows, of which only the first count are needed.
func (p *planner) sort(pipe *pipeline, n *logical.Sort, needed expr.Set, count int64) *pipeline {
	// Beyond this many, sorting the rows in each task as well costs more than it saves.
	const mostTop = 1 << 20
	pipe.lead(logical.ColumnsOf(n.Terms), needed)
	sort := exec.Sort{Terms: termsOf(n.Terms), Types: expr.Types(pipe.columns)}
	if n.IsOfGroups {
		sort.Mode = order.AsTyped
	}
	if count <= mostTop {
		says := "keep only the first " + display.Count(int(count), "row") + " by " + terms(n.Terms)
		pipe.add(link{Operator: &exec.Top{Sort: sort, Count: count}, says: says})
	}
	pipe = p.opened(pipe, n.Input)
	pipe.say("map", "emit key "+terms(n.Terms)+", value the row "+tuple(pipe.among(needed)))
	pipe.shuffle(&sort, len(n.Terms), true, "sorts")
	pipe.say("shuffle", "")
	return pipe
}

func (p *planner) limit(n *logical.Limit, needed expr.Set) *pipeline {
	var pipe *pipeline
	through := n.Offset + n.Count
	if sort, ok := n.Input.(*logical.Sort); ok {
		below := expr.SetOf(logical.Uses(sort)...)
		maps.Copy(below, needed)
		pipe = p.sort(p.plan(sort.Input, below, nil), sort, needed, through)
	} else {
		pipe = p.plan(n.Input, needed, nil)
	}
	if pipe.isClosed && !pipe.isRanged && !pipe.oneTask {
		// Any rows will do, so each reduce can stop on its own.
		pipe.add(link{Operator: &exec.Limit{Count: through}, says: "stop after " + display.Count(int(through), "row")})
		pipe = p.opened(pipe, n)
	}
	pipe.isClosed, pipe.oneTask = true, true
	pipe.add(link{Operator: &exec.Limit{Count: n.Count, Offset: n.Offset}, says: describeLimit(n)})
	return pipe
}
