// Package flow runs a graph of jobs, in which each step may read the outputs of earlier ones.
//
// A flow has one lock, one history, one set of workers and one result, which is its last step's.
// Each step has a journal, and is known by its code and its inputs. A step's output is known by its
// contents. So resuming and updating need no rule beyond that for a single job, at any depth.
package flow

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/run/runner"
	"mapreduce/mr/internal/state/plan"
	"mapreduce/mr/internal/state/status"
	"mapreduce/mr/internal/task/job"
)

// A StepID is a step's place in its flow, from 1.
type StepID = status.StepID

// A Step is a job that is planned only once the steps that it depends on have ended.
type Step struct {
	// About says what the step does, in a few words.
	About string
	// After has the earlier steps whose outputs it may read.
	After []StepID
	Plan  func(Facts) (Job, error)
}

// Facts are what is known when a step is planned.
type Facts struct {
	// Sizes says how much each step in After has written.
	Sizes map[StepID]Size
	// StoredChoice reads the step's journal, and returns the Choice of the last run, or "".
	// A planner that makes the same choice again keeps that run's work.
	StoredChoice func() string
}

// A Size says how much a step wrote.
type Size struct{ Bytes, Records int64 }

// A Job is what a step runs.
type Job struct {
	Code    Code
	Options plan.Options
	// The maps share out the Inputs among them. Every attempt may read all of the Sides.
	Inputs, Sides []Input
	// Choice names what the planner decided from the sizes, if it had anything to decide.
	Choice string
	// Verify, if set, may refuse the step's result before anything reads it.
	// findings has the non-empty [job.Attempt.Findings] of the maps and then of the reduces, in task order,
	// whichever run did the tasks.
	Verify func(s status.Summary, findings [][]byte) error
}

// Code is a step's job in two forms: loaded, and as bytes from which a process elsewhere loads the same.
type Code struct {
	Job      job.Job
	Fragment []byte
}

// An Input is the output of a Step, or else the files that Names stand for, or else files that are Listed already.
type Input struct {
	// Tag lets the job's code tell this input's files from the others.
	Tag    string
	Step   StepID
	Names  []string
	Listed *input.Listing
}

// Workers run the steps of one flow.
type Workers interface {
	// Engine returns an engine for one step.
	Engine(Code) runner.Engine
	// Width returns how many steps can run at once.
	Width() int
}

// A graph is a flow that is running.
type graph struct {
	session *runner.Session
	workers Workers
	steps   []Step
	ended   []chan struct{}  // each is closed when its step has ended
	outputs []*runner.Output // each is set before that, if the step succeeded
	turns   chan struct{}    // holds a token for each step that runs
}

// Run returns when the flow has ended and all is cleared up. The end of ctx interrupts it, so that it can be resumed.
func Run(ctx context.Context, config runner.Config, workers Workers, steps []Step) (status.Summary, error) {
	g := &graph{workers: workers, steps: steps, outputs: make([]*runner.Output, len(steps)), turns: make(chan struct{}, workers.Width())}
	var abouts []string
	for i, step := range steps {
		for _, earlier := range step.After {
			if earlier < 1 || int(earlier) > i {
				return status.Summary{}, fmt.Errorf("step %d cannot come after step %d", i+1, earlier)
			}
		}
		abouts = append(abouts, step.About)
		g.ended = append(g.ended, make(chan struct{}))
	}
	return runner.WithSession(ctx, config, abouts, g.run)
}

func (g *graph) run(session *runner.Session) error {
	g.session = session
	last := StepID(len(g.steps))
	var earlier sync.WaitGroup
	for id := StepID(1); id < last; id++ {
		earlier.Go(func() {
			defer close(g.ended[id-1])
			if err := g.runWhenReady(id); err != nil {
				session.Abort(err)
			}
		})
	}
	earlier.Wait()
	if last == 0 {
		return nil
	}
	return g.runWhenReady(last)
}

// runWhenReady runs a step once those before it have succeeded. It does nothing if the flow has ended by then.
func (g *graph) runWhenReady(id StepID) error {
	step := g.steps[id-1]
	facts := Facts{Sizes: map[StepID]Size{}}
	for _, earlier := range step.After {
		<-g.ended[earlier-1]
		out := g.outputs[earlier-1]
		if out == nil {
			return nil
		}
		facts.Sizes[earlier] = Size{out.Bytes, out.Records}
	}
	g.turns <- struct{}{}
	defer func() { <-g.turns }()
	if g.session.HasEnded() {
		return nil
	}
	facts.StoredChoice = func() string { return g.session.StoredChoice(id) }
	planned, err := step.Plan(facts)
	if err != nil {
		return err
	}
	for _, in := range slices.Concat(planned.Inputs, planned.Sides) {
		if in.Step != 0 && !slices.Contains(step.After, in.Step) {
			return fmt.Errorf("step %d reads step %d, but does not come after it", id, in.Step)
		}
	}
	g.outputs[id-1], err = g.session.Run(id, runner.Job{
		Engine: g.workers.Engine(planned.Code), Options: planned.Options,
		Inputs: g.sources(planned.Inputs), Sides: g.sources(planned.Sides),
		Choice: planned.Choice, Verify: planned.Verify,
	})
	return err
}

func (g *graph) sources(inputs []Input) (sources []runner.Source) {
	for _, in := range inputs {
		source := runner.Source{Tag: in.Tag, Names: in.Names, Listed: in.Listed}
		if in.Step != 0 {
			source.Listed = &g.outputs[in.Step-1].Listing
		}
		sources = append(sources, source)
	}
	return sources
}
