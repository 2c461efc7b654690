package expr

import (
	"slices"
	"strings"

	"mapreduce/mr/internal/data/datetime"
	"mapreduce/mr/internal/data/number"
	"mapreduce/mr/internal/sql/syntax"
	"mapreduce/mr/internal/sql/value"
	"mapreduce/mr/internal/sql/vector"
)

// Compare returns the comparison of two values by one of = <> < <= > >=.
func (b *Builder) Compare(operator string, place Place, x, y *Expr) *Expr {
	isEquality := operator == "=" || operator == "<>"
	switch zero := IntOf(0, vector.Number, place); {
	case !isEquality && isTextField(x) && isTextField(y):
		return b.Call(operator, place, b.Call("natural order", place, Ordered(x), Ordered(y)), zero)
	case !isEquality && isTextField(x) && y.isQuotedNumeral():
		return b.Call(operator, place, b.Call("order beside numeral", place, Ordered(x), y), zero)
	case !isEquality && isTextField(y) && x.isQuotedNumeral():
		return b.Call(operator, place, zero, b.Call("order beside numeral", place, Ordered(y), x))
	}
	x, y = b.comparable(x, y, isEquality)
	return b.Call(operator, place, x, y)
}

func (e *Expr) isQuotedNumeral() bool {
	if !e.isQuoted() {
		return false
	}
	_, err := value.Parse(e.Value().Texts[0], number.Point)
	return err == nil
}

// Extreme returns the call of greatest or least. Fields of text are put in the order that min and max give them.
func (b *Builder) Extreme(name string, place Place, args ...*Expr) *Expr {
	isOfAnotherKind := func(e *Expr) bool { return e.Type.Kind != vector.Text && e.Type.Kind != vector.Null }
	if !slices.ContainsFunc(args, isTextField) || slices.ContainsFunc(args, isOfAnotherKind) {
		return b.Call(name, place, args...)
	}
	for _, arg := range args {
		Ordered(arg)
	}
	e := b.call(name+" field", place, b.Unify(args, true))
	e.Type = e.Args[0].Type
	return b.finish(e)
}

func isTextField(e *Expr) bool { return e.Type.Kind == vector.Text && e.Type.Field }

// comparable converts two values to the one kind as which they are compared.
func (b *Builder) comparable(x, y *Expr, isEquality bool) (_, _ *Expr) {
	if rank(x) < rank(y) {
		y, x = b.comparable(y, x, isEquality)
		return x, y
	}
	kind := comparedKind(x.Type.Kind)
	switch other := comparedKind(y.Type.Kind); {
	case y.isQuoted():
		return b.besideQuoted(x, y, isEquality)
	case x.Type.Kind == vector.JSON && mayBeNested(y) || y.Type.Kind == vector.JSON && mayBeNested(x):
		return b.Call("comparable json", x.Place, x), b.Call("comparable json", y.Place, y)
	case other == kind || y.Type.Kind == vector.Null:
	case other == vector.Text && (kind == vector.Number || kind == vector.Timestamp):
		return b.besideText(x, y, isEquality)
	case kind == vector.Boolean && y.Type.Kind == vector.Number && y.Op == Constant:
		y = b.Call("cast boolean", y.Place, y)
	case b.cost(y, kind) == never:
		b.refuseComparison(x, y)
	}
	return b.Convert(x, kind), b.Convert(y, kind)
}

// mayBeNested reports whether a value may be a list or an object, as an element of a list may.
func mayBeNested(e *Expr) bool { return e.Type.Kind == vector.JSON || e.Type == vector.Dynamic }

func (b *Builder) refuseComparison(x, y *Expr) {
	if x.Type.Kind.IsTime() && y.Type.Kind == vector.Number && y.Op == Constant {
		syntax.Fail(y.Start, "this is a number, and it is compared with a time; a time goes in single quotes")
	}
	if x.Type.Kind == vector.Boolean {
		b.refuseConversion(x, y.Type.Kind)
	}
	b.refuseConversion(y, x.Type.Kind)
}

