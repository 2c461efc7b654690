package output

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"mapreduce/mr/internal/base/names"
	"mapreduce/mr/internal/base/sys"
)

// An Access says who may use a file: its permission bits, and the group to which they apply.
type Access struct {
	mode  fs.FileMode
	group int
}

// ResultAccess is the access to the files of a result. A field is nil if there is no such file.
type ResultAccess struct{ Parts, Summary *Access }

// AccessOf returns the access to the result in a folder of this machine. If its parts differ, it is what all
// of them allow.
func AccessOf(v Volume, dir string) (access ResultAccess, err error) {
	listed, err := Results(v, dir)
	for _, name := range listed {
		info, err := os.Stat(filepath.Join(dir, name))
		if err != nil {
			continue // It is a link to nothing, or has just gone.
		}
		found := &Access{info.Mode().Perm(), sys.Group(info)}
		switch {
		case name == names.Success:
			access.Summary = found
		case access.Parts == nil:
			access.Parts = found
		default:
			access.Parts.mode &= found.mode
		}
	}
	return access, err
}

// Grant gives the access to a file, durably. A nil Access leaves the file as it is.
func (a *Access) Grant(path string) error {
	if a == nil {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(a.grantTo(file), file.Close())
}

func (a *Access) grantTo(file *os.File) error {
	info, err := file.Stat()
	if err != nil || info.Mode().Perm() == a.mode && sys.Group(info) == a.group {
		return err
	}
	mode := a.mode
	if file.Chown(-1, a.group) != nil {
		// This user may not give the file that group. The group it keeps gets only the permissions that everybody
		// has.
		mode &^= 0o070 &^ (mode << 3)
	}
	err = file.Chmod(mode)
	if errors.Is(err, fs.ErrPermission) && info.Mode().Perm()&^mode == 0 {
		return nil // The file is another user's, as from a Spark executor, and allows no more than it should.
	}
	return cmp.Or(err, file.Sync())
}
