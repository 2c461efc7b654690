package query

import (
	"bytes"
	"slices"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/sql/query/aggregate"
	"mapreduce/mr/internal/sql/query/value"
)

// A rowWriter holds the buffers that an attempt reuses to format the result's rows.
type rowWriter struct {
	key, line []byte
	cells     []value.Cell
	printed   []output.Cell
	best      [][]byte // candidate sort keys, which include the LIMIT smallest seen so far
	bound     []byte   // if set, LIMIT keys at or below bound have been seen, so larger keys are dropped
}

// formatRow returns one row of the result as it is printed, and the key that sorts it.
// The line is nil for a row that cannot be among the first LIMIT. Both are valid until the next call.
func (s *firstStep) formatRow(order, item func(int) value.Cell) (key, line []byte, err error) {
	s.key = s.key[:0]
	for i := range s.program.order {
		s.key, _ = order(i).AppendOrder(s.key, s.order[i].Descending)
	}
	if s.limit == 0 || s.program.order != nil && !s.distinct && !s.mayBeFirst(s.key) {
		return nil, nil, nil
	}
	isShown := s.Format == output.Aligned // A terminal gets cells that are safe to show, and the word NULL.
	for i := range s.program.items {
		// Cells are filled in place, since copying one that has just been written stalls the processor.
		c, printed := &s.cells[i], &s.printed[i]
		*c = item(i)
		printed.Text, printed.Null, printed.Literal = c.Text, c.Form == value.Null, c.Form == value.Literal || c.Form == value.Float
		if isShown && printed.Null {
			*printed = output.Cell{Text: "NULL"}
		} else if isShown {
			printed.Text = display.Line(c.Text)
		}
	}
	if s.distinct {
		s.key = aggregate.AppendKey(s.key, s.cells, nil)
	}
	s.line, err = s.layout.AppendCells(s.line[:0], s.printed)
	return s.key, s.line, err
}

// mayBeFirst reports whether a row with this sort key could be among the first LIMIT rows, so
// that other rows need not be shuffled. Of two rows with equal keys, the earlier comes first.
func (s *firstStep) mayBeFirst(key []byte) bool {
	const mostKept = 10_000
	if s.limit < 0 || s.limit > mostKept {
		return true
	}
	if s.bound != nil && bytes.Compare(key, s.bound) >= 0 {
		return false
	}
	if s.best = append(s.best, bytes.Clone(key)); len(s.best) >= 2*s.limit {
		slices.SortFunc(s.best, bytes.Compare)
		s.best, s.bound = s.best[:s.limit], s.best[s.limit-1]
	}
	return true
}
