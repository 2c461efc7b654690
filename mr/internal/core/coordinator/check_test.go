package coordinator

import (
	"maps"
	"slices"

	"mapreduce/mr/event"
	"mapreduce/mr/internal/core/schedule"
	"mapreduce/mr/internal/state/journal"
	"mapreduce/mr/internal/task/ids"
)

// observations are what the checks have seen of one run. The core never reads them.
type observations struct {
	running    map[ids.AttemptID]schedule.WorkerID
	ended      map[ids.AttemptID]ids.AttemptState
	made       map[ids.AttemptID]*file // by each attempt that reported a success
	won        map[ids.TaskID]*file
	journalled map[ids.TaskID]*file
	bad        map[ids.TaskID]map[ids.AttemptState]int
}

func (w *world) observe(past *journal.State) observations {
	o := observations{
		running: map[ids.AttemptID]schedule.WorkerID{}, ended: map[ids.AttemptID]ids.AttemptState{},
		made: map[ids.AttemptID]*file{},
		won:  map[ids.TaskID]*file{}, bad: map[ids.TaskID]map[ids.AttemptState]int{},
	}
	for id, result := range past.Finished {
		o.won[id] = w.files[result.Intermediate.Path]
		w.seen["resumed task"]++
	}
	o.journalled = maps.Clone(o.won)
	if len(past.Ranges) > 0 {
		w.seen["resumed ranges"]++
	}
	return o
}

// winners returns the files that the real ledger counts for a phase.
func (w *world) winners(phase ids.Phase) (files []*file) {
	for result := range w.core.ledger.Results(phase) {
		files = append(files, w.files[result.Intermediate.Path])
	}
	return files
}

// check holds each event against what the events before it have said.
func (w *world) check(e event.Event) {
	switch e := e.(type) {
	case reported:
		if e.failure == nil {
			w.made[e.Attempt] = w.files[e.result.Intermediate.Path]
		}
	case schedule.Launch:
		w.checkLaunch(e)
		w.running[e.Attempt] = e.Worker
	case schedule.TaskDone:
		if w.won[e.Winner.Task] != nil || w.made[e.Winner] == nil || w.ended[e.Winner] != ids.AttemptSucceeded {
			w.failf("%v won, but it ended as %q, or another had won", e.Winner, w.ended[e.Winner])
		}
		w.won[e.Winner.Task] = w.made[e.Winner]
	case schedule.AttemptEnded:
		if made := w.made[e.Attempt]; made != nil && made == w.won[e.Attempt.Task] {
			w.failf("the winner %v was %s", e.Attempt, e.State)
		}
		delete(w.running, e.Attempt)
		w.ended[e.Attempt] = e.State
		w.blame(e.Attempt.Task, e.State)
	case schedule.TaskUndone:
		switch old := w.won[e.Task]; {
		case old == nil || w.outcome == schedule.JobSucceeded || e.Task.Phase != ids.Reduce && !old.lost:
			w.failf("%v was undone for no reason", e.Task)
		case old.lost:
			w.blame(e.Task, ids.AttemptLost)
		default:
			w.seen["other output"]++
		}
		delete(w.won, e.Task)
	case schedule.JobEnded:
		w.checkEnd(e)
	}
}

func (w *world) blame(id ids.TaskID, state ids.AttemptState) {
	if w.bad[id] == nil {
		w.bad[id] = map[ids.AttemptState]int{}
	}
	w.bad[id][state]++
}

func (w *world) checkLaunch(e schedule.Launch) {
	id := e.Attempt.Task
	if w.won[id] != nil || w.outcome != "" {
		w.failf("%v was launched for a task or a job that is over", e.Attempt)
	}
	if e.Attempt.Number > 1 && (!w.faulted || e.Reason.Kind == "") {
		w.failf("%v was launched for no reason", e.Attempt)
	}
	if wk := w.worker(e.Worker); wk != nil && wk.spec != nil {
		w.failf("%v went to a worker that runs %v", e.Attempt, wk.spec.Attempt)
	}
	for other := range w.running {
		if other.Task == id {
			w.seen["backup"]++
		}
	}
	w.checkDone(id.Phase, e.Attempt.String())
}

// checkDone requires a winner of every task before a phase.
func (w *world) checkDone(before ids.Phase, what string) {
	for phase := range before {
		for i := range w.core.ledger.Plan.Shape()[phase] {
			if w.won[ids.TaskID{Phase: phase, Index: i}] == nil {
				w.failf("%s came before %v %d was done", what, phase, i)
			}
		}
	}
}

func (w *world) checkEnd(e schedule.JobEnded) {
	if w.outcome != "" {
		w.failf("the job ended twice")
	}
	switch e.State {
	case schedule.JobFailed:
		w.seen["cap reached"]++
		bad := w.bad[*e.Culprit]
		if bad[ids.AttemptFailed] < schedule.MaxFailures && bad[ids.AttemptLost] < schedule.MaxLosses {
			w.failf("%v failed the job with only %v", *e.Culprit, bad)
		}
	case schedule.JobSucceeded:
		w.checkDone(ids.Reduce+1, "the success")
		counted := map[ids.TaskID]*file{}
		for _, phase := range []ids.Phase{ids.Map, ids.Reduce} {
			for i, f := range w.winners(phase) {
				id := ids.TaskID{Phase: phase, Index: i}
				counted[id] = f
				if f != w.won[id] {
					w.failf("the ledger has a loser's file for %v", id)
				}
			}
		}
		w.checkAgreement("the ledger", counted)
	}
}

// checkJournal requires that the journal could be cut off after any record.
func (w *world) checkJournal(r journal.Record) {
	if r.Finished != nil {
		w.journalled[r.Finished.Task] = w.files[r.Finished.Intermediate]
	} else if r.Undone != nil {
		delete(w.journalled, *r.Undone)
	}
	w.checkAgreement("the journal", w.journalled)
}

// checkAgreement requires that all maps cut their keys alike, and that each reduce read just those maps' outputs.
func (w *world) checkAgreement(where string, files map[ids.TaskID]*file) {
	var contents []uint32
	for i := range w.shape[ids.Map] {
		if f := files[ids.TaskID{Phase: ids.Map, Index: i}]; f != nil {
			contents = append(contents, f.content)
			if !slices.Equal(f.ranges, w.core.ledger.Ranges()) {
				w.failf("in %s, map %d was cut at %q, and others are at %q", where, i, f.ranges, w.core.ledger.Ranges())
			}
		}
	}
	for i := range w.shape[ids.Reduce] {
		if f := files[ids.TaskID{Phase: ids.Reduce, Index: i}]; f != nil && !slices.Equal(f.read, contents) {
			w.failf("in %s, reduce %d read %v, but the maps wrote %v", where, i, f.read, contents)
		}
	}
}

// checkAtRest requires that no attempt waits for a timeout
// when its worker is known to be gone or free, or its job over.
func (w *world) checkAtRest() {
	for attempt, id := range w.running {
		if wk := w.worker(id); wk == nil || wk.spec == nil || wk.spec.Attempt != attempt || w.outcome != "" {
			w.failf("%v counts as running, but no worker has it, or the job is over", attempt)
		}
	}
}
