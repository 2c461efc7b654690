// Package job is the interface between the engine and the user's code, whether
// that is Go functions (package gojob), shell commands (package command) or a query.
package job

import (
	"strings"

	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/data/record"
	"mapreduce/mr/internal/data/shuffle"
)

// Traits are all that is needed to plan a job. A coordinator never loads the
// code: it learns these from the first worker.
type Traits struct {
	Name string
	// PublicName, if set, stands for Name in _SUCCESS, which anybody may read.
	PublicName string
	// Kind is what messages call such a job, as in "this is a command job".
	Kind string
	// Query is the text of the one that it is a step of, if any.
	Query string
	// Digest changes when the code does. If it is empty, the job is never resumed.
	Digest string
	// Sealed says that its code can see nothing but its input and parameters. Only such a job
	// resumes unasked, since any other may have read a file or a variable that has changed since.
	Sealed bool
	// Files are those that went into Digest, where the user may not expect it.
	Files []Stamp

	// How it takes its input.
	WholeFiles   bool           // a map is given one file, whole
	SharesTasks  bool           // one map may be given several small files
	Records      bool           // it reads records, not lines
	SkipsBad     bool           // it can pass over a record that it fails on
	IgnoresNames bool           // a file's name cannot reach its code
	SeesCuts     bool           // its result may depend on where the input is cut, as when a command counts its lines
	Opaque       bool           // its code may still be at work on input that it was handed long ago
	Request      record.Request // what it wants of each record

	// Which steps it has.
	Combines, Reduces, Partitions, Groups bool

	// Condenses says that its maps combine what they emit, and Rounds that how they group it may change the last digits of the result.
	Condenses, Rounds bool

	// SkewAdvice is a sentence for the user whose one key has most of the records.
	SkewAdvice string

	// KeepsKeys says that each key gives at least one row, so that only the first N keys can reach the first N rows.
	KeepsKeys bool

	// Result is the type of the output's values, and Columns names the cells of its rows, if they are not key and value.
	Result  shuffle.ValueType
	Columns []string
	// Table says that its rows are those cells alone, with no key.
	Table bool
	// TabsInKeys says that a key's tabs separate fields of the output, and so are no fault.
	TabsInKeys bool
	// Format is that of its output, unless the user chooses another.
	Format output.Format
	// Prints says that its reduce step writes free text, in which the engine sees no keys.
	Prints bool
	// ParamsAreVariables says that parameters reach it by the names of [ParamVariable].
	ParamsAreVariables bool
}

// Layout returns how the job's output is written in a format.
func (t Traits) Layout(format output.Format) output.Layout {
	return output.Layout{Format: format, Values: t.Result, Columns: t.Columns, Table: t.Table, TabsInKeys: t.TabsInKeys, Lab: t.WholeFiles}
}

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
	// NameKey spells the start of a key or a group of the shuffle for people. It returns "" if it cannot.
	NameKey(key string) string
}

// A Recombiner is Steps whose combine step, if there is one, cannot run inside the
// shuffle. It is given a map's sorted records, and what it emits is sorted again.
type Recombiner interface {
	Recombine(*shuffle.Stream, Sink) error
}

// A SplitMapper is Steps that carry something from one piece of a split to the next, and so are given all at once.
type SplitMapper interface {
	MapSplit([]input.Reader, Sink) error
}

// A Sink takes records, by the function that suits the job's values. One that
// fails stops the attempt's meter.
type Sink struct {
	String func(key, value string)
	Number func(key string, value shuffle.Number)
	// Settle, if set, makes the sink let go of the strings that it was given.
	Settle func()
}

// EndBlock tells the sink that the text behind the strings so far is no longer needed.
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