// rank says which of two operands decides how both are read: the one whose type says more.
func rank(e *Expr) int {
	switch kind := e.Type.Kind; {
	case kind == vector.Null:
		return 0
	case e.isQuoted():
		return 1
	case kind == vector.Text || kind == vector.JSON:
		return 2
	case kind == vector.Number:
		return 3
	}
	return 4
}

func comparedKind(kind vector.Kind) vector.Kind {
	switch kind {
	case vector.Date:
		return vector.Timestamp
	case vector.JSON, vector.Null:
		return vector.Text
	}
	return kind
}

// besideQuoted converts a value and the quoted literal that it is compared with.
func (b *Builder) besideQuoted(x, quoted *Expr, isEquality bool) (_, _ *Expr) {
	text, kind := quoted.Value().Texts[0], comparedKind(x.Type.Kind)
	spellsTime := datetime.ShapeOf(text) != 0 && b.cost(quoted, vector.Timestamp) < never
	switch {
	case isEquality && x.Type.Field && kind != vector.Text && vector.IsNullWord(text):
		return b.Call("as typed", x.Place, x), quoted
	case isEquality && x.Type.Field && kind == vector.Number:
		kind = vector.Text // so that zip = '01234' does not find 1234
	case isTextField(x) && spellsTime && isEquality && !x.Type.Ambiguous:
		return b.Call("as timestamp or none", x.Place, x), b.Convert(quoted, vector.Timestamp)
	case isTextField(x) && spellsTime:
		kind = vector.Timestamp
	case !isEquality:
		Ordered(x)
	}
	return b.Convert(x, kind), b.Convert(quoted, kind)
}

// besideText converts a number or a time, and the text that it is compared with. Between two columns, a text that
// is no such value equals nothing. Beside a value that the query has made, it is a bad record.
func (b *Builder) besideText(x, text *Expr, isEquality bool) (_, _ *Expr) {
	kind := comparedKind(x.Type.Kind)
	isColumn := func(e *Expr) bool { return e.Op == Column || e.Type.Field }
	switch {
	case !isColumn(x) || text.Type.Ambiguous:
		return b.Convert(x, kind), b.Convert(text, kind)
	case !isColumn(text) && isEquality && kind == vector.Number && x.Type.Field:
		return b.Convert(x, vector.Text), b.Convert(text, vector.Text)
	}
	return b.Convert(x, kind), b.Call("as "+kind.String()+" or none", text.Place, text)
}

// IsDistinct returns the test of whether two values differ, in which NULL is a value like any other.
func (b *Builder) IsDistinct(place Place, x, y *Expr) *Expr {
	x, y = b.comparable(x, y, true)
	return b.Not(place, b.Same(x, y).At(place))
}

// In returns the test of whether a value equals any of a list. The constants among them become hash sets: one for
// each way in which the value has to be read.
func (b *Builder) In(place Place, x *Expr, list []*Expr) *Expr {
	var tests, sets []*Expr
	var cells [][]string
	for _, item := range list {
		left, right := b.comparable(x, item, true)
		if right.Op != Constant || right.IsNullConstant() || right.Type.Kind == vector.Interval || len(list) == 1 {
			tests = append(tests, b.Call("=", place, left, right))
			continue
		}
		index := slices.IndexFunc(sets, left.Equal)
		if index < 0 {
			index = len(sets)
			sets, cells = append(sets, left), append(cells, nil)
		}
		cells[index] = append(cells[index], right.Cell)
	}
	for i, left := range sets {
		in := &Expr{Op: In, Type: vector.Computed(vector.Boolean), Args: []*Expr{left}, Place: place}
		in.Cell = strings.Join(cells[i], "")
		sets[i] = b.finish(in)
	}
	return b.Logic(Or, place, append(sets, tests...)...)
}
