// Package compile makes plugins that the running binary can load, and explains
// why some other plugin cannot be.
//
// Go loads a plugin only if every package that it shares with its host was
// built by the same toolchain with the same flags. Both carry a record of those.
package compile

import (
	"cmp"
	"debug/buildinfo"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"mapreduce/mr/internal/base/display"
)

// settings record how a binary was built. values holds both flags, such as -race,
// and environment variables, such as GOARCH.
type settings struct {
	goVersion string
	values    map[string]string
}

// The settings that change the standard library's packages.
var (
	switches  = []string{"-race", "-trimpath", "-asan", "-msan"}
	options   = []string{"-tags", "-gcflags", "-asmflags"}
	variables = []string{"GOOS", "GOARCH", "GOAMD64", "GOARM64", "GOFIPS140"}
)

func settingsOf(info *debug.BuildInfo) settings {
	s := settings{info.GoVersion, map[string]string{}}
	for _, setting := range info.Settings {
		s.values[setting.Key] = setting.Value
	}
	return s
}

// host returns the settings of the running binary.
var host = sync.OnceValue(func() settings {
	if info, ok := debug.ReadBuildInfo(); ok {
		return settingsOf(info)
	}
	return settings{goVersion: runtime.Version()}
})

// release returns a Go version without its list of experiments: "go1.26.1 X:name" becomes "go1.26.1".
func release(goVersion string) string {
	version, _, _ := strings.Cut(goVersion, "X:")
	return strings.TrimRight(version, " -")
}

// flags returns a flag for every setting, even one that is off, so that GOFLAGS cannot change it.
func (s settings) flags() []string {
	var flags []string
	for _, name := range switches {
		flags = append(flags, name+"="+cmp.Or(s.values[name], "false"))
	}
	for _, name := range options {
		flags = append(flags, name+"="+s.values[name])
	}
	return flags
}

func (s settings) environment() []string {
	env := []string{"CGO_ENABLED=1"}
	for _, name := range variables {
		env = append(env, name+"="+s.values[name])
	}
	// An empty GOEXPERIMENT would fall back to what go env -w has stored. A lone comma means no experiments.
	return append(env, "GOEXPERIMENT="+cmp.Or(s.values["GOEXPERIMENT"], ","))
}

// checkHost fails if this binary cannot load any plugin.
func checkHost() error {
	if host().values["CGO_ENABLED"] != "0" {
		return nil
	}
	return errors.New("this binary was built with CGO_ENABLED=0, as cross-compiled ones are, " +
		"and Go needs cgo to load a plugin.\n" +
		"Command jobs (-mapper) work. For Go jobs, run `CGO_ENABLED=1 go install ./cmd/...` " +
		"on this machine, with a C compiler")
}

// CheckPlugin fails if the file is no plugin, or was not built as this binary was.
func CheckPlugin(path string) error {
	if err := checkHost(); err != nil {
		return err
	}
	if _, err := os.Stat(path); err != nil {
		return err
	}
	info, err := buildinfo.ReadFile(path)
	if err != nil {
		return fmt.Errorf("it is not a Go plugin (%w)\n%s", err, RebuildAdvice(path))
	}
	plugin, binary := settingsOf(info), host()
	if mode := plugin.values["-buildmode"]; mode != "plugin" {
		return fmt.Errorf("it was built with -buildmode=%s, not as a plugin\n%s", mode, RebuildAdvice(path))
	}
	if found := differences(plugin, binary); len(found) > 0 {
		return fmt.Errorf("%s\n%s", strings.Join(found, "\n"), RebuildAdvice(path))
	}
	return nil
}

// differences describes each difference in settings that is sure to stop the plugin from loading.
func differences(plugin, binary settings) (found []string) {
	if plugin.goVersion != binary.goVersion {
		found = append(found,
			fmt.Sprintf("the plugin was built by %s, and this binary by %s", plugin.goVersion, binary.goVersion))
	}
	for _, name := range switches {
		if plugin.values[name] == "true" && binary.values[name] != "true" {
			found = append(found, "the plugin was built with "+name+", and this binary without")
		} else if plugin.values[name] != "true" && binary.values[name] == "true" {
			found = append(found, "this binary was built with "+name+", and the plugin without")
		}
	}
	for _, name := range []string{"GOOS", "GOARCH"} {
		if plugin.values[name] != binary.values[name] {
			found = append(found,
				fmt.Sprintf("the plugin has %s=%s, and this binary %s", name, plugin.values[name], binary.values[name]))
		}
	}
	return found
}

// RebuildAdvice names the commands that build a plugin to suit this binary.
func RebuildAdvice(path string) string {
	binary := host()
	plain := "go build -buildmode=plugin"
	for _, name := range switches {
		if binary.values[name] == "true" {
			plain += " " + name
		}
	}
	for _, name := range options {
		if value := binary.values[name]; value != "" {
			plain += " " + display.ShellWord(name+"="+value)
		}
	}
	target := " -o " + display.ShellWord(path) + " SOURCE"
	return "Rebuild it from its source with: mr build" + target +
		"\nor, with " + release(binary.goVersion) + ": " + plain + target
}

// userSettings returns the user's own settings that affect a build, from the environment and from go env -w.
func userSettings() []string {
	settings := slices.DeleteFunc(os.Environ(), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return !strings.HasPrefix(name, "CGO_") &&
			!slices.Contains([]string{"GOFLAGS", "GOWORK", "GO111MODULE", "CC", "CXX"}, name)
	})
	slices.Sort(settings)
	configDir, _ := os.UserConfigDir()
	envFile := cmp.Or(os.Getenv("GOENV"), filepath.Join(configDir, "go/env"))
	written, _ := os.ReadFile(envFile) // Most users have no such file.
	return append(settings, string(written))
}
