package status

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"sync"
	"time"

	"mapreduce/mr/internal/base/progress"
	"mapreduce/mr/internal/task/ids"
	"mapreduce/mr/internal/task/job"
	"mapreduce/mr/internal/task/task"
)

// A Summary is what mr status -json prints, and, but for what is private, what _SUCCESS holds.
type Summary struct {
	Version int       `json:"version"`
	JobID   string    `json:"id"`
	Name    string    `json:"name"`
	Query   string    `json:"query,omitempty"`
	Command string    `json:"command,omitempty"`
	State   State     `json:"state"`
	Cause   string    `json:"cause,omitempty"`
	Started time.Time `json:"started"`
	Seconds float64   `json:"seconds"`
	Output  string    `json:"output"`

	Samples Tally `json:"samples,omitzero"`
	Maps    Tally `json:"maps"`
	Reduces Tally `json:"reduces"`

	InputFiles int        `json:"input_files"`
	InputBytes int64      `json:"input_bytes"`
	PassedOver PassedOver `json:"passed_over,omitzero"`
	// Restored counts the tasks that an earlier run had finished.
	Restored int `json:"restored"`
	// Reused is set for an update, and UpToDate for one that left the result as it was.
	Reused   *Reused          `json:"reused,omitempty"`
	UpToDate bool             `json:"up_to_date,omitempty"`
	Counters map[string]int64 `json:"counters"`
	Skipped  []string         `json:"skipped,omitempty"`
	// Notes tell what was found in the input files, such as their formats.
	Notes  []task.Note `json:"notes,omitempty"`
	Stderr Stderr      `json:"stderr,omitzero"`
	// FirstStep is the job that read the input, if this one reads its result.
	FirstStep *Summary `json:"first_step,omitempty"`
}

// Stderr is what the commands of some tasks printed there, though they succeeded.
type Stderr struct {
	Tasks int `json:"tasks"`
	job.Stderr
}

// Reused is the tasks that an update did not run, and the bytes of input that it did not map.
type Reused struct {
	Tasks int   `json:"tasks"`
	Bytes int64 `json:"bytes"`
}

// A Tally counts the tasks of one phase.
type Tally struct {
	Total int `json:"total"`
	Done  int `json:"done"`
}

// JSON returns the summary as it is stored and served.
func (s Summary) JSON() ([]byte, error) {
	text, err := json.MarshalIndent(s, "", "  ")
	return append(text, '\n'), err
}

// linePosition matches the start of the note on a skipped line: its file, its number and its offset.
var linePosition = regexp.MustCompile(`^.*?, offset \d+`)

// Public returns the summary as _SUCCESS holds it. Anybody who can see the result can read that file,
// so it has nothing of the input's text, and nothing that a command printed.
func (s Summary) Public() Summary {
	s.Stderr.First = ""
	s.Skipped = slices.Clone(s.Skipped)
	for i, note := range s.Skipped {
		s.Skipped[i] = linePosition.FindString(note)
	}
	if s.FirstStep != nil {
		s.FirstStep = new(s.FirstStep.Public())
	}
	return s
}

func (s *Summary) tally(p ids.Phase) *Tally {
	return [...]*Tally{ids.Sample: &s.Samples, ids.Map: &s.Maps, ids.Reduce: &s.Reduces}[p]
}

func (s Summary) elapsed() time.Duration { return time.Duration(s.Seconds * float64(time.Second)) }

// An attempt is one bar of the timeline.
type attempt struct {
	Launched
	state      ids.AttemptState
	start, end time.Duration
	cause      string
	reading    progress.Reading
}

func (a attempt) took() time.Duration { return a.end - a.start }

// A Model is all that is known of one run of a job. It is safe for concurrent use.
type Model struct {
	mu         sync.Mutex
	summary    Summary
	now        time.Duration // of the last record
	attempts   []*attempt    // in the order of launch
	running    map[ids.AttemptID]*attempt
	done       doneTasks
	partitions []int64
	planned    Planned
	lacks      string
	outsets    [ids.PhaseCount]outset
	firstStep  *Model // while that is all there is to show
}

// NewModel returns the model of a job that has yet to begin.
func NewModel() *Model {
	return &Model{
		summary: Summary{Version: Version, State: Running, Counters: map[string]int64{task.Retries: 0}},
		running: map[ids.AttemptID]*attempt{},
	}
}

