package parquet

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"

	"mapreduce/mr/internal/data/jsonstring"
	"mapreduce/mr/internal/data/parquet/encoding"
)

// A nestedSource assembles a list, map or struct from the levels and values of its leaves, as JSON text.
//
// Every leaf has at least one entry for each row. An optional list of optional integers, whose greatest definition
// level is 3, is stored so:
//
//	row        repetition  definition  value
//	[7,null]   0           3           7
//	           1           2
//	[]         0           1
//	NULL       0           0
//
// A map becomes an object, with its keys as text. What JSON has no type for becomes a string of its canonical text.
type nestedSource struct {
	column  *Column
	cursors []cursor // one for each of the column's leaves
	limit   int
	text    []byte // of the batch
	scratch []byte
	texts   [MaxBatch]string
	nulls   [MaxBatch]bool
	rowSize int // the mean length of a row's text in the last batch, or zero before the first
}

func newNestedSource(f *File, c *Column) *nestedSource {
	s := &nestedSource{column: c, cursors: make([]cursor, len(c.leaves)), limit: f.limit}
	for i, l := range c.leaves {
		s.cursors[i].chunkReader = chunkReader{file: f, leaf: l}
		s.cursors[i].converter.leaf = l
	}
	return s
}

func (s *nestedSource) start(group *RowGroup) {
	for i := range s.cursors {
		c := &s.cursors[i]
		c.start(group)
		c.next = 0
		c.count = 0
	}
}

// buffered aims at a batch of a megabyte, if rows stay as long as they have been.
func (s *nestedSource) buffered() (int, error) {
	if s.rowSize == 0 {
		return 1, nil
	}
	return max(1<<20/s.rowSize, 1), nil
}

func (s *nestedSource) skip(rows int64) error {
	for i := range s.cursors {
		if err := s.cursors[i].skipRows(rows); err != nil {
			return err
		}
	}
	return nil
}

func (s *nestedSource) read(b *Batch, rows int) error {
	*b = Batch{Vector: Vector{Form: Texts, Texts: s.texts[:rows]}}
	s.text = s.text[:0]
	for row := range rows {
		start := len(s.text)
		level, err := s.cursors[0].peek(0)
		if err != nil {
			return err
		}
		if err := s.assemble(s.column, 0); err != nil {
			return err
		}
		s.nulls[row] = level < s.column.presentLevel
		if s.nulls[row] {
			b.Nulls = s.nulls[:rows]
			s.text = s.text[:start]
		}
		s.texts[row] = encoding.View(s.text[start:])
	}
	s.rowSize = len(s.text)/max(rows, 1) + 1
	return nil
}

// cursorsOf returns the cursors of a field's leaves.
func (s *nestedSource) cursorsOf(c *Column) []cursor {
	first := c.leaves[0].index - s.column.leaves[0].index
	return s.cursors[first : first+len(c.leaves)]
}

// assemble appends one value of a field. The next entry of each of its leaves must have the given repetition level.
func (s *nestedSource) assemble(c *Column, repetition uint32) error {
	if len(s.text) > s.limit {
		return encoding.ErrTooLarge
	}
	cursors := s.cursorsOf(c)
	level, err := cursors[0].peek(repetition)
	switch {
	case err != nil:
		return err
	case level < c.presentLevel:
		s.text = append(s.text, "null"...)
		return passAbsent(cursors, repetition, level)
	case c.shape == shapeLeaf:
		s.appendValue(&cursors[0])
		return nil
	case c.shape == shapeStruct:
		return s.assembleStruct(c, repetition)
	}
	brackets := "[]"
	if c.shape == shapeMap {
		brackets = "{}"
	}
	s.text = append(s.text, brackets[0])
	if level == c.presentLevel {
		err = passAbsent(cursors, repetition, level)
	} else {
		err = s.assembleItems(c, repetition)
	}
	s.text = append(s.text, brackets[1])
	return err
}

// passAbsent consumes the entry that each leaf has for a NULL or an empty list above it.
func passAbsent(cursors []cursor, repetition, definition uint32) error {
	for i := range cursors {
		level, err := cursors[i].peek(repetition)
		if err != nil {
			return err
		}
		if level != definition {
			return errBadLevels
		}
		cursors[i].next++
	}
	return nil
}

func (s *nestedSource) assembleStruct(c *Column, repetition uint32) error {
	separator := byte('{')
	for _, field := range c.Fields {
		s.text = append(jsonstring.Append(append(s.text, separator), field.Name), ':')
		if err := s.assemble(field, repetition); err != nil {
			return err
		}
		separator = ','
	}
	s.text = append(s.text, '}')
	return nil
}

