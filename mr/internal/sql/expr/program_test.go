package expr

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"mapreduce/mr/internal/sql/kernel"
	"mapreduce/mr/internal/sql/rows"
	"mapreduce/mr/internal/sql/vector"
)

func newBuilder() *Builder { return &Builder{Env: kernel.Env{Zone: time.UTC}} }

func column(id ColumnID, t vector.Type) *Expr {
	return &Expr{Op: Column, ID: id, Type: t, Place: Place{Source: string(rune('x' + id))}}
}

func decode(text string, types ...vector.Type) *vector.Batch {
	return rows.NewDecoder(types, rows.Span(0, len(types))).Decode(text)
}

func cellsOf(v *vector.Vector) string {
	var encoder rows.Encoder
	encoder.Encode([]*vector.Vector{v}, v.Len())
	return encoder.Text()
}

// An outcome is what the model gives for one row. All its numbers are exact as floats. True is 1, and false 0.
type outcome struct {
	value         float64
	isNull, isBad bool
}

func truth(is bool) float64 {
	if is {
		return 1
	}
	return 0
}

// A twin is an expression, and a model of it that takes the cells of one row.
type twin struct {
	*Expr
	text  string
	model func(cells []string) outcome
}

// A generator makes expressions over two columns of numbers, and one of text that may be no number.
type generator struct {
	*Builder
	*rand.Rand
}

var generatedTypes = []vector.Type{vector.Computed(vector.Number), {Kind: vector.Number, Field: true}, vector.Dynamic}

func read(cell string) outcome {
	n, err := strconv.ParseFloat(cell, 64)
	return outcome{n, err != nil, err != nil && cell != "~0"}
}

func (g generator) numeral() string {
	return []string{"0", "1", "2", "-3", "0.5", "1.25", "2e0", "2.5e-1"}[g.IntN(8)]
}

func (g generator) constant() twin {
	if g.IntN(6) == 0 {
		return twin{NullOf(vector.Computed(vector.Null), Place{}), "NULL", func([]string) outcome { return read("~0") }}
	}
	text := g.numeral()
	return twin{NumberOf(text, Place{}), text, func([]string) outcome { return read(text) }}
}

func combine(e *Expr, name string, args []twin, model func(arg func(int) outcome) outcome) twin {
	var texts []string
	for _, arg := range args {
		texts = append(texts, arg.text)
	}
	return twin{e, name + "(" + strings.Join(texts, ", ") + ")", func(cells []string) outcome {
		isBad := false // Only an argument that the model asks for can make the row bad.
		result := model(func(i int) outcome {
			o := args[i].model(cells)
			isBad = isBad || o.isBad
			return o
		})
		result.isBad = isBad
		return result
	}}
}

func strict(e *Expr, name string, x, y twin, f func(x, y float64) float64) twin {
	return combine(e, name, []twin{x, y}, func(arg func(int) outcome) outcome {
		return outcome{value: f(arg(0).value, arg(1).value), isNull: arg(0).isNull || arg(1).isNull}
	})
}

func exprsOf(twins []twin) (exprs []*Expr) {
	for _, t := range twins {
		exprs = append(exprs, t.Expr)
	}
	return exprs
}

func (g generator) number(depth int) twin {
	switch kind := g.IntN(5); {
	case kind == 0:
		return g.constant()
	case kind == 1 || depth == 0:
		id := g.IntN(3)
		e := column(ColumnID(id), generatedTypes[id])
		if e.Type.Kind == vector.Text {
			e = g.Convert(e, vector.Number)
		}
		return twin{e, e.Source, func(cells []string) outcome { return read(cells[id]) }}
	case kind == 2:
		x, y := g.number(depth-1), g.number(depth-1)
		return strict(g.Call("+", Place{}, x.Expr, y.Expr), "+", x, y, func(x, y float64) float64 { return x + y })
	case kind == 3:
		args := []twin{g.number(depth - 1), g.number(depth - 1), g.number(depth - 1)}
		return combine(g.Coalesce(Place{}, exprsOf(args)...), "coalesce", args, func(arg func(int) outcome) outcome {
			for i := range 2 {
				if !arg(i).isNull {
					return arg(i)
				}
			}
			return arg(2)
		})
	}
	var args []twin
	for range 1 + g.IntN(2) {
		args = append(args, g.condition(depth-1), g.number(depth-1))
	}
	args = append(args, g.number(depth-1))
	return combine(g.Case(Place{}, exprsOf(args)...), "case", args, func(arg func(int) outcome) outcome {
		for i := 0; i+1 < len(args); i += 2 {
			if holds := arg(i); !holds.isNull && holds.value == 1 {
				return arg(i + 1)
			}
		}
		return arg(len(args) - 1)
	})
}

