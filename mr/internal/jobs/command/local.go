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

// Hadoop lets a command run a script in the current folder by its bare name, and makes the script
// executable first. We get the same effect without changing the user's files: a temporary folder
// at the end of PATH holds a small launcher for each such script.

var (
	bareName = regexp.MustCompile(`[\w.+-]+`)
	// leadingPath matches a command that starts with a path, which the shell does not look for on PATH.
	leadingPath = regexp.MustCompile(`^\s*([\w.+-]*/[\w./+-]+)(\s|$)`)
)

// needsLauncher reports whether name is a script that the shell cannot run, being off PATH or not executable.
func needsLauncher(name string) bool {
	_, err := exec.LookPath(name)
	return err != nil && isScript(name)
}

// withLocalScripts makes the local scripts in a command runnable. It returns the command to give the
// shell, the environment variables to add, and a function that removes the launchers.
func withLocalScripts(command string) (_ string, env []string, cleanUp func() error, err error) {
	if at := leadingPath.FindStringSubmatchIndex(command); at != nil && needsLauncher(command[at[2]:at[3]]) {
		command = interpreterOf(command[at[2]:at[3]]) + " " + command
	}
	names := slices.Concat(append(simpleCommands(command), bareName.FindAllString(command, -1))...)
	names = slices.DeleteFunc(names, func(name string) bool {
		return strings.Contains(name, "/") || !needsLauncher(name)
	})
	if len(names) == 0 {
		return command, nil, func() error { return nil }, nil
	}
	dir, err := tempdir.New(os.TempDir())
	if err != nil {
		return "", nil, nil, err
	}
	for _, name := range names {
		path, err := filepath.Abs(name)
		if err == nil {
			launcher := "#!/bin/sh\nexec " + interpreterOf(path) + " " + display.ShellWord(path) + ` "$@"` + "\n"
			err = os.WriteFile(filepath.Join(dir.Path, name), []byte(launcher), 0o700)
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