func (s *nestedSource) assembleItems(c *Column, repetition uint32) error {
	first := &s.cursorsOf(c)[0]
	for {
		if c.key != nil {
			if err := s.assembleKey(c.key, repetition); err != nil {
				return err
			}
		}
		if err := s.assemble(c.item, repetition); err != nil {
			return err
		}
		repetition = c.repeatLevel
		more, err := first.fill()
		if !more || first.repetitionLevels[first.next] != repetition {
			return err
		}
		s.text = append(s.text, ',')
	}
}

// assembleKey appends a map's key and a colon. A key that is not a JSON string is put in one.
func (s *nestedSource) assembleKey(key *Column, repetition uint32) error {
	start := len(s.text)
	if err := s.assemble(key, repetition); err != nil {
		return err
	}
	if s.text[start] != '"' {
		s.scratch = append(s.scratch[:0], s.text[start:]...)
		s.text = jsonstring.Append(s.text[:start], encoding.View(s.scratch))
	}
	s.text = append(s.text, ':')
	return nil
}

// appendValue consumes a leaf's entry that has a value.
func (s *nestedSource) appendValue(c *cursor) {
	t := c.leaf.typ
	row := c.nextValue
	c.next++
	c.nextValue++
	isFinite := t.Kind == Float && math.Abs(c.vector.Floats[row]) <= math.MaxFloat64
	if isFinite || t.Kind == Boolean || t.Kind == Integer || t.Kind == Decimal {
		s.text = t.AppendText(s.text, &c.vector, row)
		return
	}
	s.scratch = t.AppendText(s.scratch[:0], &c.vector, row)
	if t.Kind == JSON {
		text := bytes.NewBuffer(s.text)
		if json.Compact(text, s.scratch) == nil {
			s.text = text.Bytes()
			return
		}
	}
	s.text = jsonstring.Append(s.text, encoding.View(s.scratch))
}

// cursorSize is the number of entries that a cursor decodes at once.
const cursorSize = 128

// A cursor steps through the entries of one leaf: two levels each, and a value where the definition level is full.
type cursor struct {
	chunkReader
	converter converter
	stored    stored
	codeRoom  [cursorSize]uint32

	definitionLevels, repetitionLevels [cursorSize]uint32
	next, count                        int // within the levels
	vector                             Vector
	nextValue                          int // within the vector
}

// peek returns the definition level of the next entry, which must exist and have the given repetition level.
func (c *cursor) peek(repetition uint32) (uint32, error) {
	more, err := c.fill()
	switch {
	case err != nil:
		return 0, err
	case !more:
		return 0, errTooFewValues
	case c.repetitionLevels[c.next] != repetition:
		return 0, errBadLevels
	}
	return c.definitionLevels[c.next], nil
}

// fill makes the next entry available, and reports whether there is one.
func (c *cursor) fill() (more bool, err error) {
	if c.next < c.count {
		return true, nil
	}
	if c.left == 0 && c.unseen == 0 {
		return false, nil
	}
	err = c.decodeEntries()
	return err == nil, err
}

func (c *cursor) decodeEntries() error {
	if c.left == 0 {
		if err := c.nextPage(); err != nil {
			return err
		}
	}
	c.next = 0
	c.nextValue = 0
	c.count = min(c.left, cursorSize)
	c.left -= c.count
	definitions := c.definitionLevels[:c.count]
	if err := decodeLevels(definitions, &c.definitions, c.leaf.maxDefinition); err != nil {
		return err
	}
	if err := decodeLevels(c.repetitionLevels[:c.count], &c.repetitions, c.leaf.maxRepetition); err != nil {
		return err
	}
	present := 0
	for _, level := range definitions {
		if level == c.leaf.maxDefinition {
			present++
		}
	}
	c.stored.resize(c.leaf, present)
	err := c.decodeValues(c.stored, c.codeRoom[:present])
	if err == nil {
		c.vector, err = c.converter.convert(c.stored, present)
	}
	return err
}

// decodeLevels fills dst. If the highest level is zero, none are stored, and dst is left at zero.
func decodeLevels(dst []uint32, levels *encoding.Hybrid, highest uint32) error {
	if highest == 0 {
		return nil
	}
	if err := levels.Decode(dst); err != nil {
		return err
	}
	if slices.Max(dst) > highest {
		return errBadLevels
	}
	return nil
}

// skipRows moves to the start of a later row.
func (c *cursor) skipRows(rows int64) error {
	for {
		if more, err := c.fill(); !more {
			return err
		}
		if c.repetitionLevels[c.next] == 0 {
			if rows == 0 {
				return nil
			}
			rows--
		}
		if c.definitionLevels[c.next] == c.leaf.maxDefinition {
			c.nextValue++
		}
		c.next++
	}
}
