package sql

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"slices"

	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/run/flow"
	"mapreduce/mr/internal/sql/exec"
	"mapreduce/mr/internal/sql/physical"
	"mapreduce/mr/internal/sql/table"
	"mapreduce/mr/internal/state/plan"
	"mapreduce/mr/internal/state/status"
	"mapreduce/mr/internal/task/job"
)

// flowSteps returns the steps of a plan that come after those that are done. Each step but the last has the rest
// planned again, once its size is known.
func (r *run) flowSteps(q *query, steps []physical.Step, done int) (all []flow.Step) {
	for i := done; i < len(steps); i++ {
		s := steps[i]
		step := flow.Step{About: s.About, Plan: func(flow.Facts) (flow.Job, error) { return r.job(q, s, i == 0) }}
		step.After = slices.DeleteFunc(slices.Concat(s.Inputs, s.Sides), func(id flow.StepID) bool { return id == 0 })
		if i < len(steps)-1 {
			step.Revise = func(sizes map[flow.StepID]flow.Size) (revised []flow.Step, err error) {
				err = r.guard(func() error {
					revised = r.flowSteps(q, physical.Plan(q.Query, sizes), i+1)
					return nil
				})
				return revised, err
			}
		}
		all = append(all, step)
	}
	return all
}

func (r *run) job(q *query, s physical.Step, isFirst bool) (j flow.Job, err error) {
	fragment := s.Fragment
	fragment.Query, fragment.Env, fragment.ReadsClock = r.Text, r.env(), q.readsClock
	if len(r.Params) > 0 {
		digest := sha256.Sum256(fmt.Appendf(nil, "%#v", r.Params))
		fragment.Secret = digest[:]
	}
	if isFirst {
		fragment.Cautions, j.Memo = q.cautions, r.catalog.lessons(q.steps)
	}
	j.Options = r.options(s)
	env, err := r.env().Load()
	if err != nil {
		return j, err
	}
	sparesFiles := false
	for i, id := range s.Inputs {
		in := flow.Input{Tag: physical.Tag(id), Step: id}
		if id == 0 {
			in.Listed = s.Table.FilesFor(s.Scan, fragment.Inputs[i].Conditions(), env)
			sparesFiles = len(in.Listed.Files) < len(s.Table.Listing.Files)
		}
		j.Inputs = append(j.Inputs, in)
	}
	for _, id := range s.Sides {
		j.Sides = append(j.Sides, flow.Input{Tag: physical.Tag(id), Step: id})
	}
	j.Verify = func(_ status.Summary, findings [][]byte) error {
		ofScan, widths, err := exec.SplitFindings(findings)
		if err == nil && s.Table != nil {
			err = q.verify(s, ofScan, sparesFiles)
		}
		if err == nil && fragment.Result != nil && q.Fields != nil {
			err = r.checkFields(q, widths)
		}
		return err
	}
	j.Code, err = encode(&fragment)
	return j, err
}

func (q *query) verify(s physical.Step, findings [][]byte, isPartial bool) error {
	if s.Table.IsCut() && !(canStopEarly(s) && s.Table.StoppedBeforeCut(findings)) {
		return errNeedsMore
	}
	err := s.Table.Verify(s.Scan, findings, isPartial)
	if errors.Is(err, table.ErrWrongGuess) {
		return wrongGuess{err, s.Table}
	}
	q.unverified[s.Table]--
	return err
}

// options returns the user's options, as they apply to one step.
func (r *run) options(s physical.Step) plan.Options {
	// Less input than this is not worth sharing out between reduces.
	const small = 1 << 20
	o := r.Job.Options
	if s.Table != nil {
		o.Reading = s.Table.Options
	} else {
		o.Reading, o.SkipBad, o.Split = plan.Options{}.Reading, 0, 0
	}
	if s.Fragment.Result == nil {
		o.Format, o.Compress = output.ValueOnly, false
	}
	o.AnyParts = s.Fragment.Result == nil || r.Job.Temporary
	o.Sorted = s.Fragment.IsRanged
	switch {
	case s.Fragment.Reducer == nil:
		o.Reduces, o.OneMap = 0, s.OneTask
	case s.OneTask || o.Reduces == plan.AutoReduces && o.AnyParts && s.InputBytes < small:
		o.Reduces = 1
	}
	return o
}

func init() {
	gob.Register(&exec.Fragment{})
	gob.Register(&table.Survey{})
}

// encode returns a job as a flow takes it. The loaded job is a copy, so that what it comes to hold is released with it.
func encode(j job.Job) (flow.Code, error) {
	var fragment bytes.Buffer
	if err := gob.NewEncoder(&fragment).Encode(&j); err != nil {
		return flow.Code{}, err
	}
	loaded, err := LoadStep(fragment.Bytes())
	return flow.Code{Job: loaded, Fragment: fragment.Bytes()}, err
}

// LoadStep returns the job for one step of a query. A worker process calls it with the fragment that it was sent.
func LoadStep(fragment []byte) (j job.Job, err error) {
	err = gob.NewDecoder(bytes.NewReader(fragment)).Decode(&j)
	return j, err
}
