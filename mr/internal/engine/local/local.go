// Package local runs a job on this machine: a coordinator in this process, and
// workers that it starts and replaces, as processes or as goroutines.
package local

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/core/coordinator"
	"mapreduce/mr/internal/core/protocol"
	"mapreduce/mr/internal/core/worker"
	"mapreduce/mr/internal/run/runner"
	"mapreduce/mr/internal/state/status"
	"mapreduce/mr/internal/task/job"
)

// Config describes a local run.
type Config struct {
	Job         runner.Config
	Coordinator coordinator.Config // lacks Listen and Supervisor
	Workers     int
}

// MaxWorkers is the most that a user may ask for.
const MaxWorkers = 1024

// DefaultWorkers returns one worker for each CPU, or fewer if a container's memory limit cannot give each worker
// memory bytes.
func DefaultWorkers(memory int64) int {
	return workersFor(runtime.GOMAXPROCS(0), memory, os.DirFS("/"))
}

func workersFor(cpus int, memory int64, root fs.FS) int {
	const overhead = 64 << 20 // bytes that each process needs beyond its budget, the coordinator included
	return int(max(min(int64(cpus), (sys.MemoryLimit(root)-overhead)/(memory+overhead)), 1))
}

func (c Config) run(ctx context.Context, listen func() (net.Listener, error), start starter) (status.Summary, error) {
	c.Job.Workers = c.Workers
	c.Coordinator.Listen = listen
	c.Coordinator.Supervisor = newSupervisor(c.Workers, c.Coordinator, func(context.Context) (starter, error) { return start, nil })
	return runner.Run(ctx, c.Job, coordinator.New(c.Coordinator))
}

// RunProcesses runs a job with worker processes started from command. Each gets the coordinator's socket as its last
// argument, and stdin as its standard input. All workers have exited when RunProcesses returns.
func (c Config) RunProcesses(ctx context.Context, command []string, stdin []byte) (_ status.Summary, err error) {
	socket, removeSocket, err := protocol.PrivateSocket()
	if err != nil {
		return status.Summary{}, err
	}
	defer func() { err = errors.Join(err, removeSocket()) }()
	listen := func() (net.Listener, error) { return protocol.Listen(socket) }
	return c.run(ctx, listen, func(ctx context.Context) (protocol.PID, func() string, error) {
		cmd := exec.CommandContext(ctx, command[0], append(slices.Clone(command[1:]), socket)...)
		// What a job prints must not mix with the result, nor kill the worker if nobody reads it.
		said := &crashWatcher{out: c.Coordinator.Console}
		cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(stdin), said, said
		cmd.SysProcAttr, cmd.WaitDelay = sys.DieWithParent(), 100*time.Millisecond
		if err := cmd.Start(); err != nil {
			return 0, nil, err
		}
		return protocol.PID(cmd.Process.Pid), func() string {
			_ = cmd.Wait() // ProcessState describes the exit better than the error does.
			return cmd.ProcessState.String() + said.crash()
		}, nil
	})
}

// RunGoroutines runs a job whose workers are goroutines. They speak to the
// coordinator just as processes do, and each has a budget of memory.
func (c Config) RunGoroutines(ctx context.Context, code job.Job, memory int64) (status.Summary, error) {
	pipe := protocol.NewPipe()
	var started atomic.Int64
	return c.run(ctx, func() (net.Listener, error) { return pipe, nil }, func(ctx context.Context) (protocol.PID, func() string, error) {
		config := c.goroutineWorker(pipe, protocol.PID(started.Add(1)), memory)
		return config.PID, func() string { return fmt.Sprint(worker.Run(ctx, config, code)) }, nil
	})
}

// goroutineWorker describes a worker that shares this process with the others, and reaches its coordinator by a pipe.
func (c Config) goroutineWorker(pipe *protocol.Pipe, pid protocol.PID, memory int64) worker.Config {
	return worker.Config{Dial: pipe.Dial, PID: pid, Memory: memory, Disk: c.Job.Disk, Peers: c.Workers - 1}
}
