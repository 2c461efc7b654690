package flow_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"mapreduce/mr/internal/core/coordinator"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/lines"
	"mapreduce/mr/internal/e2e/flowtest"
	"mapreduce/mr/internal/engine/local"
	"mapreduce/mr/internal/engine/spark"
	"mapreduce/mr/internal/run/flow"
	"mapreduce/mr/internal/run/runner"
	"mapreduce/mr/internal/state/jobdir"
	"mapreduce/mr/internal/state/status"
)

// A desk is where a planner runs flows of echoes, one after another, on the same workers.
type desk struct {
	testing.TB
	config  runner.Config
	workers flow.Workers
	said    bytes.Buffer
}

func newDesk(t testing.TB) *desk {
	d := &desk{TB: t}
	d.config.Console = status.NewConsole(&d.said, true)
	d.config.OutputDir = filepath.Join(t.TempDir(), "out")
	d.config.Overwrite = true
	d.config.Disk.Volatile = true
	scheduling := coordinator.Config{Policy: coordinator.DefaultPolicy, Console: d.config.Console}
	d.workers = local.Config{Job: d.config, Workers: 2, Coordinator: scheduling}.NewPool(memory)
	return d
}

var placeholder = flow.Step{About: "placeholder", Plan: func(flow.Facts) (flow.Job, error) {
	return flow.Job{}, errors.New("a step that was to be replaced has been planned")
}}

func (d *desk) check(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

func (d *desk) equal(got, want string) {
	d.Helper()
	if got != want {
		d.Fatalf("got  %q\nwant %q", got, want)
	}
}

func (d *desk) file(text string) flow.Input {
	path := filepath.Join(d.TempDir(), "in")
	d.check(os.WriteFile(path, []byte(text), 0o666))
	return flow.Input{Names: []string{path}}
}

func echo(code flowtest.Echo, inputs ...flow.Input) flow.Job {
	job := flow.Job{Code: code.Code(), Inputs: inputs}
	job.Options.Reduces = 1
	return job
}

func stepOf(job flow.Job) flow.Step {
	step := flow.Step{About: "echo", Plan: func(flow.Facts) (flow.Job, error) { return job, nil }}
	for _, in := range slices.Concat(job.Inputs, job.Sides) {
		if in.Step != 0 {
			step.After = append(step.After, in.Step)
		}
	}
	return step
}

func (d *desk) run(jobs ...flow.Job) error {
	var steps []flow.Step
	for _, job := range jobs {
		steps = append(steps, stepOf(job))
	}
	_, err := flow.Run(d.Context(), d.config, d.workers, steps)
	return err
}

func (d *desk) read(name string) string {
	d.Helper()
	text, err := os.ReadFile(filepath.Join(d.config.OutputDir, name))
	d.check(err)
	return string(text)
}

// tree describes all that is in the output folder.
func (d *desk) tree() (text string) {
	err := filepath.Walk(d.config.OutputDir, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			text += fmt.Sprintln(path, info.Size(), info.ModTime())
		}
		return err
	})
	return fmt.Sprint(text, err)
}

func joined(findings [][]byte) string { return string(bytes.Join(findings, []byte("; "))) }

func TestFindingsAndCautionsSurviveAResumeAndAnUpdate(t *testing.T) {
	for _, update := range []bool{false, true} {
		d := newDesk(t)
		d.config.Update = update
		var maps atomic.Int64
		code := flowtest.Echo{Caution: "mind the gap", OnMap: func(input.Reader) error { maps.Add(1); return nil }}
		job := echo(code, d.file("secret\n"), d.file("b\nc\n"))
		job.Options.Reduces = 2
		job.Options.Sorted = true
		refusal := errors.New("not yet")
		for _, verdict := range []error{refusal, nil} {
			var found string
			job.Verify = func(_ status.Summary, findings [][]byte) error {
				found = joined(findings)
				return verdict
			}
			maps.Store(0)
			if err := d.run(job); !errors.Is(err, verdict) || flow.IsFault(err) {
				t.Fatalf("the flow ended with %v", err)
			}
			d.equal(found, `map 0 of ["secret"], 2 reduces, 1 bounds; map 1 of ["b" "c"], 2 reduces, 1 bounds; `+
				"reduce 0 with 0 sides")
		}
		if maps.Load() > 0 {
			t.Error("the second run mapped again")
		}
		said := "\n" + d.said.String()
		if strings.Count(said, "gap") != 1 || !strings.Contains(said, "\nmind the gap\n") {
			t.Errorf("the runs said:%s", said)
		}
		for _, name := range []string{"_SUCCESS", ".mr-job/history.jsonl"} {
			text := d.read(name)
			if strings.Contains(text, "secret") || strings.Contains(strings.ToLower(text), `"findings"`) {
				t.Errorf("%s has findings:\n%s", name, text)
			}
		}
	}
}

