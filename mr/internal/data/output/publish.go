package output

import (
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mapreduce/mr/internal/base/disk"
	"mapreduce/mr/internal/base/names"
)

var partPattern = regexp.MustCompile(`^mr-out-(0|[1-9][0-9]*)(\.gz)?$`)

// gzipComment marks a compressed part as the engine's, as opposed to one that a user compressed and keeps
// beside the result.
const gzipComment = "mr-out"

// PartName returns the published name of output n.
func PartName(n int, compressed bool) string {
	if compressed {
		return names.PartPrefix + strconv.Itoa(n) + ".gz"
	}
	return names.PartPrefix + strconv.Itoa(n)
}

// IsResult reports whether a name in an output folder belongs to a result.
func IsResult(name string) bool { return name == names.Success || partPattern.MatchString(name) }

// A Volume is the file system that holds an output folder.
type Volume interface {
	// List returns the names in a folder, or else FolderInTheWay.
	List(dir string) ([]string, error)
	// Holds reports whether a part is still as it was written.
	Holds(Part) bool
	Remove(path string) error
	Rename(from, to string) error
	// WriteFile creates a file, durably.
	WriteFile(path string, data []byte) error
	// Sync makes the changes to a folder's names durable.
	Sync(dir string) error
}

// FolderInTheWay is the error for a folder with a result's name, which would stop a publication halfway.
func FolderInTheWay(path string) error {
	return fmt.Errorf("%s is a folder, where an output file would go", path)
}

// Results returns the names in dir that belong to a result, _SUCCESS first.
func Results(v Volume, dir string) ([]string, error) {
	listed, err := v.List(dir)
	listed = slices.DeleteFunc(listed, func(name string) bool { return !IsResult(name) })
	slices.Sort(listed)
	return listed, err
}

// Existing returns a folder of this machine and the result in it, none of which may be an input.
func Existing(v Volume, dir string) ([]fs.FileInfo, error) {
	listed, err := Results(v, dir)
	var infos []fs.FileInfo
	for _, name := range append(listed, ".") {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil {
			infos = append(infos, info)
		}
	}
	return infos, err
}

// A Publication is a whole result that is ready to replace the one in Dir.
type Publication struct {
	Dir string
	// Parts are the paths of the outputs in order, on the same file system as
	// Dir. After an interruption, some may be published paths already.
	Parts      []string
	Compressed bool
	Summary    []byte
	// TempPath is where the summary is written first.
	TempPath string
	// Access holds the permissions of the old result, which the new one inherits.
	Access ResultAccess
}

// Publish moves the new result into Dir in place of the old one. If it is interrupted after any step, the folder
// holds the old result, or the new one, or no _SUCCESS. It never holds parts of both results.
func (p Publication) Publish(v Volume) error {
	if err := v.WriteFile(p.TempPath, p.Summary); err != nil {
		return err
	}
	if err := cmp.Or(p.Access.Summary, p.Access.Parts).Grant(p.TempPath); err != nil {
		return err
	}
	for _, path := range p.Parts {
		if err := p.Access.Parts.Grant(path); err != nil {
			return err
		}
	}
	if err := p.removeOld(v); err != nil {
		return err
	}
	for n, path := range p.Parts {
		if final := p.Dir + "/" + PartName(n, p.Compressed); path != final {
			if err := v.Rename(path, final); err != nil {
				return err
			}
		}
	}
	if err := v.Sync(p.Dir); err != nil {
		return err
	}
	if err := v.Rename(p.TempPath, p.Dir+"/"+names.Success); err != nil {
		return err
	}
	return v.Sync(p.Dir)
}

func (p Publication) removeOld(v Volume) error {
	listed, err := Results(v, p.Dir)
	if err != nil || len(listed) == 0 {
		return err
	}
	ours := map[string]bool{}
	for _, path := range p.Parts {
		ours[path] = true
	}
	for _, name := range listed {
		if path := p.Dir + "/" + name; !ours[path] {
			err = v.Remove(path)
		}
		if err == nil && name == names.Success {
			err = v.Sync(p.Dir)
		}
		if err != nil {
			return err
		}
	}
	return v.Sync(p.Dir)
}

// Local is the Volume of this machine's files.
type Local struct {
	disk.Disk
	// Compressed says that the new result is gzipped. Every mr-out-N.gz then counts as part of the old result, even
	// one that the user made.
	Compressed bool
}

// List implements Volume.
func (v Local) List(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var listed []string
	for _, entry := range entries {
		isGzipPart := IsResult(entry.Name()) && strings.HasSuffix(entry.Name(), ".gz")
		if isGzipPart && !v.Compressed && !isOurGzip(filepath.Join(dir, entry.Name())) {
			continue
		}
		if entry.IsDir() && IsResult(entry.Name()) {
			return nil, FolderInTheWay(filepath.Join(dir, entry.Name()))
		}
		listed = append(listed, entry.Name())
	}
	return listed, err
}

func isOurGzip(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close() // only read
	zipped, err := gzip.NewReader(file)
	return err == nil && zipped.Comment == gzipComment
}

// Sync implements Volume.
func (v Local) Sync(dir string) error { return v.SyncDir(dir) }

// WriteFile implements Volume.
func (v Local) WriteFile(path string, data []byte) error {
	file, err := v.CreateOutput(path)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return cmp.Or(err, file.Sync(), file.Close())
}
