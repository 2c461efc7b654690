package mr

import (
	"context"
	"fmt"
	"net"
	"os"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/core/coordinator"
	"mapreduce/mr/internal/core/protocol"
	"mapreduce/mr/internal/core/worker"
	"mapreduce/mr/internal/jobs/gojob"
	"mapreduce/mr/internal/run/runner"
	"mapreduce/mr/internal/state/plan"
	"mapreduce/mr/internal/state/status"
)

// KeyValue is one record that a file job's Map returns.
type KeyValue = struct{ Key, Value string }

// A Coordinator holds one job.
type Coordinator struct {
	ended <-chan struct{}
	err   error // once it has ended
}

// MakeCoordinator starts a job with one map task a file and nReduce outputs in
// the current folder. It listens on the socket that MR_SOCKET names, or else on
// the lab's. If it cannot, it says why and exits with status 1.
func MakeCoordinator(files []string, nReduce int) *Coordinator {
	if nReduce < 0 || nReduce > plan.MaxReduces {
		exitOn(fmt.Errorf("nReduce is %d, and must be from 0 to %d", nReduce, plan.MaxReduces))
	}
	console, listening, ended := status.NewConsole(os.Stderr, true), make(chan struct{}), make(chan struct{})
	engine := coordinator.New(coordinator.Config{Policy: coordinator.DefaultPolicy, Console: console, Listen: func() (net.Listener, error) {
		listener, err := protocol.Listen(protocol.DefaultSocket())
		if err == nil {
			close(listening)
		}
		return listener, err
	}})
	c := &Coordinator{ended: ended}
	go func() {
		defer close(ended)
		config := runner.Config{Inputs: files, Destination: runner.Destination{OutputDir: ".", Overwrite: true}}
		config.Reduces, config.Console = nReduce, console
		_, c.err = runner.Run(context.Background(), config, engine)
	}()
	select {
	case <-listening:
	case <-ended:
		exitOn(c.err)
	}
	return c
}

// Done reports whether the output is published. If the job has failed, it says
// why and exits with status 1.
func (c *Coordinator) Done() bool {
	select {
	case <-c.ended:
		exitOn(c.err)
		return true
	default:
		return false
	}
}

// Worker runs tasks until the job has ended, or the coordinator has been absent
// for ten seconds. It returns in either case, and says why unless the job succeeded.
func Worker(mapf func(string, string) []KeyValue, reducef func(string, []string) string) {
	config := worker.Config{Memory: worker.DefaultMemory, Wait: worker.DefaultWait}.On(protocol.DefaultSocket())
	code, err := gojob.FromLab(mapf, reducef)
	if err == nil {
		err = worker.Run(context.Background(), config, code)
	}
	if err != nil {
		complain(err)
	}
}

func complain(err error) { fmt.Fprintln(os.Stderr, "mr:", display.Text(err.Error())) }

func exitOn(err error) {
	if err != nil {
		complain(err)
		os.Exit(1)
	}
}
