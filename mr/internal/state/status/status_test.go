package status

import (
	"encoding/json"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"mapreduce/mr/internal/base/progress"
	"mapreduce/mr/internal/task/ids"
	"mapreduce/mr/internal/task/task"
)

// The folder is as a release wrote it, and must never be changed.
func TestVersion1StillOpens(t *testing.T) {
	m, err := Load("testdata/v1")
	if err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile("testdata/v1/_SUCCESS")
	if err != nil {
		t.Fatal(err)
	}
	var stored Summary
	decoder := json.NewDecoder(strings.NewReader(string(text)))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&stored); err != nil {
		t.Fatal(err)
	}
	replayed := m.Summary()
	replayed.Output, replayed.Seconds = stored.Output, stored.Seconds // The history ends a moment later.
	if !reflect.DeepEqual(replayed, stored) || stored.Counters["seen.files"] != 2 || stored.Restored != 3 {
		t.Errorf("the history gives %+v, and _SUCCESS %+v", replayed, stored)
	}
}

func TestALaterVersionIsRefused(t *testing.T) {
	_, err := replay("", []byte(`{"Began":{"Version":3}}`+"\n"))
	if err == nil || !strings.Contains(err.Error(), "version 3") {
		t.Errorf("got %v", err)
	}
}

// reportOf returns the page of a job whose maps took the given times, one after another.
func reportOf(t *testing.T, times []time.Duration, lost int, partitions ...int64) string {
	m := NewModel()
	m.Apply(Record{Planned: &Planned{JobID: "id", Shape: ids.Shape{ids.Map: len(times)}}})
	var now time.Duration
	for i, took := range times {
		id, state := ids.AttemptID{Task: ids.TaskID{Phase: ids.Map, Index: i}, Number: 1}, ids.AttemptSucceeded
		if i == lost {
			state = ids.AttemptLost
		}
		m.Apply(Record{At: now, Launched: &Launched{Attempt: id, PID: 1}})
		now += took
		m.Apply(Record{At: now, Ended: &Ended{Attempt: id, State: state}})
	}
	m.Apply(Record{Partitions: partitions})
	m.Apply(Record{At: now, Closed: &Closed{State: Succeeded}})
	page, err := m.Report()
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

func TestDominanceIsSaidOnlyWhenItIsSo(t *testing.T) {
	skewed := reportOf(t, []time.Duration{time.Second, 9 * time.Second, time.Second}, -1, 1<<20, 1<<20, 8<<20)
	for _, want := range []string{"Partition 2 dominates: it holds 8 MiB, 80%", "map 1 dominates its phase: 9s, against 1s"} {
		if !strings.Contains(skewed, want) {
			t.Errorf("the page does not say %q", want)
		}
	}
	if strings.Contains(reportOf(t, []time.Duration{time.Second, 2 * time.Second, time.Second}, -1, 1<<20, 2<<20), "dominates") {
		t.Error("an even job is said to be dominated")
	}
}

func TestIdleWorkersAreSaidOnlyWhenReducesHoldTheJobUp(t *testing.T) {
	found := func(workers, reduces int, reduceTime time.Duration) string {
		var attempts []attempt
		add := func(phase ids.Phase, n int, start, end time.Duration) {
			launched := Launched{Attempt: ids.AttemptID{Task: ids.TaskID{Phase: phase}}}
			attempts = append(attempts, slices.Repeat([]attempt{{Launched: launched, start: start, end: end}}, n)...)
		}
		add(ids.Map, workers, 0, time.Second)
		add(ids.Map, workers, time.Second, 2*time.Second)
		add(ids.Reduce, reduces, 2*time.Second, 2*time.Second+reduceTime)
		return tooFewReduces(attempts, reduces, 0)
	}
	if got, want := found(32, 10, 3*time.Second), "The 10 reduces left 22 of the 32 workers idle for 3s. With -reduces 32, all would have work."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := found(12, 10, 3*time.Second) + found(32, 10, 300*time.Millisecond) + found(32, 1, 3*time.Second); got != "" {
		t.Errorf("it says %q", got)
	}
}

func TestTenThousandTasksMakeASmallPageThatStillShowsALoss(t *testing.T) {
	page := reportOf(t, slices.Repeat([]time.Duration{time.Millisecond}, 10_000), 7777, make([]int64, 10_000)...)
	if len(page) > 200<<10 || strings.Count(page, `class="attempt map lost"`) != 1 || !strings.Contains(page, "map 7777, attempt 1: lost") {
		t.Errorf("the page has %d bytes and %d lost bars", len(page), strings.Count(page, `class="attempt map lost"`))
	}
}

func TestARetryAmongThousandsKeepsABarOfItsOwn(t *testing.T) {
	var attempts []attempt
	for i := range 5000 {
		id := ids.AttemptID{Task: ids.TaskID{Phase: ids.Map, Index: i}, Number: 1}
		attempts = append(attempts, attempt{Launched: Launched{Attempt: id}, state: ids.AttemptSucceeded, start: time.Duration(i) * time.Millisecond, end: time.Duration(i+1) * time.Millisecond})
	}
	attempts[2501].Attempt.Number, attempts[2501].Reason = 2, ids.Stalled
	retries := slices.DeleteFunc(drawTimeline(attempts, 5*time.Second).Lanes[0].Bars, func(b bar) bool { return !b.IsRetry() })
	if len(retries) != 1 || !strings.Contains(retries[0].Title(), "map 2501, attempt 2: succeeded, 1ms, 0 B to read\na retry after a timeout") {
		t.Errorf("the retries are %+v", retries)
	}
}

func TestATaskIsComparedOnlyWithPeersThatHaveFinished(t *testing.T) {
	at := func(index int, start, end time.Duration, state ids.AttemptState) attempt {
		id := ids.AttemptID{Task: ids.TaskID{Phase: ids.Map, Index: index}, Number: 1}
		return attempt{Launched: Launched{Attempt: id}, start: start * time.Second, end: end * time.Second, state: state}
	}
	if text := dominantTask([]attempt{at(0, 0, 9, ids.AttemptSucceeded), at(1, 9, 10, ids.AttemptRunning)}, ids.Map); text != "" {
		t.Error(text)
	}
}

func TestCommandsThatAreLeftCountThoughTheirInputIsSmall(t *testing.T) {
	m, id := NewModel(), ids.AttemptID{Task: ids.TaskID{Phase: ids.Map}, Number: 1}
	m.Apply(Record{Planned: &Planned{JobID: "id", Shape: ids.Shape{ids.Map: 5}, InputBytes: 1000, Opaque: true}})
	m.Apply(Record{Launched: &Launched{Attempt: id}})
	m.Apply(Record{At: 10 * time.Second, Ended: &Ended{Attempt: id, State: ids.AttemptSucceeded}})
	m.Apply(Record{Done: &Done{Task: id.Task, Counters: map[string]int64{task.MapBytesIn: 996}}})
	if st := m.stage(); st.fraction != 0.2 || st.left != 41*time.Second {
		t.Errorf("got %+v", st)
	}
}

func TestThePageAndTheTerminalGiveOneEstimate(t *testing.T) {
	for _, c := range []struct {
		opaque bool
		read   int64
		want   string
	}{{false, 250, "25%  0/1 tasks  25 B/s"}, {true, 1000, "50%  0/1 tasks  the commands have all their input"}} {
		m, id := NewModel(), ids.AttemptID{Task: ids.TaskID{Phase: ids.Map}, Number: 1}
		m.Apply(Record{Planned: &Planned{JobID: "id", Shape: ids.Shape{ids.Map: 1}, InputBytes: 1000, Opaque: c.opaque}})
		m.Apply(Record{Launched: &Launched{Attempt: id, Bytes: 1000}})
		m.SetProgress(0, id, progress.Reading{Bytes: c.read})
		m.Apply(Record{At: 10 * time.Second})
		page, err := m.render(true)
		if line := m.stage().line(false, false); err != nil || !strings.Contains(line, c.want) ||
			strings.Contains(line, "31s left") == c.opaque || strings.Contains(string(page), "31s left") == c.opaque {
			t.Errorf("the line is %q, and the page's error %v", line, err)
		}
	}
}
