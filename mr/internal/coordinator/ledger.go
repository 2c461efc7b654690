package coordinator

import (
	"maps"
	"strings"

	"mapreduce/mr/event"
	"mapreduce/mr/internal/journal"
	"mapreduce/mr/internal/plan"
	"mapreduce/mr/internal/progress"
	"mapreduce/mr/internal/schedule"
	"mapreduce/mr/internal/shuffle"
	"mapreduce/mr/internal/status"
	"mapreduce/mr/internal/task"
)

// reported is the event of a worker's report. It carries the result, which the
// scheduler has no use for, and comes before the scheduler hears of it.
type reported struct {
	Attempt schedule.AttemptID
	result  *task.Result
}

// progressed is the event of a heartbeat.
type progressed struct {
	Attempt schedule.AttemptID
	Reading progress.Reading
}

func (reported) Type() event.Type   { return "reported" }
func (progressed) Type() event.Type { return "progressed" }

// A ledger gives the scheduler's decisions their meaning in files: what an
// attempt reads, and whose output counts. Only event handlers touch it.
type ledger struct {
	sh        *shared
	server    *server
	committer *committer

	job     planned
	reports map[schedule.AttemptID]*task.Result // of attempts that may yet win
	winners map[schedule.TaskID]*task.Result
	// mapFiles and mapWinners are by map index.
	mapFiles   []shuffle.File
	mapWinners []schedule.AttemptID
	ranges     []string
	// announced says that the history has the partitions' present sizes.
	announced bool
	samples   int // that are done
	skipped   int // lines, in the winners
}

// openLedger registers a new ledger's handlers.
func openLedger(sh *shared, server *server, committer *committer) {
	l := &ledger{sh: sh, server: server, committer: committer,
		reports: map[schedule.AttemptID]*task.Result{}, winners: map[schedule.TaskID]*task.Result{}}
	event.On(sh.events, l.begin)
	event.On(sh.events, l.launch)
	event.On(sh.events, l.attemptEnded)
	event.On(sh.events, l.taskDone)
	event.On(sh.events, l.taskUndone)
	event.On(sh.events, l.publish)
	event.On(sh.events, l.jobEnded)
	event.On(sh.events, func(e reported) error { l.reports[e.Attempt] = e.result; return nil })
	event.On(sh.events, func(e progressed) error { sh.model.SetProgress(e.Attempt, e.Reading); return nil })
}

func (l *ledger) begin(job planned) error {
	l.job, l.ranges = job, job.past.Ranges
	shape := job.plan.Shape()
	l.mapFiles, l.mapWinners = make([]shuffle.File, shape[schedule.Map]), make([]schedule.AttemptID, shape[schedule.Map])
	l.sh.recorder.note(status.Record{Planned: status.NewPlanned(string(job.JobID), job.Name, shape, job.files)})
	finished := job.past.Digests()
	maps.DeleteFunc(finished, func(id schedule.TaskID, _ schedule.Digest) bool { return job.restored[id] == nil })
	for id, result := range job.restored {
		l.crown(schedule.AttemptID{Task: id}, result)
	}
	l.sh.events.Post(schedule.JobEvent{Kind: schedule.JobInit, Shape: shape, Finished: finished})
	return nil
}

func (l *ledger) launch(e schedule.Launch) error {
	id := e.Attempt.Task
	order := assignment{spec: &task.Spec{
		Settings: l.job.plan.Settings, Attempt: e.Attempt, RunID: l.sh.runID, Split: l.job.plan.Split(id),
		ScratchDir: l.sh.folder.scratch, StageDir: l.sh.folder.dir.Stage(),
	}}
	record := &status.Launched{Attempt: e.Attempt}
	if id.Phase == schedule.Reduce {
		order.spec.Segments, order.makers = shuffle.Segments(l.mapFiles, id.Index), map[string]schedule.AttemptID{}
		for i, file := range l.mapFiles {
			order.makers[file.Path] = l.mapWinners[i]
		}
		l.announcePartitions()
	} else {
		order.spec.Ranges, record.Input = l.ranges, order.spec.Split.String()
	}
	record.PID, record.Bytes = l.server.assign(e.Worker, order), order.spec.InputBytes()
	l.sh.recorder.note(status.Record{Launched: record})
	return nil
}

func (l *ledger) announcePartitions() {
	if l.announced {
		return
	}
	sizes := make([]int64, l.job.plan.Settings.Reduces)
	for _, file := range l.mapFiles {
		for _, span := range file.Spans {
			sizes[span.Partition] += span.Length
		}
	}
	l.sh.recorder.note(status.Record{Partitions: sizes})
	l.announced = true
}

