package record

import (
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/parquet"
)

// pageMemory is about the most that a piece holds of the pages of all its columns.
const pageMemory = 48 << 20

// A parquetScanner makes batches of a Parquet file's rows.
type parquetScanner struct {
	*batcher
	in   input.Reader
	file *parquet.File
	// sources has one for each wanted column, or, unless the shape is Named, for each column at the top of the file.
	sources []parquetSource

	metered  int64 // the offset up to which the piece counts as read
	lastByte int64 // the end of the row groups that belong to the piece
}

// A parquetSource fills one Column.
type parquetSource struct {
	cells  *Column
	column *parquet.Column // nil if the file lacks it
	reader *parquet.Reader
	// inner, if set, is the dotted name of what is wanted within each of the column's JSON objects.
	inner string
	// These are as in the Want.
	isTyped, isLazy, isCoded bool
	isDue                    bool // the batch's rows have yet to be read or skipped

	// printed holds the text of each entry of dictionary that a row has needed.
	dictionary *parquet.Vector
	printed    []string
}

func newParquetScanner(file *parquet.File, out *batcher) (*parquetScanner, error) {
	in := out.at.Reader
	s := &parquetScanner{batcher: out, in: in, file: file, metered: in.Start}
	out.load = s.loadColumn
	for row := range out.offsets {
		out.offsets[row] = row
	}
	err := s.chooseSources()
	var readers []*parquet.Reader
	for i := 0; i < len(s.sources) && err == nil; i++ {
		if source := &s.sources[i]; source.column != nil {
			source.cells.Type = source.column.Type
			source.reader, err = file.NewReader(source.column)
			if err == nil && source.isTyped && source.isCoded {
				source.reader.KeepCodes()
			}
			readers = append(readers, source.reader)
		}
	}
	if err != nil {
		return nil, s.blame(err)
	}
	parquet.ShareMemory(readers, pageMemory)
	return s, nil
}

func (s *parquetScanner) chooseSources() error {
	if s.request.Shape != Named {
		s.capacity = BatchRowsFor(len(s.file.Columns))
		for _, c := range s.file.Columns {
			cells := &Column{Text: make([]string, s.capacity), Kinds: make([]Kind, s.capacity)}
			s.sources = append(s.sources, parquetSource{cells: cells, column: c})
		}
		return nil
	}
	columns, _, err := namedColumns(s.file)
	if err != nil {
		return err
	}
	names := NewNameIndex(s.Layout.Names...)
	for i, want := range s.request.Columns {
		source := parquetSource{cells: &s.Columns[i], isLazy: want.Lazy, isCoded: want.Coded}
		place := s.places[i]
		if place < 0 {
			place, source.inner = s.Layout.holderOf(want.Name, names)
		}
		if place >= 0 {
			source.column = columns[place]
			source.isTyped = want.Typed && source.inner == ""
		}
		for row := range source.cells.Kinds {
			source.cells.Kinds[row] = Missing
		}
		s.sources = append(s.sources, source)
	}
	return nil
}

func (s *parquetScanner) blame(err error) error {
	if err == nil {
		return nil
	}
	return &input.Error{Name: s.in.File.Name, Err: err}
}

// scanGroup visits those rows of a row group that belong to the piece. before counts the rows of earlier groups.
func (s *parquetScanner) scanGroup(index int, before int64) error {
	group := s.file.RowGroups[index]
	for from, to := range rowsOf(group, s.in.Piece) {
		s.lastByte = max(s.lastByte, group.End)
		if s.isRuledOut(index) {
			return s.in.Meter.Step()
		}
		s.seek(index, from)
		for row := from; row < to; row += int64(s.Rows) {
			s.at.Block.Line = before + row + 1
			if err := s.visitBatch(group, to-row); err != nil {
				return err
			}
			s.reach(group.Offset + int64(float64(row)/float64(group.Rows)*float64(group.Size)))
		}
	}
	return nil
}

func (s *parquetScanner) isRuledOut(group int) bool {
	return s.request.Skips != nil && s.request.Skips(func(want int) parquet.Stats {
		source := &s.sources[want]
		if source.column == nil || source.inner != "" {
			return parquet.NoStats()
		}
		return s.file.Stats(group, source.column)
	})
}

func (s *parquetScanner) seek(group int, row int64) {
	for i := range s.sources {
		if reader := s.sources[i].reader; reader != nil {
			reader.MoveTo(group, row)
		}
	}
}

// reach counts the piece's bytes before an offset as read.
func (s *parquetScanner) reach(offset int64) {
	offset = min(offset, s.in.End)
	if offset > s.metered {
		s.in.Meter.AddBytes(offset - s.metered)
		s.metered = offset
	}
}

// visitBatch reads the next batch, of at most so many rows, and gives it to the visitor.
func (s *parquetScanner) visitBatch(group parquet.RowGroup, most int64) error {
	if err := s.in.Meter.Step(); err != nil {
		return err
	}
	if err := s.chooseRows(group, most); err != nil {
		return err
	}
	for i := range s.sources {
		source := &s.sources[i]
		source.isDue = source.reader != nil
		if source.isLazy {
			source.cells.Typed = nil
		} else if err := s.loadColumn(i); err != nil {
			return err
		}
	}
	if s.request.Shape != Named {
		s.listFields()
	}
	err := s.visit.Rows(&s.Batch)
	for i := range s.sources {
		if source := &s.sources[i]; source.isDue {
			source.reader.Skip(int64(s.Rows))
		}
	}
	return err
}

// chooseRows sets the number of rows in the next batch, so that it holds about a page of each column at most.
func (s *parquetScanner) chooseRows(group parquet.RowGroup, most int64) error {
	const longRow = 1 << 10
	hasLongRows := max(group.Size, group.FullSize)/group.Rows > longRow
	s.Rows = int(min(most, int64(s.capacity), parquet.MaxBatch))
	for i := range s.sources {
		source := &s.sources[i]
		if source.reader == nil || source.isLazy && !hasLongRows { // To ask may load a page.
			continue
		}
		rows, err := source.reader.BatchSize()
		if err != nil {
			return s.blame(err)
		}
		s.Rows = min(s.Rows, rows)
	}
	return nil
}

// loadColumn reads the batch's rows of one source, unless that has been done.
func (s *parquetScanner) loadColumn(index int) error {
	source := &s.sources[index]
	if !source.isDue {
		return nil
	}
	source.isDue = false
	values, err := source.reader.Read(s.Rows)
	switch {
	case err != nil:
		return s.blame(err)
	case source.isTyped:
		source.cells.Typed = values
	default:
		s.printCells(source, values)
	}
	return nil
}
