// Package spark runs a job on a Spark cluster, with the same bytes for a result
// as a local run.
//
//	mr run  ⇄  Driver.scala  →  Spark's executors  ⇄  mr executor, one for each task
//
// The plan, the attempts and the publication are the code that a local run uses.
// Spark takes the coordinator's place: it schedules and retries the tasks,
// carries each map's sorted segments to the reduces, and reads and writes the files.
package spark

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"mapreduce/mr/internal/coordinator"
	"mapreduce/mr/internal/display"
	"mapreduce/mr/internal/input"
	"mapreduce/mr/internal/job"
	"mapreduce/mr/internal/jobdir"
	"mapreduce/mr/internal/load"
	"mapreduce/mr/internal/output"
	"mapreduce/mr/internal/plan"
	"mapreduce/mr/internal/schedule"
	"mapreduce/mr/internal/shuffle"
	"mapreduce/mr/internal/status"
)

// Config describes a job on Spark. Its Scratch is a folder on each executor.
type Config struct {
	coordinator.Config
	Master   string
	Settings []string // each K=V, for spark-submit
	Code     load.Code
	Memory   int64
}

// A run is one job, as mr run sees it.
type run struct {
	Config
	*driver
	traits  job.Traits
	order   order
	history *history

	localByDefault bool       // a name with no scheme is on this machine's file system
	dir            string     // the output folder's URI
	localDir       jobdir.Dir // and its path, if it is on this machine's
}

// Run returns when the job has ended and the driver has exited. The end of ctx interrupts the job.
func Run(ctx context.Context, config Config) (err error) {
	code, err := config.Code.Load()
	if err != nil {
		return err
	}
	r := &run{Config: config, traits: code.Traits(), history: newHistory(config.OutputDir)}
	if err := r.Check(r.traits); err != nil {
		return err
	}
	temp, err := os.MkdirTemp("", "mr-spark-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(temp)) }()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if r.driver, err = r.startDriver(ctx, temp); err != nil {
		return err
	}

	release := func() error { return nil }
	keepDriver := context.AfterFunc(ctx, func() { _ = r.stop() }) // The call below has its error.
	err = r.connect()
	if err == nil {
		release, err = r.claimFolder(func() { cancel(errKilled) })
	}
	var parts []string
	if err == nil {
		parts, err = r.compute(ctx)
	}
	if keepDriver() && err == nil { // To stop a publication would leave no result at all.
		err = r.publish(parts)
	} else if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return errors.Join(r.conclude(ctx, err), release())
}

var errKilled = errors.New("the job was killed")

func (r *run) connect() error {
	hello, err := r.ask(say("hello"))
	if err != nil {
		return err
	}
	text := fmt.Sprintf("running on Spark %s as %s", hello[0], hello[1])
	if len(hello[2]) > 0 {
		text += fmt.Sprintf("; watch it at %s", hello[2])
	}
	r.Console.Inform(text)
	r.localByDefault = string(hello[3])+":" == fileScheme
	r.order = order{Code: r.Code, RunID: coordinator.NewID(), Memory: r.Memory, GiveUp: r.GiveUp}
	if err := r.findFolder(); err != nil {
		return fmt.Errorf("output folder %s: %w", display.Line(r.OutputDir), err)
	}
	return nil
}

// compute returns the staged outputs.
func (r *run) compute(ctx context.Context) (parts []string, err error) {
	lister := &input.Lister{}
	if r.localDir != "" {
		if lister.Outputs, err = output.Existing(string(r.localDir)); err != nil {
			return nil, err
		}
	}
	listing, err := r.list(ctx, lister)
	if err != nil {
		return nil, err
	}
	files := listing.Files
	tasks, err := r.Make(r.traits, files, false)
	if err != nil {
		return nil, err
	}
	r.order.Settings = tasks.Settings
	r.history.note(status.Record{Planned: status.NewPlanned(r.order.RunID, r.traits.Name, tasks.Shape(), files)})
	if err := errors.Join(r.discardUnfinished(), r.history.save(), r.order.packFiles(r.Console), r.do("remove-at-exit", r.order.Stage)); err != nil {
		return nil, err
	}

	if len(tasks.Samples) > 0 {
		reports, err := r.runTasks(schedule.Sample, tasks.Samples, 0)
		if err != nil {
			return nil, err
		}
		var samples []shuffle.Sample
		for _, report := range reports {
			samples = append(samples, report.Result.Sample)
			r.history.note(status.Record{Done: &status.Done{Task: report.Task}})
		}
		r.order.Ranges = shuffle.Ranges(samples, tasks.Settings.Reduces)
	}
	reports, err := r.runTasks(schedule.Map, tasks.Maps, tasks.Settings.Reduces)
	if err != nil {
		return nil, err
	}
	r.showPrinted(reports)
	var skipped []string
	for _, report := range reports {
		r.history.note(status.Record{Done: &status.Done{Task: report.Task, Counters: report.Result.Counters, Skipped: report.Result.Skipped}})
		if skipped = append(skipped, report.Result.Skipped...); report.Staged != "" {
			parts = append(parts, report.Staged)
		}
	}
	if len(skipped) > r.SkipBad {
		return nil, errors.New(plan.TooManySkipped(skipped, r.SkipBad))
	}
	retries, err := r.ask(say("stop"))
	if err == nil {
		r.history.note(status.Record{Retries: number(retries[0])})
	}
	return parts, err
}

// runTasks returns a report of each task, in order: the maps' and then the reduces'.
func (r *run) runTasks(phase schedule.Phase, splits []input.Split, reduces int) ([]report, error) {
	request := append(say("run"), pack(r.order))
	request = append(request, say(r.Scratch, phase.String(), decimal(reduces))...)
	for _, split := range splits {
		request = append(request, pack(split))
	}
	reply, err := r.ask(request)
	if err != nil {
		return nil, err
	}
	if len(reply) != len(splits)+reduces {
		return nil, fmt.Errorf("%d tasks gave %d reports", len(splits)+reduces, len(reply))
	}
	reports := make([]report, len(reply))
	for i, record := range reply {
		if reports[i], err = unpack[report](record[1:]); err != nil {
			return nil, err
		}
	}
	return reports, nil
}

// showPrinted is often the only sign of a file that did not reach the executors, since a pipeline hides its failure.
func (r *run) showPrinted(reports []report) {
	printed := slices.DeleteFunc(slices.Clone(reports), func(task report) bool { return task.Printed == "" })
	if len(printed) > 0 {
		r.Console.Say(fmt.Sprintf("%d of %d tasks printed to their executor's log. The first ended with:\n%s",
			len(printed), len(reports), display.Text(printed[0].Printed)))
	}
}

// conclude stops the driver, and records and words the job's end.
func (r *run) conclude(ctx context.Context, err error) error {
	stopErr := r.stop()
	closed := status.Closed{State: schedule.JobFailed}
	switch {
	case err == nil:
		closed.State = schedule.JobSucceeded
	case errors.Is(err, errKilled):
		closed.State = schedule.JobKilled
	case err == context.Cause(ctx):
		closed.State, err = schedule.JobInterrupted, errors.New("the job was interrupted; on Spark, the same command starts it over")
	case errors.Is(err, errHungUp):
		err = fmt.Errorf("spark-submit ended early, with %v; the end of its log (-v shows it all):\n%v", r.state, r.log)
	}
	if closed.State == schedule.JobFailed {
		closed.Cause = err.Error()
	}
	if r.history.note(status.Record{Closed: &closed}); err == nil {
		r.Console.Conclude(r.history.model.Summary())
	}
	return errors.Join(err, stopErr, r.history.save())
}
