package coordinator

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/rpc"
	"sync"
	"time"

	"mapreduce/mr/event"
	"mapreduce/mr/internal/protocol"
	"mapreduce/mr/internal/schedule"
	"mapreduce/mr/internal/sys"
	"mapreduce/mr/service"
)

const (
	// farewell is how long workers get to hear that the job has ended, and to leave.
	farewell = 500 * time.Millisecond
	// stuckAfter is how long a supervised worker gets to stop an attempt.
	stuckAfter = time.Second
	// minSilence is the least time without a heartbeat that makes a supervised worker frozen.
	minSilence = 3 * time.Second
)

// A server gives each connection a session, and passes the scheduler's orders to it.
type server struct {
	*service.Lifecycle
	sh       *shared
	planner  *planner
	listener *net.UnixListener
	serving  sync.WaitGroup

	mu       sync.Mutex
	sessions map[schedule.WorkerID]*session
}

func newServer(sh *shared, planner *planner) *server {
	s := &server{sh: sh, planner: planner, sessions: map[schedule.WorkerID]*session{}}
	s.Lifecycle = service.New("server", service.Hooks{
		Init: func(context.Context) (err error) {
			s.listener, err = protocol.Listen(sh.Socket)
			return err
		},
		Run:  s.accept,
		Stop: s.close,
	})
	if sh.Supervisor != nil {
		event.On(sh.events, s.replaceStuck)
	}
	return s
}

func (s *server) accept(ctx context.Context) error {
	defer context.AfterFunc(ctx, func() { _ = s.listener.SetDeadline(time.Now()) })()
	for id := schedule.WorkerID(1); ; id++ {
		conn, err := s.listener.AcceptUnix()
		if ctx.Err() != nil && err != nil {
			return nil
		}
		if err != nil {
			return err
		}
		if err := sys.CheckPeer(conn); err != nil {
			s.sh.Console.Say(fmt.Sprintf("refused a connection: %v", errors.Join(err, conn.Close())))
			continue
		}
		session := newSession(s.sh, s.planner, id, conn)
		handler := rpc.NewServer()
		if err := handler.RegisterName(protocol.Service, session); err != nil {
			return err
		}
		s.mu.Lock()
		s.sessions[id] = session
		s.mu.Unlock()
		s.serving.Go(func() {
			handler.ServeConn(watchedConn{conn, session.hangUp})
			session.clearUp()
			s.mu.Lock()
			delete(s.sessions, id)
			s.mu.Unlock()
		})
	}
}

// A watchedConn tells of a closed connection at once. ServeConn would not: it
// first waits for the calls in progress, which are long polls.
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

func (s *server) close() error {
	if s.listener == nil {
		return nil
	}
	err := s.listener.Close()
	deadline := time.Now()
	if s.sh.dismissal() != nil {
		deadline = deadline.Add(farewell)
	}
	s.mu.Lock()
	for _, session := range s.sessions {
		_ = session.conn.SetDeadline(deadline) // It fails only if the worker has left.
	}
	s.mu.Unlock()
	s.serving.Wait()
	return err
}

func (s *server) session(id schedule.WorkerID) *session {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.sessions[id]
}

// assign returns the worker's process id. If the worker has just gone, the scheduler is about to hear.
func (s *server) assign(id schedule.WorkerID, a assignment) (pid int) {
	session := s.session(id)
	if session == nil {
		return 0
	}
	pid = session.assign(a)
	if s.sh.Supervisor != nil {
		s.sh.Supervisor.Launched(pid)
	}
	return pid
}

func (s *server) abort(id schedule.WorkerID, attempt schedule.AttemptID) {
	if session := s.session(id); session != nil {
		session.abort(attempt)
	}
}

// replaceStuck is the only cure for job code that never returns, since Go cannot stop a goroutine.
func (s *server) replaceStuck(tick schedule.Tick) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, session := range s.sessions {
		if pid, stuck := session.isStuck(tick.At); stuck {
			s.sh.Supervisor.Replace(pid)
		}
	}
	return nil
}
