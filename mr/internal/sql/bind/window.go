package bind

import (
	"slices"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/sql/aggregate"
	"mapreduce/mr/internal/sql/expr"
	"mapreduce/mr/internal/sql/logical"
	"mapreduce/mr/internal/sql/syntax"
	"mapreduce/mr/internal/sql/vector"
	"mapreduce/mr/internal/sql/window"
)

func windowFunction(name string) *window.Function {
	if i := slices.IndexFunc(window.Functions, func(f window.Function) bool { return f.Name == name }); i >= 0 {
		return &window.Functions[i]
	}
	return nil
}

func (c *context) windowCall(e *syntax.Expr) *expr.Expr {
	if c.noWindows {
		syntax.Fail(e.Start, "a window function cannot stand here; it belongs in SELECT, QUALIFY or ORDER BY")
	}
	if e.OrderBy != nil {
		syntax.Refuse(e.OrderBy[0].Start, "ORDER BY among the arguments of a window function")
	}
	inner := *c
	inner.stage, inner.noWindows, inner.noLists = &c.groups, true, true
	var call logical.WindowCall
	finish := func(result *expr.Expr) *expr.Expr { return result }
	switch f := windowFunction(e.Name); {
	case f != nil:
		call = inner.rankingCall(e, f)
	case aggregate.Lookup(e.Name) != nil:
		call.Call, finish = inner.aggregateCall(e)
	case isFunction(e.Name):
		syntax.Fail(e.Start, "%s is no aggregate and no window function, so it takes no OVER", display.Line(e.Name))
	default:
		refuseFunction(e)
	}
	w := &logical.Window{}
	for _, key := range e.Over.PartitionBy {
		w.Partition = append(w.Partition, logical.Term{Column: c.columnFor(inner.stage, inner.checked(inner.bind(key)))})
	}
	w.Order = inner.terms(e.Over.OrderBy)
	inner.frame(e.Over, w, &call)
	return finish(c.addToWindow(w, call).At(c.placeOf(e)))
}

// addToWindow adds a call to the block's window that is like w, and returns the column of its result.
func (k *block) addToWindow(w *logical.Window, call logical.WindowCall) *expr.Expr {
	index := slices.IndexFunc(k.windows, func(other *logical.Window) bool {
		return sameTerms(w.Partition, other.Partition) && sameTerms(w.Order, other.Order)
	})
	if index < 0 {
		k.windows = append(k.windows, w)
	} else {
		w = k.windows[index]
	}
	for _, other := range w.Calls {
		isAlike := call.Count == other.Count && call.Frame == other.Frame && call.From.Equal(other.From) && call.To.Equal(other.To)
		if isAlike && sameCall(call.Call, other.Call) {
			return other.Column
		}
	}
	w.Calls = append(w.Calls, call)
	return call.Column
}

// rankingCall binds a window function that is no aggregate.
func (c *context) rankingCall(e *syntax.Expr, f *window.Function) logical.WindowCall {
	call := logical.WindowCall{Call: logical.Call{Name: f.Name}, Count: 1}
	if e.Distinct || e.Filter != nil {
		syntax.Fail(e.Start, "only an aggregate takes DISTINCT or FILTER")
	}
	rest := e.Args
	next := func(isOptional bool) *syntax.Expr {
		if len(rest) == 0 && isOptional {
			return nil
		}
		if len(rest) == 0 {
			expr.FailOnUsage(f.Name, f.Usage, c.placeOf(e))
		}
		arg := rest[0]
		rest = rest[1:]
		return arg
	}
	var values []*expr.Expr
	if f.HasValue {
		values = append(values, c.checked(c.bind(next(false))))
	}
	if f.HasCount {
		if count := next(f.HasDefault); count != nil {
			call.Count = c.integer(count, f.LeastCount, "this argument")
		}
	}
	if f.HasDefault && len(rest) > 0 {
		values = c.Unify(append(values, c.checked(c.bind(next(false)))), true)
	}
	if len(rest) > 0 {
		expr.FailOnUsage(f.Name, f.Usage, c.placeOf(e))
	}
	t := vector.Computed(vector.Number)
	for _, value := range values {
		call.Args, t = append(call.Args, c.columnFor(c.stage, value)), value.Type
	}
	call.Column = c.NewColumn(t, c.placeOf(e))
	return call
}

func (c *context) frame(over *syntax.Window, w *logical.Window, call *logical.WindowCall) {
	written := syntax.Frame{IsRange: true, To: syntax.Bound{Kind: syntax.CurrentRow}}
	if over.Frame != nil {
		written = *over.Frame
	}
	call.Frame = window.Frame{IsRange: written.IsRange}
	var value *expr.Expr // of the term of ORDER BY, if a bound needs it
	bound := func(b syntax.Bound) (_ window.Bound, edge *expr.Expr) {
		switch {
		case b.Offset == nil:
			return window.Bound{Kind: b.Kind}, nil
		case !written.IsRange:
			return window.Bound{Kind: b.Kind, Rows: c.integer(b.Offset, 0, "the number of rows")}, nil
		case len(w.Order) != 1:
			syntax.Fail(b.Offset.Start, "a RANGE with an offset needs exactly one term in ORDER BY")
		case value == nil:
			value = w.Order[0].Column
		}
		return window.Bound{Kind: b.Kind}, c.edge(b, value, &w.Order[0])
	}
	call.Frame.From, call.From = bound(written.From)
	call.Frame.To, call.To = bound(written.To)
}

// edge returns the column that has the value at which each row's RANGE frame ends. It makes the term one of the
// same type.
func (c *context) edge(b syntax.Bound, value *expr.Expr, term *logical.Term) *expr.Expr {
	offset := c.constant(b.Offset, "the offset")
	if offset.IsNullConstant() || offset.Type.Kind == vector.Number && offset.Value().Number(0).Sign() < 0 {
		syntax.Fail(b.Offset.Start, "the offset cannot be NULL or below zero")
	}
	kind := vector.Number
	if value.Type.Kind.IsTime() || offset.Type.Kind == vector.Interval {
		kind = vector.Timestamp
	}
	if value.Type.Kind != vector.Date {
		value = c.Convert(value, kind)
	}
	operator := "+"
	if (b.Kind == syntax.Preceding) != term.Descending {
		operator = "-"
	}
	place := expr.Place{Source: value.Source + " " + operator + " " + offset.Source, Start: offset.Start}
	term.Column = c.columnFor(c.stage, c.Convert(value, kind))
	return c.columnFor(c.stage, c.Convert(c.Call(operator, place, value, offset), kind))
}
