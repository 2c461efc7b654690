package main

import (
	"slices"
	"testing"

	"mapreduce/mr"
	"mapreduce/mr/mrtest"
)

func TestIndexer(t *testing.T) {
	job := mr.NewFileJob(func(_, contents string) []KeyValue { return append(Map("b", contents), Map("a", "fig")...) })
	job.Reduce = mr.ReduceAll(Reduce)
	got := mrtest.Run(t, job, "fig pear", "fig")
	if want := []string{"fig 2 a,b", "pear 1 b"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
