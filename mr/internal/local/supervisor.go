package local

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"mapreduce/mr/internal/coordinator"
	"mapreduce/mr/internal/status"
	"mapreduce/mr/internal/sys"
	"mapreduce/mr/service"
)

const (
	// maxStillborn is how many workers in a row may die before they ask for a task.
	maxStillborn = 5
	// minLoadTime is the least that a worker gets to load the job, whatever -give-up is.
	minLoadTime = 10 * time.Second
)

// A supervisor keeps a number of workers running. It implements coordinator.Supervisor.
type supervisor struct {
	*service.Lifecycle
	command  []string
	stdin    []byte
	socket   string
	loadTime time.Duration
	console  *status.Console
	fail     func(error)

	mu        sync.Mutex
	children  map[int]*child
	stillborn int
	lastDeath string
	retired   bool
}

type child struct {
	process             *os.Process
	connected, replaced bool
}

func newSupervisor(config coordinator.Config, workers Workers) *supervisor {
	s := &supervisor{
		command: workers.Command(config.Socket), stdin: workers.Stdin, socket: config.Socket, console: config.Console,
		loadTime: max(config.GiveUp, minLoadTime), children: map[int]*child{},
	}
	s.Lifecycle = service.New("supervisor", service.Hooks{Run: func(ctx context.Context) error {
		var slots sync.WaitGroup
		for range workers.Count {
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
	cmd := exec.CommandContext(ctx, s.command[0], s.command[1:]...)
	cmd.Stdin = bytes.NewReader(s.stdin)
	// What a job prints must not mix with the result.
	cmd.Stdout, cmd.Stderr = s.console.ForChildren(), s.console.ForChildren()
	cmd.SysProcAttr, cmd.WaitDelay = sys.DieWithParent(), 100*time.Millisecond

	s.mu.Lock()
	err := cmd.Start()
	if err == nil {
		s.children[cmd.Process.Pid] = &child{process: cmd.Process}
	}
	s.mu.Unlock()
	if err != nil {
		s.fail(fmt.Errorf("start a worker: %w", err))
		return false
	}
	pid := cmd.Process.Pid
	loading := time.AfterFunc(s.loadTime, func() {
		s.with(pid, func(c *child) {
			if !c.connected {
				s.fail(fmt.Errorf("a worker has not finished loading the job after %v (-give-up); does an init function hang?", s.loadTime))
			}
		})
	})
	_ = cmd.Wait() // ProcessState tells more.
	loading.Stop()

	news := s.bury(pid, cmd.ProcessState.String(), takeCrash(CrashFile(s.socket, pid)))
	if news == "" || ctx.Err() != nil {
		return false
	}
	s.console.Inform(news)
	return true
}

// bury returns what to tell the user, or "" if no worker should follow.
func (s *supervisor) bury(pid int, status, crash string) (news string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.children[pid]
	delete(s.children, pid)
	if s.lastDeath = status + crash; !c.connected {
		s.stillborn++
	}
	switch {
	case s.retired:
		return ""
	case s.stillborn >= maxStillborn:
		s.fail(fmt.Errorf("%d workers in a row died before they took a task, the last with %s", maxStillborn, s.lastDeath))
		return ""
	case c.replaced:
		return fmt.Sprintf("worker %d was stuck; starting another", pid)
	}
	return fmt.Sprintf("worker %d died (%s); starting another", pid, status)
}

// CrashFile returns where a worker should have Go's runtime write its last words.
func CrashFile(socket string, pid int) string { return fmt.Sprintf("%s.crash-%d", socket, pid) }

// takeCrash returns the cause in a crash file and the first of its stack, after a line break.
func takeCrash(path string) string {
	const mostLines = 6
	text, _ := os.ReadFile(path) // A worker may die before it makes one.
	_ = os.Remove(path)
	var crash string
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimSpace(line); line != "" && strings.Count(crash, "\n") < mostLines {
			crash += "\n  " + line
		}
	}
	return crash
}

func (s *supervisor) LastDeath() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lastDeath
}

func (s *supervisor) with(pid int, change func(*child)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.children[pid]; c != nil {
		change(c)
	}
}

func (s *supervisor) Connected(pid int) { s.with(pid, func(c *child) { c.connected = true }) }

func (s *supervisor) Launched(pid int) {
	s.with(pid, func(*child) { s.stillborn = 0 })
}

func (s *supervisor) Replace(pid int) {
	s.with(pid, func(c *child) { c.replaced = c.process.Kill() == nil })
}

func (s *supervisor) Retire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.retired = true
}
