// Package vector holds a query's values by column, a few hundred rows at a time.
//
// Working on a [Vector] at once makes an operator a short loop over one slice, and pays for a call once for all its
// rows. A [Type] says what a column's values mean, and is known when the query is planned. A [Form] says how one
// vector holds them, and may change from one batch to the next.
//
// A field from a file stays text, whatever its type, so that it is grouped and printed as it was typed. It is
// converted only where an expression computes with it.
package vector

import (
	"strings"
	"time"

	"mapreduce/mr/internal/data/number"
)

// A Kind is a kind of value.
type Kind uint8

// The kinds, and how a computed value of each is held.
const (
	Null      Kind = iota // nothing but NULL, as Texts
	Boolean               // Ints: 0 or 1
	Number                // Ints with a Scale, Floats or Wides
	Date                  // Ints: the instant at which the day starts in the query's zone, as for Timestamp
	Timestamp             // Ints: microseconds since 1970
	Interval              // Texts: as value.Interval prints it
	JSON                  // Texts: an array or an object. A list is an array.
	Text                  // Texts
)

var kindNames = [...]string{"null", "boolean", "number", "date", "timestamp", "interval", "json", "text"}

func (k Kind) String() string { return kindNames[k] }

// IsTime reports whether values of the kind are instants.
func (k Kind) IsTime() bool { return k == Date || k == Timestamp }

// A Type says what the values of a column or an expression mean. Types can be compared with ==.
type Type struct {
	Kind Kind
	// Field says that the values are text as a file has it. Each is known to be of the Kind. If that is Text, any
	// of them may still be read as a number or a time, and the reading may fail.
	Field bool

	// The rest say how to read a field, and are zero for a computed value.
	Notation number.Notation
	// MonthFirst and DayFirst give the order in 05/01/2026. Neither is set if the order is unknown.
	MonthFirst, DayFirst bool
	// Zone names the zone of times that name none, if the table has another than the query.
	Zone string `json:",omitempty"`
	// Ambiguous says that a Text column would be one of times or numbers if -dates or -decimal told how to read it.
	Ambiguous bool
	// Quoted says that the values came from JSON strings, and so are strings in JSON output whatever their Kind.
	Quoted bool
}

// Computed returns the type of a computed value of a kind.
func Computed(kind Kind) Type { return Type{Kind: kind} }

// Dynamic is the type of a value whose kind may differ from row to row, such as an element of a list. It is
// treated as a field of a text column is. A row that is not a string has the mark [Literal].
var Dynamic = Type{Kind: Text, Field: true}

// Location returns the zone of the type's times that name none, given that of the query.
func (t Type) Location(ofQuery *time.Location) *time.Location {
	if t.Zone == "" {
		return ofQuery
	}
	own, err := time.LoadLocation(t.Zone)
	if err != nil {
		panic(err) // The planner has loaded it, so only a broken executor can lack it.
	}
	return own
}

// IsHeldAsText reports whether vectors of the type have the form Texts.
func (t Type) IsHeldAsText() bool { return t.Field || t.Kind == Null || t.Kind >= Interval }

// IsNullWord reports whether a text stands for NULL in a column that is otherwise all numbers or all times.
func IsNullWord(text string) bool {
	switch text {
	case "NA", "N/A", "#N/A", "NULL", "null", `\N`, "-":
		return true
	}
	return text != "" && text[0] <= ' ' && strings.Trim(text, " \t") == ""
}
