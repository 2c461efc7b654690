package e2e

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestNothingIsDeletedThroughALinkOrThatTheJobDidNotMake(t *testing.T) {
	// Some of these names are just what a job would call its own files.
	precious := files{"mine/notes": "x", "mine/summary": "x", "mine/mr-0-0123abcd-1": "x", "mine/spool/input-1": "x"}
	for _, link := range []string{".mr-job/scratch", ".mr-job/scratch/spool", ".mr-job/staged", ".mr-job"} {
		t.Run(link, func(t *testing.T) {
			u := newUser(t, precious)
			u.write(files{"in": "a\n"})
			u.run("-o", "o", "-mapper", "false", "in").exits(1)
			u.shell("rm -rf o/" + link + "; ln -s $PWD/mine o/" + link).exits(0)
			u.shell("mr run -o o -scratch other -mapper cat in || true; mr run -o o -overwrite -mapper cat in || true").exits(0)
			for name, text := range precious {
				u.equal(u.read(name), text)
			}
		})
	}
	t.Run("strangers", func(t *testing.T) {
		strangers := files{"o/.mr-job/scratch/notes": "x", "o/.mr-job/staged/keep/me": "x", "o/.mr-job/scratch.old/notes": "x"}
		u := newUser(t, strangers)
		u.write(files{"in": "a\n"})
		u.equal(u.printed("-o", "o", "-mapper", "cat", "in"), "a\n")
		for name, text := range strangers {
			u.equal(u.read(name), text)
		}
		u.absent("o/.mr-job/scratch/mr-*")
	})
}

// rulesMappers each run the code in lib/rules, a file whose name and first bytes do not say that it is code.
var rulesMappers = map[string]string{
	"sed -f lib/rules": "s/^/OLD/", "sed -flib/rules": "s/^/OLD/", "sed --file=lib/rules": "s/^/OLD/", "sed -nf lib/rules": "s/^/OLD/p",
	`bash -c "true; sed -f lib/rules"`: "s/^/OLD/", "cd lib && awk -f rules": `{ print "OLD" $0 }`,
	"lib/rules": "sed s/^/OLD/", "bash -o pipefail lib/rules": "sed s/^/OLD/",
	"sh lib/rules": "sed s/^/OLD/", "rules": "sed s/^/OLD/", `sh -c "rules | cat"`: "sed s/^/OLD/",
}

func TestCodeEditedDuringTheJobFailsIt(t *testing.T) {
	for mapper, code := range rulesMappers {
		t.Run(mapper, func(t *testing.T) {
			u := newUser(t, files{"in": "1\n2\n", "lib/rules": code + "\n"})
			u.env = append(u.env, "PATH="+u.path("lib")+":"+os.Getenv("PATH"))
			job := u.run("-workers", "1", "-split", "2", "-reduces", "0", "-mapper", "echo $$ >> gate; until [ -e go ]; do sleep 0.01; done; "+mapper, "in")
			u.noted("gate", 1)
			u.shell("sed s/OLD/NEW/ lib/rules > edited; touch -r lib/rules edited; cp -p edited lib/rules; touch go").exits(0)
			job.exits(1, "rules changed while the job ran")
		})
	}
}

func TestCodeEditedBetweenRunsStartsAfresh(t *testing.T) {
	for mapper, code := range rulesMappers {
		t.Run(mapper, func(t *testing.T) {
			u := newUser(t, files{"in": "1\n", "lib/rules": code + "\n"})
			u.env = append(u.env, "PATH="+u.path("lib")+":"+os.Getenv("PATH"))
			args := []string{"-resume", "-stdout", "-reduces", "1", "-mapper", mapper, "-reducer", "ls -d mended >&2 && cut -f1", "in"}
			u.run(args...).exits(1)
			u.run(args...).exits(1, "resuming", "these files are unchanged", "lib/rules")
			u.shell("sed -i s/OLD/NEW/ lib/rules; mkdir mended").exits(0)
			u.equal(u.run(args...).exits(0, "code has changed").out, "NEW1\n")
		})
	}
}

func TestACommandMayChangeFilesThatAreNotItsCode(t *testing.T) {
	u := newUser(t, files{"in": "a\n", "log": "earlier\n", "stale": "x", "map": `tee -a "$1"` + "\n"})
	u.equal(u.printed("-mapper", "rm -f stale; if [ -f log ]; then sh map log; fi", "in"), "a\n")
}

func TestAJobWhoseFolderIsRemovedLeavesTheNextOneAlone(t *testing.T) {
	u := newUser(t, files{"first": "map wait gate\n", "second": "b\n"})
	first := u.run(probe, "first")
	u.noted("gate", 1)
	// Frozen, it cannot notice until the other job is done, and its own worker too.
	first.signal(syscall.SIGSTOP)
	u.ok("rm", "-r", "mr-output")
	u.run(probe, "second").exits(0)
	u.write(files{"gate.go": ""})
	u.lacks(first.signal(syscall.SIGCONT).exits(1, "lock on the output folder", "is gone").err, "resume")
	u.equal(u.result("mr-output")+u.status("mr-output").State, "b 1\nsucceeded")
	u.equal(strings.Join(u.glob("mr-output/.mr-job/*"), " "), "mr-output/.mr-job/history.jsonl")
}

