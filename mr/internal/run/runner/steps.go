package runner

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"

	"mapreduce/mr/internal/base/names"
	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/state/jobdir"
	"mapreduce/mr/internal/state/journal"
	"mapreduce/mr/internal/state/status"
	"mapreduce/mr/internal/task/task"
)

// FirstMemo returns the [Job.Memo] of the first step of the flow that last used an output folder, or "" if there
// is none or the run could reuse nothing. It takes no lock, so another run may change the answer at any time.
func FirstMemo(config Config) string {
	if config.Fresh || config.NeverResumes != "" || config.Site.Remote != nil || config.OutputDir == "" {
		return ""
	}
	// A flow of one step removes the folders of all steps before it stores its plan in the output folder's own journal.
	root := jobdir.Dir(cmp.Or(config.Site.OutputPath, config.OutputDir))
	for _, dir := range []jobdir.Dir{root.Step(1), root} {
		data, _ := os.ReadFile(dir.Journal()) // The run itself will meet any error.
		past, err := journal.Replay(data)
		if err == nil && past.Header != nil && !past.Header.AfterSteps {
			return past.Header.Memo
		}
	}
	return ""
}

// forStep returns the folder of a step that is not the last. It lies within the output folder, under the same lock.
// Nothing in it is synced: a later run checks all that it finds there, and redoes what a power cut has taken.
func (f *folder) forStep(step status.StepID, id task.RunID) *folder {
	inner := &folder{name: f.name, overwrite: true, disk: f.disk, volume: f.volume, fail: f.fail, lock: f.lock}
	inner.disk.Volatile = true
	inner.root = f.root
	if !f.isLocal() { // With no journal to keep there, a step needs only a place to stage its output.
		inner.dir, inner.stage = f.root, remoteStage(f.root, id)
		return inner
	}
	inner.dir = f.root.Step(int(step))
	inner.volume = output.Local{Disk: inner.disk}
	inner.stage, inner.scratch = inner.dir.Stage(), inner.dir.Scratch(f.scratchParent)
	return inner
}

// openStep makes the folder of a step.
func (f *folder) openStep() error {
	if err := f.checkLock(); err != nil || !f.isLocal() {
		return err
	}
	// The release that wrote journals of version 2 published a step's output here. No other program can reuse that.
	if exists(filepath.Join(string(f.dir), names.Success)) {
		if err := removeStep(f.dir); err != nil {
			return err
		}
	}
	if _, err := f.create(f.dir.State()); err != nil {
		return err
	}
	return f.makeFirstWorkFolders()
}

// undoIfRefused removes what a step that was refused has made.
func (f *folder) undoIfRefused() error {
	err := f.dropSpoolIfRefused()
	f.removeMadeIfRefused()
	return err
}

// removeSteps removes the folders of all steps from a number on, whichever flow has left them.
func (f *folder) removeSteps(from status.StepID) error {
	numbers, err := f.root.Steps()
	for _, number := range numbers {
		if number >= int(from) {
			err = errors.Join(err, removeStep(f.root.Step(number)))
		}
	}
	return err
}

// removeStep removes the folder of a step, with any scratch folders that it has elsewhere.
func removeStep(dir jobdir.Dir) (err error) {
	data, _ := os.ReadFile(dir.Journal()) // A step that was never planned has none.
	if past, _ := journal.Replay(data); past != nil {
		for _, scratch := range past.Scratches {
			if dir.OwnsScratch(scratch) {
				err = errors.Join(err, jobdir.Destroy(scratch))
			}
		}
	}
	return errors.Join(err, os.RemoveAll(string(dir)))
}
