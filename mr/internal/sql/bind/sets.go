package bind

import (
	"slices"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/record"
	"mapreduce/mr/internal/sql/expr"
	"mapreduce/mr/internal/sql/logical"
	"mapreduce/mr/internal/sql/syntax"
	"mapreduce/mr/internal/sql/vector"
)

// setOperation binds UNION, INTERSECT and EXCEPT. All but UNION ALL are a GROUP BY of the rows of both sides.
func (b *binder) setOperation(s *syntax.SetOperation, around surroundings, isSorted bool) Relation {
	why := forRows
	if isSorted && s.All && s.Operator == syntax.Union {
		why = forResult
	}
	left, right := b.query(s.Left, around, why), b.query(s.Right, around, why)
	if s.ByName {
		left, right = alignByName(left, right)
	}
	if len(left.Columns) != len(right.Columns) {
		syntax.Fail(s.Start, "the query before %s has %s, and the one after it has %d", s.Operator,
			display.Count(len(left.Columns), "column"), len(right.Columns))
	}
	sides := [2]*side{{Relation: left}, {Relation: right}}
	for i := range left.Columns {
		for j, value := range b.Unify([]*expr.Expr{left.Columns[i], right.Columns[i]}, false) {
			sides[j].values = append(sides[j].values, b.columnFor(&sides[j].stage, value))
		}
	}
	if s.Operator != syntax.Union {
		return b.compareSides(s, sides, isSorted)
	}
	union := b.union(sides)
	r := Relation{union, left.Names, slices.Clone(union.Outputs)}
	if !s.All {
		r.Node = logical.Stack(union, &logical.Aggregate{Keys: logical.Ascending(r.Columns...), IsSorted: isSorted})
	}
	return r
}

// A side is one operand of a set operation, with the columns that it adds to the union.
type side struct {
	Relation
	stage  stage
	values []*expr.Expr
}

func (b *binder) union(sides [2]*side) *logical.Union {
	union := &logical.Union{}
	for _, s := range sides {
		union.Inputs = append(union.Inputs, logical.Stack(s.Node, s.stage.layers...))
		union.Sources = append(union.Sources, s.values)
	}
	for _, value := range sides[0].values {
		union.Outputs = append(union.Outputs, b.ColumnFor(value))
	}
	return union
}

// compareSides binds INTERSECT and EXCEPT. Each row is tagged with its side, and a group's least and greatest tags
// tell which sides have it. With ALL, a row's repeats are first numbered, which makes them different.
func (b *binder) compareSides(s *syntax.SetOperation, sides [2]*side, isSorted bool) Relation {
	number := vector.Computed(vector.Number)
	place := func(source string) expr.Place { return expr.Place{Source: source, Start: s.Start} }
	for i, side := range sides {
		if s.All {
			repeat := logical.Call{Column: b.NewColumn(number, place("its repeat")), Name: "row_number"}
			side.stage.add(&logical.Window{
				Partition: logical.Ascending(side.values...), Calls: []logical.WindowCall{{Call: repeat}},
			})
			side.values = append(side.values, repeat.Column)
		}
		side.values = append(side.values, b.compute(&side.stage, expr.IntOf(int64(i), vector.Number, place("its side"))))
	}
	union := b.union(sides)
	keys, tag := union.Outputs[:len(union.Outputs)-1], union.Outputs[len(union.Outputs)-1:]
	groups := &logical.Aggregate{Keys: logical.Ascending(keys...), IsSorted: isSorted}
	for _, name := range []string{"min", "max"} {
		column := b.NewColumn(number, place(name+"(its side)"))
		groups.Calls = append(groups.Calls, logical.Call{Column: column, Name: name, Args: slices.Clone(tag)})
	}
	least, greatest := groups.Calls[0].Column, groups.Calls[1].Column
	test := b.Compare("<", place("both sides have the row"), least, greatest)
	if s.Operator == syntax.Except {
		test = b.Compare("=", place("only the first side has the row"), greatest, expr.IntOf(0, vector.Number, place("0")))
	}
	node := logical.Stack(union, groups, &logical.Filter{Conditions: []*expr.Expr{test}})
	return Relation{node, sides[0].Names, slices.Clone(keys[:len(sides[0].Names)])}
}

// alignByName gives both relations the columns of either, in one order. One that a side lacks is NULL there.
func alignByName(left, right Relation) (_, _ Relation) {
	names := slices.Clone(left.Names)
	known := record.NewNameIndex(names...)
	for _, name := range right.Names {
		if known.Find(name) == nil {
			known.Add(name)
			names = append(names, name)
		}
	}
	align := func(r Relation) Relation {
		aligned := Relation{Node: r.Node, Names: names}
		own := record.NewNameIndex(r.Names...)
		for _, name := range names {
			column := expr.NullOf(vector.Computed(vector.Null), expr.Place{Source: name})
			if found := own.Find(name); found != nil {
				column = r.Columns[found[0]]
			}
			aligned.Columns = append(aligned.Columns, column)
		}
		return aligned
	}
	return align(left), align(right)
}
