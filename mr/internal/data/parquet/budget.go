package parquet

import (
	"mapreduce/mr/internal/data/parquet/encoding"
	"slices"
)

// A budget is the memory that the Readers of several columns share.
type budget struct {
	left  int // for the pages and dictionaries that readers keep
	quota int // for the rows that one reader holds in their place
	// spare has the buffers into which the readers that keep no pages load them, one after another.
	spare pageBuffers
}

// pageBuffers hold a page and a dictionary for a moment, so that loading them again and again makes no garbage.
type pageBuffers struct {
	page, dictionary []byte
	entries          stored
}

// ShareMemory keeps some readers, which one goroutine uses, within about the given bytes in all. To that add the
// pages of one column.
//
// A page of the usual size is decompressed whole, so a thousand readers that each kept one might hold a whole row
// group. A reader that finds no room for its page copies the next few rows out of it instead, and loads it again for
// the rows after those.
func ShareMemory(readers []*Reader, bytes int) {
	b := &budget{left: bytes / 4, quota: bytes / 4 * 3 / max(len(readers), 1)}
	for _, r := range readers {
		r.budget = b
	}
}

// givesUpPages charges the budget for what the reader's source holds. If that is too much, it replaces the source
// with one that holds no pages.
func (r *Reader) givesUpPages() bool {
	b := r.budget
	if b == nil || r.err != nil {
		return false
	}
	held := r.source.memory()
	b.left -= held - r.held
	r.held = held
	if b.left >= 0 || held <= b.quota {
		return false
	}
	b.left += held
	r.budget = nil
	r.batch = Batch{}
	group := &r.file.RowGroups[r.group]
	r.source = &copyingSource{file: r.file, column: r.column, budget: b, group: group, row: group.Rows - r.left}
	return true
}

// memory returns about the bytes of the current page and the dictionary.
func (r *chunkReader) memory() int {
	bytes := cap(r.body)
	if r.window != nil {
		bytes += r.window.Size() + streamSizes[r.chunk.codec]
	}
	if r.dictionary != nil {
		bytes += r.dictionary.size
	}
	return bytes
}

func (s *nestedSource) memory() (bytes int) {
	for i := range s.cursors {
		bytes += s.cursors[i].memory()
	}
	return bytes
}

// A copyingSource holds a copy of a column's next rows, and no page between calls.
type copyingSource struct {
	file   *File
	column *Column
	*budget

	group  *RowGroup
	row    int64 // the next to read
	first  int64 // the row at which copied starts
	copied Vector
	bytes  int    // of copied's strings
	free   []byte // room for more of them
}

func (s *copyingSource) memory() int { return 0 }

func (s *copyingSource) start(group *RowGroup) {
	s.group = group
	s.row = 0
	s.first = 0
	s.copied = s.copied.Head(0)
}

func (s *copyingSource) skip(rows int64) error {
	s.row += rows
	return nil
}

func (s *copyingSource) ready() int64 { return s.first + int64(s.copied.Len()) - s.row }

func (s *copyingSource) buffered() (int, error) {
	err := s.fill(1)
	return int(s.ready()), err
}

func (s *copyingSource) read(b *Batch, rows int) error {
	if err := s.fill(rows); err != nil {
		return err
	}
	from := int(s.row - s.first)
	*b = Batch{Vector: s.copied.slice(from, from+rows)}
	if !slices.Contains(b.Nulls, true) {
		b.Nulls = nil
	}
	s.row += int64(rows)
	return nil
}

// fill makes sure that at least so many of the next rows are copied.
func (s *copyingSource) fill(rows int) error {
	if s.ready() >= int64(rows) {
		return nil
	}
	s.first = s.row
	s.copied = s.copied.Head(0)
	s.copied.Form = s.column.Type.Form()
	s.bytes = 0
	pages := newSource(s.file, s.column)
	pages.start(s.group)
	if flat, ok := pages.(*flatSource); ok {
		flat.body, flat.borrowed = s.spare.page, &s.spare
		defer func() { s.spare.page = flat.body }()
	}
	s.reserve(rows)
	if err := pages.skip(s.row); err != nil {
		return err
	}
	var batch Batch
	for left := s.group.Rows - s.row; left > 0 && (s.copied.Len() < rows || s.size() < s.quota); {
		n, err := pages.buffered()
		if err != nil {
			return err
		}
		n = int(min(int64(n), left, MaxBatch))
		if err := pages.read(&batch, n); err != nil {
			return err
		}
		s.copyRows(&batch.Vector, rows)
		left -= int64(n)
	}
	return nil
}

// numberSize is what a row of numbers takes, with its place among the Nulls.
const numberSize = 9

// reserve makes exactly the room that the quota allows for numbers, since append would overshoot it.
func (s *copyingSource) reserve(least int) {
	c := &s.copied
	rows := max(int(min(int64(s.quota/numberSize+1), s.group.Rows)), least)
	switch {
	case c.Form == Ints && cap(c.Ints) < rows:
		c.Ints, c.Nulls = make([]int64, 0, rows), make([]bool, 0, rows)
	case c.Form == Floats && cap(c.Floats) < rows:
		c.Floats, c.Nulls = make([]float64, 0, rows), make([]bool, 0, rows)
	}
}

// copyRows copies the first rows of a vector, until there are at least so many in all and the quota is used up.
func (s *copyingSource) copyRows(v *Vector, least int) {
	c := &s.copied
	if c.Form == Texts || v.Form == Texts || v.Nulls != nil {
		for row := 0; row < v.Len() && (c.Len() < least || s.size() < s.quota); row++ {
			s.copyRow(v, row)
		}
		return
	}
	head := v.Head(max(s.quota/numberSize+1, least) - c.Len())
	c.Ints = append(c.Ints, head.Ints...)
	c.Floats = append(c.Floats, head.Floats...)
	c.Nulls = append(c.Nulls, make([]bool, head.Len())...)
}

func (s *copyingSource) size() int {
	return numberSize*(len(s.copied.Ints)+len(s.copied.Floats)) + 17*len(s.copied.Texts) + s.bytes
}

func (s *copyingSource) copyRow(v *Vector, row int) {
	c := &s.copied
	if v.Form == Texts && c.Form != Texts { // One value that is too large for Ints turns all of them into text.
		numbers := *c
		*c = Vector{Form: Texts}
		for row := range numbers.Len() {
			s.copyRow(&numbers, row)
		}
	}
	c.Nulls = append(c.Nulls, v.IsNull(row))
	switch {
	case c.Form == Ints:
		c.Ints = append(c.Ints, v.Ints[row])
	case c.Form == Floats:
		c.Floats = append(c.Floats, v.Floats[row])
	case v.IsNull(row):
		c.Texts = append(c.Texts, "")
	default:
		const block = 4 << 10
		if cap(s.free) < block/8 {
			s.free = make([]byte, 0, block)
		}
		text := s.column.Type.AppendText(s.free, v, row)
		s.free = text[len(text):]
		s.bytes += len(text)
		c.Texts = append(c.Texts, encoding.View(text))
	}
}
