package mr_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"mapreduce/mr"
)

var runs = flag.Int("runs", 100, "how many runs the test for leaks makes")

func countLines(each func(line string)) *mr.Job[string, int] {
	job := mr.NewJob(func(_, line string, emit func(string, int)) {
		each(line)
		emit("lines", 1)
	})
	job.Combine = func(a, b int) int { return a + b }
	return job
}

func TestErrorsAreValues(t *testing.T) {
	options := input(t, "a\n")
	job := countLines(func(string) { panic("boom") })
	got := printed(t, job, options)
	if !strings.Contains(got, "in:1") || !strings.Contains(got, "panic: boom") || !strings.Contains(got, "run_test.go") || strings.Contains(got, "internal/adapt") {
		t.Errorf("got %s", got)
	}
	options.Inputs = []string{options.Output + "/missing"}
	if _, err := mr.Run(t.Context(), job, options); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v", err)
	}
	for want, options := range map[string]mr.Options{"Inputs is empty": {}, "want one of": {Inputs: []string{"."}, Format: "xml"}, "negative": {Inputs: []string{"."}, Workers: -1}} {
		if got := printed(t, job, options); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestARunIsCancelledThoughMapIsStuckAndThenResumes(t *testing.T) {
	for version, wantRestored := range map[string]int{"1": 1, "": 0} {
		ctx, cancel := context.WithCancel(t.Context())
		var stuck atomic.Bool
		job := countLines(func(line string) {
			if line == "b" && stuck.CompareAndSwap(false, true) {
				cancel()
				<-t.Context().Done()
			}
		})
		options := input(t, "a\nb\n")
		options.Workers, options.Split, options.Version = 1, 2, version
		if _, err := mr.Run(ctx, job, options); !errors.Is(err, context.Canceled) {
			t.Fatalf("got %v", err)
		}
		if summary, err := mr.Run(t.Context(), job, options); err != nil || summary.Restored != wantRestored || summary.Counters["mr.map.records.in"] != 2 {
			t.Errorf("with the version %q: %+v, %v", version, summary, err)
		}
	}
}

func TestAnotherVersionOrAnotherFunctionStartsAfresh(t *testing.T) {
	failsOnB := countLines(func(line string) { _ = "a"[line[0]-'a'] })
	other := mr.NewJob(func(_, line string, emit func(string, int)) { emit(line, 1) })
	for _, next := range []struct {
		job     *mr.Job[string, int]
		version string
	}{{failsOnB, "2"}, {other, "1"}} {
		var log strings.Builder
		options := input(t, "a\nb\n")
		options.Workers, options.Split, options.Version = 1, 2, "1"
		printed(t, failsOnB, options)
		options.Version, options.Log = next.version, &log
		if printed(t, next.job, options); !strings.Contains(log.String(), "the job's code has changed") {
			t.Errorf("it said %q", &log)
		}
	}
}

func TestAStuckFunctionIsAbandonedAndCountersStayExact(t *testing.T) {
	var attempts atomic.Int32
	job := mr.NewJobWith(func(count func(string, int64)) func(_, line string, emit func(string, int)) {
		attempt := attempts.Add(1)
		return func(_, line string, emit func(string, int)) {
			if count("lines", 1); attempt == 1 {
				<-t.Context().Done()
			}
			emit(line, 1)
		}
	})
	options := input(t, "a\nb\n")
	options.Workers, options.GiveUp = 1, time.Second
	if summary, err := mr.Run(t.Context(), job, options); err != nil || summary.Counters["lines"] != 2 || attempts.Load() < 2 {
		t.Errorf("after %d attempts: %+v, %v", attempts.Load(), summary, err)
	}
}

func TestSeveralRunsAtOnce(t *testing.T) {
	type sums struct{ Lines, Bytes int }
	job := mr.NewJob(func(_, line string, emit func(struct{ Any bool }, sums)) {
		emit(struct{ Any bool }{}, sums{1, len(line)})
	})
	job.Combine = func(a, b sums) sums { return sums{a.Lines + b.Lines, a.Bytes + b.Bytes} }
	var all sync.WaitGroup
	for n := 1; n <= 6; n++ {
		options := input(t, strings.Repeat("ab\n", 1000*n))
		options.Workers, options.Split = 3, 500
		all.Go(func() {
			if got := printed(t, job, options); got != fmt.Sprintln(false, 1000*n, 2000*n) {
				t.Errorf("run %d gave %q", n, got)
			}
		})
	}
	all.Wait()
}

// held counts this process's goroutines, open files, and regions the size of a worker's memory.
func held(t *testing.T) [3]int {
	files, err := os.ReadDir("/proc/self/fd")
	regions, mapsErr := os.ReadFile("/proc/self/maps")
	if err := errors.Join(err, mapsErr); err != nil {
		t.Skip(err)
	}
	counts := [3]int{runtime.NumGoroutine(), len(files)}
	for line := range strings.Lines(string(regions)) {
		var start, end uint64
		if _, err := fmt.Sscanf(line, "%x-%x rw", &start, &end); err == nil {
			counts[2] += int((end - start) / (3 << 30)) // The kernel joins neighbours.
		}
	}
	return counts
}

func TestRunsLeakNothing(t *testing.T) {
	options := input(t, "a\nb\n")
	options.Workers, options.Memory, options.Split = 2, 4<<30, 2
	run := func(n int) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		// A third each succeed, fail and are cancelled.
		each := []func(string){func(string) {}, func(string) { panic("boom") }, func(string) { cancel() }}[n%3]
		if _, err := mr.Run(ctx, countLines(each), options); (err == nil) != (n%3 == 0) && n%3 != 2 {
			t.Fatalf("run %d gave %v", n, err)
		}
	}
	run(0)
	before := held(t)
	for n := range *runs {
		run(n)
	}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(time.Millisecond) {
		after := held(t)
		if after[0] <= before[0] && after[1] <= before[1] && after[2] <= before[2] {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("goroutines, files and regions were %v, and are %v", before, after)
		}
	}
}
