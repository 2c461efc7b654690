package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
	"time"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/task/job"
)

// guardScript leads a command's process group, and kills the group when its
// standard input closes. The worker holds the other end, so that happens even
// if the worker gets SIGKILL.
const guardScript = `trap '' HUP INT TERM; read -r line; kill -s KILL 0`

// A process is one run of a command.
type process struct {
	job     *Commands
	role    string
	command string
	attempt *job.Attempt
	env     []string // beyond what every command gets
}

// run calls drain on the command's output, while another goroutine feeds its
// input. No process of the command outlives run.
func (p process) run(feed func(io.StringWriter) error, drain func(io.Reader) error) (err error) {
	var stdin, stdout, stderr, lifeline pipe
	for _, each := range []*pipe{&stdin, &stdout, &stderr, &lifeline} {
		if each.r, each.w, err = os.Pipe(); err != nil {
			return err
		}
		defer each.close()
	}
	sys.WidenPipe(stdin.w)
	sys.WidenPipe(stdout.r)

	guard := exec.Command("/bin/sh", "-c", guardScript)
	guard.Stdin = lifeline.r
	guard.Dir = "/"
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := guard.Start(); err != nil {
		return fmt.Errorf("start the %s: %w", p.role, err)
	}
	// The group's id cannot be reused until the guard is waited for, which happens only after the kill.
	kill := sync.OnceFunc(func() { _ = syscall.Kill(-guard.Process.Pid, syscall.SIGKILL) })
	defer func() { kill(); _ = guard.Wait() }()

	script, path, cleanUp, err := withLocalScripts(p.command)
	if err != nil {
		return fmt.Errorf("start the %s: %w", p.role, err)
	}
	defer func() { err = cmp.Or(err, cleanUp()) }()
	watched := &watchedScript{text: script}
	shell := []string{"bash", "-o", "pipefail"} // Not every sh has that option.
	if !p.job.Pipefail {
		shell = []string{"/bin/sh"}
		if watched, err = watchPipelines(script); err != nil {
			return fmt.Errorf("start the %s: %w", p.role, err)
		}
	}
	defer func() { err = cmp.Or(err, watched.remove()) }()
	cmd := exec.Command(shell[0], append(shell[1:], "-c", watched.text)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin.r, stdout.w, stderr.w
	cmd.Env = append(p.environment(), path...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: guard.Process.Pid}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("start the %s: %w", p.role, err)
	}
	meter := p.attempt.Meter
	stopOn := func(err error) {
		if err != nil {
			meter.Stop(err)
		}
	}
	stopOn(errors.Join(stdout.w.Close(), stderr.w.Close()))
	defer context.AfterFunc(meter.Context(), func() { kill(); _ = stdout.r.SetDeadline(time.Now()) })()

	var tail stderrTail
	var helpers sync.WaitGroup
	exited := make(chan struct{})
	helpers.Go(func() { tail.read(stderr.r, p.attempt) })
	helpers.Go(func() { p.watchReading(stdin.r, exited) })
	helpers.Go(func() {
		// After a failure the pipe stays open, so that the command does not mistake partial input for all of it.
		if err := feed(&feeder{pipe: stdin.w}); err != nil {
			stopOn(err)
		} else {
			stopOn(stdin.w.Close())
		}
	})
	waited := make(chan error, 1)
	helpers.Go(func() {
		waited <- cmd.Wait()
		p.explainWait(stdout.r, exited)
	})
	stopOn(drain(stdout.r))
	waitErr := <-waited
	kill()
	close(exited)
	// A process that left the group may still hold these pipes.
	_ = stdin.w.SetDeadline(time.Now())
	_ = stderr.r.SetDeadline(time.Now().Add(2 * time.Second))
	helpers.Wait()

	if err := cmp.Or(meter.Err(), p.job.checkWatched()); err != nil {
		return err
	}
	if exit, ok := errors.AsType[*exec.ExitError](waitErr); ok {
		return &exitError{process: p, state: exit.ProcessState, stderr: tail.String()}
	}
	stage, status, err := watched.failure()
	if stage != "" || err != nil {
		return cmp.Or(err, error(&exitError{process: p, stage: stage, stageStatus: status, stderr: tail.String()}))
	}
	if text := tail.String(); text != "" && !p.attempt.Sample {
		p.attempt.Stderr.Add(job.Stderr{Lines: tail.count, First: display.Line(tail.first)})
		fmt.Fprintf(os.Stderr, "%s %d printed on standard error:%s\n", p.role, p.attempt.Task, display.Text(text))
	}
	return waitErr
}

