package cli

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"net"
	"os"
	"runtime/pprof"
	"time"

	"mapreduce/mr/internal/base/flagvalue"
	"mapreduce/mr/internal/core/coordinator"
	"mapreduce/mr/internal/core/protocol"
	"mapreduce/mr/internal/core/worker"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/run/runner"
	"mapreduce/mr/internal/state/status"
	"mapreduce/mr/internal/task/job"
)

var coordinatorCommand = program{
	name: "mrcoordinator", usages: []string{"mrcoordinator [flags] INPUT..."},
	details: "Holds one job, hands its tasks to mrworker processes, and exits when it has ended.\n" +
		"It replaces any result in the output folder. The first worker says what the job is.",
	example: "mrcoordinator main/*.txt &\n  mrworker wc.so & mrworker wc.so",
	define: func(flags *flag.FlagSet) func([]string) error {
		f := defineJobFlags(flags, ".", "10")
		var socket string
		defineSocketFlag(flags, &socket)
		return func(args []string) error {
			config, err := f.config(args)
			if err != nil {
				return err
			}
			if err := cmp.Or(f.checkDefines(config.Console), input.CheckExist(args)); err != nil {
				return err
			}
			config.Overwrite = true
			ctx, stop := interruptible()
			defer stop()
			engine := f.forCoordinator(config.Console)
			engine.Listen = func() (net.Listener, error) { return protocol.Listen(socket) }
			holdHeapDown()
			_, err = runner.Run(ctx, config, coordinator.New(engine))
			return err
		}
	},
}

var workerCommand = program{
	name:    "mrworker",
	usages:  []string{"mrworker [flags] JOB.so", "mrworker [flags] -mapper CMD [-combiner CMD] [-reducer CMD]"},
	details: "Pulls tasks from mrcoordinator, one at a time, until the job has ended.",
	example: "mr build -o wc.so mrapps/wc\n  mrworker wc.so",
	define: func(flags *flag.FlagSet) func([]string) error {
		f := defineWorkerFlags(flags, "write a CPU profile to `FILE`")
		config := worker.Config{Wait: worker.DefaultWait}
		checkedFlag(flags, &config.Wait, "wait", "10s",
			"keep trying an absent coordinator for `D`; if given, a silent one too",
			func(text string) (time.Duration, error) {
				config.GiveUpOnSilence = true
				return flagvalue.Duration(0)(text)
			})
		verbose := flags.Bool("v", false, "say what the worker takes and finishes")
		var socket string
		defineSocketFlag(flags, &socket)
		return func(args []string) error {
			name, rest, err := f.takeJob(args)
			if err != nil {
				return err
			}
			if len(rest) > 0 {
				return usageError("a worker takes one job, and the inputs go to mrcoordinator")
			}
			ctx, stop := interruptible()
			console := status.NewConsole(os.Stderr, false)
			code, err := f.resolve(ctx, name, console)
			if stop(); err != nil {
				return err
			}
			loaded, err := code.Load()
			if err != nil {
				return err
			}
			if config.Memory = f.memory; *verbose {
				config.Say = console.Say
			}
			return runWorker(config.On(socket), loaded, f.profile)
		}
	},
}

// runWorker runs a worker until it ends. If profile is not empty, a CPU profile is written to that path.
func runWorker(config worker.Config, code job.Job, profile string) error {
	var closeErr error
	if profile != "" {
		stop, err := startProfile(profile)
		if err != nil {
			return err
		}
		config.Leaving = func() { closeErr = stop() }
	}
	err := worker.Run(context.Background(), config, code)
	return errors.Join(err, closeErr)
}

// startProfile writes a CPU profile of this process until stop is called.
func startProfile(path string) (stop func() error, err error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	if err := pprof.StartCPUProfile(file); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return func() error { pprof.StopCPUProfile(); return file.Close() }, nil
}
