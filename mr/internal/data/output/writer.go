package output

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"slices"
	"strings"

	"mapreduce/mr/internal/base/disk"
	"mapreduce/mr/internal/base/progress"
	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/data/shuffle"
)

const writeSize = 256 << 10

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A Part is one finished, synced output that has yet to be published.
type Part struct {
	Path     string
	Size     int64
	Checksum uint32 // CRC-32C
	// ChangeTime is the file's ctime when it was last known to have that checksum, or 0.
	ChangeTime int64
}

// NoteChangeTime records the file's current ctime. While that is unchanged, [Local.Holds] need not read the file.
func (p *Part) NoteChangeTime() error {
	info, err := os.Stat(p.Path)
	if err == nil {
		p.ChangeTime = sys.ChangeTime(info)
	}
	return err
}

// Holds implements Volume. It reads the bytes only if the file may have been touched.
func (Local) Holds(p Part) bool {
	if info, err := os.Stat(p.Path); err == nil && info.Size() == p.Size && sys.ChangeTime(info) == p.ChangeTime {
		return true
	}
	file, err := os.Open(p.Path)
	if err != nil {
		return false
	}
	defer file.Close() // only read
	sum := crc32.New(castagnoli)
	size, err := io.Copy(sum, file)
	return err == nil && size == p.Size && sum.Sum32() == p.Checksum
}

// A Writer writes one part. An error stops its meter, and Commit returns it.
type Writer struct {
	layout  Layout
	meter   *progress.Meter
	file    *disk.File
	drain   drain
	part    Part
	buf     []byte
	zipper  *gzip.Writer // if set, takes buf on its way to the file
	zipped  bytes.Buffer
	midLine bool      // Print left a line open
	columns *columnar // nil unless the format is Parquet

	// Lines counts what has been written.
	Lines int64
	// Limit, if not 0, is how many rows it takes. It drops any more.
	Limit int64
	// Tee, if set, also gets each line under its key.
	Tee *shuffle.Writer
}

// Create starts a part. The caller must Commit or Discard it.
func Create(d disk.Disk, path string, layout Layout, meter *progress.Meter) (*Writer, error) {
	file, err := d.CreateOutput(path)
	if err != nil {
		return nil, err
	}
	w := &Writer{
		layout: layout,
		meter:  meter,
		file:   file,
		drain:  drain{file: file},
		part:   Part{Path: path},
		buf:    layout.Header(),
	}
	if layout.Format == Parquet {
		if err := w.startParquet(); err != nil {
			return nil, errors.Join(err, w.Discard())
		}
	}
	if layout.Compress {
		w.zipper, _ = gzip.NewWriterLevel(&w.zipped, gzip.BestSpeed) // The level is valid.
		w.zipper.Comment = gzipComment
	}
	return w, nil
}

// Write adds a record's line.
func (w *Writer) Write(key, value string) { w.WriteOrdered(key, key, value) }

// WriteOrdered adds a record whose place in the whole output is decided by order, not by its key.
func (w *Writer) WriteOrdered(order, key, value string) {
	if !w.Full() {
		buf, err := w.layout.appendLine(w.buf, key, value)
		w.add(order, buf, err)
	}
}

// Copy writes a stream's records as they are, until the writer is full.
func (w *Writer) Copy(in *shuffle.Stream) error {
	joins := w.layout.joinsCells() && w.Tee == nil
	separator := w.layout.Format.separator()
	in.Drain(func(key, value string, verbatim bool) bool {
		switch {
		case joins && verbatim && value != "":
			start, size := len(w.buf), len(key)+1+len(value)+1
			w.buf = slices.Grow(w.buf, size)[:start+size]
			line := w.buf[start:]
			copy(line, key)
			copy(line[len(key)+1:], value)
			line[len(key)], line[size-1] = separator, '\n'
			w.Lines++
			if len(w.buf) >= writeSize {
				w.flush(false)
			}
		case w.Tee != nil:
			w.WriteOrdered(strings.Clone(key), key, value)
		default:
			w.Write(key, value)
		}
		return !w.Full()
	})
	return in.Err()
}

// WriteRow is WriteOrdered for a record of several cells.
func (w *Writer) WriteRow(order string, row *Row) {
	switch {
	case w.Full():
	case w.TakesVectors():
		w.addValues(row)
	default:
		buf, err := w.layout.appendRow(w.buf, row)
		w.add(order, buf, err)
	}
}

// Full reports whether the writer has reached its limit.
func (w *Writer) Full() bool { return w.Limit > 0 && w.Lines >= w.Limit }

// add finishes writing a row. buf is w.buf with the row appended, and err is the error from formatting the row.
func (w *Writer) add(order string, buf []byte, err error) {
	if w.TakesVectors() {
		err = errNotLines
	}
	if err != nil {
		w.meter.Stop(err)
		return
	}
	if w.Tee != nil {
		w.Tee.Add(order, sys.String(buf[len(w.buf):]))
	}
	w.Lines++
	w.buf = buf
	if len(buf) >= writeSize {
		w.flush(false)
	}
}

// Print adds text as it is.
func (w *Writer) Print(text string) {
	if w.Limit > 0 {
		end, lines := 0, w.Lines
		for line := range strings.Lines(text) {
			if lines < w.Limit {
				end += len(line)
			}
			lines++
		}
		text = text[:end]
	}
	if text == "" {
		return
	}
	w.Lines += int64(strings.Count(text, "\n"))
	w.midLine = text[len(text)-1] != '\n'
	w.buf = append(w.buf, text...)
	if len(w.buf) >= writeSize {
		w.flush(false)
	}
}

func (w *Writer) flush(last bool) {
	buf := w.buf
	w.buf = buf[:0]
	if w.meter.Step() != nil {
		return
	}
	var rest []byte
	if !last { // Writes that start at round offsets cost the kernel less.
		whole := len(buf) / writeSize * writeSize
		buf, rest = buf[:whole], buf[whole:]
	}
	if w.zipper != nil {
		w.zipped.Reset()
		_, _ = w.zipper.Write(buf)
		if last { // Writing to a buffer cannot fail.
			_ = w.zipper.Close()
		}
		buf = w.zipped.Bytes()
	}
	_, err := w.file.Write(buf)
	w.part.Size += int64(len(buf))
	w.part.Checksum = crc32.Update(w.part.Checksum, castagnoli, buf)
	w.buf = append(w.buf, rest...)
	if err := cmp.Or(err, w.drain.follow(w.part.Size)); err != nil {
		w.meter.Stop(err)
	}
}

// Commit makes the part durable. After an error nothing is left of it.
func (w *Writer) Commit() (Part, error) {
	if w.TakesVectors() {
		w.endParquet()
	}
	w.flush(true)
	if w.midLine {
		w.Lines++
	}
	if err := w.meter.Err(); err != nil {
		return Part{}, errors.Join(err, w.Discard())
	}
	file := w.file
	w.file = nil
	if err := cmp.Or(file.Sync(), w.drain.wait(), file.Close(), w.part.NoteChangeTime()); err != nil {
		return Part{}, errors.Join(err, os.Remove(w.part.Path))
	}
	return w.part, nil
}

// Discard removes the part, unless Commit has been called.
func (w *Writer) Discard() error {
	if w.file == nil {
		return nil
	}
	file := w.file
	w.file = nil
	return errors.Join(w.drain.wait(), file.Close(), os.Remove(w.part.Path))
}
