package expr

import (
	"slices"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/datetime"
	"mapreduce/mr/internal/data/number"
	"mapreduce/mr/internal/sql/kernel"
	"mapreduce/mr/internal/sql/syntax"
	"mapreduce/mr/internal/sql/vector"
)

// nouns names a value of each kind, for messages.
var nouns = [...]string{
	vector.Null: "NULL", vector.Boolean: "true or false", vector.Number: "a number", vector.Date: "a date",
	vector.Timestamp: "a time", vector.Interval: "an interval", vector.JSON: "JSON", vector.Text: "a text",
}

// A cost says how far-fetched a conversion is. Of a function's overloads, the cheapest is taken.
type cost int

const (
	free cost = iota
	anything
	natural   // a date as a time, or a quoted literal as what it spells
	plausible // a text as a number; other kinds cost a little more
	printed   = plausible + 8
	never     = 1000
)

// textCosts says what a text is likelier to be read as, when a function could take several kinds.
var textCosts = [...]cost{
	vector.Number: 0, vector.JSON: 1, vector.Boolean: 1, vector.Timestamp: 2, vector.Date: 3, vector.Interval: 4,
}

func (b *Builder) cost(e *Expr, to vector.Kind) cost {
	switch from := e.Type.Kind; {
	case to == kernel.Any:
		return anything
	case from == to || from == vector.Null:
		return free
	case from == vector.Date && to == vector.Timestamp:
		return natural
	case to == vector.Text:
		return printed
	case e.isQuoted():
		if _, err := b.convertQuoted(e, to); err != nil {
			return never
		}
		return natural + textCosts[to]
	case from == vector.Text:
		return plausible + textCosts[to]
	case from == vector.Number && to == vector.Boolean && e.Type.Field: // a column of 1 and 0
		return printed
	}
	return never
}

// Convert returns an expression as a computed value of a kind, if the language does that without being asked.
func (b *Builder) Convert(e *Expr, to vector.Kind) *Expr {
	if b.cost(e, to) == never {
		b.refuseConversion(e, to)
	}
	return b.convert(e, to)
}

func (b *Builder) refuseConversion(e *Expr, to vector.Kind) {
	needed, advice := nouns[to], ""
	switch {
	case e.isQuoted():
		_, err := b.convertQuoted(e, to)
		syntax.Fail(e.Start, "%s is needed here, and %v", needed, err)
	case to == vector.Boolean:
		needed = "a condition"
	case to == vector.Number && e.Type.Kind == vector.Boolean:
		advice = "; count_if counts the rows for which it is true, and ::int makes it 1 or 0"
	case to.IsTime() && e.Type.Kind == vector.Number:
		advice = "; to_timestamp reads seconds since 1970, and epoch_ms milliseconds"
	case to == vector.Number && e.Type.Kind.IsTime():
		advice = "; epoch gives its seconds since 1970"
	}
	syntax.Fail(e.Start, "%s is needed here, and this is %s%s", needed, nouns[e.Type.Kind], advice)
}

func (b *Builder) convert(e *Expr, to vector.Kind) *Expr {
	t := vector.Computed(to)
	switch {
	case e.Type == t || to == kernel.Any:
		return e
	case e.Type.Kind == vector.Null || e.IsNullConstant():
		return b.asNull(e, t)
	case e.isQuoted():
		converted, _ := b.convertQuoted(e, to) // Its cost has shown that it converts.
		return converted
	case e.Name == asDynamic && e.Args[0].Type.Kind == to:
		return b.convert(e.Args[0], to)
	case (e.Op == Case || e.Op == Coalesce) && e.Type.Field && e.Type.Kind == to:
		// Converting each result spares those that were computed from being printed and read again.
		converted := *e
		converted.Type, converted.Args = t, slices.Clone(e.Args)
		for i, arg := range e.Args {
			if e.isResult(i) {
				converted.Args[i] = b.convert(arg, to)
			}
		}
		return b.finish(&converted)
	}
	return b.finish(conversion("as "+to.String(), e, t))
}

func (b *Builder) asNull(e *Expr, t vector.Type) *Expr {
	return b.finish(&Expr{Op: Null, Type: t, Args: []*Expr{e}, Place: e.Place})
}

const asDynamic = "as dynamic"

// conversion returns the call of one of the kernels that convert a value of any type.
func conversion(name string, e *Expr, t vector.Type) *Expr {
	return &Expr{Op: Call, Name: name, Type: t, Args: []*Expr{e}, Place: e.Place}
}

