package shuffle

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mapreduce/mr/internal/base/disk"
	"mapreduce/mr/internal/base/progress"
)

// A Workspace is what the shuffle uses for one attempt.
type Workspace struct {
	Memory *Memory
	Meter  *progress.Meter
	Disk   disk.Disk
	// TempPrefix starts the path of each spill. No other attempt may use the same prefix.
	TempPrefix string
	// Spills counts the temporary files that were written.
	Spills int64
}

func (ws *Workspace) tempPath() string {
	ws.Spills++
	return fmt.Sprintf("%s-%d", ws.TempPrefix, ws.Spills)
}

// Merge returns a stream that merges the segments, and counts the bytes that it reads on the workspace's meter.
func (ws *Workspace) Merge(rules *Rules, segments []Segment) (*Stream, error) {
	return ws.merge(rules, segments, ws.Meter)
}

// narrow merges adjacent segments into temporary files until few enough remain to be read at once. It
// returns the remaining segments, and the paths of the temporary files that the caller must remove.
func (ws *Workspace) narrow(rules *Rules, segments []Segment) (_ []Segment, temporary []string, err error) {
	for m := ws.Memory; m.mergeable(segments) < len(segments); {
		var fewer []Segment
		for len(segments) >= 2 && (len(fewer)+len(segments) > m.fanIn || m.mergeable(slices.Concat(fewer, segments)) < len(fewer)+len(segments)) {
			n := m.mergeable(segments)
			if excess := len(fewer) + len(segments) - m.fanIn; excess > 0 {
				n = min(n, excess+1)
			}
			file, err := ws.writeFile(ws.tempPath(), rules, func(w *writer) error { return ws.copyMerged(w, rules, segments[:n]) })
			if err != nil {
				return nil, temporary, err
			}
			var spent []string
			for _, s := range segments[:n] {
				if !strings.HasPrefix(s.Path, ws.TempPrefix) {
					continue // A map's output is never in the list of temporary files.
				}
				if i := slices.Index(temporary, s.Path); i >= 0 {
					spent, temporary = append(spent, s.Path), slices.Delete(temporary, i, i+1)
				}
			}
			fewer, segments, temporary = append(fewer, Segment{file.Path, file.Size, file.Spans[0]}), segments[n:], append(temporary, file.Path)
			if err := removeAll(spent); err != nil {
				return nil, temporary, err
			}
		}
		segments = append(fewer, segments...)
	}
	return segments, temporary, nil
}

func (ws *Workspace) merge(rules *Rules, segments []Segment, byteMeter *progress.Meter) (*Stream, error) {
	segments, temporary, err := ws.narrow(rules, segments)
	if err != nil {
		return nil, errors.Join(err, removeAll(temporary))
	}
	s := &Stream{tree: make([]contender, len(segments)), meter: ws.Meter, temporary: temporary}
	if rules.Combines() {
		s.fold = &fold{rules: rules}
	}
	for _, segment := range segments {
		source, err := openSegment(segment)
		if err != nil {
			return nil, errors.Join(err, s.Close())
		}
		s.cursors = append(s.cursors, newCursor(source, rules.Values, ws.Memory.blockSize(len(segments)), byteMeter))
	}
	if len(segments) > 0 {
		s.tree[0] = s.play(1)
		s.winner = s.cursors[s.tree[0].index]
	}
	return s, nil
}

// copyMerged writes the merge of some segments of one partition.
func (ws *Workspace) copyMerged(w *writer, rules *Rules, segments []Segment) (err error) {
	s, err := ws.merge(rules, segments, nil)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, s.Close()) }()
	for w.err == nil && s.NextKey() {
		w.key(segments[0].Partition, s.Key())
		for value, ok := s.NextValue(); ok; value, ok = s.NextValue() {
			w.value(value)
		}
	}
	return cmp.Or(s.Err(), w.err)
}

// Segments returns a partition's segments in the files, in the files' order.
func Segments(files []File, partition int) (segments []Segment) {
	for i := range files {
		for f := range files[i].All() {
			if at, found := slices.BinarySearchFunc(f.Spans, partition, func(s Span, p int) int { return s.Partition - p }); found {
				segments = append(segments, Segment{f.Path, f.Size, f.Spans[at]})
			}
		}
	}
	return segments
}
