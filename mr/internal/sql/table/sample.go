package table

import (
	"math"
	"slices"

	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/record"
)

// SampleSize is how many bytes of a table are enough to propose its types.
const SampleSize = 256 << 10

// A sampler goes through a table's files once.
type sampler struct {
	*Table
	request     record.Request
	kin         kinship
	lastLayout  string
	rows, bytes int64
}

// sample stores each file's layout in the listing, and takes a census of the first rows of some files.
func (t *Table) sample(size int64) error {
	const mostSampled, mostSmallFiles = 4, 64
	files := t.Listing.Files
	s := sampler{Table: t, request: record.Request{}}
	for _, name := range t.asked {
		s.request.Columns = append(s.request.Columns, record.Want{Name: name, Optional: true})
	}
	every := (len(files) + mostSampled - 1) / mostSampled
	t.IsProven = input.TextSize(files) <= size && len(files) <= mostSmallFiles
	if t.IsProven {
		every = 1
	} else {
		size /= int64(min(len(files), mostSampled))
	}
	for i := range files {
		if err := s.addFile(&files[i], i%every == 0, size); err != nil {
			return err
		}
	}
	t.Rows = float64(s.rows)
	if !t.IsProven {
		t.Rows = float64(input.TextSize(files)) * float64(s.rows+1) / float64(s.bytes+1)
	}
	t.IsOpen = t.IsOpen || len(t.census.Columns) == 0
	return s.kin.check(s.request)
}

func (s *sampler) addFile(file *input.File, isSampled bool, size int64) error {
	if err := file.CheckText(); err != nil {
		return err
	}
	layout, err := record.Prepare(file, s.Store, s.Options, s.request)
	if err != nil || layout == nil || layout.Format == "" {
		return err
	}
	isNew := file.Layout != s.lastLayout
	s.lastLayout = file.Layout
	if isNew {
		s.Notation = max(s.Notation, layout.Notation)
		s.IsOpen = s.IsOpen || layout.IsOpen()
		s.headers.addLayout(layout)
		s.census.addLayout(layout)
	}
	if isNew && !layout.IsOpen() {
		s.kin.add(file.Name, layout, layout.Starred())
	}
	if !isSampled && !layout.IsOpen() {
		return nil
	}
	// Of a file that is not sampled, a few records are enough to show that it belongs with the others.
	const glance, longGlance = 1, 32 << 10
	if !isSampled {
		size = glance
	}
	found := s.read(file, layout, size)
	if !isSampled && !slices.ContainsFunc(found.Columns, s.kin.knows) {
		found = s.read(file, layout, longGlance)
	}
	s.census.merge(found)
	if layout.IsOpen() {
		s.kin.add(file.Name, layout, found.starred())
	}
	return nil
}

// read returns the census of the records that start in a file's first size bytes. It passes over any fault, which
// the maps will report if they get that far.
func (s *sampler) read(file *input.File, layout *record.Layout, size int64) *census {
	found := &census{}
	found.addLayout(layout)
	end, before := layout.Start+size, found.rows
	var last int64
	err := s.readHead(file, end, record.Request{Shape: record.Surveyed}, func(b *record.Batch) error {
		at := b.Position(b.Rows - 1)
		last = at.Block.Offset + int64(at.Offset)
		if err := found.addRows(b); err != nil || last < end && found.rows-before < size {
			return err
		}
		s.IsProven = false
		return input.ErrEnough
	})
	if err != nil {
		s.IsProven = false
	}
	if rows := found.rows - before; rows > 1 {
		s.bytes += (last - layout.Start) * rows / (rows - 1)
	}
	s.rows += found.rows - before
	return found
}

// readHead visits the good records that start before an offset, and perhaps more.
func (t *Table) readHead(file *input.File, end int64, request record.Request, rows func(*record.Batch) error) error {
	if file.IsSequential() {
		end = math.MaxInt64
	}
	in := input.Reader{Piece: input.Piece{File: file}, Store: t.Store, Options: t.Options}.Aside(0, end)
	patience := 10_000
	passOver := func(_ *input.Position, cause error) error {
		patience--
		if patience > 0 {
			return nil
		}
		return cause
	}
	if err := record.Read(in, request, record.Visitor{Rows: rows, Bad: passOver}); err != input.ErrEnough {
		return err
	}
	return nil
}

func (c *census) starred() (names []string) {
	for _, t := range c.Columns {
		if !t.IsHidden {
			names = append(names, t.Name)
		}
	}
	slices.Sort(names)
	return names
}