func TestARefusedRunLeavesNothing(t *testing.T) {
	u := newUser(t, files{"logs/a": "a\n"})
	u.run("-o", "logs/new/out", "-scratch", "logs/tmp", "wc", "logs").exits(1, "also this job's output")
	u.shell("echo a | mr run -o logs/out -reduces 0 wc -").exits(2, "Combine")
	u.run("-o", "logs", "wc", "logs").exits(1, "also this job's output")
	u.equal(u.ok("find", "logs").out, "logs\nlogs/a\n")
	u.equal(u.printed("wc", "logs"), "a 1\n")
}

func TestWhatIsPassedOverOrReadTwiceIsTold(t *testing.T) {
	u := newUser(t, files{"logs/a.log": "a\n", "logs/_draft.txt": "b\n", "logs/_SUCCESS": ""})
	u.equal(u.run("-o", "one", "-stdout", "wc", "logs").exits(0, "; passed over logs/_draft.txt\n").out, "a 1\n")
	u.ok("ln", "-s", "a.log", "logs/current")
	u.equal(u.run("-o", "two", "-stdout", "wc", "logs").exits(0, "passed over logs/_draft.txt and 1 more").out, "a 1\n")
	u.contains(u.read("two/_SUCCESS"), `"passed_over"`, `"count": 2`)
	u.equal(u.run("-quiet", "-stdout", "wc", "logs", "logs/a.log").exits(0, "warning: logs/a.log is among the inputs more than once").out, "a 2\n")
}

func TestAJobThatPrintsOutlivesItsReader(t *testing.T) {
	u := newUser(t, files{"in": "map print first\nmap wait gate\nmap print second\n"})
	u.shell("mr run -quiet " + probe + " in 2>&1 | { head -1; exec <&-; touch gate.go; }").exits(0)
	u.counter("mr.retries", 0)
}

func TestAFatalErrorOfGoIsNamed(t *testing.T) {
	u := newUser(t, files{"in": "map overflow\n"})
	said := u.run(probe, "in").exits(1).err
	for _, verdict := range []string{said[strings.LastIndex(said, "mr run: "):], u.ok("mr", "status").out} {
		u.contains(verdict, "was lost 20 times", "fatal error: stack overflow")
	}
}

func TestAdviceToResumeIsTrue(t *testing.T) {
	for change, why := range map[string]string{"mv log log.1; echo c > log": "the input log has changed", "echo >> map.sh": "map.sh has changed"} {
		t.Run(change, func(t *testing.T) {
			u := newUser(t, files{"a": "a\n", "b": "b\n", "log": "b\n", "map.sh": `[ $map_input_file = a ] || { echo $$ >> gate; until [ -e go ]; do sleep 0.01; done; }; cat` + "\n"})
			job := u.run("-workers", "1", "-mapper", "sh map.sh", "a", "b", "log")
			u.awaitHalfDone("mr-output")
			u.shell(change + "; touch go").exits(0)
			u.lacks(job.exits(1, "will start over: "+why).err, "resume")
			u.run("-mapper", "sh map.sh", "a", "b", "log").exits(0, "starting afresh")
		})
	}
}

func TestTheNextRunClearsTheTemporaryFolderOfAKilledOne(t *testing.T) {
	u := newUser(t, files{"stuck": "map wait gate\n", "in": "a\n"})
	killed, running := u.run("-o", "one", probe, "stuck"), u.run("-o", "two", probe, "stuck")
	u.noted("gate", 2)
	killed.signal(syscall.SIGKILL).exits(signalled)
	u.run("-o", "three", probe, "in").exits(0)
	u.equal(fmt.Sprint(strings.Count(u.ok("ls", u.temp).out, "\n")), "1")
	u.write(files{"gate.go": ""})
	running.exits(0)
	u.equal(u.ok("ls", u.temp).out, "")
}

func TestAJournalCopiedFromAnotherFolderCostsThatJobNothing(t *testing.T) {
	u := newUser(t, files{"a": "map note runs\n", "b": "map panic x\n"})
	args := []string{"-resume", "-workers", "1", "-split", "14", "-scratch", "tmp", probe, "a", "b"}
	u.run(append([]string{"-o", "first"}, args...)...).exits(1)
	kept := u.glob("tmp/*/mr-0-*")
	u.ok("cp", "-R", "first", "copy")
	u.run(append([]string{"-o", "copy", "-skip-bad", "1"}, args...)...).exits(0)
	u.equal(fmt.Sprint(len(kept), u.glob("tmp/*/mr-0-*")), fmt.Sprint(1, kept))
}
