package e2e

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
)

const (
	fruit       = "k,n\npear,2\nfig,1\npear,5\n"
	fruitTotals = "select k, sum(n) s group by k order by k"
)

func TestEachKindOfOneFile(t *testing.T) {
	u := newUser(t, files{"in": fruit})
	for name, want := range map[string]string{
		"a.csv":        "k,s\nfig,1\npear,7\n",
		"new/deep.TSV": "k\ts\nfig\t1\npear\t7\n",
		"a.jsonl":      `{"k":"fig","s":1}` + "\n" + `{"k":"pear","s":7}` + "\n",
		"a.json":       "[\n" + `{"k":"fig","s":1},` + "\n" + `{"k":"pear","s":7}` + "\n]\n",
	} {
		p := u.start("mr", "sql", fruitTotals, "in", "-o", name, "-reduces", "3", "-stdout").exits(0, "in "+name+"\n")
		u.equal(u.read(name), want)
		u.equal(p.out, want)
		u.equal(u.ok("mr", "sql", fruitTotals, "in", "-o", name+".gz").out, "")
		u.equal(u.ok("gzip", "-dc", name+".gz").out, want)
		u.equal(u.ok("mr", "sql", "select * order by k", name+".gz").out, "k,s\nfig,1\npear,7\n")
	}
	for _, name := range []string{"a.parquet", "a.parquet.gz"} {
		u.ok("mr", "sql", fruitTotals, "in", "-o", name)
		u.equal(u.ok("mr", "sql", "select *", name).out, "k,s\nfig,1\npear,7\n")
	}
	u.shell("gzip -dc a.parquet.gz | cmp - a.parquet").exits(0)
	u.start("mr", "status", "a.csv").exits(1, "only with -keep or -update")
	u.ok("mr", "sql", "select k where n > 9", "in", "-o", "none.json")
	u.equal(u.read("none.json"), "[]\n")
	u.absent(".mr-job*", "new/.mr-job*")

	u.check(os.Mkdir(u.path("old.csv"), 0o777))
	for _, folder := range []string{"old.csv", "new.csv/"} {
		u.equal(u.ok("mr", "sql", fruitTotals, "in", "-stdout", "-o", folder).out, "k,s\nfig,1\npear,7\n")
		u.read(folder + "/_SUCCESS")
	}
}

func TestAJobWritesOneFileInKeyOrder(t *testing.T) {
	u := newUser(t, files{"in": "c 1\na 2\nd 3\nb 4\n"})
	const mapper = `tr ' ' '\t'`
	u.run("-mapper", mapper, "in", "-o", "a.csv").exits(0)
	u.equal(u.read("a.csv"), "key,value\na,2\nb,4\nc,1\nd,3\n")
	u.equal(u.run("-mapper", mapper, "in", "-o", "a.json", "-stdout").exits(0).out, u.read("a.json"))
	u.equal(u.ok("mr", "sql", "select string_agg(key, '') s", "a.json").out, "s\nabcd\n")
	u.run("-mapper", mapper, "-reducer", "head -1 | tr '\t' ,", "in", "-o", "b.csv").exits(0)
	u.equal(u.read("b.csv"), "a,2\n")
	u.run("-mapper", "cat", "-reducer", "cat", "in", "-o", "c.json").exits(2, "as printed")
	u.run("-mapper", "cat", "a.csv", "-o", "a.csv", "-overwrite").exits(1, "also this job's output")
	u.absent(".mr-job*")
}

func TestOneFileReplacesOnlyWhatItMay(t *testing.T) {
	u := newUser(t, files{"in/a.csv": fruit, "old.csv": "precious\n", "bad": "k,n\nfig,1\nfig,x\n"})
	u.check(os.Chmod(u.path("old.csv"), 0o640))
	u.check(os.Symlink("in/a.csv", u.path("to-input.csv")))
	u.check(os.Symlink("old.csv", u.path("to-old.csv")))
	u.check(syscall.Mkfifo(u.path("pipe.csv"), 0o666))
	query := func(args ...string) *process { return u.start(append([]string{"mr", "sql", fruitTotals}, args...)...) }

	query("in", "-o", "old.csv").exits(2, "old.csv already exists", "-overwrite")
	query("in", "-o", "pipe.csv", "-overwrite").exits(2, "not a regular file")
	query("in", "-o", "x.csv", "-format", "jsonl").exits(2, "names a file of csv")
	query("in", "-o", "x.csv", "-compress").exits(2, "-o x.csv.gz")
	for _, name := range []string{"in/a.csv", "to-input.csv"} {
		query("in", "-o", name, "-overwrite").exits(1, "also this job's output")
		query("in/*.csv", "-o", name, "-update").exits(1, "also this job's output")
	}
	u.shell("mr sql 'select k' - -o in/a.csv -overwrite <in/a.csv").exits(1, "also this job's output")
	u.equal(u.read("in/a.csv"), fruit)
	u.absent(".mr-job*", "in/.mr-job*", "x.csv")

	query("bad", "-o", "old.csv", "-overwrite").exits(1, "bad record")
	u.equal(u.read("old.csv"), "precious\n")
	u.equal(u.status("old.csv").State, "failed")
	query("in", "-o", "to-old.csv", "-overwrite").exits(0)
	u.equal(u.read("old.csv"), "k,s\nfig,1\npear,7\n")
	u.equal(u.shell("ls -l old.csv to-old.csv | cut -c1-5").exits(0).out, "-rw-r\nlrwxr\n")
	u.absent(".mr-job*")
}

func TestOneFileIsWholeOrAbsentAndResumes(t *testing.T) {
	var table strings.Builder
	for i := range 20_000 {
		fmt.Fprintln(&table, i)
	}
	u := newUser(t, files{"in": "n\n" + table.String()})
	const query = "mr sql -split 20K -o out.csv 'select n' in"
	// Each part is within the limit on a file's size, and the whole is not.
	u.shell("trap '' XFSZ; ulimit -f 64; "+query).exits(1, "write out.csv", "file too large")
	u.absent("out.csv")
	u.equal(u.shell("ls -ld .mr-job-out.csv | cut -c5-10").exits(0).out, "------\n")
	u.shell(query).exits(0, "resuming")
	u.equal(u.read("out.csv"), u.read("in"))
	u.absent(".mr-job*")
}

func TestOneFileIsUpdated(t *testing.T) {
	u := newUser(t, files{"in/a.csv": fruit})
	update := func(want string) os.FileInfo {
		u.Helper()
		u.equal(u.ok("mr", "sql", fruitTotals, "in", "-split", "16", "-o", "out.csv", "-update", "-stdout").out, want)
		u.equal(u.read("out.csv"), want)
		info, err := os.Stat(u.path("out.csv"))
		u.check(err)
		return info
	}
	if !os.SameFile(update("k,s\nfig,1\npear,7\n"), update("k,s\nfig,1\npear,7\n")) {
		t.Error("an update that changed nothing wrote the file again")
	}
	u.write(files{"out.csv": "k,s\nfig,9\npear,9\n"})
	update("k,s\nfig,1\npear,7\n")
	u.write(files{"in/b.csv": "k,n\nfig,10\n"})
	update("k,s\nfig,11\npear,7\n")
	if u.status("out.csv").Reused.Tasks == 0 {
		t.Error("the update reused nothing")
	}
	u.ok("mr", "sql", fruitTotals, "in", "-o", "out.csv", "-overwrite")
	u.absent(".mr-job*")
}
