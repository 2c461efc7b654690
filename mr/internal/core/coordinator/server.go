package coordinator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/rpc"
	"slices"
	"sync"
	"time"

	"mapreduce/mr/event"
	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/core/protocol"
	"mapreduce/mr/internal/core/schedule"
	"mapreduce/mr/internal/task/ids"
	"mapreduce/mr/internal/task/task"
	"mapreduce/mr/service"
)

const (
	// dismissalGrace is how long workers get to hear that the job has ended, and to leave.
	dismissalGrace = 500 * time.Millisecond
	// abortGrace is how long a supervised worker gets to stop an aborted attempt, before it is replaced.
	abortGrace = time.Second
	// A supervised worker that sends no heartbeat for -timeout is replaced, but never sooner than minSilence.
	minSilence = 3 * time.Second
)

// A server gives each connection a session, and passes the core's orders to it.
type server struct {
	*service.Lifecycle
	config    Config
	admission *admission
	now       func() time.Duration
	post      func(event.Event)
	fail      func(error)
	listener  net.Listener
	serving   sync.WaitGroup

	// dismissed is closed once dismissal is set.
	dismissed chan struct{}
	dismissal protocol.Dismissal

	mu       sync.Mutex // protects the following
	sessions map[schedule.WorkerID]*session
}

func newServer(
	config Config, a *admission, now func() time.Duration, post func(event.Event), fail func(error),
) *server {
	s := &server{
		config:    config,
		admission: a,
		now:       now,
		post:      post,
		fail:      fail,
		dismissed: make(chan struct{}),
		sessions:  map[schedule.WorkerID]*session{},
	}
	s.Lifecycle = service.New("server", service.Hooks{
		Init: func(context.Context) (err error) {
			s.listener, err = config.Listen()
			return err
		},
		Run:  s.accept,
		Stop: s.close,
	})
	return s
}

// accept serves each connection on a goroutine of its own, until ctx ends.
func (s *server) accept(ctx context.Context) error {
	// Closing the listener is the only way to interrupt an Accept.
	stopWatching := context.AfterFunc(ctx, func() { _ = s.listener.Close() })
	defer stopWatching()
	for id := schedule.WorkerID(1); ; id++ {
		conn, err := s.listener.Accept()
		if err != nil {
			return cmp.Or(ctx.Err(), err)
		}
		if unix, ok := conn.(*net.UnixConn); ok {
			if err := sys.CheckPeer(unix); err != nil {
				s.config.Console.Say(fmt.Sprintf("refused a connection: %v", errors.Join(err, conn.Close())))
				continue
			}
		}
		session := newSession(s, id, conn)
		handler := rpc.NewServer()
		if err := handler.RegisterName(protocol.Service, session); err != nil {
			return err
		}
		s.mu.Lock()
		s.sessions[id] = session
		s.mu.Unlock()
		s.serving.Go(func() {
			handler.ServeConn(watchedConn{conn, session.hangUp})
			session.removeAbandonedFiles()
			s.mu.Lock()
			delete(s.sessions, id)
			s.mu.Unlock()
		})
	}
}

// A watchedConn calls closed as soon as a read fails. Waiting for ServeConn to return would not do:
// it first waits for the calls in progress, and a call to Next waits until there is work or the worker has gone.
type watchedConn struct {
	net.Conn
	closed func()
}

func (c watchedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if err != nil {
		c.closed()
	}
	return n, err
}

// dismiss tells every worker to exit, in the reply to its heartbeat. An empty reason means success.
func (s *server) dismiss(reason string) {
	s.dismissal.Reason = reason
	close(s.dismissed)
}

// close stops listening, and waits for every session to end. Dismissed workers get time to hang up first.
func (s *server) close() error {
	if s.listener == nil {
		return nil
	}
	err := s.listener.Close()
	if errors.Is(err, net.ErrClosed) {
		err = nil
	}
	deadline := time.Now()
	select {
	case <-s.dismissed:
		deadline = deadline.Add(dismissalGrace)
	default:
	}
	for _, session := range s.all() {
		_ = session.conn.SetDeadline(deadline) // It fails only if the worker has left.
	}
	s.serving.Wait()
	return err
}

func (s *server) all() []*session {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.sessions))
}

func (s *server) session(id schedule.WorkerID) *session {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.sessions[id]
}

func (s *server) assign(id schedule.WorkerID, spec *task.Spec) protocol.PID {
	if session := s.session(id); session != nil {
		return session.assign(spec)
	}
	return 0
}

func (s *server) abort(id schedule.WorkerID, attempt ids.AttemptID) {
	if session := s.session(id); session != nil {
		session.abort(attempt)
	}
}

// replaceStuck has the supervisor replace every stuck worker. That is the only cure
// for job code that never returns, since Go cannot stop a goroutine.
func (s *server) replaceStuck(tick schedule.Tick) error {
	for _, session := range s.all() {
		if pid, stuck := session.isStuck(tick.At); stuck && s.config.Supervisor != nil {
			s.config.Supervisor.Replace(pid)
		}
	}
	return nil
}
