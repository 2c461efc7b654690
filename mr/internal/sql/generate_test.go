package sql

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// A generator makes tables, and queries whose meaning does not depend on types that DuckDB is told and we are not.
//
// The columns are i and j (whole numbers), d (decimals), s and t (text that is no number), and day.
type generator struct {
	*rand.Rand
}

const duckColumns = `{i: 'BIGINT', j: 'BIGINT', d: 'DECIMAL(9,2)', s: 'VARCHAR', t: 'VARCHAR', day: 'TIMESTAMP'}`

var words = []string{"a", "b", "ab", "Ab", "a b", " a", "b_c", "éa", "Éb", "a,b", `say "a"`, "x/y/z", "~", "a%", "a rather long text, of many bytes", "a rather long text, of more bytes"}

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g generator) table() string {
	text := "i,j,d,s,t,day\n"
	for range []int{0, 1, 3, 12, 40, 700}[g.IntN(6)] {
		quoted := func() string { return `"` + strings.ReplaceAll(g.pick(words...), `"`, `""`) + `"` }
		cells := []string{fmt.Sprint(g.IntN(7) - 2), fmt.Sprint(g.IntN(2001) - 1000), fmt.Sprintf("%.2f", float64(g.IntN(81)-40)/4), quoted(), quoted()}
		for i := range cells {
			if g.IntN(7) == 0 {
				cells[i] = ""
			}
		}
		text += strings.Join(cells, ",") + fmt.Sprintf(",2026-01-0%d%s\n", 1+g.IntN(4), g.pick("", " 10:00:00", "T23:59:59"))
	}
	return text
}

// expand fills in one of some patterns: N is an exact number, F any number, T a text, and B a condition.
func (g generator) expand(depth int, leaves []string, patterns ...string) string {
	pattern := g.pick(leaves...)
	if depth > 0 && g.IntN(3) > 0 {
		pattern = "(" + g.pick(patterns...) + ")"
	}
	var text strings.Builder
	for _, r := range pattern {
		if part := map[rune]func(int) string{'N': g.exact, 'F': g.number, 'T': g.text, 'B': g.condition}[r]; part != nil {
			text.WriteString(part(depth - 1))
		} else {
			text.WriteRune(r)
		}
	}
	return text.String()
}

func (g generator) exact(depth int) string {
	return g.expand(depth, []string{"i", "i", "j", "d", "2", "0", "1.5", "-3"},
		"N + N", "N - N", "N * i", "N + i * 2", "- N", "j % 7", "(j * 100000000000000000000 + i) % 97", "j % i", "d % 2", "abs(N)", "floor(d)", "round(d, 1)", "round(d)", "round(j, -2)", "length(T)",
		"coalesce(N, N) + 0", "case when B then N else N end + 0", "case i when 1 then N when 2 then N end + 0")
}

func (g generator) number(depth int) string {
	return g.expand(depth, []string{"N"}, "N / 4", "j / 8 + N", "round(j / 8, 2)", "floor(j / 100)")
}

// text has no substr of some length that starts before its text, for which DuckDB has two answers.
func (g generator) text(depth int) string {
	return g.expand(depth, []string{"s", "s", "t", "'a'", "''", "'b_c'"},
		"T || T", "lower(T)", "upper(T)", "trim(T)", "trim(T, 'ab')", "substr(T, i)", "substr(s, 2, i)", "substr(s || 'z', i, 2)", "substr('z' || t, -2, 1)", "replace(T, 'a', T)", "replace(s, T, 'z')",
		"split_part(T, '/', i)", "split_part(T, ' ', -1)", "split_part(s, '', i)", "regexp_extract(T, '(a+)(.?)', 2)", "regexp_extract(T, 'b.*')",
		"coalesce(T, T)", "case when B then T else T end", "'x' || i")
}

func (g generator) condition(depth int) string {
	op := g.pick("=", "<>", "!=", "<", "<=", ">", ">=")
	return g.expand(depth, []string{"i " + op + " 1", "d " + op + " j", "s " + op + " t", "t is null", "day " + op + " '2026-01-02'", "'2026-01-03 10:00:00' " + op + " day"},
		"B and B", "B or B", "not B", "B or B and not B", "N "+op+" F", "T "+op+" T", "N is not null", "(B) is null", "N between 0 and N", "T not between 'a' and 'b'",
		"N in (1, 2, N)", "i not in (1, null)", "T in ('a', T)", "T like 'a%'", "T not like '%_b'", "T like '%a%'", "s like t", "regexp_matches(T, '^a|c$')")
}

func (g generator) scalar() string {
	return []func(int) string{g.exact, g.exact, g.text, g.text, g.condition, g.number}[g.IntN(6)](g.IntN(3))
}

// aggregate returns one, and whether two engines must agree on it to the last bit.
func (g generator) aggregate() (text string, exact bool) {
	if g.IntN(4) == 0 {
		return fmt.Sprintf(g.pick("avg(%s)", "stddev(%s)", "median((%s) / 1)", "quantile_cont((%s) / 1, 0.9)", "quantile_cont((%s) / 1, 0)"), g.number(1)), false
	}
	return g.pick("count(*)", "count("+g.scalar()+")", "count(distinct "+g.scalar()+")", "sum("+g.exact(2)+")", "min("+g.scalar()+")", "max("+g.scalar()+")", "sum(i) - count(s)"), true
}

// query returns one whose rows have one order, since it is ordered by enough of its columns.
func (g generator) query(table string) string {
	var items, keys, order, optional []string
	add := func(item string) string {
		items = append(items, fmt.Sprintf("%s as c%d", item, len(items)+1))
		return g.pick("", "c") + fmt.Sprint(len(items))
	}
	grouped, distinct := g.IntN(3) > 0, g.IntN(5) == 0
	for range g.IntN(3) {
		// GROUP BY ALL passes over a constant, and a number there is a position.
		key := add("case when day is not null then " + g.scalar() + " end")
		if g.IntN(2) == 0 {
			items = items[:len(items)-1]
			key = add(g.pick("i", "d", "s", "t"))
		}
		keys, order = append(keys, key), append(order, key)
	}
	for range 1 + g.IntN(3) {
		if !grouped {
			order = append(order, add(g.scalar()))
		} else if call, exact := g.aggregate(); exact {
			optional = append(optional, add(call))
		} else if add(call); distinct {
			distinct = false
		}
	}
	if g.IntN(2) == 0 {
		order = append(optional, order...)
	}
	text := "select "
	if distinct {
		text += "distinct "
	}
	if text += strings.Join(items, ", ") + " from " + table; g.IntN(2) == 0 {
		text += " where " + g.condition(2)
	}
	if grouped && keys != nil {
		text += " group by " + g.pick("all", strings.Join(keys, ", "))
	}
	if grouped && g.IntN(4) == 0 {
		text += " having " + g.pick("count(*) > 1", "sum(j) < 100", "max(s) > 'a'")
	}
	for i := range order {
		order[i] += g.pick("", " asc", " desc")
	}
	if order != nil {
		text += " order by " + strings.Join(order, ", ")
	}
	return text + g.pick("", "", "", " limit 0", " limit 1", " limit 5")
}
