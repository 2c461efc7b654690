package status

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"mapreduce/mr/internal/base/display"
)

const (
	redrawInterval = 100 * time.Millisecond
	// Off a terminal, progress is first printed after plainDelay, so that a short job prints none.
	plainDelay    = 10 * time.Second
	plainInterval = 30 * time.Second
	eraseLine     = "\r\x1b[K"
)

// unplanned is the progress text for a step that has started but has no plan yet.
const unplanned = "listing the input and waiting for a worker"

// A Console is standard error, shared by the progress line and all else that is
// said there. It is safe for concurrent use. Nothing can be done about an error
// in writing to it, so it reports none.
type Console struct {
	out      io.Writer
	terminal bool
	colours  palette
	quiet    bool

	mu      sync.Mutex
	drawn   bool // the progress line is on the screen
	midLine bool // the last write did not end with a newline
}

// NewConsole returns a console that, if quiet, shows no progress and no summary.
func NewConsole(out io.Writer, quiet bool) *Console {
	terminal := display.IsTerminal(out) && os.Getenv("TERM") != "dumb"
	return &Console{out: out, terminal: terminal, colours: palette(terminal && os.Getenv("NO_COLOR") == ""), quiet: quiet}
}

// To returns a console that is as quiet as this one, and writes elsewhere.
func (c *Console) To(out io.Writer) *Console { return NewConsole(out, c.quiet) }

// Write puts text above the progress line.
func (c *Console) Write(text []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.drawn {
		fmt.Fprint(c.out, eraseLine)
		c.drawn = false
	}
	if len(text) > 0 {
		_, _ = c.out.Write(text)
		c.midLine = text[len(text)-1] != '\n'
	}
	return len(text), nil
}

// Say prints a line that even a quiet console must not hide.
func (c *Console) Say(text string) { fmt.Fprintln(c, display.Text(text)) }

// Inform prints a line unless the console is quiet.
func (c *Console) Inform(text string) {
	if !c.quiet {
		c.Say(text)
	}
}

// Conclude prints the summary of a job that succeeded. A quiet console prints only the cautions in it.
func (c *Console) Conclude(s Summary) {
	if c.quiet {
		c.Caution(s)
	} else {
		fmt.Fprint(c, s.text(c.colours, nil)+s.skippedText())
	}
}

// Follow shows the model's progress until ctx ends: on a terminal as one line
// that is redrawn, and elsewhere, after its first seconds, as a line for each phase and every half minute.
func (c *Console) Follow(ctx context.Context, m *Model) {
	if c.quiet {
		return
	}
	defer c.Write(nil)
	ticker := time.NewTicker(redrawInterval)
	defer ticker.Stop()
	var printed stage
	began := time.Now()
	printedAt := began
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		st := m.stage()
		isNews := st.planned && (!printed.planned || st.phase != printed.phase || st.step != printed.step)
		switch {
		case c.terminal:
			c.draw(st.line(c.colours, true))
		case isNews && time.Since(began) > plainDelay || time.Since(printedAt) > plainInterval:
			fmt.Fprintln(c, st.line(false, false))
			printed, printedAt = st, time.Now()
		}
	}
}

func (c *Console) draw(line string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.midLine {
		// With wrapping off, a narrow terminal cuts the line instead of scrolling.
		fmt.Fprint(c.out, eraseLine+"\x1b[?7l"+line+"\x1b[?7h")
		c.drawn = true
	}
}

func (st stage) line(colours palette, withBar bool) string {
	var fields []string
	if st.step != 0 {
		fields = append(fields, fmt.Sprintf("step %d of %d", st.step, st.steps))
	}
	if !st.planned {
		return strings.Join(append(fields, unplanned), "  ")
	}
	fields = append(fields, colours.paint(bold, fmt.Sprintf("%-6v", st.phase)))
	if withBar {
		const width = 20
		filled := int(st.fraction * width)
		fields = append(fields, colours.paint(cyan, strings.Repeat("█", filled))+colours.paint(faint, strings.Repeat("░", width-filled)))
	}
	fields = append(fields, fmt.Sprintf("%3d%%", int(100*st.fraction)), fmt.Sprintf("%d/%d tasks", st.Done, st.Total))
	return strings.Join(append(fields, st.pace()...), "  ")
}

// Caution prints only the summary's warnings: input that was skipped, and assumptions made in reading it.
func (c *Console) Caution(s Summary) {
	for _, line := range s.gather(Summary.passedOverLines) {
		c.Inform(line)
	}
	for _, line := range s.gather(Summary.cautionLines) {
		fmt.Fprintln(c, line)
	}
	fmt.Fprint(c, s.skippedText())
}