// chain returns the steps from one on, of a flow in which each reads the one before, and reveals the next.
func chain(first flow.Input, id, length flow.StepID) []flow.Step {
	in := flow.Input{Step: id - 1}
	if id == 1 {
		in = first
	}
	job := echo(flowtest.Echo{}, in)
	job.Memo = fmt.Sprintf("%d of %d", id, length)
	step := stepOf(job)
	if id == length {
		return []flow.Step{step}
	}
	step.Revise = func(map[flow.StepID]flow.Size) ([]flow.Step, error) { return chain(first, id+1, length), nil }
	return []flow.Step{step, placeholder, placeholder}
}

func TestTheFolderFollowsARevisedFlow(t *testing.T) {
	d := newDesk(t)
	d.config.Update = true
	d.equal(flow.StoredMemo(d.config), "")
	in := d.file("b\na\n")
	dir := jobdir.Dir(d.config.OutputDir)
	for _, length := range []flow.StepID{5, 2, 1, 3} {
		_, err := flow.Run(t.Context(), d.config, d.workers, chain(in, 1, length))
		d.check(err)
		d.equal(d.read("mr-out-0"), "a\nb\n")
		folders, err := dir.Steps()
		d.check(err)
		d.equal(fmt.Sprint(folders), fmt.Sprint([]int{1, 2, 3, 4}[:length-1]))
		model, err := status.Load(dir)
		d.check(err)
		if max(len(model.Summary().Steps), 1) != int(length) || strings.Contains(model.Text(), "placeholder") {
			t.Errorf("after %d steps, the history says:\n%s", length, model.Text())
		}
		before := d.tree()
		d.equal(flow.StoredMemo(d.config), fmt.Sprint("1 of ", length))
		d.equal(d.tree(), before)
	}
	d.check(os.RemoveAll(string(dir.Step(1))))
	d.equal(flow.StoredMemo(d.config), "") // The last step's journal is no stand-in.
}

func TestTheMemoOfAFlowThatWasCutOffIsStored(t *testing.T) {
	d := newDesk(t)
	for _, length := range []int{2, 1, 2} {
		jobs := slices.Repeat([]flow.Job{echo(flowtest.Echo{Refuse: "a"}, d.file("a\n"))}, length)
		jobs[0].Memo = fmt.Sprint(length)
		if err := d.run(jobs...); !flow.IsFault(err) {
			t.Fatalf("the flow ended with %v", err)
		}
		d.equal(flow.StoredMemo(d.config), jobs[0].Memo)
	}
	d.config.Fresh = true
	d.equal(flow.StoredMemo(d.config), "")
}

func TestABadRevisionEndsTheFlow(t *testing.T) {
	d := newDesk(t)
	in := d.file("a\n")
	for want, revised := range map[string][]flow.Step{
		"left no step":                    nil,
		"step 2 cannot come after step 2": {{After: []flow.StepID{2}}},
		"step 2 is the last":              chain(in, 2, 3)[:1],
	} {
		steps := chain(in, 1, 2)
		steps[0].Revise = func(map[flow.StepID]flow.Size) ([]flow.Step, error) { return revised, nil }
		_, err := flow.Run(t.Context(), d.config, d.workers, steps)
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("the flow ended with %v, and not with %q", err, want)
		}
	}
}

func TestOnlyAFaultOfTheDataIsAFault(t *testing.T) {
	d := newDesk(t)
	in := d.file("a\n")
	for cause, want := range map[error]bool{
		&input.Error{Name: "in", Err: errors.New("a bad row")}: true,
		syscall.ENOSPC:       false,
		errors.New("a slip"): false,
	} {
		err := d.run(echo(flowtest.Echo{OnMap: func(input.Reader) error { return cause }}, in))
		if err == nil || flow.IsFault(err) != want {
			t.Errorf("IsFault is %v for %v", !want, err)
		}
	}
	missing := flow.Input{Names: []string{in.Names[0] + "-not"}}
	if err := d.run(echo(flowtest.Echo{}, missing)); err == nil || flow.IsFault(err) {
		t.Errorf("a missing input gave %v", err)
	}
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	job := echo(flowtest.Echo{OnMap: func(input.Reader) error { interrupt(); return errors.New("a slip") }}, in)
	if _, err := flow.Run(ctx, d.config, d.workers, []flow.Step{stepOf(job)}); err == nil || flow.IsFault(err) {
		t.Errorf("an interruption gave %v", err)
	}
}

// tryProbeAndRetry does what a planner does whose first guess is wrong.
func (d *desk) tryProbeAndRetry() {
	in := d.file("b\na\n")
	probe := func() {
		before, said := d.tree(), d.said.String()
		findings, err := flow.Probe(d.Context(), d.config, d.workers, echo(flowtest.Echo{Caution: "mind"}, in, in))
		d.check(err)
		d.equal(joined(findings), `map 0 of ["b" "a"], 1 reduces, 0 bounds; map 1 of ["b" "a"], 1 reduces, 0 bounds; `+
			"reduce 0 with 0 sides")
		d.equal(d.tree(), before)
		d.equal(d.said.String(), said)
	}
	probe()
	first := echo(flowtest.Echo{}, in)
	err := d.run(first, echo(flowtest.Echo{Refuse: "a"}, flow.Input{Step: 1}))
	if !flow.IsFault(err) || !strings.HasPrefix(err.Error(), "map 0 (step-1/mr-out-0) failed") {
		d.Fatalf("the flow ended with %v", err)
	}
	probe()
	refused := first
	refusal := errors.New("the guess was wrong")
	refused.Verify = func(status.Summary, [][]byte) error { return refusal }
	if err := d.run(refused); !errors.Is(err, refusal) {
		d.Fatalf("the flow ended with %v", err)
	}
	d.check(d.run(first, echo(flowtest.Echo{Caution: "mind"}, flow.Input{Step: 1})))
	d.equal(d.read("mr-out-0"), "a\nb\n")
	d.equal(d.said.String(), "mind\n")
	probe()
}

