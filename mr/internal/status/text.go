package status

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"mapreduce/mr/internal/display"
	"mapreduce/mr/internal/job"
	"mapreduce/mr/internal/task"
)

// A palette colours text, unless it is false.
type palette bool

const (
	bold  = "1"
	faint = "2"
	green = "32"
	red   = "31"
	cyan  = "36"
)

func (p palette) paint(code, text string) string {
	if !p {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

// Text returns the summary in a few lines, with the cause of a failure.
func (s Summary) Text() string {
	text := s.text(false) + s.skippedText()
	if s.Cause != "" {
		text += "\n" + display.Text(s.Cause) + "\n"
	}
	return text
}

func (s Summary) text(p palette) string {
	var b strings.Builder
	row := func(label, text string) {
		fmt.Fprintf(&b, "  %s %s\n", p.paint(faint, fmt.Sprintf("%-8s", label)), text)
	}
	colour, when := red, "after"
	switch s.State {
	case Succeeded:
		colour, when = green, "in"
	case Running:
		colour, when = cyan, "for"
	}
	fmt.Fprintf(&b, "%s %s %s %s\n", p.paint(bold, s.title()), p.paint(colour, string(s.State)), when, display.Duration(s.elapsed()))
	if s.JobID == "" {
		row("tasks", "none planned")
		return b.String()
	}
	row("input", s.inputText())
	for _, note := range s.Notes {
		row("", noteText(note))
	}
	row("tasks", s.tasksText())
	if s.Stderr.Lines > 0 {
		row("stderr", s.Stderr.text())
	}
	if s.Reused != nil {
		row("reused", s.reusedText())
	}
	for i, name := range s.jobCounters() {
		label := ""
		if i == 0 {
			label = "counters"
		}
		row(label, display.Line(name)+" = "+display.Number(s.Counters[name]))
	}
	if s.State == Succeeded {
		row("output", s.outputText()+", in "+display.Line(s.Output))
	}
	return b.String()
}

func (s Summary) title() string {
	name := []rune(display.Line(s.Name))
	switch {
	case len(name) == 0:
		return "job"
	case len(name) > 60:
		return string(name[:59]) + "…"
	}
	return string(name)
}

func (s Summary) inputText() string {
	text := display.Bytes(s.InputBytes) + " in " + display.Count(s.InputFiles, "file")
	switch p := s.PassedOver; {
	case p.Count == 1:
		text += "; passed over " + display.Line(p.First)
	case p.Count > 1:
		text += "; passed over " + display.Line(p.First) + " and " + display.Number(int64(p.Count-1)) + " more"
	}
	return text
}

func noteText(n task.Note) string {
	files := display.Line(n.First)
	if n.Files > 1 {
		files += " and " + display.Count(n.Files-1, "more file")
	}
	return files + ": " + display.Line(n.Text)
}

func (s Summary) outputText() string {
	return display.Bytes(s.Counters[task.OutputBytes]) + ", " + display.Count(int(s.Counters[task.OutputRecords]), "line")
}

func (s Summary) tasksText() string {
	tally := func(t Tally, thing string) string {
		if t.Done == t.Total {
			return display.Count(t.Total, thing)
		}
		return display.Number(int64(t.Done)) + " of " + display.Count(t.Total, thing)
	}
	retries := display.Number(s.Counters[task.Retries]) + " retries"
	if s.Counters[task.Retries] == 1 {
		retries = "1 retry"
	}
	text := tally(s.Maps, "map") + ", " + tally(s.Reduces, "reduce") + ", " + retries
	if s.Restored > 0 && s.Reused == nil {
		text += ", " + display.Count(s.Restored, "task") + " from an earlier run"
	}
	return text
}

func (s Stderr) text() string {
	text := display.Count(int(s.Lines), "line") + " from " + display.Count(s.Tasks, "task") + ", first: " + display.Line(s.First)
	if s.MayHideFailure {
		text += " (if a part of a pipeline failed, rows may be missing; -pipefail makes that an error)"
	}
	return text
}

func (s Summary) reusedText() string {
	text := display.Count(s.Reused.Tasks, "task") + ", for " + display.Bytes(s.Reused.Bytes) + " of the input"
	if s.UpToDate {
		text = "everything, since the result is up to date"
	}
	return text + "; " + display.Bytes(s.Counters[task.MapBytesOut]) + " is kept on disk for the next update"
}

func (s Summary) jobCounters() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.Counters)), func(name string) bool { return strings.HasPrefix(name, job.EnginePrefix) })
}

func (s Summary) skippedText() string {
	if len(s.Skipped) == 0 {
		return ""
	}
	text := "skipped " + display.Count(len(s.Skipped), "bad line") + ":\n"
	var b strings.Builder
	for _, line := range s.Skipped {
		b.WriteString("  " + display.Line(line) + "\n")
	}
	return text + b.String()
}
