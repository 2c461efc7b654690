package syntax

import (
	"cmp"
	"strings"
)

var verbs = map[string]Verb{"explain": Explain, "describe": Describe, "desc": Describe, "summarize": Summarize}

func (p *parser) statement() *Statement {
	s := &Statement{Verb: verbs[p.peek().keyword]}
	start := p.peek().start
	if s.Verb != Answer {
		p.next()
	}
	switch t := p.peek(); {
	case s.Verb == Answer || s.Verb == Explain:
		if s.Verb == Explain && p.at("analyze") {
			Refuse(t.start, "EXPLAIN ANALYZE")
		}
		s.Query = p.query()
	case t.opensQuery || startsQuery(p.tokens):
		s.Query = p.query()
	default:
		s.Query = &Query{Select: &Select{Items: everyColumn(start)}, Start: start}
		if t.kind != endToken && !p.at(";") {
			p.accept("table")
			s.Query.Select.From = p.table()
		}
	}
	ended := false
	for p.accept(";") {
		ended = true
	}
	if t := p.peek(); t.kind != endToken {
		if ended {
			Refuse(t.start, "more than one statement")
		}
		p.unexpected("the next clause or the end of the query")
	}
	return s
}

// everyColumn returns the items of a query that has no SELECT.
func everyColumn(offset int) []Item {
	return []Item{{Expr: &Expr{Kind: Star, Start: offset, End: offset}}}
}

func (p *parser) query() *Query {
	q, _ := p.queryAndDepth()
	return q
}

// queryAndDepth reads a query, and returns the depth of its tree too.
func (p *parser) queryAndDepth() (*Query, int) {
	p.descend()
	defer p.ascend()
	outerDeepest := p.deepest
	outerWindows := p.windows
	p.deepest = 0
	p.windows = windowScope{}

	start := p.peek().start
	with := p.with()
	q := p.unions()
	q.With = with
	q.Start = start
	if q.Select == nil {
		p.windows.named = nil
	}
	q.OrderBy = p.queryOrder()
	p.limits(q)
	p.windows.resolve()

	depth := p.deepest + 1
	checkDepth(depth, start)
	p.deepest = max(outerDeepest, depth)
	p.windows = outerWindows
	return q, depth
}

func (p *parser) parenthesizedQuery() *Query {
	p.expect("(")
	q := p.query()
	p.expect(")")
	return q
}

func (p *parser) with() []CommonTable {
	if !p.accept("with") {
		return nil
	}
	if p.at("recursive") && isName(p.ahead(1)) {
		Refuse(p.peek().start, "recursive WITH")
	}
	var tables []CommonTable
	for more := true; more; more = p.accept(",") && !startsQuery(p.tokens) {
		table := CommonTable{Name: p.name()}
		if p.at("(") {
			table.Columns = p.names()
		}
		p.expect("as")
		if !p.accept("materialized") {
			p.accept("not", "materialized")
		}
		table.Query = p.parenthesizedQuery()
		p.commonTables[strings.ToLower(table.Name.Text)] = true
		tables = append(tables, table)
	}
	return tables
}

// unions reads a chain of UNION and EXCEPT, which bind less tightly than INTERSECT.
func (p *parser) unions() *Query {
	q := p.intersections()
	for p.at("union") || p.at("except") {
		q = p.setOperation(q, p.intersections)
	}
	return q
}

func (p *parser) intersections() *Query {
	q := p.simpleQuery()
	for p.at("intersect") {
		q = p.setOperation(q, p.simpleQuery)
	}
	return q
}

// setOperation reads a set operator, and then calls right for its second operand.
func (p *parser) setOperation(left *Query, right func() *Query) *Query {
	t := p.next()
	set := &SetOperation{Operator: SetOperator(strings.ToUpper(t.keyword)), Left: left, Start: t.start}
	set.All = !p.accept("distinct") && p.accept("all")
	set.ByName = p.accept("by", "name")
	if set.ByName && set.Operator != Union {
		Refuse(t.start, string(set.Operator)+" BY NAME")
	}
	set.Right = right()
	p.deepest++
	checkDepth(p.deepest, t.start)
	return &Query{Set: set, Start: left.Start}
}

// simpleQuery reads a query that can be the operand of a set operator.
func (p *parser) simpleQuery() *Query {
	t := p.peek()
	q := &Query{Start: t.start}
	switch {
	case p.at("("):
		q.Inner = p.parenthesizedQuery()
	case p.at("values"):
		q.Values = p.values()
	case p.at("select") || p.at("from"):
		q.Select = p.selectClauses()
	case otherStatements[t.keyword]:
		Refuse(t.start, strings.ToUpper(t.keyword))
	default:
		p.unexpected("SELECT")
	}
	return q
}

func (p *parser) values() [][]*Expr {
	p.expect("values")
	var rows [][]*Expr
	p.list(func() {
		start := p.peek().start
		row := p.parenthesizedExpressions()
		if len(rows) > 0 && len(row) != len(rows[0]) {
			Fail(start, "each row of VALUES must be as long as the first: this has %d, and that has %d",
				len(row), len(rows[0]))
		}
		rows = append(rows, row)
	})
	return rows
}

func (p *parser) selectClauses() *Select {
	s := &Select{Items: everyColumn(p.peek().start)}
	p.windows.named = nil
	if p.accept("from") {
		s.From = p.tables()
	}
	if p.accept("select") {
		p.selectList(s)
	}
	if s.From == nil && p.accept("from") {
		s.From = p.tables()
	}
	if p.accept("where") {
		s.Where = p.expression()
	}
	if p.accept("group") {
		p.expect("by")
		s.GroupAll = p.accept("all")
		if !s.GroupAll {
			s.GroupBy = p.groupBy()
		}
	}
	if p.accept("having") {
		s.Having = p.expression()
	}
	p.windowClause()
	if p.accept("qualify") {
		s.Qualify = p.expression()
		p.windowClause()
	}
	p.windows.resolve()
	return s
}

