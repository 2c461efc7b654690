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

// maxHashedFile is the largest file whose contents are hashed. A larger one is identified by its size and time.
const maxHashedFile = 64 << 20

// Inspect finds the files that the commands depend on, and hashes them and the commands into Digest.
func (c *Commands) Inspect() error {
	files, operands := c.Files(), c.codeOperands()
	for _, path := range files {
		if isScript(path) || slices.Contains(operands, path) {
			c.Watched = append(c.Watched, job.NewStamp(path))
		}
	}
	for _, program := range c.programs() {
		files = append(files, program)
		c.Watched = append(c.Watched, job.NewStamp(program))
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

// fileIdentity returns a text that changes when the file does. It is "" for an empty or unreadable file.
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

// checkWatched fails if a file of the job's code has changed since Inspect.
func (c *Commands) checkWatched() error {
	for _, stamp := range c.Watched {
		if !stamp.Holds() {
			return fmt.Errorf("%s %w", display.Line(stamp.Name), job.ErrCodeChanged)
		}
	}
	return nil
}
