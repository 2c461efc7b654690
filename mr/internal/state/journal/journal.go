// Package journal is the stored plan of a job and the record of its finished
// work, from which a later run resumes.
//
// A journal is lines of a checksum, a space and a JSON [Record]. Any prefix of
// it describes a state that the job was in, so reading stops at the first line
// that is torn or damaged.
package journal

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"path/filepath"
	"slices"

	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/data/shuffle"
	"mapreduce/mr/internal/task/ids"
	"mapreduce/mr/internal/task/job"
	"mapreduce/mr/internal/task/task"
)

// Version is the format of the journal, and of the intermediate files that it refers to.
const Version = 3

// A Record is one line of a journal, and has exactly one field set. A journal's first record holds the Header.
type Record struct {
	Header *Header `json:",omitempty"`
	// Scratch is a folder that a run of the job has used.
	Scratch  []byte    `json:",omitempty"`
	Ranges   *[][]byte `json:",omitempty"`
	Finished *Finished `json:",omitempty"`
	// Undone is a finished task whose output no longer counts.
	Undone *ids.TaskID `json:",omitempty"`
	// Publishing says that files in the output folder may be this job's.
	Publishing bool `json:",omitempty"`
	// Published ends an update's journal. It has the change time of each output, and then of _SUCCESS.
	Published []int64 `json:",omitempty"`
}

// Finished records the result of a task's winning attempt. File names are relative to their folders.
type Finished struct {
	Task ids.TaskID

	Intermediate     string         `json:",omitempty"`
	IntermediateSize int64          `json:",omitempty"`
	Spans            []shuffle.Span `json:",omitempty"`
	Earlier          []shuffle.File `json:",omitempty"`

	Part         string `json:",omitempty"`
	PartSize     int64  `json:",omitempty"`
	PartChecksum uint32 `json:",omitempty"`

	Counters map[string]int64 `json:",omitempty"`
	Skipped  []string         `json:",omitempty"`
	Notes    []task.Note      `json:",omitempty"`
	Findings []byte           `json:",omitempty"`
	Hot      *shuffle.Hot     `json:",omitempty"`
	Stderr   job.Stderr       `json:",omitzero"`
	Seen     []input.Seen     `json:",omitempty"`
}

// FinishedRecord returns the record of a task's result.
func FinishedRecord(id ids.TaskID, r *task.Result) Record {
	_, intermediate := filepath.Split(r.Intermediate.Path)
	_, part := filepath.Split(r.Part.Path)
	earlier := slices.Clone(r.Intermediate.Earlier)
	for i := range earlier {
		earlier[i].Path = filepath.Base(earlier[i].Path)
	}
	return Record{Finished: &Finished{
		Task: id, Counters: r.Counters, Skipped: r.Skipped, Notes: r.Notes, Seen: r.Seen, Stderr: r.Stderr, Hot: r.Hot,
		Intermediate: intermediate, IntermediateSize: r.Intermediate.Size, Spans: r.Intermediate.Spans, Earlier: earlier,
		Part: part, PartSize: r.Part.Size, PartChecksum: r.Part.Checksum, Findings: r.Findings,
	}}
}

func (f *Finished) result() *task.Result {
	return &task.Result{
		Counters: f.Counters, Skipped: f.Skipped, Notes: f.Notes, Seen: f.Seen, Stderr: f.Stderr, Hot: f.Hot,
		Intermediate: shuffle.File{Path: f.Intermediate, Size: f.IntermediateSize, Spans: f.Spans, Earlier: slices.Clone(f.Earlier)},
		Part:         output.Part{Path: f.Part, Size: f.PartSize, Checksum: f.PartChecksum},
		Findings:     f.Findings,
	}
}

// RangesRecord returns the record of a sorted job's boundaries, which need not be text.
func RangesRecord(ranges []string) Record {
	stored := [][]byte{}
	for _, key := range ranges {
		stored = append(stored, []byte(key))
	}
	return Record{Ranges: &stored}
}

