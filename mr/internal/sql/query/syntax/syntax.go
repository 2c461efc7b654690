// Package syntax parses one SELECT into a tree. Its errors point at their place in the query.
package syntax

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"mapreduce/mr/internal/base/display"
)

// MaxDepth is how deep an expression may be. Each operator, call and parenthesis is one level.
const MaxDepth = 500

// A Select is a whole query. A clause that it lacks is nil or empty.
type Select struct {
	Explain, Distinct bool
	Items             []Item
	From              *Expr // a Text
	Where             *Expr
	GroupBy           []*Expr
	GroupAll          bool
	Having            *Expr
	OrderBy           []Order
	Limit             int // NoLimit if there is none
}

// NoLimit is the Limit of a query without that clause.
const NoLimit = -1

// An Item is one column of the result.
type Item struct {
	*Expr
	Alias string // empty if it has none
}

// An Order is one term of ORDER BY.
type Order struct {
	*Expr
	Descending bool
}

// A Kind is a kind of expression.
type Kind uint8

// The kinds of expression.
const (
	Column Kind = iota
	Text
	Number
	Keyword // null, true or false
	Star
	Call
	// An Operator's arguments are in the order in which they are written. Those of
	// "case" are conditions and results in turn, and then the result of ELSE.
	// "case of" has its operand before them.
	Operator
)

// An Expr is a node of an expression's tree.
type Expr struct {
	Kind Kind
	// Name is a column's name, a literal's value, or a function or an operator in lower case.
	Name     string
	Args     []*Expr
	Distinct bool // as in count(DISTINCT x)
	// Start and End are its offsets in the query.
	Start, End int

	depth int
}

// Equal reports whether two expressions are the same, wherever they stand.
func (e *Expr) Equal(other *Expr) bool {
	return e.Kind == other.Kind && e.Name == other.Name && e.Distinct == other.Distinct &&
		slices.EqualFunc(e.Args, other.Args, (*Expr).Equal)
}

// Find returns the first node that matches, outermost first, or nil.
func (e *Expr) Find(matches func(*Expr) bool) *Expr {
	if e == nil || matches(e) {
		return e
	}
	for _, arg := range e.Args {
		if found := arg.Find(matches); found != nil {
			return found
		}
	}
	return nil
}

// A Mistake is an error in a query's text. Its message ends with the line at fault and a caret.
type Mistake string

func (m Mistake) Error() string { return string(m) }

type placedMistake struct {
	offset  int
	message string
}

// Fail reports a mistake at an offset in the query. It panics, so it must be called under [Catch].
func Fail(offset int, format string, args ...any) {
	panic(placedMistake{offset, fmt.Sprintf(format, args...)})
}

// Catch runs work. If work calls [Fail], Catch returns that failure as a [Mistake] in query.
func Catch(query string, work func()) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case placedMistake:
			err = Mistake(cause.message + "\n" + pointAt(query, cause.offset))
		default:
			panic(cause)
		}
	}()
	work()
	return nil
}

// pointAt returns the part of the query's line that is around an offset, and a caret under that.
func pointAt(query string, offset int) string {
	const reach = 60
	before := []rune(query[strings.LastIndexByte(query[:offset], '\n')+1 : offset])
	rest, _, _ := strings.Cut(query[offset:], "\n")
	after := []rune(strings.TrimRight(rest, "\r"))
	if len(before) > reach {
		before = append([]rune("..."), before[len(before)-reach:]...)
	}
	if len(after) > reach {
		after = append(after[:reach], []rune("...")...)
	}
	show := func(text []rune) string { return display.Line(strings.ReplaceAll(string(text), "\t", " ")) }
	lead := "  "
	if strings.Contains(strings.TrimSpace(query), "\n") {
		lead = fmt.Sprintf("  line %d: ", strings.Count(query[:offset], "\n")+1)
	}
	lead += show(before)
	return lead + show(after) + "\n" + strings.Repeat(" ", utf8.RuneCountInString(lead)) + "^"
}
