package status

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"mapreduce/mr/internal/base/progress"
	"mapreduce/mr/internal/task/ids"
	"mapreduce/mr/internal/task/task"
)

// A StepID numbers the steps of a flow from 1. 0 is the run as a whole, and also the only step of a plain job.
type StepID int

func (id StepID) name() string { return fmt.Sprintf("step %d", id) }

// qualify prefixes text with the step's name. For step 0, as in a plain job, it returns text unchanged.
func (id StepID) qualify(text string) string {
	if id == 0 {
		return text
	}
	return id.name() + ": " + text
}

// An attempt is one bar of the timeline.
type attempt struct {
	Launched
	step       StepID
	state      ids.AttemptState
	start, end time.Duration
	cause      string
	reading    progress.Reading
}

func (a attempt) took() time.Duration { return a.end - a.start }

// A step is the state of one MapReduce job within a run. Its times count from the start of the run, and Model.mu
// protects it.
type step struct {
	summary     Summary
	start, end  time.Duration
	attempts    []*attempt // in the order of launch
	running     map[ids.AttemptID]*attempt
	done        doneTasks
	partitions  []int64
	planned     Planned
	outsets     [ids.PhaseCount]outset
	experiences [ids.PhaseCount]experience
}

func newStep(id StepID, about string, state State) *step {
	counters := map[string]int64{task.Retries: 0}
	return &step{
		summary: Summary{Version: summaryVersion, Step: id, About: about, State: state, Counters: counters},
		running: map[ids.AttemptID]*attempt{},
	}
}

func (p *step) apply(r Record, now time.Duration) {
	if p.summary.State == Pending { // Any record of a step shows that it has begun.
		p.summary.State = Running
		p.start = now
	}
	switch {
	case r.Planned != nil:
		p.plan(*r.Planned)
	case r.Launched != nil:
		p.launch(*r.Launched, now)
	case r.Ended != nil:
		a := p.find(r.Ended.Attempt)
		if a == nil {
			return
		}
		r.Ended.Note = cmp.Or(r.Ended.Note, a.reading.Note)
		a.reading.Note = r.Ended.Note
		p.endAttempt(a, r.Ended.State, r.Ended.Cause, now)
	case r.Done != nil:
		p.done.add(r.Done)
		p.count(r.Done, 1)
	case r.Undone != nil:
		d := p.done.remove(*r.Undone)
		if d != nil {
			p.count(d, -1)
		}
	case r.Partitions != nil:
		p.partitions = r.Partitions
	case r.Retries != 0:
		p.summary.Counters[task.Retries] += r.Retries
	case r.Closed != nil:
		p.close(*r.Closed, now)
	}
}

func (p *step) plan(planned Planned) {
	p.planned = planned
	s := &p.summary
	s.JobID, s.Name, s.Query = planned.JobID, planned.Name, planned.Query
	s.InputFiles, s.InputBytes, s.PassedOver = planned.InputFiles, planned.InputBytes, planned.PassedOver
	s.UpToDate = planned.UpToDate
	if planned.Update {
		s.Reused = &Reused{}
	}
	for phase, total := range planned.Shape {
		s.tally(ids.Phase(phase)).Total = total
	}
}

func (p *step) launch(launched Launched, now time.Duration) {
	s := &p.summary
	a := &attempt{Launched: launched, step: s.Step, state: ids.AttemptRunning, start: now}
	p.attempts = append(p.attempts, a)
	p.running[a.Attempt] = a
	phase := a.Attempt.Task.Phase
	if !p.outsets[phase].launched {
		read, _ := s.bytesOf(phase)
		p.outsets[phase] = outset{true, now, s.tally(phase).Done, read}
	}
	if a.Attempt.Number > 1 {
		s.Counters[task.Retries]++
	}
}

func (p *step) close(closed Closed, now time.Duration) {
	p.summary.State, p.summary.Cause = closed.State, closed.Cause
	p.end = now
	for _, a := range p.running {
		p.endAttempt(a, ids.AttemptKilled, ids.CauseJobEnded, now)
	}
}

// adopt fills in the step from a stored summary, for when the step's history is not available.
func (p *step) adopt(stored Summary, start time.Duration) {
	stored.Step, stored.About = p.summary.Step, p.summary.About
	stored.Command, stored.Steps, stored.FirstStep = "", nil, nil
	if stored.Counters == nil {
		stored.Counters = map[string]int64{}
	}
	p.summary = stored
	p.start, p.end = start, start+stored.elapsed()
}

// find returns the attempt with the given id, or nil. It searches ended attempts newest first, since a second Ended
// record for an attempt comes just after the first.
func (p *step) find(id ids.AttemptID) *attempt {
	running := p.running[id]
	if running != nil {
		return running
	}
	for _, a := range slices.Backward(p.attempts) {
		if a.Attempt == id {
			return a
		}
	}
	return nil
}

func (p *step) endAttempt(a *attempt, state ids.AttemptState, cause string, now time.Duration) {
	a.state, a.cause, a.end = state, cause, now
	if state == ids.AttemptSucceeded {
		known := &p.experiences[a.Attempt.Task.Phase]
		known.attempts++
		known.took += a.took()
		known.bytes += a.Bytes
	}
	delete(p.running, a.Attempt)
}

func (p *step) count(d *Done, sign int) {
	s := &p.summary
	s.tally(d.Task.Phase).Done += sign
	if d.Restored {
		s.Restored += sign
	}
	if d.Restored && s.Reused != nil { // Copy Reused, since summaries returned earlier point to it.
		s.Reused = &Reused{s.Reused.Tasks + sign, s.Reused.Bytes + int64(sign)*d.Counters[task.MapBytesIn]}
	}
	for name, n := range d.Counters {
		s.Counters[name] += int64(sign) * n
	}
}

func (p *step) took(now time.Duration) time.Duration {
	if p.summary.State == Running {
		return now - p.start
	}
	return p.end - p.start
}

// summarize returns the step's summary without its start time and output folder, which the model fills in.
func (p *step) summarize(now time.Duration) Summary {
	s := p.summary
	s.Counters = maps.Clone(s.Counters)
	s.Seconds = seconds(p.took(now))
	for _, d := range p.done.telling() {
		s.Skipped = append(s.Skipped, d.Skipped...)
		s.Stderr.Add(d.Stderr)
		if d.Stderr.Lines > 0 {
			s.Stderr.Tasks++
		}
		for _, note := range d.Notes {
			s.Notes = task.AddNote(s.Notes, note)
		}
	}
	return s
}

func seconds(d time.Duration) float64 { return d.Round(time.Millisecond).Seconds() }

// copyAttempts returns a copy of the step's attempts, in which each running attempt has now as its end time.
func (p *step) copyAttempts(now time.Duration) []attempt {
	attempts := make([]attempt, len(p.attempts))
	for i, a := range p.attempts {
		attempts[i] = *a
		if a.state == ids.AttemptRunning {
			attempts[i].end = max(now, a.start)
		}
	}
	return attempts
}
