// Package coordinator hands a job's tasks to workers over net/rpc, and gives
// them to others when workers die or stall. It is the engine of a local run.
//
// It is a composite of services, which start in this order and stop in the reverse:
//
//	supervisor  starts workers and replaces them, unless the user does
//	server      turns workers' calls into events                      server.go, session.go
//	clock       turns the passing of time into events                 clock.go
//	dispatcher  hands each event to the core, one at a time           core.go
//
// The core is the task tables of package schedule, joined to the ledger of
// what the tasks leave. The output folder is not the coordinator's concern:
// package runner owns it, and calls the methods of [Coordinator].
package coordinator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"time"

	"mapreduce/mr/event"
	"mapreduce/mr/internal/core/ledger"
	"mapreduce/mr/internal/core/protocol"
	"mapreduce/mr/internal/core/schedule"
	"mapreduce/mr/internal/state/journal"
	"mapreduce/mr/internal/state/plan"
	"mapreduce/mr/internal/state/status"
	"mapreduce/mr/internal/task/job"
	"mapreduce/mr/service"
)

// DefaultPolicy has the lab's timeout.
var DefaultPolicy = schedule.Policy{Timeout: 10 * time.Second, GiveUp: 10 * time.Minute}

// Config describes a coordinator.
type Config struct {
	schedule.Policy
	Listen     func() (net.Listener, error)
	Console    *status.Console
	Log        *slog.Logger // if set, gets every event
	Supervisor Supervisor   // if set, owns the workers
}

// A Supervisor starts workers and replaces them. Its methods must not block.
type Supervisor interface {
	service.Service
	// Connected says that a worker has loaded the job.
	Connected(protocol.PID)
	// Replace ends a worker that is stuck.
	Replace(protocol.PID)
	// Retire says that the job is over, so workers that exit are not replaced.
	// It returns how the most recent worker to exit ended, such as "signal: killed", or "" if none has.
	Retire() (lastDeath string)
}

// A Coordinator implements runner.Engine for one job.
type Coordinator struct {
	config    Config
	services  *service.Lifecycle
	events    *event.Dispatcher
	admission *admission
	server    *server
}

// New returns a coordinator that has yet to start.
func New(config Config) *Coordinator { return &Coordinator{config: config} }

// Start returns once the coordinator listens.
func (c *Coordinator) Start(fail func(error)) error {
	config := c.config
	c.events = event.NewDispatcher()
	c.admission = newAdmission()
	clock := newClock(config.Policy, c.events.Post)
	c.server = newServer(config, c.admission, clock.now, c.events.Post, fail)
	event.On(c.events, c.server.replaceStuck)
	if config.Log != nil {
		c.events.Observe(func(e event.Event) { logEvent(config.Log, e) })
	}
	// Workers start once there is a socket, and are killed only after the server has dismissed them.
	children := []service.Service{c.server, clock, c.events}
	if config.Supervisor != nil {
		children = append([]service.Service{config.Supervisor}, children...)
	}
	c.services = service.NewComposite("coordinator", children...)
	c.services.Listen(func(service.State) {
		if err := c.services.Err(); err != nil {
			fail(err)
		}
	})
	return c.services.Launch()
}

// Traits returns the description of the job. It waits for the first worker, since only workers load the job's code.
func (c *Coordinator) Traits(ctx context.Context, resumable journal.JobID) (job.Traits, error) {
	return c.admission.awaitFirst(ctx, resumable)
}

// Compute lets workers in, and schedules the tasks until all are done, one has failed for good, or ctx ends.
func (c *Coordinator) Compute(ctx context.Context, l *ledger.Ledger) error {
	var ended schedule.JobEnded
	onEnd := func(e schedule.JobEnded) {
		ended = e
		c.events.RequestStop(nil)
	}
	core := newCore(c.config.Policy, l, c.events.Post, c.server, c.config.Console.Inform, onEnd)
	for _, t := range coreEvents {
		c.events.Register(t, core.handle)
	}
	core.begin()
	c.admission.open(l.ID, l.Traits)
	stopWatching := context.AfterFunc(ctx, func() { c.events.Post(schedule.JobEvent{Kind: schedule.JobKill}) })
	defer stopWatching()
	<-c.events.Done()

	var lastDeath string
	if c.config.Supervisor != nil {
		lastDeath = c.config.Supervisor.Retire()
	}
	switch {
	case ended.State == schedule.JobSucceeded:
		return nil
	case ended.State != schedule.JobFailed:
		return cmp.Or(context.Cause(ctx), c.events.Err(), c.services.Err())
	case ended.WorkerGone && lastDeath != "":
		ended.Cause += "; the last one died with " + lastDeath
	}
	if id := ended.Culprit; id != nil {
		return fmt.Errorf("%s %s", plan.Describe(*id, l.Plan.Split(*id)), ended.Cause)
	}
	return errors.New(ended.Cause)
}

// Stop dismisses the workers and stops the services. If the job was only interrupted, workers
// that the user started are not dismissed, so that they can serve the coordinator that resumes it.
func (c *Coordinator) Stop(state status.State) error {
	if c.services == nil {
		return nil
	}
	if c.config.Supervisor != nil {
		c.config.Supervisor.Retire()
	}
	switch {
	case state == status.Succeeded:
		c.server.dismiss("")
	case state == status.Failed:
		c.server.dismiss("the job failed; its coordinator has the cause")
	case state == status.Killed || c.config.Supervisor != nil:
		c.server.dismiss("the job was " + string(state))
	}
	err := c.services.Stop()
	<-c.services.Done() // A service that failed may have begun the stop.
	return err
}
