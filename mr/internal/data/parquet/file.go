package parquet

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
)

// DefaultLimit is the memory limit that Open applies when it is given none.
const DefaultLimit = 256 << 20

// A File is the footer of a Parquet file, and the means to read the rest. It never changes, so Readers of one File
// may run at the same time.
type File struct {
	Columns   []*Column // the top-level ones
	RowGroups []RowGroup
	Rows      int64

	src       io.ReaderAt
	footer    []byte
	dataEnd   int64 // where the footer starts
	limit     int
	largePage int           // a field so that tests can stream small pages
	orders    []columnOrder // by leaf; an old file has none
	createdBy string
}

// A RowGroup is a run of rows that can be read without the others.
type RowGroup struct {
	// Offset lies within the file. So byte ranges that cover the file share out its row groups, if each range takes
	// those whose Offset it contains.
	Offset int64
	End    int64 // the offset after its last byte
	Size   int64 // in bytes, as stored
	Rows   int64
	// FullSize is what the footer claims that its pages take when they are not compressed.
	FullSize int64

	chunks []chunk // by leaf
}

// Open reads the footer of a file of the given size.
//
// The limit bounds, in bytes, each thing that must be in memory whole: the footer, a page, a dictionary, and the
// text of a batch. A larger one is an error. Zero means DefaultLimit. An error that is caused by a missing feature,
// here or in a Reader, matches errors.ErrUnsupported.
func Open(src io.ReaderAt, size int64, limit int) (*File, error) {
	f := &File{src: src, limit: cmp.Or(limit, DefaultLimit), largePage: largePage}
	data, err := f.readFooter(size)
	if err != nil {
		return nil, err
	}
	f.footer = data
	err = f.load(data)
	if err != nil && !errors.Is(err, errors.ErrUnsupported) {
		err = fmt.Errorf("the Parquet footer is damaged: %w", err)
	}
	if err != nil {
		return nil, err
	}
	return f, nil
}

// Digest returns a short hash of the footer.
func (f *File) Digest() string { return fmt.Sprintf("%.12x", sha256.Sum256(f.footer)) }

// footerGrowth is about how many times larger a decoded footer is than its bytes.
const footerGrowth = 4

// readFooter returns the footer's bytes. The file ends with them, their length and the magic.
func (f *File) readFooter(size int64) ([]byte, error) {
	var tail [8]byte
	if size < int64(len(Magic)+len(tail)) {
		return nil, errors.New("it is too short to be a Parquet file")
	}
	if err := f.readAt(tail[:], size-int64(len(tail))); err != nil {
		return nil, err
	}
	if string(tail[4:]) == EncryptedMagic {
		return nil, errEncrypted
	}
	if string(tail[4:]) != Magic {
		return nil, errors.New("it does not end with a Parquet footer, so it may be cut short")
	}
	length := int64(binary.LittleEndian.Uint32(tail[:]))
	f.dataEnd = size - int64(len(tail)) - length
	if f.dataEnd < int64(len(Magic)) {
		return nil, fmt.Errorf("the Parquet footer claims %d bytes, in a file of %d", length, size)
	}
	if err := f.checkSize("the decoded footer", length*footerGrowth); err != nil {
		return nil, err
	}
	data := make([]byte, length)
	return data, f.readAt(data, f.dataEnd)
}

func (f *File) load(data []byte) error {
	elements, claimedRows, err := f.decodeFooter(data)
	if err != nil {
		return err
	}
	columns, leaves, err := buildSchema(elements)
	if err != nil {
		return err
	}
	f.Columns = columns
	if len(f.orders) != len(leaves) {
		f.orders = make([]columnOrder, len(leaves))
	}
	previous := int64(len(Magic))
	for i := range f.RowGroups {
		group := &f.RowGroups[i]
		if err := f.checkRowGroup(group, leaves); err != nil {
			return fmt.Errorf("row group %d: %w", i, err)
		}
		group.Offset = cmp.Or(group.Offset, previous)
		previous = group.Offset
		f.Rows += group.Rows
	}
	if claimedRows != f.Rows && claimedRows != 0 { // Some writers leave the total at zero.
		return fmt.Errorf("it claims %d rows, but its row groups have %d", claimedRows, f.Rows)
	}
	return nil
}

// checkRowGroup checks a row group against the schema and the file's size, and sets its offsets and sizes.
func (f *File) checkRowGroup(group *RowGroup, leaves []*leaf) error {
	if group.Rows == 0 {
		return nil
	}
	if group.Rows < 0 || group.Rows > math.MaxInt64-f.Rows {
		return fmt.Errorf("it claims %d rows", group.Rows)
	}
	if len(group.chunks) != len(leaves) || len(leaves) == 0 {
		return fmt.Errorf("it has %d columns, and the schema has %d", len(group.chunks), len(leaves))
	}
	group.Offset = f.dataEnd
	for i, leaf := range leaves {
		c := &group.chunks[i]
		switch {
		case c.physical != leaf.physical:
			return fmt.Errorf("column %q does not have the schema's type", leaf.name)
		case c.offset < int64(len(Magic)) || c.size <= 0 || c.size > f.dataEnd-c.offset:
			return fmt.Errorf("column %q lies outside the file", leaf.name)
		case c.values < group.Rows, c.values > group.Rows && leaf.maxRepetition == 0, c.values/math.MaxInt32 > c.size:
			return fmt.Errorf("column %q claims %d values for %d rows", leaf.name, c.values, group.Rows)
		}
		group.Offset = min(group.Offset, c.offset)
		group.End = max(group.End, c.offset+c.size)
		group.Size += c.size
		group.FullSize += c.fullSize
	}
	return nil
}

// Column returns the column with the given name, or the field of a struct that a path such as "address.city" leads
// to. It returns nil if there is none. Names are case-sensitive, and may themselves contain dots.
func (f *File) Column(path string) *Column { return findColumn(f.Columns, path) }

func findColumn(columns []*Column, path string) *Column {
	for _, c := range columns {
		if c.Name == path {
			return c
		}
	}
	for _, c := range columns {
		rest, isInside := strings.CutPrefix(path, c.Name+".")
		if !isInside {
			continue
		}
		if found := findColumn(c.Fields, rest); found != nil {
			return found
		}
	}
	return nil
}

func (f *File) readAt(dst []byte, offset int64) error {
	n, err := f.src.ReadAt(dst, offset)
	if n == len(dst) {
		return nil
	}
	return noEOF(err)
}

func (f *File) checkSize(what string, size int64) error {
	if size > int64(f.limit) {
		return fmt.Errorf("%s needs %d bytes, which is over the memory limit of %d", what, size, f.limit)
	}
	return nil
}
