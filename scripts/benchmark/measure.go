package main

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"syscall"
	"time"
)

// A contestant is one way to do some work. It runs in an empty folder, and
// leaves its result in files there that match outputs. If that is empty, it has no result to compare.
type contestant struct {
	name    string
	command []string
	outputs string
	// before, if set, is a command that runs first, and is not timed.
	before []string
	// after is the same for one that runs last.
	after []string
	// weighs, if set, matches files whose size is reported.
	weighs string
	// csv says that the outputs have commas between their fields, and a header.
	csv bool
}

type measurement struct {
	wall time.Duration
	peak int64 // bytes resident in its largest process
	size int64 // of the files that are weighed
}

// An answer sums up a set of lines, whatever their order.
type answer struct {
	lines int64
	sum   uint64
	// numbers, where they may be rounded, are left out of sum. Each is weighted by a hash of its line and place instead.
	numbers float64
}

func (a answer) agrees(b answer) bool {
	return a.lines == b.lines && a.sum == b.sum && math.Abs(a.numbers-b.numbers) <= 1e-11*math.Abs(a.numbers)
}

// addRounded adds a line whose first so many fields are keys, and the rest numbers.
func (a *answer) addRounded(line []byte, keys int) error {
	fields := bytes.Fields(bytes.ReplaceAll(line, []byte(","), []byte(" ")))
	hash := maphash.Bytes(lineSeed, bytes.Join(fields[:keys], []byte(" ")))
	a.sum += hash
	for _, field := range fields[keys:] {
		x, err := strconv.ParseFloat(string(field), 64)
		if err != nil {
			return err
		}
		hash *= 0x9e3779b97f4a7c15
		a.numbers += x * (1 + float64(hash>>54))
	}
	return nil
}

// run leaves the outputs in dir, and returns their paths in order.
func (c contestant) run(dir string) (m measurement, outputs []string, err error) {
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o777), runIn(dir, c.before), forgetPeak()); err != nil {
		return m, nil, fmt.Errorf("before %s: %w", c.name, err)
	}
	syscall.Sync() // Nobody pays for the writes of the one before.
	cmd := exec.Command(c.command[0], c.command[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "LC_ALL=C", "TMPDIR="+dir)
	began := time.Now()
	said, err := cmd.CombinedOutput()
	m.wall = time.Since(began)
	if err := cmp.Or(err, runIn(dir, c.after)); err != nil {
		return m, nil, fmt.Errorf("%s: %w\n%s", c.name, err, said)
	}
	m.peak = int64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "linux" {
		m.peak *= 1024
	}
	for _, path := range matching(dir, c.weighs) {
		info, err := os.Stat(path)
		if err != nil {
			return m, nil, err
		}
		m.size += info.Size()
	}
	return m, matching(dir, c.outputs), nil
}

// runIn does nothing if there is no command.
func runIn(dir string, command []string) error {
	if command == nil {
		return nil
	}
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir = dir
	if said, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, said)
	}
	return nil
}

// matching returns the files of a folder that match a pattern, with mr-out-2 before mr-out-10.
func matching(dir, pattern string) []string {
	if pattern == "" {
		return nil
	}
	paths, _ := filepath.Glob(filepath.Join(dir, pattern)) // Only the pattern could be wrong.
	slices.SortFunc(paths, func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
	return paths
}

// forgetPeak lowers this process's peak memory to what it needs now, since Linux never reports a child's as less.
func forgetPeak() error {
	if debug.FreeOSMemory(); runtime.GOOS != "linux" {
		return nil
	}
	return os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)
}

var lineSeed = maphash.MakeSeed()

func summarize(paths []string, rules contest, hasHeader bool) (a answer, err error) {
	var lastKey []byte
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			return a, err
		}
		lines := bufio.NewScanner(file)
		lines.Buffer(make([]byte, 1<<20), 1<<20)
		if hasHeader {
			lines.Scan()
		}
		for err == nil && lines.Scan() {
			if a.lines++; rules.keys > 0 {
				err = a.addRounded(lines.Bytes(), rules.keys)
				continue
			}
			a.sum += maphash.Bytes(lineSeed, lines.Bytes())
			key, _, _ := bytes.Cut(lines.Bytes(), []byte(" "))
			if rules.ordered && bytes.Compare(key, lastKey) < 0 {
				err = fmt.Errorf("%s: the key %q follows %q", path, key, lastKey)
			}
			lastKey = append(lastKey[:0], key...)
		}
		if err := errors.Join(err, lines.Err(), file.Close()); err != nil {
			return a, err
		}
	}
	return a, nil
}

// typical returns the median time and the highest peak.
func typical(runs []measurement) measurement {
	slices.SortFunc(runs, func(a, b measurement) int { return cmp.Compare(a.wall, b.wall) })
	m := measurement{wall: (runs[(len(runs)-1)/2].wall + runs[len(runs)/2].wall) / 2, size: runs[0].size}
	for _, run := range runs {
		m.peak = max(m.peak, run.peak)
	}
	return m
}
