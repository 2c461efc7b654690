package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"syscall"

	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/data/shuffle"
	"mapreduce/mr/internal/state/jobdir"
	"mapreduce/mr/internal/state/journal"
	"mapreduce/mr/internal/state/status"
	"mapreduce/mr/internal/task/ids"
	"mapreduce/mr/internal/task/task"
)

func (r *run) publish() error {
	f, summary := r.folder, r.recorder.model.Summary().Public()
	summary.State, summary.Command = status.Succeeded, r.PublicCommand
	summary.Name = cmp.Or(r.ledger.Traits.About.PublicName, summary.Name)
	text, err := summary.JSON()
	if err != nil {
		return err
	}
	p := output.Publication{Dir: string(f.dir), Summary: text, Compressed: r.Compress, TempPath: f.stage + "/summary"}
	for result := range r.ledger.Results(r.ledger.Plan.LastPhase()) {
		// The earlier result is about to go, so be sure of the new one.
		if err := f.checkStaged(result.Part); err != nil {
			return err
		}
		p.Parts = append(p.Parts, result.Part.Path)
	}
	if err := f.inheritAccess(&p); err != nil {
		return err
	}
	// A later run can finish the publication only if it finds the staged
	// outputs, and knows that those in the output folder are its own.
	if err := f.volume.Sync(f.stage); err != nil {
		return err
	}
	r.recorder.Journal(journal.Record{Publishing: true})
	if err := r.recorder.commit(); err != nil {
		return err
	}
	if err = f.checkLock(); !f.isLocal() {
		err = f.checkOverwrite(false) // With no lock, it may have got a result meanwhile.
	}
	if err != nil {
		return err
	}
	if err := p.Publish(f.volume); err != nil {
		return err
	}
	if r.Update {
		r.recorder.Journal(journal.Record{Published: r.changeTimes(len(p.Parts))})
	}
	return nil
}

func (r *run) printAndClearUp(ctx context.Context) error {
	var err error
	if r.Stdout != nil {
		_, err = Abandonable(ctx, func() (struct{}, error) { return struct{}{}, r.print(r.Stdout) })
	}
	if err := r.clearUp(); err != nil {
		r.Console.Say("the result is complete, but clearing up failed: " + err.Error())
	}
	if errors.Is(err, jobdir.ErrKilled) {
		err = interruption{err}
	}
	if err != nil && !errors.Is(err, syscall.EPIPE) {
		return fmt.Errorf("the result is complete in %s, but printing it failed: %w", r.folder.name, err)
	}
	return nil
}

func (r *run) publishedPaths() (paths []string) {
	for range r.ledger.Results(r.ledger.Plan.LastPhase()) {
		paths = append(paths, r.folder.publishedPath(len(paths)))
	}
	return paths
}

// print writes the published parts as one text.
func (r *run) print(w io.Writer) error {
	if r.File.Format == output.JSON {
		return output.WriteArray(w, r.printLines)
	}
	return r.printLines(w)
}

func (r *run) printLines(w io.Writer) error {
	// Each file has the header, which is printed once.
	layout := r.ledger.Traits.Output.In(r.ledger.Plan.Settings.Format)
	layout.Compress = r.Compress
	if _, err := w.Write(layout.Header()); err != nil {
		return err
	}
	if !r.ledger.Plan.Settings.Tee {
		return output.PrintFiles(w, r.publishedPaths(), layout)
	}
	var tees []shuffle.File
	for result := range r.ledger.Results(r.ledger.Plan.LastPhase()) {
		tees = append(tees, result.Intermediate)
	}
	return output.PrintMerged(w, tees, filepath.Join(r.folder.scratch, "spill-stdout-"+string(task.NewRunID())))
}

// clearUp deletes the working files after a success. The journal goes last, so that if this run is killed midway,
// the next one finishes the cleanup. An update keeps its journal.
func (r *run) clearUp() error {
	if err := r.folder.checkLock(); err != nil || !r.folder.isLocal() {
		return err
	}
	firstUnwanted := status.StepID(1)
	if r.Keep || r.Update {
		firstUnwanted = r.step
	}
	err := errors.Join(jobdir.Destroy(r.folder.stage), r.folder.removeSteps(firstUnwanted), r.clearScratches())
	if err != nil || r.Update {
		return err
	}
	r.folder.isSpent = r.isOneFile() && !r.Keep
	return r.Disk.Remove(r.folder.dir.Journal())
}

// clearScratches removes the intermediate files, but for those that -keep or the next update wants.
func (r *run) clearScratches() (err error) {
	var kept map[string]bool
	if r.Keep || r.Update {
		kept = filesOf(r.ledger.Results(ids.Map))
	}
	if r.Update {
		maps.Copy(kept, filesOf(r.ledger.Results(ids.Reduce))) // for -stdout
	}
	for _, scratch := range r.scratches {
		if kept != nil {
			err = errors.Join(err, jobdir.Prune(scratch, kept))
		} else {
			err = errors.Join(err, jobdir.Destroy(scratch))
		}
	}
	return err
}
