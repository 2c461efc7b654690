package input

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mapreduce/mr/internal/base/disk"
	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/base/names"
	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/data/inflate"
)

// Stdin is the name of standard input.
const Stdin = "-"

// ErrIsOutput is the fault of an input that the job would replace.
var ErrIsOutput = errors.New("it is also this job's output; choose another name with -o")

// ErrIsStream is the fault of an input that only this process could read.
var ErrIsStream = errors.New("it is a pipe or a device, which other machines cannot read; save it to a file first")

// A Lister expands the user's arguments to files.
type Lister struct {
	// SpoolDir gets a copy of each stream, since tasks may read an input twice.
	// If it is empty, streams are refused.
	SpoolDir string
	// Heads, if set, makes that a copy of only the start of a pipe.
	Heads *Heads
	// Outputs are the files and folders that no input may be.
	Outputs []fs.FileInfo
	// Encoding is that of -encoding.
	Encoding string
	// ForUpdate says that the job will run again when the files have grown.
	ForUpdate bool

	listing Listing
	linked  []bool // for each file: it was found in a folder, by way of a symbolic link
}

// A Listing is the files to read, in order, and what the user should know about them.
type Listing struct {
	Files []File
	// PassedOver names what a folder holds that will not be read.
	PassedOver []string
	// Warnings are sentences about files that may not be what the user meant.
	Warnings []string
}

// CheckExist fails for the first argument that names nothing.
func CheckExist(args []string) error {
	for _, name := range args {
		if _, err := os.Stat(Expand(name)[0]); err != nil && name != Stdin {
			return blame(name, err)
		}
	}
	return nil
}

// IsStream reports whether an argument can be read only once, and so needs a SpoolDir.
func IsStream(name string) bool {
	info, err := os.Stat(name)
	return name == Stdin || err == nil && !info.IsDir() && (!info.Mode().IsRegular() || info.Size() == 0)
}

// List returns the files in order, having checked that each can be read. An argument that names nothing may be
// a pattern.
func (l *Lister) List(ctx context.Context, args []string) (Listing, error) {
	for _, arg := range args {
		for _, name := range Expand(arg) {
			if _, err := l.Add(ctx, name); err != nil {
				return Listing{}, err
			}
		}
	}
	return l.Finish(), nil
}

// Add lists one argument, and returns its files, which the caller may amend until the next call.
func (l *Lister) Add(ctx context.Context, name string) (added []File, err error) {
	before := len(l.listing.Files)
	if name == Stdin {
		err = l.addStdin(ctx)
	} else {
		err = l.add(ctx, name, nil)
	}
	return l.listing.Files[before:], err
}

func (l *Lister) addStdin(ctx context.Context) error {
	info, err := os.Stdin.Stat()
	if err == nil && slices.ContainsFunc(l.Outputs, func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
		return blame(Stdin, ErrIsOutput)
	}
	if l.Heads != nil {
		return l.addHead(ctx, Stdin, func() (*os.File, error) { return os.Stdin, nil })
	}
	return l.spool(Stdin, os.Stdin)
}

// Include adds a file that was listed in some other way.
func (l *Lister) Include(f File) {
	l.listing.Files = append(l.listing.Files, f)
	l.linked = append(l.linked, false)
}

// PassesOver reports whether an entry of a folder is hidden, and if so notes it.
func (l *Lister) PassesOver(name string) bool {
	base := filepath.Base(name)
	isOurs := base == names.State || base == names.Success ||
		strings.HasPrefix(base, names.ScratchPrefix) || strings.HasPrefix(base, names.FileStatePrefix)
	if IsHidden(base) && !isOurs {
		l.listing.PassedOver = append(l.listing.PassedOver, name)
	}
	return IsHidden(base)
}

// Finish returns the listing. It leaves out a symbolic link found in a folder if the link's target is read anyway.
func (l *Lister) Finish() Listing {
	direct, seen := map[string]bool{}, map[string]bool{}
	for i, f := range l.listing.Files {
		direct[f.Path] = direct[f.Path] || !l.linked[i]
	}
	all := Listing{PassedOver: l.listing.PassedOver, Files: make([]File, 0, len(l.listing.Files))}
	for i, f := range l.listing.Files {
		if l.linked[i] && (direct[f.Path] || seen[f.Path]) {
			all.PassedOver = append(all.PassedOver, f.Name)
			continue
		}
		if seen[f.Path] {
			all.Warnings = append(all.Warnings,
				display.Line(f.Name)+" is among the inputs more than once, and is read each time")
		}
		if f.Size == 0 && compressionByName(f.Name) != "" {
			all.Warnings = append(all.Warnings,
				display.Line(f.Name)+" has 0 bytes, which no compressor writes; "+
					"it is read as empty, but may be a copy that failed")
		}
		all.Files = append(all.Files, f)
		seen[f.Path] = true
	}
	return all
}

// add lists a file or a folder, which was reached through the folders in parents.
func (l *Lister) add(ctx context.Context, name string, parents []fs.FileInfo) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	info, err := os.Stat(name)
	if err != nil {
		return blame(name, err)
	}
	isSame := func(other fs.FileInfo) bool { return os.SameFile(info, other) }
	switch {
	case slices.ContainsFunc(l.Outputs, isSame):
		return blame(name, ErrIsOutput)
	case slices.ContainsFunc(parents, isSame):
		return blame(name, errors.New("it links to a folder that holds it"))
	case info.IsDir():
		return l.addFolder(ctx, name, append(parents, info))
	case !info.Mode().IsRegular() && len(parents) > 0:
		return blame(name, errors.New("it is in an input folder, but is not a regular file"))
	case !info.Mode().IsRegular() && l.Heads != nil:
		return l.addHead(ctx, name, func() (*os.File, error) { return os.Open(name) })
	}
	return l.addFile(name, info)
}

