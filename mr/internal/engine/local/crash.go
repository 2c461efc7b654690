package local

import (
	"bytes"
	"io"
	"strings"
)

const (
	crashLines      = 6
	crashLineLength = 300
)

// A crashWatcher passes on what a worker prints, and keeps the first lines of a
// crash. Go's runtime tells of a fatal error on standard error alone.
type crashWatcher struct {
	out  io.Writer
	line []byte // the start of the line that is being printed
	kept []string
	room int // how many more lines to add to kept
}

func (w *crashWatcher) Write(text []byte) (int, error) {
	for piece := range bytes.Lines(text) {
		w.line = append(w.line, piece[:min(len(piece), crashLineLength-len(w.line))]...)
		if piece[len(piece)-1] == '\n' {
			w.endLine()
		}
	}
	return w.out.Write(text)
}

func (w *crashWatcher) endLine() {
	line := bytes.TrimSpace(w.line)
	switch w.line = w.line[:0]; {
	case bytes.HasPrefix(line, []byte("fatal error: ")):
		w.kept, w.room = nil, 1 // The stack that follows is the runtime's own.
	case bytes.HasPrefix(line, []byte("panic: ")):
		w.kept, w.room = nil, crashLines
	}
	if w.room > 0 && len(line) > 0 {
		w.kept, w.room = append(w.kept, "\n  "+string(line)), w.room-1
	}
}

// crash returns each kept line indented, after a line break.
func (w *crashWatcher) crash() string { return strings.Join(w.kept, "") }
