package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
)

var errInjected = errors.New("injected")

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// recording returns a Disk that logs the kind of each change, and fails change number failAt, counted from 1.
// It leaves out the real syncs, which are slow.
func recording(log *[]Kind, failAt int) Disk {
	return Disk{Intercept: func(change Change, apply func() error) error {
		*log = append(*log, change.Kind)
		switch {
		case len(*log) == failAt:
			return errInjected
		case change.Kind == Sync:
			return nil
		}
		return apply()
	}}
}

func TestReplaceSyncsOnlyWhatMustBeDurable(t *testing.T) {
	for _, c := range []struct {
		durable, volatile bool
		want              []Kind
	}{
		{true, false, []Kind{Remove, Create, Write, Sync, Rename, Sync}},
		{false, false, []Kind{Remove, Create, Write, Rename}},
		{true, true, []Kind{Remove, Create, Write, Rename}},
	} {
		path := filepath.Join(t.TempDir(), "file")
		must(t, os.WriteFile(path+".new", []byte("left by a crash"), 0o600))
		var log []Kind
		d := recording(&log, 0)
		d.Volatile = c.volatile
		f, err := d.Replace(path, []byte("new"), c.durable)
		must(t, err)
		if !slices.Equal(log, c.want) {
			t.Errorf("%+v: the changes were %v", c, log)
		}
		_, err = f.Write([]byte("er"))
		must(t, errors.Join(err, f.Close()))
		if got, err := os.ReadFile(path); string(got) != "newer" {
			t.Errorf("%+v: the file holds %q (%v)", c, got, err)
		}
	}
}

func TestAFailedReplaceLeavesOneWholeFile(t *testing.T) {
	for i, want := range []string{"old", "old", "old", "old", "old", "new"} {
		dir := t.TempDir()
		path := filepath.Join(dir, "file")
		must(t, os.WriteFile(path, []byte("old"), 0o600))
		_, err := recording(new([]Kind), i+1).Replace(path, []byte("new"), true)
		got, _ := os.ReadFile(path)
		entries, _ := os.ReadDir(dir)
		if !errors.Is(err, errInjected) || string(got) != want || len(entries) != 1 {
			t.Errorf("change %d failed: got %v, the text %q and the files %v", i+1, err, got, entries)
		}
	}
}

func TestCreateAndMakePrivateRefuseALink(t *testing.T) {
	dir := t.TempDir()
	link, target := filepath.Join(dir, "link"), filepath.Join(dir, "target")
	must(t, os.Symlink(target, link))
	if _, err := (Disk{}).Create(link); !errors.Is(err, fs.ErrExist) {
		t.Errorf("Create returned %v", err)
	}
	must(t, MakePrivate(target))
	must(t, MakePrivate(target)) // The user's own folder may be used again.
	if MakePrivate(link) == nil {
		t.Error("MakePrivate accepted a link to a folder")
	}
}

func TestMakeDirsReturnsWhatItMade(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "a", "b", "c")
	var log []Kind
	d := recording(&log, 5)
	made, err := d.MakeDirs(path)
	if !errors.Is(err, errInjected) || !slices.Equal(made, []string{dir + "/a/", dir + "/a/b/"}) {
		t.Errorf("the interrupted call made %q (%v)", made, err)
	}
	if want := []Kind{Create, Sync, Create, Sync, Create}; !slices.Equal(log, want) {
		t.Errorf("the changes were %v, want %v", log, want)
	}
	for _, want := range [][]string{{path}, nil} {
		if made, err := d.MakeDirs(path); err != nil || !slices.Equal(made, want) {
			t.Errorf("made %q (%v), want %q", made, err, want)
		}
	}
}

func TestMakeDirsRefusesAFileInTheWay(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(file, nil, 0o600))
	for _, path := range []string{file, file + "/below"} {
		if made, err := (Disk{}).MakeDirs(path); !errors.Is(err, syscall.ENOTDIR) || made != nil {
			t.Errorf("%s: made %q (%v)", path, made, err)
		}
	}
}
