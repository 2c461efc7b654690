package task

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"mapreduce/mr/internal/task/ids"
)

// path returns a name in dir that no other attempt uses.
func (s *Spec) path(dir, prefix string) string {
	return filepath.Join(dir, fmt.Sprintf("%s-%d-%s-%d", prefix, s.Attempt.Task.Index, s.RunID, s.Attempt.Number))
}

func (s *Spec) spillPrefix() string {
	return s.path(s.ScratchDir, "spill-"+s.Attempt.Task.Phase.String())
}
func (s *Spec) mapPath() string  { return s.path(s.ScratchDir, "mr") }
func (s *Spec) teePath() string  { return s.path(s.ScratchDir, "lines") }
func (s *Spec) partPath() string { return s.path(s.StageDir, "part") }

// RemoveFiles removes the files of an attempt that never reported. A failure does no harm, since the end of the
// job removes them too.
func (s *Spec) RemoveFiles() {
	var paths []string
	switch phase := s.Attempt.Task.Phase; {
	case phase == ids.Map && s.Reduces > 0:
		paths = []string{s.mapPath()}
	case phase != ids.Sample:
		paths = []string{s.partPath(), s.teePath()}
	}
	entries, _ := os.ReadDir(s.ScratchDir)
	for _, entry := range entries {
		if path := filepath.Join(s.ScratchDir, entry.Name()); strings.HasPrefix(path, s.spillPrefix()+"-") {
			paths = append(paths, path)
		}
	}
	for _, path := range paths {
		_ = os.Remove(path)
	}
}
