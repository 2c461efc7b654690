package job

import (
	"fmt"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/shuffle"
)

// Skip passes over a bad record, or stops the attempt if -skip-bad allows no more.
// where names the record. A sample passes over any number, and leaves them to the maps.
func (a *Attempt) Skip(where func() string, brief string, cause func() error) {
	switch {
	case a.Sample:
	case len(a.Skipped) < a.SkipBad:
		a.Skipped = append(a.Skipped, fmt.Sprintf("%s: %s", where(), display.Line(brief)))
	case a.SkipBad == 0:
		a.Meter.Stop(cause())
	default:
		a.Meter.Stop(fmt.Errorf("more lines are bad than -skip-bad %d allows; the next one gave %w", a.SkipBad, cause()))
	}
}

// A Guard holds back what Map emits and counts for one record, so that a record on which it panics leaves no trace.
type Guard struct {
	attempt *Attempt
	sink    Sink
	where   func() string
	records []heldRecord
	counts  map[string]int64
}

type heldRecord struct {
	key, text string
	number    shuffle.Number
	isNumber  bool
}

// NewGuard returns a guard in front of a sink. where names the record that Map is given.
func NewGuard(a *Attempt, sink Sink, where func() string) *Guard {
	return &Guard{attempt: a, sink: sink, where: where, counts: map[string]int64{}}
}

// Sink returns the sink that Map must emit to.
func (g *Guard) Sink() Sink {
	return Sink{
		String: func(key, value string) { g.records = append(g.records, heldRecord{key: key, text: value}) },
		Number: func(key string, n shuffle.Number) {
			g.records = append(g.records, heldRecord{key: key, number: n, isNumber: true})
		},
	}
}

// Try runs Map on one record, and passes on what it emitted and counted unless it panics.
func (g *Guard) Try(mapRecord func()) {
	g.records = g.records[:0]
	clear(g.counts)
	if !g.survives(mapRecord) {
		return
	}
	for name, n := range g.counts {
		g.attempt.Count(name, n)
	}
	for _, r := range g.records {
		if r.isNumber {
			g.sink.Number(r.key, r.number)
		} else {
			g.sink.String(r.key, r.text)
		}
	}
}

func (g *Guard) survives(mapRecord func()) (survived bool) {
	g.attempt.held = g.counts
	defer func() {
		g.attempt.held = nil
		if cause := recover(); cause != nil {
			g.attempt.Skip(g.where, g.attempt.Conceal(fmt.Sprint(cause)), func() error { return Recovered(cause) })
		}
	}()
	mapRecord()
	return true
}
