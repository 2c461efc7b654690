package e2e

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// readsVariable is a job that emits the variable WORD with each line, and fails on the line "b" while that is "old".
const readsVariable = `package main
import "os"
func Map(_, line string, emit func(string, string)) {
	if line == "b" && os.Getenv("WORD") == "old" { panic("not yet") }
	emit(line, os.Getenv("WORD"))
}`

func TestOnlyASealedJobResumesUnasked(t *testing.T) {
	const mapper = `[ $map_input_file$WORD != bold ] && sed "s/$/\t$WORD/"`
	for name, job := range map[string][]string{"Go": {"job.go"}, "command": {"-format", "text", "-mapper", mapper}} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, files{"a": "a\n", "b": "b\n", "job.go": readsVariable})
			run := func(word string, flags ...string) *process {
				u.env = append(u.env, "WORD="+word)
				return u.run(slices.Concat(flags, []string{"-overwrite", "-stdout", "-workers", "1", "-split", "2"}, job, []string{"a", "b"})...)
			}
			run("old").exits(1, "The same command will start over", "add -resume")
			u.equal(run("new").exits(0, "starting afresh", "-resume was not given").out, "a new\nb new\n")
			run("old").exits(1)
			u.equal(run("new", "-resume").exits(0, "1 of 2 maps").out, "a old\nb new\n")
		})
	}
	t.Run("sealed", func(t *testing.T) {
		u := newUser(t, files{"a": "k,n\nx,1\n", "b": "k,n\nx,two\n", "list": "old"})
		args := []string{"-workers", "1", "-split", "10", "-param", "words=list", testJob("total"), "a", "b"}
		u.run(args...).exits(1, "run the same command again to resume")
		u.run(args...).exits(1, "1 of 2 maps")
		u.write(files{"list": "new"})
		u.run(args...).exits(1, "starting afresh", "what -param words names has changed")
		u.shell("cp " + bin + "/mr other; echo >> other").exits(0)
		u.start(append([]string{"./other", "run"}, args...)...).exits(1, "starting afresh", "the program that runs the job has changed")
	})
}

func TestNoSecretIsStoredOrShown(t *testing.T) {
	u := newUser(t, files{"in": "k,n\nx,1\nPRIVATE,two\n", "PASS/list": ""})
	settings := []string{"-update", "-param", "password=PASS", "-param", "db=postgres://u:PASS@h/d"}
	said := u.run(slices.Concat(settings, []string{"-o", "command", "-Dkey=PASS", "-mapper", "sed s/TOKEN// >&2; echo $db >&2", "-reducer", "cat TOKEN 2>&- || true", "in"})...).exits(0).err
	said += u.run(slices.Concat(settings, []string{"-o", "go", "-skip-bad", "1", testJob("total"), "in"})...).exits(0, "PRIVATE").err
	said += u.start("mr", "run", "-spark-conf", "fs.secret=PASS", "wc", "in").exits(2, "spark.NAME=VALUE").err
	u.ok("mr", "sql", "-update", "-o", "query", "select k, count(*) c group by k order by c", "in")
	u.lacks(said+u.ok("mr", "report", "command").out+u.shell("find command go -type f -exec cat {} +").exits(0).out, "PASS")
	for _, dir := range []string{"command", "go", "query"} {
		u.lacks(u.read(dir+"/_SUCCESS"), "PRIVATE", "TOKEN")
		u.equal(u.ok("find", dir+"/.mr-job", "-perm", "/077", "-print", "-o", "-prune").out, "")
	}
	u.contains(u.read("go/_SUCCESS"), `"in:3, offset 8"`)
	u.contains(u.ok("mr", "status", "go").out, "PRIVATE")
}

func TestAnotherUserSeesOnlyTheSummary(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can act as another user")
	}
	need(t, "setpriv")
	u := newUser(t, files{"in": "k,n\nx,1\nPRIVATE,two\n"})
	u.run("-o", u.temp+"/out", "-skip-bad", "1", testJob("total"), "in").exits(0)
	said := u.shell("cp " + bin + "/mr $TMPDIR; cd $TMPDIR; chmod 755 .; setpriv --reuid=65534 --regid=65534 --clear-groups ./mr status out").exits(0).out
	u.contains(said, "succeeded", "in:3")
	u.lacks(said, "PRIVATE")
}

func TestAResultKeepsTheModeOfTheOneItReplaces(t *testing.T) {
	u := newUser(t, files{"in": "a\n"})
	u.shell("umask 022; mr run -reduces 1 wc in; chmod 600 mr-output/mr-out-0; chmod 640 mr-output/_SUCCESS; mr run -overwrite -reduces 2 wc in").exits(0)
	u.equal(u.shell("cd mr-output; stat -c %a mr-out-0 mr-out-1 _SUCCESS").exits(0).out, "600\n600\n640\n")
}

