package status

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"mapreduce/mr/internal/base/names"
	"mapreduce/mr/internal/state/jobdir"
)

// Load returns the model of the last job in an output folder, running or not.
func Load(dir jobdir.Dir) (*Model, error) {
	// Check the lock before reading the history, so that a job that ends in between is not reported as interrupted.
	running, err := dir.IsLocked()
	if errors.Is(err, fs.ErrPermission) {
		return loadPublic(dir, err)
	}
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(dir.History())
	if errors.Is(err, fs.ErrNotExist) && !running {
		return nil, fmt.Errorf("no job has run with the output folder %s", dir)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	m, err := replay(dir, data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir.History(), err)
	}
	m.began.Output = string(dir)
	if !running && m.ending.State == Running {
		m.Apply(Record{Closed: &Closed{State: Interrupted, Cause: "the coordinator is gone"}})
	}
	return m, nil
}

// loadPublic builds a partial model from _SUCCESS, for a user who may not read the job's history. If _SUCCESS cannot
// be read either, it returns an error that wraps denied.
func loadPublic(dir jobdir.Dir, denied error) (*Model, error) {
	text, err := os.ReadFile(filepath.Join(string(dir), names.Success))
	if err != nil {
		return nil, fmt.Errorf("only its owner can see a job that has no result yet: %w", denied)
	}
	var stored Summary
	err = json.Unmarshal(text, &stored)
	if err != nil {
		return nil, fmt.Errorf("%s/%s: %w", dir, names.Success, err)
	}
	steps := stored.parts()
	if len(stored.Steps) == 0 && stored.FirstStep != nil {
		steps = stepsOfVersion1(stored)
	}
	began := Began{Time: stored.Started, Output: stored.Output, Command: stored.Command}
	began.Lacks = "Only the job's owner can read its history, so this is what _SUCCESS says."
	for _, step := range steps {
		began.Steps = append(began.Steps, step.About)
	}
	m := NewModel()
	m.begin(began)
	for i, step := range steps {
		m.steps[i].adopt(step, step.Started.Sub(stored.Started))
	}
	m.Apply(Record{At: stored.elapsed(), Closed: &Closed{State: stored.State, Cause: stored.Cause}})
	return m, nil
}

// replay builds the model of a history of any version that this program knows.
func replay(dir jobdir.Dir, history []byte) (*Model, error) {
	began := beginningOf(history)
	if began != nil && began.Version == 1 {
		return replayVersion1(dir, history, *began)
	}
	if began != nil && began.Version != Version {
		const format = "line 1: it has format version %d, and this program knows versions 1 to %d"
		return nil, fmt.Errorf(format, began.Version, Version)
	}
	m := NewModel()
	return m, eachRecord(history, m.Apply)
}

// beginningOf returns a history's Began record, or nil if the first line is incomplete or is another record.
func beginningOf(history []byte) *Began {
	line, _, isWhole := bytes.Cut(history, []byte("\n"))
	var first Record
	if !isWhole || json.Unmarshal(line, &first) != nil {
		return nil
	}
	return first.Began
}

func eachRecord[R any](history []byte, use func(R)) error {
	number := 0
	for line := range bytes.Lines(history) {
		number++
		if !bytes.HasSuffix(line, []byte("\n")) {
			break // The last line is still being written, or its writer was killed.
		}
		var r R
		err := json.Unmarshal(line, &r)
		if err != nil {
			return fmt.Errorf("line %d: %w", number, err)
		}
		use(r)
	}
	return nil
}
