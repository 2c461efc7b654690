package output

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"mapreduce/mr/internal/base/disk"
	"mapreduce/mr/internal/base/names"
	"mapreduce/mr/internal/base/sys"
)

// A File is a result that is one file, and not a folder of parts. The zero File is none.
type File struct {
	Name string // as the user wrote it
	Path string // with any symbolic link followed
	// Format is the one that the name implies, unless the user has chosen a variant of it.
	Format Format
	Gzip   bool
}

var formatsByExtension = map[string]Format{".csv": CSV, ".tsv": TSV, ".json": JSON, ".jsonl": JSONL, ".parquet": Parquet}

// FileNamed reports whether the name of an output stands for one file. That of an existing folder does not.
func FileNamed(name string) (_ File, ok bool) {
	plain, zipped := strings.CutSuffix(strings.ToLower(name), ".gz")
	format, ok := formatsByExtension[filepath.Ext(plain)]
	if info, err := os.Stat(name); !ok || err == nil && info.IsDir() {
		return File{}, false
	}
	f := File{Name: name, Path: name, Format: format, Gzip: zipped}
	if _, err := os.Readlink(name); err == nil {
		target, _ := sys.RealPath(name) // A link to nothing is replaced itself.
		f.Path = cmp.Or(target, name)
	}
	return f, true
}

// Folder returns the hidden output folder beside the file, in which its job works.
func (f File) Folder() string {
	dir, base := filepath.Split(f.Path)
	return dir + names.FileStatePrefix + base
}

// Existing returns the file if it is there already, and so must not be an input.
func (f File) Existing() []fs.FileInfo {
	info, err := os.Stat(f.Path)
	if err != nil {
		return nil
	}
	return []fs.FileInfo{info}
}

// Publish puts all that write gives in the file, or else leaves the file as it was. It writes at tempPath first, which
// must be on the same file system. A file that is replaced hands on its mode. Unless replaces is set, one that exists
// gives an error that matches [fs.ErrExist].
func (f File) Publish(d disk.Disk, tempPath string, replaces bool, write func(io.Writer) error) (err error) {
	temp, err := d.CreateOutput(tempPath)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.Remove(tempPath)) }()
	err = f.fill(temp, write)
	if err == nil {
		err = temp.Sync()
	}
	if err := cmp.Or(err, temp.Close()); err != nil {
		return err
	}
	for _, old := range f.Existing() {
		if !replaces {
			return fs.ErrExist
		}
		if err := (&Access{old.Mode().Perm(), sys.Group(old)}).Grant(tempPath); err != nil {
			return err
		}
	}
	if err := f.place(d, tempPath, replaces); err != nil {
		return err
	}
	dir, _ := filepath.Split(f.Path)
	return d.SyncDir(cmp.Or(dir, "."))
}

func (f File) fill(w io.Writer, write func(io.Writer) error) error {
	if !f.Gzip {
		return write(w)
	}
	out := bufio.NewWriterSize(w, writeSize)
	zipper, _ := gzip.NewWriterLevel(out, gzip.BestSpeed) // The level is valid.
	return cmp.Or(write(zipper), zipper.Close(), out.Flush())
}

// place gives the file its name. A link, unlike a rename, fails if the name has just been taken.
func (f File) place(d disk.Disk, tempPath string, replaces bool) error {
	if !replaces {
		if err := d.Link(tempPath, f.Path); err == nil || errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return d.Rename(tempPath, f.Path) // Some file systems have no links.
}
