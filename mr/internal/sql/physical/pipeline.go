package physical

import (
	"slices"

	"mapreduce/mr/internal/run/flow"
	"mapreduce/mr/internal/sql/exec"
	"mapreduce/mr/internal/sql/expr"
	"mapreduce/mr/internal/sql/logical"
	"mapreduce/mr/internal/sql/table"
)

// A pipeline is a step that has not ended yet. While it is open, a new operator is added to each of its branches.
// Once a shuffle or a limit has brought those together, it is closed, and operators go to its tail.
type pipeline struct {
	branches []*branch
	columns  []*expr.Expr // of the rows so far

	isClosed bool
	reducer  exec.Reducer
	isRanged bool
	oneTask  bool
	about    string
	keyName  string
	lines    []line // for EXPLAIN, between the branches and the tail
	tail     []link
}

// A branch is one input of a step, and the operators that its rows go through in the map.
type branch struct {
	exec.Input
	table *table.Table
	step  flow.StepID // 0 for a table
	bytes int64
	says  string
	links []link
}

// A link is an operator with what the planner knows of it. One with no Operator only says something.
type link struct {
	exec.Operator
	says string // for EXPLAIN; may be empty
	// side is the step whose rows the operator holds, if any, and held how many bytes that takes.
	side flow.StepID
	held int64
	// filters is the join for which the operator is a key filter, if it is one.
	filters *logical.Join
}

func (pipe *pipeline) add(l link) {
	if pipe.isClosed {
		pipe.tail = append(pipe.tail, l)
		return
	}
	for _, b := range pipe.branches {
		b.links = append(b.links, l)
	}
}

func (pipe *pipeline) links() []link {
	all := slices.Clone(pipe.tail)
	for _, b := range pipe.branches {
		all = append(all, b.links...)
	}
	return all
}

// held returns how many bytes the pipeline's joins and key filters hold.
func (pipe *pipeline) held() (bytes int64) {
	for _, l := range pipe.links() {
		bytes += l.held
	}
	return bytes
}

// among returns those of the pipeline's columns that are in a set, each once.
func (pipe *pipeline) among(wanted expr.Set) (columns []*expr.Expr) {
	isTaken := expr.Set{}
	for _, column := range pipe.columns {
		if wanted[column.ID] && !isTaken[column.ID] {
			isTaken[column.ID] = true
			columns = append(columns, column)
		}
	}
	return columns
}

// project makes the rows the values of some expressions, which are then known as the given columns.
func (pipe *pipeline) project(values, columns []*expr.Expr) {
	if !slices.EqualFunc(values, pipe.columns, (*expr.Expr).Equal) {
		pipe.add(link{Operator: &exec.Project{Values: logical.NewRow(pipe.columns).Bind(values...)}})
	}
	pipe.columns = columns
}

// extend keeps the needed columns, and adds some after them.
func (pipe *pipeline) extend(needed expr.Set, added []logical.Assignment) {
	values := pipe.among(needed)
	columns := slices.Clone(values)
	for _, a := range added {
		values, columns = append(values, a.Value), append(columns, a.Column)
	}
	pipe.project(values, columns)
}

// lead makes some columns the first, and keeps the other needed ones after them.
func (pipe *pipeline) lead(first []*expr.Expr, needed expr.Set) {
	rest := slices.DeleteFunc(pipe.among(needed), expr.SetOf(first...).Touches)
	columns := slices.Concat(first, rest)
	pipe.project(columns, columns)
}

func (pipe *pipeline) filter(conditions []*expr.Expr, needed expr.Set, says string) {
	row, kept := logical.NewRow(pipe.columns), pipe.among(needed)
	pipe.add(link{Operator: &exec.Filter{Conditions: row.Bind(conditions...), Kept: row.Indexes(kept...)}, says: says})
	pipe.columns = kept
}

// end makes a pipeline a step, and returns its id. result is nil if later steps read it.
func (p *planner) end(pipe *pipeline, result *exec.Result) flow.StepID {
	s := Step{About: pipe.about, OneTask: pipe.oneTask, lines: pipe.explain()}
	s.Fragment = exec.Fragment{Reducer: pipe.reducer, IsRanged: pipe.isRanged, Operators: operatorsOf(pipe.tail), Result: result}
	s.Fragment.KeyName = pipe.keyName
	s.Fragment.Memory = int(min(max(p.Memory*5/8-pipe.held(), p.Memory/8), 4<<30))
	for _, b := range pipe.branches {
		in := b.Input
		in.Operators = operatorsOf(b.links)
		s.Fragment.Inputs, s.Inputs = append(s.Fragment.Inputs, in), append(s.Inputs, b.step)
		s.InputBytes += b.bytes
		if b.table != nil {
			s.Table, s.Scan = b.table, b.Scan
		}
	}
	for _, l := range pipe.links() {
		if l.side != 0 && !slices.Contains(s.Sides, l.side) {
			s.Sides = append(s.Sides, l.side)
		}
	}
	if s.About == "" {
		s.About = "reads " + pipe.source()
	}
	p.steps = append(p.steps, s)
	return flow.StepID(len(p.steps))
}

// source names what the pipeline reads.
func (pipe *pipeline) source() string {
	if b := pipe.branches[0]; b.table == nil {
		return "the result of step " + Tag(b.step)
	}
	return "the input"
}

func operatorsOf(links []link) (operators []exec.Operator) {
	for _, l := range links {
		if l.Operator != nil {
			operators = append(operators, l.Operator)
		}
	}
	return operators
}
