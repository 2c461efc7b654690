package local

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"mapreduce/mr/internal/status"
	"mapreduce/mr/internal/sys"
	"mapreduce/mr/service"
)

// maxStillborn is how many workers in a row may die before they take a task.
const maxStillborn = 5

// A supervisor keeps a number of workers running. It implements coordinator.Supervisor.
type supervisor struct {
	*service.Lifecycle
	command []string
	console *status.Console
	fail    func(error)

	mu        sync.Mutex
	children  map[int]*child
	stillborn int
	retired   bool
}

type child struct {
	process                    *os.Process
	joined, launched, replaced bool
}

func newSupervisor(count int, command []string, console *status.Console) *supervisor {
	s := &supervisor{command: command, console: console, children: map[int]*child{}}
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
	cmd := exec.CommandContext(ctx, s.command[0], s.command[1:]...)
	// What a job prints must not mix with the result.
	cmd.Stdout, cmd.Stderr = s.console.ForChildren(), s.console.ForChildren()
	cmd.SysProcAttr, cmd.WaitDelay = sys.DieWithParent(), 100*time.Millisecond

	s.mu.Lock()
	err := cmd.Start()
	c := &child{process: cmd.Process}
	if err == nil {
		s.children[cmd.Process.Pid] = c
	}
	s.mu.Unlock()
	if err != nil {
		s.fail(fmt.Errorf("start a worker: %w", err))
		return false
	}
	_ = cmd.Wait() // ProcessState tells more.

	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.children, cmd.Process.Pid)
	if s.retired || ctx.Err() != nil {
		return false
	}
	// A worker that joined and was then killed from outside shows no fault of the job's.
	killed := cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() == syscall.SIGKILL
	if !c.launched && !(c.joined && killed) {
		s.stillborn++
	}
	if s.stillborn >= maxStillborn {
		s.fail(fmt.Errorf("%d workers in a row died before they took a task, the last with %v", maxStillborn, cmd.ProcessState))
		return false
	}
	if c.replaced {
		s.console.Inform(fmt.Sprintf("worker %d was stuck; starting another", cmd.Process.Pid))
	} else {
		s.console.Inform(fmt.Sprintf("worker %d died (%v); starting another", cmd.Process.Pid, cmd.ProcessState))
	}
	return true
}

func (s *supervisor) with(pid int, change func(*child)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.children[pid]; c != nil {
		change(c)
	}
}

func (s *supervisor) Joined(pid int) { s.with(pid, func(c *child) { c.joined = true }) }

func (s *supervisor) Launched(pid int) {
	s.with(pid, func(c *child) { c.launched, s.stillborn = true, 0 })
}

func (s *supervisor) Replace(pid int) {
	s.with(pid, func(c *child) { c.replaced = c.process.Kill() == nil })
}

func (s *supervisor) Retire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.retired = true
}
