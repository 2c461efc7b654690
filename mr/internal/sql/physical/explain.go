package physical

import (
	"fmt"
	"strings"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/sql/aggregate"
	"mapreduce/mr/internal/sql/expr"
	"mapreduce/mr/internal/sql/logical"
)

// A line is one line of EXPLAIN. That of a shuffle has no text until the step ends, since a limit may yet change it.
type line struct{ phase, text string }

// Explain describes some steps.
func Explain(steps []Step) string {
	var b strings.Builder
	for i, s := range steps {
		fmt.Fprintf(&b, "step %d of %d\n", i+1, len(steps))
		shown := ""
		for _, l := range s.lines {
			label := l.phase
			if label == shown {
				label = ""
			}
			shown = l.phase
			fmt.Fprintf(&b, "  %-8s %s\n", label, display.Line(strings.Join(strings.Fields(l.text), " ")))
		}
	}
	return b.String()
}

func (pipe *pipeline) explain() (lines []line) {
	add := func(phase string, links []link) {
		for _, l := range links {
			if l.says != "" {
				lines = append(lines, line{phase, l.says})
			}
		}
	}
	for _, b := range pipe.branches {
		lines = append(lines, line{"map", b.says})
		add("map", b.links)
	}
	for _, l := range pipe.lines {
		if l.text == "" {
			l.text = pipe.describeShuffle()
		}
		lines = append(lines, l)
	}
	write := link{says: "write the row " + tuple(pipe.columns)}
	if pipe.reducer != nil {
		add("reduce", append(pipe.tail, write))
		return lines
	}
	add("map", append(pipe.tail, write))
	if pipe.oneTask {
		return append(lines, line{"reduce", "none: one map reads from the start, until it has enough"})
	}
	return append(lines, line{"reduce", "none: the maps write every row, in the input's order"})
}

func (pipe *pipeline) describeShuffle() string {
	switch {
	case pipe.oneTask && pipe.isRanged:
		return "sort by key, and bring all to one reduce, which can count the rows"
	case pipe.oneTask:
		return "bring all to one reduce, since there is one key"
	case pipe.isRanged:
		return "sort by key, with a range of keys for each reduce"
	}
	return "bring each key to the reduce that its hash picks"
}

func (pipe *pipeline) explainGroups(n *logical.Aggregate, calls []aggregate.Call) {
	var values []string
	for _, call := range n.Calls {
		if call.Args == nil {
			values = append(values, "1")
		}
		values = append(values, sourcesOf(call.Args)...)
	}
	pipe.say("map", "emit key "+terms(n.Keys)+", value ("+strings.Join(values, ", ")+")")
	pipe.say("combine", "within each map, keep one record for each key")
	for _, call := range calls {
		keeps := aggregate.Lookup(call.Name).Keeps
		if call.Distinct {
			keeps = "each distinct value"
		}
		pipe.say("combine", "for "+call.Source+": "+keeps)
	}
	pipe.say("shuffle", "")
	pipe.say("reduce", "merge the maps' records for each key")
	for _, call := range calls {
		merges := aggregate.Lookup(call.Name).Merges
		if call.Distinct {
			merges = "sort the values, and take each once"
		}
		pipe.say("reduce", "for "+call.Source+": "+merges)
	}
}

func describeLimit(n *logical.Limit) string {
	count, offset := display.Count(int(n.Count), "row"), display.Count(int(n.Offset), "row")
	switch {
	case n.Offset == 0:
		return "keep the first " + count
	case n.Count == logical.NoLimit:
		return "pass over " + offset
	}
	return "pass over " + offset + ", and keep the next " + count
}

func sourcesOf(exprs []*expr.Expr) (sources []string) {
	for _, e := range exprs {
		sources = append(sources, e.Source)
	}
	return sources
}

func tuple(exprs []*expr.Expr) string { return "(" + strings.Join(sourcesOf(exprs), ", ") + ")" }

func conjunction(conditions []*expr.Expr) string {
	sources := sourcesOf(conditions)
	for i, c := range conditions {
		if c.Op == expr.Or && len(conditions) > 1 && !strings.HasPrefix(c.Source, "(") {
			sources[i] = "(" + c.Source + ")"
		}
	}
	return strings.Join(sources, " and ")
}

func terms(all []logical.Term) string {
	sources := sourcesOf(logical.ColumnsOf(all))
	for i, term := range all {
		if term.Descending {
			sources[i] += " descending"
		}
	}
	return "(" + strings.Join(sources, ", ") + ")"
}
