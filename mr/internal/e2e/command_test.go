package e2e

import (
	"strings"
	"syscall"
	"testing"
)

func TestTheFirstTabSeparates(t *testing.T) {
	u := newUser(t, files{"in": "k\nk\t\nk\ta\tb\n"})
	u.equal(u.printed("-mapper", "cat", "-reducer", "cat", "in"), "k\t\nk\t\nk\ta\tb\n")
	u.equal(u.printed("-mapper", "cat", "in"), "k\nk\nk\ta\tb\n")
}

func TestACombinerShrinksTheShuffle(t *testing.T) {
	const sum = `awk -F'\t' '{ n[$1] += $2 } END { for (k in n) print k "\t" n[k] }'`
	u := newUser(t, files{"in": strings.Repeat("a\t1\nb\t2\n", 500)})
	u.equal(u.printed("-reduces", "10", "-split", "2000", "-sorted", "-mapper", "cat", "-combiner", sum, "-reducer", sum, "in"), "a\t500\nb\t1000\n")
	u.counter("mr.reduce.records.in", 4)
}

func TestTheExitStatusDecides(t *testing.T) {
	u := newUser(t, files{"in": numberedLines(400_000)})
	u.equal(u.printed("-split", "1G", "-mapper", "head -1", "in"), "line 0000000\n")
	u.equal(u.printed("-reduces", "1", "-mapper", "cat", "-reducer", "head -1", "in"), "line 0000000\t\n")
	u.run("-overwrite", "-mapper", "grep zzz", "in").exits(1, "`grep zzz`", "status 1", "|| true")
	u.equal(u.printed("-mapper", "grep zzz || true", "in"), "")
	u.run("-overwrite", "-mapper", "cat", "-reducer", "seq 100 >&2; exit 7", "in").exits(1, "reducer", "status 7", "\n  100")
	u.run("-overwrite", "-mapper", "no-such-program", "in").exits(1, "status 127", "not found")
}

func TestCommandsGetVariablesAndNoShellText(t *testing.T) {
	const name, value = "$(touch owned); x", "`touch owned` 'b'"
	u := newUser(t, files{name: "a\n", "second": "b\n", "map.sh": `
		case $mapreduce_task_attempt_id in attempt_*_m_00000[01]_1) ;; *) exit 1 ;; esac
		echo "$mapreduce_task_partition|$mapreduce_map_input_file|$map_input_file|$my_key_1|$(cat)"`})
	u.equal(u.printed("-param", "my.key-1="+value, "-mapper", "sh map.sh", name, "second"),
		"0|"+name+"|"+name+"|"+value+"|a\n1|second|second|"+value+"|b\n")
	u.absent("owned")
}

func TestReporterCountsOnlyTheWinner(t *testing.T) {
	u := newUser(t, files{"in": "a\n"})
	u.equal(u.printed("-mapper", "echo reporter:counter:seen,rows,5 >&2; cat; ! mkdir once", "in"), "a\n")
	u.counter("seen.rows", 5)
	u.counter("mr.retries", 1)
}

func TestACommandDiesWithItsWorker(t *testing.T) {
	u := newUser(t, files{"in": "a\n"})
	job := u.run("-stdout", "-mapper", "if mkdir once; then sleep 999 & echo $! >> pids; echo $$ >> pids; echo $PPID > worker; wait; fi; cat", "in")
	u.check(syscall.Kill(u.noted("worker", 1)[0], syscall.SIGKILL))
	u.equal(job.exits(0).out, "a\n")
	u.awaitGone(u.noted("pids", 2)...)
}

func TestMrworkerRunsCommands(t *testing.T) {
	u := newUser(t, files{"in": "b\na\n"})
	coordinator := u.start("mrcoordinator", "-reduces", "1", "in")
	u.ok("mrworker", "-mapper", "cat", "-reducer", "tr -d '\t'")
	coordinator.exits(0)
	u.equal(u.read("mr-out-0"), "a\nb\n")
}
