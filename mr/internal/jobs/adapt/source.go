// Package adapt lets the engine call a job's functions without knowing their types.
//
// Only code that is compiled together with a job can name its types. The library
// is such code, and calls these generic functions itself. A plugin gets a copy
// of them from package compile, since its host was built before the job was written.
package adapt

import (
	_ "embed"

	"mapreduce/mr/internal/task/job"
)

// Source is the text of adapt.go.
//
//go:embed adapt.go
var Source string

// Prefix starts each name that the copy in a plugin declares.
const Prefix = job.GeneratedPrefix

// Symbol names a plugin's variable of type map[string]Binder, whose keys are the names of the job's functions.
const Symbol = Prefix + "ers"

// IgnoresNames names a variable that a plugin declares only if the filename parameter of its Map is blank.
const IgnoresNames = Prefix + "IgnoresNames"

// Sealed names a variable that a plugin declares only if its code can see nothing but its input and parameters.
const Sealed = Prefix + "Sealed"
