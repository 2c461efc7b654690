// Package ledger keeps track of a job's files: what the winning attempt of each task
// wrote, and therefore what a new attempt must read.
//
// An engine decides which attempt wins, and calls [Ledger.Win]. Nothing else holds a
// winner's result. The ledger does no I/O of its own, so the same code serves
// the coordinator, Spark and the simulation.
package ledger

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/base/progress"
	"mapreduce/mr/internal/core/schedule"
	"mapreduce/mr/internal/data/shuffle"
	"mapreduce/mr/internal/state/journal"
	"mapreduce/mr/internal/state/plan"
	"mapreduce/mr/internal/state/status"
	"mapreduce/mr/internal/task/ids"
	"mapreduce/mr/internal/task/job"
	"mapreduce/mr/internal/task/task"
)

// A Job is what stays the same throughout one run.
type Job struct {
	ID     journal.JobID
	RunID  task.RunID
	Traits job.Traits
	Plan   *plan.Plan

	ScratchDir, StageDir string
}

// A Recorder stores the journal, from which a later run resumes, and the history and progress,
// which people read. Its methods must not wait for the disk.
type Recorder interface {
	Journal(journal.Record)
	History(status.Record)
	Progress(ids.AttemptID, progress.Reading)
}

// A Ledger holds the results of one job's finished tasks. It is used by one goroutine at a time.
type Ledger struct {
	Job
	Recorder
	// Repair makes the job's folders again, in case an attempt failed because somebody had deleted them.
	Repair func()

	winners        [ids.PhaseCount][]winner // by phase and index
	ranges         []string                 // the boundaries between a sorted job's partitions
	samplesDone    int
	skippedLines   int     // how many bad lines the winners have skipped
	partitionBytes []int64 // the size of each partition, summed over the winning maps
	// sizesRecorded says that partitionBytes has not changed since it was last written to the history.
	sizesRecorded bool
}

// A winner is what later steps need of an attempt's result. The rest has gone to the recorder.
type winner struct {
	done   bool
	number int           // the number of the attempt, or 0 if an earlier run finished the task
	files  shuffle.Index // its intermediate files, packed to save memory
	other  *task.Result  // its output, skipped lines, findings and sample; nil for most maps, which have only files
}

// resultOf unpacks a winner into a result.
func (l *Ledger) resultOf(w winner) *task.Result {
	result := *cmp.Or(w.other, &task.Result{})
	result.Intermediate = w.files.File(l.ScratchDir)
	return &result
}

// New returns the ledger of a job in which the tasks that past lists are already finished.
func New(job Job, past *journal.State, recorder Recorder) *Ledger {
	l := &Ledger{
		Job:            job,
		Recorder:       recorder,
		Repair:         func() {},
		ranges:         past.Ranges,
		partitionBytes: make([]int64, job.Plan.Settings.Reduces),
	}
	for phase, count := range job.Plan.Shape() {
		l.winners[phase] = make([]winner, count)
	}
	for id, result := range past.Finished {
		l.enter(ids.AttemptID{Task: id}, result)
	}
	return l
}

// Finished returns the tasks that are done, each with the digest of its output, to start a scheduler with.
func (l *Ledger) Finished() map[ids.TaskID]ids.Digest {
	digests := map[ids.TaskID]ids.Digest{}
	for phase, winners := range l.winners {
		for i, w := range winners {
			if w.done {
				digests[ids.TaskID{Phase: ids.Phase(phase), Index: i}] = l.resultOf(w).Digest()
			}
		}
	}
	return digests
}

// Spec returns all that an attempt needs. Every earlier phase must be done.
func (l *Ledger) Spec(id ids.AttemptID) *task.Spec {
	spec := &task.Spec{
		Settings:   l.Plan.Settings,
		Attempt:    id,
		RunID:      l.RunID,
		ScratchDir: l.ScratchDir,
		StageDir:   l.StageDir,
	}
	if id.Task.Phase != ids.Reduce {
		spec.Split = l.Plan.Split(id.Task)
		spec.Ranges = l.ranges
		return spec
	}
	// A reduce reads its own partition from the output of every map.
	for _, w := range l.winners[ids.Map] {
		spec.Segments = w.files.AppendSegments(spec.Segments, id.Task.Index)
	}
	spec.NoRecords = slices.Max(l.partitionBytes) == 0
	if !l.sizesRecorded {
		l.History(status.Record{Partitions: slices.Clone(l.partitionBytes)})
		l.sizesRecorded = true
	}
	return spec
}

// Ranges returns the boundaries between a sorted job's partitions, once its samples are done.
func (l *Ledger) Ranges() []string { return l.ranges }

// updateTotals adds a result to the job's totals if sign is 1, and subtracts it if sign is -1.
func (l *Ledger) updateTotals(id ids.TaskID, result *task.Result, sign int) {
	l.skippedLines += sign * len(result.Skipped)
	if id.Phase != ids.Map {
		return
	}
	for file := range result.Intermediate.All() {
		for _, span := range file.Spans {
			l.partitionBytes[span.Partition] += int64(sign) * span.Length
		}
	}
	l.sizesRecorded = false
}

