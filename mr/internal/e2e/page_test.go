package e2e

import (
	"fmt"
	"html"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

const hostileName = "<img src=x onerror=alert(1)>.txt"

// startWatched starts a job that has lost a worker and waits in a reduce, and returns its page's URL.
func startWatched(u *user) (job *process, url string) {
	u.write(files{hostileName: "map once exit\nmap once panic <script>alert(2)\nreduce wait gate\n" + strings.Repeat("hot\n", 5000)})
	job = u.run("-http", ":0", probe, hostileName)
	u.noted("gate", 1)
	return job, job.pageURL()
}

func (p *process) pageURL() (url string) {
	p.u.await("the page's address", func() bool {
		url = regexp.MustCompile(`http://127\.0\.0\.1:\d+/`).FindString(p.said())
		return url != ""
	})
	return url
}

func TestThePageAnswersOnlyToLocalReaders(t *testing.T) {
	u := newUser(t, nil)
	_, url := startWatched(u)
	ask := func(method, host string) string {
		request, err := http.NewRequest(method, url+"status.json", nil)
		u.check(err)
		request.Host = host
		response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
		u.check(err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		u.check(err)
		return response.Status + string(body)
	}
	for _, host := range []string{"", "localhost:1", "[::1]"} {
		u.contains(ask("GET", host), "200 OK", `"state": "running"`)
	}
	u.contains(ask("GET", "localhost.example.org"), "403")
	u.contains(ask("POST", ""), "405")
}

func TestThePageInABrowser(t *testing.T) {
	u := newUser(t, nil)
	b := u.newBrowser()
	job, url := startWatched(u)
	showsAll := func() {
		u.Helper()
		u.equal(b.value("document.querySelectorAll('main img, main script').length"), "0")
		u.contains(b.text(), hostileName, "panic: <script>", "dominates: it holds", "a retry after a lost worker", "a retry after a failure",
			"mr run -workers 2 -http :0 ", time.Now().Format("2006-"))
		u.equal(b.value("['.map.lost', '.map.failed[data-retry]', '.map.succeeded[data-retry]'].every(kind => $('.attempt' + kind))"), "true")
	}
	b.open(url)
	showsAll()

	// A selection and the focus outlast refreshes, and even the job's end.
	b.tap(".attempt.reduce.running")
	focused := b.value("(getSelection().selectAllChildren($('#problems')), document.activeElement.id)")
	selected := b.value("getSelection()")
	u.contains(selected, "panic: <script>")
	b.value("getSelection().extend($('main').lastElementChild, 1)") // over the counters, which will change
	selected = b.value("getSelection()")
	job.signal(syscall.SIGSTOP)
	b.awaitState("not answering")
	u.contains(b.text(), "mr status "+u.path("mr-output"))
	job.signal(syscall.SIGCONT)
	b.awaitState("running")
	u.write(files{"gate.go": ""})
	b.awaitState("succeeded")
	u.equal(b.value("getSelection() + document.activeElement.id"), selected+focused)
	u.contains(b.text(), "10 of 10", "What you have selected is out of date")
	b.value("getSelection().removeAllRanges()")
	b.await("$('#held').hidden")
	job.exits(0)
	u.lacks(b.text(), "not answering")

	report := u.ok("mr", "report").out
	u.lacks(report, "<script", "http:", "https:", "url(")
	u.write(files{"report.html": report})
	b.open("file://" + u.path("report.html"))
	showsAll()
	for _, width := range []int{320, 390, 1200} {
		b.resize(width)
		u.equal(b.value("document.documentElement.scrollWidth <= innerWidth && $('#problems pre').clientWidth > 260"), "true")
		u.equal(b.value(`[...document.querySelectorAll('.axis span')].map(e => e.getBoundingClientRect()).filter(r => r.width)
			.every((r, i, all) => i == 0 || all[i-1].right < r.left)`), "true")
		b.tap(".attempt.map.succeeded")
		u.contains(b.details(), "map 0, attempt 3: succeeded", "a retry after a failure")
	}
	b.open("file://" + u.path("report.html") + "?anew")
	b.pressTab()
	u.equal(b.value("document.activeElement.textContent"), "Skip the timeline")
	b.pressTab()
	u.contains(b.details(), "map 0, attempt 1: lost")

	// The live page also ends on a failure or a kill, and does not take a process that is gone for running.
	for state, end := range map[string]func(*process){
		"failed":        func(*process) { u.write(files{"fail": ""}) },
		"killed":        func(*process) { u.ok("mr", "kill", "other") },
		"not answering": func(p *process) { p.signal(syscall.SIGKILL) },
	} {
		u.ok("rm", "-f", "fail")
		job := u.run("-o", "other", "-http", ":0", "-mapper", "cat; echo reporter:status:sorting >&2; until [ -e fail ]; do sleep 0.05; done; exit 7", hostileName)
		b.open(job.pageURL())
		b.await("$('progress')?.value <= 50 && $('.pace')?.textContent == 'sorting'")
		end(job)
		if b.awaitState(state); state == "failed" {
			u.contains(b.value("$('.cause').textContent"), "exit status 7")
			u.contains(u.ok("mr", "report", "other").out, "<pre>sorting</pre>")
		}
		<-job.done
	}
}

func TestAHotKeyIsNamedOnlyWhenThereIsOne(t *testing.T) {
	var skewed, even strings.Builder
	for i := range 500 {
		skewed.WriteString(strings.Repeat("h,1\n", 9) + fmt.Sprintf("%0300d,%d\n", i, i+2))
		fmt.Fprintf(&even, "%01100d,1\n", i/125) // four keys that start alike
	}
	u := newUser(t, files{"skewed": skewed.String(), "even": even.String(), "typed.go": `package main
		type Key struct{ K string; N int }
		func Map(_ string, row []string, emit func(Key, int)) { emit(Key{row[0], len(row[1])}, 1) }`})
	for want, args := range map[string][]string{
		`The key "h,1" has at least 90% of the 5,000 records, and all of those go to one reduce. A Combine`:                {"run", "-reduces", "2", "sort"},
		`The key "h" has at least 90% of the 5,000 records, and all of those go to one reduce. A -combiner`:                {"run", "-split", "20K", "-mapper", "cut -d, -f1"},
		`The key "h" has at least 90% of the 5,000`:                                                                        {"run", "-D", "stream.num.map.output.key.fields=2", "-D", "num.key.fields.for.partition=1", "-mapper", `awk -F, '{ print $1 "\t" NR }'`},
		`The key {K:h N:1} has at least 90%`:                                                                               {"run", "-memory", "100K", "typed.go"},
		`The key n = "1" has at least 90% of the 5,000 rows, and all of those go to one reduce. One more term in ORDER BY`: {"sql", "-columns", "k,n", "select k order by n desc"},
	} {
		status := func(input string) string {
			u.ok(slices.Concat([]string{"mr", args[0], "-overwrite", "-o", "out"}, args[1:], []string{input})...)
			return u.ok("mr", "status", "out").out
		}
		u.contains(status("skewed"), want)
		if args[0] == "run" {
			u.lacks(status("even"), "The key", "One key")
		}
	}
}

func TestStatusAndReportShowAQuerysSteps(t *testing.T) {
	u := newUser(t, files{"in/a": "k;v\na;1\n", "in/.hidden": ""})
	const query = "select k, sum(v) s, count(*) as how_many_rows_there_are group by k order by s"
	u.ok("mr", "sql", "-update", "-o", "out", query, "in")
	u.write(files{"in/b": `{"k":"b","v":2}`})
	u.ok("mr", "sql", "-update", "-o", "out", query, "in")
	for _, command := range []string{"status", "report"} {
		u.contains(html.UnescapeString(u.ok("mr", command, "out").out), query, "step 1", "step 2", "in/a: read as CSV with ';'", "in/b: read as JSON Lines",
			"passed over in/.hidden", "1 task, for 8 B of the input")
	}
	u.write(files{"in/c": "k;v\na;x\n"})
	u.start("mr", "sql", "-update", "-o", "out", query, "in").exits(1)
	u.contains(u.ok("mr", "status", "out").out, query, "step 1   failed", "step 2   has not begun", "in/c:2")
}

func TestVerboseLogsEachEvent(t *testing.T) {
	u := newUser(t, files{"in": "a\n"})
	u.run("-v", probe, "in").exits(0, "msg=job kind=init", `msg=launch attempt="map 0.1"`, "msg=task kind=attempt-succeeded", "msg=job-ended state=succeeded")
}

func TestTheProgressLineOnATerminal(t *testing.T) {
	if _, err := exec.LookPath("script"); err != nil {
		t.Skip(err)
	}
	for _, noColor := range []string{"", "1"} {
		t.Run("NO_COLOR="+noColor, func(t *testing.T) {
			u := newUser(t, files{"in": "a\n", "map.sh": `echo reporter:status:half way >&2; until [ -e go ]; do sleep 0.01; done; cat`})
			u.env = append(u.env, "TERM=xterm", "NO_COLOR="+noColor)
			terminal := u.start("script", "-qefc", "mr run -mapper 'sh map.sh' in", "screen")
			u.await("the progress line", func() bool {
				screen, _ := os.ReadFile(u.path("screen"))
				return strings.Contains(string(screen), "half way")
			})
			u.write(files{"go": ""})
			screen := terminal.exits(0).out
			u.contains(screen, "0/1 tasks", "░", "succeeded")
			if coloured := strings.Contains(screen, "\x1b[0m"); coloured != (noColor == "") {
				t.Errorf("the screen is %q", screen)
			}
		})
	}
}
