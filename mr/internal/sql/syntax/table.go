package syntax

import (
	"strings"

	"mapreduce/mr/internal/base/display"
)

const aTable = "a table's name, or a file, a folder or a pattern in quotes, such as 'logs/*.csv'"

var joinKinds = map[string]JoinKind{
	"inner": InnerJoin, "cross": InnerJoin, "left": LeftJoin, "right": RightJoin, "full": FullJoin,
	"semi": SemiJoin, "anti": AntiJoin,
}

// afterTable lists the unreserved words that may follow a table, and so need AS to be its alias.
var afterTable = wordSet(`on using join inner cross left right full outer semi anti natural asof positional
	union intersect except offset fetch window qualify pivot unpivot tablesample with`)

// readFormats maps each function that reads files to the format that it implies, if any.
var readFormats = map[string]string{
	"read": "", "read_csv": "csv", "read_csv_auto": "csv", "read_json": "json", "read_json_auto": "json",
	"read_parquet": "parquet",
}

// tables reads what follows FROM. A comma binds less tightly than JOIN.
func (p *parser) tables() *Table {
	left := p.joins()
	for p.accept(",") && !p.atListEnd() && !p.at("select") {
		left = &Table{Join: &Join{Left: left, Right: p.joins()}, Start: left.Start}
	}
	return left
}

func (p *parser) joins() *Table {
	left := p.table()
	for {
		word := p.peek().keyword
		kind, hasKind := joinKinds[word]
		if !hasKind && word != "join" {
			return left
		}
		if hasKind {
			p.next()
		}
		if kind == LeftJoin || kind == RightJoin || kind == FullJoin {
			p.accept("outer")
		}
		p.expect("join")
		join := &Join{Kind: kind, Left: left, Right: p.table()}
		switch {
		case word == "cross":
		case p.accept("on"):
			join.On = p.expression()
		case !p.at("using", "sample") && p.accept("using"):
			join.Using = p.names()
		default:
			p.unexpected("ON or USING")
		}
		left = &Table{Join: join, Start: left.Start}
	}
}

// table reads one table and its alias.
func (p *parser) table() *Table {
	p.descend()
	defer p.ascend()
	table := p.source()
	if p.accept("as") || isName(p.peek()) && !afterTable[p.peek().keyword] {
		table.Alias = p.name()
		table.Columns = nil
		if p.at("(") {
			table.Columns = p.names()
		}
	}
	return table
}

func (p *parser) source() *Table {
	t := p.peek()
	table := &Table{Start: t.start}
	switch {
	case t.kind == textToken:
		table.Path = []string{p.next().text}
	case t.opensQuery:
		table.Query = p.parenthesizedQuery()
	case p.accept("("):
		if inner := p.peek(); inner.keyword != "desc" && verbs[inner.keyword] != Answer {
			Refuse(inner.start, strings.ToUpper(inner.keyword)+" inside a query")
		}
		table = p.joins()
		p.expect(")")
	case p.at("values", "("):
		table.Query = &Query{Values: p.values(), Start: t.start}
	case p.accept("unnest", "(") || p.accept("lateral", "unnest", "("):
		table.Unnest = p.expression()
		p.expect(")")
	case p.at("lateral", "(") || p.at("lateral") && p.ahead(2).keyword == "(":
		Refuse(t.start, "LATERAL before anything but unnest")
	case !isName(t):
		p.unexpected(aTable)
	case (p.at("pivot") || p.at("unpivot")) && (p.ahead(1).kind == textToken || p.ahead(2).keyword == "on"):
		p.refuseLeftOut()
	case t.kind == wordToken && p.ahead(1).keyword == "(":
		p.read(table)
	default:
		p.namedTable(table)
	}
	return table
}

// namedTable reads a table that is written like a column. It is a path if it cannot be a name, as with sales.csv
// and "logs/*.gz".
func (p *parser) namedTable(table *Table) {
	name := strings.Join(p.column().Path, ".")
	if p.at("/") || p.at("-") || p.at("*") || p.at(":") {
		Fail(table.Start, "a file, a folder or a pattern goes in quotes, such as 'logs/*.csv'")
	}
	if name != "" && (leadingWord(name) == name || p.commonTables[strings.ToLower(name)]) {
		table.Name = name
	} else {
		table.Path = []string{name}
	}
}

// read reads a call of read or of one of its relatives: the paths, and then the options.
func (p *parser) read(table *Table) {
	function := p.next()
	format, known := readFormats[function.keyword]
	if !known {
		Refuse(function.start, "the table function "+display.Excerpt(function.text))
	}
	if format != "" {
		table.Options = []Option{{Name: Name{Text: "in", Start: function.start}, Values: []string{format}}}
	}
	p.parenthesizedList(func() {
		if table.Path != nil && p.peek().isIdentifier() {
			table.Options = append(table.Options, p.option())
		} else {
			table.Path = append(table.Path, p.literals(p.path)...)
		}
	})
}

func (p *parser) path() string {
	if kind := p.peek().kind; kind != textToken && kind != nameToken {
		p.unexpected("a file, a folder or a pattern in quotes, such as 'logs/*.csv'")
	}
	return p.next().text
}

func (p *parser) option() Option {
	name := p.name()
	if !p.accept(":=") && !p.accept("=>") {
		p.expect("=")
	}
	return Option{Name: name, Values: p.literals(p.optionValue)}
}

func (p *parser) optionValue() string {
	switch t := p.peek(); {
	case t.kind == textToken || t.kind == nameToken || t.kind == numberToken:
		return p.next().text
	case p.at("true") || p.at("false"):
		return p.next().keyword
	case p.at("-") && p.ahead(1).kind == numberToken:
		p.next()
		return "-" + p.next().text
	}
	p.unexpected("a text in quotes, a number, TRUE or FALSE")
	return ""
}

// literals reads one literal, or a list of them in brackets, by calling one for each.
func (p *parser) literals(one func() string) []string {
	if !p.accept("[") {
		return []string{one()}
	}
	var values []string
	p.list(func() { values = append(values, one()) })
	p.expect("]")
	return values
}
