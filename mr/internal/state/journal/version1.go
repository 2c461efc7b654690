package journal

import (
	"maps"
	"strconv"
	"strings"

	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/task/ids"
	"mapreduce/mr/internal/task/job"
	"mapreduce/mr/internal/task/task"
)

// A journal of version 1 did not record how the input was split or when a reduce was undone; the reader worked both
// out. This file preserves version 1's rules for both. They must never change, so they share no code with the current
// rules.

// undoAsVersion1Did drops every reduce when a map finishes again with another output.
func (s *State) undoAsVersion1Did(f *Finished) {
	if old := s.Finished[f.Task]; f.Task.Phase == ids.Map && old != nil && old.Digest() != f.result().Digest() {
		maps.DeleteFunc(s.Finished, func(id ids.TaskID, _ *task.Result) bool { return id.Phase == ids.Reduce })
	}
}

// Upgrade converts a replayed header to the current version, so that it can be stored again. files must be the inputs
// that the header lists. Any sample splits will do, since no map runs until all samples are done.
func (h *Header) Upgrade(traits job.Traits, files []input.File, samples []input.Split) {
	if h.Version == 1 {
		size, _ := strconv.ParseInt(h.Options["-split"], 10, 64) // A missing option means 0.
		h.Samples, h.Maps = Store(samples, files), cutAsVersion1Did(traits, files, size)
	}
	h.Version = Version
}

func cutAsVersion1Did(traits job.Traits, files []input.File, size int64) (splits []Split) {
	var total int64
	compressed, text := make([]bool, len(files)), make([]int64, len(files))
	for i, f := range files {
		name := strings.ToLower(f.Name)
		if compressed[i], text[i] = strings.HasSuffix(name, ".gz") || strings.HasSuffix(name, ".bz2"), f.Size; compressed[i] {
			text[i] *= 4
		}
		total += text[i]
	}
	if size = min(size, 1<<60); size == 0 {
		size = min(max(total/8, 1<<20), 128<<20)
	}
	most, room := size+size/10, int64(0)
	for i, f := range files {
		if traits.Input.WholeFiles {
			splits = append(splits, Split{{File: i, End: f.Size}})
			continue
		}
		for start := int64(0); start < f.Size; {
			end, cost := f.Size, text[i]-start
			if cost > most && !compressed[i] {
				end, cost = start+size, size
			}
			if cost += 4 << 10; !traits.Input.SharesTasks || cost > room || start > 0 {
				splits, room = append(splits, nil), most
			}
			splits[len(splits)-1] = append(splits[len(splits)-1], Piece{File: i, Start: start, End: end})
			start, room = end, room-cost
		}
	}
	return splits
}
