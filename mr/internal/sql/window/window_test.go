package window

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"mapreduce/mr/internal/base/progress"
	"mapreduce/mr/internal/sql/aggregate"
	"mapreduce/mr/internal/sql/kernel"
	"mapreduce/mr/internal/sql/order"
	"mapreduce/mr/internal/sql/rows"
	"mapreduce/mr/internal/sql/syntax"
	"mapreduce/mr/internal/sql/vector"
)

var seeds = flag.Int("seeds", 100, "how many random windows to check")

var (
	numberType = vector.Computed(vector.Number)
	textType   = vector.Computed(vector.Text)
)

// These are the columns of a random input.
const (
	partitionColumn = iota
	orderColumn
	lowColumn  // a limit of a RANGE frame, at or before the row's own value
	highColumn // and one at or after it
	numberColumn
	otherNumberColumn
	textColumn
	otherTextColumn
	filterColumn
	truthColumn
)

var types = []vector.Type{
	numberType, numberType, numberType, numberType, numberType, numberType, textType, textType,
	vector.Computed(vector.Boolean), vector.Computed(vector.Boolean),
}

// A row has the cells of a random input, and as ints the values that decide its place. Those are negated for a
// descending order, and are the least or the greatest int for NULL.
type row struct {
	partition int
	limits    map[int]int // by column
	cells     []string
}

func newEnv(t testing.TB, memory int) aggregate.Env {
	space := order.Space{Memory: memory, Prefix: t.TempDir() + "/window", Meter: progress.NewMeter()}
	return aggregate.Env{Zone: time.UTC, Space: space}
}

