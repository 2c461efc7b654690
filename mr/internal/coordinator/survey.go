package coordinator

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"mapreduce/mr/internal/input"
	"mapreduce/mr/internal/jobdir"
	"mapreduce/mr/internal/journal"
	"mapreduce/mr/internal/output"
	"mapreduce/mr/internal/schedule"
	"mapreduce/mr/internal/shuffle"
	"mapreduce/mr/internal/task"
)

// A survey is all that can be known of a job before its code is.
type survey struct {
	files  []input.File
	header *journal.Header // lacks the code and the job's id
	past   *journal.State
	// obstacle is why the journal cannot be resumed, if there is one.
	obstacle string
	restored map[schedule.TaskID]*task.Result
}

// resumable returns the id of the job that may go on, or "".
func (s *survey) resumable() journal.JobID {
	if s.past.Header == nil || s.obstacle != "" {
		return ""
	}
	return s.past.Header.JobID
}

func takeSurvey(ctx context.Context, sh *shared) (*survey, error) {
	f := sh.folder
	outputs, err := output.Existing(string(f.dir))
	if err != nil {
		return nil, err
	}
	if err := f.makeWorkFolders(); err != nil {
		return nil, err
	}
	if err := cmp.Or(jobdir.Prune(f.spoolDir(), nil), jobdir.MakePrivate(f.spoolDir())); err != nil {
		return nil, err
	}
	s := &survey{}
	lister := input.Lister{SpoolDir: f.spoolDir(), Outputs: outputs}
	listing, err := lister.List(ctx, sh.Inputs)
	if err != nil {
		return nil, err
	}
	s.files = listing.Files
	s.header = &journal.Header{Version: journal.Version, Options: sh.Fingerprint(s.files)}
	for _, file := range s.files {
		s.header.Inputs = append(s.header.Inputs, journal.NewInput(file.Name, file.Identity()))
	}

	s.past, err = f.readJournal()
	switch {
	case err != nil && !sh.Fresh:
		return nil, err
	case err != nil:
		s.past = &journal.State{}
	case s.past.Header == nil:
	case sh.Fresh:
		s.obstacle = "-fresh"
	case s.past.Header.Code == "":
		s.obstacle = "its code has no digest to compare"
	default:
		s.obstacle = s.past.Header.Change(s.header)
	}
	if s.resumable() != "" {
		s.restore(f)
	}
	return s, nil
}

// restore finds the files of the finished tasks. An output is checked now, as
// nothing reads it later. A map's file is checked by the reduces that need it.
func (s *survey) restore(f *folder) {
	s.restored = map[schedule.TaskID]*task.Result{}
	for id, finished := range s.past.Finished {
		result := &task.Result{Counters: finished.Counters, Skipped: finished.Skipped}
		if name := finished.Intermediate; name != "" {
			result.Intermediate = shuffle.File{Path: filepath.Join(f.scratch, name), Size: finished.IntermediateSize, Spans: finished.Spans}
			for _, scratch := range s.past.Scratches {
				if path := filepath.Join(scratch, name); f.dir.OwnsScratch(scratch) && exists(path) {
					result.Intermediate.Path = path
				}
			}
		}
		if finished.Part != "" {
			part := output.Part{Path: filepath.Join(f.dir.Stage(), finished.Part), Size: finished.PartSize, Checksum: finished.PartChecksum}
			if s.past.Publishing && !exists(part.Path) {
				part.Path = f.publishedPath(id.Index)
			}
			if !part.Intact() {
				continue
			}
			result.Part = part
		}
		s.restored[id] = result
	}
}

// finishedRecord is the inverse of restore.
func finishedRecord(id schedule.TaskID, result *task.Result) *journal.Finished {
	_, intermediate := filepath.Split(result.Intermediate.Path)
	_, part := filepath.Split(result.Part.Path)
	return &journal.Finished{
		Task: id, Counters: result.Counters, Skipped: result.Skipped,
		Intermediate: intermediate, IntermediateSize: result.Intermediate.Size, Spans: result.Intermediate.Spans,
		Part: part, PartSize: result.Part.Size, PartChecksum: result.Part.Checksum,
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
