package parquet

import (
	"slices"

	"mapreduce/mr/internal/data/parquet/thrift"
)

// This file encodes the footer. The numbers are those of the fields in parquet.thrift.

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
		t.Bytes(6, []byte("mapreduce version 1")) // parquet-java ignores statistics unless this has such a form.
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
	t.Int32(6, int32(slices.IndexFunc(convertedTypes, func(a annotation) bool {
		return a.logical == e.logical && a.unit == e.unit
	})))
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
			case logicalTimestamp:
				t.Bool(1, e.utc)
				t.Struct(2, func() { t.Struct(int(e.unit), nil) })
			}
		})
	})
}

// encodeRowGroup adds to w.groups the row group that was just written, from the given offset on.
func (w *Writer) encodeRowGroup(start int64) {
	t := &w.groups
	t.Struct(thrift.Element, func() {
		t.List(1, thrift.Struct, len(w.columns))
		offset := start
		var size int64
		for _, c := range w.columns {
			t.Struct(thrift.Element, func() {
				t.Int64(2, 0) // file_offset is required, but deprecated.
				t.Struct(3, func() { c.encodeChunk(t, offset, w.groupRows) })
			})
			offset += c.chunk.storedSize
			size += c.chunk.size
		}
		t.Int64(2, size)
		t.Int64(3, w.groupRows)
		t.Int64(5, start)
		t.Int64(6, offset-start)
	})
}

// encodeChunk writes the fields of a ColumnMetaData.
func (c *columnWriter) encodeChunk(t *thrift.Writer, offset, rows int64) {
	encodings := []pageEncoding{encodingPlain, encodingRLE}
	if c.chunk.dictionarySize > 0 {
		encodings = append(encodings, encodingDictionary)
	}
	t.Int32(1, int32(c.element.physical))
	t.List(2, thrift.I32, len(encodings))
	for _, e := range encodings {
		t.Int32(thrift.Element, int32(e))
	}
	t.List(3, thrift.Binary, 1)
	t.Bytes(thrift.Element, []byte(c.Name))
	t.Int32(4, int32(codecSnappy))
	t.Int64(5, rows)
	t.Int64(6, c.chunk.size)
	t.Int64(7, c.chunk.storedSize)
	t.Int64(9, offset+c.chunk.dictionarySize)
	if c.chunk.dictionarySize > 0 {
		t.Int64(11, offset)
	}
	t.Struct(12, func() {
		t.Int64(3, c.stats.nulls)
		if low, high, ok := c.bounds(); ok {
			t.Bytes(5, high.value)
			t.Bytes(6, low.value)
			t.Bool(7, !high.isCutOff)
			t.Bool(8, !low.isCutOff)
		}
		if c.Type.Kind == Float {
			t.Int64(9, c.stats.nans)
		}
	})
}
