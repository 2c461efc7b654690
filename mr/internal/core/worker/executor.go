package worker

import (
	"context"
	"sync"
	"time"

	"mapreduce/mr/internal/base/progress"
	"mapreduce/mr/internal/core/protocol"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/shuffle"
	"mapreduce/mr/internal/task/ids"
	"mapreduce/mr/internal/task/job"
	"mapreduce/mr/internal/task/task"
)

// exitGrace is how long a worker that is about to exit waits for its attempt to stop.
// That gives the attempt time to end its commands and remove its files.
const exitGrace = 100 * time.Millisecond

// NewBallast returns a worker's ballast: an eighth of its memory budget, between 12 and 32 MiB.
//
// The ballast is an allocation whose only purpose is to make the garbage collector run less often. Go collects
// when the heap has doubled, and a worker's real heap is so small that it would double every few blocks of input.
// The ballast is never touched, so it takes no physical memory. A higher GOGC would have the same effect,
// but would also multiply the heap of a job that has a large one.
func NewBallast(memory int64) []byte { return make([]byte, min(max(memory/8, 12<<20), 32<<20)) }

// An executor runs one attempt at a time. Each gets a goroutine of its own, so
// that the worker can abandon an attempt whose job code never returns.
type executor struct {
	runner  task.Runner
	ballast []byte
	idle    chan struct{} // closed while no attempt runs

	mu      sync.Mutex // protects the following
	attempt ids.AttemptID
	meter   *progress.Meter // nil if no attempt runs, or if the running one has been aborted
}

func newExecutor(code job.Job, config Config) (*executor, error) {
	memory, err := shuffle.NewMemory(config.Memory, config.Peers)
	x := &executor{
		runner:  task.Runner{Job: code, Store: input.Disk{}, Memory: memory, Disk: config.Disk},
		ballast: config.Ballast,
		idle:    make(chan struct{}),
	}
	if x.ballast == nil {
		x.ballast = NewBallast(config.Memory)
	}
	close(x.idle)
	return x, err
}

// run runs an attempt and returns its report. If ctx ends first, it tells the attempt to stop and returns the cause.
func (x *executor) run(ctx context.Context, spec *task.Spec) (protocol.Report, error) {
	if ctx.Err() != nil {
		return protocol.Report{}, context.Cause(ctx) // The coordinator that sent the attempt is gone.
	}
	report := &protocol.Report{Attempt: spec.Attempt}
	meter := progress.NewMeter()
	idle := make(chan struct{})
	x.mu.Lock()
	x.attempt = spec.Attempt
	x.meter = meter
	x.idle = idle
	x.mu.Unlock()
	defer x.abort(spec.Attempt)
	go func() {
		defer close(idle)
		report.Result, report.Failure = x.runner.Run(spec, meter)
	}()
	if err := x.awaitIdle(ctx); err != nil {
		return protocol.Report{}, err
	}
	report.Reading = meter.Read()
	return *report, nil
}

func (x *executor) awaitIdle(ctx context.Context) error {
	select {
	case <-x.idle:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// abort tells an attempt to stop, if it is the one that runs.
func (x *executor) abort(id ids.AttemptID) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.meter != nil && x.attempt == id {
		x.meter.Stop(task.ErrStopped)
		x.meter = nil
	}
}

// beat returns the next heartbeat, which says how far the running attempt has got.
func (x *executor) beat() protocol.BeatArgs {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.meter == nil {
		return protocol.BeatArgs{}
	}
	return protocol.BeatArgs{Attempt: x.attempt, Reading: x.meter.Read()}
}

// close releases the shuffle's memory. If stuck job code is still using it, it is released when that code returns.
func (x *executor) close() error {
	select {
	case <-x.idle:
		return x.runner.Memory.Close()
	case <-time.After(exitGrace):
		go func() {
			<-x.idle
			_ = x.runner.Memory.Close() // The worker has returned, so there is nobody to report an error to.
		}()
		return nil
	}
}