// Append adds the record's line to a journal.
func (r Record) Append(journal []byte) []byte {
	start := len(journal)
	journal = append(journal, "00000000 "...)
	if h := r.Header; h == nil {
		journal = appendJSON(journal, r)
	} else { // Encode the long lists piecemeal, since package json would hold several copies of them.
		rest := *h
		rest.Inputs, rest.Maps = nil, nil
		journal = bytes.TrimSuffix(appendJSON(journal, Record{Header: &rest}), []byte("}}"))
		const usualInput, usualMap = 256, 48 // typical encoded bytes; allocating once avoids copies
		journal = slices.Grow(journal, usualInput*len(h.Inputs)+usualMap*len(h.Maps))
		journal = append(appendList(appendList(journal, "Inputs", h.Inputs), "Maps", h.Maps), "}}"...)
	}
	copy(journal[start:], fmt.Sprintf("%08x", crc32.ChecksumIEEE(journal[start+len("00000000 "):])))
	return append(journal, '\n')
}

func appendJSON[T Record | Input | Split](dst []byte, value T) []byte {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err) // These are plain data.
	}
	return append(dst, text...)
}

func appendList[T Input | Split](dst []byte, name string, list []T) []byte {
	dst = append(dst, `,"`+name+`":[`...)
	for _, element := range list {
		dst = append(appendJSON(dst, element), ',')
	}
	return append(bytes.TrimSuffix(dst, []byte(",")), ']')
}

// A State is what a journal's records add up to.
type State struct {
	Header    *Header // nil if there is no journal
	Scratches []string
	Ranges    []string
	HasRanges bool
	// Finished has each finished task's result. Its files have bare names until the runner resolves them to paths.
	Finished   map[ids.TaskID]*task.Result
	Publishing bool
	Published  []int64
}

// Replay reads a journal. Its only error is a format that this version does not know.
func Replay(data []byte) (*State, error) {
	state := &State{}
	for line := range bytes.Lines(data) {
		sum, text, _ := bytes.Cut(line, []byte(" "))
		text, whole := bytes.CutSuffix(text, []byte("\n"))
		if !whole || string(sum) != fmt.Sprintf("%08x", crc32.ChecksumIEEE(text)) {
			break
		}
		var r Record
		err := json.Unmarshal(text, &r)
		if state.Header == nil && r.Header != nil && (r.Header.Version < 1 || r.Header.Version > Version) {
			return nil, fmt.Errorf("it has format version %d, and this program knows versions 1 to %d", r.Header.Version, Version)
		}
		if err != nil || (r.Header == nil) == (state.Header == nil) {
			break
		}
		state.apply(r)
	}
	return state, nil
}

func (s *State) apply(r Record) {
	switch {
	case r.Header != nil:
		s.Header, s.Finished = r.Header, map[ids.TaskID]*task.Result{}
		if s.Header.Version < 3 {
			s.Header.upgradeOptions()
		}
	case r.Scratch != nil:
		s.Scratches = append(s.Scratches, string(r.Scratch))
	case r.Ranges != nil:
		s.Ranges, s.HasRanges = nil, true
		for _, key := range *r.Ranges {
			s.Ranges = append(s.Ranges, string(key))
		}
	case r.Finished != nil:
		if s.Header.Version == 1 {
			s.undoAsVersion1Did(r.Finished)
		}
		s.Finished[r.Finished.Task] = r.Finished.result()
	case r.Undone != nil:
		delete(s.Finished, *r.Undone)
	case r.Publishing:
		s.Publishing = true
	case r.Published != nil:
		s.Published = r.Published
	}
}

// Encode returns the shortest journal that replays to the state. Each run starts from a journal compacted this way.
func (s *State) Encode() []byte {
	journal := Record{Header: s.Header}.Append(nil)
	for _, scratch := range s.Scratches {
		journal = Record{Scratch: []byte(scratch)}.Append(journal)
	}
	if s.HasRanges {
		journal = RangesRecord(s.Ranges).Append(journal)
	}
	inOrder := func(a, b ids.TaskID) int { return cmp.Or(cmp.Compare(a.Phase, b.Phase), a.Index-b.Index) }
	for _, id := range slices.SortedFunc(maps.Keys(s.Finished), inOrder) {
		journal = FinishedRecord(id, s.Finished[id]).Append(journal)
	}
	if s.Publishing {
		journal = Record{Publishing: true}.Append(journal)
	}
	if s.Published != nil {
		journal = Record{Published: s.Published}.Append(journal)
	}
	return journal
}
