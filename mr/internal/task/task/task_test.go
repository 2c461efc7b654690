package task

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"mapreduce/mr/internal/base/progress"
	"mapreduce/mr/internal/data/shuffle"
	"mapreduce/mr/internal/task/ids"
	"mapreduce/mr/internal/task/job"
)

// A failingJob is one whose Begin ends in the way that the function does.
type failingJob func() error

func (failingJob) Traits() job.Traits                      { return job.Traits{} }
func (f failingJob) Begin(*job.Attempt) (job.Steps, error) { return nil, f() }

func TestEveryWayOfFailingIsReportedAndOnlySomeAreFinal(t *testing.T) {
	for _, c := range []struct {
		code  failingJob
		cause string
		final bool
	}{
		{func() error { return errors.New("bad key hunter22") }, "bad key $key", false},
		{func() error { panic("boom") }, "panic: boom", false},
		{func() error { runtime.Goexit(); return nil }, "Goexit", false},
		{func() error { return job.Fault{Err: errors.New("no such column")} }, "no such column", true},
		{func() error { return fmt.Errorf("a script %w", job.ErrCodeChanged) }, "a script changed", true},
		{func() error { return syscall.ENOSPC }, "the disk is full", true},
	} {
		spec := &Spec{}
		spec.Params = map[string]string{"key": "hunter22"}
		_, failure := Runner{Job: c.code}.Run(spec, progress.NewMeter())
		if failure == nil || !strings.Contains(failure.Cause, c.cause) || failure.Final != c.final {
			t.Errorf("got %+v, want %q and final %v", failure, c.cause, c.final)
		}
	}
}

func TestAFailedReduceBlamesItsMissingInput(t *testing.T) {
	spec := &Spec{ScratchDir: t.TempDir()}
	spec.Segments = spec.Segments.Append(shuffle.Segment{Path: "gone", FileSize: 1, Span: shuffle.Span{Length: 1}})
	_, failure := Runner{Job: failingJob(func() error { panic("boom") })}.Run(spec, progress.NewMeter())
	if len(failure.Damaged) != 1 || failure.Damaged[0].Path != filepath.Join(spec.ScratchDir, "gone") {
		t.Errorf("got %+v", failure)
	}
}

func TestADigestDependsOnTheContentsAndNotOnThePath(t *testing.T) {
	digest := func(path string, span shuffle.Span) ids.Digest {
		return (&Result{Intermediate: shuffle.File{Path: path, Spans: []shuffle.Span{span}}}).Digest()
	}
	if digest("a", shuffle.Span{}) != digest("b", shuffle.Span{}) {
		t.Error("the path changed the digest")
	}
	for _, other := range []shuffle.Span{{Partition: 1}, {Length: 1}, {Checksum: 1}} {
		if digest("a", other) == digest("a", shuffle.Span{}) {
			t.Errorf("%+v did not change the digest", other)
		}
	}
}

func TestRemovingTheFilesOfAttempt1LeavesThoseOfAttempt10(t *testing.T) {
	dir := t.TempDir()
	write := func(number int) (*Spec, []string) {
		spec := &Spec{ScratchDir: dir, Attempt: ids.AttemptID{Task: ids.TaskID{Phase: ids.Map}, Number: number}}
		spec.Reduces = 1
		paths := []string{spec.mapPath(), spec.spillPrefix() + "-0"}
		for _, path := range paths {
			if err := os.WriteFile(path, nil, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		return spec, paths
	}
	lost, _ := write(1)
	_, kept := write(10)
	lost.RemoveFiles()
	if left, _ := filepath.Glob(dir + "/*"); !slices.Equal(left, kept) {
		t.Errorf("left %q, want %q", left, kept)
	}
}

func TestNotesWithOneTextAreMergedAndCountAFileOnce(t *testing.T) {
	var notes []Note
	for _, file := range []string{"a", "a", "b"} {
		notes = AddNote(notes, Note{Text: "short rows", Rows: 2, Files: 1, First: file})
	}
	if !slices.Equal(notes, []Note{{Text: "short rows", Rows: 6, Files: 2, First: "a", Last: "b"}}) {
		t.Errorf("got %+v", notes)
	}
}

func TestManyNotesDoNotCrowdOutACaution(t *testing.T) {
	var notes []Note
	for i := range 200 {
		notes = AddNote(notes, Note{Text: fmt.Sprint(i)})
	}
	notes = AddNote(notes, Note{Text: "careful", Caution: true})
	if len(notes) != 101 || !notes[100].Caution {
		t.Errorf("%d notes, the last %+v", len(notes), notes[len(notes)-1])
	}
}
