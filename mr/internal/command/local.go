package command

import (
	"bufio"
	"os"
	"os/exec"
	"slices"
	"strings"

	"mapreduce/mr/internal/display"
)

// withLocalScripts rewrites a command so that it can run a script of the current folder as Hadoop
// would: by its bare name if PATH has no such program, and without its run bit. The file is not changed.
func withLocalScripts(command string) string {
	for _, words := range slices.Backward(placedCommands(command)) {
		i := slices.IndexFunc(words, func(w word) bool { return !prelude.MatchString(w.text) })
		if i < 0 {
			continue
		}
		if _, err := exec.LookPath(words[i].text); err != nil && isScript(words[i].text) {
			command = command[:words[i].start] + invocation(words[i].text) + command[words[i].end:]
		}
	}
	return command
}

// invocation does what the kernel would with the script's first line, if the script may not be run.
func invocation(script string) string {
	if !strings.Contains(script, "/") {
		script = "./" + script
	}
	file, err := os.Open(script)
	if err != nil {
		return display.ShellWord(script) // The shell will say why.
	}
	defer file.Close() // only read
	line, _, _ := bufio.NewReader(file).ReadLine()
	interpreter, hasOne := strings.CutPrefix(string(line), "#!")
	if _, err := exec.LookPath(script); err == nil || strings.HasPrefix(interpreter, "\x7fELF") {
		return display.ShellWord(script)
	} else if !hasOne {
		return "/bin/sh " + display.ShellWord(script)
	}
	program, argument, _ := strings.Cut(strings.TrimSpace(interpreter), " ")
	if argument = strings.TrimSpace(argument); argument != "" {
		return display.ShellWord(program) + " " + display.ShellWord(argument) + " " + display.ShellWord(script)
	}
	return display.ShellWord(program) + " " + display.ShellWord(script)
}
