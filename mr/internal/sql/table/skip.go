package table

import (
	"math"
	"slices"
	"strings"
	"time"

	"mapreduce/mr/internal/data/datetime"
	"mapreduce/mr/internal/data/parquet"
	"mapreduce/mr/internal/sql/expr"
	"mapreduce/mr/internal/sql/rows"
	"mapreduce/mr/internal/sql/value"
	"mapreduce/mr/internal/sql/vector"
)

// This file skips the row groups that their statistics rule out. Every doubt counts in favour of reading.

// A groupTest reports whether some row of a row group may meet a condition. stats takes a place in the request.
type groupTest func(stats func(place int) parquet.Stats) bool

func anyGroup(func(int) parquet.Stats) bool { return true }

// SkipUnless lets the scanner pass over row groups in which no row can meet all of some conditions, whose column ids
// are indexes in its fields. It skips nothing if the rows must prove a type, since that could change the answer.
func (r *Scanner) SkipUnless(conditions []*expr.Expr) {
	needsProof := func(f Field) bool { return f.Use < Copied && !f.IsFolder }
	if len(conditions) == 0 || slices.ContainsFunc(r.Fields, needsProof) {
		return
	}
	test := r.testOf(&expr.Expr{Op: expr.And, Args: conditions})
	r.request.Skips = func(stats func(int) parquet.Stats) bool {
		isSkipped := !test(stats)
		r.notes.IsPartial = r.notes.IsPartial || isSkipped
		return isSkipped
	}
}

func (r *Scanner) testOf(e *expr.Expr) groupTest {
	switch {
	case e.Op == expr.And || e.Op == expr.Or:
		return r.testOfLogic(e)
	case e.Op == expr.Column:
		return r.about(e, func(s parquet.Stats) bool { return s.MayHoldInt(1, 1) })
	case e.Op == expr.IsNull:
		return r.about(e.Args[0], func(s parquet.Stats) bool { return s.MayHoldNull })
	case e.Op == expr.In:
		return r.testOfList(e.Args[0], e.Cell)
	case e.Op != expr.Call:
		return anyGroup
	case e.Name == "not" && e.Args[0].Op == expr.IsNull:
		return r.about(e.Args[0].Args[0], func(s parquet.Stats) bool { return s.MayHoldValue })
	case e.Name == "not":
		return r.about(e.Args[0], func(s parquet.Stats) bool { return s.MayHoldInt(0, 0) })
	case e.Name == "like" && e.Args[1].Op == expr.Constant:
		return r.testOfPrefix(e.Args[0], e.Args[1].Value().Texts[0])
	}
	sides, isComparison := comparisons[e.Name]
	switch {
	case isComparison && e.Args[1].Op == expr.Constant:
		return r.testOfSides(e.Args[0], sides, []constant{constantAt(e.Args[1].Value(), 0)})
	case isComparison && e.Args[0].Op == expr.Constant:
		sides.below, sides.above = sides.above, sides.below
		return r.testOfSides(e.Args[1], sides, []constant{constantAt(e.Args[0].Value(), 0)})
	}
	return anyGroup
}

func (r *Scanner) testOfLogic(e *expr.Expr) groupTest {
	var tests []groupTest
	for _, arg := range e.Args {
		tests = append(tests, r.testOf(arg))
	}
	decisive := e.Op == expr.Or
	return func(stats func(int) parquet.Stats) bool {
		return decisive == slices.ContainsFunc(tests, func(test groupTest) bool { return test(stats) == decisive })
	}
}

// about returns a test of one column's statistics. It lets any group pass unless e has that column's stored values.
func (r *Scanner) about(e *expr.Expr, mayHold func(parquet.Stats) bool) groupTest {
	isAsTime := e.Op == expr.Call && e.Name == "as timestamp" && e.Args[0].Type.Kind.IsTime()
	if isAsTime {
		e = e.Args[0]
	}
	if e.Op != expr.Column || !isAsTime && r.typed[e.ID] == nil || r.Fields[e.ID].Use != Copied {
		return anyGroup
	}
	return func(stats func(int) parquet.Stats) bool {
		s := stats(r.places[e.ID])
		isTime := s.Type.Kind == parquet.Date || s.Type.Kind == parquet.Timestamp
		return isAsTime && !isTime || mayHold(s)
	}
}

// sides says where the values lie that meet a comparison with a constant.
type sides struct{ below, at, above bool }

var comparisons = map[string]sides{
	"<": {below: true}, "<=": {below: true, at: true}, "=": {at: true},
	">": {above: true}, ">=": {above: true, at: true}, "<>": {below: true, above: true},
}

