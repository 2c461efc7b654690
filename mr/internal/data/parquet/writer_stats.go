package parquet

import (
	"math"
	"strings"
	"unicode/utf8"
)

// maxBoundSize is the length at which a text's bounds are cut off, to keep the footer small.
const maxBoundSize = 64

// A statsBuilder gathers the statistics of a chunk.
type statsBuilder struct {
	nulls, nans        int64
	hasBounds          bool
	minInt, maxInt     int64
	minFloat, maxFloat float64
	// These keep one byte more than maxBoundSize, which shows whether they were cut off.
	minText, maxText string
}

func (s *statsBuilder) addInts(values []int64) {
	if len(values) == 0 {
		return
	}
	low := values[0]
	high := values[0]
	if s.hasBounds {
		low = s.minInt
		high = s.maxInt
	}
	for _, value := range values {
		low = min(low, value)
		high = max(high, value)
	}
	s.minInt = low
	s.maxInt = high
	s.hasBounds = true
}

// addFloats takes the bits of floats.
func (s *statsBuilder) addFloats(values []int64) {
	for _, bits := range values {
		value := math.Float64frombits(uint64(bits))
		if math.IsNaN(value) {
			s.nans++
			continue
		}
		if !s.hasBounds || value < s.minFloat {
			s.minFloat = value
		}
		if !s.hasBounds || value > s.maxFloat {
			s.maxFloat = value
		}
		s.hasBounds = true
	}
}

func (s *statsBuilder) addTexts(values []string) {
	for _, value := range values {
		value = value[:min(len(value), maxBoundSize+1)]
		if !s.hasBounds || value < s.minText {
			s.minText = strings.Clone(value)
		}
		if !s.hasBounds || value > s.maxText {
			s.maxText = strings.Clone(value)
		}
		s.hasBounds = true
	}
}

// addWideDecimals takes stored decimals of one length. In the order of bytes, the negative ones would come last.
func (s *statsBuilder) addWideDecimals(values []string) {
	less := func(a, b string) bool { return int8(a[0]) < int8(b[0]) || a[0] == b[0] && a < b }
	for _, value := range values {
		if !s.hasBounds || less(value, s.minText) {
			s.minText = strings.Clone(value)
		}
		if !s.hasBounds || less(s.maxText, value) {
			s.maxText = strings.Clone(value)
		}
		s.hasBounds = true
	}
}

// A bound is a minimum or a maximum, encoded for the footer.
type bound struct {
	value    []byte
	isCutOff bool
}

// bounds returns the chunk's bounds, if it should have any. One with a NaN has none, since some readers take NaN to
// be above every number, and yet trust a maximum that leaves it out.
func (c *columnWriter) bounds() (low, high bound, ok bool) {
	s := &c.stats
	switch {
	case !s.hasBounds || s.nans > 0:
		return low, high, false
	case c.element.physical.isArray():
		low = bound{value: []byte(cutOff(s.minText)), isCutOff: len(s.minText) > maxBoundSize}
		high, ok = upperBound(s.maxText)
		return low, high, ok
	case c.Type.Kind == Boolean:
		low.value = []byte{byte(s.minInt)}
		high.value = []byte{byte(s.maxInt)}
	case c.Type.Kind == Float: // A bound of zero must cover both of its signs.
		low.value = appendPlainInts(nil, []int64{floatBits(s.minFloat, -1)}, 8)
		high.value = appendPlainInts(nil, []int64{floatBits(s.maxFloat, 1)}, 8)
	default:
		low.value = appendPlainInts(nil, []int64{s.minInt}, c.size)
		high.value = appendPlainInts(nil, []int64{s.maxInt}, c.size)
	}
	return low, high, true
}

func floatBits(f, signOfZero float64) int64 {
	if f == 0 {
		f = math.Copysign(0, signOfZero)
	}
	return int64(math.Float64bits(f))
}

// cutOff returns the start of a text, without splitting a character.
func cutOff(text string) string {
	if len(text) <= maxBoundSize {
		return text
	}
	end := maxBoundSize
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end]
}

// upperBound returns a short text itself. It cuts a long one off and raises its last character, if any can be raised.
func upperBound(text string) (bound, bool) {
	if len(text) <= maxBoundSize {
		return bound{value: []byte(text)}, true
	}
	for text = cutOff(text); text != ""; {
		last, size := utf8.DecodeLastRuneInString(text)
		text = text[:len(text)-size]
		if last != utf8.RuneError && utf8.ValidRune(last+1) {
			return bound{value: utf8.AppendRune([]byte(text), last+1), isCutOff: true}, true
		}
	}
	return bound{}, false
}
