package bind

import (
	"math/big"
	"slices"

	"mapreduce/mr/internal/sql/aggregate"
	"mapreduce/mr/internal/sql/expr"
	"mapreduce/mr/internal/sql/kernel"
	"mapreduce/mr/internal/sql/logical"
	"mapreduce/mr/internal/sql/syntax"
	"mapreduce/mr/internal/sql/vector"
)

// isAggregate is false for an aggregate over a window, which groups nothing.
func isAggregate(e *syntax.Expr) bool {
	return e.Kind == syntax.Call && e.Over == nil && aggregate.Lookup(e.Name) != nil
}

func (c *context) aggregate(e *syntax.Expr) *expr.Expr {
	if outer := c.around.outer; outer != nil && outer.isGrouped && c.usesOnly(outer, e) {
		return c.borrow(outer, outer.aggregate(e))
	}
	if c.noAggregates != "" {
		syntax.Fail(e.Start, "an aggregate cannot stand here: %s", c.noAggregates)
	}
	rows := &context{block: c.block, stage: &c.rows, noAggregates: "it is inside another", noWindows: true, noLists: true}
	call, finish := rows.aggregateCall(e)
	index := slices.IndexFunc(c.calls, func(other logical.Call) bool { return sameCall(call, other) })
	if index < 0 {
		index = len(c.calls)
		c.calls = append(c.calls, call)
	}
	return finish(c.calls[index].Column.At(c.placeOf(e)))
}

// usesOnly reports whether all the columns in an aggregate are an outer query's. SQL has that query compute it.
func (c *context) usesOnly(outer *context, e *syntax.Expr) bool {
	isNotOuter := func(part *syntax.Expr) bool {
		return part.Query != nil || isColumn(part) && (c.findColumn(part) != nil || outer.findColumn(part) == nil)
	}
	return e.Find(isColumn) != nil && e.Find(isNotOuter) == nil
}

func sameCall(x, y logical.Call) bool {
	return x.Name == y.Name && x.Distinct == y.Distinct && x.Constant == y.Constant && x.Filter.Equal(y.Filter) &&
		slices.EqualFunc(x.Args, y.Args, (*expr.Expr).Equal) && sameTerms(x.OrderBy, y.OrderBy)
}

func sameTerms(xs, ys []logical.Term) bool {
	return slices.EqualFunc(xs, ys, func(x, y logical.Term) bool {
		return x.Column.Equal(y.Column) && x.Descending == y.Descending && x.NullsFirst == y.NullsFirst
	})
}

// aggregateCall binds a call whose arguments stand in this context. finish makes the call's value from its column.
func (c *context) aggregateCall(e *syntax.Expr) (call logical.Call, finish func(*expr.Expr) *expr.Expr) {
	f, place := aggregate.Lookup(e.Name), c.placeOf(e)
	call = logical.Call{Name: f.Names[0], Distinct: e.Distinct && !f.IgnoresRepeats, Constant: f.Default}
	written := e.Args
	if call.Name == "count" && len(written) == 1 && written[0].Kind == syntax.Star && !e.Distinct {
		written = nil
	}
	if f.Constant != aggregate.NoConstant && len(written) == len(f.Takes)+1 {
		call.Constant, written = c.constantArgument(written[len(f.Takes)], f.Constant), written[:len(f.Takes)]
	} else if f.Constant != aggregate.NoConstant && f.Default == "" {
		expr.FailOnUsage(e.Name, f.Usage, place)
	}
	if len(written) < len(f.Takes)-f.Optional || len(written) > len(f.Takes) || e.Distinct && written == nil {
		expr.FailOnUsage(e.Name, f.Usage, place)
	}
	if e.Filter != nil {
		call.Filter = c.columnFor(c.stage, c.condition(e.Filter))
	}
	finish = func(result *expr.Expr) *expr.Expr { return result }
	var args []*expr.Expr
	for i, w := range written {
		arg := c.checked(c.bind(w))
		c.refuseOuterOnly(arg)
		args = append(args, arg)
		if toMicros, fromMicros := microsFunctions(call.Name, arg.Type.Kind); toMicros != "" {
			arg = c.Call(toMicros, arg.Place, arg)
			finish = func(micros *expr.Expr) *expr.Expr {
				return c.Call(fromMicros, place, c.Call("round", place, micros))
			}
		}
		call.Args = append(call.Args, c.argument(arg, f, i, call.Filter))
	}
	for _, term := range c.terms(e.OrderBy) {
		if call.Distinct && !c.holdsOneOf(term.Column, args) {
			syntax.Fail(term.Column.Start, "with DISTINCT, an aggregate can be ordered only by its argument")
		}
		if f.HasOrder {
			call.OrderBy = append(call.OrderBy, term)
		}
	}
	call.Column = c.NewColumn(f.ResultType(expr.Types(call.Args)), place)
	return call, finish
}

