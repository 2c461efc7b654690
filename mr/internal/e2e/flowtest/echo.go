package flowtest

import (
	"errors"
	"fmt"
	"strings"

	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/data/shuffle"
	"mapreduce/mr/internal/run/flow"
	"mapreduce/mr/internal/task/job"
)

// An Echo prints its input's lines in order of their bytes. The first reduce prints those of the side input before
// them. Each task's findings say what it was given.
type Echo struct {
	// Refuse, if set, is a line at which a map fails with a [job.Fault].
	Refuse string
	// Caution, if set, is given by every task.
	Caution string
	// Records makes the job claim to read records, as a query does.
	Records bool
	// OnMap, if set, is called for each piece of input, and may fail the attempt.
	OnMap func(input.Reader) error `json:"-"`
}

// Code returns the echo as a step takes it.
func (e *Echo) Code() flow.Code { return codeOf(e, fragment{Echo: e}) }

// Traits implements job.Job.
func (e *Echo) Traits() job.Traits {
	return job.Traits{
		About:   job.About{Name: "echo"},
		Code:    job.Code{Digest: "echo " + e.Refuse, Sealed: true, IgnoresZone: true},
		Input:   job.Input{Records: e.Records},
		Shuffle: job.Shuffle{Reduces: true},
		Output:  job.Output{Layout: output.Layout{Format: output.ValueOnly}, Prints: true},
	}
}

// Begin implements job.Job.
func (e *Echo) Begin(a *job.Attempt) (job.Steps, error) {
	if e.Caution != "" {
		a.Caution(e.Caution)
	}
	return echoSteps{e, a}, nil
}

type echoSteps struct {
	*Echo
	attempt *job.Attempt
}

func (echoSteps) Rules() shuffle.Rules           { return shuffle.Rules{} }
func (echoSteps) NameKey(key string) string      { return key }
func (echoSteps) Direct(*output.Writer) job.Sink { return job.Sink{} } // The job always has reduces.

func (s echoSteps) Map(r input.Reader, sink job.Sink) error {
	if s.OnMap != nil {
		if err := s.OnMap(r); err != nil {
			return err
		}
	}
	lines, err := linesOf(r)
	for _, line := range lines {
		if s.Refuse != "" && line == s.Refuse {
			return job.Fault{Err: errors.New("refused " + line)}
		}
		sink.String(line, "")
	}
	a := s.attempt
	a.Findings = fmt.Appendf(a.Findings, "map %d of %q, %d reduces, %d bounds", a.Task, lines, a.Reduces, len(a.Ranges))
	return err
}

func (s echoSteps) Reduce(in *shuffle.Stream, out *output.Writer) error {
	if s.attempt.Task == 0 {
		s.attempt.Findings = fmt.Appendf(nil, "reduce 0 with %d sides", len(s.attempt.Sides))
		for _, side := range s.attempt.Sides {
			lines, err := linesOf(side)
			if err != nil {
				return err
			}
			for _, line := range lines {
				out.Print(line + "\n")
			}
		}
	}
	in.Drain(func(key, _ string, _ bool) bool {
		out.Print(key + "\n")
		return true
	})
	return in.Err()
}

func linesOf(r input.Reader) (lines []string, err error) {
	err = r.Blocks(func(b input.Block) error {
		for _, line := range r.Ends.All(b.Text) {
			lines = append(lines, strings.Clone(line))
		}
		return nil
	})
	return lines, err
}
