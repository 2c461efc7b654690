package syntax

import "slices"

// maxGroupingSets limits the sets that GROUP BY multiplies out to, since each row is aggregated once for each.
const maxGroupingSets = 256

func checkSetCount(count, offset int) {
	if count > maxGroupingSets {
		Fail(offset, "GROUP BY has more grouping sets than the limit of %d", maxGroupingSets)
	}
}

// groupBy reads the elements of GROUP BY. It returns one set for each way to choose a set from every element.
func (p *parser) groupBy() [][]*Expr {
	sets := [][]*Expr{{}}
	p.list(func() {
		start := p.peek().start
		choices := p.groupingElement()
		checkSetCount(len(sets)*len(choices), start)
		product := make([][]*Expr, 0, len(sets)*len(choices))
		for _, set := range sets {
			// The last choice takes over the set's memory, so that a long plain list is not copied again and again.
			last := len(choices) - 1
			for _, choice := range choices[:last] {
				product = append(product, slices.Concat(set, choice))
			}
			product = append(product, append(set, choices[last]...))
		}
		sets = product
	})
	return sets
}

// groupingElement reads one element of GROUP BY or of GROUPING SETS, and returns the sets that it stands for.
func (p *parser) groupingElement() [][]*Expr {
	p.descend()
	defer p.ascend()
	start := p.peek().start
	var sets [][]*Expr
	switch {
	case p.accept("(", ")"):
		return [][]*Expr{{}}
	case p.accept("grouping", "sets"):
		p.parenthesizedList(func() {
			sets = append(sets, p.groupingElement()...)
			checkSetCount(len(sets), start)
		})
	case p.at("rollup", "("):
		p.next()
		units := p.groupingUnits()
		checkSetCount(len(units)+1, start)
		for n := len(units); n >= 0; n-- {
			sets = append(sets, slices.Concat(units[:n]...))
		}
	case p.at("cube", "("):
		p.next()
		sets = [][]*Expr{{}}
		for _, unit := range p.groupingUnits() {
			checkSetCount(2*len(sets), start)
			var doubled [][]*Expr
			for _, set := range sets {
				doubled = append(doubled, slices.Concat(set, unit), set)
			}
			sets = doubled
		}
	default:
		return [][]*Expr{p.groupingUnit()}
	}
	return sets
}

func (p *parser) groupingUnits() [][]*Expr {
	var units [][]*Expr
	p.parenthesizedList(func() { units = append(units, p.groupingUnit()) })
	return units
}

// groupingUnit reads one expression, or several in parentheses that are in a set together or not at all.
func (p *parser) groupingUnit() []*Expr {
	if p.peek().opensRow {
		return p.parenthesizedExpressions()
	}
	return []*Expr{p.expression()}
}
