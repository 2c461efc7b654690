package table

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/record"
	"mapreduce/mr/internal/sql/vector"
)

// A Scan is what one step reads of a table. It is plain data.
type Scan struct {
	Style
	Fields []Field
	// Absent has names that the query takes for something other than a field, since no record was seen to have them.
	Absent []string
	// Whole, if not nil, has all the fields that a record may have at its top, as * needs.
	Whole    []string
	Distinct []string // see record.Request
}

// A Field is one column of a scan's batches.
type Field struct {
	Name string
	Type vector.Type
	Use  Use
	// IsFolder says that all its values come from the names of folders.
	IsFolder bool `json:",omitempty"`
}

// A Use says how much must be known of a field.
type Use uint8

// The uses.
const (
	// Computed is for a field whose type matters, so that every row must prove it.
	Computed Use = iota
	// Ranked is Computed for the argument of min or max, which may not be text that is mostly numbers or times.
	Ranked
	// Copied is for a field that has the same effect whatever its type.
	Copied
	// FileName is for no field at all, but the name of the record's file.
	FileName
)

// NewScan returns the scan of some fields. isWhole says that the query has taken all of the table's columns.
func (t *Table) NewScan(fields []Field, absent []string, isWhole bool) *Scan {
	s := &Scan{Style: t.Style, Fields: slices.Clone(fields), Absent: absent, Distinct: t.census.Distinct}
	for i, field := range fields {
		if field.Use == FileName {
			continue
		}
		column := t.Columns[t.Find(field.Name)[0]]
		s.Fields[i].IsFolder = column.isFolder
		if column.isFixed {
			s.Fields[i].Use = Copied
		}
	}
	for _, column := range t.Columns {
		if isWhole && t.IsOpen && !column.IsHidden {
			s.Whole = append(s.Whole, column.Name)
		}
	}
	return s
}

// Request returns what the scan needs of each record: its fields, and then the other names that it watches.
func (s *Scan) Request() record.Request {
	request := record.Request{Closed: s.Whole != nil, OneKeyEach: true, Distinct: s.Distinct}
	isWanted := map[string]bool{}
	want := func(name string, isTyped bool) {
		if !isWanted[name] {
			isWanted[name] = true
			column := record.Want{Name: name, Optional: true, Typed: isTyped, Lazy: isTyped, Coded: isTyped}
			request.Columns = append(request.Columns, column)
		}
	}
	for _, field := range s.Fields {
		if field.Use != FileName {
			want(field.Name, field.isTyped())
		}
	}
	for _, name := range slices.Concat(s.Whole, s.Absent) {
		want(name, false)
	}
	return request
}

// ErrWrongGuess is the cause of a step's failure if the rows contradict what the sample proposed.
var ErrWrongGuess = errors.New("the table is not as its first rows suggested")

// A Scanner turns one map's records into batches, and notes what they show of each column.
type Scanner struct {
	*Scan
	// IsLazy says that the visitor calls [Scanner.Load] for each column that it needs.
	IsLazy bool

	request record.Request
	places  []int // of each field in the request
	absent  []int // likewise
	notes   notes
	batch   vector.Batch
	records *record.Batch // that the batch is made of
	file    *input.File
	zone    *time.Location
	// nullWords counts, for each field, the words such as NA in the current piece.
	nullWords []int64
	typed     []*typedColumn // nil for a field that is text
}

// NewScanner returns a scanner that has read nothing. zone is that of the query.
func (s *Scan) NewScanner(zone *time.Location) *Scanner {
	r := &Scanner{Scan: s, request: s.Request(), zone: zone, nullWords: make([]int64, len(s.Fields))}
	places := map[string]int{}
	for i, want := range r.request.Columns {
		places[want.Name] = i
	}
	r.typed = make([]*typedColumn, len(s.Fields))
	for i, field := range s.Fields {
		if field.isTyped() {
			r.typed[i] = &typedColumn{Field: field, location: zone}
			if field.Type.Kind == vector.Timestamp {
				r.typed[i].location = vector.Type{Zone: s.Zone}.Location(zone)
			}
		}
		r.places = append(r.places, places[field.Name])
		r.batch.Columns = append(r.batch.Columns, &vector.Vector{})
	}
	for _, name := range s.Absent {
		r.absent = append(r.absent, places[name])
	}
	r.notes.Columns = make([]note, len(r.request.Columns))
	return r
}

// A Visitor takes a piece's rows, in order.
type Visitor struct {
	// Rows takes a batch, and the records that its Origins refer to. It may return [input.ErrEnough].
	Rows func(*vector.Batch, *record.Batch) error
	Bad  func(at *input.Position, cause error) error
	// TookLast reports whether Rows, having had enough, may have used the last record of its batch.
	TookLast func(records *record.Batch) bool
}

// Read visits the rows of a piece. It fails at the first batch that contradicts a type.
func (r *Scanner) Read(in input.Reader, visit Visitor) error {
	in.Transient = true
	defer r.tellCounts(in)
	// The last record of a file that is cut may lack its end. So there the scan stops only once it has seen a record
	// after those that were taken.
	looksAhead := false
	stop := func() error {
		r.notes.IsPartial, r.notes.StoppedIn = true, strconv.Quote(in.File.Name)
		return input.ErrEnough
	}
	return record.Read(in, r.request, record.Visitor{
		Rows: func(b *record.Batch) error {
			if looksAhead {
				return stop()
			}
			if err := r.convert(b, in.File); err != nil {
				return err
			}
			if err := visit.Rows(&r.batch, b); err != input.ErrEnough {
				return err
			}
			if in.File.IsCut && visit.TookLast(b) {
				looksAhead = true
				return nil
			}
			return stop()
		},
		Bad: func(at *input.Position, cause error) error {
			switch {
			case looksAhead:
				return stop()
			case errors.Is(cause, record.ErrNewField):
				return record.Fault(at, cause)
			}
			return visit.Bad(at, cause)
		},
	})
}

