package coordinator

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"mapreduce/mr/event"
	"mapreduce/mr/internal/core/protocol"
	"mapreduce/mr/internal/core/schedule"
	"mapreduce/mr/internal/task/ids"
	"mapreduce/mr/internal/task/task"
)

// A session is one worker's connection. Its exported methods are the RPCs, and
// turn calls into events. A worker has one call of each kind open at most, which
// bounds what it can put in the dispatcher's queue.
type session struct {
	server *server
	id     schedule.WorkerID
	conn   net.Conn
	work   chan *task.Spec // answers Next
	orders chan struct{}   // wakes Beat

	// connected ends, under mu, when the worker hangs up.
	connected  context.Context
	disconnect context.CancelFunc

	mu        sync.Mutex   // protects the following
	pid       protocol.PID // 0 until it has joined
	orphan    *task.Spec   // the attempt that it had when it went
	current   *task.Spec   // until it is reported
	aborted   bool         // current is not wanted
	abortedAt time.Duration
	heardAt   time.Duration
}

func newSession(server *server, id schedule.WorkerID, conn net.Conn) *session {
	s := &session{server: server, id: id, conn: conn, work: make(chan *task.Spec, 1), orders: make(chan struct{}, 1)}
	s.connected, s.disconnect = context.WithCancel(context.Background())
	return s
}

// Join introduces a worker. It is answered once the job has begun, or the worker is refused.
func (s *session) Join(args *protocol.JoinArgs, reply *protocol.JoinReply) error {
	supervisor := s.server.config.Supervisor
	if supervisor != nil {
		supervisor.Connected(args.PID)
	}
	jobID, refusal := s.server.admission.admit(s.connected, args)
	if refusal != nil {
		if reply.Dismissal = (&protocol.Dismissal{Reason: refusal.Error()}); supervisor != nil {
			supervisor.Retire() // Every other worker of its would be refused too.
			s.server.fail(refusal)
		}
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pid, s.heardAt, reply.JobID, reply.Worker = args.PID, s.server.now(), jobID, s.id
	return nil
}

// Next takes a worker's report on its last attempt, if it has one, and is
// answered when the scheduler has another attempt for it.
func (s *session) Next(report *protocol.Report, reply *protocol.NextReply) error {
	s.mu.Lock()
	if s.pid == 0 {
		s.mu.Unlock()
		return errors.New("the worker has not joined")
	}
	now := s.server.now()
	if s.isCurrent(report.Attempt) && !s.aborted {
		if report.Reading.Note != "" { // No heartbeat may have had time to bring it.
			s.post(progressed{report.Attempt, now, report.Reading})
		}
		s.post(reported{report.Attempt, now, &report.Result, report.Failure})
	}
	s.current, s.aborted = nil, false
	s.post(schedule.WorkerEvent{Worker: s.id, At: now})
	s.mu.Unlock()

	select {
	case reply.Spec = <-s.work:
	case <-s.connected.Done():
	}
	return nil
}

// Beat takes a worker's heartbeat. It is answered after a short time, or at once
// if the worker should stop its attempt or exit.
func (s *session) Beat(args *protocol.BeatArgs, reply *protocol.BeatReply) error {
	s.mu.Lock()
	s.heardAt = s.server.now()
	if s.isCurrent(args.Attempt) && args.Reading.Moved {
		s.post(progressed{args.Attempt, s.heardAt, args.Reading})
	}
	// The order to stop may have overtaken the attempt itself, and must then be given again.
	if s.isCurrent(args.Attempt) && s.aborted {
		s.wakeBeat()
	}
	s.mu.Unlock()

	select {
	case <-s.server.dismissed:
		reply.Dismissal = &s.server.dismissal
	case <-s.orders:
	case <-s.connected.Done():
	case <-time.After(min(s.server.config.Fraction(4), protocol.LongestBeat)):
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.aborted {
		reply.Abort = s.current.Attempt
	}
	return nil
}

// isCurrent needs s.mu.
func (s *session) isCurrent(id ids.AttemptID) bool {
	return s.current != nil && s.current.Attempt == id
}

// post needs s.mu. It drops the event of a call that was slow to start, and
// would otherwise reach the scheduler after the news that the worker is gone.
func (s *session) post(e event.Event) {
	if s.connected.Err() == nil {
		s.server.post(e)
	}
}

func (s *session) wakeBeat() {
	select {
	case s.orders <- struct{}{}:
	default: // It is due to wake anyway.
	}
}

func (s *session) assign(spec *task.Spec) protocol.PID {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.current, s.aborted = new(*spec), false
	s.current.Segments = nil // Only the worker needs them, and there is one for each map.
	select {
	case s.work <- spec:
	default: // Only a worker that breaks the protocol has work waiting.
	}
	return s.pid
}

func (s *session) abort(id ids.AttemptID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isCurrent(id) && !s.aborted {
		s.aborted, s.abortedAt = true, s.server.now()
		s.wakeBeat()
	}
}

// hangUp is how a worker's death is noticed at once, with no timeout: the kernel closes its connection.
func (s *session) hangUp() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.connected.Err() != nil {
		return
	}
	if s.pid != 0 {
		s.post(schedule.WorkerEvent{Worker: s.id, Gone: true, At: s.server.now()})
	}
	s.orphan = s.current
	s.disconnect()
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
func (s *session) isStuck(now time.Duration) (pid protocol.PID, stuck bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	deaf := s.aborted && now-s.abortedAt > stuckAfter
	silent := now-s.heardAt > max(s.server.config.Timeout, minSilence)
	return s.pid, (deaf || silent) && s.pid != 0 && s.connected.Err() == nil
}
