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
	"mapreduce/mr/internal/sql/query/syntax"
	"mapreduce/mr/internal/sql/query/value"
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
	// Faults lists what has gone wrong since the last Reset. A value at fault does not stop the evaluation.
	Faults []Fault

	row   int
	arena []byte // for the text of results
}

// A Fault is why a row is bad.
type Fault struct {
	Row   int
	Cause error
}

// Reset clears the faults and reuses the arena, which invalidates every cell computed so far.
func (env *Env) Reset() { env.Faults, env.arena = env.Faults[:0], env.arena[:0] }

// arenaCell takes the arena with some text appended, and returns that text as a cell.
func (env *Env) arenaCell(extended []byte, form value.Form) value.Cell {
	start := len(env.arena)
	env.arena = extended
	return value.Cell{Text: sys.String(extended[start:]), Form: form}
}

// Format returns a number as a cell, which is valid until Reset.
func (env *Env) Format(n value.Number) value.Cell {
	return env.arenaCell(n.Append(env.arena), n.Form())
}

// An Expr is a compiled expression.
type Expr struct {
	Type Type

	cell   func() value.Cell
	number func() value.Number
	truth  func() truth

	env    *Env
	node   *syntax.Expr
	column *int // the index in the batch if the expression is a plain column, or else nil
	// ordered says that its cells are put in order, for which a number must not be ambiguous.
	ordered bool
}

func (e *Expr) source() string { return display.Line(e.env.Query[e.node.Start:e.node.End]) }

// fail records a fault for the current row: the expression's value, text, cannot be read as the type needed.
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

// givesCells completes an expression that computes a cell. Its number and its truth are parsed from the cell.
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

// givesNumbers completes an expression that computes a number.
func (e *Expr) givesNumbers(number func() value.Number) *Expr {
	e.givesCells(Number, func() value.Cell { return e.env.Format(number()) })
	e.number = number
	return e
}

var truthCells = [...]value.Cell{
	no:      {Text: "false", Form: value.Literal},
	unknown: value.NullCell,
	yes:     {Text: "true", Form: value.Literal},
}

// givesTruths completes an expression that computes a truth value.
func (e *Expr) givesTruths(is func() truth) *Expr {
	e.givesCells(Boolean, func() value.Cell { return truthCells[is()] })
	e.truth = is
	return e
}

// AsNumber returns the expression, or calls [syntax.Fail] if it can never be a number.
func (e *Expr) AsNumber() *Expr {
	if e.Type == Boolean {
		syntax.Fail(e.node.Start, "a number is needed here, and this is true or false; "+
			"to count such rows, write CASE WHEN ... THEN 1 ELSE 0 END")
	}
	if e.node.Kind == syntax.Text {
		if _, err := e.cell().Number(); err != nil {
			syntax.Fail(e.node.Start, "a number is needed here, and %s %v", e.source(), err)
		}
	}
	return e
}

// AsCondition returns the expression, or calls [syntax.Fail] if it can never be true or false.
func (e *Expr) AsCondition() *Expr {
	if e.Type == Number {
		syntax.Fail(e.node.Start, "a condition is needed here, and this is a number")
	}
	return e
}

// AsOrdered returns a copy of the expression for sorting, in which an ambiguous number is a fault.
func (e *Expr) AsOrdered() *Expr {
	ordered := *e
	ordered.ordered = true
	ordered.cell = func() value.Cell {
		c := e.cell()
		if c.IsAmbiguous() {
			e.fail(c.Text, number.ErrAmbiguous)
		}
		return c
	}
	return &ordered
}

// AsKey returns the expression for use as a key. Keys are compared as text, so a computed 1.50 becomes 1.5.
func (e *Expr) AsKey() *Expr {
	if e.Type != Number {
		return e
	}
	key := Expr{env: e.env, node: e.node}
	return key.givesNumbers(func() value.Number { return e.number().Trim() })
}

func cellOf(c *record.Column, row int, notation number.Notation) value.Cell {
	switch text, kind := c.Text[row], c.Kinds[row]; {
	case text == "" && kind != record.String:
		return value.NullCell
	case kind == record.Literal:
		return value.Cell{Text: text, Form: value.Literal}
	default:
		return value.Cell{Text: text, Form: value.Form(notation)}
	}
}

// Column returns the expression for a column of the batch.
func (env *Env) Column(node *syntax.Expr, index int) *Expr {
	e := &Expr{env: env, node: node, column: &index}
	return e.givesCells(Field, func() value.Cell {
		return cellOf(&env.Batch.Columns[index], env.row, env.Batch.Layout.Notation)
	})
}

// FileName returns the expression for the name of the batch's file.
func (env *Env) FileName(node *syntax.Expr) *Expr {
	return (&Expr{env: env, node: node}).givesCells(Text, func() value.Cell { return value.Cell{Text: env.File} })
}

// OfGroup returns the expression for one of the group's cells.
func (env *Env) OfGroup(node *syntax.Expr, index int, t Type) *Expr {
	return (&Expr{env: env, node: node}).givesCells(t, func() value.Cell { return env.Group[index] })
}
