package parquet

import (
	"math"
	"strings"

	"mapreduce/mr/internal/data/parquet/encoding"
)

// Stats says what one column of one row group may hold. Its answers err only towards "may": statistics that are
// absent, or that cannot be trusted, rule out nothing. So does a question in another form than the column's.
type Stats struct {
	Type Type // of the column, which gives the form and the units of a question; zero in NoStats

	MayHoldNull  bool
	MayHoldValue bool // false if every row is NULL

	minInt, maxInt     int64
	minFloat, maxFloat float64
	mayHoldNaN         bool
	minText, maxText   string
	hasMaxText         bool
	maxIsCutOff        bool
}

// NoStats returns the statistics that rule out nothing.
func NoStats() Stats {
	return Stats{
		MayHoldNull: true, MayHoldValue: true,
		minInt: math.MinInt64, maxInt: math.MaxInt64,
		minFloat: math.Inf(-1), maxFloat: math.Inf(1), mayHoldNaN: true,
	}
}

// MayHoldInt reports whether a value may lie between low and high, inclusive, in the units of the column's Ints.
// To leave an end open, pass math.MinInt64 or math.MaxInt64, which also covers the values beyond an int64.
func (s Stats) MayHoldInt(low, high int64) bool {
	return s.MayHoldValue && s.minInt <= high && low <= s.maxInt
}

// MayHoldFloat reports whether a value may lie between low and high, inclusive. To leave an end open, pass an
// infinity. As in SQL, NaN is above every number, so a range whose high end is +Inf or NaN includes it.
func (s Stats) MayHoldFloat(low, high float64) bool {
	if s.mayHoldNaN && !(high < math.Inf(1)) {
		return s.MayHoldValue
	}
	return s.MayHoldValue && !(s.minFloat > high) && low <= s.maxFloat
}

// MayHoldText reports whether a value may lie between low and high, inclusive, in the order of bytes.
func (s Stats) MayHoldText(low, high string) bool { return s.minText <= high && s.MayHoldTextFrom(low) }

// MayHoldTextFrom reports whether a value may be low or above it, in the order of bytes.
func (s Stats) MayHoldTextFrom(low string) bool {
	// A writer should round a maximum up when it cuts it off. This also allows for one that only cuts.
	return s.MayHoldValue && (!s.hasMaxText || low <= s.maxText || s.maxIsCutOff && strings.HasPrefix(low, s.maxText))
}

// Stats returns what the footer says of a column in the row group with the given index.
func (f *File) Stats(group int, c *Column) Stats {
	rows := f.RowGroups[group].Rows
	s := NoStats()
	s.Type = c.Type
	s.MayHoldNull = rows > 0 && c.presentLevel > 0
	s.MayHoldValue = rows > 0
	if rows == 0 || c.shape != shapeLeaf || c.err != nil {
		return s
	}
	l := c.leaves[0]
	found := &f.RowGroups[group].chunks[l.index].stats
	if found.nulls == 0 && c.parent == nil { // Not every writer counts the rows in which an enclosing struct is NULL.
		s.MayHoldNull = false
	}
	// Polars may count a chunk's NULLs once for each of its pages.
	if found.nulls == rows && s.MayHoldNull && len(found.max) == 0 && !f.isByPolars() {
		s.MayHoldValue = false
	}
	if !f.trustsBounds(l, found) {
		return s
	}
	switch l.typ.Kind {
	case Boolean, Integer, Decimal, Date, Timestamp:
		s.setInts(l, found)
	case Float:
		s.setFloats(l, found)
	case Text, Binary, JSON:
		s.setTexts(found)
	}
	return s
}

// trustsBounds reports whether a chunk's bounds were found in the order of the leaf's logical type.
func (f *File) trustsBounds(l *leaf, found *storedStats) bool {
	isSignedNumber := !l.physical.isArray() && !l.unsigned
	switch {
	case l.physical == typeInt96, f.orders[l.index] == orderUnknown:
		return false
	case found.deprecated, f.orders[l.index] == orderUnstated:
		return isSignedNumber
	case l.unsigned:
		return !f.isByPolars() // It compares these as signed when it merges the bounds of several pages.
	case l.typ.Kind == Float:
		return !f.isByPolars() // It leaves every page that has a NaN out of a chunk's bounds.
	case l.typ.Kind == Decimal && l.physical.isArray():
		// Polars compares these as unsigned when it merges the bounds of several pages. Arrow's C++ library could
		// compare them wrongly too, in the days when it had this name.
		isSuspect := f.isByPolars() || strings.HasPrefix(f.createdBy, "parquet-cpp version")
		return !found.inexact && !isSuspect
	}
	return true
}

func (f *File) isByPolars() bool { return strings.HasPrefix(f.createdBy, "Polars") }

// decodeBound returns a bound as a stored value, or false if it is absent or has the wrong length.
func decodeBound(l *leaf, bound []byte) (value stored, ok bool) {
	switch {
	case len(bound) == 0, l.size != 0 && len(bound) != l.size:
		return value, false
	case l.physical.isArray():
		return stored{arrays: []string{string(bound)}}, true
	case l.physical == typeBoolean:
		return stored{ints: []int64{int64(bound[0] & 1)}}, true
	}
	value.resize(l, 1)
	return value, encoding.NewPlainInts(bound, l.size).Decode(value.ints) == nil
}

// intBound returns a bound in the units of Ints, or open if it has none there. Nanoseconds are rounded outwards, by
// a step in the direction of open.
func intBound(l *leaf, bound []byte, open int64) int64 {
	value, ok := decodeBound(l, bound)
	if !ok {
		return open
	}
	if l.unit == nanos && value.ints[0]%1000 != 0 {
		return value.ints[0]/1000 + max(min(open, 1), -1)
	}
	c := converter{leaf: l}
	v, err := c.convert(value, 1)
	if err != nil || v.Form != Ints {
		return open
	}
	return v.Ints[0]
}

func (s *Stats) setInts(l *leaf, found *storedStats) {
	low := intBound(l, found.min, math.MinInt64)
	high := intBound(l, found.max, math.MaxInt64)
	if low <= high {
		s.minInt = low
		s.maxInt = high
	}
}

// floatBound returns a bound, or NaN if there is none.
func floatBound(l *leaf, bound []byte) float64 {
	value, ok := decodeBound(l, bound)
	if !ok {
		return math.NaN()
	}
	c := converter{leaf: l, floats: make([]float64, 1)}
	c.toFloats(value)
	return c.floats[0]
}

func (s *Stats) setFloats(l *leaf, found *storedStats) {
	low := floatBound(l, found.min)
	high := floatBound(l, found.max)
	if low <= high { // A NaN in one bound shows a writer whose comparisons may have spoiled the other.
		s.minFloat = low
		s.maxFloat = high
		s.mayHoldNaN = found.nans != 0
	}
}

func (s *Stats) setTexts(found *storedStats) {
	if found.max != nil && string(found.min) > string(found.max) {
		return
	}
	s.minText = encoding.View(found.min)
	s.maxText = encoding.View(found.max)
	s.hasMaxText = found.max != nil
	s.maxIsCutOff = found.inexact
}
