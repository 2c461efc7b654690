package mr

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"time"

	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/core/worker"
	"mapreduce/mr/internal/jobs/gojob"
	"mapreduce/mr/internal/state/status"
)

// A Summary tells what a run did. The file _SUCCESS in the output folder holds the same.
type Summary struct {
	Elapsed    time.Duration
	InputFiles int
	InputBytes int64
	// Maps and Reduces count the tasks that are done, and Restored those of them that an earlier run did.
	Maps, Reduces, Restored int
	// Reused is zero unless the run is an update.
	Reused Reused
	// UpToDate says that an update found nothing to do, and left the result as it was.
	UpToDate bool
	// Counters are the job's own, and the engine's, whose names start with "mr.".
	Counters map[string]int64
	// Skipped names each record that Options.SkipBad passed over, with the cause.
	Skipped []string
}

// Reused is the tasks that an update did not run, and the bytes of input that it did not map.
type Reused struct {
	Tasks int
	Bytes int64
}

// Run runs a job to its end, and returns nil once the whole result is in the
// output folder. After an error, an earlier result there is untouched, unless
// the error says that publishing failed or that the result is complete.
//
// If ctx ends, Run stops and returns an error that wraps ctx.Err(). A function
// of the job that never returns is left behind on its goroutine. Run does not
// exit the process, and prints only to the writers in its options. Several runs
// may go on at once, each with an output folder of its own.
func Run[K, V any](ctx context.Context, job *Job[K, V], options Options) (Summary, error) {
	if job == nil {
		return Summary{}, errors.New("the job is nil; make one with NewJob")
	}
	funcs := job.funcs()
	names, err := funcs.Names()
	reading, readingErr := options.reading()
	if err = cmp.Or(err, readingErr, options.check()); err != nil {
		return Summary{}, err
	}
	var digest string
	if options.Version != "" {
		executable, err := sys.ExecutableHash()
		if err != nil {
			return Summary{}, fmt.Errorf("Options.Version is set, but the executable cannot be read to compare it: %w", err)
		}
		// One program may run several jobs, so their functions count too.
		digest = fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%s %q %q", executable, options.Version, names)))
	}
	funcs.Sealed = options.Version != "" // By setting it, the caller vouches for all else that the job sees.
	code, err := gojob.New(path.Base(names[0]), digest, funcs)
	if err != nil {
		return Summary{}, fmt.Errorf("job %s: %w", path.Base(names[0]), err)
	}
	config := options.config(reading)
	s, err := config.RunGoroutines(ctx, code, cmp.Or(options.Memory, worker.DefaultMemory))
	return Summary{
		Elapsed: time.Duration(s.Seconds * float64(time.Second)), InputFiles: s.InputFiles, InputBytes: s.InputBytes,
		Maps: s.Maps.Done, Reduces: s.Reduces.Done, Restored: s.Restored, Counters: s.Counters, Skipped: s.Skipped,
		Reused: Reused(*cmp.Or(s.Reused, &status.Reused{})), UpToDate: s.UpToDate,
	}, err
}
