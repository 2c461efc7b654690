// Package mr is the Go API of the MIT 6.5840 MapReduce lab, in front of this engine.
//
// A job needs nothing from here. The commands do not import it either, so that
// a plugin that does can still be loaded.
package mr

import (
	"fmt"
	"os"
	"sync"

	"mapreduce/mr/internal/coordinator"
	"mapreduce/mr/internal/display"
	"mapreduce/mr/internal/gojob"
	"mapreduce/mr/internal/plan"
	"mapreduce/mr/internal/protocol"
	"mapreduce/mr/internal/status"
	"mapreduce/mr/internal/worker"
)

// KeyValue is one record that a file job's Map returns.
type KeyValue = struct{ Key, Value string }

// A Coordinator holds one job.
type Coordinator struct {
	ended  <-chan struct{}
	finish func()
}

// MakeCoordinator starts a job with one map task a file and nReduce outputs in
// the current folder. It listens on the socket that MR_SOCKET names, or else on
// the lab's. If it cannot, it says why and exits with status 1.
func MakeCoordinator(files []string, nReduce int) *Coordinator {
	if nReduce < 0 || nReduce > plan.MaxReduces {
		exitOn(fmt.Errorf("nReduce is %d, and must be from 0 to %d", nReduce, plan.MaxReduces))
	}
	config := coordinator.DefaultConfig()
	config.Inputs, config.Reduces, config.Overwrite = files, nReduce, true
	config.Socket, config.Console = protocol.DefaultSocket(), status.NewConsole(os.Stderr, true)
	c := coordinator.New(config)
	exitOn(c.Start())
	return &Coordinator{ended: c.Done(), finish: sync.OnceFunc(func() { exitOn(c.Wait()) })}
}

// Done reports whether the output is published. If the job has failed, it says
// why and exits with status 1.
func (c *Coordinator) Done() bool {
	select {
	case <-c.ended:
		c.finish()
		return true
	default:
		return false
	}
}

// Worker runs tasks until the job has ended, or the coordinator has been absent
// for ten seconds. It returns in either case, and says why unless the job succeeded.
func Worker(mapf func(string, string) []KeyValue, reducef func(string, []string) string) {
	config := worker.Config{Socket: protocol.DefaultSocket(), Memory: worker.DefaultMemory, Wait: worker.DefaultWait}
	if err := worker.Run(config, gojob.FromLab(mapf, reducef)); err != nil {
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
