package jobdir

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"syscall"

	"mapreduce/mr/internal/base/names"
)

// Scratch returns the job's own subfolder of parent, or of .mr-job if parent is
// empty. d must be absolute: its path is what keeps jobs that share a parent apart.
func (d Dir) Scratch(parent string) string {
	if parent == "" {
		return d.path("scratch")
	}
	return filepath.Join(parent, fmt.Sprintf("%s%.8x", names.ScratchPrefix, sha256.Sum256([]byte(d))))
}

// OwnsScratch reports whether path is this output folder's scratch folder, and so may be deleted. A journal copied
// from another output folder names a scratch folder that belongs to another job.
func (d Dir) OwnsScratch(path string) bool {
	return path == d.Scratch("") || path == d.Scratch(filepath.Dir(path))
}

// The names that a job gives its working files, and the folders that it groups some in.
var (
	workFile = regexp.MustCompile(`^((mr|lines|part|spill-[a-z]+)-\d+-[0-9a-f]{8}-\d+(-\w+)?|spill-stdout-[0-9a-f]{8}-\d+|input-\d+|summary)$`)
	workDir  = regexp.MustCompile(`^(spool|[0-9a-f]{8})$`)
)

// Prune removes a job's working files from a folder, except the paths to keep.
// It does not follow symbolic links, and leaves any entry that is not named like a working file.
func Prune(dir string, keep map[string]bool) error {
	entries, err := workEntries(dir)
	// Deleting a large file takes CPU time to free its cached pages, so several goroutines share the work.
	errs := make([]error, 4)
	var removers sync.WaitGroup
	for first := range errs {
		removers.Go(func() {
			for i := first; i < len(entries) && errs[first] == nil; i += len(errs) {
				switch path := filepath.Join(dir, entries[i].Name()); {
				case keep[path]:
				case entries[i].IsDir():
					errs[first] = Destroy(path)
				default:
					errs[first] = Remove(path)
				}
			}
		})
	}
	removers.Wait()
	return errors.Join(append(errs, err)...)
}

func workEntries(dir string) ([]fs.DirEntry, error) {
	if !isRealFolder(dir) {
		return nil, nil
	}
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		return !workFile.MatchString(e.Name()) && !(e.IsDir() && workDir.MatchString(e.Name()))
	}), err
}

// isRealFolder reports whether path is a folder itself, and not a symbolic link to one.
func isRealFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// Destroy prunes a folder and then removes it, unless it holds something that is not the job's.
func Destroy(dir string) error {
	// A losing attempt that still runs may add a file between the two steps.
	for range 5 {
		if err := Prune(dir, nil); err != nil || !isRealFolder(dir) {
			return err
		}
		if err := Remove(dir); !errors.Is(err, syscall.ENOTEMPTY) {
			return err
		}
	}
	return nil
}
