package status

import (
	"bytes"
	"cmp"
	"crypto/rand"
	_ "embed"
	"fmt"
	"html/template"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/task/ids"
)

var (
	//go:embed page.html
	pageText string
	//go:embed page.css
	pageStyle string
	//go:embed page.js
	pageScript string
)

var pageTemplate = sync.OnceValue(func() *template.Template { return template.Must(template.New("page").Parse(pageText)) })

// mostListed bounds each list on the page.
const mostListed = 100

// A page is what the template shows. All of its text is escaped there.
type page struct {
	Live   bool
	Nonce  string
	Style  template.CSS
	Script template.JS

	Title, Cause       string
	Folder             string // quoted for the shell
	State              State
	Origin, Facts      []fact
	IsFlow             bool
	Steps              []stepRow // A plain job has one.
	Lacks              string
	Legend             []ids.Phase
	Timeline           timeline
	Problems, Statuses list
	Skipped            []string
	MoreSkipped        int
}

// A stepRow is what the page shows of one step.
type stepRow struct {
	Name, IDPrefix string // Both are empty for a plain job.
	About, Cause   string
	State          State
	Standing       string
	HasBegun       bool
	Waiting        string
	Facts          []fact
	Phases         []phaseRow
	Findings       []string
	Partitions     []column
	Largest        string

	JobCounters, EngineCounters []fact
}

type phaseRow struct {
	Phase ids.Phase
	Tally
	Percent int
	Pace    string
}

// A list holds the latest attempts of some kind, and the number of earlier ones left out. The latest are kept because
// they explain a failure.
type list struct {
	Entries []entry
	More    int
}

type entry struct {
	Attempt, About, Text string
	State                ids.AttemptState
}

// A column is one bar of the partition chart.
type column struct {
	Height float32 // in percent
	Title  string
}

// Report returns the page as one file that needs nothing else.
func (m *Model) Report() ([]byte, error) { return m.render(false) }

func (m *Model) render(live bool) ([]byte, error) {
	shot := m.snapshot()
	whole := shot.whole
	folder, _ := filepath.Abs(whole.Output) // The page's reader may be in another working directory.
	p := page{
		Live: live, Nonce: rand.Text(), Style: template.CSS(pageStyle), Script: template.JS(pageScript),
		Title: whole.title(), Cause: display.Text(whole.Cause), Folder: display.ShellWord(folder), State: whole.State,
		Origin: append(whole.origin(), fact{"folder", display.Line(whole.Output)}),
		Facts:  []fact{{"time", display.Duration(whole.elapsed())}},
		IsFlow: len(whole.Steps) > 0,
		Lacks:  shot.lacks,
	}
	if !p.IsFlow {
		p.Facts = append(p.Facts, whole.facts()...)
		p.Facts = slices.DeleteFunc(p.Facts, func(f fact) bool { return f.Name == counterFact })
	}

	var attempts []attempt
	for _, step := range shot.steps {
		row := newStepRow(step, whole)
		p.Steps = append(p.Steps, row)
		for _, phase := range row.Phases {
			p.Legend = append(p.Legend, phase.Phase)
		}
		attempts = append(attempts, step.attempts...)
	}
	slices.Sort(p.Legend)
	p.Legend = slices.Compact(p.Legend)
	slices.SortStableFunc(attempts, func(a, b attempt) int { return cmp.Compare(a.start, b.start) })
	p.Timeline = drawTimeline(attempts, whole.elapsed())
	p.Timeline.Spans = drawSpans(shot.steps, whole.elapsed())
	note := func(a attempt) string { return a.reading.Note }
	p.Problems = listOf(attempts, attempt.isNotable, func(a attempt) string { return a.cause })
	p.Statuses = listOf(attempts, func(a attempt) bool { return note(a) != "" }, note)
	skipped := whole.allSkipped()
	p.Skipped = skipped[:min(len(skipped), mostListed)]
	p.MoreSkipped = len(skipped) - len(p.Skipped)

	var html bytes.Buffer
	err := pageTemplate().Execute(&html, p)
	return html.Bytes(), err
}

