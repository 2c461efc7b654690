package runner

import (
	"context"
	"io"

	"mapreduce/mr/internal/base/disk"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/run/update"
	"mapreduce/mr/internal/state/plan"
	"mapreduce/mr/internal/state/status"
)

// Config is all that the user asked for except the job's code, which the engine reports. Each step of a flow has
// options and inputs of its own; only Update and Compress apply to the whole flow.
type Config struct {
	plan.Options
	Inputs []string
	Destination
	Reuse
	Reporting
	Site Site
	// Following is set if the run is one refresh of -follow.
	Following *Following
	// Reconsider, if set, gets the cause of a step's failure before that is recorded. The folder is still held, and
	// the step's workers are free. If it returns nil, the caller is about to run again with a better plan, so the
	// run counts as interrupted. Otherwise the run fails with the error that it returns.
	Reconsider func(ctx context.Context, cause error) error

	probes bool // see Probe
}

// A Destination says where the result and the working files go.
type Destination struct {
	OutputDir string // as the user wrote it
	// File, if set, is the result. OutputDir must then be its Folder.
	File      output.File
	Scratch   string // the parent of the job's scratch folder; empty for .mr-job
	Overwrite bool
	Keep      bool      // leaves the intermediate files after a success
	Stdout    io.Writer // if set, gets the result too
	// Temporary says that the caller will remove the folder, so a success is not reported.
	Temporary bool
	Disk      disk.Disk
}

// Reuse says when the work of an earlier run may be kept.
type Reuse struct {
	Fresh bool
	// IgnoresNames is the user's word that the job's code does not use the names of files.
	IgnoresNames bool
	// Resume is the user's promise that the files and variables that the job's code reads, and that the engine
	// cannot watch, have not changed.
	Resume bool
	// Mentions, if set, finds files that the job's code may read, so that they are watched.
	Mentions update.Mentions
	// NeverResumes, if set, is why this run neither resumes a job nor can be resumed.
	NeverResumes string
	// IsRetry says that the work in the folder is the caller's own from a moment ago. The user knows nothing of it,
	// and so is not told what is kept and what is redone.
	IsRetry bool
}

// Reporting says how people are told of the run.
type Reporting struct {
	Console *status.Console
	HTTP    string // if set, the address of the live page
	// Command is the call as it was typed, less the values of its settings. PublicCommand,
	// which is for _SUCCESS, also lacks the arguments of a mapper, a combiner or a reducer.
	Command, PublicCommand string
	Lacks                  string // what the engine cannot report, in a sentence
}

// Following describes an update that is one of many. It tells only of what is amiss.
type Following struct {
	TrustsGrowth bool            // see [update.Job]
	Progress     *status.Console // if set, where progress is shown
}

// A Site is how an engine reaches other files than this machine's. The zero Site is this machine.
type Site struct {
	Remote Remote
	// OutputPath, if set, is where OutputDir is: on Volume, if that is set too.
	OutputPath string
	Volume     output.Volume
}

// A Remote finds and opens inputs as an engine's tasks will.
type Remote interface {
	input.Store
	ListInputs(ctx context.Context, lister *input.Lister, names []string) (input.Listing, error)
	// NameOf returns a name under which ListInputs finds an output that a task has staged.
	NameOf(output.Part) string
}

// Store returns what holds the inputs.
func (s Site) Store() input.Store {
	if s.Remote == nil {
		return input.Disk{}
	}
	return s.Remote
}

// List finds the files that some names stand for. It returns when ctx ends, even if it is waiting for a pipe.
func (s Site) List(ctx context.Context, lister *input.Lister, names []string) (input.Listing, error) {
	return Abandonable(ctx, func() (input.Listing, error) {
		if s.Remote == nil {
			return lister.List(ctx, names)
		}
		return s.Remote.ListInputs(ctx, lister, names)
	})
}

// Abandonable runs work and returns its result, or returns early if ctx ends and leaves it running. It is for work
// that may block on a pipe, which nothing can interrupt.
func Abandonable[T input.Listing | struct{}](ctx context.Context, work func() (T, error)) (result T, err error) {
	type outcome struct {
		result T
		err    error
	}
	done := make(chan outcome, 1)
	go func() {
		result, err := work()
		done <- outcome{result, err}
	}()
	select {
	case o := <-done:
		return o.result, o.err
	case <-ctx.Done():
		return result, context.Cause(ctx)
	}
}
