package status

import (
	"slices"
	"sync"
	"time"

	"mapreduce/mr/internal/base/progress"
	"mapreduce/mr/internal/task/ids"
)

// A Model is all that is known of one run, of a plain job or of a flow. It is safe for concurrent use.
type Model struct {
	mu     sync.Mutex
	began  Began
	ending Closed        // ending.State is Running until the run is closed
	now    time.Duration // the time of the latest record
	steps  []*step       // never empty
}

// NewModel returns the model of a run that has yet to begin.
func NewModel() *Model {
	return &Model{ending: Closed{State: Running}, steps: []*step{newStep(0, "", Running)}}
}

func (m *Model) isFlow() bool { return len(m.steps) > 1 }

// step returns the step with the given id, or nil if there is none. A plain job has only step 0, and a flow's steps
// start at 1.
func (m *Model) step(id StepID) *step {
	switch {
	case !m.isFlow() && id == 0:
		return m.steps[0]
	case m.isFlow() && id >= 1 && int(id) <= len(m.steps):
		return m.steps[id-1]
	}
	return nil
}

// Apply adds a record to the model. If r.Ended has no note, Apply sets it to the attempt's last note from
// SetProgress.
func (m *Model) Apply(r Record) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.ending.State == Running {
		m.now = max(m.now, r.At)
	}
	p := m.step(r.Step)
	switch {
	case r.Began != nil:
		m.begin(*r.Began)
	case r.Revised != nil:
		m.revise(*r.Revised)
	case r.Closed != nil && r.Step == 0:
		m.close(*r.Closed)
	case p != nil:
		p.apply(r, m.now)
	}
}

func (m *Model) begin(began Began) {
	m.began = began
	if len(began.Steps) < 2 {
		return
	}
	m.steps = nil
	m.addSteps(began.Steps)
}

// revise ignores a record that does not fit the flow, as one in a damaged history may not.
func (m *Model) revise(revised Revised) {
	if revised.Kept < 1 || revised.Kept >= len(m.steps) || len(revised.Steps) == 0 {
		return
	}
	m.steps = m.steps[:revised.Kept]
	m.addSteps(revised.Steps)
}

func (m *Model) addSteps(abouts []string) {
	for _, about := range abouts {
		m.steps = append(m.steps, newStep(StepID(len(m.steps)+1), about, Pending))
	}
}

func (m *Model) close(closed Closed) {
	m.ending = closed
	for _, p := range m.steps {
		if p.summary.State == Running {
			p.close(closed, m.now)
		}
	}
}

// SetProgress notes how far a running attempt is. The history does not keep it.
func (m *Model) SetProgress(step StepID, id ids.AttemptID, reading progress.Reading) {
	m.mu.Lock()
	defer m.mu.Unlock()
	p := m.step(step)
	if p != nil && p.running[id] != nil {
		p.running[id].reading = reading
	}
}

// Summary returns how the whole run stands now.
func (m *Model) Summary() Summary {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.summarize(m.elapsed())
}

// StepSummary returns the current summary of one step. Step 0 means the whole run, and an unknown step gives an empty
// summary.
func (m *Model) StepSummary(step StepID) Summary {
	if step == 0 {
		return m.Summary()
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	p := m.step(step)
	if p == nil {
		return Summary{}
	}
	return m.summarizeStep(p, m.elapsed())
}

func (m *Model) summarize(now time.Duration) Summary {
	s := m.lastStep().summarize(now)
	s.Step, s.About = 0, ""
	s.State, s.Cause = m.ending.State, m.ending.Cause
	s.Command, s.Output = m.began.Command, m.began.Output
	s.Started, s.Seconds = m.began.Time, seconds(now)
	if !m.isFlow() {
		return s
	}
	for _, p := range m.steps {
		s.Steps = append(s.Steps, m.summarizeStep(p, now))
	}
	s.FirstStep = new(s.Steps[0])
	for _, step := range slices.Backward(s.Steps) {
		if step.JobID != "" {
			s.Name, s.Query = step.Name, step.Query
			break
		}
	}
	return s
}

func (m *Model) summarizeStep(p *step, now time.Duration) Summary {
	s := p.summarize(now)
	if s.State != Pending {
		s.Started = m.began.Time.Add(p.start)
	}
	s.Output = ""
	if p == m.lastStep() { // The others publish nothing.
		s.Output = m.began.Output
	}
	return s
}

func (m *Model) lastStep() *step { return m.steps[len(m.steps)-1] }

// endedAt returns when the run ended, or the current time if it is still running.
func (m *Model) endedAt() time.Time {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.began.Time.Add(m.elapsed())
}

func (m *Model) elapsed() time.Duration {
	if m.ending.State == Running && !m.began.Time.IsZero() {
		return max(m.now, time.Since(m.began.Time))
	}
	return m.now
}

// A snapshot is a copy of a model at one moment, from which a text or a page is made without holding up the run.
type snapshot struct {
	whole Summary
	lacks string
	steps []stepSnapshot
}

type stepSnapshot struct {
	summary    Summary
	start      time.Duration
	stage      stage
	attempts   []attempt
	partitions []int64
	hotKey     string
}

func (m *Model) snapshot() snapshot {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := m.elapsed()
	shot := snapshot{whole: m.summarize(now), lacks: m.began.Lacks}
	for i, summary := range shot.whole.parts() {
		p := m.steps[i]
		shot.steps = append(shot.steps, stepSnapshot{
			summary:    summary,
			start:      p.start,
			stage:      m.stageOf(p, now),
			attempts:   p.copyAttempts(now),
			partitions: p.partitions,
			hotKey:     p.hotKey(),
		})
	}
	return shot
}
