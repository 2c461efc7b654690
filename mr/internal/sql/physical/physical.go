// Package physical cuts a query's tree into steps, each of which is one MapReduce job.
//
// Operators that look at one row at a time join a pipeline. One that must see rows together, such as an aggregate,
// ends the pipeline's map side with a shuffle, and the operators above it run in the reduce. If a second shuffle
// follows, the step ends there, and the next one reads its output.
//
// A plan is a function of the sizes of the steps that have run. It is made again after each step, and so decides how
// to join two sides only once it knows the size of the smaller. The steps that have run always come out the same.
package physical

import (
	"maps"
	"slices"
	"strconv"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/data/parquet"
	"mapreduce/mr/internal/run/flow"
	"mapreduce/mr/internal/sql/exec"
	"mapreduce/mr/internal/sql/expr"
	"mapreduce/mr/internal/sql/logical"
	"mapreduce/mr/internal/sql/rows"
	"mapreduce/mr/internal/sql/table"
	"mapreduce/mr/internal/sql/vector"
)

// A Query is what there is to plan.
type Query struct {
	Root      logical.Node // optimized
	Estimator *logical.Estimator
	Builder   *expr.Builder
	// Columns are those of the result.
	Columns []*expr.Expr
	Names   []string
	Format  output.Format
	Fields  []parquet.Field // if the format is Parquet
	// Memory is a worker's budget, in bytes.
	Memory int64
}

// Values is the format of a result for a program. Its rows are computed values, stored as for a later step.
const Values output.Format = "values"

// KindIn returns the kind of a column's values in a format. For a program, a JSON string is text whatever it spells.
func KindIn(format output.Format, t vector.Type) vector.Kind {
	if format == Values && t.Quoted {
		return vector.Text
	}
	return t.Kind
}

// A Step is one job. Its fragment lacks what is the same for the whole query.
type Step struct {
	About    string
	Fragment exec.Fragment
	// Table is nil unless the step reads one, through Scan. No step reads two.
	Table *table.Table
	Scan  *table.Scan
	// Inputs has, for each of the fragment's inputs, the step that it reads, or 0 for the table.
	Inputs, Sides []flow.StepID
	// OneTask says that one reduce must get all the rows or, if there is no shuffle, one map.
	OneTask bool
	// InputBytes is about how much its maps read.
	InputBytes int64

	lines []line
}

// Tag returns the tag of the files of a step's output. That of a table's files is empty.
func Tag(id flow.StepID) string {
	if id == 0 {
		return ""
	}
	return strconv.Itoa(int(id))
}

// EngineMemory returns the part of a worker's budget that is left to the engine's own shuffle.
func EngineMemory(budget int64) int64 { return budget / 4 }

// A planner makes one plan.
type planner struct {
	Query
	sizes  map[flow.StepID]flow.Size
	steps  []Step
	shared map[*logical.Shared]stored
	usage  usage
}

// Plan returns a query's steps, given the sizes of those that have run. It estimates the sizes of the others.
func Plan(q Query, sizes map[flow.StepID]flow.Size) []Step {
	p := &planner{Query: q, sizes: sizes, shared: map[*logical.Shared]stored{}}
	p.usage = usageOf(q)
	pipe := p.plan(q.Root, expr.SetOf(q.Columns...), nil)
	var printed []*expr.Expr
	for i, column := range q.Columns {
		switch {
		case q.Format == Values:
			column = q.Builder.Convert(column, KindIn(Values, column.Type))
		case q.Fields != nil && q.Fields[i].Type.Form() != parquet.Texts && !q.Fields[i].Type.Nanos:
			column = q.Builder.Computed(column)
		case q.Format == output.JSONL:
			column = q.Builder.Dynamic(column)
		case !column.Type.IsHeldAsText():
			column = q.Builder.Convert(column, vector.Text)
		}
		printed = append(printed, column)
	}
	pipe.project(printed, q.Columns)
	if q.Format == Values {
		p.end(pipe, nil)
		return p.steps
	}
	p.end(pipe, &exec.Result{Names: q.Names, Format: q.Format, Fields: q.Fields})
	return p.steps
}

// plan returns a pipeline that has those of a node's columns that are needed, and perhaps more. It may drop any row
// that one of the key filters would.
func (p *planner) plan(n logical.Node, needed expr.Set, filters []keyFilter) *pipeline {
	below := maps.Clone(needed)
	below.Add(logical.Uses(n)...)
	switch n := n.(type) {
	case *logical.Scan:
		return p.applyFilters(p.scan(n), filters)
	case *logical.Single:
		return single()
	case *logical.Reuse:
		return p.applyFilters(p.reuse(n), filters)
	case *logical.Filter:
		return p.filter(n, needed, below, filters)
	case *logical.Project:
		pipe := p.plan(n.Input, below, throughProject(filters, n))
		pipe.extend(needed, n.Values)
		return pipe
	case *logical.Expand:
		return expand(p.plan(n.Input, below, nil), n, needed)
	case *logical.Unnest:
		return unnest(p.plan(n.Input, below, within(filters, logical.ColumnSet(n.Input))), n, needed)
	case *logical.Union:
		return p.union(n)
	case *logical.Join:
		return p.join(n, needed, below, filters)
	case *logical.Aggregate:
		return p.aggregate(n, filters)
	case *logical.Window:
		return p.window(p.plan(n.Input, below, nil), n, needed)
	case *logical.Sort:
		return p.sort(p.plan(n.Input, below, nil), n, needed, logical.NoLimit)
	}
	return p.limit(n.(*logical.Limit), needed)
}

