package query

import (
	"errors"
	"strings"

	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/jsonstring"
	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/data/shuffle"
	"mapreduce/mr/internal/sql/query/aggregate"
	"mapreduce/mr/internal/sql/query/value"
	"mapreduce/mr/internal/task/job"
)

func (s *firstStep) Reduce(stream *shuffle.Stream, out *output.Writer) error {
	if !s.grouped {
		return printRows(stream, out, false)
	}
	c, last := s.program, s.Plan.Steps() == 1
	merger := aggregate.Merger{Grouping: c.grouping, Env: c.env, TempPrefix: s.attempt.TempPrefix, Meter: s.attempt.Meter}
	order, item := func(i int) value.Cell { return c.order[i].Cell() }, func(i int) value.Cell { return c.items[i].Cell() }
	err := merger.Merge(stream, func() (more bool, err error) {
		var key, line []byte
		if c.having == nil || c.having.Holds() {
			key, line, err = s.formatRow(order, item)
		}
		switch {
		case len(c.env.Faults) > 0:
			return false, failure(c.env.Faults[0].Cause)
		case line == nil || err != nil:
		case last:
			out.WriteLine(sys.String(line))
		default:
			out.Write(sys.String(key), sys.String(line))
		}
		return !out.Full(), err
	})
	if errors.Is(err, value.ErrOverflow) {
		return failure(err)
	}
	return err
}

// printRows writes rows that were formatted before the shuffle. If distinct is
// set, it writes only the first row of each key.
func printRows(stream *shuffle.Stream, out *output.Writer, distinct bool) error {
	for !out.Full() && stream.NextKey() {
		for row, ok := stream.NextValue(); ok && !out.Full(); row, ok = stream.NextValue() {
			if out.WriteLine(row); distinct {
				break
			}
		}
	}
	return stream.Err()
}

// A secondStep sorts the output of the first step. Each line of that output has a
// sort key as its Key, and a formatted row as its Value.
type secondStep struct {
	*stepJob
	attempt *job.Attempt
}

func (s *secondStep) Rules() shuffle.Rules { return shuffle.Rules{} }

// Hot returns nil, since this step's records are the first step's results, and not the user's input rows.
func (s *secondStep) Hot(*shuffle.Hot) *shuffle.Hot { return nil }

// NameKey is never called, since no key is hot.
func (s *secondStep) NameKey(string) string { return "" }

func (s *secondStep) Map(in input.Reader, sink job.Sink) error {
	return in.Blocks(func(b input.Block) error {
		for _, line := range in.Ends.All(b.Text) {
			key, rest, hasKey := jsonstring.Cut(strings.TrimPrefix(line, `{"Key":`), true)
			row, rest, hasRow := jsonstring.Cut(strings.TrimPrefix(rest, `,"Value":`), true)
			if !hasKey || !hasRow || rest != "}" {
				return &input.Error{Name: in.File.Name, Err: errors.New("it is not as the query's first step wrote it; -fresh starts over")}
			}
			sink.String(key, row)
			s.attempt.RecordsIn++
		}
		sink.EndBlock()
		return s.attempt.Meter.Step()
	})
}

func (s *secondStep) Reduce(stream *shuffle.Stream, out *output.Writer) error {
	return printRows(stream, out, s.distinct)
}

// Direct is never called, since this step always has reduces.
func (s *secondStep) Direct(*output.Writer) job.Sink { return job.Sink{} }
