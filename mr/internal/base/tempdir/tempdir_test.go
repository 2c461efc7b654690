package tempdir

import (
	"os"
	"path/filepath"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func TestAFolderIsPrivateAndIsRemovedWithItsContents(t *testing.T) {
	d, err := New(t.TempDir())
	must(t, err)
	info, err := os.Stat(d.Path)
	must(t, err)
	if info.Mode().Perm() != 0o700 {
		t.Errorf("its mode is %v", info.Mode())
	}
	must(t, os.WriteFile(filepath.Join(d.Path, "data"), nil, 0o600))
	must(t, d.Remove())
	if exists(d.Path) {
		t.Error("it is still there")
	}
}

func TestNewSweepsOnlyAbandonedFolders(t *testing.T) {
	parent := t.TempDir()
	live, err := New(parent)
	must(t, err)
	abandoned, err := New(parent)
	must(t, err)
	must(t, abandoned.lock.Close()) // The kernel does this when a process is killed.

	notYetLocked := filepath.Join(parent, prefix+"new")
	must(t, os.Mkdir(notYetLocked, 0o700))
	unrelated := filepath.Join(parent, "unrelated")
	must(t, os.Mkdir(unrelated, 0o700))
	must(t, os.WriteFile(filepath.Join(unrelated, lockName), nil, 0o600))
	link := filepath.Join(parent, prefix+"link")
	must(t, os.Symlink(unrelated, link))

	next, err := New(parent)
	must(t, err)
	if exists(abandoned.Path) {
		t.Error("the abandoned folder was kept")
	}
	for _, path := range []string{live.Path, notYetLocked, unrelated, link} {
		if !exists(path) {
			t.Errorf("%s was removed", path)
		}
	}
	must(t, live.Remove())
	must(t, next.Remove())
}
