package command

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"slices"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/task/job"
)

// maxHashedFile is the size past which a named file is known by size and time alone.
const maxHashedFile = 64 << 20

// Inspect finds the files that the commands depend on, and sums them up in Digest.
func (c *Commands) Inspect() error {
	files, operands := c.Files(), c.codeOperands()
	for _, path := range files {
		if isScript(path) || slices.Contains(operands, path) {
			c.Watched = append(c.Watched, job.NewStamp(path))
		}
	}
	for _, program := range c.programs() {
		files, c.Watched = append(files, program), append(c.Watched, job.NewStamp(program))
	}
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %q %q\n", c.Mapper, c.Combiner, c.Reducer)
	if c.Pipefail {
		fmt.Fprintln(hash, "pipefail")
	}
	for _, path := range files {
		if stamp := job.NewStamp(path); !slices.Contains(c.Checked, stamp) {
			c.Checked = append(c.Checked, stamp)
		}
		identity, err := fileIdentity(path)
		if err != nil {
			return err
		}
		fmt.Fprint(hash, identity)
	}
	c.Digest = hex.EncodeToString(hash.Sum(nil))
	return nil
}

// fileIdentity is empty for a file that is empty or may not be read.
func fileIdentity(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil || info.Size() == 0 {
		return "", nil
	}
	if info.Size() > maxHashedFile {
		return fmt.Sprintf("%d,%d %s", info.Size(), info.ModTime().UnixNano(), path), nil
	}
	sum, err := sys.HashFile(path)
	if os.IsPermission(err) {
		return "", nil
	}
	return path + sum, err
}

func (c *Commands) checkWatched() error {
	for _, stamp := range c.Watched {
		if !stamp.Holds() {
			return fmt.Errorf("%s %w", display.Line(stamp.Name), job.ErrCodeChanged)
		}
	}
	return nil
}
