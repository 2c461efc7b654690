package runner

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/core/ledger"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/record"
	"mapreduce/mr/internal/run/update"
	"mapreduce/mr/internal/state/jobdir"
	"mapreduce/mr/internal/state/journal"
	"mapreduce/mr/internal/state/plan"
	"mapreduce/mr/internal/state/status"
	"mapreduce/mr/internal/task/ids"
	"mapreduce/mr/internal/task/job"
	"mapreduce/mr/internal/task/task"
)

// Two reasons why a job starts afresh.
const (
	noDigest = "the job's code has no digest to compare"
	unsealed = "the job's code may read files or variables that are not watched"
)

// choiceLabel is the key of [Job.Choice] in the journal's Watched map. Messages about a change use the same words.
const choiceLabel = "the plan of the step"

// A planned job has its tasks, and the state that its journal starts with.
type planned struct {
	traits job.Traits
	tasks  *plan.Plan
	state  *journal.State
}

// plan lists the input, settles the job's tasks, stores them, and opens the ledger.
func (r *run) plan(ctx context.Context) error {
	listing, err := r.list(ctx)
	if err != nil {
		return err
	}
	for i := 0; i < len(r.files) && r.NeverResumes == "" && !r.trustsGrowth(); i++ {
		r.files[i].ExposeStores()
	}
	past, err := r.folder.readJournal()
	// A step's journal is not synced, so a power cut may have left anything there.
	if err != nil && !r.Fresh && !r.interim {
		return err
	} else if err != nil {
		past = &journal.State{}
	}
	r.findScratches(past)
	choose := r.resumeOrStart
	if r.Update {
		choose = r.planUpdate
	}
	p, err := choose(ctx, past)
	if err != nil {
		return err
	}
	if err := r.store(p.state); err != nil {
		return err
	}
	p.tasks.Settings.Sides, p.tasks.Settings.Interim = r.sides, r.interim
	p.tasks.Settings.Probe = r.probes
	r.shareLayouts(p)
	for _, warning := range listing.Warnings {
		if !r.probes {
			r.Console.Say("warning: " + warning)
		}
	}
	id := p.state.Header.JobID
	entry := status.NewPlanned(string(id), p.traits, p.tasks.Shape(), listing)
	entry.Update, entry.UpToDate = r.Update, r.upToDate
	r.recorder.History(status.Record{Planned: entry})
	r.ledger = ledger.New(ledger.Job{ID: id, RunID: r.id, Traits: p.traits, Plan: p.tasks, ScratchDir: r.folder.scratch, StageDir: r.folder.stage}, p.state, r.recorder)
	r.ledger.Repair = r.folder.repair
	return nil
}

// shareLayouts detects the record layout of each file that several tasks will read, so that they need not each do
// it. A step's output has none, and a layout that the caller has set stands.
func (r *run) shareLayouts(p planned) {
	if !p.traits.Input.Records {
		return
	}
	readers := map[*input.File]int{}
	for phase, splits := range map[ids.Phase][]input.Split{ids.Sample: p.tasks.Samples, ids.Map: p.tasks.Maps} {
		for index, split := range splits {
			if p.state.Finished[ids.TaskID{Phase: phase, Index: index}] != nil {
				continue
			}
			for _, piece := range split {
				readers[piece.File]++
			}
		}
	}
	for file, count := range readers {
		if count > 1 && !file.FromStep && file.Layout == "" {
			_, _ = record.Prepare(file, r.Site.Store(), r.Reading, p.traits.Input.Request) // After an error, the file's first map meets it too.
		}
	}
}

