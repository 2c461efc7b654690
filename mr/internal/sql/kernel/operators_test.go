package kernel

import (
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"mapreduce/mr/internal/data/number"
	"mapreduce/mr/internal/sql/value"
	"mapreduce/mr/internal/sql/vector"
)

// An operand is a vector with its type.
type operand struct {
	*vector.Vector
	vector.Type
	failed []int // the rows that failed when it was computed
}

// fieldOperand returns a column of fields, in which "NULL" stands for NULL.
func fieldOperand(kind vector.Kind, texts ...string) operand {
	v := &vector.Vector{}
	copy(v.MakeTexts(len(texts)), texts)
	for row, text := range texts {
		if text == "NULL" {
			v.SetNull(row)
		}
	}
	return operand{Vector: v, Type: vector.Type{Kind: kind, Field: true}}
}

// An operatorBench calls kernels as package expr does. An operand of one row counts as a constant.
type operatorBench struct {
	*testing.T
	env Env
}

func (b operatorBench) try(name string, args ...operand) (operand, error) {
	b.Helper()
	index := slices.IndexFunc(Overloads(name), func(o Overload) bool { return takesOperands(o, args) })
	if index < 0 {
		b.Fatalf("no overload of %s fits", name)
	}
	overload := Overloads(name)[index]
	call := Call{Env: b.env, Constants: make([]*vector.Vector, len(args))}
	frame := Frame{Rows: 1, Out: &vector.Vector{}}
	for i, arg := range args {
		call.Types = append(call.Types, arg.Type)
		frame.Args = append(frame.Args, arg.Vector)
		frame.Rows = arg.Len()
		if arg.Len() == 1 {
			call.Constants[i] = arg.Vector
		}
	}
	kernel, err := overload.Make(call)
	if err != nil {
		return operand{}, err
	}
	kernel(&frame)
	result := operand{Vector: frame.Out, Type: overload.Gives}
	for _, failure := range frame.Failures {
		result.SetNull(failure.Row)
		if overload.SeesNulls || !slices.ContainsFunc(args, func(a operand) bool { return a.IsNull(failure.Row) }) {
			result.failed = append(result.failed, failure.Row)
		}
	}
	for i := 0; i < len(args) && !overload.SeesNulls; i++ {
		result.AddNulls(args[i].Vector)
	}
	return result, nil
}

func takesOperands(o Overload, args []operand) bool {
	for i, arg := range args {
		if i >= len(o.Takes) && !o.Variadic {
			return false
		}
		if kind := o.Takes[min(i, len(o.Takes)-1)]; kind != Any && kind != arg.Kind {
			return false
		}
	}
	return len(args) >= len(o.Takes)-o.Optional
}

func (b operatorBench) call(name string, args ...operand) operand {
	b.Helper()
	result, err := b.try(name, args...)
	if err != nil {
		b.Fatal(name, err)
	}
	return result
}

func (b operatorBench) numbers(texts ...string) operand {
	return b.call("as number", fieldOperand(vector.Text, texts...))
}

// show returns each row as it is printed, or "NULL" or "fails".
func (b operatorBench) show(x operand) []string {
	printed := b.call("as text", x)
	for row := range printed.Texts {
		if printed.IsNull(row) {
			printed.Texts[row] = "NULL"
		}
	}
	for _, row := range x.failed {
		printed.Texts[row] = "fails"
	}
	return printed.Texts
}

func (b operatorBench) expect(x operand, want ...string) {
	b.Helper()
	if got := b.show(x); !slices.Equal(got, want) {
		b.Errorf("got %q, want %q", got, want)
	}
}

// parse reads a value of testdata/operators.txt.
func (b operatorBench) parse(text string) operand {
	text, isField := strings.CutPrefix(text, "field ")
	word, rest, _ := strings.Cut(text, " ")
	for kind := vector.Boolean; kind <= vector.Text; kind++ {
		switch {
		case word != kind.String():
		case isField:
			return fieldOperand(kind, rest)
		default:
			return b.call("as "+word, fieldOperand(vector.Text, rest))
		}
	}
	return b.numbers(text)
}

func TestOperatorExamples(t *testing.T) {
	zone, err := time.LoadLocation("America/New_York")
	if err != nil {
		t.Skip(err)
	}
	examples, err := os.ReadFile("testdata/operators.txt")
	if err != nil {
		t.Fatal(err)
	}
	b := operatorBench{t, Env{Zone: zone}}
	for line := range strings.SplitSeq(string(examples), "\n") {
		if line == "" || line[0] == '#' {
			continue
		}
		parts := strings.Split(line, " | ")
		var args []operand
		for _, text := range parts[1 : len(parts)-1] {
			args = append(args, b.parse(text))
		}
		got := "refused"
		result, err := b.try(parts[0], args...)
		if _, isRefused := errors.AsType[*ArgumentError](err); !isRefused {
			got = b.show(result)[0]
		}
		if got != parts[len(parts)-1] {
			t.Errorf("%s: got %s", line, got)
		}
	}
}

// numberPools are numbers that give a vector each of its forms, and that lie at the edges of the quick ways.
var numberPools = [][]string{
	{"0", "1", "-1", "2", "3", "-7", "10", "NULL"},
	{"0.3", "2.5", "-2.5", "0.125", "3.00", "1.005", "0.000000000001"},
	{"3037000500", "-4294967296", "9007199254740993", "900719925474099.3", "2305843009213693951"},
	{"9223372036854775807", "-9223372036854775808", "4611686018427387904", "-1", "0"},
	{"0e0", "25e-1", "-1e300", "1e-1", "3e0", "inf", "-inf", "nan"},
	{"0.00000000000000000000000000000000000001", "0.00000000000000000000025", "0"},
	{"99999999999999999999999999999999999999", "-12345678901234567890.5", "10000000000000000000"},
}

