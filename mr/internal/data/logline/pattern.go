package logline

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"

	"mapreduce/mr/internal/base/display"
)

// A Pattern reads lines by a regular expression, whose named groups are the columns.
type Pattern struct {
	regexp *regexp.Regexp
	tree   *syntax.Regexp
	quick  *program // nil if the expression is beyond it
	names  []string
	groups [][]int          // for each name, the groups that have it
	places []int            // where each group starts and ends in the current line
	starts []*regexp.Regexp // ever longer starts of the expression, as far as Explain has needed them
}

var errNoMatch = errors.New("it does not match -pattern")

// NewPattern compiles an expression in Go's syntax.
func NewPattern(expression string) (*Pattern, error) {
	compiled, err := regexp.Compile(expression)
	if err != nil {
		return nil, err
	}
	tree, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return nil, err
	}
	p := &Pattern{regexp: compiled, tree: tree, quick: compile(tree), places: make([]int, 2*compiled.NumSubexp()+2)}
	for group, name := range compiled.SubexpNames() {
		if column := slices.Index(p.names, name); column >= 0 {
			p.groups[column] = append(p.groups[column], group)
		} else if name != "" {
			p.names = append(p.names, name)
			p.groups = append(p.groups, []int{group})
		}
	}
	if p.names == nil {
		return nil, errors.New(`want at least one named group, such as (?P<level>\w+)`)
	}
	return p, nil
}

// Names implements [Parser].
func (p *Pattern) Names() []string { return p.names }

// IsWhole implements [Parser]. The start of a line may match as well as all of it.
func (p *Pattern) IsWhole(string) bool { return false }

// Parse implements [Parser]. A group that takes no part in the match is null.
func (p *Pattern) Parse(line string, row *Row) error {
	if !p.find(line, p.places) {
		return errNoMatch
	}
	for column, groups := range p.groups {
		row.Cells[column] = null
		for _, group := range groups {
			if start := p.places[2*group]; start >= 0 {
				row.Cells[column] = Cell{Text: line[start:p.places[2*group+1]]}
			}
		}
	}
	return nil
}

// find fills places as [regexp.Regexp.FindStringSubmatchIndex] would, and reports whether the line matches.
func (p *Pattern) find(line string, places []int) bool {
	if p.quick != nil {
		if matches, isSure := p.quick.match(line, places); isSure {
			return matches
		}
	}
	return copy(places, p.regexp.FindStringSubmatchIndex(line)) > 0
}

// Explain implements [Explainer], by trying ever more of the expression's parts.
func (p *Pattern) Explain(line string) Stop {
	parts := []*syntax.Regexp{p.tree}
	if p.tree.Op == syntax.OpConcat {
		parts = p.tree.Sub
	}
	reached, matched := 0, 0
	for ; matched < len(parts)-1; matched++ {
		if matched == len(p.starts) {
			start, err := regexp.Compile((&syntax.Regexp{Op: syntax.OpConcat, Sub: parts[:matched+1]}).String())
			if err != nil {
				break
			}
			p.starts = append(p.starts, start)
		}
		found := p.starts[matched].FindStringIndex(line)
		if found == nil {
			break
		}
		reached = found[1]
	}
	wanted := parts[matched].String()
	switch part := parts[matched]; {
	case part.Op == syntax.OpLiteral:
		wanted = display.Excerpt(string(part.Rune))
	case part.Op == syntax.OpEndText:
		wanted = "the end of the line"
	case part.Op == syntax.OpCapture && part.Name != "":
		wanted = "the group " + part.Name
	}
	return Stop{reached, wanted}
}
