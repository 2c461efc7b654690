package job

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"mapreduce/mr/internal/display"
)

// maxHashedFile is the size past which a named file is known by size and time alone.
const maxHashedFile = 64 << 20

// ComputeDigest sets Digest and Scripts from the commands, their files, and their programs on PATH.
func (c *Commands) ComputeDigest() error {
	files := c.Files()
	for _, path := range files {
		if isScript(path) {
			c.Scripts = append(c.Scripts, stampOf(path))
		}
	}
	for _, word := range c.words() {
		if program, err := exec.LookPath(word); err == nil && program != word {
			files = append(files, program)
		}
	}
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %q %q\n", c.Mapper, c.Combiner, c.Reducer)
	for _, path := range files {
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
		return string(stampOf(path)), nil
	}
	sum, err := hashFile(path)
	if os.IsPermission(err) {
		return "", nil
	}
	return path + sum, err
}

// A Stamp is a file's size and modification time, a space, and its path.
type Stamp string

func stampOf(path string) Stamp {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return Stamp(fmt.Sprintf("%d,%d %s", info.Size(), info.ModTime().UnixNano(), path))
}

// ErrCodeChanged is wrapped by the error for a script that was edited under a running job.
var ErrCodeChanged = errors.New("changed while the job ran, which would mix the results of two programs")

func (c *Commands) checkScripts() error {
	for _, stamp := range c.Scripts {
		if _, path, _ := strings.Cut(string(stamp), " "); stampOf(path) != stamp {
			return fmt.Errorf("%s %w", display.Line(path), ErrCodeChanged)
		}
	}
	return nil
}
