package sql

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"mapreduce/mr/internal/core/coordinator"
	"mapreduce/mr/internal/run/follow"
	"mapreduce/mr/internal/state/plan"
	"mapreduce/mr/internal/state/status"
)

var refreshes = flag.Int("refreshes", 60, "how often a followed query is refreshed, to see that nothing grows")

// A followed is a query that is followed over one file.
type followed struct {
	*testing.T
	path string
}

func newFollowed(t *testing.T, text string) followed {
	f := followed{t, filepath.Join(t.TempDir(), "app.log")}
	f.write(os.O_CREATE, text)
	return f
}

func (f followed) write(mode int, text string) {
	file, err := os.OpenFile(f.path, os.O_WRONLY|mode, 0o666)
	if err != nil {
		f.Fatal(err)
	}
	_, err = file.WriteString(text)
	if err := errors.Join(err, file.Close()); err != nil {
		f.Fatal(err)
	}
}

func (f followed) config(query string) Config {
	c := Config{Text: query, Memory: 8 << 20}
	c.Job.Inputs, c.Job.Console = []string{f.path}, status.NewConsole(io.Discard, true)
	c.Job.Reduces, c.Job.Scratch, c.Workers = plan.AutoReduces, f.TempDir(), 2
	c.Coordinator = coordinator.Config{Policy: coordinator.DefaultPolicy, Console: c.Job.Console}
	return c
}

// until follows a query until isDone says so. That gets the answer of each refresh, or else its error's text.
func (f followed) until(c Config, isDone func(r *follow.Refresh, answer string) bool) {
	ctx, stop := context.WithTimeout(f.Context(), 2*time.Minute+time.Duration(*refreshes)*time.Second)
	defer stop()
	config := follow.Config{Job: c.Job, Stdout: io.Discard, Stderr: io.Discard, Interval: time.Millisecond}
	err := follow.Run(ctx, config, func(ctx context.Context, r *follow.Refresh) error {
		var answer strings.Builder
		r.Stdout = &answer
		err := c.refreshOnce(ctx, r)
		if err != nil {
			answer.WriteString(err.Error())
		}
		if ctx.Err() == nil && isDone(r, answer.String()) {
			stop()
		}
		return err
	})
	if err != nil || ctx.Err() != context.Canceled {
		f.Fatalf("the answer never came: %v", err)
	}
}

func request(n int) string {
	const form = `10.0.0.1 - - [02/Jan/2026:10:00:00 +0000] "GET /%d HTTP/1.1" %d 1` + "\n"
	return fmt.Sprintf(form, n, 200+n%2)
}

// A footprint is what a process holds on to.
type footprint struct{ heap, goroutines, descriptors, files, bytes int64 }

func (f followed) footprint(dir string) (p footprint) {
	runtime.GC()
	runtime.GC() // Pools are emptied only by a second collection.
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	open, _ := os.ReadDir("/dev/fd")
	p = footprint{heap: int64(memory.HeapAlloc), goroutines: int64(runtime.NumGoroutine()), descriptors: int64(len(open))}
	err := filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			p.files++
			p.bytes += info.Size()
		}
		return err
	})
	if err != nil {
		f.Fatal(err)
	}
	return p
}

func TestNothingGrowsWithTheRefreshes(t *testing.T) {
	f := newFollowed(t, request(0)+request(1))
	lines := 2
	var early, late footprint
	f.until(f.config("select status, sum(bytes) n group by all order by 1"), func(r *follow.Refresh, got string) bool {
		if want := fmt.Sprintf("status,n\n200,%d\n201,%d\n", (lines+1)/2, lines/2); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
		switch lines {
		case 22:
			early = f.footprint(r.Dir)
		case *refreshes + 2:
			late = f.footprint(r.Dir)
			return true
		}
		f.write(os.O_APPEND, request(lines))
		lines++
		return false
	})
	t.Logf("after 20 refreshes %+v, and after %d %+v", early, *refreshes, late)
	// The allowance covers the few maps that wait to be merged, and what the last refresh has yet to let go of.
	if late.heap > early.heap+1<<20 || late.goroutines > early.goroutines+10 || late.descriptors > early.descriptors+2 ||
		late.files > early.files+20 || late.bytes > early.bytes+40<<10 {
		t.Error("that has grown")
	}
}

