package parquet

import (
	"encoding/binary"
	"hash/crc32"
	"slices"

	"mapreduce/mr/internal/data/parquet/encoding"
	"mapreduce/mr/internal/data/parquet/thrift"
	"mapreduce/mr/internal/data/snappy"
)

// maxPageRows keeps a page of numbers within a processor's cache, and lets a reader skip in small steps.
const maxPageRows = 1 << 15

// A columnWriter builds the chunks of one column.
//
// A chunk starts out dictionary-coded. If its first page would be smaller in the plain encoding, the whole chunk is
// plain. Otherwise it turns plain only when the dictionary has grown to the size of a page.
type columnWriter struct {
	Field
	element  element
	size     int // of a stored value in bytes, or zero if that varies
	pageSize int
	scratch  *pageScratch

	chunk      finishedPages
	stats      statsBuilder
	dictionary dictionaryBuilder
	isCoding   bool // whether the open page is dictionary-coded
	hasCodes   bool // whether a finished page is

	// These make up the open page.
	rows   int
	levels []byte   // encoded
	streak int      // rows with values that follow those in levels
	codes  []uint32 // or booleans
	plain  []byte
}

type finishedPages struct {
	pages            [][]byte // each with its header
	size, storedSize int64
	dictionarySize   int64 // as stored
}

// pageScratch is the memory that columns need only for a moment, and so can share.
type pageScratch struct {
	ints             []int64
	floats           []float64
	texts            []string
	bytes            []byte
	levels           [MaxBatch]uint32
	body, compressed []byte
}

func newColumnWriter(field Field, pageSize int, scratch *pageScratch) (*columnWriter, error) {
	e, err := elementFor(field)
	if err != nil {
		return nil, err
	}
	l := leaf{element: e}
	if err := l.resolveType(); err != nil {
		return nil, err
	}
	c := &columnWriter{Field: field, element: e, size: l.size, pageSize: pageSize, scratch: scratch}
	c.reset()
	return c, nil
}

// reset starts a new chunk.
func (c *columnWriter) reset() {
	c.chunk = finishedPages{}
	c.stats = statsBuilder{}
	c.dictionary.reset()
	c.isCoding = c.Type.Kind != Boolean
	c.hasCodes = false
}

// buffered returns about the number of bytes that the chunk holds in memory.
func (c *columnWriter) buffered() int {
	return int(c.chunk.storedSize) + len(c.plain) + 4*len(c.codes) + c.dictionary.size()
}

// add adds the rows from..to, which are at most MaxBatch.
func (c *columnWriter) add(v *Vector, from, to int) error {
	values, err := c.toStored(v, from, to)
	if err != nil {
		return err
	}
	if values.len() == to-from {
		c.streak += to - from
	} else {
		c.addLevels(v.Nulls[from:to])
	}
	c.rows += to - from
	c.stats.nulls += int64(to - from - values.len())
	if c.element.physical.isArray() {
		err = c.addArrays(values.arrays)
	} else {
		c.addInts(values.ints)
	}
	isFull := c.rows >= maxPageRows || len(c.plain)+4*len(c.codes) >= c.pageSize
	if isFull || c.isCoding && c.dictionary.size() >= c.pageSize {
		c.endPage()
	}
	return err
}

func (c *columnWriter) addLevels(nulls []bool) {
	c.endStreak()
	levels := c.scratch.levels[:len(nulls)]
	for i, isNull := range nulls {
		levels[i] = 1
		if isNull {
			levels[i] = 0
		}
	}
	// A packed run that is padded must be the page's last, so the odd levels at the end go into runs of their own.
	whole := len(levels) &^ 7
	c.levels = encoding.AppendPackedRun(c.levels, levels[:whole], 1)
	for _, level := range levels[whole:] {
		c.levels = encoding.AppendRepeats(c.levels, level, 1, 1)
	}
}

func (c *columnWriter) endStreak() {
	if c.streak > 0 {
		c.levels = encoding.AppendRepeats(c.levels, 1, c.streak, 1)
		c.streak = 0
	}
}

func (c *columnWriter) addInts(values []int64) {
	if c.Type.Kind == Float {
		c.stats.addFloats(values)
	} else {
		c.stats.addInts(values)
	}
	switch {
	case c.isCoding:
		c.codes = c.dictionary.appendIntCodes(c.codes, values)
	case c.Type.Kind == Boolean:
		for _, value := range values {
			c.codes = append(c.codes, uint32(value))
		}
	default:
		c.plain = appendPlainInts(c.plain, values, c.size)
	}
}

