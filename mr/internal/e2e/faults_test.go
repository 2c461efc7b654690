package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

func TestAPanicEndsInOneReport(t *testing.T) {
	u := newUser(t, files{"good": "a\n", "bad": "a\nmap note tries\nmap panic boom\x1b[2J\n", "later": "reduce panic bang\n", "quits": "map goexit\n"})
	u.printed(probe, "good")
	report := u.run("-overwrite", probe, "bad").exits(1, "map 0 (bad) failed 4 times", "bad:3, offset 17", `panic: boom\x1b`, "main.explode at ", "probe.go:").err
	u.lacks(report, "mapreduce/mr/internal/task/job", "runtime.", "\x1b")
	u.equal(fmt.Sprint(strings.Count(report, "panic: "), len(u.noted("tries", 1))), "1 4")
	u.run("-overwrite", probe, "later").exits(1, `key "reduce panic bang"`, "panic: bang")
	u.run("-overwrite", probe, "quits").exits(1, "Goexit")
	u.run("-overwrite", "-param", "fail=no licence", probe, "good").exits(1, "Setup failed: $fail") // A parameter's value is concealed.
	u.equal(u.result("mr-output")+u.status("mr-output").State, "a 1\nfailed")
}

func TestSkipBad(t *testing.T) {
	u := newUser(t, files{"in": "a\nmap panic one\nb\nmap panic two\na\n"})
	for _, split := range []string{"1", "1K"} {
		u.equal(u.run("-overwrite", "-stdout", "-split", split, "-skip-bad", "2", probe, "in").exits(0, "in:2", "in:4").out, "a 2\nb 1\n")
		u.counter("lines", 3)
		u.run("-overwrite", "-split", split, "-skip-bad", "1", probe, "in").exits(1, "-skip-bad 1")
	}
}

func TestCountersAreExactAfterRetries(t *testing.T) {
	u := newUser(t, files{"in": "a\nmap once exit 1\nmap once panic 2\nreduce once exit 3\n"})
	u.run("-reduces", "1", probe, "in").exits(0, "died")
	for name, want := range map[string]int64{"lines": 4, "keys": 4, "mr.map.records.in": 4, "mr.map.records.out": 4, "mr.retries": 3} {
		u.counter(name, want)
	}
}

func TestATaskThatAlwaysKillsItsWorkerEnds(t *testing.T) {
	u := newUser(t, files{"in": "map crash boom\n"})
	u.run(probe, "in").exits(1)
	u.contains(u.status("mr-output").Cause, "was lost 20 times", "exit status 2", "panic: boom", "explode")
}

func TestWorkersThatCannotStartFailTheJob(t *testing.T) {
	u := newUser(t, files{"in": "a\n", "job.go": "package main\nimport \"os\"\nfunc init() { os.Exit(9) }\n"})
	u.run("job.go", "in").exits(1, "5 workers in a row", "status 9")
}

func TestASlowHealthyMapIsAccepted(t *testing.T) {
	u := newUser(t, files{"in": "map sleep 300ms\n"})
	for _, workers := range []string{"1", "3"} {
		u.equal(u.printed("-workers", workers, "-timeout", "100ms", probe, "in"), "map sleep 300ms 1\n")
		u.counter("lines", 1)
	}
}

func TestAJobNeverWaitsForALoser(t *testing.T) {
	u := newUser(t, files{"in": "map once wait forever\n"})
	u.equal(u.printed("-timeout", "100ms", probe, "in"), "map once wait forever 1\n")
	u.awaitGone(u.noted("forever", 1)...)
}

func TestAStuckWorkerIsReplaced(t *testing.T) {
	u := newUser(t, files{"in": "map once wait forever\n", "always": "map wait forever\n"})
	u.run("-workers", "1", "-give-up", "500ms", probe, "in").exits(0, "was stuck")
	u.run("-workers", "4", "-overwrite", "-give-up", "100ms", probe, "always").exits(1, "no progress for 100ms (-give-up)")
}

// The timeout is an hour, so only the closed connection can explain the second attempt.
func TestAKilledWorkersTaskMovesAtOnce(t *testing.T) {
	u := newUser(t, files{"in": "map once wait gate\n"})
	coordinator := u.start("mrcoordinator", "-timeout", "1h", "in")
	victim := u.start("mrworker", probe)
	u.noted("gate", 1)
	heir := u.start("mrworker", probe)
	victim.signal(syscall.SIGKILL)
	coordinator.exits(0)
	heir.exits(0)
	u.equal(u.result("."), "map once wait gate 1\n")
}