func (l *Lister) addFolder(ctx context.Context, name string, parents []fs.FileInfo) error {
	entries, err := os.ReadDir(name)
	if err != nil {
		return blame(name, err)
	}
	if err := CheckFinished(name, func(want string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == want })
	}); err != nil {
		return err
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return CompareNames(a.Name(), b.Name()) })
	for _, entry := range entries {
		child := strings.TrimSuffix(name, "/") + "/" + entry.Name()
		before := len(l.linked)
		if l.PassesOver(child) {
			continue
		}
		if err := l.add(ctx, child, parents); err != nil {
			return err
		}
		for i := before; i < len(l.linked) && entry.Type() == fs.ModeSymlink; i++ {
			l.linked[i] = true
		}
	}
	return nil
}

func (l *Lister) addFile(name string, info fs.FileInfo) error {
	if !info.Mode().IsRegular() && l.SpoolDir == "" {
		return blame(name, ErrIsStream) // To open a FIFO would wait for its writer.
	}
	file, err := os.Open(name)
	if err != nil {
		return blame(name, err)
	}
	defer file.Close() // only read
	// A name such as /dev/stdin means another file in a worker, and a file in
	// /proc has text but no size.
	path, err := sys.RealPath(name)
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 && hasData(file) {
		return l.spool(name, file)
	}
	if l.SpoolDir != "" && isPackedParquet(name, file) {
		return l.unpack(name, file)
	}
	if path == name {
		path = name // One copy serves as both.
	}
	return l.describe(File{Name: name, Path: path}, file)
}

// isPackedParquet reports whether a file is Parquet within gzip, as -o NAME.parquet.gz writes.
func isPackedParquet(name string, file *os.File) bool {
	if !hasExtension(name, ".parquet.gz") {
		return false
	}
	head := make([]byte, len(inflate.Magic))
	_, err := file.ReadAt(head, 0)
	return err == nil && string(head) == inflate.Magic
}

// unpack lists a decompressed copy of a file, for a format that cannot be read from start to end.
func (l *Lister) unpack(name string, file *os.File) error {
	plain, err := gzipped.open(file)
	if err != nil {
		return blame(name, err)
	}
	return errors.Join(l.spool(name, plain), plain.Close())
}

func hasData(file *os.File) bool {
	n, _ := file.ReadAt(make([]byte, 1), 0)
	return n > 0
}

func (l *Lister) spool(name string, stream io.Reader) error {
	if l.SpoolDir == "" {
		return blame(name, ErrIsStream)
	}
	if err := disk.MakePrivate(l.SpoolDir); err != nil {
		return err
	}
	file, err := os.CreateTemp(l.SpoolDir, "input-")
	if err != nil {
		return err
	}
	hash := sha256.New()
	if _, err = io.Copy(io.MultiWriter(file, hash), stream); err != nil {
		err = &Error{Name: name, Err: fmt.Errorf("copy it to the scratch folder: %w", err)}
	} else {
		err = l.describe(File{Name: name, Path: file.Name(), Hash: hex.EncodeToString(hash.Sum(nil))}, file)
	}
	return errors.Join(err, file.Close())
}

// describe completes f from the open file, and adds it to the list.
func (l *Lister) describe(f File, file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return blame(f.Name, err)
	}
	f.Size = info.Size()
	f.ModTime = info.ModTime().UnixNano()
	f.ChangeTime = sys.ChangeTime(info)
	f.Inode = sys.Inode(info)
	// A file system's clock ticks every few milliseconds, or every two seconds if it keeps no fractions.
	tick := 20 * time.Millisecond
	if f.ChangeTime%int64(time.Millisecond) == 0 {
		tick += 2 * time.Second
	}
	if f.Hash == "" { // Nobody else has the copy of a stream.
		f.TimesMayLie = time.Since(time.Unix(0, f.ChangeTime)) < tick || sys.IsInMemory(file)
		f.Writers = sys.WritersOf(file)
		f.MayGrow = l.ForUpdate || f.Writers == sys.SomeWriters
	}
	if f.Ends, err = checksumEnds(file, f.Size); err != nil {
		return blame(f.Name, err)
	}
	err = f.Sniff(file, l.Encoding)
	l.Include(f)
	return err
}

// CheckFinished refuses the output folder of a job that has not succeeded, which would read as no lines or too few.
func CheckFinished(folder string, holds func(name string) bool) error {
	if holds(names.State) && !holds(names.Success) {
		return blame(folder, errors.New("it is the output folder of a job that has not succeeded; see mr status"))
	}
	return nil
}

// IsHidden reports whether a name found in an input folder is passed over.
func IsHidden(name string) bool { return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") }

// CompareNames orders names naturally: runs of digits compare as numbers.
func CompareNames(a, b string) int {
	const digits = "0123456789"
	x, y := a, b
	for x != "" && y != "" {
		xRest := strings.TrimLeft(x, digits)
		yRest := strings.TrimLeft(y, digits)
		order := 0
		if len(xRest) < len(x) && len(yRest) < len(y) {
			m := strings.TrimLeft(x[:len(x)-len(xRest)], "0")
			n := strings.TrimLeft(y[:len(y)-len(yRest)], "0")
			order = cmp.Or(cmp.Compare(len(m), len(n)), cmp.Compare(m, n))
			x = xRest
			y = yRest
		} else {
			order = cmp.Compare(x[0], y[0])
			x = x[1:]
			y = y[1:]
		}
		if order != 0 {
			return order
		}
	}
	return cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(a, b))
}
