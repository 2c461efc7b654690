// Package schedule decides which task runs where, and when a job is over.
//
// It is three state machines, for the job, its tasks and their attempts, each
// defined by one table. It has no clock, no I/O and no goroutine: events come
// in through [Scheduler.Handle], and all that follows goes out as events. So
// the same code runs in a coordinator and in a simulation.
//
// Whoever uses it runs this loop, with a queue that it also adds workers' news and ticks to:
//
//	s := schedule.New(policy, queue.Post)
//	queue.Post(JobEvent{Kind: JobInit, Shape: shape})
//	for e := range queue {
//		switch e := e.(type) {
//		case Launch:       // give e.Attempt to e.Worker
//		case AttemptEnded: // tell e.Worker to stop it
//		case TaskDone:     // keep the output of e.Winner
//		case TaskUndone:   // forget it again
//		case JobEnded:     // return
//		default:
//			s.Handle(e)
//		}
//	}
//
// Other events may come between the posting of an event and its handling. A
// transition therefore checks again whatever made someone post it.
package schedule

import (
	"fmt"
	"slices"
	"time"

	"mapreduce/mr/event"
	"mapreduce/mr/internal/task/ids"
)

// The caps on one task's bad attempts. A loss is not the task's fault, unless it keeps happening.
const (
	MaxFailures = 4
	MaxLosses   = 20
)

// stragglerFactor is how many times its peers' mean time makes an attempt a straggler.
const stragglerFactor = 3

// Policy is the user's patience with an attempt that shows no progress.
type Policy struct {
	Timeout time.Duration // until another worker gets the task too
	GiveUp  time.Duration // until the attempt fails
}

// Fraction returns an nth of the shorter time, for whoever must look that often to keep to both.
func (p Policy) Fraction(n time.Duration) time.Duration {
	return max(min(p.Timeout, p.GiveUp)/n, time.Millisecond)
}

// A Scheduler holds one job.
type Scheduler struct {
	policy Policy
	post   func(event.Event)
	now    time.Duration
	state  JobState
	phases [ids.PhaseCount]phase
	// reasons says why each task that has been pending again last was. Most never are.
	reasons map[ids.TaskID]Reason

	idle    []WorkerID // longest idle first
	running []*attempt // oldest first; at most one for each worker
	// assigning is set while a taskAssign is queued. One at a time keeps two
	// tasks from being promised the same worker.
	assigning bool
}

// A phase is the table of one kind of task.
type phase struct {
	tasks []task
	done  int // how many of them have succeeded
	// Each pending task is in one of these, or else in the queued taskAssign.
	fresh   []*task // in order
	retries []*task // these go first, so that a broken job fails soon

	wins    int // attempts that won, and the time they took
	winTime time.Duration
}

// New returns a scheduler that waits for JobInit. post must not call Handle.
func New(policy Policy, post func(event.Event)) *Scheduler {
	return &Scheduler{policy: policy, post: post, state: JobNew, reasons: map[ids.TaskID]Reason{}}
}

// Handle takes an event of one of the types in [Inputs]. An error is a bug.
func (s *Scheduler) Handle(e event.Event) (err error) {
	switch e := e.(type) {
	case JobEvent:
		err = jobTransitions.Apply(&s.state, e.Kind, jobStep{s, e})
	case taskEvent:
		t := s.task(e.Task)
		s.assigning = s.assigning && e.Kind != taskAssign
		err = taskTransitions.Apply(&t.state, e.Kind, taskStep{s, t, e})
	case AttemptEvent:
		s.now = max(s.now, e.At)
		a := s.task(e.Attempt.Task).attempts[e.Attempt.Number-1]
		err = attemptTransitions.Apply(&a.state, e.Kind, attemptStep{s, a, e})
	case WorkerEvent:
		s.now = max(s.now, e.At)
		s.workerChanged(e)
	case Tick:
		s.now = max(s.now, e.At)
		s.checkProgress()
	default:
		err = event.ErrUnhandled
	}
	s.assignNext()
	return err
}

func (s *Scheduler) task(id ids.TaskID) *task { return &s.phases[id.Phase].tasks[id.Index] }

// current returns the first phase with work left, or phaseCount.
func (s *Scheduler) current() ids.Phase {
	p := ids.Sample
	for p < ids.PhaseCount && s.phases[p].done == len(s.phases[p].tasks) {
		p++
	}
	return p
}

func (s *Scheduler) mayLaunch(t *task) bool {
	return s.state == JobRunning && len(s.idle) > 0 && t.id.Phase == s.current()
}

func (s *Scheduler) workerChanged(e WorkerEvent) {
	s.idle = slices.DeleteFunc(s.idle, func(w WorkerID) bool { return w == e.Worker })
	cause := "its worker went away"
	if !e.Gone {
		s.idle, cause = append(s.idle, e.Worker), "its report never came"
	}
	for _, a := range s.running {
		if a.worker == e.Worker {
			s.post(AttemptEvent{Kind: AttemptLose, Attempt: a.id, Cause: cause})
		}
	}
}

func (s *Scheduler) assignNext() {
	if s.state != JobRunning || s.assigning || len(s.idle) == 0 || s.current() == ids.PhaseCount {
		return
	}
	var t *task
	switch p := &s.phases[s.current()]; {
	case len(p.retries) > 0:
		t, p.retries = p.retries[0], p.retries[1:]
	case len(p.fresh) > 0:
		t, p.fresh = p.fresh[0], p.fresh[1:]
	default:
		return
	}
	s.assigning = true
	s.post(taskEvent{Kind: taskAssign, Task: t.id})
}

func (s *Scheduler) checkProgress() {
	for _, a := range s.running {
		if s.now-a.moved >= s.policy.GiveUp {
			s.post(AttemptEvent{Kind: AttemptFail, Attempt: a.id, Cause: fmt.Sprintf("no progress for %v (-give-up)", s.policy.GiveUp)})
		} else if t := s.task(a.id.Task); s.backupReason(t).Kind != "" && a == t.live[0] {
			s.post(taskEvent{Kind: taskBackUp, Task: t.id})
		}
	}
}

// backupReason is the lab's timeout. It says why a spare worker should get a task
// that already runs, if it should: all its attempts are stalled, or its only one is a straggler.
func (s *Scheduler) backupReason(t *task) Reason {
	p := &s.phases[t.id.Phase]
	if len(t.live) == 0 || !s.mayLaunch(t) || s.assigning || len(p.fresh)+len(p.retries) > 0 {
		return Reason{}
	}
	newest := t.live[len(t.live)-1]
	if !slices.ContainsFunc(t.live, func(a *attempt) bool { return s.now-a.moved < s.policy.Timeout }) {
		return Reason{ids.Stalled, newest.worker, s.policy.Timeout}
	}
	if age := s.now - newest.started; len(t.live) == 1 && age > s.policy.Timeout && p.wins > 0 && age > stragglerFactor*p.winTime/time.Duration(p.wins) {
		return Reason{ids.Straggling, newest.worker, age}
	}
	return Reason{}
}