func TestAFlowCanBeTriedAgainAfterAProbe(t *testing.T) {
	d := newDesk(t)
	d.config.Overwrite = false
	d.config.Temporary = true
	d.config.NeverResumes = "the folder is temporary"
	d.config.Scratch = t.TempDir()
	d.tryProbeAndRetry()
	left, err := os.ReadDir(d.config.Scratch)
	d.check(err)
	d.equal(fmt.Sprint(left), "[]")
}

// runWithoutInput has steps with no input files, with an empty one, and with a side input of no files.
func (d *desk) runWithoutInput() {
	first := echo(flowtest.Echo{})
	first.Sides = []flow.Input{{Listed: &input.Listing{}}}
	first.Verify = func(_ status.Summary, findings [][]byte) error {
		d.equal(joined(findings), "reduce 0 with 0 sides")
		return nil
	}
	last := echo(flowtest.Echo{}, flow.Input{Listed: &input.Listing{}})
	last.Sides = []flow.Input{{Step: 2}, d.file("side\n")}
	d.check(d.run(first, echo(flowtest.Echo{}, flow.Input{Step: 1}), last))
	d.equal(d.read("mr-out-0"), "side\n")
}

func TestAStepNeedsNoInput(t *testing.T) {
	d := newDesk(t)
	d.runWithoutInput()
	d.config.Update = true
	d.runWithoutInput()
	d.runWithoutInput()
}

func TestOneSparkDriverServesManyFlowsAndProbes(t *testing.T) {
	needSpark(t)
	d := newDesk(t)
	d.config.Temporary = true
	config := spark.Config{Config: d.config, Master: "local[2]", Memory: memory, GiveUp: time.Minute}
	d.check(spark.WithCluster(t.Context(), config, func(cluster *spark.Cluster, job runner.Config) error {
		d.config = job
		d.workers = cluster
		d.tryProbeAndRetry()
		d.runWithoutInput()
		return nil
	}))
	left, err := filepath.Glob(d.config.OutputDir + "/.mr-job/*")
	d.check(err)
	d.equal(fmt.Sprint(left), "["+jobdir.Dir(d.config.OutputDir).History()+"]")
}

func TestOptionsAndLayoutsAreNotForTheOutputOfAStep(t *testing.T) {
	d := newDesk(t)
	first := echo(flowtest.Echo{}, d.file("a,1\rx\nb,2\nc,3\n"))
	first.Options.Reading.Ends = lines.OnlyLF
	code := flowtest.Echo{Records: true, OnMap: func(r input.Reader) error {
		if r.File.FromStep != (r.File.Layout == "") {
			t.Errorf("%s has the layout %q", r.File.Name, r.File.Layout)
		}
		return nil
	}}
	last := echo(code, flow.Input{Step: 1}, d.file("name,n\nd,4\n"))
	last.Sides = []flow.Input{{Step: 1}}
	last.Options.Reading.Header = true
	last.Options.Split = 4
	d.check(d.run(first, last))
	d.equal(d.read("mr-out-0"), strings.Repeat("a,1\rx\nb,2\nc,3\n", 2)+"d,4\n")
}

func TestAnUpdateKeepsMapsWhileTheSideInputHasTheSameBytes(t *testing.T) {
	d := newDesk(t)
	d.config.Update = true
	var maps atomic.Int64
	last := echo(flowtest.Echo{OnMap: func(input.Reader) error { maps.Add(1); return nil }}, d.file("main\n"))
	last.Sides = []flow.Input{{Step: 1}}
	side := d.file("a\nb\n")
	for _, round := range []struct {
		side flow.Input
		maps string
	}{{side, "1"}, {side, "0"}, {d.file("b\na\n"), "0"}, {d.file("c\n"), "1"}} {
		d.check(d.run(echo(flowtest.Echo{}, round.side), last))
		d.equal(fmt.Sprint(maps.Swap(0)), round.maps)
	}
}

func BenchmarkAHundredSmallSteps(b *testing.B) {
	d := newDesk(b)
	d.config.Disk.Volatile = false
	d.workers = local.Config{
		Workers: 2, Coordinator: coordinator.Config{Policy: coordinator.DefaultPolicy, Console: d.config.Console},
	}.NewPool(256 << 20)
	in := d.file("b\na\n")
	for b.Loop() {
		_, err := flow.Run(b.Context(), d.config, d.workers, chain(in, 1, 100))
		d.check(err)
	}
}
