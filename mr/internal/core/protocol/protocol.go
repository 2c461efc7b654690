// Package protocol is how workers and a coordinator talk: the net/rpc messages,
// and the Unix socket that carries them.
//
// A connection is a worker's identity, so closing it gives up the worker's
// attempt. There are three calls, and the coordinator holds each until it has
// something to say:
//
//	Join  once, to be admitted to the job
//	Next  whenever the worker is free: it reports on one attempt and gets the next
//	Beat  at all times, to show progress and to hear whether to stop the attempt or to exit
//
// Errors travel as fields, since net/rpc would make strings of them. Each call
// needs a new reply value, since gob leaves out zero fields.
package protocol

import (
	"fmt"
	"time"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/base/progress"
	"mapreduce/mr/internal/core/schedule"
	"mapreduce/mr/internal/state/journal"
	"mapreduce/mr/internal/task/ids"
	"mapreduce/mr/internal/task/job"
	"mapreduce/mr/internal/task/task"
)

// Version is raised whenever the meaning of a message changes. A coordinator refuses a worker with another.
const Version = 3

// The service and its methods.
const (
	Service = "Coordinator"
	Join    = Service + ".Join"
	Next    = Service + ".Next"
	Beat    = Service + ".Beat"
)

// A Message is the arguments or the reply of a call.
type Message interface {
	JoinArgs | JoinReply | Report | NextReply | BeatArgs | BeatReply
}

// LongestBeat is the longest that a coordinator waits before it answers a Beat.
const LongestBeat = 250 * time.Millisecond

// A PID identifies a worker to its supervisor. It is the worker's process id or,
// if the worker is a goroutine, a number that the supervisor chose.
type PID int

// A Dismissal tells a worker to exit.
type Dismissal struct {
	Reason string // empty if the job succeeded
}

// JoinArgs introduce a worker.
type JoinArgs struct {
	Version int
	PID     PID
	Traits  job.Traits
	JobID   journal.JobID // the job that the worker served before it reconnected, if any
	// Broken is why a supervised worker could not load the job.
	Broken string
}

// JoinReply admits a worker to a job, or dismisses it.
type JoinReply struct {
	JobID     journal.JobID
	Worker    schedule.WorkerID
	Dismissal *Dismissal
}

// A Report says how an attempt ended. It is the arguments of Next.
type Report struct {
	Attempt ids.AttemptID // zero if there is nothing to report
	Result  task.Result
	Failure *task.Failure
	Reading progress.Reading // the attempt's progress when it ended
}

// String describes the report in one line.
func (r Report) String() string {
	if r.Failure == nil {
		return fmt.Sprintf("finished %v", r.Attempt.Task)
	}
	return fmt.Sprintf("did not finish %v: %s", r.Attempt.Task, display.Line(r.Failure.Cause))
}

// NextReply carries the worker's next attempt. A worker learns of the job's end from a BeatReply instead.
type NextReply struct {
	Spec *task.Spec
}

// BeatArgs show that a worker lives, and how far its attempt is.
type BeatArgs struct {
	Attempt ids.AttemptID // zero if the worker is idle, or has aborted its attempt
	Reading progress.Reading
}

// BeatReply carries the coordinator's orders.
type BeatReply struct {
	Abort     ids.AttemptID // the attempt to stop, or zero
	Dismissal *Dismissal    // set if the worker should exit
}