// A constant is a text, or a number, which may stand for a time or a boolean.
type constant struct {
	isText bool
	text   string
	number value.Number
}

func constantAt(v *vector.Vector, row int) constant {
	if v.Form == vector.Texts {
		return constant{isText: true, text: strings.Clone(v.Texts[row])}
	}
	return constant{number: v.Number(row)}
}

func (r *Scanner) testOfList(column *expr.Expr, cells string) groupTest {
	var constants []constant
	list := rows.NewDecoder([]vector.Type{column.Type}, []int{0})
	list.Load(cells)
	for b := list.Next(); b != nil; b = list.Next() {
		for row := range b.Rows {
			constants = append(constants, constantAt(b.Columns[0], row))
		}
	}
	return r.testOfSides(column, sides{at: true}, constants)
}

// testOfPrefix is for LIKE, whose matches all start as its pattern does.
func (r *Scanner) testOfPrefix(column *expr.Expr, pattern string) groupTest {
	prefix := pattern
	if end := strings.IndexAny(pattern, `%_`); end >= 0 {
		prefix = pattern[:end]
	}
	if prefix == "" || prefix[len(prefix)-1] == math.MaxUint8 {
		return anyGroup
	}
	after := []byte(prefix)
	after[len(after)-1]++
	return r.about(column, func(s parquet.Stats) bool { return s.MayHoldText(prefix, string(after)) })
}

func (r *Scanner) testOfSides(column *expr.Expr, where sides, constants []constant) groupTest {
	return r.about(column, func(s parquet.Stats) bool {
		return slices.ContainsFunc(constants, func(c constant) bool { return r.mayHold(s, where, c) })
	})
}

func (r *Scanner) mayHold(s parquet.Stats, where sides, c constant) bool {
	switch {
	case c.isText:
		return where.below && s.MayHoldText("", c.text) || where.at && s.MayHoldText(c.text, c.text) ||
			where.above && s.MayHoldTextFrom(c.text+"\x00")
	case c.number.IsNull() || math.IsNaN(c.number.Float()) || math.IsInf(c.number.Float(), 0):
		return s.MayHoldValue
	case s.Type.Kind == parquet.Float:
		low, high := around(c.number.Float())
		return where.below && s.MayHoldFloat(math.Inf(-1), high) || where.at && s.MayHoldFloat(low, high) ||
			where.above && s.MayHoldFloat(low, math.Inf(1))
	}
	low, high, isExact := unitsAround(c.number, s.Type.Scale)
	isLocal := s.Type.Kind == parquet.Date || s.Type.Kind == parquet.Timestamp && !s.Type.UTC
	if isLocal && (r.zone != time.UTC || r.Zone != "") { // No zone's clocks are as much as two days off.
		low, high, isExact = moved(low, -2*datetime.Day), moved(high, 2*datetime.Day), false
	}
	lastBelow, firstAbove := high, low
	if isExact && !s.Type.Nanos {
		lastBelow, firstAbove = moved(low, -1), moved(high, 1)
	}
	return where.below && s.MayHoldInt(math.MinInt64, lastBelow) || where.at && s.MayHoldInt(low, high) ||
		where.above && s.MayHoldInt(firstAbove, math.MaxInt64)
}

// around returns bounds of a float that allow for a few roundings.
func around(f float64) (low, high float64) {
	slack := math.Abs(f) * 0x1p-48
	return f - slack, f + slack
}

// unitsAround returns bounds of a number in the units of some scale. isExact says that both are that very number.
func unitsAround(n value.Number, scale int) (low, high int64, isExact bool) {
	if n = n.Trim(); n.IsSmall() && int(n.Scale) <= scale && scale <= value.MaxDigits {
		if units, fits := vector.Rescaled(int64(n.Lo), int8(scale)-n.Scale); fits {
			return units, units, true
		}
	}
	below, above := around(n.Float() * math.Pow10(scale))
	if math.IsNaN(below) || math.IsNaN(above) { // The product has overflowed.
		return math.MinInt64, math.MaxInt64, false
	}
	return clamped(math.Floor(below)), clamped(math.Ceil(above)), false
}

func clamped(whole float64) int64 {
	if whole >= math.MaxInt64 {
		return math.MaxInt64
	}
	return int64(max(whole, math.MinInt64))
}

// moved returns a sum that stops at the limits of an int64.
func moved(n, by int64) int64 {
	if by < 0 {
		return max(n, math.MinInt64-by) + by
	}
	return min(n, math.MaxInt64-by) + by
}