// Win makes an attempt's result the one that counts for its task.
func (l *Ledger) Win(id ids.AttemptID, result *task.Result) {
	if id.Task.Phase == ids.Sample {
		l.enterSample(id, result.Sample)
		return
	}
	l.Journal(journal.FinishedRecord(id.Task, result))
	l.enter(id, result)
}

// enter stores a task's winner and tells the history, but does not write to the journal.
func (l *Ledger) enter(id ids.AttemptID, result *task.Result) {
	w := winner{done: true, number: id.Number, files: result.Intermediate.Index(l.ScratchDir)}
	if result.Part.Path != "" || result.Skipped != nil || result.Sample.Keys != nil || len(result.Findings) > 0 {
		w.other = &task.Result{
			Part: result.Part, Skipped: result.Skipped, Sample: result.Sample, Findings: result.Findings,
		}
	}
	l.winners[id.Task.Phase][id.Task.Index] = w
	l.updateTotals(id.Task, result, 1)
	l.History(status.Record{Done: &status.Done{
		Task:     id.Task,
		Restored: id.Number == 0,
		Counters: result.Counters,
		Skipped:  result.Skipped,
		Notes:    result.Notes,
		Stderr:   result.Stderr,
		Hot:      result.Hot,
	}})
}

// enterSample stores a sample, and after the last one computes the boundaries between the partitions.
// It drops the attempt's counters, since the maps read those lines again.
// Only the boundaries are journalled: they are all that a later run needs of the samples.
func (l *Ledger) enterSample(id ids.AttemptID, sample shuffle.Sample) {
	l.enter(id, &task.Result{Sample: sample})
	l.samplesDone++
	if l.samplesDone < len(l.Plan.Samples) {
		return
	}
	var samples []shuffle.Sample
	for i, w := range l.winners[ids.Sample] {
		samples = append(samples, l.resultOf(w).Sample)
		l.winners[ids.Sample][i].other = nil // The sampled keys are not needed again.
	}
	l.ranges = shuffle.Ranges(samples, l.Plan.Settings.Reduces)
	l.Journal(journal.RangesRecord(l.ranges))
}

// Undo says that a task's result no longer counts.
func (l *Ledger) Undo(id ids.TaskID) {
	w := &l.winners[id.Phase][id.Index]
	l.updateTotals(id, l.resultOf(*w), -1)
	*w = winner{}
	// A map stays in the journal. Finished reduces have read its old output, and
	// a later run must know that output to tell whether the next one differs.
	if id.Phase == ids.Reduce {
		l.Journal(journal.Record{Undone: &id})
	}
	l.History(status.Record{Undone: &id})
}

// Blame finds the attempts that wrote some damaged files. It leaves out any file that no longer counts.
func (l *Ledger) Blame(damaged []shuffle.DamageError) (blamed []schedule.Damage) {
	causes := map[string]string{}
	for _, damage := range damaged {
		causes[damage.Path] = damage.Error()
	}
	for i, w := range l.winners[ids.Map] {
		for file := range l.resultOf(w).Intermediate.All() {
			if cause := causes[file.Path]; cause != "" {
				maker := ids.AttemptID{Task: ids.TaskID{Phase: ids.Map, Index: i}, Number: w.number}
				blamed = append(blamed, schedule.Damage{Output: maker, Cause: cause})
				break
			}
		}
	}
	return blamed
}

// Results yields the files, skipped lines and outputs of a phase's finished tasks, in order.
func (l *Ledger) Results(phase ids.Phase) iter.Seq[*task.Result] {
	return func(yield func(*task.Result) bool) {
		for _, w := range l.winners[phase] {
			if w.done && !yield(l.resultOf(w)) {
				return
			}
		}
	}
}

// Findings returns what the finished maps and then the reduces have found, in task order. It leaves out empty ones.
func (l *Ledger) Findings() (findings [][]byte) {
	for _, phase := range []ids.Phase{ids.Map, ids.Reduce} {
		for _, w := range l.winners[phase] {
			if w.other != nil && len(w.other.Findings) > 0 {
				findings = append(findings, w.other.Findings)
			}
		}
	}
	return findings
}

// CheckSkipped applies -skip-bad to the whole job, since each attempt knows only its own lines.
func (l *Ledger) CheckSkipped() error {
	allowed := l.Plan.Settings.SkipBad
	if l.skippedLines <= allowed {
		return nil
	}
	var lines []string
	for result := range l.Results(ids.Map) {
		lines = append(lines, result.Skipped...)
	}
	return fmt.Errorf("found at least %s, more than -skip-bad %d allows:\n  %s",
		display.Count(len(lines), "bad line"), allowed, strings.Join(lines[:min(len(lines), 10)], "\n  "))
}
