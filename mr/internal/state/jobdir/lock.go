package jobdir

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"
)

// A Lock is the right to run a job in a Dir. The kernel frees it if its process dies.
//
// The lock's file is also how a job is asked to end, whatever engine runs it:
// [Dir.Kill] writes to it, and the holder calls [Lock.Check] now and then.
type Lock struct {
	dir  Dir
	file *os.File
}

// ErrKilled is the error of a Check after somebody has asked the job to end.
var ErrKilled = errors.New("the job was killed")

// ErrTaken is the error of a Lock that another job holds.
var ErrTaken = errors.New("another job is running")

// Lock takes the output folder's lock, and fails if another job holds it. The folder .mr-job must already exist.
func (d Dir) Lock() (*Lock, error) {
	if !isRealFolder(d.State()) {
		return nil, fmt.Errorf("%s is a link, and a job deletes nothing through one; remove it, and use -scratch to put intermediate files elsewhere", d.State())
	}
	// Retry briefly: mr status may hold the lock for an instant, and so may the last child process of a killed job.
	for range 30 {
		file, err := os.OpenFile(d.path("lock"), os.O_RDWR|os.O_CREATE|syscall.O_NOFOLLOW, 0o600)
		if err != nil {
			return nil, err
		}
		l := &Lock{d, file}
		if err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil && l.Holds() == nil {
			// Clear any kill request, which was meant for an earlier holder.
			if err = file.Truncate(0); err == nil {
				return l, nil
			}
		}
		if closeErr := file.Close(); closeErr != nil || err != nil && err != syscall.EWOULDBLOCK {
			return nil, fmt.Errorf("lock %s: %w", file.Name(), errors.Join(err, closeErr))
		}
		time.Sleep(10 * time.Millisecond)
	}
	return nil, fmt.Errorf("%w with the output folder %s; see it with mr status, or end it with mr kill", ErrTaken, d)
}

// Holds fails if the lock's file has been removed or moved, since another job may then have the folder.
func (l *Lock) Holds() error {
	opened, err := l.file.Stat()
	if err != nil {
		return err
	}
	if named, err := os.Stat(l.file.Name()); err != nil || !os.SameFile(opened, named) {
		return fmt.Errorf("the lock on the output folder %s is gone: the folder was removed or moved while the job ran", l.dir)
	}
	return nil
}

// Path returns the path of the lock's file.
func (l *Lock) Path() string { return l.file.Name() }

// Check returns why the job should end now, or nil.
func (l *Lock) Check() error {
	if info, err := l.file.Stat(); err == nil && info.Size() > 0 {
		return ErrKilled
	}
	return l.Holds()
}

// Release frees the lock.
func (l *Lock) Release() (err error) {
	if l.Holds() == nil {
		err = Remove(l.file.Name())
	}
	return errors.Join(err, l.file.Close())
}

// IsLocked reports whether a job holds the output folder's lock, even if the job's process is suspended.
func (d Dir) IsLocked() (bool, error) {
	file, err := os.Open(d.path("lock"))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	defer file.Close() // only read
	return isHeld(file)
}

func isHeld(file *os.File) (bool, error) {
	err := syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB)
	if err == syscall.EWOULDBLOCK {
		return true, nil
	}
	return false, err
}

// Kill asks the job that has the folder to end, and waits until it has.
func (d Dir) Kill() (err error) {
	const patience = 10 * time.Second
	noJob := fmt.Errorf("no job is running with the output folder %s", d)
	file, err := os.OpenFile(d.path("lock"), os.O_RDWR|syscall.O_NOFOLLOW, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return noJob
	}
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	if held, err := isHeld(file); !held {
		return cmp.Or(err, noJob)
	}
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		// A non-empty lock file is the kill request. Extending the file with Truncate works even on a full disk.
		if err := file.Truncate(1); err != nil {
			return err
		}
		time.Sleep(5 * time.Millisecond)
		if held, err := isHeld(file); !held {
			return err
		}
	}
	return fmt.Errorf("the job in %s has not ended after %v; its coordinator may be frozen", d, patience)
}
