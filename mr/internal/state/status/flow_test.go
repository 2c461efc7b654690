package status

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"mapreduce/mr/internal/base/names"
	"mapreduce/mr/internal/state/jobdir"
	"mapreduce/mr/internal/task/ids"
	"mapreduce/mr/internal/task/job"
	"mapreduce/mr/internal/task/task"
)

func mapAttempt(index int) ids.AttemptID {
	return ids.AttemptID{Task: ids.TaskID{Phase: ids.Map, Index: index}, Number: 1}
}

func contains(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in:\n%s", want, text)
		}
	}
}

func pageOf(t *testing.T, m *Model) string {
	t.Helper()
	page, err := m.Report()
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

// stepRecords returns a step of one map that begins at the given second, and is not closed.
func stepRecords(step StepID, second time.Duration) []Record {
	id := mapAttempt(0)
	done := &Done{
		Task:     id.Task,
		Counters: map[string]int64{"seen": int64(step)},
		Skipped:  []string{`in:1, offset 0: "secret"`},
		Notes:    []task.Note{{Text: "assumed", First: "in", Files: 1, Caution: true}},
		Stderr:   job.Stderr{Lines: 1, First: "secret"},
	}
	records := []Record{
		{Started: true},
		{Planned: &Planned{JobID: step.name(), Name: "job of " + step.name(), Shape: ids.Shape{ids.Map: 1}}},
		{Launched: &Launched{Attempt: id, PID: 7}},
		{At: time.Second, Ended: &Ended{Attempt: id, State: ids.AttemptSucceeded}},
		{At: time.Second, Done: done},
		{At: time.Second, Partitions: []int64{1 << 20, 8 << 20}},
	}
	for i := range records {
		records[i].Step = step
		records[i].At += second * time.Second
	}
	return records
}

// flowOf replays the history of a flow of three steps, in which the first has succeeded and the second runs.
func flowOf(t *testing.T, more ...Record) *Model {
	records := []Record{{Began: &Began{Version: Version, Output: "out", Steps: []string{"", "joins", "sorts"}}}}
	records = append(records, stepRecords(1, 0)...)
	records = append(records, Record{Step: 1, Closed: &Closed{State: Succeeded}})
	records = append(records, stepRecords(2, 2)...)
	var history []byte
	for _, r := range append(records, more...) {
		history = r.Append(history)
	}
	m, err := replay("", history)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestAFailedFlowShowsEveryStep(t *testing.T) {
	m := flowOf(t, Record{At: 5 * time.Second, Closed: &Closed{State: Failed, Cause: "it broke"}})
	contains(t, m.Text(), "job of step 2 failed after 5s", "step 1   succeeded, 1s", "step 2   failed, 3s; joins",
		"step 3   has not begun; sorts", "seen = 1", "seen = 2", "step 1: Partition 1", "step 2: Partition 1")
	page := pageOf(t, m)
	contains(t, page, `id="step-1-map-0-1"`, `id="step-2-map-0-1"`, "step 2: map 0, attempt 1", "Counters of step 1")
	if strings.Count(page, `class="lane"`) != 1 || strings.Count(page, "it broke") != 1 {
		t.Error("the page repeats a worker or the cause")
	}
	s := m.Summary()
	if s.JobID != "" || s.Steps[2].State != Pending || !reflect.DeepEqual(*s.FirstStep, m.StepSummary(1)) {
		t.Errorf("got %+v", s)
	}
}

func TestTheWholeHasTheLastStepsCountersAndNoSecretsInPublic(t *testing.T) {
	m := flowOf(t, stepRecords(3, 3)...)
	whole := m.Summary()
	text, err := whole.Public().JSON()
	if err != nil || whole.Counters["seen"] != 3 || bytes.Contains(text, []byte("secret")) {
		t.Fatalf("got %s and %v", text, err)
	}
	contains(t, whole.Steps[0].Skipped[0], "secret")

	dir := t.TempDir()
	err = os.WriteFile(filepath.Join(dir, names.Success), text, 0o600)
	if err != nil {
		t.Fatal(err)
	}
	public, err := loadPublic(jobdir.Dir(dir), nil)
	if err != nil {
		t.Fatal(err)
	}
	contains(t, public.Text(), "step 3   succeeded, 1s; sorts", "seen = 1")
}

func TestTheConsoleTellsOfAllStepsOnce(t *testing.T) {
	m := flowOf(t)
	contains(t, m.stage().line(false, false), "step 2 of 3  map")
	var quiet, loud strings.Builder
	NewConsole(&quiet, true).Conclude(m.Summary())
	if quiet.String() != "in: assumed\nskipped 1 bad line:\n  in:1, offset 0: \"secret\"\n" {
		t.Errorf("got %q", quiet.String())
	}
	NewConsole(&loud, false).Conclude(m.Summary())
	contains(t, loud.String(), "step 1   succeeded", "step 3   has not begun", "skipped 1 bad line")
}

func TestTheQueriesOfVersion1StillOpen(t *testing.T) {
	for name, c := range map[string]struct {
		folder    string
		lines     int // of the history that are kept
		clearedUp bool
		text, bar string
	}{
		"succeeded":      {"update", 99, false, `in/1:4, offset 12: "bad"`, "step-1-reduce-1-1"},
		"cleared up":     {"update", 99, true, `in/1:4, offset 12: "bad"`, "step-2-reduce-1-1"},
		"failed":         {"query", 99, false, "step 2   has not begun", "step-1-map-2-1"},
		"died in step 1": {"query", 1, false, "bad record at in/2:2", "step-1-map-2-1"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := jobdir.Dir("../../e2e/testdata/v2/" + c.folder + "/out")
			history, err := os.ReadFile(dir.History())
			if err != nil {
				t.Fatal(err)
			}
			lines := bytes.SplitAfter(history, []byte("\n"))
			if c.clearedUp {
				dir = jobdir.Dir(t.TempDir())
			}
			m, err := replay(dir, bytes.Join(lines[:min(c.lines, len(lines))], nil))
			if err != nil {
				t.Fatal(err)
			}
			contains(t, m.Text(), "select k, sum(v) s group by k order by s desc", "step 1   ", c.text)
			contains(t, pageOf(t, m), c.bar)
		})
	}
}
