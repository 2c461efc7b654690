package syntax

import "strings"

const aValue = "a column or a value"

var literalKinds = map[tokenKind]Kind{textToken: Text, numberToken: Number, parameterToken: Parameter}

// literalTypes lists the types whose name may stand before a text, as in DATE '2026-01-02'.
var literalTypes = wordSet(`date time timestamp timestamptz datetime`)

// intervalUnits lists the units that may follow the number of an INTERVAL, in the singular.
var intervalUnits = wordSet(`year quarter month week day hour minute second millisecond microsecond`)

// longTypeNames holds the types whose names are several words, and the one word that stands for each.
var longTypeNames = []struct {
	words []string
	name  string
}{
	{strings.Fields("double precision"), "double"},
	{strings.Fields("character varying"), "varchar"},
	{strings.Fields("char varying"), "varchar"},
	{strings.Fields("timestamp with time zone"), "timestamptz"},
	{strings.Fields("timestamp without time zone"), "timestamp"},
	{strings.Fields("time with time zone"), "timetz"},
	{strings.Fields("time without time zone"), "time"},
}

// operand reads an expression that has no operator outside of its parentheses.
func (p *parser) operand() *Expr {
	t, after := p.peek(), p.ahead(1)
	if kind, isLiteral := literalKinds[t.kind]; isLiteral {
		return p.node(kind, p.next().text, t.start)
	}
	switch {
	case p.accept("null") || p.accept("true") || p.accept("false"):
		return p.node(Keyword, t.keyword, t.start)
	case p.accept("case"):
		return p.cases(t.start)
	case t.opensQuery:
		return p.subquery(Subquery, t.start)
	case p.at("("):
		return p.parenthesized()
	case p.accept("[") || p.accept("array", "["):
		return p.listLiteral(t.start)
	case !isName(t):
		p.unexpected(aValue)
	case p.at("exists", "("):
		p.next()
		return p.subquery(Exists, t.start)
	case p.at("interval") && (after.kind == textToken || after.kind == numberToken ||
		after.kind == parameterToken || after.keyword == "("):
		return p.interval()
	case literalTypes[t.keyword] && after.kind == textToken,
		p.at("timestamp", "with", "time"), p.at("timestamp", "without", "time"):
		return p.typedLiteral()
	case t.kind == wordToken && after.keyword == "(":
		return p.call()
	case p.accept("current_date") || p.accept("current_timestamp"):
		return p.node(Call, t.keyword, t.start)
	case p.at("e") && after.kind == textToken && after.start == t.end:
		Refuse(t.start, "a text with escapes (E'...')")
	}
	return p.column()
}

func (p *parser) column() *Expr {
	first := p.name()
	path := []string{first.Text}
	for p.accept(".") {
		path = append(path, p.field().text)
	}
	e := p.node(Column, "", first.Start)
	e.Path = path
	return e
}

// field reads the name after a dot.
func (p *parser) field() token {
	if !p.peek().isIdentifier() {
		p.unexpected("a field's name")
	}
	if p.ahead(1).keyword == "(" {
		Refuse(p.peek().start, "a call after a dot")
	}
	return p.next()
}

func (p *parser) parenthesized() *Expr {
	open := p.next()
	inner := p.expression()
	if p.at(",") && open.opensRow {
		Refuse(open.start, "a row of several values, as in a row comparison,")
	}
	p.expect(")")
	inner.Start, inner.End = open.start, p.last.end
	return inner
}

// subquery reads a query in parentheses, and returns an expression of the given kind that holds it.
func (p *parser) subquery(kind Kind, start int, args ...*Expr) *Expr {
	p.expect("(")
	q, depth := p.queryAndDepth()
	p.expect(")")
	e := p.node(kind, "", start, args...)
	e.Query = q
	p.deepen(e, depth-1) // the query has counted this level
	return e
}

// listLiteral reads what follows a list's opening bracket.
func (p *parser) listLiteral(start int) *Expr {
	var elements []*Expr
	if !p.at("]") {
		elements = p.expressions()
	}
	if p.at("for") {
		Refuse(start, "a list comprehension")
	}
	p.expect("]")
	return p.node(Call, "list_value", start, elements...)
}

// cases reads what follows CASE.
func (p *parser) cases(start int) *Expr {
	name := "case"
	var args []*Expr
	if !p.at("when") {
		name = "case of"
		args = append(args, p.expression())
	}
	p.expect("when")
	for more := true; more; more = p.accept("when") {
		args = append(args, p.expression())
		p.expect("then")
		args = append(args, p.expression())
	}
	otherwise := p.node(Keyword, "null", p.last.end)
	if p.accept("else") {
		otherwise = p.expression()
	}
	p.expect("end")
	return p.node(Operator, name, start, append(args, otherwise)...)
}

// typedLiteral reads a type's name and a text, as a cast.
func (p *parser) typedLiteral() *Expr {
	start := p.peek().start
	name, _ := p.typeName()
	if p.peek().kind != textToken {
		p.unexpected("a text in quotes")
	}
	return p.node(Cast, name, start, p.operand())
}

// interval reads INTERVAL '1 hour' as a cast, and INTERVAL 1 HOUR as a call of to_hours.
func (p *parser) interval() *Expr {
	start := p.next().start
	amount := p.operand()
	unit := strings.TrimSuffix(p.peek().keyword, "s")
	if !intervalUnits[unit] {
		if amount.Kind != Text {
			p.unexpected("a unit of time such as DAY")
		}
		return p.node(Cast, "interval", start, amount)
	}
	if amount.Kind == Text {
		amount = p.quotedNumber(amount)
	}
	p.next()
	if p.at("to") && intervalUnits[p.ahead(1).keyword] {
		Refuse(p.peek().start, "an INTERVAL with a range of units")
	}
	return p.node(Call, "to_"+unit+"s", start, amount)
}

// quotedNumber returns the number that a Text holds, as in INTERVAL '-3' DAY.
func (p *parser) quotedNumber(text *Expr) *Expr {
	digits, negative := strings.CutPrefix(strings.TrimSpace(text.Name), "-")
	if !negative {
		digits = strings.TrimPrefix(digits, "+")
	}
	if digits == "" || numberPattern.FindString(digits) != digits {
		Fail(text.Start, "an INTERVAL with a unit after it needs a number, as in INTERVAL 3 DAY")
	}
	number := p.node(Number, strings.ReplaceAll(digits, "_", ""), text.Start)
	if negative {
		return p.node(Operator, "sign -", text.Start, number)
	}
	return number
}

// typeName reads a type, and returns its name in lower case and the numbers in its parentheses.
func (p *parser) typeName() (name string, sizes []*Expr) {
	t := p.peek()
	if !isName(t) {
		p.unexpected("a type")
	}
	name = p.typeWords()
	if p.at("(") {
		if name == "struct" || name == "map" || name == "union" || name == "enum" {
			Refuse(t.start, "a cast to "+strings.ToUpper(name))
		}
		p.parenthesizedList(func() {
			if p.peek().kind != numberToken {
				p.unexpected("a number")
			}
			sizes = append(sizes, p.operand())
		})
	}
	if p.at("[", "]") {
		Refuse(t.start, "a cast to a list")
	}
	return name, sizes
}

func (p *parser) typeWords() string {
	for _, long := range longTypeNames {
		if p.accept(long.words...) {
			return long.name
		}
	}
	return strings.ToLower(p.next().text)
}
