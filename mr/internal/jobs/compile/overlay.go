package compile

import (
	"encoding/json"
	"fmt"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// An overlay maps paths to the text that the go command should see there. The user's files are not changed.
type overlay map[string]string

// save writes the files under temp, and returns the go command's flag for them.
func (o overlay) save(temp string) (flag string, err error) {
	dir, err := os.MkdirTemp(temp, "overlay-")
	if err != nil {
		return "", err
	}
	replace := map[string]string{}
	for path, text := range o {
		replace[path] = filepath.Join(dir, fmt.Sprint(len(replace), ".go"))
		// Without the directive, the compiler's errors would name the copy.
		text = "//line " + path + ":1:1\n" + strings.TrimPrefix(text, "\ufeff")
		if err := os.WriteFile(replace[path], []byte(text), 0o666); err != nil {
			return "", err
		}
	}
	index, err := json.Marshal(struct{ Replace map[string]string }{replace})
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "index.json")
	return "-overlay=" + path, os.WriteFile(path, index, 0o666)
}

// addOverlay makes the go command see the given files, whether they are new or replace ones on disk.
func (t *toolchain) addOverlay(files overlay) (err error) {
	if t.overlay == nil {
		t.overlay = overlay{}
	}
	maps.Copy(t.overlay, files)
	t.overlayFlag, err = t.overlay.save(t.temp)
	return err
}

const standInFolder = "mr_stand_in"

// redirectImports returns an overlay that gives a job its stand-in where editing go.mod is not
// enough: in a workspace, or with a vendor folder. The overlay puts the stand-in beside the
// job's go.mod, and points each import of package mr at it.
func redirectImports(packages []listedPackage, root, modulePath string) (overlay, error) {
	files := overlay{filepath.Join(root, standInFolder, "mr.go"): standInSource}
	for _, p := range packages {
		if !slices.ContainsFunc(p.Imports, func(path string) bool { return needsStandIn(path, modulePath) }) {
			continue
		}
		for _, name := range slices.Concat(p.GoFiles, p.CgoFiles) {
			path := filepath.Join(p.Dir, name)
			text, err := os.ReadFile(path)
			if err != nil {
				return nil, err
			}
			positions := token.NewFileSet()
			file, err := parser.ParseFile(positions, path, text, parser.ImportsOnly)
			if err != nil {
				continue // The compiler will say what is wrong.
			}
			for _, spec := range slices.Backward(file.Imports) {
				if imported, _ := strconv.Unquote(spec.Path.Value); needsStandIn(imported, modulePath) {
					start := positions.Position(spec.Path.Pos()).Offset
					standIn := strconv.Quote(modulePath + "/" + standInFolder)
					text = slices.Replace(text, start, start+len(spec.Path.Value), []byte(standIn)...)
					files[path] = string(text)
				}
			}
		}
	}
	return files, nil
}
