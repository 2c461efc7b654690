package local

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"mapreduce/mr/internal/core/coordinator"
	"mapreduce/mr/internal/core/protocol"
	"mapreduce/mr/internal/state/status"
	"mapreduce/mr/service"
)

const (
	// maxStillborn is how many workers in a row may die before they have loaded the job.
	maxStillborn = 5
	// minLoadTime is the least that a worker gets to load the job, whatever -give-up is.
	minLoadTime = 10 * time.Second
)

// A starter starts one worker, which is killed when ctx is cancelled. wait blocks until the worker has ended, and
// describes how it ended.
type starter func(ctx context.Context) (pid protocol.PID, wait func() string, err error)

// A hirer waits until there is room for one more worker, or ctx ends. The caller must call the starter that it
// returns.
type hirer func(ctx context.Context) (starter, error)

// A supervisor keeps a number of workers running. It implements coordinator.Supervisor.
type supervisor struct {
	*service.Lifecycle
	hire     hirer
	loadTime time.Duration
	console  *status.Console

	mu        sync.Mutex // protects the following
	children  map[protocol.PID]*child
	stillborn int
	lastDeath string
	retired   bool
}

type child struct {
	kill                context.CancelFunc
	connected, replaced bool
}

func newSupervisor(count int, config coordinator.Config, hire hirer) *supervisor {
	s := &supervisor{hire: hire, console: config.Console, loadTime: max(config.GiveUp, minLoadTime), children: map[protocol.PID]*child{}}
	s.Lifecycle = service.New("supervisor", service.Hooks{Run: func(ctx context.Context) error {
		var slots sync.WaitGroup
		for range count {
			slots.Go(func() {
				for s.runOne(ctx) {
				}
			})
		}
		slots.Wait()
		return nil
	}})
	return s
}

// runOne runs a worker to its end, and reports whether another should follow.
func (s *supervisor) runOne(ctx context.Context) bool {
	start, err := s.hire(ctx)
	if err != nil {
		return false
	}
	life, kill := context.WithCancel(ctx)
	defer kill()
	s.mu.Lock() // The worker must be known before it can connect.
	pid, wait, err := start(life)
	s.children[pid] = &child{kill: kill}
	s.mu.Unlock()
	if err != nil {
		if ctx.Err() == nil {
			s.RequestStop(fmt.Errorf("start a worker: %w", err))
		}
		return false
	}
	stopLoadTimer := coordinator.AfterRunningFor(s.loadTime, func() {
		s.with(pid, func(c *child) {
			if !c.connected {
				s.RequestStop(fmt.Errorf("a worker has not finished loading the job after %v (-give-up); does an init function hang?", s.loadTime))
			}
		})
	})
	defer stopLoadTimer()
	news := s.noteEnd(pid, wait())
	if news == "" || ctx.Err() != nil {
		return false
	}
	s.console.Inform(news)
	return true
}

// noteEnd records a worker's exit. It returns a message for the user, or "" if the worker should not be replaced.
func (s *supervisor) noteEnd(pid protocol.PID, how string) (news string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.children[pid]
	delete(s.children, pid)
	if s.lastDeath = how; !c.connected {
		s.stillborn++
	}
	switch {
	case s.retired:
		return ""
	case s.stillborn >= maxStillborn:
		s.RequestStop(fmt.Errorf("%d workers in a row died before they took a task, the last with %s", maxStillborn, how))
		return ""
	case c.replaced:
		return "a worker was stuck; starting another"
	}
	exit, _, _ := strings.Cut(how, "\n")
	return fmt.Sprintf("the worker with process id %d died (%s); starting another", pid, exit)
}

func (s *supervisor) with(pid protocol.PID, change func(*child)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.children[pid]; c != nil {
		change(c)
	}
}

func (s *supervisor) Connected(pid protocol.PID) {
	s.with(pid, func(c *child) { c.connected, s.stillborn = true, 0 })
}

func (s *supervisor) Replace(pid protocol.PID) {
	s.with(pid, func(c *child) { c.replaced = true; c.kill() })
}

func (s *supervisor) Retire() (lastDeath string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.retired = true
	return s.lastDeath
}