func (g generator) condition(depth int) twin {
	x, y := g.number(depth), g.number(depth)
	switch kind := g.IntN(4 + 3*min(depth, 1)); kind {
	case 0:
		e := g.Compare("<", Place{}, x.Expr, y.Expr)
		return strict(e, "<", x, y, func(x, y float64) float64 { return truth(x < y) })
	case 1:
		return combine(g.IsNull(Place{}, x.Expr), "isnull", []twin{x}, func(arg func(int) outcome) outcome {
			return outcome{value: truth(arg(0).isNull)}
		})
	case 2:
		e := g.IsDistinct(Place{}, x.Expr, y.Expr)
		return combine(e, "distinct", []twin{x, y}, func(arg func(int) outcome) outcome {
			a, b := arg(0), arg(1)
			return outcome{value: truth(a.isNull != b.isNull || !a.isNull && a.value != b.value)}
		})
	case 3:
		args := []twin{x, g.constant(), g.constant(), g.constant()}[:2+g.IntN(3)]
		return combine(g.In(Place{}, x.Expr, exprsOf(args[1:])), "in", args, func(arg func(int) outcome) (o outcome) {
			for i := 1; i < len(args); i++ {
				if arg(0).isNull || arg(i).isNull {
					o.isNull = true
				} else if arg(0).value == arg(i).value {
					return outcome{value: 1}
				}
			}
			return o
		})
	case 4:
		x = g.condition(depth - 1)
		return strict(g.Not(Place{}, x.Expr), "not", x, x, func(x, _ float64) float64 { return 1 - x })
	default:
		return g.logic(And+Op(kind-5), []twin{g.condition(depth - 1), g.condition(depth - 1), g.condition(0)})
	}
}

func (g generator) logic(op Op, args []twin) twin {
	decisive := truth(op == Or)
	name := map[Op]string{And: "and", Or: "or"}[op]
	return combine(g.Logic(op, Place{}, exprsOf(args)...), name, args, func(arg func(int) outcome) outcome {
		o := outcome{value: 1 - decisive}
		for i := range args {
			if a := arg(i); a.isNull {
				o.isNull = true
			} else if a.value == decisive {
				return a
			}
		}
		return o
	})
}

// batch returns some rows, and a selection of them.
func (g generator) batch() (_ *vector.Batch, input [][]string, selected []int32) {
	var text string
	selected = []int32{}
	for row := range g.IntN(12) {
		cells := []string{g.numeral(), g.numeral(), []string{g.numeral(), "n/a"}[g.IntN(2)]}
		for i := range cells {
			if g.IntN(4) == 0 {
				cells[i] = "~0"
			}
		}
		input, text = append(input, cells), text+strings.Join(cells, "|")+"|"
		if g.IntN(4) > 0 {
			selected = append(selected, int32(row))
		}
	}
	return decode(text, generatedTypes...), input, selected
}

// sent returns an expression as a worker would get it.
func sent(t *testing.T, e *Expr) (received *Expr) {
	text, err := json.Marshal(e)
	if err != nil || json.Unmarshal(text, &received) != nil || !received.Equal(e) {
		t.Fatalf("%s did not survive JSON (%v)", text, err)
	}
	return received
}

func TestRandomProgramsAgreeWithARowByRowModel(t *testing.T) {
	for seed := range uint64(500) {
		g := generator{newBuilder(), rand.New(rand.NewPCG(seed, 1))}
		number, condition := g.number(3), g.condition(2)
		both := Compile(g.Env, sent(t, g.Convert(number.Expr, vector.Number)), condition.Expr)
		filter := Compile(g.Env, condition.Expr)
		for range 4 {
			batch, input, selected := g.batch()
			results := both.Run(batch, selected)
			kept := filter.Select(batch, slices.Clone(selected))
			for i, row := range selected {
				isBad := slices.ContainsFunc(both.Faults, func(f Fault) bool { return f.Row == row })
				want := []outcome{number.model(input[row]), condition.model(input[row])}
				where := fmt.Sprintf("seed %d: %s and %s of %q", seed, number.text, condition.text, input[row])
				if isBad != (want[0].isBad || want[1].isBad) {
					t.Fatalf("%s have the faults %v, want %+v", where, both.Faults, want)
				}
				for j, v := range results {
					if v.IsNull(i) != want[j].isNull || !v.IsNull(i) && v.Number(i).Float() != want[j].value {
						t.Fatalf("%s: result %d is %q, want %+v", where, j, v.Number(i).Append(nil), want[j])
					}
				}
				if slices.Contains(kept, row) != (!want[1].isNull && want[1].value == 1) {
					t.Fatalf("%s: Select kept %v", where, kept)
				}
			}
			if slices.ContainsFunc(both.Faults, func(f Fault) bool { return !slices.Contains(selected, f.Row) }) {
				t.Fatalf("seed %d: the rows %v have the faults %v", seed, selected, both.Faults)
			}
		}
	}
}

