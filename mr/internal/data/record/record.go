// Package record reads tables, JSON, logs and Parquet as batches of columns.
//
// [Read] is the whole interface. It finds a file's layout from its first lines (detect.go; head.go for a table,
// loghead.go for a log, and prose.go to tell the two apart). The format's driver (format.go) then cuts each block
// of the file into rows. It finds only the columns that were asked for, and a cell is a substring of its block
// unless it had to be unescaped.
//
// No type is guessed: a cell is text until the caller parses it with package number or package datetime.
package record

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/number"
	"mapreduce/mr/internal/data/parquet"
)

// These limits apply in addition to lines.MaxLength.
const (
	// MaxQuoted is the longest quoted CSV field. It bounds how far a task must look back to tell whether it
	// starts within one.
	MaxQuoted  = 16 << 20
	MaxColumns = 100_000
	MaxNesting = 10_000
	// MaxJoined is the most of its file that a record of a log may span, if it has several lines.
	MaxJoined = 16 << 20
)

// A Shape says how a job takes a record.
type Shape uint8

// The shapes.
const (
	Named      Shape = iota // some columns, by their names
	AllNamed                // every field, with its name
	Positional              // every field of every row, with no header
	// Surveyed is AllNamed for a reader that wants to learn what a file holds. It also gives the fields that are
	// null, and a JSON object both whole and by its members.
	Surveyed
)

// A Request is what a job wants of each record.
type Request struct {
	Shape   Shape
	Columns []Want // if the shape is Named
	// Closed makes a record of an open layout bad if it has a field at its top that is not among Columns.
	Closed bool
	// OneKeyEach makes a JSON record bad if two of its keys match one column, even if one matches exactly.
	OneKeyEach bool
	// Distinct lists names that match each other, such as userId and user_id, but are different columns.
	Distinct []string
	// Skips, if set, is asked before each row group of a Parquet file, and returns true to pass over it. stats tells
	// what the group may hold of a wanted column, given by its index. It is lost when a request is sent or stored.
	Skips func(stats func(want int) parquet.Stats) bool `json:"-"`
}

// reserved returns the names that match only a column with exactly that name, and not one that differs in case or
// punctuation.
func (r Request) reserved() map[string]bool {
	names := make(map[string]bool, len(r.Columns))
	for _, want := range r.Columns {
		names[want.Name] = true
	}
	for _, name := range r.Distinct {
		names[name] = true
	}
	return names
}

// A Want is a column that a job names. A dot leads into a nested JSON object.
type Want struct {
	Name     string
	Optional bool // a file may lack it
	// Typed asks for [Column.Typed] in place of text, from a file that stores the column with a type.
	Typed bool `json:",omitempty"`
	// Lazy lets the reader leave the column unread in each batch until [Batch.Load] is called.
	Lazy bool `json:",omitempty"`
	// Coded lets the batches of a Typed column have only their dictionary's codes.
	Coded bool `json:",omitempty"`
}

// A Kind says what a cell holds, beyond its text.
type Kind uint8

// The kinds of cell.
const (
	Cell    Kind = iota // mostly of a table. It is absent if it is empty, unless it is read as a string.
	Missing             // the file or the record has no such field
	Null
	String  // of JSON or of a log
	Literal // JSON's own text for a number, a bool, an array or an object
)

// A Column is one field of each row in a batch.
type Column struct {
	Text  []string
	Kinds []Kind
	// Typed, if set, has the values in place of Text and Kinds, and Type is their type. Their strings last only as
	// long as the batch.
	Typed *parquet.Batch
	Type  parquet.Type
}

// A Field is one field of a row, for a request that wants every field.
type Field struct {
	Name, Text string
	// Kind and IsNested can be relied on only if the shape is Surveyed. A nested field lies within another field's object.
	Kind     Kind
	IsNested bool
	IsFolder bool // it comes from the name of a folder, and not from the record
}

// hasAllNames reports whether a request of this shape gets every field with its name.
func (s Shape) hasAllNames() bool { return s == AllNamed || s == Surveyed }

// ErrNewField is among the causes of a record that is bad only because the request did not foresee one of its
// fields. See [Request.Closed] and [Request.OneKeyEach].
var ErrNewField = errors.New("it has a field that was not foreseen")

