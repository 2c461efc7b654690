package syntax

import (
	"cmp"
	"strings"
)

// A level is an operator's precedence: a higher one binds more tightly. The levels are those of PostgreSQL and DuckDB,
// except that -> and ->> bind as tightly as a subscript.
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
	powerLevel
	signLevel
)

// infix holds the level of each keyword or symbol that may follow an operand.
var infix = map[string]level{
	"or": orLevel, "and": andLevel, "is": isLevel, "isnull": isLevel, "notnull": isLevel,
	"=": comparisonLevel, "==": comparisonLevel, "<>": comparisonLevel, "!=": comparisonLevel,
	"<": comparisonLevel, "<=": comparisonLevel, ">": comparisonLevel, ">=": comparisonLevel,
	"not": likeLevel, "like": likeLevel, "ilike": likeLevel, "in": likeLevel, "between": likeLevel,
	"||": concatLevel, "~": concatLevel, "!~": concatLevel, "+": sumLevel, "-": sumLevel,
	"*": productLevel, "/": productLevel, "//": productLevel, "%": productLevel, "**": powerLevel, "^": powerLevel,
}

var synonyms = map[string]string{"==": "=", "!=": "<>"}

// operatorFunctions maps the operators that are another way to call a function to its name.
var operatorFunctions = map[string]string{
	"**": "pow", "^": "pow", "~": "regexp_full_match", "!~": "regexp_full_match",
	"->": "json_extract", "->>": "json_extract_string",
}

// node returns an expression that spans from start to the end of the last token read.
func (p *parser) node(kind Kind, name string, start int, args ...*Expr) *Expr {
	e := &Expr{Kind: kind, Name: name, Args: args, Start: start, End: p.last.end}
	for _, arg := range args {
		p.deepen(e, arg.depth)
	}
	return e
}

// negatedIf returns NOT e if negated is set, and otherwise e.
func (p *parser) negatedIf(negated bool, e *Expr) *Expr {
	if negated {
		return p.node(Operator, "not", e.Start, e)
	}
	return e
}

func (p *parser) expression() *Expr { return p.expressionAbove(0) }

func (p *parser) expressions() []*Expr {
	var all []*Expr
	p.list(func() { all = append(all, p.expression()) })
	return all
}

func (p *parser) parenthesizedExpressions() []*Expr {
	p.expect("(")
	all := p.expressions()
	p.expect(")")
	return all
}

// expressionAbove reads an expression whose operators all bind more tightly than a level.
func (p *parser) expressionAbove(least level) *Expr {
	p.descend()
	defer p.ascend()
	left := p.prefixed()
	for infix[p.peek().keyword] > least {
		left = p.operator(left)
	}
	return left
}

// prefixed reads an operand with the operators that stand before it.
func (p *parser) prefixed() *Expr {
	t := p.peek()
	switch {
	case p.accept("not"):
		return p.node(Operator, "not", t.start, p.expressionAbove(notLevel))
	case p.accept("-") || p.accept("+"):
		return p.node(Operator, "sign "+t.keyword, t.start, p.expressionAbove(signLevel))
	}
	e := p.suffixes(p.operand())
	for p.at("->") || p.at("->>") {
		function := operatorFunctions[p.next().keyword]
		e = p.suffixes(p.node(Call, function, e.Start, e, p.jsonKey()))
	}
	return e
}

// jsonKey reads what follows -> or ->>. A cast or a subscript after a literal key belongs to the value that is
// extracted, as in j->>'size'::int.
func (p *parser) jsonKey() *Expr {
	t := p.peek()
	switch {
	case p.accept("-"):
		return p.node(Operator, "sign -", t.start, p.operand())
	case t.kind == textToken || t.kind == numberToken:
		return p.operand()
	}
	return p.suffixes(p.operand())
}

