package shuffle

import (
	"cmp"
	"errors"
	"hash/crc32"
	"iter"
	"os"

	"mapreduce/mr/internal/base/disk"
	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/data/jsonstring"
)

const (
	// Each write but the last is a multiple of writeSize, which lets the kernel cache the file in large pieces.
	writeSize = 256 << 10
	// lineSize is the length at which the writer ends a line and repeats its key on
	// the next, so that a reader never holds all the values of a hot key.
	lineSize = 16 << 10
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A File is a finished, sorted file.
type File struct {
	Path  string
	Size  int64
	Spans []Span // of the partitions that are not empty, in order
	// Earlier lists spills of the same map that were not worth merging into this file.
	// Their records come before this file's.
	Earlier []File `json:",omitempty"`
	Hot     *Hot   `json:"-"` // nil if no key repeats
}

// All yields the earlier files, and then this one.
func (f *File) All() iter.Seq[*File] {
	return func(yield func(*File) bool) {
		for i := range f.Earlier {
			if !yield(&f.Earlier[i]) {
				return
			}
		}
		yield(f)
	}
}

// A Span is the place of one partition in a file.
type Span struct {
	Partition      int
	Offset, Length int64
	Checksum       uint32 // CRC-32C
	// Longest is the approximate length of the span's longest line, or 0 if no line is unusually long.
	Longest int `json:",omitempty"`
}

// A Segment is a span with the file that holds it.
type Segment struct {
	Path     string
	FileSize int64
	Span
}

// A writer writes a File. For each key in sorted order, call key once and then value one or more times.
type writer struct {
	out     *disk.File
	values  ValueType
	file    File
	census  census
	span    Span   // the span being written
	buf     []byte // not yet written
	summed  int    // how many bytes of buf are already in a span's checksum and length
	current string // the current key, which must stay valid until the next key is given
	room    int    // bytes of values left for this line
	open    bool   // the current line still needs its lineClosing
	err     error
}

func (w *writer) key(partition int, key string) {
	w.closeLine()
	if partition != w.span.Partition {
		w.closeSpan()
		w.span.Partition = partition
	}
	w.current = key
	w.census.enter(key)
}

// keyAndValue has the same effect as calling key and then value, but is much
// faster for short strings that need no escaping.
func (w *writer) keyAndValue(partition int, key, value string) {
	const opening, middle = lineClosing + keyOpening + `"`, `"` + valuesOpening + `"`
	start := len(w.buf)
	keyEnd := start + len(opening) + len(key)
	valueEnd := keyEnd + len(middle) + len(value)
	if buf := w.buf[:cap(w.buf)]; w.open && w.values == String && partition == w.span.Partition &&
		start < writeSize && valueEnd < min(start+lineSize, len(buf)-sys.PlainSlack) &&
		sys.CopyPlain(buf[start+len(opening):], key) == len(key) && sys.CopyPlain(buf[keyEnd+len(middle):], value) == len(value) {
		copy(buf[start:][:len(opening)], opening)
		copy(buf[keyEnd:][:len(middle)], middle)
		buf[valueEnd] = '"'
		w.buf, w.current, w.room = w.buf[:valueEnd+1], key, lineSize-len(value)-len(`"",`)
		w.census.enter(key)
		w.census.values++
		return
	}
	w.key(partition, key)
	w.value(value)
}

func (w *writer) value(value string) {
	buf := w.buf
	if w.census.values++; w.open {
		buf = append(buf, ',')
	} else {
		buf = append(jsonstring.Append(append(buf, keyOpening...), w.current), valuesOpening...)
		w.open, w.room = true, max(lineSize, len(w.current))
	}
	written := len(w.buf)
	w.buf = w.values.AppendJSON(buf, value)
	if added := len(w.buf) - written; added > lineSize {
		w.span.Longest = max(w.span.Longest, added)
	}
	if w.room -= len(w.buf) - len(buf) + 1; w.room <= 0 {
		w.closeLine()
	}
}

func (w *writer) closeLine() {
	if w.open {
		w.buf, w.open = append(w.buf, lineClosing...), false
		if len(w.buf) >= writeSize {
			w.flush(len(w.buf) / writeSize * writeSize)
		}
	}
}

func (w *writer) sum() {
	w.span.Checksum = crc32.Update(w.span.Checksum, castagnoli, w.buf[w.summed:])
	w.span.Length += int64(len(w.buf) - w.summed)
	w.summed = len(w.buf)
}

func (w *writer) closeSpan() {
	w.sum()
	if w.span.Length > 0 {
		w.file.Spans = append(w.file.Spans, w.span)
		w.file.Size += w.span.Length
	}
	w.span = Span{Offset: w.file.Size}
}

// flush writes the buffer's first n bytes.
func (w *writer) flush(n int) {
	w.sum()
	if w.err == nil {
		_, w.err = w.out.Write(w.buf[:n])
	}
	w.buf = append(w.buf[:0], w.buf[n:]...)
	w.summed = len(w.buf)
}

var errAbandoned = errors.New("abandoned")

// writeFile creates a file at path, lets fill write its records, and removes the file if fill or any write
// fails. The file is not synced: if a power cut damages it, it fails its checksum and is made again.
func (ws *Workspace) writeFile(path string, rules *Rules, fill func(*writer) error) (file File, err error) {
	m := ws.Memory
	out, err := ws.Disk.Create(path)
	if err != nil {
		return File{}, err
	}
	// The writer borrows the shared write buffer. In a multi-pass merge fill calls
	// writeFile again, and the inner call, finding no buffer, allocates its own.
	w := &writer{out: out, values: rules.Values, census: census{groupOf: rules.GroupOf}, file: File{Path: path}, buf: m.writeBuffer[:0]}
	defer func(lent []byte) { m.writeBuffer = lent }(m.writeBuffer)
	m.writeBuffer = nil
	err = errAbandoned // If job code panics, this error makes the deferred call remove the file.
	defer func() {
		if err = cmp.Or(err, w.out.Close()); err != nil {
			err = errors.Join(err, os.Remove(path))
		}
	}()
	if err := fill(w); err != nil {
		return File{}, err
	}
	w.closeLine()
	w.closeSpan()
	w.flush(len(w.buf))
	if w.census.leave(); w.census.Count > 1 {
		w.file.Hot = new(w.census.Hot)
	}
	return w.file, w.err
}

// A Writer writes records that are already in order, as one partition of strings.
type Writer struct {
	w       *writer
	started bool
}

// Add writes a record. It copies value but retains key, so the caller must not reuse the key's memory.
func (sorted *Writer) Add(key, value string) {
	if !sorted.started || key != sorted.w.current {
		sorted.w.key(0, key)
		sorted.started = true
	}
	sorted.w.value(value)
}

// WriteSorted writes a file at path from the records that fill adds, which must come in key order.
func (ws *Workspace) WriteSorted(path string, fill func(*Writer) error) (File, error) {
	return ws.writeFile(path, &Rules{}, func(w *writer) error { return fill(&Writer{w: w}) })
}
