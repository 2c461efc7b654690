package schedule

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"mapreduce/mr/event"
	"mapreduce/mr/internal/task/ids"
)

var update = flag.Bool("update", false, "redraw the state machines in the docs")

// A rig is a scheduler whose events are handled at once.
type rig struct {
	*Scheduler
	t        *testing.T
	queue    []event.Event
	launches []string
	ended    JobEnded
}

var (
	firstMap     = ids.TaskID{Phase: ids.Map, Index: 0}
	firstAttempt = ids.AttemptID{Task: firstMap, Number: 1}
)

// newRig starts a job of some maps and one reduce.
func newRig(t *testing.T, maps, workers int) *rig {
	r := &rig{t: t}
	policy := Policy{Timeout: 10 * time.Second, GiveUp: time.Minute}
	r.Scheduler = New(policy, func(e event.Event) { r.queue = append(r.queue, e) })
	r.send(JobEvent{Kind: JobInit, Shape: ids.Shape{ids.Map: maps, ids.Reduce: 1}})
	for w := range workers {
		r.send(WorkerEvent{Worker: WorkerID(w + 1)})
	}
	return r
}

func (r *rig) send(events ...event.Event) {
	r.t.Helper()
	for _, e := range events {
		for r.queue = append(r.queue, e); len(r.queue) > 0; r.queue = r.queue[1:] {
			switch e := r.queue[0].(type) {
			case Launch:
				r.launches = append(r.launches, e.Attempt.String())
			case JobEnded:
				r.ended = e
			}
			if slices.Contains(Inputs, r.queue[0].Type()) {
				if err := r.Handle(r.queue[0]); err != nil {
					r.t.Fatal(err)
				}
			}
		}
	}
}

func (r *rig) wantLaunches(want ...string) {
	r.t.Helper()
	if !slices.Equal(r.launches, want) {
		r.t.Fatalf("launched %q, want %q", r.launches, want)
	}
	r.launches = nil
}

// checkPairs puts a machine in each state of the first line, and gives it the
// event of each other line. A cell is the state that must follow: "." for the
// same, and "!" for an error, since that event cannot come then.
func checkPairs[S, K ~string](t *testing.T, arcs []event.Arc[S, K], matrix string, apply func(S, K) (S, error)) {
	rows := strings.Split(strings.TrimSpace(matrix), "\n")
	states, tested := strings.Fields(rows[0]), map[string]bool{}
	for _, row := range rows[1:] {
		cells := strings.Fields(row)
		for i, state := range states {
			next, err := apply(S(state), K(cells[0]))
			got := string(next)
			if got == state {
				got = "."
			}
			if err != nil && got == "." {
				got = "!"
			}
			tested[state+cells[0]] = true
			if got != cells[i+1] {
				t.Errorf("%s in state %s gave %s (%v), want %s", cells[0], state, got, err, cells[i+1])
			}
		}
	}
	for _, arc := range arcs {
		if !tested[string(arc.From)+string(arc.On)] || !slices.Contains(states, string(arc.To)) {
			t.Errorf("the matrix lacks %v", arc)
		}
	}
}

func TestEveryJobPair(t *testing.T) {
	checkPairs(t, jobTransitions.Arcs(), `
		         new      running  succeeded  failed  killed
		init     running  !        !          !       !
		advance  !        .        .          .       .
		fail     !        failed   .          .       .
		kill     !        killed   .          .       .`,
		func(state JobState, kind JobEventKind) (JobState, error) {
			r := newRig(t, 1, 1)
			r.state = state
			err := r.Handle(JobEvent{Kind: kind})
			return r.state, err
		})
}

func TestEveryTaskPair(t *testing.T) {
	checkPairs(t, taskTransitions.Arcs(), `
		                   new        pending  running    replacing  succeeded  failed  killed
		schedule           pending    !        !          !          !          !       !
		restore            succeeded  !        !          !          !          !       !
		assign             !          running  !          !          !          !       .
		back-up            !          .        .          .          .          .       .
		attempt-succeeded  !          .        succeeded  .          .          .       .
		attempt-failed     !          .        pending    .          .          .       .
		attempt-lost       !          .        pending    .          .          .       .
		attempt-killed     !          .        pending    .          .          .       .
		output-lost        !          .        .          .          pending    .       .
		redo               !          .        pending    !          pending    .       .
		replaced           !          !        !          succeeded  !          !       .
		kill               !          killed   killed     killed     .          .       !`,
		func(state taskState, kind taskEventKind) (taskState, error) {
			r := newRig(t, 1, 2)
			task := r.task(firstMap)
			task.state, task.winner = state, 1
			err := r.Handle(taskEvent{Kind: kind, Task: firstMap, Attempt: 1, BlamedBy: ids.TaskID{Phase: ids.Reduce}})
			return task.state, err
		})
}

