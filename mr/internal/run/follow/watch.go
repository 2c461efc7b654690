package follow

import (
	"context"
	"hash/maphash"
	"io/fs"
	"os"
	"slices"
	"time"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/base/names"
	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/state/plan"
)

// A watchList has each file, folder or pattern that a refresh has read, as it was just before.
//
// It is polled. Unlike the kernel's notices, that works on every system and over a network, and misses nothing.
type watchList []watched

type watched struct {
	name string
	stamp
}

// A stamp sums up what the system says of all the files that a name stands for.
type stamp struct {
	layout  uint64 // a hash of which file has which name
	state   uint64 // a hash of their sizes and times
	entries int
	hasData bool
}

// A change is what has happened to the input.
type change int

const (
	unchanged  change = iota
	written           // the same files have other contents
	rearranged        // a file has come, gone or been renamed
)

func (w *watchList) add(paths []string) error {
	for _, name := range paths {
		info, err := os.Stat(name)
		if name == input.Stdin || err == nil && !info.IsDir() && !info.Mode().IsRegular() {
			return plan.Refuse("-follow watches files, and %s is a pipe or a device; have it written to a file",
				display.Line(name))
		}
	}
	for _, name := range paths {
		*w = append(*w, watched{name, stampOf(name)})
	}
	return nil
}

// now returns the same list with today's stamps.
func (w watchList) now() (fresh watchList) {
	for _, old := range w {
		fresh = append(fresh, watched{old.name, stampOf(old.name)})
	}
	return fresh
}

func (w watchList) change() (greatest change) {
	for i, fresh := range w.now() {
		if fresh.layout != w[i].layout {
			return rearranged
		}
		if fresh.state != w[i].state {
			greatest = written
		}
	}
	return greatest
}

// onChange calls act at the first change, unless ctx ends before.
func (w watchList) onChange(ctx context.Context, interval time.Duration, act func()) {
	for w.change() == unchanged {
		if sleep(ctx, w.pause(interval)) != nil {
			return
		}
	}
	act()
}

// pause returns the time until the next look. It grows with the files, so that looking takes about 1% of a core.
func (w watchList) pause(least time.Duration) time.Duration {
	const perEntry = 400 * time.Microsecond
	var pause time.Duration
	for _, one := range w {
		pause += time.Duration(one.entries) * perEntry
	}
	return max(pause, least)
}

// isEmpty reports whether some name stands for files or folders that hold no byte yet.
func (w watchList) isEmpty() bool {
	return slices.ContainsFunc(w, func(one watched) bool { return one.entries > 0 && !one.hasData })
}

var seed = maphash.MakeSeed()

func stampOf(name string) (s stamp) {
	for _, path := range input.Expand(name) {
		s.add(path, nil)
	}
	return s
}

// add covers a file or a folder as [input.Lister] would. What cannot be read adds nothing, and the refresh says why.
func (s *stamp) add(path string, parents []fs.FileInfo) {
	info, err := os.Stat(path)
	if err != nil || slices.ContainsFunc(parents, func(parent fs.FileInfo) bool { return os.SameFile(info, parent) }) {
		return
	}
	type place struct {
		path  string
		inode uint64
	}
	here := maphash.Comparable(seed, place{path, sys.Inode(info)})
	s.layout += here
	s.entries++
	if !info.IsDir() {
		s.state += maphash.Comparable(seed, [...]int64{int64(here), info.Size(), sys.ChangeTime(info)})
		s.hasData = s.hasData || info.Size() > 0
		return
	}
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		if !input.IsHidden(entry.Name()) || entry.Name() == names.Success {
			s.add(path+"/"+entry.Name(), append(parents, info))
		}
	}
}
