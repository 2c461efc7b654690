package parquet

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"mapreduce/mr/internal/data/parquet/encoding"
)

// This file turns a Vector into the values that a page stores.

// elementFor returns the physical type and the annotation that store a field.
func elementFor(field Field) (element, error) {
	e := element{name: field.Name, repetition: optional, isLeaf: true, physical: typeInt64}
	switch t := field.Type; t.Kind {
	case Integer:
	case Boolean:
		e.physical = typeBoolean
	case Float:
		e.physical = typeDouble
	case Date:
		e.physical = typeInt32
		e.logical = logicalDate
	case Timestamp:
		e.annotation = annotation{logical: logicalTimestamp, unit: micros, utc: t.UTC}
		if t.Nanos {
			e.unit = nanos
		}
	case TimeOfDay:
		e.annotation = annotation{logical: logicalTime, unit: micros, utc: t.UTC}
		if t.Nanos {
			e.unit = nanos
		}
	case UUID:
		e.physical = typeFixedArray
		e.length = 16
		e.logical = logicalUUID
	case Binary:
		e.physical = typeByteArray
	case Text:
		e.physical = typeByteArray
		e.logical = logicalString
	case JSON:
		e.physical = typeByteArray
		e.logical = logicalJSON
	case Decimal:
		e.annotation = annotation{logical: logicalDecimal, precision: int32(t.Precision), scale: int32(t.Scale)}
		switch {
		case t.Precision < 1 || t.Precision > maxWriteDigits || t.Scale < 0 || t.Scale > t.Precision:
			return e, unsupportedError("writing " + t.String())
		case t.Precision <= 9:
			e.physical = typeInt32
		case t.Precision > 18:
			e.physical = typeFixedArray
			e.length = wideDecimalSize
		}
	default:
		return e, unsupportedError("writing the type " + t.String())
	}
	return e, nil
}

// toStored checks and converts the rows from..to that are not NULL. The result lasts until the next call for any
// column.
func (c *columnWriter) toStored(v *Vector, from, to int) (stored, error) {
	var nulls []bool
	if v.Nulls != nil {
		nulls = v.Nulls[from:to]
	}
	s := c.scratch
	if v.Form == Floats {
		s.ints = s.ints[:0]
		for _, value := range withoutNulls(&s.floats, v.Floats[from:to], nulls) {
			s.ints = append(s.ints, int64(math.Float64bits(value)))
		}
		return stored{ints: s.ints}, nil
	}
	if v.Form == Ints {
		return c.storeInts(withoutNulls(&s.ints, v.Ints[from:to], nulls))
	}
	texts := withoutNulls(&s.texts, v.Texts[from:to], nulls)
	switch c.Type.Kind {
	case Decimal:
		return c.storeDecimalTexts(texts)
	case Timestamp, TimeOfDay:
		return c.storeTimeTexts(texts)
	case UUID:
		return c.storeUUIDs(texts)
	}
	for _, text := range texts {
		if len(text) > maxValueSize {
			return stored{}, fmt.Errorf("a value of %d bytes is over the limit of %d", len(text), maxValueSize)
		}
	}
	return stored{arrays: texts}, nil
}

// isASCII is far quicker on the bytes of many short texts than checkUTF8 is on each.
func isASCII(data []byte) bool {
	var all uint64
	for ; len(data) >= 8; data = data[8:] {
		all |= binary.LittleEndian.Uint64(data)
	}
	for _, b := range data {
		all |= uint64(b)
	}
	return all&0x8080808080808080 == 0
}

func checkUTF8(texts []string) error {
	for _, text := range texts {
		if !utf8.ValidString(text) {
			return fmt.Errorf("%.60q is not valid UTF-8, which Parquet requires of text", text)
		}
	}
	return nil
}

// withoutNulls returns the values that are not NULL. If it must move any, it does so in room.
func withoutNulls[T int64 | float64 | string](room *[]T, values []T, nulls []bool) []T {
	if nulls == nil {
		return values
	}
	kept := (*room)[:0]
	for i, value := range values {
		if !nulls[i] {
			kept = append(kept, value)
		}
	}
	*room = kept
	return kept
}

