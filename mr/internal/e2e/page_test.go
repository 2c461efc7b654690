package e2e

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

const hostileName = "<img src=x onerror=alert(1)>.txt"

// startWatched starts a job that has lost a worker and waits in a reduce, and returns its page's URL.
func startWatched(u *user) (job *process, url string) {
	u.write(files{hostileName: "map once exit\nmap once panic <script>alert(2)\nreduce wait gate\n" + strings.Repeat("hot\n", 5000)})
	job = u.run("-http", ":0", probe, hostileName)
	u.noted("gate", 1)
	return job, regexp.MustCompile(`http://127\.0\.0\.1:\d+/`).FindString(job.said())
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
	browser, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip(err)
	}
	u := newUser(t, nil)
	load := func(url string) string {
		command := []string{browser, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
			"--disable-component-update", "--disable-sync", "--user-data-dir=" + u.temp + "/browser", "--enable-logging=stderr", "--virtual-time-budget=3000"}
		if os.Geteuid() == 0 {
			command = append(command, "--no-sandbox")
		}
		shown := u.ok(append(command, "--dump-dom", url)...)
		u.lacks(shown.err, ":CONSOLE")
		u.lacks(shown.out, "<img", "<script>")
		u.contains(shown.out, "&lt;img src=x onerror=alert(1)&gt;.txt", "panic: &lt;script&gt;",
			`class="attempt map lost"`, `class="attempt map failed"`, `class="attempt map succeeded"`, "dominates: it holds")
		return shown.out
	}
	job, url := startWatched(u)
	u.contains(load(url), `class="attempt reduce running"`, `id="gone" class="finding" hidden`)
	u.write(files{"gate.go": ""})
	job.exits(0)
	report := u.ok("mr", "report").out
	u.lacks(report, "<script", "http:", "https:", "url(")
	u.write(files{"report.html": report})
	u.contains(load("file://"+u.path("report.html")), `class="state succeeded"`)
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
