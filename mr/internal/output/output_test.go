package output

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mapreduce/mr/internal/shuffle"
)

func TestFormats(t *testing.T) {
	const refused = "refused"
	for _, c := range []struct {
		layout           Layout
		key, value, want string
	}{
		{Layout{Format: Text}, "k", "a b", "k a b\n"},
		{Layout{Format: Text}, "k", "", "k\n"},
		{Layout{Format: Text, Lab: true}, "k", "", "k \n"},
		{Layout{Format: Text, Lab: true}, "k\n", "a\nb", "k\n a\nb\n"},
		{Layout{Format: Text}, "k\n", "v", refused},
		{Layout{Format: Text}, "k", "a\nb", refused},
		{Layout{Format: TSV}, "k k", "a\tb", "k k\ta\tb\n"},
		{Layout{Format: TSV}, "k\tk", "v", refused},
		{Layout{Format: TSV, Lab: true}, "k", "a\nb", refused},
		{Layout{Format: ValueOnly}, "k\n", "v", "v\n"},
		{Layout{Format: JSONL}, "k\n\xff", "12", `{"Key":"k\n\udcff","Value":"12"}` + "\n"},
		{Layout{Format: JSONL, Values: shuffle.Int64}, "k", "12", `{"Key":"k","Value":12}` + "\n"},
		{Layout{Format: JSONL, Values: shuffle.Float64}, "k", "+Inf", `{"Key":"k","Value":"+Inf"}` + "\n"},
	} {
		line, err := c.layout.appendLine(nil, c.key, c.value)
		if err != nil && strings.Contains(err.Error(), "-format jsonl") {
			line = []byte(refused)
		}
		if string(line) != c.want {
			t.Errorf("%+v of %q and %q is %q (%v), want %q", c.layout, c.key, c.value, line, err, c.want)
		}
	}
}

var errKilled = errors.New("killed")

// A mortal is a disk whose process is killed after some changes.
type mortal struct {
	Disk
	left  int
	steps []string
}

func (m *mortal) step(name string, change func() error) error {
	if m.left--; m.left < 0 {
		return errKilled
	}
	m.steps = append(m.steps, name)
	return change()
}

func (m *mortal) Remove(path string) error {
	return m.step("remove "+filepath.Base(path), func() error { return m.Disk.Remove(path) })
}

func (m *mortal) Rename(from, to string) error {
	return m.step("add "+filepath.Base(to), func() error { return m.Disk.Rename(from, to) })
}

func (m *mortal) Sync(dir string) error {
	return m.step("sync", func() error { return m.Disk.Sync(dir) })
}

func TestPublishingSurvivesAKillAtEveryStep(t *testing.T) {
	before := map[string]string{"_SUCCESS": "old", "mr-out-0": "old", "mr-out-1": "old", "mr-out-2": "old", "mr-out-notes": "mine"}
	after := map[string]string{"_SUCCESS": "new", "mr-out-0": "new", "mr-out-1": "new", "mr-out-notes": "mine"}
	for steps := 0; ; steps++ {
		dir, stage := t.TempDir(), t.TempDir()
		p := Publication{Dir: dir, Summary: []byte("new"), TempPath: stage + "/summary", Parts: []string{stage + "/a", stage + "/b"}}
		var errs []error
		for name, text := range before {
			errs = append(errs, os.WriteFile(dir+"/"+name, []byte(text), 0o666))
		}
		if err := errors.Join(errors.Join(errs...), os.WriteFile(p.Parts[0], []byte("new"), 0o666), os.WriteFile(p.Parts[1], []byte("new"), 0o666)); err != nil {
			t.Fatal(err)
		}
		disk := &mortal{left: steps}
		err := p.Publish(disk)
		got := contents(t, dir)
		if _, marked := got["_SUCCESS"]; marked && !maps.Equal(got, before) && !maps.Equal(got, after) {
			t.Fatalf("after %q the folder is marked whole, and holds %v", disk.steps, got)
		}
		if text := fmt.Sprint(got); strings.Contains(text, "old") && strings.Contains(text, "new") {
			t.Fatalf("after %q results are mixed: %v", disk.steps, got)
		}
		for n, path := range p.Parts { // as a coordinator that resumes finds them
			if _, err := os.Stat(path); err != nil {
				p.Parts[n] = dir + "/" + PartName(n)
			}
		}
		if err := p.Publish(Disk{}); err != nil || !maps.Equal(contents(t, dir), after) {
			t.Fatalf("publishing again after %q gave %v and %v", disk.steps, err, contents(t, dir))
		}
		if err == nil {
			const want = "remove _SUCCESS, sync, remove mr-out-0, remove mr-out-1, remove mr-out-2, sync, add mr-out-0, add mr-out-1, sync, add _SUCCESS, sync"
			if got := strings.Join(disk.steps, ", "); got != want {
				t.Errorf("the steps are %s", got)
			}
			return
		}
	}
}

func contents(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	paths, _ := filepath.Glob(dir + "/*")
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files[filepath.Base(path)] = string(text)
	}
	return files
}
