package schedule

import (
	"time"

	"mapreduce/mr/event"
	"mapreduce/mr/internal/task/ids"
)

// Inputs are the event types that must be passed to [Scheduler.Handle]. Ticks and worker events
// come only from outside. The scheduler also posts the other types to itself, through the same queue.
var Inputs = []event.Type{
	JobEvent{}.Type(), taskEvent{}.Type(), AttemptEvent{}.Type(), WorkerEvent{}.Type(), Tick{}.Type(),
}

// Outputs are the types of the scheduler's decisions, which its user must carry out.
var Outputs = []event.Type{
	Launch{}.Type(), AttemptEnded{}.Type(), TaskDone{}.Type(), TaskUndone{}.Type(), JobEnded{}.Type(),
}

// A JobEvent drives the job's state machine.
type JobEvent struct {
	Kind     JobEventKind
	Shape    ids.Shape                 // for JobInit
	Finished map[ids.TaskID]ids.Digest // for JobInit: the tasks that an earlier run finished
	Cause    string
	Culprit  *ids.TaskID // the task that made the job fail, if any
	// WorkerGone says that the culprit's last attempt was lost with its worker.
	WorkerGone bool
}

// A taskEvent drives a task's state machine.
type taskEvent struct {
	Kind     taskEventKind
	Task     ids.TaskID
	Attempt  int // the number of the attempt that the event is about
	Digest   ids.Digest
	Cause    string
	Final    bool       // a retry would fail in the same way
	BlamedBy ids.TaskID // for taskOutputLost: the reduce that could not read the map's output
}

// An AttemptEvent drives an attempt's state machine.
type AttemptEvent struct {
	Kind    AttemptEventKind
	Attempt ids.AttemptID
	At      time.Duration
	Digest  ids.Digest // for AttemptSucceed
	Cause   string     // for every way of ending but success
	Final   bool       // for AttemptFail: a retry would fail in the same way
	Damaged []Damage   // for AttemptBlame
}

// Damage is a map output that a reduce could not read.
type Damage struct {
	Output ids.AttemptID // the attempt that wrote it, whose Number is 0 if it belongs to an earlier run
	Cause  string
}

// A WorkerID names one connection of a worker, and is never used again.
type WorkerID int

// A WorkerEvent says that a worker is free, or gone for good.
type WorkerEvent struct {
	Worker WorkerID
	Gone   bool
	At     time.Duration
}

// A Tick tells the time, which is counted from any fixed moment.
type Tick struct{ At time.Duration }

// Launch asks that a worker be given an attempt.
type Launch struct {
	Attempt ids.AttemptID
	Worker  WorkerID
	Reason  Reason // zero for a task's first attempt
}

// A Reason is why a task is given out again.
type Reason struct {
	Kind   ids.ReasonKind
	Worker WorkerID      // the worker that had the task before
	After  time.Duration // for Stalled and Straggling: how long the scheduler waited
}

// AttemptEnded says that an attempt is over. If its worker is still running it, the worker should stop.
// An attempt that succeeds after another has won ends twice: first as succeeded, and then as killed.
type AttemptEnded struct {
	Attempt ids.AttemptID
	Worker  WorkerID
	State   ids.AttemptState
	Cause   string
}

// TaskDone names a task's winner. Only a winner's output and counters count.
type TaskDone struct{ Winner ids.AttemptID }

// TaskUndone says that a task has lost its winner, and will run again.
type TaskUndone struct{ Task ids.TaskID }

// JobEnded says how the job ended, and is posted once. Its other fields are those of the JobEvent that ended it.
type JobEnded struct {
	State      JobState
	Cause      string
	Culprit    *ids.TaskID
	WorkerGone bool
}

func (JobEvent) Type() event.Type     { return "job" }
func (taskEvent) Type() event.Type    { return "task" }
func (AttemptEvent) Type() event.Type { return "attempt" }
func (WorkerEvent) Type() event.Type  { return "worker" }
func (Tick) Type() event.Type         { return "tick" }
func (Launch) Type() event.Type       { return "launch" }
func (AttemptEnded) Type() event.Type { return "attempt-ended" }
func (TaskDone) Type() event.Type     { return "task-done" }
func (TaskUndone) Type() event.Type   { return "task-undone" }
func (JobEnded) Type() event.Type     { return "job-ended" }
