package cli

import (
	"flag"
	"os"

	"mapreduce/mr/internal/coordinator"
	"mapreduce/mr/internal/input"
	"mapreduce/mr/internal/status"
	"mapreduce/mr/internal/worker"
)

var coordinatorCommand = program{
	name: "mrcoordinator", usages: []string{"mrcoordinator [flags] INPUT..."},
	details: "Holds one job, hands its tasks to mrworker processes, and exits when it has ended.\n" +
		"It replaces any result in the output folder. The first worker says what the job is.",
	example: "mrcoordinator main/*.txt &\n  mrworker wc.so & mrworker wc.so",
	define: func(flags *flag.FlagSet) func([]string) error {
		f := defineJobFlags(flags, ".", "10")
		defineSocketFlag(flags, &f.Socket)
		return func(args []string) error {
			config, err := f.config(args)
			if err != nil {
				return err
			}
			if err := input.CheckExist(args); err != nil {
				return err
			}
			config.Overwrite = true
			ctx, stop := interruptible()
			defer stop()
			return coordinator.New(config).Run(ctx)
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
		f.Wait = worker.DefaultWait
		checkedFlag(flags, &f.Wait, "wait", "10s", "keep trying an absent coordinator for `D`", durationFrom(0))
		defineSocketFlag(flags, &f.Socket)
		return func(args []string) error {
			name, rest, err := f.takeJob(args)
			if err != nil {
				return err
			}
			if len(rest) > 0 {
				return usageError("a worker takes one job, and the inputs go to mrcoordinator")
			}
			ctx, stop := interruptible()
			code, err := f.resolve(ctx, name, status.NewConsole(os.Stderr, false))
			if stop(); err != nil {
				return err
			}
			loaded, err := code.Load()
			if err != nil {
				return err
			}
			return worker.Run(f.Config, loaded)
		}
	},
}
