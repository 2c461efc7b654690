package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// update runs one on the folder logs, checks it against a fresh run, and returns the bytes that it mapped.
func (u *user) update(command string, args ...string) (mapped int64, said string) {
	u.Helper()
	run := func(flags ...string) *process {
		return u.ok(append(append(append([]string{"mr", command, "-workers", "2"}, flags...), args...), "logs")...)
	}
	said = run("-update", "-o", "kept").err
	run("-overwrite", "-o", "fresh")
	u.equal(u.rows("kept", command == "sql"), u.rows("fresh", command == "sql"))
	s := u.status("kept")
	return s.InputBytes - s.Reused.Bytes, said
}

// rows returns a result in order, without the marks of where its files are cut.
func (u *user) rows(dir string, hasHeaders bool) (all string) {
	for _, part := range u.parts(dir) {
		if hasHeaders {
			_, part, _ = strings.Cut(part, "\n")
		}
		all += part
	}
	return all
}

func (u *user) appendTo(name, text string) {
	u.Helper()
	file, err := os.OpenFile(u.path(name), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	u.check(err)
	_, err = file.WriteString(text)
	u.check(errors.Join(err, file.Close()))
}

func (u *user) mapped(want int, command string, args ...string) (said string) {
	u.Helper()
	got, said := u.update(command, args...)
	if got != int64(want) {
		u.Fatalf("mapped %d bytes, want %d:\n%s", got, want, said)
	}
	return said
}

func (u *user) stamps(pattern string) string {
	return u.shell("stat -c '%n %i %z' " + pattern).exits(0).out
}

func TestAnUpdateRedoesOnlyWhatHasChanged(t *testing.T) {
	u := newUser(t, files{"logs/a": "fig pear\n", "logs/b": "fig\nplu"})
	u.mapped(16, "run", "wc")
	before := u.stamps("kept/*")
	u.contains(u.mapped(0, "run", "wc"), "up to date", "is kept on disk")
	u.ok("touch", "logs/a")
	u.mapped(0, "run", "wc")
	u.equal(u.stamps("kept/*"), before)

	u.appendTo("logs/b", "m\n")
	u.contains(u.mapped(5, "run", "wc"), "logs/b has gone on with its last line")
	u.ok("mv", "logs/a", "logs/c")
	u.mapped(0, "run", "wc")
	u.shell("cp -p logs/c old; echo 'fig bear' 1<>logs/c; touch -r old logs/c").exits(0)
	u.contains(u.mapped(9, "run", "wc"), "logs/c has changed")
	u.ok("rm", "logs/b")
	u.mapped(0, "run", "wc")
	u.contains(u.mapped(9, "run", "-format", "tsv", "wc"), "redoing everything: the option -format has changed")
	u.mapped(9, "run", "-format", "tsv", "-fresh", "wc")

	u.contains(u.mapped(9, "run", "indexer"), "redoing everything")
	u.ok("mv", "logs/c", "logs/d")
	u.contains(u.mapped(9, "run", "indexer"), "logs/d was logs/c, and the job can see names")
	u.mapped(9, "sql", "-columns", "w", "select filename, w")
	u.ok("mv", "logs/d", "logs/e")
	u.mapped(9, "sql", "-columns", "w", "select filename, w")

	u.run("-o", "kept", "wc", "logs").exits(2, "already holds a result")
	u.lacks(u.run("-o", "kept", "-overwrite", "wc", "logs").exits(0).err, "unfinished")
	u.equal(strings.Join(u.glob("kept/.mr-job/*"), " "), "kept/.mr-job/history.jsonl")
}

func TestAnUpdateKeepsTheNumberOfReduces(t *testing.T) {
	u := newUser(t, files{"logs/a": "fig pear\n"})
	u.run("-update", "-reduces", "3", "wc", "logs").exits(0)
	u.write(files{"logs/b": "plum\n"})
	u.lacks(u.run("-update", "wc", "logs").exits(0).err, "redoing")
	u.equal(fmt.Sprint(len(u.parts("mr-output"))), "3")
}

func TestAnUpdateWatchesWhatParametersAndCommandsName(t *testing.T) {
	u := newUser(t, files{"logs/a": "fig\n", "list": "x", "table/_part": "x", "map.sh": "cat", "lib/en.txt": "", "lib/x.awk": "", "word": ""})
	args := []string{"-param", "a=list", "-param", "b=table", "-param", "s=x", "-mapper", `sh map.sh; cat lib/*.txt; cd lib && cat $s.awk; echo "$(cat ../word)"`}
	u.mapped(4, "run", args...)
	u.write(files{"list": "x", "table/_SUCCESS": ""})
	u.mapped(0, "run", args...)
	for name, said := range map[string]string{
		"list": "what -param a names", "table/_part": "what -param b names", "lib/x.awk": "by way of a -param",
		"lib/en.txt": `the file "lib/en.txt"`, "word": `the file "word"`, "map.sh": `the file "map.sh"`,
	} {
		u.write(files{name: "rev"})
		u.contains(u.mapped(4, "run", args...), said+" has changed")
	}
	u.shell("cp " + bin + "/mr other; echo >> other").exits(0)
	u.start(append(append([]string{"./other", "run", "-update", "-o", "kept"}, args...), "logs")...).exits(0, "the program that runs the job has changed")
}

func TestDamageToWhatAnUpdateKeepsCostsOnlyARerun(t *testing.T) {
	u := newUser(t, files{"logs/a": "fig pear\n", "logs/b": "plum\n"})
	u.mapped(14, "run", "wc")
	const overwrite = `damage() { cp -p "$1" old; printf X 1<>"$1"; touch -r old "$1"; }; `
	for _, step := range []struct {
		script string
		mapped int
	}{
		{"rm kept/mr-out-3", 0}, {"rm kept/_SUCCESS", 0}, {"damage $(grep -l fig kept/mr-out-*)", 0}, {"echo stray > kept/mr-out-77", 0},
		{"rm kept/.mr-job/scratch/mr-1-*", 5}, {"damage kept/.mr-job/scratch/mr-0-*; rm kept/mr-out-*", 9},
		{"damage kept/.mr-job/journal", 14}, {"rm -r kept/.mr-job", 14},
	} {
		u.shell(overwrite + step.script).exits(0)
		u.mapped(step.mapped, "run", "wc")
		u.contains(u.read("kept/_SUCCESS"), "succeeded")
	}
}

func TestAFailedUpdateLeavesTheEarlierResult(t *testing.T) {
	for _, query := range []string{"select k, sum(v) s group by k order by s", "select k, v + 1"} {
		t.Run(query, func(t *testing.T) {
			u := newUser(t, files{"logs/b": "k,v\nfig,1\n"})
			u.update("sql", query)
			before := u.shell("cat kept/*").exits(0).out
			u.write(files{"logs/a": "k,v\npear,\"2"})
			u.start("mr", "sql", "-update", "-o", "kept", query, "logs").exits(1, "logs/a:2")
			u.equal(u.shell("cat kept/*").exits(0).out, before)
			u.appendTo("logs/a", "\"\n")
			u.update("sql", query)
			u.contains(u.mapped(0, "sql", query), "up to date")
		})
	}
}

func TestGrowthThatChangesHowAFileReadsIsNoticed(t *testing.T) {
	for name, c := range map[string]struct{ first, more string }{
		"a row of several lines": {"k,v\n\"a\nb\",1", "2\n"},
		"the header":             {"k\nv\n", "k;v\na;1\nb;2\n"},
		"a hole":                 {strings.Repeat("\x00", 100), "k,v\na,1\n"},
		"half a CRLF":            {"k,v\r\na,1\r", "\nb,2\r\n"},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, files{"logs/a": "k,v\nz,9\n", "logs/b": c.first})
			for _, text := range []string{"", c.more} {
				u.appendTo("logs/b", text)
				u.update("sql", "select k, v")
				u.ok("mr", "run", "-update", "-o", "lines", "sort", "logs")
			}
			u.equal(u.result("lines"), strings.Join(slices.Sorted(strings.Lines(u.printed("sort", "logs"))), ""))
		})
	}
}

