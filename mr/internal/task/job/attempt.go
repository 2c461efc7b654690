package job

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/base/progress"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/lines"
)

// An Attempt is what job code sees of one run of a task, and what it leaves behind.
type Attempt struct {
	ID     string // in Hadoop's format
	Task   int
	IsMap  bool
	Sample bool // it looks at part of the input, and only its keys are kept
	// Idle says that this is a reduce with no records. If the whole job has no records, the first reduce is not
	// marked idle.
	Idle    bool
	Params  map[string]string
	Defines map[string]string // Hadoop's settings
	// Timeout is how long the attempt may go without progress before it counts as stalled.
	Timeout time.Duration
	Meter   *progress.Meter
	Ends    lines.Ends
	// TempPrefix starts the path of any file that job code needs for a while.
	TempPrefix string
	// SkipBad is how many lines Map may panic on.
	SkipBad int
	// Sides has a reader for each file of the side inputs. Job code gets at them through a [SideInput].
	Sides []input.Reader
	// Reduces is the number of partitions. Ranges has the boundaries between them, in a map of a sorted job. With
	// these, a job can put many rows of one partition in one record.
	Reduces int
	Ranges  []string

	// Findings are bytes that job code may leave for whoever planned the job. They are kept with the task's result, and
	// never shown, so they may hold text of the input. Those of a sample are dropped.
	Findings []byte

	RecordsIn int64    // lines, or files, given to Map
	Skipped   []string // the lines that Map panicked on, and why
	Stderr    Stderr
	// Position is the record that job code is working on, for an error message.
	Position func() string

	mu       sync.Mutex
	cautions []string
	counters map[string]int64
	held     map[string]int64 // the current record's counts, held back in case it is skipped
}

// Stderr sums up what commands that succeeded have printed on standard error.
type Stderr struct {
	Lines int64  `json:"lines"`
	First string `json:"first,omitempty"`
}

// Add adds a later command's line count to s, and keeps the earliest first line.
func (s *Stderr) Add(later Stderr) {
	*s = Stderr{s.Lines + later.Lines, cmp.Or(s.First, later.First)}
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

// maxCautions is as many as a summary shows.
const maxCautions = 100

// Caution tells the user of something that was passed over or assumed, in no particular file. A text is shown once,
// however many tasks give it, and even by a quiet run. It is also written to _SUCCESS.
func (a *Attempt) Caution(text string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.cautions) < maxCautions && !slices.Contains(a.cautions, text) {
		a.cautions = append(a.cautions, strings.Clone(text))
	}
}

// Cautions returns the distinct texts that Caution was given, once the attempt is over.
func (a *Attempt) Cautions() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.cautions
}

// Conceal replaces each parameter's value, which may be a secret, with its name in text that the job's code
// printed. A value of only a few bytes is left, since it would be found in ordinary words too.
func (a *Attempt) Conceal(text string) string {
	const shortestSecret = 6
	longestFirst := func(x, y string) int { return cmp.Or(len(a.Params[y])-len(a.Params[x]), strings.Compare(x, y)) }
	for _, name := range slices.SortedFunc(maps.Keys(a.Params), longestFirst) {
		if value := a.Params[name]; len(value) >= shortestSecret {
			text = strings.ReplaceAll(text, value, "$"+name)
		}
	}
	return text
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
