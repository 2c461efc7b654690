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
	work   chan *task.Spec // carries the next attempt to the waiting call of Next
	orders chan struct{}   // makes the waiting call of Beat return early

	// connected ends when the worker hangs up. disconnect is called only while mu is held.
	connected  context.Context
	disconnect context.CancelFunc

	mu        sync.Mutex   // protects the following
	pid       protocol.PID // 0 until the worker has joined
	abandoned *task.Spec   // the attempt that the worker had when it hung up
	current   *task.Spec   // the attempt that the worker was given and has not yet reported on
	aborted   bool         // the worker should stop the current attempt
	abortedAt time.Duration
	heardAt   time.Duration // when the worker joined, or last sent a heartbeat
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
		reply.Dismissal = &protocol.Dismissal{Reason: refusal.Error()}
		if supervisor != nil {
			supervisor.Retire() // Any other worker that the supervisor started would be refused too.
			s.server.fail(refusal)
		}
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pid = args.PID
	s.heardAt = s.server.now()
	reply.JobID = jobID
	reply.Worker = s.id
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
		// The attempt may have set its note after the last heartbeat.
		if report.Reading.Note != "" {
			s.post(progressed{report.Attempt, now, report.Reading})
		}
		s.post(reported{report.Attempt, now, &report.Result, report.Failure})
	}
	s.current = nil
	s.aborted = false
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
	// The order to stop may have reached the worker before the attempt did, and must then be given again.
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

// isCurrent reports whether id is the worker's current attempt. The caller must hold s.mu.
func (s *session) isCurrent(id ids.AttemptID) bool {
	return s.current != nil && s.current.Attempt == id
}

// post sends an event to the dispatcher, unless the worker has hung up. A call that was slow to start could
// otherwise tell the scheduler that a worker is free after it has heard that the worker is gone.
// The caller must hold s.mu.
func (s *session) post(e event.Event) {
	if s.connected.Err() == nil {
		s.server.post(e)
	}
}

func (s *session) wakeBeat() {
	select {
	case s.orders <- struct{}{}:
	default: // A wake-up is already waiting.
	}
}

func (s *session) assign(spec *task.Spec) protocol.PID {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.aborted = false
	s.current = new(*spec)
	s.current.Segments = nil // The copy need not keep this list, which has an entry for every map.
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
		s.aborted = true
		s.abortedAt = s.server.now()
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
	s.abandoned = s.current
	s.disconnect()
}

// removeAbandonedFiles removes the files of an attempt whose worker died, so that retries do not fill the disk.
func (s *session) removeAbandonedFiles() {
	s.mu.Lock()
	abandoned := s.abandoned
	s.mu.Unlock()
	if abandoned != nil {
		abandoned.RemoveFiles()
	}
}

// isStuck reports whether the worker ignores an abort, or has fallen silent.
func (s *session) isStuck(now time.Duration) (pid protocol.PID, stuck bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	ignoresAbort := s.aborted && now-s.abortedAt > abortGrace
	silent := now-s.heardAt > max(s.server.config.Timeout, minSilence)
	return s.pid, (ignoresAbort || silent) && s.pid != 0 && s.connected.Err() == nil
}
