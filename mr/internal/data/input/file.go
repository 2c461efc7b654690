// Package input turns what the user named into files, files into splits, and
// splits into text.
package input

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"time"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/base/names"
	"mapreduce/mr/internal/base/sys"
)

// A File is an input as it was when it was listed.
type File struct {
	Name    string // as the user typed it, which is what Map sees
	Path    string // where a worker finds it
	Size    int64  // bytes appended after the listing are not read
	ModTime int64  // in Unix nanoseconds
	// ChangeTime is the file's ctime, or 0 if unknown. It reveals a rewrite that
	// preserved the size and the modification time, as cp -p does.
	ChangeTime int64
	// TimesMayLie says that a later change might not update ChangeTime, so only checksums can show that the file
	// is unchanged. This happens just after a change, until the file system's clock ticks, and always on a tmpfs.
	TimesMayLie bool
	Writers     sys.Writers
	Inode       uint64
	Ends        uint32 // checksum of the first and last bytes, which tells growth from rewriting
	Hash        string // a hash of the contents, set only for a spooled stream or a step's output
	// Tag says which of a job's inputs the file belongs to, where the job has several.
	Tag string
	// FromStep says that the file is the output of an earlier step of a flow.
	FromStep bool
	// IsCut says that the file is only the start of a stream; see [Heads].
	IsCut bool

	Compression Compression
	Encoding    string // the character encoding that iconv must convert the file from, if any
	// MayGrow says that the file is expected to grow before a later run, so a
	// half-written last line can be left for that run.
	MayGrow bool
	// Layout, if set, is the file's layout as package record detected it, so that each map need not detect it again.
	Layout string
	// NotText, if set, says why the file cannot be read as text. Only a job that takes whole files may then read it.
	NotText string
	// Columnar says that the file is not text, but stores records by column. A job that takes records may read it.
	Columnar bool
}

// Identity is equal for two listings only if the file looks unchanged.
func (f File) Identity() string {
	if f.Hash != "" {
		return f.Hash
	}
	return fmt.Sprintf("%d bytes, modified %d, ends %08x", f.Size, f.ModTime, f.Ends)
}

// IsResultPart reports whether the file is named like a part file of a job's output.
func (f File) IsResultPart() bool { return strings.HasPrefix(path.Base(f.Name), names.PartPrefix) }

// CheckText fails for a file that can be read neither as lines nor as records.
func (f File) CheckText() error {
	if f.Columnar {
		return nil
	}
	return f.checkLines()
}

func (f File) checkLines() error {
	if f.NotText == "" {
		return nil
	}
	return blame(f.Name, errors.New(f.NotText))
}

// LooksUnchanged reports whether the file's size and change time are still as listed.
// It does not read the file, and assumes that a file with a Hash is unchanged.
func (f File) LooksUnchanged() bool {
	if f.Hash != "" {
		return true // A change to a stream shows only when the stream is read again.
	}
	info, err := os.Stat(f.Name)
	return err == nil && info.Size() == f.Size && sys.ChangeTime(info) == f.ChangeTime
}

// ExposeStores makes sure that a later write through mmap updates the file's timestamps.
// Only the first write to a clean page updates them, so ExposeStores syncs the file if a
// process may still have dirty pages of it mapped. If the sync fails, it sets TimesMayLie.
func (f *File) ExposeStores() {
	const longestDirty = time.Hour // Linux writes a dirty page out after half a minute, unless it is tuned.
	if f.Writers == sys.NoWriters || f.Writers == sys.UnknownWriters && time.Since(time.Unix(0, f.ChangeTime)) > longestDirty {
		return
	}
	file, err := os.Open(f.Path)
	if err != nil || errors.Join(file.Sync(), file.Close()) != nil {
		f.TimesMayLie = true
	}
}

// An Error is a problem with one input file. Retrying the task would fail in the same way.
type Error struct {
	Name string
	At   string // the file name and position of the bad record, if one record is at fault
	Err  error
}

func (e *Error) Error() string {
	if e.At != "" {
		return "bad record at " + e.At + "\n" + e.Err.Error()
	}
	return "input " + display.Line(e.Name) + ": " + e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

func blame(name string, err error) error {
	if err == nil {
		return nil
	}
	if pathErr, ok := err.(*fs.PathError); ok {
		err = pathErr.Err // Error prints the file's name, so drop the PathError's copy.
	}
	return &Error{Name: name, Err: err}
}

// A Store is where listed files are read from.
type Store interface {
	// Open fails if the file is no longer the one that was listed.
	Open(File) (Handle, error)
}

// A Handle is an open file. Close fails if the file changed while it was open.
type Handle interface {
	io.ReaderAt
	io.Closer
}

// Disk is the Store of this machine's files.
type Disk struct{}

var (
	errShortened = errors.New("the file was shortened while the job ran")
	errReplaced  = errors.New("the file was replaced while the job ran")
	errRewritten = errors.New("the file was modified while the job ran")
	errTouched   = errors.New("the file was modified while the job ran, or its mode, owner or links were")
)

type diskHandle struct {
	*os.File
	listed File
}

// Open implements Store.
func (Disk) Open(f File) (Handle, error) {
	file, err := os.Open(f.Path)
	if err != nil {
		return nil, err
	}
	h := diskHandle{file, f}
	if err := h.checkUnchanged(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return h, nil
}

// HasGrown reports whether a file of this machine is longer than when it was listed.
func (f File) HasGrown() bool {
	info, err := os.Stat(f.Path)
	return err == nil && info.Size() > f.Size
}

func (h diskHandle) Close() error { return errors.Join(h.checkUnchanged(), h.File.Close()) }

func (h diskHandle) checkUnchanged() error {
	info, err := os.Stat(h.listed.Path)
	switch {
	case err != nil:
		return err
	case sys.Inode(info) != h.listed.Inode:
		return errReplaced
	case info.Size() < h.listed.Size:
		return errShortened
	case info.Size() == h.listed.Size && info.ModTime().UnixNano() != h.listed.ModTime:
		return errRewritten
	case info.Size() == h.listed.Size && sys.ChangeTime(info) != h.listed.ChangeTime:
		return errTouched
	case info.Size() > h.listed.Size:
		ends, err := checksumEnds(h.File, h.listed.Size)
		if err == nil && ends != h.listed.Ends {
			return errRewritten
		}
		return err
	}
	return nil
}

func checksumEnds(r io.ReaderAt, size int64) (uint32, error) {
	buf := make([]byte, min(size, 4096))
	var sum uint32
	for _, offset := range []int64{0, size - int64(len(buf))} {
		if _, err := r.ReadAt(buf, offset); err != nil {
			return 0, err
		}
		sum = crc32.Update(sum, crc32.IEEETable, buf)
	}
	return sum, nil
}
