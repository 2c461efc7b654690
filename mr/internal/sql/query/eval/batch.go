package eval

import (
	"mapreduce/mr/internal/data/number"
	"mapreduce/mr/internal/sql/query/value"
)

// The functions here read an expression for some rows of the batch at once. For
// a plain column that is one tight loop, with no call for each row.

// Cell returns the expression's value for the group.
func (e *Expr) Cell() value.Cell { return e.cell() }

// Holds reports whether a condition is true of the group.
func (e *Expr) Holds() bool { return e.truth() == yes }

// Filter returns the rows for which a condition is true. The result overwrites rows.
func (e *Expr) Filter(rows []int) []int {
	kept := rows[:0]
	for _, e.env.row = range rows {
		if e.truth() == yes {
			kept = append(kept, e.env.row)
		}
	}
	return kept
}

// Cells puts the expression's value for each row in cells, which must be at least as long as rows.
func (e *Expr) Cells(rows []int, cells []value.Cell) {
	notation := e.env.Batch.Layout.Notation
	cells = cells[:len(rows)]
	if e.column == nil || e.ordered && notation == number.Either {
		for i, row := range rows {
			e.env.row = row
			cells[i] = e.cell()
		}
		return
	}
	column := &e.env.Batch.Columns[*e.column]
	for i, row := range rows {
		cells[i] = cellOf(column, row, notation)
	}
}

// Numbers is Cells for numbers.
func (e *Expr) Numbers(rows []int, numbers []value.Number) {
	var texts []string
	if e.column != nil {
		texts = e.env.Batch.Columns[*e.column].Text
	}
	notation := e.env.Batch.Layout.Notation
	numbers = numbers[:len(rows)]
	for i, row := range rows {
		if row < len(texts) {
			if text := texts[row]; len(text) == 1 && text[0]-'0' <= 9 {
				numbers[i] = value.Number{Lo: uint64(text[0] - '0')}
				continue
			} else if digits, scale, ok := notation.Short(text); ok {
				numbers[i] = value.Exact(digits, scale)
				continue
			}
		}
		e.env.row = row
		numbers[i] = e.number()
	}
}
