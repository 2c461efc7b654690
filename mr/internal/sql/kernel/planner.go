package kernel

import (
	"errors"
	"fmt"
	"strings"

	"mapreduce/mr/internal/sql/order"
	"mapreduce/mr/internal/sql/vector"
)

// plannerFunctions are those that the planner calls for some parts of the language.
var plannerFunctions = []Function{
	{Names: []string{"natural order"}, Overloads: []Overload{
		{Takes: takes(Any, Any), Gives: vector.Computed(vector.Number), Make: makeNaturalOrder},
	}},
	{Names: []string{"order beside numeral"}, Overloads: []Overload{
		{Takes: takes(Any, vector.Text), Gives: vector.Computed(vector.Number), Make: makeOrderBesideNumeral},
	}},
	{Names: []string{"comparable json"}, Overloads: []Overload{
		{Takes: takes(vector.JSON), Gives: vector.Computed(vector.Text), Make: makeComparableJSON},
		{Takes: takes(vector.Text), Gives: vector.Computed(vector.Text), Make: makeComparableJSON},
	}},
	{Names: []string{"greatest field"}, Overloads: extremeField(1)},
	{Names: []string{"least field"}, Overloads: extremeField(-1)},
	{Names: []string{"only a list"}, Overloads: []Overload{
		{Takes: takes(vector.JSON), Gives: vector.Computed(vector.JSON), Make: plain(checkList)},
	}},
	{Names: []string{"at most one row"}, Overloads: []Overload{
		{Takes: takes(vector.Number, vector.Text), Gives: vector.Computed(vector.Boolean), Make: plain(checkRowCount)},
	}},
}

// makeNaturalOrder compares two fields of text as groups are sorted, and gives -1, 0 or 1.
func makeNaturalOrder(c Call) (Kernel, error) {
	left := order.NewEncoder([]order.Term{{Type: c.Types[0]}}, order.AsTyped, c.Zone)
	right := order.NewEncoder([]order.Term{{Type: c.Types[1]}}, order.AsTyped, c.Zone)
	return func(f *Frame) {
		left.Encode(f.Args[:1], f.Rows)
		right.Encode(f.Args[1:], f.Rows)
		orders := f.Out.MakeInts(f.Rows, 0)
		for row := range orders {
			orders[row] = int64(strings.Compare(left.Key(row), right.Key(row)))
		}
	}, nil
}

// ErrManyRows is the failure of a scalar subquery. It is the query's fault, and not that of any one record.
var ErrManyRows = errors.New("gives more than one row, where one value is needed; " +
	"add an aggregate such as max, or ORDER BY and LIMIT 1")

// checkRowCount takes the number of rows that a scalar subquery gave. It is true, or fails. Its second argument
// points at the subquery.
func checkRowCount(f *Frame) {
	truths := f.Out.MakeInts(f.Rows, 0)
	for row := range truths {
		truths[row] = 1
		if !f.Args[0].IsNull(row) && f.Args[0].Number(row).Float() > 1 {
			f.Fail(row, Result, fmt.Errorf("%w\n%s", ErrManyRows, f.Args[1].Texts[row]))
		}
	}
}