// operator reads an infix operator and its remaining operands. left is its first operand.
func (p *parser) operator(left *Expr) *Expr {
	name := p.next().keyword
	switch name {
	case "and", "or":
		args := []*Expr{left}
		for more := true; more; more = p.accept(name) {
			args = append(args, p.expressionAbove(infix[name]))
		}
		return p.node(Operator, name, left.Start, args...)
	case "not":
		if p.accept("null") {
			return p.negatedIf(true, p.node(Operator, "is null", left.Start, left))
		}
		if p.at("not") || infix[p.peek().keyword] != likeLevel {
			p.unexpected("LIKE, IN or BETWEEN")
		}
		return p.negatedIf(true, p.operator(left))
	case "isnull", "notnull":
		return p.negatedIf(name == "notnull", p.node(Operator, "is null", left.Start, left))
	case "is":
		return p.is(left)
	case "in":
		if p.peek().opensQuery {
			return p.subquery(InQuery, left.Start, left)
		}
		if p.peek().isIdentifier() {
			Fail(p.peek().start, "IN takes values in parentheses; to look in a list, write list_contains(list, value)")
		}
		return p.node(Operator, name, left.Start, append([]*Expr{left}, p.parenthesizedExpressions()...)...)
	case "between":
		if p.at("symmetric") && p.ahead(1).kind != symbolToken && p.ahead(1).keyword != "and" {
			Refuse(p.peek().start, "BETWEEN SYMMETRIC")
		}
		low := p.expressionAbove(likeLevel)
		p.expect("and")
		return p.node(Operator, name, left.Start, left, low, p.expressionAbove(likeLevel))
	}
	return p.binary(cmp.Or(synonyms[name], name), left)
}

// binary reads the right side of an operator that has two operands.
func (p *parser) binary(name string, left *Expr) *Expr {
	if p.at("any", "(") || p.at("some", "(") || p.at("all", "(") {
		return p.quantified(name, left)
	}
	right := p.expressionAbove(infix[name])
	if function, isCall := operatorFunctions[name]; isCall {
		return p.negatedIf(name == "!~", p.node(Call, function, left.Start, left, right))
	}
	if infix[name] == likeLevel && p.accept("escape") {
		return p.node(Call, name+"_escape", left.Start, left, right, p.expressionAbove(likeLevel))
	}
	return p.node(Operator, name, left.Start, left, right)
}

// quantified reads ANY or ALL after an operator. Only the two forms that mean IN and NOT IN are supported.
func (p *parser) quantified(operator string, left *Expr) *Expr {
	quantifier := p.next()
	isAll := quantifier.keyword == "all"
	what := strings.ToUpper(operator + " " + quantifier.keyword)
	if isAll && operator != "<>" || !isAll && operator != "=" {
		Refuse(quantifier.start, what)
	}
	if !p.peek().opensQuery {
		Refuse(quantifier.start, what+" of anything but a subquery")
	}
	return p.negatedIf(isAll, p.subquery(InQuery, left.Start, left))
}

// is reads what follows IS.
func (p *parser) is(left *Expr) *Expr {
	negated := p.accept("not")
	switch {
	case p.accept("distinct"):
		p.expect("from")
		right := p.expressionAbove(isLevel)
		return p.negatedIf(negated, p.node(Operator, "is distinct from", left.Start, left, right))
	case p.at("true") || p.at("false"):
		right := p.operand()
		return p.negatedIf(!negated, p.node(Operator, "is distinct from", left.Start, left, right))
	case !p.accept("null") && !p.accept("unknown"):
		p.unexpected("NULL, TRUE, FALSE or DISTINCT FROM")
	}
	return p.negatedIf(negated, p.node(Operator, "is null", left.Start, left))
}

// suffixes reads the casts, subscripts and fields that follow an operand.
func (p *parser) suffixes(e *Expr) *Expr {
	for {
		switch {
		case p.accept("::"):
			name, sizes := p.typeName()
			e = p.node(Cast, name, e.Start, append([]*Expr{e}, sizes...)...)
		case p.accept("["):
			e = p.subscript(e)
		case p.accept("."):
			field := p.field()
			e = p.node(Call, "element", e.Start, e, p.node(Text, field.text, field.start))
		default:
			return e
		}
	}
}

// subscript reads what follows the bracket in x[i] or x[a:b].
func (p *parser) subscript(of *Expr) *Expr {
	from := p.node(Number, "1", p.last.end)
	if !p.at(":") {
		from = p.expression()
	}
	if !p.accept(":") {
		p.expect("]")
		return p.node(Call, "element", of.Start, of, from)
	}
	to := p.node(Operator, "sign -", p.last.end, p.node(Number, "1", p.last.end))
	if !p.at("]") && !p.at(":") {
		to = p.expression()
	}
	if p.at(":") {
		Refuse(p.peek().start, "a slice with a step")
	}
	p.expect("]")
	return p.node(Call, "slice", of.Start, of, from, to)
}
