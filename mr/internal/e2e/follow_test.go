package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

func (p *process) printedSoFar() string {
	text, err := os.ReadFile(p.logs + "out")
	p.u.check(err)
	return string(text)
}

// shows waits until an answer is the last that a follower has printed.
func (p *process) shows(answer string) {
	p.u.Helper()
	p.u.await("the answer "+answer, func() bool { return strings.HasSuffix(p.printedSoFar(), answer) })
}

func (p *process) tells(message string) {
	p.u.Helper()
	p.u.await("the message "+message, func() bool { return strings.Contains(p.said(), message) })
}

func visit(n int) string {
	return fmt.Sprintf("10.0.0.%d - - [02/Jan/2026:10:00:00 +0000] \"GET /%d HTTP/1.1\" 200 %d\n", n%3, n, 1000+n)
}

func TestFollowingIsExactUnderLogrotate(t *testing.T) {
	need(t, "logrotate")
	for _, mode := range []string{"create", "copytruncate"} {
		t.Run(mode, func(t *testing.T) {
			u := newUser(t, files{"logs/app.log": ""})
			u.write(files{"conf": u.path("logs/app.log") + " {\nrotate 9\ncompress\ndelaycompress\n" + mode + "\n}\n"})
			u.ok("chmod", "go-w", "conf", "logs")
			const query = "select client, sum(bytes) n group by all order by all"
			printer := u.start("mr", "sql", "-follow", "-workers", "2", query, "logs")
			job := u.run("-follow", "-o", "sums", "-stdout", "logsum", "logs/app.log*")

			random := rand.New(rand.NewPCG(1, 2))
			var sums [3]int
			for n := 1; n <= 200; n++ {
				line := visit(n)
				cut := len(line) - 1 - random.IntN(4) // within the number of bytes, so the half looks whole
				if n%2 == 0 {
					cut = random.IntN(len(line))
				}
				u.appendTo("logs/app.log", line[:cut])
				time.Sleep(8 * time.Millisecond)
				u.appendTo("logs/app.log", line[cut:])
				sums[n%3] += 1000 + n
				if n%45 == 0 {
					u.ok("logrotate", "-f", "-s", "state", "conf")
				}
			}
			want := fmt.Sprintf("10.0.0.0,%d\n10.0.0.1,%d\n10.0.0.2,%d\n", sums[0], sums[1], sums[2])
			printer.shows("client,n\n" + want)
			job.shows(strings.ReplaceAll(want, ",", " "))
			u.appendTo("logs/app.log", strings.TrimSuffix(visit(201), "1\n"))
			job.shows(u.printed("logsum", "logs")) // To a job of lines, the half line counts.
			printer.shows("client,n\n" + want)
			u.appendTo("logs/app.log", "1\n")
			printer.shows(u.ok("mr", "sql", query, "logs").out)
			job.shows(u.printed("logsum", "logs"))
			job.signal(syscall.SIGTERM).exits(0)
			printer.signal(syscall.SIGINT).exits(0)
			u.equal(u.result("sums"), u.result("mr-output"))
			u.equal(fmt.Sprint(len(u.glob("logs/*.gz"))), "3")
		})
	}
}

func TestFollowingOutlastsABadRecordAndAMissingFile(t *testing.T) {
	u := newUser(t, files{"app.log": visit(1) + visit(2)})
	p := u.start("mr", "sql", "-follow", "select count(*) n", "app.log")
	p.shows("n\n2\n")
	u.appendTo("app.log", "nonsense\n")
	p.tells("bad record at app.log:3")
	u.appendTo("app.log", visit(3))
	time.Sleep(time.Second / 2)
	u.ok("sed", "-i", "/nonsense/d", "app.log")
	p.shows("n\n3\n")
	u.ok("mv", "app.log", "away")
	p.tells("input app.log: no such file")
	u.appendTo("away", visit(4))
	u.ok("mv", "away", "app.log")
	p.shows("n\n4\n")
	p.signal(syscall.SIGINT).exits(0)
	u.equal(p.out, "n\n2\nn\n3\nn\n4\n")
	u.equal(fmt.Sprint(strings.Count(p.err, "bad record"), strings.Count(p.err, "no such file")), "1 1")
	if left, _ := os.ReadDir(u.temp); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}