// Apply adds a record to the model. It gives an Ended the note that SetProgress has brought.
func (m *Model) Apply(r Record) {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := &m.summary
	if s.State == Running {
		m.now = max(m.now, r.At)
	}
	switch {
	case r.Began != nil:
		s.Started, s.Output, s.Command, m.lacks = r.Began.Time, r.Began.Output, r.Began.Command, r.Began.Lacks
	case r.Planned != nil:
		s.JobID, s.Name, s.InputFiles, s.InputBytes = r.Planned.JobID, r.Planned.Name, r.Planned.InputFiles, r.Planned.InputBytes
		m.planned, m.firstStep, s.Query = *r.Planned, nil, r.Planned.Query
		if s.PassedOver, s.UpToDate = r.Planned.PassedOver, r.Planned.UpToDate; r.Planned.Update {
			s.Reused = &Reused{}
		}
		for phase, total := range r.Planned.Shape {
			s.tally(ids.Phase(phase)).Total = total
		}
	case r.Launched != nil:
		a := &attempt{Launched: *r.Launched, state: ids.AttemptRunning, start: m.now}
		m.attempts, m.running[a.Attempt] = append(m.attempts, a), a
		if phase := a.Attempt.Task.Phase; !m.outsets[phase].launched {
			read, _ := s.bytesOf(phase)
			m.outsets[phase] = outset{true, m.now, s.tally(phase).Done, read}
		}
		if a.Attempt.Number > 1 {
			s.Counters[task.Retries]++
		}
	case r.Ended != nil && m.find(r.Ended.Attempt) != nil:
		a := m.find(r.Ended.Attempt)
		r.Ended.Note = cmp.Or(r.Ended.Note, a.reading.Note)
		a.reading.Note = r.Ended.Note
		m.end(a, r.Ended.State, r.Ended.Cause)
	case r.FirstStep != nil:
		s.FirstStep = r.FirstStep
	case r.Done != nil:
		m.done.add(r.Done)
		m.count(r.Done, 1)
	case r.Undone != nil:
		if d := m.done.remove(*r.Undone); d != nil {
			m.count(d, -1)
		}
	case r.Partitions != nil:
		m.partitions = r.Partitions
	case r.Retries != 0:
		s.Counters[task.Retries] += r.Retries
	case r.Closed != nil:
		s.State, s.Cause = r.Closed.State, r.Closed.Cause
		for _, a := range m.running {
			m.end(a, ids.AttemptKilled, ids.CauseJobEnded)
		}
	}
}

// find need not look far for one that has ended, since an attempt ends a second time only just after the first.
func (m *Model) find(id ids.AttemptID) *attempt {
	if a := m.running[id]; a != nil {
		return a
	}
	for _, a := range slices.Backward(m.attempts) {
		if a.Attempt == id {
			return a
		}
	}
	return nil
}

func (m *Model) end(a *attempt, state ids.AttemptState, cause string) {
	a.state, a.cause, a.end = state, cause, m.now
	delete(m.running, a.Attempt)
}

func (m *Model) count(d *Done, sign int) {
	m.summary.tally(d.Task.Phase).Done += sign
	if d.Restored {
		m.summary.Restored += sign
	}
	if was := m.summary.Reused; d.Restored && was != nil { // Summaries that were handed out share the old one.
		m.summary.Reused = &Reused{was.Tasks + sign, was.Bytes + int64(sign)*d.Counters[task.MapBytesIn]}
	}
	for name, n := range d.Counters {
		m.summary.Counters[name] += int64(sign) * n
	}
}

// SetProgress notes how far a running attempt is. The history does not keep it.
func (m *Model) SetProgress(id ids.AttemptID, reading progress.Reading) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if a := m.running[id]; a != nil {
		a.reading = reading
	}
}

// Follow shows the model of a first step in this one's place, until this job is planned.
func (m *Model) Follow(firstStep *Model) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.firstStep = firstStep
}

// Summary returns how the job stands now.
func (m *Model) Summary() Summary {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := m.summary
	s.Counters = maps.Clone(s.Counters)
	s.Seconds = m.elapsed().Round(time.Millisecond).Seconds()
	if m.firstStep != nil {
		s.FirstStep = new(m.firstStep.Summary())
	}
	if s.JobID == "" && s.FirstStep != nil {
		s.Name, s.Query = s.FirstStep.Name, s.FirstStep.Query
	}
	for _, d := range m.done.telling() {
		s.Skipped = append(s.Skipped, d.Skipped...)
		if s.Stderr.Add(d.Stderr); d.Stderr.Lines > 0 {
			s.Stderr.Tasks++
		}
		for _, note := range d.Notes {
			s.Notes = task.AddNote(s.Notes, note)
		}
	}
	return s
}

// endedAt returns now for a job that is still running.
func (m *Model) endedAt() time.Time {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.summary.Started.Add(m.elapsed())
}

func (m *Model) elapsed() time.Duration {
	if m.summary.State == Running && !m.summary.Started.IsZero() {
		return max(m.now, time.Since(m.summary.Started))
	}
	return m.now
}

// allAttempts returns a copy, in which one that still runs ends now.
func (m *Model) allAttempts() []attempt {
	m.mu.Lock()
	defer m.mu.Unlock()
	attempts, now := make([]attempt, len(m.attempts)), m.elapsed()
	for i, a := range m.attempts {
		if attempts[i] = *a; a.state == ids.AttemptRunning {
			attempts[i].end = max(now, a.start)
		}
	}
	return attempts
}

// inView returns the model whose tasks are those to look at.
func (m *Model) inView() *Model {
	m.mu.Lock()
	defer m.mu.Unlock()
	return cmp.Or(m.firstStep, m)
}
