package command

import (
	"bufio"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/base/tempdir"
)

// Hadoop runs a script of the current folder by its bare name, and sets its run bit first. Here no
// file of the user's is changed: a folder at the end of PATH has a small script that starts each.

var (
	bareName = regexp.MustCompile(`[\w.+-]+`)
	// leadingPath matches a command that starts with a path, which the shell does not look for on PATH.
	leadingPath = regexp.MustCompile(`^\s*([\w.+-]*/[\w./+-]+)(\s|$)`)
)

// isStranded reports whether a name is that of a script which the shell could not run.
func isStranded(name string) bool {
	_, err := exec.LookPath(name)
	return err != nil && isScript(name)
}

// withLocalScripts returns the command as the shell is to get it, any variable that it needs, and what clears up after it.
func withLocalScripts(command string) (_ string, env []string, clearUp func() error, err error) {
	if at := leadingPath.FindStringSubmatchIndex(command); at != nil && isStranded(command[at[2]:at[3]]) {
		command = interpreterOf(command[at[2]:at[3]]) + " " + command
	}
	names := slices.Concat(append(simpleCommands(command), bareName.FindAllString(command, -1))...)
	if names = slices.DeleteFunc(names, func(name string) bool { return strings.Contains(name, "/") || !isStranded(name) }); len(names) == 0 {
		return command, nil, func() error { return nil }, nil
	}
	dir, err := tempdir.New(os.TempDir())
	if err != nil {
		return "", nil, nil, err
	}
	for _, name := range names {
		path, err := filepath.Abs(name)
		if err == nil {
			err = os.WriteFile(filepath.Join(dir.Path, name), []byte("#!/bin/sh\nexec "+interpreterOf(path)+" "+display.ShellWord(path)+` "$@"`+"\n"), 0o700)
		}
		if err != nil {
			return "", nil, nil, errors.Join(err, dir.Remove())
		}
	}
	return command, []string{"PATH=" + os.Getenv("PATH") + ":" + dir.Path}, dir.Remove, nil
}

var shebang = regexp.MustCompile(`^#!\s*(\S+)\s*(.*?)\s*$`)

// interpreterOf returns the words that the kernel would put before a script. There are none for a compiled program.
func interpreterOf(script string) string {
	file, err := os.Open(script)
	if err != nil {
		return "" // The shell will say why.
	}
	defer file.Close() // only read
	line, _, _ := bufio.NewReader(file).ReadLine()
	switch words := shebang.FindStringSubmatch(string(line)); {
	case strings.HasPrefix(string(line), "\x7fELF"):
		return ""
	case words == nil:
		return "/bin/sh"
	case words[2] == "":
		return display.ShellWord(words[1])
	default:
		return display.ShellWord(words[1]) + " " + display.ShellWord(words[2])
	}
}
