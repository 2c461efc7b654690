// Package sql is the front end for queries: it plans one, runs it as a flow, and prints the result.
//
// A query goes through these subpackages, in this order:
//
//	syntax     from text to a tree
//	bind       names and types, with the help of table
//	logical    relational operators, and the rewrites that make them cheaper
//	physical   from operators to steps, each of which is a job
//	exec       the maps and reduces of one step
//
// They build on these:
//
//	table      files as a table, whose types a sample proposes and the rows prove
//	aggregate  GROUP BY, in a map and in a reduce
//	window     window functions
//	expr       typed expressions
//	kernel     the table of functions, each of which works on a vector
//	order      sort keys, and sorting in bounded memory
//	rows       rows as text, for a shuffle or a later step
//	vector     a column of a few hundred values
//	value      exact numbers and intervals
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
	"time"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/base/tempdir"
	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/data/shuffle"
	"mapreduce/mr/internal/engine/local"
	"mapreduce/mr/internal/engine/spark"
	"mapreduce/mr/internal/jobs/load"
	"mapreduce/mr/internal/run/flow"
	"mapreduce/mr/internal/run/follow"
	"mapreduce/mr/internal/run/runner"
	"mapreduce/mr/internal/sql/bind"
	"mapreduce/mr/internal/sql/physical"
	"mapreduce/mr/internal/sql/syntax"
	"mapreduce/mr/internal/state/plan"
)

// Config describes a query's run. If its Job has no OutputDir, the result is printed and nothing is kept.
type Config struct {
	local.Config
	Text string
	// Tables has the files, folders and patterns that -table has named. Params has the values of $NAME and ?.
	Tables map[string][]string
	Params map[string]bind.Param
	Memory int64        // for each worker
	Spark  spark.Config // used if Master is set; its Config, Code and Memory are ignored
	Stdout io.Writer

	refresh *follow.Refresh // set by Follow
}

// A run is one execution of a query.
type run struct {
	Config
	statement *syntax.Statement
	start     time.Time
	catalog   *catalog
	workers   flow.Workers
	// guard runs work that reads the input outside any task.
	guard    func(work func() error) error
	spoolDir string // where streams are copied, so that they can be read twice
	// result is the form of the output, once the query has been planned.
	result output.Layout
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
	r := &run{Config: c, start: time.Now(), guard: func(work func() error) error { return work() }}
	r.statement, err = syntax.Parse(c.Text)
	if err != nil {
		return err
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
	if prints {
		r.keepNothing(temp.Path)
	}
	r.Job.Format = cmp.Or(r.Job.Format, output.CSV)
	if r.Spark.Master == "" {
		r.Job.Workers, r.spoolDir = r.Workers, filepath.Join(temp.Path, "spool")
		r.workers = r.NewPool(r.engineMemory())
		err = r.answer(ctx)
	} else {
		err = r.answerOnSpark(ctx)
	}
	if err != nil || !prints || r.statement.Verb == syntax.Explain {
		return err
	}
	if err := r.print(ctx); !errors.Is(err, syscall.EPIPE) {
		return err
	}
	return nil
}

func (r *run) engineMemory() int64 { return max(physical.EngineMemory(r.Memory), shuffle.MinMemory) }

// answerOnSpark runs the query on Spark. One driver both inspects the input and runs every step.
func (r *run) answerOnSpark(ctx context.Context) error {
	config := r.Spark
	config.Config, config.Code, config.Memory = r.Job, load.Code{Name: "sql"}, r.engineMemory()
	return spark.WithCluster(ctx, config, func(cluster *spark.Cluster, job runner.Config) error {
		r.Job, r.workers = job, cluster
		r.guard = func(work func() error) error { return cluster.Guard(ctx, work) }
		return r.answer(ctx)
	})
}

// keepNothing sets up a query whose result is only printed: the job writes to a
// temporary folder, skips syncing, and cannot be resumed.
func (r *run) keepNothing(temp string) {
	j := &r.Job
	j.OutputDir, j.Scratch, j.Temporary = filepath.Join(temp, "result"), "", true
	j.NeverResumes = "only a query with -o can resume"
	if r.refresh != nil {
		j.OutputDir, j.NeverResumes = filepath.Join(r.refresh.Dir, "result"), ""
	}
	j.Disk.Volatile = true
	if j.Format == "" && display.IsTerminal(r.Stdout) {
		j.Format = output.Aligned
	}
}
