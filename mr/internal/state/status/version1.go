package status

import (
	"os"
	"slices"
	"time"

	"mapreduce/mr/internal/state/jobdir"
)

// A recordOfVersion1 is a line of a version 1 history. In that version only a query could have two steps. The main
// history covered the second step, and held a summary of the first step once it had ended. The first step had a
// separate history, which may have been deleted since.
type recordOfVersion1 struct {
	Record
	FirstStep *Summary
}

const secondStepOfVersion1 = "sorts the result of step 1"

func replayVersion1(dir jobdir.Dir, history []byte, began Began) (*Model, error) {
	var records []Record
	var first *Summary
	var firstEndedAt time.Duration
	err := eachRecord(history, func(r recordOfVersion1) {
		if r.FirstStep != nil {
			first, firstEndedAt = r.FirstStep, r.At
		} else if r.Began == nil {
			records = append(records, r.Record)
		}
	})
	if err != nil {
		return nil, err
	}
	var firstRecords []Record
	isPlanned := slices.ContainsFunc(records, func(r Record) bool { return r.Planned != nil })
	if first != nil || !isPlanned {
		firstRecords = firstStepOfVersion1(dir, began.Time)
	}
	isFlow := first != nil || firstRecords != nil
	if isFlow {
		began.Steps = []string{"", secondStepOfVersion1}
	}

	m := NewModel()
	m.begin(began)
	for _, r := range firstRecords {
		m.Apply(r)
	}
	if first != nil && m.steps[0].summary.State != first.State { // Its own history is gone, or is cut short.
		m.steps[0] = newStep(1, "", Pending)
		m.steps[0].adopt(*first, first.Started.Sub(began.Time))
	}
	if first != nil && first.State == Succeeded {
		m.Apply(Record{At: firstEndedAt, Step: 2, Started: true})
	}
	for _, r := range records {
		if isFlow && isPlanned && r.Closed == nil {
			r.Step = 2
		}
		m.Apply(r)
	}
	return m, nil
}

// firstStepOfVersion1 reads the first step's separate history, and returns its records as step 1, timed from
// runBegan. It returns nil if that history is unreadable or missing, as for most jobs, or was left by an earlier run.
func firstStepOfVersion1(dir jobdir.Dir, runBegan time.Time) []Record {
	history, err := os.ReadFile(dir.Step(1).History())
	if err != nil {
		return nil
	}
	began := beginningOf(history)
	if began == nil || began.Version != 1 || began.Time.Before(runBegan) {
		return nil
	}
	var records []Record
	err = eachRecord(history, func(r Record) {
		r.At += began.Time.Sub(runBegan)
		r.Step = 1
		r.Started = r.Began != nil
		r.Began = nil
		records = append(records, r)
	})
	if err != nil {
		return nil
	}
	return records
}

// stepsOfVersion1 returns the steps of a _SUCCESS that was written beside a history of version 1.
func stepsOfVersion1(whole Summary) []Summary {
	first, second := *whole.FirstStep, whole
	second.About = secondStepOfVersion1
	second.Started = first.Started.Add(first.elapsed())
	second.Seconds = seconds(max(whole.elapsed()-second.Started.Sub(whole.Started), 0))
	return []Summary{first, second}
}