// pauseAtFirstReduce starts a job whose only worker waits in the reduce of partition 0.
func pauseAtFirstReduce(u *user) *process {
	const order = "reduce wait door\n" // which hashes to 0
	u.write(files{"pause": order})
	job := u.run("-workers", "1", "-reduces", "2", "-split", "1K", probe, "in", "pause")
	u.noted("door", 1)
	return job
}

func TestADamagedIntermediateIsMadeAgain(t *testing.T) {
	for name, damage := range map[string]string{
		"deleted": `rm "$f"`, "cut short": `truncate -s -5 "$f"`, "changed": `sed -i '$s/\[1\]/[7]/' "$f"`,
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, files{"in": "map note runs\n" + numberedLines(20)})
			job := pauseAtFirstReduce(u)
			u.shell(`f=$(echo mr-output/.mr-job/scratch/mr-0-*); ` + damage + "; touch door.go").exits(0)
			job.exits(0)
			u.equal(u.result("mr-output"), strings.ReplaceAll(numberedLines(20), "\n", " 1\n")+"map note runs 1\nreduce wait door 1\n")
			u.equal(fmt.Sprint(len(u.noted("runs", 1)), len(u.noted("door", 1))), "2 1")
			u.counter("lines", 22)
		})
	}
}

func TestAMapWithANewOutputRerunsEveryReduce(t *testing.T) {
	u := newUser(t, files{"in": "map random\n" + numberedLines(20)})
	job := pauseAtFirstReduce(u)
	u.shell("rm mr-output/.mr-job/scratch/mr-0-*; touch door.go").exits(0)
	job.exits(0)
	u.equal(fmt.Sprint(strings.Count(u.result("mr-output"), "drawn"), len(u.noted("door", 1))), "1 2")
}

func TestASecondCoordinatorIsRefused(t *testing.T) {
	u := newUser(t, files{"in": "a\n"})
	first := u.start("mrcoordinator", "in")
	u.await("the socket", func() bool {
		info, err := os.Stat(u.temp + "/socket")
		return err == nil && info.Mode().Perm() == 0o600
	})
	u.start("mrcoordinator", "-o", "other", "in").exits(1, "another coordinator")
	u.start("mrcoordinator", "-socket", u.temp+"/other", "in").exits(1, "another job is running")
	u.run("-o", ".", probe, "in").exits(1, "another job is running")
	u.ok("mrworker", probe)
	first.exits(0)
	u.equal(u.result("."), "a 1\n")
	u.equal(u.ok("ls", u.temp).out, "")
	u.start("mrworker", "-wait", "50ms", probe).exits(1, "no coordinator")
}

func TestWorkersGiveUpOnAFrozenCoordinator(t *testing.T) {
	u := newUser(t, files{"in": "map wait gate\n"})
	coordinator, worker := u.start("mrcoordinator", "in"), u.start("mrworker", "-wait", "3s", probe)
	u.noted("gate", 1)
	coordinator.signal(syscall.SIGSTOP)
	worker.exits(1, "does not answer")
}

func TestAWorkerWithOtherCodeIsRefused(t *testing.T) {
	u := newUser(t, files{"in": "map wait gate\n"})
	coordinator, worker := u.start("mrcoordinator", "in"), u.start("mrworker", probe)
	u.noted("gate", 1)
	u.start("mrworker", "-mapper", "cat").exits(1, "not the same code")
	u.write(files{"gate.go": ""})
	coordinator.exits(0)
	worker.exits(0)
}

func TestALostAttemptsFilesAreRemoved(t *testing.T) {
	u := newUser(t, files{"in": numberedLines(3000) + "map once exit\nmap wait gate\n"})
	u.run("-memory", "16KiB", probe, "in")
	u.noted("gate", 1)
	u.await("only the second attempt's spills", func() bool {
		return len(u.glob("mr-output/.mr-job/scratch/spill-map-0-*-1-*")) == 0 && len(u.glob("mr-output/.mr-job/scratch/spill-map-0-*-2-*")) > 0
	})
}

