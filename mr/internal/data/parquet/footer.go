package parquet

import (
	"cmp"
	"errors"
	"fmt"

	"mapreduce/mr/internal/data/parquet/thrift"
)

// This file decodes the footer. The numbers in its switches are those of the fields in parquet.thrift.

// maxElements bounds the fields of a schema, since each takes far more room in memory than in the footer.
const maxElements = 100_000

// An element is a field of the schema, as the footer lists it. A group is followed by its children.
type element struct {
	name       string
	repetition repetition
	children   int32
	isLeaf     bool
	physical   physicalType
	length     int32 // of a fixed array
	annotation
}

// A chunk is the footer's account of one leaf's pages in one row group.
type chunk struct {
	physical     physicalType
	codec        codec
	offset, size int64
	values       int64 // with NULLs and empty lists
	stats        storedStats

	// These are the stored size of the dictionary, and the size of all the pages when they are not compressed.
	dictionarySize, fullSize int64
}

// storedStats are a chunk's statistics. The bounds are encoded as values are, and are nil if absent.
type storedStats struct {
	min, max    []byte
	deprecated  bool  // whether the bounds come from the old fields, which were compared as signed
	inexact     bool  // whether a bound is known to be cut off
	nulls, nans int64 // negative if unknown
}

// A columnOrder says how a leaf's bounds were compared.
type columnOrder uint8

const (
	orderUnstated columnOrder = iota
	orderOfType
	orderUnknown
)

// A fieldSet records the fields that a struct had, as one bit for each number.
type fieldSet uint64

func (s *fieldSet) add(id int)     { *s |= 1 << uint(id) }
func (s fieldSet) has(id int) bool { return s&(1<<id) != 0 }

func (s fieldSet) require(r *thrift.Reader, what string, ids ...int) {
	for _, id := range ids {
		if !s.has(id) {
			r.Fail(errors.New(what + " lacks a required field"))
		}
	}
}

// decodeFooter decodes a FileMetaData into f. It returns the parts that f does not keep.
func (f *File) decodeFooter(data []byte) (schema []element, rows int64, err error) {
	r := thrift.NewReader(data)
	var seen fieldSet
	for id := range r.Fields() {
		seen.add(id)
		switch id {
		case 2:
			for range r.Elements() {
				schema = append(schema, decodeElement(r))
				if len(schema) > maxElements {
					r.Fail(unsupportedError(fmt.Sprintf("a schema of more than %d fields", maxElements)))
				}
			}
		case 3:
			rows = r.Int64()
		case 4:
			for range r.Elements() {
				f.RowGroups = append(f.RowGroups, decodeRowGroup(r))
			}
		case 6:
			f.createdBy = string(r.Bytes())
		case 7:
			for range r.Elements() {
				f.orders = append(f.orders, decodeOrder(r))
			}
		case 8:
			r.Fail(errEncrypted)
		}
	}
	seen.require(r, "it", 2, 3, 4)
	return schema, rows, r.Err()
}

func decodeOrder(r *thrift.Reader) columnOrder {
	order := orderUnknown
	for id := range r.Fields() {
		if id == 1 || id == 2 { // IEEE 754's total order differs from the type's only in NaN and the sign of zero.
			order = orderOfType
		}
	}
	return order
}

func decodeElement(r *thrift.Reader) element {
	var e element
	var seen fieldSet
	var converted annotation
	var precision, scale int32
	for id := range r.Fields() {
		seen.add(id)
		switch id {
		case 1:
			e.physical = physicalType(r.Int32())
		case 2:
			e.length = r.Int32()
		case 3:
			e.repetition = repetition(r.Int32())
		case 4:
			e.name = string(r.Bytes())
		case 5:
			e.children = r.Int32()
		case 6:
			if code := uint32(r.Int32()); code < uint32(len(convertedTypes)) {
				converted = convertedTypes[code]
			} else {
				converted.logical = -1
			}
		case 7:
			scale = r.Int32()
		case 8:
			precision = r.Int32()
		case 10:
			e.annotation = decodeLogicalType(r)
		}
	}
	seen.require(r, "a field of the schema", 4)
	e.isLeaf = seen.has(1) && e.children == 0
	if e.logical == logicalNone {
		e.annotation = converted
		e.precision = precision
		e.scale = scale
	}
	return e
}

func decodeLogicalType(r *thrift.Reader) annotation {
	var a annotation
	for id := range r.Fields() {
		a.logical = logicalType(id)
		isTime := a.logical == logicalTime || a.logical == logicalTimestamp
		for id := range r.Fields() {
			switch {
			case a.logical == logicalDecimal && id == 1:
				a.scale = r.Int32()
			case a.logical == logicalDecimal && id == 2:
				a.precision = r.Int32()
			case a.logical == logicalInteger && id == 2:
				a.unsigned = !r.Bool()
			case isTime && id == 1:
				a.utc = r.Bool()
			case isTime && id == 2:
				for unit := range r.Fields() {
					a.unit = timeUnit(unit)
				}
			}
		}
	}
	return a
}

func decodeRowGroup(r *thrift.Reader) RowGroup {
	var group RowGroup
	var seen fieldSet
	for id := range r.Fields() {
		seen.add(id)
		switch id {
		case 1:
			for range r.Elements() {
				group.chunks = append(group.chunks, decodeChunk(r))
			}
		case 3:
			group.Rows = r.Int64()
		}
	}
	seen.require(r, "a row group", 1, 2, 3)
	return group
}

func decodeChunk(r *thrift.Reader) chunk {
	var c chunk
	var seen fieldSet
	for id := range r.Fields() {
		seen.add(id)
		switch id {
		case 1:
			if len(r.Bytes()) > 0 {
				r.Fail(unsupportedError("a column that is stored in another file"))
			}
		case 3:
			c = decodeChunkMetadata(r)
		case 8, 9:
			r.Fail(errEncrypted)
		}
	}
	seen.require(r, "a column chunk", 3)
	return c
}

func decodeChunkMetadata(r *thrift.Reader) chunk {
	c := chunk{stats: storedStats{nulls: -1, nans: -1}}
	var seen fieldSet
	var dictionaryOffset int64
	for id := range r.Fields() {
		seen.add(id)
		switch id {
		case 1:
			c.physical = physicalType(r.Int32())
		case 4:
			c.codec = codec(r.Int32())
		case 5:
			c.values = r.Int64()
		case 6:
			c.fullSize = r.Int64()
		case 7:
			c.size = r.Int64()
		case 9:
			c.offset = r.Int64()
		case 11:
			dictionaryOffset = r.Int64()
		case 12:
			c.stats.decode(r)
		}
	}
	seen.require(r, "a column chunk", 1, 4, 5, 7, 9)
	if dictionaryOffset > 0 { // Some writers put zero for none.
		c.dictionarySize = max(c.offset-dictionaryOffset, 0)
		c.offset = min(cmp.Or(c.offset, dictionaryOffset), dictionaryOffset)
	}
	return c
}

func (s *storedStats) decode(r *thrift.Reader) {
	var oldMin, oldMax []byte
	for id := range r.Fields() {
		switch id {
		case 1:
			oldMax = r.Bytes()
		case 2:
			oldMin = r.Bytes()
		case 3:
			s.nulls = r.Int64()
		case 5:
			s.max = r.Bytes()
		case 6:
			s.min = r.Bytes()
		case 7, 8:
			s.inexact = !r.Bool() || s.inexact
		case 9:
			s.nans = r.Int64()
		}
	}
	if s.min == nil && s.max == nil {
		s.min = oldMin
		s.max = oldMax
		s.deprecated = true
	}
}
