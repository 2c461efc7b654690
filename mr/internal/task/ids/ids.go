// Package ids names the phases, tasks and attempts of a job, and the ways in which an attempt ends.
// The scheduler, the journal and the history all speak in these terms.
package ids

import "fmt"

// A Phase is a kind of task. A phase starts only when all the phases before it are done.
type Phase uint8

// The phases. Only a sorted job has samples.
const (
	Sample Phase = iota
	Map
	Reduce

	PhaseCount // how many phases there are
)

var phaseNames = [PhaseCount]string{"sample", "map", "reduce"}

func (p Phase) String() string { return phaseNames[p] }

// MarshalText stores a phase by its name.
func (p Phase) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (p *Phase) UnmarshalText(text []byte) error {
	for phase, name := range phaseNames {
		if name == string(text) {
			*p = Phase(phase)
			return nil
		}
	}
	return fmt.Errorf("unknown phase %q", text)
}

// A Shape is the number of tasks in each phase.
type Shape [PhaseCount]int

// A TaskID names a task within its job.
type TaskID struct {
	Phase Phase
	Index int
}

func (id TaskID) String() string { return fmt.Sprintf("%v %d", id.Phase, id.Index) }

// An AttemptID names one run of a task. Numbers start at 1, so the zero value is no attempt.
type AttemptID struct {
	Task   TaskID
	Number int
}

func (id AttemptID) String() string { return fmt.Sprintf("%v.%d", id.Task, id.Number) }

// A Digest is a hash of a map's output. It shows whether a map that ran again wrote the same bytes.
type Digest string
