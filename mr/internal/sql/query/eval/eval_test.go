package eval

import (
	"slices"
	"strings"
	"testing"

	"mapreduce/mr/internal/data/record"
	"mapreduce/mr/internal/sql/query/syntax"
	"mapreduce/mr/internal/sql/query/value"
)

// compile returns an expression over a table with one column, which any name refers to.
func compile(text string, cells ...string) (e *Expr, err error) {
	column := record.Column{Text: cells, Kinds: make([]record.Kind, len(cells))}
	batch := &record.Batch{Layout: &record.Layout{}, Rows: len(cells), Columns: []record.Column{column}}
	env := &Env{Query: "SELECT " + text, Batch: batch}
	s, err := syntax.Parse(env.Query)
	if err != nil {
		return nil, err
	}
	err = syntax.Catch(env.Query, func() {
		e = env.Compile(s.Items[0].Expr, func(node *syntax.Expr) *Expr {
			if node.Kind == syntax.Column {
				return env.Column(node, 0)
			}
			return nil
		})
	})
	return e, err
}

func TestValues(t *testing.T) {
	for text, want := range map[string]string{
		"0.1 + 0.2":                         "0.3",
		"7 / 2":                             "3.5",
		"-7 % 2":                            "-1",
		"7 % 0":                             "NULL",
		"round(-2.5) || round(1250, -2)":    "-31300",
		"NULL AND false":                    "false",
		"NULL OR true":                      "true",
		"1 NOT IN (2, NULL)":                "NULL",
		"'a' || NULL":                       "NULL",
		"coalesce(NULL, 2, 3)":              "2",
		"CASE NULL WHEN NULL THEN 1 END":    "NULL",
		"substr('héllo', 2, 2)":             "él",
		"substr('hello', 0, 2)":             "h",
		"substr('hello', -1, -2)":           "ll",
		"split_part('a,b,c', ',', -1)":      "c",
		"split_part('a,b,c', ',', -4)":      "",
		"replace('ab', '', 'x')":            "ab",
		"upper('é\xff')":                    "É\xff",
		"regexp_extract('a12', '(\\d)', 1)": "1",
		"'aébab' LIKE 'a_%ab'":              "true",
		"'abc' LIKE '%b'":                   "false",
		"'' LIKE '%%'":                      "true",
	} {
		e, err := compile(text)
		if err != nil {
			t.Fatal(err)
		}
		got := e.Cell()
		if got.Form == value.Null {
			got.Text = "NULL"
		}
		if got.Text != want || len(e.env.Faults) > 0 {
			t.Errorf("%s is %q with the faults %v, want %q", text, got.Text, e.env.Faults, want)
		}
	}
}

func TestFilterKeepsTrueRowsAndRecordsFaults(t *testing.T) {
	for _, c := range []struct {
		condition, cells string
		kept, faults     []int
	}{
		{"x > 9", "10|9||n/a", []int{0}, []int{3}},
		{"x > '9'", "10|9||n/a", []int{3}, nil},
		{"x <> 'n/a' AND x > 9", "10|9||n/a", []int{0}, nil},
		{"x IS NULL", "10|9||n/a", []int{2}, nil},
		{"'2026-01-02' > x", "2026-01-02T00:30:00+01:00|2026-01-02", []int{0}, nil},
		{"x * 10 > 0", "1|" + strings.Repeat("9", value.MaxDigits), []int{0}, []int{1}},
	} {
		cells := strings.Split(c.cells, "|")
		e, err := compile(c.condition, cells...)
		if err != nil {
			t.Fatal(err)
		}
		kept := e.Filter([]int{0, 1, 2, 3}[:len(cells)])
		var faults []int
		for _, fault := range e.env.Faults {
			faults = append(faults, fault.Row)
		}
		if !slices.Equal(kept, c.kept) || !slices.Equal(faults, c.faults) {
			t.Errorf("%s keeps %v with faults in %v, want %v and %v", c.condition, kept, faults, c.kept, c.faults)
		}
	}
}

func TestNumbersReadsOnlyTheGivenRows(t *testing.T) {
	e, err := compile("x", "7", "skipped", "-1.50", "", "1e2")
	if err != nil {
		t.Fatal(err)
	}
	got := make([]value.Number, 4)
	e.Numbers([]int{0, 2, 3, 4}, got)
	want := []value.Number{value.Exact(7, 0), value.Exact(-150, 2), value.NullNumber, value.Inexact(100)}
	if !slices.Equal(got, want) || len(e.env.Faults) > 0 {
		t.Errorf("got %v with the faults %v, want %v", got, e.env.Faults, want)
	}
}

func TestMistakesAreFoundBeforeAnyRowIsRead(t *testing.T) {
	for text, want := range map[string]string{
		"true + 1":                  "a number is needed",
		"'a' + 1":                   "a number is needed",
		"NOT 1":                     "a condition is needed",
		"substr(x)":                 "substr(text, start[, length])",
		"lower(*)":                  "* stands only alone",
		"regexp_matches(x, x)":      "single quotes",
		"regexp_extract(x, 'a', 1)": "from 0 to 0",
	} {
		if _, err := compile(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", text, err, want)
		}
	}
}
