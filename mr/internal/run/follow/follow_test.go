package follow

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mapreduce/mr/internal/state/jobdir"
	"mapreduce/mr/internal/state/plan"
	"mapreduce/mr/internal/state/status"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// An act is what one refresh does.
type act struct {
	answer, note string
	err          error
}

// play follows a file that grows with each refresh, until the acts run out.
func play(t *testing.T, interval time.Duration, acts ...act) (stdout, stderr string, err error) {
	var out, said strings.Builder
	c := Config{Stdout: &out, Stderr: &said, Interval: interval}
	c.Job.Scratch, c.Job.Console = t.TempDir(), status.NewConsole(io.Discard, false)
	path := filepath.Join(t.TempDir(), "log")
	must(t, os.WriteFile(path, []byte("x"), 0o666))
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	done := 0
	err = Run(ctx, c, func(_ context.Context, r *Refresh) error {
		if done == len(acts) {
			stop()
			return ctx.Err()
		}
		a := acts[done]
		done++
		must(t, r.Watch([]string{path}))
		must(t, os.Truncate(path, int64(done+1)))
		fmt.Fprint(r.Stdout, a.answer)
		fmt.Fprint(r.Job.Console, a.note)
		return a.err
	})
	if left, _ := os.ReadDir(c.Job.Scratch); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
	return out.String(), said.String(), err
}

func TestOnlyWhatIsNewIsShown(t *testing.T) {
	bad := func(task string, line int) act {
		return act{answer: "half", err: fmt.Errorf("%s failed:\nbad record at log:%d", task, line)}
	}
	stdout, stderr, err := play(t, time.Nanosecond,
		act{answer: "a\n", note: "passed over 1 row\n"}, act{answer: "a\n", note: "passed over 1,200 rows\n"},
		bad("map 0 (log)", 7), bad("map 2 (log, bytes 5 to 9)", 7), bad("map 0 (log)", 8),
		act{answer: "b\n"}, bad("map 0 (log)", 8), act{answer: "b\n"}, act{answer: "a\n"})
	must(t, err)
	if stdout != "a\nb\na\n" {
		t.Errorf("printed %q", stdout)
	}
	for part, want := range map[string]int{"passed over": 1, "log:7": 1, "log:8": 2, "current again": 2} {
		if got := strings.Count(stderr, part); got != want {
			t.Errorf("%q is told %d times, want %d:\n%s", part, got, want, stderr)
		}
	}
}

func TestWhatEndsTheFollowing(t *testing.T) {
	fine, bad := act{answer: "a\n"}, errors.New("bad record")
	for name, c := range map[string]struct {
		acts   []act
		stdout string
		err    error
	}{
		"a mistake":                    {[]act{{err: plan.Refusal("no")}, fine}, "", plan.Refusal("no")},
		"a missing input":              {[]act{{err: fs.ErrNotExist}, fine}, "", fs.ErrNotExist},
		"mr kill":                      {[]act{fine, {err: jobdir.ErrKilled}, {answer: "b\n"}}, "a\n", jobdir.ErrKilled},
		"an interruption in a failure": {[]act{fine, {err: bad}}, "a\n", bad},
		"no early bad record":          {[]act{{err: bad}, fine}, "a\n", nil},
		"no later refusal":             {[]act{fine, {err: plan.Refusal("no")}, {answer: "b\n"}}, "a\nb\n", nil},
	} {
		stdout, _, err := play(t, time.Nanosecond, c.acts...)
		if stdout != c.stdout || !errors.Is(err, c.err) {
			t.Errorf("%s: printed %q, and returned %v", name, stdout, err)
		}
	}
}

func TestABriefFailureIsNotTold(t *testing.T) {
	var said strings.Builder
	f := follower{show: newShow(nil, &said, ""), failure: errors.New("replaced"), failingSince: time.Now()}
	f.Interval = time.Hour
	f.tellIfLasting()
	if said.Len() > 0 {
		t.Errorf("said %q", said.String())
	}
	f.failingSince = time.Now().Add(-grace * time.Hour)
	f.tellIfLasting()
	if !strings.Contains(said.String(), "replaced") {
		t.Errorf("said %q", said.String())
	}
}

func TestEachKindOfChangeIsSeen(t *testing.T) {
	t.Chdir(t.TempDir())
	write := func(name, text string) func() error {
		return func() error { return os.WriteFile(name, []byte(text), 0o666) }
	}
	must(t, errors.Join(os.MkdirAll("logs/day", 0o777), write("logs/day/a", "1")(), os.Symlink("..", "logs/day/up")))
	var w watchList
	must(t, w.add([]string{"logs", "*.log"}))
	for i, step := range []struct {
		do   func() error
		want change
	}{
		{write("logs/.hidden", "1"), unchanged},
		{write("other", "1"), unchanged},
		{write("logs/day/a", "12"), written},
		{write("logs/day/b", ""), rearranged},
		{func() error { return os.Rename("other", "logs/day/b") }, rearranged},
		{write("new.log", ""), rearranged},
		{func() error { return os.Remove("new.log") }, rearranged},
	} {
		must(t, step.do())
		if got := w.change(); got != step.want {
			t.Errorf("step %d: got %v, want %v", i, got, step.want)
		}
		w = w.now()
	}
}

func TestAFrameFitsAnyTerminal(t *testing.T) {
	head, lines, err := readHead(strings.NewReader("é" + strings.Repeat("x", 10_000) + "\n\x1b[2J\n" + strings.Repeat("row\n", 998)))
	must(t, err)
	f := frame{head: head, lines: lines, failure: "bad\nrecord", height: 7, width: 16}
	want := []string{"éxxxxxxxxxxxxxx…", `\x1b[2J`, "row", "", "bad", "record", "997 more lines;…"}
	if got := f.rows(); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	for size := 1; size < 12; size++ {
		f.height, f.width = size, size
		if rows := f.rows(); len(rows) != size {
			t.Errorf("a height of %d has the rows %q", size, rows)
		}
	}
}
