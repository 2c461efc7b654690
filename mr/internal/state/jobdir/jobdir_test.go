package jobdir

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newLockedDir(t *testing.T) (Dir, *Lock) {
	d := Dir(t.TempDir())
	must(t, os.Mkdir(d.State(), 0o700))
	lock, err := d.Lock()
	must(t, err)
	return d, lock
}

func TestOneJobAtATimeHasAFolder(t *testing.T) {
	d, lock := newLockedDir(t)
	if _, err := d.Lock(); err == nil || !strings.Contains(err.Error(), "another job") {
		t.Errorf("a second Lock gave %v", err)
	}
	if locked, err := d.IsLocked(); !locked {
		t.Errorf("the folder is not locked: %v", err)
	}
	must(t, lock.Release())
	if locked, err := d.IsLocked(); locked || err != nil {
		t.Errorf("after Release, IsLocked gave %v, %v", locked, err)
	}
}

func TestAJobWhoseFolderWasRemovedLeavesTheNextLockAlone(t *testing.T) {
	d, old := newLockedDir(t)
	must(t, os.RemoveAll(d.State()))
	must(t, os.Mkdir(d.State(), 0o700))
	next, err := d.Lock()
	must(t, err)
	if old.Check() == nil {
		t.Error("the old lock still holds")
	}
	must(t, errors.Join(old.Release(), next.Check(), next.Release()))
}

func TestKillReachesTheHolderAndNotItsSuccessor(t *testing.T) {
	d, lock := newLockedDir(t)
	killed := make(chan error, 1)
	go func() { killed <- d.Kill() }()
	for lock.Check() != ErrKilled && len(killed) == 0 {
		time.Sleep(time.Millisecond)
	}
	must(t, lock.file.Close()) // The holder dies, and leaves the request in the file.
	must(t, <-killed)
	if err := d.Kill(); err == nil || !strings.Contains(err.Error(), "no job") {
		t.Errorf("with no holder, Kill gave %v", err)
	}
	next, err := d.Lock()
	must(t, err)
	must(t, errors.Join(next.Check(), next.Release()))
}

func TestAJobOwnsOnlyItsOwnScratchFolders(t *testing.T) {
	ours, theirs := Dir("/out/a"), Dir("/out/b")
	for _, parent := range []string{"", "/scratch"} {
		if !ours.OwnsScratch(ours.Scratch(parent)) || ours.OwnsScratch(theirs.Scratch(parent)) || ours.OwnsScratch(parent) {
			t.Errorf("wrong owner in %q", parent)
		}
	}
}

func TestPruneRemovesOnlyWorkingFilesAndFollowsNoLink(t *testing.T) {
	dir := t.TempDir()
	stays := map[string]bool{
		"mr-0-0123abcd-1": false, "spill-map-0-0123abcd-1-3": false, "spool/input-0": false,
		"mr-1-0123abcd-1": true, "notes.txt": true, "spool/notes.txt": true, "other/input-0": true,
	}
	for name := range stays {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, nil, 0o600))
	}
	link := filepath.Join(dir, "0123abcd")
	must(t, os.Symlink("other", link))
	must(t, Destroy(link))
	must(t, Prune(dir, map[string]bool{filepath.Join(dir, "mr-1-0123abcd-1"): true}))
	for name, want := range stays {
		if _, err := os.Stat(filepath.Join(dir, name)); (err == nil) != want {
			t.Errorf("%s should stay: %v, but Stat gave %v", name, want, err)
		}
	}
}
