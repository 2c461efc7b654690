package coordinator

import (
	"flag"
	"os"
	"strings"
	"testing"

	"mapreduce/mr/event"
	"mapreduce/mr/internal/core/schedule"
	"mapreduce/mr/internal/task/ids"
)

var update = flag.Bool("update", false, "write the stories in testdata anew")

// Each story starts one tick into a job of two maps and two reduces, on two
// workers. Every attempt takes two ticks. The simulation's checks apply here too.
var stories = map[string]func(*world){
	"timeout": func(w *world) {
		w.say("FAULT: worker 1 hangs")
		w.worker(1).hung = true
	},
	"crash": func(w *world) {
		w.say("FAULT: worker 2 crashes")
		w.crash(w.worker(2))
	},
	"lost-output": func(w *world) {
		w.wait(1)
		w.worker(2).left = 2
		w.wait(2)
		w.say("FAULT: the file of map 0 is deleted, and the map will not write the same again")
		w.winners(ids.Map)[0].lost, w.edition = true, 1
	},
	"resume": func(w *world) {
		w.worker(2).left = 5
		w.wait(2)
		w.say("FAULT: the coordinator is killed, and the user runs the same command again")
		w.startCoordinator(2)
	},
}

func TestStories(t *testing.T) {
	for name, plot := range stories {
		t.Run(name, func(t *testing.T) {
			var story strings.Builder
			w := newWorld(t, ids.Shape{ids.Map: 2, ids.Reduce: 2})
			w.tell = func(line string) { story.WriteString(line + "\n") }
			w.startCoordinator(2)
			w.wait(1)
			w.faulted = true
			plot(w)
			w.finishJob()

			path := "testdata/" + name + ".txt"
			if *update {
				if err := os.WriteFile(path, []byte(story.String()), 0o666); err != nil {
					t.Fatal(err)
				}
			}
			if want, err := os.ReadFile(path); story.String() != string(want) {
				t.Errorf("the story is not that of %s (%v); if that is right, run with -update:\n%s", path, err, &story)
			}
		})
	}
}

func (w *world) wait(ticks int) {
	for range ticks {
		w.passTime()
		w.settle()
	}
}

// narrate tells the scheduler's decisions.
func (w *world) narrate(e event.Event) {
	if w.tell == nil {
		return
	}
	switch e := e.(type) {
	case schedule.Launch:
		w.say("worker %d gets %v", e.Worker, e.Attempt)
	case schedule.AttemptEnded:
		if e.State != ids.AttemptSucceeded {
			w.say("%v is %s: %s", e.Attempt, e.State, e.Cause)
		}
	case schedule.TaskDone:
		w.say("%v wins, and %v is done", e.Winner, e.Winner.Task)
	case schedule.TaskUndone:
		w.say("%v is no longer done", e.Task)
	case schedule.JobEnded:
		w.say("the job has %s", e.State)
	}
}
