package main

import (
	"slices"
	"testing"

	"mapreduce/mr"
	"mapreduce/mr/mrtest"
)

func TestSessions(t *testing.T) {
	job := mr.NewJob(Map)
	job.Group, job.Reduce = mr.GroupBy(Group), mr.ReduceAll(Reduce)
	got := mrtest.Run(t, job, "u1 2026-01-02T09:30:00Z /pay", "u2 2026-01-02T09:00:00Z /help", "u1 2026-01-02T10:00:00+01:00 /cart")
	if want := []string{"u1 /cart /pay", "u2 /help"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
