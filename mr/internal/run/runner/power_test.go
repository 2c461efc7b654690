package runner_test

import (
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"mapreduce/mr/internal/base/disk"
	"mapreduce/mr/internal/base/sys"
)

// A volatileDisk makes real changes below a folder, and knows which of them a power cut could undo.
type volatileDisk struct {
	t *testing.T
	// before is called ahead of each change, with its number from 0. An error takes the change's place.
	before func(n int) error

	mu      sync.Mutex // protects the following
	changes []string
	root    *node
	nodes   map[uint64]*node // by inode
}

// A node is a file or a folder, with its contents as they were last synced.
type node struct {
	file  *os.File // stays open, so that its inode is not used again
	isDir bool
	data  string
	names map[string]*node
}

func newVolatileDisk(t *testing.T, root string) *volatileDisk {
	v := &volatileDisk{t: t, nodes: map[uint64]*node{}, before: func(int) error { return nil }}
	var syncAll func(*node)
	syncAll = func(n *node) {
		n.data, n.names = v.now(n)
		for _, child := range n.names {
			syncAll(child)
		}
	}
	v.root = v.open(root)
	syncAll(v.root)
	return v
}

func (v *volatileDisk) close() {
	for _, n := range v.nodes {
		check(v.t, n.file.Close())
	}
}

// open returns nil for a path that has just been removed.
func (v *volatileDisk) open(path string) *node {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	info, err := file.Stat()
	check(v.t, err)
	if known := v.nodes[sys.Inode(info)]; known != nil {
		check(v.t, file.Close())
		return known
	}
	v.nodes[sys.Inode(info)] = &node{file: file, isDir: info.IsDir()}
	return v.nodes[sys.Inode(info)]
}

// now returns a node's contents as a running program sees them.
func (v *volatileDisk) now(n *node) (data string, names map[string]*node) {
	if !n.isDir {
		text, err := io.ReadAll(io.NewSectionReader(n.file, 0, 1<<30))
		check(v.t, err)
		return string(text), nil
	}
	names = map[string]*node{}
	entries, _ := os.ReadDir(n.file.Name()) // It may have been removed.
	for _, entry := range entries {
		if child := v.open(filepath.Join(n.file.Name(), entry.Name())); child != nil {
			names[entry.Name()] = child
		}
	}
	return "", names
}

func (v *volatileDisk) intercept(change disk.Change, apply func() error) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.changes = append(v.changes, fmt.Sprint(change.Kind, " ", change.Path))
	if err := v.before(len(v.changes) - 1); err != nil {
		return &os.PathError{Op: string(change.Kind), Path: change.Path, Err: err}
	}
	if change.Kind != disk.Sync {
		return apply()
	}
	info, err := change.File.Stat()
	v.image(func() bool { return true }, false) // This opens every node that has a name.
	if n := v.nodes[sys.Inode(info)]; n != nil {
		n.data, n.names = v.now(n)
	}
	return err
}

// An image is a tree of files: their bytes by their paths, and each folder's path with a slash.
type image map[string]string

// image returns what is found after a power cut. Each change to a name that is
// not synced survives if keepName says so, and bytes that are not synced if keepData does.
func (v *volatileDisk) image(keepName func() bool, keepData bool) image {
	found := image{}
	var walk func(path string, n *node)
	walk = func(path string, n *node) {
		data, names := v.now(n)
		if !n.isDir {
			if found[path] = n.data; keepData {
				found[path] = data
			}
			return
		}
		found[path+"/"] = ""
		for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(names)), maps.Keys(n.names))))) {
			child := n.names[name]
			if child != names[name] && keepName() {
				child = names[name]
			}
			if child != nil {
				walk(path+"/"+name, child)
			}
		}
	}
	walk(".", v.root)
	return found
}

// images returns several of the ways that a cut could leave the disk, from the worst to that of a mere kill -9.
func (v *volatileDisk) images() []image {
	always, random := func() bool { return true }, rand.New(rand.NewPCG(uint64(len(v.changes)), 0))
	all := []image{v.image(func() bool { return false }, false), v.image(always, false), v.image(always, true)}
	for range 5 {
		all = append(all, v.image(func() bool { return random.IntN(2) == 0 }, false))
	}
	return all
}

// restore makes the image all that is in root.
func (im image) restore(t *testing.T, root string) {
	check(t, os.RemoveAll(root))
	for _, path := range slices.Sorted(maps.Keys(im)) {
		if strings.HasSuffix(path, "/") {
			check(t, os.Mkdir(filepath.Join(root, path), 0o777))
		} else {
			check(t, os.WriteFile(filepath.Join(root, path), []byte(im[path]), 0o666))
		}
	}
}

func failAt(n int) func(int) error {
	return func(i int) error {
		if i == n {
			return syscall.EIO
		}
		return nil
	}
}
