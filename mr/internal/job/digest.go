package job

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// maxHashedFile is the size past which a named file is known by size and time alone.
const maxHashedFile = 64 << 20

// ComputeDigest sets Digest from the commands and the files that their words name.
func (c *Commands) ComputeDigest() error {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %q %q\n", c.Mapper, c.Combiner, c.Reducer)
	for _, word := range c.Words() {
		path := os.ExpandEnv(word)
		if rest, ok := strings.CutPrefix(path, "~/"); ok {
			path = os.Getenv("HOME") + "/" + rest
		}
		paths := []string{path}
		if program, err := exec.LookPath(path); err == nil && program != path {
			paths = append(paths, program)
		}
		for _, path := range paths {
			identity, err := fileIdentity(path)
			if err != nil {
				return err
			}
			fmt.Fprintf(hash, "%q %s\n", word, identity)
		}
	}
	c.Digest = hex.EncodeToString(hash.Sum(nil))
	return nil
}

// fileIdentity is empty for what is not a regular file that may be read.
func fileIdentity(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 || strings.HasPrefix(path, "/dev/") {
		return "", nil
	}
	if info.Size() > maxHashedFile {
		return fmt.Sprint(info.Size(), info.ModTime().UnixNano()), nil
	}
	sum, err := hashFile(path)
	if os.IsPermission(err) {
		return "", nil
	}
	return sum, err
}

// Words returns the words of the commands that may name a file they read.
func (c *Commands) Words() []string {
	var names []string
	for _, word := range shellWords(c.Mapper + "\n" + c.Combiner + "\n" + c.Reducer) {
		names = append(names, word)
		if _, value, isOption := strings.Cut(word, "="); isOption {
			names = append(names, value)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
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
