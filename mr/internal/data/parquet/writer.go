package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"unicode/utf8"

	"mapreduce/mr/internal/data/parquet/thrift"
)

const (
	// maxGroupRows keeps row groups small enough to share out and to skip, however much memory there is.
	maxGroupRows = 1 << 19
	// maxValueSize keeps a page within DefaultLimit.
	maxValueSize = 128 << 20
)

// A Field is a column to write. It is of any kind but Interval, and a Decimal has up to 38 digits. It may hold NULLs.
type Field struct {
	Name string
	Type Type
}

// A Writer writes a file with Snappy, statistics and page checksums, and with dictionaries where they save space.
// The same calls give the same bytes. After an error, every call returns that error, and the file is not valid.
type Writer struct {
	out     io.Writer
	offset  int64
	memory  int
	columns []*columnWriter

	rows       int64 // in the finished row groups
	groupRows  int64
	groups     thrift.Writer // the footer's accounts of the finished row groups
	groupCount int
	err        error
}

var errClosed = errors.New("the Parquet writer is closed")

// NewWriter returns a writer of a file with the given columns. A row group stays in memory, compressed, until it is
// complete, and is ended early enough to keep the writer within about memory bytes. To that add a few kilobytes for
// each column, and the footer, which grows by about 100 bytes for each column of each row group.
func NewWriter(out io.Writer, fields []Field, memory int) (*Writer, error) {
	if len(fields) == 0 || len(fields) >= maxElements {
		return nil, fmt.Errorf("a Parquet file cannot have %d columns", len(fields))
	}
	w := &Writer{out: out, memory: memory}
	// Half of the memory is for finished pages. The rest is for each column's open page and dictionary, whose
	// buffers and hash table together reach several times the size of a page.
	pageSize := min(max(memory/16/len(fields), 1<<10), 1<<20)
	shared := new(pageScratch)
	names := make(map[string]bool)
	for _, field := range fields {
		if names[field.Name] || !utf8.ValidString(field.Name) {
			return nil, fmt.Errorf("column %q: names in a Parquet file must be distinct, and valid UTF-8", field.Name)
		}
		names[field.Name] = true
		c, err := newColumnWriter(field, pageSize, shared)
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", field.Name, err)
		}
		w.columns = append(w.columns, c)
	}
	return w, nil
}

// Write adds any number of rows, as one vector for each field. It keeps none of their memory.
//
// A vector has the form of its field's type, except that a Decimal may also come as Texts, such as -12.50, and that
// a Timestamp with Nanos must. A value that the type cannot hold exactly is an error, and so is Text or JSON that is
// not valid UTF-8, since other programs would refuse the file. Whether JSON is well formed is not checked.
func (w *Writer) Write(vectors []Vector) error {
	if w.err == nil {
		w.err = w.write(vectors)
	}
	return w.err
}

func (w *Writer) write(vectors []Vector) error {
	if len(vectors) != len(w.columns) {
		return fmt.Errorf("%d vectors were given for %d columns", len(vectors), len(w.columns))
	}
	rows := vectors[0].Len()
	for i, c := range w.columns {
		v := &vectors[i]
		hasForm := v.Form == c.Type.Form() || v.Form == Texts && c.Type.Kind == Decimal
		if c.Type.Nanos {
			hasForm = v.Form == Texts
		}
		if !hasForm || v.Len() != rows || v.Nulls != nil && len(v.Nulls) != rows {
			return fmt.Errorf("column %q: the vector is not %d rows of %v", c.Name, rows, c.Type)
		}
	}
	for from := 0; from < rows; {
		to := from + w.stepSize(vectors, from, rows)
		buffered := 0
		for i, c := range w.columns {
			if err := c.add(&vectors[i], from, to); err != nil {
				return fmt.Errorf("column %q: %w", c.Name, err)
			}
			buffered += c.buffered()
		}
		w.groupRows += int64(to - from)
		if buffered >= w.memory/2 || w.groupRows == maxGroupRows {
			if err := w.endRowGroup(); err != nil {
				return err
			}
		}
		from = to
	}
	return nil
}

// stepSize returns how many rows to add before sizes are checked again: a batch, or fewer if the rows are large.
func (w *Writer) stepSize(vectors []Vector, from, rows int) int {
	n := min(rows-from, MaxBatch, int(maxGroupRows-w.groupRows))
	for ; n > 1; n /= 2 {
		size := 8 * n * len(vectors)
		for i := range vectors {
			if vectors[i].Form == Texts {
				for _, text := range vectors[i].Texts[from : from+n] {
					size += len(text)
				}
			}
		}
		if size <= min(w.memory/8, 8<<20) {
			break
		}
	}
	return n
}

// Close writes the last row group and the footer. It does not close the underlying writer.
func (w *Writer) Close() error {
	if w.err != nil {
		return w.err
	}
	w.err = errClosed
	if err := w.endRowGroup(); err != nil {
		return err
	}
	footer := w.encodeFooter()
	if len(footer) > math.MaxInt32 {
		return errors.New("the Parquet footer is larger than 2 GiB")
	}
	return w.emit(append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), Magic...))
}

// endRowGroup writes the buffered rows, if there are any, after the magic if nothing has been written yet.
func (w *Writer) endRowGroup() error {
	if w.offset == 0 {
		if err := w.emit([]byte(Magic)); err != nil {
			return err
		}
	}
	if w.groupRows == 0 {
		return nil
	}
	chunks := make([]chunk, len(w.columns))
	for i, c := range w.columns {
		c.finish()
		chunks[i] = c.describe(w.offset, w.groupRows)
		for _, page := range c.chunk.pages {
			if err := w.emit(page); err != nil {
				return err
			}
		}
		c.reset()
	}
	w.addRowGroup(chunks, w.groupRows)
	w.groupRows = 0
	return nil
}

func (w *Writer) emit(data []byte) error {
	n, err := w.out.Write(data)
	w.offset += int64(n)
	return err
}
