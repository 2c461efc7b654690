package parquet

import (
	"slices"

	"mapreduce/mr/internal/data/parquet/thrift"
)

// This file encodes the footer. The numbers are those of the fields in parquet.thrift.

// createdBy names the writer. parquet-java ignores statistics unless it has such a form.
const createdBy = "mapreduce version 1"

func (w *Writer) encodeFooter() []byte {
	var t thrift.Writer
	t.Struct(thrift.Element, func() {
		t.Int32(1, 1) // version
		t.List(2, thrift.Struct, 1+len(w.columns))
		t.Struct(thrift.Element, func() {
			t.Bytes(4, []byte("schema"))
			t.Int32(5, int32(len(w.columns)))
		})
		for _, c := range w.columns {
			t.Struct(thrift.Element, func() { c.element.encode(&t) })
		}
		t.Int64(3, w.rows)
		t.List(4, thrift.Struct, w.groupCount)
		t.Data = append(t.Data, w.groups.Data...)
		t.Bytes(6, []byte(createdBy))
		t.List(7, thrift.Struct, len(w.columns))
		for range w.columns {
			t.Struct(thrift.Element, func() { t.Struct(1, nil) }) // Bounds are in the order of the type.
		}
	})
	return t.Data
}

// encode writes the fields of a leaf's SchemaElement, with both the old kind of annotation and the new.
func (e *element) encode(t *thrift.Writer) {
	t.Int32(1, int32(e.physical))
	if e.physical == typeFixedArray {
		t.Int32(2, e.length)
	}
	t.Int32(3, int32(e.repetition))
	t.Bytes(4, []byte(e.name))
	if e.logical == logicalNone {
		return
	}
	old := slices.IndexFunc(convertedTypes, func(a annotation) bool { return a.logical == e.logical && a.unit == e.unit })
	if old >= 0 {
		t.Int32(6, int32(old))
	}
	if e.logical == logicalDecimal {
		t.Int32(7, e.scale)
		t.Int32(8, e.precision)
	}
	t.Struct(10, func() {
		t.Struct(int(e.logical), func() {
			switch e.logical {
			case logicalDecimal:
				t.Int32(1, e.scale)
				t.Int32(2, e.precision)
			case logicalTimestamp, logicalTime:
				t.Bool(1, e.utc)
				t.Struct(2, func() { t.Struct(int(e.unit), nil) })
			}
		})
	})
}

// addRowGroup adds to the footer the row group that was just written.
func (w *Writer) addRowGroup(chunks []chunk, rows int64) {
	t := &w.groups
	t.Struct(thrift.Element, func() {
		t.List(1, thrift.Struct, len(chunks))
		var size, fullSize int64
		for i, c := range chunks {
			t.Struct(thrift.Element, func() {
				t.Int64(2, 0) // file_offset is required, but deprecated.
				t.Struct(3, func() { c.encode(t, w.columns[i].Name) })
			})
			size += c.size
			fullSize += c.fullSize
		}
		t.Int64(2, fullSize)
		t.Int64(3, rows)
		t.Int64(5, chunks[0].offset)
		t.Int64(6, size)
	})
	w.groupCount++
	w.rows += rows
}

// describe returns the footer's account of the finished chunk, which starts at the given offset.
func (c *columnWriter) describe(offset, rows int64) chunk {
	stats := storedStats{nulls: c.stats.nulls, nans: -1}
	if low, high, ok := c.bounds(); ok {
		stats.min = low.value
		stats.max = high.value
		stats.inexact = low.isCutOff || high.isCutOff
	}
	if c.Type.Kind == Float {
		stats.nans = c.stats.nans
	}
	return chunk{
		physical: c.element.physical, codec: codecSnappy, offset: offset, size: c.chunk.storedSize, values: rows,
		stats: stats, dictionarySize: c.chunk.dictionarySize, fullSize: c.chunk.size,
	}
}

// encode writes the fields of a ColumnMetaData.
func (c *chunk) encode(t *thrift.Writer, name string) {
	encodings := []pageEncoding{encodingPlain, encodingRLE}
	if c.dictionarySize > 0 {
		encodings = append(encodings, encodingDictionary)
	}
	t.Int32(1, int32(c.physical))
	t.List(2, thrift.I32, len(encodings))
	for _, e := range encodings {
		t.Int32(thrift.Element, int32(e))
	}
	t.List(3, thrift.Binary, 1)
	t.Bytes(thrift.Element, []byte(name))
	t.Int32(4, int32(c.codec))
	t.Int64(5, c.values)
	t.Int64(6, c.fullSize)
	t.Int64(7, c.size)
	t.Int64(9, c.offset+c.dictionarySize)
	if c.dictionarySize > 0 {
		t.Int64(11, c.offset)
	}
	t.Struct(12, func() {
		t.Int64(3, c.stats.nulls)
		if c.stats.max != nil {
			t.Bytes(5, c.stats.max)
			t.Bytes(6, c.stats.min)
			t.Bool(7, !c.stats.inexact)
			t.Bool(8, !c.stats.inexact)
		}
		if c.stats.nans >= 0 {
			t.Int64(9, c.stats.nans)
		}
	})
}
