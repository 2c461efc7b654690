package cli

import (
	"errors"
	"flag"
	"log/slog"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"mapreduce/mr/internal/base/flagvalue"
	"mapreduce/mr/internal/core/coordinator"
	"mapreduce/mr/internal/core/protocol"
	"mapreduce/mr/internal/core/schedule"
	"mapreduce/mr/internal/core/worker"
	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/data/shuffle"
	"mapreduce/mr/internal/jobs/command"
	"mapreduce/mr/internal/run/runner"
	"mapreduce/mr/internal/state/plan"
	"mapreduce/mr/internal/state/status"
)

// jobFlags holds the flags that mr run and mrcoordinator share.
type jobFlags struct {
	runner.Config
	schedule.Policy
	quiet, verbose bool
}

func defineJobFlags(flags *flag.FlagSet, outputDir, defaultReduces string) *jobFlags {
	f := &jobFlags{Policy: coordinator.DefaultPolicy}
	f.OutputDir, f.Reduces = outputDir, plan.DefaultReduces
	checkedFlag(flags, &f.OutputDir, "o", outputDir, "write mr-out-N in `DIR`", flagvalue.NotEmpty)
	flags.BoolVar(&f.Fresh, "fresh", false, "start over, and reuse nothing from an earlier run")
	flags.BoolVar(&f.Resume, "resume", false,
		"resume a job that was cut off; the files and variables that its code reads must be unchanged")
	checkedFlag(flags, &f.Reduces, "reduces", defaultReduces,
		"make `N` partitions and output files; 0 runs only the maps", flagvalue.Number(0, plan.MaxReduces))
	checkedFlag(flags, &f.Split, "split", "chosen from the input's size",
		"give each map task about `SIZE` of input", flagvalue.Size(1))
	checkedFlag(flags, &f.Scratch, "scratch", ".mr-job in the output folder",
		"keep intermediate files under `DIR`", flagvalue.NotEmpty)
	flags.BoolVar(&f.Keep, "keep", false, "keep intermediate files after success")
	checkedFlag(flags, &f.Timeout, "timeout", "10s",
		"also give a task to another worker after `D` without progress", flagvalue.Duration(time.Millisecond))
	checkedFlag(flags, &f.GiveUp, "give-up", "10m",
		"fail an attempt after `D` without progress", flagvalue.Duration(time.Millisecond))
	flags.Func("param", "give `K=V` to Setup, or to commands as a variable; repeatable", f.addParam)
	flags.Func("D", "set Hadoop's `NAME=VALUE` for commands, such as key fields to sort by; repeatable", f.define)
	defineReadingFlags(flags, &f.Reading)
	flags.BoolVar(&f.Compress, "compress", false, "write mr-out-N.gz")
	checkedFlag(flags, &f.Format, "format", "text; tsv for commands",
		"write the result as `F`: text, tsv, csv, excel, jsonl, value or parquet", formatFrom(output.Formats))
	flags.BoolVar(&f.Sorted, "sorted", false, "sort across the output files, so that mr-out-1 follows mr-out-0")
	checkedFlag(flags, &f.Limit, "limit", "",
		"keep the first `N` rows in key order, in one file", flagvalue.Number(1, math.MaxInt))
	checkedFlag(flags, &f.SkipBad, "skip-bad", "",
		"pass over up to `N` bad records, or lines on which Map panics", flagvalue.Number(0, math.MaxInt32))
	checkedFlag(flags, &f.HTTP, "http", "", "serve a live page at `ADDR`; a bare :PORT means loopback", parseAddress)
	flags.BoolVar(&f.quiet, "quiet", false, "show no progress and no summary")
	flags.BoolVar(&f.verbose, "v", false, "log every event")
	return f
}

func (f *jobFlags) addParam(text string) error {
	name, value, found := strings.Cut(text, "=")
	if !found || name == "" {
		return errors.New("want NAME=VALUE")
	}
	if f.Params == nil {
		f.Params = map[string]string{}
	}
	f.Params[name] = value
	return nil
}

