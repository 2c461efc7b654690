package coordinator

import (
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"mapreduce/mr/event"
	"mapreduce/mr/internal/protocol"
	"mapreduce/mr/internal/schedule"
	"mapreduce/mr/internal/task"
)

// An assignment is an attempt as a session holds it.
type assignment struct {
	spec *task.Spec
	// makers tells which attempt wrote each file that a reduce reads.
	makers map[string]schedule.AttemptID
}

// A session is one connection. Its exported methods are the RPCs, and turn
// calls into events. A worker has one call of each kind open at most, which
// bounds what it can put in the dispatcher's queue.
type session struct {
	sh      *shared
	planner *planner
	id      schedule.WorkerID
	conn    net.Conn
	work    chan *task.Spec // answers Next
	orders  chan struct{}   // wakes Beat
	gone    chan struct{}

	mu        sync.Mutex
	pid       int // 0 until it has joined
	isGone    bool
	orphan    *task.Spec // the attempt that it had when it went
	current   assignment // until it is reported
	aborted   bool       // current is not wanted
	abortedAt time.Duration
	heardAt   time.Duration
}

func newSession(sh *shared, planner *planner, id schedule.WorkerID, conn net.Conn) *session {
	return &session{sh: sh, planner: planner, id: id, conn: conn,
		work: make(chan *task.Spec, 1), orders: make(chan struct{}, 1), gone: make(chan struct{})}
}

var errNotJoined = errors.New("the worker has not joined")

// dismissal is nil while workers should stay. After an interruption, workers
// that are not ours wait for the next coordinator.
func (sh *shared) dismissal() *protocol.Dismissal {
	select {
	case <-sh.ended:
	default:
		return nil
	}
	switch state := sh.outcome.State; {
	case state == schedule.JobSucceeded:
		return &protocol.Dismissal{}
	case state == schedule.JobInterrupted && sh.Supervisor == nil:
		return nil
	case state == schedule.JobFailed:
		return &protocol.Dismissal{Reason: "the job failed; its coordinator has the cause"}
	default:
		return &protocol.Dismissal{Reason: "the job was " + string(state)}
	}
}

// hold waits for ready, but no longer than limit or than the job lasts.
func (s *session) hold(ready <-chan struct{}, limit time.Duration) bool {
	timeout := time.After(limit)
	for ended := s.sh.ended; ; ended = nil {
		select {
		case <-ready:
			return true
		case <-ended:
			if s.sh.dismissal() == nil {
				continue
			}
		case <-timeout:
		case <-s.gone:
		}
		return false
	}
}

func (s *session) Join(args *protocol.JoinArgs, reply *protocol.JoinReply) error {
	supervisor := s.sh.Supervisor
	if supervisor != nil {
		supervisor.Connected(args.PID)
	}
	refusal, admitted := args.Broken, false
	if refusal == "" {
		refusal, admitted = s.admit(args)
	}
	switch {
	case admitted:
		s.mu.Lock()
		s.pid, s.heardAt, reply.JobID = args.PID, s.sh.clock.now(), s.planner.jobID
		s.mu.Unlock()
	case refusal != "" && supervisor != nil: // Every other worker would be the same.
		s.sh.fail(errors.New(refusal))
		s.hold(nil, protocol.LongestHold)
	case refusal != "":
		reply.Dismissal = &protocol.Dismissal{Reason: refusal}
		return nil
	}
	reply.Dismissal = s.sh.dismissal()
	return nil
}

// admit returns neither a refusal nor true while the job is yet to be planned.
func (s *session) admit(args *protocol.JoinArgs) (refusal string, admitted bool) {
	const servedAnother = "the worker has served another job"
	p := s.planner
	switch {
	case args.Version != protocol.Version:
		return fmt.Sprintf("the worker speaks protocol version %d, not %d", args.Version, protocol.Version), false
	case !s.hold(p.surveyed, protocol.LongestHold):
		return "", false
	case args.JobID == "" || args.JobID == p.survey.resumable():
		select {
		case p.offers <- args.Traits:
		default: // Another worker came first.
		}
	default:
		select {
		case <-p.decided:
		default:
			return servedAnother, false
		}
	}
	switch {
	case !s.hold(p.decided, protocol.LongestHold):
		return "", false
	case args.JobID != "" && args.JobID != p.jobID:
		return servedAnother, false
	case args.Traits.Digest != p.traits.Digest:
		return fmt.Sprintf("a worker's job, %s, is not the same code as the %s that this job began with", args.Traits.Name, p.traits.Name), false
	}
	return "", true
}