// explainWait warns if a command's output stays open long after its shell has exited.
// The attempt keeps reading meanwhile, since a child of the shell may still print.
func (p process) explainWait(stdout *os.File, drained <-chan struct{}) {
	const least = 500 * time.Millisecond // for what is left in the pipe
	select {
	case <-drained:
	case <-time.After(max(p.attempt.Timeout, least)):
		if sys.PipeBacklog(stdout) > 0 {
			return // Output is waiting to be read, so the delay is this worker's.
		}
		fmt.Fprintf(os.Stderr, "%s %d has exited, but a process that it started holds its output open; "+
			"add >/dev/null to one that need not be waited for\n", p.role, p.attempt.Task)
	}
}

func (p process) environment() []string {
	a := p.attempt
	env := os.Environ()
	for name, value := range a.Params {
		env = append(env, job.ParamVariable(name)+"="+value)
	}
	return append(append(env,
		"mapreduce_task_partition="+strconv.Itoa(a.Task),
		"mapreduce_task_attempt_id="+a.ID,
		"mapreduce_task_ismap="+strconv.FormatBool(a.IsMap),
	), p.env...)
}

// watchReading reports progress whenever the amount of unread input in the command's pipe changes.
// Without it, a command that slowly works through a full pipe would look stuck.
func (p process) watchReading(stdin *os.File, exited <-chan struct{}) {
	ticker := time.NewTicker(20 * time.Millisecond)
	defer ticker.Stop()
	for last := 0; ; {
		select {
		case <-exited:
			return
		case <-ticker.C:
		}
		if backlog := sys.PipeBacklog(stdin); backlog != last {
			last = backlog
			_ = p.attempt.Meter.Step() // If the attempt is stopped, run kills the command.
		}
	}
}

type pipe struct{ r, w *os.File }

// close closes both ends. It ignores errors, since an end may be closed already and a pipe has nothing to flush.
func (p *pipe) close() { _, _ = p.r.Close(), p.w.Close() }

// A feeder writes a command's input, and discards it once the command has exited. Exiting early
// is not an error by itself, and the rest of the input is still checked and counted.
type feeder struct {
	pipe   *os.File
	exited bool
}

func (f *feeder) WriteString(s string) (int, error) {
	if !f.exited {
		n, err := f.pipe.WriteString(s)
		if f.exited = errors.Is(err, os.ErrDeadlineExceeded); !f.exited {
			return n, err
		}
	}
	return len(s), nil
}

// An exitError is a command that did not exit with status 0, or one of whose stages failed.
type exitError struct {
	process     process
	state       *os.ProcessState // nil if a stage is to blame
	stage       string
	stageStatus int
	stderr      string
}

func (e *exitError) Error() string {
	text := fmt.Sprintf("the %s `%s` ended with %v", e.process.role, e.process.command, e.state)
	if e.state == nil {
		text = fmt.Sprintf("in the %s's pipeline, `%s` ended with exit status %d",
			e.process.role, e.stage, e.stageStatus)
	}
	if e.stderr != "" {
		text += "; the end of its standard error:" + e.stderr
	}
	switch {
	case e.state == nil:
		text += "\nIf that stage may fail, write it as { STAGE || true; }."
	case e.state.ExitCode() == 1 && e.stderr == "":
		text += "\nIf that only means no match, as with grep, accept it with { grep WORD || true; }."
	}
	return text
}
