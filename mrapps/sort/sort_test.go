package main

import (
	"slices"
	"testing"

	"mapreduce/mr"
	"mapreduce/mr/mrtest"
)

func TestSort(t *testing.T) {
	job := mr.NewJob(Map)
	got := mrtest.Run(t, job, "b 2", "a", "b 1")
	if want := []string{"a", "b 2", "b 1"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
