package coordinator

import (
	"bytes"
	"slices"

	"mapreduce/mr/internal/core/schedule"
	"mapreduce/mr/internal/task/ids"
	"mapreduce/mr/internal/task/task"
)

// A fault strikes the world, or one busy worker in it.
type fault struct {
	name      string
	needsBusy bool
	strike    func(*world, *worker)
}

var faults = []fault{
	{"crash", false, func(w *world, wk *worker) { w.crash(wk); w.addWorker() }},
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
		w.delayed = append(w.delayed, report, reported{Attempt: report.Attempt, failure: &task.Failure{}})
		w.free(wk)
	}},
	{"job error", true, func(w *world, wk *worker) {
		w.post(reported{Attempt: wk.spec.Attempt, At: w.now, failure: &task.Failure{Cause: "panic"}})
		w.free(wk)
	}},
	{"lost output", false, func(w *world, _ *worker) {
		if files := w.winners(ids.Map); len(files) > 0 {
			files[w.random.IntN(len(files))].lost = true
		}
	}},
	{"restart", false, func(w *world, _ *worker) {
		if w.random.IntN(3) == 0 {
			header := bytes.IndexByte(w.journal, '\n') + 1
			// A power cut may tear off the end of the journal.
			w.journal = w.journal[:max(len(w.journal)-w.random.IntN(2)*w.random.IntN(600), header)]
			w.startCoordinator(1 + w.random.IntN(4))
		}
	}},
	{"kill", false, func(w *world, _ *worker) {
		if w.random.IntN(5) == 0 {
			w.post(schedule.JobEvent{Kind: schedule.JobKill})
		}
	}},
}

func (w *world) crash(wk *worker) {
	w.workers = slices.DeleteFunc(w.workers, func(other *worker) bool { return other == wk })
	w.post(schedule.WorkerEvent{Worker: wk.id, Gone: true, At: w.now})
}

func (w *world) inject(f fault) {
	wk := w.workers[w.random.IntN(len(w.workers))]
	if w.outcome == "" && (!f.needsBusy || wk.spec != nil) {
		w.faulted = true
		w.seen[f.name]++
		w.say("FAULT: %s (worker %d)", f.name, wk.id)
		f.strike(w, wk)
	}
}
