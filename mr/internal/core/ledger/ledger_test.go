package ledger

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"mapreduce/mr/internal/base/progress"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/shuffle"
	"mapreduce/mr/internal/state/journal"
	"mapreduce/mr/internal/state/plan"
	"mapreduce/mr/internal/state/status"
	"mapreduce/mr/internal/task/ids"
	"mapreduce/mr/internal/task/task"
)

type recorder struct{ journal []journal.Record }

func (r *recorder) Journal(record journal.Record)          { r.journal = append(r.journal, record) }
func (*recorder) History(status.Record)                    {}
func (*recorder) Progress(ids.AttemptID, progress.Reading) {}

// newLedger returns the ledger of a job with two maps and two reduces, which may skip one bad line.
func newLedger(samples int, past journal.State) (*Ledger, *recorder) {
	p := &plan.Plan{Samples: make([]input.Split, samples), Maps: make([]input.Split, 2)}
	p.Settings.Options = task.Options{Reduces: 2, SkipBad: 1}
	r := &recorder{}
	return New(Job{Plan: p, ScratchDir: "/scratch"}, &past, r), r
}

func attempt(phase ids.Phase, index, number int) ids.AttemptID {
	return ids.AttemptID{Task: ids.TaskID{Phase: phase, Index: index}, Number: number}
}

// mapResult returns the result of a map whose file has ten bytes for each of the partitions.
func mapResult(name string, partitions ...int) *task.Result {
	file := shuffle.File{Path: "/scratch/" + name}
	for _, partition := range partitions {
		file.Spans = append(file.Spans, shuffle.Span{Partition: partition, Offset: file.Size, Length: 10})
		file.Size += 10
	}
	return &task.Result{Intermediate: file}
}

func TestAReduceReadsItsPartitionOfEachWinnerInTheOrderOfTheMaps(t *testing.T) {
	l, _ := newLedger(0, journal.State{})
	l.Win(attempt(ids.Map, 1, 1), mapResult("b", 1))
	l.Win(attempt(ids.Map, 0, 1), mapResult("replaced", 0, 1))
	l.Undo(attempt(ids.Map, 0, 1).Task)
	l.Win(attempt(ids.Map, 0, 2), mapResult("a", 0, 1))
	for partition, want := range []string{"a@0 ", "a@10 b@0 "} {
		spec := l.Spec(attempt(ids.Reduce, partition, 1))
		got := ""
		for segment := range spec.Segments.All() {
			got += fmt.Sprint(segment.Path, "@", segment.Offset, " ")
		}
		if got != want || spec.NoRecords {
			t.Errorf("reduce %d reads %q, want %q; NoRecords is %v", partition, got, want, spec.NoRecords)
		}
	}
}

func TestOnlyAnUndoneReduceLeavesTheJournal(t *testing.T) {
	l, r := newLedger(0, journal.State{})
	for _, id := range []ids.AttemptID{attempt(ids.Map, 0, 1), attempt(ids.Reduce, 0, 1)} {
		l.Win(id, &task.Result{})
		l.Undo(id.Task)
	}
	if len(r.journal) != 3 || r.journal[2].Undone.Phase != ids.Reduce || len(l.Finished()) != 0 {
		t.Errorf("the journal has %+v, and %v are finished", r.journal, l.Finished())
	}
}

func TestDamageIsBlamedOnTheWinnerOfThisRunOrAnEarlierOne(t *testing.T) {
	restored := attempt(ids.Map, 0, 0)
	old := mapResult("old", 0)
	l, r := newLedger(0, journal.State{Finished: map[ids.TaskID]*task.Result{restored.Task: old}})
	if l.Finished()[restored.Task] != old.Digest() || len(r.journal) != 0 {
		t.Errorf("restoring finished %v, and journalled %v", l.Finished(), r.journal)
	}
	l.Win(attempt(ids.Map, 1, 3), mapResult("new", 0))
	blamed := l.Blame([]shuffle.DamageError{{Path: "/scratch/new"}, {Path: "/scratch/loser"}, {Path: "/scratch/old"}})
	if len(blamed) != 2 || blamed[0].Output != restored || blamed[1].Output != attempt(ids.Map, 1, 3) {
		t.Errorf("blamed %v", blamed)
	}
}

func TestSkippedLinesAddUpOverTheWinners(t *testing.T) {
	l, _ := newLedger(0, journal.State{})
	l.Win(attempt(ids.Map, 0, 1), &task.Result{Skipped: []string{"first"}})
	l.Undo(attempt(ids.Map, 0, 1).Task)
	l.Win(attempt(ids.Map, 0, 2), &task.Result{Skipped: []string{"first"}})
	if err := l.CheckSkipped(); err != nil {
		t.Errorf("a line of a map that ran twice counted twice: %v", err)
	}
	l.Win(attempt(ids.Map, 1, 1), &task.Result{Skipped: []string{"second"}})
	if err := l.CheckSkipped(); err == nil || !strings.Contains(err.Error(), "first\n  second") {
		t.Errorf("two bad lines gave %v", err)
	}
}

func TestTheLastSampleFixesTheRanges(t *testing.T) {
	l, r := newLedger(2, journal.State{})
	for i, keys := range [][]string{{"a", "b"}, {"c", "d"}} {
		l.Win(attempt(ids.Sample, i, 1), &task.Result{Sample: shuffle.Sample{Keys: keys, Seen: 2}})
	}
	ranges := l.Spec(attempt(ids.Map, 0, 1)).Ranges
	if !slices.Equal(ranges, []string{"c"}) || len(r.journal) != 1 || r.journal[0].Ranges == nil {
		t.Errorf("the ranges are %q, and the journal has %+v", ranges, r.journal)
	}
}
