package runner_test

import (
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mapreduce/mr/internal/base/disk"
	"mapreduce/mr/internal/core/coordinator"
	"mapreduce/mr/internal/engine/local"
	"mapreduce/mr/internal/jobs/gojob"
	"mapreduce/mr/internal/run/flow"
	"mapreduce/mr/internal/run/runner"
	"mapreduce/mr/internal/state/status"
	"mapreduce/mr/internal/task/job"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Error(err)
	}
}

// A resumable job has a digest, which the lab's functions lack.
type resumable struct{ job.Job }

func (r resumable) Traits() job.Traits {
	traits := r.Job.Traits()
	traits.Code.Digest = "constant"
	traits.Code.Sealed = true
	return traits
}

// A site is where a small job runs again and again: its inputs, and a disk for its output.
type site struct {
	*testing.T
	inputs, root string
	updates      bool
	isFlow       bool // a second step passes on the first one's lines
}

const outputPath = "new/out" // neither of which exists at first

// The results, as describe spells them.
const (
	oldResult = `_SUCCESS "" "" "a old\nb old\n"`
	newResult = `_SUCCESS "a one two\nc one\n" "b one two\n"`
)

func (s site) run(d disk.Disk, overwrite bool, reduces int, inputs ...string) error {
	console := status.NewConsole(io.Discard, true)
	config := runner.Config{Destination: runner.Destination{OutputDir: filepath.Join(s.root, outputPath), Overwrite: overwrite, Disk: d}}
	config.Reduces, config.Update, config.Console = reduces, s.updates, console
	for _, name := range inputs {
		config.Inputs = append(config.Inputs, filepath.Join(s.inputs, name))
	}
	index, err := gojob.FromLab(func(name, text string) (records []gojob.KeyValue) {
		for word := range strings.FieldsSeq(text) {
			records = append(records, gojob.KeyValue{Key: word, Value: filepath.Base(name)})
		}
		return records
	}, func(_ string, names []string) string { return strings.Join(names, " ") })
	check(s.T, err)
	here := local.Config{Job: config, Coordinator: coordinator.Config{Policy: coordinator.DefaultPolicy, Console: console}, Workers: 1}
	if s.isFlow {
		return s.runFlow(here, resumable{index})
	}
	_, err = here.RunGoroutines(s.Context(), resumable{index}, 64<<10)
	return err
}

func (s site) runFlow(here local.Config, index job.Job) error {
	passOn, err := gojob.FromLab(func(_, text string) (records []gojob.KeyValue) {
		for line := range strings.Lines(text) {
			word, names, _ := strings.Cut(strings.TrimSpace(line), " ")
			records = append(records, gojob.KeyValue{Key: word, Value: names})
		}
		return records
	}, func(_ string, names []string) string { return names[0] })
	check(s.T, err)
	first := flow.Job{Code: flow.Code{Job: index}, Inputs: []flow.Input{{Names: here.Job.Inputs}}}
	first.Options.Reduces = 1
	second := flow.Job{Code: flow.Code{Job: resumable{passOn}}, Options: here.Job.Options, Inputs: []flow.Input{{Step: 1}}}
	_, err = flow.Run(s.Context(), here.Job, here.NewPool(64<<10), []flow.Step{
		{Plan: func(flow.Facts) (flow.Job, error) { return first, nil }},
		{After: []flow.StepID{1}, Plan: func(flow.Facts) (flow.Job, error) { return second, nil }},
	})
	return err
}

// describe spells the result in an image.
func describe(im image) string {
	var words []string
	if summary, found := im["./"+outputPath+"/_SUCCESS"]; found && strings.HasSuffix(summary, "}\n") {
		words = append(words, "_SUCCESS")
	} else if found {
		words = append(words, "_SUCCESS, torn")
	}
	for n := range 3 {
		if text, found := im[fmt.Sprint("./", outputPath, "/mr-out-", n)]; found {
			words = append(words, fmt.Sprintf("%q", text))
		}
	}
	return strings.Join(words, " ")
}

// noSync spares the test the real disk's time.
var noSync = disk.Disk{Volatile: true}

