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
	// probe, if set, fails unless what the command needs is installed.
	probe []string
	// csv says that the outputs have commas between their fields, and a header.
	csv bool
	// alongside, if set, runs for as long as the command does.
	alongside func(done <-chan struct{})
}

type measurement struct {
	wall time.Duration
	peak int64 // bytes resident in its largest process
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

func (c contestant) run(dir string, rules contest) (measurement, answer, error) {
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o777)); err != nil {
		return measurement{}, answer{}, err
	}
	if c.before != nil {
		cmd := exec.Command(c.before[0], c.before[1:]...)
		cmd.Dir = dir
		if said, err := cmd.CombinedOutput(); err != nil {
			return measurement{}, answer{}, fmt.Errorf("before %s: %w\n%s", c.name, err, said)
		}
	}
	if err := forgetPeak(); err != nil {
		return measurement{}, answer{}, err
	}
	syscall.Sync() // Nobody pays for the writes of the one before.
	cmd := exec.Command(c.command[0], c.command[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "LC_ALL=C", "TMPDIR="+dir)
	done := make(chan struct{})
	if c.alongside != nil {
		go c.alongside(done)
	}
	began := time.Now()
	said, err := cmd.CombinedOutput()
	m := measurement{wall: time.Since(began)}
	if close(done); err != nil {
		return m, answer{}, fmt.Errorf("%s: %w\n%s", c.name, err, said)
	}
	if m.peak = int64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss); runtime.GOOS == "linux" {
		m.peak *= 1024
	}
	if c.outputs == "" {
		return m, answer{}, nil
	}
	paths, _ := filepath.Glob(filepath.Join(dir, c.outputs))
	slices.SortFunc(paths, func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
	a, err := summarize(paths, rules, c.csv)
	if err == nil && a.lines == 0 {
		err = errors.New("there is no output")
	}
	if err != nil {
		return m, a, fmt.Errorf("%s: %w", c.name, err)
	}
	return m, a, os.RemoveAll(dir)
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
	m := measurement{wall: (runs[(len(runs)-1)/2].wall + runs[len(runs)/2].wall) / 2}
	for _, run := range runs {
		m.peak = max(m.peak, run.peak)
	}
	return m
}
