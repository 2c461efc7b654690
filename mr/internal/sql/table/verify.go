package table

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/datetime"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/number"
	"mapreduce/mr/internal/data/record"
	"mapreduce/mr/internal/sql/vector"
)

// notes are what one map has seen of the columns of its request.
type notes struct {
	Columns []note
	// IsPartial says that the map has skipped rows, or stopped early since the query had enough.
	IsPartial bool `json:",omitempty"`
	// StoppedIn names the file in which it stopped early, quoted as in Go since JSON cannot hold every name.
	StoppedIn string `json:",omitempty"`
}

type note struct {
	Evidence evidence
	// The rest is for a Ranked text. Lead is how many more of its values look like numbers or times than do not.
	// Odd is a value that is neither.
	Lead int64  `json:",omitempty"`
	Odd  string `json:",omitempty"`
}

// observe adds a batch's values to the note, and returns the evidence of those that it looked at.
func (n *note) observe(v *vector.Vector, kinds []record.Kind, field Field, layout *record.Layout) (seen evidence) {
	if field.Use == Ranked && field.Type.Kind == vector.Text {
		n.count(v, layout.Notation)
	}
	if n.Evidence.isSettled() {
		return n.Evidence
	}
	tellsStrings := layout.TellsStrings()
	for row := 0; row < len(v.Texts); row++ {
		run, e := usualRun(v.Texts[row:], field.Type.Kind, layout.Notation)
		if tellsStrings && run > 0 && slices.Contains(kinds[row:row+run], record.String) {
			e |= hasString
		}
		seen, row = seen|e, row+run
		if row < len(v.Texts) {
			seen |= evidenceOf(v.Texts[row], kinds[row], layout, tellsStrings)
		}
	}
	n.Evidence |= seen
	return seen
}

// usualRun is the quick way through the values at the start of a list that are of the expected kind. It returns how
// many those are, and their evidence.
func usualRun(texts []string, expected vector.Kind, notation number.Notation) (run int, e evidence) {
	switch {
	case expected == vector.Number:
		run, e = plainNumbers(texts, notation), hasNumber
	case expected.IsTime():
		var shapes datetime.Shape
		run, shapes = datetime.CommonShapes(texts)
		e = timeEvidence(shapes)
	}
	if run == 0 {
		return 0, 0
	}
	return run, e | isPresent
}

func (n *note) count(v *vector.Vector, notation number.Notation) {
	for row, text := range v.Texts {
		if v.IsNull(row) {
			continue
		}
		isPlain := isNumber(text, notation) || datetime.ShapeOf(text) != 0
		if isPlain || isNumber(text, number.GroupedPoint) || isNumber(text, number.GroupedComma) {
			n.Lead++
		} else {
			n.Lead--
		}
		if !isPlain && n.Odd == "" {
			n.Odd = display.Excerpt(text)
		}
	}
}

func isNumber(text string, notation number.Notation) bool {
	_, err := notation.Parse(text)
	return err == nil
}

// Findings returns what the scanner has seen, for [Table.Verify].
func (r *Scanner) Findings() []byte {
	text, err := json.Marshal(r.notes)
	if err != nil {
		panic(err) // Notes are plain data.
	}
	return text
}

// Verify checks a scan against the findings of all its maps. The error matches [ErrWrongGuess] if a survey would
// change the query's plan. isPartial says that the maps were not given all the files.
func (t *Table) Verify(s *Scan, findings [][]byte, isPartial bool) error {
	wants := s.Request().Columns
	all := notes{Columns: make([]note, len(wants)), IsPartial: isPartial}
	for _, text := range findings {
		var one notes
		if err := json.Unmarshal(text, &one); err != nil || len(one.Columns) != len(wants) {
			return fmt.Errorf("a map's notes on %s are damaged; -fresh starts over", display.Line(t.Name))
		}
		all.add(one)
	}
	places := map[string]int{}
	for i, want := range wants {
		places[want.Name] = i
		isGone := t.IsOpen && all.Columns[i].Evidence == 0 && !slices.Contains(s.Absent, want.Name)
		if isGone && !t.IsProven && !all.IsPartial {
			return ErrWrongGuess
		}
	}
	ofFolders := map[string]evidence{}
	for _, column := range t.headers.united() {
		ofFolders[column.Name] = column.Evidence
	}
	for _, field := range s.Fields {
		isChecked := field.Use < Copied && !t.IsProven && !all.IsPartial
		if isChecked && s.typeOf(all.Columns[places[field.Name]].Evidence|ofFolders[field.Name]) != field.Type {
			return ErrWrongGuess
		}
	}
	for _, field := range s.Fields {
		if field.Use != Ranked {
			continue
		}
		if noted := all.Columns[places[field.Name]]; noted.Lead > 0 && noted.Odd != "" {
			return unrankable(field.Name, noted.Odd)
		}
	}
	return nil
}

// IsCut reports whether one of the table's files is only the start of a stream.
func (t *Table) IsCut() bool { return slices.ContainsFunc(t.Listing.Files, isCut) }

func isCut(f input.File) bool { return f.IsCut }

// StoppedBeforeCut reports whether one map has scanned the table, and had enough rows before it came to the end of
// any file that is cut.
func (t *Table) StoppedBeforeCut(findings [][]byte) bool {
	var only notes
	if len(findings) != 1 || json.Unmarshal(findings[0], &only) != nil || only.StoppedIn == "" {
		return false
	}
	beyond := t.Listing.Files[slices.IndexFunc(t.Listing.Files, isCut)+1:]
	return !slices.ContainsFunc(beyond, func(f input.File) bool { return strconv.Quote(f.Name) == only.StoppedIn })
}

func (n *notes) add(other notes) {
	n.IsPartial = n.IsPartial || other.IsPartial
	for i, more := range other.Columns {
		sum := &n.Columns[i]
		*sum = note{sum.Evidence | more.Evidence, sum.Lead + more.Lead, cmp.Or(sum.Odd, more.Odd)}
	}
}

func unrankable(column, odd string) error {
	name := display.Line(column)
	return fmt.Errorf("the column %s is mostly numbers or times, but %s is neither, so min and max would compare text.\n"+
		"If that value stands for nothing, name it with -null. If its marks group digits, name the decimal mark "+
		"with -decimal. To compare text after all, write %s::text", name, odd, name)
}
