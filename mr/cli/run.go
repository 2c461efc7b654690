package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strings"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/base/flagvalue"
	"mapreduce/mr/internal/core/protocol"
	"mapreduce/mr/internal/core/worker"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/engine/local"
	"mapreduce/mr/internal/engine/spark"
	"mapreduce/mr/internal/jobs/load"
	"mapreduce/mr/internal/run/runner"
	"mapreduce/mr/internal/state/plan"
)

var runCommand = program{
	name: "mr run", brief: "run a job on files, folders or standard input",
	usages: []string{"mr run [flags] JOB INPUT...", "mr run [flags] -mapper CMD [-combiner CMD] [-reducer CMD] INPUT..."},
	details: "JOB is a .go file, a folder of them, a built .so, or the name of an example.\n" +
		"An INPUT is a file, a folder or - for standard input; compressed files are decompressed.\n" +
		"A job that was cut off says whether the same command resumes it, or needs -resume to.",
	example: "mr run -stdout wc notes.txt\n  mr run -o hits -mapper 'cut -d\" \" -f1' -reducer 'cut -f1 | uniq -c' logs/",
	define: func(flags *flag.FlagSet) func([]string) error {
		r := defineRunFlags(flags, "mr-output")
		return func(args []string) error { return r.run(flags, args) }
	},
}

type runFlags struct {
	*jobFlags
	worker   *workerFlags
	workers  int
	toStdout bool
	follows  bool
	spark    spark.Config
}

func defineRunFlags(flags *flag.FlagSet, outputDir string) *runFlags {
	r := &runFlags{
		jobFlags: defineJobFlags(flags, outputDir, "10; more above 2 GiB of input; 1 with -reducer"),
		worker:   defineWorkerFlags(flags, "write each worker's CPU profile to `FILE`.PID"),
	}
	r.Reduces = plan.AutoReduces
	flags.Lookup("o").Usage = "write mr-out-N in the folder `PATH`, or one file: " + fileKinds
	flags.BoolVar(&r.Overwrite, "overwrite", false, "replace a finished result")
	flags.BoolVar(&r.Update, "update", false, "bring the result up to date, redoing only what has changed")
	flags.BoolVar(&r.follows, "follow", false, "keep the result current as the input changes, until interrupted")
	flags.BoolVar(&r.toStdout, "stdout", false, "also print the whole result, in key order")
	checkedFlag(flags, &r.workers, "workers", "the CPUs available, as far as memory allows",
		"run `N` worker processes", flagvalue.Number(1, local.MaxWorkers))
	r.defineSparkFlags(flags)
	return r
}

func (r *runFlags) run(flags *flag.FlagSet, args []string) error {
	name, inputs, err := r.worker.takeJob(args)
	if err != nil {
		return err
	}
	config, err := r.config(inputs)
	if err != nil {
		return err
	}
	if err := cmp.Or(r.checkFollow(flags), chooseFile(&config, r.worker.commands.Reducer != "")); err != nil {
		return err
	}
	if r.worker.commands.Reducer != "" && config.Reduces == plan.AutoReduces {
		config.Reduces = 1 // A reducer may print a grand total, which is right only if it sees every pair.
	}
	if name == "" { // Only a job made of shell commands has no name.
		if err := r.checkDefines(config.Console); err != nil {
			return err
		}
	}
	if r.toStdout {
		config.Stdout = os.Stdout
	}
	if r.spark.Master != "" || r.spark.Settings != nil {
		err = r.checkSpark(flags, inputs)
	} else {
		err = input.CheckExist(inputs)
	}
	if err != nil {
		return err
	}
	if strings.HasSuffix(name, ".go") && strings.HasSuffix(inputs[0], ".go") {
		config.Console.Say("reading " + display.Line(inputs[0]) + " as input; to run a job of several files, name their folder")
	}
	ctx, stop := interruptible()
	defer stop()
	code, err := r.worker.resolve(ctx, name, config.Console)
	if err != nil {
		return err
	}
	if r.spark.Master != "" {
		r.spark.Config, r.spark.Code, r.spark.Memory, r.spark.GiveUp, r.spark.Verbose = config, code, r.worker.memory, r.GiveUp, r.verbose
		return spark.Run(ctx, r.spark)
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	config.Mentions = code.Mentions
	here := r.onThisMachine(config)
	// Share the CPUs among the workers, so that one worker's garbage collector does not take cores from the others.
	// Add one spare: with no idle processor, Go's runtime hands the processor to another thread at every read and
	// write.
	threads := max(runtime.GOMAXPROCS(0)/here.Workers, 1) + 1
	var order bytes.Buffer
	if err := gob.NewEncoder(&order).Encode(workerOrder{Memory: r.worker.memory, Profile: r.worker.profile, Code: code, Threads: threads}); err != nil {
		return err
	}
	holdHeapDown()
	runOnce := func(ctx context.Context, here local.Config) error {
		_, err := here.RunProcesses(ctx, []string{self, "worker"}, order.Bytes())
		return err
	}
	if r.follows {
		return followJob(ctx, here, runOnce)
	}
	return runOnce(ctx, here)
}

func (r *runFlags) onThisMachine(job runner.Config) local.Config {
	return local.Config{Job: job, Coordinator: r.forCoordinator(job.Console), Workers: cmp.Or(r.workers, local.DefaultWorkers(r.worker.memory))}
}

// A workerOrder is what mr run tells each of its workers, on their standard input.
type workerOrder struct {
	Memory  int64
	Profile string
	Code    load.Code
	Threads int
}

// supervisedCommand is the hidden subcommand that mr run starts for each worker. Users do not call it.
var supervisedCommand = program{
	name: "mr worker",
	define: func(*flag.FlagSet) func([]string) error {
		return func(args []string) error {
			var order workerOrder
			if len(args) != 1 || gob.NewDecoder(os.Stdin).Decode(&order) != nil {
				return plan.Refusal("mr run starts this command; to start a worker yourself, use mrworker")
			}
			config := worker.Config{Memory: order.Memory}.On(args[0])
			runtime.GOMAXPROCS(order.Threads)
			// Ctrl-C reaches the whole process group, and is for the coordinator to act on.
			signal.Notify(make(chan os.Signal, 1), os.Interrupt)
			if order.Profile != "" {
				order.Profile = fmt.Sprintf("%s.%d", order.Profile, os.Getpid())
			}
			loaded, err := order.Code.Load()
			if err != nil {
				err = worker.ReportBroken(config, err)
			} else {
				err = runWorker(config, loaded, order.Profile)
			}
			if errors.Is(err, worker.ErrDismissed) || errors.Is(err, protocol.ErrAbsent) {
				return nil // mr run tells the user.
			}
			return err
		}
	},
}
