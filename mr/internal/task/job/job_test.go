package job

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mapreduce/mr/internal/base/progress"
)

func TestGroupedKeysSortByGroupAndThenByKey(t *testing.T) {
	inOrder := []string{"", "\x00", "\x00\x01", "\x00\x02", "\x01", "a", "a\x00", "ab"}
	var all []string
	for _, group := range inOrder {
		for _, key := range inOrder {
			joined := JoinGrouped(group, key)
			all = append(all, joined)
			gotGroup, gotKey := SplitGrouped(joined)
			if gotGroup != group || gotKey != key || GroupPrefix(joined) != JoinGrouped(group, "") {
				t.Errorf("%q and %q came back as %q and %q, prefix %q", group, key, gotGroup, gotKey, GroupPrefix(joined))
			}
		}
	}
	if !slices.IsSorted(all) {
		t.Errorf("not sorted: %q", all)
	}
}

func TestASkippedRecordLeavesNoTrace(t *testing.T) {
	a := &Attempt{Meter: progress.NewMeter(), SkipBad: 1}
	var emitted []string
	sink := Sink{String: func(key, _ string) { emitted = append(emitted, key) }}
	guard := NewGuard(a, sink, func() string { return "in:2" })
	try := func(line string) {
		guard.Try(func() {
			guard.Sink().String(line, "")
			a.Count("lines", 1)
			if line == "bad" {
				panic("boom")
			}
		})
	}
	try("a")
	try("bad")
	try("b")
	if got := fmt.Sprint(emitted, a.Counters(), a.Skipped, a.Meter.Err()); got != "[a b] map[lines:2] [in:2: boom] <nil>" {
		t.Errorf("got %s", got)
	}
	try("bad")
	if err := a.Meter.Err(); err == nil || !strings.Contains(err.Error(), "-skip-bad 1") {
		t.Errorf("a second bad line gave %v", err)
	}
}

func TestACounterWithAReservedNameOrOneTooManyStopsTheAttempt(t *testing.T) {
	reserved := &Attempt{Meter: progress.NewMeter()}
	reserved.Count(EnginePrefix+"spills", 1)
	if reserved.Meter.Err() == nil {
		t.Error("a reserved name was accepted")
	}
	many := &Attempt{Meter: progress.NewMeter()}
	for i := range maxCounters + 1 {
		many.Count(fmt.Sprint(i), 1)
		if stopped := many.Meter.Err() != nil; stopped != (i == maxCounters) {
			t.Fatalf("counter %d gave %v", i, many.Meter.Err())
		}
	}
}

func TestLongParametersAreConcealedLongestFirst(t *testing.T) {
	a := &Attempt{Params: map[string]string{"a": "secret", "b": "secret-too", "short": "and"}}
	if got := a.Conceal("secret-too and secret"); got != "$b and $a" {
		t.Errorf("got %q", got)
	}
}

func TestAStampNoticesThatAFileWasMade(t *testing.T) {
	path := filepath.Join(t.TempDir(), "script")
	missing := NewStamp(path)
	if err := os.WriteFile(path, []byte("x"), 0o600); err != nil {
		t.Fatal(err)
	}
	if missing.Holds() || !NewStamp(path).Holds() {
		t.Errorf("the old stamp holds: %v; a new one holds: %v", missing.Holds(), NewStamp(path).Holds())
	}
}
