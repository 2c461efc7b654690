package coordinator

import (
	"flag"
	"math/rand/v2"
	"testing"
	"time"

	"mapreduce/mr/internal/core/schedule"
	"mapreduce/mr/internal/task/ids"
)

var (
	seeds    = flag.Uint64("seeds", 3000, "how many seeds to simulate")
	onlySeed = flag.Int64("seed", -1, "simulate this seed alone, and tell its story")
)

// TestSimulation runs the real core, scheduler, ledger and journal in a world
// that one seed decides. Its checks are in check_test.go, its faults in faults_test.go.
func TestSimulation(t *testing.T) {
	if *onlySeed >= 0 {
		w := randomWorld(t, uint64(*onlySeed), map[string]int{})
		w.tell = func(line string) { t.Log(line) }
		w.simulate()
		return
	}
	seen := map[string]int{}
	for seed := range *seeds {
		randomWorld(t, seed, seen).simulate()
	}
	t.Log(seen)
	wanted := []string{"backup", "other output", "resumed task", "resumed ranges", "cap reached"}
	for _, f := range faults {
		wanted = append(wanted, f.name)
	}
	for _, what := range wanted {
		if seen[what] == 0 && *seeds >= 1000 {
			t.Errorf("no seed came to %q, so the simulation says nothing about it", what)
		}
	}
}

func randomWorld(t *testing.T, seed uint64, seen map[string]int) *world {
	r := rand.New(rand.NewPCG(seed, 0))
	w := newWorld(t, ids.Shape{ids.Sample: r.IntN(2) * r.IntN(3), ids.Map: r.IntN(7), ids.Reduce: r.IntN(5)})
	w.seed, w.random, w.seen, w.repeatable = seed, r, seen, r.IntN(2) == 0
	w.policy.GiveUp = []time.Duration{2 * timeout, 1000 * timeout}[r.IntN(2)]
	w.duration = func() int { return r.IntN(4) }
	for _, f := range faults {
		if r.IntN(2) == 0 && seed%10 != 0 {
			w.faults = append(w.faults, f)
		}
	}
	return w
}

func (w *world) simulate() {
	w.startCoordinator(1 + w.random.IntN(4))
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
	w.addWorker()
	w.finishJob()
}

func (w *world) finishJob() {
	for deadline := w.now + 60*timeout; w.outcome != schedule.JobSucceeded; w.passTime() {
		if w.now > deadline {
			w.failf("the job has not ended, though faults have stopped")
		}
		w.settle()
	}
}
