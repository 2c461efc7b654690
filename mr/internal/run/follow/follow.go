// Package follow keeps a result current, by running an update whenever the input changes.
//
//	follow.go   when to refresh, and what a failure leads to
//	watch.go    noticing that the input has changed
//	show.go     printing each answer and each message once
//	screen.go   redrawing a terminal
//
// Nothing passes from one refresh to the next but what an update keeps on disk. So memory cannot grow with their
// number, and each answer is that of an ordinary run.
package follow

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"
	"time"

	"mapreduce/mr/internal/base/tempdir"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/run/runner"
	"mapreduce/mr/internal/state/jobdir"
	"mapreduce/mr/internal/state/plan"
	"mapreduce/mr/internal/state/status"
	"mapreduce/mr/internal/task/job"
)

const defaultInterval = 200 * time.Millisecond

// Times, in intervals.
const (
	// grace is how long a failure may last untold. Log rotation fails any refresh that it overtakes.
	grace = 5
	// calm is how long the input must stay the same before a check of what was taken on trust.
	calm = 15
)

// Work that is not in proportion to what is new is followed by a rest of so many times its own length.
const (
	restAfterCheck   = 100 // also before a failed refresh is tried again on the same input
	restAfterExpiry  = 10
	restAfterFailure = 3 // even if the input has grown, since a bad record usually stays
)

// Config describes what to follow.
type Config struct {
	Job runner.Config
	// Stdout, if set, gets each answer that differs from the one before. Stderr gets the messages.
	Stdout, Stderr io.Writer
	// Interval is the time between two looks at the input. It is a fifth of a second by default.
	Interval time.Duration
}

// A Refresh is one run of the job.
type Refresh struct {
	// Job is the job as an update.
	Job runner.Config
	// Stdout takes the whole answer, if one is wanted.
	Stdout io.Writer
	// Dir is a private folder that lasts through all refreshes.
	Dir string
	// Expires is for the job to set, if time alone can change its answer.
	Expires time.Time

	watched watchList
}

// Watch adds files, folders and patterns to those whose change brings on the next refresh. The job must call it before
// it lists them, so that no change falls between the two. It refuses a stream.
func (r *Refresh) Watch(names []string) error { return r.watched.add(names) }

// A follower runs one refresh after another.
type follower struct {
	Config
	work    func(context.Context, *Refresh) error
	dir     string
	show    *show
	console *status.Console

	last         *Refresh // the latest that was not called off
	ended        time.Time
	took         time.Duration
	failure      error // of the last refresh
	failingSince time.Time
	// isTrusting says that the answer rests on bytes that were not read again when their file grew.
	isTrusting bool
	nextCheck  time.Time
}

// Run calls work for each refresh, until ctx ends, the job is killed or nobody reads Stdout. If the last refresh had
// failed by then, it returns that error. It gives up at once only if the first refresh shows that the call is wrong.
func Run(ctx context.Context, c Config, work func(context.Context, *Refresh) error) (err error) {
	c.Interval = cmp.Or(c.Interval, defaultInterval)
	scratch := cmp.Or(c.Job.Scratch, os.TempDir())
	if err := os.MkdirAll(scratch, 0o777); err != nil {
		return err
	}
	temp, err := tempdir.New(scratch)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, temp.Remove()) }()
	f := &follower{Config: c, work: work, dir: temp.Path, show: newShow(c.Stdout, c.Stderr, temp.Path)}
	f.console = c.Job.Console.To(f.show)
	err = f.run(ctx)
	f.show.close()
	switch {
	case errors.Is(err, syscall.EPIPE):
		return nil
	case ctx.Err() == nil || f.last == nil:
		return err
	case f.show.isFailing:
		return f.failure
	}
	return nil
}

func (f *follower) run(ctx context.Context) error {
	for isCheck := true; ; {
		if err := f.refresh(ctx, isCheck); err != nil {
			return err
		}
		var err error
		isCheck, err = f.wait(ctx)
		if err != nil {
			return err
		}
	}
}

