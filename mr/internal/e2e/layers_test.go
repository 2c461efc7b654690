package e2e

import (
	"go/build"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// layers are the folders of mr/internal, from the top down.
var layers = []string{"e2e", "sql", "engine", "jobs", "run", "core", "state", "task", "data", "base"}

func TestImportsPointDown(t *testing.T) {
	internal := os.DirFS("..")
	checked := 0
	err := fs.WalkDir(internal, ".", func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || dir == "." {
			return err
		}
		if entry.Name() == "testdata" {
			return fs.SkipDir
		}
		layer, _, _ := strings.Cut(dir, "/")
		if !slices.Contains(layers, layer) {
			t.Errorf("%s lies in no known layer", dir)
			return fs.SkipDir
		}
		pkg, err := build.ImportDir(filepath.Join("..", dir), 0)
		if err != nil {
			return err
		}
		if pkg.Doc == "" && dir != "e2e" {
			t.Errorf("%s has no package comment", dir)
		}
		for _, path := range pkg.Imports {
			within, isInternal := strings.CutPrefix(path, "mapreduce/mr/internal/")
			if !isInternal {
				continue
			}
			checked++
			target, _, _ := strings.Cut(within, "/")
			if slices.Index(layers, target) < slices.Index(layers, layer) {
				t.Errorf("%s imports %s, which lies above it", dir, within)
			}
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Fatalf("after %d imports: %v", checked, err)
	}
}
