package command

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mapreduce/mr/internal/task/job"
)

// Nothing short of running a command tells which files it reads. This file
// guesses from the command's words, and would rather list an extra file than miss one.

func (c *Commands) script() string { return c.Mapper + "\n" + c.Combiner + "\n" + c.Reducer }

func (c *Commands) words() []string { return slices.Concat(simpleCommands(c.script())...) }

// Files returns the files that the commands seem to read: any that a word names,
// any that is given as code, and any script that a word only hints at, as in
// sh -c "cd lib && python3 -m count".
func (c *Commands) Files() []string {
	files := c.codeOperands()
	var hints []string
	for _, word := range c.words() {
		_, value, _ := strings.Cut(word, "=")
		files = append(files, expand(word), expand(value))
		hints = append(hints, slices.Concat(simpleCommands(word)...)...)
	}
	for _, hint := range hints {
		candidates := []string{hint, strings.ReplaceAll(hint, ".", "/") + ".py"}
		if len(hint) > 2 && hint[0] == '-' {
			candidates = append(candidates, hint[2:])
		}
		scripts := slices.DeleteFunc(c.find(candidates), func(path string) bool { return !isScript(path) })
		files = append(files, scripts...)
	}
	files = slices.DeleteFunc(files, func(path string) bool { return !isRegular(path) })
	slices.Sort(files)
	return slices.Compact(files)
}

// programs returns the files on PATH that the commands' words name.
func (c *Commands) programs() (paths []string) {
	names := c.words()
	for _, words := range nestedCommands(c.script()) {
		if !slices.Contains(names, words[0]) {
			names = append(names, words[0])
		}
	}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil && path != name {
			paths = append(paths, path)
		}
	}
	return paths
}

var (
	interpreter = regexp.MustCompile(
		`^(\.|source|(ba|da|k|z)?sh|python[0-9.]*|pypy3?|perl|ruby|node|php|lua[0-9.]*|Rscript|julia|tclsh)$`)
	// fileUtility matches the programs whose -f is followed by a file that they test or change, and do not run.
	fileUtility = regexp.MustCompile(`^(rm|mv|cp|ln|touch|tar|test|\[\[?|gzip|gunzip|bzip2|xz|zstd)$`)
	// commandPrefix matches the words that may come before a command's program.
	commandPrefix = regexp.MustCompile(`^(\w+=.*|exec|env|nice|time|command|if|then|else|do|while|until|!|\{)$`)
	// fileFlag matches -f, -nf, --file and their kin, and captures an operand in the same word.
	fileFlag = regexp.MustCompile(`^(?:--(?:from-)?file(?:=|$)|-[a-zA-Z]*?f)(.*)$`)
)

// codeOperands returns the files that are code because of their place in a
// command, whatever they are called: the program itself, the operand of -f or
// --file, and the first file that an interpreter is given.
func (c *Commands) codeOperands() []string {
	var operands []string
	for _, words := range nestedCommands(c.script()) {
		isFileUtility := slices.ContainsFunc(words, func(word string) bool {
			return fileUtility.MatchString(filepath.Base(word))
		})
		program := slices.IndexFunc(words, func(word string) bool { return !commandPrefix.MatchString(word) })
		if program >= 0 && strings.Contains(words[program], "/") {
			operands = append(operands, c.runnable(words[program])...)
		}
		interpreted := false // whether an interpreter has been named, and its script has not
		for i, word := range words {
			switch flag := fileFlag.FindStringSubmatch(word); {
			case interpreter.MatchString(filepath.Base(word)):
				interpreted = true
			case flag != nil && !isFileUtility:
				operands = append(operands, flag[1])
				if flag[1] == "" && i+1 < len(words) {
					operands = append(operands, words[i+1])
				}
			case interpreted && (word == "-c" || word == "-e" || word == "-m"):
				// The code is inline or a module, so no script follows. Only a shell's -e is an ordinary option.
				interpreted = word == "-e" && strings.HasSuffix(words[i-1], "sh")
			case interpreted && len(c.find([]string{word})) > 0:
				operands = append(operands, word)
				interpreted = false
			}
		}
	}
	return slices.DeleteFunc(c.find(operands), func(path string) bool { return !isRegular(path) })
}

