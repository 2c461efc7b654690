package compile

import (
	"context"
	"encoding/json"
	"errors"
	"go/build"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// standIns are the modules whose package mr a job may import for KeyValue. Each
// is replaced by one that holds nothing else: a plugin that shared the engine's
// packages with its host would load only in that very build.
var standIns = []string{"mapreduce", "6.5840", "6.824"}

const standInSource = "package mr\n\ntype KeyValue = struct{ Key, Value string }\n"

// needsStandIn reports whether an import is of a package mr that must be replaced by a stand-in.
// A job inside a lab checkout keeps that checkout's own package mr.
func needsStandIn(importPath, jobModule string) bool {
	module, isMr := strings.CutSuffix(importPath, "/mr")
	return isMr && module != jobModule && slices.Contains(standIns, module)
}

// scratchModule returns the folder of a module in which to build a job that needs no module of its own.
// It holds each stand-in in a folder of that name.
func (c Cache) scratchModule() (string, error) {
	version := strings.TrimPrefix(release(host().goVersion), "go")
	files := map[string]string{"go.mod": "module job\n\ngo " + version + "\n"}
	for _, module := range standIns {
		files["go.mod"] += "\nrequire " + module + " v0.0.0\nreplace " + module + " => ./" + module + "\n"
		files[module+"/go.mod"] = "module " + module + "\n\ngo 1.11\n"
		files[module+"/mr/mr.go"] = standInSource
	}
	return c.Folder(files)
}

// A source is a job's Go file or folder, by absolute paths.
type source struct {
	path, dir string
}

func (s source) files() ([]string, error) {
	if s.path != s.dir {
		return []string{s.path}, nil
	}
	entries, err := os.ReadDir(s.dir)
	if err != nil {
		return nil, err
	}
	var files []string
	for _, entry := range entries {
		name := entry.Name()
		if entry.IsDir() || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			continue
		}
		// The compiler has the better message for a file that cannot be parsed.
		if matches, err := build.Default.MatchFile(s.dir, name); matches || err != nil {
			files = append(files, filepath.Join(s.dir, name))
		}
	}
	if len(files) == 0 {
		return nil, errors.New("the folder holds no .go file")
	}
	return files, nil
}

// moduleRoot returns the nearest folder, from the source's up, that has a go.mod, or "".
func (s source) moduleRoot() string {
	for dir := s.dir; ; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}

// prepare returns a toolchain for the job, and the job's packages. It builds in the scratch module,
// unless the job has its own go.mod or needs a package from the module around it.
func (c Cache) prepare(ctx context.Context, s source, temp string) (toolchain, []listedPackage, error) {
	scratchModule, err := c.scratchModule()
	if err != nil {
		return toolchain{}, nil, err
	}
	files, err := s.files()
	if err != nil {
		return toolchain{}, nil, err
	}
	root := s.moduleRoot()
	if root != s.dir {
		t := toolchain{
			dir:     scratchModule,
			env:     []string{"GOWORK=off", "GO111MODULE=on"},
			flags:   []string{"-mod=readonly"},
			targets: files,
			temp:    temp,
		}
		if err := t.check(ctx); err != nil {
			return t, nil, err
		}
		packages, err := t.list(ctx)
		unresolved := slices.ContainsFunc(packages, func(p listedPackage) bool { return p.Error != nil })
		if err != nil || root == "" || !unresolved {
			return t, packages, err
		}
	}
	t := toolchain{dir: s.dir, targets: []string{s.path}, temp: temp}
	if err := t.check(ctx); err != nil {
		return t, nil, err
	}
	packages, err := t.list(ctx)
	if err != nil {
		return t, nil, err
	}
	modulePath := t.modulePath(ctx, root)
	var edits []string
	for _, p := range packages {
		if module := strings.TrimSuffix(p.ImportPath, "/mr"); needsStandIn(p.ImportPath, modulePath) {
			edits = append(edits,
				"-require="+module+"@v0.0.0",
				"-replace="+module+"="+filepath.Join(scratchModule, module))
		}
	}
	switch {
	case len(edits) == 0:
		return t, packages, nil
	case t.isPinned(ctx, root):
		var files overlay
		if files, err = redirectImports(packages, root, modulePath); err == nil {
			err = t.addOverlay(files)
		}
	default:
		err = t.editModule(ctx, root, edits)
	}
	if err != nil {
		return t, nil, err
	}
	packages, err = t.list(ctx)
	return t, packages, err
}

// modulePath returns the name in the go.mod of root, or "" if the go command cannot read that.
func (t toolchain) modulePath(ctx context.Context, root string) string {
	var file struct{ Module struct{ Path string } }
	text, err := t.run(ctx, "mod", "edit", "-json", filepath.Join(root, "go.mod"))
	if err != nil || json.Unmarshal(text, &file) != nil {
		return ""
	}
	return file.Module.Path
}

// isPinned reports whether a workspace or a vendor folder decides where the module's
// imports come from, so that editing go.mod is not enough to redirect them.
func (t toolchain) isPinned(ctx context.Context, root string) bool {
	workspace, _ := t.run(ctx, "env", "GOWORK") // A failure shows again in the build.
	_, err := os.Stat(filepath.Join(root, "vendor/modules.txt"))
	return err == nil || filepath.IsAbs(string(workspace))
}

// editModule makes t use an edited copy of go.mod.
func (t *toolchain) editModule(ctx context.Context, root string, edits []string) error {
	for _, name := range []string{"go.mod", "go.sum"} {
		text, err := os.ReadFile(filepath.Join(root, name))
		if err == nil {
			err = os.WriteFile(filepath.Join(t.temp, name), text, 0o666)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	modFile := filepath.Join(t.temp, "go.mod")
	t.env = []string{"GOWORK=off"}
	t.flags = []string{"-mod=readonly", "-modfile=" + modFile}
	_, err := t.run(ctx, slices.Concat([]string{"mod", "edit"}, edits, []string{modFile})...)
	return err
}
