package sql

import (
	"bytes"
	"encoding/gob"

	"mapreduce/mr/internal/run/flow"
	"mapreduce/mr/internal/sql/query"
	"mapreduce/mr/internal/state/status"
	"mapreduce/mr/internal/task/job"
	"mapreduce/mr/internal/task/task"
)

// steps returns the query's flow.
func (r *run) steps() []flow.Step {
	steps := []flow.Step{{About: "groups the input", Plan: func(flow.Facts) (flow.Job, error) {
		first, err := r.job(1, flow.Input{Listed: &r.listing})
		first.Verify = func(s status.Summary, _ [][]byte) error {
			return r.plan.CheckFields(s.Counters[task.MapRecordsIn], s.Counters)
		}
		return first, err
	}}}
	if r.plan.Steps() == 1 {
		return steps
	}
	return append(steps, flow.Step{About: "sorts the result of step 1", After: []flow.StepID{1}, Plan: func(flow.Facts) (flow.Job, error) {
		return r.job(2, flow.Input{Step: 1})
	}})
}

func (r *run) job(number int, in flow.Input) (flow.Job, error) {
	step := r.step
	step.Number = number
	var fragment bytes.Buffer
	if err := gob.NewEncoder(&fragment).Encode(step); err != nil {
		return flow.Job{}, err
	}
	loaded, err := step.Load()
	code := flow.Code{Job: loaded, Fragment: fragment.Bytes()}
	return flow.Job{Code: code, Options: r.plan.Options(number, r.Job.Options), Inputs: []flow.Input{in}}, err
}

// LoadStep returns the job for one step of a query. A worker process calls it with
// the fragment that it was sent, which is a gob-encoded [query.Step].
func LoadStep(fragment []byte) (job.Job, error) {
	var step query.Step
	if err := gob.NewDecoder(bytes.NewReader(fragment)).Decode(&step); err != nil {
		return nil, err
	}
	return step.Load()
}
