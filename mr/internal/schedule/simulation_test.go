package schedule_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"mapreduce/mr/event"
	"mapreduce/mr/internal/journal"
	. "mapreduce/mr/internal/schedule"
	"mapreduce/mr/internal/shuffle"
)

var (
	seeds    = flag.Uint64("seeds", 3000, "how many seeds to simulate")
	onlySeed = flag.Int64("seed", -1, "simulate this seed alone, and log its events")
)

// TestSimulation runs the real scheduler and journal replay in a world that one
// seed decides. The world's checks are in check_test.go, its faults in faults_test.go.
func TestSimulation(t *testing.T) {
	if *onlySeed >= 0 {
		newWorld(t, uint64(*onlySeed), map[string]int{}).simulate()
		return
	}
	seen := map[string]int{}
	for seed := range *seeds {
		newWorld(t, seed, seen).simulate()
	}
	t.Log(seen)
	for _, wanted := range []string{
		"crash", "hang", "slow", "lost report", "late report", "duplicate report", "lost output", "job error", "restart", "kill",
		"backup", "other output", "resumed task", "cap reached",
	} {
		if seen[wanted] == 0 && *seeds >= 1000 {
			t.Errorf("no seed came to %q, so the simulation says nothing about it", wanted)
		}
	}
}

const (
	tick    = time.Second
	timeout = 10 * tick
)

// A file is what an attempt wrote.
type file struct {
	name    string
	content uint32
	read    []uint32 // by a reduce: the content of each map's file
	lost    bool
}

func (f *file) record(id TaskID) *journal.Finished {
	return &journal.Finished{Task: id, Intermediate: f.name, Spans: []shuffle.Span{{Checksum: f.content}}}
}

type worker struct {
	id      WorkerID
	attempt AttemptID // zero while it is free
	inputs  []winner
	left    int // ticks of work
	aborted bool
	hung    bool // for good, and deaf to an abort
}

type winner struct {
	AttemptID
	*file
}

// A run is the life of one coordinator.
type run struct {
	scheduler *Scheduler
	queue     []event.Event
	delayed   []event.Event
	reports   map[AttemptID]*file
	winners   map[TaskID]winner
	running   map[AttemptID]WorkerID
	ended     map[AttemptID]AttemptState
	bad       map[TaskID]map[AttemptState]int
	outcome   JobState
}

type world struct {
	*run
	t      *testing.T
	seed   uint64
	random *rand.Rand
	seen   map[string]int

	shape      Shape
	policy     Policy
	repeatable bool // a map always writes the same
	faults     []fault
	faulted    bool

	now     time.Duration
	workers []*worker
	lastID  WorkerID
	files   []*file
	journal []byte
}

func newWorld(t *testing.T, seed uint64, seen map[string]int) *world {
	r := rand.New(rand.NewPCG(seed, 0))
	w := &world{
		t: t, seed: seed, random: r, seen: seen, repeatable: r.IntN(2) == 0,
		shape:  Shape{Sample: r.IntN(2) * r.IntN(3), Map: r.IntN(7), Reduce: r.IntN(5)},
		policy: Policy{Timeout: timeout, GiveUp: []time.Duration{2 * timeout, 1000 * timeout}[r.IntN(2)]},
	}
	for _, f := range faults {
		if r.IntN(2) == 0 && seed%10 != 0 {
			w.faults = append(w.faults, f)
		}
	}
	w.log(journal.Record{Header: &journal.Header{Version: journal.Version}})
	return w
}

func (w *world) failf(format string, args ...any) {
	w.t.Helper()
	w.t.Fatalf("seed %d, at %v: %s\nreplay it: go test ./mr/internal/schedule -run Simulation -seed %[1]d", w.seed, w.now, fmt.Sprintf(format, args...))
}

func (w *world) post(e event.Event) { w.queue = append(w.queue, e) }

func (w *world) log(r journal.Record) {
	line, err := r.Encode()
	if err != nil {
		w.failf("%v", err)
	}
	w.journal = append(w.journal, line...)
}

func (w *world) simulate() {
	w.startCoordinator()
	rate := 1 + w.random.IntN(12)
	for range w.random.IntN(150) {
		for range 3 {
			if len(w.faults) > 0 && w.random.IntN(3*rate) < 2 {
				w.inject(w.faults[w.random.IntN(len(w.faults))])
			}
			w.handle(w.random.IntN(8)) // so that faults fall between any two events
		}
		w.passTime()
	}

	// Faults stop. Hung workers stay, and one healthy worker must be enough, long before GiveUp.
	w.faults = nil
	w.addWorker()
	for deadline := w.now + 60*timeout; w.outcome != JobSucceeded; w.passTime() {
		if w.now > deadline {
			w.failf("the job has not ended, though faults have stopped")
		}
		w.handle(10_000)
	}
}

// startCoordinator resumes from the journal, with new workers.
func (w *world) startCoordinator() {
	past, err := journal.Replay(w.journal)
	if err != nil {
		w.failf("%v", err)
	}
	w.journal = w.journal[:past.Length]
	w.run = &run{
		reports: map[AttemptID]*file{}, winners: map[TaskID]winner{}, running: map[AttemptID]WorkerID{},
		ended: map[AttemptID]AttemptState{}, bad: map[TaskID]map[AttemptState]int{},
	}
	w.scheduler = New(w.policy, w.post)
	for id, finished := range past.Finished {
		index, _ := strconv.Atoi(finished.Intermediate)
		w.winners[id] = winner{AttemptID{Task: id}, w.files[index]}
		w.seen["resumed task"]++
	}
	w.post(Tick{At: w.now})
	w.post(JobEvent{Kind: JobInit, Shape: w.shape, Finished: past.Digests()})
	w.workers = nil
	for range 1 + w.random.IntN(4) {
		w.addWorker()
	}
}

