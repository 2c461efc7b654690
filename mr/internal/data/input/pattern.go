package input

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// AnyFolders is the part of a pattern that stands for any number of folders, or for none.
const AnyFolders = "**"

// Expand returns the paths that a pattern matches, in order. It returns the name itself if that exists, or
// nothing matches.
func Expand(name string) []string {
	if _, err := os.Lstat(name); err == nil {
		return []string{name}
	}
	matches := match(name)
	if len(matches) == 0 {
		return []string{name}
	}
	slices.SortFunc(matches, CompareNames)
	return slices.Compact(matches)
}

func match(pattern string) (matches []string) {
	parts := strings.Split(pattern, "/")
	at := slices.Index(parts, AnyFolders)
	if at < 0 {
		matches, _ = filepath.Glob(pattern) // A name need not be a valid pattern.
		return slices.DeleteFunc(matches, func(m string) bool { return MatchesHidden(pattern, m) })
	}
	tops, rest := []string{"."}, strings.Join(parts[at+1:], "/")
	if at > 0 {
		tops = match(filepath.Clean(strings.Join(parts[:at], "/") + "/"))
	}
	if rest == "" {
		return tops // A folder is read with all that is below it.
	}
	for _, top := range tops {
		matches = append(matches, matchBelow(top, rest, nil)...)
	}
	// A folder that matches is read whole, so what matches within it would be read twice.
	isMatch := map[string]bool{}
	for _, m := range matches {
		isMatch[m] = true
	}
	return slices.DeleteFunc(matches, func(m string) bool {
		for ; m != filepath.Dir(m); m = filepath.Dir(m) {
			if isMatch[filepath.Dir(m)] {
				return true
			}
		}
		return false
	})
}

var wildcards = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)

// matchBelow returns the matches of a pattern in a folder and in all those below it. A folder that cannot be read is
// returned as a match, so that listing it reports the cause.
func matchBelow(folder, pattern string, parents []fs.FileInfo) []string {
	info, err := os.Stat(folder)
	if err != nil || !info.IsDir() || slices.ContainsFunc(parents, func(p fs.FileInfo) bool { return os.SameFile(p, info) }) {
		return nil
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return []string{folder}
	}
	matches := match(filepath.Join(wildcards.Replace(folder), pattern))
	for _, entry := range entries {
		if !entry.Type().IsRegular() && !IsHidden(entry.Name()) {
			matches = append(matches, matchBelow(filepath.Join(folder, entry.Name()), pattern, append(parents, info))...)
		}
	}
	return matches
}

// MatchesHidden reports whether a wildcard stands for a hidden name, at any depth.
func MatchesHidden(pattern, match string) bool {
	pattern = path.Clean(pattern)
	for ; pattern != path.Dir(pattern); pattern, match = path.Dir(pattern), path.Dir(match) {
		if IsHidden(path.Base(match)) && !IsHidden(path.Base(pattern)) {
			return true
		}
	}
	return false
}
