package table

import (
	"fmt"
	"slices"
	"strings"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/record"
)

// A census is what some of a table's rows say about its columns. Its fields are exported for gob.
type census struct {
	Columns []tally // in the order of their first appearance
	// Distinct lists names that match loosely, as userId and user_id do, but stand in one record and so are separate
	// columns. Any other names that match are one column.
	Distinct []string

	places map[string]int      // by exact name
	latest map[string]*mention // by record.Fold
	recent []int               // the places of the last record's fields, which the next is likely to repeat
	rows   int64
	// nested, if set, has the nested fields that must have a tally. Objects may have any number of keys, so others get
	// one only while there are few columns. They serve to suggest a name for one that is misspelt.
	nested *record.NameIndex
}

// A tally is one name's part of a census.
type tally struct {
	Name     string
	Evidence evidence
	// IsHidden says that * leaves the column out. IsLine says that it is a log's whole line, and so always text.
	IsHidden, IsLine bool

	latest *mention
}

// A mention is the last time that any of some matching names was seen.
type mention struct {
	row   int64
	place int
}

// place returns the index of a name's tally, which it adds if need be.
func (c *census) place(name string, isHidden bool) int {
	if c.places == nil {
		c.places, c.latest = map[string]int{}, map[string]*mention{}
	}
	place, found := c.places[name]
	if !found {
		name, place = strings.Clone(name), len(c.Columns)
		folded := record.Fold(name)
		if c.latest[folded] == nil {
			c.latest[folded] = &mention{}
		}
		c.places[name] = place
		c.Columns = append(c.Columns, tally{Name: name, IsHidden: true, latest: c.latest[folded]})
	}
	c.Columns[place].IsHidden = c.Columns[place].IsHidden && isHidden
	return place
}

// mention notes that the current record has a field.
func (c *census) mention(place int) {
	latest := c.Columns[place].latest
	if latest.row == c.rows && latest.place != place {
		c.distinguish(c.Columns[latest.place].Name, c.Columns[place].Name)
	}
	*latest = mention{c.rows, place}
}

func (c *census) distinguish(names ...string) {
	for _, name := range names {
		if !slices.Contains(c.Distinct, name) {
			c.Distinct = append(c.Distinct, name)
		}
	}
}

// addLayout adds the columns that a file names before its first row.
func (c *census) addLayout(layout *record.Layout) {
	c.rows++
	for i, name := range layout.Names {
		isHidden := i >= len(layout.Starred())
		place := c.place(name, isHidden)
		c.mention(place)
		c.Columns[place].Evidence |= isPresent
		if name == record.LineColumn && (isHidden || layout.Header == "" && len(layout.Names) == 1) {
			c.Columns[place].IsLine = true
		}
	}
	for _, folder := range layout.Folders {
		text, kind := layout.CellOf(folder)
		c.Columns[c.places[folder.Name]].Evidence |= evidenceOf(text, kind, layout, layout.TellsStrings())
	}
}

const fewColumns = 2000

var errManyFields = fmt.Errorf("its records have more than the limit of %s in all",
	display.Count(record.MaxColumns, "different field"))

// addRows adds a batch of the shape Surveyed.
func (c *census) addRows(b *record.Batch) error {
	tellsStrings := b.Layout.TellsStrings()
	hidden := b.Layout.Names[len(b.Layout.Starred()):]
	for row := range b.Rows {
		c.rows++
		for i, field := range b.Fields(row) {
			if i == len(c.recent) {
				c.recent = append(c.recent, -1)
			}
			if c.recent[i] < 0 || c.Columns[c.recent[i]].Name != field.Name {
				if field.IsNested && c.nested != nil && len(c.Columns) > fewColumns && c.nested.Alike(field.Name) == nil {
					c.recent[i] = -1
					continue
				}
				c.recent[i] = c.place(field.Name, field.IsNested || slices.Contains(hidden, field.Name))
			}
			c.mention(c.recent[i])
			if t := &c.Columns[c.recent[i]]; !t.Evidence.isSettled() {
				t.Evidence |= evidenceOf(field.Text, field.Kind, b.Layout, tellsStrings)
			}
		}
		if len(c.Columns) > record.MaxColumns {
			return errManyFields
		}
	}
	return nil
}

// merge adds what a census of other rows has found.
func (c *census) merge(other *census) {
	for _, found := range other.Columns {
		place := c.place(found.Name, found.IsHidden)
		c.Columns[place].Evidence |= found.Evidence
		c.Columns[place].IsLine = c.Columns[place].IsLine || found.IsLine
	}
	c.distinguish(other.Distinct...)
}

// united returns the tallies with those of one column joined, under the name that came first.
func (c *census) united() (united []tally) {
	first := map[string]int{}
	for _, t := range c.Columns {
		folded := record.Fold(t.Name)
		place, found := first[folded]
		if !found || slices.Contains(c.Distinct, t.Name) {
			first[folded] = len(united)
			united = append(united, t)
			continue
		}
		united[place].Evidence |= t.Evidence
		united[place].IsHidden = united[place].IsHidden && t.IsHidden
	}
	return united
}
