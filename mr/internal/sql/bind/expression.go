package bind

import (
	"slices"
	"strings"
	"time"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/sql/aggregate"
	"mapreduce/mr/internal/sql/expr"
	"mapreduce/mr/internal/sql/kernel"
	"mapreduce/mr/internal/sql/logical"
	"mapreduce/mr/internal/sql/syntax"
	"mapreduce/mr/internal/sql/vector"
	"mapreduce/mr/internal/sql/window"
)

// bind returns the meaning of an expression. Where it sees groups, the caller must pass the whole to checked.
func (c *context) bind(e *syntax.Expr) *expr.Expr { return c.grouped(c.bindNode(e)) }

func (c *context) bindAll(all []*syntax.Expr) (bound []*expr.Expr) {
	for _, e := range all {
		bound = append(bound, c.bind(e))
	}
	return bound
}

func (c *context) bindNode(e *syntax.Expr) *expr.Expr {
	place := c.placeOf(e)
	switch e.Kind {
	case syntax.Column:
		return c.name(e)
	case syntax.Text:
		return expr.TextOf(e.Name, place)
	case syntax.Number:
		return expr.NumberOf(e.Name, place)
	case syntax.Keyword:
		if e.Name == "null" {
			return expr.NullOf(vector.Computed(vector.Null), place)
		}
		return expr.BooleanOf(e.Name == "true", place)
	case syntax.Parameter:
		return c.parameter(e)
	case syntax.Star:
		syntax.Fail(e.Start, "* stands only as a whole item of SELECT, or in count(*)")
	case syntax.Cast, syntax.TryCast:
		return c.cast(e)
	case syntax.Subquery:
		return c.scalar(e)
	case syntax.Exists:
		return c.mark(e, c.subquery(e, forExistence))
	case syntax.InQuery:
		return c.inQuery(e)
	case syntax.Call:
		return c.call(e)
	}
	return c.operator(e.Name, place, c.bindAll(e.Args))
}

func (c *context) parameter(e *syntax.Expr) *expr.Expr {
	place := c.placeOf(e)
	param, found := c.world.Params[e.Name]
	switch {
	case !found:
		syntax.Fail(e.Start, "no value was given for this parameter; add -param %s=VALUE", display.Line(e.Name))
	case param.Kind == vector.Null:
		return expr.NullOf(vector.Computed(vector.Null), place)
	}
	return c.Convert(expr.TextOf(param.Text, place), param.Kind)
}

func (c *context) cast(e *syntax.Expr) *expr.Expr {
	name := "cast " + e.Name
	if kernel.Overloads(name) == nil {
		syntax.Fail(e.Start, "there is no type %s; the usual ones are text, bigint, decimal, double, boolean, date, "+
			"timestamp, interval and json", display.Line(e.Name))
	}
	if len(e.Args) > len(kernel.Overloads(name)[0].Takes) {
		syntax.Fail(e.Args[len(e.Args)-1].Start, "the type %s takes no such number", e.Name)
	}
	if e.Kind == syntax.TryCast {
		return c.TryCall(name, c.placeOf(e), c.bindAll(e.Args)...)
	}
	return c.Call(name, c.placeOf(e), c.bindAll(e.Args)...)
}

func (c *context) operator(name string, place expr.Place, args []*expr.Expr) *expr.Expr {
	switch name {
	case "=", "<>", "<", "<=", ">", ">=":
		return c.Compare(name, place, args[0], args[1])
	case "is distinct from":
		return c.IsDistinct(place, args[0], args[1])
	case "is null":
		return c.IsNull(place, args[0])
	case "not":
		if args[0].Op == expr.Call && args[0].Name == "not" {
			return args[0].Args[0].At(place)
		}
		return c.Not(place, args[0])
	case "and":
		return c.Logic(expr.And, place, args...)
	case "or":
		return c.Logic(expr.Or, place, args...)
	case "between":
		half := func(operator string, bound *expr.Expr) *expr.Expr {
			source := args[0].Source + " " + operator + " " + bound.Source
			return c.Compare(operator, expr.Place{Source: source, Start: place.Start}, args[0], bound)
		}
		return c.Logic(expr.And, place, half(">=", args[1]), half("<=", args[2]))
	case "in":
		return c.In(place, args[0], args[1:])
	case "case of":
		for i := 1; i < len(args)-1; i += 2 {
			args[i] = c.Compare("=", args[i].Place, args[0], args[i])
		}
		return c.Case(place, args[1:]...)
	case "case":
		return c.Case(place, args...)
	}
	return c.Call(name, place, args...)
}

func (c *context) call(e *syntax.Expr) *expr.Expr {
	switch {
	case e.Over != nil:
		return c.windowCall(e)
	case isAggregate(e):
		return c.aggregate(e)
	case windowFunction(e.Name) != nil:
		syntax.Fail(e.Start, "%s needs a window, as in %[1]s(...) OVER (ORDER BY ...)", e.Name)
	case !isFunction(e.Name):
		refuseFunction(e)
	case e.Distinct || e.Filter != nil || e.OrderBy != nil:
		syntax.Fail(e.Start, "only an aggregate takes DISTINCT, ORDER BY or FILTER")
	}
	if form, found := specialForms[e.Name]; found {
		if len(e.Args) < form.least || len(e.Args) > form.most {
			expr.FailOnUsage(e.Name, form.usage, c.placeOf(e))
		}
		return c.specialForm(e)
	}
	if e.Name == "greatest" || e.Name == "least" {
		return c.Extreme(e.Name, c.placeOf(e), c.bindAll(e.Args)...)
	}
	return c.Call(e.Name, c.placeOf(e), c.bindAll(e.Args)...)
}