// selectList reads what follows SELECT, up to the next clause.
func (p *parser) selectList(s *Select) {
	s.Distinct = !p.accept("all") && p.accept("distinct")
	if s.Distinct && p.at("on", "(") {
		p.next()
		s.DistinctOn = p.parenthesizedExpressions()
	}
	s.Items = nil
	p.list(func() { s.Items = append(s.Items, p.item()) })
}

func (p *parser) item() Item {
	if star := p.star(); star != nil {
		return p.starItem(star)
	}
	item := Item{Expr: p.expression()}
	switch {
	case p.at("as") && p.ahead(1).kind == textToken:
		p.next()
		item.Alias = p.next().text
	case p.accept("as") || p.atItemAlias():
		item.Alias = p.name().Text
	}
	return item
}

// afterItem lists the unreserved words that start a clause after the last item, and so need AS to be an alias.
var afterItem = wordSet(`union intersect except offset window qualify`)

// atItemAlias reports whether the next token is an alias that has no AS.
func (p *parser) atItemAlias() bool {
	t := p.peek()
	if !isName(t) || afterItem[t.keyword] || p.atFetch() {
		return false
	}
	// No name or value can follow an alias, so in "x AT TIME ZONE" and "x GLOB 'a*'" the word is none.
	after := p.ahead(1)
	if after.kind == textToken || isName(after) && !afterItem[after.keyword] && after.keyword != "fetch" {
		p.refuseLeftOut()
	}
	return true
}

// star reads * or table.* if that comes next, and otherwise returns nil.
func (p *parser) star() *Expr {
	names := 0
	for p.ahead(2*names).isIdentifier() && p.ahead(2*names+1).keyword == "." {
		names++
	}
	if p.ahead(2*names).keyword != "*" {
		return nil
	}
	star := &Expr{Kind: Star, Start: p.peek().start}
	for range names {
		star.Path = append(star.Path, p.next().text)
		p.expect(".")
	}
	star.End = p.next().end
	return star
}

// starItem reads the EXCLUDE and REPLACE that may follow a star.
func (p *parser) starItem(star *Expr) Item {
	item := Item{Expr: star}
	if p.accept("exclude") {
		p.oneOrList(func() { item.Exclude = append(item.Exclude, p.column()) })
	}
	if p.accept("replace") {
		p.oneOrList(func() {
			value := p.expression()
			p.expect("as")
			item.Replace = append(item.Replace, Item{Expr: value, Alias: p.name().Text})
		})
	}
	if p.at("rename") || p.at("like") || p.at("ilike") {
		Refuse(p.peek().start, "* "+strings.ToUpper(p.peek().keyword))
	}
	return item
}

// oneOrList reads a list in parentheses, or one element without them.
func (p *parser) oneOrList(one func()) {
	if p.at("(") {
		p.parenthesizedList(one)
	} else {
		one()
	}
}

// queryOrder reads a query's ORDER BY, if it has one.
func (p *parser) queryOrder() []Order {
	if !p.accept("order", "by", "all") && !p.accept("order", "by", "*") {
		return p.orderBy()
	}
	return []Order{p.direction(p.node(Star, "", p.last.start))}
}

// orderBy reads ORDER BY and its terms, if they come next.
func (p *parser) orderBy() []Order {
	if !p.accept("order") {
		return nil
	}
	p.expect("by")
	var terms []Order
	p.list(func() { terms = append(terms, p.direction(p.expression())) })
	return terms
}

// direction reads what follows the expression of a term of ORDER BY.
func (p *parser) direction(e *Expr) Order {
	term := Order{Expr: e, Descending: !p.accept("asc") && p.accept("desc")}
	if p.accept("nulls") {
		term.NullsFirst = p.accept("first")
		if !term.NullsFirst && !p.accept("last") {
			p.unexpected("FIRST or LAST")
		}
	}
	return term
}

// limits reads LIMIT or FETCH, and OFFSET before or after that.
func (p *parser) limits(q *Query) {
	q.Offset = p.offset()
	switch {
	case p.accept("limit", "all"):
	case p.accept("limit"):
		q.Limit = p.rowCount()
	case p.atFetch():
		q.Limit = p.fetch()
	}
	if q.Offset == nil {
		q.Offset = p.offset()
	}
}

func (p *parser) offset() *Expr {
	if !p.accept("offset") {
		return nil
	}
	count := p.rowCount()
	if !p.accept("rows") {
		p.accept("row")
	}
	return count
}

func (p *parser) rowCount() *Expr {
	t, after := p.peek(), p.ahead(1)
	if t.kind == endToken || t.kind == textToken {
		p.unexpected("a number of rows")
	}
	if after.keyword == "percent" || after.keyword == "%" && p.ahead(2).kind != numberToken {
		Refuse(t.start, "a percentage of the rows")
	}
	return p.expression()
}

func (p *parser) atFetch() bool { return p.at("fetch", "first") || p.at("fetch", "next") }

// fetch reads FETCH FIRST n ROWS ONLY, and returns n.
func (p *parser) fetch() *Expr {
	start := p.next().start
	p.next()
	var count *Expr
	if !p.at("row") && !p.at("rows") {
		count = p.rowCount()
	}
	if !p.accept("row") {
		p.expect("rows")
	}
	p.expect("only")
	return cmp.Or(count, p.node(Number, "1", start))
}
