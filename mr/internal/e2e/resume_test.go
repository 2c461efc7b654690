package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
)

var twoMaps = files{"a": "map note runs\n", "b": "map wait gate\n"}

const twoMapsResult = "map note runs 1\nmap wait gate 1\n"

// awaitHalfDone returns the worker that waits in the second of twoMaps, once the first is journalled.
func (u *user) awaitHalfDone(dir string) (worker int) {
	worker = u.noted("gate", 1)[0]
	u.await("the first map", func() bool { return u.status(dir).Maps.Done == 1 })
	return worker
}

func TestEachWayOfStoppingCanBeResumed(t *testing.T) {
	for name, c := range map[string]struct {
		stop  func(*user, *process)
		state string
	}{
		"SIGKILL": {func(_ *user, p *process) { p.signal(syscall.SIGKILL).exits(signalled) }, "interrupted"},
		"SIGTERM": {func(_ *user, p *process) { p.signal(syscall.SIGTERM).exits(1, "same command again") }, "interrupted"},
		"Ctrl-C": {func(u *user, p *process) {
			u.check(syscall.Kill(-p.cmd.Process.Pid, syscall.SIGINT))
			p.exits(1, "interrupted", "same command again")
		}, "interrupted"},
		"mr kill": {func(u *user, p *process) { u.ok("mr", "kill"); p.exits(1, "killed") }, "killed"},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, twoMaps)
			args := []string{"-resume", "-stdout", "-split", "14", probe, "a", "b"}
			job := u.run(args...)
			worker := u.awaitHalfDone("mr-output")
			u.equal(u.status("mr-output").State, "running")
			c.stop(u, job)
			u.awaitGone(worker, u.noted("runs", 1)[0])
			u.absent("mr-output/mr-out*", "mr-output/_SUCCESS")
			u.equal(u.status("mr-output").State, c.state)
			u.start("mr", "kill").exits(1, "no job is running")

			u.shell(`printf '0000 {"torn' >> mr-output/.mr-job/journal; touch gate.go`).exits(0)
			u.equal(u.run(args...).exits(0, "resuming", "1 of 2 maps").out, twoMapsResult)
			u.equal(fmt.Sprint(len(u.noted("runs", 1)), u.ok("ls", u.temp).out), "1")
			u.counter("lines", 2)
		})
	}
}

func TestWorkersRejoinARestartedCoordinator(t *testing.T) {
	u := newUser(t, twoMaps)
	coordinator := u.start("mrcoordinator", "-split", "14", "a", "b")
	worker := u.start("mrworker", "-wait", "1m", probe)
	u.awaitHalfDone(".")
	coordinator.signal(syscall.SIGKILL).exits(signalled)
	u.write(files{"gate.go": ""})
	u.start("mrcoordinator", "-resume", "-split", "14", "a", "b").exits(0, "resuming")
	worker.exits(0)
	u.equal(fmt.Sprint(len(u.noted("runs", 1)), u.result(".")), "1"+twoMapsResult)
}

func TestKillReachesMrcoordinatorsWorkers(t *testing.T) {
	u := newUser(t, twoMaps)
	coordinator, worker := u.start("mrcoordinator", "b"), u.start("mrworker", probe)
	u.noted("gate", 1)
	u.ok("mr", "kill")
	coordinator.exits(1, "killed")
	worker.exits(1, "killed")
	u.contains(u.ok("mr", "status").out, "killed")
}

func TestAChangeStartsAfreshAndSaysWhy(t *testing.T) {
	const run = `echo "$piped" | mr run -workers 1 -resume -stdout ${flags/-fresh/-resume=false -fresh} -mapper 'sh map.sh' a -`
	for change, why := range map[string]string{
		"true":                  "resuming the unfinished job: 1 of 2",
		"echo '#' >> map.sh":    "the job's code has changed",
		"piped=other":           "standard input has changed",
		"touch -d 2020-01-01 a": `the input "a" has changed`,
		"flags='-reduces 3'":    "-reduces has changed",
		"flags='-param k=v'":    `-param "k" has changed`,
		"flags=-fresh":          "succeeded",
	} {
		t.Run(change, func(t *testing.T) {
			u := newUser(t, files{"a": "x\n", "map.sh": `if [ "$map_input_file" = a ]; then echo 1 >> runs; else ls mended >&2 || exit; fi; cat` + "\n"})
			u.shell("piped=y flags=; "+run).exits(1, "failed 4 times")
			u.contains(u.shell("piped=y flags=; touch mended; "+change+"; "+run).exits(0, why).out, "x\n")
			if runs, resumed := len(u.noted("runs", 1)), change == "true"; (runs == 1) != resumed {
				t.Errorf("the first map ran %d times", runs)
			}
		})
	}
}

// A limit on the size of a file stands in for a full disk, which only root could arrange.
func TestAFullDiskFailsByNameAndResumes(t *testing.T) {
	u := newUser(t, files{"a": "map note runs\n", "b.gz": gzipped(numberedLines(30_000))})
	run := "mr run -resume -workers 1 -split 1K " + probe + " a b.gz"
	u.shell("ulimit -f 200; "+run).exits(1, "the disk is full", "scratch/mr-1-")
	u.shell(run).exits(0, "resuming")
	u.equal(fmt.Sprint(len(u.noted("runs", 1)), strings.Count(u.result("mr-output"), "\n")), "1 30001")
}

