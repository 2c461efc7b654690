package coordinator

import (
	"context"
	"errors"
	"fmt"

	"mapreduce/mr/internal/core/protocol"
	"mapreduce/mr/internal/state/journal"
	"mapreduce/mr/internal/task/job"
)

// An admission decides which workers may serve the job. The first to come says
// what the job is, and all others must have the same code.
type admission struct {
	// asking is closed when the coordinator is ready for a first worker. By then resumable is set.
	asking    chan struct{}
	resumable journal.JobID   // the unfinished job that this run may resume, whose workers may come back
	first     chan job.Traits // carries the first worker's description of the job

	// opened is closed when the job has begun. By then jobID and traits are set.
	opened chan struct{}
	jobID  journal.JobID
	traits job.Traits
}

func newAdmission() *admission {
	return &admission{asking: make(chan struct{}), first: make(chan job.Traits, 1), opened: make(chan struct{})}
}

// awaitFirst waits for the first worker, and returns its description of the job.
func (a *admission) awaitFirst(ctx context.Context, resumable journal.JobID) (job.Traits, error) {
	a.resumable = resumable
	close(a.asking)
	select {
	case traits := <-a.first:
		return traits, nil
	case <-ctx.Done():
		return job.Traits{}, context.Cause(ctx)
	}
}

// open begins the job, which lets the waiting workers in.
func (a *admission) open(id journal.JobID, traits job.Traits) {
	a.jobID = id
	a.traits = traits
	close(a.opened)
}

// errOtherJob refuses a worker that outlived its coordinator,
// and would otherwise run its old code on the next job's input.
var errOtherJob = errors.New("the worker has served another job")

// admit waits until the job has begun, and returns its id or why the worker may not serve it.
// If ctx ends first, it returns neither.
func (a *admission) admit(ctx context.Context, worker *protocol.JoinArgs) (journal.JobID, error) {
	await := func(done <-chan struct{}) bool {
		select {
		case <-done:
			return true
		case <-ctx.Done():
			return false
		}
	}
	switch {
	case worker.Version != protocol.Version:
		return "", fmt.Errorf("the worker speaks protocol version %d, not %d", worker.Version, protocol.Version)
	case worker.Broken != "":
		return "", job.LoadError(worker.Broken)
	case !await(a.asking):
		return "", nil
	case worker.JobID == "" || worker.JobID == a.resumable:
		select {
		case a.first <- worker.Traits:
		default: // Another worker came first.
		}
	default:
		// The worker has served some job. If this one has begun, the worker may only have lost
		// its connection, and the ids are compared below. If not, it must have been another job.
		select {
		case <-a.opened:
		default:
			return "", errOtherJob
		}
	}
	switch {
	case !await(a.opened):
		return "", nil
	case worker.JobID != "" && worker.JobID != a.jobID:
		return "", errOtherJob
	case worker.Traits.Code.Digest != a.traits.Code.Digest:
		return "", fmt.Errorf("a worker's job, %s, is not the same code as the %s that this job began with",
			worker.Traits.About.Name, a.traits.About.Name)
	}
	return a.jobID, nil
}
