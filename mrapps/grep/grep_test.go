package main

import (
	"slices"
	"testing"

	"mapreduce/mr"
	"mapreduce/mr/mrtest"
)

func TestGrep(t *testing.T) {
	if err := Setup(map[string]string{"pattern": "timed? out"}, nil); err != nil {
		t.Fatal(err)
	}
	job := mr.NewJob(Map)
	got := mrtest.Run(t, job, "a timed out", "b is fine", "c time out")
	if want := []string{"a timed out", "c time out"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
