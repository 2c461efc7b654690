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
//	grid       a result in aligned columns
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
	"mapreduce/mr/internal/run/flow"
	"mapreduce/mr/internal/run/follow"
	"mapreduce/mr/internal/run/runner"
	"mapreduce/mr/internal/sql/physical"
	"mapreduce/mr/internal/sql/syntax"
	"mapreduce/mr/internal/state/plan"
)

// Config describes a query's run. If its Job has no OutputDir, the result is printed and nothing is kept.
type Config struct {
	local.Config
	Text   string
	Tables Tables
	Params Params
	Memory int64 // for each worker
	// Connect, if set, makes the query run on a cluster. It calls work once, with the job adapted to that cluster.
	Connect func(ctx context.Context, job runner.Config, memory int64, work func(Cluster, runner.Config) error) error
	// Stdout gets a plan, and a result that has no OutputDir. The Job's own Stdout gets one that has.
	Stdout io.Writer

	refresh *follow.Refresh // set by Follow
}

// A Cluster runs a query's steps on other machines.
type Cluster interface {
	flow.Workers
	// Guard runs work that reads the input outside any task.
	Guard(ctx context.Context, work func() error) error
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
	temp     *tempdir.Dir
	spoolDir string // where streams are copied, so that they can be read twice
	pipes    *pipes // nil if they are copied whole
	// refusesStreams says that no input may be a pipe.
	refusesStreams bool
	result         result // known once the query has been planned
	measured       measures
}

// Run executes a query, and returns when it has ended. A mistake in the query is returned as a [plan.Refusal].
func Run(ctx context.Context, c Config) (err error) {
	r, err := c.newRun()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.temp.Remove()) }()
	if c.Job.OutputDir != "" {
		if c.Job.Stdout != nil && display.IsTerminal(c.Job.Stdout) {
			r.Job.Stdout = &escaper{out: c.Job.Stdout}
		}
		return r.execute(ctx, cmp.Or(c.Job.Format, output.CSV))
	}
	screen := screenOf(c.Stdout)
	format := cmp.Or(c.Job.Format, output.CSV)
	if c.Job.Format == "" && screen != nil {
		format = output.Aligned
	}
	r.keepNothing()
	if err := r.execute(ctx, format); err != nil || r.statement.Verb == syntax.Explain {
		return err
	}
	_, err = runner.Abandonable(ctx, func() (struct{}, error) {
		return struct{}{}, r.result.render(c.Stdout, format, screen)
	})
	if errors.Is(err, syscall.EPIPE) {
		return nil
	}
	return err
}

// newRun parses the query and makes a temporary folder, which the caller must remove.
func (c Config) newRun() (r *run, err error) {
	r = &run{Config: c, start: time.Now(), guard: func(work func() error) error { return work() }}
	r.statement, err = syntax.Parse(c.Text)
	if err != nil {
		return nil, refuseMistake(err)
	}
	scratch := cmp.Or(c.Job.Scratch, os.TempDir())
	if err := os.MkdirAll(scratch, 0o777); err != nil {
		return nil, err
	}
	r.temp, err = tempdir.New(scratch)
	return r, err
}

func refuseMistake(err error) error {
	if mistake, ok := errors.AsType[syntax.Mistake](err); ok {
		return plan.Refusal(mistake)
	}
	return err
}

// execute leaves in the output folder the parts of a result in some format.
func (r *run) execute(ctx context.Context, format output.Format) error {
	r.Job.Format = format.OfParts()
	memory := max(physical.EngineMemory(r.Memory), shuffle.MinMemory)
	if r.Connect == nil {
		return refuseMistake(r.answerHere(ctx, memory))
	}
	return refuseMistake(r.Connect(ctx, r.Job, memory, func(cluster Cluster, job runner.Config) error {
		r.Job, r.workers = job, cluster
		r.guard = func(work func() error) error { return cluster.Guard(ctx, work) }
		return r.answer(ctx)
	}))
}

// answerHere runs the query on this machine, where it can also read pipes.
func (r *run) answerHere(ctx context.Context, memory int64) error {
	r.Job.Workers, r.workers = r.Workers, r.NewPool(memory)
	if !r.refusesStreams {
		r.spoolDir = filepath.Join(r.temp.Path, "spool")
	}
	if r.refusesStreams || !r.statement.HasLimit() {
		return r.answer(ctx)
	}
	r.pipes = &pipes{}
	err := r.answer(ctx)
	if ctx.Err() != nil { // A listing that was abandoned may still be using the pipes.
		return err
	}
	return errors.Join(err, r.pipes.Close())
}

// keepNothing sets up a query whose result is only printed: the job writes to a
// temporary folder, skips syncing, and cannot be resumed.
func (r *run) keepNothing() {
	j := &r.Job
	j.OutputDir, j.Scratch, j.Temporary = filepath.Join(r.temp.Path, "result"), "", true
	j.NeverResumes = "only a query with -o can resume"
	if r.refresh != nil {
		j.OutputDir, j.NeverResumes = filepath.Join(r.refresh.Dir, "result"), ""
	}
	j.Disk.Volatile = true
}
