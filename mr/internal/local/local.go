// Package local runs a job on this machine: a coordinator in this process, and
// worker processes that it starts and replaces.
package local

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"mapreduce/mr/internal/coordinator"
	"mapreduce/mr/internal/jobdir"
	"mapreduce/mr/internal/protocol"
)

const socketDirPrefix = "mr-run-"

// Workers describes the processes to keep running.
type Workers struct {
	Count int
	// Command returns the program and arguments of one that serves a socket.
	Command func(socket string) []string
}

// Run returns when the job has ended and no worker is left. The end of ctx interrupts the job.
func Run(ctx context.Context, config coordinator.Config, workers Workers) (err error) {
	removeDeadSocket(jobdir.Dir(config.OutputDir))
	parent := os.TempDir()
	if len(parent) > protocol.MaxSocketPath/2 {
		parent = "/tmp"
	}
	dir, err := os.MkdirTemp(parent, socketDirPrefix)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()

	config.Socket = filepath.Join(dir, "socket")
	s := newSupervisor(workers.Count, workers.Command(config.Socket), config.Console)
	config.Supervisor = s
	c := coordinator.New(config)
	s.fail = c.Fail
	return c.Run(ctx)
}

// removeDeadSocket clears up after a run that was killed. It is a courtesy, so it may fail.
func removeDeadSocket(dir jobdir.Dir) {
	address, err := dir.Address()
	if err != nil || !strings.HasPrefix(filepath.Base(filepath.Dir(address.Socket)), socketDirPrefix) {
		return
	}
	if running, err := dir.IsLocked(); err != nil || running {
		return
	}
	client, err := protocol.Dial(address.Socket)
	if err == nil {
		_ = client.Close()
	} else if errors.Is(err, protocol.ErrAbsent) {
		_, _ = os.Remove(address.Socket), os.Remove(filepath.Dir(address.Socket))
	}
}
