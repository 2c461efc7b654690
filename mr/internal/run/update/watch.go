package update

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"hash"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/base/names"
	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/state/journal"
	"mapreduce/mr/internal/task/job"
)

const (
	// mostHashed limits the bytes hashed for one watched file or folder. A file that would exceed the limit is
	// identified by its size and times alone.
	mostHashed = 64 << 20
	// A folder with more than mostWalked entries always counts as changed.
	mostWalked = 10_000
)

// Mentions returns the files that a job's commands may read, given its parameters.
type Mentions func(params map[string]string) []string

// Watch returns checksums of what shapes a job's result beside its input, its code and its flags: this program,
// the time zone, and the files that the code or a parameter names. Each key is the phrase that names the thing in
// a message, and never holds a parameter's value. mentions may be nil.
func Watch(code job.Code, params map[string]string, mentions Mentions) (map[string]string, error) {
	self, err := sys.ExecutableHash()
	if err != nil {
		return nil, fmt.Errorf("the program that runs the job cannot be read, for a later run to compare: %w", err)
	}
	watched := map[string]string{"the program that runs the job": self}
	if !code.IgnoresZone {
		zone, _ := os.ReadFile("/etc/localtime") // Without it, the zone is UTC.
		watched["the time zone"] = fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(zone, os.Getenv("TZ"))))
	}
	seen := map[string]bool{}
	add := func(label, name string) {
		// A pattern or a separator such as . or / is not meant as a folder.
		if info, err := os.Stat(name); err == nil && strings.Trim(name, "./") != "" && !seen[name] {
			watched[label] += identify(name, info)
			seen[name] = true
		}
	}
	for _, file := range code.Files {
		add("the file "+strconv.Quote(file.Name), file.Name)
	}
	for _, param := range slices.Sorted(maps.Keys(params)) {
		add("what -param "+display.Line(param)+" names", params[param])
	}
	if mentions != nil {
		for _, name := range mentions(nil) {
			add("the file "+strconv.Quote(name), name)
		}
		for _, name := range mentions(params) {
			add("a file that a command names by way of a -param", name)
		}
	}
	return watched, nil
}

// WatchSides adds a checksum of each side input to the map that [Watch] returned. Any task may read a side input, so
// a change to one reruns every task.
func WatchSides(watched map[string]string, sides []input.File) {
	for _, file := range sides {
		contents := file.Hash
		if contents == "" {
			contents = rand.Text()
			if info, err := os.Stat(file.Path); err == nil {
				contents = identify(file.Path, info)
			}
		}
		label := "the side input " + strconv.Quote(file.Tag)
		if file.FromStep {
			label = "what it holds from an earlier step"
		}
		watched[label] = fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%s %q %q %s", watched[label], file.Tag, file.Name, contents)))
	}
}

// identify returns a checksum of a file or a folder. For one that it cannot read in full, it returns random text,
// so that it always counts as changed.
func identify(name string, info fs.FileInfo) string {
	s := summer{Hash: sha256.New(), bytesLeft: mostHashed, entriesLeft: mostWalked}
	if !s.add(name, info) {
		return rand.Text()
	}
	return fmt.Sprintf("%x", s.Sum(nil))
}

// A summer hashes files and folders, up to a limit on the work.
type summer struct {
	hash.Hash
	bytesLeft   int64
	entriesLeft int
}

// add hashes a file, or a folder and its contents, and reports whether it could cover everything.
func (s *summer) add(name string, info fs.FileInfo) bool {
	switch {
	case info.IsDir():
		return s.addFolder(name)
	case !info.Mode().IsRegular():
		return info.Mode()&fs.ModeCharDevice != 0 // such as /dev/null
	case info.Size() > s.bytesLeft:
		file := input.File{Path: name, ChangeTime: sys.ChangeTime(info), Writers: sys.UnknownWriters}
		file.ExposeStores()
		fmt.Fprintln(s, job.NewStamp(name))
		return true
	}
	s.bytesLeft -= info.Size()
	sum, err := sys.HashFile(name)
	fmt.Fprintf(s, "%q %s\n", name, sum)
	return err == nil
}

// addFolder hashes a folder's contents, and reports whether it could cover everything. It skips .mr-job and _SUCCESS,
// which can change while a job's result stays the same.
func (s *summer) addFolder(folder string) bool {
	entries, err := os.ReadDir(folder)
	s.entriesLeft -= len(entries)
	if err != nil || s.entriesLeft < 0 {
		return false
	}
	for _, entry := range entries {
		path := folder + "/" + entry.Name()
		info, err := os.Stat(path)
		if err == nil && entry.Name() != names.State && entry.Name() != names.Success && !s.add(path, info) {
			return false
		}
	}
	return true
}

// Rewritten returns an input whose bytes differ from what the finished maps of a stored job read, or nil. The
// files' sizes and times already match that job's, so it reads only those whose times cannot be trusted.
func Rewritten(ctx context.Context, past *journal.State, files []input.File) *input.File {
	for id, result := range past.Finished {
		for i, seen := range result.Seen {
			piece := past.Header.Maps[id.Index][i]
			if past.Header.Inputs[piece.File].Stat.TimesMayLie && !files[piece.File].StillHas(ctx, piece.Start, seen) {
				return &files[piece.File]
			}
		}
	}
	return nil
}
