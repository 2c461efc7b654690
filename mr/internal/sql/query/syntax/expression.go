package syntax

import (
	"cmp"
	"slices"
	"strings"
)

const aValue = "a column or a value"

// A level is an operator's precedence: a higher one binds more tightly. The levels are those of PostgreSQL and DuckDB.
type level int

const (
	orLevel level = iota + 1
	andLevel
	notLevel
	isLevel
	comparisonLevel
	likeLevel
	concatLevel
	sumLevel
	productLevel
	signLevel
)

// infix holds the level of each keyword or symbol that may follow an operand.
var infix = map[string]level{
	"or": orLevel, "and": andLevel, "is": isLevel,
	"=": comparisonLevel, "==": comparisonLevel, "<>": comparisonLevel, "!=": comparisonLevel,
	"<": comparisonLevel, "<=": comparisonLevel, ">": comparisonLevel, ">=": comparisonLevel,
	"not": likeLevel, "like": likeLevel, "in": likeLevel, "between": likeLevel,
	"||": concatLevel, "+": sumLevel, "-": sumLevel, "*": productLevel, "/": productLevel, "%": productLevel,
}

var synonyms = map[string]string{"==": "=", "!=": "<>"}

// node returns an expression that spans from start to the end of the last token read.
func (p *parser) node(kind Kind, name string, start int, args ...*Expr) *Expr {
	e := &Expr{Kind: kind, Name: name, Args: args, Start: start, End: p.lastEnd}
	for _, arg := range args {
		e.depth = max(e.depth, arg.depth+1)
	}
	checkDepth(e.depth, p.lastEnd)
	return e
}

func checkDepth(depth, offset int) {
	if depth > MaxDepth {
		Fail(offset, "the expression is nested deeper than the limit of %d", MaxDepth)
	}
}

func (p *parser) expression() *Expr { return p.expressionAbove(0) }

// expressionAbove reads an expression whose operators all bind more tightly than a level.
func (p *parser) expressionAbove(least level) *Expr {
	checkDepth(p.depth, p.peek().start)
	p.depth++
	defer func() { p.depth-- }()
	left := p.operand()
	for infix[p.peek().keyword()] > least {
		left = p.operator(left)
	}
	return left
}

// operator reads an infix operator and its remaining operands. left is its first operand.
func (p *parser) operator(left *Expr) *Expr {
	name := p.next().keyword()
	args := []*Expr{left}
	negated := name == "not"
	if negated {
		if !slices.Contains([]string{"like", "in", "between"}, p.peek().keyword()) {
			p.unexpected("LIKE, IN or BETWEEN")
		}
		name = p.next().keyword()
	}
	switch name {
	case "is":
		name = "is null"
		negated = p.accept("not")
		p.expect("null")
	case "in":
		p.expect("(")
		p.list(func() { args = append(args, p.expression()) })
		p.expect(")")
	case "between":
		args = append(args, p.expressionAbove(likeLevel))
		p.expect("and")
		fallthrough
	default:
		args = append(args, p.expressionAbove(infix[name]))
	}
	e := p.node(Operator, cmp.Or(synonyms[name], name), left.Start, args...)
	if negated {
		return p.node(Operator, "not", left.Start, e)
	}
	return e
}

func (p *parser) operand() *Expr {
	t := p.peek()
	switch keyword := t.keyword(); {
	case t.kind == textToken:
		return p.node(Text, p.next().text, t.start)
	case t.kind == numberToken:
		return p.node(Number, p.next().text, t.start)
	case p.accept("null") || p.accept("true") || p.accept("false"):
		return p.node(Keyword, keyword, t.start)
	case p.accept("not"):
		return p.node(Operator, "not", t.start, p.expressionAbove(notLevel))
	case p.accept("-") || p.accept("+"):
		return p.node(Operator, "sign "+keyword, t.start, p.expressionAbove(signLevel))
	case p.accept("case"):
		return p.cases(t.start)
	case p.accept("("):
		inner := p.expression()
		p.expect(")")
		inner.Start, inner.End = t.start, p.lastEnd
		return inner
	case !p.atName():
		p.unexpected(aValue)
	}
	path := []string{p.next().text}
	switch {
	case t.kind == wordToken && p.accept("("):
		return p.call(t)
	case t.kind == wordToken && p.peek().kind == textToken &&
		slices.Contains([]string{"date", "timestamp", "interval"}, t.keyword()):
		Fail(t.start, "%s before a literal is not supported; "+
			"compare a field with '2026-01-02', and it is read as a time", strings.ToUpper(t.text))
	}
	for p.accept(".") {
		if kind := p.peek().kind; kind != wordToken && kind != nameToken {
			p.unexpected("a field's name")
		}
		path = append(path, p.next().text)
	}
	return p.node(Column, strings.Join(path, "."), t.start)
}

// call reads what follows a function's opening parenthesis.
func (p *parser) call(name token) *Expr {
	if name.keyword() == "cast" || name.keyword() == "try_cast" {
		Fail(name.start, "a cast is not supported; a field is read as a number wherever one is needed, as in x + 0")
	}
	var args []*Expr
	distinct := p.accept("distinct")
	if t := p.peek(); p.accept("*") {
		args = append(args, p.node(Star, "*", t.start))
	} else if t.keyword() != ")" {
		p.list(func() { args = append(args, p.expression()) })
	}
	p.expect(")")
	e := p.node(Call, name.keyword(), name.start, args...)
	e.Distinct = distinct
	return e
}

// cases reads what follows CASE.
func (p *parser) cases(start int) *Expr {
	name := "case"
	var args []*Expr
	if p.peek().keyword() != "when" {
		name = "case of"
		args = append(args, p.expression())
	}
	p.expect("when")
	for more := true; more; more = p.accept("when") {
		args = append(args, p.expression())
		p.expect("then")
		args = append(args, p.expression())
	}
	otherwise := p.node(Keyword, "null", p.lastEnd)
	if p.accept("else") {
		otherwise = p.expression()
	}
	p.expect("end")
	return p.node(Operator, name, start, append(args, otherwise)...)
}