// A folder in the place of the summary stops the publication at its first step,
// and the test then takes the further steps that a killed coordinator might have.
func TestAnInterruptedPublicationIsFinished(t *testing.T) {
	const run, staged = "mr run -resume -reduces 2 -workers 1 -mapper 'echo 1 >> runs; cat' -reducer 'echo 1 >> runs; mkdir -p $blocker; cat' new", "mr-output/.mr-job/staged/"
	steps := []string{"true", "rm mr-output/_SUCCESS", "rm mr-output/mr-out-0", "rm mr-output/mr-out-*",
		"mv " + staged + "part-0-* mr-output/mr-out-0", "mv " + staged + "part-1-* mr-output/mr-out-1"}
	for taken := range steps {
		t.Run(steps[taken], func(t *testing.T) {
			u := newUser(t, files{"old": "old\n", "new": "a\nb\n"})
			u.run("-mapper", "cat", "old").exits(0)
			u.env = append(u.env, "blocker="+staged+"summary")
			overwrite := strings.Replace(run, "run", "run -overwrite", 1)
			u.shell(overwrite).exits(1, "publishing failed")
			u.equal(u.result("mr-output"), "old\n")
			u.shell(strings.Join(steps[:taken+1], "; ")).exits(0)
			if taken == 0 {
				u.shell(run).exits(2, "-overwrite")
				u.shell(overwrite).exits(0, "resuming")
			} else {
				u.shell(run).exits(0, "resuming")
			}
			u.equal(fmt.Sprint(len(u.noted("runs", 1)), len(u.parts("mr-output")), u.result("mr-output")), "3 2a\t\nb\t\n")
		})
	}
}

func TestAnEditedScriptIsNoticedHoweverItIsNamed(t *testing.T) {
	u := newUser(t, files{"in": "a\n"})
	for _, mapper := range []string{"cd lib && awk -f m.awk", `sh -c "awk -f lib/m.awk"`, "awk -f $(pwd)/lib/m.awk", "awk -f lib/*.awk", "awk -flib/m.awk"} {
		args := []string{"-resume", "-overwrite", "-stdout", "-reduces", "1", "-mapper", mapper, "-reducer", "ls -d mended >&2 && cut -f1", "in"}
		u.write(files{"lib/m.awk": `{ print "old" }`})
		u.run(args...).exits(1)
		u.write(files{"lib/m.awk": `{ print "new" }`, "mended/x": ""})
		u.equal(u.run(args...).exits(0, "code has changed").out, "new\n")
		u.ok("rm", "-r", "mended")
	}
}

func TestAScriptEditedDuringTheJobFailsIt(t *testing.T) {
	u := newUser(t, files{"in": "a\n", "log": "earlier\n", "map.sh": "cat; echo >> map.sh\n"})
	u.run("-mapper", "sh map.sh", "in").exits(1, "map.sh changed while the job ran")
	u.equal(u.printed("-mapper", "tee -a log", "in"), "a\n")
}

func TestAJobThatFailedOnABadLineResumesWithSkipBad(t *testing.T) {
	u := newUser(t, files{"a": "map note runs\n", "b": "map panic x\n"})
	u.run("-workers", "1", "-split", "14", probe, "a", "b").exits(1)
	u.run("-o", "next", "wc", "mr-output").exits(1, "input mr-output", "has not succeeded")
	u.run("-resume", "-skip-bad", "1", "-split", "14", probe, "a", "b").exits(0, "1 of 2 maps")
	u.equal(fmt.Sprint(len(u.noted("runs", 1))), "1")
	u.run("-overwrite", "-reduces", "0", probe, "a").exits(2)
	u.equal(u.status("mr-output").State, "succeeded")
}

func TestCtrlCOnAPipeKeepsTheFinishedWork(t *testing.T) {
	u := newUser(t, files{"in": "map note runs\nmap wait gate\n"})
	run := "mr run -resume -split 14 " + probe + " -"
	job := u.shell("exec " + run + " < in")
	u.awaitHalfDone("mr-output")
	job.signal(syscall.SIGINT).exits(1)
	job = u.shell("exec " + run + " < <(head -1 in; exec sleep 999)")
	u.await("the spool", func() bool { return u.status("mr-output").State == "running" })
	u.check(syscall.Kill(-job.cmd.Process.Pid, syscall.SIGTERM))
	job.exits(1, "interrupted")
	u.shell("touch gate.go; "+run+" < in").exits(0, "1 of 2 maps")
}

func TestAResumedJobRunsAReduceAgainForStdout(t *testing.T) {
	u := newUser(t, files{"in": numberedLines(20) + "reduce wait gate\n"}) // which hashes to 1
	args := []string{"-resume", "-workers", "1", "-reduces", "2", probe, "in"}
	job := u.run(args...)
	u.noted("gate", 1)
	u.await("the first reduce", func() bool { return u.status("mr-output").Reduces.Done == 1 })
	job.signal(syscall.SIGTERM).exits(1)
	u.write(files{"gate.go": ""})
	// The first run kept no lines for -stdout to merge.
	printed := u.run(append([]string{"-stdout"}, args...)...).exits(0, "1 of 1 maps and 0 of 2 reduces").out
	u.equal(printed, u.result("mr-output"))
}

func TestARewriteThatKeepsSizeAndTimeStartsAfresh(t *testing.T) {
	middle := func(line string) string { return numberedLines(1000) + line + numberedLines(1000) }
	u := newUser(t, files{"in": middle("old\n"), "new": middle("new\n")})
	args := []string{"-resume", "-stdout", "-reduces", "1", "-mapper", "grep -v line", "-reducer", "ls mended >&2 && cut -f1", "in"}
	u.run(args...).exits(1)
	u.shell("touch -r in new; cp -p new in; mkdir mended").exits(0)
	u.equal(u.run(args...).exits(0, `the input "in" has changed`).out, "new\n")
}
