package sql

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"mapreduce/mr/internal/core/coordinator"
	"mapreduce/mr/internal/data/output"
	"mapreduce/mr/internal/data/shuffle"
	"mapreduce/mr/internal/sql/aggregate"
	"mapreduce/mr/internal/sql/kernel"
	"mapreduce/mr/internal/sql/table"
	"mapreduce/mr/internal/sql/window"
	"mapreduce/mr/internal/state/plan"
	"mapreduce/mr/internal/state/status"
	"mapreduce/mr/internal/task/task"
)

var isThorough = flag.Bool("thorough", false, "run each logic test and the report in every way, and in DuckDB too")

// answer returns what a query prints. A tight run has tiny splits and the least memory, so that samples are wrong,
// joins are shuffled, and everything is merged and spilled.
func answer(text string, inputs []string, tight bool, change func(*Config)) (string, error) {
	var out strings.Builder
	c := Config{Text: text, Memory: 8 << 20, Stdout: &out}
	c.Job.Inputs, c.Job.Console, c.Job.Reduces, c.Workers = inputs, status.NewConsole(io.Discard, true), 1, 2
	if tight {
		c.Memory, c.Job.Options = shuffle.MinMemory, plan.Options{Options: task.Options{Reduces: 3}, Split: 7}
	}
	c.Coordinator = coordinator.Config{Policy: coordinator.DefaultPolicy, Console: c.Job.Console}
	change(&c)
	err := Run(context.Background(), c)
	return out.String(), err
}

// A logicCase is one query of a file in testdata. Such a file is sections, which start with "--" and a word:
//
//	-- table NAME      a file's text; the queries after it read these files, until a table follows a query
//	-- query [FLAGS]   each flag is a format, skip-bad, or one such as tz=Europe/Berlin
//	-- answer          all that the query prints, or
//	-- error           the ends of lines that its error must have
//	-- notes           all that it says on standard error, which is otherwise nothing
//	-- values [FLAGS]  lines of "EXPRESSION => JSON", or of "EXPRESSION => fails: CAUSE"
type logicCase struct {
	inputs             []string
	query, flags       string
	want, cause, notes string
}

// sharedClaim, in a logic file's heading, has DuckDB check the file's answers where it is installed.
const sharedClaim = "DuckDB gives the same answers."

// forEachLogicFile runs a test on the cases of each file whose heading has some text. The test starts in a folder
// that has the tables.
func forEachLogicFile(t *testing.T, heading string, test func(*testing.T, []logicCase)) {
	paths, _ := filepath.Glob("testdata/*.txt")
	if len(paths) == 0 {
		t.Fatal("no logic tests were found")
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if sections := strings.Split("\n"+string(text), "\n-- "); strings.Contains(sections[0], heading) {
			t.Run(filepath.Base(path), func(t *testing.T) {
				t.Chdir(t.TempDir())
				test(t, readCases(t, sections[1:]))
			})
		}
	}
}

func readCases(t *testing.T, sections []string) (cases []logicCase) {
	var inputs []string
	var last string
	for _, section := range sections {
		heading, body, _ := strings.Cut(section, "\n")
		kind, operand, _ := strings.Cut(heading, " ")
		body = strings.TrimRight(body, "\n")
		if body != "" {
			body += "\n"
		}
		switch kind {
		case "table":
			if last != kind {
				inputs = nil
			}
			if _, err := os.Stat(operand); err == nil {
				t.Fatal("two tables are called", operand)
			}
			inputs = append(inputs, save(t, operand, body))
		case "query":
			cases = append(cases, logicCase{inputs: inputs, query: strings.TrimSpace(body), flags: operand})
		case "answer":
			cases[len(cases)-1].want = body
		case "error":
			cases[len(cases)-1].cause = body
		case "notes":
			cases[len(cases)-1].notes = body
		case "values":
			cases = append(cases, readValues(body, operand)...)
		default:
			t.Fatal("there is no section", kind)
		}
		last = kind
	}
	return cases
}

