package compile

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
)

// A toolchain runs the go command on one job, with the settings that this binary was built with.
type toolchain struct {
	dir     string // in the main module
	env     []string
	flags   []string
	targets []string // the job's files, or its folder
	temp    string   // gets every temporary file, the C compiler's too

	overlay     overlay
	overlayFlag string
	// compiling is called for each package that a build does not find in Go's cache.
	compiling func(importPath string)
}

// A buildLog collects the go command's standard error. The import paths that -v prints go to compiling instead.
type buildLog struct {
	compiling  func(importPath string)
	line, rest []byte
}

var importPath = regexp.MustCompile(`^[\w~./-]+\n$`)

func (l *buildLog) Write(text []byte) (int, error) {
	for piece := range bytes.Lines(text) {
		l.line = append(l.line, piece...)
		if l.compiling != nil && importPath.Match(l.line) {
			l.compiling(string(bytes.TrimSpace(l.line)))
			l.line = nil
		} else if bytes.HasSuffix(l.line, []byte("\n")) {
			l.rest = append(l.rest, l.line...)
			l.line = nil
		}
	}
	return len(text), nil
}

func (l *buildLog) String() string { return string(l.rest) + string(l.line) }

// run runs the go command, and returns what it prints.
func (t toolchain) run(ctx context.Context, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "go", args...)
	stderr := buildLog{compiling: t.compiling}
	cmd.Dir = t.dir
	cmd.Stderr = &stderr
	tempDirs := []string{"GOTMPDIR=" + t.temp, "TMPDIR=" + t.temp}
	cmd.Env = slices.Concat(cmd.Environ(), host().environment(), t.env, tempDirs)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // An interruption must reach the compilers too.
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	out, err := cmd.Output()
	if ctx.Err() != nil {
		return nil, fmt.Errorf("compiling was interrupted: %w", ctx.Err())
	}
	said := strings.TrimPrefix(stderr.String(), "# command-line-arguments\n")
	if err != nil && said != "" {
		return nil, fmt.Errorf("go %s failed:\n%s", args[0], strings.TrimSpace(said))
	}
	return out, err
}

// withTargets returns the arguments of a go command that works on the job.
// The given flags come after the toolchain's, and so override them.
func (t toolchain) withTargets(command string, flags ...string) []string {
	start := []string{command, "-buildvcs=false", "-pgo=off", cmp.Or(t.overlayFlag, "-overlay=")}
	return slices.Concat(start, host().flags(), t.flags, flags, t.targets)
}

// check fails unless the tools can make a plugin for this binary.
func (t toolchain) check(ctx context.Context) error {
	wanted := release(host().goVersion)
	need := "compiling a job needs " + wanted + ", the Go version that built this binary"
	if _, err := exec.LookPath("go"); err != nil {
		return fmt.Errorf("%s, and there is no go command on PATH", need)
	}
	out, err := t.run(ctx, "env", "GOVERSION", "CC")
	if err != nil {
		return fmt.Errorf("%s: %w", need, err)
	}
	version, cc, _ := strings.Cut(string(out), "\n")
	if release(version) != wanted {
		return fmt.Errorf("%s, and the go command on PATH is %s; set GOTOOLCHAIN=%s, or build mr again",
			need, version, wanted)
	}
	compiler, _, _ := strings.Cut(strings.TrimSpace(cc), " ")
	if _, err := exec.LookPath(compiler); err != nil {
		return fmt.Errorf("compiling a job needs a C compiler, and %s is not on PATH; install it, or set CC", compiler)
	}
	return nil
}

// A listedPackage is a package as go list describes it.
type listedPackage struct {
	ImportPath, Name, Dir string
	Standard              bool
	Module                *struct {
		GoMod string
		Main  bool
	}
	Error *struct{}

	GoFiles, CgoFiles, IgnoredGoFiles, HFiles, SFiles, SysoFiles []string
	Imports, EmbedPatterns                                       []string
}

// list returns the packages of the job that are not standard; its own comes last.
func (t toolchain) list(ctx context.Context) ([]listedPackage, error) {
	out, err := t.run(ctx, t.withTargets("list", "-e", "-deps", "-json")...)
	var packages []listedPackage
	for decoder := json.NewDecoder(bytes.NewReader(out)); err == nil && decoder.More(); {
		var p listedPackage
		err = decoder.Decode(&p)
		if !p.Standard {
			packages = append(packages, p)
		}
	}
	return packages, err
}

func (t toolchain) build(ctx context.Context, output string) error {
	_, err := t.run(ctx, t.withTargets("build", "-v", "-buildmode=plugin", "-o", output)...)
	if err != nil {
		// The compiler names files from where it ran, which means nothing to the user.
		return errors.New(relocate(err.Error(), t.dir))
	}
	return nil
}

// relocate rewrites the paths in compiler errors, which are relative to dir, for the user's current folder.
func relocate(message, dir string) string {
	here, _ := os.Getwd()
	var b strings.Builder
	for line := range strings.Lines(message) {
		if strings.HasPrefix(line, "./") || strings.HasPrefix(line, "../") {
			path, rest, _ := strings.Cut(line, ":")
			line = filepath.Join(dir, path) + ":" + rest
		}
		b.WriteString(strings.TrimPrefix(line, here+"/"))
	}
	return b.String()
}
