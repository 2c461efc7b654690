package runner

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/state/status"
	"mapreduce/mr/internal/task/task"
	"mapreduce/mr/service"
)

// A Session is one hold on an output folder: one lock, one history and one result, for any number of steps.
// The last step's output is the result. A session is safe for concurrent use.
type Session struct {
	config   Config
	last     status.StepID
	ctx      context.Context // ends when any step fails, or the run is interrupted or killed
	fail     func(error)
	folder   *folder
	recorder *recorder
	// stopProgress takes the progress line off the console.
	stopProgress func()

	mu      sync.Mutex // protects the following
	state   status.State
	verdict error
	result  *run // the last step's, once it has succeeded
}

// errOtherStep ends the steps that run beside one that has failed.
var errOtherStep = interruption{errors.New("another step has failed")}

// errReconsidered ends a run whose caller has found a better plan.
var errReconsidered = interruption{errors.New("it is starting again")}

// WithSession claims the output folder, lets work run the steps, and returns when all is cleared up.
// steps says what each step does, in a few words; it may be nil for a single job.
func WithSession(ctx context.Context, config Config, steps []string, work func(*Session) error) (_ status.Summary, err error) {
	if err := config.checkFile(); err != nil {
		return status.Summary{}, err
	}
	s := &Session{config: config, last: status.StepID(max(len(steps), 1)), state: status.Running}
	s.ctx, s.fail = failable(ctx)
	defer s.fail(nil)
	began := status.Began{Command: config.Command, Lacks: config.Lacks}
	if s.last > 1 {
		began.Steps = steps
	}
	s.folder = newFolder(config, task.NewRunID(), s.fail)
	s.recorder = newRecorder(s.folder, began, s.fail)
	if config.HTTP != "" { // The page stops last of all, since it may wait for its reader.
		page := status.NewPageServer(config.HTTP, s.recorder.model, config.Console)
		if err := page.Launch(); err != nil {
			return status.Summary{}, err
		}
		defer func() { err = errors.Join(err, page.Stop()) }()
	}
	services := service.NewComposite("runner", s.folder, s.recorder)
	if err := services.Launch(); err != nil {
		return status.Summary{}, inPlainWords(err)
	}

	s.showProgress()
	err = s.finish(work(s))
	err = errors.Join(err, services.Stop())
	summary := s.recorder.model.Summary()
	switch {
	case s.result == nil || config.probes:
	case config.Temporary || config.Following != nil:
		config.Console.Caution(summary)
	default:
		config.Console.Conclude(summary)
	}
	return summary, err
}

func (s *Session) showProgress() {
	following, stopFollowing := context.WithCancel(s.ctx)
	var follower sync.WaitGroup
	console := s.config.Console
	if s.config.Following != nil {
		console = s.config.Following.Progress
	}
	if console != nil {
		follower.Go(func() { console.Follow(following, s.recorder.model) })
	}
	s.stopProgress = func() {
		stopFollowing()
		follower.Wait()
	}
}

// Run runs a step, numbered from 1, and returns its output. Steps may run at the same time, but
// the last must begin after all others have ended. A step that fails interrupts the others.
func (s *Session) Run(step status.StepID, job Job) (*Output, error) {
	r := s.newRun(step, job)
	ctx, fail := context.WithCancelCause(s.ctx)
	defer fail(nil)
	if s.last > 1 {
		r.recorder.History(status.Record{Started: true})
	}
	state, cause := s.outcome(ctx, r.produce(ctx, fail))
	stopEngine := sync.OnceValue(func() error { return job.Engine.Stop(state) })
	if state == status.Failed && s.config.Reconsider != nil && stopEngine() == nil {
		s.stopProgress() // The caller may show progress of its own.
		state, cause = s.outcome(s.ctx, cmp.Or[error](s.config.Reconsider(s.ctx, cause), errReconsidered))
	}
	if s.last > 1 {
		r.recorder.History(status.Record{Closed: closing(state, cause)})
	}
	if state != status.Succeeded || !r.interim {
		s.end(state, cause, r)
	}
	err := stopEngine()
	if r.interim {
		r.folder.refused = r.ledger == nil && isRefusal(cause)
		err = errors.Join(err, r.folder.undoIfRefused())
	}
	switch {
	case state != status.Succeeded:
		s.addToVerdict(err)
		return nil, cause
	case err != nil || !r.interim:
		return nil, err
	}
	return r.handOn(ctx)
}

// Revise replaces the steps after the first kept ones, of which there must be at least one, with one or more others.
// No step may be running, and none of those that are replaced may have begun.
func (s *Session) Revise(kept int, steps []string) {
	s.last = status.StepID(kept + len(steps))
	s.recorder.History(status.Record{Revised: &status.Revised{Kept: kept, Steps: steps}})
}

func (s *Session) addToVerdict(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.verdict = errors.Join(s.verdict, err)
}

func (s *Session) newRun(step status.StepID, job Job) *run {
	r := &run{Config: s.config, job: job, id: task.NewRunID(), step: step, interim: step < s.last, folder: s.folder}
	r.Options = job.Options
	r.Update = s.config.Update
	r.Compress = s.config.Compress && !r.interim
	if r.interim {
		r.Stdout, r.File = nil, output.File{}
		r.folder = s.folder.forStep(step, r.id)
	}
	r.recorder = &stepRecorder{recorder: s.recorder}
	if s.last > 1 {
		r.recorder.step = step
	}
	return r
}

// StoredChoice returns the [Job.Choice] with which an earlier run planned a step, or "".
func (s *Session) StoredChoice(step status.StepID) string {
	if s.config.Fresh {
		return ""
	}
	past, err := s.newRun(step, Job{}).folder.readJournal()
	if err != nil || past.Header == nil {
		return "" // The step itself will meet the error.
	}
	return past.Header.Watched[choiceLabel]
}

// HasEnded reports whether the outcome is settled, so that no further step should begin.
func (s *Session) HasEnded() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state != status.Running
}

// Abort ends the session for a cause that lies outside its steps, and interrupts those that run.
func (s *Session) Abort(cause error) {
	state, cause := s.outcome(s.ctx, cause)
	s.end(state, cause, nil)
}

// end closes the history, with the first outcome that it is given. r is the step that had it, if any.
// A run that was refused for its call, its input or its code leaves no trace at all.
func (s *Session) end(state status.State, cause error, r *run) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.state != status.Running {
		return
	}
	s.stopProgress()
	s.state, s.verdict = state, cause
	s.recorder.History(status.Record{Closed: closing(state, cause)})
	s.folder.refused = !s.recorder.hasJournal() && isRefusal(cause)
	if state == status.Succeeded {
		s.result = r
		return
	}
	if r != nil {
		s.verdict = r.verdict(state, cause)
	}
	s.fail(errOtherStep)
}

// finish prints and clears up after a success, and returns the session's error. err is that of the caller's work.
func (s *Session) finish(err error) error {
	if s.state == status.Running {
		s.Abort(cmp.Or(err, errors.New("the last step was never run")))
		return s.verdict
	}
	if s.result == nil {
		return s.verdict
	}
	return errors.Join(err, s.result.printAndClearUp(s.ctx))
}
