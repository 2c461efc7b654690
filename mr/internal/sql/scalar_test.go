package sql

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

var scalarQueries = flag.Int("scalar", 150, "how many generated queries of one table to compare with DuckDB")

func TestFunctionsAndAggregatesAgreeWithDuckDB(t *testing.T) {
	inUTC := loadGrammar(t, "scalar")
	elsewhere := maps.Clone(inUTC)
	elsewhere["in utc"], elsewhere["cut unit"] = inUTC["in utc elsewhere"], inUTC["long unit"]
	compareWithDuckDB(t, *scalarQueries, func(g generator, count int) trial {
		zone := g.pick("UTC", "UTC", "America/New_York", "America/New_York", "Europe/Berlin", "Asia/Kathmandu")
		tr := trial{zone: zone, tables: []fixture{g.valuesTable()}}
		rules := elsewhere
		if tr.zone == "UTC" {
			rules = inUTC
		}
		for range count {
			tr.queries = append(tr.queries, g.scalarQuery(rules))
		}
		return tr
	})
}

func TestTheGrammarsHaveEveryFunctionThatDuckDBHas(t *testing.T) {
	missing := functionsNotIn(fmt.Sprint(loadGrammar(t, "scalar"), loadGrammar(t, "relational")))
	slices.Sort(missing)
	// DuckDB lacks three of these, and relational_test.go itself writes unnest.
	elsewhere := []string{"in_network", "unnest", "url_host", "url_param"}
	if !slices.Equal(missing, elsewhere) {
		t.Errorf("the grammars lack %q", missing)
	}
}

func (g generator) scalarQuery(rules grammar) string {
	pattern := "select id, <scalar> c1, <scalar> c2, <scalar> c3 from t0"
	grouping := ""
	switch g.IntN(6) {
	case 0:
		pattern = "select <aggregate> c1, <aggregate> c2, <aggregate> c3 from t0"
	case 1:
		pattern = "select <key> k, <aggregate> c1, <aggregate> c2 from t0"
		grouping = g.pick(" group by 1", " group by k")
	}
	if g.oneIn(4) {
		pattern += " where <bool>"
	}
	return rules.expand(g, pattern+grouping, 1+g.IntN(3), func(name string) string { panic("no rule for " + name) })
}

// oddWords are texts that are no numbers. Some have letters of several bytes, accents that combine, or wide spaces.
var oddWords = []string{
	"a", "b", "ab", "Ab", "a b", " a", "b_c", "éa", "Éb", "a,b", `say "a"`, "x/y/z", "~", "a%",
	"e\u0301a", "日本語", "a😀b", "ǅa", "Σας", "\u00a0a\u2003", "a\nb", `a\b`, "a|b", "aaa",
	"a rather long text, of many bytes", "a rather long text, of more bytes",
}

// turningPoints are instants around which a calendar is apt to go wrong: changes of daylight time in New York and
// Berlin, a leap day, the ends of years, and the start of 1970.
var turningPoints = []string{
	"2026-03-08T07:00:00Z", "2026-11-01T06:00:00Z", "2026-03-29T01:00:00Z", "2026-10-25T01:00:00Z",
	"2024-02-29T12:00:00Z", "2027-01-01T00:00:00Z", "2026-01-31T12:00:00Z", "1970-01-01T00:00:00Z",
	"2000-12-31T23:00:00Z",
}

func (g generator) instant() time.Time {
	point, _ := time.Parse(time.RFC3339, g.pick(turningPoints...)) // They are all valid.
	step := []time.Duration{30 * time.Minute, 30 * time.Minute, 12 * time.Hour, 1234567 * time.Microsecond}[g.IntN(4)]
	return point.Add(time.Duration(g.IntN(9)-4) * step)
}

func (g generator) timeText() string {
	zone := time.FixedZone("", []int{0, 0, 2 * 3600, -5 * 3600, 19800}[g.IntN(5)])
	return g.instant().In(zone).Format(g.pick(time.RFC3339Nano, "2006-01-02 15:04:05.999999Z07:00"))
}

// valuesTable has a column of each type.
func (g generator) valuesTable() fixture {
	word := func() string { return g.pick(oddWords...) }
	list := func(elements ...string) func() string {
		return func() string {
			var chosen []string
			for range g.IntN(5) {
				chosen = append(chosen, g.pick(elements...))
			}
			return "[" + strings.Join(chosen, ",") + "]"
		}
	}
	document := func() string {
		array := list("1", "-2.5", `"é\"x"`, "true", `{"k":"v"}`, "[]")
		form := g.pick(`{"n":%d,"s":"%s","a":%s}`, `{"o":{"k":"%[2]s","z":[1]},"a":%[3]s,"a b":%[1]d}`, `%[3]s`)
		return fmt.Sprintf(form, g.IntN(9)-2, g.pick("a", "b c", "é", `\\`), array())
	}
	return g.fixture("t0", []int{0, 1, 12, 12, 30, 30, 30, 600}[g.IntN(8)], []field{
		{"i", "INTEGER", func() string { return strconv.Itoa(g.IntN(7) - 2) }},
		{"j", "INTEGER", func() string { return strconv.Itoa(g.IntN(2001) - 1000) }},
		{"d", "DECIMAL(9,2)", func() string { return fmt.Sprintf("%.2f", float64(g.IntN(81)-40)/4) }},
		{"f", "DOUBLE", func() string { return fmt.Sprintf("%de-%d", g.IntN(2001)-1000, g.IntN(3)) }},
		{"s", "VARCHAR", word}, {"t", "VARCHAR", word},
		{"b", "BOOLEAN", func() string { return g.pick("true", "false") }},
		{"day", "DATE", func() string { return g.instant().Format(time.DateOnly) }},
		{"stamp", "TIMESTAMPTZ", g.timeText}, {"other", "TIMESTAMPTZ", g.timeText},
		{"numbers", "INTEGER[]", list("1", "2", "0", "-7", "null")},
		{"words", "VARCHAR[]", list(`"a"`, `"b c"`, `"é"`, `"a,b"`, "null")},
		{"doc", "JSON", document},
	})
}
