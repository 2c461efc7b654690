package cli

import (
	"context"
	"debug/buildinfo"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/base/flagvalue"
	"mapreduce/mr/internal/jobs/compile"
	"mapreduce/mr/internal/jobs/load"
	"mapreduce/mr/internal/state/plan"
	"mapreduce/mr/internal/state/status"
	"mapreduce/mrapps"
)

var buildCommand = program{
	name: "mr build", brief: "compile a job to a plugin for mrworker", usages: []string{"mr build [-o FILE] JOB"},
	details: "Compiles a .go file, a folder of them or an example to a plugin that these binaries can load.",
	example: "mr build -o wc.so mrapps/wc",
	define: func(flags *flag.FlagSet) func([]string) error {
		var target string
		checkedFlag(flags, &target, "o", "the job's name and .so", "write the plugin to `FILE`", flagvalue.NotEmpty)
		return func(args []string) error {
			if len(args) != 1 {
				return usageError("name one job")
			}
			return build(args[0], target)
		}
	},
}

func build(name, target string) error {
	if info, err := os.Stat(target); err == nil && !strings.HasSuffix(target, ".so") && (info.Size() > 0 || !info.Mode().IsRegular()) {
		if _, err := buildinfo.ReadFile(target); err != nil {
			return plan.Refuse("-o %s would put a plugin in the place of something else", display.Line(target))
		}
	}
	ctx, stop := interruptible()
	defer stop()
	plugin, err := findPlugin(ctx, name, status.NewConsole(os.Stderr, false))
	if err != nil {
		return err
	}
	if target == "" {
		path, err := filepath.Abs(name)
		if err != nil {
			return err
		}
		target = strings.TrimSuffix(strings.TrimSuffix(filepath.Base(path), ".go"), ".so") + ".so"
	}
	data, err := os.ReadFile(plugin)
	if err != nil {
		return err
	}
	// A worker may have the old file mapped, so it is replaced, not rewritten.
	temp := fmt.Sprintf("%s.%d.tmp", target, os.Getpid())
	if err = os.WriteFile(temp, data, 0o777); err == nil {
		err = os.Rename(temp, target)
	}
	if err != nil {
		_ = os.Remove(temp) // It may never have been made.
		return fmt.Errorf("write %s: %w", display.Line(target), err)
	}
	return nil
}

// resolve returns the code to run: the shell commands if -mapper was given, or else the plugin of the named job.
func (f *workerFlags) resolve(ctx context.Context, name string, console *status.Console) (code load.Code, err error) {
	if code = (load.Code{Name: name, Commands: f.commands}); f.commands.Mapper != "" {
		err = code.Inspect()
	} else {
		code.Plugin, err = findPlugin(ctx, name, console)
	}
	return code, err
}

// findPlugin returns the path of the named job's plugin, compiling the job first if necessary.
func findPlugin(ctx context.Context, name string, console *status.Console) (plugin string, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("job %s: %w", display.Line(name), err)
		}
	}()
	tell := func(text string) { console.Inform(display.Line(name) + ": " + text) }
	info, err := os.Stat(name)
	isSource := err == nil && (info.IsDir() || strings.HasSuffix(name, ".go"))
	example, isExample := mrapps.Source(name)
	switch {
	case isExample && !holdsGo(name): // A folder of that name may hold the example's output.
		return examplePlugin(ctx, name, example, tell)
	case errors.Is(err, fs.ErrNotExist):
		return "", errors.New("there is no such file, folder or example" + display.Suggestion(name, mrapps.Names()) +
			"\nThe examples are: " + strings.Join(mrapps.Names(), ", "))
	case err != nil:
		return "", err
	case !isSource:
		if err := compile.CheckPlugin(name); err != nil && !strings.HasSuffix(name, ".so") {
			return "", plan.Refusal("the job comes before the inputs, and is a .go file, a folder of them or a built .so; run a script with -mapper")
		}
		return name, nil
	}
	cache, err := compile.OpenCache()
	if err != nil {
		return "", err
	}
	for _, warning := range compile.Warnings(name) {
		console.Say("warning: " + warning)
	}
	return cache.Build(ctx, name, tell)
}

func holdsGo(dir string) bool {
	files, _ := filepath.Glob(dir + "/*.go") // An example's name is a valid pattern.
	return len(files) > 0
}

// examplePlugin returns the path of an example's plugin. It prefers the prebuilt plugin of a release archive, which
// needs no Go toolchain, and otherwise compiles source.
func examplePlugin(ctx context.Context, name, source string, tell func(string)) (string, error) {
	if self, err := os.Executable(); err == nil {
		packaged := filepath.Join(self, "../../libexec/mapreduce-"+version, name+".so")
		if compile.CheckPlugin(packaged) == nil {
			return packaged, nil
		}
	}
	cache, err := compile.OpenCache()
	if err != nil {
		return "", err
	}
	dir, err := cache.Folder(map[string]string{name + ".go": source})
	if err != nil {
		return "", err
	}
	return cache.Build(ctx, dir, tell)
}
