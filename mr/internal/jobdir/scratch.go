package jobdir

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"mapreduce/mr/internal/sys"
)

// Scratch returns the job's own subfolder of parent, or of .mr-job if parent is
// empty. d must be absolute: its path is what keeps jobs that share a parent apart.
func (d Dir) Scratch(parent string) string {
	if parent == "" {
		return d.path("scratch")
	}
	// The underscore hides it from a job whose input folder is the parent.
	return filepath.Join(parent, fmt.Sprintf("_mr-job-%.8x", sha256.Sum256([]byte(d))))
}

// OwnsScratch reports whether a folder that a journal names may be deleted,
// which is not so if the journal was copied from another output folder.
func (d Dir) OwnsScratch(path string) bool {
	return path == d.Scratch("") || path == d.Scratch(filepath.Dir(path))
}

// RealFolder creates a folder, and returns its real path.
func RealFolder(path string) (string, error) {
	if err := os.MkdirAll(path, 0o777); err != nil {
		return "", err
	}
	return sys.RealPath(path)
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

// Prune removes all in a folder but the paths to keep.
func Prune(dir string, keep map[string]bool) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	// Freeing a large file's pages is work for a processor, so several share it.
	errs := make([]error, 4)
	var removers sync.WaitGroup
	for first := range errs {
		removers.Go(func() {
			for i := first; i < len(entries) && errs[first] == nil; i += len(errs) {
				if path := filepath.Join(dir, entries[i].Name()); !keep[path] {
					errs[first] = os.RemoveAll(path)
				}
			}
		})
	}
	removers.Wait()
	return errors.Join(append(errs, err)...)
}

// Destroy removes a folder, if it is there. It renames the folder first, so
// that a losing attempt that still runs cannot add to it.
func Destroy(dir string) error {
	doomed := dir + ".old"
	if err := os.RemoveAll(doomed); err != nil {
		return err
	}
	if err := os.Rename(dir, doomed); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return errors.Join(Prune(doomed, nil), os.RemoveAll(doomed))
}
