package flow_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"mapreduce/mr/internal/e2e/flowtest"
	"mapreduce/mr/internal/engine/spark"
	"mapreduce/mr/internal/run/flow"
	"mapreduce/mr/internal/run/runner"
	"mapreduce/mr/internal/state/jobdir"
	"mapreduce/mr/internal/state/status"
)

const memory = 64 << 10

var (
	graphs = flag.Int("graphs", 10, "how many random graphs to try")
	slow   = flag.Bool("slow", false, "also run a flow on Spark")
)

// TestMain lets this binary be the process that Spark starts beside each task.
func TestMain(m *testing.M) {
	if len(os.Args) == 4 && os.Args[1] == "executor" {
		if spark.Execute(os.Args[2], os.Args[3], flowtest.Load) != nil {
			os.Exit(1)
		}
		return
	}
	m.Run()
}

func (w *world) run(ctx context.Context, steps []flow.Step) error {
	_, err := flow.Run(ctx, w.here.Job, w.here.NewPool(memory), steps)
	return err
}

func TestRandomGraphsThatAreCutOffAndChanged(t *testing.T) {
	for seed := range uint64(*graphs) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w := newWorld(t, seed, 2+int(seed%5))
			w.here.Job.Update = seed%2 == 0
			finished := &sync.Map{} // the identity of each step whose work is stored
			const rounds = 6
			for round := 1; round <= rounds; round++ {
				attemptsLeft := int64(-1)
				if round < rounds && w.random.IntN(3) > 0 {
					attemptsLeft = 1 + w.random.Int64N(int64(3*len(w.nodes)))
				}
				if w.runUntil(attemptsLeft, finished) && !w.here.Job.Update {
					finished.Clear() // Only an update keeps its work after a success.
				}
				if w.random.IntN(3) > 0 {
					w.change()
				}
			}
		})
	}
}

// runUntil interrupts the flow when some number of attempts have begun, and reports whether it succeeded before that.
func (w *world) runUntil(attempts int64, finished *sync.Map) bool {
	ctx, interrupt := context.WithCancel(w.Context())
	defer interrupt()
	var begun atomic.Int64
	steps := w.steps(func(id flow.StepID, tally *flowtest.Tally, job *flow.Job) {
		identity := w.identity(id)
		stored, _ := finished.Load(id)
		if stored != identity {
			finished.Delete(id)
		}
		var loads atomic.Int64
		tally.OnLoad = func() {
			if loads.Add(1) > 1 {
				w.Errorf("step %d loaded its side input twice", id)
			}
		}
		tally.OnAttempt = func() {
			if stored == identity {
				w.Errorf("step %d ran again, though it had finished with the same code and inputs", id)
			}
			if begun.Add(1) == attempts {
				interrupt()
			}
		}
		job.Verify = func(status.Summary, [][]byte) error {
			finished.Store(id, identity)
			return nil
		}
	})
	err := w.run(ctx, w.disguise(steps, 0))
	if err != nil && !errors.Is(err, context.Canceled) {
		w.Fatal(err)
	}
	if err == nil {
		w.requireResult()
	}
	return err == nil
}

// disguise returns the steps after the first kept ones. It may hide some of them behind a revision, and show a random
// number of others in their place.
func (w *world) disguise(all []flow.Step, kept int) []flow.Step {
	cut := kept + 1 + w.random.IntN(len(all)-kept)
	if cut == len(all) {
		return all[kept:]
	}
	shown := slices.Clone(all[kept:cut])
	hidden := w.disguise(all, cut)
	shown[len(shown)-1].Revise = func(sizes map[flow.StepID]flow.Size) ([]flow.Step, error) {
		for id := flow.StepID(1); int(id) <= cut; id++ {
			if want := len(w.expected(id)); sizes[id].Records != int64(want) {
				w.Errorf("step %d wrote %d records, and a revision is told of %v", id, want, sizes)
			}
		}
		return hidden, nil
	}
	return append(shown, slices.Repeat([]flow.Step{placeholder}, 1+w.random.IntN(3))...)
}

// fork returns a world of two steps that read files, and a third that reads those two.
func fork(t *testing.T) *world {
	w := newWorld(t, 1, 3)
	w.here.Workers = 2
	w.nodes[0].inputs, w.nodes[0].sides = []edge{{tag: "left", file: 0}}, nil
	w.nodes[1].inputs, w.nodes[1].sides = []edge{{tag: "left", file: 1}}, nil
	w.nodes[2].inputs, w.nodes[2].sides = []edge{{tag: "right", step: 1}}, []edge{{tag: flowtest.SideTag, step: 2}}
	return w
}

