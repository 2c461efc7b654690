// Package local runs a job on this machine: a coordinator in this process, and
// worker processes that it starts and replaces.
package local

import (
	"context"
	"errors"

	"mapreduce/mr/internal/coordinator"
	"mapreduce/mr/internal/jobdir"
	"mapreduce/mr/internal/protocol"
)

// Workers describes the processes to keep running.
type Workers struct {
	Count int
	Stdin []byte
	// Command returns the program and arguments of one that serves a socket.
	Command func(socket string) []string
}

// Run returns when the job has ended and no worker is left. The end of ctx interrupts the job.
func Run(ctx context.Context, config coordinator.Config, workers Workers) (err error) {
	removeDeadSocket(jobdir.Dir(config.OutputDir))
	socket, removeSocket, err := protocol.PrivateSocket()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, removeSocket()) }()

	config.Socket = socket
	s := newSupervisor(config, workers)
	config.Supervisor = s
	c := coordinator.New(config)
	s.fail = c.Fail
	return c.Run(ctx)
}

// removeDeadSocket clears up after a run that was killed.
func removeDeadSocket(dir jobdir.Dir) {
	address, err := dir.Address()
	if running, lockErr := dir.IsLocked(); err == nil && lockErr == nil && !running {
		protocol.RemoveIfDead(address.Socket)
	}
}
