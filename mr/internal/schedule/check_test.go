package schedule_test

import (
	"slices"

	"mapreduce/mr/event"
	. "mapreduce/mr/internal/schedule"
)

// check holds each event against what the events before it have said.
func (w *world) check(e event.Event) {
	switch e := e.(type) {
	case Launch:
		w.checkLaunch(e)
	case TaskDone:
		if old, done := w.winners[e.Winner.Task]; done {
			w.failf("%v won, but %v had", e.Winner, old.AttemptID)
		}
		if w.reports[e.Winner] == nil || w.ended[e.Winner] != AttemptSucceeded {
			w.failf("%v won, but it ended as %q", e.Winner, w.ended[e.Winner])
		}
	case AttemptEnded:
		if w.winners[e.Attempt.Task].AttemptID == e.Attempt {
			w.failf("the winner %v was %s", e.Attempt, e.State)
		}
	case TaskUndone:
		if old, done := w.winners[e.Task]; !done || e.Task.Phase != Reduce && !old.lost {
			w.failf("%v was undone for no reason", e.Task)
		}
	case Publish:
		w.checkResult()
	case JobEnded:
		if w.outcome != "" {
			w.failf("the job ended twice")
		}
		if e.State == JobFailed {
			w.seen["cap reached"]++
			if bad := w.bad[*e.Culprit]; bad[AttemptFailed] < MaxFailures && bad[AttemptLost] < MaxLosses {
				w.failf("%v failed the job with only %v", *e.Culprit, bad)
			}
		}
	}
}

func (w *world) checkLaunch(e Launch) {
	id := e.Attempt.Task
	if _, done := w.winners[id]; done || w.outcome != "" {
		w.failf("%v was launched for a task or a job that is over", e.Attempt)
	}
	if e.Attempt.Number > 1 && !w.faulted {
		w.failf("%v was launched in a job with no fault", e.Attempt)
	}
	if wk := w.worker(e.Worker); wk != nil && wk.attempt.Number != 0 {
		w.failf("%v went to a worker that runs %v", e.Attempt, wk.attempt)
	}
	for other := range w.running {
		if other.Task == id {
			w.seen["backup"]++
		}
	}
	// A reduce reads the winners, so this also keeps it from a loser's output.
	w.checkDone(id.Phase, e.Attempt.String())
}

// checkDone requires a winner of every task before a phase.
func (w *world) checkDone(before Phase, what string) {
	for phase := range before {
		for i := range w.shape[phase] {
			if _, done := w.winners[TaskID{phase, i}]; !done {
				w.failf("%s came before %v %d was done", what, phase, i)
			}
		}
	}
}

// checkResult requires that all reduces read the same map outputs: the winners'.
func (w *world) checkResult() {
	w.checkDone(Reduce+1, "publishing")
	var contents []uint32
	for _, win := range w.mapWinners() {
		contents = append(contents, win.content)
	}
	for i := range w.shape[Reduce] {
		if read := w.winners[TaskID{Reduce, i}].read; !slices.Equal(read, contents) {
			w.failf("reduce %d read %v, but the maps' winners wrote %v", i, read, contents)
		}
	}
}

// checkAtRest requires that no attempt waits for a timeout when its worker is known to be gone or free.
func (w *world) checkAtRest() {
	for attempt, id := range w.running {
		if wk := w.worker(id); wk == nil || wk.attempt != attempt {
			w.failf("%v counts as running, but no worker has it", attempt)
		}
	}
}

func (w *world) checkEnd() {
	if w.outcome == JobSucceeded {
		w.checkResult()
	}
	if len(w.running) > 0 {
		w.failf("the job %s, and nobody stopped %v", w.outcome, w.running)
	}
}