// microsFunctions names the conversions by which an aggregate of numbers also takes intervals or times, if it does.
func microsFunctions(aggregate string, kind vector.Kind) (to, from string) {
	isMean := aggregate == "avg" || aggregate == "median" || aggregate == "quantile_cont"
	switch {
	case kind == vector.Interval && (isMean || aggregate == "sum"):
		return "interval micros", "to_microseconds"
	case kind.IsTime() && isMean:
		return "epoch_us", "make_timestamp"
	}
	return "", ""
}

func (c *context) holdsOneOf(column *expr.Expr, values []*expr.Expr) bool {
	return slices.ContainsFunc(values, func(value *expr.Expr) bool { return c.columnFor(c.stage, value).Equal(column) })
}

// refuseOuterOnly refuses an argument that uses only the columns of an outer query that has no groups. SQL would
// make that query one group.
func (c *context) refuseOuterOnly(arg *expr.Expr) {
	if outer := expr.SetOf(c.borrowed...); outer.Touches(arg) && outer.Covers(arg) {
		syntax.Refuse(arg.Start, "an aggregate of nothing but an outer query's columns")
	}
}

// argument returns the column for one argument of an aggregate.
func (c *context) argument(arg *expr.Expr, f *aggregate.Function, index int, filter *expr.Expr) *expr.Expr {
	switch {
	case f.WantsJSON:
		arg = c.Dynamic(arg)
	case f.Takes[index] != kernel.Any:
		arg = c.Convert(arg, f.Takes[index])
	case f.Ranks && index == len(f.Takes)-1:
		expr.Ordered(arg)
	}
	if filter != nil && arg.Op != expr.Column { // A row that the filter leaves out cannot be bad.
		arg = c.Case(arg.Place, filter, arg, expr.NullOf(arg.Type, arg.Place))
	}
	return c.columnFor(c.stage, arg)
}

// terms binds the ORDER BY of an aggregate or a window.
func (c *context) terms(written []syntax.Order) (terms []logical.Term) {
	for _, o := range written {
		column := c.columnFor(c.stage, expr.Ordered(c.checked(c.bind(o.Expr))))
		terms = append(terms, logical.Term{Column: column, Descending: o.Descending, NullsFirst: o.NullsFirst})
	}
	return terms
}

func (b *binder) constantArgument(e *syntax.Expr, kind aggregate.ConstantKind) string {
	if kind == aggregate.Separator {
		return b.Convert(b.constant(e, "the separator"), vector.Text).Value().Texts[0]
	}
	if bound := b.constant(e, "the fraction"); bound.Type.Kind == vector.JSON {
		syntax.Fail(e.Start, "a list of fractions is not supported; call the aggregate once for each")
	} else if !bound.IsNullConstant() {
		text := string(b.Convert(bound, vector.Number).Value().Number(0).Append(nil))
		if exact, ok := new(big.Rat).SetString(text); ok && exact.Sign() >= 0 && exact.Cmp(big.NewRat(1, 1)) <= 0 {
			return text
		}
	}
	syntax.Fail(e.Start, "the fraction must be a number from 0 to 1")
	return ""
}
