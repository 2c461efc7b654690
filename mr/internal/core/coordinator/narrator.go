package coordinator

import (
	"fmt"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/core/schedule"
	"mapreduce/mr/internal/task/ids"
)

// maxRetriesShown is how many retries of one kind are printed,
// so that a broken job does not flood the terminal.
const maxRetriesShown = 5

// A narrator says in words why a task is given out again.
type narrator struct {
	say  func(string)
	told map[ids.ReasonKind]int // how many retries of each kind there have been
}

func (n narrator) tell(e schedule.Launch) {
	var story string
	switch r := e.Reason; r.Kind {
	case ids.Stalled:
		story = fmt.Sprintf("no progress for %s on worker %d; also given", display.Duration(r.After), r.Worker)
	case ids.Straggling:
		story = fmt.Sprintf("far slower than its peers, after %s on worker %d; also given",
			display.Duration(r.After), r.Worker)
	case ids.WorkerLost:
		story = fmt.Sprintf("lost with worker %d; given", r.Worker)
	case ids.Failed:
		story = fmt.Sprintf("failed on worker %d; given", r.Worker)
	case ids.OutputLost:
		story = "its output is missing or damaged; given"
	case ids.InputChanged:
		story = "a map that it reads has run again; given"
	default:
		return // It is the task's first attempt.
	}
	line := fmt.Sprintf("%v: %s to worker %d", e.Attempt.Task, story, e.Worker)
	n.told[e.Reason.Kind]++
	switch count := n.told[e.Reason.Kind]; {
	case count < maxRetriesShown:
		n.say(line)
	case count == maxRetriesShown:
		n.say(line + " (more like this are only in mr report)")
	}
}
