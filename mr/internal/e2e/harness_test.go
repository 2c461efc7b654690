package e2e

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

var raceBinaries = flag.Bool("race-binaries", false, "build the commands under test with the race detector")

var slow = flag.Bool("slow", false, "also start Spark, compile Go's library anew, and run the long form of each test")

func needSlow(t *testing.T) {
	t.Helper()
	if !*slow {
		t.Skip("it needs -slow")
	}
}

// shortOrLong returns how many rounds a test has, without -slow or with it.
func shortOrLong(short, long int) int {
	if *slow {
		return long
	}
	return short
}

// patience is how long anything may take before a test calls it hung. It measures no speed.
const patience = 2 * time.Minute

var (
	repository string
	bin        string // holds the commands
	probe      string // the path of testdata/probe
)

func TestMain(m *testing.M) {
	flag.Parse()
	temp, err := os.MkdirTemp("", "mr-e2e-")
	if err == nil {
		repository, err = filepath.Abs("../../..")
	}
	if err != nil {
		log.Fatal(err)
	}
	bin, probe = temp+"/bin", testJob("probe")
	build := exec.Command("go", "build", "-race="+strconv.FormatBool(*raceBinaries), "-o", bin+"/", "./cmd/...", "./main")
	build.Dir, build.Stderr = repository, os.Stderr
	err = errors.Join(build.Run(), os.Setenv("MR_CACHE", temp+"/cache"), os.Setenv("GORACE", "atexit_sleep_ms=0 halt_on_error=1"),
		os.Setenv("PATH", bin+":"+os.Getenv("PATH")), os.Rename(bin+"/main", bin+"/mrsequential"))
	status := 1
	if err == nil {
		// Built once here, so that tests do not each wait for the same compile.
		err = exec.Command("mr", "build", "-o", temp+"/probe.so", probe).Run()
	}
	if err == nil {
		status = m.Run()
	}
	if err := errors.Join(err, os.RemoveAll(temp)); err != nil {
		log.Fatal(err)
	}
	os.Exit(status)
}

func testJob(name string) string { return repository + "/mr/internal/e2e/testdata/" + name }

// A user works in a folder of their own, with a socket of their own.
type user struct {
	*testing.T
	dir, temp string
	env       []string
}

type files map[string]string

func newUser(t *testing.T, initial files) *user {
	t.Parallel()
	temp, err := os.MkdirTemp("", "mr-") // short enough for a socket
	u := &user{T: t, dir: t.TempDir(), temp: temp, env: []string{"MR_SOCKET=" + temp + "/socket", "TMPDIR=" + temp}}
	u.check(err)
	t.Cleanup(func() { u.check(os.RemoveAll(temp)) })
	u.write(initial)
	return u
}

func (u *user) check(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

func (u *user) path(name string) string { return filepath.Join(u.dir, name) }

func (u *user) write(all files) {
	u.Helper()
	for name, text := range all {
		u.check(cmp.Or(os.MkdirAll(filepath.Dir(u.path(name)), 0o777), os.WriteFile(u.path(name), []byte(text), 0o777)))
	}
}

func (u *user) read(name string) string {
	u.Helper()
	text, err := os.ReadFile(u.path(name))
	u.check(err)
	return string(text)
}

// glob returns the matching names, with shorter ones first so that numbers are in order.
func (u *user) glob(pattern string) []string {
	names, err := fs.Glob(os.DirFS(u.dir), pattern)
	u.check(err)
	slices.SortStableFunc(names, func(a, b string) int { return len(a) - len(b) })
	return names
}

// parts returns the text of each output in a folder.
func (u *user) parts(dir string) (texts []string) {
	for _, name := range u.glob(filepath.Join(dir, "mr-out*")) {
		texts = append(texts, u.read(name))
	}
	return texts
}

// result returns the lines of all the outputs in a folder, sorted.
func (u *user) result(dir string) string {
	return strings.Join(slices.Sorted(strings.Lines(strings.Join(u.parts(dir), ""))), "")
}

func (u *user) equal(got, want string) {
	u.Helper()
	if got != want {
		u.Fatalf("got  %.2000q\nwant %.2000q", got, want)
	}
}

func (u *user) contains(text string, wanted ...string) {
	u.Helper()
	for _, part := range wanted {
		if !strings.Contains(text, part) {
			u.Fatalf("%q is not in:\n%.4000s", part, text)
		}
	}
}

func (u *user) lacks(text string, unwanted ...string) {
	u.Helper()
	for _, part := range unwanted {
		if strings.Contains(text, part) {
			u.Fatalf("%q is in:\n%.4000s", part, text)
		}
	}
}

func (u *user) absent(patterns ...string) {
	u.Helper()
	for _, pattern := range patterns {
		if names := u.glob(pattern); len(names) > 0 {
			u.Fatalf("found %q", names)
		}
	}
}

func (u *user) await(what string, holds func() bool) {
	u.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			u.Fatal("waited in vain for " + what)
		}
	}
}