func TestSelectingFromNoRowsFindsNoFault(t *testing.T) {
	b := newBuilder()
	p := Compile(b.Env, b.Compare(">", Place{}, column(0, vector.Dynamic), NumberOf("1", Place{})))
	batch := decode("2|n/a|", vector.Dynamic)
	if kept := p.Select(batch, []int32{0, 1}); len(kept) != 1 || len(p.Faults) != 1 ||
		!strings.Contains(p.Faults[0].Cause.Error(), `"n/a"`) {
		t.Errorf("kept %v, with the faults %v", kept, p.Faults)
	}
	if kept := p.Select(batch, nil); len(kept) > 0 || len(p.Faults) > 0 {
		t.Errorf("kept %v of no rows, with the faults %v", kept, p.Faults)
	}
}

func TestConversionsAndComparisons(t *testing.T) {
	b, at := newBuilder(), Place{}
	text := func(s string) *Expr { return TextOf(s, at) }
	number := func(s string) *Expr { return NumberOf(s, at) }
	field := func(kind vector.Kind) vector.Type { return vector.Type{Kind: kind, Field: true} }
	for _, c := range []struct {
		name        string
		t           vector.Type
		build       func(x *Expr) *Expr
		cells, want string
	}{
		{
			"a quoted number is compared as typed", field(vector.Number),
			func(x *Expr) *Expr { return b.Compare("=", at, x, text("01234")) }, "1234|01234|~0|", "0|1|~0|",
		},
		{
			"a word for NULL can be found", field(vector.Number),
			func(x *Expr) *Expr { return b.Compare("=", at, x, text("NA")) }, "1|~0NA|", "0|1|",
		},
		{
			"IN reads the value in each way that its list needs", field(vector.Number),
			func(x *Expr) *Expr { return b.In(at, x, []*Expr{text("01"), number("2"), number("3e0")}) },
			"1|01|2.0|3|~0|", "0|1|1|1|~0|",
		},
		{
			"IN of texts", vector.Dynamic,
			func(x *Expr) *Expr { return b.In(at, x, []*Expr{text("a|b"), text("")}) }, "a~pb||c|~0|", "1|1|0|~0|",
		},
		{
			"IN of dates", field(vector.Date),
			func(x *Expr) *Expr { return b.In(at, x, []*Expr{text("2026-01-05"), text("2026-01-07")}) },
			"2026-01-05|2026-01-06|", "1|0|",
		},
		{
			"a time may be given in part", field(vector.Timestamp),
			func(x *Expr) *Expr { return b.Compare(">=", at, text("2026-02"), x) },
			"2026-01-31 23:00:00|2026-02-01 00:00:01|", "1|0|",
		},
		{
			"a boolean equals 1", field(vector.Boolean),
			func(x *Expr) *Expr { return b.Compare("=", at, x, number("1")) }, "true|FALSE|", "1|0|",
		},
		{
			"intervals are the same if they are equal", vector.Computed(vector.Interval),
			func(x *Expr) *Expr { return b.IsDistinct(at, x, text("1 day")) }, "24:00:00|2 days|~0|", "0|1|1|",
		},
		{
			"coalesce keeps a field as typed", field(vector.Number),
			func(x *Expr) *Expr { return b.Convert(b.Coalesce(at, x, number("0")), vector.Text) },
			"1.50|~0NA|", "1.50|0|",
		},
		{
			"a number and a word unify as text", vector.Computed(vector.Number),
			func(x *Expr) *Expr { return b.Convert(b.Coalesce(at, x, text("none")), vector.Text) },
			"1.5|~0|", "1.5|none|",
		},
		{
			"TryCall gives NULL for a bad value", vector.Computed(vector.Number),
			func(x *Expr) *Expr { return b.TryCall("+", at, x, number(strings.Repeat("9", 38))) }, "1|", "~0|",
		},
	} {
		p := Compile(b.Env, c.build(column(0, c.t)))
		if got := cellsOf(p.Run(decode(c.cells, c.t), nil)[0]); got != c.want || len(p.Faults) > 0 {
			t.Errorf("%s: got %s with the faults %v, want %s", c.name, got, p.Faults, c.want)
		}
	}
}

func TestSubstituteLeavesTheOriginal(t *testing.T) {
	b := newBuilder()
	x, y := column(0, vector.Computed(vector.Number)), column(1, vector.Computed(vector.Number))
	sum := b.Call("+", Place{}, x, x)
	got := sum.Substitute(map[ColumnID]*Expr{0: b.Call("+", Place{}, y, y)})
	if got.Size() != 7 || sum.Size() != 3 || SetOf(x).Touches(got) || !SetOf(y).Covers(got) || !SetOf(x).Covers(sum) {
		t.Errorf("got %+v from %+v", got, sum)
	}
}
