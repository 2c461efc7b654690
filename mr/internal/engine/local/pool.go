package local

import (
	"context"
	"fmt"
	"net"
	"slices"
	"sync/atomic"

	"mapreduce/mr/internal/core/coordinator"
	"mapreduce/mr/internal/core/ledger"
	"mapreduce/mr/internal/core/protocol"
	"mapreduce/mr/internal/core/worker"
	"mapreduce/mr/internal/run/flow"
	"mapreduce/mr/internal/run/runner"
	"mapreduce/mr/internal/state/journal"
	"mapreduce/mr/internal/state/status"
	"mapreduce/mr/internal/task/ids"
	"mapreduce/mr/internal/task/job"
	"mapreduce/mr/internal/task/task"
)

// A Pool is a fixed number of goroutine workers that the steps of a flow share. It implements flow.Workers.
type Pool struct {
	config  Config
	memory  int64 // each worker's budget, in bytes
	free    chan slot
	lastPID atomic.Int64
}

// A slot is the right to run one worker. It passes from step to step, so the timeline has one lane for it.
type slot struct {
	pid     protocol.PID
	ballast []byte
}

// NewPool returns a pool in which each worker has a budget of memory.
func (c Config) NewPool(memory int64) *Pool {
	p := &Pool{config: c, memory: memory, free: make(chan slot, c.Workers)}
	for range c.Workers {
		p.free <- slot{pid: p.newPID()}
	}
	return p
}

func (p *Pool) newPID() protocol.PID { return protocol.PID(p.lastPID.Add(1)) }

// Width returns how many steps may run at once: the number of workers, since a step needs at least one.
func (p *Pool) Width() int { return p.config.Workers }

// Engine returns an engine that borrows as many workers as its step has tasks for.
func (p *Pool) Engine(code flow.Code) runner.Engine {
	e := &stepEngine{pool: p}
	e.code = task.Watched{Job: code.Job, OnFault: func() { e.faulted.Store(true) }}
	return e
}

// A stepEngine starts its coordinator only when it knows how much is left to do, which may be nothing.
type stepEngine struct {
	pool        *Pool
	code        job.Job
	fail        func(error)
	coordinator *coordinator.Coordinator
	stopping    atomic.Bool
	faulted     atomic.Bool // an attempt has failed on its data
}

func (e *stepEngine) Start(fail func(error)) error {
	e.fail = fail
	return nil
}

func (e *stepEngine) Traits(context.Context, journal.JobID) (job.Traits, error) {
	return e.code.Traits(), nil
}

func (e *stepEngine) Compute(ctx context.Context, l *ledger.Ledger) error {
	shape := l.Plan.Shape()
	if len(l.Finished()) == shape[ids.Sample]+shape[ids.Map]+shape[ids.Reduce] {
		return nil
	}
	// Finished maps count too, since they run again if their files turn out to be gone.
	needed := min(slices.Max(shape[:]), e.pool.config.Workers)
	pipe := protocol.NewPipe()
	config := e.pool.config.Coordinator
	config.Listen = func() (net.Listener, error) { return pipe, nil }
	config.Supervisor = newSupervisor(needed, config, func(ctx context.Context) (starter, error) { return e.borrow(ctx, pipe) })
	e.coordinator = coordinator.New(config)
	if err := e.coordinator.Start(e.fail); err != nil {
		return err
	}
	if _, err := e.coordinator.Traits(ctx, ""); err != nil {
		return err
	}
	err := e.coordinator.Compute(ctx, l)
	if err != nil && e.faulted.Load() {
		return job.Fault{Err: err}
	}
	return err
}

// borrow waits for a free slot, and returns the starter of a worker that gives the slot back when it ends.
func (e *stepEngine) borrow(ctx context.Context, pipe *protocol.Pipe) (starter, error) {
	p := e.pool
	var s slot
	select {
	case s = <-p.free:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if s.ballast == nil {
		s.ballast = worker.NewBallast(p.memory)
	}
	config := p.config.goroutineWorker(pipe, s.pid, p.memory)
	config.Ballast = s.ballast
	return func(ctx context.Context) (protocol.PID, func() string, error) {
		return config.PID, func() string {
			err := worker.Run(ctx, config, e.code)
			if !e.stopping.Load() {
				// A new id keeps the coordinator from mistaking the replacement for the lost worker.
				s.pid = p.newPID()
			}
			p.free <- s
			return fmt.Sprint(err)
		}, nil
	}, nil
}

func (e *stepEngine) Stop(state status.State) error {
	if e.coordinator == nil {
		return nil
	}
	e.stopping.Store(true)
	return e.coordinator.Stop(state)
}
