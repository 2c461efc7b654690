package parquet

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"time"

	"mapreduce/mr/internal/data/parquet/encoding"
)

// stored holds values as a page has them, before their logical type is applied. A leaf uses only one of the slices.
type stored struct {
	ints   []int64 // booleans, integers, and the bits of floats
	arrays []string
}

func (s *stored) resize(l *leaf, n int) {
	if l.physical.isArray() {
		s.arrays = resize(s.arrays, n)
	} else {
		s.ints = resize(s.ints, n)
	}
}

func (s stored) len() int { return len(s.ints) + len(s.arrays) }

func (s stored) slice(from, to int) stored {
	if s.arrays != nil {
		return stored{arrays: s.arrays[from:to]}
	}
	return stored{ints: s.ints[from:to]}
}

// A converter applies a leaf's logical type to stored values. It owns the memory of the last vector that it made.
type converter struct {
	*leaf
	ints   []int64
	floats []float64
	texts  []string
	bytes  []byte
}

// convert returns a vector of the values, which may share memory with them. Its slice has room for capacity rows if
// theirs has.
func (c *converter) convert(s stored, capacity int) (Vector, error) {
	n := s.len()
	switch kind := c.typ.Kind; {
	case kind == Text, kind == Binary, kind == JSON:
		return Vector{Form: Texts, Texts: s.arrays}, nil
	case kind == Float:
		c.floats = resize(c.floats, capacity)[:n]
		c.toFloats(s)
		return Vector{Form: Floats, Floats: c.floats}, nil
	case c.isStoredAsInts():
		return Vector{Form: Ints, Ints: s.ints}, nil
	case c.typ.Form() == Ints:
		c.ints = resize(c.ints, capacity)[:n]
		if c.toInts(s) {
			return Vector{Form: Ints, Ints: c.ints}, nil
		}
	}
	c.texts = resize(c.texts, capacity)[:n]
	err := c.toTexts(s)
	return Vector{Form: Texts, Texts: c.texts}, err
}

// isStoredAsInts reports whether the stored integers are already those of a Vector.
func (l *leaf) isStoredAsInts() bool {
	switch l.typ.Kind {
	case Boolean, Integer, Decimal:
		return !l.unsigned && !l.physical.isArray()
	case Timestamp:
		return l.unit == micros
	}
	return false
}

// toInts fills c.ints, and reports whether all the values fit exactly.
func (c *converter) toInts(s stored) bool {
	switch {
	case c.physical == typeInt96:
		for i, value := range s.arrays {
			instant := int96Instant(value)
			c.ints[i] = instant.UnixMicro()
			if !time.UnixMicro(c.ints[i]).Equal(instant) {
				return false
			}
		}
	case c.typ.Kind == Decimal:
		for i, value := range s.arrays {
			n, fits := decimalToInt(value)
			if !fits {
				return false
			}
			c.ints[i] = n
		}
	case c.typ.Kind == Date:
		return multiply(c.ints, s.ints, microsPerDay)
	case c.unit == millis:
		return multiply(c.ints, s.ints, 1000)
	case c.unit == nanos:
		for i, value := range s.ints {
			if value%1000 != 0 {
				return false
			}
			c.ints[i] = value / 1000
		}
	case c.physical == typeInt32:
		for i, value := range s.ints {
			c.ints[i] = int64(uint32(value))
		}
	default:
		for i, value := range s.ints {
			if value < 0 {
				return false
			}
			c.ints[i] = value
		}
	}
	return true
}

// multiply sets dst to src times factor, and reports whether nothing overflowed.
func multiply(dst, src []int64, factor int64) bool {
	limit := math.MaxInt64 / factor
	dst = dst[:len(src)]
	for i, value := range src {
		if uint64(value+limit) > uint64(2*limit) {
			return false
		}
		dst[i] = value * factor
	}
	return true
}

