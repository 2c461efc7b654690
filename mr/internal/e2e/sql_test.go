package e2e

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestTheSQLGuide(t *testing.T) {
	u := newUser(t, nil)
	for _, name := range []string{"visits.log", "harvest.csv", "trees.csv"} {
		text, err := os.ReadFile(repository + "/main/" + name)
		u.check(err)
		u.write(files{name: string(text)})
	}
	u.follow("sql.md", 7)
}

func TestAQueryReadsPatternsAndPipesAndLeavesNothing(t *testing.T) {
	u := newUser(t, files{"in/a.csv": "k,n\nx,1\n", "in/b.csv": gzipped("n;k\n2;x\n5;y\n"), "in/c.txt": "k,n\nx,100\n", "tmp/.keep": ""})
	u.equal(u.shell(`TMPDIR=tmp mr sql "select k, sum(n) s from 'in/*.csv' group by k order by s desc"`).exits(0).out, "k,s\ny,5\nx,3\n")
	u.equal(u.shell(`cat in/c.txt | TMPDIR=tmp mr sql "select filename, n" -`).exits(0).out, "filename,n\n-,100\n")
	u.shell(`TMPDIR=tmp mr sql "select sum(k)" in`).exits(1, "bad record at in/", `the column k is "x", which is not a number`)
	u.shell(`TMPDIR=tmp mr sql "select kk" in`).exits(2, "did you mean k?", "  select kk\n         ^")
	u.equal(u.shell("find . -mindepth 1 -not -path './in*' -not -name .keep").exits(0).out, "./tmp\n")
}

func TestALateJSONFieldCounts(t *testing.T) {
	u := newUser(t, files{"in": strings.Repeat(`{"k":"a"}`+"\n", 40_000) + `{"k":"a","size":5}` + "\n"})
	u.equal(u.ok("mr", "sql", "select k, sum(size), count(*) group by k", "in").out, "k,sum(size),count(*)\na,5,40001\n")
	u.equal(u.ok("mr", "sql", "select *", "in").out, "k,size\n"+strings.Repeat("a,\n", 40_000)+"a,5\n")
	u.start("mr", "sql", "-o", "out", "select sum(sise)", "in").exits(2, "has the field sise; did you mean size?")
	u.absent("out/_SUCCESS", "out/mr-out-*")
	absent := u.start("mr", "sql", "select count(weight) n", "in").exits(0, "no record has the field weight, so it is NULL")
	u.equal(absent.out, "n\n0\n")
}

func TestLateKeysThatMatchEachOtherAreNeverMerged(t *testing.T) {
	u := newUser(t, files{"in": strings.Repeat(`{"userId":1}`+"\n", 4000) + `{"userId":1,"user_id":2}` + "\n"})
	u.equal(u.ok("mr", "sql", "select sum(userId) a, sum(user_id) b", "in").out, "a,b\n4001,2\n")
}

func TestLimitStopsReading(t *testing.T) {
	u := newUser(t, files{"in": "n\n" + strings.Repeat("1\n", 1_000_000)})
	u.ok("mr", "sql", "-o", "out", "select n limit 2", "in")
	if u.equal(u.result("out"), "1\n1\nn\n"); u.status("out").Counters["mr.map.records.in"] > 1000 {
		t.Errorf("it read on: %s", u.read("out/_SUCCESS"))
	}
}

func TestATerminalGetsAlignedCellsAndNoControlCodes(t *testing.T) {
	need(t, "script")
	u := newUser(t, files{"in": "name\x1b[2J,n\n\"a\tb\x1b]0;x\a\",7\n,1234\n"})
	shown := func(flags string) string {
		return strings.ReplaceAll(u.shell(`script -qec "mr sql -quiet `+flags+` 'select *' in" /dev/null`).exits(0).out, "\r\n", "\n")
	}
	u.equal(shown(""), `name\x1b[2J        n
--------------  ----
a\tb\x1b]0;x\a     7
NULL            1234
(2 rows)
`)
	u.lacks(shown("-format csv"), "\x1b", "\a")
}

func TestAQueryOfTwoStepsResumesInEither(t *testing.T) {
	var table strings.Builder
	for i := range 40_000 {
		fmt.Fprintf(&table, "%d,%d.5\n", i*7919%30_011, i%97)
	}
	u := newUser(t, files{"in": "k,v\n" + table.String()})
	query := func(dir string) *process {
		return u.start("mr", "sql", "-o", dir, "-workers", "1", "-split", "2K", "-reduces", "40", "select k, sum(v) s, median(v) group by k order by s desc", "in")
	}
	query("whole").exits(0)
	for dir, journal := range map[string]string{"first": "/.mr-job/step-1/.mr-job/journal*", "second": "/.mr-job/journal*"} {
		p := query(dir)
		u.await("some finished tasks", func() bool {
			names := u.glob(dir + journal)
			return len(names) > 0 && strings.Count(u.readIfThere(names[0]), "\n") > 6
		})
		p.signal(syscall.SIGKILL).exits(-1)
		u.absent(dir + "/_SUCCESS")
		said := query(dir).exits(0, "resuming the unfinished job").err
		if u.lacks(said, "starting afresh"); dir == "second" {
			u.contains(said, "40 of 40 reduces are done") // by the first step
		}
		u.equal(strings.Join(u.parts(dir), "|"), strings.Join(u.parts("whole"), "|"))
		u.absent(dir + "/.mr-job/step-1")
	}
}

func (u *user) readIfThere(name string) string {
	text, _ := os.ReadFile(u.path(name)) // A journal is renamed into place.
	return string(text)
}

func TestGroupsThatStopAndStartRepeating(t *testing.T) {
	var table, want strings.Builder
	for i := range 80_000 {
		fmt.Fprintf(&table, "%d,k %[1]d\n", 10*i+10)
		fmt.Fprintf(&want, "%d,k %[1]d,%d\n", 10*i+10, 1+2000/(1+2000*i))
	}
	u := newUser(t, files{"in": "n,k\n" + table.String() + strings.Repeat("10,k 10\n", 2000)})
	u.equal(u.ok("mr", "sql", "-split", "1G", "select n, k, count(*) c group by all order by n, k", "in").out, "n,k,c\n"+want.String())
}

func TestAQueryMakesItsScratchFolderAndReadsStandardInputOnce(t *testing.T) {
	u := newUser(t, files{"in": "k\n1\n"})
	u.equal(u.ok("mr", "sql", "-scratch", "new/folder", "select k", "in").out, "k\n1\n")
	u.start("mr", "sql", "select k", "-", "-").exits(2, "only once")
}
