package e2e

import (
	"fmt"
	"syscall"
	"testing"
	"time"
)

// suspend stops some processes for a while, and then continues them.
func (u *user) suspend(pause time.Duration, pids ...int) {
	for _, pid := range pids {
		u.check(syscall.Kill(pid, syscall.SIGSTOP))
	}
	time.Sleep(pause)
	for _, pid := range pids {
		u.check(syscall.Kill(pid, syscall.SIGCONT))
	}
}

// The map shows no progress, and the pause is longer than -give-up and than the
// least patience that a worker or a coordinator has with the other's silence.
// The four jobs share one pause, so that the test is short on a machine with few cores.
func TestASuspendedJobGoesOn(t *testing.T) {
	const pause = 4 * time.Second
	u := newUser(t, nil)
	gates := []string{"run-whole", "run-coordinator", "lab-whole", "lab-coordinator"}
	for _, gate := range gates {
		u.write(files{gate + ".txt": "map wait " + gate + "\n"})
	}
	run := func(gate string) *process {
		return u.run("-workers", "1", "-give-up", "3500ms", "-reduces", "1", "-o", gate+".out", probe, gate+".txt")
	}
	var workers []*process
	lab := func(gate string) *process {
		socket := u.temp + "/" + gate
		workers = append(workers, u.start("mrworker", "-socket", socket, probe))
		return u.start("mrcoordinator", "-socket", socket, "-give-up", "3500ms", "-reduces", "1", "-o", gate+".out", gate+".txt")
	}
	coordinators := []*process{run(gates[0]), run(gates[1]), lab(gates[2]), lab(gates[3])}

	// Each coordinator is stopped as soon as its map runs, so that a slow start of the others is part of its pause.
	var stopped []int
	seen := map[string]bool{}
	u.await("every map", func() bool {
		for i, gate := range gates {
			if !seen[gate] && len(u.glob(gate)) > 0 {
				seen[gate] = true
				stopped = append(stopped, coordinators[i].signal(syscall.SIGSTOP).cmd.Process.Pid)
			}
		}
		return len(seen) == len(gates)
	})
	u.suspend(pause, append(stopped, u.noted("run-whole", 1)[0], u.noted("lab-whole", 1)[0])...)

	time.Sleep(300 * time.Millisecond) // Any timer that counted the pause fires now.
	for _, gate := range gates {
		u.write(files{gate + ".go": ""})
	}
	for i, gate := range gates {
		u.lacks(coordinators[i].exits(0).err, "starting another", "given to worker")
		u.equal(fmt.Sprint(len(u.noted(gate, 1)), " attempt"), "1 attempt")
		u.equal(u.result(gate+".out"), "map wait "+gate+" 1\n")
	}
	for _, worker := range workers {
		worker.exits(0)
	}
}
