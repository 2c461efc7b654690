package syntax

import (
	"strings"

	"mapreduce/mr/internal/base/display"
)

// reserved words are names only in double quotes. Any other keyword is known by its place and by what follows it,
// since columns are often called date, left or filter.
var reserved = wordSet(`all and as asc between case desc distinct else end false from group having in is
	like limit not null or order select then true when where`)

func isName(t token) bool { return t.kind == nameToken || t.kind == wordToken && !reserved[t.keyword] }

// A parser is a recursive-descent parser. Each method reads what it is named for, from the next token on.
type parser struct {
	tokens []token // the tokens not yet read; the endToken always stays
	last   token   // the token that was read last

	// A chain such as 1+1+1 makes a deep tree with no recursion in the parser, so two depths are limited.
	nesting int // how many constructs are being read, one within another
	deepest int // the depth of the deepest tree so far in the query that is being read

	windows      windowScope
	commonTables map[string]bool // the names that WITH has given so far, in lower case
}

// Parse returns a statement's tree, or a [Mistake].
func Parse(text string) (*Statement, error) {
	var statement *Statement
	err := Catch(text, func() {
		p := parser{tokens: lex(text), commonTables: map[string]bool{}}
		statement = p.statement()
	})
	return statement, err
}

func (p *parser) peek() token { return p.tokens[0] }

// ahead returns the token that is n places after the next one.
func (p *parser) ahead(n int) token { return tokenAt(p.tokens, n) }

func (p *parser) next() token {
	t := p.peek()
	if t.kind != endToken {
		p.tokens = p.tokens[1:]
	}
	p.last = t
	return t
}

// at reports whether the next tokens are the given keywords or symbols, in order.
func (p *parser) at(keywords ...string) bool {
	for i, keyword := range keywords {
		if p.ahead(i).keyword != keyword {
			return false
		}
	}
	return true
}

// accept reads the given keywords or symbols if they all come next, and reports whether it did.
func (p *parser) accept(keywords ...string) bool {
	if !p.at(keywords...) {
		return false
	}
	for range keywords {
		p.next()
	}
	return true
}

func (p *parser) expect(keyword string) {
	if !p.accept(keyword) {
		p.unexpected(strings.ToUpper(keyword))
	}
}

// unexpected fails at the next token, which is not what the grammar wants.
func (p *parser) unexpected(wanted string) {
	p.refuseLeftOut()
	switch t := p.peek(); {
	case t.kind == endToken:
		Fail(t.start, "the query ends where %s should follow", wanted)
	case reserved[t.keyword] && wanted == aValue:
		Fail(t.start, `expected %s, but found the keyword %s; a column of that name is written "%[2]s"`, wanted, t.text)
	case t.keyword == "`":
		Fail(t.start, "expected %s, but found a backquote; a name goes in double quotes", wanted)
	case t.kind == parameterToken:
		Fail(t.start, "expected %s, but found a parameter", wanted)
	default:
		Fail(t.start, "expected %s, but found %s", wanted, display.Excerpt(t.text))
	}
}

// list reads a comma-separated list, by calling one for each element. A comma may follow the last.
func (p *parser) list(one func()) {
	one()
	for p.accept(",") && !p.atListEnd() {
		one()
	}
}

func (p *parser) atListEnd() bool {
	switch p.peek().keyword {
	case ")", "]", ";", "from", "where", "having":
		return true
	case "group", "order":
		return p.ahead(1).keyword == "by"
	case "limit", "offset":
		return p.ahead(1).kind == numberToken || p.ahead(1).kind == parameterToken
	case "union", "intersect", "except":
		return p.ahead(1).keyword == "select" || p.ahead(1).keyword == "all"
	case "window":
		return isName(p.ahead(1)) && p.ahead(2).keyword == "as"
	case "qualify":
		return isName(p.ahead(1)) && p.ahead(2).keyword == "("
	}
	return p.peek().kind == endToken
}

// parenthesizedList is list within parentheses.
func (p *parser) parenthesizedList(one func()) {
	p.expect("(")
	p.list(one)
	p.expect(")")
}

// name reads a name in a place where even a reserved word can only be one.
func (p *parser) name() Name {
	if !p.peek().isIdentifier() {
		p.unexpected("a name")
	}
	t := p.next()
	return Name{Text: t.text, Start: t.start}
}

// names reads a list of names in parentheses.
func (p *parser) names() []Name {
	var names []Name
	p.parenthesizedList(func() { names = append(names, p.name()) })
	return names
}

// descend counts one more level of recursion, until ascend is called.
func (p *parser) descend() {
	checkDepth(p.nesting, p.peek().start)
	p.nesting++
}

func (p *parser) ascend() { p.nesting-- }

// deepen records that e is at least one level above a tree of the given depth.
func (p *parser) deepen(e *Expr, below int) {
	e.depth = max(e.depth, below+1)
	p.deepest = max(p.deepest, e.depth)
	checkDepth(e.depth, p.last.end)
}

func checkDepth(depth, offset int) {
	if depth > MaxDepth {
		Fail(offset, "the query is nested deeper than the limit of %d", MaxDepth)
	}
}