func TestIndependentStepsRunAtTheSameTime(t *testing.T) {
	w := fork(t)
	met := make(chan struct{})
	err := w.run(t.Context(), w.steps(func(id flow.StepID, tally *flowtest.Tally, _ *flow.Job) {
		if id == 3 {
			return
		}
		tally.OnAttempt = sync.OnceFunc(func() {
			select {
			case met <- struct{}{}:
			case <-met:
			case <-time.After(time.Minute):
				t.Errorf("step %d never met the other", id)
			}
		})
	}))
	if err != nil {
		t.Fatal(err)
	}
	w.requireResult()
	if left, _ := filepath.Glob(w.here.Job.OutputDir + "/.mr-job/step-*"); left != nil {
		t.Errorf("a success has left %v", left)
	}
}

func TestAStepThatFailsEndsTheFlow(t *testing.T) {
	w := fork(t)
	refusal := errors.New("the sums are wrong")
	err := w.run(t.Context(), w.steps(func(id flow.StepID, _ *flowtest.Tally, job *flow.Job) {
		switch id {
		case 2:
			job.Verify = func(status.Summary, [][]byte) error { return refusal }
		case 3:
			t.Error("the last step was planned")
		}
	}))
	if !errors.Is(err, refusal) {
		t.Fatalf("the flow ended with %v", err)
	}
	model, err := status.Load(jobdir.Dir(w.here.Job.OutputDir))
	if err != nil {
		t.Fatal(err)
	}
	s := model.Summary()
	if s.State != status.Failed || s.Steps[1].State != status.Failed || s.Steps[2].State != status.Pending {
		t.Errorf("the history says:\n%s", model.Text())
	}
}

func TestAStepsOutputIsCheckedBeforeItIsReused(t *testing.T) {
	w := fork(t)
	w.here.Job.Update = true
	if err := w.run(t.Context(), w.steps(unobserved)); err != nil {
		t.Fatal(err)
	}
	parts, _ := filepath.Glob(jobdir.Dir(w.here.Job.OutputDir).Step(1).Stage() + "/part-*")
	if len(parts) != 1 {
		t.Fatalf("step 1 has left %v", parts)
	}
	text, err := os.ReadFile(parts[0])
	if err := errors.Join(err, os.WriteFile(parts[0], []byte(strings.Replace(string(text), "ash", "yew", 1)), 0o666)); err != nil {
		t.Fatal(err)
	}
	w.nodes[2].weights["right"]++
	if err := w.run(t.Context(), w.steps(unobserved)); err != nil {
		t.Fatal(err)
	}
	w.requireResult()
}

func TestAPlannersChoiceIsOfferedToTheNextRun(t *testing.T) {
	w := fork(t)
	w.here.Job.Update = true
	var offered []string
	for _, choice := range []string{"in the map", "in the reduce", "in the map"} {
		steps := w.steps(func(_ flow.StepID, _ *flowtest.Tally, job *flow.Job) { job.Choice = "1" })
		plan := steps[2].Plan
		steps[2].Plan = func(facts flow.Facts) (flow.Job, error) {
			offered = append(offered, facts.StoredChoice())
			facts.StoredChoice = func() string { return "" } // The inner planner takes a choice for a number.
			job, err := plan(facts)
			job.Choice = choice
			return job, err
		}
		summary, err := flow.Run(t.Context(), w.here.Job, w.here.NewPool(memory), steps)
		if err != nil || summary.Restored > 0 {
			t.Fatalf("under another choice, %d tasks were reused (%v)", summary.Restored, err)
		}
	}
	if got := strings.Join(offered, "|"); got != "|in the map|in the reduce" {
		t.Errorf("the runs were offered %q", got)
	}
}

func TestAGraphWithACycleIsRefused(t *testing.T) {
	w := fork(t)
	steps := w.steps(unobserved)
	steps[0].After = []flow.StepID{3}
	if err := w.run(t.Context(), steps); err == nil || !strings.Contains(err.Error(), "step 1 cannot come after step 3") {
		t.Errorf("the flow ended with %v", err)
	}
}

func needSpark(t *testing.T) {
	if !*slow {
		t.Skip("it needs -slow")
	}
	if _, err := exec.LookPath(os.Getenv("SPARK_HOME") + "/bin/spark-submit"); err != nil {
		t.Skip("SPARK_HOME names no Spark")
	}
	t.Setenv("SPARK_LOCAL_IP", "127.0.0.1")
	t.Setenv("MR_CACHE", t.TempDir())
}

func TestAGraphOnSpark(t *testing.T) {
	needSpark(t)
	w := newWorld(t, 2, 5)
	w.nodes[4].inputs = []edge{{tag: "left", step: 3}, {tag: "right", step: 4}}
	w.nodes[4].sides = []edge{{tag: flowtest.SideTag, step: 2}, {tag: flowtest.SideTag, file: 1}}
	config := spark.Config{Config: w.here.Job, Master: "local[2]", Memory: memory, GiveUp: time.Minute}
	err := spark.WithCluster(t.Context(), config, func(cluster *spark.Cluster, job runner.Config) error {
		_, err := flow.Run(t.Context(), job, cluster, w.steps(unobserved))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	w.requireResult()
}