func sortRows(t testing.TB, w *Window, memory int, text string) *order.Reader {
	sorter, err := order.NewSorter(newEnv(t, memory).Space)
	check(t, err)
	t.Cleanup(func() { check(t, sorter.Close()) })
	check(t, order.NewLoader(w.Layout(), time.UTC).Load(sorter, 0, text))
	sorted, err := sorter.Sort()
	check(t, err)
	return sorted
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func randomRows(r *rand.Rand, w *Window, n int) []row {
	partitions, spread, reach := pick(r, 1, 2, 40), pick(r, 3, 50, 5000), pick(r, 1, 5, 300)
	jitter, isExact := pick(r, 1, 1, 4), r.IntN(2) == 0
	cell := func(text string) string { return pick(r, rows.Null, text+"|", text+"|", text+"|", text+"|") }
	number := func() string {
		if isExact {
			return cell(strconv.Itoa(r.IntN(40) - 10))
		}
		long := strings.Repeat("7", 23)
		return cell(pick(r, "1", "-3", "2.5", "0.125", "1e-01", "3.3e+00", "1e+15", "-1e+15", long))
	}
	word := func() string { return cell(pick(r, "", "a", "b~p", "10", "9", strings.Repeat("long", r.IntN(40)))) }
	input := make([]row, n)
	for i := range input {
		in := row{partition: r.IntN(partitions) * len(w.Partition), limits: map[int]int{}}
		in.cells = []string{strconv.Itoa(in.partition) + "|"}
		own, isNull := r.IntN(spread), r.IntN(10) == 0
		for j, limit := range []int{own, own - reach + r.IntN(jitter), own + reach - r.IntN(jitter)} {
			text := strconv.Itoa(limit) + "|"
			switch {
			case len(w.Order) == 0:
				limit = 0
			case isNull && w.Order[0].NullsFirst:
				limit, text = math.MinInt, rows.Null
			case isNull:
				limit, text = math.MaxInt, rows.Null
			case w.Order[0].Descending:
				text = strconv.Itoa(-limit) + "|"
			}
			in.limits[orderColumn+j] = limit
			in.cells = append(in.cells, text)
		}
		in.cells = append(in.cells, number(), number(), word(), word())
		in.cells = append(in.cells, cell(pick(r, "0", "1")), cell(pick(r, "0", "1")))
		input[i] = in
	}
	return input
}

func randomFrame(r *rand.Rand, w *Window) Frame {
	f := Frame{IsRange: r.IntN(2) == 0}
	f.From.Kind = syntax.BoundKind(r.IntN(4))
	f.To.Kind = max(f.From.Kind, syntax.BoundKind(1+r.IntN(4)))
	for _, bound := range []*Bound{&f.From, &f.To} {
		bound.Rows, bound.Column = pick[int64](r, 0, 1, 2, 7, 90, 600, math.MaxInt64), lowColumn
		if bound.Kind == syntax.Following {
			bound.Column = highColumn
		}
		if f.IsRange && len(w.Order) == 0 && (bound.Kind == syntax.Preceding || bound.Kind == syntax.Following) {
			bound.Kind = syntax.CurrentRow
		}
	}
	return f
}

func randomCall(r *rand.Rand, w *Window) Call {
	c := Call{Frame: randomFrame(r, w), Count: pick[int64](r, 1, 1, 2, 7, 600, math.MaxInt64)}
	c.Filter = aggregate.NoFilter
	value := pick(r, numberColumn, textColumn)
	if r.IntN(3) == 0 {
		f := pick(r, Functions...)
		c.Name = f.Name
		if f.HasValue {
			c.Args = []int{value}
		}
		if f.HasDefault {
			c.Args = pick(r, c.Args, []int{value, value + 1})
			c.Count *= pick[int64](r, 1, 1, 1, 0, -1)
		}
		return c
	}
	f := pick(r, append(aggregate.Functions, aggregate.Functions[0], aggregate.Functions[0], aggregate.Functions[2])...)
	c.Name, c.Constant = f.Names[0], cmp.Or(f.Default, "0.3")
	for i, kind := range f.Takes[:len(f.Takes)-r.IntN(f.Optional+1)] {
		column := map[vector.Kind]int{
			kernel.Any: value, vector.Number: numberColumn, vector.Text: textColumn, vector.Boolean: truthColumn,
		}[kind] + i
		if f.WantsJSON {
			column = textColumn
		}
		c.Args, c.Types = append(c.Args, column), append(c.Types, types[column])
	}
	c.Filter = pick(r, aggregate.NoFilter, aggregate.NoFilter, filterColumn)
	c.Distinct = len(c.Args) > 0 && r.IntN(3) == 0
	return c
}

// side tells whether the row at j lies before (-1), at or after (1) a bound of the frame of the row at i.
func side(partition []row, f Frame, bound Bound, i, j int) int {
	own := partition[j].limits[orderColumn]
	switch {
	case bound.Kind == syntax.UnboundedPreceding:
		return 1
	case bound.Kind == syntax.UnboundedFollowing:
		return -1
	case f.IsRange && bound.Kind == syntax.CurrentRow:
		return cmp.Compare(own, partition[i].limits[orderColumn])
	case f.IsRange:
		return cmp.Compare(own, partition[i].limits[bound.Column])
	}
	return cmp.Compare(int64(j-i), bound.Rows*int64(int(bound.Kind)-int(syntax.CurrentRow)))
}

// model computes a call for one row from the definitions, and returns a cell.
func model(t *testing.T, env aggregate.Env, c Call, partition []row, i int) string {
	var frame []row
	before, tied, distinct := 0, 0, map[int]bool{}
	for j, other := range partition {
		if side(partition, c.Frame, c.Frame.From, i, j) >= 0 && side(partition, c.Frame, c.Frame.To, i, j) <= 0 {
			frame = append(frame, other)
		}
		if own := other.limits[orderColumn]; own < partition[i].limits[orderColumn] {
			before, distinct[own] = before+1, true
		} else if own == partition[i].limits[orderColumn] {
			tied++
		}
	}
	integer := func(n int) string { return strconv.Itoa(n) + "|" }
	share := func(n, of int) string { return strconv.FormatFloat(float64(n)/float64(of), 'e', -1, 64) + "|" }
	valueAt := func(among []row, place int) string {
		switch {
		case 0 <= place && place < len(among):
			return among[place].cells[c.Args[0]]
		case len(c.Args) > 1:
			return partition[i].cells[c.Args[1]]
		}
		return rows.Null
	}
	count := int(min(max(c.Count, -1e6), 1e6))
	switch c.Name {
	case "row_number":
		return integer(i + 1)
	case "rank":
		return integer(before + 1)
	case "dense_rank":
		return integer(len(distinct) + 1)
	case "percent_rank":
		return share(before, max(len(partition)-1, 1))
	case "cume_dist":
		return share(before+tied, len(partition))
	case "ntile":
		var dealt []int
		for j := range partition {
			dealt = append(dealt, j%count+1)
		}
		slices.Sort(dealt)
		return integer(dealt[i])
	case "lag":
		return valueAt(partition, i-count)
	case "lead":
		return valueAt(partition, i+count)
	case "first_value":
		return valueAt(frame, 0)
	case "last_value":
		return valueAt(frame, len(frame)-1)
	case "nth_value":
		return valueAt(frame, count-1)
	}
	return grouped(t, env, c.Call, frame)
}

// grouped returns what GROUP BY gives for the rows of a frame, after dropping those that FILTER and DISTINCT drop.
func grouped(t *testing.T, env aggregate.Env, c aggregate.Call, frame []row) (cell string) {
	var text strings.Builder
	seen := map[[2]string]bool{}
	for _, in := range frame {
		if c.Filter != aggregate.NoFilter && in.cells[c.Filter] != "1|" {
			continue
		}
		if c.Distinct && !aggregate.Lookup(c.Name).IgnoresRepeats {
			args := [2]string{in.cells[c.Args[0]], in.cells[c.Args[len(c.Args)-1]]}
			if seen[args] {
				continue
			}
			seen[args] = true
		}
		text.WriteString(strings.Join(in.cells, ""))
	}
	c.Filter, c.Distinct = aggregate.NoFilter, false
	g := aggregate.Grouping{Calls: []aggregate.Call{c}}
	sorter, err := order.NewSorter(env.Space)
	check(t, err)
	loader := order.NewLoader(g.Layout(), env.Zone)
	var encoder rows.Encoder
	combiner := g.NewCombiner(env, func(stream int, b *vector.Batch) error {
		encoder.Encode(b.Columns, b.Rows)
		return loader.Load(sorter, stream, encoder.Text())
	})
	decoder := rows.NewDecoder(types, rows.Span(0, len(types)))
	decoder.Load(text.String())
	for b := decoder.Next(); b != nil; b = decoder.Next() {
		check(t, combiner.Add(b))
	}
	check(t, combiner.Flush())
	sorted, err := sorter.Sort()
	check(t, err)
	merger, err := g.NewMerger(env, func(b *vector.Batch) error {
		encoder.Encode(b.Columns, b.Rows)
		cell = encoder.Text()
		return nil
	})
	check(t, err)
	check(t, errors.Join(merger.Merge(sorted), merger.Close(), sorter.Close()))
	return cell
}

func TestRandomWindowsAgreeWithTheDefinitions(t *testing.T) {
	for seed := range *seeds {
		t.Run(strconv.Itoa(seed), func(t *testing.T) { checkRandomWindow(t, rand.New(rand.NewPCG(uint64(seed), 1))) })
	}
}

func checkRandomWindow(t *testing.T, r *rand.Rand) {
	w := &Window{Types: types, Partition: []order.Term{{Type: numberType}}}
	if r.IntN(8) > 0 {
		w.Order = []order.Term{{Type: numberType, Descending: r.IntN(2) == 0, NullsFirst: r.IntN(2) == 0}}
	} else if r.IntN(2) == 0 {
		w.Partition = nil
	}
	n, memory := pick(r, 0, 1, 30, 60, 700, 1500), pick(r, 1<<10, 64<<10, 8<<20)
	for len(w.Calls) < 4 {
		c := randomCall(r, w)
		isCostly := aggregate.Lookup(c.Name) != nil && !c.Folds() && c.Name != "count"
		if !isCostly || n < 100 || n < 1000 && memory > 1<<20 {
			w.Calls = append(w.Calls, c)
		}
	}
	input := randomRows(r, w, n)
	var text strings.Builder
	for _, in := range input {
		text.WriteString(strings.Join(in.cells, ""))
	}
	var got []string
	var encoder rows.Encoder
	env := newEnv(t, memory)
	check(t, w.Run(env, sortRows(t, w, pick(r, 0, 1<<20), text.String()), func(b *vector.Batch) error {
		encoder.Encode(b.Columns, b.Rows)
		for row := range b.Rows {
			got = append(got, strings.Clone(encoder.Row(row)))
		}
		return nil
	}))
	if left, err := os.ReadDir(strings.TrimSuffix(env.Prefix, "window")); err != nil || len(left) > 0 || len(got) != n {
		t.Fatalf("got %d rows of %d, and left the files %v (%v)", len(got), n, left, err)
	}

	slices.SortStableFunc(input, func(a, b row) int {
		return cmp.Or(a.partition-b.partition, cmp.Compare(a.limits[orderColumn], b.limits[orderColumn]))
	})
	env.Memory = 256 << 10
	for range min(n, 25) { // The model is slow, so it checks a sample.
		i := r.IntN(n)
		start := slices.IndexFunc(input, func(in row) bool { return in.partition == input[i].partition })
		end := i
		for end < n && input[end].partition == input[i].partition {
			end++
		}
		want := strings.Join(input[i].cells, "")
		for _, c := range w.Calls {
			want += model(t, env, c, input[start:end], i-start)
		}
		if got[i] != want {
			t.Fatalf("row %d of %d, in %d bytes, of %+v:\n got %s\nwant %s", i, n, memory, w.Calls, got[i], want)
		}
	}
}

// series returns a window over rows of a partition, a rising number, and a scattered one.
func series(t testing.TB, n, partitions, memory int, calls ...Call) (*Window, *order.Reader) {
	terms := []order.Term{{Type: numberType}}
	w := &Window{Partition: terms, Order: terms, Types: slices.Repeat([]vector.Type{numberType}, 3), Calls: calls}
	var text []byte
	for i := range n {
		text = fmt.Appendf(text, "%d|%d|%d|", i%partitions, i, i*7919%100003)
	}
	return w, sortRows(t, w, memory, string(text))
}

func over(name string, column int, from, to Bound) Call {
	call := aggregate.Call{Name: name, Args: []int{column}, Filter: aggregate.NoFilter, Constant: "0.5"}
	call.Types = []vector.Type{numberType}
	return Call{Call: call, Count: 1, Frame: Frame{From: from, To: to}}
}

var (
	fromStart = Bound{Kind: syntax.UnboundedPreceding}
	current   = Bound{Kind: syntax.CurrentRow}
	toEnd     = Bound{Kind: syntax.UnboundedFollowing}
)

func preceding(rows int64) Bound { return Bound{Kind: syntax.Preceding, Rows: rows} }

func distinct(c Call) Call {
	c.Distinct = true
	return c
}

func TestAPartitionFarLargerThanMemory(t *testing.T) {
	const n, reach, memory = 200_000, 150_000, 1 << 20
	w, sorted := series(t, n, 1, memory, over("min", 1, preceding(reach), current), over("sum", 1, current, toEnd),
		distinct(over("count", 2, fromStart, current)))
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before, i := heap(), int64(0)
	check(t, w.Run(newEnv(t, memory), sorted, func(b *vector.Batch) error {
		for row := range b.Rows {
			got := [...]int64{b.Columns[3].Ints[row], b.Columns[4].Ints[row], b.Columns[5].Ints[row]}
			if want := [...]int64{max(i-reach, 0), (n - i) * (n - 1 + i) / 2, min(i+1, 100003)}; got != want {
				t.Fatalf("row %d has %v, want %v", i, got, want)
			}
			i++
			if i%40_000 == 0 && heap()-before > memory {
				t.Fatalf("the heap has grown by %d bytes at row %d", heap()-before, i)
			}
		}
		return nil
	}))
	if i != n {
		t.Errorf("got %d rows, want %d", i, n)
	}
}

func TestRunEndsWithTheErrorOfEmitOrOfTheMeter(t *testing.T) {
	w, sorted := series(t, 2000, 3, 1<<20, distinct(over("median", 2, preceding(2), current)))
	cause := errors.New("enough")
	if err := w.Run(newEnv(t, 1<<20), sorted.Clone(), func(*vector.Batch) error { return cause }); err != cause {
		t.Errorf("got %v from a failing emit", err)
	}
	env, batches := newEnv(t, 1<<20), 0
	err := w.Run(env, sorted, func(*vector.Batch) error {
		env.Meter.Stop(cause)
		batches++
		return nil
	})
	if !errors.Is(err, cause) || batches != 1 {
		t.Errorf("got %v after %d batches from a stopped meter", err, batches)
	}
}

func BenchmarkRun(b *testing.B) {
	const n = 2_000_000
	running := over("sum", 2, fromStart, current)
	running.Frame.IsRange = true
	for _, memory := range []int{1 << 30, 16 << 20} {
		w, sorted := series(b, n, n/100, memory)
		b.Run(fmt.Sprintf("%dMiB/reading", memory>>20), func(b *testing.B) {
			for b.Loop() {
				for reader, ok := sorted.Clone(), true; ok; {
					_, ok = reader.Next()
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/row")
		})
		for _, c := range []Call{
			over("row_number", 2, fromStart, current), over("lag", 2, fromStart, current), running,
			over("avg", 2, preceding(6), current), over("max", 2, preceding(6), current),
			over("min", 2, fromStart, toEnd), over("stddev", 2, preceding(6), current),
			distinct(over("count", 2, fromStart, current)),
		} {
			b.Run(fmt.Sprintf("%dMiB/%s", memory>>20, c.Name), func(b *testing.B) {
				w.Calls = []Call{c}
				for b.Loop() {
					check(b, w.Run(newEnv(b, memory), sorted.Clone(), func(*vector.Batch) error { return nil }))
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/row")
			})
		}
	}
}
