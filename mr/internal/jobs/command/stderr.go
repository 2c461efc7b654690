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

// A steppingReader takes any byte for a sign of progress, as Hadoop does.
type steppingReader struct {
	io.Reader
	meter *progress.Meter
}

func (r steppingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	_ = r.meter.Step() // A stop reaches the command another way.
	return n, err
}

// read takes lines to the end, and hands reporter lines to the attempt.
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
			t.first, t.count = cmp.Or(t.first, line), t.count+1
			if t.lines = append(t.lines, line); len(t.lines) > tailLines {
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