// runnable returns the executable files that a word names. The check is needed because
// nestedCommands may take a quoted path for a command, even the path of a log.
func (c *Commands) runnable(word string) []string {
	return slices.DeleteFunc(c.find([]string{word}), func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || info.Mode()&0o111 == 0
	})
}

// find returns the paths that match the words as globs, in the current folder or one that a command enters with cd.
func (c *Commands) find(words []string) (paths []string) {
	folders := []string{""}
	for _, command := range nestedCommands(c.script()) {
		if i := slices.Index(command, "cd"); i >= 0 && i+1 < len(command) {
			next := expand(command[i+1])
			folders = append(folders, next, filepath.Join(folders[len(folders)-1], next))
		}
	}
	for _, word := range words {
		if word = expand(word); strings.Trim(word, "*?./") == "" {
			continue
		}
		for _, folder := range folders {
			for _, pattern := range []string{word, "./" + word} { // The second is for $(pwd)/x.
				matches, _ := filepath.Glob(filepath.Join(folder, pattern)) // A word need not be a valid pattern.
				paths = append(paths, matches...)
			}
		}
	}
	return paths
}

// expand replaces a leading ~/ and any environment variables in a word.
func expand(word string) string {
	if rest, ok := strings.CutPrefix(word, "~/"); ok {
		word = "$HOME/" + rest
	}
	return os.ExpandEnv(word)
}

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() &&
		!strings.HasPrefix(path, "/dev/std") && !strings.HasPrefix(path, "/dev/fd/")
}

var scriptExtensions = strings.Fields(".awk .bash .jar .jq .js .lua .php .pl .py .R .rb .sed .sh")

// isScript reports whether a file is code, by its extension or its first bytes.
// Any other file may be one that a command writes itself, such as its log.
func isScript(path string) bool {
	if !isRegular(path) {
		return false
	}
	if slices.Contains(scriptExtensions, filepath.Ext(path)) {
		return true
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close() // only read
	head := make([]byte, 4)
	n, _ := file.Read(head)
	return strings.HasPrefix(string(head[:n]), "#!") || string(head[:n]) == "\x7fELF"
}

// Mentions returns a superset of Files: every file that any word or part of a word may name, with
// patterns and parameters expanded. An update treats a change to any of them as a change to the job.
func (c *Commands) Mentions(params map[string]string) []string {
	variables := map[string]string{}
	for name, value := range params {
		variables[job.ParamVariable(name)] = value
	}
	filled := &Commands{Mapper: os.Expand(c.script(), func(name string) string {
		if value, isParam := variables[name]; isParam {
			return value
		}
		return "${" + name + "}"
	})}
	var words []string
	for _, word := range slices.Concat(nestedCommands(filled.Mapper)...) {
		words = append(words, word)
		words = append(words, strings.FieldsFunc(word, func(r rune) bool {
			return strings.ContainsRune(" \t\n=,;()<>|'\"`", r)
		})...)
	}
	paths := slices.Concat(filled.find(words), filled.Files())
	return slices.DeleteFunc(paths, func(path string) bool { return !isRegular(path) })
}

// WithoutArguments returns the program that a command starts, with an ellipsis in place of
// the rest, which may hold a secret.
func WithoutArguments(command string) string {
	plainName := regexp.MustCompile(`^[\w./+-]+$`)
	words := slices.Concat(simpleCommands(command)...)
	switch {
	case plainName.MatchString(command):
		return command
	case len(words) > 0 && plainName.MatchString(words[0]):
		return words[0] + " …"
	}
	return "…"
}
