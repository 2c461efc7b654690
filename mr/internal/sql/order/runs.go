package order

import (
	"bufio"
	"container/heap"
	"errors"
	"os"
	"slices"
	"strings"
)

// A runFile holds sorted runs, one after another.
type runFile struct {
	file   *os.File
	out    *bufio.Writer
	runs   []run
	start  int64 // of the run that is being written
	size   int64
	merges int // how many times its records have been merged

	signposts signposts
}

// A run is a range of a runFile.
type run struct{ start, end int64 }

func (s *Sorter) createRunFile(suffix string) (*runFile, error) {
	file, err := os.OpenFile(s.space.Prefix+suffix, os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	return &runFile{file: file, out: bufio.NewWriterSize(file, 64<<10), signposts: newSignposts(s.space.Memory)}, nil
}

func (f *runFile) write(r Record) error {
	f.signposts.note(f.size)
	f.size += int64(r.size())
	_, err := f.out.Write(r.append(f.out.AvailableBuffer()))
	return err
}

func (f *runFile) endRun() error {
	if f.size > f.start {
		f.runs = append(f.runs, run{f.start, f.size})
	}
	f.start = f.size
	return f.out.Flush()
}

func (f *runFile) open(r run, blockSize int) *Reader {
	return &Reader{file: f, rest: r, blockSize: blockSize}
}

// remove does nothing if f is nil.
func (f *runFile) remove() error {
	if f == nil {
		return nil
	}
	return errors.Join(f.file.Close(), os.Remove(f.file.Name()))
}

// fanIn is how many runs are merged at once.
const fanIn = 64

func (s *Sorter) blockSize() int { return min(max(s.space.Memory/(4*fanIn), 1<<10), 64<<10) }

// mergeRuns replaces the sorter's file with one that has a run for each fanIn of its runs.
func (s *Sorter) mergeRuns() (err error) {
	from := s.spill
	merged, err := s.createRunFile([...]string{"-1", "-0"}[from.merges%2])
	if err != nil {
		return err
	}
	merged.merges = from.merges + 1
	s.spill = merged
	defer func() { err = errors.Join(err, from.remove()) }()
	for runs := range slices.Chunk(from.runs, fanIn) {
		if err := s.merge(from, runs); err != nil {
			return err
		}
	}
	return nil
}

func (s *Sorter) merge(from *runFile, runs []run) error {
	var heads headHeap
	for place, r := range runs {
		reader := from.open(r, s.blockSize())
		record, ok := reader.Next()
		if !ok { // No run is empty.
			return reader.Err()
		}
		heads = append(heads, &head{record, place, reader})
	}
	heap.Init(&heads)
	for len(heads) > 0 {
		least := heads[0]
		if err := errors.Join(s.spill.write(least.Record), s.space.Meter.Step()); err != nil {
			return err
		}
		var ok bool
		least.Record, ok = least.reader.Next()
		if ok {
			heap.Fix(&heads, 0)
			continue
		}
		if err := least.reader.Err(); err != nil {
			return err
		}
		heap.Pop(&heads)
	}
	return s.spill.endRun()
}

// A head is the first record of a run that a merge has not yet taken.
type head struct {
	Record
	place  int // of the run, which decides between equal keys
	reader *Reader
}

// A headHeap implements heap.Interface.
type headHeap []*head

func (h headHeap) Len() int      { return len(h) }
func (h headHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *headHeap) Push(x any)   { *h = append(*h, x.(*head)) }

func (h headHeap) Less(i, j int) bool {
	order := strings.Compare(h[i].Key, h[j].Key)
	return order < 0 || order == 0 && h[i].place < h[j].place
}

func (h *headHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
