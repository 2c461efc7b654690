package aggregate

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"mapreduce/mr/internal/base/progress"
	"mapreduce/mr/internal/sql/kernel"
	"mapreduce/mr/internal/sql/order"
	"mapreduce/mr/internal/sql/rows"
	"mapreduce/mr/internal/sql/value"
	"mapreduce/mr/internal/sql/vector"
)

var seeds = flag.Int("seeds", 100, "how many random groupings to check")

// A row is its cells, as package rows writes them but without their bars.
type row []string

const null = "~0"

// These are the columns of a random input. The keys come first.
const (
	numberColumn = 2 + iota
	otherNumberColumn
	wordColumn
	otherWordColumn
	truthColumn
	filterColumn
)

var (
	booleanType = vector.Computed(vector.Boolean)
	inputTypes  = []vector.Type{
		vector.Dynamic, numberType, numberType, numberType, textType, textType, booleanType, booleanType,
	}
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// run cuts the input into maps and batches at random, and returns the rows that the grouping gives.
func run(t *testing.T, r *rand.Rand, g *Grouping, memory int, input []row) (output []row, _ error) {
	dir := t.TempDir()
	env := Env{time.UTC, order.Space{Memory: memory, Prefix: dir + "/group", Meter: progress.NewMeter()}}
	sorter, err := order.NewSorter(env.Part("shuffle", 1))
	check(t, err)
	loader, decoder := order.NewLoader(g.Layout(), env.Zone), rows.NewDecoder(inputTypes, rows.Span(0, len(inputTypes)))
	var encoder rows.Encoder
	for len(input) > 0 && err == nil {
		combiner := g.NewCombiner(env, func(stream int, b *vector.Batch) error {
			encoder.Encode(b.Columns, b.Rows)
			return loader.Load(sorter, stream, encoder.Text())
		})
		for range 1 + r.IntN(8) {
			n := min(len(input), r.IntN(1+vector.MaxRows>>r.IntN(8)))
			var text strings.Builder
			for _, in := range input[:n] {
				text.WriteString(strings.Join(in, "|") + "|")
			}
			input, err = input[n:], cmp.Or(err, combiner.Add(decoder.Decode(text.String())))
		}
		err = cmp.Or(err, combiner.Flush())
	}
	sorted, sortErr := sorter.Sort()
	merger, mergeErr := g.NewMerger(env, func(b *vector.Batch) error {
		encoder.Encode(b.Columns, b.Rows)
		for i := range b.Rows {
			output = append(output, strings.Split(strings.Clone(encoder.Row(i)), "|")[:len(b.Columns)])
		}
		return nil
	})
	check(t, errors.Join(sortErr, mergeErr))
	err = cmp.Or(err, merger.Merge(sorted))
	check(t, errors.Join(merger.Close(), sorter.Close()))
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Fatalf("the grouping left %v (%v)", left, err)
	}
	return output, err
}

func randomInput(r *rand.Rand, n int) []row {
	keys, nulls := pick(r, 1, 4, 900), pick(r, 2, 8, 1000)
	numbers := pick(r, []string{"1", "2", "-7", "30"}, []string{"0.5", "-1.25", "3", "1000.001"},
		[]string{"1.5e+00", "-2.5e-01", "1e+03", "7", "0.75"}, []string{"1", "0.5", "1180591620717411303424"})
	orNull := func(cell string) string {
		if r.IntN(nulls) == 0 {
			return null
		}
		return cell
	}
	number := func() string { return orNull(pick(r, pick(r, numbers...), strconv.Itoa(100+r.IntN(50)))) }
	word := func() string { return orNull(pick(r, "", "a", "b", "ab", strings.Repeat("z", r.IntN(40)))) }
	input := make([]row, n)
	for i := range input {
		key := r.IntN(keys)
		input[i] = row{
			orNull(fmt.Sprintf([]string{"%d", "0%d", "k%d", "a key of more than 15 bytes, %d"}[key%4], key/4)),
			orNull(pick(r, numbers...)), number(), number(), word(), word(),
			orNull(pick(r, "0", "1")), orNull(pick(r, "0", "1", "1")),
		}
	}
	return input
}

