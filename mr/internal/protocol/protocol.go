// Package protocol is how workers and a coordinator talk: the net/rpc messages,
// and the Unix socket that carries them.
//
// A connection is a worker's identity, so closing it gives up the worker's
// attempt. After Join, a worker long-polls twice over. When free it calls Next,
// which the coordinator answers when it has work. At all times it has a Beat
// open, which is answered after a short time, or as soon as there is an order.
//
// Errors travel as fields, since net/rpc would make strings of them. Each call
// needs a new reply value, since gob leaves out zero fields.
package protocol

import (
	"time"

	"mapreduce/mr/internal/job"
	"mapreduce/mr/internal/journal"
	"mapreduce/mr/internal/progress"
	"mapreduce/mr/internal/schedule"
	"mapreduce/mr/internal/task"
)

// Version changes with the meaning of any message.
const Version = 1

// The service and its methods.
const (
	Service = "Coordinator"
	Join    = Service + ".Join"
	Next    = Service + ".Next"
	Beat    = Service + ".Beat"
	Kill    = Service + ".Kill"
)

// LongestHold is how long a coordinator keeps a Join or a Beat at most.
const LongestHold = 250 * time.Millisecond

// A Dismissal tells a worker to exit.
type Dismissal struct {
	Reason string // empty if the job succeeded
}

// JoinArgs introduce a worker.
type JoinArgs struct {
	Version int
	PID     int
	Traits  job.Traits
	JobID   journal.JobID // of the job that it has served, if any
	// Broken is why a supervised worker could not load the job.
	Broken string
}

// JoinReply has neither field set if the worker should ask again.
type JoinReply struct {
	JobID     journal.JobID
	Dismissal *Dismissal
}

// NextArgs ask for an attempt, and report on the last one.
type NextArgs struct {
	Attempt schedule.AttemptID // zero if there is nothing to report
	Result  task.Result
	Failure *task.Failure
}

// NextReply comes only with work. The end of the job is told in a BeatReply.
type NextReply struct {
	Spec *task.Spec
}

// BeatArgs show that a worker lives, and how far its attempt is.
type BeatArgs struct {
	Attempt schedule.AttemptID // zero if it runs none that is wanted
	Reading progress.Reading
}

// BeatReply carries the coordinator's orders.
type BeatReply struct {
	Abort     schedule.AttemptID
	Dismissal *Dismissal
}

// KillArgs name a run, since its socket may since have passed to another.
type KillArgs struct {
	RunID string
}

// KillReply says whether the coordinator is that run's.
type KillReply struct {
	Accepted bool
}
