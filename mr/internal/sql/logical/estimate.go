package logical

import (
	"math"
	"slices"
	"strings"

	"mapreduce/mr/internal/sql/expr"
	"mapreduce/mr/internal/sql/kernel"
	"mapreduce/mr/internal/sql/vector"
)

// An Estimator guesses how many rows a node gives, from the first rows of each table. A bad guess can make a plan
// slow, but never wrong.
type Estimator struct {
	env  kernel.Env
	rows map[Node]float64
	// origins has the scan that each field comes from, and values the expression that each other column stands for.
	origins  map[expr.ColumnID]*Scan
	values   map[expr.ColumnID]*expr.Expr
	distinct map[expr.ColumnID]float64
	peeked   map[*Scan][]*vector.Batch
}

// unknownShare is the share of rows that is taken to pass a condition which cannot be tried on a sample.
const unknownShare = 0.25

func newEstimator(env kernel.Env, root Node) *Estimator {
	e := &Estimator{
		env: env, rows: map[Node]float64{}, origins: map[expr.ColumnID]*Scan{}, values: map[expr.ColumnID]*expr.Expr{},
		distinct: map[expr.ColumnID]float64{}, peeked: map[*Scan][]*vector.Batch{},
	}
	Walk(root, func(n Node) {
		var assignments []Assignment
		switch n := n.(type) {
		case *Scan:
			for _, column := range n.Outputs {
				e.origins[column.ID] = n
			}
		case *Project:
			assignments = n.Values
		case *Reuse:
			assignments = n.Outputs
		}
		for _, a := range assignments {
			if a.Value.Op != expr.Column || a.Value.ID != a.Column.ID {
				e.values[a.Column.ID] = a.Value
			}
		}
	})
	return e
}

// Rows returns about how many rows a node gives. It is at least 1.
func (e *Estimator) Rows(n Node) float64 {
	if e.rows[n] == 0 {
		e.rows[n] = min(max(e.guess(n), 1), 1e30)
	}
	return e.rows[n]
}

func (e *Estimator) guess(n Node) (rows float64) {
	switch n := n.(type) {
	case *Scan:
		return n.Table.Rows
	case *Reuse:
		return e.Rows(n.Shared.Input)
	case *Filter:
		return e.Rows(n.Input) * e.shareKept(n)
	case *Expand:
		return e.Rows(n.Input) * float64(len(n.Rows))
	case *Limit:
		return min(e.Rows(n.Input), float64(n.Count))
	case *Aggregate:
		rows = 1
		for _, key := range n.Keys {
			rows *= e.Distinct(key.Column, e.Rows(n.Input))
		}
		return min(rows, e.Rows(n.Input))
	case *Join:
		return e.joined(n)
	}
	for _, input := range n.inputs() {
		rows += e.Rows(*input)
	}
	return rows
}

func (e *Estimator) joined(j *Join) float64 {
	left, right := e.Rows(j.Left), e.Rows(j.Right)
	pairs := left * right * e.shareOfPairs(j.On, left, right)
	switch j.Kind {
	case Inner:
		return pairs
	case Left:
		return max(pairs, left)
	case Semi:
		return min(pairs, left)
	}
	return left
}

// shareOfPairs returns the share of all pairs of rows that some conditions keep. An equality is taken to join a
// table's key with a reference to it.
func (e *Estimator) shareOfPairs(conditions []*expr.Expr, left, right float64) float64 {
	share, keys, most := 1.0, 1.0, math.Inf(1)
	for _, c := range conditions {
		if !IsEquality(c) {
			share *= unknownShare
			continue
		}
		unknown := max(left, right)
		keys *= min(e.Distinct(c.Args[0], unknown), e.Distinct(c.Args[1], unknown))
		most = min(most, e.TableRows(c.Args[0], unknown), e.TableRows(c.Args[1], unknown))
	}
	return share / max(min(keys, most), 1)
}

// field returns the only field that an expression is computed from, or nil.
func (e *Estimator) field(of *expr.Expr) *expr.Expr {
	for {
		columns := slices.Collect(of.Columns)
		if len(columns) != 1 {
			return nil
		}
		if e.origins[columns[0].ID] != nil {
			return columns[0]
		}
		of = e.values[columns[0].ID]
		if of == nil {
			return nil
		}
	}
}

// TableRows returns about how many rows the table has that an expression comes from, or unknown.
func (e *Estimator) TableRows(of *expr.Expr, unknown float64) float64 {
	if field := e.field(of); field != nil {
		return e.origins[field.ID].Table.Rows
	}
	return unknown
}

// Distinct returns about how many values an expression has in the whole table that it comes from. It returns unknown
// if the expression does not come from one field.
func (e *Estimator) Distinct(of *expr.Expr, unknown float64) float64 {
	field := e.field(of)
	if field == nil {
		return unknown
	}
	if e.distinct[field.ID] == 0 {
		scan := e.origins[field.ID]
		place := slices.IndexFunc(scan.Outputs, field.Equal)
		var texts []string
		for _, b := range e.peek(scan) {
			texts = append(texts, textsOf(b.Columns[place])...)
		}
		e.distinct[field.ID] = max(distinctValues(texts, scan.Table.Rows), 1)
	}
	return e.distinct[field.ID]
}

func textsOf(v *vector.Vector) (texts []string) {
	if v.Form == vector.Texts {
		return v.Texts
	}
	for row := range v.Len() {
		texts = append(texts, string(v.Number(row).Append(nil)))
	}
	return texts
}

// distinctValues estimates the number of values in a column from its first rows, by Chao's estimator: the more
// values that a sample has just once, the more it has missed. Equal neighbours count as one, as in a sorted file.
func distinctValues(sample []string, rows float64) float64 {
	size := float64(len(sample))
	runs := slices.Compact(sample)
	counts := map[string]int{}
	for _, text := range runs {
		counts[text]++
	}
	var once, twice float64
	for _, count := range counts {
		switch count {
		case 1:
			once++
		case 2:
			twice++
		}
	}
	most := rows * float64(len(runs)) / max(size, 1)
	if twice == 0 && once > 1 {
		return most
	}
	return min(float64(len(counts))+once*once/max(2*twice, 1), most)
}

// peek returns copies of the first batches of a scan.
func (e *Estimator) peek(scan *Scan) []*vector.Batch {
	if batches, found := e.peeked[scan]; found {
		return batches
	}
	e.peeked[scan] = nil
	scan.Table.Peek(scan.Fields, e.env.Zone, func(b *vector.Batch) {
		copied := new(vector.Selector).Select(b, vector.Range(0, b.Rows))
		for _, v := range copied.Columns {
			for i, text := range v.Texts {
				v.Texts[i] = strings.Clone(text)
			}
		}
		e.peeked[scan] = append(e.peeked[scan], copied)
	})
	return e.peeked[scan]
}

// shareKept returns the share of its input that a filter keeps. If that is a table, it tries the first rows.
func (e *Estimator) shareKept(f *Filter) float64 {
	scan, ok := f.Input.(*Scan)
	if !ok {
		return unknownShare
	}
	var programs []*expr.Program
	for _, c := range NewRow(scan.Outputs).Bind(f.Conditions...) {
		programs = append(programs, expr.Compile(e.env, c))
	}
	kept, all := 0.5, 0.5 // Even if no row of the sample passes, some other may.
	for _, b := range e.peek(scan) {
		rows := slices.Clone(vector.Range(0, b.Rows))
		for i := 0; i < len(programs) && len(rows) > 0; i++ {
			rows = programs[i].Select(b, rows)
		}
		kept, all = kept+float64(len(rows)), all+float64(b.Rows)
	}
	return kept / all
}