func newCall(name string, args ...int) Call {
	c := Call{Name: name, Args: args, Filter: NoFilter, Constant: Lookup(name).Default, Source: name + "(x)"}
	for _, column := range args {
		c.Types = append(c.Types, inputTypes[column])
	}
	return c
}

func randomCall(r *rand.Rand) Call {
	f := pick(r, Functions...)
	var args []int
	for i, kind := range f.Takes[:len(f.Takes)-r.IntN(f.Optional+1)] {
		column := map[vector.Kind]int{vector.Number: numberColumn, vector.Boolean: truthColumn}[kind]
		if kind == kernel.Any && !f.WantsJSON {
			column = pick(r, numberColumn, wordColumn)
		}
		args = append(args, cmp.Or(column, wordColumn)+i)
	}
	c := newCall(f.Names[0], args...)
	if f.Constant == Fraction {
		c.Constant = pick(r, "0", "0.25", "0.5", "0.9", "1")
	}
	c.Filter, c.Distinct = pick(r, NoFilter, filterColumn), len(args) > 0 && r.IntN(3) == 0
	if f.HasOrder && r.IntN(2) == 0 {
		c.OrderBy = pick(r, []int{otherNumberColumn}, []int{otherWordColumn, numberColumn})
		if c.Distinct && !f.IgnoresRepeats {
			c.OrderBy = args
		}
		for _, column := range c.OrderBy {
			term := order.Term{Type: inputTypes[column], Descending: r.IntN(2) == 0, NullsFirst: r.IntN(2) == 0}
			c.Order = append(c.Order, term)
		}
	}
	return c
}

func rational(cell string) *big.Rat {
	n, _ := new(big.Rat).SetString(cell)
	return n
}

func compareCells(term order.Term, a, b string) int {
	order := strings.Compare(a, b)
	switch {
	case a == b:
	case a == null || b == null:
		if (a == null) == term.NullsFirst {
			return -1
		}
		return 1
	case term.Type.Kind == vector.Number:
		order = rational(a).Cmp(rational(b))
	}
	if term.Descending {
		return -order
	}
	return order
}

// argumentsOf returns the arguments in the rows that a call counts, in the call's order.
func argumentsOf(c Call, group []row) (args []row) {
	f := Lookup(c.Name)
	group = slices.Clone(group)
	slices.SortStableFunc(group, func(a, b row) (result int) {
		for i, column := range c.OrderBy {
			result = cmp.Or(result, compareCells(c.Order[i], a[column], b[column]))
		}
		if c.Distinct && !f.IgnoresRepeats {
			result = cmp.Or(result, compareCells(order.Term{Type: c.Types[0]}, a[c.Args[0]], b[c.Args[0]]))
		}
		return result
	})
	seen := map[string]bool{}
	for _, in := range group {
		var cells row
		for _, column := range c.Args {
			cells = append(cells, in[column])
		}
		isRepeat := c.Distinct && !f.IgnoresRepeats && seen[strings.Join(cells, "|")]
		passes := c.Filter == NoFilter || in[c.Filter] == "1"
		if !isRepeat && passes && (f.keepsNulls || !slices.Contains(cells, null)) {
			args, seen[strings.Join(cells, "|")] = append(args, cells), true
		}
	}
	return args
}