// convert makes some records the current batch.
func (r *Scanner) convert(b *record.Batch, file *input.File) error {
	r.records, r.file = b, file
	r.batch.Rows, r.batch.Origins = b.Rows, vector.Range(0, b.Rows)
	if err := r.convertTexts(b); err != nil {
		return &input.Error{Name: file.Name, Err: err}
	}
	for i := 0; i < len(r.Fields) && !r.IsLazy; i++ {
		if err := r.Load(i, r.batch.Origins); err != nil {
			return err
		}
	}
	return nil
}

func (r *Scanner) convertTexts(b *record.Batch) error {
	for i, field := range r.Fields {
		v := r.batch.Columns[i]
		if field.Use == FileName {
			v.Repeat(&vector.Vector{Texts: []string{r.file.Name}}, b.Rows)
			continue
		}
		column, noted := &b.Columns[r.places[i]], &r.notes.Columns[r.places[i]]
		if typed := r.typed[i]; typed != nil {
			typed.isLoaded = false
			continue
		}
		v.Texts, v.Marks = column.Text[:b.Rows], v.Marks[:0]
		mark(v, column.Kinds[:b.Rows], field.Type, b.Layout)
		if field.Use == Copied {
			continue
		}
		seen := noted.observe(v, column.Kinds, field, b.Layout)
		if field.Type.Kind != vector.Text && r.typeOf(seen|leastEvidence(field.Type)) != field.Type {
			return fmt.Errorf("%w, in the column %s", ErrWrongGuess, display.Line(field.Name))
		}
		if seen&hasNullWord != 0 && field.Type.Kind != vector.Text {
			r.nullWords[i] += markNullWords(v)
		}
	}
	return r.notePresence(b)
}

func (r *Scanner) notePresence(b *record.Batch) error {
	isThere := func(kind record.Kind) bool { return kind != record.Missing }
	for i := range r.notes.Columns {
		noted := &r.notes.Columns[i]
		if noted.Evidence == 0 && !r.request.Columns[i].Typed && slices.ContainsFunc(b.Columns[i].Kinds[:b.Rows], isThere) {
			noted.Evidence = isPresent
		}
	}
	for i, place := range r.absent {
		if r.notes.Columns[place].Evidence != 0 {
			return fmt.Errorf("%w, since it has a field %s", ErrWrongGuess, display.Line(r.Absent[i]))
		}
	}
	return nil
}

// mark marks the NULLs of a field, and JSON's literals where its type does not tell them from strings.
func mark(v *vector.Vector, kinds []record.Kind, t vector.Type, layout *record.Layout) {
	for row, text := range v.Texts {
		if text == "" && kinds[row] != record.String {
			v.SetMark(row, vector.IsNull)
		}
	}
	if !layout.TellsStrings() || t.Kind != vector.Text && !t.Quoted && t.Notation == 0 {
		return
	}
	for row, kind := range kinds {
		if kind == record.Literal {
			v.SetMark(row, vector.Literal)
		}
	}
}

func markNullWords(v *vector.Vector) (count int64) {
	for row, text := range v.Texts {
		if vector.IsNullWord(text) {
			v.SetMark(row, vector.IsNull)
			count++
		}
	}
	return count
}

func (r *Scanner) tellCounts(in input.Reader) {
	for i, count := range r.nullWords {
		if count > 0 {
			text := "values such as NA and - that were read as NULL in the column " + display.Line(r.Fields[i].Name)
			in.Tell(input.Note{Text: text, Rows: count, Caution: true})
		}
	}
	clear(r.nullWords)
	for _, typed := range r.typed {
		if typed != nil && typed.cut > 0 {
			text := "times that were cut to microseconds in the column " + display.Line(typed.Name)
			in.Tell(input.Note{Text: text, Rows: typed.cut, Caution: true})
			typed.cut = 0
		}
	}
}

// Peek visits the batches of a table's first rows, for estimates. It stops quietly at any fault.
func (t *Table) Peek(fields []Field, zone *time.Location, visit func(*vector.Batch)) {
	const enoughRows, enoughBytes = 2048, 512 << 10
	r := t.NewScan(fields, nil, false).NewScanner(zone)
	rows := 0
	for i := 0; i < min(len(t.Listing.Files), 4) && rows < enoughRows; i++ {
		file := &t.Listing.Files[i]
		_ = t.readHead(file, enoughBytes, r.request, func(b *record.Batch) error { // The maps will meet any fault.
			if err := r.convert(b, file); err != nil {
				return err
			}
			visit(&r.batch)
			rows += b.Rows
			if rows >= enoughRows {
				return input.ErrEnough
			}
			return nil
		})
	}
}

// UsesNames reports whether the names of the files reach the query.
func (s *Scan) UsesNames() bool {
	return slices.ContainsFunc(s.Fields, func(f Field) bool { return f.Use == FileName })
}
