package parquet

import (
	"errors"
	"slices"
)

// Append adds the rows of a file that a Writer with the same fields wrote. It copies the row groups as they are
// stored, with their statistics and checksums.
func (w *Writer) Append(f *File) error {
	if w.err == nil {
		w.err = w.append(f)
	}
	return w.err
}

func (w *Writer) append(f *File) error {
	isAlike := func(c *Column, own *columnWriter) bool {
		return c.shape == shapeLeaf && c.leaves[0].element == own.element
	}
	if f.createdBy != createdBy || !slices.EqualFunc(f.Columns, w.columns, isAlike) {
		return errors.New("it was written by another program, or with other columns")
	}
	if err := w.endRowGroup(); err != nil {
		return err
	}
	buffer := make([]byte, min(f.dataEnd, 512<<10))
	for _, group := range f.RowGroups {
		if group.Rows == 0 {
			continue
		}
		shift := w.offset - group.Offset
		if err := w.copyFrom(f, group.Offset, group.End, buffer); err != nil {
			return err
		}
		chunks := slices.Clone(group.chunks)
		for i := range chunks {
			chunks[i].offset += shift
		}
		w.addRowGroup(chunks, group.Rows)
	}
	return nil
}

func (w *Writer) copyFrom(f *File, start, end int64, buffer []byte) error {
	for ; start < end; start += int64(len(buffer)) {
		piece := buffer[:min(end-start, int64(len(buffer)))]
		if err := f.readAt(piece, start); err != nil {
			return err
		}
		if err := w.emit(piece); err != nil {
			return err
		}
	}
	return nil
}
