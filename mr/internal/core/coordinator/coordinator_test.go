package coordinator

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"mapreduce/mr/internal/core/protocol"
	"mapreduce/mr/internal/core/schedule"
	"mapreduce/mr/internal/state/journal"
	"mapreduce/mr/internal/task/ids"
	"mapreduce/mr/internal/task/job"
)

func TestWhoIsAdmitted(t *testing.T) {
	same, other := job.Traits{Code: job.Code{Digest: "same"}}, job.Traits{Code: job.Code{Digest: "other"}}
	for _, c := range []struct {
		worker protocol.JoinArgs
		want   string
	}{
		{protocol.JoinArgs{Version: protocol.Version, Traits: same}, "this <nil>"},
		{protocol.JoinArgs{Version: protocol.Version, Traits: same, JobID: "this"}, "this <nil>"},
		{protocol.JoinArgs{Version: protocol.Version - 1, Traits: same}, "protocol version"},
		{protocol.JoinArgs{Version: protocol.Version, Traits: same, JobID: "abandoned"}, "another job"},
		{protocol.JoinArgs{Version: protocol.Version, Traits: same, JobID: "that"}, "another job"},
		{protocol.JoinArgs{Version: protocol.Version, Traits: other}, "not the same code"},
	} {
		a := newAdmission()
		a.first <- same
		if _, err := a.awaitFirst(t.Context(), "abandoned"); err != nil {
			t.Fatal(err)
		}
		a.open("this", same)
		if id, err := a.admit(t.Context(), &c.worker); !strings.Contains(fmt.Sprint(id, " ", err), c.want) {
			t.Errorf("%+v got %q and %v, want %q", c.worker, id, err, c.want)
		}
	}
}

func TestAWorkerOfAnotherJobDoesNotSayWhatThisOneIs(t *testing.T) {
	a := newAdmission()
	close(a.asking)
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	defer cancel()
	_, err := a.admit(ctx, &protocol.JoinArgs{Version: protocol.Version, JobID: journal.JobID("that")})
	if err != errOtherJob || len(a.first) > 0 {
		t.Errorf("it got %v, and made %d offers", err, len(a.first))
	}
}

func TestRetriesAreToldUpToACap(t *testing.T) {
	var lines []string
	n := narrator{say: func(line string) { lines = append(lines, line) }, told: map[ids.ReasonKind]int{}}
	for _, kind := range append(slices.Repeat([]ids.ReasonKind{ids.Failed}, 100), "", ids.WorkerLost) {
		n.tell(schedule.Launch{Worker: 3, Reason: schedule.Reason{Kind: kind, Worker: 2}})
	}
	if len(lines) != maxRetriesShown+1 || !strings.Contains(lines[maxRetriesShown-1], "mr report") ||
		!strings.Contains(lines[maxRetriesShown], "lost with worker 2; given to worker 3") {
		t.Errorf("it said %q", lines)
	}
}
