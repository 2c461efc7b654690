package cli

import (
	"path/filepath"
	"regexp"
	"strings"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/jobs/command"
)

// A masking hides the values of some flags, which may be secrets.
type masking struct {
	flags []string
	mask  func(value string) string
}

var (
	// settingFlags are the flags that take NAME=VALUE. Any value may be a secret, so none is stored or shown.
	settingFlags = masking{[]string{"param", "D", "spark-conf"}, maskSetting}
	commandFlags = masking{[]string{"mapper", "combiner", "reducer"}, command.WithoutArguments}
)

func maskSetting(setting string) string {
	if name, _, found := strings.Cut(setting, "="); found {
		return name + "=hidden"
	}
	return setting
}

// apply returns an argument as it may be shown, given the argument before it.
func (m masking) apply(before, arg string) string {
	for _, name := range m.flags {
		for _, flag := range []string{"-" + name, "--" + name} {
			switch {
			case before == flag:
				return m.mask(arg)
			case strings.HasPrefix(arg, flag+"="):
				return flag + "=" + m.mask(arg[len(flag)+1:])
			case name == "D" && strings.HasPrefix(arg, flag): // as in -Dname=value
				return m.mask(arg)
			}
		}
	}
	return arg
}

// commandLine formats args as a shell command line, hiding the flag values that the maskings cover.
func commandLine(args []string, maskings ...masking) string {
	words := []string{filepath.Base(args[0])}
	for i, arg := range args[1:] {
		for _, m := range maskings {
			arg = m.apply(args[i], arg)
		}
		words = append(words, display.ShellWord(arg))
	}
	const most = 8 << 10 // A shell's glob may have named any number of files.
	line := strings.Join(words, " ")
	if len(line) > most {
		return strings.ToValidUTF8(line[:most], "") + " … and more, of " + display.Count(len(args)-1, "argument")
	}
	return line
}

// refusedSetting matches the start of package flag's error for an invalid NAME=VALUE, which quotes the value.
var refusedSetting = regexp.MustCompile(`^invalid value "(?:[^"\\]|\\.)*" for flag -(param|D\S*|spark-conf):`)

// withoutSetting takes any setting's value out of an error of package flag.
func withoutSetting(message string) string {
	return refusedSetting.ReplaceAllString(message, "invalid value for flag -$1:")
}