// model returns a call's result as a cell, or else as a number.
func model(c Call, group []row) (string, *big.Rat) {
	args := argumentsOf(c, group)
	n := len(args)
	if c.Name == "count" {
		return strconv.Itoa(n), nil
	}
	if n == 0 {
		return null, nil
	}
	var values []string
	for _, cells := range args {
		values = append(values, cells[0])
	}
	last := len(c.Args) - 1
	byLast := func(a, b row) int { return compareCells(order.Term{Type: c.Types[last]}, a[last], b[last]) }
	sorted := slices.SortedStableFunc(slices.Values(args), byLast)
	switch c.Name {
	case "min", "arg_min", "bool_and":
		return slices.MinFunc(args, byLast)[0], nil
	case "max", "arg_max", "bool_or":
		return slices.MaxFunc(args, byLast)[0], nil
	case "first", "any_value":
		return values[0], nil
	case "last":
		return values[n-1], nil
	case "string_agg":
		return strings.Join(values, c.Constant), nil
	case "list":
		return strings.ReplaceAll(`["`+strings.Join(values, `","`)+`"]`, `"`+null+`"`, "null"), nil
	case "mode":
		votes := map[string]int{}
		for _, cell := range values {
			votes[cell]++
		}
		return slices.MaxFunc(sorted, func(a, b row) int { return votes[a[0]] - votes[b[0]] })[0], nil
	case "quantile_disc":
		for i := 0; ; i++ {
			if big.NewRat(int64(i+1), int64(n)).Cmp(rational(c.Constant)) >= 0 {
				return sorted[i][0], nil
			}
		}
	case "median", "quantile_cont":
		place := new(big.Rat).Mul(rational(c.Constant), big.NewRat(int64(n-1), 1))
		below := int(place.Num().Int64() / place.Denom().Int64())
		low, high := rational(sorted[below][0]), rational(sorted[min(below+1, n-1)][0])
		place.Sub(place, big.NewRat(int64(below), 1))
		return "", low.Add(low, place.Mul(place, high.Sub(high, low)))
	}
	return modelStatistic(c.Name, args)
}

func modelStatistic(name string, args []row) (string, *big.Rat) {
	n := int64(len(args))
	mean := func(column int) *big.Rat {
		total := new(big.Rat)
		for _, cells := range args {
			total.Add(total, rational(cells[column]))
		}
		return total.Quo(total, big.NewRat(n, 1))
	}
	scatter := func(i, j int) float64 {
		total, meanI, meanJ := new(big.Rat), mean(i), mean(j)
		for _, cells := range args {
			x, y := rational(cells[i]), rational(cells[j])
			total.Add(total, x.Mul(x.Sub(x, meanI), y.Sub(y, meanJ)))
		}
		result, _ := total.Float64()
		return result
	}
	var result float64
	switch name {
	case "sum", "count_if":
		return "", new(big.Rat).Mul(mean(0), big.NewRat(n, 1))
	case "avg":
		return "", mean(0)
	case "variance", "stddev":
		if n == 1 {
			return null, nil
		}
		result = scatter(0, 0) / float64(n-1)
	case "var_pop", "stddev_pop":
		result = scatter(0, 0) / float64(n)
	case "corr":
		result = scatter(0, 1) / math.Sqrt(scatter(0, 0)*scatter(1, 1))
	}
	if strings.HasPrefix(name, "stddev") {
		result = math.Sqrt(result)
	}
	return "NaN", new(big.Rat).SetFloat64(result)
}

// agrees allows a float, but no exact number, a small error.
func agrees(got, cell string, number *big.Rat) bool {
	if number == nil || rational(got) == nil {
		return number == nil && got == cell
	}
	x, _ := rational(got).Float64()
	y, _ := number.Float64()
	return rational(got).Cmp(number) == 0 || strings.Contains(got, "e") && math.Abs(x-y) <= 1e-12*max(math.Abs(y), 1)
}

