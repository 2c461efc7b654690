// Package job is the interface between the engine and the user's code, whether
// that is Go functions (package gojob), shell commands (package command) or a query.
package job

import (
	"strings"

	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/data/shuffle"
)

// ParamVariable returns the environment variable that holds a parameter.
func ParamVariable(name string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, name)
}

// A Job is the user's code. Several of its attempts may run at once.
type Job interface {
	Traits() Traits
	// Begin comes first in every attempt.
	Begin(*Attempt) (Steps, error)
}

// Steps are a job's code as one attempt runs it, on one goroutine. They may
// panic with the user's code, and so may Begin; see [Recovered].
type Steps interface {
	// Rules say what the values are, how they combine, and any partition function. The engine adds the rest.
	Rules() shuffle.Rules
	// Map emits the records of one piece of input.
	Map(input.Reader, Sink) error
	// Reduce writes the results of one partition. It may stop once the writer is full.
	Reduce(*shuffle.Stream, *output.Writer) error
	// Direct returns a sink that writes what Map emits as the output, for a job with no reduces.
	Direct(*output.Writer) Sink
	// NameKey formats the start of a shuffle key or group for a message. It returns "" if it cannot.
	NameKey(key string) string
}

// A Recombiner is Steps whose combine step, if there is one, cannot run inside the
// shuffle. It is given a map's sorted records, and what it emits is sorted again.
type Recombiner interface {
	Recombine(*shuffle.Stream, Sink) error
}

// A SplitMapper is a Steps that keeps state from one piece of a split to the next, and so takes all pieces in one
// call.
type SplitMapper interface {
	MapSplit([]input.Reader, Sink) error
}

// A HotFinder is Steps that translate a map's hot (most frequent) key for the user. It is for jobs whose shuffled
// records or keys do not match the user's one to one.
type HotFinder interface {
	// Hot is called after a map with the most frequent shuffle key, and returns the key to report to the user. Either
	// may be nil.
	Hot(ofRecords *shuffle.Hot) *shuffle.Hot
}

// A Sink receives the records that Map emits, through String or Number according to the job's value type. A sink
// reports an error by stopping the attempt's meter.
type Sink struct {
	String func(key, value string)
	Number func(key string, value shuffle.Number)
	// Settle, if set, makes the sink drop its references to the strings that it was given.
	Settle func()
}

// EndBlock tells the sink to drop its references to the strings emitted so far, so that their memory can be released.
func (s Sink) EndBlock() {
	if s.Settle != nil {
		s.Settle()
	}
}

// A LoadError says why a job's code cannot be run at all.
type LoadError string

func (e LoadError) Error() string { return string(e) }

// A Fault is an error of job code that every attempt would meet, so it fails the job at once.
type Fault struct{ Err error }

func (f Fault) Error() string { return f.Err.Error() }
func (f Fault) Unwrap() error { return f.Err }
