package follow

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/base/sys"
)

// The terminal's control sequences.
const (
	home       = "\x1b[H"
	eraseLine  = "\x1b[2K"
	eraseBelow = "\x1b[J"
	wrapOff    = "\x1b[?7l"
	wrapOn     = "\x1b[?7h"
)

// No terminal shows more than this of an answer.
const mostLines, mostLineBytes = 500, 4 << 10

// A screen draws the answer over the one before, and again when the terminal is resized. It leaves the terminal in
// no special mode, so the last answer stays there however the program ends. A nil screen does nothing.
type screen struct {
	terminal *os.File
	signals  chan os.Signal
	redrawer sync.WaitGroup
	// widthChanged says that the answer was laid out for another width.
	widthChanged atomic.Bool

	mu sync.Mutex // protects the following
	frame
	drawn bool
}

// A frame is all that decides what a screen shows.
type frame struct {
	height, width int
	head          []string // the first lines of the answer
	lines         int      // in the whole answer
	asOf          time.Time
	notes         []string // of the refresh that gave the answer
	failure       string
}

func newScreen(terminal *os.File) *screen {
	s := &screen{terminal: terminal, signals: make(chan os.Signal, 1)}
	signal.Notify(s.signals, syscall.SIGWINCH, syscall.SIGCONT)
	s.height, s.width = sizeOf(terminal)
	s.redrawer.Go(func() {
		for range s.signals {
			height, width := sizeOf(terminal)
			s.change(func(f *frame) {
				if width != f.width {
					s.widthChanged.Store(true)
				}
				f.height, f.width = height, width
			})
		}
	})
	return s
}

// sizeOf returns a terminal's size, or the traditional one if it tells none.
func sizeOf(terminal *os.File) (height, width int) {
	height, _ = sys.TerminalSize(terminal)
	return cmp.Or(height, 24), cmp.Or(display.TerminalWidth(terminal), 80)
}

// takeWidthChange reports whether the terminal's width has changed since the last call.
func (s *screen) takeWidthChange() bool { return s != nil && s.widthChanged.Swap(false) }

func (s *screen) close() {
	if s == nil {
		return
	}
	signal.Stop(s.signals)
	close(s.signals)
	s.redrawer.Wait()
	if s.isDrawn() {
		fmt.Fprintln(s.terminal)
	}
}

func (s *screen) isDrawn() bool {
	if s == nil {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.drawn
}

func (s *screen) setFailure(message string) { s.change(func(f *frame) { f.failure = message }) }

func (s *screen) setAnswer(answer io.Reader, notes []string) error {
	head, lines, err := readHead(answer)
	if err != nil {
		return err
	}
	s.change(func(f *frame) {
		f.head, f.lines, f.asOf = head, lines, time.Now()
		f.notes, f.failure = notes, ""
	})
	return nil
}

// readHead returns as much of a text as could be shown, and the number of all its lines.
func readHead(text io.Reader) (head []string, lines int, err error) {
	reader := bufio.NewReaderSize(text, mostLineBytes)
	for startsLine := true; ; {
		part, err := reader.ReadSlice('\n')
		if startsLine && len(part) > 0 {
			lines++
			if lines <= mostLines {
				head = append(head, string(bytes.TrimRight(part, "\r\n")))
			}
		}
		startsLine = err == nil
		if err == io.EOF {
			return head, lines, nil
		}
		if err != nil && err != bufio.ErrBufferFull {
			return nil, 0, err
		}
	}
}

// change alters the frame, and draws it if there is an answer.
func (s *screen) change(alter func(*frame)) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	alter(&s.frame)
	if s.asOf.IsZero() {
		return
	}
	var scroll string
	if !s.drawn {
		scroll = strings.Repeat("\n", s.height-1) // What the terminal showed goes into its history.
	}
	s.drawn = true
	// With wrapping off, a line that is wider than it seems cannot push the others down.
	// A terminal that has gone sends a signal, so an error needs no handling here.
	fmt.Fprint(s.terminal, scroll+home+wrapOff+overwriting(s.rows())+wrapOn)
}

// overwriting returns the text that puts some rows in place of all that is below the cursor. Each erasure comes before
// its row, since the cursor stays on the last character of a row that fills the width.
func overwriting(rows []string) string {
	var text strings.Builder
	last := len(rows) - 1
	for _, row := range rows[:last] {
		text.WriteString(eraseLine + row + "\n")
	}
	return text.String() + eraseBelow + rows[last]
}

// rows returns the lines that fill the screen.
func (f *frame) rows() []string {
	messages := f.notes
	if f.failure != "" {
		messages = strings.Split(f.failure, "\n")
	}
	messages = messages[:min(len(messages), f.height/2)]
	shown := min(len(f.head), max(f.height-len(messages)-2, 0))
	footer := "as of " + f.asOf.Format(time.TimeOnly) + "; Ctrl-C ends"
	if shown < f.lines {
		footer = display.Count(f.lines-shown, "more line") + "; " + footer
	}
	rows := slices.Concat(f.head[:shown], []string{""}, messages, []string{footer})
	rows = rows[max(len(rows)-f.height, 0):]
	for i, row := range rows {
		rows[i] = display.Cut(display.Text(row), f.width)
	}
	return rows
}
