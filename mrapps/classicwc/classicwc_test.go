package main

import (
	"slices"
	"testing"

	"mapreduce/mr"
	"mapreduce/mr/mrtest"
)

func TestClassicwc(t *testing.T) {
	job := mr.NewFileJob(Map)
	job.Reduce = mr.ReduceAll(Reduce)
	got := mrtest.Run(t, job, "fig, pear", "fig")
	if want := []string{"fig 2", "pear 1"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
