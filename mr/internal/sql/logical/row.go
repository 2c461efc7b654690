package logical

import "mapreduce/mr/internal/sql/expr"

// A Row says at which index a batch has each of some columns.
type Row map[expr.ColumnID]int

// NewRow returns the row of a batch that has the columns in that order.
func NewRow(columns []*expr.Expr) Row {
	row := make(Row, len(columns))
	for i, column := range columns {
		row[column.ID] = i
	}
	return row
}

// Index returns the index of a column, which the row must have.
func (r Row) Index(column *expr.Expr) int {
	index, found := r[column.ID]
	if !found {
		panic("the plan has lost the column " + column.Source)
	}
	return index
}

// Indexes returns the index of each column.
func (r Row) Indexes(columns ...*expr.Expr) (indexes []int) {
	for _, column := range columns {
		indexes = append(indexes, r.Index(column))
	}
	return indexes
}

// Bind returns some expressions with each column's index in place of its id, as [expr.Compile] needs them.
func (r Row) Bind(exprs ...*expr.Expr) (bound []*expr.Expr) {
	for _, e := range exprs {
		bound = append(bound, e.Rewrite(func(part *expr.Expr) *expr.Expr {
			if part.Op != expr.Column {
				return nil
			}
			column := *part
			column.ID = expr.ColumnID(r.Index(part))
			return &column
		}))
	}
	return bound
}
