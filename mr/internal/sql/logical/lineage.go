package logical

import (
	"slices"
	"strings"

	"mapreduce/mr/internal/data/parquet"
	"mapreduce/mr/internal/sql/expr"
	"mapreduce/mr/internal/sql/value"
	"mapreduce/mr/internal/sql/vector"
)

// A Lineage follows the columns of a query back to the fields that they come from. A format that declares its types
// before the first row needs that.
type Lineage struct {
	*Estimator
	// copies has the columns from which a column takes its values unchanged, and calls the call that computes one.
	copies map[expr.ColumnID][]*expr.Expr
	calls  map[expr.ColumnID]Call
	widths map[expr.ColumnID]value.Width
}

// picking are the aggregates and window functions that give one of the values of their first argument.
var picking = []string{
	"min", "max", "first", "last", "any_value", "arg_min", "arg_max", "mode", "quantile_disc",
	"lag", "lead", "first_value", "last_value",
}

// NewLineage returns the lineage of an optimized tree.
func NewLineage(root Node, e *Estimator) *Lineage {
	l := &Lineage{e, map[expr.ColumnID][]*expr.Expr{}, map[expr.ColumnID]Call{}, map[expr.ColumnID]value.Width{}}
	addRows := func(outputs []*expr.Expr, rows [][]*expr.Expr) {
		for _, row := range rows {
			for i, source := range row {
				l.copies[outputs[i].ID] = append(l.copies[outputs[i].ID], source)
			}
		}
	}
	Walk(root, func(n Node) {
		switch n := n.(type) {
		case *Union:
			addRows(n.Outputs, n.Sources)
		case *Expand:
			addRows(n.Outputs, n.Rows)
		case *Aggregate:
			for _, call := range n.Calls {
				l.addCall(call)
			}
		case *Window:
			for _, call := range n.Calls {
				l.addCall(call.Call)
			}
		}
	})
	return l
}

func (l *Lineage) addCall(call Call) {
	if slices.Contains(picking, call.Name) {
		l.copies[call.Column.ID] = call.Args[:1]
	} else {
		l.calls[call.Column.ID] = call
	}
}

// sources returns the expressions from which one takes its values unchanged, or nil.
func (l *Lineage) sources(of *expr.Expr) (sources []*expr.Expr) {
	switch {
	case of.Op == expr.Column && l.values[of.ID] != nil:
		return []*expr.Expr{l.values[of.ID]}
	case of.Op == expr.Column:
		return slices.DeleteFunc(slices.Clone(l.copies[of.ID]), of.Equal)
	case of.Op == expr.Coalesce, of.Op == expr.Call && strings.HasPrefix(of.Name, "as "):
		return of.Args
	case of.Op == expr.Case:
		for i := 1; i < len(of.Args); i += 2 {
			sources = append(sources, of.Args[i])
		}
		return append(sources, of.Args[len(of.Args)-1])
	}
	return nil
}

// Stored returns the type that Parquet files declare for all of a column's values. It is zero if there is none.
func (l *Lineage) Stored(of *expr.Expr) (stored parquet.Type) {
	if of.Op != expr.Column {
		return stored
	}
	if scan := l.origins[of.ID]; scan != nil {
		return scan.Table.Stored(scan.Fields[slices.IndexFunc(scan.Outputs, of.Equal)])
	}
	for i, source := range slices.DeleteFunc(l.sources(of), (*expr.Expr).IsNullConstant) {
		if t := l.Stored(source); i == 0 {
			stored = t
		} else if t != stored {
			return parquet.Type{}
		}
	}
	return stored
}

// Width guesses how much room the numbers of an expression need, from the first rows of the tables.
func (l *Lineage) Width(of *expr.Expr) (w value.Width) {
	if known, found := l.widths[of.ID]; found && of.Op == expr.Column {
		return known
	}
	for _, source := range l.sources(of) {
		w = w.With(l.Width(source))
	}
	switch call, isCall := l.calls[of.ID]; {
	case of.Op == expr.Constant:
		return l.widthIn(of.Type, &vector.Batch{Rows: 1, Columns: []*vector.Vector{of.Value()}}, 0)
	case of.Op == expr.Call && l.sources(of) == nil:
		return l.widthOfCall(of)
	case of.Op != expr.Column:
		return w
	case l.origins[of.ID] != nil:
		w = l.widthOfField(of)
	case isCall && call.Name == "sum":
		w = l.Width(call.Args[0])
	case isCall:
		isWhole := strings.HasPrefix(call.Name, "count") ||
			slices.Contains([]string{"row_number", "rank", "dense_rank", "ntile"}, call.Name)
		w = value.Width{HasExact: isWhole, HasFloat: !isWhole}
	}
	l.widths[of.ID] = w
	return w
}

func (l *Lineage) widthOfField(field *expr.Expr) (w value.Width) {
	if stored := l.Stored(field); stored.Kind != 0 {
		return value.Width{HasFloat: stored.Kind == parquet.Float, Scale: stored.Scale}
	}
	scan := l.origins[field.ID]
	place := slices.IndexFunc(scan.Outputs, field.Equal)
	for _, b := range l.peek(scan) {
		w = w.With(l.widthIn(field.Type, b, place))
	}
	return w
}

func (l *Lineage) widthIn(t vector.Type, b *vector.Batch, column int) (w value.Width) {
	v := b.Columns[column]
	for row := range b.Rows {
		if v.Form != vector.Texts {
			w = w.With(value.WidthOf(v.Number(row)))
		} else if n, err := v.ParseNumber(row, t); err == nil {
			w = w.With(value.WidthOf(n))
		}
	}
	return w
}

// widthOfCall tries a function on numbers that have as many digits after their points as its arguments do.
func (l *Lineage) widthOfCall(call *expr.Expr) value.Width {
	trial := *call
	trial.Args = slices.Clone(call.Args)
	for i, arg := range call.Args {
		switch w := l.Width(arg); {
		case arg.Op == expr.Constant:
		case arg.Type.Kind != vector.Number && !w.HasExact && !w.HasFloat, arg.Type.Kind.IsTime():
			return value.Width{}
		case arg.Type.IsHeldAsText():
			trial.Args[i] = expr.TextOf(exampleOf(w), arg.Place)
		default:
			trial.Args[i] = expr.NumberOf(exampleOf(w), arg.Place)
			trial.Args[i].Type = arg.Type
		}
	}
	one := &vector.Batch{Rows: 1}
	one.Columns = expr.Compile(l.env, &trial).Run(one, nil)
	return l.widthIn(call.Type, one, 0)
}

func exampleOf(w value.Width) string {
	if w.HasFloat {
		return "1.1e0"
	}
	return strings.TrimSuffix("1."+strings.Repeat("1", min(w.Scale, value.MaxDigits-1)), ".")
}
