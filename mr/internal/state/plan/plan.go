// Package plan turns the user's options, the job's traits and the listed files
// into tasks, or refuses a combination that has no meaning.
package plan

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/task/ids"
	"mapreduce/mr/internal/task/job"
	"mapreduce/mr/internal/task/task"
)

// The default and the largest number of reduces, and the value that lets the input's size decide.
const (
	DefaultReduces = 10
	MaxReduces     = 10_000
	AutoReduces    = -1
)

// Options are the flags that shape a result: the task options, plus the options that only planning reads. Each field
// is tagged either "flag" or "harmless"; see [Options.Fingerprint].
type Options struct {
	task.Options
	Split int64 `flag:"-split"` // 0 chooses from the input's size
	// Cuts, if set, are the offsets at which the only input is cut, in place of any rule.
	Cuts []int64 `flag:"Cuts"`

	// OneMap gives all of the input to one task.
	OneMap bool `harmless:"it follows from the job's code"`
	// AnyParts says that nobody sees how many files the output has, so a job with no reduces may be cut in any way.
	AnyParts bool `harmless:"it follows from where the output goes"`
	// Workers is how many will run the tasks, or 0 if that is not known.
	Workers int `harmless:"it moves the cuts only for jobs whose result cannot show them"`
}

// A Refusal is a usage error, such as conflicting flags, as opposed to the failure of a job.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Refuse formats a Refusal.
func Refuse(format string, args ...any) error { return Refusal(fmt.Sprintf(format, args...)) }

// A Plan is a job's tasks.
type Plan struct {
	Settings task.Settings
	Samples  []input.Split
	Maps     []input.Split
	// Cutting is the rule that made Maps. ExactCuts says that other cuts might give another result.
	Cutting   input.Cutting
	ExactCuts bool
}

// Make plans a job. toStdout says that the result will be printed.
func (o Options) Make(traits job.Traits, files []input.File, toStdout bool) (*Plan, error) {
	if err := o.Check(traits); err != nil {
		return nil, err
	}
	if toStdout && o.Format == output.Parquet {
		return nil, Refusal("-format parquet writes files, not lines; leave out -stdout")
	}
	reduces := o.reduces(files)
	inFileOrder := reduces <= 1 || o.Sorted || traits.Output.Prints || traits.Output.Table
	p := &Plan{Settings: task.Settings{Options: o.Options, Tee: toStdout && !inFileOrder}}
	p.Settings.Reduces, p.Settings.Format = reduces, cmp.Or(o.Format, traits.Output.Format)
	cutting := input.Cutting{
		WholeFiles: traits.Input.WholeFiles, Records: traits.Input.Records, Share: traits.Input.SharesTasks,
		Size: o.Split, Condenses: traits.Shuffle.Condenses,
	}
	if (reduces > 0 || o.AnyParts) && !traits.Input.SeesCuts && !traits.Shuffle.Rounds {
		cutting.Workers = o.Workers
	}
	if o.Workers > 1 { // A task with more than a worker's share of the input would leave the others idle.
		p.Settings.Heavy = input.TextSize(files) / int64(o.Workers) * 5 / 4
	}
	if o.OneMap {
		cutting.Size = math.MaxInt64
	}
	p.Cutting, p.ExactCuts = cutting.For(files), traits.Input.WholeFiles || traits.Input.SeesCuts || o.OneMap
	if o.Sorted && reduces > 1 {
		p.Samples = cutting.Samples(files, reduces)
	}
	if o.Cuts != nil && !traits.Input.WholeFiles {
		if len(files) != 1 || files[0].IsSequential() || !slices.IsSorted(slices.Concat([]int64{0}, o.Cuts, []int64{files[0].Size})) {
			return nil, Refusal("Cuts must be ascending offsets within the only input, which may not be compressed")
		}
		p.Maps = cutAt(&files[0], o.Cuts)
		return p, nil
	}
	var err error
	p.Maps, err = cutting.Splits(files)
	return p, err
}

