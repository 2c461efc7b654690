package syntax

import (
	"fmt"
	"strings"
)

// The functions here write a tree as text for tests to compare. An operator stands before its arguments, as in
// (+ a b), a query is in braces, and a join is in angle brackets.

func formatAll[T any](all []T, format func(T) string) string {
	var texts []string
	for _, one := range all {
		texts = append(texts, format(one))
	}
	return strings.Join(texts, " ")
}

// when returns text if the condition holds, and otherwise "".
func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// clause returns a label and a text, or "" if the text is empty.
func clause(label, text string) string { return when(text != "", " "+label+" "+text) }

func formatExprs(all []*Expr) string { return formatAll(all, formatExpr) }

func formatNames(all []Name) string { return formatAll(all, func(n Name) string { return n.Text }) }

func formatExpr(e *Expr) string {
	if e == nil {
		return ""
	}
	args := formatExprs(e.Args)
	switch e.Kind {
	case Column:
		return strings.Join(e.Path, "/")
	case Text:
		return "'" + e.Name + "'"
	case Number:
		return e.Name
	case Keyword:
		return strings.ToUpper(e.Name)
	case Parameter:
		return "$" + e.Name
	case Star:
		return strings.Join(e.Path, "/") + "*"
	case Call:
		return e.Name + "(" + when(e.Distinct, "distinct ") + args + clause("order", formatOrder(e.OrderBy)) + ")" +
			clause("filter", formatExpr(e.Filter)) + clause("over", formatWindow(e.Over))
	case Cast, TryCast:
		return when(e.Kind == TryCast, "try_") + "cast:" + e.Name + "(" + args + ")"
	case Subquery:
		return formatQuery(e.Query)
	case Exists:
		return "exists" + formatQuery(e.Query)
	case InQuery:
		return "(inquery " + args + " " + formatQuery(e.Query) + ")"
	}
	return "(" + e.Name + " " + args + ")"
}

func formatOrder(terms []Order) string {
	return formatAll(terms, func(term Order) string {
		return formatExpr(term.Expr) + when(term.Descending, ":desc") + when(term.NullsFirst, ":nullsfirst")
	})
}

func formatWindow(w *Window) string {
	if w == nil {
		return ""
	}
	text := clause("by", formatExprs(w.PartitionBy)) + clause("order", formatOrder(w.OrderBy))
	if f := w.Frame; f != nil {
		kinds := []string{"start", "-", "here", "+", "end"}
		text += fmt.Sprintf(" %s%s%s..%s%s", when(f.IsRange, "range "),
			kinds[f.From.Kind], formatExpr(f.From.Offset), kinds[f.To.Kind], formatExpr(f.To.Offset))
	}
	return "[" + strings.TrimSpace(text) + "]"
}

func formatQuery(q *Query) string {
	if q == nil {
		return ""
	}
	text := clause("with", formatAll(q.With, func(c CommonTable) string {
		return c.Name.Text + "(" + formatNames(c.Columns) + ")" + formatQuery(c.Query)
	}))
	text += clause("values", formatAll(q.Values, func(row []*Expr) string { return "[" + formatExprs(row) + "]" }))
	text += clause("inner", formatQuery(q.Inner))
	if q.Select != nil {
		text += formatSelect(q.Select)
	}
	if s := q.Set; s != nil {
		operator := string(s.Operator) + when(s.All, " all") + when(s.ByName, " byname")
		text += " " + formatQuery(s.Left) + " " + operator + " " + formatQuery(s.Right)
	}
	text += clause("order", formatOrder(q.OrderBy))
	text += clause("limit", formatExpr(q.Limit)) + clause("offset", formatExpr(q.Offset))
	return "{" + strings.TrimSpace(text) + "}"
}

func formatSelect(s *Select) string {
	sets := formatAll(s.GroupBy, func(set []*Expr) string { return "[" + formatExprs(set) + "]" })
	return when(s.Distinct, " distinct") + clause("on", formatExprs(s.DistinctOn)) +
		" " + formatAll(s.Items, formatItem) + clause("from", formatTable(s.From)) +
		clause("where", formatExpr(s.Where)) + clause("group", sets+when(s.GroupAll, "all")) +
		clause("having", formatExpr(s.Having)) + clause("qualify", formatExpr(s.Qualify))
}

func formatItem(item Item) string {
	return formatExpr(item.Expr) + when(item.Alias != "", "@"+item.Alias) +
		clause("exclude", formatExprs(item.Exclude)) + clause("replace", formatAll(item.Replace, formatItem))
}

func formatTable(t *Table) string {
	if t == nil {
		return ""
	}
	text := t.Name + when(t.Path != nil, "'"+strings.Join(t.Path, "','")+"'") + formatQuery(t.Query)
	for _, option := range t.Options {
		text += ";" + option.Name.Text + "=" + strings.Join(option.Values, ",")
	}
	text += when(t.Unnest != nil, "unnest:"+formatExpr(t.Unnest))
	if j := t.Join; j != nil {
		kind := []string{"inner", "left", "right", "full", "semi", "anti"}[j.Kind]
		text += "<" + formatTable(j.Left) + " " + kind + " " + formatTable(j.Right) +
			clause("on", formatExpr(j.On)) + clause("using", formatNames(j.Using)) + ">"
	}
	return text + when(t.Alias.Text != "", "@"+t.Alias.Text) + when(t.Columns != nil, "("+formatNames(t.Columns)+")")
}
