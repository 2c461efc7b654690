// Package schedule decides which task runs where, and when a job is over.
//
// It is three state machines, for the job, its tasks and their attempts, each
// defined by one table. It has no clock, no I/O and no goroutine: events come
// in through [Scheduler.Handle], and all that follows goes out as events. So
// the same code runs in a coordinator and in a simulation.
//
// Its user runs this loop, and also posts ticks and the workers' reports to the queue:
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
// transition therefore checks again the condition for which its event was posted.
package schedule

import (
	"fmt"
	"slices"
	"time"

	"mapreduce/mr/event"
	"mapreduce/mr/internal/task/ids"
)

// The job fails when one task has this many failures, or this many losses. More losses are allowed because
// a dead worker or a damaged file is seldom the task's fault, although a task may crash every worker that runs it.
const (
	MaxFailures = 4
	MaxLosses   = 20
)

// An attempt is a straggler once it has run stragglerFactor times as long as the average winner of its phase.
const stragglerFactor = 3

// Policy says how long an attempt may go without showing progress.
type Policy struct {
	Timeout time.Duration // until another worker gets the task too
	GiveUp  time.Duration // until the attempt fails
}

// Fraction returns the shorter of Timeout and GiveUp divided by n, but at least a millisecond.
// Ticks and heartbeats come at such intervals, so that neither limit is overrun by much.
func (p Policy) Fraction(n time.Duration) time.Duration {
	return max(min(p.Timeout, p.GiveUp)/n, time.Millisecond)
}

// A Scheduler holds the state of one job, its tasks and their attempts.
type Scheduler struct {
	policy Policy
	post   func(event.Event)
	now    time.Duration
	state  JobState
	phases [ids.PhaseCount]phase
	// reasons holds why each retried task was last put back in the queue. Most tasks have no entry.
	reasons map[ids.TaskID]Reason

	idle    []WorkerID // longest idle first
	running []*attempt // oldest first; at most one for each worker
	// assigning is set while a taskAssign is queued. Only one is queued at a time,
	// so that two tasks are never promised the same idle worker.
	assigning bool
}

// A phase is the table of one kind of task.
type phase struct {
	tasks []task
	done  int // how many of them have succeeded
	// Each pending task is in one of these two queues, or else in the queued taskAssign.
	fresh   []*task // tasks that have never run, in order
	retries []*task // tasks to run again, which go first so that a broken job fails soon

	wins    int           // how many attempts have won
	winTime time.Duration // how long they took, in total
}

// New returns a scheduler that waits for JobInit. post must not call Handle.
func New(policy Policy, post func(event.Event)) *Scheduler {
	return &Scheduler{policy: policy, post: post, state: JobNew, reasons: map[ids.TaskID]Reason{}}
}

// Handle takes an event of one of the types in [Inputs]. An error means a bug, never a failure of the job.
func (s *Scheduler) Handle(e event.Event) (err error) {
	switch e := e.(type) {
	case JobEvent:
		err = jobTransitions.Apply(&s.state, e.Kind, jobStep{s, e})
	case taskEvent:
		t := s.task(e.Task)
		if e.Kind == taskAssign {
			s.assigning = false
		}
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

// current returns the first phase with work left, or ids.PhaseCount if all are done.
// Only tasks of that phase are launched, which is why no reduce starts before every map is done.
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

// workerChanged handles a worker that is free or gone. Either way, any attempt that it was running is lost.
func (s *Scheduler) workerChanged(e WorkerEvent) {
	s.idle = slices.DeleteFunc(s.idle, func(w WorkerID) bool { return w == e.Worker })
	cause := "its worker went away"
	if !e.Gone {
		s.idle = append(s.idle, e.Worker)
		cause = "its report never came"
	}
	for _, a := range s.running {
		if a.worker == e.Worker {
			s.post(AttemptEvent{Kind: AttemptLose, Attempt: a.id, Cause: cause})
		}
	}
}

// assignNext offers an idle worker, if there is one, to the next pending task of the current phase.
func (s *Scheduler) assignNext() {
	if s.state != JobRunning || s.assigning || len(s.idle) == 0 || s.current() == ids.PhaseCount {
		return
	}
	var t *task
	p := &s.phases[s.current()]
	switch {
	case len(p.retries) > 0:
		t = p.retries[0]
		p.retries = p.retries[1:]
	case len(p.fresh) > 0:
		t = p.fresh[0]
		p.fresh = p.fresh[1:]
	default:
		return
	}
	s.assigning = true
	s.post(taskEvent{Kind: taskAssign, Task: t.id})
}

// checkProgress runs at every tick. It fails attempts that have reached GiveUp, and asks for backups of slow tasks.
func (s *Scheduler) checkProgress() {
	for _, a := range s.running {
		if s.now-a.lastProgress >= s.policy.GiveUp {
			cause := fmt.Sprintf("no progress for %v (-give-up)", s.policy.GiveUp)
			s.post(AttemptEvent{Kind: AttemptFail, Attempt: a.id, Cause: cause})
			continue
		}
		// Only a task's oldest live attempt asks, so that the task gets one request for each tick.
		t := s.task(a.id.Task)
		if s.backupReason(t).Kind != "" && a == t.live[0] {
			s.post(taskEvent{Kind: taskBackUp, Task: t.id})
		}
	}
}

// backupReason is the lab's timeout. It says why an idle worker should get a task that is already running:
// all of the task's attempts have stalled, or its only attempt is a straggler.
// It returns the zero Reason if the task needs no backup, or if no worker can be spared.
func (s *Scheduler) backupReason(t *task) Reason {
	p := &s.phases[t.id.Phase]
	othersWait := s.assigning || len(p.fresh)+len(p.retries) > 0
	if len(t.live) == 0 || !s.mayLaunch(t) || othersWait {
		return Reason{}
	}
	newest := t.live[len(t.live)-1]
	isMoving := func(a *attempt) bool { return s.now-a.lastProgress < s.policy.Timeout }
	if !slices.ContainsFunc(t.live, isMoving) {
		return Reason{Kind: ids.Stalled, Worker: newest.worker, After: s.policy.Timeout}
	}
	age := s.now - newest.started
	slowerThanPeers := p.wins > 0 && age > stragglerFactor*p.winTime/time.Duration(p.wins)
	if len(t.live) == 1 && age > s.policy.Timeout && slowerThanPeers {
		return Reason{Kind: ids.Straggling, Worker: newest.worker, After: age}
	}
	return Reason{}
}
