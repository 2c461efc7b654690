package syntax

import "strings"

// trimFunctions maps each side that trim may name to the function that trims it.
var trimFunctions = map[string]string{"leading": "ltrim", "trailing": "rtrim", "both": "trim"}

// orderedAggregates maps each function that takes WITHIN GROUP to the aggregate that takes the value as an argument.
var orderedAggregates = map[string]string{
	"percentile_cont": "quantile_cont", "percentile_disc": "quantile_disc", "mode": "mode",
}

// call reads a function's name and all that belongs to the call.
func (p *parser) call() *Expr {
	name := p.next()
	switch {
	case name.keyword == "columns":
		Refuse(name.start, "COLUMNS()")
	case lambdaFunctions[name.keyword]:
		Refuse(name.start, "a lambda, which "+name.keyword+" takes,")
	case name.keyword == "array" && p.peek().opensQuery:
		Refuse(name.start, "ARRAY of a subquery")
	}
	p.expect("(")
	e := &Expr{Kind: Call, Name: name.keyword, Start: name.start}
	if !p.at(")") || e.Name == "cast" || e.Name == "try_cast" {
		p.arguments(e)
	}
	p.expect(")")
	if e.Kind == Call {
		p.callClauses(e)
	}
	e.End = p.last.end
	for _, part := range e.allParts() {
		if part != nil {
			p.deepen(e, part.depth)
		}
	}
	return e
}

// arguments reads what is inside a call's parentheses. Some functions have keywords between their arguments.
func (p *parser) arguments(e *Expr) {
	switch e.Name {
	case "cast", "try_cast":
		p.castArguments(e)
	case "extract":
		p.extractArguments(e)
	case "position":
		p.positionArguments(e)
	case "substring", "substr":
		p.substringArguments(e)
	case "trim":
		p.trimArguments(e)
	default:
		p.plainArguments(e)
	}
}

func (p *parser) plainArguments(e *Expr) {
	e.Distinct = !p.accept("all") && p.accept("distinct")
	if star := p.star(); star != nil {
		e.Args = []*Expr{star}
	} else if !p.at("order", "by") {
		e.Args = p.expressions()
	}
	e.OrderBy = p.orderBy()
	p.accept("respect", "nulls")
}

// moreArguments reads the arguments that follow after a comma, if any do.
func (p *parser) moreArguments(e *Expr) {
	if p.accept(",") && !p.at(")") {
		e.Args = append(e.Args, p.expressions()...)
	}
}

func (p *parser) castArguments(e *Expr) {
	e.Kind = Cast
	if e.Name == "try_cast" {
		e.Kind = TryCast
	}
	value := p.expression()
	p.expect("as")
	name, sizes := p.typeName()
	e.Name = name
	e.Args = append([]*Expr{value}, sizes...)
}

func (p *parser) extractArguments(e *Expr) {
	t := p.peek()
	if !t.isIdentifier() && t.kind != textToken {
		p.unexpected("a part of a time, such as YEAR")
	}
	part := p.node(Text, strings.ToLower(p.next().text), t.start)
	p.expect("from")
	e.Name = "date_part"
	e.Args = []*Expr{part, p.expression()}
}

func (p *parser) positionArguments(e *Expr) {
	sought := p.expressionAbove(likeLevel)
	p.expect("in")
	e.Name = "strpos"
	e.Args = []*Expr{p.expression(), sought}
}

func (p *parser) substringArguments(e *Expr) {
	e.Args = []*Expr{p.expression()}
	switch {
	case p.accept("from"):
		e.Args = append(e.Args, p.expression())
		if p.accept("for") {
			e.Args = append(e.Args, p.expression())
		}
	case p.accept("for"):
		from := p.node(Number, "1", p.last.end)
		length := p.expression()
		if p.accept("from") {
			from = p.expression()
		}
		e.Args = append(e.Args, from, length)
	default:
		p.moreArguments(e)
	}
}

func (p *parser) trimArguments(e *Expr) {
	// The side is a column's name in trim(leading) and in trim(leading || x).
	function, isSide := trimFunctions[p.peek().keyword]
	after := p.ahead(1)
	if isSide && (after.kind != symbolToken && infix[after.keyword] == 0 || after.keyword == "(") {
		p.next()
		e.Name = function
	}
	if !p.at("from") {
		e.Args = []*Expr{p.expression()}
	}
	if p.accept("from") {
		e.Args = append([]*Expr{p.expression()}, e.Args...)
	} else {
		p.moreArguments(e)
	}
}

// callClauses reads what may follow a call's closing parenthesis.
func (p *parser) callClauses(e *Expr) {
	if p.at("within", "group", "(") {
		p.withinGroup(e)
	}
	if p.accept("filter", "(") {
		p.accept("where")
		e.Filter = p.expression()
		p.expect(")")
	}
	p.accept("respect", "nulls")
	if p.accept("over") {
		e.Over = p.over()
	}
}

// withinGroup turns percentile_cont(p) WITHIN GROUP (ORDER BY x) into quantile_cont(x, p), and its relatives likewise.
func (p *parser) withinGroup(e *Expr) {
	start := p.peek().start
	aggregate, known := orderedAggregates[e.Name]
	if !known {
		Refuse(start, "WITHIN GROUP after anything but percentile_cont, percentile_disc or mode")
	}
	p.accept("within", "group", "(")
	terms := p.orderBy()
	switch {
	case len(terms) == 0:
		p.unexpected("ORDER BY")
	case len(terms) > 1:
		Fail(terms[1].Start, "WITHIN GROUP is ordered by one value")
	case terms[0].Descending:
		Refuse(terms[0].Start, "DESC in WITHIN GROUP")
	}
	p.expect(")")
	e.Name = aggregate
	e.Args = append([]*Expr{terms[0].Expr}, e.Args...)
}
