package compile

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"mapreduce/mr/internal/adapt"
	"mapreduce/mr/internal/sys"
)

// Build returns the path of a plugin made from a Go file or a folder of them.
//
// Even a go command with nothing to do is slower than a small job. So each build
// leaves a list of the paths it depended on, and while those are unchanged the
// plugin is found without one.
//
// buildsLibrary is called once if Go has to compile any of its standard library, which is slow.
func (c Cache) Build(ctx context.Context, path string, buildsLibrary func()) (plugin string, err error) {
	if err := checkHost(); err != nil {
		return "", err
	}
	s, err := locate(path)
	if err != nil {
		return "", err
	}
	recipe := slices.Concat([]string{s.path, host().goVersion, adapt.Source, adapt.IgnoresNames}, host().flags(), host().environment(), userSettings())
	listPath := c.Path(".sources", recipe...)
	if list, err := os.ReadFile(listPath); err == nil {
		if plugin := c.Path(".so", append(recipe, fingerprint(strings.Split(string(list), "\x00")))...); has(plugin) && has(listPath) {
			return plugin, nil
		}
	}

	c.prune()
	err = c.withTemp(func(temp string) error {
		t, packages, err := c.prepare(ctx, s, temp)
		if err != nil {
			return err
		}
		if n := len(packages); n > 0 && packages[n-1].Name != "main" && packages[n-1].Name != "" {
			return errors.New("a job must be package main, not package " + packages[n-1].Name)
		}
		buildsLibrary = sync.OnceFunc(buildsLibrary)
		t.compiling = func(path string) {
			if !slices.ContainsFunc(packages, func(p listed) bool { return p.ImportPath == path }) {
				buildsLibrary()
			}
		}
		paths, complete := s.dependencies(packages)
		before, made := fingerprint(paths), filepath.Join(temp, "job.so")
		if err := t.buildWithAdapters(ctx, s, made); err != nil {
			return err
		}
		if !complete || fingerprint(paths) != before {
			before = rand.Text() // Nobody will find this one.
		}
		plugin = c.Path(".so", append(recipe, before)...)
		if err := install(made, plugin); err != nil {
			return err
		}
		return c.replace(listPath, func(path string) error { return os.WriteFile(path, []byte(strings.Join(paths, "\x00")), 0o666) })
	})
	return plugin, err
}

func locate(path string) (source, error) {
	info, err := os.Stat(path)
	if err != nil {
		return source{}, err
	}
	if path, err = sys.RealPath(path); info.IsDir() {
		return source{path, path}, err
	}
	return source{path, filepath.Dir(path)}, err
}

// dependencies lists the paths that a build reads. They are not complete if a
// pattern or a C include may match files that are not among them.
func (s source) dependencies(packages []listed) (paths []string, complete bool) {
	paths, complete = []string{s.path}, true
	for dir := s.dir; ; dir = filepath.Dir(dir) {
		paths = append(paths, filepath.Join(dir, "go.mod"), filepath.Join(dir, "go.work"), filepath.Join(dir, "vendor/modules.txt"))
		if dir == filepath.Dir(dir) {
			break
		}
	}
	for _, p := range packages {
		complete = complete && len(p.EmbedPatterns)+len(p.CgoFiles) == 0
		if p.ImportPath != "command-line-arguments" {
			paths = append(paths, p.Dir)
		}
		if p.Module != nil && !p.Module.Main {
			paths = append(paths, p.Module.GoMod)
		}
		for _, name := range slices.Concat(p.GoFiles, p.IgnoredGoFiles, p.HFiles, p.SFiles, p.SysoFiles) {
			paths = append(paths, filepath.Join(p.Dir, name))
		}
	}
	if s.path == s.dir { // A file that a build constraint leaves out may lose it.
		entries, _ := os.ReadDir(s.dir)
		for _, entry := range entries {
			if strings.HasSuffix(entry.Name(), ".go") {
				paths = append(paths, filepath.Join(s.dir, entry.Name()))
			}
		}
	}
	return paths, complete
}