func bytesRead(t *testing.T) (n int) {
	text, err := os.ReadFile("/proc/self/io")
	if err != nil {
		t.Skip("this system does not count the bytes that a process reads")
	}
	if _, err := fmt.Sscanf(string(text), "rchar: %d", &n); err != nil {
		t.Fatal(err)
	}
	return n
}

func TestARefreshDoesNotReadTheOldLinesAgain(t *testing.T) {
	const oldLines = 150_000
	old := strings.Repeat(request(0), oldLines)
	f := newFollowed(t, old)
	c := f.config("select count(*) n")
	c.Job.Split = 1 << 30 // All that is old is one map, which counts as small.
	added, before := 0, 0
	f.until(c, func(r *follow.Refresh, got string) bool {
		if want := fmt.Sprintf("n\n%d\n", oldLines+added); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
		if read := bytesRead(t) - before; added > 0 && read > len(old)/4 {
			t.Fatalf("refresh %d read %d bytes, of a file of %d", added, read, len(old))
		}
		f.write(os.O_APPEND, request(added))
		added, before = added+1, bytesRead(t)
		return added > 12
	})
}

func TestAnEditThatPassesForGrowthIsFoundLater(t *testing.T) {
	half := strings.Repeat(request(0), 200)
	edited := half + request(1) + half + request(0)
	const query, want = "select count(*) n where status = 201", "n\n1\n"
	t.Run("once the input is calm", func(t *testing.T) {
		f := newFollowed(t, half+request(0)+half)
		isEdited := false
		f.until(f.config(query), func(_ *follow.Refresh, got string) bool {
			if !isEdited {
				f.write(0, edited)
				isEdited = true
			}
			return got == want
		})
	})
	t.Run("by the next update", func(t *testing.T) {
		f := newFollowed(t, half+request(0)+half)
		c := f.config(query)
		c.Job.OutputDir, c.Job.Reduces, c.Job.Disk.Volatile = t.TempDir(), 1, true
		f.until(c, func(r *follow.Refresh, _ string) bool {
			if !r.Job.Following.TrustsGrowth {
				f.write(0, edited)
				time.Sleep(50 * time.Millisecond) // A file that has only just been written is checked anyway.
			}
			return r.Job.Following.TrustsGrowth
		})
		c.Job.Update = true
		if err := Run(t.Context(), c); err != nil {
			t.Fatal(err)
		}
		if got, err := os.ReadFile(c.Job.OutputDir + "/mr-out-0"); string(got) != want {
			t.Errorf("got %q, %v", got, err)
		}
	})
}

func TestAFollowedQuerySeesTimePass(t *testing.T) {
	soon := time.Now().Add(time.Second / 2).UTC().Format(time.RFC3339Nano)
	f := newFollowed(t, "at\n"+soon+"\n")
	f.until(f.config("select count(*) n where at < now()"), func(_ *follow.Refresh, got string) bool {
		return got == "n\n1\n"
	})
}

func TestOnlyAQueryThatReadsTheClockExpires(t *testing.T) {
	f := newFollowed(t, "n\n1\n")
	for query, holds := range map[string]func(time.Time) bool{
		"select n":                   time.Time.IsZero,
		"select now(), current_date": func(at time.Time) bool { return !at.IsZero() && time.Until(at) <= time.Second },
		"select current_date": func(at time.Time) bool {
			return time.Since(at) < time.Hour && time.Until(at) <= 24*time.Hour && at.Equal(at.Truncate(24*time.Hour))
		},
	} {
		f.until(f.config(query), func(r *follow.Refresh, _ string) bool {
			if !holds(r.Expires) {
				t.Errorf("%s expires at %v", query, r.Expires)
			}
			return true
		})
	}
}

func TestAFollowedTableGainsItsRowsColumnsAndTypes(t *testing.T) {
	f := newFollowed(t, "")
	steps := []struct{ want, then string }{
		{"no rows", `{"a":1}` + "\n"},
		{`{"a":1}` + "\n", `{"a":"x","b":2}` + "\n"},
		{`"b":2}` + "\n", ""},
	}
	c := f.config("select *")
	c.Job.Format = "jsonl"
	f.until(c, func(_ *follow.Refresh, got string) bool {
		if !strings.Contains(got, steps[0].want) {
			t.Fatalf("got %q, which lacks %q", got, steps[0].want)
		}
		f.write(os.O_APPEND, steps[0].then)
		steps = steps[1:]
		return len(steps) == 0
	})
}
