package journal

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"mapreduce/mr/internal/data/input"
)

// A JobID stays the same through every run of a job that is resumed.
type JobID string

// A Header is the stored plan: all that decides a job's result, and what each task reads.
type Header struct {
	Version int
	JobID   JobID
	// AfterSteps says that the job is a step of a flow, and not the first.
	AfterSteps bool   `json:",omitempty"`
	Code       string // the job's digest; empty if it may not be resumed
	// Sealed says that the code reads only its input and parameters, so the job can resume without -resume.
	Sealed bool `json:",omitempty"`
	// Options are keyed by flag name. The value of a parameter may be a secret, so it is stored only as a hash,
	// with Salt.
	Options map[string]string
	Salt    string `json:",omitempty"`
	// Watched has checksums of what else affects the result, such as the program, the time zone and files that the
	// code names. Before version 3, only jobs run with -update stored these checksums.
	Watched map[string]string `json:",omitempty"`
	// Memo is what the job's planner has left for its next run. No comparison of headers looks at it.
	Memo   string  `json:",omitempty"`
	Inputs []Input `json:",omitempty"`
	// Samples and Maps hold the input split of each task. A resumed job reuses the stored splits, so that its
	// remaining maps line up with the finished maps even if the rule for splitting has changed.
	Samples, Maps []Split `json:",omitempty"`
}

// An Input is a file as it was when the job began.
type Input struct {
	Name       string // quoted, since JSON holds only text
	Identity   string
	Tag        string `json:",omitempty"`
	ChangeTime int64  `json:",omitempty"` // 0 for a stream, and in version 1
	Stat       Stat   `json:",omitzero"`
}

// A Stat is the metadata by which an update recognises a file that has grown or been renamed.
type Stat struct {
	Size        int64
	Inode       uint64
	Ends        uint32
	Compression input.Compression `json:",omitempty"`
	TimesMayLie bool              `json:"Recent,omitempty"`
}

// A Split is an [input.Split] whose pieces name their files by their places in Inputs.
type Split []Piece

// A Piece is the stored form of an [input.Piece].
type Piece struct {
	File       int
	Start, End int64
	Every      int64 `json:",omitempty"`
}

// NewHeader returns a header whose job id, code digest and tasks are not yet set. If past is not nil, its salt is
// reused, so that the hashed options of the two headers can be compared.
func NewHeader(options map[string]string, files []input.File, past *Header) *Header {
	h := &Header{Version: Version, Salt: rand.Text()}
	if past != nil {
		h.Salt = past.Salt
	}
	h.SetOptions(options)
	for _, f := range files {
		in := Input{Name: strconv.Quote(f.Name), Identity: f.Identity(), Tag: f.Tag, Stat: Stat{f.Size, f.Inode, f.Ends, f.Compression, f.TimesMayLie}}
		if f.Hash == "" {
			in.ChangeTime = f.ChangeTime
		}
		h.Inputs = append(h.Inputs, in)
	}
	return h
}

// SetOptions stores options, and hashes those that may be secrets.
func (h *Header) SetOptions(options map[string]string) {
	h.Options = map[string]string{}
	for name, value := range options {
		if strings.HasPrefix(name, "-param ") || strings.HasPrefix(name, "-D ") {
			value = fmt.Sprintf("%x", sha256.Sum256([]byte(h.Salt+value)))
		}
		h.Options[name] = value
	}
}

// upgradeOptions migrates the options of versions 1 and 2, which stored default values and unhashed parameters.
func (h *Header) upgradeOptions() {
	maps.DeleteFunc(h.Options, func(_, value string) bool { return value == "" || value == "0" || value == "false" })
	h.Salt = rand.Text()
	h.SetOptions(h.Options)
}

// IsUpdate reports whether the job was begun with -update.
func (h *Header) IsUpdate() bool { return h.Options["-update"] != "" }

// Store converts splits to the form that a header holds, in which a file is an index in files. The splits must be
// in input order.
func Store(splits []input.Split, files []input.File) []Split {
	stored, place := make([]Split, len(splits)), 0
	for i, split := range splits {
		for _, p := range split {
			for p.File != &files[place] {
				place++
			}
			stored[i] = append(stored[i], Piece{place, p.Start, p.End, p.Every})
		}
	}
	return stored
}

// Load converts stored splits back to input splits. files must list the same files, in order, as Store was given.
func Load(stored []Split, files []input.File) []input.Split {
	splits := make([]input.Split, len(stored))
	for i, split := range stored {
		for _, p := range split {
			splits[i] = append(splits[i], input.Piece{File: &files[p.File], Start: p.Start, End: p.End, Every: p.Every})
		}
	}
	return splits
}

// Change describes the first difference in inputs or options between h and now, or returns "" if there is none.
func (h *Header) Change(now *Header) string {
	for i := range max(len(h.Inputs), len(now.Inputs)) {
		switch {
		case i >= len(now.Inputs):
			return "the input " + h.Inputs[i].Name + " is no longer given"
		case i >= len(h.Inputs) || h.Inputs[i].Name != now.Inputs[i].Name || h.Inputs[i].Tag != now.Inputs[i].Tag:
			return "the list of inputs has changed at " + now.Inputs[i].Name
		case h.Inputs[i].Identity != now.Inputs[i].Identity && now.Inputs[i].Name == strconv.Quote(input.Stdin):
			return "standard input has changed"
		case h.Inputs[i].Identity != now.Inputs[i].Identity:
			return "the input " + now.Inputs[i].Name + " has changed"
		case h.Inputs[i].ChangeTime != 0 && h.Inputs[i].ChangeTime != now.Inputs[i].ChangeTime:
			return "the input " + now.Inputs[i].Name + " has changed, or its mode, owner or links have"
		}
	}
	return changeIn(h.Options, now.Options, "the option ")
}

// ChangeOfWatched describes the first entry of Watched that differs between h and now, or returns "".
func (h *Header) ChangeOfWatched(now *Header) string { return changeIn(h.Watched, now.Watched, "") }

// CodeChange is what ChangeOfJob says if only the code differs.
const CodeChange = "the job's code has changed"

// ChangeOfJob describes the first difference in options, Watched or code between h and now, or returns "".
func (h *Header) ChangeOfJob(now *Header) string {
	change := cmp.Or(changeIn(h.Options, now.Options, "the option "), h.ChangeOfWatched(now))
	if change == "" && h.Code != now.Code {
		return CodeChange
	}
	return change
}

func changeIn(was, is map[string]string, prefix string) string {
	for _, name := range append(slices.Sorted(maps.Keys(is)), slices.Sorted(maps.Keys(was))...) {
		if was[name] != is[name] {
			return prefix + name + " has changed"
		}
	}
	return ""
}
