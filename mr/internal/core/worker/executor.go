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

// lastGrace is how long a leaving worker waits for its attempt to stop, and so
// to end its commands and remove its files.
const lastGrace = 100 * time.Millisecond

// NewBallast returns heap that is never touched, and so never resident. A worker's
// real heap is so small that it would be collected every few blocks of input.
// Unlike a higher GOGC, ballast does not multiply the heap of a job that has a large one.
func NewBallast(memory int64) []byte { return make([]byte, min(max(memory/8, 12<<20), 32<<20)) }

// An executor runs one attempt at a time. Each gets a goroutine of its own, so
// that the worker can leave one whose job code never returns.
type executor struct {
	runner  task.Runner
	ballast []byte
	idle    chan struct{} // closed while no attempt runs

	mu      sync.Mutex // protects the following
	attempt ids.AttemptID
	meter   *progress.Meter // nil unless an attempt runs that is still wanted
}

func newExecutor(code job.Job, config Config) (*executor, error) {
	memory, err := shuffle.NewMemory(config.Memory, config.Peers)
	x := &executor{runner: task.Runner{Job: code, Store: input.Disk{}, Memory: memory, Disk: config.Disk}, ballast: config.Ballast, idle: make(chan struct{})}
	if x.ballast == nil {
		x.ballast = NewBallast(config.Memory)
	}
	close(x.idle)
	return x, err
}

// run returns the attempt's report. If ctx ends first, it tells the attempt to stop and returns the cause.
func (x *executor) run(ctx context.Context, spec *task.Spec) (protocol.Report, error) {
	if ctx.Err() != nil {
		return protocol.Report{}, context.Cause(ctx) // The coordinator that sent it is gone.
	}
	report, meter, idle := &protocol.Report{Attempt: spec.Attempt}, progress.NewMeter(), make(chan struct{})
	x.mu.Lock()
	x.attempt, x.meter, x.idle = spec.Attempt, meter, idle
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

func (x *executor) beat() protocol.BeatArgs {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.meter == nil {
		return protocol.BeatArgs{}
	}
	return protocol.BeatArgs{Attempt: x.attempt, Reading: x.meter.Read()}
}

// close releases the memory: now, or else whenever job code that is stuck returns.
func (x *executor) close() error {
	select {
	case <-x.idle:
		return x.runner.Memory.Close()
	case <-time.After(lastGrace):
		go func() {
			<-x.idle
			_ = x.runner.Memory.Close() // Nobody is left to tell.
		}()
		return nil
	}
}
