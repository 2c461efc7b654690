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
	"mapreduce/mr/internal/jobs/load"
	"mapreduce/mr/internal/run/flow"
	"mapreduce/mr/internal/run/runner"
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

// A Cluster is one driver, which serves a job, or any number of flows and probes in turn. It outlasts those that fail,
// but not one that is interrupted or killed. It implements flow.Workers and runner.Remote.
type Cluster struct {
	Config
	*driver

	localByDefault bool   // a name with no scheme is on this machine's file system
	outputURI      string // empty if the output folder is on this machine's file system
	// keptStages hold outputs that were to be published. They outlast the driver, unless a result is published.
	keptStages []string
}

// An engine is one job on a cluster, as the runner sees it. It implements runner.Engine.
type engine struct {
	*Cluster
	code  flow.Code
	order order
	// isOnlyJob says that the driver serves nothing after this job.
	isOnlyJob bool
}

// Run runs a single job, and returns when it has ended and the driver has exited. The end of ctx interrupts the job.
func Run(ctx context.Context, config Config) error {
	code, err := config.Code.Load()
	if err != nil {
		return err
	}
	if err := config.Check(code.Traits()); err != nil {
		return err
	}
	return WithCluster(ctx, config, func(c *Cluster, job runner.Config) error {
		_, err := runner.Run(ctx, job, &engine{Cluster: c, code: flow.Code{Job: code}, isOnlyJob: true})
		return err
	})
}

// WithCluster starts a driver, calls work, and stops the driver. work gets the runner's config adapted for Spark.
func WithCluster(ctx context.Context, config Config, work func(*Cluster, runner.Config) error) (err error) {
	temp, err := tempdir.New(os.TempDir())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, temp.Remove()) }()
	// Only the driver knows where a name without a scheme is, so it starts before the folder is claimed.
	c := &Cluster{Config: config}
	c.driver, err = config.startDriver(ctx, temp.Path)
	if err != nil {
		return err
	}
	job := config.Config
	err = c.Guard(ctx, func() error { return c.connect(&job) })
	if err == nil {
		err = work(c, job)
	}
	return errors.Join(err, c.stop())
}

// connect greets the driver, and tells the runner how to reach the job's files.
func (c *Cluster) connect(job *runner.Config) error {
	hello, err := c.ask(say("hello"))
	if err != nil {
		return err
	}
	text := fmt.Sprintf("running on Spark %s as %s", hello[0], hello[1])
	if len(hello[2]) > 0 {
		text += fmt.Sprintf("; watch it at %s", hello[2])
	}
	c.Console.Inform(text)
	c.localByDefault = string(hello[3])+":" == fileScheme
	job.Site = runner.Site{Remote: c, OutputPath: PathOf(c.OutputDir)}
	job.Scratch = ""
	job.NeverResumes = "on Spark, a job is never resumed"
	job.Lacks = fmt.Sprintf("Spark ran the tasks, as the application %s. So there is no timeline, no list of attempts and no size of each partition here; "+
		"Spark's own page has those, and a task counts as done only once all are.", hello[1])
	if !c.isLocal(c.OutputDir) {
		reply, err := c.ask(say("qualify", c.OutputDir))
		if err != nil {
			return fmt.Errorf("output folder %s: %w", display.Line(c.OutputDir), err)
		}
		c.outputURI = string(reply[0])
		job.Site.OutputPath, job.Site.Volume = c.outputURI, c.storage
	}
	return nil
}

// Guard calls work, and stops the driver if ctx is cancelled meanwhile. If the driver exits unexpectedly, the error
// includes the end of its log.
func (c *Cluster) Guard(ctx context.Context, work func() error) error {
	defer context.AfterFunc(ctx, func() { _ = c.stop() })() // The work then fails.
	switch err := work(); {
	case ctx.Err() != nil:
		return fmt.Errorf("the job was interrupted: %w", context.Cause(ctx))
	case errors.Is(err, errHungUp):
		return errors.Join(c.stop(), fmt.Errorf("spark-submit ended early, with %v; the end of its log (-v shows it all):\n%v", c.state, c.log))
	default:
		return err
	}
}

// Width returns 1, since the driver serves one request at a time. Spark spreads each step over all executors.
func (c *Cluster) Width() int { return 1 }

// Engine returns an engine for one step. Executors load code.Fragment, the step's serialised code, if it is set, and
// otherwise the cluster's Code.
func (c *Cluster) Engine(code flow.Code) runner.Engine { return &engine{Cluster: c, code: code} }

func (e *engine) Start(func(error)) error { return nil }

func (e *engine) Traits(context.Context, journal.JobID) (job.Traits, error) {
	return e.code.Job.Traits(), nil
}

// Stop ends the driver after a single job or an interruption. Otherwise it is left for later steps and flows.
func (e *engine) Stop(state status.State) error {
	if state == status.Succeeded && e.publishes() {
		for _, stage := range e.keptStages {
			_ = e.do("remove-at-exit", stage) // The job has succeeded, even if a folder stays.
		}
		e.keptStages = nil
	}
	if e.isOnlyJob || state == status.Interrupted || state == status.Killed {
		return e.stop()
	}
	return nil
}