func TestUpdatesFollowLogrotate(t *testing.T) {
	logrotate, err := exec.LookPath("logrotate")
	if err != nil {
		if logrotate, err = exec.LookPath("/usr/sbin/logrotate"); err != nil {
			t.Skip("logrotate is not installed")
		}
	}
	for _, mode := range []string{"create", "copytruncate"} {
		t.Run(mode, func(t *testing.T) {
			u := newUser(t, files{"logs/app.log": ""})
			u.write(files{"conf": u.path("logs/app.log") + " {\nrotate 3\ncompress\ndelaycompress\n" + mode + "\n}\n"})
			u.ok("chmod", "go-w", "conf", "logs")
			requests := 0
			serve := func(n int) (size int) {
				for range n {
					requests++
					line := fmt.Sprintf("10.0.0.%d - - [02/Jan/2026:10:00:00 +0000] \"GET /%d HTTP/1.1\" 200 %[2]d\n", requests%7, requests)
					u.appendTo("logs/app.log", line)
					size += len(line)
				}
				return size
			}
			for day := range 6 {
				u.mapped(serve(30), "run", "logsum")
				unseen := serve(5 * (day % 2))
				u.ok(logrotate, "-f", "-s", "state", "conf")
				if info, err := os.Stat(u.path("logs/app.log.2.gz")); err == nil {
					unseen += int(info.Size())
				}
				u.mapped(unseen+serve(day%3), "run", "logsum")
			}
			u.equal(strings.Join(u.glob("logs/*"), " "), "logs/app.log logs/app.log.1 logs/app.log.2.gz logs/app.log.3.gz")
		})
	}
}

func TestAnUpdateNeedsAFolderOnThisEngine(t *testing.T) {
	u := newUser(t, files{"in": "k\n1\n"})
	u.start("mr", "run", "-update", "-spark", "local", "wc", "in").exits(2, "-update cannot work with -spark: an update reuses the maps' outputs")
	u.start("mr", "sql", "-update", "select k", "in").exits(2, "name one with -o")
}
