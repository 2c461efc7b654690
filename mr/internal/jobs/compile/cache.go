package compile

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mapreduce/mr/internal/base/tempdir"
)

// maxUnusedAge is how long a cache keeps an entry that nobody asks for.
const maxUnusedAge = 14 * 24 * time.Hour

// A Cache is a folder of things that are slow to build. An entry's name is a hash of its
// ingredients, and it appears atomically, so any number of processes may share the folder.
type Cache string

// OpenCache returns the user's cache, or the one that MR_CACHE names.
func OpenCache() (Cache, error) {
	dir := os.Getenv("MR_CACHE")
	if dir == "" {
		parent, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("%w; set MR_CACHE to a folder for compiled jobs", err)
		}
		dir = filepath.Join(parent, "mapreduce")
	}
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return "", fmt.Errorf("%w; set MR_CACHE to a folder for compiled jobs", err)
	}
	return Cache(dir), nil
}

// entryPrefix marks what prune may remove, since MR_CACHE may name any folder.
const entryPrefix = "mr-cached-"

// Path returns the place of the entry that is made from the given ingredients.
func (c Cache) Path(suffix string, ingredients ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", ingredients))
	return filepath.Join(string(c), fmt.Sprintf("%s%.12x%s", entryPrefix, sum, suffix))
}

// checkAndTouch reports whether an entry exists, and marks it as used so that prune keeps it.
func checkAndTouch(entry string) bool {
	err := os.Chtimes(entry, time.Time{}, time.Now())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		_, err = os.Stat(entry) // A read-only cache still serves.
	}
	return err == nil
}

// Ensure makes an entry unless it exists. create writes it at a temporary path, from which it is moved into place.
func (c Cache) Ensure(entry string, create func(path string) error) error {
	if checkAndTouch(entry) {
		return nil
	}
	return c.replace(entry, create)
}

func (c Cache) replace(entry string, create func(path string) error) error {
	return c.withTemp(func(dir string) error {
		made := filepath.Join(dir, filepath.Base(entry))
		if err := create(made); err != nil {
			return err
		}
		return install(made, entry)
	})
}

// install syncs the file or folder made, and renames it to entry. If another process
// has installed the same folder first, that one is kept, since the two are equal.
func install(made, entry string) error {
	file, err := os.Open(made)
	if err != nil {
		return err
	}
	if err := cmp.Or(file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(made, entry); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func (c Cache) withTemp(use func(dir string) error) error {
	dir, err := tempdir.New(string(c))
	if err != nil {
		return err
	}
	return errors.Join(use(dir.Path), dir.Remove())
}

// Folder returns a folder with the given files, by their paths within it.
func (c Cache) Folder(files map[string]string) (string, error) {
	dir := c.Path("", fmt.Sprintf("%q", files))
	return dir, c.Ensure(dir, func(dir string) error {
		for name, text := range files {
			path := filepath.Join(dir, name)
			err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666))
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// prune removes the entries that have been unused for maxUnusedAge. It ignores errors, which only waste space.
func (c Cache) prune() {
	entries, _ := os.ReadDir(string(c))
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && strings.HasPrefix(entry.Name(), entryPrefix) && time.Since(info.ModTime()) > maxUnusedAge {
			_ = os.RemoveAll(filepath.Join(string(c), entry.Name()))
		}
	}
}

// fingerprint returns a hash of the contents of the files among paths, and of the
// names of the source files in the folders among them.
func fingerprint(paths []string) string {
	hash := sha256.New()
	for _, path := range paths {
		data, _ := os.ReadFile(path) // A go.mod that is absent counts too.
		entries, _ := os.ReadDir(path)
		fmt.Fprintf(hash, "%q %x\n", path, sha256.Sum256(data))
		for _, entry := range entries {
			if slices.Contains([]string{".go", ".c", ".h", ".s", ".cc", ".cpp", ".syso"}, filepath.Ext(entry.Name())) {
				fmt.Fprintf(hash, "%q\n", entry.Name())
			}
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}
