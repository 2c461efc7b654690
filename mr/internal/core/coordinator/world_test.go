package coordinator

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"mapreduce/mr/event"
	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/base/progress"
	"mapreduce/mr/internal/core/ledger"
	"mapreduce/mr/internal/core/protocol"
	"mapreduce/mr/internal/core/schedule"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/shuffle"
	"mapreduce/mr/internal/state/journal"
	"mapreduce/mr/internal/state/plan"
	"mapreduce/mr/internal/state/status"
	"mapreduce/mr/internal/task/ids"
	"mapreduce/mr/internal/task/task"
)

const (
	tick    = time.Second
	timeout = 10 * tick
)

// A world stands in for all that is around a core: the dispatcher, the clock, the workers and the disk.
type world struct {
	*run
	t      *testing.T
	seed   uint64
	random *rand.Rand
	seen   map[string]int
	tell   func(string) // if set, gets the story

	shape      ids.Shape
	policy     schedule.Policy
	repeatable bool       // a map always writes the same
	edition    uint32     // unless a story changes this
	duration   func() int // of an attempt, in ticks after the first
	faults     []fault
	faulted    bool

	now     time.Duration
	workers []*worker
	lastID  schedule.WorkerID
	files   map[string]*file
	journal []byte
}

// A run is the life of one coordinator.
type run struct {
	core           *core
	queue, delayed []event.Event
	outcome        schedule.JobState
	observations
}

// A file is what an attempt wrote.
type file struct {
	content uint32
	ranges  []string // that a map cut its keys by
	read    []uint32 // by a reduce: the content of each map's file
	lost    bool
}

type worker struct {
	id      schedule.WorkerID
	spec    *task.Spec // nil while it is free
	left    int        // ticks of work
	aborted bool
	hung    bool // for good, and deaf to an abort
}

func newWorld(t *testing.T, shape ids.Shape) *world {
	return &world{
		t: t, random: rand.New(rand.NewPCG(1, 1)), seen: map[string]int{},
		shape: shape, repeatable: true, duration: func() int { return 1 },
		policy: schedule.Policy{Timeout: timeout, GiveUp: 1000 * timeout}, files: map[string]*file{},
		journal: journal.Record{Header: &journal.Header{Version: journal.Version}}.Append(nil),
	}
}

func (w *world) failf(format string, args ...any) {
	w.t.Helper()
	w.t.Fatalf("seed %d, at %v: %s\nreplay it: go test ./mr/internal/core/coordinator -run Simulation -v -seed %[1]d",
		w.seed, w.now, fmt.Sprintf(format, args...))
}

func (w *world) say(format string, args ...any) {
	if w.tell != nil {
		w.tell(fmt.Sprintf("%4v  %s", w.now, fmt.Sprintf(format, args...)))
	}
}

func (w *world) post(e event.Event) { w.queue = append(w.queue, e) }

// startCoordinator resumes from the journal, with new workers.
func (w *world) startCoordinator(workers int) {
	past, err := journal.Replay(w.journal)
	if err != nil {
		w.failf("%v", err)
	}
	w.journal, w.run, w.workers = past.Encode(), &run{observations: w.observe(past)}, nil
	tasks := &plan.Plan{
		Settings: task.Settings{Options: task.Options{Reduces: w.shape[ids.Reduce]}},
		Maps:     make([]input.Split, w.shape[ids.Map]),
	}
	if !past.HasRanges {
		tasks.Samples = make([]input.Split, w.shape[ids.Sample])
	}
	w.say("a coordinator starts, and finds %s finished in the journal", display.Count(len(past.Finished), "task"))
	w.core = newCore(w.policy, ledger.New(ledger.Job{Plan: tasks}, past, w), w.post, w,
		func(line string) { w.say("the user reads %q", line) }, func(e schedule.JobEnded) { w.outcome = e.State })
	w.post(schedule.Tick{At: w.now})
	w.core.begin()
	for range workers {
		w.addWorker()
	}
}

