// Package disk is the one way by which a job writes, syncs and renames its
// files, so that a test can make any of those steps fail, or cut the power at it.
package disk

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"mapreduce/mr/internal/base/sys"
)

// A Kind is a kind of change.
type Kind string

// The kinds of change.
const (
	Create Kind = "create" // a file or a folder
	Write  Kind = "write"
	Sync   Kind = "sync" // of a file's bytes, or of a folder's names
	Rename Kind = "rename"
	Remove Kind = "remove"
)

// A Change is one step that alters what is stored.
type Change struct {
	Kind Kind
	Path string   // for a rename, the new one
	File *os.File // what is written or synced
}

// A Disk makes changes to this machine's files. The zero Disk is ready for use.
type Disk struct {
	// Volatile says that nothing written through this Disk need survive a power cut, so nothing is synced.
	Volatile bool
	// Intercept, if set, is called in place of each change. The change happens only if Intercept calls apply. It is
	// for tests.
	Intercept func(change Change, apply func() error) error
}

func (d Disk) do(change Change, apply func() error) error {
	if d.Volatile && change.Kind == Sync {
		return nil
	}
	if d.Intercept != nil {
		return d.Intercept(change, apply)
	}
	return apply()
}

// A File is open for writing. Only Write and Sync go through its Disk.
type File struct {
	*os.File
	disk Disk
}

// Create makes a file that only this user can read, and fails if the name is taken, even by a link.
func (d Disk) Create(path string) (*File, error) { return d.create(path, 0o600) }

// CreateOutput is Create for a file of a result, whose mode is left to the umask.
func (d Disk) CreateOutput(path string) (*File, error) { return d.create(path, 0o666) }

func (d Disk) create(path string, mode fs.FileMode) (*File, error) {
	f := &File{disk: d}
	err := d.do(Change{Kind: Create, Path: path}, func() (err error) {
		f.File, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, mode)
		return err
	})
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (f *File) Write(data []byte) (n int, err error) {
	err = f.disk.do(Change{Write, f.Name(), f.File}, func() (err error) {
		n, err = f.File.Write(data)
		return err
	})
	return n, err
}

// Sync returns once the file's bytes would survive a power cut. Its name needs [Disk.SyncDir].
func (f *File) Sync() error { return f.disk.do(Change{Sync, f.Name(), f.File}, f.File.Sync) }

// Rename moves a file, in place of any other of that name.
func (d Disk) Rename(from, to string) error {
	return d.do(Change{Kind: Rename, Path: to}, func() error { return os.Rename(from, to) })
}

// Link gives a file one more name.
func (d Disk) Link(from, to string) error {
	return d.do(Change{Kind: Create, Path: to}, func() error { return os.Link(from, to) })
}

// Remove removes a file or an empty folder, if it is there.
func (d Disk) Remove(path string) error {
	err := d.do(Change{Kind: Remove, Path: path}, func() error { return os.Remove(path) })
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// SyncDir returns once the creations, renames and removals in a folder would survive a power cut.
func (d Disk) SyncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return cmp.Or(d.do(Change{Sync, path, dir}, dir.Sync), dir.Close())
}

// Replace atomically replaces the file at path with one that holds data, and returns the new file open for further
// writes. If durable is set, a power cut leaves either the old file or the whole new one.
func (d Disk) Replace(path string, data []byte, durable bool) (*File, error) {
	temp := path + ".new"
	if err := d.Remove(temp); err != nil {
		return nil, err
	}
	f, err := d.Create(temp)
	if err != nil {
		return nil, err
	}
	if _, err = f.Write(data); err == nil && durable {
		err = f.Sync()
	}
	if err == nil {
		err = d.Rename(temp, path)
	}
	if err == nil && durable {
		err = d.SyncDir(filepath.Dir(path))
	}
	if err != nil {
		return nil, errors.Join(err, f.Close(), d.Remove(temp))
	}
	return f, nil
}

// MakeDirs makes a folder and any that are missing above it, durably. It
// returns those that it made, outermost first, even after an error.
func (d Disk) MakeDirs(path string) (made []string, err error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil, nil
	}
	// The path is not cleaned, since the meaning of "link/.." depends on the link.
	parent, _ := filepath.Split(strings.TrimRight(path, "/"))
	if parent != "" {
		if made, err = d.MakeDirs(parent); err != nil {
			return made, err
		}
	}
	if err := d.do(Change{Kind: Create, Path: path}, func() error { return os.Mkdir(path, 0o777) }); err != nil {
		info, statErr := os.Stat(path)
		if statErr == nil && info.IsDir() {
			return made, nil // Another job was quicker.
		}
		// A file is in the way. If its path ends in a slash, as a parent's does, Stat fails with ENOTDIR.
		if statErr == nil || errors.Is(statErr, syscall.ENOTDIR) {
			err = &fs.PathError{Op: "mkdir", Path: path, Err: syscall.ENOTDIR}
		}
		return made, err
	}
	// A folder that may be added to but not read cannot be opened for a sync.
	if err = d.SyncDir(cmp.Or(parent, ".")); errors.Is(err, fs.ErrPermission) {
		err = nil
	}
	return append(made, path), err
}

// MakePrivate creates a folder whose contents the job will delete, and refuses
// one that somebody else has put there.
func MakePrivate(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if err := os.Mkdir(path, 0o700); !errors.Is(err, fs.ErrExist) {
		return err
	}
	info, err := os.Lstat(path)
	if err == nil && (!info.IsDir() || sys.Owner(info) != os.Geteuid()) {
		return fmt.Errorf("%s is not a folder of this user", path)
	}
	return err
}
