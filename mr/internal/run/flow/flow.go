// Package flow runs a graph of jobs, in which each step may read the outputs of earlier ones.
//
// A flow has one lock, one history, one set of workers and one result, which is its last step's.
// Each step has a journal, and is known by its code and its inputs. A step's output is known by its
// contents. So resuming and updating need no rule beyond that for a single job, at any depth.
package flow

import (
	"context"
	"errors"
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
	// Revise, if set, holds back all later steps until this one and all before it have ended. It gets the sizes of
	// those, and returns one or more steps to replace all the later ones. The last step never has it.
	Revise func(sizes map[StepID]Size) ([]Step, error)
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
	// Memo is stored for the planner of the next run; see [StoredMemo]. A change in it redoes nothing.
	Memo string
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

// Workers run the steps of one flow at a time. They can serve another after one that has succeeded or failed.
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
	nodes   []*node       // changed only while no step runs
	turns   chan struct{} // holds a token for each step that runs
}

// A node is a step of a graph.
type node struct {
	Step
	id     StepID
	ended  chan struct{}  // closed when the step has ended
	output *runner.Output // set before that, if the step succeeded
}

func (n *node) size() Size { return Size{n.output.Bytes, n.output.Records} }

// Run returns when the flow has ended and all is cleared up. The end of ctx interrupts it, so that it can be resumed.
func Run(ctx context.Context, config runner.Config, workers Workers, steps []Step) (status.Summary, error) {
	g := &graph{workers: workers, turns: make(chan struct{}, workers.Width())}
	abouts, err := g.replace(0, steps)
	if err != nil {
		return status.Summary{}, err
	}
	return runner.WithSession(ctx, config, abouts, g.run)
}

// IsFault reports whether the error of Run or Probe says that a task failed for good on its data, with a [job.Fault]
// or an [*input.Error]. It is false for an interruption, a kill, a full disk, and an input that cannot be listed.
func IsFault(err error) bool {
	_, isFault := errors.AsType[job.Fault](err)
	return isFault
}

// StoredMemo returns the Memo of step 1 of the flow that last used the output folder, if that was an update or was
// cut off. Otherwise, and if the run could reuse nothing, it returns "". It takes no lock and changes nothing.
func StoredMemo(config runner.Config) string { return runner.FirstMemo(config) }

// Probe runs one job only for its findings, which it returns as Verify would get them; it does not call Verify.
// It shows only progress, reuses nothing, and leaves the output folder untouched.
func Probe(ctx context.Context, config runner.Config, workers Workers, job Job) (findings [][]byte, err error) {
	if id, found := job.readsOtherThan(nil); found {
		return nil, fmt.Errorf("a probe cannot read step %d", id)
	}
	g := &graph{workers: workers}
	return runner.Probe(ctx, config, g.forRunner(job))
}

// replace puts some steps in place of all but the first kept ones, and returns what each of them is about.
func (g *graph) replace(kept int, steps []Step) (abouts []string, err error) {
	g.nodes = g.nodes[:kept]
	for i, step := range steps {
		id := StepID(kept + i + 1)
		for _, earlier := range step.After {
			if earlier < 1 || earlier >= id {
				return nil, fmt.Errorf("step %d cannot come after step %d", id, earlier)
			}
		}
		if step.Revise != nil && i == len(steps)-1 {
			return nil, fmt.Errorf("step %d is the last, so it has no later steps to revise", id)
		}
		abouts = append(abouts, step.About)
		g.nodes = append(g.nodes, &node{Step: step, id: id, ended: make(chan struct{})})
	}
	return abouts, nil
}

func (g *graph) run(session *runner.Session) error {
	g.session = session
	if len(g.nodes) == 0 {
		return nil
	}
	var running sync.WaitGroup
	for i := 0; i < len(g.nodes)-1; i++ { // The length changes with each revision.
		n := g.nodes[i]
		running.Go(func() { _ = g.runWhenReady(n) }) // The session has the error.
		if n.Revise == nil {
			continue
		}
		running.Wait()
		if session.HasEnded() {
			return nil
		}
		if err := g.revise(n); err != nil {
			return err
		}
	}
	running.Wait()
	return g.runWhenReady(g.nodes[len(g.nodes)-1])
}

// revise replaces the steps after one, once it and all before it have succeeded.
func (g *graph) revise(n *node) error {
	kept := int(n.id)
	sizes := map[StepID]Size{}
	for _, earlier := range g.nodes[:kept] {
		sizes[earlier.id] = earlier.size()
	}
	steps, err := n.Revise(sizes)
	if err != nil {
		return err
	}
	if len(steps) == 0 {
		return fmt.Errorf("step %d has revised the flow, and left no step to write the result", n.id)
	}
	abouts, err := g.replace(kept, steps)
	if err != nil {
		return err
	}
	g.session.Revise(kept, abouts)
	return nil
}

// runWhenReady runs a step once those before it have succeeded. It does nothing if the flow has ended by then.
func (g *graph) runWhenReady(n *node) error {
	defer close(n.ended)
	facts := Facts{Sizes: map[StepID]Size{}, StoredChoice: func() string { return g.session.StoredChoice(n.id) }}
	for _, id := range n.After {
		earlier := g.nodes[id-1]
		<-earlier.ended
		if earlier.output == nil {
			return nil
		}
		facts.Sizes[id] = earlier.size()
	}
	g.turns <- struct{}{}
	defer func() { <-g.turns }()
	if g.session.HasEnded() {
		return nil
	}
	err := g.planAndRun(n, facts)
	if err != nil {
		g.session.Abort(err) // This comes before the turn is passed on, so that no step begins only to be interrupted.
	}
	return err
}

func (g *graph) planAndRun(n *node, facts Facts) error {
	planned, err := n.Plan(facts)
	if err != nil {
		return err
	}
	if id, found := planned.readsOtherThan(n.After); found {
		return fmt.Errorf("step %d reads step %d, but does not come after it", n.id, id)
	}
	n.output, err = g.session.Run(n.id, g.forRunner(planned))
	return err
}

// readsOtherThan finds a step whose output the job reads, and that is not among the allowed ones.
func (j Job) readsOtherThan(allowed []StepID) (_ StepID, found bool) {
	for _, in := range slices.Concat(j.Inputs, j.Sides) {
		if in.Step != 0 && !slices.Contains(allowed, in.Step) {
			return in.Step, true
		}
	}
	return 0, false
}

func (g *graph) forRunner(j Job) runner.Job {
	return runner.Job{
		Engine: g.workers.Engine(j.Code), Options: j.Options,
		Inputs: g.sources(j.Inputs), Sides: g.sources(j.Sides),
		Choice: j.Choice, Memo: j.Memo, Verify: j.Verify,
	}
}

func (g *graph) sources(inputs []Input) (sources []runner.Source) {
	for _, in := range inputs {
		source := runner.Source{Tag: in.Tag, Names: in.Names, Listed: in.Listed}
		if in.Step != 0 {
			source.Listed = &g.nodes[in.Step-1].output.Listing
		}
		sources = append(sources, source)
	}
	return sources
}
