// Package task runs one attempt: input through Map into the shuffle, or the
// shuffle through Reduce into an output. It knows nothing of who asked.
package task

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/lines"
	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/data/shuffle"
	"mapreduce/mr/internal/task/ids"
	"mapreduce/mr/internal/task/job"
)

// Options are the flags that the tasks themselves obey. To add one, declare it here with its tag, and give it a flag:
// it then reaches every attempt, here and on Spark, and is part of the fingerprint that a resumed job compares.
type Options struct {
	Reduces  int           `flag:"-reduces"` // 0 in a map-only job
	Format   output.Format `flag:"-format"`  // before planning, empty for the job's default
	Reading  input.Options
	Sorted   bool              `flag:"-sorted"`
	Compress bool              `flag:"-compress"`
	Limit    int               `flag:"-limit"` // the most rows to output; 0 means no limit
	SkipBad  int               `harmless:"it decides only whether a job may go on, so one that failed can resume with more"`
	Params   map[string]string `flag:"-param"`
	// Defines are the settings of -D, with deprecated Hadoop names replaced by current ones. Params has them too.
	Defines map[string]string `flag:"-D"`
	// Update asks that the maps' outputs be kept for the next run, with checksums of what each map read.
	Update bool `flag:"-update"`
}

// Settings are the same for all of a job's tasks: its options, and what planning has added.
type Settings struct {
	Options
	// Tee makes each reduce also write its output lines, with their keys, to an intermediate file. -stdout merges
	// those files to print the result in key order.
	Tee bool
	// Heavy, if not 0, is the size above which a compressed file is decompressed ahead of Map, on a second core.
	Heavy int64
	// Sides are the files that every attempt may read, beside its own input.
	Sides []input.File
	// Interim says that only later steps of a flow read the output. They check it, so it need not be synced.
	Interim bool
	// Probe says that the job is run only for its findings, so a task leaves no output.
	Probe bool
}

// interimEnds is how the lines of a step's output end. A carriage return in one is data.
const interimEnds = lines.OnlyLF

// readingOf returns how a file is read. The user's options describe the user's files, and not what a step has written.
func (s *Settings) readingOf(file *input.File) input.Options {
	if file.FromStep {
		return input.Options{Ends: interimEnds}
	}
	return s.Reading
}

// A RunID is chosen at random each time a job starts, so that two runs never use the same file name.
type RunID string

// NewRunID returns a random RunID.
func NewRunID() RunID {
	var id [4]byte
	rand.Read(id[:])
	return RunID(hex.EncodeToString(id[:]))
}

// A Spec is all that an attempt needs.
type Spec struct {
	Settings
	Attempt ids.AttemptID
	RunID   RunID

	Split    input.Split         // the input of a sample or a map
	Ranges   []string            // the partition boundaries, for a sorted job's map
	Segments shuffle.SegmentList // the input of a reduce; a path may be relative to ScratchDir
	// NoRecords says that no map has any output. Only the first reduce need be told.
	NoRecords bool
	Timeout   time.Duration // time without progress before another worker also gets the task

	ScratchDir string // for intermediate files and spills
	StageDir   string // for outputs
}

// String names the attempt and its input, for people.
func (s *Spec) String() string {
	if s.Attempt.Task.Phase == ids.Reduce {
		return fmt.Sprintf("%v, attempt %d (from %s)", s.Attempt.Task, s.Attempt.Number, display.Count(len(slices.Collect(s.Segments.All())), "map"))
	}
	return fmt.Sprintf("%v, attempt %d (%v)", s.Attempt.Task, s.Attempt.Number, s.Split)
}

// A Result is what an attempt made.
type Result struct {
	Sample       shuffle.Sample
	Intermediate shuffle.File // a map's output, or a reduce's tee
	Part         output.Part
	Counters     map[string]int64
	Skipped      []string
	Notes        []Note
	Findings     []byte       // see job.Attempt
	Hot          *shuffle.Hot // a map's most frequent key, formatted for the user
	Stderr       job.Stderr
	Seen         []input.Seen // checksums of the pieces read, for -update or unreliable file times
}

// Digest returns a hash of the intermediate output, computed from each span's partition, length and checksum.
func (r *Result) Digest() ids.Digest {
	var checksums []byte
	for file := range r.Intermediate.All() {
		for _, span := range file.Spans {
			checksums = binary.AppendUvarint(binary.AppendUvarint(checksums, uint64(span.Partition)), uint64(span.Length))
			checksums = binary.BigEndian.AppendUint32(checksums, span.Checksum)
		}
	}
	sum := sha256.Sum256(checksums)
	return ids.Digest(hex.EncodeToString(sum[:8]))
}

// A Failure says why an attempt has no result.
type Failure struct {
	Cause string
	// Final means that another attempt would fail in the same way.
	Final bool
	// Fault says that the cause lies in the data: it is a job.Fault or an *input.Error. Such a failure is final.
	Fault bool
	// Damaged lists corrupt input segments. If there are any, the failure is blamed on them and not on the attempt.
	Damaged []shuffle.DamageError
}

// The engine's counters.
const (
	MapRecordsIn    = "mr.map.records.in"
	MapBytesIn      = "mr.map.bytes.in"
	MapRecordsOut   = "mr.map.records.out"
	MapBytesOut     = "mr.map.bytes.out"
	ReduceRecordsIn = "mr.reduce.records.in"
	ReduceBytesIn   = "mr.reduce.bytes.in"
	OutputRecords   = "mr.output.records"
	OutputBytes     = "mr.output.bytes"
	Spills          = "mr.spills"
	SkippedLines    = "mr.skipped.lines"
	Retries         = "mr.retries"
)
