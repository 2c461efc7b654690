package status

import (
	"encoding/json"
	"regexp"
	"slices"
	"time"

	"mapreduce/mr/internal/task/ids"
	"mapreduce/mr/internal/task/job"
	"mapreduce/mr/internal/task/task"
)

// summaryVersion is the format of the summary.
const summaryVersion = 1

// A Summary is what mr status -json prints, and, but for what is private, what _SUCCESS holds.
// The tasks and counters of a flow are those of its last step.
type Summary struct {
	Version int       `json:"version"`
	JobID   string    `json:"id"`
	Name    string    `json:"name"`
	Query   string    `json:"query,omitempty"`
	Command string    `json:"command,omitempty"`
	State   State     `json:"state"`
	Cause   string    `json:"cause,omitempty"`
	Started time.Time `json:"started,omitzero"`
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

	// Step and About are set in the summary of one step of a flow.
	Step  StepID `json:"step,omitempty"`
	About string `json:"about,omitempty"`
	// Steps and FirstStep are set in the summary of a whole flow. FirstStep repeats Steps[0], for older readers that
	// expect at most two steps.
	Steps     []Summary `json:"steps,omitempty"`
	FirstStep *Summary  `json:"first_step,omitempty"`
}

// Stderr summarises what the commands of successful tasks printed on standard error.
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
	if s.Step != 0 && s.State == Running {
		s.State = Succeeded // The file is written just before the last step is closed.
	}
	s.Steps = slices.Clone(s.Steps)
	for i, step := range s.Steps {
		s.Steps[i] = step.Public()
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

// parts returns the steps of a flow, or else the job itself.
func (s Summary) parts() []Summary {
	if len(s.Steps) == 0 {
		return []Summary{s}
	}
	return s.Steps
}
