package logline

import (
	"fmt"
	"strings"

	"mapreduce/mr/internal/base/display"
)

// An Explainer is a parser that the user has described, and so may have got wrong.
type Explainer interface {
	// Explain says how far a line gets that does not match.
	Explain(line string) Stop
}

// A Stop is the place at which a line stops matching.
type Stop struct {
	pos    int
	wanted string
}

func (s Stop) String() string { return fmt.Sprintf("at byte %d: want %s", s.pos+1, s.wanted) }

// Show is String with the line, and a caret below the place.
func (s Stop) Show(line string) string {
	const mostBefore, mostAfter = 80, 40
	before := display.Line(line[max(s.pos-mostBefore, 0):s.pos])
	after := display.Line(line[s.pos:min(s.pos+mostAfter, len(line))])
	indent := strings.Repeat(" ", len([]rune(before)))
	return fmt.Sprintf("at byte %d:\n  %s%s\n  %s^ want %s", s.pos+1, before, after, indent, s.wanted)
}
