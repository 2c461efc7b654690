package exec

import (
	"maps"
	"slices"

	"mapreduce/mr/internal/data/parquet"
	"mapreduce/mr/internal/sql/expr"
	"mapreduce/mr/internal/sql/table"
	"mapreduce/mr/internal/sql/vector"
)

// A scanFilter is a filter that comes straight after a scan of typed columns. It has a column decoded only for the
// rows that are left when the column is first needed.
type scanFilter struct {
	*filter
	scanner *table.Scanner
	tests   []scanTest
}

// A scanTest is one condition of a scanFilter.
type scanTest struct {
	conditions
	columns []expr.ColumnID

	// If the condition has one column, verdicts has its result for each entry of dictionary, and then for NULL. An
	// entry is tested when a row first brings it this far, so an earlier condition still guards a later one.
	dictionary *parquet.Vector
	verdicts   []verdict
	codes      [vector.MaxRows]uint32
	spare      [vector.MaxRows]int32
}

// A verdict is what a condition gives for one value. Its low bit says whether the row stays.
type verdict uint8

const (
	fails verdict = iota
	holds
	untested
)

func newScanFilter(f *filter, scanner *table.Scanner) *scanFilter {
	scanner.IsLazy = true
	s := &scanFilter{filter: f, scanner: scanner, tests: make([]scanTest, len(f.Conditions))}
	for i, condition := range f.Conditions {
		s.tests[i].conditions = f.conditions[i : i+1]
		s.tests[i].columns = slices.Sorted(maps.Keys(expr.SetOf(condition)))
	}
	return s
}

func (f *scanFilter) push(b *vector.Batch) error {
	f.rows = append(f.rows[:0], vector.Range(0, b.Rows)...)
	for i := range f.tests {
		err := f.apply(&f.tests[i], b)
		if err != nil || len(f.rows) == 0 {
			return err
		}
	}
	for _, column := range f.Kept {
		if err := f.scanner.Load(column, f.rows); err != nil {
			return err
		}
	}
	return f.pushRows(pick(&f.kept, b, f.Kept), f.rows)
}

// apply drops those of the filter's rows that do not meet a condition.
func (f *scanFilter) apply(t *scanTest, b *vector.Batch) (err error) {
	var coded *parquet.Batch
	if len(t.columns) == 1 {
		coded, err = f.scanner.Coded(int(t.columns[0]))
		if err != nil {
			return err
		}
	}
	if coded != nil && f.keepKnown(t, coded) {
		return nil
	}
	for _, column := range t.columns {
		if err := f.scanner.Load(int(column), f.rows); err != nil {
			return err
		}
	}
	if coded != nil && t.learn(b, t.codesOf(coded), f.rows) && f.keepKnown(t, coded) {
		return nil
	}
	f.rows, err = t.test(f.task, b, f.rows)
	return err
}

// keepKnown applies a condition by its verdicts. If any that it needs is untested, it does nothing and returns false.
func (f *scanFilter) keepKnown(t *scanTest, coded *parquet.Batch) bool {
	if coded.Dictionary != t.dictionary {
		t.dictionary = coded.Dictionary
		t.verdicts = slices.Repeat([]verdict{untested}, coded.Dictionary.Len()+1)
	}
	kept, seen := sift(t.spare[:], f.rows, t.codesOf(coded), t.verdicts)
	if seen&untested != 0 {
		return false
	}
	f.rows = append(f.rows[:0], t.spare[:kept]...)
	return true
}

// sift copies the rows whose verdict is holds. It returns their number, and all the verdicts' bits together.
func sift(into, rows []int32, codes []uint32, verdicts []verdict) (kept int, seen verdict) {
	for _, row := range rows {
		v := verdicts[codes[row]]
		into[kept] = row
		kept += int(v & holds)
		seen |= v
	}
	return kept, seen
}

// codesOf returns each row's index in the verdicts.
func (t *scanTest) codesOf(coded *parquet.Batch) []uint32 {
	if coded.Nulls == nil {
		return coded.Codes
	}
	for row, code := range coded.Codes {
		if coded.Nulls[row] {
			code = uint32(len(t.verdicts) - 1)
		}
		t.codes[row] = code
	}
	return t.codes[:]
}

// learn tests one row for each of the untested values of some rows. If that finds a fault it learns nothing and
// returns false, since each bad row must be reported.
func (t *scanTest) learn(b *vector.Batch, codes []uint32, rows []int32) bool {
	examples := t.spare[:0]
	for _, row := range rows {
		if t.verdicts[codes[row]] == untested {
			t.verdicts[codes[row]] = fails
			examples = append(examples, row)
		}
	}
	program := t.conditions[0]
	truths := program.Run(b, examples)[0]
	for i, row := range examples {
		switch {
		case len(program.Faults) > 0:
			t.verdicts[codes[row]] = untested
		case truths.Ints[i] != 0 && !truths.IsNull(i):
			t.verdicts[codes[row]] = holds
		}
	}
	return len(program.Faults) == 0
}
