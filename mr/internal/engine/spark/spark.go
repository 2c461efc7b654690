// Package spark runs a job on a Spark cluster, with the same bytes for a result
// as a local run.
//
//	mr run  ⇄  Driver.scala  →  Spark's executors  ⇄  mr executor, one for each task
//
// The runner, the plan and the attempts are the code that a local run uses.
// Spark takes the coordinator's place: it schedules and retries the tasks,
// carries each map's sorted segments to the reduces, and reads and writes the files.
package spark

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/base/tempdir"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/jobs/load"
	"mapreduce/mr/internal/run/runner"
	"mapreduce/mr/internal/state/jobdir"
	"mapreduce/mr/internal/state/journal"
	"mapreduce/mr/internal/state/status"
	"mapreduce/mr/internal/task/job"
)

// Config describes a job on Spark. Its Scratch is a folder on each executor.
type Config struct {
	runner.Config
	Master   string
	Settings []string // each K=V, for spark-submit
	Code     load.Code
	Memory   int64
	GiveUp   time.Duration
	Verbose  bool // shows Spark's log
}

// An engine is one job's driver, as the runner sees it. It implements runner.Engine.
type engine struct {
	Config
	*driver
	traits job.Traits
	order  order

	localByDefault bool   // a name with no scheme is on this machine's file system
	outputURI      string // empty if the output folder is on this machine's
}

// Run returns when the job has ended and the driver has exited. The end of ctx interrupts the job.
func Run(ctx context.Context, config Config) error {
	code, err := config.Code.Load()
	if err != nil {
		return err
	}
	e := &engine{Config: config, traits: code.Traits()}
	if err := e.Check(e.traits); err != nil {
		return err
	}
	return e.withDriver(ctx, func(job runner.Config) error {
		_, err := runner.Run(ctx, job, e)
		return err
	})
}

// Inspect lets a caller read the input before it has a job, as Spark's driver sees it.
func Inspect(ctx context.Context, config Config, inspect func([]input.File, input.Store) error) error {
	e := &engine{Config: config}
	return e.withDriver(ctx, func(runner.Config) error {
		err := e.untilDone(ctx, func() error {
			listing, err := e.list(ctx, &input.Lister{Encoding: config.Reading.Encoding})
			if err != nil {
				return err
			}
			return inspect(listing.Files, e.storage)
		})
		return errors.Join(err, e.stop())
	})
}

// withDriver starts the driver, and then some work, which must stop it.
func (e *engine) withDriver(ctx context.Context, work func(runner.Config) error) (err error) {
	temp, err := tempdir.New(os.TempDir())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, temp.Remove()) }()
	// Only the driver knows where a name without a scheme is, so it starts before the folder is claimed.
	if e.driver, err = e.startDriver(ctx, temp.Path); err != nil {
		return err
	}
	job := e.Config.Config
	if err := e.untilDone(ctx, func() error { return e.connect(&job) }); err != nil {
		return errors.Join(err, e.stop())
	}
	return work(job)
}

// connect greets the driver, and tells the runner how to reach the job's files.
func (e *engine) connect(job *runner.Config) error {
	hello, err := e.ask(say("hello"))
	if err != nil {
		return err
	}
	text := fmt.Sprintf("running on Spark %s as %s", hello[0], hello[1])
	if len(hello[2]) > 0 {
		text += fmt.Sprintf("; watch it at %s", hello[2])
	}
	e.Console.Inform(text)
	e.localByDefault = string(hello[3])+":" == fileScheme
	job.List, job.OutputPath, job.Scratch, job.NeverResumes = e.list, PathOf(e.OutputDir), "", "on Spark, a job is never resumed"
	job.Store = e.storage
	job.Lacks = fmt.Sprintf("Spark ran the tasks, as the application %s. So there is no timeline, no list of attempts and no size of each partition here; "+
		"Spark's own page has those, and a task counts as done only once all are.", hello[1])
	if !e.isLocal(e.OutputDir) {
		reply, err := e.ask(say("qualify", e.OutputDir))
		if err != nil {
			return fmt.Errorf("output folder %s: %w", display.Line(e.OutputDir), err)
		}
		e.outputURI = string(reply[0])
		job.OutputPath, job.Volume = e.outputURI, e.storage
	}
	return nil
}

// untilDone ends the driver if ctx ends during some work, and explains a driver that ended by itself.
func (e *engine) untilDone(ctx context.Context, work func() error) error {
	defer context.AfterFunc(ctx, func() { _ = e.stop() })() // The work then fails.
	switch err := work(); {
	case ctx.Err() != nil:
		return fmt.Errorf("the job was interrupted: %w", context.Cause(ctx))
	case errors.Is(err, errHungUp):
		return errors.Join(e.stop(), fmt.Errorf("spark-submit ended early, with %v; the end of its log (-v shows it all):\n%v", e.state, e.log))
	default:
		return err
	}
}

func (e *engine) Start(func(error)) error { return nil }

func (e *engine) Traits(context.Context, journal.JobID) (job.Traits, error) { return e.traits, nil }

func (e *engine) Stop(state status.State) error {
	if state == status.Succeeded {
		_ = e.do("remove-at-exit", e.order.Stage) // The job has succeeded, even if an empty folder stays.
		if e.Before != nil && e.outputURI != "" {
			_ = e.do("remove-at-exit", string(jobdir.Dir(e.outputURI).FirstStep()))
		}
	}
	return e.stop()
}