// A Batch is a run of consecutive rows. It is valid only during the call of Visitor.Rows that receives it. Its
// strings may be kept longer, unless the input.Reader is Transient.
type Batch struct {
	Layout *Layout
	Rows   int
	// Columns has a Column for each Want of the request. Only the first Rows cells of each are valid.
	Columns []Column

	fields  []Field // of all rows, unless the shape is Named
	ends    []int   // of each row's fields
	offsets []int   // of each row, in the block
	at      input.Position
	load    func(column int) error // nil unless the format can leave a column unread
}

// Load fills the column of a lazy [Want], unless that has been done for this batch.
func (b *Batch) Load(column int) error {
	if b.load == nil {
		return nil
	}
	return b.load(column)
}

// Fields returns every field of a row. It must not be called if the request's shape is Named.
func (b *Batch) Fields(row int) []Field {
	if row == 0 {
		return b.fields[:b.ends[0]]
	}
	return b.fields[b.ends[row-1]:b.ends[row]]
}

// Position returns the position of a row, for a message. Calls must ask for rows in ascending order.
func (b *Batch) Position(row int) *input.Position {
	b.at.Offset = b.offsets[row]
	return &b.at
}

// A Visitor takes a piece's records, in order.
type Visitor struct {
	Rows func(*Batch) error
	// Bad takes a record that is not as its format says. If it returns nil, reading goes on.
	Bad func(at *input.Position, cause error) error
}

// Read visits the records that start in a piece. They are the same wherever the file is cut.
func Read(in input.Reader, request Request, visit Visitor) error {
	request = request.withoutFolders(in.File)
	layout, err := layoutOf(in, request)
	if err != nil || layout == nil {
		return err
	}
	whole := layout.withFolders(in.File, request.Shape)
	visit = fillFolders(whole, request, visit)
	if in.Seen != nil {
		in.Seen.Layout = whole.Fingerprint()
	}
	if layout.Format == "" {
		if in.Start <= 0 {
			in.Tell(leftUnended)
		}
		return nil
	}
	places, err := layout.places(request)
	if err != nil {
		return &input.Error{Name: in.File.Name, Err: err}
	}
	if in.Start <= 0 {
		in.Tell(input.Note{Text: layout.String(), Caution: layout.Assumed != nil})
	}
	if layout.IsSequential() && !widen(&in) {
		return nil
	}
	in.Header = false // The layout says where the rows start.
	out := newBatcher(in, layout, places, request, visit)
	defer out.tellCounts()
	return layout.Format.driver().read(in, out)
}

// widen makes a file's first piece all of it, and reports whether there is anything to read. A sample only balances
// partitions, so the start of the file must do for that.
func widen(in *input.Reader) bool {
	const sampleSize = 4 << 20
	switch {
	case in.Every > 0:
		in.Start, in.End, in.Every = 0, sampleSize, math.MaxInt64/2
	case in.Start > 0:
		return false
	default:
		in.End = in.File.Size
	}
	if in.Seen != nil {
		in.Seen.Unended = true // Whatever is appended is this piece's too.
	}
	return true
}

// Fault returns the error of a bad record. It fails a job at once, since another attempt would meet it again.
func Fault(at *input.Position, cause error) error {
	return &input.Error{Name: at.Reader.File.Name, At: at.String(), Err: cause}
}

// ColumnError says what is wrong with one cell of a record.
func ColumnError(name, text string, cause error) error {
	return fmt.Errorf("the column %s is %s, which %w", display.Line(name), display.Excerpt(text), cause)
}

// IsAbsent reports whether a row has no value in the column: the field is missing or null, or an empty cell of a table.
func (c *Column) IsAbsent(row int) bool { return c.Text[row] == "" && c.Kinds[row] != String }

// ParseBool reads true or false, in any letter case.
func ParseBool(text string) (bool, error) {
	switch text = strings.Trim(text, " \t"); {
	case strings.EqualFold(text, "true"):
		return true, nil
	case strings.EqualFold(text, "false"):
		return false, nil
	case text == "":
		return false, number.ErrBlank
	}
	return false, errors.New("is neither true nor false")
}

// NotationOf returns how a cell of some kind writes its number. JSON's own numbers have a point, whatever
// -decimal says.
func (l *Layout) NotationOf(kind Kind) number.Notation {
	if kind == Literal {
		return number.Point
	}
	return l.Notation
}
