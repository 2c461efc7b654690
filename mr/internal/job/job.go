// Package job puts the user's code, Go functions or shell commands, behind one interface.
package job

import (
	"fmt"
	"strings"
	"sync"

	"mapreduce/mr/internal/display"
	"mapreduce/mr/internal/input"
	"mapreduce/mr/internal/output"
	"mapreduce/mr/internal/progress"
	"mapreduce/mr/internal/shuffle"
)

// A Kind says how a job takes its input.
type Kind string

// The kinds of job.
const (
	FileJob    Kind = "file"
	LineJob    Kind = "line"
	CommandJob Kind = "command"
)

// Traits are all that a coordinator learns of a job.
type Traits struct {
	Name string
	Kind Kind
	// Digest changes when the code does. It is empty if the code is not known.
	Digest string

	Combines, Reduces, Partitions, Groups bool
}

// A Job is called from one goroutine at a time. Its methods may panic with the
// user's code; see [Recovered].
type Job interface {
	Traits() Traits
	// Rules describe the map output. ranges is nil unless ranged is set.
	Rules(partitions int, ranged bool, ranges []string) *shuffle.Rules
	// ResultType is the type of the values that Reduce writes.
	ResultType() shuffle.ValueType

	// Setup comes first in every attempt.
	Setup(*Attempt) error
	// Map emits the records of one piece of input.
	Map(*Attempt, input.Reader, Sink) error
	// Reduce writes the results of one partition.
	Reduce(*Attempt, *shuffle.Stream, *output.Writer) error
}

// A Sink takes records, by the function that suits the job's values. One that
// fails stops the attempt's meter.
type Sink struct {
	String func(key, value string)
	Number func(key string, value shuffle.Number)
	// Settle, if set, makes the sink let go of the strings that it was given.
	Settle func()
}

func (s Sink) endBlock() {
	if s.Settle != nil {
		s.Settle()
	}
}

// An Attempt is what job code sees of one run of a task, and what it leaves behind.
type Attempt struct {
	ID     string // as Hadoop spells it
	Task   int
	IsMap  bool
	Sample bool // it looks at part of the input, and only its keys are kept
	Params map[string]string
	Meter  *progress.Meter
	// SkipBad is how many lines Map may panic on.
	SkipBad int

	RecordsIn int64    // lines, or files, given to Map
	Skipped   []string // the lines that Map panicked on, and why
	// Position is the record that job code is working on, for an error message.
	Position func() string

	mu       sync.Mutex
	counters map[string]int64
	held     map[string]int64 // what this line has counted, while it may yet be skipped
}

// EnginePrefix starts the name of each of the engine's own counters.
const EnginePrefix = "mr."

const maxCounters = 10_000

// Count adds to one of the job's counters.
func (a *Attempt) Count(name string, delta int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.counters == nil {
		a.counters = map[string]int64{}
	}
	counters := a.counters
	if a.held != nil {
		counters = a.held
	}
	if _, known := counters[name]; !known {
		if strings.HasPrefix(name, EnginePrefix) {
			a.Meter.Stop(fmt.Errorf("counter %s: names that start with %q are the engine's own", display.Excerpt(name), EnginePrefix))
		}
		if len(counters) >= maxCounters {
			a.Meter.Stop(fmt.Errorf("the job uses more than %s in one task; emit such counts as records", display.Count(maxCounters, "counter")))
		}
	}
	counters[name] += delta
}

// Counters returns what the job counted, once the attempt is over.
func (a *Attempt) Counters() map[string]int64 {
	a.mu.Lock()
	defer a.mu.Unlock()
	counters := map[string]int64{}
	for name, n := range a.counters {
		counters[display.Line(name)] += n // A summary is JSON, so names must be text.
	}
	return counters
}

// holdCounts runs mapLine, and keeps what it counted only if it returns true.
func (a *Attempt) holdCounts(held map[string]int64, mapLine func() bool) bool {
	a.held = held
	ok := mapLine()
	a.held = nil
	for name, n := range held {
		if ok {
			a.Count(name, n)
		}
	}
	clear(held)
	return ok
}

// writeValues writes every value under its key, for a job with no reduce step.
func writeValues(in *shuffle.Stream, out *output.Writer, grouped bool) error {
	for in.NextKey() {
		order, key := in.Key(), in.Key()
		if grouped {
			_, key = splitGrouped(order)
		}
		for value, ok := in.NextValue(); ok; value, ok = in.NextValue() {
			out.WriteOrdered(order, key, value)
		}
	}
	return in.Err()
}
