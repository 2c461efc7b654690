// Package flowtest has small jobs from which tests and the benchmark build flows.
package flowtest

import (
	"encoding/json"

	"mapreduce/mr/internal/run/flow"
	"mapreduce/mr/internal/task/job"
)

// A fragment holds one of the package's jobs.
type fragment struct {
	Tally *Tally
	Echo  *Echo
}

func codeOf(loaded job.Job, f fragment) flow.Code {
	text, err := json.Marshal(f)
	if err != nil {
		panic(err) // The jobs are plain data.
	}
	return flow.Code{Job: loaded, Fragment: text}
}

// Load returns the job of which a Code method has made a fragment.
func Load(text []byte) (job.Job, error) {
	var f fragment
	err := json.Unmarshal(text, &f)
	if f.Echo != nil {
		return f.Echo, err
	}
	return f.Tally, err
}
