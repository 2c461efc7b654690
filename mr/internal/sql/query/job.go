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
	"mapreduce/mr/internal/sql/query/syntax"
	"mapreduce/mr/internal/sql/query/value"
	"mapreduce/mr/internal/state/plan"
	"mapreduce/mr/internal/task/job"
)

// A Step describes one job of a query, in a form that can be sent to another process.
type Step struct {
	Text   string
	Schema Schema
	Number int // from 1
	Format output.Format
	// Memory is how many bytes an attempt may use for groups, in addition to the engine's own memory.
	Memory int64
}

// Load returns the step's job.
func (s Step) Load() (job.Job, error) {
	p, err := NewPlan(s.Text, s.Schema)
	return &stepJob{s, p}, err
}

// Options returns the user's options o, adjusted for the step with the given number.
func (p *Plan) Options(number int, o plan.Options) plan.Options {
	switch {
	case number < p.Steps():
		o.Format, o.Compress = output.JSONL, false
	case !p.Shuffles() && p.limit != syntax.NoLimit:
		o.OneMap = true // A single map reads from the start, and stops once it has LIMIT rows.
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

// addsFloats reports whether an aggregate adds floating-point numbers even when every input field is
// a plain decimal. Such a result can be rounded differently if the order of the additions changes.
func addsFloats(call *syntax.Expr) bool {
	makesFloat := func(e *syntax.Expr) bool {
		return e.Kind == syntax.Operator && e.Name == "/" || e.Kind == syntax.Number && strings.ContainsAny(e.Name, "eE")
	}
	return call.Name == "stddev" || (call.Name == "sum" || call.Name == "avg") && call.Find(makesFloat) != nil
}

// usedSchema returns the part of the schema that the query can depend on. Only this part goes into the
// job's digest, so a new file with unrelated fields does not make the query count as a different job.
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

// A firstStep runs the step of a query that reads the input records. It implements
// job.Steps, job.SplitMapper and job.HotFinder.
type firstStep struct {
	*stepJob
	program *program
	attempt *job.Attempt
	layout  output.Layout
	rowWriter
	hotGroup *shuffle.Hot // the map's largest group, set when the map ends
}

// Rules returns no combine function, since the map's aggregate.Combiner has already combined the records.
func (s *firstStep) Rules() shuffle.Rules { return shuffle.Rules{} }

// Direct returns the sink for a query without reduces. The sink writes each
// record's value, which is a formatted row, straight to the output.
func (s *firstStep) Direct(out *output.Writer) job.Sink {
	return job.Sink{String: func(_, row string) { out.WriteLine(row) }}
}

// Hot returns the key with the most input rows, or nil if that is unknown. ofRecords counts shuffle
// records, which match the input rows only if the map has neither grouped rows nor dropped any for LIMIT.
func (s *firstStep) Hot(ofRecords *shuffle.Hot) *shuffle.Hot {
	switch {
	case s.grouped:
		return s.hotGroup
	case s.limit != syntax.NoLimit:
		return nil
	}
	return ofRecords
}

// NameKey describes a shuffle key for the user as "term = value", using the first term that the step sorts by.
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