// int96Instant decodes a count of nanoseconds within a day, followed by a Julian day number.
func int96Instant(value string) time.Time {
	const julianDayOf1970 = 2440588
	nanoseconds := int64(binary.LittleEndian.Uint64([]byte(value[:8])))
	days := int64(int32(binary.LittleEndian.Uint32([]byte(value[8:12])))) - julianDayOf1970
	if days < math.MinInt64/microsPerDay {
		// Spark's count of microseconds overflows when it writes the last years of its range. The same overflow
		// here restores the value.
		return time.UnixMicro(days*microsPerDay + nanoseconds/1000)
	}
	return time.Unix(days*secondsPerDay, nanoseconds)
}

func (c *converter) toFloats(s stored) {
	switch c.physical {
	case typeDouble:
		floats := c.floats[:len(s.ints)]
		for i, value := range s.ints {
			floats[i] = math.Float64frombits(uint64(value))
		}
	case typeFloat:
		for i, value := range s.ints {
			c.floats[i] = widen(math.Float32frombits(uint32(value)))
		}
	default:
		for i, value := range s.arrays {
			c.floats[i] = widen(halfToFloat(uint16(value[0]) | uint16(value[1])<<8))
		}
	}
}

// widen returns the float64 that the shortest text of f means, so that a stored 0.1 equals 0.1 and prints so.
func widen(f float32) float64 {
	var room [24]byte
	wide, err := strconv.ParseFloat(string(strconv.AppendFloat(room[:0], float64(f), 'e', -1, 32)), 64)
	if err != nil {
		return float64(f)
	}
	return wide
}

// halfToFloat decodes IEEE 754's float of 16 bits: a sign, five bits of exponent and ten of fraction.
func halfToFloat(half uint16) float32 {
	sign := uint32(half>>15) << 31
	rest := uint32(half&0x7fff) << 13
	if half&0x7c00 == 0x7c00 { // an infinity or NaN
		return math.Float32frombits(sign | 0x7f800000 | rest)
	}
	return math.Float32frombits(sign|rest) * 0x1p112 // The biases of the two exponents differ by 112.
}

func (c *converter) toTexts(s stored) error {
	c.bytes = c.bytes[:0]
	for i := range c.texts {
		start := len(c.bytes)
		var err error
		if c.physical.isArray() {
			c.bytes, err = c.appendArray(c.bytes, s.arrays[i])
		} else {
			c.bytes, err = c.appendInt(c.bytes, s.ints[i])
		}
		if err != nil {
			return err
		}
		c.texts[i] = encoding.View(c.bytes[start:])
	}
	return nil
}

// appendInt appends the canonical text of a stored integer that a Vector's Ints cannot hold.
func (l *leaf) appendInt(dst []byte, n int64) ([]byte, error) {
	switch l.typ.Kind {
	case Date:
		return l.typ.appendTime(dst, time.Unix(n*secondsPerDay, 0)), nil
	case Timestamp:
		return l.typ.appendTime(dst, l.unit.instant(n)), nil
	case TimeOfDay:
		if n < 0 || n > secondsPerDay*l.unit.perSecond() {
			return dst, fmt.Errorf("the time %d lies outside a day", n)
		}
		return appendTimeOfDay(dst, n, l.unit), nil
	}
	return strconv.AppendUint(dst, uint64(n), 10), nil
}

// appendArray appends the canonical text of a stored byte array.
func (l *leaf) appendArray(dst []byte, value string) ([]byte, error) {
	switch l.typ.Kind {
	case Timestamp:
		return l.typ.appendTime(dst, int96Instant(value)), nil
	case Interval:
		return appendInterval(dst, value), nil
	case UUID:
		return appendUUID(dst, value), nil
	}
	if len(value) > maxDecimalBytes {
		return dst, unsupportedError(fmt.Sprintf("a decimal of more than %d bytes", maxDecimalBytes))
	}
	return appendStoredDecimal(dst, value, l.typ.Scale), nil
}
