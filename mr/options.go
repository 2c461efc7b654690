package mr

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"time"

	"mapreduce/mr/internal/core/coordinator"
	"mapreduce/mr/internal/core/schedule"
	"mapreduce/mr/internal/core/worker"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/data/shuffle"
	"mapreduce/mr/internal/engine/local"
	"mapreduce/mr/internal/run/runner"
	"mapreduce/mr/internal/state/plan"
	"mapreduce/mr/internal/state/status"
	"mapreduce/mr/internal/task/task"
)

// Options are the flags of the command mr run. Only Inputs is required, and a zero field has the flag's default.
type Options struct {
	// Inputs are files, folders, or "-" for standard input.
	Inputs []string
	// Header drops each file's first line. For a table, it says that the first row is the header.
	Header bool
	// Newline is "lf" to end lines at LF alone, and keep every CR. By default CRLF and CR end one too.
	Newline string
	// In is the format of records, such as csv, jsonl or syslog. Delim separates a table's
	// fields. By default both are found from each file's first lines.
	In, Delim string
	// Layout describes the lines of a log, as nginx's log_format or Apache's LogFormat does.
	// Pattern does so by the named groups of a regular expression.
	Layout, Pattern string
	// Multiline adds each line of a log that starts no record, as of a stack trace, to the record before it.
	Multiline bool
	// Columns names those of files that have no header.
	Columns []string
	// Decimal is the decimal mark, "." or ",". The other one may then separate thousands.
	Decimal string
	// Zone is the time zone of times that name none, such as "Europe/Berlin". The default is UTC.
	Zone string
	// Dates is "dmy" or "mdy", the order in which to read 05/01/2026.
	Dates string
	// Encoding is that of the input, by a name that iconv knows. The default is UTF-8, and "bytes" takes a table as it is.
	Encoding string
	// Skip is how many lines of each file come before its records. If it is 0, a title is found from the file.
	Skip int
	// Comment is the character that starts a line which is no record.
	Comment string
	// Escape is the character that makes a quote, or itself, text within a quoted field.
	Escape string
	// Null lists the texts that stand for a null.
	Null []string
	// SkipBad is how many records the job may pass over, because they are bad or Map panics on them.
	SkipBad int

	// Output is the folder for the result. The default is mr-output.
	Output string
	// Overwrite allows a result in Output to be replaced.
	Overwrite bool
	// Format is text (the default), tsv, csv, excel, jsonl, value or parquet.
	Format string
	// Reduces is the number of output files. The default is 10, and more above 2 GiB of input.
	Reduces int
	// MapOnly writes what Map emits as it comes, with one output file for each map task.
	MapOnly bool
	// Sorted makes the output files, in numeric order, one sorted whole.
	Sorted bool
	// Limit keeps only so many of the first rows in key order, in one file.
	Limit int
	// Compress writes mr-out-N.gz.
	Compress bool
	// Stdout, if set, also gets the whole result, in key order.
	Stdout io.Writer

	// Version allows a run to be resumed or updated. The engine cannot see what a
	// closure has captured, so this must change whenever that does. Work is
	// reused only by the same executable with the same Version.
	Version string
	// Update brings the result in Output up to date, redoing only what has changed. It implies Overwrite.
	Update bool
	// IgnoresNames promises that Map does not use its filename, so that an update need not map a renamed file again.
	IgnoresNames bool
	// Fresh starts over, where work would be reused.
	Fresh bool

	// Workers is how many goroutines run tasks. The default is GOMAXPROCS, or fewer if a container lacks the memory.
	// Unless it is 1, the job's functions are called concurrently. So is one that was abandoned for GiveUp.
	Workers int
	// Memory is how many bytes the engine may use for each worker. The default is 256 MiB.
	Memory int64
	// Split is the bytes of input for each map task. The default is chosen from the input's size.
	Split int64
	// Cuts, if set, are the offsets at which the only input is cut into map tasks, in place of Split. They are for tests.
	Cuts []int64
	// Scratch is a folder for intermediate files, in place of one within Output.
	Scratch string
	// Keep leaves the intermediate files there after a success.
	Keep bool
	// Timeout is how long an attempt may show no progress before another worker also gets its task. The default is 10 s.
	Timeout time.Duration
	// GiveUp is how long before such an attempt fails, and is abandoned. The default is 10 minutes.
	GiveUp time.Duration

	// Log, if set, gets what mr run writes to standard error: progress, retries and the summary.
	Log io.Writer
	// Verbose adds every event to Log.
	Verbose bool
	// HTTP, if set, is the address of a live page. A bare :PORT means loopback.
	HTTP string
}

