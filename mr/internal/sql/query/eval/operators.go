package eval

import (
	"cmp"
	"fmt"
	"strings"

	"mapreduce/mr/internal/data/isotime"
	"mapreduce/mr/internal/sql/query/syntax"
	"mapreduce/mr/internal/sql/query/value"
)

// Compile compiles a syntax tree, or calls [syntax.Fail]. It first calls known on each node, and
// uses the result if that is not nil. known must return an expression for every column.
func (env *Env) Compile(node *syntax.Expr, known func(*syntax.Expr) *Expr) *Expr {
	if e := known(node); e != nil {
		return e
	}
	e := &Expr{env: env, node: node}
	var args []*Expr
	for _, arg := range node.Args {
		args = append(args, env.Compile(arg, known))
	}
	switch node.Kind {
	case syntax.Star:
		syntax.Fail(node.Start, "* stands only alone after SELECT, and in count(*)")
	case syntax.Call:
		return e.call(args)
	case syntax.Operator:
		return e.operator(args)
	}
	return e.literal()
}

func (e *Expr) literal() *Expr {
	c := value.Cell{Text: e.node.Name}
	switch {
	case e.node.Kind == syntax.Text:
		return e.givesCells(Text, func() value.Cell { return c })
	case e.node.Kind == syntax.Number:
		n, err := c.Number()
		if err != nil {
			syntax.Fail(e.node.Start, "this number %v", err)
		}
		return e.givesNumbers(func() value.Number { return n })
	case c.Text == "null":
		return e.givesCells(Unknown, func() value.Cell { return value.NullCell })
	}
	is := truthOf(c.Text == "true")
	return e.givesTruths(func() truth { return is })
}

var arithmetic = map[string]func(a, b value.Number) (value.Number, bool){
	"+": value.Number.Add,
	"-": value.Number.Subtract,
	"*": value.Number.Multiply,
	"/": value.Number.Divide,
	"%": value.Number.Remainder,
}

// comparisons holds each operator's results for a left operand that is less than, equal to and greater than the right.
var comparisons = map[string][3]truth{
	"<":  {yes, no, no},
	"<=": {yes, yes, no},
	"=":  {no, yes, no},
	"<>": {yes, no, yes},
	">=": {no, yes, yes},
	">":  {no, no, yes},
}

func (e *Expr) operator(args []*Expr) *Expr {
	first := args[0]
	switch name := e.node.Name; name {
	case "+", "-", "*", "/", "%":
		return e.ofTwoNumbers(first, args[1], arithmetic[name])
	case "sign -":
		return e.ofNumber(first, value.Number.Negate)
	case "sign +":
		return e.givesNumbers(first.AsNumber().number)
	case "||":
		return e.ofTexts(args, func(t []string) value.Cell {
			return e.env.arenaCell(append(append(e.env.arena, t[0]...), t[1]...), value.Plain)
		})
	case "not":
		is := first.AsCondition().truth
		return e.givesTruths(func() truth { return yes - is() })
	case "and":
		return e.givesTruths(both(first.AsCondition().truth, args[1].AsCondition().truth))
	case "or":
		return e.givesTruths(anyOf(first.AsCondition().truth, args[1].AsCondition().truth))
	case "is null":
		return e.givesTruths(func() truth { return truthOf(first.isNull()) })
	case "between":
		return e.givesTruths(both(compare(first, ">=", args[1]), compare(first, "<=", args[2])))
	case "in":
		var equals []func() truth
		for _, other := range args[1:] {
			equals = append(equals, compare(first, "=", other))
		}
		return e.givesTruths(anyOf(equals...))
	case "like":
		return e.like(first, args[1])
	case "case":
		return e.cases(args, func(when *Expr) func() truth { return when.AsCondition().truth })
	case "case of":
		return e.cases(args[1:], func(when *Expr) func() truth { return compare(first, "=", when) })
	default:
		return e.givesTruths(compare(first, name, args[1]))
	}
}

func (e *Expr) isNull() bool {
	if e.Type == Number {
		return e.number().IsNull()
	}
	return e.cell().Form == value.Null
}

// both is SQL's AND. It evaluates b only if a is not false, so that x <> 'n/a' AND x > 9 has no fault.
func both(a, b func() truth) func() truth {
	return func() truth {
		if is := a(); is != no {
			return min(is, b())
		}
		return no
	}
}

