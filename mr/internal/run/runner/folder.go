package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"mapreduce/mr/internal/base/disk"
	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/base/names"
	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/state/jobdir"
	"mapreduce/mr/internal/state/journal"
	"mapreduce/mr/internal/state/plan"
	"mapreduce/mr/internal/state/status"
	"mapreduce/mr/internal/task/task"
	"mapreduce/mr/service"
)

// watchInterval is how soon a job notices mr kill, or that its lock is gone.
const watchInterval = 20 * time.Millisecond

// A folder is the service that holds the output folder. Its paths are absolute,
// since workers may run elsewhere.
//
// A folder on another file system than this machine's only ever gets the result:
// it has no lock, no journal and no history.
type folder struct {
	*service.Lifecycle
	name                string // as the user wrote it
	overwrite, compress bool
	disk                disk.Disk
	volume              output.Volume
	fail                func(error)

	dir            jobdir.Dir
	root           jobdir.Dir // the output folder, which is dir unless this is the folder of a step
	scratchParent  string
	stage, scratch string
	lock           *jobdir.Lock        // nil if the folder is not on this machine
	made           []string            // the folders that this run created, outermost first
	access         output.ResultAccess // to the result that the folder had when it was claimed
	// refused makes cleanup leave the folder as the run found it. It starts true, and stays so if the run never
	// begins.
	refused bool
	// isHidden says that the result is one file beside the folder, and isSpent that the folder is no longer wanted.
	isHidden, isSpent bool
}

func newFolder(c Config, id task.RunID, fail func(error)) *folder {
	f := &folder{
		name: cmp.Or(c.File.Name, c.OutputDir), isHidden: c.isOneFile(), compress: c.Compress,
		overwrite: c.Overwrite || c.Update || c.Temporary || c.isOneFile(),
		disk:      c.Disk, volume: c.Site.Volume, fail: fail, refused: true,
	}
	hooks := service.Hooks{Run: f.watch, Stop: f.release}
	hooks.Init = func(context.Context) error { return f.claim(cmp.Or(c.Site.OutputPath, c.OutputDir), c.Scratch) }
	if c.Site.Volume != nil {
		f.dir = jobdir.Dir(c.Site.OutputPath)
		f.root, f.stage = f.dir, remoteStage(f.dir, id)
		hooks = service.Hooks{Init: func(context.Context) error { return f.checkOverwrite(true) }}
	}
	f.Lifecycle = service.New("folder", hooks)
	return f
}

// remoteStage gives each run a folder of its own to stage in, since no lock keeps runs apart there.
func remoteStage(dir jobdir.Dir, id task.RunID) string {
	return string(dir) + "/" + names.State + "/staged-" + string(id)
}

func (f *folder) isLocal() bool { return f.lock != nil }

func (f *folder) claim(path, scratchParent string) (err error) {
	if f.isHidden {
		if err := f.makeHidden(path); err != nil {
			return fmt.Errorf("output file %s: %w", display.Line(f.name), err)
		}
	}
	if path, err = f.create(path); err == nil {
		f.dir = jobdir.Dir(path)
		_, err = f.create(f.dir.State())
	}
	if err != nil {
		return fmt.Errorf("output folder %s: %w", display.Line(f.name), err)
	}
	if given := scratchParent; given != "" {
		if scratchParent, err = f.create(given); err != nil {
			return fmt.Errorf("scratch folder %s: %w", display.Line(given), err)
		}
	}
	f.root, f.scratchParent = f.dir, scratchParent
	f.volume = output.Local{Disk: f.disk, Compressed: f.compress}
	f.stage, f.scratch = f.dir.Stage(), f.dir.Scratch(scratchParent)
	if f.lock, err = f.dir.Lock(); err != nil {
		return err
	}
	if err := f.checkOverwrite(true); err != nil {
		return err
	}
	if err := f.dir.MakeStatePrivate(); err != nil {
		return err
	}
	if f.access, err = output.AccessOf(f.volume, string(f.dir)); err != nil {
		return err
	}
	return f.makeFirstWorkFolders()
}

// makeFirstWorkFolders notes which of the folders are new, so that a refused run can remove them.
func (f *folder) makeFirstWorkFolders() error {
	for _, dir := range []string{f.scratch, f.stage} {
		if _, err := os.Lstat(dir); err != nil {
			f.made = append(f.made, dir)
		}
	}
	return f.makeWorkFolders()
}

// create makes a folder if need be, and returns its real path.
func (f *folder) create(path string) (string, error) {
	made, err := f.disk.MakeDirs(path)
	if f.made = append(f.made, made...); err != nil {
		return "", err
	}
	return sys.RealPath(path)
}

