package aggregate

import (
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"strings"
)

// A floatSum adds floats so that the result does not depend on their order, and so not on how the input was split.
//
// Plain addition rounds at each step. Here the range of all floats is cut into bins of binBits bits, at fixed
// places, and each value's bits are added to their bins as integers, which is exact. Only the highest bins that any
// value has reached are kept. They reach more than 130 bits below the largest value's first bit, and what is dropped
// below them is the same in any order. This is the binned summation of Demmel and Nguyen.
type floatSum struct {
	bins    [keptBins]int64 // from low to high; a bin has room for 2^35 values
	special float64         // the sum of the infinities and NaNs
	lowest  int32           // the number of bins[0] among all bins
	isUsed  bool
}

const (
	binBits      = 28
	keptBins     = 6
	floatSumSize = 64
	// leastExponent is the power of two that the lowest bit of bin 0 stands for.
	leastExponent = -1074
)

func (s *floatSum) add(f float64) {
	s.isUsed = true
	word := math.Float64bits(f)
	mantissa, place := word&(1<<52-1), int32(word>>52&0x7ff)
	if place == 0x7ff {
		s.special += f
		return
	}
	if place > 0 {
		mantissa, place = mantissa|1<<52, place-1
	}
	const mask = 1<<binBits - 1
	hi, lo := bits.Mul64(mantissa, 1<<(place%binBits))
	pieces := [...]uint64{lo & mask, lo >> binBits & mask, lo>>(2*binBits) | hi<<(64-2*binBits)}
	s.raise(place/binBits + int32(len(pieces)) - keptBins)
	sign := int64(word)>>63 | 1
	for i, piece := range pieces {
		if bin := place/binBits + int32(i) - s.lowest; bin >= 0 {
			s.bins[bin] += sign * int64(piece)
		}
	}
}

// raise drops the bins below a number.
func (s *floatSum) raise(lowest int32) {
	if lowest <= s.lowest {
		return
	}
	kept := copy(s.bins[:], s.bins[min(lowest-s.lowest, keptBins):])
	clear(s.bins[kept:])
	s.lowest = lowest
}

// append writes the sum as words with spaces between them.
func (s *floatSum) append(dst []byte) []byte {
	dst = strconv.AppendFloat(dst, s.special, 'g', -1, 64)
	dst = strconv.AppendInt(append(dst, ' '), int64(s.lowest), 10)
	for _, bin := range s.bins {
		dst = strconv.AppendInt(append(dst, ' '), bin, 10)
	}
	return dst
}

// merge adds a sum that append has written. The shuffle's checksums guard the text.
func (s *floatSum) merge(text string) {
	next := func() (word string) {
		word, text, _ = strings.Cut(text, " ")
		return word
	}
	other := floatSum{isUsed: true}
	other.special, _ = strconv.ParseFloat(next(), 64)
	lowest, _ := strconv.Atoi(next())
	other.lowest = int32(lowest)
	for i := range other.bins {
		other.bins[i], _ = strconv.ParseInt(next(), 10, 64)
	}
	s.addSum(&other)
}

func (s *floatSum) addSum(other *floatSum) {
	s.isUsed = s.isUsed || other.isUsed
	s.special += other.special
	s.raise(other.lowest)
	for i, piece := range other.bins {
		if bin := other.lowest + int32(i) - s.lowest; bin >= 0 {
			s.bins[bin] += piece
		}
	}
}

// newBig returns a zero that can hold the product of two sums exactly.
func newBig() *big.Float { return new(big.Float).SetPrec(512) }

// big returns the sum of the finite values.
func (s *floatSum) big() *big.Float {
	var whole, piece big.Int
	for i := keptBins - 1; i >= 0; i-- {
		whole.Add(whole.Lsh(&whole, binBits), piece.SetInt64(s.bins[i]))
	}
	total := newBig().SetInt(&whole)
	return total.SetMantExp(total, int(s.lowest)*binBits+leastExponent)
}
