package command

import (
	"bufio"
	"io"
	"strings"

	"mapreduce/mr/internal/job"
)

const (
	tailLines      = 20
	tailLineLength = 500
)

// A stderrTail keeps the last lines of a command's standard error.
type stderrTail struct {
	lines   []string
	dropped bool
}

// read takes lines to the end, and hands reporter lines to the attempt.
func (t *stderrTail) read(stderr io.Reader, a *job.Attempt) {
	src := bufio.NewReaderSize(stderr, 16<<10)
	for midLine := false; ; {
		data, isPrefix, err := src.ReadLine()
		if err != nil {
			return
		}
		switch line := string(data); {
		case midLine:
		case report(a, line):
			_ = a.Meter.Step() // A stop reaches the command another way.
		default:
			if t.lines = append(t.lines, line[:min(len(line), tailLineLength)]); len(t.lines) > tailLines {
				t.lines, t.dropped = t.lines[1:], true
			}
		}
		midLine = isPrefix
	}
}

// String returns each line indented, after a line break.
func (t *stderrTail) String() string {
	var b strings.Builder
	if t.dropped {
		b.WriteString("\n  …")
	}
	for _, line := range t.lines {
		b.WriteString("\n  " + line)
	}
	return b.String()
}