// refresh runs the job once, and shows the outcome. A check takes nothing on trust. An error ends the following.
func (f *follower) refresh(ctx context.Context, isCheck bool) error {
	isFirst, began := f.last == nil, time.Now()
	r := f.newRefresh(isCheck)
	running, callOff := context.WithCancel(ctx)
	defer callOff()
	if isCheck && !isFirst {
		go f.last.watched.onChange(running, f.Interval, callOff) // A new line must not wait for a check.
	}
	err := f.show.capture(func(stdout io.Writer) error {
		r.Stdout = stdout
		return f.work(running, r)
	})
	took := time.Since(began)
	if isCheck && !isFirst {
		f.nextCheck = time.Now().Add(restAfterCheck * took)
	}
	switch {
	case err != nil && (ctx.Err() != nil || errors.Is(err, jobdir.ErrKilled) || isFirst && isWrongCall(err, r)):
		return err
	case err != nil && running.Err() != nil:
		return nil
	case err != nil && len(r.watched) == 0 && !isFirst:
		r.watched = f.last.watched.now()
	}
	f.last, f.ended, f.took = r, time.Now(), took
	f.isTrusting = !isCheck
	if f.failure == nil {
		f.failingSince = f.ended
	}
	f.failure = err
	if err != nil {
		f.tellIfLasting()
		return nil
	}
	if isFirst && f.Stdout == nil {
		f.console.Inform("following the input; the result is in " + cmp.Or(f.Job.File.Name, f.Job.OutputDir))
	}
	return f.show.succeed(ctx)
}

func (f *follower) newRefresh(isCheck bool) *Refresh {
	r := &Refresh{Job: f.Job, Dir: f.dir}
	r.Job.Update, r.Job.Console = true, f.console
	r.Job.Following = &runner.Following{TrustsGrowth: !isCheck}
	if f.last == nil {
		r.Job.Following.Progress = f.Job.Console
	} else {
		r.Job.Fresh = false
	}
	return r
}

// isWrongCall reports whether the error of the first refresh lies in the call, so that no new input can help.
func isWrongCall(err error, r *Refresh) bool {
	if _, refused := errors.AsType[plan.Refusal](err); refused {
		return !r.watched.isEmpty() // A query may be refused only for want of rows.
	}
	for _, cause := range []error{fs.ErrNotExist, fs.ErrPermission, input.ErrIsOutput, jobdir.ErrTaken} {
		if errors.Is(err, cause) {
			return true
		}
	}
	_, wrongCode := errors.AsType[job.LoadError](err)
	return wrongCode || len(r.watched) == 0
}

func (f *follower) tellIfLasting() {
	if f.failure != nil && time.Since(f.failingSince) >= grace*f.Interval {
		f.show.fail(f.failure)
	}
}

// wait returns when the next refresh is due.
func (f *follower) wait(ctx context.Context) (isCheck bool, err error) {
	for {
		if err := sleep(ctx, f.last.watched.pause(f.Interval)); err != nil {
			return false, err
		}
		f.tellIfLasting()
		rested := time.Since(f.ended)
		change := f.last.watched.change()
		switch {
		case change == rearranged: // Rotation takes several steps, and between them some lines are in two files.
			return false, sleep(ctx, f.Interval)
		case change == written:
			if rested > f.leastRest() {
				return false, nil
			}
		case f.failure != nil:
			if rested > max(calm*f.Interval, restAfterCheck*f.took) {
				return false, nil
			}
		case f.show.screen.takeWidthChange(): // The job lays its table out anew.
			return false, nil
		case f.hasExpired():
			if rested > restAfterExpiry*f.took {
				return false, nil
			}
		case f.isTrusting && rested > calm*f.Interval && time.Now().After(f.nextCheck):
			return true, nil
		}
	}
}

// leastRest keeps a busy log from taking all of the processor, where a refresh may read all of it again.
func (f *follower) leastRest() time.Duration {
	switch {
	case f.show.isFailing:
		return restAfterFailure * f.took
	case f.hasExpired():
		return f.took
	}
	return 0
}

func (f *follower) hasExpired() bool {
	return !f.last.Expires.IsZero() && time.Now().After(f.last.Expires)
}

// sleep lets some time pass, or fails when ctx ends.
func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