// noted waits until a file lists n process ids, and returns all that it lists.
func (u *user) noted(name string, n int) (pids []int) {
	u.Helper()
	u.await(fmt.Sprint(n, " lines in ", name), func() bool {
		text, _ := os.ReadFile(u.path(name))
		return strings.Count(string(text), "\n") >= n
	})
	for field := range strings.FieldsSeq(u.read(name)) {
		pid, err := strconv.Atoi(field)
		u.check(err)
		pids = append(pids, pid)
	}
	return pids
}

// awaitGone counts a zombie as gone, since nobody may be there to reap an orphan.
func (u *user) awaitGone(pids ...int) {
	u.Helper()
	for _, pid := range pids {
		u.await(fmt.Sprint("the end of process ", pid), func() bool {
			stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
			return syscall.Kill(pid, 0) != nil || strings.Contains(string(stat), ") Z ")
		})
	}
}

type tally struct{ Total, Done int }

type summary struct {
	State, Cause  string
	Maps, Reduces tally
	Restored      int
	InputBytes    int64 `json:"input_bytes"`
	Reused        struct {
		Tasks int
		Bytes int64
	}
	Skipped  []string
	Counters map[string]int64
	Steps    []summary
}

func (u *user) status(dir string) (s summary) {
	u.Helper()
	u.check(json.Unmarshal([]byte(u.ok("mr", "status", "-json", dir).out), &s))
	return s
}

func (u *user) counter(name string, want int64) {
	u.Helper()
	if got := u.status("mr-output").Counters[name]; got != want {
		u.Fatalf("the counter %s is %d, want %d", name, got, want)
	}
}

// A process is a command that a user started.
type process struct {
	u    *user
	cmd  *exec.Cmd
	logs string // the start of the paths of its output
	done chan struct{}

	out, err string // once it has been waited for
}

func (u *user) start(command ...string) *process {
	u.Helper()
	p := &process{u: u, cmd: exec.Command(command[0], command[1:]...), logs: u.TempDir() + "/", done: make(chan struct{})}
	stdout, outErr := os.Create(p.logs + "out")
	stderr, errErr := os.Create(p.logs + "err")
	u.check(errors.Join(outErr, errErr))
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = u.dir, stdout, stderr
	p.cmd.Env, p.cmd.SysProcAttr = append(p.cmd.Environ(), u.env...), &syscall.SysProcAttr{Setpgid: true}
	u.check(errors.Join(p.cmd.Start(), stdout.Close(), stderr.Close()))
	go func() { _ = p.cmd.Wait(); close(p.done) }()
	u.Cleanup(func() {
		if !p.hasEnded() {
			_ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL)
			<-p.done
		}
	})
	return p
}

func (p *process) said() string {
	text, err := os.ReadFile(p.logs + "err")
	p.u.check(err)
	return string(text)
}

func (p *process) signal(s syscall.Signal) *process {
	p.u.Helper()
	p.u.check(p.cmd.Process.Signal(s))
	return p
}

func (p *process) hasEnded() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

const signalled = -1

// exits waits for a status, and for parts of standard error.
func (p *process) exits(status int, said ...string) *process {
	p.u.Helper()
	select {
	case <-p.done:
	case <-time.After(patience):
		p.u.Fatalf("%q has not ended:\n%s", p.cmd.Args, p.said())
	}
	out, err := os.ReadFile(p.logs + "out")
	p.u.check(err)
	if p.out, p.err = string(out), p.said(); p.cmd.ProcessState.ExitCode() != status {
		p.u.Fatalf("%.300q ended with %v, want %d:\n%.2000s%.4000s", p.cmd.Args, p.cmd.ProcessState, status, p.out, p.err)
	}
	p.u.lacks(p.err, "DATA RACE")
	p.u.contains(p.err, said...)
	return p
}

func (u *user) ok(command ...string) *process {
	u.Helper()
	return u.start(command...).exits(0)
}

func (u *user) shell(script string) *process {
	return u.start("bash", "-euo", "pipefail", "-c", script)
}

func (u *user) run(args ...string) *process {
	return u.start(append([]string{"mr", "run", "-workers", "2"}, args...)...)
}

// printed returns the result of a job that must succeed.
func (u *user) printed(args ...string) string {
	u.Helper()
	return u.run(append([]string{"-stdout", "-overwrite"}, args...)...).exits(0).out
}