func TestEveryAttemptPair(t *testing.T) {
	checkPairs(t, attemptTransitions.Arcs(), `
		          running    succeeded  failed  lost  killed
		progress  .          .          .       .     .
		succeed   succeeded  .          .       .     .
		fail      failed     .          .       .     .
		blame     killed     .          .       .     .
		lose      lost       .          .       .     .
		kill      killed     killed     .       .     .`,
		func(state ids.AttemptState, kind AttemptEventKind) (ids.AttemptState, error) {
			r := newRig(t, 1, 1)
			attempt := r.task(firstMap).attempts[0]
			attempt.state = state
			err := r.Handle(AttemptEvent{Kind: kind, Attempt: firstAttempt})
			return attempt.state, err
		})
}

func TestAGoneWorkersTaskIsRelaunchedWithNoTick(t *testing.T) {
	r := newRig(t, 1, 2)
	r.send(WorkerEvent{Worker: 1, Gone: true})
	r.wantLaunches("map 0.1", "map 0.2")
}

func TestAStallGetsOneMoreAttemptEachTimeout(t *testing.T) {
	r := newRig(t, 1, 3)
	r.send(AttemptEvent{Kind: AttemptProgress, Attempt: firstAttempt, At: 5 * time.Second}, Tick{14 * time.Second})
	r.wantLaunches("map 0.1")
	r.send(Tick{15 * time.Second}, Tick{24 * time.Second})
	r.wantLaunches("map 0.2")
	r.send(Tick{25 * time.Second})
	r.wantLaunches("map 0.3")
}

func TestAStragglerGetsASecondAttemptOnlyOnceItIsOldAndSlow(t *testing.T) {
	for peerTook, backupAt := range map[time.Duration]time.Duration{
		time.Second:     11 * time.Second,
		8 * time.Second: 25 * time.Second,
	} {
		r := newRig(t, 2, 2)
		peer := ids.AttemptID{Task: ids.TaskID{Phase: ids.Map, Index: 1}, Number: 1}
		r.send(AttemptEvent{Kind: AttemptSucceed, Attempt: peer, At: peerTook}, WorkerEvent{Worker: 2})
		for at := peerTook; at <= backupAt; at += time.Second {
			r.wantLaunches(map[bool][]string{true: {"map 0.1", "map 1.1"}}[at == peerTook]...)
			r.send(AttemptEvent{Kind: AttemptProgress, Attempt: firstAttempt, At: at}, Tick{at})
		}
		r.wantLaunches("map 0.2")
	}
}

func TestFailuresAndLossesHaveSeparateCaps(t *testing.T) {
	for last, want := range map[AttemptEventKind]string{
		AttemptFail: "failed 4 times",
		AttemptLose: "was lost 20 times",
	} {
		r := newRig(t, 1, 1)
		failures := slices.Repeat(attemptKinds{AttemptFail}, 3)
		losses := slices.Repeat(attemptKinds{AttemptLose}, 19)
		for i, kind := range slices.Concat(failures, losses, attemptKinds{last}) {
			if r.ended.State != "" {
				t.Fatalf("the job ended after %d attempts", i)
			}
			id := ids.AttemptID{Task: firstMap, Number: i + 1}
			r.send(AttemptEvent{Kind: kind, Attempt: id}, WorkerEvent{Worker: 1})
		}
		if r.ended.State != JobFailed || !strings.HasPrefix(r.ended.Cause, want) {
			t.Errorf("the job ended as %+v, want %q", r.ended, want)
		}
	}
}

// diagram draws the arcs that change a state, in Mermaid.
func diagram[S, K ~string](title string, arcs []event.Arc[S, K]) string {
	var edges []string
	labels := map[string][]string{}
	for _, arc := range arcs {
		if edge := fmt.Sprintf("%s --> %s", arc.From, arc.To); arc.From != arc.To {
			labels[edge] = append(labels[edge], string(arc.On))
			if len(labels[edge]) == 1 {
				edges = append(edges, edge)
			}
		}
	}
	text := fmt.Sprintf("\n### %s\n\n```mermaid\nstateDiagram-v2\n    [*] --> %s\n", title, arcs[0].From)
	for _, edge := range edges {
		text += fmt.Sprintf("    %s: %s\n", edge, strings.Join(labels[edge], ", "))
	}
	return text + "```\n"
}

func TestTheDocsDrawTheTables(t *testing.T) {
	const path = "../../../../docs/guarantees.md"
	const marker = "<!-- The rest is drawn by: go test ./mr/internal/core/schedule -run Docs -update -->\n"
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	prose, _, _ := strings.Cut(string(text), marker)
	want := prose + marker + diagram("Job", jobTransitions.Arcs()) +
		diagram("Task", taskTransitions.Arcs()) + diagram("Attempt", attemptTransitions.Arcs())
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o666); err != nil {
			t.Fatal(err)
		}
	} else if string(text) != want {
		t.Error("the diagrams are out of date; run this test with -update")
	}
}
