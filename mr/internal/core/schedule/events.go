package schedule

import (
	"time"

	"mapreduce/mr/event"
)

// Inputs are the event types that a scheduler must be given. It posts all but
// Tick and WorkerEvent to itself as well.
var Inputs = []event.Type{JobEvent{}.Type(), taskEvent{}.Type(), AttemptEvent{}.Type(), WorkerEvent{}.Type(), Tick{}.Type()}

// Outputs are the types of its decisions, which somebody else must carry out.
var Outputs = []event.Type{Launch{}.Type(), AttemptEnded{}.Type(), TaskDone{}.Type(), TaskUndone{}.Type(), JobEnded{}.Type()}

// A JobEvent drives the job's state machine.
type JobEvent struct {
	Kind     JobEventKind
	Shape    Shape             // for JobInit
	Finished map[TaskID]Digest // for JobInit: what an earlier run left
	Cause    string
	Culprit  *TaskID // the task that Cause speaks of, if any
	// WorkerGone says that the culprit's last attempt was lost with its worker.
	WorkerGone bool
}

// A taskEvent drives a task's state machine.
type taskEvent struct {
	Kind    taskEventKind
	Task    TaskID
	Attempt int // the number of the attempt that it speaks of
	Digest  Digest
	Cause   string
	Final   bool
	Witness TaskID // for taskOutputLost: the reduce that could not read it
}

// An AttemptEvent drives an attempt's state machine.
type AttemptEvent struct {
	Kind    AttemptEventKind
	Attempt AttemptID
	At      time.Duration
	Digest  Digest   // for AttemptSucceed
	Cause   string   // for the other ends
	Final   bool     // for AttemptFail: no other attempt could do better
	Damaged []Damage // for AttemptBlame
}

// Damage is a map output that a reduce could not read.
type Damage struct {
	Output AttemptID // its Number is 0 if an earlier run made it
	Cause  string
}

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
	Attempt AttemptID
	Worker  WorkerID
	Reason  Reason // zero for a task's first attempt
}

// A Reason is why a task is given out again.
type Reason struct {
	Kind   ReasonKind
	Worker WorkerID      // that had it
	After  time.Duration // for Stalled and Straggling
}

// A ReasonKind is stored in the history by its name.
type ReasonKind string

// The reasons. For the first two, the earlier attempt goes on as a rival.
const (
	Stalled      ReasonKind = "timeout"
	Straggling   ReasonKind = "straggler"
	WorkerLost   ReasonKind = "lost worker"
	Failed       ReasonKind = "failure"
	OutputLost   ReasonKind = "lost output"
	InputChanged ReasonKind = "new input"
)

// AttemptEnded says that an attempt's work, if it goes on, is not wanted. An
// attempt that succeeded too late ends a second time, as killed.
type AttemptEnded struct {
	Attempt AttemptID
	Worker  WorkerID
	State   AttemptState
	Cause   string
}

// CauseJobEnded is that of an attempt which was still running at the end of its job.
const CauseJobEnded = "the job ended"

// TaskDone names a task's winner. Only a winner's output and counters count.
type TaskDone struct{ Winner AttemptID }

// TaskUndone says that a task has lost its winner, and will run again.
type TaskUndone struct{ Task TaskID }

// JobEnded is posted once.
type JobEnded struct {
	State      JobState
	Cause      string
	Culprit    *TaskID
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