func newStepRow(step stepSnapshot, whole Summary) stepRow {
	s := step.summary
	row := stepRow{
		IDPrefix: s.Step.idPrefix(),
		About:    display.Line(s.About),
		State:    s.State,
		Standing: notBegun,
		HasBegun: s.State != Pending,
		Phases:   phaseRows(s, step.stage),
		Findings: step.findings(),
	}
	if s.Step != 0 {
		row.Name = s.Step.name()
	}
	if row.HasBegun {
		row.Standing = string(s.State)
		row.Facts = append([]fact{{"time", display.Duration(s.elapsed())}}, s.facts()...)
	}
	if s.State == Running && !step.stage.planned {
		row.Waiting = unplanned
	}
	if whole.omitsCauseOf(s) {
		row.Cause = display.Text(s.Cause)
	}
	row.chartPartitions(step.partitions)
	own := s.jobCounters()
	for _, name := range slices.Sorted(maps.Keys(s.Counters)) {
		list := &row.EngineCounters
		_, isOwn := slices.BinarySearch(own, name)
		if isOwn {
			list = &row.JobCounters
		}
		*list = append(*list, fact{display.Line(name), display.Number(s.Counters[name])})
	}
	return row
}

func phaseRows(s Summary, st stage) (rows []phaseRow) {
	for phase := ids.Sample; phase <= ids.Reduce; phase++ {
		tally := *s.tally(phase)
		if tally.Total == 0 {
			continue
		}
		row := phaseRow{Phase: phase, Tally: tally, Percent: 100 * tally.Done / tally.Total}
		if phase == st.phase {
			row.Percent = int(100 * st.fraction)
			row.Pace = strings.Join(st.pace(), ", ")
		}
		rows = append(rows, row)
	}
	return rows
}

// idPrefix returns the prefix that keeps a step's HTML element ids distinct from other steps' ids.
func (id StepID) idPrefix() string {
	if id == 0 {
		return ""
	}
	return fmt.Sprintf("step-%d-", id)
}

// isNotable reports whether an attempt is a retry, or went wrong.
func (a attempt) isNotable() bool {
	return a.Attempt.Number > 1 || a.state != ids.AttemptRunning && a.state != ids.AttemptSucceeded && a.cause != ids.CauseJobEnded
}

func listOf(attempts []attempt, isListed func(attempt) bool, text func(attempt) string) (l list) {
	listed := slices.DeleteFunc(slices.Clone(attempts), func(a attempt) bool { return !isListed(a) })
	l.More = max(len(listed)-mostListed, 0)
	for _, a := range listed[l.More:] {
		about := slices.DeleteFunc([]string{"began at " + display.Duration(a.start), a.why(), a.Input}, func(s string) bool { return s == "" })
		l.Entries = append(l.Entries, entry{a.name(), strings.Join(about, "; "), display.Text(text(a)), a.state})
	}
	return l
}

// why says why a retry ran, and is empty for a first attempt.
func (a attempt) why() string {
	if a.Attempt.Number == 1 {
		return ""
	}
	return "a retry" + map[ids.ReasonKind]string{
		ids.Stalled:      " after a timeout",
		ids.Straggling:   " beside an attempt that was far slower than its peers",
		ids.WorkerLost:   " after a lost worker",
		ids.Failed:       " after a failure",
		ids.OutputLost:   " after its output was lost",
		ids.InputChanged: " after a map that it reads ran again",
	}[a.Reason]
}

func (a attempt) name() string {
	return a.step.qualify(fmt.Sprintf("%v, attempt %d", a.Attempt.Task, a.Attempt.Number))
}

// chartPartitions builds the chart of partition sizes. With many partitions, a column shows the largest of a group.
func (p *stepRow) chartPartitions(sizes []int64) {
	if len(sizes) == 0 {
		return
	}
	const mostColumns = 250
	largest := max(slices.Max(sizes), 1)
	per := (len(sizes) + mostColumns - 1) / mostColumns
	for first := 0; first < len(sizes); first += per {
		group := sizes[first:min(first+per, len(sizes))]
		size := slices.Max(group)
		p.Partitions = append(p.Partitions, column{100 * float32(size) / float32(largest), fmt.Sprintf("partition %d: %s", first+slices.Index(group, size), display.Bytes(size))})
	}
	p.Largest = fmt.Sprintf("%s, from %s to %s", display.Count(len(sizes), "partition"), display.Bytes(slices.Min(sizes)), display.Bytes(slices.Max(sizes)))
}
