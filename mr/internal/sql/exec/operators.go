package exec

import (
	"slices"

	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/sql/expr"
	"mapreduce/mr/internal/sql/kernel"
	"mapreduce/mr/internal/sql/vector"
)

// A link is what the running operators have in common. Its end is for those that hold no rows back.
type link struct {
	task     *task
	next     consumer
	selector vector.Selector
}

func (l *link) end() error { return l.next.end() }

// pushRows passes on some rows of a batch, which are in ascending order.
func (l *link) pushRows(b *vector.Batch, rows []int32) error {
	switch len(rows) {
	case 0:
		return nil
	case b.Rows:
		return l.next.push(b)
	}
	return l.next.push(l.selector.Select(b, rows))
}

// pick makes into a batch of some columns of b.
func pick(into, b *vector.Batch, columns []int) *vector.Batch {
	into.Rows, into.Origins, into.Columns = b.Rows, b.Origins, into.Columns[:0]
	for _, column := range columns {
		into.Columns = append(into.Columns, b.Columns[column])
	}
	return into
}

func withoutFaults(rows []int32, faults []expr.Fault) []int32 {
	if len(faults) == 0 {
		return rows
	}
	var isBad [vector.MaxRows]bool
	for _, fault := range faults {
		isBad[fault.Row] = true
	}
	return slices.DeleteFunc(rows, func(row int32) bool { return isBad[row] })
}

// conditions are tested in order, each only on the rows that the earlier ones have left.
type conditions []*expr.Program

func compileConditions(env kernel.Env, exprs []*expr.Expr) (all conditions) {
	for _, e := range exprs {
		all = append(all, expr.Compile(env, e))
	}
	return all
}

// test returns those of some rows that meet all the conditions. It overwrites rows.
func (all conditions) test(t *task, b *vector.Batch, rows []int32) ([]int32, error) {
	for i := 0; i < len(all) && len(rows) > 0; i++ {
		rows = withoutFaults(all[i].Select(b, rows), all[i].Faults)
		if err := t.blame(b, all[i].Faults); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// A Filter keeps some columns of the rows that meet its conditions.
type Filter struct {
	Conditions []*expr.Expr
	Kept       []int
}

type filter struct {
	link
	*Filter
	conditions conditions
	rows       []int32
	kept       vector.Batch
}

func (f *Filter) open(t *task, next consumer) (consumer, error) {
	return &filter{link: link{task: t, next: next}, Filter: f, conditions: compileConditions(t.env, f.Conditions)}, nil
}

func (f *filter) push(b *vector.Batch) (err error) {
	f.rows, err = f.conditions.test(f.task, b, append(f.rows[:0], vector.Range(0, b.Rows)...))
	if err != nil {
		return err
	}
	return f.pushRows(pick(&f.kept, b, f.Kept), f.rows)
}

// A Project computes a new row from each.
type Project struct{ Values []*expr.Expr }

type projector struct {
	link
	program *expr.Program
	out     vector.Batch
}

func (p *Project) open(t *task, next consumer) (consumer, error) {
	return &projector{link: link{task: t, next: next}, program: expr.Compile(t.env, p.Values...)}, nil
}

func (p *projector) push(b *vector.Batch) error {
	p.out = vector.Batch{Rows: b.Rows, Columns: p.program.Run(b, nil), Origins: b.Origins}
	if len(p.program.Faults) == 0 {
		return p.next.push(&p.out)
	}
	if err := p.task.blame(b, p.program.Faults); err != nil {
		return err
	}
	return p.pushRows(&p.out, withoutFaults(slices.Clone(vector.Range(0, b.Rows)), p.program.Faults))
}

// An Expand gives the rows of each of several projections.
type Expand struct{ Projects []*Project }

type expander struct {
	link
	projectors []consumer
}

func (e *Expand) open(t *task, next consumer) (consumer, error) {
	opened := &expander{link: link{next: next}}
	for _, p := range e.Projects {
		projector, _ := p.open(t, next) // It cannot fail.
		opened.projectors = append(opened.projectors, projector)
	}
	return opened, nil
}

func (e *expander) push(b *vector.Batch) error {
	for _, p := range e.projectors {
		if err := p.push(b); err != nil {
			return err
		}
	}
	return nil
}

// An Unnest takes rows whose last columns are lists. It gives each row once for each element of its longest list,
// with elements in place of the lists.
type Unnest struct{ Lists int }

type unnester struct {
	link
	elements []*vector.Vector
	// texts and marks hold each list's elements for the rows that wait in parents.
	texts   [][]string
	marks   [][]vector.Mark
	parents []int32
}

func (u *Unnest) open(t *task, next consumer) (consumer, error) {
	opened := &unnester{link: link{task: t, next: next}, texts: make([][]string, u.Lists), marks: make([][]vector.Mark, u.Lists)}
	for range u.Lists {
		opened.elements = append(opened.elements, &vector.Vector{})
	}
	return opened, nil
}

func (u *unnester) push(b *vector.Batch) error {
	plain := len(b.Columns) - len(u.elements)
	others := &vector.Batch{Columns: b.Columns[:plain], Origins: b.Origins}
	for row := range b.Rows {
		u.addRow(b.Columns[plain:], row)
		if len(u.parents) < vector.MaxRows && row < b.Rows-1 {
			continue
		}
		if err := u.flush(others); err != nil {
			return err
		}
	}
	return nil
}

func (u *unnester) addRow(lists []*vector.Vector, row int) {
	for i, list := range lists {
		for text, mark := range kernel.Elements(list.Texts[row]) {
			u.texts[i], u.marks[i] = append(u.texts[i], text), append(u.marks[i], mark)
		}
		for len(u.parents) < len(u.texts[i]) {
			u.parents = append(u.parents, int32(row))
		}
	}
	for i := range lists {
		for len(u.texts[i]) < len(u.parents) {
			u.texts[i], u.marks[i] = append(u.texts[i], ""), append(u.marks[i], vector.IsNull)
		}
	}
}

func (u *unnester) flush(others *vector.Batch) error {
	for start := 0; start < len(u.parents); start += vector.MaxRows {
		end := min(start+vector.MaxRows, len(u.parents))
		for i, v := range u.elements {
			v.Texts, v.Marks = u.texts[i][start:end], u.marks[i][start:end]
		}
		out := *u.selector.Select(others, u.parents[start:end])
		out.Columns = slices.Concat(out.Columns, u.elements)
		if err := u.next.push(&out); err != nil {
			return err
		}
	}
	for i := range u.texts {
		u.texts[i], u.marks[i] = u.texts[i][:0], u.marks[i][:0]
	}
	u.parents = u.parents[:0]
	return nil
}

// A Limit passes over Offset rows, keeps the next Count, and then stops the task's reading.
type Limit struct{ Count, Offset int64 }

type limiter struct {
	link
	Limit // what is left of it
}

func (l *Limit) open(t *task, next consumer) (consumer, error) {
	return &limiter{link{task: t, next: next}, *l}, nil
}

func (l *limiter) push(b *vector.Batch) error {
	start := min(l.Offset, int64(b.Rows))
	end := min(start+l.Count, int64(b.Rows))
	l.Offset, l.Count = l.Offset-start, l.Count-(end-start)
	if err := l.pushRows(b, vector.Range(int(start), int(end))); err != nil || l.Count > 0 {
		return err
	}
	if b.Origins != nil {
		l.task.lastTaken = b.Origins[max(end-1, 0)]
	}
	return input.ErrEnough
}
