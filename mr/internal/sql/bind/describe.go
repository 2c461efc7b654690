package bind

import (
	"slices"

	"mapreduce/mr/internal/sql/expr"
	"mapreduce/mr/internal/sql/logical"
	"mapreduce/mr/internal/sql/vector"
)

// describe returns the name and the type of each of a query's columns.
func (b *binder) describe(r Relation) Relation {
	b.needProof()
	var rows [][]*expr.Expr
	for i := range r.Columns {
		rows = append(rows, nameAndType(r, i))
	}
	return b.listing(&logical.Single{}, rows, "column_name", "column_type")
}

// needProof stops the binding unless the types of all tables are proven.
func (b *binder) needProof() {
	for _, scan := range b.scans {
		if !scan.Table.IsProven {
			panic(abort{Doubt{scan.Table}})
		}
	}
}

func nameAndType(r Relation, index int) []*expr.Expr {
	return []*expr.Expr{
		expr.TextOf(r.Names[index], expr.Place{Source: "its name"}),
		expr.TextOf(r.Columns[index].Type.Kind.String(), expr.Place{Source: "its type"}),
	}
}

// listing returns the rows that some expressions give for the only row of a node.
func (b *binder) listing(node logical.Node, rows [][]*expr.Expr, names ...string) Relation {
	table := &logical.Expand{Rows: rows}
	for i, name := range names {
		table.Outputs = append(table.Outputs, b.NewColumn(rows[0][i].Type, expr.Place{Source: name}))
	}
	return Relation{logical.Stack(node, table), names, slices.Clone(table.Outputs)}
}

// summarize returns a row of statistics for each of a query's columns.
func (b *binder) summarize(r Relation) Relation {
	b.needProof()
	var inputs stage
	all := b.counter("count(*)")
	total := &logical.Aggregate{Calls: []logical.Call{all}}
	number := vector.Computed(vector.Number)
	var rows [][]*expr.Expr
	for i, column := range r.Columns {
		add := func(name string, t vector.Type, isDistinct bool, args ...*expr.Expr) *expr.Expr {
			result := b.NewColumn(t, expr.Place{Source: name + "(" + r.Names[i] + ")"})
			total.Calls = append(total.Calls, logical.Call{Column: result, Name: name, Args: args, Distinct: isDistinct})
			return result
		}
		// These two are min and max, but do not refuse a text that is mostly numbers. A summary should show the odd one.
		extreme := func(name string) *expr.Expr {
			return b.Convert(add(name, column.Type, false, column, column), vector.Text)
		}
		values, mean := add("count", number, false, column), expr.NullOf(number, column.Place)
		if column.Type.Kind == vector.Number {
			mean = add("avg", number, false, b.columnFor(&inputs, b.Computed(column)))
		}
		nulls := b.Call("-", column.Place, all.Column, values)
		statistics := []*expr.Expr{values, nulls, add("count", number, true, column), extreme("arg_min"), extreme("arg_max"), mean}
		rows = append(rows, append(nameAndType(r, i), statistics...))
	}
	node := logical.Stack(r.Node, append(inputs.layers, total)...)
	return b.listing(node, rows, "column_name", "column_type", "count", "nulls", "unique", "min", "max", "avg")
}
