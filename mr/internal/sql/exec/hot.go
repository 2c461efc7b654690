package exec

import (
	"strings"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/shuffle"
	"mapreduce/mr/internal/sql/expr"
	"mapreduce/mr/internal/sql/order"
	"mapreduce/mr/internal/sql/rows"
	"mapreduce/mr/internal/sql/vector"
)

// A hotFinder looks for a key that has most of the rows that a map sends. It counts a key only once that has
// dominated the start of a batch, so it costs next to nothing where keys are even.
type hotFinder struct {
	key, cells  string // the sort key and the text of one of its rows
	count, rows int64
}

func (f *hotFinder) add(keys *order.Encoder, cells *rows.Encoder, n int) {
	countOf := func(key string) (count int64) {
		for row := range n {
			if keys.Key(row) == key {
				count++
			}
		}
		return count
	}
	f.rows += int64(n)
	if f.count > 0 {
		f.count += countOf(f.key)
	}
	row, isFound := dominantRow(keys, n)
	if !isFound || keys.Key(row) == f.key {
		return
	}
	if count := countOf(keys.Key(row)); count > f.count {
		f.key, f.cells, f.count = strings.Clone(keys.Key(row)), strings.Clone(cells.Row(row)), count
	}
}

// dominantRow returns a row whose key wins a majority vote among a batch's first rows by a clear lead.
func dominantRow(keys *order.Encoder, n int) (winner int, isFound bool) {
	const voters, clearLead = 16, 4
	lead := 0
	for row := range min(n, voters) {
		switch {
		case lead == 0:
			winner, lead = row, 1
		case keys.Key(row) == keys.Key(winner):
			lead++
		default:
			lead--
		}
	}
	return winner, lead >= clearLead
}

// hot returns what has been found, or nil if no row was looked at.
func (f *hotFinder) hot(t *task) *shuffle.Hot {
	if f.rows == 0 {
		return nil
	}
	hot := shuffle.NewHot(f.key, f.count, f.rows-f.count)
	hot.Rows = f.rows
	if f.count > 0 {
		hot.Key = t.describeKey(f.cells)
	}
	return &hot
}

// describeKey names a key by its first column, given the text of a row that starts with it.
func (t *task) describeKey(cells string) string {
	first := &expr.Expr{Op: expr.Constant, Type: t.Reducer.layout().Group[0].Type, Cell: rows.Prefix(cells, 1)}
	text, shown := (&expr.Builder{Env: t.env}).Convert(first, vector.Text).Value(), "NULL"
	if !text.IsNull(0) {
		shown = display.Excerpt(text.Texts[0])
	}
	return display.Line(t.KeyName) + " = " + shown
}

// skewAdvice says why one key's rows cannot be shared out, or how they could.
func skewAdvice(r Reducer) string {
	switch r.(type) {
	case *Sort:
		return "One more term in ORDER BY would spread the work."
	case *Window:
		return "A window needs all of its partition in one place."
	case *Join:
		return "With more -memory, the maps may do the join, and need no shuffle."
	}
	return "A quantile or a count(DISTINCT) needs all of its group in one place."
}