func TestADeletedScratchFolderIsMadeAgain(t *testing.T) {
	u := newUser(t, files{"in": numberedLines(20)})
	job := pauseAtFirstReduce(u)
	u.shell("rm -r mr-output/.mr-job/scratch; touch door.go").exits(0)
	job.exits(0)
	u.counter("mr.output.records", 21)
}

func TestAnAlteredStagedOutputIsNotPublished(t *testing.T) {
	u := newUser(t, files{"in": numberedLines(20) + "reduce wait gate\n"}) // which hashes to 1
	job := u.run("-workers", "1", "-reduces", "2", probe, "in")
	u.noted("gate", 1)
	const alter = `f=$(ls mr-output/.mr-job/staged/part-0-*); cp -p $f kept; sleep 0.05; printf LINE 1<>$f; touch -r kept $f`
	u.shell(alter + "; touch gate.go").exits(0)
	job.exits(1, "part-0-", "has changed")
	u.run("-resume", "-reduces", "2", probe, "in").exits(0, "1 of 2 reduces")
	u.lacks(u.result("mr-output"), "LINE")
}

func TestAPluginReplacedDuringTheJobIsNamed(t *testing.T) {
	u := newUser(t, files{"in": "map wait gate\n"})
	u.ok("mr", "build", "-o", "job.so", probe)
	job := u.run("-workers", "1", "job.so", "in")
	worker := u.noted("gate", 1)[0]
	u.ok("mr", "build", "-o", "job.so", "wc")
	u.check(syscall.Kill(worker, syscall.SIGKILL))
	job.exits(1, "job.so, is not the same code")
}

func TestAJobThatNeverLoadsFails(t *testing.T) {
	u := newUser(t, files{"in": "a\n", "job.go": "package main\nimport \"time\"\nfunc init() { time.Sleep(time.Hour) }\n"})
	u.run("-give-up", "1s", "job.go", "in").exits(1, "not finished loading")
}

func TestKillEndsAJobWhoseReaderHasStalled(t *testing.T) {
	u := newUser(t, files{"in": numberedLines(50_000)})
	job := u.shell("mkfifo pipe; exec mr run -stdout sort in 1<>pipe")
	u.await("the result", func() bool { return len(u.glob("mr-output/_SUCCESS")) > 0 })
	u.ok("mr", "kill")
	job.exits(1, "the result is complete", "interrupted")
}

// It has no rival, and gives up only after ten minutes, so only its silence can get it replaced.
func TestAFrozenWorkerIsReplaced(t *testing.T) {
	u := newUser(t, files{"in": "map once wait gate\n"})
	job := u.run("-workers", "1", "-timeout", "1s", probe, "in")
	u.check(syscall.Kill(u.noted("gate", 1)[0], syscall.SIGSTOP))
	job.exits(0, "was stuck")
}

func TestRetriesAreToldInWords(t *testing.T) {
	u := newUser(t, files{"in": "map once panic boom\nmap once exit\n"})
	u.run("-workers", "1", probe, "in").exits(0, "map 0: failed on worker 1; given to worker 1\n", "map 0: lost with worker 1; given to worker 2\n")
}

func TestAVerboseWorkerSaysWhatItDoes(t *testing.T) {
	u := newUser(t, files{"in": "map once panic boom\n"})
	coordinator := u.start("mrcoordinator", "-reduces", "1", "in")
	u.start("mrworker", "-v", probe).exits(0, "joined as worker 1\ntook map 0, attempt 1 (in)\ndid not finish map 0: ", "boom",
		"took map 0, attempt 2 (in)\nfinished map 0\ntook reduce 0, attempt 1 (from 1 map)\nfinished reduce 0\n")
	coordinator.exits(0)
}

func TestTheTimeoutDemonstration(t *testing.T) {
	u := newUser(t, nil)
	page, err := os.ReadFile(repository + "/docs/architecture.md")
	u.check(err)
	demo := regexp.MustCompile("(?s)```sh\n(.*?)```.*?```text\n(.*?)\n```").FindStringSubmatch(string(page))
	u.ok("ln", "-s", repository+"/main", "main")
	said := u.shell(demo[1]).exits(0).err
	anyWorker := regexp.MustCompile(`worker \d`)
	u.contains(anyWorker.ReplaceAllString(said, "worker N"), anyWorker.ReplaceAllString(demo[2], "worker N"))
}
