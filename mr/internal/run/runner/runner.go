// Package runner owns a job's output folder, for every front end and every engine.
//
// It takes a job through these steps, of which an [Engine] does only the third:
//
//	claim     lock the folder, and refuse one that holds a result   folder.go
//	plan      list the input, then load the stored plan or make one  plan.go, update.go
//	compute   run the tasks, with a ledger of what they leave
//	publish   put the whole result in place, and clear up            publish.go
//
// Throughout, it keeps the journal and the history (recorder.go), and watches
// for mr kill.
package runner

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"

	"mapreduce/mr/internal/base/disk"
	"mapreduce/mr/internal/core/ledger"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/run/update"
	"mapreduce/mr/internal/state/journal"
	"mapreduce/mr/internal/state/plan"
	"mapreduce/mr/internal/state/status"
	"mapreduce/mr/internal/task/job"
	"mapreduce/mr/internal/task/task"
	"mapreduce/mr/service"
)

// Config describes a job, but for its code, which the engine reports.
type Config struct {
	plan.Options
	Inputs    []string
	OutputDir string // as the user wrote it
	Scratch   string // the parent of the job's scratch folder; empty for .mr-job

	Overwrite, Fresh, Keep bool
	// IgnoresNames is the user's word that the job's code does not use the names of files.
	IgnoresNames bool
	// Resume is the user's word that nothing has changed that the job's code sees and the engine cannot.
	Resume bool
	// Mentions, if set, finds files that the job's code may read, so that they are watched.
	Mentions update.Mentions
	// NeverResumes, if set, is why this run neither resumes a job nor can be resumed.
	NeverResumes string

	// Command is the call as it was typed, less the values of its settings. PublicCommand,
	// which is for _SUCCESS, also lacks the arguments of a mapper, a combiner or a reducer.
	Command, PublicCommand string
	Lacks                  string // what the engine cannot report, in a sentence
	Console                *status.Console
	Stdout                 io.Writer // if set, gets the result
	HTTP                   string    // if set, the address of the live page
	Disk                   disk.Disk

	// Unreported leaves out the summary of a success, whose folder is a temporary one.
	Unreported bool
	// Verify, if set, may refuse the result before it is published.
	Verify func(status.Summary) error

	// Before, if set, runs the job in [jobdir.Dir.FirstStep], once this one has its folder.
	// That job has this one's model as its Parent, and shows itself there. It keeps its journal,
	// so that its next run finds its work done, unless something has changed.
	Before func(ctx context.Context, parent *status.Model) error
	Parent *status.Model

	// The rest is for an engine that reaches other files than this machine's.

	// List, if set, finds the inputs.
	List  func(context.Context, *input.Lister) (input.Listing, error)
	Store input.Store // holds the inputs, if set
	// OutputPath, if set, is where OutputDir is: on Volume, if that is set too.
	OutputPath string
	Volume     output.Volume
}

// An Engine runs tasks. The runner calls its methods in this order, and always calls Stop.
type Engine interface {
	// Start readies the engine. From then on it may call fail to end the job.
	Start(fail func(error)) error
	// Traits says what the job is. resumable is the job that this run may go on with, or "".
	Traits(ctx context.Context, resumable journal.JobID) (job.Traits, error)
	// Compute returns nil once every task has a winner in the ledger. Whatever
	// it returns, it has then stopped using the ledger.
	Compute(context.Context, *ledger.Ledger) error
	// Stop tells the engine how the job ended. After a success, the result is in place by now.
	Stop(status.State) error
}

// A run is one attempt to bring a job to its end.
type run struct {
	Config
	id       task.RunID
	engine   Engine
	folder   *folder
	recorder *recorder

	// These are set once the job is planned.
	files     []input.File
	scratches []string // every scratch folder that the job has used
	ledger    *ledger.Ledger
	upToDate  bool // the folder already holds this job's result
}

// Run returns when the job has ended and all is cleared up. The end of ctx
// interrupts the job, so that it can be resumed. A wrong call is a [plan.Refusal].
func Run(ctx context.Context, config Config, engine Engine) (_ status.Summary, err error) {
	r := &run{Config: config, id: task.NewRunID(), engine: engine}
	ctx, fail := failable(ctx)
	defer fail(nil)
	r.folder = newFolder(config, r.id, fail)
	r.recorder = newRecorder(r.folder, status.Began{Command: r.Command, Lacks: r.Lacks}, fail)
	if r.Parent != nil {
		r.Parent.Follow(r.recorder.model)
	}
	if r.HTTP != "" { // The page stops last of all, since it may wait for its reader.
		page := status.NewPageServer(r.HTTP, r.recorder.model, r.Console)
		if err := page.Launch(); err != nil {
			return status.Summary{}, errors.Join(err, engine.Stop(status.Failed))
		}
		defer func() { err = errors.Join(err, page.Stop()) }()
	}
	services := service.NewComposite("runner", r.folder, r.recorder)
	if err := services.Launch(); err != nil {
		return status.Summary{}, errors.Join(inPlainWords(err), engine.Stop(status.Failed))
	}

	state, cause := r.outcome(ctx, r.produce(ctx, fail))
	r.close(state, cause)
	err = errors.Join(r.verdict(state, cause), engine.Stop(state))
	if state == status.Succeeded {
		err = errors.Join(err, r.printAndClearUp(ctx))
	}
	err = errors.Join(err, services.Stop())
	summary := r.recorder.model.Summary()
	if state == status.Succeeded {
		r.conclude(summary)
	}
	return summary, err
}

func (r *run) conclude(summary status.Summary) {
	if r.Unreported {
		r.Console.Caution(summary)
	} else {
		r.Console.Conclude(summary)
	}
}

// produce returns nil once the result is published.
func (r *run) produce(ctx context.Context, fail func(error)) error {
	if r.Before != nil {
		err := r.Before(ctx, r.recorder.model)
		if r.recorder.History(status.Record{FirstStep: r.recorder.model.Summary().FirstStep}); err != nil {
			return err
		}
	}
	following, stopFollowing := context.WithCancel(ctx)
	var follower sync.WaitGroup
	follower.Go(func() { r.Console.Follow(following, r.recorder.model) })
	defer follower.Wait()
	defer stopFollowing()

	if err := r.engine.Start(fail); err != nil {
		return err
	}
	if err := r.plan(ctx); err != nil {
		return err
	}
	if err := r.engine.Compute(ctx, r.ledger); err != nil {
		return err
	}
	if err := cmp.Or(context.Cause(ctx), r.ledger.CheckSkipped()); err != nil {
		return err
	}
	if r.Verify != nil {
		if err := r.Verify(r.recorder.model.Summary()); err != nil {
			return err
		}
	}
	if r.upToDate {
		return nil
	}
	// Publishing heeds no interruption. It is short, and to stop it would leave no result at all.
	if err := r.publish(); err != nil {
		return publishError{err}
	}
	return nil
}

// Abandonable returns when work does or ctx ends, for work that may block on a
// pipe, which nothing can interrupt.
func Abandonable[T input.Listing | struct{}](ctx context.Context, work func() (T, error)) (result T, err error) {
	type outcome struct {
		result T
		err    error
	}
	done := make(chan outcome, 1)
	go func() {
		result, err := work()
		done <- outcome{result, err}
	}()
	select {
	case o := <-done:
		return o.result, o.err
	case <-ctx.Done():
		return result, context.Cause(ctx)
	}
}
