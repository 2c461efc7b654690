package status

import (
	"strings"
	"testing"
	"time"

	"mapreduce/mr/internal/base/progress"
	"mapreduce/mr/internal/task/ids"
	"mapreduce/mr/internal/task/task"
)

func TestTheTimeLeftOfLongCommandsCountsDownOnceOneHasFinished(t *testing.T) {
	m := NewModel()
	shape := ids.Shape{ids.Map: 3, ids.Reduce: 1}
	m.Apply(Record{Planned: &Planned{JobID: "id", Shape: shape, InputBytes: 300, Opaque: true}})
	for index := range 3 {
		id := mapAttempt(index)
		m.Apply(Record{Launched: &Launched{Attempt: id, Bytes: 100}})
		m.SetProgress(0, id, progress.Reading{Bytes: 100})
		for second := 10*index + 1; second < 10*index+10; second++ {
			m.Apply(Record{At: time.Duration(second) * time.Second})
			want := time.Duration(31-second) * time.Second
			if index == 0 {
				want = 0
			}
			if m.stage().left != want {
				t.Errorf("after %ds, %v is left, and not %v", second, m.stage().left, want)
			}
		}
		if index == 2 {
			break
		}
		end := time.Duration(10*index+10) * time.Second
		m.Apply(Record{At: end, Ended: &Ended{Attempt: id, State: ids.AttemptSucceeded}})
		m.Apply(Record{Done: &Done{Task: id.Task, Counters: map[string]int64{task.MapBytesIn: 100}}})
	}
	contains(t, m.stage().line(false, false), "2s left in this phase")
	m.Apply(Record{At: time.Minute})
	if m.stage().left != 0 {
		t.Errorf("a command that has outlasted its peers has %v left", m.stage().left)
	}
}

func TestAnEstimateSaysWhenAnotherStepFollows(t *testing.T) {
	m := NewModel()
	m.Apply(Record{Began: &Began{Steps: []string{"", ""}}})
	for step := StepID(1); step <= 2; step++ {
		m.Apply(Record{Step: step, Planned: &Planned{JobID: "id", Shape: ids.Shape{ids.Map: 1}, InputBytes: 100}})
		m.Apply(Record{Step: step, Launched: &Launched{Attempt: mapAttempt(0), Bytes: 100}})
		m.SetProgress(step, mapAttempt(0), progress.Reading{Bytes: 50})
		m.Apply(Record{At: time.Duration(step) * time.Second})
		line := m.stage().line(false, false)
		contains(t, line, "2s left")
		if strings.Contains(line, "in this phase") != (step == 1) {
			t.Errorf("the line is %q", line)
		}
		m.Apply(Record{Step: step, Closed: &Closed{State: Succeeded}})
	}
}

func TestThePageSaysThatItWaitsForAWorkerOnlyWhileItDoes(t *testing.T) {
	contains(t, pageOf(t, NewModel()), "waiting for a worker")
	for _, r := range []Record{{Planned: &Planned{JobID: "id"}}, {Closed: &Closed{State: Killed}}} {
		m := NewModel()
		m.Apply(r)
		if strings.Contains(pageOf(t, m), "waiting for a worker") {
			t.Errorf("it still waits after %+v", r)
		}
	}
}