// Check refuses options that mean nothing for the job.
func (o Options) Check(traits job.Traits) error {
	switch {
	case o.Defines != nil && !traits.Input.ParamsAreVariables:
		return Refuse("-D is for command jobs, and this is a %s job; use -param and the other flags", traits.About.Kind)
	case o.Sorted && traits.Shuffle.Partitions:
		return Refusal("-sorted chooses the partitions itself, but the job has a Partition function; drop one of them")
	case o.Reduces == 0 && o.Limit > 0:
		return Refusal("-limit keeps the first rows in key order, and -reduces 0 does not sort")
	case o.Reduces == 0 && o.Sorted:
		return Refusal("-sorted needs reduces, and -reduces 0 has none")
	case o.Reduces == 0 && (traits.Shuffle.Reduces || traits.Shuffle.Combines || traits.Shuffle.Partitions || traits.Shuffle.Groups):
		return Refusal("-reduces 0 runs only the map step, so the job's Combine, Reduce, Partition or Group (or -combiner or -reducer) would never run")
	case !traits.Input.Records && o.Reading.Given() != "":
		return Refuse("%s is for a job that reads records, and this is a %s job", o.Reading.Given(), traits.About.Kind)
	case o.Reading.Check() != nil:
		return Refuse("%v", o.Reading.Check())
	case o.SkipBad > 0 && !traits.Input.SkipsBad:
		return Refuse("-skip-bad passes over lines on which Map panics, and this is a %s job", traits.About.Kind)
	case o.Format == output.Parquet && traits.Output.Fields == nil:
		return Refuse("-format parquet needs columns with types, and this %s job has none; "+
			"write -format csv, and convert that with mr sql", traits.About.Kind)
	case o.Format == output.Parquet && o.Compress:
		return Refusal("-compress is for text; -format parquet compresses its own pages")
	case traits.Output.Prints && o.Format != "" && o.Format != traits.Output.Format:
		return Refuse("-format %s cannot apply: what a -reducer prints is the output, as printed", o.Format)
	}
	variables := map[string]string{}
	for name := range o.Params {
		variable := job.ParamVariable(name)
		if other, taken := variables[variable]; taken && traits.Input.ParamsAreVariables {
			return Refuse("-param %s and -param %s would both be the variable %s", display.Line(min(name, other)), display.Line(max(name, other)), variable)
		}
		variables[variable] = name
	}
	return nil
}

func (o Options) reduces(files []input.File) int {
	if o.Limit > 0 {
		return 1
	}
	if o.Reduces != AutoReduces {
		return o.Reduces
	}
	return ReducesFor(files)
}

// ReducesFor returns the number of reduces that AutoReduces stands for.
func ReducesFor(files []input.File) int {
	const perDefault, most = 2 << 30, 1000
	return int(min(max((input.TextSize(files)*DefaultReduces+perDefault-1)/perDefault, DefaultReduces), most))
}

// Shape returns the number of tasks in each phase.
func (p *Plan) Shape() ids.Shape {
	return ids.Shape{ids.Sample: len(p.Samples), ids.Map: len(p.Maps), ids.Reduce: p.Settings.Reduces}
}

// Split returns the input of a sample or a map, and nil for a reduce.
func (p *Plan) Split(id ids.TaskID) input.Split {
	switch id.Phase {
	case ids.Sample:
		return p.Samples[id.Index]
	case ids.Map:
		return p.Maps[id.Index]
	}
	return nil
}

// Describe names a task and its input, for people.
func Describe(id ids.TaskID, split input.Split) string {
	if id.Phase == ids.Reduce {
		return id.String()
	}
	return fmt.Sprintf("%v (%v)", id, split)
}

// LastPhase returns the phase whose tasks write mr-out-0, mr-out-1 and so on.
func (p *Plan) LastPhase() ids.Phase {
	if p.Settings.Reduces == 0 {
		return ids.Map
	}
	return ids.Reduce
}

// cutAt returns the splits of a file that is cut at some offsets.
func cutAt(file *input.File, cuts []int64) (splits []input.Split) {
	var start int64
	for _, end := range append(slices.Clone(cuts), file.Size) {
		splits, start = append(splits, input.Split{{File: file, Start: start, End: end}}), end
	}
	return splits
}
