package table

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"slices"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/data/record"
	"mapreduce/mr/internal/data/shuffle"
	"mapreduce/mr/internal/task/job"
)

// A Survey is a job whose maps read every field of every record, and leave a census as their findings.
type Survey struct {
	Table string
	Asked []string // the nested fields that it must look at
}

// Survey returns the job whose findings [Table.Learn] takes.
func (t *Table) Survey() *Survey { return &Survey{t.Name, t.asked} }

// Traits implements job.Job.
func (s *Survey) Traits() job.Traits {
	return job.Traits{
		About:  job.About{Name: "finding the types in " + s.Table, Kind: "query"},
		Input:  job.Input{SharesTasks: true, SkipsBad: true, Records: true},
		Output: job.Output{Layout: output.Layout{Format: output.ValueOnly}},
	}
}

// Begin implements job.Job.
func (s *Survey) Begin(a *job.Attempt) (job.Steps, error) {
	return &surveyor{attempt: a, census: census{nested: record.NewNameIndex(s.Asked...)}}, nil
}

// A surveyor is one map of a survey. It emits nothing.
type surveyor struct {
	attempt *job.Attempt
	census  census
}

// A report is the findings of a surveyor.
type report struct {
	Census census
	Rows   int64
}

func (s *surveyor) Rules() shuffle.Rules                         { return shuffle.Rules{} }
func (s *surveyor) Reduce(*shuffle.Stream, *output.Writer) error { return nil }
func (s *surveyor) Direct(*output.Writer) job.Sink               { return job.Sink{} }
func (s *surveyor) NameKey(string) string                        { return "" }

func (s *surveyor) Map(in input.Reader, sink job.Sink) error {
	return s.MapSplit([]input.Reader{in}, sink)
}

func (s *surveyor) MapSplit(pieces []input.Reader, _ job.Sink) error {
	for _, in := range pieces {
		in.Transient = true
		err := record.Read(in, record.Request{Shape: record.Surveyed}, record.Visitor{
			Rows: func(b *record.Batch) error {
				s.attempt.RecordsIn += int64(b.Rows)
				if err := s.census.addRows(b); err != nil {
					return &input.Error{Name: in.File.Name, Err: err}
				}
				return s.attempt.Meter.Step()
			},
			// A bad record has no values. The query's own maps will report it.
			Bad: func(*input.Position, error) error { return s.attempt.Meter.Step() },
		})
		if err != nil {
			return err
		}
	}
	var text bytes.Buffer
	err := gob.NewEncoder(&text).Encode(report{s.census, s.attempt.RecordsIn})
	s.attempt.Findings = text.Bytes()
	return err
}

// Learn replaces the sample with the findings of a survey.
func (t *Table) Learn(findings [][]byte) error {
	var all census
	all.merge(&t.headers)
	var rows int64
	for _, text := range findings {
		var r report
		if err := gob.NewDecoder(bytes.NewReader(text)).Decode(&r); err != nil {
			return fmt.Errorf("the survey of %s: %w", display.Line(t.Name), err)
		}
		all.merge(&r.Census)
		rows += r.Rows
	}
	t.census, t.Rows, t.IsProven, t.surveyed = all, float64(rows), true, true
	t.describe()
	return nil
}

// Fits reports whether the table is as a scan takes it to be. It tells whether a survey has changed anything.
func (t *Table) Fits(s *Scan) bool {
	for _, field := range s.Fields {
		found := t.Find(field.Name)
		if field.Use != FileName && (len(found) != 1 || t.Columns[found[0]].Type != field.Type) {
			return false
		}
	}
	isKnown := func(name string) bool { return t.Find(name) != nil }
	return !slices.ContainsFunc(s.Absent, isKnown) && slices.Equal(s.Distinct, t.census.Distinct) &&
		slices.Equal(s.Whole, t.NewScan(nil, nil, s.Whole != nil).Whole)
}

// A Lesson is the columns and types that a query has gone by. A later run of that query starts from it, and so plans
// the same steps, whichever rows its own sample has. Its maps still prove it.
type Lesson struct {
	Columns    []tally  `json:",omitempty"`
	Absent     []string `json:",omitempty"`
	Distinct   []string `json:",omitempty"`
	IsSurveyed bool     `json:",omitempty"`
}

// Lesson returns what some scans take the table to be.
func (t *Table) Lesson(scans []*Scan) Lesson {
	l := Lesson{IsSurveyed: t.surveyed}
	isUsed := map[string]bool{}
	for _, s := range scans {
		if t.surveyed || t.IsProven { // A sample does not show that a field is absent.
			l.Absent = append(l.Absent, s.Absent...)
		}
		for _, want := range s.Request().Columns {
			isUsed[want.Name] = true
		}
	}
	l.Columns = slices.DeleteFunc(t.census.united(), func(column tally) bool { return !isUsed[column.Name] })
	l.Distinct = t.census.Distinct
	return l
}

// Recall adds a lesson to the sample.
func (t *Table) Recall(l Lesson) {
	if t.IsProven || l.Columns == nil && l.Absent == nil {
		return
	}
	var all census
	all.merge(&t.headers)
	if !l.IsSurveyed { // Only a survey knows the order of the columns better than the sample.
		all.merge(&t.census)
	}
	for _, column := range l.Columns {
		if t.IsOpen || t.Find(column.Name) != nil {
			all.merge(&census{Columns: []tally{column}})
		}
	}
	all.distinguish(l.Distinct...)
	all.merge(&t.census)
	t.census, t.absent, t.surveyed = all, l.Absent, l.IsSurveyed
	t.describe()
}
