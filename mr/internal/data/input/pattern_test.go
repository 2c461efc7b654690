package input

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTwoStarsStandForAnyFolders(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range strings.Fields("g/x.csv g/a/x.csv g/a/b/x.csv g/a/y.txt g/[c]/x.csv g/_tmp/x.csv g/a/.x.csv " +
		"h/d.csv/x.csv") {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, nil, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink("..", "g/a/up"); err != nil {
		t.Fatal(err)
	}
	for pattern, want := range map[string]string{
		"g/**/*.csv":     "g/[c]/x.csv g/a/b/x.csv g/a/x.csv g/x.csv",
		"**/y.txt":       "g/a/y.txt",
		"?/**/b/*":       "g/a/b/x.csv",
		"g/**":           "g",
		"g/**/*":         "g/[c] g/a g/x.csv",
		"h/**/*.csv":     "h/d.csv",
		"h/**/**/x.csv":  "h/d.csv/x.csv",
		"g/**/*.parquet": "g/**/*.parquet",
	} {
		if got := strings.Join(Expand(pattern), " "); got != want {
			t.Errorf("%s matches %s, want %s", pattern, got, want)
		}
	}
}
