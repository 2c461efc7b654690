package main

import (
	"slices"
	"testing"

	"mapreduce/mr"
	"mapreduce/mr/mrtest"
)

func TestHits(t *testing.T) {
	const request = ` - - [02/Jan/2026:10:00:00 +0000] "GET /a?b HTTP/1.1" 200 `
	job := mr.NewJob(Map)
	job.Combine = Combine
	got := mrtest.Run(t, job, "c1"+request+"10", "c2"+request+"-", "c1"+request+"5", "c1"+request+"1")
	if want := []string{"/a 4 16 10"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