func (l *ledger) attemptEnded(e schedule.AttemptEnded) error {
	if e.State != schedule.AttemptSucceeded {
		delete(l.reports, e.Attempt)
		l.server.abort(e.Worker, e.Attempt)
	}
	l.sh.recorder.note(status.Record{Ended: &status.Ended{Attempt: e.Attempt, State: e.State, Cause: e.Cause}})
	return nil
}

func (l *ledger) taskDone(e schedule.TaskDone) error {
	id, result := e.Winner.Task, l.reports[e.Winner]
	delete(l.reports, e.Winner)
	if id.Phase == schedule.Sample {
		l.sampleDone(id, result)
		return nil
	}
	l.sh.recorder.log(journal.Record{Finished: finishedRecord(id, result)})
	l.crown(e.Winner, result)
	if cause := l.tooManySkipped(); cause != "" {
		l.sh.events.Post(schedule.JobEvent{Kind: schedule.JobFail, Cause: cause})
	}
	return nil
}

func (l *ledger) crown(winner schedule.AttemptID, result *task.Result) {
	id := winner.Task
	l.winners[id] = result
	l.skipped += len(result.Skipped)
	if id.Phase == schedule.Map {
		l.mapFiles[id.Index], l.mapWinners[id.Index], l.announced = result.Intermediate, winner, false
	}
	l.sh.recorder.note(status.Record{Done: &status.Done{Task: id, Restored: winner.Number == 0, Counters: result.Counters, Skipped: result.Skipped}})
}

// sampleDone drops the counters. Only the boundaries are journalled, since no map runs without them.
func (l *ledger) sampleDone(id schedule.TaskID, result *task.Result) {
	l.winners[id] = result
	l.sh.recorder.note(status.Record{Done: &status.Done{Task: id}})
	if l.samples++; l.samples < len(l.job.plan.Samples) {
		return
	}
	samples := make([]shuffle.Sample, l.samples)
	for i := range samples {
		id := schedule.TaskID{Phase: schedule.Sample, Index: i}
		samples[i] = l.winners[id].Sample
		delete(l.winners, id)
	}
	l.ranges = shuffle.Ranges(samples, l.job.plan.Settings.Reduces)
	stored := [][]byte{}
	for _, key := range l.ranges {
		stored = append(stored, []byte(key))
	}
	l.sh.recorder.log(journal.Record{Ranges: &stored})
}

func (l *ledger) taskUndone(e schedule.TaskUndone) error {
	l.skipped -= len(l.winners[e.Task].Skipped)
	delete(l.winners, e.Task)
	l.sh.recorder.note(status.Record{Undone: &e.Task})
	return nil
}

// tooManySkipped applies -skip-bad to the whole job; each attempt knows only its own lines.
func (l *ledger) tooManySkipped() string {
	if l.skipped <= l.sh.SkipBad {
		return ""
	}
	return plan.TooManySkipped(l.sh.model.Summary().Skipped, l.sh.SkipBad)
}

func (l *ledger) publish(schedule.Publish) error {
	if cause := l.tooManySkipped(); cause != "" {
		l.sh.events.Post(schedule.JobEvent{Kind: schedule.JobPublishFailed, Cause: cause})
		return nil
	}
	result := harvest{mapFiles: l.mapFiles, scratches: l.job.scratches}
	for _, id := range l.job.plan.Outputs() {
		result.parts = append(result.parts, l.winners[id].Part)
		if l.job.plan.Settings.Tee {
			result.tees = append(result.tees, l.winners[id].Intermediate)
		}
	}
	l.committer.harvests <- result
	return nil
}

func (l *ledger) jobEnded(e schedule.JobEnded) error {
	closed := status.Closed{State: e.State, Cause: e.Cause}
	if e.Culprit != nil {
		closed.Cause = plan.Describe(*e.Culprit, l.job.plan.Split(*e.Culprit)) + " " + e.Cause
	}
	if l.sh.Supervisor != nil {
		if l.sh.Supervisor.Retire(); strings.HasSuffix(e.Cause, schedule.CauseWorkerGone) {
			closed.Cause += "; the last one died with " + l.sh.Supervisor.LastDeath()
		}
	}
	l.sh.recorder.note(status.Record{Closed: &closed})
	l.sh.outcome = closed
	close(l.sh.ended)
	return nil
}
