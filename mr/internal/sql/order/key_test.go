package order

import (
	"cmp"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"mapreduce/mr/internal/data/number"
	"mapreduce/mr/internal/sql/rows"
	"mapreduce/mr/internal/sql/value"
	"mapreduce/mr/internal/sql/vector"
)

// keyOf returns the key of one row, which is given as package rows writes it.
func keyOf(terms []Term, mode Mode, row string) string {
	types := make([]vector.Type, len(terms))
	for i, term := range terms {
		types[i] = term.Type
	}
	e := NewEncoder(terms, mode, time.UTC)
	e.Encode(rows.NewDecoder(types, rows.Span(0, len(types))).Decode(row).Columns, 1)
	return e.Key(0)
}

func field(kind vector.Kind) vector.Type { return vector.Type{Kind: kind, Field: true} }

// A ladder has the cells of one type in rising order. Those on one rung are equal in value.
type ladder struct {
	t     vector.Type
	rungs [][]string
}

var ladders = []ladder{
	{vector.Computed(vector.Number), [][]string{
		{"-Inf"}, {"-1e+300"}, {"-12345678901234567891"}, {"-12345678901234567890"}, {"-1", "-1e+00"},
		{"0", "-0e+00"}, {"5e-324"}, {"0.1", "1e-01"}, {"999999999999999"}, {"1000000000000000", "1e+15"},
		{"1000000000000000.5"}, {"1000000000000001"}, {"+Inf"}, {"NaN"}, {"none"},
	}},
	{field(vector.Number), [][]string{{"-3"}, {"0", "-0", "0.0"}, {"7", "07", "7.0", "+7", "7e0"}, {"10"}}},
	{vector.Type{Kind: vector.Number, Field: true, Notation: number.GroupedComma}, [][]string{
		{"1,5", "~11.5"}, {"2"}, {"1.200", "1200"}, {"1.000.000"},
	}},
	{vector.Dynamic, [][]string{
		{"-1e400"}, {"-2"}, {"0", "0.00"}, {".5", "0.5"}, {"9", "09"}, {"10", "1e1", "10.0"},
		{strings.Repeat("9", 50)}, {""}, {"~A"}, {"~A~A"}, {"~B"}, {"~C"}, {"-"}, {"1.2.3"}, {"10a"}, {"9a"}, {"a"},
		{"a~A"}, {"a~B"}, {"ab"}, {"inf"}, {"\xff"},
	}},
	{vector.Computed(vector.JSON), [][]string{
		{"[]"}, {"[-1]"}, {"[9]"}, {"[9, 1]"}, {"[10]"}, {`["a"]`}, {`["a b"]`}, {"[[]]"}, {"[null]"}, {"{}"},
	}},
	{vector.Computed(vector.Boolean), [][]string{{"0"}, {"1"}}},
	{field(vector.Boolean), [][]string{{"false", "FALSE"}, {"true", "True"}}},
	{vector.Computed(vector.Timestamp), [][]string{{"-9000000000000000000"}, {"-1"}, {"0"}, {"1767225600000000"}}},
	{field(vector.Timestamp), [][]string{
		{"1969-12-31 23:59:59"}, {"2026-01-05T10:00:00+02:00", "2026-01-05 08:00:00"}, {"2026-01-05 09:00:00"},
	}},
	{vector.Type{Kind: vector.Date, Field: true, DayFirst: true}, [][]string{{"09/01/2026"}, {"01/02/2026"}}},
	{vector.Computed(vector.Interval), [][]string{
		{"-100000000 years"}, {"-1 day"}, {"02:00:00"}, {"1 day", "24:00:00"}, {"1 month", "30 days"},
		{"100000000 years"},
	}},
}

// A sample is a cell, and its rung. That of NULL is -1.
type sample struct {
	cell string
	rung int
}

func (l ladder) sample(r *rand.Rand) sample {
	rung := r.IntN(len(l.rungs)+1) - 1
	if rung < 0 {
		return sample{rows.Null, rung}
	}
	return sample{l.rungs[rung][r.IntN(len(l.rungs[rung]))] + "|", rung}
}

func (term Term) compare(a, b sample) int {
	hasNull := a.rung < 0 || b.rung < 0
	if hasNull && !term.NullsFirst || !hasNull && term.Descending {
		return cmp.Compare(b.rung, a.rung)
	}
	return cmp.Compare(a.rung, b.rung)
}

