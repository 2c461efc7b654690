package exec

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"

	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/record"
	"mapreduce/mr/internal/sql/expr"
	"mapreduce/mr/internal/sql/table"
	"mapreduce/mr/internal/sql/vector"
	"mapreduce/mr/internal/task/job"
)

// Map implements job.Steps.
func (t *task) Map(in input.Reader, sink job.Sink) error { return t.MapSplit([]input.Reader{in}, sink) }

// MapSplit implements job.SplitMapper. The pieces of each input follow each other.
func (t *task) MapSplit(pieces []input.Reader, sink job.Sink) (err error) {
	defer t.close(&err)
	last, err := t.openOutlet(sink)
	if err != nil {
		return err
	}
	for _, in := range t.Inputs {
		own := slices.DeleteFunc(slices.Clone(pieces), func(r input.Reader) bool { return r.File.Tag != in.Stored.Tag })
		if len(own) == 0 {
			continue
		}
		err := t.mapInput(in, own, last.into(in.Stream))
		if err == input.ErrEnough {
			break
		} else if err != nil {
			return err
		}
	}
	return last.end()
}

// An outlet is where the chains of all a map's inputs end.
type outlet struct {
	push func(stream int, b *vector.Batch) error
	end  func() error
}

// An inlet is the consumer for one stream of an outlet. Its end does nothing, since other inputs may follow.
type inlet func(*vector.Batch) error

func (f inlet) push(b *vector.Batch) error { return f(b) }
func (f inlet) end() error                 { return nil }

func (o outlet) into(stream int) consumer {
	return inlet(func(b *vector.Batch) error { return o.push(stream, b) })
}

func (t *task) openOutlet(sink job.Sink) (outlet, error) {
	if t.Reducer == nil {
		first, err := t.chain(t.Operators, t.newWriter(t.out))
		return outlet{func(_ int, b *vector.Batch) error { return first.push(b) }, func() error { return first.end() }}, err
	}
	s := t.newSender(sink)
	if group, ok := t.Reducer.(*Group); ok {
		return group.combine(t, s), nil
	}
	if t.attempt.Reduces == 1 {
		return outlet{s.send, s.flush}, nil
	}
	s.finder = &hotFinder{}
	return outlet{s.send, func() error {
		t.hot = s.finder.hot(t)
		return s.flush()
	}}, nil
}

func (t *task) mapInput(in Input, pieces []input.Reader, last consumer) error {
	first, err := t.chain(in.Operators, last)
	if err != nil {
		return err
	}
	if in.Scan != nil {
		err = t.scan(in, pieces, first)
	} else {
		err = t.readStored(in.Stored, pieces, first)
	}
	if err != nil && err != input.ErrEnough {
		return err
	}
	return cmp.Or(first.end(), err)
}

func (t *task) scan(from Input, pieces []input.Reader, first consumer) error {
	scanner := from.Scan.NewScanner(t.env.Zone)
	scanner.SkipUnless(from.Conditions())
	if f, ok := first.(*filter); ok && from.Scan.HasTypedFields() {
		first = newScanFilter(f, scanner)
	}
	defer func() { t.attempt.Findings = scanner.Findings() }()
	hasEnough := false
	visit := table.Visitor{Bad: t.reject, Rows: func(b *vector.Batch, records *record.Batch) error {
		t.attempt.RecordsIn += int64(b.Rows)
		t.faults, t.lastTaken = t.faults[:0], math.MaxInt32
		err := first.push(b)
		hasEnough = err == input.ErrEnough
		return cmp.Or(t.rejectFaults(records), err, t.attempt.Meter.Step())
	}}
	visit.TookLast = func(records *record.Batch) bool { return int(t.lastTaken) >= records.Rows-1 }
	for _, in := range pieces {
		if err := scanner.Read(in, visit); hasEnough {
			return cmp.Or(t.attempt.Meter.Err(), input.ErrEnough)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// rejectFaults reports the bad records of a batch, in order. One that comes after the query's last row is no matter.
func (t *task) rejectFaults(records *record.Batch) error {
	slices.SortStableFunc(t.faults, func(a, b expr.Fault) int { return cmp.Compare(a.Row, b.Row) })
	for _, fault := range slices.CompactFunc(t.faults, func(a, b expr.Fault) bool { return a.Row == b.Row }) {
		if fault.Row > t.lastTaken {
			break
		}
		t.attempt.RecordsIn--
		if err := t.reject(records.Position(int(fault.Row)), fault.Cause); err != nil {
			return err
		}
	}
	return nil
}

func (t *task) reject(at *input.Position, cause error) error {
	t.attempt.RecordsIn++
	t.attempt.Skip(at.String, cause.Error(), func() error { return record.Fault(at, cause) })
	return t.attempt.Meter.Step()
}

func (t *task) readStored(s Stored, pieces []input.Reader, first consumer) error {
	decoder := s.newDecoder()
	return eachBlock(pieces, func(block string) error {
		decoder.Load(block)
		for b := decoder.Next(); b != nil; b = decoder.Next() {
			t.attempt.RecordsIn += int64(b.Rows)
			if err := cmp.Or(first.push(b), t.attempt.Meter.Step()); err != nil {
				return err
			}
		}
		return nil
	})
}

// storedPrefix starts each line of a step's output, so that no row is taken for a mark at the start of a file.
const storedPrefix = ":"

// StoredBlock returns the rows in a line of a step's output, given without its end.
func StoredBlock(line string) (block string, isOurs bool) {
	block, isOurs = strings.CutPrefix(line, storedPrefix)
	return block, isOurs && strings.HasSuffix(block, "|")
}

var errForeign = errors.New("it is not as an earlier step of the query wrote it; -fresh starts over")

// eachBlock visits the blocks of rows in an earlier step's output. A block is valid only during its visit.
func eachBlock(pieces []input.Reader, visit func(block string) error) (failed error) {
	for _, in := range pieces {
		in.Transient = true
		err := in.Blocks(func(b input.Block) error {
			for line := range strings.Lines(b.Text) {
				block, isOurs := StoredBlock(strings.TrimSuffix(line, "\n"))
				if !isOurs || !strings.HasSuffix(line, "\n") {
					return &input.Error{Name: in.File.Name, Err: errForeign}
				}
				failed = visit(block)
				if failed != nil {
					return failed
				}
			}
			return nil
		})
		if err := cmp.Or(err, failed); err != nil { // Blocks itself says nothing of ErrEnough.
			return err
		}
	}
	return nil
}