func parseAddress(text string) (string, error) {
	if !strings.Contains(text, ":") {
		return "", errors.New("want :PORT or HOST:PORT, such as :8080")
	}
	return text, nil
}

// forCoordinator builds the coordinator's configuration from the flags.
func (f *jobFlags) forCoordinator(console *status.Console) coordinator.Config {
	c := coordinator.Config{Policy: f.Policy, Console: console}
	if f.verbose {
		c.Log = slog.New(slog.NewTextHandler(console, nil))
	}
	return c
}

// config builds the runner's configuration from the flags and the inputs. At least one input is required.
func (f *jobFlags) config(inputs []string) (runner.Config, error) {
	if len(inputs) == 0 {
		return f.Config, usageError("name at least one input, or - for standard input")
	}
	return f.withInputs(inputs)
}

func (f *jobFlags) withInputs(inputs []string) (runner.Config, error) {
	c := f.Config
	c.Inputs, c.Console = inputs, status.NewConsole(os.Stderr, f.quiet)
	c.Command, c.PublicCommand = commandLine(os.Args, settingFlags), commandLine(os.Args, settingFlags, commandFlags)
	if c.Resume && c.Fresh {
		return c, plan.Refusal("-resume keeps finished work, and -fresh drops it; give one of them")
	}
	return c, checkStdinIsReadOnce(inputs)
}

func checkStdinIsReadOnce(paths []string) error {
	if i := slices.Index(paths, "-"); i >= 0 && slices.Contains(paths[i+1:], "-") {
		return plan.Refusal("standard input (-) can be read only once")
	}
	return nil
}

// workerFlags holds the flags that mr run and mrworker share.
type workerFlags struct {
	memory   int64
	profile  string
	commands command.Commands
}

func defineWorkerFlags(flags *flag.FlagSet, profileUsage string) *workerFlags {
	f := &workerFlags{memory: worker.DefaultMemory}
	checkedFlag(flags, &f.memory, "memory", "256MiB",
		"let the engine use `SIZE` in each worker before it spills", flagvalue.Size(shuffle.MinMemory))
	checkedFlag(flags, &f.commands.Mapper, "mapper", "",
		"shell `CMD` that reads lines and prints key<TAB>value", flagvalue.NotEmpty)
	checkedFlag(flags, &f.commands.Combiner, "combiner", "",
		"shell `CMD` that shrinks one map's sorted pairs", flagvalue.NotEmpty)
	checkedFlag(flags, &f.commands.Reducer, "reducer", "",
		"shell `CMD` that reads sorted pairs and prints the output", flagvalue.NotEmpty)
	flags.BoolVar(&f.commands.Pipefail, "pipefail", false, "run commands with bash, and fail on any status but 0 in a pipeline, even grep's or SIGPIPE")
	flags.StringVar(&f.profile, "cpuprofile", "", profileUsage)
	return f
}

// takeJob splits the JOB argument from the rest. The name is empty for a job given by -mapper.
func (f *workerFlags) takeJob(args []string) (name string, rest []string, err error) {
	switch {
	case f.commands.Mapper != "":
		return "", args, nil
	case f.commands.Combiner != "" || f.commands.Reducer != "":
		return "", nil, plan.Refusal("-combiner and -reducer need -mapper; -mapper cat passes lines on as they are")
	case f.commands.Pipefail:
		return "", nil, plan.Refusal("-pipefail is for command jobs, and needs -mapper")
	case len(args) == 0:
		return "", nil, usageError("name a job, or give -mapper")
	}
	return args[0], args[1:], nil
}

func defineSocketFlag(flags *flag.FlagSet, socket *string) {
	*socket = protocol.DefaultSocket()
	checkedFlag(flags, socket, "socket", "$MR_SOCKET, else /var/tmp/5840-mr-<uid>",
		"the coordinator's Unix socket is at `PATH`", flagvalue.NotEmpty)
}
