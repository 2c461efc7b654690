package status

import (
	"fmt"
	"math"
	"time"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/task/ids"
)

// Past mostBars attempts, successes that follow each other share a bar of up to
// sharedWidth percent, which keeps the page quick to make and to read.
const (
	mostBars    = 500
	sharedWidth = 0.5
)

// A timeline has a lane for each worker. Places are in percent of the job's time.
type timeline struct {
	Spans  []span
	Lanes  []lane
	Marks  []mark
	Shared bool
}

// A span is the time for which a step of a flow ran.
type span struct {
	Name     string
	State    State
	X, Width float32
}

type lane struct {
	PID  int
	Bars []bar
}

type mark struct {
	X     float32
	Label string
}

// A bar draws one attempt, or count consecutive attempts from first to last.
type bar struct {
	X, Width    float32
	first, last *attempt
	count       int
	Crowd       crowd
}

// A crowd is a group of bars for retried, failed or lost attempts that start so close together that they would
// overlap. The style sheet sets them side by side, so that each stays visible.
type crowd struct {
	X             float32 // the position of the crowd's first bar
	Before, After int     // how many of the crowd's bars come before and after this bar
}

func percent(part, total time.Duration) float32 {
	return float32(math.Round(1e5*float64(part)/float64(max(total, time.Millisecond))) / 1e3)
}

func drawSpans(steps []stepSnapshot, total time.Duration) (spans []span) {
	for _, step := range steps {
		s := step.summary
		if s.Step != 0 && s.State != Pending {
			x := percent(step.start, total)
			spans = append(spans, span{s.Step.name(), s.State, x, min(percent(s.elapsed(), total), 100-x)})
		}
	}
	return spans
}

func drawTimeline(attempts []attempt, total time.Duration) timeline {
	total = max(total, time.Millisecond)
	place := func(at time.Duration) float32 { return percent(at, total) }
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
		l.findCrowds()
	}
	step := markStep(total)
	for at := time.Duration(0); place(at) < 88; at += step {
		t.Marks = append(t.Marks, mark{place(at), display.Duration(at)})
	}
	return t
}

func (l lane) findCrowds() {
	const leastWidth, mostCrowded = 5, 8 // leastWidth, in percent, is about a fingertip on a narrow screen.
	var members []*bar
	for i := range l.Bars {
		b := &l.Bars[i]
		if !b.IsRetry() && b.State() != ids.AttemptFailed && b.State() != ids.AttemptLost {
			continue
		}
		if n := len(members); n == mostCrowded || n > 0 && b.X > members[0].X+leastWidth*float32(n) {
			members = nil
		}
		members = append(members, b)
		for place, member := range members {
			member.Crowd = crowd{members[0].X, place, len(members) - 1 - place}
		}
	}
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
	bothSucceeded := b.State() == ids.AttemptSucceeded && a.state == ids.AttemptSucceeded
	neitherIsRetry := !b.IsRetry() && a.Attempt.Number == 1
	return bothSucceeded && neitherIsRetry && a.step == b.first.step && a.Attempt.Task.Phase == b.Phase()
}

func (b bar) Phase() ids.Phase        { return b.first.Attempt.Task.Phase }
func (b bar) State() ids.AttemptState { return b.first.state }
func (b bar) IsRetry() bool           { return b.first.Attempt.Number > 1 }

// ID stays the same from one refresh to the next, so that the bar keeps the focus.
func (b bar) ID() string {
	a := b.first
	return a.step.idPrefix() + fmt.Sprintf("%v-%d-%d", b.Phase(), a.Attempt.Task.Index, a.Attempt.Number)
}

// Label returns the text inside the bar, or "" if the bar is too narrow or stands for several attempts.
func (b bar) Label() string {
	label := fmt.Sprint(b.first.Attempt.Task.Index)
	if b.State() != ids.AttemptSucceeded && b.State() != ids.AttemptRunning && b.Width > 9 {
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
		const format = "%d attempts, from %v to %v: succeeded, %s"
		return a.step.qualify(fmt.Sprintf(format, b.count, a.Attempt.Task, b.last.Attempt.Task, took))
	}
	title := fmt.Sprintf("%s: %s, %s, %s to read", a.name(), a.state, took, display.Bytes(a.Bytes))
	for _, more := range []string{a.why(), a.Input, a.reading.Note, a.cause} {
		if more != "" {
			title += "\n" + display.Text(more)
		}
	}
	return title
}