// Journal, History and Progress make the world a ledger.Recorder.
func (w *world) Journal(r journal.Record) {
	w.journal = r.Append(w.journal)
	w.checkJournal(r)
}
func (w *world) History(status.Record)                    {}
func (w *world) Progress(ids.AttemptID, progress.Reading) {}

func (w *world) assign(id schedule.WorkerID, spec *task.Spec) protocol.PID {
	if wk := w.worker(id); wk != nil {
		*wk = worker{id: id, spec: spec, left: w.duration(), hung: wk.hung}
	}
	return protocol.PID(id)
}

func (w *world) abort(id schedule.WorkerID, attempt ids.AttemptID) {
	if wk := w.worker(id); wk != nil && wk.spec != nil && wk.spec.Attempt == attempt {
		wk.aborted = true
	}
}

func (w *world) addWorker() {
	w.lastID++
	w.workers = append(w.workers, &worker{id: w.lastID})
	w.post(schedule.WorkerEvent{Worker: w.lastID, At: w.now})
}

func (w *world) worker(id schedule.WorkerID) *worker {
	if i := slices.IndexFunc(w.workers, func(wk *worker) bool { return wk.id == id }); i >= 0 {
		return w.workers[i]
	}
	return nil
}

// handle plays the dispatcher for up to n events.
func (w *world) handle(n int) {
	for ; n > 0 && len(w.queue) > 0; n-- {
		e := w.queue[0]
		w.queue = w.queue[1:]
		w.narrate(e)
		w.check(e)
		if err := w.core.handle(e); err != nil {
			w.failf("%+v: %v", e, err)
		}
	}
	if len(w.queue) == 0 {
		w.checkAtRest()
	}
	if len(w.queue) == 0 && w.outcome != "" && w.outcome != schedule.JobSucceeded {
		w.startCoordinator(1 + w.random.IntN(4)) // The user runs the same command again.
	}
}

func (w *world) settle() { w.handle(10_000) }

func (w *world) passTime() {
	if !w.faulted {
		w.settle() // A queue that lags for ticks on end is a fault too.
	}
	w.now += tick
	for _, wk := range w.workers {
		switch {
		case wk.spec == nil || wk.hung:
		case wk.aborted:
			w.free(wk)
		case wk.left == 0:
			w.post(w.finish(wk))
			w.free(wk)
		default:
			wk.left--
			w.post(progressed{Attempt: wk.spec.Attempt, At: w.now})
		}
	}
	w.delayed = slices.DeleteFunc(w.delayed, func(e event.Event) bool {
		due := w.random.IntN(4) == 0
		if due {
			w.post(e)
		}
		return due
	})
	w.post(schedule.Tick{At: w.now})
}

func (w *world) free(wk *worker) {
	*wk = worker{id: wk.id}
	w.post(schedule.WorkerEvent{Worker: wk.id, At: w.now})
}

// finish does a worker's work, and returns its report.
func (w *world) finish(wk *worker) reported {
	id, name := wk.spec.Attempt, fmt.Sprint("file-", len(w.files))
	report := reported{Attempt: id, At: w.now, result: &task.Result{}}
	f := &file{content: uint32(id.Task.Index) + w.edition, ranges: wk.spec.Ranges}
	if !w.repeatable {
		f.content = w.random.Uint32N(3)
	}
	var damaged []shuffle.DamageError
	for segment := range wk.spec.Segments.All() {
		f.read = append(f.read, w.files[segment.Path].content)
		if w.files[segment.Path].lost {
			damaged = append(damaged, shuffle.DamageError{Path: segment.Path, Cause: "is missing"})
		}
	}
	if damaged != nil {
		report.failure = &task.Failure{Cause: damaged[0].Error(), Damaged: damaged}
		return report
	}
	w.files[name], report.result.Intermediate.Path = f, name
	switch id.Task.Phase {
	case ids.Sample:
		report.result.Sample = shuffle.Sample{Keys: []string{"a", "b", "c" + name, "d" + name}, Seen: 4}
	case ids.Map:
		for partition := range wk.spec.Reduces {
			span := shuffle.Span{Partition: partition, Checksum: f.content}
			report.result.Intermediate.Spans = append(report.result.Intermediate.Spans, span)
		}
	}
	return report
}
