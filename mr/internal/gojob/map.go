package gojob

import (
	"fmt"

	"mapreduce/mr/internal/display"
	"mapreduce/mr/internal/input"
	"mapreduce/mr/internal/job"
	"mapreduce/mr/internal/lines"
)

func (f *funcs[V]) Map(a *job.Attempt, in input.Reader, sink job.Sink) error {
	if f.mapFile != nil {
		return f.mapWholeFile(a, in, grouping(f.group, sink.String))
	}
	emit := grouping(f.group, f.codec.emitter(sink))
	at := &input.Position{Reader: in}
	mapLine := f.mapLine
	if a.SkipBad > 0 {
		mapLine = skipping(a, at, mapLine)
	}
	name, meter := in.File.Name, a.Meter
	return in.Blocks(func(b input.Block) error {
		at.Block, a.Position = b, at.String
		for offset, line := range lines.All(b.Text) {
			at.Offset = offset
			mapLine(name, line, emit)
			a.RecordsIn++
			if err := meter.Step(); err != nil {
				return err
			}
		}
		sink.EndBlock()
		a.Position = nil
		return nil
	})
}

func grouping[V value](group func(string) string, emit func(string, V)) func(string, V) {
	if group == nil {
		return emit
	}
	return func(key string, v V) { emit(job.JoinGrouped(group(key), key), v) }
}

func (f *funcs[V]) mapWholeFile(a *job.Attempt, in input.Reader, emit func(key, value string)) error {
	var records []KeyValue
	err := in.Contents(func(contents string) {
		a.Position = func() string { return display.Line(in.File.Name) }
		records = f.mapFile(in.File.Name, contents)
	})
	if err != nil {
		return err
	}
	a.RecordsIn++
	for i := range records {
		emit(records[i].Key, records[i].Value)
		if err := a.Meter.Step(); err != nil {
			return err
		}
	}
	a.Position = nil
	return nil
}

// skipping returns a Map that holds back a line's records and counts until
// mapLine returns, and passes over the line if it panics.
func skipping[V value](a *job.Attempt, at *input.Position, mapLine func(string, string, func(string, V))) func(string, string, func(string, V)) {
	type record struct {
		key   string
		value V
	}
	var records []record
	hold := func(key string, v V) { records = append(records, record{key, v}) }
	counts := map[string]int64{}
	try := func(name, line string) (ok bool) {
		defer func() {
			if cause := recover(); cause != nil && !a.Sample {
				if len(a.Skipped) == a.SkipBad {
					a.Meter.Stop(fmt.Errorf("more lines are bad than -skip-bad %d allows; the next one gave %w", a.SkipBad, job.Recovered(cause)))
					return
				}
				a.Skipped = append(a.Skipped, fmt.Sprintf("%v: %s", at, display.Line(fmt.Sprint(cause))))
			}
		}()
		mapLine(name, line, hold)
		return true
	}
	return func(name, line string, emit func(string, V)) {
		records = records[:0]
		if a.HoldCounts(counts, func() bool { return try(name, line) }) {
			for _, r := range records {
				emit(r.key, r.value)
			}
		}
	}
}