func (o Options) check() error {
	switch {
	case len(o.Inputs) == 0:
		return errors.New("Options.Inputs is empty; name at least one input")
	case o.Format != "" && !slices.Contains(output.Formats, output.Format(o.Format)):
		return fmt.Errorf("Options.Format is %q; want one of %v", o.Format, output.Formats)
	case o.MapOnly && o.Reduces != 0:
		return errors.New("Options.MapOnly is set, so there can be no Reduces")
	case o.Reduces > plan.MaxReduces:
		return fmt.Errorf("Options.Reduces is %d, and the most is %d", o.Reduces, plan.MaxReduces)
	case o.Memory != 0 && o.Memory < shuffle.MinMemory:
		return fmt.Errorf("Options.Memory is %d bytes, and the least is %d", o.Memory, shuffle.MinMemory)
	case min(o.Skip, o.SkipBad, o.Reduces, o.Limit, o.Workers) < 0 || o.Split < 0 || min(o.Timeout, o.GiveUp) < 0:
		return errors.New("one of Options.Skip, SkipBad, Reduces, Limit, Workers, Split, Timeout and GiveUp is negative")
	}
	return input.CheckExist(o.Inputs)
}

func (o Options) reading() (r input.Options, err error) {
	r.Header, r.Multiline = o.Header, o.Multiline
	r.Columns = append([]string(nil), o.Columns...)
	r.Nulls = slices.Clone(o.Null)
	if o.Skip > 0 {
		r.Skip = o.Skip + 1
	}
	for _, option := range []struct{ field, flag, text string }{
		{"Newline", "newline", o.Newline}, {"Encoding", "encoding", o.Encoding}, {"Comment", "comment", o.Comment},
		{"Escape", "escape", o.Escape}, {"In", "in", o.In}, {"Delim", "delim", o.Delim},
		{"Decimal", "decimal", o.Decimal}, {"Layout", "layout", o.Layout}, {"Pattern", "pattern", o.Pattern},
		{"Zone", "tz", o.Zone}, {"Dates", "dates", o.Dates},
	} {
		if option.text == "" {
			continue
		}
		if err := r.Set(option.flag, option.text); err != nil {
			//lint:ignore ST1005 It starts with the name of a type.
			return r, fmt.Errorf("Options.%s is %q; %w", option.field, option.text, err)
		}
	}
	return r, nil
}

func (o Options) config(reading input.Options) local.Config {
	console := status.NewConsole(cmp.Or(o.Log, io.Discard), o.Log == nil)
	c := local.Config{
		Workers: cmp.Or(o.Workers, local.DefaultWorkers(cmp.Or(o.Memory, worker.DefaultMemory))),
		Job: runner.Config{
			Options: plan.Options{
				Options: task.Options{
					Reduces: cmp.Or(o.Reduces, plan.AutoReduces), Format: output.Format(o.Format),
					Reading: reading, Compress: o.Compress, Sorted: o.Sorted, SkipBad: o.SkipBad, Limit: o.Limit, Update: o.Update,
				},
				Split: o.Split, Cuts: append([]int64(nil), o.Cuts...),
			},
			Inputs: o.Inputs,
			Destination: runner.Destination{
				OutputDir: cmp.Or(o.Output, "mr-output"), Scratch: o.Scratch, Overwrite: o.Overwrite, Keep: o.Keep, Stdout: o.Stdout,
			},
			Reuse:     runner.Reuse{Fresh: o.Fresh, IgnoresNames: o.IgnoresNames},
			Reporting: runner.Reporting{Console: console, HTTP: o.HTTP},
		},
		Coordinator: coordinator.Config{Console: console, Policy: schedule.Policy{
			Timeout: cmp.Or(o.Timeout, coordinator.DefaultPolicy.Timeout), GiveUp: cmp.Or(o.GiveUp, coordinator.DefaultPolicy.GiveUp),
		}},
	}
	if o.MapOnly {
		c.Job.Reduces = 0
	}
	if o.Version == "" {
		c.Job.NeverResumes = "Options.Version is not set"
	}
	if o.Verbose {
		c.Coordinator.Log = slog.New(slog.NewTextHandler(console, nil))
	}
	return c
}
