package job

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func (c *Commands) words() []string {
	return shellWords(c.Mapper + "\n" + c.Combiner + "\n" + c.Reducer)
}

// Files returns the files that the commands seem to read: any that a word names,
// and any script that a word only hints at, as in sh -c "cd lib && python3 -m count".
func (c *Commands) Files() []string {
	var files, hints []string
	folders, words := []string{""}, c.words()
	for _, word := range words {
		_, value, _ := strings.Cut(word, "=")
		files, hints = append(files, expand(word), expand(value)), append(hints, shellWords(word)...)
	}
	for i, hint := range hints {
		if i > 0 && hints[i-1] == "cd" {
			folders = append(folders, expand(hint))
		}
	}
	for _, hint := range hints {
		hint = expand(hint)
		spellings := []string{hint, "./" + hint, strings.ReplaceAll(hint, ".", "/") + ".py"} // the second for $(pwd)/x
		if len(hint) > 2 && hint[0] == '-' {
			spellings = append(spellings, hint[2:])
		}
		for _, folder := range folders {
			for _, spelling := range spellings {
				if pattern := filepath.Join(folder, spelling); strings.Trim(spelling, "*?./") != "" {
					matches, _ := filepath.Glob(pattern) // A word need not be a valid pattern.
					files = append(files, slices.DeleteFunc(matches, func(path string) bool { return !isScript(path) })...)
				}
			}
		}
	}
	files = slices.DeleteFunc(files, func(path string) bool { return !isRegular(path) })
	slices.Sort(files)
	return slices.Compact(files)
}

func expand(word string) string {
	if rest, ok := strings.CutPrefix(word, "~/"); ok {
		word = "$HOME/" + rest
	}
	return os.ExpandEnv(word)
}

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && !strings.HasPrefix(path, "/dev/std") && !strings.HasPrefix(path, "/dev/fd/")
}

// isScript tells code from a file that a command may itself be writing, such as its log.
func isScript(path string) bool {
	if !isRegular(path) {
		return false
	}
	if slices.Contains(strings.Fields(".awk .bash .jar .jq .js .lua .php .pl .py .R .rb .sed .sh"), filepath.Ext(path)) {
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

// shellWords splits as sh does, with no expansion, and leaves out where output is redirected to.
func shellWords(command string) []string {
	var words []string
	var word []byte
	var quote byte
	isTarget := false
	endWord := func() {
		if len(word) > 0 {
			if !isTarget {
				words = append(words, string(word))
			}
			word, isTarget = nil, false
		}
	}
	for i := 0; i < len(command); i++ {
		switch c := command[i]; {
		case c == '\\' && quote != '\'' && i+1 < len(command):
			i++
			word = append(word, command[i])
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		case quote == 0 && strings.IndexByte(" \t\n|&;<>()`", c) >= 0:
			endWord()
			isTarget = isTarget || c == '>'
		default:
			word = append(word, c)
		}
	}
	endWord()
	return words
}
