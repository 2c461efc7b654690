// Package update plans a job so that it reuses the maps of the job before.
//
// What an update keeps is only its journal, and the files that it names. Each
// finished map there says which bytes it saw. The next update goes through three steps:
//
//	match     find the earlier file that each of today's continues       match.go
//	verify    keep the maps that would see the same bytes today          verify.go
//	arrange   put those in input order, and cut the gaps into new maps   arrange.go
//
// The outcome is an ordinary plan in which some maps are done. The scheduler,
// the workers and the job cannot tell it from one that is resumed.
package update

import (
	"context"
	"slices"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/state/journal"
	"mapreduce/mr/internal/state/plan"
	"mapreduce/mr/internal/task/job"
	"mapreduce/mr/internal/task/task"
)

// A Job is the job to plan, together with what an earlier run of the same code and options left.
type Job struct {
	Files  []input.File
	Traits job.Traits
	// Fresh is the plan of a run that reuses nothing.
	Fresh *plan.Plan

	// Past is the earlier plan. Results has the result of each of its maps, or nil for an unfinished one. Both may
	// be empty.
	Past    journal.Header
	Results []*task.Result
	// Holds reports whether an earlier map's output is still there.
	Holds func(index int) bool
	// TrustsGrowth spares reading a file again that seems only to have grown or been renamed. The Files must then
	// have been through [MarkTrusted].
	TrustsGrowth bool
}

// A Map is a map task of the new plan.
type Map struct {
	input.Split
	// Result is the reused result of the earlier plan's map number From, or nil if this map must run.
	Result *task.Result
	From   int
}

// A planner is a Job, and what has been found out about it.
type planner struct {
	Job
	heirs   []heir // the current file for each of Past.Inputs
	reasons []string
}

// Plan returns the maps in input order, and the reasons why any bytes must be mapped again. If ctx ends, input
// that is not yet verified is treated as changed.
func (j Job) Plan(ctx context.Context) (maps []Map, reasons []string, err error) {
	p := &planner{Job: j}
	p.match()
	if kept := p.verify(ctx); j.Fresh.ExactCuts {
		maps = p.arrangeExactly(kept)
	} else {
		maps, err = p.arrange(kept)
	}
	return maps, p.reasons, err
}

// explain notes why some of a file is mapped again. A few reasons are enough for a reader.
func (p *planner) explain(f input.File, why string) {
	const most = 5
	if f.FromStep {
		return // The file is an earlier step's output, whose name means nothing to the user.
	}
	if reason := display.Line(f.Name) + " " + why; len(p.reasons) < most && !slices.Contains(p.reasons, reason) {
		p.reasons = append(p.reasons, reason)
	}
}
