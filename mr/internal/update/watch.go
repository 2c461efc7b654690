package update

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"mapreduce/mr/internal/job"
	"mapreduce/mr/internal/jobdir"
	"mapreduce/mr/internal/sys"
)

const (
	// A file larger than mostHashed is known by its size and times alone.
	mostHashed = 64 << 20
	// A folder with more than mostWalked entries always counts as changed.
	mostWalked = 10_000
)

// Watch sums up what shapes a job's result beside its input, its code and its flags:
// this program, the files of its code, and those of the names that exist. Each is under the words that name it in a message.
func Watch(traits job.Traits, names []string) (map[string]string, error) {
	self, err := sys.ExecutableHash()
	if err != nil {
		return nil, fmt.Errorf("an update compares the program that runs it, which cannot be read: %w", err)
	}
	watched := map[string]string{"the program that runs the job": self}
	add := func(name string) {
		// A pattern or a separator such as . or / is not meant as a folder.
		if info, err := os.Stat(name); err == nil && strings.Trim(name, "./") != "" {
			watched["the file "+strconv.Quote(name)] = identify(name, info)
		}
	}
	for _, file := range traits.Files {
		add(file.Name)
	}
	for _, name := range names {
		add(name)
	}
	return watched, nil
}

// identify returns the same again only if the contents are the same. Of what cannot be read, it never does.
func identify(name string, info fs.FileInfo) string {
	switch {
	case info.IsDir():
		return identifyFolder(name)
	case info.Mode()&fs.ModeCharDevice != 0: // such as /dev/null
		return "a device"
	case info.Mode().IsRegular() && info.Size() > mostHashed:
		return fmt.Sprint(job.NewStamp(name))
	case info.Mode().IsRegular():
		if sum, err := sys.HashFile(name); err == nil {
			return sum
		}
	}
	return rand.Text()
}

// identifyFolder passes over what a job keeps beside its result, which changes though the result does not.
func identifyFolder(root string) string {
	hash := sha256.New()
	for folders, entries := []string{root}, 0; len(folders) > 0; folders = folders[1:] {
		children, err := os.ReadDir(folders[0])
		if entries += len(children); err != nil || entries > mostWalked {
			return rand.Text()
		}
		for _, child := range children {
			path := folders[0] + "/" + child.Name()
			switch info, err := os.Stat(path); {
			case child.Name() == jobdir.Name || child.Name() == jobdir.SuccessName || err != nil:
			case info.IsDir():
				folders = append(folders, path)
			default:
				fmt.Fprintf(hash, "%q %s\n", path, identify(path, info))
			}
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}
