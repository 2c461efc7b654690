package runner

import (
	"context"
	"fmt"
	"slices"

	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/state/jobdir"
	"mapreduce/mr/internal/task/task"
)

// A Source is some of a job's input. Either Names or Listed is set.
type Source struct {
	// Tag lets the job's code tell this source's files from the others.
	Tag    string
	Names  []string
	Listed *input.Listing
}

// An Output is what a step has left for later steps.
type Output struct {
	Listing        input.Listing
	Bytes, Records int64
}

// list finds the files of the job's inputs and side inputs.
func (r *run) list(ctx context.Context) (input.Listing, error) {
	if r.Site.Remote == nil {
		if err := jobdir.Destroy(r.folder.spoolDir()); err != nil {
			return input.Listing{}, err
		}
	}
	inputs, err := r.listSources(ctx, r.job.Inputs)
	if err != nil {
		return input.Listing{}, err
	}
	sides, err := r.listSources(ctx, r.job.Sides)
	r.files, r.sides = inputs.Files, sides.Files
	return inputs, err
}

func (r *run) listSources(ctx context.Context, sources []Source) (all input.Listing, err error) {
	for _, source := range sources {
		listing, err := r.listSource(ctx, source)
		if err != nil {
			return input.Listing{}, err
		}
		all.Files = slices.Grow(all.Files, len(listing.Files))
		for _, file := range listing.Files {
			file.Tag = source.Tag
			all.Files = append(all.Files, file)
		}
		all.Warnings = append(all.Warnings, listing.Warnings...)
		all.PassedOver = append(all.PassedOver, listing.PassedOver...)
	}
	return all, nil
}

func (r *run) listSource(ctx context.Context, source Source) (_ input.Listing, err error) {
	if source.Listed != nil {
		return *source.Listed, nil
	}
	lister := &input.Lister{Encoding: r.Reading.Encoding, ForUpdate: r.Update}
	if r.Site.Remote == nil {
		lister.SpoolDir = r.folder.spoolDir()
	}
	if r.folder.isLocal() {
		lister.Outputs, err = output.Existing(r.folder.volume, string(r.folder.root))
		if err != nil {
			return input.Listing{}, err
		}
	}
	lister.Outputs = append(lister.Outputs, r.File.Existing()...)
	return r.Site.List(ctx, lister, source.Names)
}

// handOn describes a step's output as the input of later steps, and frees what only the step itself needed.
// Each file is known by its contents, so a step that ran again with the same result spares the steps after it.
func (r *run) handOn(ctx context.Context) (*Output, error) {
	counters := r.recorder.summary().Counters
	out := &Output{Bytes: counters[task.OutputBytes], Records: counters[task.OutputRecords]}
	for result := range r.ledger.Results(r.ledger.Plan.LastPhase()) {
		part := result.Part
		name := part.Path
		if r.Site.Remote != nil {
			name = r.Site.Remote.NameOf(part)
		}
		listing, err := r.Site.List(ctx, &input.Lister{}, []string{name})
		if err != nil {
			return nil, err
		}
		if err := r.folder.checkStaged(part); err != nil {
			return nil, err
		}
		if len(listing.Files) != 1 {
			return nil, fmt.Errorf("the staged output %s is not one file", part.Path)
		}
		file := listing.Files[0]
		file.Name = fmt.Sprintf("step-%d/%s", r.step, output.PartName(len(out.Listing.Files), false))
		file.Hash = fmt.Sprintf("%d bytes, checksum %08x, ends %08x", part.Size, part.Checksum, file.Ends)
		file.FromStep = true
		file.Compression, file.Encoding, file.NotText = "", "", "" // It is plain lines, whatever its start looks like.
		file.Columnar = false
		file.TimesMayLie, file.Writers, file.MayGrow = false, sys.NoWriters, false
		out.Listing.Files = append(out.Listing.Files, file)
	}
	return out, r.clearScratches()
}
