// Package jobdir is the folder .mr-job within an output folder: its layout, its
// lock, and the scratch folder that belongs to it.
package jobdir

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"mapreduce/mr/internal/base/names"
)

// A Dir is an output folder.
type Dir string

func (d Dir) path(name string) string { return filepath.Join(string(d), names.State, name) }

// State returns the path of .mr-job itself.
func (d Dir) State() string { return d.path("") }

// MakeStatePrivate closes .mr-job to all but its owner, since it holds lines of the input and the job's commands.
func (d Dir) MakeStatePrivate() error {
	info, err := os.Stat(d.State())
	if err != nil || info.Mode().Perm()&0o077 == 0 {
		return err
	}
	err = os.Chmod(d.State(), info.Mode()&^0o077)
	if errors.Is(err, fs.ErrPermission) {
		return nil // The file system has no modes, or the folder is shared on purpose. Each file in it is private too.
	}
	return err
}

// Journal returns the path of the record of finished tasks.
func (d Dir) Journal() string { return d.path("journal") }

// History returns the path of the log of the last run's events, which mr status and mr report show.
func (d Dir) History() string { return d.path("history.jsonl") }

// Stage returns the folder in which outputs wait to be published.
func (d Dir) Stage() string { return d.path("staged") }

const stepPrefix = "step-"

// Step returns the folder in which a step of a flow keeps its journal and its output. The last step has none.
func (d Dir) Step(number int) Dir { return Dir(d.path(stepPrefix + strconv.Itoa(number))) }

// Steps returns the numbers of the steps that have folders.
func (d Dir) Steps() (numbers []int, err error) {
	entries, err := os.ReadDir(d.State())
	for _, entry := range entries {
		digits, isStep := strings.CutPrefix(entry.Name(), stepPrefix)
		number, notNumber := strconv.Atoi(digits)
		if isStep && notNumber == nil && entry.IsDir() {
			numbers = append(numbers, number)
		}
	}
	return numbers, err
}

// Remove removes a file or an empty folder, if it is there.
func Remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
