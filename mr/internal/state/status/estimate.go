package status

import (
	"slices"
	"time"

	"mapreduce/mr/internal/task/ids"
)

// An experience totals the time and input bytes of a phase's successful attempts in this run.
type experience struct {
	attempts int
	took     time.Duration
	bytes    int64
}

// expect estimates the seconds that a task with the given input size will take. The estimate is never below the
// average, since starting a command may take longer than processing a small input.
func (e experience) expect(bytes int64) float64 {
	average := e.took.Seconds() / float64(e.attempts)
	if e.bytes == 0 {
		return average
	}
	return max(average, e.took.Seconds()*float64(bytes)/float64(e.bytes))
}

// commandsLeft returns the seconds that a phase of commands still needs, or 0 if that is not known. It goes only
// by the tasks that have finished, since a command may take all its input at once and then work for an hour.
func (p *step) commandsLeft(phase ids.Phase, now time.Duration) float64 {
	known := p.experiences[phase]
	if known.attempts == 0 {
		return 0
	}
	oldest := map[ids.TaskID]*attempt{}
	for id, a := range p.running {
		rival := oldest[id.Task]
		if id.Task.Phase == phase && (rival == nil || a.start < rival.start) {
			oldest[id.Task] = a
		}
	}
	read, size := p.summary.bytesOf(phase)
	waitingBytes := size - read
	var freeIn []float64 // for each worker
	for _, a := range oldest {
		freeIn = append(freeIn, max(known.expect(a.Bytes)-(now-a.start).Seconds(), 0))
		waitingBytes -= a.Bytes
	}
	if len(freeIn) == 0 {
		freeIn = []float64{0}
	}
	slices.Sort(freeIn)
	longest := freeIn[len(freeIn)-1]
	tally := p.summary.tally(phase)
	waiting := tally.Total - tally.Done - len(oldest)
	if waiting <= 0 {
		return longest
	}
	// The workers take the waiting tasks in turn, and the phase ends with the last of them.
	rounds := (waiting-1)/len(freeIn) + 1
	lastWorker := (waiting - 1) % len(freeIn)
	return max(longest, freeIn[lastWorker]+float64(rounds)*known.expect(waitingBytes/int64(waiting)))
}
