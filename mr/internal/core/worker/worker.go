// Package worker pulls attempts from a coordinator and runs them, one at a time.
//
// The heart of it is the loop in [worker.work]: ask, run, report. Around that,
// a link (link.go) sends heartbeats and notices when the coordinator has gone,
// and an executor (executor.go) lets a heartbeat watch and stop the attempt.
package worker

import (
	"context"
	"errors"
	"fmt"
	"net/rpc"
	"os"
	"time"

	"mapreduce/mr/internal/base/disk"
	"mapreduce/mr/internal/core/protocol"
	"mapreduce/mr/internal/task/job"
	"mapreduce/mr/internal/task/task"
)

// The defaults of Config.
const (
	DefaultMemory = 256 << 20
	DefaultWait   = 10 * time.Second
)

// Config describes a worker.
type Config struct {
	Dial   func() (*rpc.Client, error)
	PID    protocol.PID
	Memory int64
	Disk   disk.Disk
	// Wait is how long to keep dialling while no coordinator listens.
	Wait time.Duration
	// GiveUpOnSilence applies Wait also to a coordinator that is connected but does not answer.
	// Without it the worker waits for as long as the connection is open: such a coordinator
	// is probably suspended, since the kernel closes the connections of a dead one.
	GiveUpOnSilence bool
	// Peers is how many other workers share this process, and so its limit on open files.
	Peers int
	// Ballast, if set, comes from [NewBallast]. Workers that follow each other pass it on, since a second one would have to be cleared.
	Ballast []byte
	// Say, if set, is told what the worker takes and finishes.
	Say func(string)
	// Leaving, if set, is called before the worker hangs up for good, after which a supervisor may kill it.
	Leaving func()
}

// On completes the config of a worker that is a process of its own, and reaches its coordinator by a socket.
func (c Config) On(socket string) Config {
	c.Dial = func() (*rpc.Client, error) { return protocol.Dial(socket) }
	c.PID = protocol.PID(os.Getpid())
	return c
}

// ErrDismissed is wrapped by the error of a worker that its coordinator refused, or whose job failed or was killed.
var ErrDismissed = errors.New("dismissed")

type worker struct {
	Config
	intro    protocol.JoinArgs
	executor *executor
}

// work is the lab's loop. It runs until the link to the coordinator ends, which also ends ctx.
func (w *worker) work(ctx context.Context, next func(protocol.Report) (*task.Spec, error)) error {
	var report protocol.Report // The first request has nothing to report.
	for {
		// Report on the last attempt, and ask for another. The answer comes when there is one.
		spec, err := next(report)
		if err != nil {
			return err
		}
		w.say("took %s", spec)
		// Run the attempt. A failure of the job's code goes into the report, and does not end the loop.
		report, err = w.executor.run(ctx, spec)
		if err != nil {
			return err
		}
		w.say("%s", report)
	}
}

// Run serves one job, and reconnects if the job's coordinator is restarted. It returns nil if the job
// succeeded. It returns as soon as the job or ctx ends, even if job code is still running.
func Run(ctx context.Context, config Config, code job.Job) (err error) {
	intro := protocol.JoinArgs{Version: protocol.Version, PID: config.PID, Traits: code.Traits()}
	w := &worker{Config: config, intro: intro}
	if w.executor, err = newExecutor(code, config); err != nil {
		return err
	}
	l := &link{config: config, executor: w.executor}
	// The link closes last. A coordinator takes that to mean that the attempt's processes are gone.
	defer l.hangUp()
	for {
		err = l.connect(ctx)
		if err == nil {
			err = w.serve(l)
		}
		if !errors.Is(err, errDisconnected) {
			break
		}
	}
	if errors.Is(err, errSucceeded) {
		err = nil
	}
	err = errors.Join(err, w.executor.close())
	if w.Leaving != nil {
		w.Leaving()
	}
	return err
}

// serve works for one coordinator, and returns why it has stopped.
func (w *worker) serve(l *link) error {
	reply, err := l.join(w.intro)
	if err != nil {
		return err
	}
	w.intro.JobID = reply.JobID
	w.say("joined as worker %d", reply.Worker)
	// An attempt of the last coordinator may not have stopped yet.
	if err := w.executor.awaitIdle(l.ctx); err != nil {
		return err
	}
	return w.work(l.ctx, l.next)
}

func (w *worker) say(format string, args ...any) {
	if w.Say != nil {
		w.Say(fmt.Sprintf(format, args...))
	}
}

// ReportBroken tells the coordinator that this worker could not load the job's code.
// A coordinator with a supervisor then fails the job, since its other workers have the same code.
func ReportBroken(config Config, cause error) error {
	client, err := config.Dial()
	if err != nil {
		return err
	}
	intro := protocol.JoinArgs{Version: protocol.Version, PID: config.PID, Broken: cause.Error()}
	return errors.Join(client.Call(protocol.Join, intro, &protocol.JoinReply{}), client.Close())
}
