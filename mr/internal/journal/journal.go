// Package journal is the stored record of a job's finished work, from which a
// later coordinator resumes.
//
// A journal is lines of a checksum, a space and a JSON [Record]. Any prefix of
// it describes a state that the job was in, so reading stops at the first line
// that is torn or damaged.
package journal

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"

	"mapreduce/mr/internal/schedule"
	"mapreduce/mr/internal/shuffle"
)

// Version is the format of the journal, and of the intermediate files and the
// splits that it refers to.
const Version = 1

// A Record has exactly one field set. The first is a Header.
type Record struct {
	Header *Header `json:",omitempty"`
	// Scratch is a folder that a run of the job has used.
	Scratch    []byte    `json:",omitempty"`
	Ranges     *[][]byte `json:",omitempty"`
	Finished   *Finished `json:",omitempty"`
	Publishing bool      `json:",omitempty"`
}

// Finished is what a task's winner left. Files are named within their folders.
type Finished struct {
	Task schedule.TaskID

	Intermediate     string         `json:",omitempty"`
	IntermediateSize int64          `json:",omitempty"`
	Spans            []shuffle.Span `json:",omitempty"`

	Part         string `json:",omitempty"`
	PartSize     int64  `json:",omitempty"`
	PartChecksum uint32 `json:",omitempty"`

	Counters map[string]int64 `json:",omitempty"`
	Skipped  []string         `json:",omitempty"`
}

// Digest sums up the contents of the intermediate file.
func (f *Finished) Digest() schedule.Digest {
	sum := sha256.Sum256(fmt.Append(nil, f.Spans))
	return schedule.Digest(hex.EncodeToString(sum[:8]))
}

// Encode returns the record's line.
func (r Record) Encode() ([]byte, error) {
	text, err := json.Marshal(r)
	return fmt.Appendf(nil, "%08x %s\n", crc32.ChecksumIEEE(text), text), err
}

// A State is what a journal's records add up to.
type State struct {
	Header     *Header // nil if there is no journal
	Scratches  []string
	Ranges     []string
	HasRanges  bool
	Finished   map[schedule.TaskID]*Finished
	Publishing bool
	// Length is how many of the journal's bytes are whole records.
	Length int64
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
		if state.Header == nil && r.Header != nil && r.Header.Version != Version {
			return nil, fmt.Errorf("it has format version %d, and this program knows version %d", r.Header.Version, Version)
		}
		if err != nil || (r.Header == nil) == (state.Header == nil) {
			break
		}
		state.apply(r)
		state.Length += int64(len(line))
	}
	return state, nil
}

func (s *State) apply(r Record) {
	switch {
	case r.Header != nil:
		s.Header, s.Finished = r.Header, map[schedule.TaskID]*Finished{}
	case r.Scratch != nil:
		s.Scratches = append(s.Scratches, string(r.Scratch))
	case r.Ranges != nil:
		s.Ranges, s.HasRanges = nil, true
		for _, key := range *r.Ranges {
			s.Ranges = append(s.Ranges, string(key))
		}
	case r.Finished != nil:
		id := r.Finished.Task
		if old := s.Finished[id]; id.Phase == schedule.Map && old != nil && old.Digest() != r.Finished.Digest() {
			maps.DeleteFunc(s.Finished, func(id schedule.TaskID, _ *Finished) bool { return id.Phase == schedule.Reduce })
		}
		s.Finished[id] = r.Finished
	case r.Publishing:
		s.Publishing = true
	}
}

// Digests returns the finished tasks as a scheduler takes them.
func (s *State) Digests() map[schedule.TaskID]schedule.Digest {
	digests := map[schedule.TaskID]schedule.Digest{}
	for id, f := range s.Finished {
		digests[id] = f.Digest()
	}
	return digests
}