func TestKeysCompareAsTheirRowsDo(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 10_000 {
		var terms []Term
		var a, b string
		want, isTypedAlike := 0, true
		for range 1 + r.IntN(2) {
			l := ladders[r.IntN(len(ladders))]
			term := Term{l.t, r.IntN(2) == 0, r.IntN(2) == 0}
			x, y := l.sample(r), l.sample(r)
			if r.IntN(4) == 0 {
				y = x
			}
			terms, a, b = append(terms, term), a+x.cell, b+y.cell
			want = cmp.Or(want, term.compare(x, y))
			isTypedAlike = isTypedAlike && x.rung == y.rung && (x.cell == y.cell || !l.t.Field)
		}
		for _, mode := range []Mode{ByValue, AsTyped, ByBytes} {
			x, y := keyOf(terms, mode, a), keyOf(terms, mode, b)
			got := strings.Compare(x, y)
			switch {
			case got != 0 && (strings.HasPrefix(x, y) || strings.HasPrefix(y, x)):
				t.Fatalf("in mode %d, the key of %q or %q starts with the other", mode, a, b)
			case got != want && (mode == ByValue || mode == AsTyped && want != 0),
				mode != ByValue && (got == 0) != isTypedAlike:
				t.Fatalf("in mode %d, %q and %q compare as %d, by %+v", mode, a, b, got, terms)
			}
		}
	}
}

func TestAFieldHasTheKeyOfItsComputedValue(t *testing.T) {
	for _, c := range []struct {
		kind            vector.Kind
		typed, computed string
	}{
		{vector.Boolean, "false|", "0|"}, {vector.Boolean, "TRUE|", "1|"}, {vector.Number, "01.50|", "1.5|"},
		{vector.Date, "1970-01-02|", "86400000000|"}, {vector.Number, "~0NA|", rows.Null},
	} {
		computed := keyOf([]Term{{Type: vector.Computed(c.kind)}}, ByValue, c.computed)
		if typed := keyOf([]Term{{Type: field(c.kind)}}, ByValue, c.typed); typed != computed {
			t.Errorf("%q has the key %x, and %q has %x", c.typed, typed, c.computed, computed)
		}
	}
}

func randomNumber(r *rand.Rand, isFloat bool) value.Number {
	if isFloat {
		return value.Inexact(math.Float64frombits(r.Uint64() &^ (1<<r.IntN(64) - 1)))
	}
	digits := []byte(strconv.Itoa(r.IntN(3) - 1))
	for range r.IntN(value.MaxDigits) {
		digits = append(digits, "0019"[r.IntN(4)])
	}
	n, _ := value.Parse(string(digits), number.Point)
	n.Scale = int8(r.IntN(1 + value.MaxDigits>>r.IntN(6)))
	return n
}

func TestNumbersKeysAgreeWithCompareInEveryForm(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 1))
	e := NewEncoder([]Term{{Type: vector.Computed(vector.Number)}}, AsTyped, time.UTC)
	texts := NewEncoder([]Term{{Type: vector.Dynamic}}, ByValue, time.UTC)
	for i := range 20_000 {
		a, b := randomNumber(r, i%4 == 0), randomNumber(r, i%4 == 0)
		v := &vector.Vector{Form: vector.Wides, Wides: []value.Number{a, b}}
		e.Encode([]*vector.Vector{v}, 2)
		wide := strings.Clone(e.Key(0))
		v.Narrow()
		e.Encode([]*vector.Vector{v}, 2)
		want := value.Compare(a, b)
		if got := strings.Compare(e.Key(0), e.Key(1)); got != want || e.ValueKey(0) != wide {
			t.Fatalf("%s and %s compare as %d; as Wides, the first has %x", a.Append(nil), b.Append(nil), got, wide)
		}
		texts.Encode([]*vector.Vector{{Texts: []string{string(a.Append(nil)), string(b.Append(nil))}}}, 2)
		isFinite := a.Float()*0 == b.Float()*0
		if got := strings.Compare(texts.Key(0), texts.Key(1)); isFinite && got != want {
			t.Fatalf("the texts %s and %s compare as %d", a.Append(nil), b.Append(nil), got)
		}
	}
}