// resumeOrStart goes on with the folder's unfinished job if this is the same one, and else starts afresh.
func (r *run) resumeOrStart(ctx context.Context, past *journal.State) (p planned, err error) {
	header := journal.NewHeader(r.Fingerprint(r.files), r.files, past.Header)
	var resumable journal.JobID
	obstacle := r.obstacle(past.Header, header)
	if past.Header != nil && obstacle == "" {
		resumable = past.Header.JobID
	}
	if p.traits, err = r.job.Engine.Traits(ctx, resumable); err != nil {
		return p, err
	}
	if err := r.describeCode(header, p.traits); err != nil {
		return p, err
	}
	if past.Header != nil && past.Header.Version < 3 && p.traits.Input.Records {
		obstacle = "it was begun by a release that found other rows in some tables"
	} else if resumable != "" {
		obstacle = r.lateObstacle(ctx, past, header, p.traits)
	}
	if err := context.Cause(ctx); err != nil {
		return p, err
	}
	if p.tasks, err = r.Make(p.traits, r.files, r.mergesParts()); err != nil {
		return p, err
	}
	if resumable != "" && obstacle == "" {
		p.state = past
		past.Header.Watched = header.Watched
		r.resume(past, p.tasks, p.traits)
		return p, nil
	}
	header.JobID, header.Samples, header.Maps = newJobID(), journal.Store(p.tasks.Samples, r.files), journal.Store(p.tasks.Maps, r.files)
	p.state = &journal.State{Header: header}
	return p, r.abandon(ctx, past, obstacle)
}

func newJobID() journal.JobID { return journal.JobID(task.NewRunID() + task.NewRunID()) }

// obstacle says why the stored job cannot be resumed, as far as can be told before the code is known.
func (r *run) obstacle(stored, now *journal.Header) string {
	switch {
	case stored == nil:
		return ""
	case r.Fresh || r.NeverResumes != "":
		return cmp.Or(r.NeverResumes, "-fresh")
	case stored.Code == "":
		return noDigest
	case !stored.Sealed && !r.Resume:
		return cmp.Or(stored.Change(now), unsealed+", and -resume was not given")
	}
	return stored.Change(now)
}

// describeCode completes a header with what a later run must find unchanged, if it is to reuse this run's work.
func (r *run) describeCode(header *journal.Header, traits job.Traits) (err error) {
	if r.NeverResumes == "" {
		header.Code, header.Sealed = traits.Code.Digest, traits.Code.Sealed
		header.Watched, err = update.Watch(traits.Code, r.Params, r.Mentions)
	}
	if header.Watched != nil {
		update.WatchSides(header.Watched, r.sides)
		if r.job.Choice != "" {
			header.Watched[choiceLabel] = r.job.Choice
		}
	}
	return err
}

// lateObstacle says why the stored job cannot be resumed, now that the code is known.
func (r *run) lateObstacle(ctx context.Context, past *journal.State, now *journal.Header, traits job.Traits) string {
	stored := past.Header
	if stored.Code != now.Code {
		return cmp.Or(traits.Code.Change, journal.CodeChange)
	}
	// A journal before version 3 watched nothing, so the user's -resume is all there is to go by.
	if stored.Watched != nil {
		if change := stored.ChangeOfWatched(now); change != "" {
			return change
		}
	}
	if file := update.Rewritten(ctx, past, r.files); file != nil {
		return "the input " + strconv.Quote(file.Name) + " has changed"
	}
	return ""
}

// findScratches lists the job's scratch folders in r.scratches. It accepts a path from the journal only if a job
// in this output folder would have chosen it.
func (r *run) findScratches(state *journal.State) {
	for _, scratch := range append([]string{r.folder.scratch}, state.Scratches...) {
		if r.folder.isLocal() && r.folder.dir.OwnsScratch(scratch) && !slices.Contains(r.scratches, scratch) {
			r.scratches = append(r.scratches, scratch)
		}
	}
}

// abandon gives up the folder's unfinished job, if it has one.
func (r *run) abandon(ctx context.Context, state *journal.State, reason string) error {
	if err := r.folder.checkOverwrite(false); err != nil || state.Header == nil {
		return err
	}
	if r.Temporary && r.NeverResumes != "" {
		return nil // The job was an earlier try by the same caller, of which the user knows nothing.
	}
	// Ctrl-C also ends the program that feeds a pipe. The pipe's short contents
	// then look like a changed input, and may get here before the signal does.
	// So wait a moment for the signal, lest it cost the user their finished work.
	if slices.ContainsFunc(r.files, func(f input.File) bool { return f.Hash != "" && !f.FromStep }) {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(250 * time.Millisecond):
		}
	}
	if !r.Fresh && state.Published == nil {
		r.tellOfReuse("starting afresh, not resuming the unfinished job: " + reason)
	}
	if state.Publishing {
		return r.folder.removeFragments()
	}
	return nil
}

