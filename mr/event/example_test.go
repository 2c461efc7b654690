package event_test

import (
	"context"
	"errors"
	"fmt"

	"mapreduce/mr/event"
)

type jobEvent struct{ kind string }

type taskEvent struct {
	kind string
	task int
}

func (jobEvent) Type() event.Type  { return "job" }
func (taskEvent) Type() event.Type { return "task" }

// What a handler posts joins the tail of the queue. So both job events are
// handled before any of the task events that they fan out.
func ExampleDispatcher() {
	d := event.NewDispatcher()
	fanOut := map[string]string{"kill": "kill", "init": "schedule"}
	event.On(d, func(e jobEvent) error {
		fmt.Println("job", e.kind)
		for task := range 10 {
			d.Post(taskEvent{fanOut[e.kind], task})
		}
		return nil
	})
	event.On(d, func(e taskEvent) error {
		fmt.Println("task", e.task, e.kind)
		return nil
	})

	d.Post(jobEvent{"kill"})
	d.Post(jobEvent{"init"})
	ctx := context.Background()
	if err := errors.Join(d.Init(ctx), d.Start(ctx), d.Stop(), d.Err()); err != nil {
		fmt.Println(err)
	}
	// Output:
	// job kill
	// job init
	// task 0 kill
	// task 1 kill
	// task 2 kill
	// task 3 kill
	// task 4 kill
	// task 5 kill
	// task 6 kill
	// task 7 kill
	// task 8 kill
	// task 9 kill
	// task 0 schedule
	// task 1 schedule
	// task 2 schedule
	// task 3 schedule
	// task 4 schedule
	// task 5 schedule
	// task 6 schedule
	// task 7 schedule
	// task 8 schedule
	// task 9 schedule
}

func ExampleTable() {
	type (
		state string
		kind  string
	)
	table := event.NewTable([]event.Row[state, kind, string]{
		{From: []state{"running"}, On: []kind{"report"}, To: []state{"done"},
			Do: func(worker string) { fmt.Println(worker, "wins") }},
		{From: []state{"done"}, On: []kind{"report"}}, // A late report changes nothing.
	})

	task := state("running")
	fmt.Println(table.Apply(&task, "report", "worker 1"), task)
	fmt.Println(table.Apply(&task, "report", "worker 2"), task)
	fmt.Println(table.Apply(&task, "launch", "worker 3"), task)
	// Output:
	// worker 1 wins
	// <nil> done
	// <nil> done
	// unhandled event launch in state done done
}