func TestRandomGroupingsAgreeWithTheDefinitions(t *testing.T) {
	for seed := range *seeds {
		r := rand.New(rand.NewPCG(uint64(seed), 1))
		g := &Grouping{Keys: termsOf(inputTypes[:r.IntN(3)])}
		for range r.IntN(5) + max(1-len(g.Keys), 0) {
			g.Calls = append(g.Calls, randomCall(r))
		}
		input, groups := randomInput(r, pick(r, 0, 1, 20, 200, 1200)), map[string][]row{}
		if len(g.Keys) == 0 {
			groups[""] = nil
		}
		for _, in := range input {
			key := strings.Join(in[:len(g.Keys)], "|")
			groups[key] = append(groups[key], in)
		}
		output, err := run(t, r, g, pick(r, 1, 100<<10, 1<<20), input)
		check(t, err)
		for _, out := range output {
			key := strings.Join(out[:len(g.Keys)], "|")
			group, exists := groups[key]
			if !exists {
				t.Fatalf("seed %d: the group %q is unknown, or came twice", seed, key)
			}
			delete(groups, key)
			for i, c := range g.Calls {
				if cell, number := model(c, group); !agrees(out[len(g.Keys)+i], cell, number) {
					t.Fatalf("seed %d: %+v of %q is %q, want %q or %v", seed, c, key, out[len(g.Keys)+i], cell, number)
				}
			}
		}
		if len(groups) > 0 {
			t.Fatalf("seed %d: the groups %q are missing", seed, slices.Collect(maps.Keys(groups)))
		}
	}
}

func rowsOfNumbers(cells ...string) (input []row) {
	for _, cell := range cells {
		input = append(input, row{"k", "0", cell, "0", "", "", "0", "0"})
	}
	return input
}

func TestAGroupIsOneWhateverTheScaleOfItsBatches(t *testing.T) {
	groups := newTable([]vector.Type{numberType})
	for _, v := range []*vector.Vector{
		{Form: vector.Ints, Ints: []int64{5}, Scale: 1}, {Form: vector.Ints, Ints: []int64{500}, Scale: 3},
		{Form: vector.Wides, Wides: []value.Number{value.Exact(50, 2)}},
	} {
		if group := groups.find([]*vector.Vector{v}, 1)[0]; group != 0 {
			t.Errorf("%+v is in group %d", v, group)
		}
	}
}

func TestOddNumbers(t *testing.T) {
	nines := strings.Repeat("9", value.MaxDigits)
	for _, c := range []struct{ name, values, want string }{
		{"sum", "1e+20 1e+00 -1e+20", "1e+00"},
		{"sum", "1e+308 1e+308 -1e+308", "1e+308"},
		{"sum", "1e+308 1e+308", "+Inf"},
		{"sum", "+Inf 1 -Inf", "NaN"},
		{"sum", "5e-324 5e-324", "1e-323"},
		{"sum", "9223372036854775807 9223372036854775807", "18446744073709551614"},
		{"sum", nines + " -1", nines[1:] + "8"},
		{"sum", nines + " 1", "sum(x) " + value.ErrOverflow.Error()},
		{"sum", nines + " " + nines + " " + nines + " " + nines, "sum(x) " + value.ErrOverflow.Error()},
		{"avg", "1e+308 1e+308", "1e+308"},
		{"avg", "0.1 0.2", "1.5e-01"},
		{"max", "1 NaN +Inf", "NaN"},
		{"median", "0.1 0.2", "1.5e-01"},
		{"median", "1 +Inf", "+Inf"},
		{"variance", "1000000001 1000000002 1000000003", "1e+00"},
		{"variance", "0.1 0.1 0.1", "0e+00"},
		{"variance", "1 +Inf", "NaN"},
	} {
		for seed := range uint64(10) {
			g := &Grouping{Calls: []Call{newCall(c.name, numberColumn)}}
			output, err := run(t, rand.New(rand.NewPCG(seed, 2)), g, 1, rowsOfNumbers(strings.Fields(c.values)...))
			got := fmt.Sprint(err)
			if err == nil {
				got = output[0][0]
			}
			if got != c.want {
				t.Errorf("%s of %s is %s, want %s", c.name, c.values, got, c.want)
				break
			}
		}
	}
}

