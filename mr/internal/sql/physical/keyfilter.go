package physical

import (
	"mapreduce/mr/internal/sql/exec"
	"mapreduce/mr/internal/sql/expr"
	"mapreduce/mr/internal/sql/logical"
	"mapreduce/mr/internal/sql/rows"
)

// A keyFilter says that a row is of no use unless its keys are among those of a step's rows, since a join above
// will drop it. It is handed down the tree to the scans.
type keyFilter struct {
	join    *logical.Join // if the join would make the filter needless by probing in the same map
	source  stored
	keys    []*expr.Expr
	columns []int // of source, for each key
}

// newKeyFilter returns the filter for rows that start with the keys.
func newKeyFilter(join *logical.Join, source stored, keys []*expr.Expr) keyFilter {
	return keyFilter{join, source, keys, rows.Span(0, len(keys))}
}

// within returns the filters with only those of their keys that some columns are enough for.
func within(filters []keyFilter, columns expr.Set) (narrowed []keyFilter) {
	for _, f := range filters {
		part := keyFilter{join: f.join, source: f.source}
		for i, key := range f.keys {
			if columns.Covers(key) && columns.Touches(key) {
				part.keys, part.columns = append(part.keys, key), append(part.columns, f.columns[i])
			}
		}
		if part.keys != nil {
			narrowed = append(narrowed, part)
		}
	}
	return narrowed
}

// throughProject writes the filters in terms of a Project's input, as far as that is cheap.
func throughProject(filters []keyFilter, n *logical.Project) []keyFilter {
	const mostSize = 4
	if filters == nil {
		return nil
	}
	values := map[expr.ColumnID]*expr.Expr{}
	for _, a := range n.Values {
		if a.Value.Size() <= mostSize {
			values[a.Column.ID] = a.Value
		}
	}
	var substituted []keyFilter
	for _, f := range filters {
		keys := f.keys
		f.keys = nil
		for _, key := range keys {
			f.keys = append(f.keys, key.Substitute(values))
		}
		substituted = append(substituted, f)
	}
	return within(substituted, logical.ColumnSet(n.Input))
}

// isSelective reports whether so many rows are likely to have less than half of the values of some keys.
func (p *planner) isSelective(rows float64, keys []*expr.Expr) bool {
	values := 1.0
	for _, key := range keys {
		values *= p.Estimator.Distinct(key, 1)
	}
	return 2*rows < min(values, p.Estimator.TableRows(keys[0], values))
}

// applyFilters adds those of the key filters that are likely to pay.
func (p *planner) applyFilters(pipe *pipeline, filters []keyFilter) *pipeline {
	const bytesPerKey, leastBytes, leastInput = 4, 1 << 10, 64 << 10
	for _, f := range within(filters, expr.SetOf(pipe.columns...)) {
		count := p.size(f.source).Records
		size := max(bytesPerKey*count, leastBytes)
		if size > p.Memory/16 || pipe.branches[0].bytes < leastInput || !p.isSelective(float64(count), f.keys) {
			continue
		}
		side := p.describe(f.source)
		side.Wanted = f.columns
		pipe.add(link{
			Operator: &exec.KeyFilter{Keys: logical.NewRow(pipe.columns).Bind(f.keys...), Side: side, Size: size},
			says:     "drop most of those whose " + tuple(f.keys) + " is no key in step " + side.Tag,
			side:     f.source.step, held: size, filters: f.join,
		})
	}
	return pipe
}
