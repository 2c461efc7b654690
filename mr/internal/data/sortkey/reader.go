package sortkey

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
	"strings"
	"time"
)

// A Reader decodes values one after another. Each method consumes one value from the start of Rest.
type Reader struct {
	Rest string
	// Reversed says that the next encoding went through Reverse.
	Reversed bool
	// Malformed is set once a method finds that Rest does not hold a value of the type asked for.
	Malformed bool
}

// Byte consumes one byte of an encoding, undoing Reverse if Reversed is set.
func (r *Reader) Byte() byte {
	if r.Rest == "" {
		r.Malformed = true
		return end
	}
	c := r.Rest[0]
	r.Rest = r.Rest[1:]
	if !r.Reversed {
		return c
	}
	c = mirror - c
	if c == highEscape && len(r.Rest) >= 2 {
		n, err := strconv.ParseUint(string([]byte{mirror - r.Rest[0], mirror - r.Rest[1]}), 16, 8)
		c = byte(n)
		r.Rest = r.Rest[2:]
		r.Malformed = r.Malformed || err != nil
	}
	return c
}

// String decodes a string.
func (r *Reader) String() string {
	plain, rest, found := strings.Cut(r.Rest, string(end))
	if found && !r.Reversed && strings.IndexByte(plain, escape) < 0 {
		r.Rest = rest
		return plain
	}
	var text strings.Builder
	for c := r.Byte(); c != end; c = r.Byte() {
		if c == escape {
			c = r.Byte() - escapeShift
		}
		text.WriteByte(c)
	}
	return text.String()
}

// Uint decodes an integer. A negative one is returned as the bits of an int64.
func (r *Reader) Uint() (n uint64) {
	first := r.Byte()
	if first >= 'a' {
		for range first - 'a' + 1 {
			n = 10*n + uint64(r.Byte()-'0')
		}
		return n
	}
	for range 'Z' - first + 1 {
		n = 10*n + uint64('9'-r.Byte())
	}
	return -n
}

// Int decodes a signed integer.
func (r *Reader) Int() int64 { return int64(r.Uint()) }

// Float decodes a float of 32 or 64 bits.
func (r *Reader) Float(bits int) float64 {
	first := r.Byte()
	switch first {
	case notANumber:
		return math.NaN()
	case minusInfinity:
		return math.Inf(-1)
	case plusInfinity:
		return math.Inf(1)
	case zero:
		return 0
	}
	digits := make([]byte, 0, 32)
	for c := r.Byte(); c != end && c != negativeEnd; c = r.Byte() {
		digits = append(digits, c)
	}
	if len(digits) < 4 {
		r.Malformed = true
		return 0
	}
	if first == negative {
		complement(digits)
	}
	exponent, _ := strconv.Atoi(string(digits[:3]))
	// The digits are read as a whole number, so the exponent must make up for all but the first.
	text := strconv.AppendInt(append(digits[3:], 'e'), int64(exponent-exponentBias-(len(digits)-4)), 10)
	f, err := strconv.ParseFloat(string(text), bits)
	r.Malformed = r.Malformed || err != nil
	if first == negative {
		return -f
	}
	return f
}

// Time decodes an instant, and returns it in UTC.
func (r *Reader) Time() time.Time {
	// time.Parse accepts only four-digit years, so the rest is parsed in a stand-in year that has a February 29.
	const leapYear = "2000"
	year := r.Int()
	t, err := time.Parse("2006"+timeLayout, leapYear+r.String())
	r.Malformed = r.Malformed || err != nil
	return time.Date(int(year), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), time.UTC)
}

// CutString undoes an [AppendString] at the start of s. It looks at eight bytes at once, since most texts end
// within them.
func CutString(s string) (text, rest string) {
	pos := 0
	for ; pos+8 <= len(s); pos += 8 {
		const ones = 0x0101010101010101
		word := binary.LittleEndian.Uint64([]byte(s[pos : pos+8]))
		if low := (word - (escape+1)*ones) &^ word & (0x80 * ones); low != 0 {
			pos += bits.TrailingZeros64(low) / 8
			break
		}
	}
	for s[pos] > escape {
		pos++
	}
	if s[pos] == end {
		return s[:pos], s[pos+1:]
	}
	r := Reader{Rest: s}
	text = r.String()
	return text, r.Rest
}

// CutUint undoes an [AppendUint] at the start of s.
func CutUint(s string) (n uint64, rest string) {
	if s[0] == 'a' { // It has one digit, as most have.
		return uint64(s[1] - '0'), s[2:]
	}
	r := Reader{Rest: s}
	n = r.Uint()
	return n, r.Rest
}