func (s site) now() image {
	v := newVolatileDisk(s.T, s.root)
	defer v.close()
	return v.images()[0]
}

// checkAndRerun requires a whole result or no _SUCCESS, and that running the job
// again gives the new result. That needs -overwrite only for a whole result.
func (s site) checkAndRerun(im image, after string) {
	found := describe(im)
	whole := strings.HasPrefix(found, "_SUCCESS")
	if whole && found != oldResult && found != newResult || strings.Contains(found, "old") && strings.Contains(found, "one") {
		s.Fatalf("after %s, the folder holds %s", after, found)
	}
	im.restore(s.T, s.root)
	if err := s.run(noSync, whole, 2, "one", "two"); err != nil || describe(s.now()) != newResult {
		s.Fatalf("after %s left %s, another run gave %s and %v", after, found, describe(s.now()), err)
	}
}

var slow = flag.Bool("slow", false, "try every kind of disk, where two are the default")

// onEachDisk tries an empty disk, and one with an earlier result of another shape, which may be an update's or a flow's.
func onEachDisk(t *testing.T, test func(s site, start image)) {
	for _, name := range []string{"empty", "with a result", "updated", "a flow"} {
		t.Run(name, func(t *testing.T) {
			if !*slow && (name == "empty" || name == "with a result") {
				t.Skip("it needs -slow")
			}
			t.Parallel()
			s := site{t, t.TempDir(), t.TempDir(), name == "updated", name == "a flow"}
			for name, text := range map[string]string{"old": "a b", "one": "a b c", "two": "b a"} {
				check(t, os.WriteFile(filepath.Join(s.inputs, name), []byte(text), 0o666))
			}
			if name != "empty" {
				if err := s.run(noSync, false, 3, "old"); err != nil || describe(s.now()) != oldResult {
					t.Fatalf("the earlier result is %s (%v)", describe(s.now()), err)
				}
			}
			test(s, s.now())
		})
	}
}

// requireDurable is what a success promises.
func (s site) requireDurable(v *volatileDisk, after string) {
	for _, im := range v.images() {
		if describe(im) != newResult {
			s.Fatalf("the job succeeded%s, but a power cut then leaves %q", after, describe(im))
		}
	}
}

func TestAPowerCutAtEachStep(t *testing.T) {
	onEachDisk(t, func(s site, _ image) {
		v := newVolatileDisk(s.T, s.root)
		defer v.close()
		var cuts []image
		var steps []string
		v.before = func(n int) error {
			for _, im := range v.images() {
				if !slices.ContainsFunc(cuts, func(known image) bool { return maps.Equal(known, im) }) {
					cuts, steps = append(cuts, im), append(steps, v.changes[n])
				}
			}
			return nil
		}
		check(s.T, s.run(disk.Disk{Intercept: v.intercept}, true, 2, "one", "two"))
		s.requireDurable(v, "")
		if s.Log(len(v.changes), "steps gave", len(cuts), "different disks"); len(cuts) < 40 {
			s.Error("that is too few for a whole job")
		}
		for i, im := range cuts {
			s.checkAndRerun(im, "a cut before "+steps[i])
		}
	})
}

func TestAFailureOfEachStep(t *testing.T) {
	onEachDisk(t, func(s site, start image) {
		for n := 0; ; n++ {
			start.restore(s.T, s.root)
			v := newVolatileDisk(s.T, s.root)
			v.before = failAt(n)
			err := s.run(disk.Disk{Intercept: v.intercept}, true, 2, "one", "two")
			if n >= len(v.changes) {
				if v.close(); err != nil || n < 25 {
					s.Fatalf("a job of %d steps, none of which failed, gave %v", n, err)
				}
				return
			}
			if err == nil { // The step was a task's, and another attempt made up for it.
				s.requireDurable(v, " though "+v.changes[n]+" failed")
			} else if !strings.Contains(err.Error(), "input/output error") {
				s.Errorf("%s failed, and the job says: %v", v.changes[n], err)
			}
			images := v.images()
			v.close()
			for _, im := range images[:3] {
				s.checkAndRerun(im, "a failure of "+v.changes[n])
			}
		}
	})
}