func TestAnUpdateSeesASecondStoreThroughMmap(t *testing.T) {
	for _, parent := range []string{"", "/dev/shm"} {
		t.Run("in "+cmp.Or(parent, "the usual folder"), func(t *testing.T) {
			u := newUser(t, nil)
			file, err := os.CreateTemp(parent, "mr-")
			if err != nil {
				t.Skip(err)
			}
			defer os.Remove(file.Name())
			_, err = file.WriteString("n\n1\n")
			u.check(err)
			mapped, err := syscall.Mmap(int(file.Fd()), 0, 4, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED)
			u.check(errors.Join(err, file.Close()))
			for _, digit := range "234" {
				mapped[2] = byte(digit)
				time.Sleep(50 * time.Millisecond) // Just after a change, no file's times are trusted anyway.
				u.ok("mr", "sql", "-update", "-o", "out", "select sum(n) s", file.Name())
				u.equal(u.read("out/mr-out-0"), fmt.Sprintf("s\n%c\n", digit))
			}
			u.check(syscall.Munmap(mapped))
		})
	}
}

func TestWhatIsAssumedIsToldAndACleanFileIsSilent(t *testing.T) {
	u := newUser(t, files{"clean": "k,n\na,1\n", "bare": "1,10\n2,20\n", "joined": "Title\n\nk,n\na,1\n,\n\ufeffk,n\n,\nb,2\n"})
	u.equal(u.ok("mr", "sql", "select sum(n)", "clean").err, "")
	u.start("mr", "sql", "select sum(c2)", "bare").exits(0, "bare: read as CSV with ',', with no header")
	const told = "joined: read as CSV with ',', passing over 1 row above the header\n" +
		"joined: empty rows passed over: 2\njoined: rows passed over that repeat the header: 1\n"
	for _, query := range []string{"select count(*)", "select k, count(*) c group by k order by c"} {
		u.equal(u.ok("mr", "sql", "-split", "3", query, "joined").err, told)
	}
	u.equal(u.run("-quiet", testJob("total"), "joined").exits(0).err, told)
}

func TestTablesInOtherEncodings(t *testing.T) {
	need(t, "iconv")
	u := newUser(t, files{"clean": "ville;n\r\n" + strings.Repeat("Nîmes;1\r\nLyon;2\r\n", 500), "book.xlsx": "PK\x03\x04"})
	u.shell(`iconv -f UTF-8 -t windows-1252 clean > latin; iconv -f UTF-8 -t UTF-16 clean > wide; gzip -k wide
		{ printf '\xfe\xff'; iconv -f UTF-8 -t UTF-16BE clean; } > big; head -c -1 wide > cut`).exits(0)
	count := func(args ...string) *process {
		return u.start(append([]string{"mr", "sql", "-split", "100", "-encoding", args[0], "select count(*) n where ville = 'Nîmes'"}, args[1:]...)...)
	}
	// In one map, since of several that fail, any may be the first.
	u.start("mr", "sql", "select count(*) n where ville = 'Nîmes'", "latin").exits(1, "latin:2,", "-encoding")
	u.equal(count("windows-1252", "latin", "wide").exits(0).out, "n\n1000\n")
	u.equal(count("bytes", "latin").exits(0).out, "n\n0\n")
	u.equal(count("utf-8", "wide", "wide.gz", "big").exits(0).out, "n\n1500\n")
	count("utf-8", "cut").exits(1, "input cut: iconv could not read all of it")
	count("no-such-encoding", "latin").exits(1, "input latin: iconv")
	count("utf-8", "book.xlsx").exits(1, "export it as CSV")
}

func TestALogThatIsFlushedInBlocksNeverCountsACutNumber(t *testing.T) {
	u := newUser(t, nil)
	const line = `c - - [03/Mar/2026:10:00:00 +0000] "GET /a HTTP/1.1" 200 35276` + "\n"
	text := strings.Repeat(line, 3)
	for _, size := range []int{20, len(line) + 30, 2*len(line) - 4, 2*len(line) - 1, 2 * len(line), len(text) - 2} {
		u.appendTo("log", text[len(u.readIfThere("log")):size])
		u.ok("mr", "sql", "-update", "-o", "out", "select coalesce(sum(bytes), 0) s", "log")
		u.equal(u.read("out/mr-out-0"), fmt.Sprintf("s\n%d\n", size/len(line)*35276))
	}
	u.equal(u.shell(`mr sql "select sum(bytes) s" log 3>>log`).exits(0, "left its last line").out, "s\n70552\n")
	u.equal(u.shell(`mr sql "select sum(bytes) s" log`).exits(0, "may be cut off").out, "s\n74079\n")
}