// convertQuoted reads a quoted literal as a kind. A time may be given in part, as '2026-01' is.
func (b *Builder) convertQuoted(e *Expr, to vector.Kind) (*Expr, error) {
	if !to.IsTime() {
		return b.fold(conversion("as "+to.String(), e, vector.Computed(to)))
	}
	text := e.Value().Texts[0]
	parser := datetime.Parser{Zone: b.Env.Zone, MonthFirst: b.Env.MonthFirst, DayFirst: b.Env.DayFirst}
	micros, isDate, err := parser.Literal(text)
	if err == nil && to == vector.Date && !isDate {
		err = errHasClock
	}
	if err != nil {
		return nil, valueError(e, text, err)
	}
	return IntOf(micros, to, e.Place), nil
}

// Computed returns a field as a computed value of its own kind.
func (b *Builder) Computed(e *Expr) *Expr { return b.convert(e, e.Type.Kind) }

// Dynamic returns any value as its text, with the mark Literal unless JSON would have a string for it.
func (b *Builder) Dynamic(e *Expr) *Expr {
	t := e.Type
	switch {
	case t.Kind == vector.Text || t.Kind == vector.Null || t.Quoted:
		return e
	case t.Kind == vector.Number && t.Notation != number.Point: // JSON knows no other decimal mark.
		e = b.Computed(e)
	}
	return b.finish(conversion(asDynamic, e, vector.Dynamic))
}

// Unify converts some values to one type, as the results of a CASE or the columns of a UNION need. If keepsText
// is set, a field of numbers beside a computed number still prints as it was typed.
func (b *Builder) Unify(values []*Expr, keepsText bool) []*Expr {
	t := b.commonType(values, keepsText)
	unified := make([]*Expr, len(values))
	for i, e := range values {
		switch {
		case e.Type == t:
			unified[i] = e
		case e.Type.Kind == vector.Null:
			unified[i] = b.asNull(e, t)
		case !t.Field:
			unified[i] = b.convert(e, t.Kind)
		case t.Kind == vector.Number && e.isQuoted():
			unified[i] = b.finish(conversion(asDynamic, b.convert(e, t.Kind), t))
		default:
			unified[i] = b.finish(conversion(asDynamic, e, t))
		}
	}
	return unified
}

func (b *Builder) commonType(values []*Expr, keepsText bool) vector.Type {
	var types []vector.Type
	var quoted []*Expr
	for _, e := range values {
		if e.isQuoted() {
			quoted = append(quoted, e)
		} else if e.Type.Kind != vector.Null && !slices.Contains(types, e.Type) {
			types = append(types, e.Type)
		}
	}
	if types == nil && quoted == nil {
		return vector.Computed(vector.Null)
	}
	if types == nil {
		return vector.Computed(vector.Text)
	}
	t := types[0]
	for _, other := range types[1:] {
		t = widerType(t, other, keepsText)
	}
	for _, e := range quoted {
		switch {
		case t.Kind == vector.Text:
			t.Ambiguous = false
		case b.cost(e, t.Kind) < never:
			t = widerType(t, vector.Computed(t.Kind), keepsText)
		case t.Kind == vector.Date && b.cost(e, vector.Timestamp) < never:
			t = vector.Computed(vector.Timestamp)
		default:
			t = widerType(t, e.Type, keepsText)
		}
	}
	return t
}

// widerType returns the type that holds the values of two others. Values of different kinds are held as text.
func widerType(x, y vector.Type, keepsText bool) vector.Type {
	dynamic := vector.Dynamic
	dynamic.Notation = max(x.Notation, y.Notation)
	isPlainNumber := x.Kind == vector.Number && dynamic.Notation == number.Point
	switch {
	case x == y:
		return x
	case x.Kind.IsTime() && y.Kind.IsTime():
		return vector.Computed(max(x.Kind, y.Kind))
	case x.Kind != y.Kind || x.Kind == vector.Text:
		return dynamic
	case isPlainNumber && (keepsText || x.Field && y.Field):
		return vector.Type{Kind: vector.Number, Field: true}
	}
	return vector.Computed(x.Kind)
}

// Ordered returns an expression that is to be sorted by, or refuses one whose order is not known.
func Ordered(e *Expr) *Expr {
	if e.Type.Ambiguous {
		syntax.Fail(e.Start, "%s cannot be put in order, since its values can be read in two ways.\n"+
			"For dates such as 05/01/2026, give -dates dmy or -dates mdy. For numbers such as 1.200, "+
			"name the decimal mark with -decimal , or -decimal .", display.Line(e.Source))
	}
	return e
}
