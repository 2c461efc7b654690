package job

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
)

const maxFrames = 12

// Recovered turns a panic into an error that lists the job's own stack frames.
// Call it from the deferred function, while those frames still exist.
func Recovered(cause any) error {
	if broken, ok := cause.(ContractError); ok {
		return errors.New(string(broken))
	}
	callers := make([]uintptr, 256)
	frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers)])
	var stack []string
	for more := true; more && len(stack) < maxFrames; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if name := frame.Function; !isEngine(name) && !strings.HasSuffix(frame.File, "/internal/jobs/adapt/adapt.go") { // The compiler may inline that into the job's own function.
			stack = append(stack, fmt.Sprintf("\n  %s at %s:%d", shortName(name), frame.File, frame.Line))
		}
	}
	return fmt.Errorf("panic: %v%s", cause, strings.Join(stack, ""))
}

func isEngine(function string) bool {
	return strings.HasPrefix(function, "mapreduce/mr/internal/") || strings.HasPrefix(function, "runtime.") || strings.Contains(function, "."+GeneratedPrefix) ||
		strings.HasPrefix(function, "internal/") || strings.HasPrefix(function, "reflect.Value.")
}

// shortName restores the package name "main" in the name of a plugin's function, since the compiler renames the
// package.
func shortName(function string) string {
	if rest, unnamed := strings.CutPrefix(function, "plugin/unnamed-"); unnamed {
		_, name, _ := strings.Cut(rest, ".")
		return "main." + name
	}
	return function
}

// A ContractError is a panic by which the engine refuses what job code returned.
type ContractError string

// GeneratedPrefix starts each name that the engine adds to a job's own package.
const GeneratedPrefix = "MRAdapt"
