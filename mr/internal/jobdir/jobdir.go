// Package jobdir is the folder .mr-job within an output folder: its layout, its
// lock, and the scratch folder that belongs to it.
package jobdir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// Name is the folder's name.
const Name = ".mr-job"

// SuccessName is the file beside it that marks a whole result, and holds its summary.
const SuccessName = "_SUCCESS"

// A Dir is an output folder.
type Dir string

func (d Dir) path(name string) string { return filepath.Join(string(d), Name, name) }

// State returns the path of .mr-job itself.
func (d Dir) State() string { return d.path("") }

// Journal returns the path of the record of finished tasks.
func (d Dir) Journal() string { return d.path("journal") }

// History returns the path of the record that status and report read.
func (d Dir) History() string { return d.path("history.jsonl") }

// Stage returns the folder in which outputs wait to be published.
func (d Dir) Stage() string { return d.path("staged") }

// A Lock is the right to run a job in a Dir. The kernel frees it if its process dies.
type Lock struct {
	dir  Dir
	file *os.File
}

// Lock creates the folder if need be, and fails if another job has it.
func (d Dir) Lock() (*Lock, error) {
	if err := os.MkdirAll(d.State(), 0o777); err != nil {
		return nil, fmt.Errorf("output folder %s: %w", d, err)
	}
	if !isRealFolder(d.State()) {
		return nil, fmt.Errorf("%s is a link, and a job deletes nothing through one; remove it, and use -scratch to put intermediate files elsewhere", d.State())
	}
	// A status command holds the lock for an instant, and so does a killed job's last child.
	for range 30 {
		file, err := os.OpenFile(d.path("lock"), os.O_RDWR|os.O_CREATE|syscall.O_NOFOLLOW, 0o666)
		if err != nil {
			return nil, err
		}
		err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil && isStillNamed(file) {
			return &Lock{d, file}, nil
		}
		if closeErr := file.Close(); closeErr != nil || err != nil && err != syscall.EWOULDBLOCK {
			return nil, fmt.Errorf("lock %s: %w", file.Name(), errors.Join(err, closeErr))
		}
		time.Sleep(10 * time.Millisecond)
	}
	return nil, fmt.Errorf("another job is running with the output folder %s; see it with mr status, or end it with mr kill", d)
}

// isStillNamed is false if the last holder removed the file after it was opened.
func isStillNamed(file *os.File) bool {
	opened, err := file.Stat()
	named, statErr := os.Stat(file.Name())
	return err == nil && statErr == nil && os.SameFile(opened, named)
}

// Release frees the lock, and withdraws the address.
func (l *Lock) Release() error {
	return errors.Join(Remove(l.dir.path("address")), Remove(l.file.Name()), l.file.Close())
}

// IsLocked reports whether a coordinator, even a frozen one, has the folder.
func (d Dir) IsLocked() (bool, error) {
	file, err := os.Open(d.path("lock"))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	defer file.Close() // only read
	if err = syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB); err == syscall.EWOULDBLOCK {
		return true, nil
	}
	return false, err
}

// An Address is where the coordinator of a Dir listens.
type Address struct {
	RunID  string
	Socket string
}

// Announce stores the address of the lock's holder.
func (l *Lock) Announce(a Address) error {
	return os.WriteFile(l.dir.path("address"), []byte(a.RunID+" "+a.Socket+"\n"), 0o666)
}

// Address returns what was last announced.
func (d Dir) Address() (Address, error) {
	text, err := os.ReadFile(d.path("address"))
	runID, socket, _ := strings.Cut(strings.TrimSuffix(string(text), "\n"), " ")
	return Address{runID, socket}, err
}

// Remove removes a file or an empty folder, if it is there.
func Remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
