package sql

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/data/record"
)

var tables = flag.Int("tables", 20, "how many random tables each property of tables is tried on")

// forEachSeed runs a property with a generator and a folder of its own.
func forEachSeed(t *testing.T, property func(t *testing.T, g generator, dir string)) {
	for seed := range *tables {
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
			t.Parallel()
			property(t, generator{rand.New(rand.NewPCG(uint64(seed), 1))}, t.TempDir())
		})
	}
}

func save(t *testing.T, path, text string) string {
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// rowsOf returns each row of an answer with its cells in brackets, where NULL is nothing.
func (g generator) rowsOf(query, input string) (rows string, err error) {
	text, err := answer(query, []string{input}, false, func(c *Config) { c.Job.Format, c.Job.Split = output.JSONL, 20+g.Int64N(200) })
	for line := range strings.Lines(text) {
		var cells []string
		decoder := json.NewDecoder(strings.NewReader(line))
		_, _ = decoder.Token() // the opening brace
		for decoder.More() {
			var value json.RawMessage
			_, _ = decoder.Token() // the name
			if err := decoder.Decode(&value); err != nil {
				return "", err
			}
			cell := ""
			if json.Unmarshal(value, &cell) != nil { // It is a number, a boolean or nested.
				cell = string(value)
			}
			cells = append(cells, cell)
		}
		rows += fmt.Sprintf("%q\n", cells)
	}
	return rows, err
}

// A savedTable is one as somebody might have saved it. Its first column holds whole numbers.
type savedTable struct {
	text      string
	rows      [][]string
	names     []string // as a query knows them
	isDamaged bool     // a row has too many or too few fields
}

func (g generator) savedTable() (s savedTable) {
	width, delimiter, end := 2+g.IntN(4), g.pick(",", ",", ";", "\t", "|"), g.pick("\n", "\r\n")
	header := []string{"n", "name", "city", "post", "email"}[:width]
	if width > 2 && g.IntN(3) == 0 {
		header[1+g.IntN(width-2)] = g.pick("", header[width-1])
	}
	quotesAll := g.IntN(5) == 0
	line := func(cells []string) string {
		quoted := slices.Clone(cells)
		for i, cell := range cells {
			if quotesAll || strings.Contains(cell, delimiter) {
				quoted[i] = `"` + cell + `"`
			}
		}
		return strings.Join(quoted, delimiter) + end
	}
	s.names = record.UniqueNames(header)
	if g.IntN(4) == 0 {
		s.names = record.UniqueNames(make([]string, width))
	} else {
		padding := strings.Repeat(delimiter, width-1)
		s.text = g.pick("", "", "\ufeff", "Orders"+end, "Orders, first week"+end+end, "Orders"+padding+end+padding+end, "Account"+delimiter+"DE 12"+end+"Printed on Monday"+end+end)
		s.text += line(header)
	}
	for i := range 1 + g.IntN(12) {
		row := []string{fmt.Sprint(g.IntN(500))}
		for range width - 1 {
			row = append(row, g.pick("ann", "Oslo", "", "name", "post", "email", "n", "a b", "x;y", "Lee, Ann", "7"))
		}
		s.rows = append(s.rows, row)
		switch ragged := g.IntN(25); {
		case ragged == 0 && i > 0:
			row, s.isDamaged = append(row[:width:width], "more"), true
		case ragged == 1 && i > 0:
			row, s.isDamaged = row[:width-1], true
		}
		s.text += line(row) + g.pick("", "", "", "", "", "", "", "", end)
	}
	return s
}

func TestEveryQuerySeesATablesRowsOrNoneDoes(t *testing.T) {
	var read atomic.Int64
	t.Cleanup(func() {
		if read.Load() < int64(*tables)/2 {
			t.Errorf("only %d tables were read", read.Load())
		}
	})
	forEachSeed(t, func(t *testing.T, g generator, dir string) {
		s := g.savedTable()
		path, column := save(t, dir+"/table", s.text), 1+g.IntN(len(s.names)-1)
		var all, one string
		sum := 0
		for _, row := range s.rows {
			n, _ := strconv.Atoi(row[0])
			all, one, sum = all+fmt.Sprintf("%q\n", row), one+fmt.Sprintf("%q\n", row[column:column+1]), sum+n
		}
		wants := [][2]string{
			{"select count(*)", fmt.Sprintf(`["%d"]`+"\n", len(s.rows))}, {"select *", all},
			{"select sum(" + s.names[0] + ")", fmt.Sprintf(`["%d"]`+"\n", sum)}, {"select " + s.names[column], one},
		}
		var refusals []error
		for _, want := range wants {
			if got, err := g.rowsOf(want[0], path); err != nil {
				refusals = append(refusals, err)
			} else if got != want[1] || s.isDamaged {
				t.Fatalf("%s of\n%s\ngave\n%swant\n%s(damaged: %v)", want[0], s.text, got, want[1], s.isDamaged)
			}
		}
		// Only what is refused as ambiguous may be settled by the names in a query.
		isAmbiguous := len(refusals) >= 2 && strings.Contains(refusals[0].Error(), "ambiguous")
		if len(refusals) == 0 {
			read.Add(1)
		} else if !s.isDamaged && !isAmbiguous {
			t.Fatalf("%d queries refused\n%s\n%v", len(refusals), s.text, refusals[0])
		}
	})
}

// awkwardTexts are cells and names that a reader could take for something else.
var awkwardTexts = []string{
	"a", "a", "k", "k", "7", "true", "2019", "2026-01-05", "", " ", " a", "a ", "a,b", "a;b", "a|b", "a, b", `"q"`, `"`, `5" disk`, `""`, "#", "=1+1", "'=1", "-", "-5",
	"\ufeffa", "{}", `{"a":1}`, "[1]", "NA", `\"`, "é", `c - - [02/Jan/2026:10:00:00 +0100] "-" 200 1`, "a\tb", "\t", "a\nb", "a\r\n\r\nb", "a\tb\nc\td\ne\tf",
}

func TestATableThatIsWrittenComesBackAsTheSameRows(t *testing.T) {
	forEachSeed(t, func(t *testing.T, g generator, dir string) {
		format := output.Format(g.pick("csv", "csv", "excel", "tsv", "tsv", "jsonl"))
		texts := []string{g.pick(awkwardTexts...), g.pick(awkwardTexts...), g.pick(awkwardTexts...)} // So few often meet.
		if format == output.TSV {
			texts = slices.DeleteFunc(append(texts, "a"), func(text string) bool { return strings.ContainsAny(text, "\t\n") })
		}
		var items []string
		for i := range 1 + g.IntN(3) {
			name := cmp.Or(strings.TrimSpace(g.pick(texts...)), "k")
			items = append(items, fmt.Sprintf(`f%d as "%s"`, i, strings.ReplaceAll(name, `"`, `""`)))
		}
		var source strings.Builder
		for range 1 + g.IntN(6) {
			row := map[string]*string{"f0": nil, "f1": nil, "f2": nil}
			for i := range len(row) {
				if g.IntN(4) > 0 {
					row[fmt.Sprint("f", i)] = new(g.pick(texts...))
				}
			}
			if err := json.NewEncoder(&source).Encode(row); err != nil {
				t.Fatal(err)
			}
		}
		query, input := "select "+strings.Join(items, ", ")+" order by f0, f1, f2", save(t, dir+"/source", source.String())
		want, wantErr := g.rowsOf(query, input)
		printed, printErr := answer(query, []string{input}, false, func(c *Config) { c.Job.Format = format })
		_, err := answer(query, []string{input}, false, func(c *Config) { c.Job.Format, c.Job.OutputDir, c.Job.Reduces = format, dir+"/out", 3 })
		if err := errors.Join(wantErr, printErr, err); err != nil {
			t.Fatal(err)
		}
		// Only a file's name can tell one column under a bare name from lines of text.
		path := dir + "/printed"
		if len(items) == 1 && format != output.JSONL && !strings.HasPrefix(strings.TrimPrefix(printed, "\ufeff"), `"`) {
			path += ".csv"
		}
		for _, written := range []string{save(t, path, printed), dir + "/out"} {
			if got, err := g.rowsOf("select *", written); got != want || err != nil {
				t.Fatalf("as %s, in %s:\n%s\ncame back as\n%s(%v), want\n%s", format, filepath.Base(written), printed, got, err, want)
			}
		}
	})
}
