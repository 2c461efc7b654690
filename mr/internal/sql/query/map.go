package query

import (
	"cmp"
	"errors"
	"slices"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/record"
	"mapreduce/mr/internal/sql/query/aggregate"
	"mapreduce/mr/internal/sql/query/eval"
	"mapreduce/mr/internal/sql/query/syntax"
	"mapreduce/mr/internal/sql/query/value"
	"mapreduce/mr/internal/task/job"
)

// A mapper takes one split's records, a batch at a time.
type mapper struct {
	*firstStep
	emitter
	combiner *aggregate.Combiner // nil unless the query groups

	rows         []int          // the indexes of the batch's rows that pass WHERE
	items, order [][]value.Cell // the SELECT and ORDER BY values of the kept rows, unless the query groups
	taken        int            // rows produced so far, to apply LIMIT in a query with no shuffle
	doubtful     []int          // the columns that the schema lacks
	unseen       []int          // the columns in doubtful that no record has had so far
}

func (s *firstStep) Map(in input.Reader, sink job.Sink) error {
	return s.MapSplit([]input.Reader{in}, sink)
}

func (s *firstStep) MapSplit(pieces []input.Reader, sink job.Sink) (err error) {
	m := &mapper{firstStep: s, emitter: emitter{sink: sink}, doubtful: s.doubtful(), unseen: s.doubtful()}
	if s.grouped {
		if m.combiner, err = s.program.grouping.NewCombiner(m.emit); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, m.combiner.Close()) }()
	} else {
		rows := record.BatchRowsFor(len(s.columns))
		m.items, m.order = vectors(len(s.program.items), rows), vectors(len(s.program.order), rows)
	}
	request := s.request()
	for _, in := range pieces {
		in.Transient, s.program.env.File = true, in.File.Name
		if err := record.Read(in, request, record.Visitor{Rows: m.take, Bad: m.reject}); err != nil && err != input.ErrEnough {
			return err
		}
		if m.hasEnough() {
			break
		}
	}
	if s.grouped {
		err = failure(m.combiner.Flush())
		s.hotGroup = m.combiner.Hot()
	}
	sink.EndBlock()
	return err
}

func vectors(count, rows int) (all [][]value.Cell) {
	for range count {
		all = append(all, make([]value.Cell, rows))
	}
	return all
}

// failure wraps an error to say that retrying the task would fail in the same way. It returns nil for nil.
func failure(err error) error {
	if err == nil {
		return nil
	}
	return job.Fault{Err: err}
}

// hasRows reports whether a query that sorts nothing has reached its limit.
func (m *mapper) hasRows() bool {
	return !m.Shuffles() && m.limit != syntax.NoLimit && m.taken >= m.limit
}

// hasEnough reports whether the map can stop reading. Even after reaching LIMIT, it reads on until it
// has seen every field that the schema lacks, since a field that no record has is reported as a mistake.
func (m *mapper) hasEnough() bool { return m.hasRows() && len(m.unseen) == 0 }

func (m *mapper) reject(at *input.Position, cause error) error {
	if !m.hasRows() {
		m.attempt.RecordsIn++
		m.attempt.Skip(at.String, cause.Error(), func() error { return record.Fault(at, cause) })
	}
	return m.attempt.Meter.Step()
}

func (m *mapper) take(b *record.Batch) error {
	for _, column := range m.doubtful {
		var seen int64
		for _, kind := range b.Columns[column].Kinds[:b.Rows] {
			if kind != record.Missing {
				seen++
			}
		}
		if seen > 0 {
			m.attempt.Count(seenCounter(m.columns[column]), seen)
			m.unseen = slices.DeleteFunc(m.unseen, func(c int) bool { return c == column })
		}
	}
	if !m.hasRows() {
		if err := m.evaluate(b); err != nil {
			return err
		}
		if err := m.use(); err != nil {
			return err
		}
	}
	if m.hasEnough() {
		return input.ErrEnough
	}
	return m.attempt.Meter.Step()
}

// evaluate filters the batch by WHERE, and evaluates the query's expressions for the remaining
// rows. A record on which any expression fails is rejected, and contributes nothing to the result.
func (m *mapper) evaluate(b *record.Batch) error {
	env := m.program.env
	env.Batch, m.rows = b, m.rows[:0]
	m.attempt.RecordsIn += int64(b.Rows)
	for row := range b.Rows {
		m.rows = append(m.rows, row)
	}
	env.Reset()
	if m.program.where != nil {
		m.rows = m.program.where.Filter(m.rows)
	}
	if m.read(); len(env.Faults) == 0 {
		return nil
	}
	slices.SortStableFunc(env.Faults, func(a, b eval.Fault) int { return cmp.Compare(a.Row, b.Row) })
	for _, fault := range slices.CompactFunc(env.Faults, func(a, b eval.Fault) bool { return a.Row == b.Row }) {
		before, _ := slices.BinarySearch(m.rows, fault.Row)
		if !m.Shuffles() && m.limit != syntax.NoLimit && m.taken+before >= m.limit {
			break // LIMIT is reached before this bad row, so the fault does not matter.
		}
		m.attempt.RecordsIn--
		if err := m.reject(b.Position(fault.Row), fault.Cause); err != nil {
			return err
		}
		m.rows = slices.DeleteFunc(m.rows, func(row int) bool { return row == fault.Row })
	}
	m.read()
	return nil
}

func (m *mapper) read() {
	if m.grouped {
		m.combiner.Read(m.rows)
		return
	}
	for i, e := range m.program.items {
		e.Cells(m.rows, m.items[i])
	}
	for i, e := range m.program.order {
		e.Cells(m.rows, m.order[i])
	}
}

// use adds the evaluated rows to the combiner or, if the query does not group, formats and emits them.
func (m *mapper) use() error {
	if m.grouped {
		return failure(m.combiner.Add(len(m.rows)))
	}
	for i := 0; i < len(m.rows) && !m.hasRows(); i++ {
		key, line, err := m.formatRow(func(k int) value.Cell { return m.order[k][i] }, func(k int) value.Cell { return m.items[k][i] })
		if err != nil {
			return err
		}
		if m.taken++; line != nil {
			m.emit(key, line)
		}
	}
	return nil
}

// An emitter copies records into a reusable buffer, and passes them to a sink. It calls
// EndBlock before overwriting the buffer, so that the sink lets go of the strings.
type emitter struct {
	sink  job.Sink
	arena []byte
}

func (e *emitter) emit(key, value []byte) {
	if len(e.arena) > 64<<10 {
		e.sink.EndBlock()
		e.arena = e.arena[:0]
	}
	start := len(e.arena)
	e.arena = append(append(e.arena, key...), value...)
	both := sys.String(e.arena[start:])
	e.sink.String(both[:len(key)], both[len(key):])
}

// doubtful returns the indexes in p.columns of the columns that the query reads but the schema lacks.
func (p *Plan) doubtful() (indexes []int) {
	for i, column := range p.columns {
		if p.names.Alike(column.Name) == nil {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func seenCounter(column *syntax.Expr) string {
	return "records with the field " + display.Line(column.Name)
}

// CheckFields fails if the query names a JSON field that no input record had.
// records and counters are the first step's totals.
func (p *Plan) CheckFields(records int64, counters map[string]int64) error {
	return syntax.Catch(p.text, func() {
		for _, i := range p.doubtful() {
			if records > 0 && counters[seenCounter(p.columns[i])] == 0 {
				p.failOnColumn(p.columns[i], "no record of the input has the field")
			}
		}
	})
}
