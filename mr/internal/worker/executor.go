package worker

import (
	"context"
	"sync"
	"time"

	"mapreduce/mr/event"
	"mapreduce/mr/internal/input"
	"mapreduce/mr/internal/job"
	"mapreduce/mr/internal/progress"
	"mapreduce/mr/internal/protocol"
	"mapreduce/mr/internal/schedule"
	"mapreduce/mr/internal/shuffle"
	"mapreduce/mr/internal/task"
	"mapreduce/mr/service"
)

// lastGrace is how long a leaving worker waits for its attempt to stop, and so
// to end its commands and remove its files.
const lastGrace = 100 * time.Millisecond

// ballastSize is of heap that is never touched, and so never resident. A worker's
// real heap is so small that it would be collected every few blocks of input.
// Unlike a higher GOGC, ballast does not multiply the heap of a job that has a large one.
const ballastSize = 12 << 20

// An executor runs one attempt at a time, each on a goroutine of its own.
type executor struct {
	*service.Lifecycle
	runner  task.Runner
	post    func(event.Event)
	ballast []byte

	mu      sync.Mutex
	attempt schedule.AttemptID
	meter   *progress.Meter // nil between attempts
	ended   chan struct{}
}

func newExecutor(code job.Job, memory int64, post func(event.Event)) *executor {
	x := &executor{runner: task.Runner{Job: code, Store: input.Disk{}}, post: post, ballast: make([]byte, ballastSize)}
	x.Lifecycle = service.New("executor", service.Hooks{
		Init: func(context.Context) (err error) {
			x.runner.Memory, err = shuffle.NewMemory(memory)
			return err
		},
		Stop: x.stop,
	})
	return x
}

func (x *executor) start(spec *task.Spec) {
	meter, ended := progress.NewMeter(), make(chan struct{})
	x.mu.Lock()
	x.attempt, x.meter, x.ended = spec.Attempt, meter, ended
	x.mu.Unlock()
	go func() {
		result, failure := x.runner.Run(spec, meter)
		x.mu.Lock()
		x.meter = nil
		x.mu.Unlock()
		close(ended)
		x.post(happening{kind: finished, report: protocol.NextArgs{Attempt: spec.Attempt, Result: result, Failure: failure}})
	}()
}

func (x *executor) abort(id schedule.AttemptID) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.meter != nil && x.attempt == id {
		x.meter.Stop(task.ErrStopped)
		x.attempt = schedule.AttemptID{}
	}
}

func (x *executor) abortAny() {
	x.mu.Lock()
	id := x.attempt
	x.mu.Unlock()
	x.abort(id)
}

func (x *executor) beat() protocol.BeatArgs {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.meter == nil {
		return protocol.BeatArgs{}
	}
	return protocol.BeatArgs{Attempt: x.attempt, Reading: x.meter.Read()}
}

func (x *executor) stop() error {
	x.abortAny()
	if x.ended != nil {
		select {
		case <-x.ended:
		case <-time.After(lastGrace):
			return nil // Job code that is stuck keeps the memory.
		}
	}
	if x.runner.Memory == nil {
		return nil
	}
	return x.runner.Memory.Close()
}
