package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A followedLog is a log, and the query that follows it.
type followedLog struct {
	file    *os.File
	pid     int
	answers *bufio.Scanner
	added   int
}

// followedLine has a status that no generated line has, so the answer says how many of these it has seen.
const followedLine = `192.0.2.1 - - [14/Mar/2026:10:00:00 +0000] "GET /new HTTP/1.1" 999 1` + "\n"

// follow measures a followed query on a small log and on a large one. It needs Linux, for the CPU time of a process
// that is still running.
func (b *bench) follow() error {
	fmt.Println("\n| Log | What happens | Shown after, median | At worst | CPU time |")
	fmt.Println("| ---: | --- | ---: | ---: | ---: |")
	defer fmt.Println()
	for _, mib := range []int{max(b.mib/64, 1), b.mib} {
		if err := b.followLog(mib); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) followLog(mib int) (err error) {
	dir := filepath.Join(b.dir, "work")
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o777)); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	file, err := copyOf(filesOf(b.input("logs", mib, 1))[0], filepath.Join(dir, "access.log"))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	const query = "select status, count(*), sum(bytes) group by status order by status"
	cmd := exec.Command(filepath.Join(b.bin, "mr"), "sql", "-follow", "-quiet", "-workers", "2", query, file.Name())
	cmd.Env, cmd.Stderr = append(os.Environ(), "TMPDIR="+dir), os.Stderr
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cmd.Process.Signal(os.Interrupt), cmd.Wait()) }()
	l := followedLog{file: file, pid: cmd.Process.Pid, answers: bufio.NewScanner(stdout)}
	size := fmt.Sprintf("%d MiB", mib)
	if err := l.report(size, "the first answer", 1, 1); err != nil {
		return err
	}
	if err := l.report("", "1 new line", 1, 20*b.runs); err != nil {
		return err
	}
	if err := l.report("", "10,000 new lines", 10_000, 4*b.runs); err != nil {
		return err
	}
	if err := l.reportWaiting("the first 10 s of calm, with the check", 10*time.Second); err != nil {
		return err
	}
	return l.reportWaiting("the next 30 s of calm", 30*time.Second)
}

// copyOf copies a file, and returns the copy open for writing at its end.
func copyOf(from, to string) (*os.File, error) {
	source, err := os.Open(from)
	if err != nil {
		return nil, err
	}
	defer source.Close() // only read
	file, err := os.Create(to)
	if err != nil {
		return nil, err
	}
	_, err = io.Copy(file, source)
	if err := errors.Join(err, file.Sync()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// report adds some lines so many times, and prints how long they took to show, and the mean CPU time for each time.
func (l *followedLog) report(size, what string, lines, times int) error {
	text := strings.Repeat(followedLine, lines)
	before, err := l.cpu()
	if err != nil {
		return err
	}
	var waits []time.Duration
	for i := range times {
		time.Sleep(time.Duration(i*37%200) * time.Millisecond) // The lines come at any moment between two looks.
		began := time.Now()
		if _, err := l.file.WriteString(text); err != nil {
			return err
		}
		l.added += lines
		if err := l.awaitAnswer(); err != nil {
			return err
		}
		waits = append(waits, time.Since(began))
	}
	after, err := l.cpu()
	slices.Sort(waits)
	fmt.Printf("| %s | %s | %.3f s | %.3f s | %.3f s |\n",
		size, what, waits[times/2].Seconds(), waits[times-1].Seconds(), (after-before).Seconds()/float64(times))
	return err
}

func (l *followedLog) awaitAnswer() error {
	want := fmt.Sprintf("999,%d,%[1]d", l.added)
	for l.answers.Scan() {
		if l.answers.Text() == want {
			return nil
		}
	}
	return errors.Join(errors.New("the query has ended"), l.answers.Err())
}

func (l *followedLog) reportWaiting(what string, d time.Duration) error {
	before, err := l.cpu()
	if err != nil {
		return err
	}
	time.Sleep(d)
	after, err := l.cpu()
	fmt.Printf("|  | %s |  |  | %.3f s |\n", what, (after - before).Seconds())
	return err
}

// cpu returns the user and system time that the query has taken so far.
func (l *followedLog) cpu() (time.Duration, error) {
	const tick = 10 * time.Millisecond
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", l.pid))
	if err != nil {
		return 0, err
	}
	_, afterName, _ := strings.Cut(string(stat), ") ")
	var user, system time.Duration
	_, err = fmt.Sscan(strings.Join(strings.Fields(afterName)[11:13], " "), &user, &system)
	return (user + system) * tick, err
}