func TestStatisticsOfFloatsDoNotDependOnOrderOrSplitting(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 1))
	g := &Grouping{}
	for _, name := range []string{"sum", "avg", "stddev"} {
		g.Calls = append(g.Calls, newCall(name, numberColumn))
	}
	for _, spread := range []int{1, 60, 500} {
		var cells []string
		for range 300 {
			cells = append(cells, strconv.FormatFloat(math.Ldexp(r.NormFloat64(), r.IntN(spread)), 'e', -1, 64))
		}
		input, results := rowsOfNumbers(cells...), map[string]bool{}
		for range 10 {
			r.Shuffle(len(input), func(i, j int) { input[i], input[j] = input[j], input[i] })
			output, err := run(t, r, g, 1, input)
			check(t, err)
			results[strings.Join(output[0], " ")] = true
		}
		if len(results) != 1 {
			t.Errorf("got %v", results)
		}
	}
}

func TestAFloatSumIsRoundedOnce(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 1))
	for range 20 * *seeds {
		var s floatSum
		exact, base, count := new(big.Rat), pick(r, -1100, -1040, -30, 960), 1+r.Int64N(1<<r.IntN(63))
		for range r.IntN(5) {
			f := math.Ldexp(pick(r, 1, -1, r.Float64(), -r.Float64()), base+r.IntN(60))
			s.add(f)
			exact.Add(exact, new(big.Rat).SetFloat64(f))
		}
		want, _ := exact.Quo(exact, big.NewRat(count, 1)).Float64()
		if got := s.over(value.Number{}, count); got != want {
			t.Fatalf("%+v over %d is %v, want %v", s, count, got, want)
		}
	}
}

// addKeys gives a combiner n rows whose only column is a number.
func addKeys(t *testing.T, c *Combiner, n int, keyOf func(int) int) {
	v := &vector.Vector{}
	for start := 0; start < n; start += vector.MaxRows {
		for i := range v.MakeInts(min(vector.MaxRows, n-start), 0) {
			v.Ints[i] = int64(keyOf(start + i))
		}
		check(t, c.Add(&vector.Batch{Rows: v.Len(), Columns: []*vector.Vector{v}}))
	}
}

// After a stretch of keys that never repeat, a combiner must come to fold again, whatever its memory.
func TestACombinerRecoversFromManyGroups(t *testing.T) {
	const scattered, repeated = 150_000, 50_000
	g := &Grouping{Keys: termsOf([]vector.Type{numberType}), Calls: []Call{newCall("count")}}
	for memory := 256 << 10; memory <= 32<<20; memory += memory / 2 {
		var emitted, counted int64
		c := g.NewCombiner(Env{time.UTC, order.Space{Memory: memory}}, func(_ int, b *vector.Batch) error {
			for _, count := range b.Columns[1].Ints {
				emitted, counted = emitted+1, counted+count
			}
			return nil
		})
		addKeys(t, c, scattered, func(i int) int { return i })
		addKeys(t, c, repeated, func(i int) int { return -i % 100 })
		check(t, c.Flush())
		if counted != scattered+repeated || emitted > scattered+500 {
			t.Errorf("in %d bytes, %d parts counted %d rows", memory, emitted, counted)
		}
	}
}

func TestHotNamesTheLargestGroup(t *testing.T) {
	call := newCall("median", 0)
	call.Types[0] = numberType
	g := &Grouping{Keys: termsOf(call.Types), Calls: []Call{call}}
	c := g.NewCombiner(Env{time.UTC, order.Space{Memory: 1 << 20}}, func(int, *vector.Batch) error { return nil })
	addKeys(t, c, 1000, func(i int) int { return min(i, 7) })
	check(t, c.Flush())
	if hot := c.Hot(); hot == nil || hot.Key != "7|" || hot.Rows != 1000 {
		t.Errorf("got %+v", hot)
	}
}
