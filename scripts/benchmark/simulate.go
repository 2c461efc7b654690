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
	"strings"
	"time"
)

const simulated = "simulated"

// simulate prints how long some jobs would take on more cores. Each runs on two,
// cut as it would be for that many. Its tasks' times are then dealt out as the
// scheduler would, and the rest of its time stays. It knows nothing of shared caches, memory or disks.
func (b *bench) simulate() error {
	fmt.Println("| Job | Cores | Maps | With 8 maps | By default | Cores busy | With a reduce a core | Cores busy |\n| --- |" + strings.Repeat(" ---: |", 7))
	for _, job := range [][]string{{"wc", "text"}, {"logsum", "logs"}, {"sort", "records", "-sorted"}} {
		timed := func(maps, reduces int) (timing, error) {
			flags := []string{"-split", strconv.Itoa(b.mib << 20 / maps), "-reduces", strconv.Itoa(reduces)}
			return b.typicalTiming(b.mr(job[0], slices.Concat(job[2:], flags, []string{b.plugin(job[0]), b.input(job[1], b.mib, 8)})...))
		}
		const defaultReduces = 10
		bySize, err := timed(8, defaultReduces)
		if err != nil {
			return err
		}
		for _, cores := range []int{16, 64} {
			byDefault, err := timed(2*cores, defaultReduces)
			if err != nil {
				return err
			}
			wide, err := timed(2*cores, cores)
			if err != nil {
				return err
			}
			before, _ := bySize.dealOut(cores)
			fmt.Printf("| %s | %d | %d | %.2f s |", job[0], cores, len(byDefault.phases[len(byDefault.phases)-2]), before.Seconds())
			for _, t := range []timing{byDefault, wide} {
				took, work := t.dealOut(cores)
				fmt.Printf(" %.2f s | %.0f%% |", took.Seconds(), 100*work.Seconds()/took.Seconds()/float64(cores))
			}
			fmt.Println()
		}
	}
	return nil
}

// A timing is the time of each task of a run by phase, and the rest, in which no task ran.
type timing struct {
	phases [][]time.Duration
	rest   time.Duration
}

// typicalTiming has each task's median over the runs, since on many cores one slow task would decide the whole.
func (b *bench) typicalTiming(c contestant) (t timing, err error) {
	runs := make([]timing, b.runs)
	for i := range runs {
		if runs[i], err = b.timeTasks(c); err != nil {
			return t, err
		}
	}
	median := func(of func(timing) time.Duration) time.Duration {
		var times []measurement
		for _, run := range runs {
			times = append(times, measurement{wall: of(run)})
		}
		return typical(times).wall
	}
	t = timing{make([][]time.Duration, len(runs[0].phases)), median(func(run timing) time.Duration { return run.rest })}
	for p, tasks := range runs[0].phases {
		for i := range tasks {
			t.phases[p] = append(t.phases[p], median(func(run timing) time.Duration { return run.phases[p][i] }))
		}
	}
	return t, nil
}

func (b *bench) timeTasks(c contestant) (timing, error) {
	dir := filepath.Join(b.dir, "work")
	c.outputs = ""
	if err := b.warm(c.command); err != nil {
		return timing{}, err
	}
	m, _, err := c.run(dir, contest{})
	if err != nil {
		return timing{}, err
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
	var phases [][]time.Duration
	for line := range bytes.Lines(history) {
		var r struct {
			At              time.Duration
			Launched, Ended *struct{ Attempt attempt }
		}
		if err := json.Unmarshal(line, &r); err != nil {
			return timing{}, err
		}
		if r.Launched != nil {
			began[r.Launched.Attempt], first = r.At, cmp.Or(first, r.At)
		} else if r.Ended != nil {
			a := r.Ended.Attempt
			if a.Task.Phase != phase {
				phases, phase = append(phases, nil), a.Task.Phase
			}
			tasks := &phases[len(phases)-1]
			*tasks = append(*tasks, make([]time.Duration, max(a.Task.Index+1-len(*tasks), 0))...)
			(*tasks)[a.Task.Index], last = r.At-began[a], r.At
		}
	}
	return timing{phases, m.wall - (last - first)}, err
}

// dealOut gives each task to the core that is free first. A phase starts when the one before has ended.
func (t timing) dealOut(cores int) (took, work time.Duration) {
	for _, tasks := range t.phases {
		busy := make([]time.Duration, cores)
		for _, task := range tasks {
			busy[slices.Index(busy, slices.Min(busy))] += task
			work += task
		}
		took += slices.Max(busy)
	}
	return took + t.rest, work
}
