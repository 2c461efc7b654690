// Package runner owns a job's output folder, for every front end and every engine.
//
// A [Session] holds the folder for one job, or for all the steps of a flow. It takes each
// job through these stages, of which an [Engine] does only the third:
//
//	claim     lock the folder, and refuse one that holds a result    folder.go
//	plan      list the input, then load the stored plan or make one  inputs.go, plan.go, update.go
//	compute   run the tasks, with a ledger of what they leave
//	publish   put the whole result in place, and clear up            publish.go, file.go
//
// A [Probe] goes through the first three in a folder of its own.
//
// Throughout, it keeps the journals and the history (recorder.go), and watches
// for mr kill.
package runner

import (
	"cmp"
	"context"
	"errors"

	"mapreduce/mr/internal/core/ledger"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/state/journal"
	"mapreduce/mr/internal/state/plan"
	"mapreduce/mr/internal/state/status"
	"mapreduce/mr/internal/task/job"
	"mapreduce/mr/internal/task/task"
)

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

// A Job is one round of maps and reduces within a session.
type Job struct {
	Engine  Engine
	Options plan.Options
	// The maps share out the Inputs among them. Every attempt may read all of the Sides.
	Inputs, Sides []Source
	// Choice says how the caller planned the job. It is stored, and work is reused only under the same one.
	Choice string
	// Memo is stored for the caller's next run, and has no bearing on what is reused.
	Memo string
	// Verify, if set, may refuse the result before anybody gets it.
	// findings has the non-empty [job.Attempt.Findings] of the maps and then of the reduces, in task order,
	// whichever run did the tasks.
	Verify func(s status.Summary, findings [][]byte) error
}

// A run is one attempt to bring a job to its end.
type run struct {
	Config
	job      Job
	id       task.RunID
	step     status.StepID
	interim  bool // the output is for later steps, and is never published
	folder   *folder
	recorder *stepRecorder

	// These are set once the job is planned.
	files     []input.File
	sides     []input.File
	scratches []string // every scratch folder that the job has used
	ledger    *ledger.Ledger
	upToDate  bool // the folder already holds this job's result
}

// Run runs a single job, and returns when it has ended and all is cleared up. The end of ctx
// interrupts the job, so that it can be resumed. A wrong call is a [plan.Refusal].
func Run(ctx context.Context, config Config, engine Engine) (status.Summary, error) {
	began := false
	summary, err := WithSession(ctx, config, nil, func(s *Session) error {
		began = true
		_, err := s.Run(1, Job{Engine: engine, Options: config.Options, Inputs: []Source{{Names: config.Inputs}}})
		return err
	})
	if !began {
		err = errors.Join(err, engine.Stop(status.Failed))
	}
	return summary, err
}

// produce returns nil once the result is published, or is ready for later steps.
func (r *run) produce(ctx context.Context, fail func(error)) error {
	if r.interim {
		if err := r.folder.openStep(); err != nil {
			return err
		}
	}
	if err := r.job.Engine.Start(fail); err != nil {
		return err
	}
	if err := r.plan(ctx); err != nil {
		return err
	}
	if err := r.job.Engine.Compute(ctx, r.ledger); err != nil {
		return err
	}
	if err := cmp.Or(context.Cause(ctx), r.ledger.CheckSkipped()); err != nil {
		return err
	}
	if r.job.Verify != nil {
		if err := r.job.Verify(r.recorder.summary(), r.ledger.Findings()); err != nil {
			return err
		}
	}
	if r.interim {
		return r.recorder.flush()
	}
	if r.probes {
		return nil
	}
	if r.upToDate {
		return r.publishFile(ctx)
	}
	// Publishing heeds no interruption. It is short, and to stop it would leave no result at all.
	if err := r.publish(); err != nil {
		return publishError{err}
	}
	return r.publishFile(ctx)
}
