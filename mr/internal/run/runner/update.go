package runner

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"mapreduce/mr/internal/base/names"
	"mapreduce/mr/internal/base/progress"
	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/data/shuffle"
	"mapreduce/mr/internal/run/update"
	"mapreduce/mr/internal/state/journal"
	"mapreduce/mr/internal/state/plan"
	"mapreduce/mr/internal/task/ids"
	"mapreduce/mr/internal/task/job"
	"mapreduce/mr/internal/task/task"
)

// planUpdate plans an -update run, marking as done each task of the previous update whose result is still valid.
// It makes no difference whether that update finished or was cut off.
func (r *run) planUpdate(ctx context.Context, past *journal.State) (_ planned, err error) {
	var p planned
	if p.traits, err = r.job.Engine.Traits(ctx, ""); err != nil {
		return p, err
	}
	p.traits.Code.IgnoresNames = p.traits.Code.IgnoresNames || r.IgnoresNames
	if r.trustsGrowth() {
		update.MarkTrusted(r.files, past.Header)
	}
	header, obstacle, err := r.updateHeader(past.Header, p.traits)
	if err != nil {
		return p, err
	}
	if p.tasks, err = r.Make(p.traits, r.files, r.mergesParts()); err != nil {
		return p, err
	}
	// A step that reads only earlier steps is expected to run again, and costs no reading of the input.
	readsInput := len(r.files) == 0 || slices.ContainsFunc(r.files, func(f input.File) bool { return !f.FromStep })
	if obstacle != "" && !r.Fresh && readsInput {
		r.tellOfReuse("redoing everything: " + obstacle)
	}
	today := update.Job{Files: r.files, Traits: p.traits, Fresh: p.tasks, TrustsGrowth: r.trustsGrowth()}
	if past.Header != nil && obstacle == "" {
		today.Past, today.Results = *past.Header, make([]*task.Result, len(past.Header.Maps))
		for i := range today.Results {
			today.Results[i] = past.Finished[ids.TaskID{Phase: ids.Map, Index: i}]
		}
		today.Holds = func(i int) bool { return r.findKept(past, ids.TaskID{Phase: ids.Map, Index: i}, false) }
	}
	maps, reasons, err := today.Plan(ctx)
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return p, err
	}
	for _, reason := range reasons {
		if r.Following == nil {
			r.Console.Inform("mapping again: " + reason)
		}
	}

	p.state, p.tasks.Maps = &journal.State{Header: header, Finished: map[ids.TaskID]*task.Result{}}, nil
	same := today.Holds != nil && len(maps) == len(today.Results)
	for i, m := range maps {
		same = same && m.Result != nil && m.From == i
	}
	for i, m := range maps {
		if p.tasks.Maps = append(p.tasks.Maps, m.Split); m.Result != nil && (same || r.restage(&m.Result.Part, i)) {
			p.state.Finished[ids.TaskID{Phase: ids.Map, Index: i}] = m.Result
		}
	}
	if same || len(p.state.Finished) > 0 {
		// The kept outputs are partitioned by the earlier boundaries, so new ones must be too.
		p.state.Ranges, p.state.HasRanges, p.tasks.Samples = past.Ranges, past.HasRanges, nil
	}
	header.JobID, header.Samples, header.Maps = newJobID(), journal.Store(p.tasks.Samples, r.files), journal.Store(p.tasks.Maps, r.files)
	if same {
		return p, r.keepReduces(past, p)
	}
	if past.Publishing {
		err = r.folder.removeFragments()
	}
	return p, err
}

func (r *run) trustsGrowth() bool { return r.Following != nil && r.Following.TrustsGrowth }

