package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/state/jobdir"
	"mapreduce/mr/internal/state/plan"
	"mapreduce/mr/internal/state/status"
	"mapreduce/mr/internal/task/job"
)

// An interruption is the end of the caller's context, and wraps that context's error.
type interruption struct{ error }

func (interruption) Error() string   { return "the job was interrupted" }
func (i interruption) Unwrap() error { return i.error }

// A publishError is the true cause of a job's end, even if the job was also interrupted meanwhile.
type publishError struct{ error }

func (e publishError) Error() string { return "publishing failed: " + e.error.Error() }
func (e publishError) Unwrap() error { return e.error }

// failable returns a context whose cause is the first error given to fail, or an interruption.
func failable(parent context.Context) (ctx context.Context, fail func(error)) {
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(parent))
	interrupt := func() { cancel(interruption{parent.Err()}) }
	if parent.Err() != nil {
		interrupt()
	}
	stop := context.AfterFunc(parent, interrupt)
	return ctx, func(err error) { stop(); cancel(err) }
}

// outcome returns the final state of a run that ended with err, and the underlying cause, such as an interruption.
func (s *Session) outcome(ctx context.Context, err error) (status.State, error) {
	if err == nil {
		return status.Succeeded, nil
	}
	if _, publishing := errors.AsType[publishError](err); !publishing {
		err = cmp.Or(context.Cause(ctx), err)
	}
	if _, interrupted := errors.AsType[interruption](err); interrupted {
		return status.Interrupted, err
	}
	if errors.Is(err, jobdir.ErrKilled) {
		return status.Killed, err
	}
	return status.Failed, inPlainWords(cmp.Or(s.folder.checkLock(), err))
}

func inPlainWords(err error) error {
	if sys.IsDiskFull(err) {
		return fmt.Errorf("the disk is full: %w", err)
	}
	return err
}

// closing returns the record of how a step or a whole run ended.
func closing(state status.State, cause error) *status.Closed {
	closed := &status.Closed{State: state}
	if state == status.Failed {
		closed.Cause = cause.Error()
	}
	return closed
}

// isRefusal reports whether an error lies in the call, the input or the code as they were given.
func isRefusal(cause error) bool {
	_, wrongCall := errors.AsType[plan.Refusal](cause)
	_, wrongInput := errors.AsType[*input.Error](cause)
	_, wrongCode := errors.AsType[job.LoadError](cause)
	return wrongCall || wrongInput || wrongCode
}

// verdict returns the error to show for a job that did not succeed: the cause and, where it helps, whether running
// the same command again would resume or start over.
func (r *run) verdict(state status.State, cause error) error {
	if state == status.Succeeded || r.ledger == nil || r.Temporary || r.Following != nil || r.folder.checkLock() != nil ||
		state == status.Failed && r.recorder.summary().Maps.Done == 0 {
		return cause
	}
	if r.Update && r.NeverResumes == "" {
		return fmt.Errorf("%w\n%s", cause, "Finished maps are kept for the next update.")
	}
	if why := r.whyNotResumable(); why != "" {
		return fmt.Errorf("%w\nThe same command will start over: %s.", cause, why) //lint:ignore ST1005 The second line is a sentence.
	}
	advice := "Finished tasks are kept: while the input stays the same, run the same command again to resume, or add -fresh to start over."
	if !r.ledger.Traits.Code.Sealed && !r.Resume {
		advice = "The same command will start over, since " + unsealed + ".\nIf none of those has changed, add -resume to keep the finished tasks."
	}
	return fmt.Errorf("%w\n%s", cause, advice)
}

func (r *run) whyNotResumable() string {
	if r.ledger.Traits.Code.Digest == "" || r.NeverResumes != "" {
		return cmp.Or(r.NeverResumes, noDigest)
	}
	for _, file := range r.files {
		if !file.LooksUnchanged() {
			return "the input " + display.Line(file.Name) + " has changed"
		}
	}
	for _, stamp := range r.ledger.Traits.Code.Files {
		if !stamp.Holds() {
			return display.Line(stamp.Name) + " has changed"
		}
	}
	return ""
}
