package query

import (
	"fmt"
	"strings"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/sql/query/syntax"
)

// parts has two phrases of EXPLAIN for each aggregate: what a map keeps, and how a reduce merges what the maps kept.
var parts = map[string][2]string{
	"count":          {"a count", "add the counts"},
	"count distinct": {"each distinct value, emitted as a key of its own behind the group's", "count those keys"},
	"sum":            {"an exact sum", "add the sums"},
	"avg":            {"an exact sum and a count", "add both, and divide"},
	"min":            {"the least value", "take the least"},
	"max":            {"the greatest value", "take the greatest"},
	"stddev":         {"a count, a mean and a sum of squared distances", "pool them, and take the root"},
	"median":         {"every value, since none can be spared", "select the middle one"},
	"quantile_cont":  {"every value, since none can be spared", "select the one at that fraction"},
}

// Explain describes the plan's steps.
func (p *Plan) Explain() string {
	var b strings.Builder
	shown := ""
	say := func(phase, format string, args ...any) {
		label := phase
		if phase == shown {
			label = ""
		}
		shown = phase
		fmt.Fprintf(&b, "  %-8s %s\n", label, display.Line(fmt.Sprintf(format, args...)))
	}
	var columns, items []syntax.Order
	for _, column := range p.columns {
		columns = append(columns, syntax.Order{Expr: column})
	}
	for _, item := range p.items {
		items = append(items, syntax.Order{Expr: item.Expr})
	}
	row, rows := "the row "+p.tuple(items), "every row"
	if p.limit != syntax.NoLimit {
		rows = "the first " + display.Count(p.limit, "row")
	}

	fmt.Fprintf(&b, "step 1 of %d\n", p.Steps())
	if say("map", "read %s from each record", p.tuple(columns)); p.where != nil {
		say("map", "keep those where %s", p.source(p.where))
	}
	switch {
	case p.grouped:
		p.explainGrouping(say)
	case p.order == nil:
		say("map", "write %s", row)
		say("reduce", "none: the maps write %s, in the input's order", rows)
		return b.String()
	}
	if p.Steps() == 2 {
		say("reduce", "write %s", row)
		b.WriteString("step 2 of 2\n")
		say("map", "read the rows of step 1")
	} else if p.grouped {
		say("reduce", "write %s, for %s", row, strings.Replace(rows, "row", "group", 1))
		return b.String()
	}
	order := p.order
	if p.distinct {
		order, rows = append(order[:len(order):len(order)], items...), rows+", taking one for each key"
	}
	say("map", "emit key %s, value %s", p.tuple(order), row)
	say("shuffle", "sort by key, with a range of keys for each reduce")
	say("reduce", "write %s", rows)
	return b.String()
}

func (p *Plan) explainGrouping(say func(phase, format string, args ...any)) {
	var values []syntax.Order
	for _, call := range p.calls {
		if values = append(values, syntax.Order{Expr: call.Args[0]}); call.Args[0].Kind == syntax.Star {
			values[len(values)-1].Expr = &syntax.Expr{Name: "1"}
		}
	}
	partsOf := func(call *syntax.Expr) [2]string {
		if call.Distinct {
			return parts["count distinct"]
		}
		return parts[call.Name]
	}
	say("map", "emit key %s, value %s", p.tuple(p.keys), p.tuple(values))
	say("combine", "within each map, keep one record for each key")
	for _, call := range p.calls {
		say("combine", "for %s: %s", p.source(call), partsOf(call)[0])
	}
	if p.keys == nil {
		say("shuffle", "bring all to one reduce, since there is one group")
	} else {
		say("shuffle", "sort by key, with a range of keys for each reduce")
	}
	say("reduce", "merge the maps' records for each key")
	for _, call := range p.calls {
		say("reduce", "for %s: %s", p.source(call), partsOf(call)[1])
	}
	if p.having != nil {
		say("reduce", "keep the groups where %s", p.source(p.having))
	}
}

func (p *Plan) tuple(terms []syntax.Order) string {
	var texts []string
	for _, term := range terms {
		if texts = append(texts, p.source(term.Expr)); term.Descending {
			texts[len(texts)-1] += " descending"
		}
	}
	return "(" + strings.Join(texts, ", ") + ")"
}