// updateHeader returns today's header, and why nothing of the stored job can be reused. It settles the number of reduces.
func (r *run) updateHeader(stored *journal.Header, traits job.Traits) (now *journal.Header, obstacle string, err error) {
	now = journal.NewHeader(r.Fingerprint(r.files), r.files, stored)
	err = r.describeCode(now, traits)
	switch {
	case err != nil || stored == nil:
		return now, "", err
	case r.Fresh:
		return now, "-fresh", nil
	}
	if first := r.Options; r.Reduces == plan.AutoReduces && stored.IsUpdate() {
		// Reuse the stored number of reduces. But 0 (map-only) and 1 (as with a limit) are reused only by the same
		// job, not by another one in this folder.
		first.Reduces, _ = strconv.Atoi(stored.Options["-reduces"]) // It is absent for 0.
		inherited := *now
		inherited.SetOptions(first.Fingerprint(r.files))
		if first.Reduces > 1 || stored.ChangeOfJob(&inherited) == "" {
			r.Options, now = first, &inherited
		}
	}
	switch {
	case now.Code == "":
		return now, cmp.Or(r.NeverResumes, noDigest), nil
	case !stored.IsUpdate():
		return now, "the unfinished job was not begun with -update", nil
	}
	obstacle = stored.ChangeOfJob(now)
	if obstacle == journal.CodeChange {
		obstacle = cmp.Or(traits.Code.Change, obstacle)
	}
	return now, obstacle, nil
}

// findKept reports whether the files of a task of the previous update are still usable. Unlike find, it also
// checks the size of each intermediate file, since a lost one would otherwise be noticed only at a later update.
func (r *run) findKept(past *journal.State, id ids.TaskID, needsTee bool) bool {
	result := past.Finished[id]
	if result == nil {
		return false
	}
	if result.Part.Path != "" && id.Index < len(past.Published) {
		// An output that nobody has touched need not be read.
		if info, err := os.Stat(r.folder.publishedPath(id.Index)); err == nil && sys.ChangeTime(info) == past.Published[id.Index] {
			result.Part.ChangeTime = past.Published[id.Index]
		}
	}
	if !r.find(id, result, past.Publishing, needsTee) {
		return false
	}
	if id.Phase == ids.Reduce {
		return !needsTee || !slices.ContainsFunc(shuffle.Segments([]shuffle.File{result.Intermediate}, 0), func(s shuffle.Segment) bool { return s.Verify(progress.NewMeter()) != nil })
	}
	for file := range result.Intermediate.All() {
		if info, err := os.Stat(file.Path); file.Path != "" && (err != nil || info.Size() != file.Size) {
			return false
		}
	}
	return true
}

// restage gives the output of a map-only job's task a second name, from which it
// can be published under another number. The earlier result stays whole meanwhile.
func (r *run) restage(part *output.Part, index int) bool {
	if part.Path == "" {
		return true
	}
	from := part.Path
	part.Path = filepath.Join(r.folder.stage, fmt.Sprintf("part-%d-%s-0", index, r.id))
	if r.folder.disk.Link(from, part.Path) != nil {
		return false // On a file system without links, the map runs again.
	}
	return part.NoteChangeTime() == nil // Linking has changed the file's ctime.
}

// keepReduces reuses the previous update's reduces when no map has changed. If all the published files are intact
// too, it marks the result up to date.
func (r *run) keepReduces(past *journal.State, p planned) error {
	p.state.Header.JobID, p.state.Publishing = past.Header.JobID, past.Publishing
	for i := range p.tasks.Settings.Reduces {
		if id := (ids.TaskID{Phase: ids.Reduce, Index: i}); r.findKept(past, id, p.tasks.Settings.Tee) {
			p.state.Finished[id] = past.Finished[id]
		}
	}
	shape := p.tasks.Shape()
	if past.Published != nil && len(p.state.Finished) < shape[ids.Map]+shape[ids.Reduce] {
		r.Console.Inform("reducing again: an output is missing or altered, or has not been kept in the form that -stdout merges")
	}
	listed, err := output.Results(r.folder.volume, string(r.folder.dir))
	if err != nil || len(past.Published) == 0 || len(p.state.Finished) < shape[ids.Map]+shape[ids.Reduce] {
		return err
	}
	outputs := shape[p.tasks.LastPhase()]
	if times := r.changeTimes(outputs); len(listed) == outputs+1 && len(times) == len(past.Published) && times[outputs] == past.Published[outputs] {
		p.state.Published, r.upToDate = times, true
	}
	return nil
}

// changeTimes returns the change time (ctime) of each published output and then of _SUCCESS, or nil if one is
// missing.
func (r *run) changeTimes(outputs int) (times []int64) {
	for n := range outputs + 1 {
		path := r.folder.publishedPath(n)
		if n == outputs {
			path = filepath.Join(string(r.folder.dir), names.Success)
		}
		info, err := os.Stat(path)
		if err != nil {
			return nil
		}
		times = append(times, sys.ChangeTime(info))
	}
	return times
}
