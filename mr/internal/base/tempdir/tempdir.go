// Package tempdir makes temporary folders that do not outlast a killed process for long.
//
// Each holds a file that its process keeps locked. The kernel frees the lock
// however the process ends, so whoever next makes such a folder can tell which
// of the others are abandoned, and removes them.
package tempdir

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"mapreduce/mr/internal/base/sys"
)

const (
	prefix   = "mr-temp-"
	lockName = "in-use"
)

// A Dir is a folder that only this user can enter.
type Dir struct {
	Path string
	lock *os.File
}

// New makes a folder in parent.
func New(parent string) (*Dir, error) {
	Sweep(parent)
	path, err := os.MkdirTemp(parent, prefix)
	if err != nil {
		return nil, err
	}
	// The file gets its name only once it is locked, so a sweep never finds it free.
	lock, err := os.CreateTemp(path, "")
	if err != nil {
		return nil, errors.Join(err, os.Remove(path))
	}
	d := &Dir{path, lock}
	if err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err == nil {
		err = os.Rename(lock.Name(), filepath.Join(path, lockName))
	}
	if err != nil {
		return nil, errors.Join(err, d.Remove())
	}
	return d, nil
}

// Remove removes the folder and all that is in it.
func (d *Dir) Remove() error { return errors.Join(os.RemoveAll(d.Path), d.lock.Close()) }

// Sweep removes this user's abandoned folders from parent. It ignores errors, since a later sweep can try again.
func Sweep(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), prefix) || !entry.IsDir() {
			continue
		}
		if info, err := entry.Info(); err != nil || sys.Owner(info) != os.Geteuid() {
			continue
		}
		path := filepath.Join(parent, entry.Name())
		if lock, err := os.Open(filepath.Join(path, lockName)); err == nil {
			if syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil {
				_ = os.RemoveAll(path)
			}
			_ = lock.Close()
		}
	}
}