func (s *session) Next(args *protocol.NextArgs, reply *protocol.NextReply) error {
	s.mu.Lock()
	if s.pid == 0 {
		s.mu.Unlock()
		return errNotJoined
	}
	now := s.sh.clock.now()
	if s.isCurrent(args.Attempt) && !s.aborted {
		s.report(args, now)
	}
	s.current, s.aborted = assignment{}, false
	s.post(schedule.WorkerEvent{Worker: s.id, At: now})
	s.mu.Unlock()

	select {
	case reply.Spec = <-s.work:
	case <-s.gone:
	}
	return nil
}

// The caller of isCurrent, post and report holds s.mu.

func (s *session) isCurrent(id schedule.AttemptID) bool {
	return s.current.spec != nil && s.current.spec.Attempt == id
}

// post keeps a call that is slow to start from following the news that the worker is gone.
func (s *session) post(e event.Event) {
	if !s.isGone {
		s.sh.events.Post(e)
	}
}

func (s *session) report(args *protocol.NextArgs, now time.Duration) {
	e := schedule.AttemptEvent{Attempt: args.Attempt, At: now}
	if args.Failure != nil {
		_ = s.sh.folder.makeWorkFolders() // If they are gone for good, the next attempt says so.
	}
	switch failure := args.Failure; {
	case failure == nil:
		s.post(reported{args.Attempt, &args.Result})
		e.Kind, e.Digest = schedule.AttemptSucceed, finishedRecord(args.Attempt.Task, &args.Result).Digest()
	case len(failure.Damaged) > 0:
		e.Kind, e.Cause = schedule.AttemptBlame, failure.Cause
		for _, damage := range failure.Damaged {
			e.Damaged = append(e.Damaged, schedule.Damage{Output: s.current.makers[damage.Path], Cause: damage.Error()})
		}
	default:
		e.Kind, e.Cause, e.Final = schedule.AttemptFail, failure.Cause, failure.Final
	}
	s.post(e)
}

func (s *session) Beat(args *protocol.BeatArgs, reply *protocol.BeatReply) error {
	s.mu.Lock()
	s.heardAt = s.sh.clock.now()
	isCurrent := s.isCurrent(args.Attempt)
	if isCurrent && args.Reading.Moved {
		s.post(progressed{args.Attempt, args.Reading})
		s.post(schedule.AttemptEvent{Kind: schedule.AttemptProgress, Attempt: args.Attempt, At: s.heardAt})
	}
	overdue := isCurrent && s.aborted
	s.mu.Unlock()

	if !overdue {
		s.hold(s.orders, min(max(min(s.sh.Timeout, s.sh.GiveUp)/4, time.Millisecond), protocol.LongestHold))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.aborted {
		reply.Abort = s.current.spec.Attempt
	}
	reply.Dismissal = s.sh.dismissal()
	return nil
}

func (s *session) Kill(args *protocol.KillArgs, reply *protocol.KillReply) error {
	if reply.Accepted = args.RunID == s.sh.runID; reply.Accepted {
		go s.sh.halt(schedule.JobKill)
	}
	return nil
}

func (s *session) assign(a assignment) (pid int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.current, s.aborted = a, false
	select {
	case s.work <- a.spec:
	default: // Only a worker that breaks the protocol has work waiting.
	}
	return s.pid
}

func (s *session) abort(id schedule.AttemptID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isCurrent(id) && !s.aborted {
		s.aborted, s.abortedAt = true, s.sh.clock.now()
		notify(s.orders)
	}
}

func (s *session) hangUp() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isGone {
		return
	}
	if s.pid != 0 {
		s.post(schedule.WorkerEvent{Worker: s.id, Gone: true, At: s.sh.clock.now()})
	}
	s.isGone, s.orphan = true, s.current.spec
	close(s.gone)
}

// clearUp frees the room of an attempt whose worker died, which would otherwise add up over retries.
func (s *session) clearUp() {
	s.mu.Lock()
	orphan := s.orphan
	s.mu.Unlock()
	if orphan != nil {
		orphan.RemoveFiles()
	}
}

// isStuck reports whether the worker ignores an abort, or has fallen silent.
func (s *session) isStuck(now time.Duration) (pid int, stuck bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	stuck = s.aborted && now-s.abortedAt > stuckAfter || now-s.heardAt > max(s.sh.Timeout, minSilence)
	return s.pid, stuck && s.pid != 0 && !s.isGone
}