// readValues puts several expressions in each query, since a query costs far more than a constant.
func readValues(lines, flags string) (cases []logicCase) {
	var items, members []string
	for line := range strings.Lines(lines) {
		expression, result, _ := strings.Cut(strings.TrimSpace(line), " => ")
		if cause, fails := strings.CutPrefix(result, "fails: "); fails {
			cases = append(cases, logicCase{query: "select " + expression, flags: flags, cause: cause + "\n"})
			continue
		}
		name := fmt.Sprint("x", len(items))
		items, members = append(items, expression+" as "+name), append(members, `"`+name+`":`+result)
	}
	for start := 0; start < len(items); start += 10 {
		end := min(start+10, len(items))
		query, want := "select "+strings.Join(items[start:end], ",\n"), "{"+strings.Join(members[start:end], ",")+"}\n"
		cases = append(cases, logicCase{query: query, flags: "jsonl " + flags, want: want})
	}
	return cases
}

func (l logicCase) setFlags(t *testing.T, c *Config) {
	for flag := range strings.FieldsSeq(l.flags) {
		switch name, value, hasValue := strings.Cut(flag, "="); {
		case flag == "skip-bad":
			c.Job.SkipBad = 5
		case !hasValue:
			c.Job.Format = output.Format(flag)
		default:
			if err := c.Job.Reading.Set(name, value); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestLogic(t *testing.T) {
	forEachLogicFile(t, "", func(t *testing.T, cases []logicCase) {
		for i, l := range cases {
			isTight := l.inputs != nil && i%3 == 0
			l.check(t, isTight)
			if l.inputs != nil && *isThorough {
				l.check(t, !isTight)
			}
		}
	})
}

func (l logicCase) check(t *testing.T, tight bool) {
	var notes strings.Builder
	got, err := answer(l.query, l.inputs, tight, func(c *Config) {
		c.Job.Console = status.NewConsole(&notes, true)
		c.Job.Split *= int64(len(l.inputs) * len(l.inputs)) // Joins have many steps, each with a map for every split.
		if l.cause != "" {
			c.Workers = 1 // Otherwise any of several bad records might be met first.
		}
		l.setFlags(t, c)
	})
	if l.cause == "" && (err != nil || got != l.want || notes.String() != l.notes) {
		t.Errorf("%s\n(tight: %v) gave %v\n%s%s\nwant\n%s%s", l.query, tight, err, got, &notes, l.want, l.notes)
	}
	for line := range strings.Lines(l.cause) {
		if err == nil || got != "" || !strings.Contains(err.Error()+"\n", line) {
			t.Errorf("%s\n(tight: %v) gave %q and the error\n%v\nwhich lacks a line that ends\n%s",
				l.query, tight, got, err, line)
		}
	}
}

func TestDuckDBConfirmsTheLogicFiles(t *testing.T) {
	if !*isThorough {
		t.Skip("this needs -thorough")
	}
	needDuckDB(t)
	forEachLogicFile(t, sharedClaim, func(t *testing.T, cases []logicCase) {
		trials := map[string][]logicCase{}
		for _, l := range cases {
			var c Config
			l.setFlags(t, &c)
			trials[c.Job.Reading.Zone] = append(trials[c.Job.Reading.Zone], l)
		}
		for zone, cases := range trials {
			c := newComparison(t, trial{zone: zone})
			for _, l := range cases {
				c.queries = append(c.queries, l.query)
				for _, path := range l.inputs {
					c.addFile(table.NameOf(path), path)
				}
			}
			for i, want := range c.askDuckDB("", c.queries) {
				if fails := cases[i].cause != ""; fails != (want == nil) {
					t.Errorf("%s\nfails here: %v, and in DuckDB: %v", cases[i].query, fails, !fails)
				} else if !fails {
					c.check(cases[i].query, ways[0], want)
				}
			}
		}
	})
}

func TestEveryFunctionIsInALogicFile(t *testing.T) {
	var all strings.Builder
	forEachLogicFile(t, "", func(_ *testing.T, cases []logicCase) {
		for _, l := range cases {
			if l.cause == "" {
				all.WriteString(l.query + "\n")
			}
		}
	})
	for _, name := range functionsNotIn(all.String()) {
		t.Errorf("no logic test calls %s", name)
	}
}

// functionsNotIn returns the functions that a text calls by none of their names.
func functionsNotIn(text string) (missing []string) {
	var functions [][]string
	for _, f := range kernel.All() {
		if f.About != "" {
			functions = append(functions, f.Names)
		}
	}
	for _, f := range aggregate.Functions {
		functions = append(functions, f.Names)
	}
	for _, f := range window.Functions {
		functions = append(functions, []string{f.Name})
	}
	for _, names := range functions {
		if !regexp.MustCompile(`\b(` + strings.Join(names, "|") + `)\(`).MatchString(text) {
			missing = append(missing, names[0])
		}
	}
	return missing
}
