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

// An overlay is files as the go command should see them, by their paths. The user's own stay as they are.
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

// show makes the go command see more files, or other text in some.
func (t *toolchain) show(files overlay) (err error) {
	if t.overlay == nil {
		t.overlay = overlay{}
	}
	maps.Copy(t.overlay, files)
	t.overlayFlag, err = t.overlay.save(t.temp)
	return err
}

const standInFolder = "mr_stand_in"

// redirectImports is how a job gets its stand-ins where go.mod cannot be edited:
// in a workspace, or with a vendor folder. One is put beside the job's go.mod,
// and each import of package mr is pointed at it.
func redirectImports(packages []listed, root, modulePath string) (overlay, error) {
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
					text = slices.Replace(text, start, start+len(spec.Path.Value), []byte(strconv.Quote(modulePath+"/"+standInFolder))...)
					files[path] = string(text)
				}
			}
		}
	}
	return files, nil
}
