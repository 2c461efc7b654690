package status

import (
	"fmt"
	"math"
	"time"

	"mapreduce/mr/internal/display"
	"mapreduce/mr/internal/schedule"
)

// Past mostBars attempts, successes that follow each other share a bar of up to
// sharedWidth percent, which keeps the page quick to make and to read.
const (
	mostBars    = 500
	sharedWidth = 0.5
)

// A timeline has a lane for each worker. Places are in percent of the job's time.
type timeline struct {
	Lanes  []lane
	Marks  []mark
	Shared bool
}

type lane struct {
	PID  int
	Bars []bar
}

type mark struct {
	X     float32
	Label string
}

// A bar is the attempt first, or count of them from first to last.
type bar struct {
	X, Width    float32
	first, last *attempt
	count       int
}

func drawTimeline(attempts []attempt, total time.Duration) timeline {
	total = max(total, time.Millisecond)
	place := func(at time.Duration) float32 { return float32(math.Round(1e5*float64(at)/float64(total)) / 1e3) }
	t := timeline{Shared: len(attempts) > mostBars}
	laneOf := map[int]int{}
	for i := range attempts {
		a := &attempts[i]
		if _, known := laneOf[a.PID]; !known {
			laneOf[a.PID], t.Lanes = len(t.Lanes), append(t.Lanes, lane{PID: a.PID})
		}
		l := &t.Lanes[laneOf[a.PID]]
		if n := len(l.Bars); n == 0 || !t.Shared || !l.Bars[n-1].canTake(a) || place(a.end)-l.Bars[n-1].X > sharedWidth {
			l.Bars = append(l.Bars, bar{X: place(a.start), first: a})
		}
		b := &l.Bars[len(l.Bars)-1]
		b.last, b.count, b.Width = a, b.count+1, max(place(a.end-b.first.start), 0.15)
	}
	for _, l := range t.Lanes {
		l.raiseProblems()
	}
	step := markStep(total)
	for at := time.Duration(0); place(at) < 96; at += step {
		t.Marks = append(t.Marks, mark{place(at), display.Duration(at)})
	}
	return t
}

// raiseProblems draws failed and lost attempts last, and wide enough to be seen however short they were.
func (l lane) raiseProblems() {
	const leastWidth = 0.4
	var plain, problems []bar
	for _, b := range l.Bars {
		if b.State() == schedule.AttemptFailed || b.State() == schedule.AttemptLost {
			b.X, b.Width = min(b.X, 100-leastWidth), max(b.Width, leastWidth)
			problems = append(problems, b)
		} else {
			plain = append(plain, b)
		}
	}
	copy(l.Bars, append(plain, problems...))
}

// markStep returns a round time that fits in total no more than eight times.
func markStep(total time.Duration) time.Duration {
	for _, unit := range []time.Duration{time.Millisecond, time.Second, time.Minute} {
		for _, n := range []time.Duration{1, 2, 5, 10, 20, 50, 100, 200, 500} {
			if (unit == time.Millisecond || n < 50) && 8*n*unit >= total {
				return n * unit
			}
		}
	}
	return (total / 8).Truncate(time.Hour) + time.Hour
}

func (b bar) canTake(a *attempt) bool {
	return b.State() == schedule.AttemptSucceeded && a.state == b.State() && a.Attempt.Task.Phase == b.Phase()
}

func (b bar) Phase() schedule.Phase        { return b.first.Attempt.Task.Phase }
func (b bar) State() schedule.AttemptState { return b.first.state }

// Label is empty for a bar too narrow to hold it.
func (b bar) Label() string {
	label := fmt.Sprint(b.first.Attempt.Task.Index)
	if b.State() != schedule.AttemptSucceeded && b.State() != schedule.AttemptRunning && b.Width > 9 {
		label += " " + string(b.State())
	}
	if b.count > 1 || b.Width < 1+0.9*float32(len(label)) {
		return ""
	}
	return label
}

func (b bar) Title() string {
	a, took := b.first, display.Duration(b.last.end-b.first.start)
	if b.count > 1 {
		return fmt.Sprintf("%d attempts, from %v to %v: succeeded, %s", b.count, a.Attempt.Task, b.last.Attempt.Task, took)
	}
	title := fmt.Sprintf("%s: %s, %s, %s to read", a.name(), a.state, took, display.Bytes(a.Bytes))
	for _, more := range []string{a.Input, a.cause} {
		if more != "" {
			title += "\n" + display.Text(more)
		}
	}
	return title
}
