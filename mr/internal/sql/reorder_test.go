package sql

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"mapreduce/mr/internal/data/output"
)

var reorderings = flag.Int("reorderings", 12, "how many generated queries to run on rows in several orders")

// lateColumns are columns whose type shows only in one row. That row has an odd value, and the others have usual ones.
var lateColumns = []struct{ usual, odd []string }{
	{
		[]string{"9", "10", "-3", "1", "1.50", "1.5", ""},
		[]string{"x", "NA", "007", "1e3", "1,200", "2026-01-05", "true", "nan"},
	},
	{[]string{"0", "1"}, []string{"true", "2", "t"}},
	{
		[]string{"2026-01-05", "2025-12-31", "5 Jan 2026", ""},
		[]string{"2026-01-05T00:30:00+01:00", "soon", "NA", "7", "05/01/2026"},
	},
	{
		[]string{"2026-01-05T09:00:00Z", "2026-01-05T10:00:00+02:00", "2026-01-05 09:00:00"},
		[]string{"2026-01-05", "x", "-"},
	},
	{[]string{"02/01/2026", "01/02/2026", "03/01/2026"}, []string{"13/12/2025", "12/13/2025", "x"}},
	{[]string{"true", "false", "True", ""}, []string{"maybe", "1", "NA"}},
	{[]string{"[1,2]", "[]", `{"k":1}`, ""}, []string{"x", "3", "[1"}},
	{[]string{""}, []string{"5", "2026-01-05", "2026-01-05 10:00", "x", "true", "[1]", "NA", "01/02/2026"}},
	{[]string{"NA", "-", ""}, []string{"5", "2026-01-05", "x"}},
	{[]string{"a", "7", "07", "7.0"}, []string{"2026-01-05", "b"}},
}

// A lateTable has the columns id, k, a and b. The types of a and b show only in its last row.
type lateTable struct {
	rows   [][]string
	isJSON bool
}

func (g generator) lateTable() lateTable {
	const rows = 12
	table := lateTable{isJSON: g.oneIn(3)}
	a := lateColumns[g.IntN(len(lateColumns))]
	b := a
	if g.oneIn(2) {
		b = lateColumns[g.IntN(len(lateColumns))]
	}
	for id := range rows {
		row := []string{strconv.Itoa(id), g.pick("1", "2"), g.pick(a.usual...), g.pick(b.usual...)}
		table.rows = append(table.rows, row)
	}
	last := table.rows[rows-1]
	last[2] = g.pick(a.odd...)
	if g.oneIn(2) {
		last[3] = g.pick(b.odd...)
	}
	return table
}

// saveRows writes some of the table's rows as a file of a folder. In JSON an empty cell is a missing field.
func (l lateTable) saveRows(t *testing.T, dir string, part int, rows [][]string) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	f := fixture{fields: []field{{name: "id"}, {name: "k"}, {name: "a"}, {name: "b"}}, rows: rows}
	if !l.isJSON {
		save(t, filepath.Join(dir, fmt.Sprint(part, ".csv")), f.csv())
		return
	}
	var text strings.Builder
	for _, row := range rows {
		var members []string
		for i, cell := range row {
			if cell != "" && !json.Valid([]byte(cell)) {
				cell = strconv.Quote(cell)
			}
			if cell != "" {
				members = append(members, strconv.Quote(f.fields[i].name)+":"+cell)
			}
		}
		text.WriteString("{" + strings.Join(members, ",") + "}\n")
	}
	save(t, filepath.Join(dir, fmt.Sprint(part, ".jsonl")), text.String())
}

// An outcome is a query's lines, sorted, or its failure.
type outcome struct {
	lines []string
	err   error
}

func (o outcome) equals(other outcome) bool {
	return (o.err == nil) == (other.err == nil) && (o.err != nil || slices.Equal(o.lines, other.lines))
}

// outcomeOf runs a query of the table t, which is a folder. A small split makes the sample of its rows small too. If
// outputDir is set, the query updates the result there.
func outcomeOf(query, dir string, format output.Format, split int64, outputDir string) outcome {
	var kept strings.Builder
	printed, err := answer(query, nil, false, func(c *Config) {
		c.Tables, c.Job.Format, c.Job.Split = map[string][]string{"t": {dir}}, format, split
		if outputDir != "" {
			c.Job.OutputDir, c.Job.Update, c.Job.Stdout, c.Job.Disk.Volatile = outputDir, true, &kept, true
		}
	})
	return outcome{slices.Sorted(strings.Lines(printed + kept.String())), err}
}

func TestTheOrderOfRowsAndFilesChangesNoAnswerAndNoError(t *testing.T) {
	const smallSplit = 60
	rules := loadGrammar(t, "untyped")
	var answered atomic.Int64
	t.Cleanup(func() {
		t.Logf("%d of %d queries had an answer", answered.Load(), *reorderings)
		if answered.Load() < int64(*reorderings)/2 {
			t.Error("too few queries had an answer")
		}
	})
	for seed := *firstSeed; seed < *firstSeed+*reorderings; seed++ {
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
			t.Parallel()
			g, dir := newGenerator(seed, 2), t.TempDir()
			table, format := g.lateTable(), output.Format(g.pick("csv", "csv", "jsonl"))
			query := rules.expand(g, "<query>", 1, func(name string) string { panic("no rule for " + name) })
			last := len(table.rows) - 1

			table.saveRows(t, dir+"/written", 0, table.rows)
			want := outcomeOf(query, dir+"/written", format, 0, "")
			if want.err == nil {
				answered.Add(1)
			}
			check := func(how string, got outcome) {
				if !got.equals(want) {
					t.Fatalf("%s\nof %q (JSON: %v)\n%s gave\n%q, %v\nbut with all rows in the sample it gave\n%q, %v",
						query, table.rows, table.isJSON, how, got.lines, got.err, want.lines, want.err)
				}
			}
			check("with the odd row last", outcomeOf(query, dir+"/written", format, smallSplit, ""))

			shuffled := slices.Clone(table.rows)
			g.Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
			for part, rows := range slices.Collect(slices.Chunk(shuffled, 2+g.IntN(6))) {
				table.saveRows(t, dir+"/shuffled", part, rows)
			}
			check("shuffled into several files", outcomeOf(query, dir+"/shuffled", format, smallSplit, ""))

			table.saveRows(t, dir+"/growing", 0, table.rows[:last])
			outcomeOf(query, dir+"/growing", format, smallSplit, dir+"/out") // It may well fail, for lack of that row.
			table.saveRows(t, dir+"/growing", 1, table.rows[last:])
			check("updated with the odd row", outcomeOf(query, dir+"/growing", format, smallSplit, dir+"/out"))
		})
	}
}
