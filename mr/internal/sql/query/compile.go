package query

import (
	"slices"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/sql/query/aggregate"
	"mapreduce/mr/internal/sql/query/eval"
	"mapreduce/mr/internal/sql/query/syntax"
)

// A program is a plan's expressions, compiled for one attempt.
type program struct {
	env          *eval.Env
	where        *eval.Expr // evaluated on each record; nil if the query has no WHERE
	grouping     *aggregate.Grouping
	usesFileName bool
	// having, items and order are evaluated on each group if the query groups, and otherwise on each record.
	having       *eval.Expr
	items, order []*eval.Expr
}

// compile compiles the plan's expressions. It calls [syntax.Fail] for any mistake
// that name resolution could not find.
func (p *Plan) compile() *program {
	env := &eval.Env{Query: p.text}
	c := &program{env: env}
	known := func(e *syntax.Expr) *eval.Expr {
		if !isColumn(e) {
			return nil
		}
		if p.read.Has(e.Name) {
			return env.Column(e, p.read.Find(e.Name)[0])
		}
		c.usesFileName = true
		return env.FileName(e)
	}
	if p.where != nil {
		c.where = env.Compile(p.where, known).AsCondition()
	}
	if p.grouped {
		c.grouping, known = p.compileGrouping(env, known)
	}
	if p.having != nil {
		c.having = env.Compile(p.having, known).AsCondition()
	}
	for _, item := range p.items {
		e := env.Compile(item.Expr, known)
		if p.distinct {
			e = e.AsKey()
		}
		c.items = append(c.items, e)
	}
	for _, order := range p.order {
		if e := env.Compile(order.Expr, known); !p.ordersKeys() {
			c.order = append(c.order, e.AsOrdered())
		}
	}
	return c
}

type scope = func(*syntax.Expr) *eval.Expr

// compileGrouping compiles the GROUP BY keys and the aggregates. It also returns the scope for
// expressions over a group, which may use the keys and the aggregates but no other column.
func (p *Plan) compileGrouping(env *eval.Env, ofRecord scope) (*aggregate.Grouping, scope) {
	g := &aggregate.Grouping{}
	var parts []*syntax.Expr
	var types []eval.Type
	for _, key := range p.keys {
		e := env.Compile(key.Expr, ofRecord).AsKey()
		if slices.ContainsFunc(p.order, func(o syntax.Order) bool { return o.Equal(key.Expr) }) {
			e = e.AsOrdered()
		}
		g.Keys, g.Descending = append(g.Keys, e), append(g.Descending, key.Descending)
		parts, types = append(parts, key.Expr), append(types, e.Type)
	}
	for _, call := range p.calls {
		a, t := p.compileAggregate(call, env, ofRecord)
		g.Aggregates, parts, types = append(g.Aggregates, a), append(parts, call), append(types, t)
	}
	return g, func(e *syntax.Expr) *eval.Expr {
		if i := slices.IndexFunc(parts, e.Equal); i >= 0 {
			return env.OfGroup(e, i, types[i])
		}
		if isColumn(e) {
			syntax.Fail(e.Start, "the column %s must be in GROUP BY, or inside an aggregate such as min", display.Line(e.Name))
		}
		return nil
	}
}

func (p *Plan) compileAggregate(call *syntax.Expr, env *eval.Env, ofRecord scope) (aggregate.Aggregate, eval.Type) {
	a := aggregate.Aggregate{Function: aggregates[call.Name], Source: display.Line(p.source(call))}
	signature := eval.Signature{Least: 1, Most: 1, Arguments: "value"}
	if call.Name == "quantile_cont" {
		signature = eval.Signature{Least: 2, Most: 2, Arguments: "number, fraction"}
	}
	if signature.Check(call); call.Name == "count" && call.Args[0].Kind == syntax.Star && !call.Distinct {
		a.Function = aggregate.CountRows
		return a, eval.Number
	}
	refuseAggregate(call.Args[0], "it is inside another")
	switch a.Argument = env.Compile(call.Args[0], ofRecord); a.Function {
	case aggregate.Count:
		if call.Distinct {
			a.Function, a.Argument = aggregate.CountDistinct, a.Argument.AsKey()
		}
	case aggregate.Min, aggregate.Max:
		a.Argument = a.Argument.AsOrdered()
		return a, a.Argument.Type
	case aggregate.Quantile:
		a.Fraction = fraction(call)
		fallthrough
	default:
		a.Argument.AsNumber()
	}
	return a, eval.Number
}