// anyOf is SQL's OR. It stops at the first condition that is true.
func anyOf(conditions ...func() truth) func() truth {
	return func() truth {
		is := no
		for i := 0; i < len(conditions) && is != yes; i++ {
			is = max(is, conditions[i]())
		}
		return is
	}
}

func (e *Expr) ofNumber(arg *Expr, f func(value.Number) value.Number) *Expr {
	number := arg.AsNumber().number
	return e.givesNumbers(func() value.Number {
		if n := number(); !n.IsNull() {
			return f(n)
		}
		return value.NullNumber
	})
}

func (e *Expr) ofTwoNumbers(a, b *Expr, f func(a, b value.Number) (value.Number, bool)) *Expr {
	left, right := a.AsNumber().number, b.AsNumber().number
	return e.givesNumbers(func() value.Number {
		if x, y := left(), right(); !x.IsNull() && !y.IsNull() {
			if n, ok := f(x, y); ok {
				return n
			}
			e.env.Faults = append(e.env.Faults, Fault{e.env.row, fmt.Errorf("%s %w", e.source(), value.ErrOverflow)})
		}
		return value.NullNumber
	})
}

// compare compiles a comparison. The operand whose type is better known decides how both are read:
// a field is read as a number in x > 9, as a time in x > '2026-01-02', and as text in x > 'a'.
func compare(a *Expr, operator string, b *Expr) func() truth {
	outcomes := comparisons[operator]
	switch {
	case a.Type == Number || b.Type == Number:
		left, right := a.AsNumber().number, b.AsNumber().number
		return func() truth {
			if x, y := left(), right(); !x.IsNull() && !y.IsNull() {
				return outcomes[1+value.Compare(x, y)]
			}
			return unknown
		}
	case a.Type == Boolean || b.Type == Boolean:
		return func() truth {
			if x, y := a.truth(), b.truth(); x != unknown && y != unknown {
				return outcomes[1+cmp.Compare(x, y)]
			}
			return unknown
		}
	case a.Type == Field && b.isTime():
		return compareTimes(a, outcomes, b)
	case a.isTime() && b.Type == Field:
		return compareTimes(b, [3]truth{outcomes[2], outcomes[1], outcomes[0]}, a)
	}
	order := func(x, y value.Cell) int { return strings.Compare(x.Text, y.Text) }
	if a.Type == Field && b.Type == Field {
		a, b = a.AsOrdered(), b.AsOrdered()
		order = value.CompareCells
	}
	return func() truth {
		if x, y := a.cell(), b.cell(); x.Form != value.Null && y.Form != value.Null {
			return outcomes[1+order(x, y)]
		}
		return unknown
	}
}

func (e *Expr) isTime() bool {
	_, err := isotime.Parse(e.node.Name)
	return e.node.Kind == syntax.Text && err == nil
}

func compareTimes(field *Expr, outcomes [3]truth, literal *Expr) func() truth {
	instant, _ := isotime.Parse(literal.node.Name) // isTime has checked that it parses.
	return func() truth {
		c := field.cell()
		if c.Form == value.Null {
			return unknown
		}
		t, err := isotime.Parse(c.Text)
		if err != nil {
			field.fail(c.Text, err)
		}
		return outcomes[1+t.Compare(instant)]
	}
}

// cases compiles a CASE. args holds conditions and results in turn, and then the result of ELSE.
func (e *Expr) cases(args []*Expr, condition func(*Expr) func() truth) *Expr {
	var conditions []func() truth
	var results []*Expr
	for ; len(args) > 1; args = args[2:] {
		conditions = append(conditions, condition(args[0]))
		results = append(results, args[1])
	}
	return e.choice(append(results, args[0]), func(i int) bool { return conditions[i]() == yes })
}

// choice compiles an expression whose value is the first result for which chosen is true,
// or else the last result. It does not evaluate the other results.
func (e *Expr) choice(results []*Expr, chosen func(int) bool) *Expr {
	for _, result := range results {
		switch {
		case e.Type == Unknown || e.Type == result.Type:
			e.Type = result.Type
		case result.Type != Unknown:
			e.Type = Field
		}
	}
	choose := func() *Expr {
		i := 0
		for i < len(results)-1 && !chosen(i) {
			i++
		}
		return results[i]
	}
	e.cell = func() value.Cell { return choose().cell() }
	e.number = func() value.Number { return choose().number() }
	e.truth = func() truth { return choose().truth() }
	return e
}
