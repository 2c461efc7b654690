package output

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"mapreduce/mr/internal/base/display"
	"mapreduce/mr/internal/data/parquet"
)

// parquetMemory is about what a part's open row group may take. It is fixed, so that a job gives the same bytes on
// any machine.
const parquetMemory = 64 << 20

var errNotLines = errors.New("a Parquet file cannot take lines of text")

// A columnar is the state of a Writer whose format is Parquet.
type columnar struct {
	*parquet.Writer
	// pending has the rows from WriteRow that are not yet written, and pendingSize counts the bytes of their texts.
	pending     []parquet.Vector
	pendingSize int
}

// partBytes takes the bytes of a Parquet file. It never fails: an error of the disk stops the Writer's meter.
type partBytes struct{ *Writer }

func (w partBytes) Write(p []byte) (int, error) {
	w.buf = append(w.buf, p...)
	if len(w.buf) >= writeSize {
		w.flush(false)
	}
	return len(p), nil
}

func (w *Writer) startParquet() error {
	file, err := parquet.NewWriter(partBytes{w}, w.layout.Fields, parquetMemory)
	if err != nil {
		return &UnwritableError{Parquet, err.Error()}
	}
	w.columns = &columnar{Writer: file, pending: make([]parquet.Vector, len(w.layout.Fields))}
	return nil
}

// TakesVectors reports whether the format is Parquet. The writer then takes only WriteVectors and WriteRow.
func (w *Writer) TakesVectors() bool { return w.columns != nil }

// WriteVectors adds any number of rows to a Parquet part, as one vector for each of the layout's Fields. It keeps
// none of their memory. See [parquet.Writer.Write] for what they may hold.
func (w *Writer) WriteVectors(vectors []parquet.Vector) {
	if len(vectors) == 0 || w.Full() {
		return
	}
	w.writePending()
	rows := int64(vectors[0].Len())
	if w.Limit > 0 && rows > w.Limit-w.Lines {
		rows = w.Limit - w.Lines
		first := make([]parquet.Vector, len(vectors))
		for i := range vectors {
			first[i] = vectors[i].Head(int(rows))
		}
		vectors = first
	}
	w.Lines += rows
	w.checkParquet(w.columns.Write(vectors))
}

// addValues adds a record to the pending rows.
func (w *Writer) addValues(row *Row) {
	const mostPending = 1 << 20
	c := w.columns
	vectors := c.pending
	for _, fields := range [...]*Fields{&row.Key, &row.Value} {
		for i, appendValue := range fields.Values {
			v := &vectors[i]
			appendValue(v)
			if v.Form == parquet.Texts {
				c.pendingSize += len(v.Texts[len(v.Texts)-1])
			}
		}
		vectors = vectors[len(fields.Values):]
	}
	w.Lines++
	if c.pending[0].Len() == parquet.MaxBatch || c.pendingSize >= mostPending {
		w.writePending()
	}
}

func (w *Writer) writePending() {
	c := w.columns
	if c.pending[0].Len() == 0 {
		return
	}
	w.checkParquet(c.Write(c.pending))
	for i := range c.pending {
		c.pending[i] = c.pending[i].Head(0)
	}
	c.pendingSize = 0
}

func (w *Writer) endParquet() {
	w.writePending()
	w.checkParquet(w.columns.Close())
}

func (w *Writer) checkParquet(err error) {
	if err != nil {
		w.meter.Stop(&UnwritableError{Parquet, err.Error()})
	}
}

// JoinParquet writes to w one Parquet file with the rows of some parts, in order. The parts must have been written
// with these fields. Their pages are copied and not decoded.
func JoinParquet(w io.Writer, paths []string, fields []parquet.Field) error {
	joined, err := parquet.NewWriter(w, fields, parquetMemory)
	if err != nil {
		return err
	}
	for _, path := range paths {
		if err := appendPart(joined, path); err != nil {
			return fmt.Errorf("copy the rows of %s: %w", display.Line(path), err)
		}
	}
	return joined.Close()
}

func appendPart(joined *parquet.Writer, path string) (err error) {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, file.Close()) }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	part, err := parquet.Open(file, info.Size(), parquet.DefaultLimit)
	if err != nil {
		return err
	}
	return joined.Append(part)
}
