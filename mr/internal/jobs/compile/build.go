package compile

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/jobs/adapt"
)

// Build returns the path of a plugin made from a Go file or a folder of them.
//
// Even a go command with nothing to do is slower than a small job. So each build
// leaves a list of the paths it depended on, and while those are unchanged the
// plugin is found without one.
//
// tell is given anything that the user should know, such as why this build is slow.
func (c Cache) Build(ctx context.Context, path string, tell func(string)) (plugin string, err error) {
	if err := checkHost(); err != nil {
		return "", err
	}
	s, err := locate(path)
	if err != nil {
		return "", err
	}
	// A recipe lists everything that decides a plugin's contents, apart from the source files.
	baseRecipe := slices.Concat(
		[]string{s.path, host().goVersion, adapt.Source, adapt.IgnoresNames, adapt.Sealed},
		sealedPackages, host().flags(), host().environment())
	recipe := slices.Concat(baseRecipe, userSettings())
	if plugin, found := c.find(recipe); found {
		return plugin, nil
	}
	// Under cron, the go command and the user's Go settings are often missing.
	// Then the plugin that was built with the latest settings is used.
	latestPath := c.Path(".latest", baseRecipe...)
	if _, err := exec.LookPath("go"); err != nil {
		settings, _ := os.ReadFile(latestPath) // If the file is missing, no plugin is found.
		latestRecipe := slices.Concat(baseRecipe, strings.Split(string(settings), "\x00"))
		if plugin, found := c.find(latestRecipe); found && checkAndTouch(latestPath) {
			tell("there is no go command on PATH, so this is the job as it was last compiled, " +
				"under that run's Go settings")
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
		buildsLibrary := sync.OnceFunc(func() {
			tell("this time compiling is slow, since Go is building parts of its library for plugins")
		})
		t.compiling = func(path string) {
			if !slices.ContainsFunc(packages, func(p listedPackage) bool { return p.ImportPath == path }) {
				buildsLibrary()
			}
		}
		paths, complete := s.dependencies(packages)
		before := fingerprint(paths)
		made := filepath.Join(temp, "job.so")
		if err := t.buildWithAdapters(ctx, s, isSealed(packages), made); err != nil {
			return err
		}
		if !complete || fingerprint(paths) != before {
			before = rand.Text() // The plugin may be stale, so give it a name that find will never compute.
		}
		plugin = c.Path(".so", append(recipe, before)...)
		if err := install(made, plugin); err != nil {
			return err
		}
		return errors.Join(c.storeList(c.Path(".sources", recipe...), paths), c.storeList(latestPath, userSettings()))
	})
	return plugin, err
}

// find returns the plugin that was built by a recipe, if the files that it was built from are unchanged.
func (c Cache) find(recipe []string) (plugin string, found bool) {
	listPath := c.Path(".sources", recipe...)
	list, err := os.ReadFile(listPath)
	if err != nil {
		return "", false
	}
	plugin = c.Path(".so", append(recipe, fingerprint(strings.Split(string(list), "\x00")))...)
	return plugin, checkAndTouch(plugin) && checkAndTouch(listPath)
}

func (c Cache) storeList(entry string, list []string) error {
	return c.replace(entry, func(path string) error {
		return os.WriteFile(path, []byte(strings.Join(list, "\x00")), 0o600)
	})
}

func locate(path string) (source, error) {
	info, err := os.Stat(path)
	if err != nil {
		return source{}, err
	}
	path, err = sys.RealPath(path)
	if info.IsDir() {
		return source{path, path}, err
	}
	return source{path, filepath.Dir(path)}, err
}

// dependencies lists the paths that a build reads. complete is false if an embed
// pattern or a C include may bring in files that are not listed.
func (s source) dependencies(packages []listedPackage) (paths []string, complete bool) {
	paths, complete = []string{s.path}, true
	for dir := s.dir; ; dir = filepath.Dir(dir) {
		for _, name := range []string{"go.mod", "go.work", "vendor/modules.txt"} {
			paths = append(paths, filepath.Join(dir, name))
		}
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
	if s.path == s.dir { // A file that a build constraint excludes counts too, since an edit may remove the constraint.
		entries, _ := os.ReadDir(s.dir)
		for _, entry := range entries {
			if strings.HasSuffix(entry.Name(), ".go") {
				paths = append(paths, filepath.Join(s.dir, entry.Name()))
			}
		}
	}
	return paths, complete
}
