package task

import (
	"cmp"

	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/data/shuffle"
)

func (a *attempt) reduce() (err error) {
	stream, err := a.ws.Merge(a.rules, a.segments)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, stream.Close()) }()
	reduce := func(out *output.Writer) error {
		if err := a.steps.Reduce(stream, out); err != nil || !out.Full() {
			return err
		}
		return stream.Verify()
	}
	err = a.writePart(func(out *output.Writer) (err error) {
		if !a.Tee {
			return reduce(out)
		}
		a.result.Intermediate, err = a.ws.WriteSorted(a.teePath(), func(tee *shuffle.Writer) error {
			out.Tee = tee
			return reduce(out)
		})
		return err
	})
	a.result.Counters[ReduceRecordsIn], a.result.Counters[ReduceBytesIn] = stream.Values, a.InputBytes()
	return err
}

// InputBytes returns the size of what the attempt reads.
func (s *Spec) InputBytes() int64 {
	n := s.Split.Bytes()
	for segment := range s.Segments.All() {
		n += segment.Length
	}
	return n
}

// writePart stages the output that fill writes.
func (a *attempt) writePart(fill func(*output.Writer) error) (err error) {
	layout := a.Job.Traits().Output.In(a.Format)
	layout.Ends, layout.Compress = a.Reading.Ends, a.Compress
	if a.Interim {
		layout.Ends = interimEnds
	}
	out, err := output.Create(a.Disk, a.partPath(), layout, a.user.Meter)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, out.Discard()) }()
	out.Limit = int64(a.Limit)
	if err := fill(out); err != nil || a.Probe {
		return err
	}
	a.result.Part, err = out.Commit()
	a.result.Counters[OutputRecords], a.result.Counters[OutputBytes] = out.Lines, a.result.Part.Size
	return err
}
