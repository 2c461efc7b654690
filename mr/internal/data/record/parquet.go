package record

import (
	"errors"
	"fmt"
	"iter"
	"math"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/number"
	"mapreduce/mr/internal/data/parquet"
)

// This file finds a Parquet file's layout, and the rows that belong to a piece.

// withParquet reads the footer of a piece's file, and calls use with it.
func withParquet(in input.Reader, use func(*parquet.File) error) error {
	return in.WithFile(func(h input.Handle) error {
		file, err := parquet.Open(h, in.File.Size, parquet.DefaultLimit)
		if err != nil {
			return &input.Error{Name: in.File.Name, Err: err}
		}
		return use(file)
	})
}

// describeParquet returns the layout that a file's footer states. It is nil for a file of no bytes.
func describeParquet(in input.Reader) (layout *Layout, err error) {
	if in.File.Size == 0 {
		return nil, nil
	}
	if !in.File.Columnar {
		return nil, &input.Error{Name: in.File.Name, Err: errors.New("it does not start as a Parquet file does")}
	}
	err = withParquet(in, func(file *parquet.File) error {
		columns, names, err := namedColumns(file)
		if err != nil {
			return &input.Error{Name: in.File.Name, Err: err}
		}
		layout = &Layout{
			Format: Parquet, Names: UniqueNames(names), Unstarred: len(columns) - len(file.Columns),
			Notation: number.Point, Rows: file.Rows, Footer: file.Digest(),
		}
		for _, c := range columns {
			layout.Types = append(layout.Types, c.Type)
		}
		return nil
	})
	return layout, err
}

// namedColumns returns a file's columns in the order of its layout: those at the top, and then the fields of
// structs, whose names have dots.
func namedColumns(file *parquet.File) (columns []*parquet.Column, names []string, err error) {
	for _, c := range file.Columns {
		columns = append(columns, c)
		names = append(names, c.Name)
	}
	size := 0
	for i := 0; i < len(columns); i++ {
		for _, field := range columns[i].Fields {
			name := names[i] + "." + field.Name
			size += len(name)
			if size > lastHead {
				return nil, nil, fmt.Errorf("the names of its columns pass the limit of %s", display.Bytes(lastHead))
			}
			columns = append(columns, field)
			names = append(names, name)
		}
	}
	return columns, names, nil
}

// readParquet reads the row groups that start in a piece.
func readParquet(in input.Reader, out *batcher) error {
	return withParquet(in, func(file *parquet.File) error {
		s, err := newParquetScanner(file, out)
		if err != nil {
			return err
		}
		before := int64(0) // the rows in earlier groups
		for index, group := range file.RowGroups {
			if err := s.scanGroup(index, before); err != nil {
				return err
			}
			before += group.Rows
		}
		s.reach(in.End)
		if in.Seen == nil {
			return nil
		}
		in.End = s.lastByte // A row group may go on past its piece, and a later run must check all of it.
		return in.SeeRest()
	})
}

// rowsOf yields the ranges of a row group's rows that belong to a piece, in ascending order.
func rowsOf(group parquet.RowGroup, piece input.Piece) iter.Seq2[int64, int64] {
	return func(yield func(from, to int64) bool) {
		if group.Rows == 0 {
			return
		}
		if piece.Every == 0 {
			if piece.Start <= group.Offset && group.Offset < piece.End {
				yield(0, group.Rows)
			}
			return
		}
		// Each window of a sample takes the rows that it would cover if they lay one after another.
		rowAt := func(offset int64) int64 {
			share := float64(max(offset-group.Offset, 0)) / float64(group.End-group.Offset)
			if share >= 1 {
				return group.Rows
			}
			return int64(math.Ceil(share * float64(group.Rows)))
		}
		shift := max(group.Offset-piece.End, 0) / piece.Every * piece.Every
		for ; piece.Start+shift < group.End; shift += piece.Every {
			from, to := rowAt(piece.Start+shift), rowAt(piece.End+shift)
			if from < to && !yield(from, to) {
				return
			}
		}
	}
}
