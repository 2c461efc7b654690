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

// unusedFor is how long a cache keeps what nobody asks for.
const unusedFor = 14 * 24 * time.Hour

// A Cache is a folder of what took long to build. An entry is named by all that
// it was made from, and appears whole, so any number of processes may share it.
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
	return filepath.Join(string(c), fmt.Sprintf("%s%.12x%s", entryPrefix, sha256.Sum256(fmt.Appendf(nil, "%q", ingredients)), suffix))
}

// has also marks the entry as used.
func has(entry string) bool {
	err := os.Chtimes(entry, time.Time{}, time.Now())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		_, err = os.Stat(entry) // A read-only cache still serves.
	}
	return err == nil
}

// Ensure has an entry made, at another path, unless it exists.
func (c Cache) Ensure(entry string, create func(path string) error) error {
	if has(entry) {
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

// install lets a folder lose the race to an equal one.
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
			if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
				return err
			}
		}
		return nil
	})
}

// prune is housekeeping, so it may fail.
func (c Cache) prune() {
	entries, _ := os.ReadDir(string(c))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && strings.HasPrefix(entry.Name(), entryPrefix) && time.Since(info.ModTime()) > unusedFor {
			_ = os.RemoveAll(filepath.Join(string(c), entry.Name()))
		}
	}
}

// fingerprint changes with the contents of the files among paths, and with the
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
