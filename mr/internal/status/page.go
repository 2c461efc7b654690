package status

import (
	"bytes"
	"crypto/rand"
	_ "embed"
	"fmt"
	"html/template"
	"maps"
	"slices"
	"sync"

	"mapreduce/mr/internal/display"
	"mapreduce/mr/internal/schedule"
)

var (
	//go:embed page.html
	pageText string
	//go:embed page.css
	pageStyle string
)

var pageTemplate = sync.OnceValue(func() *template.Template { return template.Must(template.New("page").Parse(pageText)) })

// mostListed bounds each list on the page.
const mostListed = 100

// A page is what the template shows. All of its text is escaped there.
type page struct {
	Live  bool
	Nonce string
	Style template.CSS

	Title, Cause string
	State        State
	Facts        []fact
	Phases       []phaseRow
	Findings     []string
	Timeline     timeline
	Problems     []problem
	MoreProblems int
	Partitions   []column
	Largest      string

	JobCounters, EngineCounters []fact
	Skipped                     []string
	MoreSkipped                 int
}

type fact struct{ Name, Value string }

type phaseRow struct {
	Phase schedule.Phase
	Tally
	Percent int
}

// A problem is an attempt that went wrong.
type problem struct {
	Attempt, At, Input, Cause string
	State                     schedule.AttemptState
}

// A column is one bar of the partition chart, in percent of the chart.
type column struct {
	X, Y, Width, Height float32
	Title               string
}

// Report returns the page as one file that needs nothing else.
func (m *Model) Report() ([]byte, error) { return m.render(false) }

func (m *Model) render(live bool) ([]byte, error) {
	s, st := m.Summary(), m.stage()
	m.mu.Lock()
	attempts, partitions := make([]attempt, len(m.attempts)), m.partitions
	for i, a := range m.attempts {
		if attempts[i] = *a; a.state == schedule.AttemptRunning {
			attempts[i].end = max(s.elapsed(), a.start)
		}
	}
	m.mu.Unlock()

	p := page{
		Live: live, Nonce: rand.Text(), Style: template.CSS(pageStyle),
		Title: s.title(), Cause: display.Text(s.Cause), State: s.State, Facts: s.facts(),
		Findings: findings(attempts, partitions), Timeline: drawTimeline(attempts, s.elapsed()),
	}
	for phase := schedule.Sample; phase <= schedule.Reduce; phase++ {
		if tally := *s.tally(phase); tally.Total > 0 {
			row := phaseRow{phase, tally, 100 * tally.Done / tally.Total}
			if phase == st.phase {
				row.Percent = int(100 * st.fraction())
			}
			p.Phases = append(p.Phases, row)
		}
	}
	p.listProblems(attempts)
	p.chartPartitions(partitions)
	own := s.jobCounters()
	for _, name := range slices.Sorted(maps.Keys(s.Counters)) {
		list := &p.EngineCounters
		if _, isOwn := slices.BinarySearch(own, name); isOwn {
			list = &p.JobCounters
		}
		*list = append(*list, fact{display.Line(name), display.Number(s.Counters[name])})
	}
	p.Skipped = s.Skipped[:min(len(s.Skipped), mostListed)]
	p.MoreSkipped = len(s.Skipped) - len(p.Skipped)

	var html bytes.Buffer
	err := pageTemplate().Execute(&html, p)
	return html.Bytes(), err
}

func (s Summary) facts() []fact {
	facts := []fact{{"Time", display.Duration(s.elapsed())}, {"Input", s.inputText()}, {"Tasks", s.tasksText()}}
	for _, note := range s.Notes {
		facts = append(facts, fact{"Found", noteText(note)})
	}
	if s.Stderr.Lines > 0 {
		facts = append(facts, fact{"Standard error", s.Stderr.text()})
	}
	if s.Reused != nil {
		facts = append(facts, fact{"Reused", s.reusedText()})
	}
	if s.State == Succeeded {
		facts = append(facts, fact{"Output", s.outputText()})
	}
	return append(facts, fact{"Folder", display.Line(s.Output)})
}

// listProblems keeps the latest, which hold the cause of a failure.
func (p *page) listProblems(attempts []attempt) {
	bad := slices.DeleteFunc(slices.Clone(attempts), func(a attempt) bool {
		return a.state == schedule.AttemptRunning || a.state == schedule.AttemptSucceeded || a.cause == schedule.CauseJobEnded
	})
	p.MoreProblems = max(len(bad)-mostListed, 0)
	for _, a := range bad[p.MoreProblems:] {
		p.Problems = append(p.Problems, problem{a.name(), display.Duration(a.end), a.Input, display.Text(a.cause), a.state})
	}
}

func (a attempt) name() string {
	return fmt.Sprintf("%v, attempt %d", a.Attempt.Task, a.Attempt.Number)
}

// chartPartitions lets a column stand for the largest of several, when there are many.
func (p *page) chartPartitions(sizes []int64) {
	if len(sizes) == 0 {
		return
	}
	const mostColumns = 250
	largest := max(slices.Max(sizes), 1)
	per := (len(sizes) + mostColumns - 1) / mostColumns
	width := 100 / float32((len(sizes)+per-1)/per)
	for first := 0; first < len(sizes); first += per {
		group := sizes[first:min(first+per, len(sizes))]
		size := slices.Max(group)
		height := 100 * float32(size) / float32(largest)
		p.Partitions = append(p.Partitions, column{
			X: (float32(first/per) + 0.08) * width, Y: 100 - height, Width: 0.84 * width, Height: height,
			Title: fmt.Sprintf("partition %d: %s", first+slices.Index(group, size), display.Bytes(size)),
		})
	}
	p.Largest = fmt.Sprintf("%s, from %s to %s", display.Count(len(sizes), "partition"), display.Bytes(slices.Min(sizes)), display.Bytes(slices.Max(sizes)))
}
