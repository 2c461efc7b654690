// Package syntax parses a query's text into a tree. It looks up no name, and its errors point at their place in
// the text.
package syntax

// MaxDepth is how deeply expressions and queries may nest. Each operator, call, parenthesis and subquery is one
// level, except that a chain of ANDs, of ORs or of joins is one level however long it is.
const MaxDepth = 500

// A Statement is the whole text.
type Statement struct {
	Verb Verb
	// Query is SELECT * FROM the table if the statement is DESCRIBE or SUMMARIZE of a table, or of nothing.
	Query *Query
}

// A Verb says what is wanted of a statement's query.
type Verb uint8

// The verbs.
const (
	Answer Verb = iota
	Explain
	Describe
	Summarize
)

// A Name is a word as the user wrote it, without its quotes. Its Text is empty if it was left out.
type Name struct {
	Text  string
	Start int // its offset in the query
}

// A Query gives rows. Exactly one of Select, Values, Set and Inner is set.
type Query struct {
	With   []CommonTable
	Select *Select
	Values [][]*Expr // rows of equal length
	Set    *SetOperation
	Inner  *Query // a query in parentheses

	OrderBy       []Order // ORDER BY ALL is one term of the kind Star
	Limit, Offset *Expr
	Start         int
}

// A CommonTable is one query that WITH names.
type CommonTable struct {
	Name    Name
	Columns []Name
	Query   *Query
}

// A SetOperation combines the rows of two queries.
type SetOperation struct {
	Operator    SetOperator
	All, ByName bool
	Left, Right *Query
	Start       int // of the operator
}

// A SetOperator is UNION, INTERSECT or EXCEPT.
type SetOperator string

// The set operators.
const (
	Union     SetOperator = "UNION"
	Intersect SetOperator = "INTERSECT"
	Except    SetOperator = "EXCEPT"
)

// A Select is a query from SELECT to QUALIFY. A clause that it lacks is nil or empty.
type Select struct {
	Distinct   bool
	DistinctOn []*Expr
	Items      []Item
	From       *Table // tables with commas between them are a cross join
	Where      *Expr
	// GroupBy lists the grouping sets, with ROLLUP, CUBE and GROUPING SETS multiplied out. A plain GROUP BY is one set.
	GroupBy  [][]*Expr
	GroupAll bool
	Having   *Expr
	Qualify  *Expr
}

// An Item is one entry of the list after SELECT.
type Item struct {
	*Expr
	Alias string // empty if it has none
	// Exclude and Replace belong to a Star. Each of Exclude is a Column, and each of Replace has an alias.
	Exclude []*Expr
	Replace []Item
}

// An Order is one term of ORDER BY. NULLs come last unless NullsFirst is set.
type Order struct {
	*Expr
	Descending, NullsFirst bool
}

// A Table is a source of rows in FROM. Exactly one of Path, Name, Query, Unnest and Join is set.
type Table struct {
	Path    []string // a quoted file, folder or pattern, or those given to read
	Options []Option // those of read. read_csv, read_json and read_parquet add "in", as csv, json or parquet.
	Name    string
	Query   *Query
	Unnest  *Expr // the list, which may refer to the tables before it
	Join    *Join

	Alias   Name
	Columns []Name
	Start   int
}

// An Option is a named argument of read, such as delim='|'. A list gives it several values.
type Option struct {
	Name   Name
	Values []string // the text of each literal; "true" or "false" for a boolean
}

// A Join pairs the rows of two tables. On and Using are both nil for a cross join.
type Join struct {
	Kind        JoinKind
	Left, Right *Table
	On          *Expr
	Using       []Name
}

// A JoinKind says which rows a join keeps. A cross join is an inner join with no condition.
type JoinKind uint8

// The kinds of join.
const (
	InnerJoin JoinKind = iota
	LeftJoin
	RightJoin
	FullJoin
	SemiJoin
	AntiJoin
)

// A Kind is a kind of expression.
type Kind uint8

// The kinds of expression.
const (
	Column    Kind = iota // Path has its names, as in o.user.country
	Text                  // Name is its value
	Number                // Name is its digits, with no sign
	Keyword               // Name is null, true or false
	Parameter             // Name is what follows the $. The nth ? has the name n, from 1.
	Star                  // Path has the table's name, as in o.*, or is nil
	Call                  // Name is the function, in lower case
	Cast                  // Name is the type in lower case. Args has the value, and then the numbers of decimal(9, 2).
	TryCast               // as Cast
	Subquery              // gives the only value of Query
	Exists                // tells whether Query has a row
	InQuery               // tells whether Query has the value Args[0]
	// An Operator's arguments are in the order in which they are written. Its Name is one of these:
	//
	//	+ - * / // % ||  = <> < <= > >=  like ilike  "is distinct from"    two arguments
	//	"sign -" "sign +" not "is null"                                    one
	//	and or                                                             two or more
	//	between    the value and both bounds
	//	in         the value, and then the list
	//	case       conditions and results in turn, and then the result of ELSE
	//	"case of"  as case, with the operand first
	//
	// A negated form, such as NOT IN or IS NOT NULL, is "not" around the plain one.
	Operator
)

// An Expr is a node of an expression's tree.
type Expr struct {
	Kind  Kind
	Name  string
	Path  []string
	Args  []*Expr
	Query *Query

	// These belong to a Call.
	Distinct bool
	OrderBy  []Order // inside its parentheses
	Filter   *Expr
	Over     *Window

	// Start and End are its offsets in the query.
	Start, End int

	depth int
}

// A Window is what follows OVER. A name from the WINDOW clause has been replaced by its definition.
type Window struct {
	PartitionBy []*Expr
	OrderBy     []Order
	// Frame is nil if the window has none.
	Frame *Frame
}

// A Frame is the rows around the current one that a window function sees.
type Frame struct {
	IsRange  bool // RANGE, and not ROWS
	From, To Bound
}

// A Bound is one end of a frame.
type Bound struct {
	Kind   BoundKind
	Offset *Expr // for Preceding and Following
}

// A BoundKind says where a frame ends. The kinds are in order, from the partition's start to its end.
type BoundKind uint8

// The kinds of bound.
const (
	UnboundedPreceding BoundKind = iota
	Preceding
	CurrentRow
	Following
	UnboundedFollowing
)

// Find returns the first node that matches, outermost first, or nil. It does not look into subqueries.
func (e *Expr) Find(matches func(*Expr) bool) *Expr {
	if e == nil || matches(e) {
		return e
	}
	for _, part := range e.parts() {
		if found := part.Find(matches); found != nil {
			return found
		}
	}
	return nil
}

// parts returns the expressions that lie directly within e. Some may be nil.
func (e *Expr) parts() []*Expr {
	parts := append([]*Expr{e.Filter}, e.Args...)
	for _, term := range e.OrderBy {
		parts = append(parts, term.Expr)
	}
	if e.Over == nil {
		return parts
	}
	parts = append(parts, e.Over.PartitionBy...)
	for _, term := range e.Over.OrderBy {
		parts = append(parts, term.Expr)
	}
	return parts
}