func (p *planner) scan(n *logical.Scan) *pipeline {
	fields := slices.Clone(n.Fields)
	for i, column := range n.Outputs {
		if fields[i].Use != table.FileName {
			fields[i].Use = p.usage.of(column)
		}
	}
	source := "each record"
	if p.usage.scans > 1 {
		source += " of " + n.Table.Name
	}
	b := &branch{table: n.Table, bytes: input.TextSize(n.Table.Listing.Files)}
	b.Scan = n.Table.NewScan(fields, n.Absent, n.IsWhole)
	b.says = "read " + tuple(n.Outputs) + " from " + source
	return &pipeline{branches: []*branch{b}, columns: n.Outputs}
}

// single returns the one row of a SELECT with no FROM, which is the only group of an aggregate of nothing.
func single() *pipeline {
	pipe := &pipeline{about: "computes constants", isClosed: true, oneTask: true, reducer: &exec.Group{}}
	pipe.lines = []line{{"map", "none: there is no input"}, {"reduce", "make one row"}}
	return pipe
}

func (p *planner) reuse(n *logical.Reuse) *pipeline {
	rowsOf, found := p.shared[n.Shared]
	if !found {
		needed := p.usage.shared[n.Shared]
		pipe := p.plan(n.Shared.Input, needed, nil)
		pipe.extend(needed, nil)
		rowsOf = p.store(pipe, n.Shared.Input)
		p.shared[n.Shared] = rowsOf
	}
	var sources []*expr.Expr
	for _, a := range n.Outputs {
		sources = append(sources, a.Value)
	}
	pipe := p.read(rowsOf)
	pipe.branches[0].Stored.Wanted = logical.NewRow(rowsOf.columns).Indexes(sources...)
	pipe.columns = n.Columns()
	return pipe
}

func (p *planner) filter(n *logical.Filter, needed, below expr.Set, filters []keyFilter) *pipeline {
	var pipe *pipeline
	var later []keyFilter
	if _, isScan := n.Input.(*logical.Scan); isScan { // A table's own conditions are likely to be cheaper.
		pipe, later = p.plan(n.Input, below, nil), filters
	} else {
		pipe = p.plan(n.Input, below, filters)
	}
	which := "those"
	if _, groups := pipe.reducer.(*exec.Group); groups {
		which = "the groups"
	}
	pipe.filter(n.Conditions, needed, "keep "+which+" where "+conjunction(n.Conditions))
	return p.applyFilters(pipe, later)
}

func expand(pipe *pipeline, n *logical.Expand, needed expr.Set) *pipeline {
	kept, row := pipe.among(needed), logical.NewRow(pipe.columns)
	copies := &exec.Expand{}
	for _, values := range n.Rows {
		copies.Projects = append(copies.Projects, &exec.Project{Values: row.Bind(slices.Concat(kept, values)...)})
	}
	pipe.add(link{Operator: copies, says: "make " + display.Count(len(n.Rows), "row") + " of each, with " + tuple(n.Outputs)})
	pipe.columns = slices.Concat(kept, n.Outputs)
	return pipe
}

func unnest(pipe *pipeline, n *logical.Unnest, needed expr.Set) *pipeline {
	pipe.extend(needed, n.Lists)
	pipe.add(link{Operator: &exec.Unnest{Lists: len(n.Lists)}, says: "make a row for each element of " + tuple(logical.Uses(n))})
	return pipe
}

// union gives one step the branches of all its inputs. An input that cannot share that step gets one of its own.
func (p *planner) union(n *logical.Union) *pipeline {
	all := &pipeline{columns: n.Outputs}
	for i, in := range n.Inputs {
		pipe := p.plan(in, expr.SetOf(n.Sources[i]...), nil)
		pipe.project(n.Sources[i], n.Outputs)
		all.branches = append(all.branches, p.beside(all, pipe, in).branches...)
	}
	return all
}

// beside returns a pipeline whose branches can be in one step with those of another.
func (p *planner) beside(other, pipe *pipeline, n logical.Node) *pipeline {
	clashes := func(b *branch) bool {
		return slices.ContainsFunc(other.branches, func(o *branch) bool { return o.step == b.step })
	}
	if pipe.isClosed || slices.ContainsFunc(pipe.branches, clashes) || other.held()+pipe.held() > p.joinBudget() {
		return p.read(p.store(pipe, n))
	}
	return pipe
}

// stored is the output of a step.
type stored struct {
	step    flow.StepID
	columns []*expr.Expr
	node    logical.Node // whose rows it has
}

// store ends a step with a pipeline's rows, which are those of a node.
func (p *planner) store(pipe *pipeline, n logical.Node) stored {
	return stored{p.end(pipe, nil), pipe.columns, n}
}

// size returns the size of a step's output if it has run, and otherwise a guess.
func (p *planner) size(s stored) flow.Size {
	if size, found := p.sizes[s.step]; found {
		return size
	}
	const cellBytes = 10
	count := int64(min(p.Estimator.Rows(s.node), 1e12))
	return flow.Size{Records: count, Bytes: count * cellBytes * int64(len(s.columns))}
}

func (p *planner) describe(s stored) exec.Stored {
	size := p.sizes[s.step]
	types := expr.Types(s.columns)
	return exec.Stored{Tag: Tag(s.step), Types: types, Wanted: rows.Span(0, len(types)), Rows: size.Records, Bytes: size.Bytes}
}

func (p *planner) read(s stored) *pipeline {
	b := &branch{step: s.step, bytes: p.sizes[s.step].Bytes, says: "read the rows of step " + Tag(s.step)}
	b.Stored = p.describe(s)
	return &pipeline{branches: []*branch{b}, columns: s.columns}
}

// opened returns a pipeline with the same rows that has no shuffle yet.
func (p *planner) opened(pipe *pipeline, n logical.Node) *pipeline {
	if pipe.isClosed {
		return p.read(p.store(pipe, n))
	}
	return pipe
}
