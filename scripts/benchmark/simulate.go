package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"
)

const simulated = "simulated"

// simulate prints how long some jobs would take on more cores. Each runs on two,
// cut as it would be for that many. Its tasks' times are then dealt out as the
// scheduler would, and the rest of its time stays. It knows nothing of shared caches, memory or disks.
func (b *bench) simulate() error {
	fmt.Println("| Job | Cores | Maps | Simulated time | Cores busy | With 8 maps |\n| --- | ---: | ---: | ---: | ---: | ---: |")
	for _, job := range [][]string{{"wc", "text"}, {"logsum", "logs"}, {"sort", "records", "-sorted"}} {
		var bySize [][]time.Duration
		for _, cores := range []int{4, 16, 64} {
			split := strconv.Itoa(b.mib << 20 / (2 * cores))
			phases, rest, err := b.timeTasks(b.mr(job[0], slices.Concat(job[2:], []string{"-split", split, b.plugin(job[0]), b.input(job[1], b.mib, 8)})...))
			if err != nil {
				return err
			}
			if bySize == nil {
				bySize = phases
				continue
			}
			took, work := dealOut(phases, cores)
			before, _ := dealOut(bySize, cores)
			fmt.Printf("| %s | %d | %d | %.2f s | %.0f%% | %.2f s |\n", job[0], cores, len(phases[len(phases)-2]),
				(took + rest).Seconds(), 100*work.Seconds()/(took+rest).Seconds()/float64(cores), (before + rest).Seconds())
		}
	}
	return nil
}

// timeTasks returns the time of each task by phase, and that of the run in which no task ran.
func (b *bench) timeTasks(c contestant) (phases [][]time.Duration, rest time.Duration, err error) {
	dir := filepath.Join(b.dir, "work")
	c.outputs = ""
	if err := b.warm(c.command); err != nil {
		return nil, 0, err
	}
	m, _, err := c.run(dir, contest{})
	if err != nil {
		return nil, 0, err
	}
	history, err := os.ReadFile(filepath.Join(dir, "mr-output/.mr-job/history.jsonl"))
	type attempt struct {
		Task struct {
			Phase string
			Index int
		}
	}
	began, phase := map[attempt]time.Duration{}, ""
	var first, last time.Duration
	for line := range bytes.Lines(history) {
		var r struct {
			At              time.Duration
			Launched, Ended *struct{ Attempt attempt }
		}
		if err := json.Unmarshal(line, &r); err != nil {
			return nil, 0, err
		}
		if r.Launched != nil {
			began[r.Launched.Attempt], first = r.At, cmp.Or(first, r.At)
		} else if r.Ended != nil {
			if a := r.Ended.Attempt; a.Task.Phase != phase {
				phases, phase = append(phases, nil), a.Task.Phase
			}
			phases[len(phases)-1], last = append(phases[len(phases)-1], r.At-began[r.Ended.Attempt]), r.At
		}
	}
	return phases, m.wall - (last - first), err
}

// dealOut gives each task to the core that is free first. A phase starts when the one before has ended.
func dealOut(phases [][]time.Duration, cores int) (took, work time.Duration) {
	for _, tasks := range phases {
		busy := make([]time.Duration, cores)
		for _, task := range tasks {
			busy[slices.Index(busy, slices.Min(busy))] += task
			work += task
		}
		took += slices.Max(busy)
	}
	return took, work
}
