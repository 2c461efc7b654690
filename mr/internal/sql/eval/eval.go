// Package eval compiles an expression into functions that give its value for a row.
//
// A field has no type until something reads it, so each expression can be read in
// three ways: as a cell of text, as a number, and as true or false. It computes
// one of them, and the other two are derived from that.
package eval

import (
	"fmt"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/data/number"
	"mapreduce/mr/internal/data/record"
	"mapreduce/mr/internal/sql/syntax"
	"mapreduce/mr/internal/sql/value"
)

// A Type is what is known of an expression before any row is seen.
type Type uint8

// The types.
const (
	Unknown Type = iota // the literal NULL
	Field               // text from the input, which may be a number or a time
	Text
	Number
	Boolean
)

// A truth is a value of SQL's logic. In this order, AND is the least of its operands and OR the greatest.
type truth uint8

const (
	no truth = iota
	unknown
	yes
)

func truthOf(is bool) truth {
	if is {
		return yes
	}
	return no
}

// An Env is the row that some expressions are read for. It belongs to one goroutine.
type Env struct {
	Query string // for messages
	// Batch and File hold the records, or else Group holds one group's keys and aggregates.
	Batch *record.Batch
	File  string
	Group []value.Cell
	// Faults has what went wrong since the last Reset. The value at fault was taken as NULL.
	Faults []Fault

	row   int
	arena []byte // for the text of results
}

// A Fault is why a row is bad.
type Fault struct {
	Row   int
	Cause error
}

// Reset forgets the faults, and lets the memory of all cells so far be used again.
func (env *Env) Reset() { env.Faults, env.arena = env.Faults[:0], env.arena[:0] }

// seal makes a cell of what has been appended to the arena.
func (env *Env) seal(extended []byte, form value.Form) value.Cell {
	start := len(env.arena)
	env.arena = extended
	return value.Cell{Text: sys.String(extended[start:]), Form: form}
}

// Spell returns a number's cell, which is valid until Reset.
func (env *Env) Spell(n value.Number) value.Cell { return env.seal(n.Append(env.arena), n.Form()) }

// An Expr is a compiled expression.
type Expr struct {
	Type Type

	cell   func() value.Cell
	number func() value.Number
	truth  func() truth

	env    *Env
	node   *syntax.Expr
	column *int // in the batch, if that is all the expression is
	// ordered says that its cells are put in order, for which a number must not be ambiguous.
	ordered bool
}

func (e *Expr) source() string { return display.Line(e.env.Query[e.node.Start:e.node.End]) }

// fail notes that the expression's value, which is text, cannot be read as is needed.
func (e *Expr) fail(text string, cause error) {
	if e.node.Kind == syntax.Column {
		cause = record.ColumnError(e.node.Name, text, cause)
	} else {
		cause = fmt.Errorf("%s is %s, which %w", e.source(), display.Excerpt(text), cause)
	}
	e.env.Faults = append(e.env.Faults, Fault{e.env.row, cause})
}

func (e *Expr) readNumber(c value.Cell) value.Number {
	n, err := c.Number()
	if err != nil {
		e.fail(c.Text, err)
		return value.NullNumber
	}
	return n
}

// givesCells completes an expression that computes a cell.
func (e *Expr) givesCells(t Type, cell func() value.Cell) *Expr {
	e.Type, e.cell = t, cell
	e.number = func() value.Number { return e.readNumber(cell()) }
	e.truth = func() truth {
		c := cell()
		if c.Form == value.Null {
			return unknown
		}
		is, err := record.ParseBool(c.Text)
		if err != nil {
			e.fail(c.Text, err)
		}
		return truthOf(is)
	}
	return e
}

func (e *Expr) givesNumbers(number func() value.Number) *Expr {
	e.givesCells(Number, func() value.Cell { return e.env.Spell(number()) }).number = number
	return e
}

var truthCells = [...]value.Cell{no: {Text: "false", Form: value.Literal}, unknown: value.NullCell, yes: {Text: "true", Form: value.Literal}}

func (e *Expr) givesTruths(is func() truth) *Expr {
	e.givesCells(Boolean, func() value.Cell { return truthCells[is()] }).truth = is
	return e
}

// AsNumber returns the expression, or calls [syntax.Fail] if it can never be a number.
func (e *Expr) AsNumber() *Expr {
	if e.Type == Boolean {
		syntax.Fail(e.node.Start, "a number is needed here, and this is true or false; to count such rows, write CASE WHEN ... THEN 1 ELSE 0 END")
	}
	if e.node.Kind == syntax.Text {
		if _, err := e.cell().Number(); err != nil {
			syntax.Fail(e.node.Start, "a number is needed here, and %s %v", e.source(), err)
		}
	}
	return e
}

// AsCondition is AsNumber for true or false.
func (e *Expr) AsCondition() *Expr {
	if e.Type == Number {
		syntax.Fail(e.node.Start, "a condition is needed here, and this is a number")
	}
	return e
}

// AsOrdered returns the expression for cells that will be put in order.
func (e *Expr) AsOrdered() *Expr {
	ordered := *e
	ordered.ordered, ordered.cell = true, func() value.Cell {
		c := e.cell()
		if c.IsAmbiguous() {
			e.fail(c.Text, number.ErrAmbiguous)
		}
		return c
	}
	return &ordered
}

// AsKey returns the expression for cells that are equal only if their text is: a computed 1.50 is spelt 1.5.
func (e *Expr) AsKey() *Expr {
	if e.Type != Number {
		return e
	}
	key := Expr{env: e.env, node: e.node}
	return key.givesNumbers(func() value.Number { return e.number().Trim() })
}

func cellOf(c *record.Column, row int, way number.Notation) value.Cell {
	switch text, kind := c.Text[row], c.Kinds[row]; {
	case text == "" && kind != record.String:
		return value.NullCell
	case kind == record.Literal:
		return value.Cell{Text: text, Form: value.Literal}
	default:
		return value.Cell{Text: text, Form: value.Form(way)}
	}
}

// Column returns the expression for a column of the batch.
func (env *Env) Column(node *syntax.Expr, index int) *Expr {
	e := &Expr{env: env, node: node, column: &index}
	return e.givesCells(Field, func() value.Cell { return cellOf(&env.Batch.Columns[index], env.row, env.Batch.Layout.Notation) })
}

// FileName returns the expression for the name of the batch's file.
func (env *Env) FileName(node *syntax.Expr) *Expr {
	return (&Expr{env: env, node: node}).givesCells(Text, func() value.Cell { return value.Cell{Text: env.File} })
}

// OfGroup returns the expression for one of the group's cells.
func (env *Env) OfGroup(node *syntax.Expr, index int, t Type) *Expr {
	return (&Expr{env: env, node: node}).givesCells(t, func() value.Cell { return env.Group[index] })
}