func (c *columnWriter) storeInts(values []int64) (stored, error) {
	s := c.scratch
	switch c.Type.Kind {
	case Boolean:
		for _, value := range values {
			if value&^1 != 0 {
				return stored{}, fmt.Errorf("%d is not a boolean", value)
			}
		}
	case Date:
		s.ints = resize(s.ints, len(values))
		for i, value := range values {
			if value%microsPerDay != 0 {
				return stored{}, fmt.Errorf("%d microseconds from 1970 is not the start of a day", value)
			}
			s.ints[i] = value / microsPerDay
		}
		values = s.ints
	case Decimal:
		if c.element.physical == typeFixedArray {
			s.bytes = s.bytes[:0]
			for _, value := range values {
				s.bytes = int128{uint64(value >> 63), uint64(value)}.appendTo(s.bytes)
			}
			return s.wideDecimals()
		}
		limit := int64(math.Pow10(c.Type.Precision))
		for _, value := range values {
			if value >= limit || value <= -limit {
				return stored{}, fmt.Errorf("%s is not a %v", appendDecimal(nil, value, c.Type.Scale), c.Type)
			}
		}
	}
	return stored{ints: values}, nil
}

func (c *columnWriter) storeDecimalTexts(texts []string) (stored, error) {
	s := c.scratch
	s.bytes = s.bytes[:0]
	s.ints = s.ints[:0]
	for _, text := range texts {
		n, err := parseDecimal(text, c.Type)
		if err != nil {
			return stored{}, err
		}
		s.bytes = n.appendTo(s.bytes)
		s.ints = append(s.ints, int64(n.low))
	}
	if c.element.physical == typeFixedArray {
		return s.wideDecimals()
	}
	return stored{ints: s.ints}, nil
}

// storeTimeTexts takes times of day, or timestamps with nanoseconds, in their canonical text.
func (c *columnWriter) storeTimeTexts(texts []string) (stored, error) {
	s := c.scratch
	s.ints = s.ints[:0]
	for _, text := range texts {
		full := text
		if text == "24:00:00" {
			full = "1970-01-02T00:00:00"
		} else if c.Type.Kind == TimeOfDay {
			full = "1970-01-01T" + text
		}
		instant, err := time.Parse("2006-01-02T15:04:05", strings.TrimSuffix(full, "Z"))
		n := instant.UnixNano() / (1e9 / c.element.unit.perSecond())
		if err != nil || !c.element.unit.instant(n).Equal(instant) {
			return stored{}, fmt.Errorf("%.60q is not a %v", text, c.Type)
		}
		s.ints = append(s.ints, n)
	}
	return stored{ints: s.ints}, nil
}

func (c *columnWriter) storeUUIDs(texts []string) (_ stored, err error) {
	s := c.scratch
	s.bytes = s.bytes[:0]
	for i, text := range texts {
		s.bytes, err = hex.AppendDecode(s.bytes, []byte(strings.ReplaceAll(text, "-", "")))
		if err != nil || len(s.bytes) != (i+1)*c.size {
			return stored{}, fmt.Errorf("%.60q is not a UUID", text)
		}
	}
	s.texts = resize(s.texts, len(texts))
	return stored{arrays: s.texts}, encoding.NewFixedArrays(s.bytes, c.size).Decode(s.texts)
}

// wideDecimals divides s.bytes into values.
func (s *pageScratch) wideDecimals() (stored, error) {
	s.texts = resize(s.texts, len(s.bytes)/wideDecimalSize)
	return stored{arrays: s.texts}, encoding.NewFixedArrays(s.bytes, wideDecimalSize).Decode(s.texts)
}

// appendPlainInts appends integers of 4 or 8 bytes each.
func appendPlainInts(dst []byte, values []int64, size int) []byte {
	dst = slices.Grow(dst, size*len(values))
	for _, value := range values {
		if size == 4 {
			dst = binary.LittleEndian.AppendUint32(dst, uint32(value))
		} else {
			dst = binary.LittleEndian.AppendUint64(dst, uint64(value))
		}
	}
	return dst
}

// appendPlainArrays appends arrays of a fixed size, or, if size is zero, each after its length.
func appendPlainArrays(dst []byte, values []string, size int) []byte {
	for _, value := range values {
		if size == 0 {
			dst = binary.LittleEndian.AppendUint32(dst, uint32(len(value)))
		}
		dst = append(dst, value...)
	}
	return dst
}
