package parquet

import "fmt"

// A Reader reads one column, a row group at a time. It holds one page and one dictionary for each leaf of the
// column, and reuses its memory from one row group to the next. After an error, only Start makes it usable again.
type Reader struct {
	file    *File
	column  *Column
	source  rowSource
	group   int
	left    int64 // rows of the group that are neither read nor skipped
	skipped int64 // rows that the source has yet to pass over
	batch   Batch
	err     error

	budget *budget // nil unless it shares memory and keeps its pages
	held   int     // of the budget
}

// A rowSource is the part of a Reader that differs between a single leaf and a nested column.
type rowSource interface {
	start(group *RowGroup)
	skip(rows int64) error
	read(b *Batch, rows int) error
	// buffered returns a positive number of rows that can be read at a moderate cost in memory. There must be a row.
	buffered() (int, error)
	// memory returns about the bytes of the pages and dictionaries that it holds.
	memory() int
}

// NewReader returns a reader of one of the file's columns. It fails if the column has a type that is not supported.
func (f *File) NewReader(c *Column) (*Reader, error) {
	if c.err != nil {
		return nil, fmt.Errorf("column %q: %w", c.path(), c.err)
	}
	return &Reader{file: f, column: c, source: newSource(f, c)}, nil
}

func newSource(f *File, c *Column) rowSource {
	if c.shape == shapeLeaf {
		return newFlatSource(f, c.leaves[0])
	}
	return newNestedSource(f, c)
}

// KeepCodes lets the reader leave a batch's codes as they are, so that its caller can look up only the rows that it
// needs. The dictionary of such a batch has the usual form of the column's type, and an entry for every code.
func (r *Reader) KeepCodes() {
	if flat, ok := r.source.(*flatSource); ok {
		flat.keepsCodes = true
	}
}

// Start moves to the first row of a row group, given by its index in the file's RowGroups. It reads nothing.
func (r *Reader) Start(group int) {
	r.group = group
	r.left = r.file.RowGroups[group].Rows
	r.skipped = 0
	r.err = nil
	r.source.start(&r.file.RowGroups[group])
}

// MoveTo moves to a row of a row group. A move forwards within the current group is a Skip.
func (r *Reader) MoveTo(group int, row int64) {
	rows := r.file.RowGroups[group].Rows
	if group != r.group || r.left == 0 || row < rows-r.left {
		r.Start(group)
	}
	r.Skip(row - (rows - r.left))
}

// Read returns exactly the next n rows, so that the Readers of several columns stay in step. The row group must
// have that many left, and n must be at most MaxBatch.
func (r *Reader) Read(n int) (*Batch, error) {
	if n < 0 || n > MaxBatch || int64(n) > r.left {
		r.fail(fmt.Errorf("cannot read %d rows when %d are left", n, r.left))
	}
	if r.catchUp() {
		r.fail(r.source.read(&r.batch, n))
		if r.givesUpPages() {
			r.fail(r.source.read(&r.batch, n))
		}
		r.left -= int64(n)
	}
	if r.err != nil {
		return nil, r.err
	}
	return &r.batch, nil
}

// Skip passes over n rows. The work is put off until the next Read, so rows at the end of a row group cost nothing,
// and of a page that is skipped whole only the header is read, unless the column is nested. Any error comes from
// that Read.
func (r *Reader) Skip(n int64) {
	if n < 0 || n > r.left {
		r.fail(fmt.Errorf("cannot skip %d rows when %d are left", n, r.left))
		return
	}
	r.left -= n
	r.skipped += n
}

// BatchSize suggests a size for the next Read, which is zero only at the end of the row group. A Read of any size
// is valid, but must hold all its values at once. Where values may be very large, the least suggestion of all the
// columns keeps a batch to about one page of each.
func (r *Reader) BatchSize() (int, error) {
	if r.left == 0 || !r.catchUp() {
		return 0, r.err
	}
	n, err := r.source.buffered()
	r.fail(err)
	if r.givesUpPages() {
		return r.BatchSize()
	}
	return int(min(int64(n), r.left, MaxBatch)), r.err
}

// catchUp does the skipping that was put off, and reports whether the reader is still sound.
func (r *Reader) catchUp() bool {
	if r.err == nil && r.skipped > 0 {
		r.fail(r.source.skip(r.skipped))
		r.skipped = 0
	}
	return r.err == nil
}

func (r *Reader) fail(err error) {
	if err != nil && r.err == nil {
		r.err = fmt.Errorf("column %q in row group %d: %w", r.column.path(), r.group, err)
	}
}