// tellOfReuse says what becomes of the work that an earlier run has left for this job.
func (r *run) tellOfReuse(text string) {
	switch {
	case r.IsRetry || r.Following != nil:
	case r.recorder.step != 0:
		r.Console.Say(fmt.Sprintf("step %d: %s", r.step, text))
	default:
		r.Console.Say(text)
	}
}

// resume replaces the newly planned tasks with those in the journal, and drops from state the finished tasks whose
// files are no longer usable.
func (r *run) resume(state *journal.State, tasks *plan.Plan, traits job.Traits) {
	state.Header.Upgrade(traits, r.files, tasks.Samples)
	tasks.Samples, tasks.Maps = journal.Load(state.Header.Samples, r.files), journal.Load(state.Header.Maps, r.files)
	for i, stored := range state.Header.Inputs {
		r.files[i].TimesMayLie = r.files[i].TimesMayLie || stored.Stat.TimesMayLie // The next resume goes by the stored header too.
	}
	if state.HasRanges {
		tasks.Samples = nil
	}
	var done ids.Shape
	for id, result := range state.Finished {
		if r.find(id, result, state.Publishing, tasks.Settings.Tee) {
			done[id.Phase]++
		} else {
			delete(state.Finished, id)
		}
	}
	r.tellOfReuse(fmt.Sprintf("resuming the unfinished job: %d of %d maps and %d of %d reduces are done (-fresh starts over)",
		done[ids.Map], len(tasks.Maps), done[ids.Reduce], tasks.Settings.Reduces))
	var checked []string
	for _, file := range traits.Code.Files {
		checked = append(checked, display.ShellWord(file.Name))
	}
	if len(checked) > 0 {
		r.Console.Say("beside the input, these files are unchanged: " + strings.Join(checked, " "))
	}
}

// find gives a finished task's files their paths, and reports whether the task
// may count as done. An output is checked now, since nothing reads it later. A
// map's file is not: it may never be needed, and a reduce that reads it checks it.
func (r *run) find(id ids.TaskID, result *task.Result, publishing, needsTee bool) bool {
	for file := range result.Intermediate.All() {
		file.Path = r.locate(file.Path)
	}
	if result.Part.Path == "" {
		return true
	}
	if result.Part.Path = filepath.Join(r.folder.stage, result.Part.Path); publishing && !exists(result.Part.Path) {
		result.Part.Path = r.folder.publishedPath(id.Index)
	}
	return r.folder.volume.Holds(result.Part) && (!needsTee || exists(result.Intermediate.Path))
}

// locate returns the path of an intermediate file that the journal names.
func (r *run) locate(name string) string {
	if name == "" {
		return ""
	}
	for _, scratch := range r.scratches {
		if path := filepath.Join(scratch, name); exists(path) {
			return path
		}
	}
	return filepath.Join(r.folder.scratch, name)
}

// filesOf returns the paths of the output and intermediate files in some task results, as a set.
func filesOf(results iter.Seq[*task.Result]) map[string]bool {
	paths := map[string]bool{}
	for result := range results {
		paths[result.Part.Path] = true
		for file := range result.Intermediate.All() {
			paths[file.Path] = true
		}
	}
	return paths
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// store writes state as the new journal, and then deletes the working files that it does not name.
func (r *run) store(state *journal.State) error {
	if err := r.folder.checkLock(); err != nil || !r.folder.isLocal() {
		return err
	}
	if !r.interim { // What a longer flow has left goes first, so that it never passes for a step of this one.
		if err := r.folder.removeSteps(r.step); err != nil {
			return err
		}
	}
	state.Scratches = r.scratches
	state.Header.AfterSteps, state.Header.Memo = r.step > 1, r.job.Memo
	if err := r.recorder.openJournal(r.folder, state); err != nil {
		return err
	}
	keep := filesOf(maps.Values(state.Finished))
	keep[r.folder.spoolDir()] = true
	for _, dir := range append([]string{r.folder.stage}, r.scratches...) {
		if err := jobdir.Prune(dir, keep); err != nil {
			return err
		}
	}
	return nil
}
