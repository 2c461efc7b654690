package e2e

import (
	"os"
	"syscall"
	"testing"
)

// Each of these pipes is endless. The limit on a file's size fails a query that would copy one for ever.
func TestAQueryThatNeedsOnlyTheFirstRowsStopsReadingAPipe(t *testing.T) {
	u := newUser(t, files{"v.csv": "k,v\nx,ex\n"})
	const endless = "ulimit -f 200000; rows() { echo n,k,pad; echo 1,x,y; yes 2,x,$(printf %02000d 0) || true; }; "
	for command, want := range map[string]string{
		`rows | mr sql 'select n, k limit 2' -`:                            "n,k\n1,x\n2,x\n",
		`mr sql 'select n limit 1 offset 1' <(rows) -o a.csv && cat a.csv`: "n\n2\n",
		`rows | mr sql "select sum(n) s from (select * from '-' limit 3)"`: "s\n5\n",
		`rows | mr sql "select v from '-' join 'v.csv' using (k) limit 1"`: "v\nex\n",
		// The row lies beyond the first copy.
		`mr sql "select n where k = 'y' limit 1" <(rows | sed '3000s/2,x/7,y/')`: "n\n7\n",
	} {
		u.equal(u.shell(endless+command).exits(0).out, want)
	}
	u.shell(endless+"rows | mr sql 'select kk limit 1' -").exits(2, "did you mean k?")
	u.shell(endless+"rows | mr sql 'select k + 1 limit 1' -").exits(1, "bad record at -:2")
}

// slowPipe returns a named pipe that stays open, with some text in it.
func (u *user) slowPipe(name, text string) *os.File {
	u.check(syscall.Mkfifo(u.path(name), 0o666))
	pipe, err := os.OpenFile(u.path(name), os.O_RDWR, 0)
	u.check(err)
	u.Cleanup(func() { _ = pipe.Close() }) // The test may have closed it.
	_, err = pipe.WriteString(text)
	u.check(err)
	return pipe
}

func TestAQueryDoesNotWaitForASlowPipeOnceItHasItsRows(t *testing.T) {
	u := newUser(t, nil)
	u.slowPipe("pipe", "n,k\n1,x\n2,y\n3,z\n4,")
	u.equal(u.start("mr", "sql", "select k limit 2", "pipe").exits(0, "that had arrived").out, "k\nx\ny\n")
}

func TestTheStartOfAPipeIsNeverTakenForAllOfIt(t *testing.T) {
	const table, log = "n,k\n1,x\n2,y\n", "2026-01-05 10:00:00 a\n2026-01-05 10:00:01 b\n"
	for name, c := range map[string]struct {
		start, rest string
		args        []string
		want        string
	}{
		"too few rows":   {table, "3,z\n", []string{"select k limit 5", "pipe"}, "k\nx\ny\nz\n"},
		"a file follows": {table, "3,z\n", []string{"select k limit 3", "pipe", "b.csv"}, "k\nx\ny\nz\n"},
		"an open quote":  {table + "3,\"z\n", "z\"\n", []string{"select k limit 3", "pipe"}, "k\nx\ny\n\"z\nz\"\n"},
		"an open record": {log, "  at c\n", []string{"select line like '%at c' has limit 2", "pipe", "-multiline"},
			"has\nfalse\ntrue\n"},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, files{"b.csv": "n,k\n8,other\n9,other\n"})
			pipe := u.slowPipe("pipe", c.start)
			query := u.start(append([]string{"mr", "sql", "-o", "out", "-stdout"}, c.args...)...)
			u.await("a try with the start of the pipe", func() bool { return u.glob("out/.mr-job/history*") != nil })
			_, err := pipe.WriteString(c.rest)
			u.check(err)
			u.check(pipe.Close())
			u.equal(query.exits(0).out, c.want)
		})
	}
}

func TestAQueryWithALimitStillReadsAllThatItNeeds(t *testing.T) {
	u := newUser(t, nil)
	const rows = "{ echo n,pad; seq -f %.0f,$(printf %02000d 0) 3000; } | " // more than the first copy
	u.equal(u.shell(rows+"mr sql 'select count(*) c limit 1' -").exits(0).out, "c\n3000\n")
}
