package job

import (
	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/data/record"
)

// Traits are all that is known of a job before it runs. A coordinator never loads the code: it learns these from the first worker.
type Traits struct {
	About   About
	Code    Code
	Input   Input
	Shuffle Shuffle
	Output  Output
}

// About is what people are told of a job. Nothing in it changes what the job does.
type About struct {
	Name string
	// PublicName, if set, stands for Name in _SUCCESS, which anybody may read.
	PublicName string
	// Kind is what messages call such a job, as in "this is a command job".
	Kind string
	// Query is the text of the query that the job is a step of, if any.
	Query string
	// SkewAdvice is the advice shown to the user when one key has most of the records.
	SkewAdvice string
	// Opaque says that the job may still be at work on input that it was handed long ago, so the bytes read tell little of its progress.
	Opaque bool
}

// Code is what a later run must know to tell whether it may reuse the job's work.
type Code struct {
	// Digest changes when the code does. If it is empty, the job is never resumed.
	Digest string
	// Change, if set, is the message shown to the user when Digest has changed.
	Change string
	// Files lists the files that went into Digest, which the user may not expect to count as code.
	Files []Stamp
	// Sealed says that the code can see nothing but its input and parameters. Only such a job
	// resumes without -resume, since any other may have read a file or a variable that has changed since.
	Sealed bool
	// IgnoresNames says that a file's name cannot reach the code, and IgnoresZone that the machine's time zone cannot.
	IgnoresNames, IgnoresZone bool
}

// Input is how a job takes its input, which decides how that is cut into maps.
type Input struct {
	WholeFiles  bool           // a map is given one file, whole
	SharesTasks bool           // one map may be given several small files
	SeesCuts    bool           // the result may depend on where the input is cut, as when a command counts its lines
	SkipsBad    bool           // the job can skip a record that it fails on
	Records     bool           // the job reads parsed records, not lines
	Request     record.Request // what the job needs from each record
	// ParamsAreVariables says that the job gets its parameters as environment variables, named by [ParamVariable].
	ParamsAreVariables bool
}

// Shuffle is what a job does with its keys and values between Map and the output.
type Shuffle struct {
	// Combines, Reduces, Partitions and Groups say whether the job defines Combine, Reduce, Partition and Group.
	Combines, Reduces, Partitions, Groups bool
	// Condenses says that a map holds far less than it reads, since it combines what it emits.
	Condenses bool
	// Rounds says that the last digits of the result may depend on which values are combined first.
	Rounds bool
	// KeepsKeys says that each key gives at least one row, so that only the first N keys can reach the first N rows.
	KeepsKeys bool
}

// Output is the form of a job's result.
type Output struct {
	// Layout has the format that is used unless the user chooses another.
	output.Layout
	// Prints says that the job's reduce step writes free text, in which the engine sees no keys.
	Prints bool
}

// In returns the layout of the output in a format.
func (o Output) In(format output.Format) output.Layout {
	o.Format = format
	return o.Layout
}
