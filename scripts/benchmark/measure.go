package main

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// A contestant is one way to do some work. It runs in an empty folder, and
// leaves its result in files there that match outputs.
type contestant struct {
	name    string
	command []string
	outputs string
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
}

func (c contestant) run(dir string, ordered bool) (measurement, answer, error) {
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o777)); err != nil {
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
	paths, _ := filepath.Glob(filepath.Join(dir, c.outputs))
	slices.SortFunc(paths, func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
	a, err := summarize(paths, ordered)
	if err == nil && a.lines == 0 {
		err = errors.New("there is no output")
	}
	if err != nil {
		return m, a, fmt.Errorf("%s: %w", c.name, err)
	}
	return m, a, os.RemoveAll(dir)
}

var lineSeed = maphash.MakeSeed()

func summarize(paths []string, ordered bool) (a answer, err error) {
	var lastKey []byte
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			return a, err
		}
		lines := bufio.NewScanner(file)
		lines.Buffer(make([]byte, 1<<20), 1<<20)
		for err == nil && lines.Scan() {
			a.lines++
			a.sum += maphash.Bytes(lineSeed, lines.Bytes())
			key, _, _ := bytes.Cut(lines.Bytes(), []byte(" "))
			if ordered && bytes.Compare(key, lastKey) < 0 {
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
