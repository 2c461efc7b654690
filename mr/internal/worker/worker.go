// Package worker pulls attempts from a coordinator and runs them, one at a time.
//
// A worker is three services. The link keeps a connection, the executor runs
// job code, and each tells of what happens by an event through the dispatcher
// to the state machine in this file.
package worker

import (
	"cmp"
	"context"
	"errors"
	"net/rpc"
	"time"

	"mapreduce/mr/event"
	"mapreduce/mr/internal/job"
	"mapreduce/mr/internal/protocol"
	"mapreduce/mr/internal/schedule"
	"mapreduce/mr/internal/task"
	"mapreduce/mr/service"
)

// The defaults of Config.
const (
	DefaultMemory = 256 << 20
	DefaultWait   = 10 * time.Second
)

// Config describes a worker.
type Config struct {
	Socket string
	Memory int64
	Wait   time.Duration // how long to keep trying an absent coordinator
	// Profile, if set, is the file that gets a CPU profile.
	Profile string
}

// Run serves one job, and returns nil if it succeeded. It returns at the job's
// end even if job code is still running.
func Run(config Config, code job.Job) error {
	events := event.NewDispatcher()
	m := &machine{state: connecting, executor: newExecutor(code, config.Memory, events.Post)}
	m.link = newLink(config, protocol.JoinArgs{Traits: code.Traits()}, events.Post, m.executor.beat)
	// The link stops last: a supervisor may kill a worker as soon as it hangs up.
	worker := service.NewComposite("worker", m.link, newProfiler(config.Profile), m.executor, events)
	m.leave = worker.RequestStop
	event.On(events, m.handle)

	err := worker.Init(context.Background())
	if err == nil {
		err = worker.Start(context.Background())
	}
	<-worker.Done()
	if errors.Is(err, service.ErrInvalidMove) {
		err = nil // It was dismissed before it had fully started.
	}
	return cmp.Or(worker.Err(), err)
}

// ReportBroken fails a supervised job whose code this worker could not load.
func ReportBroken(config Config, cause error) error {
	l := newLink(config, protocol.JoinArgs{Broken: cause.Error()}, nil, nil)
	client, _, err := l.join(context.Background())
	if err != nil {
		return err
	}
	return client.Close()
}

type state string

const (
	connecting state = "connecting"
	idle       state = "idle" // it has asked for work
	busy       state = "busy"
	// The next two run an attempt of a connection that is gone, until it stops.
	orphaned state = "orphaned" // and have no other
	draining state = "draining" // and have a new one
	left     state = "left"
)

type kind string

const (
	joined       kind = "joined"
	assigned     kind = "assigned"
	aborted      kind = "aborted"
	finished     kind = "finished"
	disconnected kind = "disconnected"
	dismissed    kind = "dismissed"
)

// A happening is the worker's only type of event.
type happening struct {
	kind    kind
	client  *rpc.Client        // for joined and assigned
	spec    *task.Spec         // for assigned
	attempt schedule.AttemptID // for aborted
	report  protocol.NextArgs  // for finished
	cause   error              // for dismissed; nil if the job succeeded
}

func (happening) Type() event.Type { return "worker" }

type machine struct {
	state    state
	client   *rpc.Client // the last to join
	link     *link
	executor *executor
	leave    func(cause error)
}

type step struct {
	*machine
	happening
}

var table = event.NewTable([]event.Row[state, kind, step]{
	{From: []state{connecting}, On: []kind{joined}, To: []state{idle}, Do: step.ask},
	{From: []state{idle}, On: []kind{assigned}, To: []state{busy}, Do: step.start},
	{From: []state{busy}, On: []kind{aborted}, Do: step.abort},
	{From: []state{busy}, On: []kind{finished}, To: []state{idle}, Do: step.reportAndAsk},
	{From: []state{idle}, On: []kind{disconnected}, To: []state{connecting}},
	{From: []state{busy, draining}, On: []kind{disconnected}, To: []state{orphaned}, Do: step.abandon},
	{From: []state{orphaned}, On: []kind{finished}, To: []state{connecting}},
	{From: []state{orphaned}, On: []kind{joined}, To: []state{draining}},
	{From: []state{draining}, On: []kind{finished}, To: []state{idle}, Do: step.ask},
	{From: []state{connecting, idle, busy, orphaned, draining}, On: []kind{dismissed}, To: []state{left}, Do: step.exit},

	// Late events.
	{From: []state{connecting}, On: []kind{assigned}},
	{From: []state{idle, draining}, On: []kind{aborted}},
	{From: []state{left}, On: []kind{assigned, finished}},
})

func (m *machine) handle(h happening) error {
	if h.kind == joined {
		m.client = h.client
	}
	if h.kind == assigned && h.client != m.client {
		return nil // The coordinator that sent it is gone.
	}
	return table.Apply(&m.state, h.kind, step{m, h})
}

func (s step) ask()          { s.link.next(s.machine.client, protocol.NextArgs{}) }
func (s step) reportAndAsk() { s.link.next(s.machine.client, s.report) }
func (s step) start()        { s.executor.start(s.spec) }
func (s step) abort()        { s.executor.abort(s.attempt) }
func (s step) abandon()      { s.executor.abortAny() }
func (s step) exit()         { s.leave(s.cause) }