func (f *folder) makeWorkFolders() error {
	return errors.Join(disk.MakePrivate(f.scratch), disk.MakePrivate(f.stage))
}

// repair makes the work folders again, unless the whole output folder may have passed to another job.
func (f *folder) repair() {
	if err := f.checkLock(); err != nil {
		f.fail(err)
	} else {
		_ = f.makeWorkFolders() // If they are gone for good, the next attempt says so.
	}
}

func (f *folder) checkLock() error {
	if !f.isLocal() {
		return nil
	}
	return f.lock.Holds()
}

func (f *folder) watch(ctx context.Context) error {
	every(ctx, time.Tick(watchInterval), f.lock.Check, f.fail)
	return nil
}

// every does a chore each time that it is due, until ctx ends or the chore fails the job.
func every[T time.Time | struct{}](ctx context.Context, due <-chan T, chore func() error, fail func(error)) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-due:
		}
		if err := chore(); err != nil {
			fail(err)
			return
		}
	}
}

func (f *folder) release() error {
	err := f.dropSpoolIfRefused()
	if f.isSpent && f.checkLock() == nil {
		err = errors.Join(err, f.emptyHidden())
		defer f.removeHidden()
	}
	if f.lock != nil {
		err = errors.Join(err, f.lock.Release())
	}
	f.removeMadeIfRefused()
	return err
}

func (f *folder) dropSpoolIfRefused() error {
	if f.refused && f.isLocal() && f.checkLock() == nil && disk.MakePrivate(f.scratch) == nil {
		return jobdir.Destroy(f.spoolDir())
	}
	return nil
}

func (f *folder) removeMadeIfRefused() {
	for _, dir := range slices.Backward(f.made) {
		if f.refused {
			_ = syscall.Rmdir(dir) // One that is not empty has come to be somebody else's too.
		}
	}
}

// checkOverwrite refuses a folder that already holds output files, unless overwriting is allowed or an interrupted
// publication left them. If _SUCCESS is there too, they count as such leftovers only if mayResume is set and
// _SUCCESS names the job in the journal.
func (f *folder) checkOverwrite(mayResume bool) error {
	listed, err := output.Results(f.volume, string(f.dir))
	if err != nil || len(listed) == 0 || f.overwrite {
		return err
	}
	if past, err := f.readJournal(); err == nil && past.Publishing {
		var published status.Summary
		text, err := os.ReadFile(filepath.Join(string(f.dir), names.Success))
		if errors.Is(err, fs.ErrNotExist) ||
			mayResume && json.Unmarshal(text, &published) == nil && published.JobID == string(past.Header.JobID) {
			return nil
		}
	}
	return plan.Refuse("%s already holds a result; replace it with -overwrite, or choose another folder with -o", display.Line(f.name))
}

// inheritAccess lets a publication keep the mode of the result that it replaces, even if only fragments of that were left.
func (f *folder) inheritAccess(p *output.Publication) error {
	if !f.isLocal() {
		return nil
	}
	now, err := output.AccessOf(f.volume, string(f.dir))
	p.Access = output.ResultAccess{Parts: cmp.Or(now.Parts, f.access.Parts), Summary: cmp.Or(now.Summary, f.access.Summary)}
	return err
}

// removeFragments removes what a publication that will now never be finished has left.
func (f *folder) removeFragments() error {
	listed, err := output.Results(f.volume, string(f.dir))
	if err != nil || slices.Contains(listed, names.Success) {
		return err
	}
	for _, name := range listed {
		err = errors.Join(err, f.volume.Remove(filepath.Join(string(f.dir), name)))
	}
	return errors.Join(err, f.volume.Sync(string(f.dir)))
}

func (f *folder) readJournal() (*journal.State, error) {
	if !f.isLocal() {
		return &journal.State{}, nil
	}
	data, err := os.ReadFile(f.dir.Journal())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	past, err := journal.Replay(data)
	if err != nil {
		return nil, fmt.Errorf("journal %s: %w; -fresh discards it", f.dir.Journal(), err)
	}
	return past, nil
}

// checkStaged fails unless a staged output is still as its task left it.
func (f *folder) checkStaged(part output.Part) error {
	if !f.volume.Holds(part) {
		return fmt.Errorf("the staged output %s is missing or has changed", part.Path)
	}
	return nil
}

func (f *folder) spoolDir() string { return filepath.Join(f.scratch, "spool") }

func (f *folder) publishedPath(n int) string {
	return string(f.dir) + "/" + output.PartName(n, f.compress)
}
