package exec

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"mapreduce/mr/internal/base/progress"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/sql/expr"
	"mapreduce/mr/internal/sql/kernel"
	"mapreduce/mr/internal/sql/logical"
	"mapreduce/mr/internal/sql/order"
	"mapreduce/mr/internal/sql/rows"
	"mapreduce/mr/internal/sql/vector"
	"mapreduce/mr/internal/task/job"
)

// An entry is a row of two numbers.
type entry struct{ key, value int }

var (
	aNumber    = vector.Computed(vector.Number)
	entryTypes = []vector.Type{aNumber, aNumber}
)

func (e entry) String() string { return fmt.Sprintf("%d|%d|", e.key, e.value) }

func linesOf(entries []entry) (lines []string) {
	for _, e := range entries {
		lines = append(lines, e.String())
	}
	return lines
}

func textOf(entries []entry) string { return strings.Join(linesOf(entries), "") }

// randomEntries gives about half of its entries the key 0.
func randomEntries(r *rand.Rand, count, keys int) (entries []entry) {
	for range count {
		entries = append(entries, entry{r.IntN(2) * r.IntN(keys), r.IntN(1000)})
	}
	return entries
}

func newTask(t *testing.T, memory int) *task {
	attempt := &job.Attempt{Meter: progress.NewMeter(), TempPrefix: t.TempDir() + "/task"}
	made := &task{Fragment: &Fragment{Memory: memory}, attempt: attempt, env: kernel.Env{Zone: time.UTC}}
	t.Cleanup(func() {
		var err error
		if made.close(&err); err != nil {
			t.Error(err)
		}
	})
	return made
}

