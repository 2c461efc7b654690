package query

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/data/record"
	"mapreduce/mr/internal/data/shuffle"
	"mapreduce/mr/internal/sql/syntax"
	"mapreduce/mr/internal/sql/value"
	"mapreduce/mr/internal/state/plan"
	"mapreduce/mr/internal/task/job"
)

// A Step is one job of a query, as one process tells another of it.
type Step struct {
	Text   string
	Schema Schema
	Number int // from 1
	Format output.Format
	// Memory is what an attempt may use for groups, beside the engine's own.
	Memory int64
}

// Load returns the step's job.
func (s Step) Load() (job.Job, error) {
	p, err := NewPlan(s.Text, s.Schema)
	return &stepJob{s, p}, err
}

// Options returns the user's, as they must be for one of the plan's steps.
func (p *Plan) Options(number int, o plan.Options) plan.Options {
	switch {
	case number < p.Steps():
		o.Format, o.Compress = output.JSONL, false
	case !p.Shuffles() && p.limit != syntax.NoLimit:
		o.OneMap = true // It reads from the start, and stops when it has enough.
	case p.limit != syntax.NoLimit:
		o.Limit = max(p.limit, 1)
	}
	if number > 1 {
		o.Reading, o.SkipBad, o.Split = plan.Options{}.Reading, 0, 0
	}
	if o.Sorted = p.Shuffles(); !o.Sorted {
		o.Reduces = 0
	} else if p.grouped && p.keys == nil {
		o.Reduces = 1
	}
	return o
}

// Shuffles reports whether the query has reduces.
func (p *Plan) Shuffles() bool { return p.grouped || p.order != nil }

type stepJob struct {
	Step
	*Plan
}

func (j *stepJob) Traits() job.Traits {
	readsInput := j.Number == 1
	groups := readsInput && j.grouped
	t := job.Traits{
		About:  job.About{Name: strings.Join(strings.Fields(j.Text), " "), Kind: "query", Query: j.Text},
		Code:   j.code(),
		Input:  job.Input{SharesTasks: true, SkipsBad: true, Records: readsInput, Request: j.request()},
		Output: job.Output{Layout: output.Layout{Format: j.Format, Table: j.Number == j.Plan.Steps()}},
		Shuffle: job.Shuffle{
			Groups:    groups && slices.ContainsFunc(j.calls, func(call *syntax.Expr) bool { return call.Distinct }),
			Condenses: groups,
			Rounds:    groups && slices.ContainsFunc(j.calls, addsFloats),
		},
	}
	t.Shuffle.KeepsKeys = !readsInput || !t.Shuffle.Groups && j.having == nil
	t.About.SkewAdvice = "One more term in ORDER BY would spread the work."
	if groups {
		t.About.SkewAdvice = "A quantile or a count(DISTINCT) needs all of its group in one place."
	}
	for _, item := range j.items {
		t.Output.Columns = append(t.Output.Columns, item.Alias)
	}
	return t
}

func (j *stepJob) code() job.Code {
	compared := j.Step
	compared.Memory, compared.Schema = 0, j.usedSchema()
	return job.Code{
		Digest: fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%#v", compared))),
		Change: "the query has changed, or which of its columns the input has",
		Sealed: true, IgnoresNames: j.Number > 1 || !j.usesFileName, IgnoresZone: true,
	}
}

// addsFloats reports whether an aggregate does so even if each field is a plain decimal.
func addsFloats(call *syntax.Expr) bool {
	makesFloat := func(e *syntax.Expr) bool {
		return e.Kind == syntax.Operator && e.Name == "/" || e.Kind == syntax.Number && strings.ContainsAny(e.Name, "eE")
	}
	return call.Name == "stddev" || (call.Name == "sum" || call.Name == "avg") && call.Find(makesFloat) != nil
}

// usedSchema leaves out what the query cannot depend on, so that a new file with other fields does not make it another job.
func (p *Plan) usedSchema() Schema {
	if p.star {
		return p.schema
	}
	var s Schema
	for _, name := range p.schema.Names {
		if p.read.Alike(name) != nil {
			s.Names = append(s.Names, name)
		}
	}
	slices.Sort(s.Names)
	return s
}

func (p *Plan) request() record.Request {
	request := record.Request{Closed: p.star, OneKeyEach: true, Distinct: p.schema.Distinct}
	for _, column := range p.columns {
		request.Columns = append(request.Columns, record.Want{Name: column.Name, Optional: true})
	}
	return request
}

func (j *stepJob) Begin(a *job.Attempt) (job.Steps, error) {
	if j.Number > 1 {
		return &secondStep{j, a}, nil
	}
	s := &firstStep{stepJob: j, attempt: a, program: j.compile()}
	s.cells, s.printed = make([]value.Cell, len(j.items)), make([]output.Cell, len(j.items))
	if s.layout = j.Traits().Output.In(j.Format); j.grouped {
		s.program.grouping.Budget = int(j.Memory)
	}
	return s, nil
}

// A firstStep reads the records. It implements job.Steps, job.SplitMapper and job.HotFinder.
type firstStep struct {
	*stepJob
	program *program
	attempt *job.Attempt
	layout  output.Layout
	rowWriter
	hotGroup *shuffle.Hot // of the map, once it has ended
}

// Rules has no combine function, since a map's own table has done that.
func (s *firstStep) Rules() shuffle.Rules { return shuffle.Rules{} }

// Direct takes each row as the value of a record.
func (s *firstStep) Direct(out *output.Writer) job.Sink {
	return job.Sink{String: func(_, row string) { out.WriteLine(row) }}
}

// Hot counts the user's rows. The shuffle's records are those only if the map has neither folded nor dropped any.
func (s *firstStep) Hot(ofRecords *shuffle.Hot) *shuffle.Hot {
	switch {
	case s.grouped:
		return s.hotGroup
	case s.limit != syntax.NoLimit:
		return nil
	}
	return ofRecords
}

// NameKey gives the value of the first term that the step sorts by.
func (s *firstStep) NameKey(key string) string {
	terms := s.order
	if s.grouped {
		terms = s.keys
	}
	if len(terms) == 0 {
		return ""
	}
	return display.Line(s.source(terms[0].Expr)) + " = " + value.DescribeOrder(key, terms[0].Descending)
}