func TestNoResultDependsOnTheOtherRows(t *testing.T) {
	b := operatorBench{T: t}
	r := rand.New(rand.NewPCG(1, 2))
	column := func() []string {
		pool := slices.Concat(numberPools[r.IntN(len(numberPools))], numberPools[r.IntN(3)], []string{"NULL"})
		texts := make([]string, 3)
		reach := 1 + r.IntN(len(pool))
		for i := range texts {
			texts[i] = pool[r.IntN(reach)]
		}
		return texts
	}
	for _, function := range slices.Concat(operators, numberFunctions) {
		name := function.Names[0]
		for count := 1; count <= 2; count++ {
			args := slices.Repeat([]operand{b.numbers("1")}, count)
			fits := slices.ContainsFunc(function.Overloads, func(o Overload) bool { return takesOperands(o, args) })
			if !fits || count == 2 && strings.HasPrefix(name, "cast ") {
				continue
			}
			if _, err := b.try(name, args...); err != nil {
				continue
			}
			for range 300 * count * count {
				b.compareWithSingleRows(name, [][]string{column(), column()}[:count])
			}
		}
	}
}

// compareWithSingleRows checks a call on whole columns against calls on one row at a time, in the general form.
func (b operatorBench) compareWithSingleRows(name string, columns [][]string) {
	var args []operand
	for _, texts := range columns {
		args = append(args, b.numbers(texts...))
	}
	for row, got := range b.show(b.call(name, args...)) {
		for i, texts := range columns {
			args[i] = b.numbers(texts[row])
			n := args[i].Number(0).Trim()
			args[i].MakeWides(1)[0] = n
			if n.IsNull() {
				args[i].SetNull(0)
			}
		}
		if want := b.show(b.call(name, args...))[0]; got != want {
			b.Fatalf("%s of %q gives %s in row %d, and %s for that row alone", name, columns, got, row, want)
		}
	}
}

func TestWhatDoesNotConvertMayBecomeNone(t *testing.T) {
	b := operatorBench{T: t}
	numbers := b.call("as number or none", fieldOperand(vector.Text, "x", "1e0", " ", "nan"))
	if numbers.Number(0) != value.None || len(numbers.failed) > 0 {
		t.Errorf("x is %v, and the rows %v failed", numbers.Number(0), numbers.failed)
	}
	b.expect(b.call(">", numbers, b.numbers("nan", "nan", "nan", "nan")), "true", "false", "NULL", "false")

	times := b.call("as timestamp or none", fieldOperand(vector.Text, "x", "1970-01-01", ""))
	isNone := times.Ints[0] == math.MaxInt64 && !times.IsNull(0)
	if !isNone || times.Ints[1] != 0 || !times.IsNull(2) || len(times.failed) > 0 {
		t.Errorf("got %v with the marks %v, and the rows %v failed", times.Ints, times.Marks, times.failed)
	}
}

func TestAColumnsOrderOfDatesComesBeforeTheQuerys(t *testing.T) {
	b := operatorBench{t, Env{MonthFirst: true}}
	field := fieldOperand(vector.Date, "05/01/2026")
	b.expect(b.call("as date", field), "2026-05-01")
	field.DayFirst = true
	b.expect(b.call("as date", field), "2026-01-05")
}

func TestANullFieldKeepsItsTextWhereItIsPrinted(t *testing.T) {
	b := operatorBench{T: t}
	field := fieldOperand(vector.Number, "NA", "NULL", "1.50")
	field.SetMark(0, vector.IsNull)
	b.expect(b.call("as text", field), "NULL", "NULL", "1.50")
	b.expect(b.call("as typed", field), "NA", "NULL", "1.50")
	if dynamic := b.call("as dynamic", field); dynamic.Texts[0] != "NA" || !dynamic.IsNull(0) {
		t.Errorf("got %q with the marks %v", dynamic.Texts, dynamic.Marks)
	}
}

func TestDynamicLiteralsAreSpeltAsJSON(t *testing.T) {
	b := operatorBench{T: t}
	withCommas := fieldOperand(vector.Number, "1.234", "1,5")
	withCommas.Notation = number.GroupedComma
	quoted := fieldOperand(vector.Number, "1")
	quoted.Quoted = true
	mixed := fieldOperand(vector.Text, "1", "1")
	mixed.SetMark(1, vector.Literal)
	for _, test := range []struct {
		from operand
		want string // a string is in quotes
	}{
		{fieldOperand(vector.Number, "1.50", "+2", ".5", "1e3"), `1.50 2 0.5 1e3`},
		{withCommas, `1234 1.5`},
		{quoted, `"1"`},
		{mixed, `"1" 1`},
		{fieldOperand(vector.Boolean, "TRUE"), `true`},
		{b.numbers("2.50", "inf"), `2.5 "inf"`},
		{b.parse("json [1]"), `[1]`},
		{b.parse("date 2026-01-05"), `"2026-01-05"`},
	} {
		dynamic := b.call("as dynamic", test.from)
		for row, text := range dynamic.Texts {
			if dynamic.Mark(row) != vector.Literal {
				dynamic.Texts[row] = `"` + text + `"`
			}
		}
		if got := strings.Join(dynamic.Texts, " "); got != test.want {
			t.Errorf("got %s, want %s", got, test.want)
		}
	}
}
