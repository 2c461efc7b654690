package table

import (
	"math"
	"slices"

	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/record"
)

// SampleSize is how many bytes of a table are enough to propose its types.
const SampleSize = 256 << 10

// A sampler goes through a table's files twice: for their layouts, and then for some rows.
type sampler struct {
	*Table
	request    record.Request
	kin        kinship
	lastLayout string
	// rows and bytes measure the sample of the files that do not state how many rows they have.
	rows, bytes int64
	// statedRows and statedBytes measure the other files, whole.
	statedRows, statedBytes int64
}

// sample stores each file's layout in the listing. Unless those declare all the types, it then takes a census of the
// first rows of some files.
func (t *Table) sample(size int64) error {
	files := t.Listing.Files
	s := sampler{Table: t, request: record.Request{}}
	for _, name := range t.asked {
		s.request.Columns = append(s.request.Columns, record.Want{Name: name, Optional: true})
	}
	for i := range files {
		if err := s.addLayout(&files[i]); err != nil {
			return err
		}
	}
	t.census.merge(&t.headers)
	t.IsProven = t.isDeclared()
	if !t.IsProven {
		if err := s.addFiles(size); err != nil {
			return err
		}
	}
	t.Rows = float64(s.statedRows + s.rows)
	if !t.IsProven {
		rowsPerByte := float64(s.rows+1) / float64(s.bytes+1)
		t.Rows = float64(s.statedRows) + float64(input.TextSize(files)-s.statedBytes)*rowsPerByte
	}
	t.IsOpen = t.IsOpen || len(t.census.Columns) == 0
	return s.kin.check(s.request)
}

// layoutOf returns a file's layout, which is nil if it has no rows.
func (s *sampler) layoutOf(file *input.File) (*record.Layout, error) {
	if err := file.CheckText(); err != nil {
		return nil, err
	}
	layout, err := record.Prepare(file, s.Store, s.Options, s.request)
	if err != nil || layout == nil || layout.Format == "" {
		return nil, err
	}
	return layout, nil
}

func (s *sampler) addLayout(file *input.File) error {
	layout, err := s.layoutOf(file)
	if layout == nil {
		return err
	}
	if layout.Format == record.Parquet {
		s.statedRows, s.statedBytes = s.statedRows+layout.Rows, s.statedBytes+file.Size
	}
	if file.Layout == s.lastLayout && layout.Folders == nil {
		return nil
	}
	s.lastLayout = file.Layout
	s.Notation = max(s.Notation, layout.Notation)
	s.IsOpen = s.IsOpen || layout.IsOpen()
	s.headers.addLayout(layout)
	s.declare(layout)
	if !layout.IsOpen() {
		s.kin.add(file.Name, layout, layout.Starred())
	}
	return nil
}

func (s *sampler) addFiles(size int64) error {
	const mostSampled, mostSmallFiles = 4, 64
	files := s.Listing.Files
	every := (len(files) + mostSampled - 1) / mostSampled
	s.IsProven = input.TextSize(files) <= size && len(files) <= mostSmallFiles
	if s.IsProven {
		every = 1
	} else {
		size /= int64(min(len(files), mostSampled))
	}
	for i := range files {
		if err := s.addFile(&files[i], i%every == 0, size); err != nil {
			return err
		}
	}
	return nil
}

func (s *sampler) addFile(file *input.File, isSampled bool, size int64) error {
	if !isSampled && !s.IsOpen {
		return nil
	}
	layout, err := s.layoutOf(file)
	if layout == nil || !isSampled && !layout.IsOpen() {
		return err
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
		s.noteOverrides(b)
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
	if layout.Format == record.Parquet {
		return found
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
