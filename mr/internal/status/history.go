// Package status tells people how a job stands.
//
// A coordinator turns its events into [Record]s. They are applied to a live
// [Model] and appended to the history file, from which [Load] builds the same
// model later. The summary, the progress line and the page all show a model.
package status

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"mapreduce/mr/internal/input"
	"mapreduce/mr/internal/jobdir"
	"mapreduce/mr/internal/schedule"
)

// Version is the format of the history and of the summary.
const Version = 1

// A Record is one line of the history. One field beside At is set.
type Record struct {
	At         time.Duration
	Began      *Began           `json:",omitempty"`
	Planned    *Planned         `json:",omitempty"`
	Launched   *Launched        `json:",omitempty"`
	Ended      *Ended           `json:",omitempty"`
	Done       *Done            `json:",omitempty"`
	Undone     *schedule.TaskID `json:",omitempty"`
	Partitions []int64          `json:",omitempty"` // the bytes that each reduce reads
	Retries    int64            `json:",omitempty"` // that have no records of their own, as on Spark
	Closed     *Closed          `json:",omitempty"`
}

// Began is the first record.
type Began struct {
	Version int
	Time    time.Time
	Output  string
}

// Planned says what the job consists of.
type Planned struct {
	JobID      string
	Name       string
	Shape      schedule.Shape
	InputFiles int
	InputBytes int64
}

// NewPlanned returns the record of a job over the files.
func NewPlanned(jobID, name string, shape schedule.Shape, files []input.File) *Planned {
	p := &Planned{JobID: jobID, Name: name, Shape: shape, InputFiles: len(files)}
	for _, file := range files {
		p.InputBytes += file.Size
	}
	return p
}

// Launched says that a worker was given an attempt.
type Launched struct {
	Attempt schedule.AttemptID
	PID     int
	Input   string `json:",omitempty"`
	Bytes   int64
}

// Ended says how an attempt ended. A later one for the same attempt replaces it.
type Ended struct {
	Attempt schedule.AttemptID
	State   schedule.AttemptState
	Cause   string `json:",omitempty"`
}

// Done says that a task has a winner.
type Done struct {
	Task     schedule.TaskID
	Restored bool             `json:",omitempty"` // from an earlier run
	Counters map[string]int64 `json:",omitempty"`
	Skipped  []string         `json:",omitempty"`
}

// Closed says how the job ended.
type Closed struct {
	State schedule.JobState
	Cause string `json:",omitempty"`
}

// Encode returns the record's line.
func (r Record) Encode() ([]byte, error) {
	text, err := json.Marshal(r)
	return append(text, '\n'), err
}

// Load returns the model of the last job in an output folder, running or not.
func Load(dir jobdir.Dir) (*Model, error) {
	// In this order, a job that ends in between is seen to have ended.
	running, err := dir.IsLocked()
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
	m, err := replay(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir.History(), err)
	}
	if m.summary.Output = string(dir); !running && m.summary.State == schedule.JobRunning {
		m.Apply(Record{At: m.now, Closed: &Closed{State: schedule.JobInterrupted, Cause: "the coordinator is gone"}})
	}
	return m, nil
}

func replay(data []byte) (*Model, error) {
	m := NewModel()
	number := 0
	for line := range bytes.Lines(data) {
		if number++; !bytes.HasSuffix(line, []byte("\n")) {
			break // It is being written, or its writer was killed.
		}
		var r Record
		err := json.Unmarshal(line, &r)
		if r.Began != nil && r.Began.Version != Version {
			err = fmt.Errorf("it has format version %d, and this program knows version %d", r.Began.Version, Version)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
		m.Apply(r)
	}
	return m, nil
}
