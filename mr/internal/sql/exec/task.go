package exec

import (
	"errors"
	"slices"
	"strconv"

	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/data/shuffle"
	"mapreduce/mr/internal/sql/aggregate"
	"mapreduce/mr/internal/sql/expr"
	"mapreduce/mr/internal/sql/kernel"
	"mapreduce/mr/internal/sql/order"
	"mapreduce/mr/internal/sql/vector"
	"mapreduce/mr/internal/task/job"
)

// A task is one attempt at a fragment. It implements job.Steps, job.SplitMapper and job.HotFinder.
type task struct {
	*Fragment
	attempt *job.Attempt
	env     kernel.Env
	out     *output.Writer // set for a map that writes the output itself
	hot     *shuffle.Hot
	spaces  int
	closers []func() error

	// faults has the bad records of the batch that a scan is pushing, by their Origins.
	faults []expr.Fault
	// lastTaken is the origin of the row at which a Limit was reached.
	lastTaken int32
}

// space returns one of so many equal parts of the attempt's memory, with file names of its own.
func (t *task) space(parts int) order.Space {
	t.spaces++
	whole := order.Space{Memory: t.Memory, Prefix: t.attempt.TempPrefix + "-sql", Meter: t.attempt.Meter}
	return whole.Part(strconv.Itoa(t.spaces), parts)
}

func (t *task) aggregateEnv(parts int) aggregate.Env {
	return aggregate.Env{Zone: t.env.Zone, Space: t.space(parts)}
}

// newSorter returns a sorter that is closed when the attempt ends.
func (t *task) newSorter(parts int) (*order.Sorter, error) {
	sorter, err := order.NewSorter(t.space(parts))
	if err == nil {
		t.closers = append(t.closers, sorter.Close)
	}
	return sorter, err
}

// close adds the errors of releasing the attempt's resources to *err.
func (t *task) close(err *error) {
	if *err == input.ErrEnough {
		*err = nil
	}
	for _, release := range t.closers {
		if failed := release(); failed != nil {
			*err = errors.Join(*err, failed)
		}
	}
}

// chain opens some operators, and returns the first.
func (t *task) chain(operators []Operator, last consumer) (_ consumer, err error) {
	for _, operator := range slices.Backward(operators) {
		last, err = operator.open(t, last)
		if err != nil {
			return nil, err
		}
	}
	return last, nil
}

// blame takes the faults of some rows. A row that comes straight from a record is reported with that record, which
// -skip-bad may pass over. Any other fails the query.
func (t *task) blame(b *vector.Batch, faults []expr.Fault) error {
	for _, fault := range faults {
		if b.Origins == nil || errors.Is(fault.Cause, kernel.ErrManyRows) {
			return job.Fault{Err: fault.Cause}
		}
		t.faults = append(t.faults, expr.Fault{Row: b.Origins[fault.Row], Cause: fault.Cause})
	}
	return nil
}

// Rules implements job.Steps. The key of a record that is not ranged is the number of its partition.
func (t *task) Rules() shuffle.Rules {
	if t.Reducer == nil || t.IsRanged {
		return shuffle.Rules{}
	}
	return shuffle.Rules{Partition: func(key string, _ int) int {
		partition, _ := strconv.Atoi(key) // The sender has written it.
		return partition
	}}
}

// Direct implements job.Steps. A map writes to the output itself, and leaves the sink unused.
func (t *task) Direct(out *output.Writer) job.Sink {
	t.out = out
	return job.Sink{}
}

// Hot implements job.HotFinder. The engine's own count is of blocks, and so says nothing.
func (t *task) Hot(*shuffle.Hot) *shuffle.Hot { return t.hot }

// NameKey implements job.Steps. The key that Hot gives is already fit to be shown.
func (t *task) NameKey(key string) string { return key }

// Reduce implements job.Steps.
func (t *task) Reduce(stream *shuffle.Stream, out *output.Writer) (err error) {
	defer t.close(&err)
	if t.attempt.Idle && len(t.Reducer.layout().Group) > 0 {
		return nil
	}
	sorted, err := t.receive(stream)
	if err != nil {
		return err
	}
	first, err := t.chain(t.Operators, t.newWriter(out))
	if err != nil {
		return err
	}
	if err := t.Reducer.reduce(t, sorted, first); err != nil && err != input.ErrEnough {
		return err
	}
	return first.end()
}