func (c *columnWriter) addArrays(values []string) error {
	var added []byte // has the bytes of every value that was not seen before
	if c.isCoding {
		known := len(c.dictionary.keys)
		start := len(c.dictionary.bytes)
		c.codes = c.dictionary.appendArrayCodes(c.codes, values)
		if len(c.dictionary.keys) == known { // Values that were seen before are valid, and within the bounds.
			return nil
		}
		added = c.dictionary.bytes[start:]
	} else {
		start := len(c.plain)
		c.plain = appendPlainArrays(c.plain, values, c.size)
		added = c.plain[start:]
	}
	if c.Type.Kind == Decimal {
		c.stats.addWideDecimals(values)
		return nil
	}
	c.stats.addTexts(values)
	if c.Type.Kind == Binary || c.Type.Kind == UUID || isASCII(added) {
		return nil
	}
	return checkUTF8(values)
}

// endPage finishes the open page, if it has any rows.
func (c *columnWriter) endPage() {
	if c.rows == 0 {
		return
	}
	if c.isCoding && !c.hasCodes && len(c.codes) > 0 {
		c.chooseEncoding()
	}
	c.endStreak()
	body := binary.LittleEndian.AppendUint32(c.scratch.body[:0], uint32(len(c.levels)))
	body = append(body, c.levels...)
	e := encodingPlain
	switch {
	case c.Type.Kind == Boolean:
		body = encoding.AppendPacked(body, c.codes, 1)
	case len(c.codes) > 0:
		e = encodingDictionary
		body = c.appendCodes(body)
		c.hasCodes = true
	default:
		body = append(body, c.plain...)
	}
	c.scratch.body = body
	c.chunk.pages = append(c.chunk.pages, c.seal(dataPage, e, c.rows, body))
	c.isCoding = c.isCoding && c.dictionary.size() < c.pageSize
	c.rows = 0
	c.levels = c.levels[:0]
	c.codes = c.codes[:0]
	c.plain = c.plain[:0]
}

func (c *columnWriter) appendCodes(dst []byte) []byte {
	width := c.dictionary.codeWidth()
	return encoding.AppendHybrid(append(dst, byte(width)), c.codes, width)
}

// chooseEncoding gives up the dictionary if the first page, compressed, is smaller without it.
func (c *columnWriter) chooseEncoding() {
	d := &c.dictionary
	if len(d.keys) <= len(c.codes)/16 {
		return
	}
	s := c.scratch
	for _, code := range c.codes {
		c.plain = d.appendEntry(c.plain, code, c.size)
		if len(c.plain) > 2*(d.size()+c.pageSize) { // Long values repeat, so the dictionary clearly pays.
			c.plain = nil
			return
		}
	}
	s.compressed = snappy.Append(s.compressed[:0], c.plain)
	plainSize := len(s.compressed)
	s.body = c.appendCodes(d.appendEntries(s.body[:0], c.size))
	s.compressed = snappy.Append(s.compressed[:0], s.body)
	if len(s.compressed) < plainSize {
		c.plain = c.plain[:0]
		return
	}
	c.isCoding = false
	c.codes = nil
	*d = dictionaryBuilder{} // A thousand columns would otherwise each keep a table that they do not use.
}

// finish completes the chunk, whose dictionary must come before the pages that use it.
func (c *columnWriter) finish() {
	c.endPage()
	if !c.hasCodes {
		return
	}
	c.scratch.body = c.dictionary.appendEntries(c.scratch.body[:0], c.size)
	page := c.seal(dictionaryPage, encodingPlain, len(c.dictionary.keys), c.scratch.body)
	c.chunk.pages = slices.Insert(c.chunk.pages, 0, page)
	c.chunk.dictionarySize = int64(len(page))
}

// seal compresses a page's body, puts a header before it, and counts it in the chunk's sizes. The numbers are those
// of the fields of PageHeader in parquet.thrift.
func (c *columnWriter) seal(kind pageType, e pageEncoding, values int, body []byte) []byte {
	compressed := snappy.Append(c.scratch.compressed[:0], body)
	c.scratch.compressed = compressed
	var t thrift.Writer
	t.Struct(thrift.Element, func() {
		t.Int32(1, int32(kind))
		t.Int32(2, int32(len(body)))
		t.Int32(3, int32(len(compressed)))
		t.Int32(4, int32(crc32.ChecksumIEEE(compressed)))
		id := 5
		if kind == dictionaryPage {
			id = 7
		}
		t.Struct(id, func() {
			t.Int32(1, int32(values))
			t.Int32(2, int32(e))
			if kind == dataPage {
				t.Int32(3, int32(encodingRLE))
				t.Int32(4, int32(encodingRLE))
			}
		})
	})
	c.chunk.size += int64(len(t.Data) + len(body))
	c.chunk.storedSize += int64(len(t.Data) + len(compressed))
	return append(t.Data, compressed...)
}
