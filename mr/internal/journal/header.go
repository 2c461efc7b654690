package journal

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
)

// A JobID stays the same through every run of a job that is resumed.
type JobID string

// A Header holds all that decides a job's result.
type Header struct {
	Version int
	JobID   JobID
	Code    string // the job's digest; empty if it has none
	Options map[string]string
	Inputs  []Input
}

// An Input is a file as it was when the job began.
type Input struct {
	Name     string // quoted, since JSON holds only text
	Identity string
}

// NewInput returns the Input of a file.
func NewInput(name, identity string) Input { return Input{strconv.Quote(name), identity} }

// Change says how the options and inputs of now differ from those of h, or returns "".
func (h *Header) Change(now *Header) string {
	for i := range max(len(h.Inputs), len(now.Inputs)) {
		switch {
		case i >= len(now.Inputs):
			return "the input " + h.Inputs[i].Name + " is no longer given"
		case i >= len(h.Inputs) || h.Inputs[i].Name != now.Inputs[i].Name:
			return "the list of inputs has changed at " + now.Inputs[i].Name
		case h.Inputs[i] != now.Inputs[i] && now.Inputs[i].Name == `"-"`:
			return "standard input has changed"
		case h.Inputs[i] != now.Inputs[i]:
			return "the input " + now.Inputs[i].Name + " has changed"
		}
	}
	for _, flag := range append(slices.Sorted(maps.Keys(now.Options)), slices.Sorted(maps.Keys(h.Options))...) {
		if h.Options[flag] != now.Options[flag] {
			return fmt.Sprintf("the option %s has changed", flag)
		}
	}
	return ""
}
