// Package status tells people how a job stands.
//
// A run tells what happens in [Record]s. They are applied to a live
// [Model] and appended to the history file, from which [Load] builds the same
// model later. The summary, the progress line and the page all show a model.
package status

import (
	"encoding/json"
	"time"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/shuffle"
	"mapreduce/mr/internal/task/ids"
	"mapreduce/mr/internal/task/job"
	"mapreduce/mr/internal/task/task"
)

// Version is the format of the history.
const Version = 2

// A State is how a job stands.
type State string

// A job is running, or has ended in one of four ways. Only a step of a flow can be pending.
const (
	Pending     State = "pending" // It has not begun, and never will if the run has ended.
	Running     State = "running"
	Succeeded   State = "succeeded"
	Failed      State = "failed"
	Killed      State = "killed"      // by mr kill
	Interrupted State = "interrupted" // by a signal, or because its process is gone
)

// A Record is one line of the history. One field beside At and Step is set.
type Record struct {
	At         time.Duration
	Step       StepID      `json:",omitempty"`
	Started    bool        `json:",omitempty"` // The step has begun.
	Began      *Began      `json:",omitempty"`
	Revised    *Revised    `json:",omitempty"`
	Planned    *Planned    `json:",omitempty"`
	Launched   *Launched   `json:",omitempty"`
	Ended      *Ended      `json:",omitempty"`
	Done       *Done       `json:",omitempty"`
	Undone     *ids.TaskID `json:",omitempty"`
	Partitions []int64     `json:",omitempty"` // the bytes that each reduce reads
	Retries    int64       `json:",omitempty"` // retries with no Launched record, as on Spark
	Closed     *Closed     `json:",omitempty"`
}

// Began is the first record.
type Began struct {
	Version int
	Time    time.Time
	Output  string
	Command string `json:",omitempty"`
	// Lacks tells the user which details the engine cannot report, such as the timeline on Spark.
	Lacks string `json:",omitempty"`
	// Steps has a short description of each step, which may be empty. It is set only for two or more steps.
	Steps []string `json:",omitempty"`
}

// Revised says that a flow keeps its first steps, and has other ones in place of the rest, which had not begun.
type Revised struct {
	Kept  int
	Steps []string // as in Began
}

// Planned says what the job consists of.
type Planned struct {
	JobID      string
	Name       string
	Shape      ids.Shape
	InputFiles int
	InputBytes int64
	PassedOver PassedOver `json:",omitzero"`
	// Update says that the run was started with -update, and UpToDate that it found nothing to redo.
	Update, UpToDate bool `json:",omitempty"`
	// Query, SkewAdvice and Opaque are copied from job.About.
	Query, SkewAdvice string `json:",omitempty"`
	Opaque            bool   `json:",omitempty"`
}

// PassedOver is what the input folders hold that is not read.
type PassedOver struct {
	Count int    `json:"count"`
	First string `json:"first"`
}

// NewPlanned returns the history record that describes a newly planned job and its input files.
func NewPlanned(jobID string, traits job.Traits, shape ids.Shape, listing input.Listing) *Planned {
	p := &Planned{JobID: jobID, Name: traits.About.Name, Query: traits.About.Query, SkewAdvice: traits.About.SkewAdvice, Opaque: traits.About.Opaque, Shape: shape, InputFiles: len(listing.Files)}
	if names := listing.PassedOver; len(names) > 0 {
		p.PassedOver = PassedOver{len(names), display.Line(names[0])}
	}
	for _, file := range listing.Files {
		p.InputBytes += file.Size
	}
	return p
}

// Launched says that a worker was given an attempt.
type Launched struct {
	Attempt ids.AttemptID
	PID     int
	Input   string `json:",omitempty"`
	Bytes   int64
	Reason  ids.ReasonKind `json:",omitempty"` // why a retry was needed
}

// Ended says how an attempt ended. A later Ended record for the same attempt overrides an earlier one.
type Ended struct {
	Attempt ids.AttemptID
	State   ids.AttemptState
	Cause   string `json:",omitempty"`
	Note    string `json:",omitempty"` // the attempt's last progress note
}

// Done says that a task is finished, and holds what its successful attempt reported.
type Done struct {
	Task     ids.TaskID
	Restored bool             `json:",omitempty"` // from an earlier run
	Counters map[string]int64 `json:",omitempty"`
	Skipped  []string         `json:",omitempty"`
	Notes    []task.Note      `json:",omitempty"`
	Hot      *shuffle.Hot     `json:",omitempty"`
	Stderr   job.Stderr       `json:",omitzero"`
}

// Closed says how a step ended. A Closed record for step 0 ends the whole run, and every step still running.
type Closed struct {
	State State
	Cause string `json:",omitempty"`
}

// Append adds the record's line to a history.
func (r Record) Append(history []byte) []byte {
	text, err := json.Marshal(r)
	if err != nil {
		panic(err) // A record is plain data.
	}
	return append(append(history, text...), '\n')
}