// specialForms are the functions that have no kernel, with the numbers of arguments that they take.
var specialForms = map[string]struct {
	least, most int
	usage       string
}{
	"coalesce": {1, expr.MaxSize, "value, ..."}, "ifnull": {2, 2, "value, otherwise"}, "nullif": {2, 2, "a, b"},
	"if": {3, 3, "condition, a, b"}, "unnest": {1, 1, "list"},
	"grouping": {1, 60, "key, ..."}, "grouping_id": {1, 60, "key, ..."},
	"now": {}, "current_timestamp": {}, "current_date": {}, "today": {},
}

func (c *context) specialForm(e *syntax.Expr) *expr.Expr {
	place := c.placeOf(e)
	switch now := c.world.Now.In(c.Env.Zone); e.Name {
	case "unnest":
		return c.unnest(e.Args[0]).At(place)
	case "grouping", "grouping_id":
		return c.groupingBits(e)
	case "now", "current_timestamp":
		c.expireBy(now.Add(time.Second))
		return expr.IntOf(now.UnixMicro(), vector.Timestamp, place)
	case "current_date", "today":
		c.expireBy(time.Date(now.Year(), now.Month(), now.Day()+1, 0, 0, 0, 0, now.Location()))
		return c.Convert(expr.TextOf(now.Format(time.DateOnly), place), vector.Date)
	}
	switch args := c.bindAll(e.Args); e.Name {
	case "if":
		return c.Case(place, args...)
	case "nullif":
		return c.Case(place, c.Compare("=", place, args[0], args[1]), expr.NullOf(args[0].Type, place), args[0])
	default:
		return c.Coalesce(place, args...)
	}
}

// isFunction is false for the kernels that only the planner calls, whose names are no words.
func isFunction(name string) bool {
	_, isSpecial := specialForms[name]
	return isSpecial || kernel.Overloads(name) != nil && !strings.Contains(name, " ")
}

// substitutes has what to write for some of DuckDB's functions that are left out.
var substitutes = map[string]string{
	"approx_count_distinct": "count(DISTINCT x), which is exact",
	"approx_quantile":       "quantile_disc, which is exact",
	"format":                "printf",
	"timezone":              "the flag -tz",
	"typeof":                "DESCRIBE",
}

func refuseFunction(e *syntax.Expr) {
	if substitute := substitutes[e.Name]; substitute != "" {
		syntax.Fail(e.Start, "there is no function %s; use %s", e.Name, substitute)
	}
	var known []string
	for _, f := range kernel.All() {
		if f.About != "" {
			known = append(known, f.Names...)
		}
	}
	for _, f := range aggregate.Functions {
		known = append(known, f.Names...)
	}
	for _, f := range window.Functions {
		known = append(known, f.Name)
	}
	slices.Sort(known)
	syntax.Fail(e.Start, "there is no function %s%s\nThe functions are listed in docs/functions.md.",
		display.Line(e.Name), display.Suggestion(e.Name, known))
}

func (b *binder) list(e *expr.Expr) *expr.Expr { return b.Call("only a list", e.Place, e) }

// unnest returns a column that has each element of a list, in a row of its own. The lists of one SELECT are gone
// through side by side.
func (c *context) unnest(written *syntax.Expr) *expr.Expr {
	if c.noLists {
		syntax.Fail(written.Start, "unnest stands only in SELECT, GROUP BY and FROM; "+
			"to test a list, see list_contains")
	}
	rows := *c
	rows.isGrouped = false
	if c.isGrouped && !hasAggregate(written) {
		// The list may be one that GROUP BY has unnested.
		list := c.list(rows.bind(written))
		isKey := func(a logical.Assignment) bool { return a.Value.Equal(list) && c.keyFor(a.Column) != nil }
		if index := slices.IndexFunc(c.lists, isKey); index >= 0 {
			return c.lists[index].Column
		}
	}
	list := c.list(c.checked(c.bind(written)))
	for _, a := range c.lists {
		if a.Value.Equal(list) {
			return a.Column
		}
	}
	element := c.NewColumn(vector.Dynamic, expr.Place{Source: "unnest(" + list.Source + ")"})
	a := logical.Assignment{Column: element, Value: list}
	makesList := func(n logical.Node) bool { return logical.Defines(n, list) }
	c.lists = append(c.lists, a)
	for i, layer := range slices.Backward(c.stage.layers) {
		earlier, ok := layer.(*logical.Unnest)
		if ok && !slices.ContainsFunc(c.stage.layers[i:], makesList) {
			earlier.Lists = append(earlier.Lists, a)
			return a.Column
		}
	}
	c.stage.add(&logical.Unnest{Lists: []logical.Assignment{a}})
	return a.Column
}