func TestFollowingRepublishesAJoinAndACommandsResult(t *testing.T) {
	u := newUser(t, files{"a.csv": "k,n\nx,1\n", "more/b.csv": "k,m\nx,2\ny,3\n"})
	const join = "select sum(n * m) s from 'a.csv' join 'more' using (k)"
	query := u.start("mr", "sql", "-follow", "-o", "sum.csv", join)
	command := u.run("-follow", "-o", "count", "-mapper", "cat", "-reducer", "wc -l", "more")
	holds := func(name, want string) {
		u.await(want+" in "+name, func() bool {
			text, _ := os.ReadFile(u.path(name))
			return strings.TrimLeft(string(text), " ") == want
		})
	}
	holds("sum.csv", "s\n2\n")
	holds("count/mr-out-0", "3\n")
	u.appendTo("a.csv", "y,10\n")
	holds("sum.csv", "s\n32\n")
	u.write(files{"more/c.csv": "k,m\nx,100\n"})
	holds("sum.csv", "s\n132\n")
	holds("count/mr-out-0", "5\n")
	u.equal(query.signal(syscall.SIGINT).exits(0).out, "")
	command.signal(syscall.SIGINT).exits(0, "the result is in count")
}

func TestWhatCannotBeFollowedIsRefused(t *testing.T) {
	u := newUser(t, files{"in.csv": "k\n1\n"})
	sql := func(args ...string) *process { return u.start(append([]string{"mr", "sql", "-follow"}, args...)...) }
	sql("-spark", "local", "select k", "in.csv").exits(2, "-follow cannot work with -spark: each refresh reuses")
	sql("select k", "-").exits(2, "- is a pipe")
	sql("select kk", "in.csv").exits(2, "kk")
	sql("select (", "in.csv").exits(2, "^")
	sql("explain select k", "in.csv").exits(2, "EXPLAIN")
	sql("select k", "absent.csv").exits(1, "no such file")
	sql("-http", ":0", "select k", "in.csv").exits(2, "-http shows one run")
	u.run("-follow", "wc", "in.csv").exits(2, "name its folder with -o")
	u.start("mr", "run", "-follow", "-o", "out", "-spark", "local", "wc", "in.csv").
		exits(2, "-follow cannot work with -spark")
	u.run("-follow", "-o", "out", "wc", ".").exits(1, "also this job's output")
	u.absent("out", "mr-output")
}

// followInTmux follows a query on a terminal of 70 by 12. await returns the screen once it has some texts.
func followInTmux(t *testing.T, u *user, query, input string) (tmux, await func(...string) string) {
	need(t, "tmux")
	tmux = func(args ...string) string {
		return u.ok(append([]string{"tmux", "-u", "-f", os.DevNull, "-S", u.temp + "/tmux"}, args...)...).out
	}
	tmux("new-session", "-d", "-x", "70", "-y", "12", "mr", "sql", "-follow", query, input)
	t.Cleanup(func() { tmux("kill-server") })
	return tmux, func(parts ...string) (screen string) {
		u.await(fmt.Sprintf("%q on the screen", parts), func() bool {
			time.Sleep(50 * time.Millisecond)
			screen = tmux("capture-pane", "-p")
			return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(screen, part) })
		})
		return screen
	}
}

func TestATerminalShowsOnlyTheNotesThatStillHold(t *testing.T) {
	u := newUser(t, files{"in.jsonl": `{"n":1000}` + "\n" + `{"n":`})
	_, await := followInTmux(t, u, "select sum(n), count(*) - count(n) gaps", "in.jsonl")
	await("1000", "left its last line", "Ctrl-C")
	u.appendTo("in.jsonl", `"NA"}`+"\n"+`{"n":1000}`+"\n")
	u.lacks(await("2000", "such as NA"), "left its last line")
	u.appendTo("in.jsonl", `{"n":1000}`+"\n")
	await("3000", "such as NA")
}

func TestFollowingRedrawsATerminal(t *testing.T) {
	u := newUser(t, files{"in.csv": "k,v\n1," + strings.Repeat("w", 50) + "\n"})
	tmux, await := followInTmux(t, u, "select k, v order by k desc", "in.csv")
	await("1  "+strings.Repeat("w", 50)+"\n", "Ctrl-C")
	u.appendTo("in.csv", "2,b\n3,c\n4,d\n5,e\n")
	screen := await("5  e\n4  d\n3  c\n2  b\n1  w", "Ctrl-C")
	u.equal(fmt.Sprint(strings.Count(screen, "k  v"), strings.Count(screen, "Ctrl-C")), "1 1")
	tmux("resize-window", "-x", "40", "-y", "6")
	await("k  v\n-  "+strings.Repeat("-", 37)+"\n5  e\n4  d\n\n4 more lines; as of", "Ctrl-C en…")
	tmux("resize-window", "-x", "70", "-y", "20")
	await("1  " + strings.Repeat("w", 50) + "\n")
	u.appendTo("in.csv", "6,f,extra\n")
	await("k  v\n", "5  e\n", "bad record at in.csv:7")
}
