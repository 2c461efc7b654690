// Package sql is the front end for queries: it plans one, runs its steps as jobs, and prints the result.
//
// The work is in the packages below it, each of which uses those before it:
//
//	syntax      parse the text
//	value       cells, exact numbers, and their order
//	eval        expressions
//	aggregate   GROUP BY, in a map and in a reduce
//	query       the plan, and the jobs that it makes
//
// The engine knows none of them.
package sql

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/base/tempdir"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/data/shuffle"
	"mapreduce/mr/internal/engine/local"
	"mapreduce/mr/internal/engine/spark"
	"mapreduce/mr/internal/jobs/load"
	"mapreduce/mr/internal/run/runner"
	"mapreduce/mr/internal/sql/query"
	"mapreduce/mr/internal/sql/syntax"
	"mapreduce/mr/internal/state/jobdir"
	"mapreduce/mr/internal/state/plan"
	"mapreduce/mr/internal/state/status"
	"mapreduce/mr/internal/task/task"
)

// Config describes a query's run. If its Job has no OutputDir, the result is printed and nothing is kept.
type Config struct {
	local.Config
	Text   string
	Memory int64        // for each worker
	Spark  spark.Config // used if it has a Master, and without its runner.Config, Code and Memory
	Stdout io.Writer
}

// A run is a query whose input has been looked at.
type run struct {
	Config
	plan    *query.Plan
	step    query.Step
	listing input.Listing // unless it runs on Spark
}

// Run returns when the query has ended. A mistake in it is a [plan.Refusal].
func Run(ctx context.Context, c Config) error {
	err := c.run(ctx)
	if mistake, ok := errors.AsType[syntax.Mistake](err); ok {
		return plan.Refusal(mistake)
	}
	return err
}

func (c Config) run(ctx context.Context) (err error) {
	parsed, err := syntax.Parse(c.Text)
	switch {
	case err != nil:
		return err
	case parsed.From != nil && len(c.Job.Inputs) > 0:
		return syntax.Catch(c.Text, func() { syntax.Fail(parsed.From.Start, "name the input here or after the query, not in both places") })
	case parsed.From != nil:
		c.Job.Inputs = []string{parsed.From.Name}
	case len(c.Job.Inputs) == 0:
		return plan.Refusal("the query has no input; write FROM 'file', or name files after the query, or - for standard input")
	}
	scratch := cmp.Or(c.Job.Scratch, os.TempDir())
	if err := os.MkdirAll(scratch, 0o777); err != nil {
		return err
	}
	temp, err := tempdir.New(scratch)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, temp.Remove()) }()
	prints := c.Job.OutputDir == ""
	r := &run{Config: c, step: query.Step{Text: c.Text, Format: cmp.Or(c.Job.Format, output.CSV), Memory: min(c.Memory/4, 1<<30)}}
	if prints {
		r.keepNothing(temp.Path)
	}
	r.Job.Format = r.step.Format
	if err := r.inspect(ctx, parsed, filepath.Join(temp.Path, "spool")); err != nil {
		return err
	}
	if r.plan, err = query.NewPlan(c.Text, r.step.Schema); err != nil {
		return err
	}
	if prints && r.Spark.Master == "" {
		r.spreadOverWorkers()
	}
	if parsed.Explain {
		_, err := io.WriteString(c.Stdout, r.plan.Explain())
		return err
	}
	if err := r.runSteps(ctx); err != nil || !prints {
		return err
	}
	if err := r.print(ctx); !errors.Is(err, syscall.EPIPE) {
		return err
	}
	return nil
}

// keepNothing puts the job in a temporary folder, where nothing need outlast a power cut.
func (r *run) keepNothing(temp string) {
	j := &r.Job
	j.OutputDir, j.Scratch, j.NeverResumes, j.Unreported = filepath.Join(temp, "result"), "", "only a query with -o can resume", true
	j.Disk.Volatile = true
	if j.Format == "" && display.IsTerminal(r.Stdout) {
		r.step.Format = output.Aligned
	}
}

// spreadOverWorkers is for a result that is only printed, so that nobody sees how many files it had.
func (r *run) spreadOverWorkers() {
	if j := &r.Job; !r.plan.Shuffles() {
		j.Split = input.Cutting{Size: j.Split, Workers: r.Workers}.For(r.listing.Files).Size
	} else if j.Reduces == plan.AutoReduces {
		j.Reduces = max(plan.ReducesFor(r.listing.Files), min(r.Workers, int(input.TextSize(r.listing.Files)>>20)))
	}
}

// inspect lists the input, and finds its schema.
func (r *run) inspect(ctx context.Context, parsed *syntax.Select, spoolDir string) (err error) {
	readSchema := func(files []input.File, store input.Store) (err error) {
		r.step.Schema, err = query.ReadSchema(parsed, files, store, r.Job.Reading)
		return err
	}
	if r.Spark.Master != "" {
		r.Spark.Config = r.Job
		return spark.Inspect(ctx, r.Spark, readSchema)
	}
	lister := input.Lister{SpoolDir: spoolDir, Encoding: r.Job.Reading.Encoding, ForUpdate: r.Job.Update}
	if _, err := os.Stat(r.Job.OutputDir); err == nil {
		if lister.Outputs, err = output.Existing(output.Local{}, r.Job.OutputDir); err != nil {
			return err
		}
	}
	if r.listing, err = runner.Abandonable(ctx, func() (input.Listing, error) { return lister.List(ctx, r.Job.Inputs) }); err != nil {
		return err
	}
	return readSchema(r.listing.Files, input.Disk{})
}

// runSteps runs a first step of two inside the second's folder, and under its lock.
// The first keeps its journal, so that a later run can tell whether its result still holds.
func (r *run) runSteps(ctx context.Context) error {
	first := r.Job
	first.List = func(context.Context, *input.Lister) (input.Listing, error) { return r.listing, nil }
	first.Verify = func(s status.Summary) error { return r.plan.CheckFields(s.Counters[task.MapRecordsIn], s.Counters) }
	if r.plan.Steps() == 1 {
		return r.runStep(ctx, 1, first)
	}
	second := r.Job
	first.OutputDir, first.Overwrite, first.HTTP = string(jobdir.Dir(r.Job.OutputDir).FirstStep()), true, ""
	first.Command, first.PublicCommand = "", ""
	second.Inputs = []string{first.OutputDir}
	second.Before = func(ctx context.Context, parent *status.Model) error {
		first.Parent = parent
		return r.runStep(ctx, 1, first)
	}
	return r.runStep(ctx, 2, second)
}

func (r *run) runStep(ctx context.Context, number int, config runner.Config) error {
	step, engineMemory := r.step, max(r.Memory-r.step.Memory*3/2, shuffle.MinMemory)
	step.Number, config.Options = number, r.plan.Options(number, config.Options)
	if r.Spark.Master != "" {
		s := r.Spark
		s.Config, s.Code, s.Memory = config, load.Code{Name: "sql", Query: &step}, engineMemory
		return spark.Run(ctx, s)
	}
	code, err := step.Load()
	if err != nil {
		return err
	}
	here := r.Config.Config
	here.Job = config
	_, err = here.RunGoroutines(ctx, code, engineMemory)
	return err
}
