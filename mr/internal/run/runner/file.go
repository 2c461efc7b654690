package runner

// A job whose result is one file publishes its parts in a hidden folder beside that file, as any job would, and then
// joins them. So it is locked, resumed and updated by the same rules. The folder goes once nothing in it is wanted.

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"mapreduce/mr/internal/base/disk"
	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/state/plan"
)

func (d Destination) isOneFile() bool { return d.File != output.File{} }

func (c Config) replacesFile() bool { return c.Overwrite || c.Update }

// mergesParts reports whether the parts will be merged in key order. Only this machine's engine keeps what that needs.
func (c Config) mergesParts() bool {
	return c.Stdout != nil || c.isOneFile() && c.Format != output.Parquet && c.Site.Remote == nil
}

// checkFile refuses a file that the job may not write.
func (c Config) checkFile() error {
	if !c.isOneFile() {
		return nil
	}
	name := display.Line(c.File.Name)
	info, err := os.Lstat(c.File.Path)
	switch {
	case c.Site.Volume != nil:
		return plan.Refuse("one file can be written only on this machine; for a folder, give -o %s/", name)
	case err != nil:
		return nil // If it is more than a missing file, making the folder will tell.
	case !info.Mode().IsRegular() && info.Mode().Type() != fs.ModeSymlink:
		return plan.Refuse("%s is not a regular file; to write into it, print the result and redirect that", name)
	case !c.replacesFile():
		return fileExists(c.File)
	}
	return nil
}

func fileExists(file output.File) error {
	return plan.Refuse("%s already exists; replace it with -overwrite, or choose another name with -o",
		display.Line(file.Name))
}

// makeHidden makes the output folder of one file. It is private, since the file may be.
func (f *folder) makeHidden(path string) error {
	if parent, _ := filepath.Split(path); parent != "" {
		if _, err := f.create(parent); err != nil {
			return err
		}
	}
	if !exists(path) {
		f.made = append(f.made, path)
	}
	return disk.MakePrivate(path)
}

// emptyHidden removes all of the folder but its lock, which must go last.
func (f *folder) emptyHidden() (err error) {
	for _, dir := range []string{string(f.dir), f.dir.State()} {
		entries, listErr := os.ReadDir(dir)
		err = errors.Join(err, listErr)
		for _, entry := range entries {
			if path := filepath.Join(dir, entry.Name()); path != f.dir.State() && path != f.lock.Path() {
				err = errors.Join(err, os.RemoveAll(path))
			}
		}
	}
	return err
}

// removeHidden removes the folder once it is empty and unlocked. If it is not empty, the next job has claimed it.
func (f *folder) removeHidden() {
	_ = syscall.Rmdir(f.dir.State())
	_ = syscall.Rmdir(string(f.dir))
}

// publishFile joins the published parts. An update that has changed nothing leaves the file untouched.
func (r *run) publishFile(ctx context.Context) error {
	if !r.isOneFile() {
		return nil
	}
	if kept, err := os.ReadFile(r.stampPath()); err == nil && r.upToDate && string(kept) == r.fileStamp() {
		return nil
	}
	temp := filepath.Join(r.folder.stage, "file-"+string(r.id))
	err := r.File.Publish(r.Disk, temp, r.replacesFile(), func(w io.Writer) error {
		w = interruptibleWriter{ctx, w}
		if r.Format == output.Parquet {
			return output.JoinParquet(w, r.publishedPaths(), r.ledger.Traits.Output.Fields)
		}
		return r.print(w)
	})
	switch {
	case errors.Is(err, fs.ErrExist):
		return fileExists(r.File)
	case err != nil:
		return fmt.Errorf("write %s: %w", display.Line(r.File.Name), err)
	case r.Update:
		_ = os.WriteFile(r.stampPath(), []byte(r.fileStamp()), 0o600) // Without it, the next update writes the file again.
	}
	return nil
}

func (r *run) stampPath() string { return filepath.Join(r.folder.dir.State(), "file-stamp") }

// fileStamp changes whenever the file does, or the parts that it was made from.
func (r *run) fileStamp() string {
	stamp := fmt.Sprint(r.File.Format, r.changeTimes(len(r.publishedPaths())))
	for _, info := range r.File.Existing() {
		stamp += fmt.Sprintln("", sys.Inode(info), info.Size(), sys.ChangeTime(info))
	}
	return stamp
}

type interruptibleWriter struct {
	ctx context.Context
	out io.Writer
}

func (w interruptibleWriter) Write(data []byte) (int, error) {
	if err := context.Cause(w.ctx); err != nil {
		return 0, err
	}
	return w.out.Write(data)
}