func (w *world) addWorker() {
	w.lastID++
	w.workers = append(w.workers, &worker{id: w.lastID})
	w.post(WorkerEvent{Worker: w.lastID, At: w.now})
}

// handle plays the dispatcher for up to n events, and what a coordinator does with each.
func (w *world) handle(n int) {
	for ; n > 0 && len(w.queue) > 0; n-- {
		e := w.queue[0]
		w.queue = w.queue[1:]
		if *onlySeed >= 0 {
			w.t.Logf("%v %s %+v", w.now, e.Type(), e)
		}
		w.check(e)
		if slices.Contains(Inputs, e.Type()) {
			if err := w.scheduler.Handle(e); err != nil {
				w.failf("%+v: %v", e, err)
			}
		} else {
			w.act(e)
		}
	}
	if len(w.queue) == 0 {
		w.checkAtRest()
	}
	if len(w.queue) == 0 && w.outcome != "" {
		w.checkEnd()
		if w.outcome != JobSucceeded {
			w.startCoordinator() // The user runs the same command again.
		}
	}
}

func (w *world) act(e event.Event) {
	switch e := e.(type) {
	case Launch:
		w.running[e.Attempt] = e.Worker
		if wk := w.worker(e.Worker); wk != nil {
			*wk = worker{id: wk.id, attempt: e.Attempt, left: w.random.IntN(4), hung: wk.hung}
			if e.Attempt.Task.Phase == Reduce {
				wk.inputs = w.mapWinners()
			}
		}
	case AttemptEnded:
		delete(w.running, e.Attempt)
		w.ended[e.Attempt] = e.State
		w.blame(e.Attempt.Task, e.State)
		if wk := w.worker(e.Worker); wk != nil && wk.attempt == e.Attempt {
			wk.aborted = true
		}
	case TaskDone:
		id, f := e.Winner.Task, w.reports[e.Winner]
		if w.winners[id] = (winner{e.Winner, f}); id.Phase != Sample {
			w.log(journal.Record{Finished: f.record(id)})
		}
	case TaskUndone:
		if w.winners[e.Task].lost {
			w.blame(e.Task, AttemptLost)
		} else {
			w.seen["other output"]++
		}
		delete(w.winners, e.Task)
	case Publish:
		w.post(JobEvent{Kind: JobPublished})
	case JobEnded:
		w.outcome = e.State
	}
}

func (w *world) blame(id TaskID, state AttemptState) {
	if w.bad[id] == nil {
		w.bad[id] = map[AttemptState]int{}
	}
	w.bad[id][state]++
}

func (w *world) mapWinners() []winner {
	all := slices.DeleteFunc(slices.Collect(maps.Values(w.winners)), func(win winner) bool { return win.Task.Phase != Map })
	slices.SortFunc(all, func(a, b winner) int { return a.Task.Index - b.Task.Index })
	return all
}

func (w *world) worker(id WorkerID) *worker {
	if i := slices.IndexFunc(w.workers, func(wk *worker) bool { return wk.id == id }); i >= 0 {
		return w.workers[i]
	}
	return nil
}

func (w *world) passTime() {
	if !w.faulted {
		w.handle(10_000) // A queue that lags for ticks on end is a fault too.
	}
	w.now += tick
	for _, wk := range w.workers {
		switch {
		case wk.attempt.Number == 0 || wk.hung:
		case wk.aborted:
			w.free(wk)
		case wk.left == 0:
			w.post(w.finish(wk))
			w.free(wk)
		default:
			wk.left--
			w.post(AttemptEvent{Kind: AttemptProgress, Attempt: wk.attempt, At: w.now})
		}
	}
	w.delayed = slices.DeleteFunc(w.delayed, func(e event.Event) bool {
		due := w.random.IntN(4) == 0
		if due {
			w.post(e)
		}
		return due
	})
	w.post(Tick{At: w.now})
}

func (w *world) free(wk *worker) {
	*wk = worker{id: wk.id}
	w.post(WorkerEvent{Worker: wk.id, At: w.now})
}

// finish does a worker's work, and returns its report.
func (w *world) finish(wk *worker) AttemptEvent {
	e := AttemptEvent{Kind: AttemptSucceed, Attempt: wk.attempt, At: w.now}
	f := &file{name: strconv.Itoa(len(w.files)), content: uint32(wk.attempt.Task.Index)}
	if !w.repeatable {
		f.content = w.random.Uint32N(3)
	}
	for _, in := range wk.inputs {
		if f.read = append(f.read, in.content); in.lost {
			e.Kind, e.Damaged = AttemptBlame, append(e.Damaged, Damage{Output: in.AttemptID})
		}
	}
	if e.Kind == AttemptSucceed {
		w.files, w.reports[wk.attempt], e.Digest = append(w.files, f), f, f.record(wk.attempt.Task).Digest()
	}
	return e
}
