package main

import (
	"slices"
	"testing"

	"mapreduce/mr"
	"mapreduce/mr/mrtest"
)

func TestWc(t *testing.T) {
	job := mr.NewJob(Map)
	job.Combine = Combine
	got := mrtest.Run(t, job, "fig, naïve fig", "fig2fig", "fig")
	if want := []string{"fig 5", "naïve 1"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
