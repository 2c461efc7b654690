package coordinator

import (
	"slices"
	"time"

	"mapreduce/mr/event"
	"mapreduce/mr/internal/base/progress"
	"mapreduce/mr/internal/core/ledger"
	"mapreduce/mr/internal/core/protocol"
	"mapreduce/mr/internal/core/schedule"
	"mapreduce/mr/internal/state/status"
	"mapreduce/mr/internal/task/ids"
	"mapreduce/mr/internal/task/task"
)

// reported is the event of a worker's report on an attempt.
type reported struct {
	Attempt ids.AttemptID
	At      time.Duration
	result  *task.Result
	failure *task.Failure // nil after a success
}

// progressed is the event of a heartbeat whose attempt has made progress since the last heartbeat.
type progressed struct {
	Attempt ids.AttemptID
	At      time.Duration
	Reading progress.Reading
}

func (reported) Type() event.Type   { return "reported" }
func (progressed) Type() event.Type { return "progressed" }

// coreEvents are the event types that must be passed to core.handle.
var coreEvents = slices.Concat(schedule.Inputs, schedule.Outputs, []event.Type{reported{}.Type(), progressed{}.Type()})

// workers is how a core sends orders to the workers. An order to a worker that has just gone
// is dropped, which is safe because the event of its going is already on its way to the scheduler.
type workers interface {
	assign(schedule.WorkerID, *task.Spec) protocol.PID
	abort(schedule.WorkerID, ids.AttemptID)
}

// A core carries out the scheduler's decisions, and tells it what workers
// report. Only the dispatcher's goroutine touches it. It has no clock and no
// I/O, so the simulation drives this very code.
type core struct {
	scheduler *schedule.Scheduler
	ledger    *ledger.Ledger
	post      func(event.Event)
	workers   workers
	narrator  narrator
	timeout   time.Duration
	ended     func(schedule.JobEnded)
	// results holds the result of each successful attempt, until the scheduler says whether it has won.
	results map[ids.AttemptID]*task.Result
}

func newCore(
	policy schedule.Policy, l *ledger.Ledger, post func(event.Event),
	w workers, say func(string), ended func(schedule.JobEnded),
) *core {
	return &core{
		scheduler: schedule.New(policy, post),
		ledger:    l,
		post:      post,
		workers:   w,
		ended:     ended,
		timeout:   policy.Timeout,
		narrator:  narrator{say: say, told: map[ids.ReasonKind]int{}},
		results:   map[ids.AttemptID]*task.Result{},
	}
}

func (c *core) begin() {
	c.post(schedule.JobEvent{Kind: schedule.JobInit, Shape: c.ledger.Plan.Shape(), Finished: c.ledger.Finished()})
}

func (c *core) handle(e event.Event) error {
	switch e := e.(type) {
	// What workers say goes to the scheduler.
	case progressed:
		c.ledger.Progress(e.Attempt, e.Reading)
		return c.scheduler.Handle(schedule.AttemptEvent{Kind: schedule.AttemptProgress, Attempt: e.Attempt, At: e.At})
	case reported:
		return c.scheduler.Handle(c.translateReport(e))

	// What the scheduler decides goes to the workers and the ledger.
	case schedule.Launch:
		c.launch(e)
	case schedule.AttemptEnded:
		if e.State != ids.AttemptSucceeded {
			delete(c.results, e.Attempt)
			c.workers.abort(e.Worker, e.Attempt)
		}
		c.ledger.History(status.Record{Ended: &status.Ended{Attempt: e.Attempt, State: e.State, Cause: e.Cause}})
	case schedule.TaskDone:
		c.ledger.Win(e.Winner, c.results[e.Winner])
		delete(c.results, e.Winner)
		if err := c.ledger.CheckSkipped(); err != nil {
			c.post(schedule.JobEvent{Kind: schedule.JobFail, Cause: err.Error()})
		}
	case schedule.TaskUndone:
		c.ledger.Undo(e.Task)
	case schedule.JobEnded:
		c.ended(e)

	default:
		return c.scheduler.Handle(e)
	}
	return nil
}

// translateReport turns a worker's report into an event for the scheduler, which never sees results or files.
func (c *core) translateReport(e reported) schedule.AttemptEvent {
	outcome := schedule.AttemptEvent{Attempt: e.Attempt, At: e.At}
	if e.failure == nil {
		c.results[e.Attempt] = e.result
		outcome.Kind = schedule.AttemptSucceed
		outcome.Digest = e.result.Digest()
		return outcome
	}
	outcome.Cause = e.failure.Cause
	if len(e.failure.Damaged) > 0 {
		outcome.Kind = schedule.AttemptBlame
		outcome.Damaged = c.ledger.Blame(e.failure.Damaged)
	} else {
		outcome.Kind = schedule.AttemptFail
		outcome.Final = e.failure.Final
	}
	c.ledger.Repair()
	return outcome
}

// launch sends an attempt to its worker, and notes that in the history.
func (c *core) launch(e schedule.Launch) {
	spec := c.ledger.Spec(e.Attempt)
	spec.Timeout = c.timeout
	record := &status.Launched{Attempt: e.Attempt, Bytes: spec.InputBytes(), Reason: e.Reason.Kind}
	record.PID = int(c.workers.assign(e.Worker, spec))
	if e.Attempt.Task.Phase != ids.Reduce {
		record.Input = spec.Split.String()
	}
	c.ledger.History(status.Record{Launched: record})
	c.narrator.tell(e)
}
