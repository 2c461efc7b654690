package task

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"mapreduce/mr/internal/base/disk"
	"mapreduce/mr/internal/base/progress"
	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/data/shuffle"
	"mapreduce/mr/internal/task/ids"
	"mapreduce/mr/internal/task/job"
)

// A Runner runs the attempts of one job, one at a time.
type Runner struct {
	Job    job.Job
	Store  input.Store
	Memory *shuffle.Memory
	Disk   disk.Disk
}

// Watched is a job whose owner, in the same process, learns of each [Failure] that is a Fault. A coordinator passes on
// only the text of a failure.
type Watched struct {
	job.Job
	OnFault func()
}

// An attempt is one run of a Spec.
type attempt struct {
	Runner
	*Spec
	user   *job.Attempt
	ws     *shuffle.Workspace
	steps  job.Steps
	rules  *shuffle.Rules
	result Result

	segments []shuffle.Segment // Spec.Segments, with paths resolved against ScratchDir
}

// Run runs one attempt and returns its result, or a non-nil Failure that says why there is none.
func (r Runner) Run(spec *Spec, meter *progress.Meter) (Result, *Failure) {
	id := spec.Attempt
	r.Disk.Volatile = r.Disk.Volatile || spec.Interim
	segments := slices.Collect(spec.Segments.All())
	for i := range segments {
		segments[i].Path = shuffle.Locate(spec.ScratchDir, segments[i].Path)
	}
	a := &attempt{
		Runner: r, Spec: spec, segments: segments,
		user: &job.Attempt{
			ID:   fmt.Sprintf("attempt_%s_0001_%c_%06d_%d", spec.RunID, id.Task.Phase.String()[0], id.Task.Index, id.Number),
			Task: id.Task.Index, IsMap: id.Task.Phase != ids.Reduce, Sample: id.Task.Phase == ids.Sample,
			Idle: len(spec.Segments) == 0 && !(spec.NoRecords && id.Task.Index == 0), Defines: spec.Defines, Timeout: spec.Timeout,
			Params: spec.Params, SkipBad: spec.SkipBad, Meter: meter, Ends: spec.Reading.Ends, TempPrefix: spec.spillPrefix(),
			Reduces: spec.Reduces,
		},
		result: Result{Counters: map[string]int64{}},
	}
	if id.Task.Phase == ids.Map {
		a.user.Ranges = spec.Ranges
	}
	for i := range spec.Sides {
		whole := input.Piece{File: &spec.Sides[i], End: spec.Sides[i].Size}
		side := input.Reader{Piece: whole, Store: r.Store, Meter: meter, Options: spec.readingOf(whole.File)}
		a.user.Sides = append(a.user.Sides, side)
	}
	a.ws = &shuffle.Workspace{Memory: r.Memory, Meter: meter, Disk: r.Disk, TempPrefix: spec.spillPrefix()}

	// Job code gets a goroutine of its own, since it may end one with runtime.Goexit.
	done := make(chan error)
	go func() {
		err := errors.New("the job ended its goroutine with runtime.Goexit")
		defer func() {
			if cause := recover(); cause != nil {
				err = job.Recovered(cause)
			}
			done <- err
		}()
		err = a.run()
	}()
	if err := cmp.Or(<-done, meter.Err()); err != nil {
		failure := a.explain(err)
		watched, isWatched := r.Job.(Watched)
		if isWatched && failure.Fault {
			watched.OnFault()
		}
		return Result{}, failure
	}
	maps.Copy(a.result.Counters, a.user.Counters())
	a.result.Counters[Spills] = a.ws.Spills
	a.result.Skipped, a.result.Stderr = a.user.Skipped, a.user.Stderr
	a.result.Findings = a.user.Findings
	for _, text := range a.user.Cautions() {
		a.result.Notes = AddNote(a.result.Notes, Note{Text: text, Caution: true})
	}
	return a.result, nil
}

func (a *attempt) run() (err error) {
	if a.steps, err = a.Job.Begin(a.user); err != nil {
		return err
	}
	rules := a.steps.Rules()
	if a.rules, rules.Partitions = &rules, a.Reduces; a.Sorted {
		rules.Partition, rules.Ranged, rules.Ranges = nil, true, a.Ranges
	}
	if a.Job.Traits().Shuffle.Groups {
		rules.GroupOf = job.GroupPrefix
	}
	if a.Job.Traits().Shuffle.KeepsKeys {
		rules.MostKeys = a.Limit
	}
	switch {
	case a.Attempt.Task.Phase == ids.Sample:
		return a.sample()
	case a.Attempt.Task.Phase == ids.Reduce:
		return a.reduce()
	case a.Reduces == 0:
		return a.mapOnly()
	}
	return a.mapAndSort()
}

func (a *attempt) explain(err error) *Failure {
	// Look for corrupt input first: it can make the job's code fail before the checksum is verified.
	if damaged := a.damagedSegments(); len(damaged) > 0 {
		return &Failure{Cause: damaged[0].Error(), Damaged: damaged}
	}
	if sys.IsDiskFull(err) {
		return &Failure{Cause: "the disk is full: " + err.Error(), Final: true}
	}
	_, isFault := errors.AsType[job.Fault](err)
	_, isOfInput := errors.AsType[*input.Error](err)
	codeChanged := errors.Is(err, job.ErrCodeChanged)
	if isFault || isOfInput || codeChanged {
		stopped := errors.Is(a.user.Meter.Err(), ErrStopped) // A reader blames its file for that too.
		return &Failure{Cause: err.Error(), Final: true, Fault: !codeChanged && !stopped}
	}
	_, final := errors.AsType[*output.UnwritableError](err)
	cause := a.user.Conceal(err.Error())
	if a.user.Position == nil || errors.Is(err, ErrStopped) {
		return &Failure{Cause: cause, Final: final}
	}
	return &Failure{Cause: "at " + a.user.Position() + "\n" + cause, Final: final}
}

// ErrStopped is the error to pass to Meter.Stop to cancel an attempt that is no longer needed.
var ErrStopped = errors.New("the attempt was stopped")

func (a *attempt) damagedSegments() (damaged []shuffle.DamageError) {
	meter := a.user.Meter
	if errors.Is(meter.Err(), ErrStopped) {
		return nil
	}
	if meter.Err() != nil {
		meter = progress.NewMeter()
	}
	for _, segment := range a.segments {
		if damage, ok := errors.AsType[*shuffle.DamageError](segment.Verify(meter)); ok {
			damaged = append(damaged, *damage)
		}
	}
	return damaged
}
