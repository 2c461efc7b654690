package sql

import (
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var relationalQueries = flag.Int("relational", 50, "how many generated queries of several tables to compare")

func TestJoinsSubqueriesAndWindowsAgreeWithDuckDB(t *testing.T) {
	rules := loadGrammar(t, "relational")
	compareWithDuckDB(t, *relationalQueries, func(g generator, count int) trial {
		tr := trial{zone: "UTC"}
		for i, rows := range []int{[]int{0, 0, 1, 3}[g.IntN(4)], 2 + g.IntN(4), 4 + g.IntN(6), 8 + g.IntN(8)} {
			tr.tables = append(tr.tables, g.keysTable(fmt.Sprint("t", i), rows))
		}
		if g.oneIn(3) {
			tr.tables[3].pad()
		}
		for range count {
			tr.queries = append(tr.queries, newWriter(g, rules).statement())
		}
		return tr
	})
}

// keysTable has few different values, so that keys repeat and tables have some in common. Equal values are typed alike.
func (g generator) keysTable(name string, rows int) fixture {
	from := func(values ...string) func() string { return func() string { return g.pick(values...) } }
	return g.fixture(name, rows, []field{
		{"k", "INTEGER", from("0", "1", "1", "2", "3")},
		{"v", "INTEGER", func() string { return strconv.Itoa(g.IntN(12) - 3) }},
		{"d", "DECIMAL(9,2)", from("0.5", "1", "2", "-1.25", "3")},
		{"s", "VARCHAR", from("a", "a", "ab", "A", "éa", "b|c")},
		{"day", "DATE", from("2026-03-07", "2026-03-08", "2026-03-09", "2025-12-31")},
		{"l", "INTEGER[]", from("[]", "[1]", "[1,2]", "[3,null,3]")},
	})
}

// pad adds a column that no query reads, and so makes a file large enough to get the key filters of joins.
func (f *fixture) pad() {
	f.fields = append(f.fields, field{name: "padding", duckType: "VARCHAR"})
	for i := range f.rows {
		f.rows[i] = append(f.rows[i], strings.Repeat("x", 70<<10/len(f.rows)))
	}
}

// A term is an expression or a column, with the name of its kind's rule in the grammar.
type term struct{ text, kind string }

// A relation is a table that FROM can name.
type relation struct {
	name    string
	columns []term
}

// A scope is what an expression may use.
type scope struct {
	own, outer []term
	depth      int // how many more levels of subqueries there may be
}

// A writer makes one statement, whose rows SQL fixes but for their order.
type writer struct {
	generator
	rules     grammar
	relations []relation
	aliases   int
}

func newWriter(g generator, rules grammar) *writer {
	w := &writer{generator: g, rules: rules}
	columns := []term{{"id", "int"}, {"k", "int"}, {"v", "int"}, {"d", "decimal"}, {"s", "text"}, {"day", "date"}}
	for _, name := range []string{"t0", "t1", "t1", "t2", "t2", "t2", "t3", "t3", "t3"} {
		w.relations = append(w.relations, relation{name, columns})
	}
	return w
}

func (w *writer) alias(prefix string) string {
	w.aliases++
	return prefix + strconv.Itoa(w.aliases)
}

func (w *writer) kinds(most int) (kinds []string) {
	for range 1 + w.IntN(most) {
		kinds = append(kinds, w.pick("int", "int", "int", "int", "text", "text", "decimal", "date"))
	}
	return kinds
}

func resultColumns(kinds []string) (columns []term) {
	for i, kind := range kinds {
		columns = append(columns, term{fmt.Sprint("c", i+1), kind})
	}
	return columns
}

func qualified(alias string, columns []term) (named []term) {
	for _, c := range columns {
		named = append(named, term{alias + "." + c.text, c.kind})
	}
	return named
}

func texts(terms []term) (all []string) {
	for _, t := range terms {
		all = append(all, t.text)
	}
	return all
}

func (w *writer) statement() string {
	var common []string
	for w.oneIn(5) && len(common) < 2 {
		name, kinds := w.alias("w"), append(w.kinds(2), "int")
		common = append(common, name+" as ("+w.query(scope{depth: w.IntN(2)}, kinds)+")")
		w.relations = append(w.relations, slices.Repeat([]relation{{name, resultColumns(kinds)}}, 6)...)
	}
	text := w.query(scope{depth: []int{0, 1, 1, 1, 2}[w.IntN(5)]}, w.kinds(4))
	if common != nil {
		text = "with " + strings.Join(common, ", ") + " " + text
	}
	if w.oneIn(3) {
		text = "select * from (" + text + ") order by all" + w.pick("", " desc", " nulls first")
	}
	return text
}

// query returns one with the columns c1, c2 and so on. Of the scope it may use the outer columns.
func (w *writer) query(s scope, kinds []string) string {
	var text string
	if s.depth > 0 && w.oneIn(6) {
		s.depth--
		operator := w.pick("union", "union all", "union all", "intersect", "intersect all", "except", "except all")
		text = "(" + w.query(s, kinds) + ") " + operator + " (" + w.query(s, kinds) + ")"
	} else {
		text = w.block(s, kinds)
	}
	if w.oneIn(8) {
		var terms []string
		for _, i := range w.Perm(len(kinds)) {
			terms = append(terms, w.expand(s, fmt.Sprint(i+1, " <direction>"), 0))
		}
		text += " order by " + strings.Join(terms, ", ")
		text += w.pick(" limit 1", " limit 3", " limit 2 offset 1", " offset 2", " limit 0")
	}
	return text
}

func (w *writer) block(s scope, kinds []string) string {
	from := w.fromAndWhere(&s)
	if w.oneIn(4) {
		from = w.groupBy(&s, from)
	}
	var items []string
	// Equal rows may be numbered in any order, so two such windows might be paired in different ways.
	hasSequence := false
	window := func(kind string) string {
		plain := scope{own: s.own}
		if hasSequence || w.oneIn(2) {
			return w.expand(plain, "<"+kind+" window>", 0)
		}
		hasSequence = true
		return w.expand(plain, "<"+kind+" sequence>", 0)
	}
	hasWindows := w.oneIn(4)
	for i, kind := range kinds {
		item := w.expand(s, "<"+kind+">", w.IntN(3)/2)
		if hasWindows && w.oneIn(2) {
			item = window(kind)
		}
		items = append(items, fmt.Sprint(item, " as c", i+1))
	}
	if hasWindows && w.oneIn(3) {
		from += " qualify " + window("int") + w.pick(" = 1", " <= 2", " > 1")
	}
	return "select " + w.pick("", "", "", "", "", "distinct ") + strings.Join(items, ", ") + from
}

// fromAndWhere returns those clauses, and makes their columns the scope's own.
func (w *writer) fromAndWhere(s *scope) string {
	from, columns := w.from(*s)
	s.own = columns
	var conditions []string
	if s.outer != nil && !w.oneIn(4) {
		conditions = append(conditions, w.link(s.own, s.outer))
	}
	if strings.Contains(from, "cross join") && w.oneIn(2) {
		conditions = append(conditions, w.link(s.own, slices.Concat(s.own, s.outer)))
	}
	for w.oneIn(2) && len(conditions) < 2 {
		conditions = append(conditions, w.expand(*s, "<bool>", w.IntN(3)))
	}
	if conditions == nil {
		return " from " + from
	}
	return " from " + from + " where " + strings.Join(conditions, " and ")
}

// groupBy adds that clause, and makes the keys and some aggregates the scope's own.
func (w *writer) groupBy(s *scope, from string) string {
	rows := scope{own: s.own}
	var keys []term
	for _, i := range w.Perm(len(s.own))[:min(w.IntN(3), len(s.own))] {
		keys = append(keys, s.own[i])
	}
	s.own, s.depth = slices.Clone(keys), 0
	for _, kind := range append(w.kinds(2), "int") {
		s.own = append(s.own, term{w.expand(rows, "<"+kind+" aggregate>", 0), kind})
	}
	switch list := strings.Join(texts(keys), ", "); {
	case keys == nil:
		return from + " having count(*) " + w.pick(">= 0", ">= 0", "> 1")
	case w.oneIn(3):
		from += " group by " + fmt.Sprintf(w.pick("rollup (%s)", "cube (%s)", "grouping sets ((%s), (), ())"), list)
		if s.outer == nil { // In a correlated subquery with no rows, DuckDB's grouping is wrongly NULL.
			s.own = append(s.own, term{"grouping(" + list + ")", "int"})
		}
	default:
		from += " group by " + list
	}
	if w.oneIn(3) {
		from += " having " + w.expand(*s, "<bool>", 0)
	}
	return from
}

func (w *writer) from(s scope) (text string, columns []term) {
	text, columns = w.source(s)
	for joins := 0; joins < 2 && w.IntN(5) < 3-joins-min(len(s.outer), 2); joins++ {
		right, others := w.source(s)
		kind := w.pick("inner", "inner", "left", "left", "right", "full", "semi", "anti", "cross", "cross")
		on := " on " + w.link(columns, others)
		if strings.Contains(text, "cross join") && w.oneIn(2) {
			on += " and " + w.link(columns, others)
		} else if w.oneIn(3) {
			both := scope{own: slices.Concat(columns, others)}
			if kind == "inner" {
				both.outer, both.depth = s.outer, s.depth
			}
			on += w.pick(" and ", " and ", " and ", " or ") + w.expand(both, "<bool>", w.IntN(2))
		}
		if kind == "cross" {
			on = ""
		}
		text += " " + kind + " join " + right + on
		if kind != "semi" && kind != "anti" {
			columns = slices.Concat(columns, others)
		}
	}
	return text, columns
}

func (w *writer) source(s scope) (text string, columns []term) {
	alias := w.alias("a")
	switch choice := w.IntN(20); {
	case choice < 4 && s.depth > 0:
		kinds := append(w.kinds(2), "int")
		inner := scope{depth: s.depth - 1}
		if w.oneIn(2) {
			inner.outer = s.outer
		}
		return "(" + w.query(inner, kinds) + ") " + alias, qualified(alias, resultColumns(kinds))
	case choice == 4:
		row := "(<int constant>, <text constant>)"
		text = w.expand(s, "(values "+row+", "+row+", "+row+") "+alias+"(c1, c2)", 0)
		return text, qualified(alias, resultColumns([]string{"int", "text"}))
	case choice == 5:
		text = w.pick("select k c1, unnest(l)::int c2 from t2", "select k c1, e::int c2 from t3, unnest(l) u(e)")
		return "(" + text + ") " + alias, qualified(alias, resultColumns([]string{"int", "int"}))
	case choice == 6:
		kind := w.pick("inner", "left", "right", "full")
		text = "select k c1, x.v c2, y.s c3 from t" + w.pick("0", "1", "2") + " x " + kind +
			" join t" + w.pick("0", "2", "3") + " y using (k" + w.pick(")", ", day)")
		return "(" + text + ") " + alias, qualified(alias, resultColumns([]string{"int", "int", "text"}))
	}
	r := w.relations[w.IntN(len(w.relations))]
	return r.name + " " + alias, qualified(alias, r.columns)
}

// link returns a condition that compares a column of one side with one of the other.
func (w *writer) link(left, right []term) string {
	kind := w.pick("int", "int", "int", "int", "text", "date", "decimal")
	x, y := w.column(left, kind), w.column(right, kind)
	if kind == "decimal" && w.oneIn(2) {
		y = w.column(right, "int")
	}
	if kind == "int" && w.oneIn(6) {
		y += " + 1"
	}
	operator := w.pick(" = ", " = ", " = ", " = ", " = ", " = ", " < ", " >= ", " <> ", " is not distinct from ")
	return "(" + x + operator + y + ")"
}

// column returns one of some columns that has a kind, or else a value that is computed from a whole number.
func (w *writer) column(columns []term, kind string) string {
	found := slices.DeleteFunc(slices.Clone(columns), func(c term) bool { return c.kind != kind })
	if len(found) > 0 {
		return w.pick(texts(found)...)
	}
	// Without the cast, a sum's half has 38 digits in DuckDB, which then rounds the other side of a union to fit.
	stand := map[string]string{
		"decimal": "(%s * 0.5)::decimal(18, 2)", "text": "('a' || %s)", "date": "(date '2026-03-07' + (%s %% 9)::int)",
	}
	return fmt.Sprintf(stand[kind], w.column(columns, "int"))
}

func (w *writer) expand(s scope, pattern string, depth int) string {
	return w.rules.expand(w.generator, pattern, depth, func(name string) string { return w.fill(s, name) })
}

// fill gives the text for a placeholder that depends on the scope.
func (w *writer) fill(s scope, name string) string {
	kind, what, _ := strings.Cut(name, " ")
	inner := scope{depth: s.depth - 1}
	if !w.oneIn(4) {
		inner.outer = slices.Concat(s.own, s.own, s.outer)
	}
	switch {
	case name == "nothing":
		return ""
	case name == "every column":
		var terms []string
		for _, i := range w.Perm(len(s.own)) {
			terms = append(terms, s.own[i].text+w.pick("", "", " desc"))
		}
		return strings.Join(terms, ", ")
	case what == "column" && s.outer != nil && w.oneIn(6):
		return w.column(s.outer, kind)
	case what == "column" || what == "subquery" && s.depth <= 0:
		return w.column(s.own, kind)
	case what == "subquery":
		return "(" + w.singleValue(inner, kind) + ")"
	case name == "rows" && s.depth <= 0:
		return "(select 1 from t" + w.pick("0", "1") + ")"
	case name == "rows":
		return "(" + w.query(inner, w.kinds(1)) + ")"
	case s.depth <= 0:
		return w.expand(s, "(<"+kind+" constant>, <"+kind+" column>)", 0)
	}
	return "(" + w.query(inner, []string{kind}) + ")"
}

// singleValue returns a query that has at most one row.
func (w *writer) singleValue(s scope, kind string) string {
	from := w.fromAndWhere(&s)
	total := w.expand(scope{own: s.own}, "<"+kind+" aggregate>", 0)
	switch w.IntN(6) {
	case 0:
		return "select " + w.expand(s, "<"+kind+">", 0) + from + " order by 1" + w.pick("", " desc") + " limit 1"
	case 1:
		return "select " + total + from + " having count(*) " + w.pick("> 1", "= 0")
	case 2:
		return "select coalesce(" + total + ", " + w.expand(s, "<"+kind+" constant>", 0) + ")" + from
	}
	return "select " + total + from
}
