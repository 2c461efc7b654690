package flow_test

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"mapreduce/mr/internal/core/coordinator"
	"mapreduce/mr/internal/e2e/flowtest"
	"mapreduce/mr/internal/engine/local"
	"mapreduce/mr/internal/run/flow"
	"mapreduce/mr/internal/state/status"
)

const fileCount = 3

// A world is a random graph of tallies and the files that it reads. It can work out any step's output by itself.
type world struct {
	*testing.T
	random   *rand.Rand
	here     local.Config
	dir      string
	texts    [fileCount]string
	versions [fileCount]int
	nodes    []node
}

type node struct {
	inputs, sides []edge
	weights       map[string]int
}

// An edge leads to a step, or else to a file.
type edge struct {
	tag  string
	step flow.StepID
	file int
}

func newWorld(t *testing.T, seed uint64, steps int) *world {
	w := &world{T: t, random: rand.New(rand.NewPCG(seed, 0)), dir: t.TempDir()}
	console := status.NewConsole(io.Discard, true)
	w.here = local.Config{Workers: 1 + w.random.IntN(3), Coordinator: coordinator.Config{Policy: coordinator.DefaultPolicy, Console: console}}
	w.here.Job.OutputDir, w.here.Job.Console, w.here.Job.Overwrite = filepath.Join(w.dir, "out"), console, true
	w.here.Job.Disk.Volatile = true
	for file := range fileCount {
		w.rewrite(file)
	}
	for earlier := range steps {
		n := node{weights: map[string]int{"left": 1, "right": 2}}
		n.inputs = []edge{w.randomEdge(earlier, "left"), w.randomEdge(earlier, "right")}
		if w.random.IntN(2) == 0 {
			n.sides = []edge{w.randomEdge(earlier, flowtest.SideTag)}
		}
		w.nodes = append(w.nodes, n)
	}
	return w
}

func (w *world) randomEdge(earlierSteps int, tag string) edge {
	if earlierSteps > 0 && w.random.IntN(3) > 0 {
		return edge{tag: tag, step: flow.StepID(1 + w.random.IntN(earlierSteps))}
	}
	return edge{tag: tag, file: w.random.IntN(fileCount)}
}

func (w *world) path(file int) string { return filepath.Join(w.dir, "in"+strconv.Itoa(file)) }

func (w *world) rewrite(file int) {
	w.texts[file] = ""
	w.versions[file]++
	for _, word := range []string{"ash", "elm", "fir", "oak"}[:1+w.random.IntN(4)] {
		w.texts[file] += fmt.Sprintln(word, w.random.IntN(10))
	}
	if err := os.WriteFile(w.path(file), []byte(w.texts[file]), 0o666); err != nil {
		w.Fatal(err)
	}
}

// change rewrites a file, changes a step's code, or swaps the tags of a step's inputs.
func (w *world) change() {
	n := &w.nodes[w.random.IntN(len(w.nodes))]
	switch w.random.IntN(4) {
	case 0:
		n.weights["left"]++
	case 1:
		n.inputs[0].tag, n.inputs[1].tag = n.inputs[1].tag, n.inputs[0].tag
	default:
		w.rewrite(w.random.IntN(fileCount))
	}
}

func (w *world) contents(e edge) map[string]int {
	if e.step == 0 {
		return flowtest.Parse(w.texts[e.file])
	}
	return w.expected(e.step)
}

func (w *world) expected(id flow.StepID) map[string]int {
	n, sums, offset := w.nodes[id-1], map[string]int{}, 0
	for _, side := range n.sides {
		for _, number := range w.contents(side) {
			offset += number
		}
	}
	for _, in := range n.inputs {
		for word, number := range w.contents(in) {
			sums[word] += number * n.weights[in.tag]
		}
	}
	for word := range sums {
		sums[word] = (sums[word] + offset) % flowtest.Modulus
	}
	return sums
}

// identity changes just when a step has a reason to run again.
func (w *world) identity(id flow.StepID) string {
	n := w.nodes[id-1]
	identity := fmt.Sprint(n)
	for _, e := range slices.Concat(n.inputs, n.sides) {
		identity += fmt.Sprint(w.contents(e))
		if e.step == 0 {
			identity += fmt.Sprint(w.versions[e.file])
		}
	}
	return identity
}

// steps returns the flow. Each step chooses its number of reduces from the size of its inputs, and keeps to that choice.
// observe may add hooks to a step's tally and its job.
func (w *world) steps(observe func(flow.StepID, *flowtest.Tally, *flow.Job)) (steps []flow.Step) {
	for i, n := range w.nodes {
		var step flow.Step
		inputsOf := func(edges []edge) (inputs []flow.Input) {
			for _, e := range edges {
				in := flow.Input{Tag: e.tag, Step: e.step}
				if e.step == 0 {
					in.Names = []string{w.path(e.file)}
				} else {
					step.After = append(step.After, e.step)
				}
				inputs = append(inputs, in)
			}
			return inputs
		}
		job := flow.Job{Inputs: inputsOf(n.inputs), Sides: inputsOf(n.sides)}
		step.Plan = func(facts flow.Facts) (flow.Job, error) {
			var records int64
			for earlier, size := range facts.Sizes {
				if want := len(w.expected(earlier)); size.Records != int64(want) {
					w.Errorf("step %d wrote %d records, and tells of %d", earlier, want, size.Records)
				}
				records += size.Records
			}
			job.Choice = cmp.Or(facts.StoredChoice(), fmt.Sprint(1+records%2))
			job.Options.Reduces, _ = strconv.Atoi(job.Choice)
			tally := &flowtest.Tally{Weights: n.weights}
			job.Code = tally.Code()
			observe(flow.StepID(i+1), tally, &job)
			return job, nil
		}
		steps = append(steps, step)
	}
	return steps
}

func (w *world) requireResult() {
	w.Helper()
	paths, _ := filepath.Glob(filepath.Join(w.here.Job.OutputDir, "mr-out-*"))
	var text strings.Builder
	for _, path := range paths {
		part, err := os.ReadFile(path)
		if err != nil {
			w.Fatal(err)
		}
		text.Write(part)
	}
	if got, want := flowtest.Parse(text.String()), w.expected(flow.StepID(len(w.nodes))); !maps.Equal(got, want) {
		w.Fatalf("the result is %v, and a fresh run's would be %v", got, want)
	}
}

func unobserved(flow.StepID, *flowtest.Tally, *flow.Job) {}
