package job

import (
	"errors"
	"os"
	"path/filepath"

	"mapreduce/mr/internal/base/sys"
)

// ErrCodeChanged is wrapped by the error for a script that was edited under a running job.
var ErrCodeChanged = errors.New("changed while the job ran, which would mix the results of two programs")

// A Stamp remembers enough of a file to tell whether it has been written since.
type Stamp struct {
	Name                      string // as the user wrote it
	Path                      string
	Size, ModTime, ChangeTime int64
}

// NewStamp returns the stamp of a file as it is now, even if it is missing.
func NewStamp(name string) Stamp {
	s := Stamp{Name: name, Path: name}
	if path, err := filepath.Abs(name); err == nil {
		s.Path = path
	}
	if info, err := os.Stat(s.Path); err == nil {
		s.Size, s.ModTime, s.ChangeTime = info.Size(), info.ModTime().UnixNano(), sys.ChangeTime(info)
	}
	return s
}

// Holds reports whether the file is as it was.
func (s Stamp) Holds() bool {
	now := NewStamp(s.Path)
	now.Name = s.Name
	return now == s
}
