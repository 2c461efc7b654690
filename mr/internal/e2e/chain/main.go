// Chain runs a flow of tiny steps, each of which reads the one before, so that the benchmark can show what a step costs.
//
//	chain STEPS INPUT OUTPUT
package main

import (
	"context"
	"log"
	"os"
	"strconv"

	"mapreduce/mr/internal/core/coordinator"
	"mapreduce/mr/internal/core/worker"
	"mapreduce/mr/internal/e2e/flowtest"
	"mapreduce/mr/internal/engine/local"
	"mapreduce/mr/internal/run/flow"
	"mapreduce/mr/internal/state/status"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 4 {
		log.Fatal("usage: chain STEPS INPUT OUTPUT")
	}
	count, err := strconv.Atoi(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	console := status.NewConsole(os.Stderr, true)
	here := local.Config{Workers: local.DefaultWorkers(worker.DefaultMemory)}
	here.Coordinator = coordinator.Config{Policy: coordinator.DefaultPolicy, Console: console}
	here.Job.OutputDir, here.Job.Console = os.Args[3], console

	steps := []flow.Step{stepOver(flow.Input{Names: os.Args[2:3]})}
	for len(steps) < count {
		previous := flow.StepID(len(steps))
		next := stepOver(flow.Input{Step: previous})
		next.After = []flow.StepID{previous}
		steps = append(steps, next)
	}
	if _, err := flow.Run(context.Background(), here.Job, here.NewPool(worker.DefaultMemory), steps); err != nil {
		log.Fatal(err)
	}
}

func stepOver(in flow.Input) flow.Step {
	tally := &flowtest.Tally{Weights: map[string]int{"": 1}}
	job := flow.Job{Code: tally.Code(), Inputs: []flow.Input{in}}
	job.Options.Reduces = 1
	return flow.Step{Plan: func(flow.Facts) (flow.Job, error) { return job, nil }}
}
