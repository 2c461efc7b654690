// Package sql is the front end for queries: it plans one, runs it as a flow, and prints the result.
//
// The work is done in its subpackages, each of which builds on the ones listed before it:
//
//	syntax      parse the text
//	value       cells, exact numbers, and their order
//	eval        expressions
//	aggregate   GROUP BY, in a map and in a reduce
//	query       the plan, and the jobs that it makes
//
// The MapReduce engine depends on none of these packages.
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
	"mapreduce/mr/internal/run/flow"
	"mapreduce/mr/internal/run/runner"
	"mapreduce/mr/internal/sql/query"
	"mapreduce/mr/internal/sql/query/syntax"
	"mapreduce/mr/internal/state/plan"
)

// Config describes a query's run. If its Job has no OutputDir, the result is printed and nothing is kept.
type Config struct {
	local.Config
	Text   string
	Memory int64        // for each worker
	Spark  spark.Config // used if Master is set; its Config, Code and Memory are ignored
	Stdout io.Writer
}

// A run is one execution of a query, with the input listing, schema and plan found for it.
type run struct {
	Config
	plan     *query.Plan
	step     query.Step
	listing  input.Listing
	spoolDir string // where a stream is copied, so that it can be read twice
}

// Run executes a query, and returns when it has ended. A mistake in the query is returned as a [plan.Refusal].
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
	r.spoolDir = filepath.Join(temp.Path, "spool")
	if r.Spark.Master == "" {
		r.Job.Workers = r.Workers
		err = r.inspect(ctx, parsed)
		if err == nil {
			err = r.answer(ctx, parsed, r.NewPool(r.engineMemory()))
		}
	} else {
		err = r.answerOnSpark(ctx, parsed)
	}
	if err != nil || !prints || parsed.Explain {
		return err
	}
	if err := r.print(ctx); !errors.Is(err, syscall.EPIPE) {
		return err
	}
	return nil
}

// engineMemory returns the part of a worker's memory budget that is left for the
// engine, after the query's own tables.
func (r *run) engineMemory() int64 { return max(r.Memory-r.step.Memory*3/2, shuffle.MinMemory) }

// answerOnSpark runs the query on Spark. One driver both inspects the input and runs every step.
func (r *run) answerOnSpark(ctx context.Context, parsed *syntax.Select) error {
	config := r.Spark
	config.Config, config.Code, config.Memory = r.Job, load.Code{Name: "sql"}, r.engineMemory()
	return spark.WithCluster(ctx, config, func(cluster *spark.Cluster, job runner.Config) error {
		r.Job, r.spoolDir = job, ""
		if err := cluster.Guard(ctx, func() error { return r.inspect(ctx, parsed) }); err != nil {
			return err
		}
		return r.answer(ctx, parsed, cluster)
	})
}

// answer plans the query, and explains the plan or runs it.
func (r *run) answer(ctx context.Context, parsed *syntax.Select, workers flow.Workers) (err error) {
	r.plan, err = query.NewPlan(r.Text, r.step.Schema)
	if err != nil {
		return err
	}
	if parsed.Explain {
		_, err := io.WriteString(r.Stdout, r.plan.Explain())
		return err
	}
	if r.Job.Temporary && r.Spark.Master == "" {
		r.spreadOverWorkers()
	}
	_, err = flow.Run(ctx, r.Job, workers, r.steps())
	return err
}

// keepNothing sets up a query whose result is only printed: the job writes to a
// temporary folder, skips syncing, and cannot be resumed.
func (r *run) keepNothing(temp string) {
	j := &r.Job
	j.OutputDir, j.Scratch, j.NeverResumes, j.Temporary = filepath.Join(temp, "result"), "", "only a query with -o can resume", true
	j.Disk.Volatile = true
	if j.Format == "" && display.IsTerminal(r.Stdout) {
		r.step.Format = output.Aligned
	}
}

// spreadOverWorkers picks the split size or the number of reduces so as to keep the workers busy.
// This changes the number of output files, so it is only for a result that is printed and not kept.
func (r *run) spreadOverWorkers() {
	if j := &r.Job; !r.plan.Shuffles() {
		j.Split = input.Cutting{Size: j.Split, Workers: r.Workers}.For(r.listing.Files).Size
	} else if j.Reduces == plan.AutoReduces {
		j.Reduces = max(plan.ReducesFor(r.listing.Files), min(r.Workers, int(input.TextSize(r.listing.Files)>>20)))
	}
}

// inspect lists the input, and finds its schema.
func (r *run) inspect(ctx context.Context, parsed *syntax.Select) (err error) {
	site := r.Job.Site
	lister := &input.Lister{SpoolDir: r.spoolDir, Encoding: r.Job.Reading.Encoding, ForUpdate: r.Job.Update}
	outputDir := cmp.Or(site.OutputPath, r.Job.OutputDir)
	if _, err := os.Stat(outputDir); err == nil && site.Volume == nil {
		lister.Outputs, err = output.Existing(output.Local{}, outputDir)
		if err != nil {
			return err
		}
	}
	r.listing, err = site.List(ctx, lister, r.Job.Inputs)
	if err != nil {
		return err
	}
	r.step.Schema, err = query.ReadSchema(parsed, r.listing.Files, site.Store(), r.Job.Reading)
	return err
}
