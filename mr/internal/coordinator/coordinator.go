// Package coordinator runs one job: it is the services around a scheduler.
//
//	folder      locks the output folder
//	recorder    writes the journal and the history
//	server      talks to workers
//	planner     lists the input, and resumes or starts afresh
//	committer   publishes the result, and clears up
//	clock       ticks
//	dispatcher  carries the events between them, the scheduler and the ledger
//
// They start in that order and stop in the reverse. Slow work happens on a
// service's own goroutine, and its outcome comes back as an event.
package coordinator

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"io"
	"log/slog"
	"sync/atomic"
	"time"

	"mapreduce/mr/event"
	"mapreduce/mr/internal/plan"
	"mapreduce/mr/internal/schedule"
	"mapreduce/mr/internal/status"
	"mapreduce/mr/internal/sys"
	"mapreduce/mr/service"
)

// Config describes a job, but for its code, which the first worker reports.
type Config struct {
	plan.Options
	schedule.Policy
	Inputs    []string
	OutputDir string
	Scratch   string // the parent of the job's scratch folder; empty for .mr-job
	Socket    string

	Overwrite, Fresh, Keep bool

	Console    *status.Console
	Stdout     io.Writer    // if set, gets the result
	HTTP       string       // if set, the address of the live page
	Log        *slog.Logger // if set, gets every event
	Supervisor Supervisor   // if set, owns the workers
}

// DefaultConfig returns the lab's settings.
func DefaultConfig() Config {
	return Config{
		Options:   plan.Options{Reduces: plan.DefaultReduces},
		Policy:    schedule.Policy{Timeout: 10 * time.Second, GiveUp: 10 * time.Minute},
		OutputDir: ".",
	}
}

// A Supervisor starts workers and replaces them. Its methods must not block.
type Supervisor interface {
	service.Service
	// Connected and Launched say how far a worker has come.
	Connected(pid int)
	Launched(pid int)
	// LastDeath says how the last worker that died did so.
	LastDeath() string
	// Replace ends a worker that is stuck.
	Replace(pid int)
	// Retire says that the job is over, so workers that exit are not replaced.
	Retire()
}

// A Coordinator is the composite of one job's services.
type Coordinator struct {
	services *service.Lifecycle
	shared   *shared
}

// shared is what all the services have in common.
type shared struct {
	Config
	runID    string // drawn at each start, so that no two runs name a file alike
	events   *event.Dispatcher
	clock    *clock
	folder   *folder
	recorder *recorder
	model    *status.Model

	// ended is closed once outcome is set.
	ended   chan struct{}
	outcome status.Closed
	// refusal is why the planner failed the job, if that was a wrong call.
	refusal atomic.Pointer[error]
	// stop asks all the services to stop.
	stop func()
}

// NewID draws an id for a run.
func NewID() string {
	var id [4]byte
	rand.Read(id[:])
	return hex.EncodeToString(id[:])
}

// New returns a coordinator that has yet to start.
func New(config Config) *Coordinator {
	c := &Coordinator{shared: &shared{
		Config: config, runID: NewID(), events: event.NewDispatcher(), model: status.NewModel(),
		ended: make(chan struct{}),
	}}
	sh := c.shared
	sh.clock, sh.folder, sh.recorder = newClock(sh), newFolder(sh), newRecorder(sh)
	planner := newPlanner(sh)
	server := newServer(sh, planner)
	committer := newCommitter(sh)
	sh.stop = func() { c.services.RequestStop(nil) }

	scheduler := schedule.New(config.Policy, sh.events.Post)
	for _, input := range schedule.Inputs {
		sh.events.Register(input, scheduler.Handle)
	}
	openLedger(sh, server, committer)
	if config.Log != nil {
		sh.events.Observe(func(e event.Event) { logEvent(config.Log, e) })
	}

	// Workers start once there is a socket, and are killed only after the server has dismissed them.
	children := []service.Service{sh.folder, sh.recorder}
	if config.Supervisor != nil {
		children = append(children, config.Supervisor)
	}
	children = append(children, server)
	if config.HTTP != "" {
		children = append(children, status.NewPageServer(config.HTTP, sh.model, config.Console))
	}
	c.services = service.NewComposite("coordinator", append(children, planner, committer, sh.clock, sh.events)...)
	return c
}

// Start returns once the coordinator listens.
func (c *Coordinator) Start() error {
	err := c.services.Init(context.Background())
	if err == nil {
		err = c.services.Start(context.Background())
	}
	if err != nil {
		<-c.services.Done()
		return named(cmp.Or(c.services.Err(), err))
	}
	return nil
}

// Run is Start and Wait. The end of ctx interrupts the job, so that it can be resumed.
func (c *Coordinator) Run(ctx context.Context) error {
	if err := c.Start(); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { c.shared.halt(schedule.JobInterrupt) })()
	return c.Wait()
}

// halt ends the job, and then also the printing of its result, whose reader may have stalled.
func (sh *shared) halt(how schedule.JobEventKind) {
	sh.events.Post(schedule.JobEvent{Kind: how})
	select {
	case <-sh.ended:
		sh.stop()
	case <-sh.events.Done():
	}
}

// Fail ends the job with a cause.
func (c *Coordinator) Fail(cause error) { c.shared.fail(cause) }

func (sh *shared) fail(cause error) {
	sh.events.Post(schedule.JobEvent{Kind: schedule.JobFail, Cause: named(cause).Error()})
}

// named puts a full disk in plain words.
func named(err error) error {
	if sys.IsDiskFull(err) {
		return errors.New("the disk is full: " + err.Error())
	}
	return err
}

// Done is closed when the job has ended and all is cleared up.
func (c *Coordinator) Done() <-chan struct{} { return c.services.Done() }

// Wait returns nil if the job succeeded. A wrong call is a [plan.Refusal].
func (c *Coordinator) Wait() error {
	<-c.Done()
	sh := c.shared
	select {
	case <-sh.ended:
	default:
		return named(c.services.Err())
	}
	summary := sh.model.Summary()
	if summary.State == schedule.JobSucceeded {
		sh.Console.Conclude(summary)
		return c.services.Err()
	}
	if refusal := sh.refusal.Load(); refusal != nil {
		return *refusal
	}
	return errors.Join(errors.New(verdict(summary)), c.services.Err())
}

// verdict is the last word on a job that did not succeed.
func verdict(s status.Summary) string {
	text := s.Cause
	switch s.State {
	case schedule.JobKilled:
		text = "the job was killed"
	case schedule.JobInterrupted:
		text = "the job was interrupted"
	}
	if s.State != schedule.JobFailed || s.Maps.Done > 0 {
		text += "\nFinished tasks are kept: run the same command again to resume, or add -fresh to start over."
	}
	return text
}
