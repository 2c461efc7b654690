package coordinator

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

	"mapreduce/mr/internal/jobdir"
	"mapreduce/mr/internal/journal"
	"mapreduce/mr/internal/output"
	"mapreduce/mr/internal/plan"
	"mapreduce/mr/internal/status"
	"mapreduce/mr/service"
)

// A folder holds the output folder's lock for as long as the coordinator lives.
// Its paths are absolute, since workers may run elsewhere.
type folder struct {
	*service.Lifecycle
	sh      *shared
	dir     jobdir.Dir
	scratch string
	lock    *jobdir.Lock
}

func newFolder(sh *shared) *folder {
	f := &folder{sh: sh}
	f.Lifecycle = service.New("folder", service.Hooks{Init: f.acquire, Start: f.announce, Stop: f.release})
	return f
}

func (f *folder) acquire(context.Context) error {
	dir, err := jobdir.RealFolder(f.sh.OutputDir)
	if err != nil {
		return fmt.Errorf("output folder %s: %w", f.sh.OutputDir, err)
	}
	parent := f.sh.Scratch
	if parent != "" {
		if parent, err = jobdir.RealFolder(parent); err != nil {
			return fmt.Errorf("scratch folder %s: %w", f.sh.Scratch, err)
		}
	}
	f.dir = jobdir.Dir(dir)
	f.scratch = f.dir.Scratch(parent)
	if f.lock, err = f.dir.Lock(); err != nil {
		return err
	}
	return f.checkOverwrite(true)
}

func (f *folder) announce(context.Context) error {
	socket, err := filepath.Abs(f.sh.Socket)
	if err != nil {
		return err
	}
	return f.lock.Announce(jobdir.Address{RunID: f.sh.runID, Socket: socket})
}

func (f *folder) release() error {
	if f.lock == nil {
		return nil
	}
	return f.lock.Release()
}

// checkOverwrite refuses a folder that holds a result, unless that is what an
// interrupted publication left. A whole result counts as such only if the job may resume.
func (f *folder) checkOverwrite(mayResume bool) error {
	names, err := output.Results(output.Disk{}, string(f.dir))
	if err != nil || len(names) == 0 || f.sh.Overwrite {
		return err
	}
	if past, err := f.readJournal(); err == nil && past.Publishing {
		var published status.Summary
		text, err := os.ReadFile(filepath.Join(string(f.dir), jobdir.SuccessName))
		if errors.Is(err, fs.ErrNotExist) ||
			mayResume && json.Unmarshal(text, &published) == nil && published.JobID == string(past.Header.JobID) {
			return nil
		}
	}
	return plan.RefuseOverwrite(f.sh.OutputDir)
}

// removeFragments removes what a publication that will now never be finished has left.
func (f *folder) removeFragments(past *journal.State) error {
	names, err := output.Results(output.Disk{}, string(f.dir))
	if !past.Publishing || slices.Contains(names, jobdir.SuccessName) {
		return err
	}
	for _, name := range names {
		err = errors.Join(err, os.Remove(filepath.Join(string(f.dir), name)))
	}
	return err
}

// makeWorkFolders is safe to call again, for folders that somebody has deleted.
func (f *folder) makeWorkFolders() error {
	return cmp.Or(jobdir.MakePrivate(f.scratch), jobdir.MakePrivate(f.dir.Stage()))
}

func (f *folder) readJournal() (*journal.State, error) {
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

func (f *folder) spoolDir() string { return filepath.Join(f.scratch, "spool") }

func (f *folder) publishedPath(n int) string { return string(f.dir) + "/" + output.PartName(n) }
