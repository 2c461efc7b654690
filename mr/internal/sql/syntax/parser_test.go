package syntax

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
)

// A testCase is a line of a file in testdata, and the indented line after it.
type testCase struct{ input, want string }

func readCases(t testing.TB, name string) []testCase {
	t.Helper()
	content, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	var cases []testCase
	previous := ""
	for line := range strings.SplitSeq(string(content), "\n") {
		if want, indented := strings.CutPrefix(line, "\t"); indented {
			cases = append(cases, testCase{previous, want})
		}
		previous = line
	}
	if len(cases) == 0 {
		t.Fatalf("%s has no cases", name)
	}
	return cases
}

func checkTree(t *testing.T, query, want string) {
	t.Helper()
	s, err := Parse(query)
	if err != nil {
		t.Errorf("%s: %v", query, err)
	} else if got := formatQuery(s.Query); got != want {
		t.Errorf("%s\n got %s\nwant %s", query, got, want)
	}
}

func mustParse(t *testing.T, query string) *Statement {
	t.Helper()
	s, err := Parse(query)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestExpressions(t *testing.T) {
	for _, c := range readCases(t, "expressions.txt") {
		checkTree(t, "select "+c.input, "{"+c.want+"}")
	}
}

func TestQueries(t *testing.T) {
	for _, c := range readCases(t, "queries.txt") {
		checkTree(t, c.input, c.want)
	}
}

func TestMistakes(t *testing.T) {
	for _, c := range readCases(t, "mistakes.txt") {
		before, after, _ := strings.Cut(c.input, "‸")
		_, err := Parse(before + after)
		mistake, _ := errors.AsType[Mistake](err)
		message, place, _ := strings.Cut(string(mistake), "\n")
		if !strings.Contains(message, c.want) || place != PointAt(before+after, len(before)) {
			t.Errorf("%s: got %v\nwant %s", c.input, err, c.want)
		}
	}
}

func TestVerbs(t *testing.T) {
	for _, c := range []struct {
		text string
		verb Verb
		tree string
	}{
		{"select a", Answer, "{a}"},
		{"explain from t", Explain, "{* from t}"},
		{"describe;", Describe, "{*}"},
		{"describe 't.csv'", Describe, "{* from 't.csv'}"},
		{"summarize t", Summarize, "{* from t}"},
		{"summarize select a", Summarize, "{a}"},
	} {
		checkTree(t, c.text, c.tree)
		if got := mustParse(t, c.text).Verb; got != c.verb {
			t.Errorf("%s has the verb %d, want %d", c.text, got, c.verb)
		}
	}
}

func TestMostKeywordsAreAlsoColumns(t *testing.T) {
	const words = `time date timestamp interval user day year count first last filter left right join on using over
		window qualify union except offset fetch with values exists cast any rows range partition cube rollup grouping
		table array columns escape ilike isnull nulls at glob collate pivot natural into leading both symmetric e`
	for word := range strings.FieldsSeq(words) {
		query := "select W, (W), trim(W), W - 1, W x from 'f' where W between W and W group by a, W order by a, W desc"
		tree := "{W W trim(W) (- W 1) W@x from 'f' where (between W W W) group [a W] order a W:desc}"
		checkTree(t, strings.ReplaceAll(query, "W", word), strings.ReplaceAll(tree, "W", word))
	}
	for word := range strings.FieldsSeq("day time first on values fetch at glob pivot into") {
		checkTree(t, fmt.Sprintf("select a %s from 'f'", word), fmt.Sprintf("{a@%s from 'f'}", word))
	}
}

func TestAnExpressionKnowsItsText(t *testing.T) {
	for _, text := range []string{
		"(a + b)", "a.b[1:]", "sum(a) filter (where b) over ()", "a is not null", "interval '3' day", "(select 1)",
		"a not in (from t)", "cast(a as int)", "t.*", "j->>'a'", "a and b and c", "date 'x'",
	} {
		query := "select  " + text + "  from t"
		e := mustParse(t, query).Query.Select.Items[0]
		if got := query[e.Start:e.End]; got != text {
			t.Errorf("%s spans %q", text, got)
		}
	}
}

func TestDepthIsLimited(t *testing.T) {
	for _, c := range []struct{ start, open, middle, close string }{
		{"select ", "(", "1", ")"},
		{"select ", "not ", "a", ""},
		{"select ", "f(", "1", ")"},
		{"select ", "[", "1", "]"},
		{"select ", "", "1", "+1"},
		{"select ", "", "a", "[1]::int->'k'"},
		{"select ", "(select ", "1", ")"},
		{"select ", "f() over (order by ", "1", ")"},
		{"select 1 group by ", "grouping sets (", "a", ")"},
		{"", "(", "select 1", ")"},
		{"", "with a as (", "select 1", ") from a"},
		{"", "", "select 1", " union select 1"},
		{"from ", "(", "a join b on c", ")"},
		{"from ", "(from ", "a", ")"},
	} {
		nested := func(n int) string {
			return c.start + strings.Repeat(c.open, n) + c.middle + strings.Repeat(c.close, n)
		}
		mustParse(t, nested(MaxDepth/4))
		if _, err := Parse(nested(MaxDepth + 2)); err == nil || !strings.Contains(err.Error(), "nested deeper") {
			t.Errorf("%s...: got %v, want it refused for its depth", nested(2), err)
		}
	}
}

func TestLongChainsAreOneLevel(t *testing.T) {
	const n = 15000
	for _, query := range []string{
		"select a in (1" + strings.Repeat(", 1", n) + ")",
		"select a" + strings.Repeat(" and a", n),
		"select a" + strings.Repeat(" or a = 1", n),
		"select 1 group by a" + strings.Repeat(", a", n),
		"from t" + strings.Repeat(" join t on a", n),
	} {
		visited := 0
		mustParse(t, query).Walk(func(*Expr) { visited++ })
		if visited < n {
			t.Errorf("%.30s... has only %d expressions", query, visited)
		}
	}
}

func TestWalkVisitsEachExpressionOnce(t *testing.T) {
	s := mustParse(t, `with c as (values (?)) select distinct on (?) * replace (? as a), g() over w, h() over w,
		f(? order by ?) filter (where ?) over (partition by ? order by ? rows between ? preceding and ? following)
		from (select ?) join unnest(?) on ? where ? in (select ?) group by rollup(?, ?) having ?
		window w as (order by ?) qualify ? union (select ?) order by ? limit ? offset ?`)
	visits := map[string]int{}
	s.Walk(func(e *Expr) {
		if e.Kind == Parameter {
			visits[e.Name]++
		}
	})
	for n := 1; n <= 24; n++ {
		if got := visits[fmt.Sprint(n)]; got != 1 {
			t.Errorf("parameter %d is visited %d times", n, got)
		}
	}
}

func TestTablesVisitsEveryTable(t *testing.T) {
	s := mustParse(t, "with w as (from a) select (from b) from c, (from d) join e on exists (from f) union from g")
	got := ""
	s.Tables(func(table *Table) { got += table.Name })
	if got != "abcdefg" {
		t.Errorf("the tables are %s", got)
	}
}

// checkParsesOrFailsCleanly checks that any text gives a Mistake, or a tree whose offsets are within the text.
func checkParsesOrFailsCleanly(t *testing.T, text string) {
	s, err := Parse(text)
	if _, isMistake := errors.AsType[Mistake](err); isMistake == (s != nil) {
		t.Fatalf("%q gives %v and %v", text, s, err)
	}
	if err != nil {
		return
	}
	s.Walk(func(e *Expr) {
		if e.Start < 0 || e.Start > e.End || e.End > len(text) {
			t.Errorf("%q has an expression from %d to %d", text, e.Start, e.End)
		}
	})
}

func sampleQueries(t testing.TB) []string {
	var queries []string
	for _, c := range readCases(t, "expressions.txt") {
		queries = append(queries, "select "+c.input)
	}
	for _, c := range readCases(t, "queries.txt") {
		queries = append(queries, c.input)
	}
	return queries
}

func TestEveryPrefixOfAQueryParsesOrFailsCleanly(t *testing.T) {
	for _, query := range sampleQueries(t) {
		for end := range len(query) {
			checkParsesOrFailsCleanly(t, query[:end])
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, query := range sampleQueries(f) {
		f.Add(query)
	}
	f.Fuzz(checkParsesOrFailsCleanly)
}
