// Package kernel has the functions and operators of queries. Each is one entry in one table, and a kernel: a small
// loop that computes a vector of results from vectors of arguments.
//
// A kernel need not think of types, and rarely of NULL. Package expr picks an overload, converts the arguments to
// the kinds that it takes, and makes the result NULL wherever an argument is.
package kernel

import (
	"time"

	"mapreduce/mr/internal/sql/vector"
)

// A Function is one entry of the table.
type Function struct {
	// Names has the usual name first. An operator's name is as in package syntax.
	Names []string
	// Usage shows the arguments, as in "text, start[, length]". It is empty for a function that takes none.
	Usage string
	// About says what the function gives, in a phrase for the manual. It is empty for an operator or for a function
	// that only the planner calls.
	About     string
	Topic     Topic
	Overloads []Overload // of two that fit the arguments equally well, the first is taken
}

// A Topic is a heading of the manual's list of functions.
type Topic string

// The topics.
const (
	Numbers Topic = "Numbers"
	Texts   Topic = "Text"
	Times   Topic = "Time"
	Lists   Topic = "JSON and lists"
	Logs    Topic = "Logs"
)

// Any stands in [Overload.Takes] for an argument of any type, which the kernel gets as it is.
const Any = vector.Null

// An Overload is a function for arguments of particular kinds.
type Overload struct {
	// Takes has the kind to which each argument is converted. The kernel then gets a computed value, not a field.
	Takes []vector.Kind
	// Optional is how many arguments may be left off the end. Variadic says that the last may be repeated.
	Optional int
	Variadic bool
	Gives    vector.Type
	// SeesNulls says that the kernel decides for itself which results are NULL. Otherwise its result for a row
	// with a NULL argument is replaced by NULL, and a failure on such a row is ignored. Either way it must bear
	// with an arbitrary value in such a row.
	SeesNulls bool
	// Make returns the kernel for one call in a query. A kernel is used by one goroutine, and may keep buffers.
	// Make is also called when the query is planned, so that an [*ArgumentError] is shown with a caret.
	Make func(Call) (Kernel, error)
}

// A Call is what is known of a function's arguments before any row is read.
type Call struct {
	Env
	Types []vector.Type // after conversion
	// Constants has a vector of one row for each argument that is the same in all rows, and nil for the others.
	Constants []*vector.Vector
}

// An Env is all that a result may depend on beside the arguments.
type Env struct {
	Zone *time.Location // that of -tz
	// MonthFirst and DayFirst are the order that -dates gives, if any.
	MonthFirst, DayFirst bool
}

// An ArgumentError says why a call can never work. Its Cause is a whole message.
type ArgumentError struct {
	Argument int
	Cause    error
}

func (e *ArgumentError) Error() string { return e.Cause.Error() }

// A Kernel fills f.Out with f.Rows results. It may share the texts of its arguments, but must not change them.
type Kernel func(f *Frame)

// A Frame is one call of a kernel.
type Frame struct {
	Rows int
	Args []*vector.Vector // a constant is repeated for each row
	Out  *vector.Vector
	// Failures lists the rows that have no result. The caller empties it, and makes those rows NULL.
	Failures []Failure
}

// A Failure says why one row has no result.
type Failure struct {
	Row int
	// Argument is the one at fault, and Cause completes the sentence `x is "abc", which ...`. If Argument is
	// Result, Cause completes a sentence that starts with the whole call, such as `a * b ...`.
	Argument int
	Cause    error
}

// Result stands in [Failure.Argument] for the call as a whole.
const Result = -1

// Fail records that a row has no result.
func (f *Frame) Fail(row, argument int, cause error) {
	f.Failures = append(f.Failures, Failure{row, argument, cause})
}

// plain returns the Make function of a kernel that needs to know nothing of its call, and keeps no state.
func plain(k Kernel) func(Call) (Kernel, error) {
	return func(Call) (Kernel, error) { return k, nil }
}

// takes lists the kinds of an overload's arguments.
func takes(kinds ...vector.Kind) []vector.Kind { return kinds }
