package status

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/task/job"
	"mapreduce/mr/internal/task/task"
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

// Text returns the summary in a few lines, with any findings and the cause of a failure.
func (m *Model) Text() string {
	shot := m.snapshot()
	s := shot.whole
	text := s.text(false, s.origin())
	for _, step := range shot.steps {
		for _, finding := range step.findings() {
			text += step.summary.Step.qualify(finding) + "\n"
		}
	}
	text += s.skippedText()
	for _, step := range s.Steps {
		if s.omitsCauseOf(step) {
			text += "\n" + step.Step.qualify(display.Text(step.Cause)) + "\n"
		}
	}
	if s.Cause != "" {
		text += "\n" + display.Text(s.Cause) + "\n"
	}
	return text
}

// omitsCauseOf reports whether the run's cause leaves out the step's cause, which must then be shown separately.
func (s Summary) omitsCauseOf(step Summary) bool { return !strings.Contains(s.Cause, step.Cause) }

// text formats the summary as a heading, the given facts, and then the facts of the job or of each step.
func (s Summary) text(p palette, facts []fact) string {
	var b strings.Builder
	colour, when := red, "after"
	switch s.State {
	case Succeeded:
		colour, when = green, "in"
	case Running:
		colour, when = cyan, "for"
	}
	fmt.Fprintf(&b, "%s %s %s %s\n", p.paint(bold, s.title()), p.paint(colour, string(s.State)), when, display.Duration(s.elapsed()))
	write := func(indent, style string, facts ...fact) {
		for _, f := range facts {
			fmt.Fprintf(&b, "%s%s %s\n", indent, p.paint(style, fmt.Sprintf("%-8s", f.Name)), f.Value)
		}
	}
	write("  ", faint, facts...)
	if len(s.Steps) == 0 {
		write("  ", faint, s.facts()...)
	}
	for _, step := range s.Steps {
		write("  ", bold, fact{step.Step.name(), step.standing()})
		write("    ", faint, step.facts()...)
	}
	return b.String()
}

// A fact is one row of a summary.
type fact struct{ Name, Value string }

// origin says what was run, when and where.
func (s Summary) origin() []fact {
	facts := []fact{{"command", display.Line(s.Command)}, {"query", display.Line(strings.Join(strings.Fields(s.Query), " "))}}
	if !s.Started.IsZero() {
		facts = append(facts, fact{"started", s.Started.Format("2006-01-02 15:04:05 -07:00")})
	}
	return slices.DeleteFunc(facts, func(f fact) bool { return f.Value == "" })
}

const notBegun = "has not begun"

// standing says how a step stands, and what it does.
func (s Summary) standing() string {
	text := string(s.State) + ", " + display.Duration(s.elapsed())
	if s.State == Pending {
		text = notBegun
	}
	if s.About != "" {
		text += "; " + display.Line(s.About)
	}
	return text
}

// facts says what the job has read, done and written.
func (s Summary) facts() []fact {
	if s.State == Pending {
		return nil
	}
	if s.JobID == "" {
		return []fact{{"tasks", "none planned"}}
	}
	facts := []fact{{"input", s.inputText()}}
	for _, note := range s.Notes {
		facts = append(facts, fact{"found", noteText(note)})
	}
	if facts = append(facts, fact{"tasks", s.tasksText()}); s.Stderr.Lines > 0 {
		facts = append(facts, fact{"stderr", s.Stderr.text()})
	}
	if s.Reused != nil {
		facts = append(facts, fact{"reused", s.reusedText()})
	}
	for _, name := range s.jobCounters() {
		facts = append(facts, fact{counterFact, display.Line(name) + " = " + display.Number(s.Counters[name])})
	}
	if s.State != Succeeded {
		return facts
	}
	if s.Output == "" {
		return append(facts, fact{"output", s.outputText() + ", for a later step"})
	}
	return append(facts, fact{"output", s.outputText() + ", in " + display.Line(s.Output)})
}

const counterFact = "counter"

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
	if n.Files == 0 {
		return display.Line(n.Text)
	}
	files := display.Line(n.First)
	if n.Files > 1 {
		files += " and " + display.Count(n.Files-1, "more file")
	}
	if n.Rows > 0 {
		return files + ": " + display.Line(n.Text) + ": " + display.Number(n.Rows)
	}
	return files + ": " + display.Line(n.Text)
}

// gather collects linesOf for every step. Two steps may read the same input, so a line that an earlier step gave is
// dropped.
func (s Summary) gather(linesOf func(Summary) []string) (all []string) {
	said := map[string]bool{}
	for _, part := range s.parts() {
		lines := linesOf(part)
		for _, line := range lines {
			if !said[line] {
				all = append(all, line)
			}
		}
		for _, line := range lines {
			said[line] = true
		}
	}
	return all
}

func (s Summary) passedOverLines() []string {
	if s.PassedOver.Count == 0 {
		return nil
	}
	return []string{"read " + s.inputText()}
}

// cautionLines has a line for each thing that was passed over or assumed in reading the input.
func (s Summary) cautionLines() (lines []string) {
	for _, note := range s.Notes {
		if note.Caution {
			lines = append(lines, noteText(note))
		}
	}
	return lines
}

func (s Summary) allSkipped() []string {
	return s.gather(func(part Summary) []string { return part.Skipped })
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
	return display.Count(int(s.Lines), "line") + " from " + display.Count(s.Tasks, "task") + ", first: " + display.Line(s.First)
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
	skipped := s.allSkipped()
	if len(skipped) == 0 {
		return ""
	}
	text := "skipped " + display.Count(len(skipped), "bad line") + ":\n"
	var b strings.Builder
	for _, line := range skipped {
		b.WriteString("  " + display.Line(line) + "\n")
	}
	return text + b.String()
}
