package gojob

import (
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/record"
	"mapreduce/mr/internal/jobs/decode"
	"mapreduce/mr/internal/task/job"
)

// mapRecords calls Map with each record of a piece.
func (s *steps) mapRecords(in input.Reader, sink job.Sink) error {
	a := s.attempt
	var batch *record.Batch
	var row int
	where := func() string { return batch.Position(row).String() }
	guard := job.NewGuard(a, sink, where)
	target := sink
	if s.guarded() {
		target = guard.Sink()
	}
	call := s.bindMap(s.grouping(target))
	decoder, err := decode.New(variable(call.In[1]), in.RecordOptions)
	if err != nil {
		return err
	}
	*call.In[0].(*string) = in.File.Name
	mapRecord := call.Do
	if s.guarded() {
		mapRecord = func() { guard.Try(call.Do) }
	}
	bad := func(at *input.Position, cause error) error {
		a.RecordsIn++
		a.Skip(at.String, cause.Error(), func() error { return record.Fault(at, cause) })
		return a.Meter.Step()
	}
	return record.Read(in, decoder.Request, record.Visitor{Bad: bad, Rows: func(b *record.Batch) (err error) {
		batch = b
		a.Position = where
		for row = 0; row < b.Rows && err == nil; row++ {
			if cause := decoder.Set(b, row); cause != nil {
				err = bad(b.Position(row), cause)
			} else {
				mapRecord()
				a.RecordsIn++
				err = a.Meter.Step()
			}
		}
		row-- // The position must name the last row that was read, not the one after it.
		if err == nil {
			sink.EndBlock()
			a.Position = nil
		}
		return err
	}})
}

// guarded reports whether a record on which Map panics may be skipped. That is always allowed
// when sampling records, because a sample may mistake part of a quoted field for a row.
func (s *steps) guarded() bool {
	return s.attempt.SkipBad > 0 || s.attempt.Sample && s.traits.Input.Records
}