// addSide gives a task some entries as the output of an earlier step.
func addSide(t *testing.T, to *task, entries []entry) Stored {
	path, text := t.TempDir()+"/side", ""
	if entries != nil {
		text = storedPrefix + textOf(entries) + "\n"
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	listing, err := new(input.Lister).List(t.Context(), []string{path})
	if err != nil {
		t.Fatal(err)
	}
	for i, file := range listing.Files {
		piece := input.Piece{File: &listing.Files[i], End: file.Size}
		reader := input.Reader{Piece: piece, Store: input.Disk{}, Meter: to.attempt.Meter}
		to.attempt.Sides = append(to.attempt.Sides, reader)
	}
	return Stored{Types: entryTypes, Wanted: []int{0}, Rows: int64(len(entries)), Bytes: int64(len(text))}
}

// collect returns a consumer that adds the text of each row to a list.
func collect(lines *[]string) consumer {
	return inlet(func(b *vector.Batch) error {
		var cells rows.Encoder
		cells.Encode(b.Columns, b.Rows)
		for row := range b.Rows {
			*lines = append(*lines, strings.Clone(cells.Row(row)))
		}
		return nil
	})
}

// through returns the rows that an operator makes of some text.
func through(t *testing.T, in *task, operator Operator, types []vector.Type, text string) (lines []string) {
	first, err := operator.open(in, collect(&lines))
	decoder := rows.NewDecoder(types, rows.Span(0, len(types)))
	decoder.Load(text)
	for b := decoder.Next(); b != nil && err == nil; b = decoder.Next() {
		err = first.push(b)
	}
	if err == nil || err == input.ErrEnough {
		err = first.end()
	}
	if err != nil {
		t.Fatal(err)
	}
	return lines
}

func column(index int) *expr.Expr {
	return &expr.Expr{Op: expr.Column, ID: expr.ColumnID(index), Type: aNumber}
}

// joinByLoops is the definition of each kind of join.
func joinByLoops(kind logical.JoinKind, lefts, rights []entry, matches func(l, r entry) bool) (lines []string) {
	for _, l := range lefts {
		found := 0
		for _, r := range rights {
			if !matches(l, r) {
				continue
			}
			found = 1
			if kind.HasPairs() {
				lines = append(lines, fmt.Sprintf("%v%d|", l, r.value))
			}
		}
		switch {
		case kind == logical.Left && found == 0:
			lines = append(lines, l.String()+rows.Null)
		case kind == logical.Mark:
			lines = append(lines, fmt.Sprintf("%v%d|", l, found))
		case kind == logical.Semi && found == 1, kind == logical.Anti && found == 0:
			lines = append(lines, l.String())
		}
	}
	return lines
}

func joinInReduce(t *testing.T, j *Join, lefts, rights []entry) (lines []string) {
	sorter, err := newTask(t, 1<<20).newSorter(1)
	if err != nil {
		t.Fatal(err)
	}
	loader := order.NewLoader(j.layout(), time.UTC)
	err = cmp.Or(loader.Load(sorter, LeftStream, textOf(lefts)), loader.Load(sorter, RightStream, textOf(rights)))
	if err != nil {
		t.Fatal(err)
	}
	sorted, err := sorter.Sort()
	if err == nil {
		const tooLittleForKeyZero = 1 << 10
		err = j.reduce(newTask(t, tooLittleForKeyZero), sorted, collect(&lines))
	}
	if err != nil {
		t.Fatal(err)
	}
	return lines
}

func TestBothWaysOfJoiningAgreeWithNestedLoops(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	isLess := new(expr.Builder).Call("<", expr.Place{}, column(1), column(2))
	for _, kind := range []logical.JoinKind{logical.Inner, logical.Left, logical.Semi, logical.Anti, logical.Mark} {
		for i, sizes := range [][2]int{{0, 5}, {5, 0}, {vector.MaxRows + 50, 40}, {vector.MaxRows + 50, 40}} {
			lefts, rights := randomEntries(r, sizes[0], 30), randomEntries(r, sizes[1], 20)
			j := Join{Kind: kind, Keys: 1, Left: entryTypes, Right: entryTypes, Output: []int{0, 1, 2}}
			if kind == logical.Semi || kind == logical.Anti {
				j.Output = j.Output[:2]
			}
			if i%2 == 1 {
				j.Conditions = []*expr.Expr{isLess}
			}
			want := joinByLoops(kind, lefts, rights, func(l, r entry) bool {
				return l.key == r.key && (j.Conditions == nil || l.value < r.value)
			})
			in := newTask(t, 1<<20)
			probe := &Probe{Join: j, Side: addSide(t, in, rights)}
			if got := through(t, in, probe, entryTypes, textOf(lefts)); !slices.Equal(got, want) {
				t.Errorf("kind %d, case %d: the probe's %d rows are not the %d wanted", kind, i, len(got), len(want))
			}
			got := joinInReduce(t, &j, lefts, rights)
			slices.Sort(got)
			slices.Sort(want)
			if !slices.Equal(got, want) {
				t.Errorf("kind %d, case %d: the reduce's %d rows are not the %d wanted", kind, i, len(got), len(want))
			}
		}
	}
}

func TestAKeyFilterKeepsEveryMatchAndFewOtherRows(t *testing.T) {
	var all, tenth []entry
	for key := range 3000 {
		all = append(all, entry{key: key})
		if key%10 == 0 {
			tenth = append(tenth, entry{key: key})
		}
	}
	in := newTask(t, 1<<20)
	filter := &KeyFilter{Keys: []*expr.Expr{column(0)}, Side: addSide(t, in, tenth), Size: 4 << 10}
	got := through(t, in, filter, entryTypes, textOf(all))
	if len(got) > len(all)/2 {
		t.Errorf("%d rows were kept", len(got))
	}
	for _, line := range linesOf(tenth) {
		if !slices.Contains(got, line) {
			t.Errorf("the row %s was dropped", line)
		}
	}
}

func TestTopKeepsTheRowsThatAStableSortPutsFirst(t *testing.T) {
	entries := randomEntries(rand.New(rand.NewPCG(3, 4)), 4*vector.MaxRows, 20)
	sorted := slices.Clone(entries)
	slices.SortStableFunc(sorted, func(x, y entry) int { return y.key - x.key })
	for _, count := range []int{0, 1, 100, vector.MaxRows + 1, len(entries) + 1} {
		top := &Top{Sort{Terms: []order.Term{{Type: aNumber, Descending: true}}, Types: entryTypes}, int64(count)}
		got := through(t, newTask(t, 1<<20), top, entryTypes, textOf(entries))
		if !slices.Equal(got, linesOf(sorted[:min(count, len(sorted))])) {
			t.Errorf("the first %d rows are wrong", count)
		}
	}
}

func TestLimitCountsAcrossBatches(t *testing.T) {
	entries := randomEntries(rand.New(rand.NewPCG(5, 6)), 3*vector.MaxRows, 20)
	for _, l := range []Limit{{0, 0}, {3, 2}, {2, vector.MaxRows - 1}, {vector.MaxRows, vector.MaxRows}, {5, 1 << 20}} {
		want := entries[min(int(l.Offset), len(entries)):min(int(l.Offset+l.Count), len(entries))]
		if got := through(t, newTask(t, 1<<20), &l, entryTypes, textOf(entries)); !slices.Equal(got, linesOf(want)) {
			t.Errorf("%+v gave %d rows, which are not the %d wanted", l, len(got), len(want))
		}
	}
}

func TestUnnestPadsTheShorterListAndCutsALongOneIntoBatches(t *testing.T) {
	list := vector.Computed(vector.JSON)
	text := `1|["a","b"]|["c"]|2|[]|[]|3|[]|["d"` + strings.Repeat(`,"d"`, 2*vector.MaxRows) + "]|"
	want := append([]string{"1|a|c|", "1|b|~0|"}, slices.Repeat([]string{"3|~0|d|"}, 2*vector.MaxRows+1)...)
	got := through(t, newTask(t, 1<<20), &Unnest{Lists: 2}, []vector.Type{aNumber, list, list}, text)
	if !slices.Equal(got, want) {
		t.Errorf("there are %d rows, which start with %q", len(got), got[:min(len(got), 4)])
	}
}
