package command

import (
	"bufio"
	"cmp"
	"io"
	"strings"

	"mapreduce/mr/internal/base/progress"
	"mapreduce/mr/internal/task/job"
)

const (
	tailLines      = 20
	tailLineLength = 500
)

// A stderrTail keeps the last lines of a command's standard error.
type stderrTail struct {
	lines   []string
	dropped bool
	first   string
	count   int64
}

// A steppingReader reports progress on every read, since Hadoop counts output on standard error as progress.
type steppingReader struct {
	io.Reader
	meter *progress.Meter
}

func (r steppingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	_ = r.meter.Step() // If the attempt is stopped, process.run kills the command.
	return n, err
}

// read consumes standard error to its end. It applies reporter lines to the attempt, and keeps the last of the others.
func (t *stderrTail) read(stderr io.Reader, a *job.Attempt) {
	src := bufio.NewReaderSize(steppingReader{stderr, a.Meter}, 16<<10)
	for midLine := false; ; {
		data, isPrefix, err := src.ReadLine()
		if err != nil {
			return
		}
		switch line := a.Conceal(string(data)); {
		case midLine || report(a, line):
		default:
			line = line[:min(len(line), tailLineLength)]
			t.first = cmp.Or(t.first, line)
			t.count++
			t.lines = append(t.lines, line)
			if len(t.lines) > tailLines {
				t.lines = t.lines[1:]
				t.dropped = true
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
