package schedule_test

import (
	"bytes"
	"slices"

	. "mapreduce/mr/internal/schedule"
)

// A fault strikes the world, or one busy worker in it.
type fault struct {
	name      string
	needsBusy bool
	strike    func(*world, *worker)
}

var faults = []fault{
	{"crash", false, func(w *world, wk *worker) {
		w.workers = slices.DeleteFunc(w.workers, func(other *worker) bool { return other == wk })
		w.post(WorkerEvent{Worker: wk.id, Gone: true, At: w.now})
		w.addWorker()
	}},
	{"hang", true, func(_ *world, wk *worker) { wk.hung = true }},
	{"wake", false, func(_ *world, wk *worker) { wk.hung = false }},
	{"slow", true, func(w *world, wk *worker) { wk.left = 15 + w.random.IntN(20) }},
	{"lost report", true, func(w *world, wk *worker) { w.free(wk) }},
	{"late report", true, func(w *world, wk *worker) {
		w.delayed = append(w.delayed, w.finish(wk))
		w.free(wk)
	}},
	{"duplicate report", true, func(w *world, wk *worker) {
		report := w.finish(wk)
		w.post(report)
		w.delayed = append(w.delayed, report, AttemptEvent{Kind: AttemptFail, Attempt: wk.attempt})
		w.free(wk)
	}},
	{"job error", true, func(w *world, wk *worker) {
		w.post(AttemptEvent{Kind: AttemptFail, Attempt: wk.attempt, At: w.now})
		w.free(wk)
	}},
	{"lost output", false, func(w *world, _ *worker) {
		if winners := w.mapWinners(); len(winners) > 0 {
			winners[w.random.IntN(len(winners))].lost = true
		}
	}},
	{"restart", false, func(w *world, _ *worker) {
		if w.random.IntN(3) == 0 {
			header := bytes.IndexByte(w.journal, '\n') + 1
			w.journal = w.journal[:max(len(w.journal)-w.random.IntN(2)*w.random.IntN(400), header)] // A power cut tears it.
			w.startCoordinator()
		}
	}},
	{"kill", false, func(w *world, _ *worker) {
		if w.random.IntN(5) == 0 {
			w.post(JobEvent{Kind: []JobEventKind{JobKill, JobInterrupt}[w.random.IntN(2)]})
		}
	}},
}

func (w *world) inject(f fault) {
	wk := w.workers[w.random.IntN(len(w.workers))]
	if w.outcome == "" && (!f.needsBusy || wk.attempt.Number != 0) {
		w.faulted = true
		w.seen[f.name]++
		f.strike(w, wk)
	}
}
