package main

import (
	"slices"
	"testing"

	"mapreduce/mr"
	"mapreduce/mr/mrtest"
)

func TestJoin(t *testing.T) {
	if err := Setup(map[string]string{"left": "left://rows"}, func(string, int64) {}); err != nil {
		t.Fatal(err)
	}
	job := mr.NewJob(func(_ string, row []string, emit func(Key, string)) { Map(row[0]+"://rows", row[1:], emit) })
	job.Group, job.Reduce = mr.GroupBy(Group), mr.ReduceEach(Reduce)
	got := mrtest.Run(t, job, "right,1,pen", `left,1, "north, east"`, "right,2,ink")
	if want := []string{`1 1,"north, east",pen`}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
