package update

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mapreduce/mr/internal/task/job"
)

func TestAnyChangeBelowAWatchedFolderIsSeen(t *testing.T) {
	dir := t.TempDir()
	write := func(name, text string) {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	watch := func() string {
		watched, err := Watch(job.Code{}, map[string]string{"tables": dir}, nil)
		if text := fmt.Sprint(watched); err != nil || strings.Contains(text, dir) {
			t.Fatalf("it watches %s, which must not hold the parameter's value (%v)", text, err)
		}
		return watched["what -param tables names"]
	}
	for _, change := range [][2]string{{"a", "1"}, {"a", "2"}, {"x/y/b", "1"}, {"x/y/b", "2"}, {"x/.hidden", ""}} {
		before := watch()
		if write(change[0], change[1]); watch() == before {
			t.Errorf("it does not see %q in %s", change[1], change[0])
		}
	}
	before := watch()
	write("x/y/b", "2")
	write("x/_SUCCESS", "a summary")
	if watch() != before {
		t.Error("it sees a change where the contents are the same")
	}
}
