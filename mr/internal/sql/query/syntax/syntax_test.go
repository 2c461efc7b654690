package syntax

import (
	"errors"
	"strings"
	"testing"
)

// prefixForm writes a tree with each operator before its arguments, as in (+ a b).
func prefixForm(e *Expr) string {
	if len(e.Args) == 0 {
		return e.Name
	}
	text := "(" + e.Name
	for _, arg := range e.Args {
		text += " " + prefixForm(arg)
	}
	return text + ")"
}

func TestExpressions(t *testing.T) {
	for text, want := range map[string]string{
		"a - b - c * -d":                "(- (- a b) (* c (sign - d)))",
		"a OR NOT b == c AND d":         "(or a (and (not (= b c)) d))",
		"a NOT BETWEEN 1 AND 2 AND b":   "(and (not (between a 1 2)) b)",
		"a != b IS NOT NULL":            "(not (is null (<> a b)))",
		"a || b LIKE c":                 "(like (|| a b) c)",
		"(a + .5e-1) % 2 IN (0, 1)":     "(in (% (+ a .5e-1) 2) 0 1)",
		"CASE a WHEN 1 THEN 2 END":      "(case of a 1 2 null)",
		"COUNT(*) /* x */ + größe -- y": "(+ (count *) größe)",
		`"a""b".from || 'it''s'`:        `(|| a"b.from it's)`,
	} {
		s, err := Parse("SELECT " + text)
		if err != nil {
			t.Errorf("%s: %v", text, err)
		} else if got := prefixForm(s.Items[0].Expr); got != want {
			t.Errorf("%s is parsed as %s, want %s", text, got, want)
		}
	}
}

func TestClauses(t *testing.T) {
	s, err := Parse("explain select distinct a x, (a) as end from 'f' group by all order by a desc, b limit 0;")
	if err != nil {
		t.Fatal(err)
	}
	for what, holds := range map[string]bool{
		"flags":   s.Explain && s.Distinct && s.GroupAll,
		"aliases": s.Items[0].Alias == "x" && s.Items[1].Alias == "end",
		"Equal":   s.Items[0].Equal(s.Items[1].Expr) && !s.Items[0].Equal(s.OrderBy[1].Expr),
		"FROM":    s.From.Name == "f",
		"ORDER":   s.OrderBy[0].Descending && !s.OrderBy[1].Descending,
		"LIMIT":   s.Limit == 0,
	} {
		if !holds {
			t.Errorf("wrong %s in %+v", what, s)
		}
	}
}

func TestMistakes(t *testing.T) {
	for query, want := range map[string]string{
		"":                           "the query ends where SELECT",
		"select 'a''":                "quote is never closed",
		"select 1 /*/":               "comment is never closed",
		"select 1st":                 "this is no number",
		"select order":               "found the keyword order",
		"select a limit '1'":         "a number of rows",
		"select a::int":              "a cast is not supported",
		"select a from 'f' t join u": "a join is not supported",
		"select a,\n\té + , b":       "\n  line 2:  é + , b\n               ^",

		"select " + strings.Repeat("(", MaxDepth+2):   "nested deeper",
		"select 1" + strings.Repeat("+1", MaxDepth+1): "nested deeper",
	} {
		_, err := Parse(query)
		if mistake, ok := errors.AsType[Mistake](err); !ok || !strings.Contains(string(mistake), want) {
			t.Errorf("%.40q: got %v, want a Mistake with %q", query, err, want)
		}
	}
}

func TestEveryPrefixOfAQueryParsesOrFailsCleanly(t *testing.T) {
	const query = `select case when "é".b not in (1e3, 'x') then count(distinct c) end d from 'f' order by 1 limit 2`
	for end := range len(query) + 1 {
		if s, err := Parse(query[:end]); (s == nil) == (err == nil) {
			t.Errorf("%q gives %v and %v", query[:end], s, err)
		}
	}
}
