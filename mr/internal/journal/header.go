package journal

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"mapreduce/mr/internal/input"
)

// A JobID stays the same through every run of a job that is resumed.
type JobID string

// A Header is the stored plan: all that decides a job's result, and what each task reads.
type Header struct {
	Version int
	JobID   JobID
	Code    string // the job's digest; empty if it may not be resumed
	Options map[string]string
	Inputs  []Input
	// Samples and Maps have the input of each task. A resumed job takes it from
	// here, so that its remaining maps fit the finished ones whatever rule cut them.
	Samples, Maps []Split `json:",omitempty"`
}

// An Input is a file as it was when the job began.
type Input struct {
	Name       string // quoted, since JSON holds only text
	Identity   string
	ChangeTime int64 `json:",omitempty"` // 0 for a stream, and in version 1
}

// A Split is an [input.Split] whose pieces name their files by their places in Inputs.
type Split []Piece

// A Piece is the stored form of an [input.Piece].
type Piece struct {
	File       int
	Start, End int64
	Every      int64 `json:",omitempty"`
}

// NewHeader returns a header that has yet to get its id, code and tasks.
func NewHeader(options map[string]string, files []input.File) *Header {
	h := &Header{Version: Version, Options: options}
	for _, f := range files {
		in := Input{Name: strconv.Quote(f.Name), Identity: f.Identity()}
		if f.Hash == "" {
			in.ChangeTime = f.ChangeTime
		}
		h.Inputs = append(h.Inputs, in)
	}
	return h
}

// Store returns splits of the files as a header holds them.
func Store(splits []input.Split, files []input.File) []Split {
	place := map[input.File]int{}
	for i, f := range files {
		place[f] = i
	}
	stored := make([]Split, len(splits))
	for i, split := range splits {
		for _, p := range split {
			stored[i] = append(stored[i], Piece{place[p.File], p.Start, p.End, p.Every})
		}
	}
	return stored
}

// Load undoes Store, for a later listing of the same files.
func Load(stored []Split, files []input.File) []input.Split {
	splits := make([]input.Split, len(stored))
	for i, split := range stored {
		for _, p := range split {
			splits[i] = append(splits[i], input.Piece{File: files[p.File], Start: p.Start, End: p.End, Every: p.Every})
		}
	}
	return splits
}

// Change says how the options and inputs of now differ from those of h, or returns "".
func (h *Header) Change(now *Header) string {
	for i := range max(len(h.Inputs), len(now.Inputs)) {
		switch {
		case i >= len(now.Inputs):
			return "the input " + h.Inputs[i].Name + " is no longer given"
		case i >= len(h.Inputs) || h.Inputs[i].Name != now.Inputs[i].Name:
			return "the list of inputs has changed at " + now.Inputs[i].Name
		case h.Inputs[i].Identity != now.Inputs[i].Identity && now.Inputs[i].Name == strconv.Quote(input.Stdin):
			return "standard input has changed"
		case h.Inputs[i].Identity != now.Inputs[i].Identity:
			return "the input " + now.Inputs[i].Name + " has changed"
		case h.Inputs[i].ChangeTime != 0 && h.Inputs[i].ChangeTime != now.Inputs[i].ChangeTime:
			return "the input " + now.Inputs[i].Name + " has changed, or its mode, owner or links have"
		}
	}
	for _, flag := range append(slices.Sorted(maps.Keys(now.Options)), slices.Sorted(maps.Keys(h.Options))...) {
		if h.Options[flag] != now.Options[flag] {
			return fmt.Sprintf("the option %s has changed", flag)
		}
	}
	return ""
}
