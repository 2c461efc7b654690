package syntax

import (
	"slices"
	"strconv"
	"strings"

	"mapreduce/mr/internal/base/display"
)

// reserved words are names only in double quotes.
var reserved = strings.Fields(`all and as asc between case desc distinct else end false from group having in is
	like limit not null or order select then true when where`)

// unsupported maps each word or symbol of SQL that we lack to what a message calls the feature.
// Unlike reserved words, these may still be used as names.
var unsupported = map[string]string{
	"join": "a join", "inner": "a join", "left": "a join", "right": "a join",
	"full": "a join", "cross": "a join", "natural": "a join",
	"select": "a subquery", "with": "a subquery (WITH)",
	"over": "a window", "window": "a window", "qualify": "a window",
	"union": "UNION", "intersect": "INTERSECT", "except": "EXCEPT",
	"offset": "OFFSET", "nulls": "NULLS FIRST or LAST", "filter": "FILTER", "within": "WITHIN GROUP",
	"ilike": "ILIKE", "escape": "ESCAPE", "collate": "COLLATE", "exclude": "EXCLUDE",
	"isnull": "ISNULL", "notnull": "NOTNULL",
	"::": "a cast", "//": "the operator //", "**": "the operator **", "->": "the operator ->",
	"insert": "INSERT", "update": "UPDATE", "delete": "DELETE", "create": "CREATE", "drop": "DROP",
}

// Refuse is [Fail] for a part of SQL that is not supported.
func Refuse(offset int, what string) {
	Fail(offset, "%s is not supported; "+
		"for more than one plain SELECT over one table, write a Go job (docs/writing-jobs.md)", what)
}

// A parser is a recursive-descent parser. Each method reads what it is named for, from the next token on.
type parser struct {
	tokens  []token // the tokens not yet read
	lastEnd int     // the offset just past the last token read
	depth   int     // how many expressions are being read, one within another
}

// Parse returns a query's tree, or a [Mistake].
func Parse(query string) (s *Select, err error) {
	err = Catch(query, func() { s = (&parser{tokens: lex(query)}).query() })
	return s, err
}

func (p *parser) peek() token { return p.tokens[0] }

func (p *parser) next() token {
	t := p.peek()
	p.tokens, p.lastEnd = p.tokens[1:], t.end
	return t
}

// accept reads the next token if it is the given keyword or symbol, and reports whether it did.
func (p *parser) accept(keyword string) bool {
	if p.peek().keyword() != keyword {
		return false
	}
	p.next()
	return true
}

func (p *parser) expect(keyword string) {
	if !p.accept(keyword) {
		p.unexpected(strings.ToUpper(keyword))
	}
}

func (p *parser) unexpected(wanted string) {
	switch t := p.peek(); {
	case unsupported[t.keyword()] != "":
		Refuse(t.start, unsupported[t.keyword()])
	case t.kind == endToken:
		Fail(t.start, "the query ends where %s should follow", wanted)
	case slices.Contains(reserved, t.keyword()) && wanted == aValue:
		Fail(t.start, `expected %s, but found the keyword %s; a column of that name is written "%[2]s"`, wanted, t.text)
	default:
		Fail(t.start, "expected %s, but found %s", wanted, display.Excerpt(t.text))
	}
}

// list reads a comma-separated list, by calling one for each element.
func (p *parser) list(one func()) {
	one()
	for p.accept(",") {
		one()
	}
}

func (p *parser) query() *Select {
	s := &Select{Explain: p.accept("explain"), Limit: NoLimit}
	p.expect("select")
	s.Distinct = p.accept("distinct")
	p.list(func() { s.Items = append(s.Items, p.item()) })
	if p.accept("from") {
		s.From = p.table()
	}
	if p.accept("where") {
		s.Where = p.expression()
	}
	if p.accept("group") {
		p.expect("by")
		if s.GroupAll = p.accept("all"); !s.GroupAll {
			p.list(func() { s.GroupBy = append(s.GroupBy, p.expression()) })
		}
	}
	if p.accept("having") {
		s.Having = p.expression()
	}
	if p.accept("order") {
		p.expect("by")
		p.list(func() {
			term := p.expression()
			descending := !p.accept("asc") && p.accept("desc")
			s.OrderBy = append(s.OrderBy, Order{term, descending})
		})
	}
	if p.accept("limit") {
		var err error
		if s.Limit, err = strconv.Atoi(p.peek().text); err != nil || p.peek().kind != numberToken {
			p.unexpected("a number of rows")
		}
		p.next()
	}
	p.accept(";")
	if p.peek().kind != endToken {
		p.unexpected("the next clause or the end of the query")
	}
	return s
}

func (p *parser) atName() bool {
	t := p.peek()
	return t.kind == nameToken || t.kind == wordToken && !slices.Contains(reserved, t.keyword())
}

func (p *parser) item() Item {
	if t := p.peek(); p.accept("*") {
		return Item{Expr: p.node(Star, "*", t.start)}
	}
	item := Item{Expr: p.expression()}
	if p.accept("as") {
		if kind := p.peek().kind; kind != wordToken && kind != nameToken {
			p.unexpected("a name")
		}
		item.Alias = p.next().text
	} else if p.atName() && unsupported[p.peek().keyword()] == "" {
		item.Alias = p.next().text
	}
	return item
}

func (p *parser) table() *Expr {
	t := p.peek()
	if t.keyword() == "(" {
		Refuse(t.start, "a subquery")
	} else if t.kind != textToken && t.kind != nameToken {
		p.unexpected("a file, a folder or a pattern in quotes, such as 'logs/*.csv'")
	}
	table := p.node(Text, p.next().text, t.start)
	if p.peek().keyword() == "," {
		Refuse(p.peek().start, "a join")
	}
	if alias := p.peek(); p.accept("as") || p.atName() && unsupported[alias.keyword()] == "" {
		if p.atName() {
			p.next()
		}
		if after := p.peek(); unsupported[after.keyword()] != "" {
			Refuse(after.start, unsupported[after.keyword()])
		}
		Fail(alias.start, "expected the next clause, but found %s; the table takes no alias",
			display.Excerpt(alias.text))
	}
	return table
}
